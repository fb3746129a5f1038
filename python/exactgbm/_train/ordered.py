"""Monotone constraints on ordered categories.

The search sees such a feature as a number: each level's rank in the order. Its thresholds are then
stored as ordinary splits that list the levels above them, so nothing but training and its replay
knows of ranks.
"""

from __future__ import annotations  # those of inner functions would be evaluated every round

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._data.dataset import Dataset, Ranks
from .._data.scalars import Kind
from .._data.schema import FeatureType, Schema
from .._model.model import Model
from .._model.recipe import constrained_features
from .._params.parsing import Params


def with_orders(
    data: Dataset, model: Model | None, params: Params, start: Schema | None = None
) -> tuple[Schema | None, Ranks]:
    """Return the schema to train with, and the ranks of the constrained features' codes.

    A feature that starts under a constraint gets all the levels of its order, in that order. So a
    level that no row has still finds its place, and a saved model remembers the order. `start`
    has the codes to keep if there is no model yet.
    """
    base = model.schema if model else start
    own = data.features.schema
    if not params.get("monotone_constraints") or not (own.categorical or (base and base.types)):
        return base, {}
    schema = data.training_schema(base)
    own = data.features.aligned(schema).schema
    types, ranks = dict(schema.types), {}
    for feature in constrained_features(params, schema):
        found, order = schema.type_of(feature), own.type_of(feature).order
        known = base.type_of(feature).levels if base else ()
        if found.kind is not Kind.CATEGORY:
            continue
        if order and not known:
            types[feature] = FeatureType(Kind.CATEGORY, order)
            ranks[feature] = tuple(range(len(order)))
        elif model and known and _was_always_constrained(model, feature):
            _check_same_order(found, len(known), order, schema.describe(feature))
            ranks[feature] = tuple(range(len(known)))
        elif order:
            by_code = {found.code_of(level): rank for rank, level in enumerate(order)}
            ranks[feature] = tuple(by_code.get(code, -1) for code in range(len(found.levels)))
    return (replace(schema, types=types), ranks) if ranks else (base, {})


def _was_always_constrained(model: Model, feature: int) -> bool:
    recipes = [entry.recipe for entry in model.rounds]
    return (
        bool(recipes)
        and not model.has_gaps
        and all(its and any(its.params["monotone_constraints"][feature:][:1]) for its in recipes)
    )


def _check_same_order(found: FeatureType, known: int, order: tuple[Any, ...], name: str) -> None:
    if len(found.levels) > known:
        raise ValueError(
            f"{name} has the new level {found.levels[known]!r:.60}, which the earlier trees would "
            "put out of order under monotone_constraints; list every level in the ordered type of "
            "the first training"
        )
    codes = [code for code in map(found.code_of, order) if code is not None]
    if codes != sorted(codes):
        raise ValueError(
            f"{name} orders its levels otherwise than the model's monotone constraint, which "
            f"runs from {found.levels[0]!r:.60} to {found.levels[-1]!r:.60}"
        )


def by_levels(tree: _core.Tree, ranks: Ranks, features: int) -> _core.Tree:
    """Turn thresholds on ranks into lists of levels."""

    def listed(arrays: dict[str, Any], node: int, rank: NDArray[Any], _: Any) -> NDArray[Any]:
        above = rank >= arrays["threshold"][node]
        arrays["categorical"][node], arrays["threshold"][node] = True, 0
        arrays["needs_float64"][node] = False
        return np.flatnonzero(np.where(rank < 0, not arrays["missing_left"][node], above))

    return _rewritten(tree, ranks, features, listed)


def by_ranks(tree: _core.Tree, ranks: Ranks, features: int) -> _core.Tree:
    """The inverse of `by_levels`, as far as training rows can tell."""

    def listed(arrays: dict[str, Any], node: int, rank: NDArray[Any], codes: Any) -> NDArray[Any]:
        is_listed = np.isin(np.arange(len(rank)), codes)
        above, below = rank[is_listed & (rank >= 0)], rank[~is_listed & (rank >= 0)]
        cut = below.max(initial=-1)
        if np.any(above < cut):
            raise ValueError("a split of the model does not follow the order of its categories")
        arrays["categorical"][node] = False
        arrays["threshold"][node] = cut + 0.5 if len(below) else -np.inf
        return codes[:0]

    return _rewritten(tree, ranks, features, listed)


def _rewritten(
    tree: _core.Tree,
    ranks: Mapping[int, tuple[int, ...]],
    features: int,
    change: Callable[[dict[str, Any], int, NDArray[Any], NDArray[Any]], NDArray[Any]],
) -> _core.Tree:
    """`change` edits a split on a ranked feature in the arrays, and returns the codes it lists."""
    if not ranks:
        return tree
    arrays = tree.arrays()
    nodes = np.flatnonzero(np.isin(arrays["feature"], list(ranks))).tolist()
    if not nodes:
        return tree
    lists = np.split(arrays["categories"].astype(np.int64), arrays["category_starts"][1:-1])
    for node in nodes:
        lists[node] = change(arrays, node, np.array(ranks[arrays["feature"][node]]), lists[node])
    arrays["categories"] = np.concatenate(lists)
    arrays["category_starts"] = np.cumsum([0, *map(len, lists)])
    return _core.Tree.from_arrays(tree.output, features, **arrays)
