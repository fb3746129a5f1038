"""`find_cutoffs`."""

from typing import Any

import numpy as np

from .. import _core
from .._basics.extras import require
from .._cutoffs.adjustment import Adjustment
from .._cutoffs.families import check_objective
from .._cutoffs.report import as_table
from .._cutoffs.scan import LEAST_VALUES
from .._cutoffs.search import Search
from .._model.model import count_outputs
from .._model.state import BoosterState
from .._params.domains import Real
from .._params.leftovers import Caller
from .._params.parsing import ParamsLike, check_combination, objective_params, parse, value_of
from .._params.table import checked
from .dmatrix import DMatrix, dataset_of


def find_cutoffs(params: ParamsLike, dtrain: DMatrix, *, level: float = 0.95) -> Any:
    """Return a pandas table of the values at which the label jumps, the largest jump first.

    Each row has a `feature` and its `threshold`, which lies between `low` and `high`. `jump` is the
    rise of the margin there, with the other features accounted for, and lies between `jump_low` and
    `jump_high`. `p_value` allows for the whole search. `rows_below` and `rows_above` count the rows
    on each side. See docs/cutoffs.md.

    Args:
        params: As for `train`. The objective, `seed`, `nthread` and a `max_depth` below 4 count.
        dtrain: The rows to search.
        level: The confidence of both intervals. Only a `p_value` below 1 − `level` is reported.
    """
    pandas = require("pandas", "pandas", "find_cutoffs")
    level = checked("level", level, Real(0, 1, above=True, below=True))
    adjustment = adjustment_for(params, dtrain, "find_cutoffs")
    if adjustment is None:
        return as_table(pandas, [], dataset_of(dtrain).features.schema)
    with np.errstate(under="ignore"):
        return as_table(pandas, Search(adjustment, level).cutoffs(), adjustment.schema)


def adjustment_for(params: ParamsLike, dtrain: DMatrix, call: str) -> Adjustment | None:
    """Check the arguments. There is none for a table that is too short to show a jump."""
    state, data = BoosterState(parse(params, Caller(call))), dataset_of(dtrain)
    check_objective(state.params)
    check_combination(state.params, custom_objective=False)
    if count_outputs(state.params, data.targets) > 1:
        raise ValueError(f"{call} takes one column of labels, and at most one quantile")
    # This names a bad label by its row in the whole table.
    _core.Objective(
        value_of(state.params, "objective"),
        objective_params(state.params),
        **data.targets.as_arguments(),
    )
    data.check_text()
    weighted = data.targets.weighted_rows()
    data = data if weighted is None else data.take(weighted)
    return (
        Adjustment(data, state.params, state.new_context()) if data.rows >= LEAST_VALUES else None
    )
