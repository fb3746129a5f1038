"""Sparse cells. SciPy is imported only once a caller has handed in one of its matrices."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .columns import Column, check_rounding, fits_float32, may_round
from .names import describe
from .scalars import is_marker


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

    def table(self) -> _core.Table:
        matrix = self.matrix
        return _core.Table.sparse(
            np.ascontiguousarray(matrix.indptr, np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
            np.require(matrix.data, requirements=["C", "A"]),
            matrix.shape[1],
            self.absent,
        )

    def take(self, rows: NDArray[np.intp]) -> "Sparse":
        return Sparse(self.matrix[rows], self.absent)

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
        self, features: list[int], columns: Iterable[NDArray[Any]], *, reuse: bool
    ) -> "Sparse":
        """With other values for these features. The result never shares memory."""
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
