import subprocess
import sys
import tracemalloc
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal

from exactgbm._api.dmatrix import DMatrix, dataset_of
from exactgbm._basics import limits
from exactgbm._data.schema import Schema
from input_cells import schema_of, seen_by, stored, table_for

pytestmark = pytest.mark.filterwarnings("error")

SMALL = np.arange(12).reshape(4, 3) % 5


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", "?bBhHiIqQefdg")
def test_every_real_dtype_keeps_its_values(code, byte_order):
    array = SMALL.astype(np.dtype(code).newbyteorder(byte_order))
    cells = stored(array)
    assert_array_equal(cells, array)
    assert cells.dtype == (np.float64 if code in "dg" else np.float32)
    assert_array_equal(seen_by(Schema(3), array), array)


def unaligned(array):
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


@pytest.mark.parametrize(
    "view",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        unaligned,
        lambda array: array[::-1, ::-1],
        lambda array: array[::3, 1::2],
        lambda array: np.broadcast_to(array[0], array.shape),
    ],
)
def test_any_layout_becomes_one_fortran_copy(view):
    array = view(np.random.default_rng(0).normal(size=(20_011, 7)))
    values = dataset_of(DMatrix(array)).features.cells.values
    assert_array_equal(values, array)
    assert values.flags.f_contiguous
    assert not np.shares_memory(values, array)
    assert table_for(array, Schema(array.shape[1])).rows == len(array)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("missing", [None, -999])
def test_the_copy_needs_no_large_temporary(order, dtype, missing):
    array = np.ones((200_000, 20), dtype, order)
    assert peak_bytes(lambda: DMatrix(array, missing=missing)) < 1.05 * 4 * array.size


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_not_copied_for_prediction(dtype):
    array = np.ones((100_000, 8), dtype)
    matrix = DMatrix(array)
    assert peak_bytes(lambda: table_for(array[::2], Schema(8))) < 50_000
    assert peak_bytes(lambda: table_for(matrix, Schema(8))) < 50_000


@pytest.mark.parametrize(
    "values",
    [
        np.array([20180131, 20180132], np.int32),
        np.array([-(2**24) - 1, -(2**24)]),
        np.array([2**53 - 1, 2**53]),
        np.array([2**60, 2**63], np.uint64),
        np.array([1e-49, 2e-49]),
        np.array([-inf, inf]),
    ],
)
def test_nothing_is_rounded(values):
    assert stored(values[:, None]).ravel().tolist() == values.tolist()


@pytest.mark.parametrize(
    "data",
    [
        np.array([[0, 2**60], [1, 2**60 + 1]]),
        [[0.5, 2**60], [1.5, 2**60 + 1]],
        [[0, 2**70], [1, 2**70 + 1]],
        [[0, Decimal("1.00000000000000000001")], [1, Decimal(1)]],
    ],
)
def test_values_that_collide_in_float64_warn_with_the_column(data):
    with pytest.warns(UserWarning, match="column 'id' has 2 distinct values, but only 1"):
        DMatrix(data, feature_names=["x", "id"])


def test_the_longest_durations_do_not_overflow():
    assert stored([[timedelta.min], [timedelta.max]]).tolist() == [[-86399999913600], [8.64e13]]


def test_huge_integers_stay_apart_as_categories():
    ids = np.array([[2**60 + 1], [2**60]])
    schema = schema_of(ids, feature_types=["c"])
    assert schema.categories == [(2**60, 2**60 + 1)]
    assert_array_equal(seen_by(schema, ids, feature_types=["c"]), [[1], [0]])


@pytest.mark.parametrize(
    "data",
    [
        [[1, None], [nan, 4]],
        ((1, None), (None, Decimal(4))),
        np.array([[True, None], [None, 4.0]], dtype=object),
        np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [1, 0]]),
        np.ma.array([[1, "x"], ["y", 4]], mask=[[0, 1], [1, 0]], dtype=object),
        np.array([(1, nan), (nan, 4)], dtype=[("a", "f4"), ("b", "f8")]),
    ],
)
def test_ways_to_say_missing(data):
    assert_array_equal(seen_by(Schema(2), data), [[1, nan], [nan, 4]])


@pytest.mark.parametrize(
    ("dtype", "marker"),
    [("i2", -999), ("f2", -999.9), ("f4", -999.9), ("f8", -999.9), ("f4", inf), ("u1", 0)],
)
def test_the_missing_marker_is_matched_in_the_arrays_type(dtype, marker):
    array = np.array([[marker], [7]], dtype)
    schema = schema_of(array, missing=marker)
    assert_array_equal(seen_by(schema, array), [[nan], [7]])
    assert_array_equal(schema.encode_row(array[0]), [nan])
    assert array[0, 0] == np.array(marker, dtype)


@pytest.mark.parametrize("marker", [1e300, 1e-60, 0.5])
def test_a_marker_that_the_type_cannot_hold_matches_nothing(marker):
    for array in (np.array([[0], [inf]], np.float32), np.array([[0], [1]], np.int8)):
        assert_array_equal(stored(array, missing=marker), array)


