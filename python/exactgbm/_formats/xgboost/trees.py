"""Single trees, from and to XGBoost's arrays."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._params.domains import Integer
from ..._params.table import checked
from ..document import member, numbers
from .objective import shortest, to_float32

_NO_PARENT = 2**31 - 1
# JSON has no infinity, but XGBoost and Treelite read this number as one.
_BEYOND_FLOAT32 = 1e39


def count(parent: dict[str, Any], key: str, high: int, default: str | None = None) -> int:
    """Return an integer from 0 to `high`. XGBoost writes these as strings."""
    number: int = checked(repr(key), member(parent, key, str, default), Integer(0, high))
    return number


def read_tree(entry: dict[str, Any], output: int, features: int, factor: float) -> _core.Tree:
    """Return the tree without its pruned nodes, and with its leaves multiplied by `factor`."""
    sizes = member(entry, "tree_param", dict)
    if count(sizes, "size_leaf_vector", 2**31 - 1, "1") > 1:
        raise ValueError('vector leaves (multi_strategy="multi_output_tree") are not supported')
    nodes = count(sizes, "num_nodes", 2**31 - 1)

    def by_node(key: str, kinds: set[type], default: Any = None) -> list[Any]:
        values = numbers(entry, key, kinds, default)
        if len(values) != nodes or not values:
            raise ValueError(f"{key!r} has {len(values)} entries for {nodes} nodes")
        return values

    lefts, rights = by_node("left_children", {int}), by_node("right_children", {int})
    order = _reachable(lefts, rights)

    def integers(key: str, default: Any = None) -> NDArray[np.int64]:
        return np.array(by_node(key, {int, bool}, default), np.int64)[order]

    def reals(key: str) -> NDArray[np.float64]:
        values: NDArray[Any] = to_float32(by_node(key, {int, float}))
        return values[order].astype(np.float64)

    place = {node: at for at, node in enumerate(order)} | {-1: -1}
    left = [place[lefts[node]] for node in order]
    is_split = np.array(left) >= 0
    kinds = np.where(is_split, integers("split_type", [0] * len(lefts)), 0)
    listed = _read_categories(entry) if kinds.any() else {}
    if unlisted := set(itertools.compress(order, kinds)) - listed.keys():
        raise ValueError(f"node {min(unlisted)} is categorical, but not in 'categories_nodes'")
    codes = [listed[node] if kind else [] for node, kind in zip(order, kinds.tolist(), strict=True)]
    conditions, cover = reals("split_conditions"), reals("sum_hessian")
    return _core.Tree.from_arrays(
        output,
        features,
        left=left,
        feature=integers("split_indices"),
        threshold=np.where(is_split & (kinds == 0), conditions, 0.0) + 0.0,
        value=_with_inner_values(left, [factor * x for x in conditions.tolist()], cover.tolist()),
        # XGBoost leaves the ½ out of (12). Its files do not tell γ.
        gain=np.where(is_split, reals("loss_changes"), 0.0) / 2,
        cover=np.maximum(cover, 0.0),  # its subtractions can end just below 0
        missing_left=np.where(is_split, integers("default_left"), 0),
        categorical=kinds,
        category_starts=[0, *itertools.accumulate(map(len, codes))],
        categories=list(itertools.chain.from_iterable(codes)),
    )


def _reachable(lefts: list[int], rights: list[int]) -> list[int]:
    """Return the nodes with siblings side by side after their parent, if possible by number."""
    order, seen, in_order = [0], {0}, True
    for node in order:
        left, right = lefts[node], rights[node]
        if left == -1:
            continue
        for child in (left, right):
            if not 0 <= child < len(lefts):
                raise ValueError(f"node {node} has a child outside the {len(lefts)} nodes")
            if child in seen:
                raise ValueError(f"node {child} is reached twice, so this is no tree")
            seen.add(child)
            order.append(child)
        in_order = in_order and node < left == right - 1
    return sorted(order) if in_order else order


def _read_categories(entry: dict[str, Any]) -> dict[int, list[int]]:
    codes = numbers(entry, "categories", {int})
    nodes, starts, sizes = (
        numbers(entry, f"categories_{key}", {int}) for key in ("nodes", "segments", "sizes")
    )
    if not len(nodes) == len(starts) == len(sizes):
        raise ValueError("'categories_nodes', '_segments' and '_sizes' differ in length")
    listed, end = {}, 0
    for node, start, size in zip(nodes, starts, sizes, strict=True):
        # Stretches that overlapped would let a small file fill the memory.
        if not end <= start <= start + size <= len(codes):
            raise ValueError("'categories_segments' must mark separate stretches of 'categories'")
        end = start + size
        listed[node] = sorted(set(codes[start:end]))
    return listed


def _with_inner_values(left: list[int], value: list[float], cover: list[float]) -> list[float]:
    """Give each split its children's mean by cover. The file's own weights may lack eta."""
    for node in reversed(range(len(left))):
        if (child := left[node]) >= 0:
            first, second = cover[child : child + 2]
            share = first / (first + second) if min(first, second) > 0 else 0.5
            value[node] = share * value[child] + (1 - share) * value[child + 1]
    return value


def rounded_up(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Return the least float32 T ≥ t. For every float32 x, x < T exactly if x < t."""
    nearest = to_float32(thresholds)
    with np.errstate(over="ignore", under="ignore"):
        return np.where(nearest < thresholds, np.nextafter(nearest, np.float32("inf")), nearest)


