"""`sampling_method="gradient_based"`."""

import numpy as np
import pytest

import exactgbm as egb
from samples import classes, regression

PARAMS = {"sampling_method": "gradient_based", "subsample": 0.2}


def test_the_sums_are_unbiased_and_far_steadier_than_uniform_ones():
    g, h = np.random.default_rng(0).standard_t(1.5, 5000) + 1, np.ones(5000)
    dtrain = egb.DMatrix(np.zeros((5000, 1)), g)

    def roots(params):
        with pytest.warns(UserWarning, match="no tree split"):
            booster = egb.train(
                params | {"eta": 1, "lambda": 0}, dtrain, 200, obj=lambda *_: (g, h)
            )
        table = booster.trees_to_dataframe()
        return -table["Gain"] * table["Cover"], table["Cover"]

    sums, covers = roots(PARAMS)
    assert sums.mean() == pytest.approx(g.sum(), rel=0.02)
    assert covers.mean() == pytest.approx(5000, rel=0.02)
    assert sums.std() < 0.4 * roots({"subsample": 0.2})[0].std() / 0.2


@pytest.mark.parametrize("rate", [0.05, 0.5, 0.9])
def test_subsample_is_the_share_of_rows_that_are_drawn(rate):
    y = np.random.default_rng(0).standard_t(3, 2000)
    params = PARAMS | {"subsample": rate, "max_depth": 0, "lambda": 0, "min_child_weight": 0}
    leaves = egb.train(params, egb.DMatrix(y[:, None], y), 1).get_dump()[0].count("leaf")
    assert leaves == pytest.approx(2000 * rate, abs=3 * np.sqrt(2000 * rate * (1 - rate)))


def test_it_keeps_the_contract():
    x, y = classes(3, 20_000)
    dtrain = egb.DMatrix(x, y)
    params = PARAMS | {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}
    booster = egb.train(params | {"nthread": 1}, dtrain, 2)
    other = egb.train(params | {"nthread": 3, "split_search": "enumerate"}, dtrain, 2)
    assert booster.save_raw() == other.save_raw()
    assert egb.audit(egb.Booster(model_file=booster.save_raw()), dtrain).max_regret == 0


def test_the_unit_of_the_labels_does_not_matter():
    x, y = regression()
    small, large = (
        egb.train(PARAMS, egb.DMatrix(x, y * unit), 3).predict(x) for unit in (1, 2**40)
    )
    np.testing.assert_array_equal(small * 2**40, large)


def test_a_bad_gradient_is_still_named():
    x, y = regression()
    with pytest.raises(ValueError, match="gradient of row 3 is nan"):
        egb.train(
            PARAMS,
            egb.DMatrix(x, y),
            1,
            obj=lambda m, _: (np.where(np.arange(200) == 3, np.nan, m), y * y),
        )
