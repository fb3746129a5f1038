"""Small numeric inputs that other boosting libraries get wrong, through the public interface."""

import numpy as np
import pytest
import scipy.sparse

import exactgbm as egb
from growing import SEARCHES

nan = np.nan
LARGEST_32, LARGEST = np.finfo(np.float32).max, np.finfo(float).max
PAIRS = {
    "dates": [20180131, 20180132],
    "tiny": [1e-49, 2e-49],
    "adjacent float32": np.array([1, 1 + 2**-23], np.float32),
    "adjacent float64": [1, 1 + 2**-52],
    "largest float32": np.array([np.nextafter(LARGEST_32, np.float32(0)), LARGEST_32]),
    "largest float64": [np.nextafter(LARGEST, 0), LARGEST],
    "lowest float64": [-LARGEST, -np.nextafter(LARGEST, 0)],
}


def column(values):
    return np.asarray(values).reshape(-1, 1)


@pytest.fixture(params=SEARCHES)
def fit(request):
    def fit(x, y, weight=None, rounds=1, **params):
        params = {"eta": 1, "lambda": 0, "min_child_weight": 0, **params}
        matrix = egb.DMatrix(x, label=y, weight=weight)
        return egb.train(params | {"split_search": request.param}, matrix, rounds)

    return fit


def assert_predicts(booster, x, expected):
    expected = np.array(expected, float)
    tolerance = 1e-9 * np.ptp(expected)
    np.testing.assert_allclose(booster.predict(x), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("pair", PAIRS)
def test_features_are_not_rounded(fit, pair):
    x = column(PAIRS[pair])
    booster = fit(x, [1, 0])
    assert_predicts(booster, x, [1, 0])
    nodes = booster.trees_to_dataframe()
    assert float(x[0, 0]) < nodes["Split"][0] <= float(x[1, 0])
    assert nodes["Cover"].tolist() == [2, 1, 1]
    dumped = float(booster.get_dump()[0].partition("<")[2].partition("]")[0])
    assert dumped == nodes["Split"][0]


@pytest.mark.parametrize("y", [[1e9, 1e9 + 1], [0, 1e-5], [0, 1e-100], [-1e100, 1e100]], ids=str)
def test_labels_are_not_rounded_and_no_gain_is_too_small(fit, y):
    assert_predicts(fit(column([0, 1]), y), column([0, 1]), y)


def test_a_stump_finds_thirty_rows_in_twenty_thousand(fit):
    x = np.arange(20_000)
    y = x >= 19_970
    assert_predicts(fit(column(x), y, max_depth=1), column(x), y)


def test_presence_is_not_a_threshold(fit):
    booster = fit(column([1, 2, nan, nan]), [0, 0, 1, 1])
    assert_predicts(booster, column([-np.inf, -100, 100, np.inf, nan]), [0, 0, 0, 0, 1])


def test_weightless_rows_shape_no_threshold(fit):
    booster = fit(column([0, 9, 10]), [0, 5, 1], weight=[1, 0, 1])
    assert_predicts(booster, column([4, 8]), [0, 1])
    assert booster.save_raw() == fit(column([0, 10]), [0, 1], weight=[1, 1]).save_raw()


@pytest.mark.parametrize("train_as", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("ask_as", [np.asarray, scipy.sparse.csr_array])
def test_absent_zeros_are_zeros(fit, train_as, ask_as):
    x, y = column([-1.0, 0, 1, 2]), [0, 5, 9, 9]
    assert_predicts(fit(train_as(x), y), ask_as(x), y)


@pytest.mark.parametrize("policy", ["depthwise", "lossguide"])
def test_max_leaves_is_not_ignored(fit, policy):
    x = column(range(8))
    nodes = fit(x, range(8), max_leaves=3, grow_policy=policy).trees_to_dataframe()
    assert (nodes["Feature"] == "Leaf").sum() == 3


@pytest.mark.filterwarnings("ignore:no tree split")  # the default start is the highest label
@pytest.mark.parametrize("start", [None, 0.5, 4])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_refit_keeps_the_constraint(fit, scale, start):
    y = scale * np.array([0, 9, 1, 8, 2, 7])
    params = {"objective": "reg:quantileerror", "quantile_alpha": 0.9, "monotone_constraints": (1,)}
    if start:
        params["base_score"] = scale * start
    predicted = fit(column(range(6)), y, rounds=30, **params).predict(
        column(np.arange(-1, 7, 0.25))
    )
    assert np.all(np.diff(predicted) >= 0)
    assert predicted[-1] == pytest.approx(9 * scale)
    assert not start or predicted[0] < predicted[-1]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.9])
def test_monotone_quantiles_reach_labels_in_the_thousands(fit, alpha, direction):
    rng = np.random.default_rng(0)
    x = rng.random((3000, 2))
    trend = 5000 + direction * 4000 * x[:, 0] + 2000 * np.sin(6 * x[:, 1])
    y = trend + 400 * np.sin(40 * x[:, 0]) + 300 * rng.normal(size=len(x))
    params = {"objective": "reg:quantileerror", "quantile_alpha": alpha, "eta": 0.3}
    booster = fit(x, y, rounds=40, max_depth=4, monotone_constraints=(direction, 0), **params)

    grid = np.stack(np.meshgrid(np.linspace(0, 1, 300), np.linspace(0, 1, 30)), axis=-1)
    surface = booster.predict(grid.reshape(-1, 2)).reshape(30, 300)
    assert np.all(direction * np.diff(surface, axis=1) >= 0)

    # Limits left at the scale of the gradients, which are within ±1, would keep the model flat.
    def pinball(residuals):
        return np.mean(np.maximum(alpha * residuals, (alpha - 1) * residuals))

    best_trend = trend + np.quantile(y - trend, alpha)
    assert pinball(y - booster.predict(x)) < 1.25 * pinball(y - best_trend)
