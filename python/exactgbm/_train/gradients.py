"""Gradients that a user's function supplies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.dataset import TrainingSet
from .._model.model import Margins, Model
from .._model.prediction import from_margins

# `train`'s `obj`, with its DMatrix filled in: from margins to (g, h).
BoundObjective = Callable[[NDArray[np.float64]], Any]


def custom_gradients(
    obj: BoundObjective, model: Model, margins: Margins, rows: TrainingSet
) -> tuple[Margins, Margins]:
    """Return g and h of the rows of non-zero weight. `margins` covers all rows."""
    pair = obj(from_margins(model, margins.copy(), transform=False))
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"obj must return the pair (g, h), not {type(pair).__name__}")
    g = _by_output("gradient", pair[0], margins.shape, rows)
    return g, _by_output("hessian", pair[1], margins.shape, rows)


def _by_output(name: str, values: Any, shape: tuple[int, ...], training: TrainingSet) -> Margins:
    """Turn (rows, outputs), or its flat form, into (outputs, rows of non-zero weight)."""
    (outputs, rows), kept = shape, training.kept
    array = np.asarray(values, dtype=np.float64)
    if array.shape not in ((rows, outputs), (rows * outputs,), (rows * outputs, 1)):
        expected = (rows,) if outputs == 1 else (rows, outputs)
        raise ValueError(f"the {name} must have the shape {expected}, not {array.shape}")
    array = array.reshape(rows, outputs)
    if kept is not None:
        array = array[kept]
    numbers = training.targets.row_numbers
    numbers = kept if numbers is None else numbers
    if numbers is not None:  # the core would name the row by its place among those that it has
        finite = np.isfinite(array).all(axis=1)
        if not finite.all():
            raise ValueError(f"the {name} is not finite in row {numbers[finite.argmin()]}")
    return np.ascontiguousarray(array.T)
