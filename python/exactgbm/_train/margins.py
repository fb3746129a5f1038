"""The margins of a dataset under a model that grows."""

from .. import _core
from .._data.dataset import Dataset, as_table
from .._data.doubts import Doubt
from .._model.model import Margins, Model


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
