"""Refitted leaves keep the same limits as the weights (10), and no others."""

import numpy as np
import pytest

import exactgbm as egb

PARAMS = {"objective": "reg:absoluteerror", "eta": 1, "base_score": 5, "max_depth": 1}
Y = np.repeat([0.0, 10.0], 20)


@pytest.mark.parametrize("direction", [-1, 1])
def test_a_monotone_constraint_spares_the_split_of_present_from_missing(direction):
    x = np.repeat([1.0, np.nan], 20)[:, None]
    booster = egb.train(PARAMS | {"monotone_constraints": [direction]}, egb.DMatrix(x, Y), 1)
    assert booster.predict(x).tolist() == Y.tolist()


def test_max_delta_step_holds_a_refitted_leaf():
    x = np.repeat([0.0, 1.0], 20)[:, None]
    booster = egb.train(PARAMS | {"max_delta_step": 2}, egb.DMatrix(x, Y), 1)
    assert booster.predict(x[[0, -1]]).tolist() == [3, 7]
