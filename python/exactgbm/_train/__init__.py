"""Adding rounds to a model. `loop` calls for each round, and `session` grows and scores it."""
