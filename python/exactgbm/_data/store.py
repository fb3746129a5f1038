"""Where the arrays that grow with a table's cells are kept: in memory, or in mapped files."""

import itertools
import mmap
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ZEROS_AT_ONCE = 2**22
_ALIGNMENT = 64


@dataclass(frozen=True)
class Store:
    """With a `prefix`, each array is a file whose path starts so.

    The system deletes such a file with its array, however the process ends.
    """

    prefix: str | None = None

    def __reduce__(self) -> tuple[type["Store"], tuple[()]]:
        return Store, ()  # unpickled arrays are in memory

    def empty(self, count: int, dtype: DTypeLike) -> NDArray[Any]:
        if self.prefix is None or count == 0:
            return np.empty(count, dtype)
        return np.frombuffer(_mapped_file(self.prefix, count * np.dtype(dtype).itemsize), dtype)

    def matrix(self, rows: int, features: int, dtype: DTypeLike) -> NDArray[Any]:
        """An empty one, whose columns are contiguous."""
        return self.empty(rows * features, dtype).reshape((rows, features), order="F")

    def columns(self, rows: int, dtypes: Sequence[np.dtype[Any]]) -> list[NDArray[Any]]:
        """Empty ones in a single file, since a process may have only so many open."""
        if self.prefix is None:
            return [np.empty(rows, dtype) for dtype in dtypes]
        sizes = (-(-rows * dtype.itemsize // _ALIGNMENT) * _ALIGNMENT for dtype in dtypes)
        *starts, end = itertools.accumulate(sizes, initial=0)
        memory = self.empty(end, np.uint8)
        return [memory[at:].view(dtype)[:rows] for at, dtype in zip(starts, dtypes, strict=True)]

    def allocator(self) -> Callable[[int], NDArray[np.uint8]] | None:
        """The `allocate` of `_core.Columns`."""
        if self.prefix is None:
            return None
        kept: list[NDArray[np.uint8]] = []

        def allocate(size: int) -> NDArray[np.uint8]:
            kept.append(array := self.empty(size, np.uint8))
            return array

        return allocate


MEMORY = Store()


def store_at(cache_prefix: str | os.PathLike[str]) -> Store:
    """Checks at once that files can be made there. A folder's name puts them in that folder."""
    prefix = os.path.abspath(os.path.expanduser(cache_prefix))
    store = Store(os.path.join(prefix, "exactgbm") if os.path.isdir(prefix) else prefix)
    store.empty(1, np.uint8)
    return store


def _mapped_file(prefix: str, size: int) -> mmap.mmap:
    folder, name = os.path.split(prefix)
    zeros = memoryview(bytes(min(size, _ZEROS_AT_ONCE)))
    try:
        with tempfile.TemporaryFile(prefix=name, dir=folder) as file:
            # Writing claims the space. A full disk under a mapping would kill the process instead.
            for start in range(0, size, len(zeros)):
                file.write(zeros[: size - start])
            file.flush()
            return mmap.mmap(file.fileno(), size)
    except OSError as error:
        what = f"cannot make a cache file of {size:,} bytes under cache_prefix"
        raise OSError(error.errno, f"{what}: {error.strerror}", folder) from None
