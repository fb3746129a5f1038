"""The estimate of position bias in ranking, which takes one step for each round."""

from .. import _core
from .._data.dataset import TrainingSet
from .._model.model import Margins, Model


class PositionBias:
    """It follows from the model's rounds, so that no file needs to hold it."""

    def __init__(self, loss: _core.Objective) -> None:
        self._loss, self._rounds = loss, 0
        self._margins: Margins | None = None
        self.latest: list[float] = []

    def catch_up(self, model: Model, rows: TrainingSet, context: _core.Context) -> None:
        if self._margins is None:
            self._margins = model.start_margins(rows.cells.rows, rows.base_margin)
        for begin, end, _ in model.rounds[self._rounds :]:
            self.latest = self._loss.learn_position_bias(self._margins, context)
            model.forest.add_margins(rows.table, self._margins, begin, end, context)
            self._rounds += 1
