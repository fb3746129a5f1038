"""Callbacks that were written for XGBoost, and so do not derive from ours."""

from typing import Any

from ..callback import TrainingCallback

_METHODS = ("before_training", "after_training", "before_iteration", "after_iteration")
# These test for XGBoost's own Booster. Each is known by its package and its name.
_INSTEAD = {
    ("optuna", "XGBoostPruningCallback"): "exactgbm.callback.OptunaPruning(trial, key)",
    ("optuna_integration", "XGBoostPruningCallback"): "exactgbm.callback.OptunaPruning(trial, key)",
    ("xgboost", "TrainingCheckPoint"): "exactgbm.callback.TrainingCheckPoint",
}


def as_callback(given: Any) -> TrainingCallback:
    if isinstance(given, TrainingCallback):
        return given
    kinds = [(its.__module__.partition(".")[0], its.__name__) for its in type(given).__mro__]
    instead = next(filter(None, map(_INSTEAD.get, kinds)), None)
    if ("xgboost", "EarlyStopping") in kinds and getattr(given, "save_best", False):
        instead = "exactgbm.callback.EarlyStopping"
    if instead:
        raise TypeError(f"{type(given).__name__} works only with XGBoost itself; use {instead}")
    methods = {name: getattr(given, name) for name in _METHODS if hasattr(given, name)}
    if not methods or isinstance(given, type):
        raise TypeError(
            "callbacks must be TrainingCallback objects, or have their methods, such as "
            f"after_iteration(model, epoch, evals_log); got {given!r:.80}"
        )
    adapter = type(type(given).__name__, (TrainingCallback,), {})()  # messages name its class
    vars(adapter).update(methods)
    return adapter
