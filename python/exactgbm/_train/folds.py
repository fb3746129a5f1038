"""Cutting rows into folds, and advancing the folds together."""

import warnings
from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.extras import require
from .._basics.notices import once_each
from .._params.domains import Integer
from .._params.table import checked
from .evaluation import Score
from .session import Session

Rows = NDArray[np.intp]
Sizes = NDArray[np.int64]  # of the query groups; empty if there are none


class FoldSessions:
    """A session for each fold. Its scores are the mean and the standard deviation of theirs.

    Up to `teams` of them advance side by side, so each then needs a context of its own. Use it in
    a `with` block, which ends their threads.
    """

    def __init__(self, sessions: list[Session], teams: int = 1) -> None:
        self._sessions = sessions
        self._warned_of: set[Hashable] = set()
        self._teams = ThreadPoolExecutor(teams) if teams > 1 else None
        self._has_advanced = False

    def __enter__(self) -> "FoldSessions":
        return self

    def __exit__(self, *_: object) -> None:
        if self._teams is not None:
            self._teams.shutdown(cancel_futures=True)

    def _advance(self, session: Session) -> list[Score]:
        with once_each(self._warned_of):
            return session.advance()

    def advance(self) -> list[Score]:
        # Warnings about the data come in the first round, and should point at the caller's line.
        each = self._teams.map if self._teams and self._has_advanced else map
        by_fold: list[list[Score]] = list(each(self._advance, self._sessions))
        self._has_advanced = True
        names = [score[:2] for score in by_fold[0]]
        if any([score[:2] for score in scores] != names for scores in by_fold):
            raise ValueError("every fold must be scored with the same metrics")
        values = np.array([[score[2] for score in scores] for scores in by_fold])
        pairs = zip(values.mean(axis=0).tolist(), values.std(axis=0).tolist(), strict=True)
        return [(*name, pair) for name, pair in zip(names, pairs, strict=True)]


def default_folds(
    rows: int, sizes: Sizes, nfold: int, *, stratified: bool, shuffle: bool, seed: int
) -> Any:
    """Return XGBoost's folds for this seed, in a form that `listed_folds` takes."""
    nfold = checked("nfold", nfold, Integer(2))
    seed = checked("seed", seed, Integer(0, 2**32 - 1))
    if stratified:
        if len(sizes):
            raise ValueError("stratified folds would cut query groups apart")
        splitters = require("sklearn.model_selection", "sklearn", "cv with stratified=True")
        return splitters.StratifiedKFold(
            nfold, shuffle=shuffle, random_state=seed if shuffle else None
        )
    units = len(sizes) or rows
    if nfold > units:
        kind = "query groups" if len(sizes) else "rows"
        raise ValueError(f"nfold is {nfold}, but there are only {units} {kind}")
    order = np.random.RandomState(seed).permutation(units) if shuffle else np.arange(units)
    parts = np.array_split(order, nfold)
    if len(sizes):
        parts = [_rows_of_groups(groups, sizes) for groups in parts]
    return [(np.concatenate(parts[:k] + parts[k + 1 :]), parts[k]) for k in range(nfold)]


def _rows_of_groups(groups: Rows, sizes: Sizes) -> Rows:
    old_ends, chosen = np.cumsum(sizes)[groups], sizes[groups]
    return np.arange(chosen.sum()) + np.repeat(old_ends - np.cumsum(chosen), chosen)


def listed_folds(folds: Any, rows: int, sizes: Sizes, label: NDArray[np.float64]) -> list[Any]:
    """Return pairs of training rows and test rows, from such pairs or from a splitter."""
    if hasattr(folds, "get_n_splits"):
        groups = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) else None
        with warnings.catch_warnings():  # whether that does any harm is checked below
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            folds = list(folds.split(np.empty(rows), label if len(label) else None, groups))
    pairs = list(folds) if isinstance(folds, Iterable) else []
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeError("folds must be a splitter, or pairs of training rows and test rows")
    return pairs


def row_indices(selection: Any, rows: int) -> NDArray[np.intp]:
    indices = np.asarray(selection)
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "biu"):
        raise TypeError("rows are chosen by a list of integers or by a boolean mask")
    if indices.dtype == bool:
        if len(indices) != rows:
            raise ValueError(f"the mask has {len(indices)} values, but the data has {rows} rows")
        return np.flatnonzero(indices)
    outside = indices[(indices < -rows) | (indices >= rows)]
    if len(outside):
        raise ValueError(f"there is no row {outside[0]} among {rows}")
    return indices.astype(np.intp) % max(rows, 1)


def whole_queries(rows: Rows, sizes: Sizes, fold: int) -> Rows:
    """Return the rows with those of each query together. Refuse a part of a query."""
    if not len(sizes):
        return rows
    query_of = np.repeat(np.arange(len(sizes)), sizes)
    present = np.bincount(query_of[np.unique(rows)], minlength=len(sizes))
    for query in np.flatnonzero((present > 0) & (present < sizes))[:1]:
        raise ValueError(
            f"fold {fold} cuts query group {query} apart, taking {present[query]} of its "
            f"{sizes[query]} rows, so its scores would mislead; give a number of folds or "
            "GroupKFold, or list whole queries"
        )
    queries = query_of[rows]
    runs = np.count_nonzero(np.diff(queries, prepend=-1))
    return rows if runs == np.count_nonzero(present) else rows[np.argsort(queries, kind="stable")]
