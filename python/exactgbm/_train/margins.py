"""The margins of a dataset under a model that grows."""

import warnings

from .. import _core
from .._data.dataset import Dataset, as_table
from .._data.doubts import Doubt
from .._model.model import Margins, Model
from .._params.parsing import Params


def intercepts_beside_base_margin(params: Params, outputs: int) -> list[float] | None:
    """Return the intercepts of a model trained from a base_margin, or None for `base_score`'s.

    The trees are fitted to what the base_margin leaves, so rows without one get the trees alone.
    """
    if "base_score" not in params:
        return [0.0] * outputs
    warnings.warn(
        "training starts from base_margin and never uses base_score, but predictions for rows "
        "without a base_margin will start from it; leave it out to have them start from a margin "
        "of 0",
        stacklevel=2,
    )
    return None


class RunningMargins:
    """The margins of all of a dataset's rows. Each tree is added to them once."""

    def __init__(self, model: Model, data: Dataset) -> None:
        self._model = model
        self.doubts: list[Doubt] = []  # from reading the rows
        self._table = as_table(data, model.schema, doubts=self.doubts)
        self._margins = model.start_margins(data.rows, data.targets.base_margin)
        self._trees = 0

    def current(self, context: _core.Context) -> Margins:
        forest = self._model.forest
        forest.add_margins(self._table, self._margins, self._trees, len(forest), context)
        self._trees = len(forest)
        return self._margins
