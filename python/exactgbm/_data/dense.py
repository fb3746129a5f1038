"""Dense cells, and the copy that puts an array into them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.threads import useful_threads
from .columns import Column, fits_float32
from .scalars import is_marker

# Rows are transposed a block at a time, so that each is fetched from memory once. 1M × 28 float32
# takes 50 ms against 190 ms in one piece; 128 to 512 KB do alike, and 2 MB takes 57 ms.
_BLOCK_BYTES = 2**18
# Wide tables need long enough runs a column: 70,000 × 784 takes 75 ms, and 84 ms with 128 rows.
_MIN_BLOCK_ROWS = 512
# Columns need no transposing, and are copied in pieces only so that Ctrl-C can come between them.
_UNBROKEN_BYTES = 2**26
_FLOAT_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


def is_table(array: NDArray[Any]) -> bool:
    """Whether the core can read this 2-D array as it is."""
    return array.dtype in _FLOAT_TYPES and array.flags.aligned


@dataclass(frozen=True)
class Dense:
    """float32 or float64 values of shape (rows, features), Fortran-ordered."""

    values: NDArray[Any]

    @staticmethod
    def from_array(array: NDArray[Any], marker: float | None, nthread: int) -> "Dense":
        """Copies a 2-D array of real numbers, masked or not."""
        mask = np.ma.getmaskarray(array) if hasattr(array, "mask") else None
        array = np.asarray(array)
        if mask is None and marker is None and is_table(array):
            return Dense(_core.copied_by_column(array, _core.Context(useful_threads(nthread))))
        rows, features = array.shape
        out = np.empty(array.shape, np.float32 if fits_float32(array) else np.float64, order="F")
        step = max(_MIN_BLOCK_ROWS, _BLOCK_BYTES // (features * array.itemsize))
        if array.flags.f_contiguous and mask is None and marker is None:
            step = max(step, _UNBROKEN_BYTES // (features * array.itemsize))
        for start in range(0, rows, step):
            block = out[start : start + step]
            block[...] = array[start : start + step]
            if marker is not None:
                np.copyto(block, np.nan, where=is_marker(block, array.dtype, marker))
            if mask is not None:
                np.copyto(block, np.nan, where=mask[start : start + step])
        return Dense(out)

    @staticmethod
    def from_columns(columns: Sequence[Column]) -> "Dense":
        dtype = np.float32 if all(fits_float32(its.values) for its in columns) else np.float64
        out = np.empty((len(columns[0].values), len(columns)), dtype, order="F")
        for feature, column in enumerate(columns):
            column.write(out[:, feature])
        return Dense(out)

    @property
    def rows(self) -> int:
        return len(self.values)

    def table(self) -> _core.Table:
        # Unpickled from the middle of a network buffer, as on Dask, values may be misaligned.
        return _core.Table.dense(np.require(self.values, requirements="A"))

    def take(self, rows: NDArray[np.intp]) -> "Dense":
        return Dense(self.values.T.take(rows, axis=1).T)

    def select(self, features: list[int]) -> "Dense":
        return Dense(self.values.T.take(features, axis=0).T)

    def columns(self, features: list[int]) -> Iterator[NDArray[Any]]:
        return (self.values[:, feature] for feature in features)

    def replaced(
        self, features: list[int], columns: Iterable[NDArray[Any]], *, reuse: bool
    ) -> "Dense":
        """With other values for these features, which overwrite the old ones if `reuse`."""
        out = self.values if reuse else self.values.copy(order="F")
        for feature, values in zip(features, columns, strict=True):
            out[:, feature] = values
        return Dense(out)

    def widened(self) -> "Dense":
        """In float64, which may be these same values."""
        return Dense(self.values.astype(np.float64, order="F", copy=False))

    def empty_features(self) -> list[int]:
        candidates = np.flatnonzero(np.isnan(self.values[:1]).all(axis=0)).tolist()
        return [feature for feature in candidates if np.isnan(self.values[:, feature]).all()]

    def count_present(self) -> int:
        return sum(int(np.count_nonzero(column == column)) for column in self.values.T)

    def to_csr(self) -> Any:
        from scipy.sparse import csr_matrix

        present = ~np.isnan(self.values)
        return csr_matrix((self.values[present], np.nonzero(present)), shape=self.values.shape)
