"""Dense cells, in one array or column by column, and the copy that puts input into them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.threads import useful_threads
from .columns import Column, fits_float32
from .scalars import is_marker
from .store import MEMORY, Store

# Rows are transposed a block at a time, so that each is fetched from memory once. 1M × 28 float32
# takes 50 ms against 190 ms in one piece; 128 to 512 KB do alike, and 2 MB takes 57 ms.
_BLOCK_BYTES = 2**18
# Wide tables need long enough runs a column: 70,000 × 784 takes 75 ms, and 84 ms with 128 rows.
_MIN_BLOCK_ROWS = 512
# Columns need no transposing, and are copied in pieces only so that Ctrl-C can come between them.
_UNBROKEN_BYTES = 2**26
_FLOAT_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


def is_table(array: NDArray[Any]) -> bool:
    """Whether the core can read this array as it is."""
    return array.dtype in _FLOAT_TYPES and array.flags.aligned


@dataclass(frozen=True)
class Dense:
    """float32 or float64 values of shape (rows, features): Fortran-ordered unless borrowed."""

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

    def dtypes(self) -> list[np.dtype[Any]]:
        return [self.values.dtype] * self.values.shape[1]

    def arrays(self) -> list[NDArray[Any]]:
        return [self.values]

    def take(self, rows: NDArray[np.intp], store: Store = MEMORY) -> "Dense":
        out = store.matrix(len(rows), self.values.shape[1], self.values.dtype)
        if self.values.flags.f_contiguous:
            self.values.T.take(rows, axis=1, out=out.T, mode="wrap")  # the default mode copies
            return Dense(out)
        step = max(_MIN_BLOCK_ROWS, _BLOCK_BYTES // (out.shape[1] * out.itemsize))
        for start in range(0, len(rows), step):
            out[start : start + step] = self.values[rows[start : start + step]]
        return Dense(out)

    def select(self, features: list[int]) -> "Columnar":
        return Columnar(tuple(self.columns(features)))

    def columns(self, features: Iterable[int]) -> Iterator[NDArray[Any]]:
        return (self.values[:, feature] for feature in features)

    def replaced(
        self,
        features: list[int],
        columns: Iterable[NDArray[Any]],
        *,
        reuse: bool,
        widened: Collection[int] = (),
        store: Store = MEMORY,
    ) -> "Dense | Columnar":
        """With other values for these features, which may overwrite the old ones if `reuse`.

        They get the old values' type, or float64 if they are among the `widened`.
        """
        if not reuse or (widened and self.values.dtype != np.float64):
            apart = Columnar(tuple(self.values.T))
            return apart.replaced(features, columns, reuse=False, widened=widened, store=store)
        for feature, values in zip(features, columns, strict=True):
            self.values[:, feature] = values
        return self

    def empty_features(self) -> list[int]:
        candidates = np.flatnonzero(np.isnan(self.values[:1]).all(axis=0)).tolist()
        return [feature for feature in candidates if np.isnan(self.values[:, feature]).all()]

    def count_present(self) -> int:
        return sum(int(np.count_nonzero(column == column)) for column in self.values.T)

    def to_csr(self) -> Any:
        from scipy.sparse import csr_matrix

        present = ~np.isnan(self.values)
        return csr_matrix((self.values[present], np.nonzero(present)), shape=self.values.shape)


@dataclass(frozen=True)
class Columnar:
    """Like `Dense`, but each column is an array of its own, in float32 or float64."""

    values: tuple[NDArray[Any], ...]

    @property
    def rows(self) -> int:
        return len(self.values[0])

    def table(self) -> _core.Table:
        return _core.Table.of_columns(
            [column if column.flags.aligned else column.copy() for column in self.values]
        )

    def dtypes(self) -> list[np.dtype[Any]]:
        return [column.dtype for column in self.values]

    def arrays(self) -> list[NDArray[Any]]:
        return list(self.values)

    def take(self, rows: NDArray[np.intp], store: Store = MEMORY) -> "Columnar":
        taken = store.columns(len(rows), self.dtypes())
        for column, out in zip(self.values, taken, strict=True):
            out[:] = column[rows]
        return Columnar(tuple(taken))

    def select(self, features: list[int]) -> "Columnar":
        return Columnar(tuple(self.columns(features)))

    def columns(self, features: Iterable[int]) -> Iterator[NDArray[Any]]:
        if wanted := list(features):
            yield from map(self.values.__getitem__, wanted)

    def replaced(
        self,
        features: list[int],
        columns: Iterable[NDArray[Any]],
        *,
        reuse: bool,
        widened: Collection[int] = (),
        store: Store = MEMORY,
    ) -> "Columnar":
        """As `Dense.replaced`, but nothing is overwritten, and the other columns are shared."""
        values = list(self.values)
        dtypes = [_FLOAT_TYPES[1] if at in widened else values[at].dtype for at in features]
        for feature, column, out in zip(
            features, columns, store.columns(self.rows, dtypes), strict=True
        ):
            out[:] = column
            values[feature] = out
        return Columnar(tuple(values))

    def empty_features(self) -> list[int]:
        return [
            feature
            for feature, column in enumerate(self.values)
            if np.isnan(column[:1]).all() and np.isnan(column).all()
        ]

    def count_present(self) -> int:
        return sum(int(np.count_nonzero(column == column)) for column in self.values)

    def to_csr(self) -> Any:
        return Dense(np.column_stack(self.values)).to_csr()


def column_by_column(columns: Iterable[Column], *, copy: bool) -> Columnar:
    """Gives each column the narrower type if that holds it. It needs only one at a time."""
    values = []
    for column in columns:
        if copy or column.nulls is not None or not is_table(column.values):
            dtype = np.float32 if fits_float32(column.values) else np.float64
            column.write(out := np.empty(len(column.values), dtype))
            values.append(out)
        else:
            values.append(column.values.view())  # whose shape its owner cannot change
    return Columnar(tuple(values))
