"""Looking into a model: dumps, importance, SHAP explanations, and replays of its training."""
