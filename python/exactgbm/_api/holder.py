"""What `audit`, `explain` and the plots ask of an estimator, without importing scikit-learn."""

from typing import Any, Self

from .._basics.type_name import type_name
from .booster import Booster, view_of


class BoosterHolder:
    """The base of the estimators. Their pickles hold `_first_round` under this name."""

    _first_round = 0  # how many rounds the model had before the last `fit`

    def _view(self) -> Self:
        """Return a twin that shares this model, and keeps it if another thread loads one."""
        twin = object.__new__(type(self))
        twin.__dict__ = fields = vars(self).copy()
        if "_booster" in fields:
            fields["_booster"] = view_of(fields["_booster"])
        return twin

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


def held_still(model: Any) -> Any:
    """Return a booster or an estimator that another thread's `load_model` does not change."""
    if isinstance(model, BoosterHolder):
        return model._view()
    return view_of(model) if isinstance(model, Booster) else model


def first_round_of(model: Any) -> int:
    """Return the round of the first score, which is not 0 if an estimator continued a model."""
    return model._first_round if isinstance(model, BoosterHolder) else 0


def input_for(model: Any, data: Any) -> Any:
    """Return what to give `booster_of(model)` in place of the input of `model`."""
    return model._marked(data) if isinstance(model, BoosterHolder) else data
