"""SHAP values against background rows, of the margins or of the probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._data.dataset import Dataset, as_cells
from .._model.model import Margins, Model
from .._model.reading import read_table
from .._params.objectives import OBJECTIVES
from .._params.parsing import Params

_OWN_BACKGROUND_ROWS = 100


def values_against(
    model: Model,
    params: Params,
    data: Any,
    background: Any,
    rounds: tuple[int, int] | None,
    context: _core.Context,
    *,
    of_probability: bool,
) -> NDArray[np.float64]:
    """Return them in the shape of `pred_contribs`. Without a background, some of `data` serves."""
    traits, trees = OBJECTIVES[model.objective], model.tree_range(rounds)
    if of_probability and (traits.purpose not in ("binary", "multiclass") or traits.link == "step"):
        raise ValueError(f"the objective {model.objective} predicts no probabilities")
    if any(
        isinstance(its, Dataset) and its.targets.base_margin is not None
        for its in (data, background)
    ):
        raise ValueError("rows with a base_margin cannot be explained against a background")
    is_softmax = traits.link == "softmax"

    def with_outputs(table: _core.Table) -> tuple[_core.Table, Margins, Margins]:
        margins = model.start_margins(table.rows)
        model.forest.add_margins(table, margins, *trees, context)
        link = model.objective if is_softmax else "binary:logistic"
        return table, margins, _core.transform(link, margins) if of_probability else margins

    own = read_table(model, params, data, True)
    if background is None:
        rows = np.sort(np.random.RandomState(0).permutation(own.rows)[:_OWN_BACKGROUND_ROWS])
        others = with_outputs(as_cells(data, model.schema).take(rows).table())
    else:
        others = with_outputs(read_table(model, params, background, True))
    if others[0].rows == 0:
        raise ValueError("the background has no rows")
    values = model.forest.contributions_against(
        with_outputs(own), others, of_probability, is_softmax, *trees, context
    )
    bias = np.broadcast_to(others[2].mean(axis=1)[:, None], (own.rows, model.outputs, 1))
    values = np.concatenate([values, bias], axis=2)
    return values if model.outputs > 1 else values[:, 0]
