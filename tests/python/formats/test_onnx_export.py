import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import xgboost as xgb

import exactgbm as egb
from exported_models import RECIPES, X, around_thresholds, column, fitted, many_categories, trained
from xgboost_models import table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

_DTYPES = {"tensor(double)": np.float64, "tensor(int64)": np.int64, "tensor(string)": object}


def run(booster, data, output="prediction"):
    content = bytes(booster.save_raw("onnx"))
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options)
    inputs = session.get_inputs()
    if [its.name for its in inputs] == ["input"]:
        feed = {"input": np.asarray(data, np.float64)}
    else:
        cells = {its.name: data[[its.name]].astype(object) for its in inputs}
        feed = {
            its.name: cells[its.name]
            .fillna("" if "string" in its.type else np.nan)
            .to_numpy(_DTYPES[its.type])
            for its in inputs
        }
    return session.run([output], feed)[0]


def assert_same(booster, data):
    for output in ("prediction", "margin"):
        expected = booster.predict(data, output_margin=output == "margin", strict_shape=True)
        np.testing.assert_allclose(run(booster, data, output), expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize("name", RECIPES)
def test_every_link_and_layout_gives_the_same_float64(name):
    booster = trained(name)
    assert_same(booster, np.concatenate([X, around_thresholds(booster, np.float64)]))


def test_the_rounds_up_to_the_best_one_row_and_no_row():
    booster = trained("parallel", rounds=5)
    booster.best_iteration = 1
    for rows in (0, 1, 2):
        assert_same(booster, X[:rows])


@pytest.mark.parametrize("rounds", [0, 2])
def test_a_model_without_splits(rounds):
    assert_same(fitted(column(1, 1), [2, 4], rounds, {"base_score": 1}), column(0, np.nan))


@pytest.mark.parametrize(
    "values",
    [(1, np.nan), (1, np.inf), (-np.inf, 1), (20180131, 20180132), (1e-49, 2e-49), (1e300, 2e300)],
)
def test_nothing_is_rounded(values):
    booster = fitted(column(*values), [1e9, 1e9 + 1])
    assert run(booster, column(*values)).ravel().tolist() == [1e9, 1e9 + 1]
    assert_same(booster, column(-np.inf, -1e308, 0, 1e308, np.inf, np.nan))


def test_tiny_probabilities_keep_their_digits():
    booster = fitted(column(0, 1), [0, 1], 0, {"objective": "binary:logistic", "base_score": 1e-30})
    assert run(booster, column(0)).item() == pytest.approx(1e-30, rel=1e-12, abs=0)


@pytest.mark.parametrize("towns", [3, 33, 200])
def test_text_categories_go_by_name_and_unseen_ones_are_missing(towns):
    frame, y = many_categories([f"東京 {number}" for number in range(towns)])
    booster = fitted(frame, y, 3)
    frame = frame.astype({"town": object, "size": object})
    frame.loc[::9, "town"], frame.loc[::11, "size"] = "Atlantis", 8
    assert_same(booster, frame)


def test_numeric_categories_stay_in_one_matrix():
    frame, y = many_categories(np.arange(40) * 3)
    x = frame.astype(float).to_numpy(copy=True)
    booster = fitted(x, y, 3, feature_types=["q", "c", "c"])
    x[::9, 1], x[::11, 2], x[::13, 1] = 1, 7.5, -0.0
    assert_same(booster, x)


def test_integer_names_past_float64_stay_apart():
    frame = pd.DataFrame({"key": pd.Categorical([2**60, 2**60 + 1])})
    assert run(fitted(frame, [0, 1]), frame).ravel().tolist() == [0, 1]


def test_the_missing_marker_is_missing_in_either_precision():
    booster = fitted(column(-999.9, 1, 2, 3), [5, 0, 0, 5], missing=-999.9)
    for dtype in (np.float32, np.float64):
        assert_same(booster, column(-999.9, -999, 1, 3, np.nan).astype(dtype))


def test_datetimes_are_named():
    booster = fitted(pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2021-01-01"])}), [0, 1])
    with pytest.warns(UserWarning, match="column 'day' in seconds since 1970"):
        assert run(booster, column(1577836800, 1609459200)).ravel().tolist() == [0, 1]


def test_an_imported_model_rounds_its_input_and_sends_missing_categories_either_way():
    x, frame, labels = table()
    booster = egb.Booster(model_file=xgb.train({}, xgb.DMatrix(x, labels["real"]), 2).save_raw())
    assert_same(booster, around_thresholds(booster, np.float64))

    frame, y = many_categories([f"town{number}" for number in range(70)])
    theirs = xgb.train({}, xgb.DMatrix(frame, y, enable_categorical=True), 2)
    booster = egb.Booster(model_file=theirs.save_raw())
    nodes = booster.trees_to_dataframe().dropna(subset="Category")
    assert set(nodes["Missing"] == nodes["Yes"]) == {False, True}
    assert_same(booster, frame)

    nameless = json.loads(theirs.save_raw("json"))
    del nameless["learner"]["gradient_booster"]["model"]["cats"]
    codes = np.random.default_rng(0).choice([np.nan, -1, 0.5, 1.5, *range(75)], (2000, 3))
    assert_same(egb.Booster(model_file=json.dumps(nameless).encode()), codes)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"margin": ["a", "b"]}), "'margin' cannot name an ONNX input"),
        (pd.DataFrame({"c": pd.Categorical(["a", 1])}), "all the categories of column 'c'"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(frame, message):
    with pytest.raises(ValueError, match=message):
        fitted(frame, [0, 1]).save_raw("onnx")


def test_without_the_package_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match='pip install "onnx>='):
        trained("reg:squarederror").save_raw("onnx")
