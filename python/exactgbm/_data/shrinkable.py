"""The copy of a large float32 array, which the core holds, and shrinks once it has codes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.threads import useful_threads
from .dense import Columnar

# Shrinking costs a little time, which is not worth it for less than 20 MB.
LEAST_CELLS = 10_000_000
# Reading one column passes over the codes of all, so several are read at a time.
_COLUMNS_AT_ONCE = 8


class Shrinkable(Columnar):
    """Whoever reads its columns may get new arrays, and should not keep them for long."""

    def __init__(self, array: NDArray[Any], nthread: int) -> None:
        self._shape, self._nthread = array.shape, nthread
        self.copy = _core.TableCopy(array, _core.Context(useful_threads(nthread)))

    @staticmethod
    def suits(array: NDArray[Any]) -> bool:
        return array.dtype == np.float32 and array.size >= LEAST_CELLS

    def __reduce__(self) -> tuple[type[Columnar], tuple[Any, ...]]:
        return Columnar, (self.values,)

    @property
    def values(self) -> tuple[NDArray[Any], ...]:
        return tuple(self._read(list(range(self._shape[1]))))

    @property
    def rows(self) -> int:
        return int(self._shape[0])

    def dtypes(self) -> list[np.dtype[Any]]:
        return [np.dtype(np.float32)] * int(self._shape[1])

    def columns(self, features: Iterable[int]) -> Iterator[NDArray[Any]]:
        wanted = list(features)
        for start in range(0, len(wanted), _COLUMNS_AT_ONCE):
            yield from self._read(wanted[start : start + _COLUMNS_AT_ONCE])

    def _read(self, features: list[int]) -> list[NDArray[np.float32]]:
        return self.copy.read(features, _core.Context(useful_threads(self._nthread)))
