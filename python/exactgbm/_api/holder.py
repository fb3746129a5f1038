"""What `audit`, `explain` and the plots ask of an estimator, without importing scikit-learn."""

from typing import Any

from .._basics.type_name import type_name
from .booster import Booster


class BoosterHolder:
    """The base of the estimators. Their pickles hold `_first_round` under this name."""

    _first_round = 0  # how many rounds the model had before the last `fit`

    def _marked(self, X: Any) -> Any:
        """Return input as the booster must get it, to predict what the estimator would."""
        return X


def booster_of(model: Any) -> Booster:
    """Return a booster as it is, or that of a fitted estimator."""
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        kind = type_name(model)
        raise TypeError(f"expected a Booster or a fitted estimator of exactgbm, not {kind}")
    return booster


def first_round_of(model: Any) -> int:
    """Return the round of the first score, which is not 0 if an estimator continued a model."""
    return model._first_round if isinstance(model, BoosterHolder) else 0


def input_for(model: Any, data: Any) -> Any:
    """Return what to give `booster_of(model)` in place of the input of `model`."""
    return model._marked(data) if isinstance(model, BoosterHolder) else data
