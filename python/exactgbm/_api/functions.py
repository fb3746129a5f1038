"""Users' objectives and metrics. They receive a DMatrix, which the layers below do not know."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.type_name import type_name
from .._train.evaluation import EvaluationSet
from .dmatrix import DMatrix, dataset_of

CustomObjective = Callable[[NDArray[np.float64], DMatrix], tuple[Any, Any]]
CustomMetric = Callable[[NDArray[np.float64], DMatrix], Any]
Evals = Iterable[tuple[DMatrix, str]]


def check_functions(obj: object, custom_metric: object) -> None:
    for name, function in (("obj", obj), ("custom_metric", custom_metric)):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be a function; built-in ones are named in params")


def bound(
    function: CustomObjective | CustomMetric | None, data: DMatrix
) -> Callable[[NDArray[np.float64]], Any] | None:
    """Return the function with its second argument filled in."""
    return None if function is None else lambda values: function(values, data)


def evaluation_sets(
    evals: Evals | None, custom_metric: CustomMetric | None, *, output_margin: bool
) -> list[EvaluationSet]:
    sets: dict[str, EvaluationSet] = {}
    for pair in [evals] if isinstance(evals, DMatrix) else evals or ():
        match pair:
            case (DMatrix() as data, str() as name):
                if name in sets:
                    raise ValueError(f"evals has two sets named {name!r}")
                sets[name] = EvaluationSet(
                    dataset_of(data), name, bound(custom_metric, data), output_margin=output_margin
                )
            case (data, str() as name):
                raise TypeError(f"evals: {name!r} must be a DMatrix, not {type_name(data)}")
            case _:
                raise TypeError("evals must be a list of (DMatrix, name) pairs")
    return list(sets.values())
