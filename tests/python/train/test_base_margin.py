"""An intercept that training never used does not reach predictions unannounced."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exactgbm as egb
from exactgbm._model.model import alphas_in
from portable_cases import TASKS, matrix, table

X = np.repeat([[0.0], [1.0]], 50, axis=0)
COUNTS = egb.DMatrix(X, np.repeat([10, 30], 50), base_margin=np.full(100, np.log(1000)))


def test_counts_with_an_exposure_give_rates_without_one():
    booster = egb.train({"objective": "count:poisson"}, COUNTS, 100)
    assert_allclose(booster.predict(X[[0, -1]]), [0.01, 0.03], rtol=1e-3)
    assert_allclose(booster.predict(COUNTS)[[0, -1]], [10, 30], rtol=1e-3)


@pytest.mark.parametrize("objective", TASKS)
def test_no_base_margin_is_a_base_margin_of_zero(objective):
    params, data = {"objective": objective} | TASKS[objective][1], matrix(objective, 200)
    outputs = params.get("num_class") or len(alphas_in(params)) or 1
    data.set_base_margin(np.full((200, outputs), 0.25))
    booster, x = egb.train(params, data, 2), table(200)[0]
    from_zero = booster.inplace_predict(x, base_margin=np.zeros((200, outputs)))
    assert_array_equal(booster.predict(x), from_zero)


def test_a_custom_objective_starts_from_zero_too():
    booster = egb.train({"eta": 0}, COUNTS, 1, obj=lambda m, d: (m - d.get_label(), np.ones(100)))
    assert_array_equal(booster.predict(X), 0)


def test_a_base_score_that_training_never_uses_is_kept_with_a_warning():
    with pytest.warns(UserWarning, match="never uses base_score"):
        booster = egb.train({"base_score": 7, "eta": 0}, COUNTS, 1)
    assert_array_equal(booster.predict(X), 7)
