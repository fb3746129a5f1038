"""Sparse cells. SciPy is imported only once a caller has handed in one of its matrices."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .columns import Column, check_rounding, fits_float32, may_round
from .names import describe
from .scalars import is_marker
from .store import MEMORY, Store

_ENTRIES_AT_ONCE = 2**22


def is_sparse(data: Any) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(data))


@dataclass(frozen=True)
class Sparse:
    """A CSR matrix of floats with sorted, distinct indices. Other cells are `absent`: 0 or NaN."""

    matrix: Any
    absent: float

    @staticmethod
    def from_scipy(
        data: Any, marker: float | None, names: Sequence[str] | None, *, copy: bool
    ) -> "Sparse":
        if data.dtype.kind not in "biuf":
            raise TypeError(f"the sparse matrix has the type {data.dtype}, which is not supported")
        matrix = _canonical_csr(data)
        if may_round(matrix.data):
            by_column = matrix.tocsc()
            for feature in np.flatnonzero(np.diff(by_column.indptr) > 1).tolist():
                entries = slice(*by_column.indptr[feature : feature + 2])
                check_rounding(Column(by_column.data[entries]), describe(names, feature))

        def must_copy(name: str) -> bool:
            theirs = getattr(data, name, None)
            return isinstance(theirs, np.ndarray) and np.may_share_memory(
                getattr(matrix, name), theirs
            )

        dtype = np.float32 if fits_float32(matrix.data) else np.float64
        writes = copy or marker is not None
        values = matrix.data.astype(dtype, order="C", copy=writes and must_copy("data"))
        if marker is not None:
            values[is_marker(values, matrix.dtype, marker)] = np.nan
        index_type = np.int32 if len(values) < 2**31 else np.int64
        indices = matrix.indices.astype(index_type, copy=copy and must_copy("indices"))
        matrix = type(matrix)((values, indices, matrix.indptr.astype(index_type)), matrix.shape)
        return Sparse(matrix, np.nan if marker == 0 else 0.0)

    @property
    def rows(self) -> int:
        return int(self.matrix.shape[0])

    def widened(self, features: int) -> "Sparse":
        old = self.matrix
        return Sparse(
            type(old)((old.data, old.indices, old.indptr), (self.rows, features)), self.absent
        )

    def table(self) -> _core.Table:
        matrix = self.matrix
        return _core.Table.sparse(
            np.ascontiguousarray(matrix.indptr, np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
            np.require(matrix.data, requirements=["C", "A"]),
            matrix.shape[1],
            self.absent,
        )

    def arrays(self) -> list[NDArray[Any]]:
        return [self.matrix.data, self.matrix.indices, self.matrix.indptr]

    def take(self, rows: NDArray[np.intp], store: Store = MEMORY) -> "Sparse":
        if store is MEMORY:
            return Sparse(self.matrix[rows], self.absent)
        entries = int(np.diff(self.matrix.indptr)[rows].sum())
        stack = SparseStack(len(rows), entries, self.matrix.dtype, store)
        for some in np.array_split(rows, entries // _ENTRIES_AT_ONCE + 1):
            stack.append(self.matrix[some])
        return stack.finish(self.matrix.shape[1], self.absent)

    def select(self, features: list[int]) -> "Sparse":
        matrix = self.matrix[:, features]
        matrix.sort_indices()
        return Sparse(matrix, self.absent)

    def _entries(self, features: list[int]) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """The rows and the values that each of these features stores."""
        if not features:
            return
        part = self.matrix[:, features].tocsc()
        for begin, end in zip(part.indptr[:-1], part.indptr[1:], strict=True):
            yield part.indices[begin:end], part.data[begin:end]

    def columns(self, features: list[int]) -> Iterator[NDArray[Any]]:
        for rows, values in self._entries(features):
            column = np.full(self.rows, self.absent, values.dtype)
            column[rows] = values
            yield column

    def replaced(
        self,
        features: list[int],
        columns: Iterable[NDArray[Any]],
        *,
        reuse: bool,
        widened: Collection[int] = (),
        store: Store = MEMORY,
    ) -> "Sparse":
        """With other values of the same type for these features, in new arrays in memory."""
        from scipy.sparse import csr_array

        old = self.matrix.tocoo()
        stays = ~np.isin(old.col, features)
        parts = [(old.data[stays], old.row[stays], old.col[stays])]
        for feature, column, (stored, _) in zip(
            features, columns, self._entries(features), strict=True
        ):
            needed = column == column if np.isnan(self.absent) else column != 0
            needed[stored] = True
            rows = np.flatnonzero(needed).astype(np.int32)
            parts.append((column[rows].astype(old.dtype), rows, np.full_like(rows, feature)))
        values, rows, indices = map(np.concatenate, zip(*parts, strict=True))
        return Sparse(csr_array((values, (rows, indices)), old.shape), self.absent)

    def empty_features(self) -> list[int]:
        matrix = self.matrix
        is_nan = np.isnan(matrix.data)
        if np.isnan(self.absent):
            empty = np.ones(matrix.shape[1], dtype=bool)
            empty[matrix.indices[~is_nan]] = False
        else:
            empty = np.bincount(matrix.indices[is_nan], minlength=matrix.shape[1]) == self.rows
        features: list[int] = np.flatnonzero(empty).tolist()
        return features

    def count_present(self) -> int:
        cells = self.matrix.nnz if np.isnan(self.absent) else self.rows * self.matrix.shape[1]
        return int(cells) - int(np.count_nonzero(np.isnan(self.matrix.data)))

    def to_csr(self) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix(self.matrix, copy=True)


class SparseStack:
    """Puts CSR matrices below each other, with this many rows and at most these entries."""

    def __init__(self, rows: int, entries: int, dtype: np.dtype[Any], store: Store) -> None:
        index_type = np.int32 if entries < 2**31 else np.int64
        self._values, self._indices = store.empty(entries, dtype), store.empty(entries, index_type)
        self._starts: NDArray[Any] = np.zeros(rows + 1, index_type)
        self._rows = 0

    def append(self, matrix: Any) -> None:
        first = int(self._starts[self._rows])
        self._values[first : first + matrix.nnz] = matrix.data
        self._indices[first : first + matrix.nnz] = matrix.indices
        ends = self._starts[self._rows + 1 :][: matrix.shape[0]]
        ends[:] = matrix.indptr[1:]
        ends += first
        self._rows += matrix.shape[0]

    def finish(self, features: int, absent: float) -> Sparse:
        from scipy.sparse import csr_array

        # The constructor would copy arrays that are much longer than they need be.
        matrix, entries = csr_array((self._rows, features)), self._starts[-1]
        matrix.data, matrix.indices = self._values[:entries], self._indices[:entries]
        matrix.indptr = self._starts
        return Sparse(matrix, absent)


def _canonical_csr(data: Any) -> Any:
    """Checked CSR with sorted indices and duplicates added up. It may share the caller's arrays.

    SciPy sorts and prunes in place, and trusts indices that may have been edited since it checked
    them. So the work is done on a new object.
    """
    from scipy import sparse

    try:
        if data.format in ("csr", "csc"):
            build = sparse.csr_array if data.format == "csr" else sparse.csc_array
            matrix = build((data.data, data.indices, data.indptr), data.shape)
            matrix.check_format(full_check=True)
        else:
            entries = data.tocoo()
            matrix = sparse.coo_array((entries.data, (entries.row, entries.col)), data.shape)
    except ValueError as error:
        raise ValueError(f"the sparse matrix is malformed: {error}") from None
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy() if data.format == "csr" else matrix
        matrix.sum_duplicates()
    return matrix
