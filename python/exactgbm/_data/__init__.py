"""From any input to numbers that trees can read, and the schema that describes them."""
