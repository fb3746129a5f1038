"""The contract of the tree grower in plain NumPy. It imports nothing from exactgbm.

`check_tree` sends the rows down a finished tree. At each node it lists every split that exists as
a mask over the node's rows, and scores each from that mask alone.
"""

import itertools
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

TOLERANCE = 1e-9  # relative to the scores that a gain is the difference of


@dataclass(frozen=True)
class Rules:
    eta: float = 1.0
    gamma: float = 0.0
    reg_lambda: float = 1.0
    alpha: float = 0.0
    max_delta_step: float = 0.0
    min_child_weight: float = 1.0
    min_category_rows: float = 0.0
    max_depth: int = 4
    num_parallel_tree: int = 1
    monotone_constraints: list = field(default_factory=list)
    interaction_constraints: list = field(default_factory=list)


@dataclass(frozen=True)
class Node:
    """The rows that reach a node, and what its ancestors impose on it."""

    x: np.ndarray
    g: np.ndarray
    h: np.ndarray
    levels: list  # for each feature, its number of categories or 0
    rules: Rules
    all_subsets: bool = False  # of a feature's categories, in place of the prefixes by G/H
    low: float = -np.inf
    high: float = np.inf
    path: tuple = ()  # the features split on above
    root: "Node | None" = None

    def weight(self, g_sum, h_sum):
        """(10), within the limits."""
        rules = self.rules
        w = -np.sign(g_sum) * np.maximum(abs(g_sum) - rules.alpha, 0) / (h_sum + rules.reg_lambda)
        step = rules.max_delta_step or np.inf
        return np.clip(np.clip(w, -step, step), self.low, self.high)

    def score(self, g_sum, h_sum):
        """A leaf's term of (9) at its weight, negated. Without limits, that is its term of (11)."""
        w = self.weight(g_sum, h_sum)
        return -(g_sum * w + (h_sum + self.rules.reg_lambda) * w**2 / 2 + self.rules.alpha * abs(w))

    def gains(self, goes_left, direction):
        """(12) for each row of the mask `goes_left`, or -inf where that split is not allowed."""
        left, right = ((side @ self.g, side @ self.h) for side in (goes_left, ~goes_left))
        parent = self.score(self.g.sum(), self.h.sum())
        gain = self.score(*left) + self.score(*right) - parent - self.rules.gamma
        allowed = np.minimum(left[1], right[1]) >= self.rules.min_child_weight
        allowed &= direction * (self.weight(*right) - self.weight(*left)) >= 0
        return np.where(allowed, gain, -np.inf)

    def direction(self, feature, threshold):
        constraints = self.rules.monotone_constraints
        return (constraints[feature] if constraints else 0) * (threshold > -np.inf)

    def may_use(self, feature):
        groups = self.rules.interaction_constraints
        if not groups or not self.path or feature in self.path:
            return True
        return any({feature, *self.path} <= set(group) for group in groups)

    def splits(self, feature):
        """Return the thresholds, masks and gains of a feature's splits, in the order ties go by."""
        listed = self.category_splits(feature) if self.levels[feature] else self.cuts(feature)
        pairs = list(listed) if self.may_use(feature) else []
        thresholds = np.array([threshold for threshold, _ in pairs])
        masks = np.array([mask for _, mask in pairs], bool).reshape(len(pairs), len(self.g))
        return thresholds, masks, self.gains(masks, self.direction(feature, thresholds))

    def cuts(self, feature):
        column = self.x[:, feature]
        missing = np.isnan(column)
        thresholds = [midpoint(a, b) for a, b in itertools.pairwise(np.unique(column[~missing]))]
        if missing.any() and not missing.all():
            yield from ((t, column < t) for t in thresholds)
            yield -np.inf, missing
        yield from ((t, (column < t) | missing) for t in reversed(thresholds))

    def pooled(self, feature):
        """Mark the rows that count as missing in a categorical feature."""
        column = self.x[:, feature]
        same_level = column[:, None] == column
        level_h = same_level @ self.h
        levels = len(np.unique(column[~np.isnan(column)]))
        least_rows = min(2 * levels, self.rules.min_category_rows)
        rare = level_h * len(self.h) < least_rows * self.h.sum()
        root = self.root or self
        excess = abs(same_level @ self.g - level_h * self.g.sum() / self.h.sum())
        variance = level_h * np.sum(root.g**2) / root.h.sum()
        ordinary = excess**2 <= 6 * (variance + abs(root.g).max() * excess / 3)
        return np.isnan(column) | (rare & ordinary)

    def category_splits(self, feature):
        column = np.where(self.pooled(feature), np.inf, self.x[:, feature])
        groups = [column == level for level in np.unique(column)]
        groups.sort(key=lambda rows: self.g[rows].sum() / self.h[rows].sum())
        for size in range(1, len(groups)):
            subsets = itertools.combinations(groups, size) if self.all_subsets else [groups[:size]]
            yield from ((np.nan, np.any(subset, axis=0)) for subset in subsets)

    def children(self, feature, goes_left, direction):
        sides = (goes_left, ~goes_left)
        middle = np.mean([self.weight(self.g[side].sum(), self.h[side].sum()) for side in sides])
        limits = {0: ({}, {}), 1: ({"high": middle}, {"low": middle})}
        limits[-1] = limits[1][::-1]
        above = {"path": (*self.path, feature), "root": self.root or self}
        return [
            replace(self, x=self.x[side], g=self.g[side], h=self.h[side], **above, **limit)
            for side, limit in zip(sides, limits[direction], strict=True)
        ]


