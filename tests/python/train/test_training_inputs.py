"""The same rows give the same model, in whatever form they come."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import exactgbm as egb
from exactgbm import _core
from exactgbm._api.dmatrix import dataset_of

PLAIN = {"eta": 1, "lambda": 0, "min_child_weight": 0, "min_category_rows": 0}
ROWS = 600


def fit(data, label=None, params=None, rounds=4, **options):
    matrix = data if isinstance(data, egb.DMatrix) else egb.DMatrix(data, label, **options)
    return egb.train({"max_depth": 4, **(params or {})}, matrix, rounds)


def fit_once(data, label, **options):
    return fit(data, label, PLAIN, 1, **options)


def column(*values):
    return np.array(values)[:, None]


@pytest.fixture(scope="module")
def thin():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 6)).astype(np.float32)
    values[:, 5] = rng.integers(-2, 4, ROWS)
    values[rng.random(values.shape) < [0.1, 0.5, 0.9, 0.99, 1, 0.5]] = 0
    label = values.sum(axis=1) + (values[:, 5] == 1) * 3
    values[rng.random(ROWS) < 0.1, 1] = nan
    return values, label


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(1)
    city, count = rng.integers(0, 5, ROWS), rng.integers(0, 50, ROWS)
    hours, flag = rng.integers(0, 10_000, ROWS), rng.random(ROWS) < 0.5
    data = {
        "city": np.array(["Zürich", "東京", None, "Oslo", "Lima"])[city].tolist(),
        "count": np.where(count % 7 == 0, None, count).tolist(),
        "when": np.datetime64("2024-01-01", "us") + hours.astype("m8[h]"),
        "flag": flag,
        "nothing": [None] * ROWS,
    }
    return data, city % 2 * 3 + count / 20 + hours / 4000 + flag


@pytest.mark.parametrize("types", [None, ["q"] * 5 + ["c"]])
@pytest.mark.parametrize("missing", [None, 0])
def test_storage_does_not_change_the_model(thin, missing, types):
    values, label = thin
    model = fit(values, label, missing=missing, feature_types=types)
    for data in (
        np.asfortranarray(values, ">f8"),
        values.tolist(),
        sparse.csr_matrix(values),
        sparse.csc_array(values.astype(np.float64)),
        sparse.coo_array(values),
    ):
        assert fit(data, label, missing=missing, feature_types=types).save_raw() == model.save_raw()
        assert_array_equal(model.predict(data), model.predict(values))


def test_the_frame_library_does_not_change_the_model(mixed):
    data, label = mixed
    frame = pd.DataFrame(data)
    model = fit(frame, label, {"max_depth": 6})
    assert set(model.get_score()) == {"city", "count", "when", "flag"}
    cities = pd.CategoricalDtype(["東京", "unused", "Oslo", "Zürich", "Lima"])
    for twin in (
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype({"city": cities, "when": "datetime64[s]"}),
        pl.DataFrame(data),
        pl.DataFrame(data).cast({"city": pl.Categorical, "when": pl.Datetime("ns", "UTC")}),
        pa.table(data),
    ):
        assert fit(twin, label, {"max_depth": 6}).save_raw() == model.save_raw()
        assert_array_equal(model.predict(twin), model.predict(frame))
    loaded = pickle.loads(pickle.dumps(model))
    rows = frame[:20].to_dict("records")
    assert_array_equal([loaded.predict_row(row) for row in rows], model.predict(frame[:20]))


def test_rows_of_weight_zero_are_as_if_deleted(mixed, thin):
    frame = pd.DataFrame(mixed[0])
    weight = np.where(frame["city"] == "Lima", 0, np.arange(ROWS) % 3)
    kept, margin = weight > 0, np.linspace(-1, 1, ROWS)
    for data, label in ((frame, mixed[1]), thin, (sparse.csr_array(thin[0]), thin[1])):
        deleted = fit(data[kept], label[kept], weight=weight[kept], base_margin=margin[kept])
        assert fit(data, label, weight=weight, base_margin=margin).save_raw() == deleted.save_raw()


def test_groups_of_weight_zero_are_as_if_deleted(thin):
    values, label, qid = thin[0], thin[1] > 1, np.arange(ROWS) // 20
    weight, params = np.arange(30) % 3, {"objective": "rank:ndcg"}
    kept = weight[qid] > 0
    deleted = fit(values[kept], label[kept], params, qid=qid[kept], weight=weight[weight > 0])
    assert fit(values, label, params, qid=qid, weight=weight).save_raw() == deleted.save_raw()


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.array([20180131, 20180132], np.int32), [1, 0]),
        (np.array([1e-49, 2e-49]), [0, 1]),
        (np.array([0, 1]), [1e9, 1e9 + 1]),
        (np.array([1_700_000_000_000_001, 1_700_000_000_000_002], "M8[us]"), [0, 1]),
    ],
)
def test_neither_features_nor_labels_are_rounded(x, y):
    for data in (x[:, None], pd.DataFrame({"x": x})):
        assert fit_once(data, y).predict(data).tolist() == y


def test_a_weightless_row_shapes_no_threshold():
    assert fit_once(column(0, 9, 10), [0, 5, 1], weight=[1, 0, 1]).predict([[8]]).tolist() == [1]


@pytest.mark.parametrize("build", [np.asarray, sparse.csr_array])
def test_absent_entries_are_zeros(build):
    model = fit_once(build(column(-1, 0, 1, 2)), [0, 5, 9, 9])
    assert_allclose([model.predict(asked)[0] for asked in ([[0]], sparse.csr_array((1, 1)))], 5)


def test_columns_are_found_by_name():
    frame = pd.DataFrame({"a": [0, 1], "b": [1, 0]})
    assert fit_once(frame, frame["a"]).predict(frame[["b", "a"]]).tolist() == [0, 1]


def test_categories_are_found_by_name_and_unseen_ones_are_missing():
    model = fit_once(pd.DataFrame({"g": ["é", "ü", "a", "b", None]}), [0, 10, 20, 30, 40])
    assert_allclose(model.predict(pd.DataFrame({"g": pd.Categorical(["ü"])})), [10])
    assert_allclose(model.predict(pl.DataFrame({"g": ["new", None]})), [40, 40])
    assert model.predict(pd.DataFrame({"g": []})).shape == (0,)


@pytest.mark.parametrize("marker", [0, -999])
def test_a_model_applies_its_missing_marker_to_raw_input(marker):
    x = column(marker, 1.0, 2.0, 3.0, -2000.0)
    model = fit_once(x, [9, 1, 1, 1, 1], missing=marker)
    for booster in (model, pickle.loads(pickle.dumps(model))):
        for data in (x, x.tolist(), sparse.csr_array(x), egb.DMatrix(x, missing=marker)):
            assert_allclose(booster.predict(data), [9, 1, 1, 1, 1])
        assert_allclose([booster.predict_row(x[0]), booster.inplace_predict(x)[0]], 9)
    assert_allclose(model.predict(egb.DMatrix(x)), 1)
    assert_allclose(model.inplace_predict(x, missing=3), [1, 1, 1, 9, 1])


def test_continued_training_matches_columns_by_name(mixed):
    frame, label = pd.DataFrame(mixed[0]), mixed[1]
    backwards = egb.DMatrix(frame.iloc[:, ::-1], label)
    continued = egb.train({"max_depth": 4}, backwards, 2, xgb_model=fit(frame, label, rounds=2))
    assert continued.save_raw() == fit(frame, label).save_raw()


@pytest.mark.parametrize("label", [[0, 10, 0], [0, 10, 10], [10, 0, 5], [0, 10, 5]])
def test_continued_training_learns_new_levels_which_stay_missing_for_old_trees(label):
    first = fit_once(pd.DataFrame({"g": ["m", "x", None]}), label)
    later = pd.DataFrame({"g": ["a", "m", "x", "z", None]})
    target = [-7, 1, 2, 30, 4]
    continued = egb.train(PLAIN, egb.DMatrix(later, target), 1, xgb_model=first)
    assert_allclose(continued.predict(later), target)
    assert_array_equal(continued.predict(later, iteration_range=(0, 1)), first.predict(later))


@pytest.mark.parametrize(
    ("rows", "weight", "message"), [(0, None, "no rows"), (2, [0, 0], "all weights are zero")]
)
def test_only_a_shard_may_have_nothing_to_train_on(rows, weight, message):
    matrix = egb.DMatrix(np.ones((rows, 1)), np.ones(rows), weight=weight)
    with pytest.raises(ValueError, match=message):
        fit(matrix)
    assert dataset_of(matrix).training_set(_core.Context(1), is_shard=True).table.rows == 0


def test_presorting_is_repeated_only_when_rows_or_features_change(thin):
    values, label = thin
    matrix = egb.DMatrix(values, label)

    def columns(_=None):
        return dataset_of(matrix).training_set(_core.Context(1)).columns

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(columns, range(4))
    matrix.set_info(label=-label, weight=np.full(ROWS, 2))
    assert all(other is first for other in (*others, columns()))
    options = {"weight": np.full(ROWS, 2)}
    for change in ({}, {"weight": np.arange(ROWS) % 2}, {"feature_types": ["q"] * 5 + ["c"]}):
        matrix.set_info(**change)
        options |= change
        expected = fit(values, -label, **options).save_raw()
        assert fit(matrix).save_raw() == expected
        assert fit(pickle.loads(pickle.dumps(matrix))).save_raw() == expected