def write_tree(
    arrays: dict[str, Any], features: int, gamma: float, codes: Mapping[int, Sequence[Any]]
) -> dict[str, Any]:
    """`codes` has, for some features, the code to write in place of each of ours."""
    left, starts = arrays["left"], arrays["category_starts"].tolist()
    is_split = left >= 0
    splits = np.flatnonzero(is_split)
    parents = np.full(len(left), _NO_PARENT)
    parents[left[splits]] = parents[left[splits] + 1] = splits
    is_categorical = is_split & arrays["categorical"].astype(bool)
    nodes, listed = np.flatnonzero(is_categorical).tolist(), []
    for node in nodes:
        own = arrays["categories"][starts[node] : starts[node + 1]].tolist()
        if not own:
            raise ValueError("XGBoost cannot hold a categorical split that lists no category")
        recoded = codes.get(int(arrays["feature"][node]))
        listed.append(own if recoded is None else sorted(recoded[code] for code in own))
    conditions = np.where(is_split, rounded_up(arrays["threshold"]), to_float32(arrays["value"]))
    with np.errstate(over="ignore"):
        loss_changes = np.where(is_split, 2 * (arrays["gain"] + gamma), 0.0)
    return {
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(features),
            "num_nodes": str(len(left)),
            "size_leaf_vector": "1",
        },
        "left_children": left.tolist(),
        "right_children": np.where(is_split, left + 1, -1).tolist(),
        "parents": parents.tolist(),
        "split_indices": np.where(is_split, arrays["feature"], 0).tolist(),
        "split_conditions": np.clip(
            shortest(conditions), -_BEYOND_FLOAT32, _BEYOND_FLOAT32
        ).tolist(),
        "default_left": arrays["missing_left"].astype(int).tolist(),
        "base_weights": _statistics(arrays["value"]),
        "loss_changes": _statistics(loss_changes),
        "sum_hessian": _statistics(arrays["cover"]),
        "split_type": is_categorical.astype(int).tolist(),
        "categories": list(itertools.chain.from_iterable(listed)),
        "categories_nodes": nodes,
        "categories_segments": [0, *itertools.accumulate(map(len, listed))][:-1],
        "categories_sizes": list(map(len, listed)),
    }


def _statistics(values: NDArray[np.float64]) -> Any:
    """No prediction reads these, so they may saturate."""
    return shortest(np.nan_to_num(to_float32(values)))