def midpoint(a, b):
    if np.isinf(a) or np.isinf(b):
        return b
    middle = float((Fraction(a) + Fraction(b)) / 2)
    return middle if middle > a else b


def listed_levels(tree, index):
    return tree["categories"][slice(*tree["category_starts"][index : index + 2])]


def route(tree, index, x):
    """Mark the rows of x that the split at `index` sends left."""
    column = x[:, tree["feature"][index]]
    if tree["categorical"][index]:
        left = ~np.isin(column, listed_levels(tree, index))
    else:
        left = column < tree["threshold"][index]
    return np.where(np.isnan(column), bool(tree["missing_left"][index]), left)


def predict(tree, x, index=0):
    left = tree["left"][index]
    if left < 0:
        return np.full(len(x), tree["value"][index])
    return np.where(route(tree, index, x), predict(tree, x, left), predict(tree, x, left + 1))


def walk(tree, node, index=0):
    """Yield each node's index and rows."""
    yield index, node
    left, feature = tree["left"][index], int(tree["feature"][index])
    if left >= 0:
        direction = int(node.direction(feature, tree["threshold"][index]))
        children = node.children(feature, route(tree, index, node.x), direction)
        for offset, child in enumerate(children):
            assert len(child.g), f"node {left + offset} is empty"
            yield from walk(tree, child, left + offset)


def best_gains(node):
    """Return the highest (12) that each feature offers."""
    return np.array([node.splits(f)[2].max(initial=-np.inf) for f in range(len(node.levels))])


def slack(node):
    return TOLERANCE * (np.sum(node.g**2 / node.h) + node.rules.gamma)


def check_tree(tree, root, offered=None):
    """Assert that every node is as the contract says. `offered(index, node)` lists its features."""
    rules = root.rules
    for index, node in walk(tree, root):
        g_sum, h_sum = node.g.sum(), node.h.sum()
        value = rules.eta * node.weight(g_sum, h_sum) / rules.num_parallel_tree
        assert abs(tree["value"][index] - value) <= TOLERANCE * abs(node.g).sum() / h_sum, index
        assert abs(tree["cover"][index] - h_sum) <= TOLERANCE * h_sum, index

        features = offered(index, node) if offered else range(len(root.levels))
        splits = {feature: node.splits(feature) for feature in sorted(features)}
        best = max((gains.max(initial=-np.inf) for *_, gains in splits.values()), default=-np.inf)
        may_split = not rules.max_depth or len(node.path) < rules.max_depth
        if tree["left"][index] < 0:
            assert not may_split or best <= slack(node), f"leaf {index} could gain {best}"
            continue
        assert may_split, f"node {index} is too deep"
        assert tree["gain"][index] > 0, index
        assert abs(tree["gain"][index] - best) <= slack(node), (index, tree["gain"][index], best)
        check_split(tree, index, node, splits)


def check_split(tree, index, node, splits):
    """Assert that the split is a candidate, has its stated gain, and is the first of its equals."""
    feature, goes_left = tree["feature"][index], route(tree, index, node.x)
    thresholds, masks, gains = splits[feature]
    assert bool(tree["categorical"][index]) == bool(node.levels[feature]), index
    same = (masks == goes_left).all(axis=1)
    if node.levels[feature]:
        same |= (masks != goes_left).all(axis=1)
    assert same.any(), f"the split of node {index} is not a candidate"
    position = same.argmax()
    assert abs(gains[position] - tree["gain"][index]) <= slack(node), index

    left_is_heavier = node.h[goes_left].sum() >= node.h[~goes_left].sum()
    if node.levels[feature]:
        pooled = node.pooled(feature)
        assert tree["missing_left"][index] and goes_left[pooled].all(), index
        assert pooled.any() or left_is_heavier, index
        assert np.isin(listed_levels(tree, index), node.x[:, feature]).all(), index
    else:
        assert tree["threshold"][index] == thresholds[position], index
        if not np.isnan(node.x[:, feature]).any():
            assert bool(tree["missing_left"][index]) == left_is_heavier, index

    # Splits whose children have the same sums tie whatever the rounding of the gain.
    sums = [(side @ node.g, side @ node.h) for side in (goes_left, ~goes_left)]
    for rival, (_, rival_masks, rival_gains) in splits.items():
        earlier = slice(None if rival < feature else position if rival == feature else 0)
        for mask in rival_masks[earlier][rival_gains[earlier] > -np.inf]:
            assert (mask @ node.g, mask @ node.h) not in sums, f"feature {rival} wins at {index}"
