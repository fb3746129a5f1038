"""XGBoost's model files, in JSON and UBJSON. `reader` and `writer` are the ways in."""
