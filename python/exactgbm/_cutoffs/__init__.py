"""Finding the values at which a label jumps. docs/cutoffs.md has the method."""
