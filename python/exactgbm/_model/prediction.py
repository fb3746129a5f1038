"""From a model and a table to arrays in the shapes that XGBoost gives them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._params.objectives import OBJECTIVES
from .._params.parsing import Params, value_of
from .model import Margins, Model
from .reading import settle
from .row import RowPredictor


def values(
    model: Model,
    table: _core.Table,
    base_margin: Margins | None,
    rounds: tuple[int, int] | None,
    context: _core.Context,
    *,
    transform: bool,
    strict_shape: bool,
) -> NDArray[np.float64]:
    """Return predictions or, without `transform`, margins."""
    margins = model.start_margins(table.rows, base_margin)
    begin, end = model.tree_range(rounds)
    model.forest.add_margins(table, margins, begin, end, context)
    return from_margins(model, margins, transform=transform, strict_shape=strict_shape)


def from_margins(
    model: Model, margins: Margins, *, transform: bool, strict_shape: bool = False
) -> NDArray[np.float64]:
    """Return (rows, outputs), or (rows,) for one output. It may share memory with `margins`."""
    traits = OBJECTIVES[model.objective]
    if transform and traits.predicts_class:
        margins = margins.argmax(axis=0, keepdims=True).astype(np.float64)
    elif transform and traits.link != "identity":  # on a few rows, even a needless copy shows
        margins = _core.transform(model.objective, margins)
    elif transform:
        margins = model.uncrossed(margins)
    if len(margins) == 1 and not strict_shape:
        return margins[0]
    return np.ascontiguousarray(margins.T)


def leaves(
    model: Model,
    table: _core.Table,
    rounds: tuple[int, int] | None,
    context: _core.Context,
    strict_shape: bool,
) -> NDArray[Any]:
    found = model.forest.leaves(table, *model.tree_range(rounds), context)
    if not strict_shape:
        return found
    chosen = model.rounds[slice(*model.round_range(rounds))]
    sizes = {(end - begin) // model.outputs for begin, end, _ in chosen} or {1}
    if len(sizes) > 1:
        raise ValueError("strict_shape needs the same num_parallel_tree in every round")
    return found.reshape(table.rows, len(chosen), model.outputs, sizes.pop())


def shap_values(
    model: Model,
    table: _core.Table,
    base_margin: Margins | None,
    rounds: tuple[int, int] | None,
    context: _core.Context,
    *,
    interactions: bool,
    strict_shape: bool,
) -> NDArray[np.float64]:
    """Return (rows, [outputs,] features + 1), with the last axis twice for interactions."""
    start = model.start_margins(table.rows, base_margin)
    if interactions:
        found = model.forest.interactions(table, *model.tree_range(rounds), context)
        found[:, :, -1, -1] += start.T
    else:
        found = model.forest.contributions(table, *model.tree_range(rounds), context)
        found[:, :, -1] += start.T
    return found if strict_shape or model.outputs > 1 else found[:, 0]


def row_predictor(model: Model, params: Params) -> RowPredictor:
    """Return a function of one row, for the model as it is now."""
    return RowPredictor(
        model.forest,
        *model.tree_range(),
        model.intercepts,
        model.objective,
        model.schema,
        argmax=OBJECTIVES[model.objective].predicts_class,
        ascending=model.quantile_order,
        settle=partial(settle, model, params),
        strict=value_of(params, "unseen_categories") == "error",
    )
