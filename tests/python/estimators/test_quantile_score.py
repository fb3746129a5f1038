"""`score` of a regressor with several quantiles."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

import exactgbm as egb
from samples import regression


def fitted(alpha):
    model = egb.XGBRegressor(objective="reg:quantileerror", quantile_alpha=alpha, n_estimators=10)
    return model.fit(*regression())


def test_several_quantiles_score_the_share_of_pinball_loss_that_they_remove():
    (x, y), alphas = regression(), np.array([0.2, 0.9])
    model = fitted(alphas.tolist())

    def loss(predictions):
        residuals = y[:, None] - predictions
        return np.maximum(alphas * residuals, (alphas - 1) * residuals).mean(axis=0)

    expected = np.mean(1 - loss(model.predict(x)) / loss(np.quantile(y, alphas)))
    assert 0 < model.score(x, y) == pytest.approx(expected, rel=1e-3)
    first = np.arange(len(y)) < 51
    assert model.score(x, y, first * 1.0) == pytest.approx(model.score(x[first], y[first]))


def test_one_quantile_scores_r2():
    (x, y), model = regression(), fitted(0.5)
    assert model.score(x, y) == r2_score(y, model.predict(x))
