import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal
from scipy import sparse

from exactgbm._api.dmatrix import DMatrix, QuantileDMatrix, dataset_of
from input_cells import stored

X = np.array([[5.0, 0], [7, 1], [5, nan], [9, 3]])
Y = [1, 0, 0, 1]


@pytest.mark.parametrize(
    "label",
    [
        Y,
        np.array(Y, bool),
        np.array(Y, object),
        np.array(Y, ">f4")[:, None],
        pd.Series(Y, index=[3, 2, 1, 0]),
        pd.Series(Y, dtype="boolean"),
        pd.Series(pd.Categorical(Y, [7, 1, 0])),
        pd.Categorical(Y, [7, 1, 0]),
        pd.DataFrame({"y": Y}),
        pl.Series(Y),
        pa.array(Y),
        pa.chunked_array([Y[:1], Y[1:]]),
    ],
)
def test_labels_come_in_any_container(label):
    assert_array_equal(DMatrix(X, label).get_label(), np.array(Y, np.float64), strict=True)


def test_targets_are_float64_with_one_contiguous_row_for_each_output():
    wide = 1e9 + np.arange(8).reshape(4, 2)
    matrix = DMatrix(X, pd.DataFrame(wide), base_margin=wide.ravel(), weight=range(4))
    for held in (dataset_of(matrix).targets.label, dataset_of(matrix).targets.base_margin):
        assert_array_equal(held, wide.T)
        assert held.flags.c_contiguous
    assert_array_equal(matrix.get_label(), wide)
    assert_array_equal(matrix.get_base_margin(), wide)
    assert_array_equal(matrix.get_weight(), [0, 1, 2, 3])


def test_neither_the_callers_arrays_nor_the_getters_share_memory():
    label, weight = np.ones(4), np.ones(4)
    matrix = DMatrix(X, label, weight=weight)
    label[:] = weight[:] = matrix.get_label()[:] = matrix.get_weight()[:] = 5
    assert matrix.get_label().tolist() == matrix.get_weight().tolist() == [1] * 4


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"label": [0, nan, 5, 5]}, ValueError, "label must be finite, but is nan in row 1"),
        ({"label": pl.Series([0, 1, None, 1])}, ValueError, "nan in row 2"),
        ({"label": [[0, 0], [0, 0], [0, inf], [nan, 0]]}, ValueError, "inf in row 2"),
        ({"label": [0, 1]}, ValueError, "label has 2 rows, but the data has 4"),
        ({"label": []}, ValueError, "label has 0 rows"),
        ({"label": list("abab")}, ValueError, "label must hold numbers, not text"),
        ({"label": np.arange(4).astype("m8[s]")}, TypeError, "not duration"),
        ({"label": "y"}, TypeError, "label must be an array"),
        ({"label": np.ones((4, 1, 1))}, ValueError, "one or two dimensions"),
        ({"weight": [1, 1, 1, -2]}, ValueError, "weight .* not negative, but is -2.0 in row 3"),
        ({"weight": [inf, 1, 1, 1]}, ValueError, "inf in row 0"),
        ({"weight": [1] * 5}, ValueError, "weight has 5 values, but the data has 4 rows"),
        ({"weight": np.ones((4, 2))}, ValueError, "one column"),
        ({"base_margin": [0, 0, nan, 0]}, ValueError, "base_margin .* row 2"),
        ({"base_margin": [0] * 5}, ValueError, "base_margin has 5 rows"),
        ({"label_lower_bound": [0, nan, 0, 0]}, ValueError, "label_lower_bound .* row 1"),
        ({"group": [1, 2]}, ValueError, "the groups hold 3 rows, but the data has 4"),
        ({"group": [5, -1]}, ValueError, "-1.0 in group 1"),
        ({"group": [1.5, 2.5]}, ValueError, "whole"),
        ({"group": [4], "qid": [0] * 4}, ValueError, "either group or qid"),
        ({"group": [2, 2], "weight": [1, 1, 1]}, ValueError, "3 values, but the data has 2 groups"),
        ({"group": [2, 2], "weight": [1, 1, 1, 2]}, ValueError, "query group, but is 2.0 in row 3"),
        ({"qid": [1, 2, 2, 1]}, ValueError, "row 3 returns to an earlier qid"),
        ({"qid": ["a", None, "b", "b"]}, ValueError, "qid must be present, .* row 1"),
        ({"feature_weights": [1, 1, 1]}, ValueError, "feature_weights has 3 values for 2"),
    ],
)
def test_bad_targets_are_refused_and_change_nothing(options, error, message):
    with pytest.raises(error, match=message):
        DMatrix(X, **options)
    matrix = DMatrix(X, Y)
    before = pickle.dumps(matrix)
    with pytest.raises(error, match=message):
        matrix.set_info(feature_names=["a", "b"], **options)
    assert pickle.dumps(matrix) == before


