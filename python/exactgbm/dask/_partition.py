"""What runs on the workers to read partitions, and to join them into one worker's shard."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._api.dmatrix import DMatrix, dataset_of, matrix_of
from .._basics.notices import relayed_warnings
from .._data.dataset import Dataset
from .._data.features import Features
from .._data.joining import ROW_FIELDS, Room, joined_cells, joined_targets, naming
from .._data.schema import Schema
from .._data.store import MEMORY
from .._data.targets import Targets


@dataclass(frozen=True)
class Partition:
    """Consecutive rows of a table, the first of which has the number `first_row` there."""

    matrix: DMatrix
    warnings: list[str]
    first_row: int = 0
    queries: NDArray[Any] | None = None  # the distinct values of qid

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill."""
        dataset = dataset_of(self.matrix)
        arrays = [getattr(dataset.targets, name) for name in ROW_FIELDS]
        arrays += dataset.features.cells.arrays()
        return sum(array.nbytes for array in arrays if array is not None)


@dataclass(frozen=True)
class Summary:
    """What the client knows about a partition."""

    rows: int
    weighted_rows: int
    warnings: list[str]
    queries: NDArray[Any] | None


def count_rows(block: Any) -> int:
    return block.matrix.num_row() if isinstance(block, Partition) else block.shape[0]


def cut(block: Any, begin: int, end: int) -> Any:
    return getattr(block, "iloc", block)[begin:end]


def readable(block: Any) -> Any:
    """Dask's sparse arrays have SciPy's blocks, or those of the package `sparse`."""
    return block.to_scipy_sparse() if hasattr(block, "to_scipy_sparse") else block


def read_features(data: Any, number: int, options: dict[str, Any]) -> Partition:
    warnings: list[str] = []
    token = relayed_warnings.set(warnings)
    try:
        with naming(f"partition {number}"):
            matrix = DMatrix(readable(data), nthread=1, **options)  # Dask has a task a thread
            dataset_of(matrix).check_text()
            return Partition(matrix, warnings)
    finally:
        relayed_warnings.reset(token)


def add_targets(
    partition: Partition, number: int, first_row: int, pieces: dict[str, list[Any]]
) -> Partition:
    """`pieces` has, for arguments of `DMatrix.set_info`, the consecutive pieces of their rows."""
    with naming(f"partition {number}"):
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


def targets_of(partition: Partition) -> Targets:
    return dataset_of(partition.matrix).targets


def without_rows(partition: Partition) -> Partition:
    return Partition(partition.matrix.slice([], allow_groups=True), [])


def join(partitions: Sequence[Partition], schema: Schema) -> DMatrix:
    """Return the rows of at least one partition, with the features and the codes of `schema`."""
    datasets = [dataset_of(partition.matrix) for partition in partitions]
    parts, room = [dataset.features.aligned(schema) for dataset in datasets], Room()
    for part in parts:
        room.count(part.cells)
    # The codes are the model's already, also for one that reads categories by their place.
    codes = {
        feature: tuple(range(count)) for feature, count in enumerate(schema.level_counts) if count
    }
    features = Features(joined_cells(parts, schema, room, MEMORY), schema, codes)
    numbers = [its.first_row + np.arange(its.matrix.num_row()) for its in partitions]
    targets = joined_targets([dataset.targets for dataset in datasets])
    targets = replace(targets, row_numbers=np.concatenate(numbers))
    return matrix_of(Dataset(features, targets), DMatrix)
