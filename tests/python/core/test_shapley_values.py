"""Contributions and interactions, against the definition of the Shapley value."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exactgbm import _core
from random_forests import (
    chain,
    goes_left,
    make_forest,
    make_tree,
    random_forest,
    random_rows,
    reference_margins,
    sparse_table,
)


def explain(forest, table, threads=2):
    arguments = table, 0, len(forest), _core.Context(threads)
    return forest.contributions(*arguments), forest.interactions(*arguments)


def worth(forest, x, known):
    """The expected margins, shape (rows, outputs), when only the `known` features are given."""
    total = np.zeros((len(x), forest.outputs))
    for tree in forest.trees():
        arrays = tree.arrays()
        reach = {0: 1.0}
        for node, (left, feature) in enumerate(zip(arrays["left"], arrays["feature"], strict=True)):
            if left < 0:
                total[:, tree.output] += reach[node] * arrays["value"][node]
                continue
            covers = arrays["cover"][left : left + 2]
            share = goes_left(arrays, node, x[:, feature]) if feature in known else None
            share = covers[0] / covers.sum() if share is None else share
            reach[left], reach[left + 1] = reach[node] * share, reach[node] * (1.0 - share)
    return total


def brute_force(forest, x):
    n = forest.features
    subsets = [frozenset(s) for size in range(n + 1) for s in combinations(range(n), size)]
    v = {subset: worth(forest, x, subset) for subset in subsets}
    single = np.zeros((len(x), forest.outputs, n + 1))
    pairs = np.zeros((*single.shape, n + 1))
    single[..., n] = v[frozenset()]
    for s in subsets:
        for i in set(range(n)) - s:
            single[..., i] += (v[s | {i}] - v[s]) / (n * comb(n - 1, len(s)))
            for k in set(range(n)) - s - {i}:
                synergy = v[s | {i, k}] - v[s | {i}] - v[s | {k}] + v[s]
                pairs[..., i, k] += synergy / (2 * (n - 1) * comb(n - 2, len(s)))
    pairs[..., range(n + 1), range(n + 1)] = single - pairs.sum(axis=-1)
    return single, pairs


@pytest.mark.parametrize(
    ("features", "shape"),
    [
        (2, {"trees": 2, "depth": 0}),
        (1, {"trees": 3, "depth": 4}),
        (3, {"trees": 4, "depth": 7, "levels": 4}),
        (5, {"trees": 6, "depth": 4, "outputs": 3, "levels": 4}),
        (7, {"trees": 2, "depth": 7, "stop": 0.1}),
    ],
)
def test_values_equal_brute_force(features, shape):
    rng = np.random.default_rng(features)
    forest = random_forest(rng, features, **shape)
    x = random_rows(rng, forest, 139)
    single, pairs = explain(forest, _core.Table.dense(x))
    expected_single, expected_pairs = brute_force(forest, x)
    assert_allclose(single, expected_single, rtol=0, atol=1e-12)
    assert_allclose(pairs, expected_pairs, rtol=0, atol=1e-12)
    assert_allclose(single.sum(axis=-1).T, reference_margins(forest, x), rtol=0, atol=1e-12)


def test_bits_depend_on_neither_threads_nor_storage_nor_instruction_set():
    rng = np.random.default_rng(0)
    forest = random_forest(rng, 30, 6, 6, outputs=2, levels=5)
    x = random_rows(rng, forest, 150)
    expected = explain(forest, _core.Table.dense(x), threads=1)
    active = _core.active_simd()
    try:
        for name in _core.supported_simd():
            _core.force_simd(name)
            np.testing.assert_equal(explain(forest, sparse_table(x), threads=7), expected)
    finally:
        _core.force_simd(active)


@pytest.mark.parametrize("features", [13, 40, 41, 300])
@pytest.mark.parametrize("share", [0.0, 0.01, 0.999])
def test_the_features_of_a_long_conjunction_share_equally(features, share):
    nodes = []
    for level in range(features):
        nodes += [{"left": 2 * level + 1, "feature": level, "cover": share}, {"cover": 1 - share}]
    forest = make_forest([make_tree([*nodes, {"value": 1.0, "cover": share}], features)], features)
    single, pairs = explain(forest, _core.Table.dense(np.ones((1, features))))
    assert_allclose(single[0, 0, :-1], (1 - share**features) / features, rtol=1e-11)
    assert_allclose(pairs.sum(axis=-1), single, rtol=0, atol=1e-13)


def test_a_chain_may_be_ten_thousand_deep():
    forest = make_forest([chain(10_000, 50)], 50)
    x = np.array([[0.5] * 50, [1.0] * 50])
    single, pairs = explain(forest, _core.Table.dense(x))
    assert_allclose(single.sum(axis=-1), [[5001], [10_000]], rtol=1e-11)
    assert_allclose(pairs.sum(axis=-1), single, rtol=0, atol=1e-8)


@pytest.mark.parametrize("cover", [0.0, 5e-324, 1.7e308])
def test_children_of_equal_cover_count_equally(cover):
    nodes = [{"left": 1, "feature": 0}, {"cover": cover}, {"value": 2.0, "cover": cover}]
    forest = make_forest([make_tree(nodes, 1)], 1)
    single, _ = explain(forest, _core.Table.dense(np.array([[-1.0], [1.0]])))
    assert_array_equal(single[:, 0], [[-1, 1], [1, 1]])


def test_no_rows_give_empty_arrays():
    single, pairs = explain(make_forest([chain(3, 2)], 2), _core.Table.dense(np.zeros((0, 2))))
    assert (single.shape, pairs.shape) == ((0, 1, 3), (0, 1, 3, 3))
