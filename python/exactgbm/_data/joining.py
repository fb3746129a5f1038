"""Puts the parts of a table together: the batches of an iterator, or a worker's partitions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .dense import Columnar, Dense
from .features import Cells, Features
from .scalars import TIME_UNITS
from .schema import Schema
from .sparse import Sparse, SparseStack
from .store import Store
from .targets import Targets

ROW_FIELDS = ("label", "weight", "lower", "upper", "base_margin")


@dataclass
class Room:
    """What the cells of some parts need, once they are recoded."""

    rows: int = 0
    entries: int = 0  # of sparse parts
    absent: float | None = None  # None for dense parts
    wide: set[int] = field(default_factory=set)  # the features that need float64
    _parts: int = 0

    def count(self, cells: Cells) -> None:
        """Adds a part, whose features are in the order of the whole."""
        is_sparse = isinstance(cells, Sparse)
        if self._parts and is_sparse != (self.absent is not None):
            raise TypeError("some parts of the data are sparse, and others are dense")
        self._parts += 1
        self.rows += cells.rows
        if isinstance(cells, Sparse):
            self.entries, self.absent = self.entries + cells.matrix.nnz, cells.absent
            self.wide.update([0] if cells.matrix.dtype == np.float64 else [])
        else:
            self.wide.update(at for at, dtype in enumerate(cells.dtypes()) if dtype == np.float64)


def joined_cells(parts: Iterable[Features], schema: Schema, room: Room, store: Store) -> Cells:
    """The cells of aligned parts, with the codes of `schema`. It needs one part at a time."""
    recoded = (part.recoded(schema) for part in parts)
    # Times may come as text.
    wide = room.wide | {at for at, its in schema.types.items() if its.kind in TIME_UNITS}
    if room.absent is not None:
        return _stacked(recoded, schema, room, np.dtype(np.float64 if wide else np.float32), store)
    dtypes = [np.dtype(np.float64 if at in wide else np.float32) for at in range(schema.features)]
    whole: Dense | Columnar
    if len(set(dtypes)) == 1:
        whole = Dense(store.matrix(room.rows, schema.features, dtypes[0]))
    else:
        whole = Columnar(tuple(store.columns(room.rows, dtypes)))
    end, features = 0, list(range(schema.features))
    for cells in recoded:
        begin, end = end, end + cells.rows
        if isinstance(whole, Dense) and isinstance(cells, Dense):
            whole.values[begin:end] = cells.values
            continue
        for out, column in zip(whole.columns(features), cells.columns(features), strict=True):
            out[begin:end] = column
    return whole


def _stacked(
    parts: Iterable[Cells], schema: Schema, room: Room, dtype: np.dtype[Any], store: Store
) -> Sparse:
    assert room.absent is not None
    # Recoding may turn any absent category into an entry.
    stack = SparseStack(room.rows, room.entries + room.rows * len(schema.categorical), dtype, store)
    for cells in parts:
        assert isinstance(cells, Sparse)
        stack.append(cells.matrix)
    return stack.finish(schema.features, room.absent)


def joined_targets(parts: Sequence[Targets]) -> Targets:
    """Of parts that all have the same fields. No query group reaches from one into the next."""
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts], axis=-1)
        for name in ROW_FIELDS
        if getattr(parts[0], name) is not None
    }
    if sizes := [np.diff(part.group_starts) for part in parts if part.group_starts is not None]:
        arrays["group_starts"] = np.concatenate([[0], *sizes]).cumsum()
    return Targets(sum(part.rows for part in parts), **arrays)


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Says in which part the input was bad."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in {part}: {error}") from None
