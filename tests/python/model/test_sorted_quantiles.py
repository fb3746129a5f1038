"""Several quantiles never cross, wherever they are predicted."""

import json

import numpy as np
import onnxruntime
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_pinball_loss

import exactgbm as egb
from samples import regression

X, Y = regression(300)
X = X.astype(np.float32)
XGBOOST_SORTS = tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4)


def quantile_params(alphas):
    return {"objective": "reg:quantileerror", "quantile_alpha": alphas}


@pytest.mark.parametrize("alphas", [[0.4, 0.5, 0.6], [0.5, 0.6, 0.4]])
def test_predictions_follow_the_order_of_the_alphas(alphas):
    dtrain, history = egb.DMatrix(X, Y), {}
    booster = egb.train(
        quantile_params(alphas),
        dtrain,
        8,
        [(dtrain, "a")],
        evals_result=history,
        verbose_eval=False,
    )
    predictions, order = booster.predict(X), np.argsort(alphas)
    margins = booster.predict(X, output_margin=True)
    assert np.any(np.diff(margins[:, order]) < 0)
    assert_array_equal(predictions[:, order], np.sort(margins))
    assert_array_equal(egb.Booster(model_file=booster.save_raw()).predict(X), predictions)
    assert_array_equal([booster.predict_row(row) for row in X], predictions)
    session = onnxruntime.InferenceSession(bytes(booster.save_raw("onnx")))
    assert_allclose(
        session.run(["prediction"], {session.get_inputs()[0].name: X.astype(float)})[0], predictions
    )
    losses = [
        mean_pinball_loss(Y, own, alpha=alpha)
        for own, alpha in zip(predictions.T, alphas, strict=True)
    ]
    assert history["a"]["quantile"][-1] == pytest.approx(np.mean(losses))


def test_a_model_of_format_1_stays_unsorted_and_cannot_claim_otherwise():
    document = json.loads(egb.train(quantile_params([0.4, 0.5]), egb.DMatrix(X, Y), 8).save_raw())
    with pytest.raises(ValueError, match="'sorts_quantiles' is unknown"):
        egb.Booster(model_file=json.dumps(document | {"version": 1}).encode())
    del document["sorts_quantiles"]
    old = egb.train(
        {}, egb.DMatrix(X, Y), 1, xgb_model=json.dumps(document | {"version": 1}).encode()
    )
    assert_array_equal(old.predict(X), old.predict(X, output_margin=True))


@pytest.mark.filterwarnings("ignore:this file needs XGBoost")
def test_exchange_with_xgboost():
    params = quantile_params([0.4, 0.5, 0.6])
    theirs = xgboost.train(params, xgboost.DMatrix(X, Y), 8)
    assert_allclose(
        egb.Booster(model_file=theirs.save_raw()).predict(X), theirs.inplace_predict(X), atol=1e-5
    )
    ours = egb.train(params, egb.DMatrix(X, Y), 8)
    exported = xgboost.Booster(model_file=ours.save_raw("xgboost")).inplace_predict(X)
    assert_allclose(exported, ours.predict(X, output_margin=not XGBOOST_SORTS), atol=1e-5)
    with pytest.warns(UserWarning, match="will not sort"):
        egb.train(quantile_params([0.6, 0.4]), egb.DMatrix(X, Y), 1).save_raw("xgboost")
