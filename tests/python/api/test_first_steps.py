"""What someone who comes from XGBoost is likely to try works, or says what to do instead."""

import pytest
import xgboost

import exactgbm as egb

X, Y = [[0.0], [1.0], [2.0], [3.0]], [0, 0, 1, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda theirs: egb.train({}, theirs),
        lambda theirs: egb.train({}, egb.DMatrix(X, Y), evals=[(theirs, "valid")]),
        lambda theirs: egb.cv({}, theirs),
        lambda theirs: egb.Booster(cache=[theirs]),
        lambda theirs: egb.train({}, egb.DMatrix(X, Y), 1).predict(theirs),
    ],
)
def test_a_dmatrix_of_xgboost_is_named_as_such(call):
    with pytest.raises(TypeError, match=r"not xgboost\.DMatrix"):
        call(xgboost.DMatrix(X, Y))


def test_a_booster_of_xgboost_is_named_as_such():
    theirs = xgboost.train({}, xgboost.DMatrix(X, Y), 1)
    with pytest.raises(TypeError, match=r"not xgboost\.Booster; pass its save_raw\(\)"):
        egb.train({}, egb.DMatrix(X, Y), xgb_model=theirs)
    with pytest.raises(TypeError, match=r"not xgboost\.Booster"):
        egb.audit(theirs, egb.DMatrix(X, Y))


def test_a_model_in_the_place_of_params_points_to_model_file(tmp_path):
    for source in ("model.json", tmp_path / "model.json", b"{}"):
        with pytest.raises(TypeError, match="model_file="):
            egb.Booster(source)


def test_audit_takes_an_estimator():
    model = egb.ExactGBMRegressor(n_estimators=2).fit(X, Y)
    report = egb.audit(model, egb.DMatrix(X, Y))
    assert report.tree.tolist() == [0, 0, 0, 1, 1, 1]
    assert report.max_regret == 0


def test_set_params_takes_the_parameters_of_an_estimator_of_xgboost():
    params = xgboost.XGBRegressor(n_estimators=2, learning_rate=0.5).get_params()
    model = egb.XGBRegressor().set_params(**params).fit(X, Y)
    expected = egb.XGBRegressor(n_estimators=2, learning_rate=0.5).fit(X, Y)
    assert model.get_booster().save_raw() == expected.get_booster().save_raw()
