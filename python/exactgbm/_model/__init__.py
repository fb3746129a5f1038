"""A model as data, the state of a booster, and prediction."""
