"""Choosing settings by cross-validation, and mixing the best into one model."""
