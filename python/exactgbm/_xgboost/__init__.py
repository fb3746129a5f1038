"""The parts of XGBoost's interface that exactgbm has only for the sake of its users' scripts."""
