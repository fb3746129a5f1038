"""`AutoRegressor` with its intervals, and `AutoClassifier`."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import exactgbm as egb
from samples import classes, frame, regression

pytestmark = pytest.mark.filterwarnings("ignore:no tree split")


def uneven_noise(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    return x, 3 * np.sin(x[:, 0]) + np.where(x[:, 1] > 0, 2, 0.4) * random.standard_t(5, rows)


@pytest.fixture(scope="module")
def regressor():
    return egb.AutoRegressor().fit(*uneven_noise(5000, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9, 0.99])
def test_intervals_cover_what_they_promise(regressor, coverage):
    x, y = uneven_noise(20_000, 1)
    low, high = regressor.predict_interval(x, coverage).T
    inside, noisy = (low <= y) & (y <= high), x[:, 1] > 0
    assert inside.mean() == pytest.approx(coverage, abs=0.02)
    assert inside[noisy].mean() == pytest.approx(coverage, abs=0.04)
    assert (high - low)[noisy].mean() > 3 * (high - low)[~noisy].mean()


def test_intervals_survive_saving_and_pickling(regressor, tmp_path):
    x = uneven_noise(50, 1)[0]
    regressor.save_model(tmp_path / "model.json")
    loaded = egb.AutoRegressor()
    loaded.load_model(tmp_path / "model.json")
    for twin in (loaded, pickle.loads(pickle.dumps(regressor))):
        assert_array_equal(twin.predict_interval(x), regressor.predict_interval(x))
        assert (twin.chosen_, twin.oof_score_) == (regressor.chosen_, regressor.oof_score_)
    loaded.get_booster().set_attr(intervals='{"spread": "", "rows": 1, "scores": [1]}')
    with pytest.raises(ValueError, match=r"attribute 'intervals'.*damaged"):
        loaded.predict_interval(x)
    with pytest.raises(ValueError, match="coverage must be"):
        regressor.predict_interval(x, 90)


@pytest.mark.parametrize("sparse", [False, True])
def test_intervals_of_frames_and_sparse_tables(sparse):
    x, y = frame(20_000)
    y = y + np.random.default_rng(1).normal(size=len(y))
    if sparse:
        x = scipy.sparse.csr_array(x[["size", "note"]].fillna(0).to_numpy())
    model = egb.AutoRegressor(effort=0.3).fit(x[:5000], y[:5000])
    x, y = x[5000:], y[5000:]
    low, high = model.predict_interval(x if sparse else x.iloc[:, ::-1]).T
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.02)
    assert np.all(low < model.predict(x))


def test_too_few_rows_promise_nothing():
    x, y = regression(5)
    model = egb.AutoRegressor().fit(x, y)
    assert np.isinf(model.predict_interval(x)).all()
    assert np.isfinite(model.predict_interval(x, 0.5)).all()
    with pytest.raises(ValueError, match="need one output"):
        egb.AutoRegressor().fit(x, np.column_stack([y, y])).predict_interval(x)


def test_probabilities_are_calibrated():
    model, (x, y) = egb.AutoClassifier().fit(*classes(2, 3000)), classes(2, 20_000, seed=1)
    chances = model.predict_proba(x)[:, 1]
    gaps = np.array_split((y - chances)[np.argsort(chances)], 10)
    assert np.mean([abs(its.mean()) for its in gaps]) < 0.025


@pytest.mark.parametrize("labels", ["ab", "aab", "abc", "a" * 20 + "b" * 20 + "c"])
def test_tiny_tables_and_classes_of_one_row(labels):
    x, y = np.arange(len(labels)).reshape(-1, 1), list(labels)
    model = egb.AutoClassifier().fit(x, y)
    assert model.oof_predictions_.shape == model.predict_proba(x).shape == (len(y), len(set(y)))
    assert np.isfinite(model.oof_predictions_).all()
    assert len(y) < 20 or model.score(x, y) > 0.9


def test_what_would_have_no_effect_is_refused():
    with pytest.raises(ValueError, match="validation_fraction has no effect"):
        egb.AutoRegressor(validation_fraction=0.2).fit(*regression())


def test_other_rounds_do_not_inherit_the_intervals_or_the_score():
    x, y = regression(200)
    booster = egb.AutoRegressor(effort=0.3).fit(x, y).get_booster()
    for other in (booster[:3], egb.train({}, egb.DMatrix(x, y), 1, xgb_model=booster)):
        assert other.attributes() == {}
    booster.set_attr(auto="a note of my own")
    assert booster[:3].attr("auto") == "a note of my own"