@pytest.mark.parametrize(
    "groups",
    [
        {"group": [1, 3]},
        {"qid": [9, 2, 2, 2]},
        {"qid": np.array([2**60, 2**60 + 1, 2**60 + 1, 2**60 + 1])},
        {"qid": pd.Series(["q", "a", "a", "a"])},
    ],
)
@pytest.mark.parametrize("weight", [[0, 2], [0, 2, 2, 2]])
def test_groups_have_one_weight_each(groups, weight):
    matrix = DMatrix(X, Y, weight=weight, **groups)
    assert matrix.get_group().tolist() == [1, 3]
    assert matrix.get_uint_info("group_ptr").tolist() == [0, 1, 4]
    assert matrix.get_weight().tolist() == [0, 2]
    assert dataset_of(matrix).targets.weighted_rows().tolist() == [1, 2, 3]


def test_weights_stay_with_their_rows_when_groups_change():
    matrix = DMatrix(X, Y, weight=[3, 3, 4, 4])
    matrix.set_group([2, 2])
    assert matrix.get_weight().tolist() == [3, 4]
    matrix.set_uint_info("qid", [0, 1, 2, 2])
    assert matrix.get_weight().tolist() == [3, 3, 4]


def test_setters_and_getters_agree():
    matrix = QuantileDMatrix(X, max_bin=16, ref=None, nthread=2)
    assert (matrix.num_row(), matrix.num_col(), matrix.num_nonmissing()) == (4, 2, 7)
    assert matrix.feature_names is matrix.feature_types is None
    for field in ("label", "weight", "base_margin", "label_lower_bound", "label_upper_bound"):
        assert matrix.get_float_info(field).size == 0
        matrix.set_float_info(field, np.arange(4) + len(field))
        assert_array_equal(matrix.get_float_info(field), np.arange(4) + len(field))
    matrix.set_weight([])
    matrix.set_base_margin([])
    assert matrix.get_weight().size == matrix.get_base_margin().size == 0
    assert_array_equal(matrix.get_data().toarray(), np.nan_to_num(X))
    with pytest.raises(ValueError, match="unknown field 'labels'"):
        matrix.get_float_info("labels")


@pytest.mark.parametrize("build", [np.asarray, sparse.csr_array])
def test_names_and_types_can_be_set_later(build):
    matrix = DMatrix(build(X))
    twin = copy.copy(matrix)
    matrix.feature_names, matrix.feature_types = ["a", "b"], ["c", "int"]
    assert matrix.feature_types == ["c", "int"]
    assert dataset_of(matrix).training_schema().categories == [(5, 7, 9), None]
    assert stored(matrix)[:, 0].tolist() == [0, 1, 0, 2]
    assert twin.feature_names is None
    assert_array_equal(stored(twin), X)
    matrix.feature_types = ["q", "q"]
    assert_array_equal(stored(matrix), X)


@pytest.mark.parametrize("build", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("rows", [[3, 0, 0], [-1], np.array([True, False, False, True]), []])
def test_a_slice_equals_a_dmatrix_of_those_rows(build, rows):
    fields = ("label", "weight", "base_margin", "label_lower_bound", "label_upper_bound")
    info = {field: np.arange(4.0) + at for at, field in enumerate(fields)}
    part = DMatrix(build(X), **info).slice(rows)
    assert_array_equal(stored(part), X[rows])
    for field, values in info.items():
        assert_array_equal(part.get_float_info(field), values[rows])


def test_a_slice_keeps_groups_only_on_request():
    matrix = DMatrix(X, Y, group=[1, 3], weight=[5, 6])
    with pytest.raises(ValueError, match="allow_groups"):
        matrix.slice([0])
    part = matrix.slice([2, 3, 0], allow_groups=True)
    assert (part.get_group().tolist(), part.get_weight().tolist()) == ([2, 1], [6, 5])


@pytest.mark.parametrize(
    ("rows", "error"), [([4], ValueError), ([True], ValueError), ([0.5], TypeError)]
)
def test_bad_slices_are_refused(rows, error):
    with pytest.raises(error, match=r"row|mask"):
        DMatrix(X).slice(rows)


@pytest.mark.parametrize("build", [np.asarray, sparse.csr_array])
def test_pickles_and_copies_are_equal_and_independent(build):
    matrix = DMatrix(build(X), Y, missing=0, feature_types=["c", "q"], group=[2, 2])
    for twin in (pickle.loads(pickle.dumps(matrix)), copy.copy(matrix), copy.deepcopy(matrix)):
        assert_array_equal(stored(twin), stored(matrix))
        assert dataset_of(twin).training_schema() == dataset_of(matrix).training_schema()
        assert twin.get_group().tolist() == [2, 2]
        twin.set_label([2] * 4)
        assert matrix.get_label().tolist() == Y
