import pickle
import tracemalloc

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse

from exactgbm._api.dmatrix import DMatrix, dataset_of
from exactgbm._data.schema import Schema
from input_cells import schema_of, seen_by, stored, table_for

pytestmark = pytest.mark.filterwarnings("error")

DENSE = np.array([[0, 2, 0], [3, 0, 0], [0, 0, 0], [1, 5, 4]])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("family", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_format_reads_as_its_dense_twin(layout, family, dtype):
    dense = DENSE.astype(dtype)
    matrix = getattr(sparse, f"{layout}_{family}")(dense)
    assert_array_equal(seen_by(Schema(3), matrix), dense)
    assert table_for(matrix, Schema(3)).rows == 4


def untidy(layout):
    """Unsorted, with a duplicate, a stored zero and a stored NaN."""
    values, minor = np.array([1, 2, 4, 0, nan, -9]), np.array([2, 0, 2, 1, 0, 1])
    if layout == "coo":
        return sparse.coo_array((values, ([0, 0, 0, 1, 1, 2], minor)), (3, 3))
    return getattr(sparse, f"{layout}_array")((values, minor, [0, 3, 5, 6]), (3, 3))


@pytest.mark.parametrize("missing", [None, 0, -9])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("tidy", [False, True])
def test_untidy_matrices_are_read_and_left_unchanged(layout, missing, tidy):
    matrix = untidy(layout)
    if tidy:
        matrix.sum_duplicates()
    expected = stored(matrix.toarray(), missing=missing)
    before = pickle.dumps(matrix)
    schema = schema_of(matrix, missing=missing)
    assert_array_equal(seen_by(schema, matrix), expected)
    assert table_for(matrix, schema).rows == 3
    assert pickle.dumps(matrix) == before


def test_later_changes_do_not_reach_the_dmatrix():
    matrix = sparse.csr_array(DENSE.astype(float))
    held = DMatrix(matrix)
    matrix.data[:], matrix.indices[:], matrix.indptr[:] = 0, 0, 0
    assert_array_equal(stored(held), DENSE)


@pytest.mark.parametrize("missing", [None, 0])
@pytest.mark.parametrize("levels", [[0, 1, 2], [-3, 0, 8], [4, 5, 6]])
def test_categories_read_as_in_the_dense_twin(levels, missing):
    dense = np.column_stack([levels, [0, 1.5, 0]])
    options = {"feature_types": ["c", "q"], "missing": missing}
    schema = schema_of(sparse.csr_array(dense), **options)
    assert schema == schema_of(dense, **options)
    asked = np.array([[0, 0], [4, 1], [8, 0], [-3, 2], [1, 0], [nan, 3]])
    assert_array_equal(seen_by(schema, sparse.csr_array(asked)), seen_by(schema, asked))


@pytest.mark.parametrize("missing", [None, 0])
def test_empty_columns_and_counts_are_those_of_the_dense_twin(missing):
    dense = np.array([[0, nan, 1, nan], [0, nan, 0, 0]])
    options = {"feature_names": list("abcd"), "missing": missing}
    matrix, twin = DMatrix(sparse.csr_array(dense), **options), DMatrix(dense, **options)
    assert dataset_of(matrix).training_schema() == dataset_of(twin).training_schema()
    assert matrix.num_nonmissing() == twin.num_nonmissing() == (5 if missing is None else 1)


def test_named_sparse_columns_are_matched_by_name():
    matrix = DMatrix(sparse.csr_array(DENSE), feature_names=["a", "b", "c"])
    schema = Schema(2, ("c", "a"))
    assert_array_equal(
        dataset_of(matrix).features.aligned(schema).cells.matrix.toarray(), DENSE[:, [2, 0]]
    )
    assert table_for(matrix, schema).features == 2


def test_memory_follows_the_stored_entries():
    rows, entries = 50_000, 1_000_000
    indices = np.tile(np.arange(0, 100_000, 5_000, dtype=np.int32), rows)
    starts = np.arange(0, entries + 1, 20, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(entries, np.float32), indices, starts), (rows, 100_000))
    tracemalloc.start()
    held = DMatrix(matrix, missing=0)
    table_for(held, dataset_of(held).training_schema())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * entries


def test_integers_that_collide_warn_with_the_column():
    with pytest.warns(UserWarning, match="column 1 has 2 distinct values"):
        DMatrix(sparse.csr_array(np.array([[1, 2**60], [0, 2**60 + 1]])))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [-1, 1000])
def test_an_index_out_of_range_is_refused(layout, index):
    matrix = sparse.coo_array(DENSE).asformat(layout)
    (matrix.col if layout == "coo" else matrix.indices)[1] = index
    with pytest.raises(ValueError, match="malformed"):
        DMatrix(matrix)


def test_unsupported_matrices_are_refused():
    with pytest.raises(TypeError, match="complex"):
        DMatrix(sparse.csr_array(DENSE * 1j))
    with pytest.raises(ValueError, match="the limit is"):
        DMatrix(sparse.coo_array((2**40, 3)))
