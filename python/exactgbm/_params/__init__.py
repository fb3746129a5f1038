"""The parameters of training: their table, their domains, and the checking of what users give."""
