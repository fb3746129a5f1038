"""Objectives and metrics in scikit-learn's form, f(y_true, y_pred), as `train` wants them."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._api.dmatrix import DMatrix, dataset_of
from .._api.functions import CustomMetric, CustomObjective


def as_objective(function: Callable[..., Any]) -> CustomObjective:
    """Unless the function takes `sample_weight`, weights are applied to what it returns."""
    try:
        takes_weights = "sample_weight" in inspect.signature(function).parameters
    except ValueError:  # compiled code may have no signature
        takes_weights = False

    def objective(margins: NDArray[np.float64], data: DMatrix) -> tuple[Any, Any]:
        weights = dataset_of(data).targets.row_weights()
        if takes_weights:
            given = None if weights is None else weights.copy()
            return function(data.get_label(), margins, sample_weight=given)
        g, h = function(data.get_label(), margins)
        if weights is None:
            return g, h
        by_row = (len(weights), -1)
        return np.reshape(g, by_row) * weights[:, None], np.reshape(h, by_row) * weights[:, None]

    return objective


def as_metric(functions: Sequence[Callable[..., float]]) -> CustomMetric:
    def metric(predictions: NDArray[np.float64], data: DMatrix) -> list[tuple[str, float]]:
        return [(name_of(its), evaluate(its, predictions, data)) for its in functions]

    return metric


def name_of(function: Callable[..., float]) -> str:
    inner = getattr(function, "func", function)  # functools.partial has no name of its own
    return getattr(inner, "__name__", type(inner).__name__)


def evaluate(function: Callable[..., float], predictions: NDArray[Any], data: DMatrix) -> float:
    """With query groups, the weighted mean of each query's score."""
    labels, weights = data.get_label(), dataset_of(data).targets.weight
    cuts = data.get_uint_info("group_ptr")
    if len(cuts):
        scores = map(function, np.split(labels, cuts[1:-1]), np.split(predictions, cuts[1:-1]))
        return float(np.average(list(scores), weights=weights))
    if weights is None:
        return function(labels, predictions)
    return function(labels, predictions, sample_weight=weights)
