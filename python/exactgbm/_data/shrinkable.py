"""The copy of a large float32 array, which the core holds, and shrinks once it has codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.threads import useful_threads
from .dense import Columnar

# Shrinking costs a little time, which is not worth it for less than 20 MB.
LEAST_CELLS = 10_000_000
# Shorter columns lie on the heap, which would keep their memory.
LEAST_ROWS = 2**18


class Shrinkable(Columnar):
    """Reading its values after it has shrunk expands it again, for good."""

    def __init__(self, array: NDArray[Any], nthread: int) -> None:
        self._rows, self._nthread = len(array), nthread
        self.copy = _core.TableCopy(array, _core.Context(useful_threads(nthread)))

    @staticmethod
    def suits(array: NDArray[Any]) -> bool:
        return array.dtype == np.float32 and len(array) >= LEAST_ROWS and array.size >= LEAST_CELLS

    def __reduce__(self) -> tuple[type[Columnar], tuple[Any, ...]]:
        return Columnar, (self.values,)

    @property
    def values(self) -> tuple[NDArray[Any], ...]:
        return tuple(self.copy.expand(_core.Context(useful_threads(self._nthread))))

    @property
    def rows(self) -> int:
        return self._rows
