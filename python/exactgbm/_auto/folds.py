"""The folds of an automatic fit, from what the user gave as `cv` and `groups`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._data.targets import Targets, read_groups
from .._params.domains import Integer
from .._params.table import checked
from .._train.dealing import Rows, deal, query_numbers
from .._train.folds import listed_folds, row_indices, whole_queries

_USUAL_FOLDS = 5


def fold_rows(targets: Targets, cv: Any, groups: Any, seed: int) -> list[tuple[Rows, Rows]]:
    """Return the training rows and the held-out ones of each, counted among those with weight."""
    units, queries = (
        None if groups is None else read_groups(groups, targets.rows),
        query_numbers(targets),
    )
    if (
        units is not None
        and queries is not None
        and len(np.unique(units * len(units) + queries)) > queries[-1] + 1
    ):
        raise ValueError("groups must give all the rows of a query the same group")
    units = queries if units is None else units
    weighted = targets.weighted_rows()
    if cv is None or not (hasattr(cv, "split") or isinstance(cv, Iterable)) or isinstance(cv, str):
        count = _USUAL_FOLDS if cv is None else checked("cv", cv, Integer(2))
        if weighted is not None:
            targets, units = targets.take(weighted), None if units is None else units[weighted]
        return _dealt(targets, units, count, seed)
    return _given(targets, cv, units if groups is None else np.asarray(groups), weighted)


def _dealt(targets: Targets, units: Rows | None, count: int, seed: int) -> list[tuple[Rows, Rows]]:
    units = None if units is None else np.unique(units, return_inverse=True)[1]
    available = targets.rows if units is None else int(units.max()) + 1
    if available < 2:
        kind = "sample" if units is None else "group"
        raise ValueError(f"cross-validation needs 2 or more {kind}s, but there is only 1 {kind}")
    count = min(count, available)
    parts = deal(targets, units, count, seed)
    return [(np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in range(count)]


def _given(
    targets: Targets, cv: Any, groups: Any, weighted: Rows | None
) -> list[tuple[Rows, Rows]]:
    rows, starts = targets.rows, targets.group_starts
    sizes = np.empty(0, np.int64) if starts is None else np.diff(starts)
    if hasattr(cv, "split"):
        labels = targets.wide_label
        if labels is not None:
            labels = np.squeeze(labels.T, 1 if len(labels) == 1 else ())
        cv = cv.split(np.empty((rows, 1)), labels, groups)
    place = np.arange(rows)
    if weighted is not None:
        place[:], place[weighted] = -1, np.arange(len(weighted))
    pairs = []
    for number, pair in enumerate(listed_folds(list(cv), rows, sizes, np.empty(0))):
        kept, held = (place[whole_queries(row_indices(its, rows), sizes, number)] for its in pair)
        kept, held = kept[kept >= 0], held[held >= 0]
        if not (len(kept) and len(held)):
            raise ValueError(f"fold {number} of cv lacks training rows or test rows with weight")
        if np.isin(held, kept).any():
            raise ValueError(f"fold {number} of cv tests on rows that it also trains on")
        pairs.append((kept, held))
    return pairs
