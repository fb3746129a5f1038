"""`copy=False`, and tables whose columns differ in type."""

import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import exactgbm as egb
from exactgbm._api.dmatrix import dataset_of
from samples import frame

# More cells than the core would copy for speed.
ROWS, FEATURES = 180_000, 12


def table(dtype=np.float32):
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, FEATURES)).astype(dtype)
    x[:, 3:6] = np.round(x[:, 3:6]).clip(-1, 2) + 1
    y = x[:, 0] * x[:, 1] + x[:, 3] * x[:, 5] + random.normal(size=ROWS)
    x[::7, [1, 4]] = np.nan
    return x, y


def cells_of(matrix):
    return dataset_of(matrix).features.cells


def trained(matrix, **params):
    return egb.train(params, matrix, 2).save_raw()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "arrange",
    [np.asarray, np.asfortranarray, lambda x: x[::-1, ::-1]],
    ids=["rows", "columns", "reversed"],
)
def test_a_borrowed_array_gives_the_same_model(arrange, dtype):
    x, y = table(dtype)
    x = arrange(x)
    x.flags.writeable = False
    borrowed = egb.DMatrix(x, y, copy=False)
    assert np.shares_memory(cells_of(borrowed).values, x)
    assert trained(borrowed) == trained(egb.DMatrix(x, y))


@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({}, {"split_search": "enumerate", "max_depth": 2}),
        ({"feature_types": ["q"] * 5 + ["c"] + ["q"] * 6}, {"subsample": 0.5}),
        ({"missing": 1}, {}),
        ({"weight": np.arange(ROWS) % 3}, {}),
    ],
)
def test_no_option_writes_to_a_borrowed_array(options, params):
    x, y = table()
    expected = trained(egb.DMatrix(x, y, **options), **params)
    assert trained(egb.DMatrix(x, y, copy=False, **options), **params) == expected
    assert_array_equal(x, table()[0])


@pytest.mark.parametrize("search", ["bounded", "enumerate"])
@pytest.mark.parametrize(
    "change",
    [
        np.negative,
        np.zeros_like,
        lambda x: x * np.nan,
        lambda x: x[::-1],
        lambda x: x * np.inf,
        lambda x: x + 0.01,
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_breaking_the_promise_does_not_crash(change, search):
    x, y = table()
    matrix, params = egb.DMatrix(x, y, copy=False), {"split_search": search, "max_depth": 4}
    booster = egb.train(params, matrix, 1)
    x[:] = change(x)
    x.shape = (-1,)
    try:
        booster = egb.train(params, matrix, 2, xgb_model=booster)
    except ValueError as error:
        assert "with copy=False, the array must stay as it is" in str(error)
    assert len(booster.predict(matrix)) == ROWS
    with suppress(ValueError):
        egb.train(params | {"max_depth": 0, "max_leaves": 40}, matrix, 1)


def mixed_frame():
    x, y = frame(300)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), "s")
    return x.assign(narrow=x["size"].astype(np.float32) ** 2, count=np.arange(300) % 9, day=days), y


@pytest.mark.parametrize("copy", [True, False])
def test_one_wide_column_does_not_widen_the_others(copy):
    x, y = mixed_frame()
    matrix = egb.DMatrix(x, y, copy=copy)
    assert [dtype.itemsize for dtype in cells_of(matrix).dtypes()] == [8, 4, 8, 4, 4, 8]
    assert np.shares_memory(cells_of(matrix).values[3], x["narrow"].to_numpy()) != copy
    wide = egb.DMatrix(x.astype({"narrow": float, "count": float}), y)
    assert trained(matrix) == trained(wide) == trained(pickle.loads(pickle.dumps(matrix)))


@pytest.mark.parametrize("rows", [1, 9, 300])
def test_separate_columns_predict_as_one_array_does(rows):
    x, y = mixed_frame()
    booster = egb.train({}, egb.DMatrix(x, y), 5)
    for options in ({}, {"iteration_range": (0, 1)}, {"pred_leaf": True}, {"pred_contribs": True}):
        expected = booster.predict(x[:rows], **options)
        assert_array_equal(booster.predict(egb.DMatrix(x[:rows]), **options), expected)
