"""Every way to predict gives the bits of a NumPy reference."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from exactgbm import _core
from exactgbm._data.schema import Schema
from exactgbm._model.row import RowPredictor
from random_forests import (
    chain,
    make_forest,
    make_tree,
    random_forest,
    random_rows,
    random_tree,
    reference_leaves,
    reference_margins,
    sparse_table,
)

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")

START = 0.1  # not zero, so that the order of the additions shows

SHAPES = {
    "leaves": {"trees": 3, "depth": 0},
    "stumps": {"trees": 40, "depth": 1},
    "depth 6": {"trees": 37, "depth": 6, "stop": 0.03},
    "deep": {"trees": 9, "depth": 15, "stop": 0.33},
    "categories": {"trees": 20, "depth": 7, "levels": 70},
    "categories at the end of a mask": {"trees": 40, "depth": 5, "levels": 64},
    "high categories": {"trees": 20, "depth": 5, "levels": 9000},
    "outputs": {"trees": 21, "depth": 4, "outputs": 3, "levels": 3},
}


def margins_of(forest, table, method="fastest", threads=2, begin=0, end=None):
    margins = np.full((forest.outputs, table.rows), START)
    end = len(forest) if end is None else end
    forest.add_margins(table, margins, begin, end, _core.Context(threads), method)
    return margins


def assert_all_methods_give(expected, forest, table):
    for method in ["plain", "walk"]:
        assert_array_equal(margins_of(forest, table, method), expected, method)
    active = _core.active_simd()
    try:
        for name in _core.supported_simd():
            _core.force_simd(name)
            assert_array_equal(margins_of(forest, table, "codes"), expected, name)
    finally:
        _core.force_simd(active)


def row_predictor(forest, objective=None, **options):
    intercepts, schema = [START] * forest.outputs, Schema(forest.features)
    return RowPredictor(forest, 0, len(forest), intercepts, objective, schema, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_all_methods_equal_the_reference(shape, dtype):
    rng = np.random.default_rng(1)
    forest = random_forest(rng, 7, **SHAPES[shape])
    x = random_rows(rng, forest, 1301).astype(dtype)
    expected = reference_margins(forest, x, START)
    for layout in [x, np.asfortranarray(x), x[::-1, ::-1].repeat(2, axis=1)[::-1, ::-2]]:
        assert_all_methods_give(expected, forest, _core.Table.dense(layout))
    assert_all_methods_give(expected, forest, sparse_table(x))
    zeros_missing = reference_margins(forest, np.where(x == 0, np.nan, x), START)
    assert_all_methods_give(zeros_missing, forest, sparse_table(x, np.nan))
    predict = row_predictor(forest)
    assert_array_equal(np.array([predict(row) for row in x]).reshape(len(x), -1).T, expected)
    leaves = forest.leaves(_core.Table.dense(x), 0, len(forest), _core.Context(2))
    assert_array_equal(leaves.T, [reference_leaves(tree, x) for tree in forest.trees()])


def test_an_imported_model_rounds_its_input():
    rng = np.random.default_rng(2)
    forest = random_forest(rng, 5, 20, 7, levels=5)
    x = random_rows(rng, forest, 400)
    unrounded = margins_of(forest, _core.Table.dense(x))
    forest.round_to_float32 = True
    expected = reference_margins(forest, x.astype(np.float32), START)
    assert (expected != unrounded).any()
    assert_all_methods_give(expected, forest, _core.Table.dense(x))
    assert_all_methods_give(expected, forest, sparse_table(x))
    assert_array_equal(list(map(row_predictor(forest), x)), expected[0])


@pytest.mark.parametrize("cuts", [15, 16, 17, 255, 256, 4095, 4096, 32766, 32767, 40000])
def test_a_feature_may_have_any_number_of_thresholds(cuts):
    """A search tree over 0, 1, ... whose leaves count the thresholds at or below x."""
    nodes, spans = [{}], [(0, cuts)]
    for node, (low, high) in zip(nodes, spans, strict=True):
        node["value"] = low
        if low < high:
            middle = (low + high) // 2
            node.update(left=len(nodes), feature=0, threshold=middle)
            nodes += [{}, {}]
            spans += [(low, middle), (middle + 1, high)]
    stump = [{"left": 1, "feature": 0, "threshold": 0.0}, {"value": 0.5}, {}]
    forest = make_forest([make_tree(nodes, 1), make_tree(stump, 1)], 1)
    x = np.append(np.arange(-1, cuts), np.nan)[:, None]
    expected = START + np.append(np.arange(cuts + 1), cuts)
    expected[0] += 0.5
    assert_all_methods_give(expected[None], forest, _core.Table.dense(x))


def test_a_model_may_use_more_features_than_one_code_book_holds():
    rng = np.random.default_rng(3)
    forest = random_forest(rng, 100_000, 80, 6, stop=0)
    assert len(np.unique([tree.arrays()["feature"] for tree in forest.trees()])) > 4096
    x = scipy.sparse.random(140, 100_000, 0.02, "csr", random_state=rng)
    table = sparse_table(x)
    expected = margins_of(forest, table, "plain")
    assert_all_methods_give(expected, forest, table)
    assert_all_methods_give(expected[:, :11], forest, _core.Table.dense(x[:11].toarray()))


def test_huge_feature_and_category_numbers_cost_no_memory():
    features, level = 2**31 - 1, 2**24 - 1
    nodes = [{"left": 1, "feature": features - 1, "categories": [level]}, {}, {"value": 1.0}]
    forest = make_forest([make_tree(nodes, features)] * 2000, features)
    entries = np.array([level, level - 1.0])
    table = _core.Table.sparse([0, 1, 2], [features - 1] * 2, entries, features, 0.0)
    assert_all_methods_give([[np.cumsum([START] + [1.0] * 2000)[-1], START]], forest, table)


def test_a_chain_may_be_ten_thousand_deep():
    forest = make_forest([chain(10_000, 3)], 3)
    x = np.array([[-1.0] * 3, [0.5] * 3, [1.0] * 3])
    expected = START + np.array([[0, 5001, 10_000]])
    assert_all_methods_give(expected, forest, _core.Table.dense(x))
    assert_array_equal(list(map(row_predictor(forest), x)), expected[0])


@pytest.mark.parametrize("rows", [0, 1, 127, 128, 129])
def test_adding_round_by_round_equals_adding_at_once(rows):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(rows, 4))
    forest, table, margins = _core.Forest(4, 1), _core.Table.dense(x), np.full((1, rows), START)
    for done in range(6):
        forest.append([random_tree(rng, 4, 5)])
        forest.add_margins(table, margins, done, done + 1, _core.Context(1))
    assert_array_equal(margins, reference_margins(forest, x, START))
    assert_all_methods_give(margins, forest, table)


def test_eight_threads_predict_while_the_forest_grows():
    rng = np.random.default_rng(5)
    forest = random_forest(rng, 6, 12, 6)
    table = _core.Table.dense(random_rows(rng, forest, 2000))
    expected = [margins_of(forest, table, "plain", end=end) for end in range(13)]

    def predict(end):
        forest.append(forest.trees()[:1])
        assert_array_equal(margins_of(forest, table, threads=1, end=end), expected[end])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(predict, rng.integers(9, 13, size=100)))


def test_calls_that_do_not_fit_the_forest_are_refused():
    forest, context = make_forest([chain(2, 3)], 3), _core.Context(1)
    table = _core.Table.dense(np.zeros((4, 3)))
    with pytest.raises(ValueError, match="has 3 features, but the data has 2"):
        margins_of(forest, _core.Table.dense(np.zeros((4, 2))))
    for begin, end in [(-1, 1), (1, 0), (0, 2)]:
        with pytest.raises(ValueError, match="not among"):
            margins_of(forest, table, begin=begin, end=end)
    with pytest.raises(ValueError, match=r"shape \(1, 4\)"):
        forest.add_margins(table, np.zeros((4, 1)), 0, 1, context)
    with pytest.raises(TypeError):  # a converted copy would silently lose the result
        forest.add_margins(table, np.zeros((1, 4), np.float32), 0, 1, context)


@pytest.mark.parametrize(
    ("objective", "outputs"),
    [("binary:logistic", 1), ("count:poisson", 1), ("binary:hinge", 1), ("multi:softprob", 3)],
)
def test_a_row_gets_the_link_of_a_batch(objective, outputs):
    rng = np.random.default_rng(6)
    forest = random_forest(rng, 4, 6, 3, outputs=outputs)
    x = random_rows(rng, forest, 50)
    expected = _core.transform(objective, reference_margins(forest, x, START))
    predictions = list(map(row_predictor(forest, objective), x))
    assert type(predictions[0]) is (float if outputs == 1 else np.ndarray)
    assert_array_equal(np.reshape(predictions, (50, -1)).T, expected)
    classes = list(map(row_predictor(forest, objective, argmax=True), x))
    assert_array_equal(classes, expected.argmax(axis=0))


@pytest.mark.parametrize("listed", [3, 30, 30_000])
def test_a_feature_may_have_a_hundred_thousand_levels(listed):
    """Long lists become bits, short ones are searched, and those between are partly both."""
    rng, stumps = np.random.default_rng(listed), []
    x = np.append(np.arange(-1, 100_002), [0.5, 70_000.5, np.inf, -np.inf, np.nan])
    x, expected = np.column_stack([x, x[::-1]]), np.full(len(x), START)
    for tree in range(5):
        levels = np.sort(rng.choice(100_000, listed, replace=False)).tolist()
        split = {"left": 1, "feature": tree % 2, "categories": levels, "missing_left": tree < 2}
        stumps.append(make_tree([split, {}, {"value": 2.0**tree}], 2))
        column = x[:, tree % 2]
        expected += 2.0**tree * np.where(np.isnan(column), tree >= 2, np.isin(column, levels))
    assert_all_methods_give(expected[None], make_forest(stumps, 2), _core.Table.dense(x))
