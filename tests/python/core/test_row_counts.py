"""`min_child_rows`, against a brute force that counts."""

import itertools
import json

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import exactgbm as egb
from samples import regression


def best_partition(x, g, h, least):
    """The rows on one side of the best split that leaves each child `least` rows."""
    sides = []
    for column, missing_left in itertools.product(x.T, (False, True)):
        cuts = [-np.inf, *np.unique(column[~np.isnan(column)])]
        sides += [np.where(np.isnan(column), missing_left, column <= cut) for cut in cuts]
    allowed = [left for left in sides if least <= left.sum() <= len(x) - least]
    return max(
        allowed,
        key=lambda left: sum(g[its].sum() ** 2 / (h[its].sum() + 1) for its in (left, ~left)),
    )


@pytest.mark.parametrize("search", ["bounded", "enumerate"])
@pytest.mark.parametrize("seed", range(6))
def test_the_split_is_the_best_with_enough_rows(seed, search):
    random, (x, _) = np.random.default_rng(seed), regression(500, seed)
    g, h, least = (
        random.standard_t(2, 500),
        10 ** random.uniform(-4, 1, 500),
        [2, 30, 250][seed % 3],
    )
    params = {
        "max_depth": 1,
        "min_child_rows": least,
        "min_child_weight": 0,
        "split_search": search,
    }
    booster = egb.train(params, egb.DMatrix(x, g), 1, obj=lambda *_: (g, h))
    leaves, expected = booster.predict(x, pred_leaf=True)[:, 0], best_partition(x, g, h, least)
    assert_array_equal(leaves == leaves[0], expected == expected[0])


@pytest.mark.parametrize("kind", ["dense", "sparse", "categorical"])
def test_every_leaf_has_its_rows_and_both_searches_agree(kind):
    x, y = regression(6000)
    x[:, 3] = np.floor(np.abs(x[:, 3]) * 8)
    data = scipy.sparse.csr_array(np.where(np.abs(x) > 1.3, x, 0)) if kind == "sparse" else x
    types = ["q", "q", "q", "c"] if kind == "categorical" else None
    dtrain = egb.DMatrix(data, y > 2, weight=1 + np.arange(6000) % 7, feature_types=types)
    params = {
        "objective": "binary:logistic",
        "min_child_rows": 25,
        "min_child_weight": 0,
        "max_depth": 9,
    }
    booster = egb.train(params, dtrain, 5)
    sizes = [
        np.unique(tree, return_counts=True)[1].min()
        for tree in booster.predict(dtrain, pred_leaf=True).T
    ]
    assert sizes == [25] * 5
    assert (
        booster.save_raw()
        == egb.train(params | {"split_search": "enumerate", "nthread": 1}, dtrain, 5).save_raw()
    )
    assert egb.audit(booster, dtrain).max_regret == 0


def test_equal_hessians_are_not_rounded():
    dtrain = egb.DMatrix(*regression(2000))
    by_rows, by_weight = (
        json.loads(egb.train({name: 40}, dtrain, 3).save_raw())
        for name in ("min_child_rows", "min_child_weight")
    )
    assert by_rows["rounds"] == by_weight["rounds"]
    assert (by_rows["version"], by_weight["version"]) == (2, 1)


def test_too_many_rows_with_unequal_hessians_are_refused():
    rows = np.arange(2**22) % 2
    with pytest.raises(ValueError, match="at most 4194303 rows"):
        egb.train({"min_child_rows": 2}, egb.DMatrix(rows[:, None], rows, weight=1 + rows), 1)
