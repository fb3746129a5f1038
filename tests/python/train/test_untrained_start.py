"""A booster without rounds as `xgb_model`."""

import pytest

import exactgbm as egb
from samples import matrix


@pytest.mark.parametrize("params", [{}, {"objective": "reg:absoluteerror", "max_depth": 2}])
def test_continuing_an_untrained_booster_is_training_with_its_parameters(params):
    data = matrix()
    untrained, expected = egb.Booster(params, [data]), egb.train(params, data, 1)
    for booster in (untrained, expected):
        booster.set_attr(owner="me")
    assert egb.train({}, data, 1, xgb_model=untrained).save_raw() == expected.save_raw()
    assert untrained.num_boosted_rounds() == 0
