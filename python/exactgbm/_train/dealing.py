"""Dealing rows out to parts that resemble each other, the same way on every machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.targets import Targets

Rows = NDArray[np.intp]


def query_numbers(targets: Targets) -> Rows | None:
    """Return each row's query group, if there are any."""
    if targets.group_starts is None:
        return None
    return np.repeat(np.arange(len(targets.group_starts) - 1), np.diff(targets.group_starts))


def dealing_order(targets: Targets, groups: Rows | None, seed: int) -> tuple[Rows, Rows]:
    """Return each row's unit, which is its group or itself, and the units in an order to deal in.

    Neighbours in that order have like labels or, if they are groups, like sizes.
    """
    labels: NDArray[Any] = np.zeros(targets.rows)
    if targets.label is not None:
        labels = targets.label[0]
    elif targets.upper is not None:
        labels = targets.upper
    units = np.arange(targets.rows) if groups is None else groups
    sizes = np.bincount(units)
    chance = np.random.RandomState(seed % 2**32).permutation(len(sizes))
    if groups is None:
        return units, np.lexsort((chance, labels))
    is_high = labels > np.min(labels, initial=np.inf)
    return units, np.lexsort((chance, -sizes, np.bincount(units, is_high) == 0))


def deal(targets: Targets, groups: Rows | None, parts: int, seed: int) -> Rows:
    """Return each row's part. Every run of `parts` units in the order gives one to each part."""
    units, order = dealing_order(targets, groups, seed)
    runs = -(-len(order) // parts)
    turns = np.random.RandomState(seed % 2**32).random_sample((runs, parts)).argsort(kind="stable")
    part_of = np.empty(len(order), np.intp)
    part_of[order] = turns.ravel()[: len(order)]
    return part_of[units]


def hold_out(targets: Targets, share: float, seed: int) -> tuple[Rows, Rows]:
    """Return the rows to train on, and about `share` of them to validate on. Queries stay whole."""
    units, order = dealing_order(targets, query_numbers(targets), seed)
    if len(order) < 2:
        raise ValueError("validation_fraction needs at least 2 rows, or 2 query groups")
    count = min(max(round(share * len(order)), 1), len(order) - 1)
    is_held = np.zeros(len(order), bool)
    is_held[order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]] = True
    return np.flatnonzero(~is_held[units]), np.flatnonzero(is_held[units])
