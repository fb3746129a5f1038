"""A table cut into folds, with all that the candidates share."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import _core
from .._basics.direction import is_built_in_score
from .._basics.process import cached_property
from .._data.dataset import Dataset, as_table
from .._data.sparse import Sparse
from .._data.targets import Targets
from .._model.model import Margins
from .._model.recipe import constrained_features
from .._model.state import BoosterState
from .._params.parsing import Params, value_of
from .._train.dealing import Rows
from .._train.evaluation import metric_names, metric_settings
from .._train.gradients import BoundObjective
from .._train.ordered import with_orders
from .._train.session import Session

# A feature with more levels than this gets level effects.
FEW_LEVELS = 64


class Loss:
    """A metric of some rows' margins, turned so that lower is better. It is NaN if undefined."""

    def __init__(self, name: str, params: Params, targets: Targets) -> None:
        self.name, self.sign = name, -1 if is_built_in_score(name) else 1
        objective, arguments = value_of(params, "objective"), targets.as_arguments()
        self._metric = _core.Metric(name, objective, metric_settings(params), **arguments)

    def __call__(self, margins: Margins, context: _core.Context) -> float:
        return self.sign * self._metric.evaluate(np.ascontiguousarray(margins), context)


class Problem:
    """`data` has no rows of weight 0, and `params` are those that the user holds fixed."""

    def __init__(self, data: Dataset, params: Params, pairs: Sequence[tuple[Rows, Rows]]) -> None:
        self.data, self.params = data, params
        self.schema = with_orders(data, None, params)[0] or data.training_schema()
        objective, settings = value_of(params, "objective"), metric_settings(params)
        self.metric = (
            metric_names(objective, settings) or [_core.default_metric(objective, settings)]
        )[-1]
        constrained = constrained_features(params, self.schema)
        weights = data.features.weights or value_of(params, "feature_weights")
        unwanted = {feature for feature, weight in enumerate(weights) if weight == 0}
        self.many_levelled = [
            feature
            for feature in self.schema.categorical
            if self.schema.level_counts[feature] > FEW_LEVELS
            and feature not in constrained
            and feature not in unwanted
            and not isinstance(data.features.cells, Sparse)
        ]
        self.folds = [Fold(self, number, *pair) for number, pair in enumerate(pairs)]
        self.whole = Fold(self, 0, np.arange(data.rows), np.arange(0))

    @cached_property
    def codes(self) -> list[Rows]:
        """Each many-levelled feature's. The one after its levels stands for a missing value."""
        cells = self.data.features.recoded(self.schema) if self.many_levelled else None
        columns = cells.columns(self.many_levelled) if cells else ()
        return [
            np.nan_to_num(column, nan=self.schema.level_counts[feature]).astype(np.intp)
            for feature, column in zip(self.many_levelled, columns, strict=True)
        ]

    def check(self, obj: BoundObjective | None, threads: int) -> None:
        """Refuse bad labels or parameters by the rows and the columns of the whole table."""
        Session(
            BoosterState(self.params),
            self.data,
            _core.Context(threads),
            obj=obj,
            schema=self.schema,
        )
        self.loss_of(self.whole.kept)

    def loss_of(self, rows: Rows) -> Loss:
        return Loss(self.metric, self.params, self.data.targets.take(rows))


def without_values(data: Dataset, features: list[int]) -> Dataset:
    own, nothing = data.features, (np.array(np.nan) for _ in features)
    cells = own.cells.replaced(features, nothing, reuse=False, store=own.store)
    return Dataset(replace(own, cells=cells), data.targets)


class Fold:
    """Its tables are made when first needed, and kept until `release`. It may hold nothing out."""

    def __init__(self, problem: Problem, number: int, kept: Rows, held: Rows) -> None:
        self.number, self.kept, self.held = number, kept, held
        self._problem = problem
        self._training: dict[tuple[int, ...], Dataset] = {}
        self._held_out: tuple[_core.Table, Targets, Loss] | None = None
        weights = problem.data.targets.row_weights()
        self.kept_weight, self.held_weight = (
            len(rows) if weights is None else math.fsum(weights[rows]) for rows in (kept, held)
        )

    def training(self, most_levels: float) -> Dataset:
        """A many-levelled feature with more levels than this is missing in every row."""
        problem = self._problem
        counts = problem.schema.level_counts
        hidden = tuple(its for its in problem.many_levelled if counts[its] > most_levels)
        if hidden not in self._training:
            data = problem.data if len(self.held) == 0 else problem.data.take(self.kept)
            self._training[hidden] = without_values(data, list(hidden)) if hidden else data
        return self._training[hidden]

    def held_out(self) -> tuple[_core.Table, Targets, Loss]:
        if self._held_out is None:
            data = self._problem.data.take(self.held)
            table = as_table(data, self._problem.schema)
            self._held_out = table, data.targets, self._problem.loss_of(self.held)
        return self._held_out

    def release(self) -> None:
        self._training, self._held_out = {}, None
