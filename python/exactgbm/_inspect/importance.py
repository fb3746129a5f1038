"""How much a model's splits use each feature."""

import math
from collections import defaultdict

from .._model.model import Model
from .._params.domains import Choice

IMPORTANCE_TYPE = Choice("weight", "gain", "cover", "total_gain", "total_cover")


def importance(model: Model, importance_type: str) -> dict[int, float]:
    """Return the score of each feature that some split uses, by position."""
    measure = importance_type.removeprefix("total_")
    amounts: dict[int, list[float]] = defaultdict(list)
    for tree in model.trees():
        arrays = tree.arrays()
        splits = arrays["left"] >= 0
        features = arrays["feature"][splits].tolist()
        values = [1.0] * len(features) if measure == "weight" else arrays[measure][splits].tolist()
        for feature, value in zip(features, values, strict=True):
            amounts[feature].append(value)
    averaged = importance_type in ("gain", "cover")
    return {
        feature: _total(values) / (len(values) if averaged else 1)
        for feature, values in sorted(amounts.items())
    }


def _total(values: list[float]) -> float:
    try:
        return math.fsum(values)
    except OverflowError:  # a plain sum gives infinity instead
        return sum(values)
