"""Conformal intervals from out-of-fold errors, which are divided by a model of their own size.

That is the locally weighted method of Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018). The
model of the *spread* reads the features and the prediction, and is cross-validated too.
"""

import functools
import json
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._data.dataset import Dataset, as_table
from .._data.dense import Columnar
from .._data.features import Cells, Features
from .._data.scalars import Kind
from .._data.schema import FeatureType, Schema
from .._data.sparse import Sparse
from .._data.targets import Floats, Targets
from .._formats import native
from .._formats.document import member, numbers, parse_json, within
from .._model import prediction
from .._model.model import INTERVALS_ATTRIBUTE, Model
from .folds import fold_rows
from .merging import merged
from .problem import FEW_LEVELS, Problem
from .search import Entrant
from .trial import Candidate, Resources, run_trial

_SPREAD = {
    "objective": "reg:gamma",
    "eta": 0.15,
    "max_depth": 3,
    "min_child_weight": 30.0,
    "lambda": 10.0,
    "colsample_bynode": 0.7,
}
_FOLDS, _MOST_ROUNDS, _MOST_ROWS = 3, 120, 30_000
# Added to each error, as a share of their mean, so that no spread comes near 0.
_FLOOR = 0.05
_STORED_SCORES = 1000
# The closer a model fits its own rows, the more it gains from further ones: by this share of the
# gap between its errors in and out of fold. Without that, 90% intervals covered 91% on average over
# 26 real and generated tables, and up to 93.4%.
_REFIT_GAIN = 0.08


@dataclass(frozen=True)
class Intervals:
    spread: Model
    scores: Floats  # ascending errors over their spreads: all of them, or evenly spaced ones
    rows: int  # how many there were

    def half_widths(
        self, cells: Cells, predictions: Floats, coverage: float, threads: int
    ) -> Floats:
        """They are infinite if there were too few rows to promise that much."""
        rank = math.ceil(coverage * (self.rows + 1) - 1e-9)
        if rank > self.rows:
            return np.full(len(predictions), np.inf)
        place = math.ceil((max(rank, 1) - 1) * (len(self.scores) - 1) / max(self.rows - 1, 1))
        table, context = _beside(cells, predictions).table(), _core.Context(threads)
        spreads = prediction.values(
            self.spread, table, None, None, context, transform=True, strict_shape=False
        )
        return spreads * self.scores[place]

    def as_text(self) -> str:
        spread = native.write(self.spread).decode()
        return json.dumps({"spread": spread, "scores": self.scores.tolist(), "rows": self.rows})


@functools.lru_cache(maxsize=4)
def intervals_from(text: str) -> Intervals:
    """The inverse of `Intervals.as_text`. Anything else raises ValueError."""
    with within(f"the model's attribute {INTERVALS_ATTRIBUTE!r}"):
        document = parse_json(text)
        if not isinstance(document, dict):
            raise ValueError("it is no JSON object")
        written = member(document, "spread", str).encode()
        spread, rows = native.read_as_written(written), member(document, "rows", int)
        scores = np.array(numbers(document, "scores", {int, float}), np.float64)
        if spread is None or spread.outputs != 1 or not 0 < len(scores) <= rows:
            raise ValueError("it is damaged")
    return Intervals(spread, scores, rows)


def fit_intervals(
    data: Dataset, model: Model, predictions: Floats, resources: Resources
) -> Intervals | None:
    """`predictions` are out of fold, or NaN. It takes two of them."""
    labels = data.targets.wide_label
    assert labels is not None
    rows = np.flatnonzero(np.isfinite(predictions))
    if len(rows) < 2:
        return None
    rows = np.sort(np.random.RandomState(0).permutation(rows)[:_MOST_ROWS])
    errors = np.abs(labels[0, rows] - predictions[rows])
    unit = math.fsum(errors) / len(rows) or 1.0
    sample = data.take(rows)
    features = _spread_features(sample.features, model.schema, predictions[rows])
    targets = Targets(len(rows), (errors / unit + _FLOOR).reshape(1, -1))
    problem = Problem(Dataset(features, targets), _SPREAD, fold_rows(targets, _FOLDS, None, 0))
    candidate = Candidate(_SPREAD, _MOST_ROUNDS)
    members = run_trial(problem, problem.folds, candidate, resources, resources.deadline)
    spreads = np.empty(len(rows))
    for its in members:
        spreads[its.fold.held] = _core.transform(its.model.objective, its.held_margins)[0]
    scores = np.sort(errors / spreads) * _gain_of_refit(model, sample, unit, resources.threads)
    count = min(len(rows), _STORED_SCORES)
    stored = scores[np.arange(count) * (len(rows) - 1) // (count - 1)]
    return Intervals(merged(problem, [Entrant(candidate, members)]), stored, len(rows))


def _gain_of_refit(model: Model, sample: Dataset, fold_error: float, threads: int) -> float:
    """Estimate the model's error on new rows over that of the folds, which learnt from fewer."""
    labels = sample.targets.wide_label
    assert labels is not None
    table, base_margin = as_table(sample, model.schema), sample.targets.base_margin
    fitted = prediction.values(
        model, table, base_margin, None, _core.Context(threads), transform=True, strict_shape=False
    )
    own_error = math.fsum(np.abs(labels[0] - fitted)) / sample.rows
    return 1 - _REFIT_GAIN * max(1 - own_error / fold_error, 0)


def _spread_features(features: Features, schema: Schema, predictions: Floats) -> Features:
    """Levels become mere codes, so that no file repeats their names. Many of them are left out."""
    cells, counts = features.recoded(schema), schema.level_counts
    many = [feature for feature in schema.categorical if counts[feature] > FEW_LEVELS]
    if many:
        nothing = (np.full(cells.rows, np.nan) for _ in many)
        cells = cells.replaced(many, nothing, reuse=False)
    types = {
        its: FeatureType(Kind.CODE, range(counts[its]))
        for its in schema.categorical
        if its not in many
    }
    return Features(_beside(cells, predictions), Schema(schema.features + 1, types=types))


def _beside(cells: Cells, column: NDArray[Any]) -> Cells:
    if not isinstance(cells, Sparse):
        return Columnar((*cells.columns(range(len(cells.dtypes()))), column))
    from scipy import sparse

    # Made from its entries, so that a prediction of 0 is not absent.
    own = sparse.csr_array(
        (column, np.zeros(len(column), np.int32), np.arange(len(column) + 1)), (len(column), 1)
    )
    return replace(cells, matrix=sparse.hstack([cells.matrix, own], "csr"))
