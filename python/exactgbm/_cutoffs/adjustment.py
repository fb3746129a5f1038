"""Two models, each of half the rows, which say what the features explain in the other half."""

import math
from dataclasses import replace

import numpy as np

from .. import _core
from .._data.dataset import Dataset
from .._data.dense import Dense
from .._data.features import Features
from .._data.schema import Schema
from .._data.sparse import Sparse
from .._data.targets import Floats
from .._inspect.importance import importance
from .._model.model import Model
from .._model.state import BoosterState
from .._params.objectives import OBJECTIVES
from .._params.parsing import Params, objective_params, value_of
from .._train.dealing import Rows
from .._train.evaluation import metric_names, metric_settings
from .._train.session import Session
from .families import family_of
from .scan import LEAST_SIDE_ROWS

_TREES = {"eta": 0.3, "lambda": 10.0, "min_child_weight": 2.0}
_MOST_DEPTH, _MOST_ROUNDS, _STRIDE = 4, 80, 5
# Training ends once a stride lowers the held-out loss by less than this share of all its fall.
_LEAST_PROGRESS = 0.001
_MOST_SPARSE_FEATURES = 64
_EXPLAINED_CELLS = 2**22
# A label is wild if it lies beyond nearly all others by this many times their range.
_WILD_RANGES = 3


class Adjustment:
    """`data` has no rows of weight 0. Its margins and SHAP values are all out of fold."""

    def __init__(self, data: Dataset, params: Params, context: _core.Context) -> None:
        self._context = context
        self._params = (
            _TREES
            | objective_params(params)
            | {
                "objective": value_of(params, "objective"),
                "max_depth": min(value_of(params, "max_depth") or _MOST_DEPTH, _MOST_DEPTH),
            }
        )
        self._params.pop("scale_pos_weight", None)
        self.all_features = data.features.schema.features
        if OBJECTIVES[value_of(params, "objective")].link == "identity":
            data = _without_wild_labels(data)
        self.data = data = self._narrowed(_with_mean_weight_1(data))
        labels = data.targets.wide_label
        assert labels is not None
        self.schema = data.training_schema()
        self._cells = data.features.recoded(self.schema)
        self.labels, weights = labels[0], data.targets.row_weights()
        self.weights = np.ones(data.rows) if weights is None else weights
        base_margin = data.targets.base_margin
        self.base_margin = np.zeros(data.rows) if base_margin is None else base_margin[0]
        random = np.random.RandomState(value_of(params, "seed") % 2**32)
        self._halves = random.permutation(data.rows) % 2
        self.margins = np.empty(data.rows)
        self._models = [self._train(half) for half in (0, 1)]
        self.family = family_of(params, self.labels - self.margins)

    def _narrowed(self, data: Dataset) -> Dataset:
        """A sparse table gives way to a dense one of the features that matter most."""
        cells, schema = data.features.cells, data.features.schema
        if not isinstance(cells, Sparse):
            return data
        session = Session(BoosterState(self._params), data, self._context)
        for _ in range(_MOST_ROUNDS // 4):
            session.advance()
        gains = dict.fromkeys(range(min(schema.features, _MOST_SPARSE_FEATURES)), 0.0)
        gains |= importance(session.model, "total_gain")
        kept = sorted(sorted(gains, key=lambda feature: -gains[feature])[:_MOST_SPARSE_FEATURES])
        names = tuple(schema.names[its] if schema.names else f"f{its}" for its in kept)
        types = {new: schema.types[old] for new, old in enumerate(kept) if old in schema.types}
        dense = Dense(np.stack(list(cells.columns(kept))).T)
        return Dataset(Features(dense, Schema(len(kept), names, types)), data.targets)

    def _train(self, half: int) -> Model:
        """Return the model that has not seen this half, and fill in the half's margins."""
        held = np.flatnonzero(self._halves == half)
        kept = self.data.take(np.flatnonzero(self._halves != half))
        session = Session(BoosterState(self._params), kept, self._context, schema=self.schema)
        model, targets, settings = (
            session.model,
            self.data.targets.take(held),
            metric_settings(self._params),
        )
        name = metric_names(model.objective, settings)[0]
        metric = _core.Metric(name, model.objective, settings, **targets.as_arguments())
        table, margins = (
            self._cells.take(held).table(),
            model.start_margins(len(held), targets.base_margin),
        )
        first = last = metric.evaluate(margins, self._context)
        for done in range(0, _MOST_ROUNDS, _STRIDE):
            for _ in range(_STRIDE):
                session.advance()
            model.forest.add_margins(table, margins, done, done + _STRIDE, self._context)
            loss = metric.evaluate(margins, self._context)
            if not last - loss > _LEAST_PROGRESS * (first - loss):
                break
            last = loss
        self.margins[held] = margins[0]
        return model

    def column(self, feature: int) -> Floats:
        return next(self._cells.columns([feature])).astype(np.float64, copy=False)

    def contributions(self) -> dict[int, Floats]:
        """Each row's SHAP value, for the features that either model uses."""
        used = sorted(
            _core.split_features([its for model in self._models for its in model.trees()])
        )
        found, step = (
            np.empty((len(used), self.data.rows)),
            max(_EXPLAINED_CELLS // self.schema.features, 1),
        )
        for half, model in enumerate(self._models):
            held = np.flatnonzero(self._halves == half)
            for start in range(0, len(held), step):
                rows = held[start : start + step]
                values = model.forest.contributions(
                    self._cells.take(rows).table(), 0, len(model.forest), self._context
                )
                found[:, rows] = values[:, 0, used].T
        return dict(zip(used, found, strict=True))

    def others(self, rows: Rows, feature: int, value: float) -> Floats:
        """The trees' sums with this feature held at one value, so that they cannot jump with it.

        Each model's are centred, since the two may have learnt different steps at that value.
        """
        found = np.zeros(len(rows))
        for half, model in enumerate(self._models):
            if not len(own := np.flatnonzero(self._halves[rows] == half)):
                continue
            cells = self._cells.take(rows[own]).replaced(
                [feature], [np.full(len(own), value)], reuse=True
            )
            sums = np.zeros((1, len(own)))
            model.forest.add_margins(cells.table(), sums, 0, len(model.forest), self._context)
            found[own] = sums[0] - sums.mean()
        return found


def _without_wild_labels(data: Dataset) -> Dataset:
    """A few, such as typing errors, are too few for a cut-off, but their noise would hide any."""
    labels, rank = data.targets.wide_label, LEAST_SIDE_ROWS - 1
    if labels is None or data.rows <= 4 * rank:
        return data
    low, high = np.partition(labels[0], [rank, -1 - rank])[[rank, -1 - rank]]
    room = _WILD_RANGES * (high - low)
    return Dataset(data.features, replace(data.targets, label=labels.clip(low - room, high + room)))


def _with_mean_weight_1(data: Dataset) -> Dataset:
    weights = data.targets.row_weights()
    scaled = None if weights is None else weights / (math.fsum(weights) / len(weights))
    return Dataset(data.features, replace(data.targets, weight=scaled, group_starts=None))