def test_integer_coded_categories_follow_the_sorted_levels():
    array = np.array([[30, 0.5], [-2, 1.5], [nan, 2.5], [7, 3.5], [-1, 4.5]])
    schema = schema_of(array, feature_types=["c", "q"], missing=-1)
    assert schema.categories == [(-2, 7, 30), None]
    assert schema.level_counts == [3, 0]
    asked = np.array([[7, 7], [8, 8], [7.5, -1], [30, 30]])
    assert_array_equal(seen_by(schema, asked), [[1, 7], [nan, 8], [nan, nan], [2, 30]])
    assert asked[0, 0] == 7


@pytest.mark.parametrize("dtype", ["i1", "u8", "f2", "f4", "f8", bool, object])
@pytest.mark.parametrize("rows", [20, 2_000])
def test_codes_are_the_ranks_of_the_levels_in_short_and_long_columns(dtype, rows):
    values = np.random.default_rng(0).integers(0 if dtype == "u8" else -120, 120, rows)
    values = values.astype(dtype)
    ranks = np.unique(values, return_inverse=True)[1]
    assert_array_equal(stored(values[:, None], feature_types=["c"]).ravel(), ranks)


def test_text_in_lists_and_arrays_is_categorical():
    rows = [["b", 1.5], ["a", 2], [None, 3]]
    assert_array_equal(seen_by(schema_of(rows), rows), [[1, 1.5], [0, 2], [nan, 3]])
    assert schema_of(rows[:2]).categories == [("a", "b"), None]
    assert schema_of(np.array([["y"], ["x"]])).categories == [("x", "y")]


@pytest.mark.parametrize("data", [[], np.empty((0, 3)), np.empty((0, 3), int)])
def test_a_batch_may_be_empty(data):
    assert table_for(data, schema_of(SMALL, feature_types=["c", "q", "q"])).rows == 0


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (np.ones(3), {}, ValueError, r"not \(3,\); use reshape"),
        (np.ones((2, 2, 2)), {}, ValueError, "shape"),
        (np.ones((2, 0)), {}, ValueError, "no features"),
        ([[1, 2], [3]], {}, ValueError, "same length"),
        (np.ones((2, 2), complex), {}, TypeError, "column 0 has the type complex128"),
        ([[1, 2], [3, "n/a"]], {}, ValueError, "column 1 mixes .* 2 in row 0 and 'n/a' in row 1"),
        ([[1], [object()]], {}, TypeError, "column 0 holds .*object.* row 1"),
        ([[1], [{}]], {}, TypeError, "column 0 must hold single values"),
        ([[10**400]], {}, ValueError, "too large"),
        ("train.libsvm", {}, FileNotFoundError, "train.libsvm"),
        (None, {}, TypeError, "not NoneType"),
        ({"a": [1]}, {}, TypeError, "not dict"),
        (SMALL, {"missing": "NA"}, TypeError, "missing must be a number"),
        (SMALL, {"feature_names": "abc"}, TypeError, "list of names"),
        (SMALL, {"feature_names": ["a"]}, ValueError, "1 feature names for 3"),
        (SMALL, {"feature_names": ["a", "b", "a"]}, ValueError, "2 columns are named 'a'"),
        (SMALL, {"feature_types": ["c"]}, ValueError, "1 feature types for 3"),
        (SMALL, {"feature_types": ["q", "cat", "q"]}, ValueError, "feature 1 .* not 'cat'"),
        ([[1]], {"feature_types": {"c": "q"}}, TypeError, "must be a list, not dict"),
        ([[0.5]], {"feature_types": ["c"]}, ValueError, "0.5 is no whole number"),
        ([["a"]], {"feature_types": ["q"]}, ValueError, "its feature type is 'q'"),
        (SMALL, {"feature_weights": [1, 1]}, ValueError, "feature_weights has 2 values for 3"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, error, message):
    with pytest.raises(error, match=message):
        DMatrix(data, **options)


def test_another_number_of_features_is_refused():
    for data in (np.ones((2, 2)), DMatrix(np.ones((2, 2)))):
        with pytest.raises(ValueError, match="the model has 3 features, but the data has 2"):
            table_for(data, Schema(3))


def test_shapes_past_the_limits_are_refused_before_any_copy():
    tall = np.broadcast_to(np.float32(0), (limits.MAX_ROWS + 1, 1))
    for action in (lambda: DMatrix(tall), lambda: table_for(tall, Schema(1))):
        with pytest.raises(ValueError, match="2,147,483,648 rows; the limit is 2,147,483,647"):
            action()
    with pytest.raises(ValueError, match="features; the limit is 33,554,432"):
        DMatrix(np.broadcast_to(0.0, (10**6, limits.MAX_FEATURES + 1)))


def test_too_many_categories_are_refused():
    ids = np.arange(limits.MAX_CATEGORIES + 1, dtype=np.int32)[:, None]
    with pytest.raises(ValueError, match="column 0 has 16,777,216 categories"):
        DMatrix(ids, feature_types=["c"])


def test_arrays_need_no_optional_library():
    script = (
        "import sys, exactgbm as module; module.DMatrix([[1, 'a']], [0]);"
        "print(sorted({'scipy', 'pandas', 'polars', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
