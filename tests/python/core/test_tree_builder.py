"""Tree.from_arrays is all that stands between a model file and the predictors."""

import numpy as np
import pytest

from exactgbm import _core
from random_forests import make_tree, random_tree, tree_arrays

NODES = [
    {"left": 1, "feature": 0, "threshold": -np.inf},
    {"left": 3, "feature": 1, "categories": [0, 2]},
    {},
    {},
    {},
]


def test_a_tree_survives_its_arrays():
    arrays = random_tree(np.random.default_rng(0), 5, 6, levels=9, stop=0.05).arrays()
    again = _core.Tree.from_arrays(2, 5, **arrays)
    assert again.output == 2
    assert len(again) == len(arrays["left"]) > 20
    np.testing.assert_equal(again.arrays(), arrays)


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("left", 0, 0, "must come after it"),
        ("left", 1, 0, "must come after it"),
        ("left", 1, 4, "must come after it"),
        ("left", 1, -2, "must come after it"),
        ("left", 1, 2**32 + 3, "must come after it"),
        ("left", 1, 2**63 - 1, "must come after it"),
        ("left", 1, 2**64, "must hold integers"),
        ("left", 1, 3.5, "must hold integers"),
        ("left", 1, "3", "must hold integers"),
        ("left", 1, [3], "must hold integers"),
        ("left", 2, 3, "node 3 has two parents"),
        ("left", 1, -1, "node 3 cannot be reached"),
        ("feature", 0, 2, "splits on feature 2"),
        ("feature", 0, -1, "splits on feature -1"),
        ("feature", 0, 2**32, "splits on feature 4294967296"),
        ("threshold", 0, np.nan, "threshold NaN"),
        ("threshold", 0, None, "must hold numbers"),
        ("threshold", 0, "1", "must hold numbers"),
        ("value", 2, np.inf, "node 2 has the value inf"),
        pytest.param("value", 2, 10**400, "must hold numbers", id="huge-integer"),
        ("gain", 0, np.nan, "node 0 has the gain"),
        ("cover", 0, np.inf, "node 0 has the cover"),
        ("cover", 0, -1.0, "negative cover"),
        ("missing_left", 0, 2, "not true or false"),
        ("categorical", 1, False, "not a categorical split"),
        ("category_starts", 0, -1, "must rise"),
        ("category_starts", 2, 9, "must rise"),
        ("category_starts", 5, 3, "must rise"),
        ("categories", 0, 2, "not strictly ascending"),
        ("categories", 0, -1, "lists the category -1"),
        ("categories", 1, 2**24, "lists the category 16777216"),
    ],
)
def test_a_bad_entry_is_refused(name, index, value, message):
    arrays = tree_arrays(NODES)
    arrays[name][index] = value
    with pytest.raises(ValueError, match=message):
        _core.Tree.from_arrays(0, 2, **arrays)


@pytest.mark.parametrize("name", tree_arrays(NODES))
def test_a_short_absent_or_mistyped_array_is_refused(name):
    arrays = tree_arrays(NODES)
    whole = arrays.pop(name)
    for changed in [{}, {name: whole[:-1]}, {name: None}, {name: "abcde"}, {name: np.eye(5)}]:
        with pytest.raises(ValueError, match=r"tree|categor|must hold"):
            _core.Tree.from_arrays(0, 2, **arrays, **changed)


@pytest.mark.parametrize(("output", "features"), [(-1, 2), (2**31, 2), (0, 2**31), (0.5, 2)])
def test_a_bad_output_or_feature_count_is_refused(output, features):
    with pytest.raises(ValueError, match=r"output|features"):
        make_tree(NODES, features, output)


def test_a_tree_without_nodes_is_refused():
    with pytest.raises(ValueError, match="at least one node"):
        make_tree([], 2)


@pytest.mark.parametrize(("output", "features"), [(1, 2), (0, 3)])
def test_a_forest_takes_all_the_trees_or_none(output, features):
    forest = _core.Forest(2, 1)
    misfit = make_tree([{"left": 1, "feature": features - 1}, {}, {}], features, output)
    with pytest.raises(ValueError, match="but the model has"):
        forest.append([make_tree(NODES, 2), misfit])
    assert len(forest) == 0
