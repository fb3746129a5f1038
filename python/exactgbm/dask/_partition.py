"""What runs on the workers to read partitions, and to join them into one worker's shard."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._api.dmatrix import DMatrix, dataset_of, matrix_of
from .._basics.notices import relayed_warnings
from .._data.dataset import Dataset
from .._data.dense import Dense
from .._data.features import Features
from .._data.scalars import TIME_UNITS
from .._data.schema import Schema
from .._data.sparse import is_sparse
from .._data.targets import Targets

_FIELDS = ("label", "weight", "lower", "upper", "base_margin")


@dataclass(frozen=True)
class Partition:
    """Consecutive rows of a table, the first of which has the number `first_row` there."""

    matrix: DMatrix
    warnings: list[str]
    first_row: int = 0
    queries: NDArray[Any] | None = None  # the distinct values of qid

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill."""
        targets = dataset_of(self.matrix).targets
        arrays = [
            _values(dataset_of(self.matrix).features.cells),
            *(getattr(targets, f) for f in _FIELDS),
        ]
        return sum(array.nbytes for array in arrays if array is not None)


@dataclass(frozen=True)
class Summary:
    """What the client knows about a partition."""

    rows: int
    weighted_rows: int
    warnings: list[str]
    queries: NDArray[Any] | None


@contextmanager
def _naming(number: int) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in partition {number}: {error}") from None


def count_rows(block: Any) -> int:
    return block.matrix.num_row() if isinstance(block, Partition) else block.shape[0]


def cut(block: Any, begin: int, end: int) -> Any:
    return getattr(block, "iloc", block)[begin:end]


def read_features(data: Any, number: int, options: dict[str, Any]) -> Partition:
    if is_sparse(data):
        raise ValueError("sparse input is not supported on Dask; make its blocks dense")
    warnings: list[str] = []
    token = relayed_warnings.set(warnings)
    try:
        with _naming(number):
            matrix = DMatrix(data, nthread=1, **options)  # Dask runs a task on each thread
            dataset_of(matrix).check_text()
            return Partition(matrix, warnings)
    finally:
        relayed_warnings.reset(token)


def add_targets(
    partition: Partition, number: int, first_row: int, pieces: dict[str, list[Any]]
) -> Partition:
    """`pieces` has, for arguments of `DMatrix.set_info`, the consecutive pieces of their rows."""
    with _naming(number):
        info = {name: _joined(blocks) for name, blocks in pieces.items()}
        matrix = copy.copy(partition.matrix)
        matrix.set_info(**info)
    targets, queries = dataset_of(matrix).targets, None
    for name in ("weight", "group"):  # one machine would take an empty one for none at all
        if name in info and not len(info[name]):
            raise ValueError(f"in partition {number}: {name} is empty, but the data is not")
    if "qid" in info and targets.group_starts is not None:
        queries = np.asarray(info["qid"]).ravel()[targets.group_starts[:-1]]
    return Partition(matrix, partition.warnings, first_row, queries)


def _joined(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if hasattr(blocks[0], "iloc"):
        from dask.dataframe.dispatch import concat

        return concat(blocks)
    from dask.array.core import concatenate3

    return concatenate3(blocks if blocks[0].ndim == 1 else [[block] for block in blocks])


def summarise(partition: Partition) -> Summary:
    rows, kept = partition.matrix.num_row(), dataset_of(partition.matrix).targets.weighted_rows()
    return Summary(rows, rows if kept is None else len(kept), partition.warnings, partition.queries)


def without_rows(partition: Partition) -> Partition:
    return Partition(partition.matrix.slice([], allow_groups=True), [])


def join(partitions: Sequence[Partition], schema: Schema) -> DMatrix:
    """Return the rows of at least one partition, with the features and the codes of `schema`."""
    matrices = [partition.matrix for partition in partitions]
    features = [dataset_of(matrix).features for matrix in matrices]
    rows = sum(matrix.num_row() for matrix in matrices)
    dtype = np.result_type(*{_values(part.cells).dtype for part in features})
    if any(its.kind in TIME_UNITS for its in schema.types.values()):  # they may come as text
        dtype = np.dtype(np.float64)
    values, end = np.empty((rows, schema.features), dtype, order="F"), 0
    for part in features:
        begin, end = end, end + part.cells.rows
        values[begin:end] = _values(part.aligned(schema).recoded(schema))
    # The codes are the model's already, also for one that reads categories by their place.
    codes = {
        feature: tuple(range(count)) for feature, count in enumerate(schema.level_counts) if count
    }
    joined = Dataset(Features(Dense(values), schema, codes), _join_targets(partitions, rows))
    return matrix_of(joined, DMatrix)


def _join_targets(partitions: Sequence[Partition], rows: int) -> Targets:
    parts = [dataset_of(partition.matrix).targets for partition in partitions]
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts], axis=-1)
        for name in _FIELDS
        if getattr(parts[0], name) is not None
    }
    if sizes := [np.diff(part.group_starts) for part in parts if part.group_starts is not None]:
        arrays["group_starts"] = np.concatenate([[0], *sizes]).cumsum()
    numbers = [its.first_row + np.arange(its.matrix.num_row()) for its in partitions]
    return Targets(rows, row_numbers=np.concatenate(numbers), **arrays)


def _values(cells: object) -> NDArray[Any]:
    assert isinstance(cells, Dense)
    return cells.values
