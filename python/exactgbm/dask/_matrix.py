"""A table whose partitions lie on the workers of a cluster."""

import bisect
import itertools
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.delayed import delayed
from distributed import Client

from .._data.targets import repeats
from . import _partition
from ._collections import Future, check_client, row_blocks
from ._partition import Partition, Summary


@dataclass(frozen=True, eq=False)
class Spread:
    """What a DaskDMatrix holds: a table's partitions on the cluster, and what is known of them."""

    partitions: list[Future]
    summaries: list[Summary]
    empty: Partition  # the table's columns, without rows


class DaskDMatrix:
    """A `DMatrix` on a cluster. It computes its input, and holds a copy there while it lives.

    Args:
        client: A `distributed.Client`.
        data: A dense or sparse Dask array of shape (rows, features), or a Dask data frame.
        label, weight, base_margin, qid, label_lower_bound, label_upper_bound: As for `DMatrix`, but
            Dask collections. Their rows are matched to those of `data` by position, however they
            are partitioned. A query must lie within one partition of `data`.
        group: The sizes of the query groups, with a partition for each one of `data`. So too
            `weight`, if it has one value a group.
        missing, feature_names, feature_types: As for `DMatrix`.
        enable_categorical: Accepted for XGBoost's sake, and without effect.
    """

    def __init__(
        self,
        client: Client,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        enable_categorical: bool = True,
    ) -> None:
        check_client(client)
        options = {
            "missing": missing,
            "feature_names": feature_names,
            "feature_types": feature_types,
        }
        targets = {
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "group": group,
            "qid": qid,
            "label_lower_bound": label_lower_bound,
            "label_upper_bound": label_upper_bound,
        }
        blocks = {name: row_blocks(its, name) for name, its in targets.items() if its is not None}
        read = delayed(_partition.read_features)
        features = [read(its, at, options) for at, its in enumerate(row_blocks(data, "data"))]

        # In one graph, so that what they have in common is computed once.
        futures = iter(client.compute([*features, *itertools.chain(*blocks.values())]))
        table = _Blocks(client, [next(futures) for _ in features])
        columns = {name: _Blocks(client, [next(futures) for _ in blocks[name]]) for name in blocks}

        # Empty partitions are left out, unless the table has no other.
        numbers = [number for number, rows in enumerate(table.rows) if rows] or [0]
        partitions = _with_targets(client, table, columns, numbers)
        summaries: list[Summary] = client.gather(client.map(_partition.summarise, partitions))
        empty = client.submit(_partition.without_rows, partitions[0]).result()
        self._spread = Spread(partitions, summaries, empty)
        _check_whole_queries([its.queries for its in summaries], numbers)
        # A message starts with its column, and goes on with the partition's own examples.
        messages = [text for its in reversed(summaries) for text in its.warnings]
        for message in {re.split(r" (?:has|holds) ", text)[0]: text for text in messages}.values():
            warnings.warn(f"in a partition, {message}", stacklevel=2)

    def num_row(self) -> int:
        """The number of rows, those of weight 0 included."""
        return sum(summary.rows for summary in self._spread.summaries)

    def num_col(self) -> int:
        """The number of features."""
        return self._spread.empty.matrix.num_col()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.num_row():,} rows, {self.num_col():,} features>"


class DaskQuantileDMatrix(DaskDMatrix):
    """The same as `DaskDMatrix`. Splits are exact, so `max_bin` and `ref` have no effect."""

    def __init__(
        self,
        client: Client,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DaskDMatrix | None = None,
        max_quantile_batches: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(client, data, label, **options)


def spread_of(matrix: DaskDMatrix) -> Spread:
    """The one way for the rest of the package to reach what a DaskDMatrix holds."""
    return matrix._spread


class _Blocks:
    """The computed blocks of one collection."""

    def __init__(self, client: Client, futures: list[Future]) -> None:
        self._client, self.futures = client, futures
        self.rows: list[int] = client.gather(client.map(_partition.count_rows, futures))
        self.starts = [0, *itertools.accumulate(self.rows)]

    def pieces(self, begin: int, end: int) -> list[Future]:
        """Return the rows [begin, end), in at least one piece."""
        first = min(bisect.bisect_right(self.starts, begin), len(self.rows)) - 1
        later = range(first + 1, bisect.bisect_left(self.starts, end))
        blocks = [first, *(block for block in later if self.rows[block])]
        return [self._cut(at, begin - self.starts[at], end - self.starts[at]) for at in blocks]

    def _cut(self, block: int, begin: int, end: int) -> Future:
        if begin <= 0 and end >= self.rows[block]:
            return self.futures[block]
        return self._client.submit(_partition.cut, self.futures[block], max(begin, 0), end)


def _with_targets(
    client: Client, table: _Blocks, columns: dict[str, _Blocks], numbers: list[int]
) -> list[Future]:
    rows, has_queries = table.starts[-1], "group" in columns or "qid" in columns
    by_query = set()
    for name, column in columns.items():
        if name == "group" or (name == "weight" and has_queries and column.starts[-1] != rows):
            by_query.add(name)
            if len(column.rows) != len(table.rows):
                raise ValueError(
                    f"{name} has one value a query, so it needs as many partitions as the data: "
                    f"{len(table.rows)}, not {len(column.rows)}"
                )
            if any(values and not its for values, its in zip(column.rows, table.rows, strict=True)):
                raise ValueError(f"{name} has values for a partition that has no rows")
        elif column.starts[-1] != rows:
            raise ValueError(f"{name} has {column.starts[-1]} rows, but the data has {rows}")

    partitions = []
    for number in numbers:
        begin, end = table.starts[number : number + 2]
        pieces = {
            name: [column.futures[number]] if name in by_query else column.pieces(begin, end)
            for name, column in columns.items()
        }
        arguments = table.futures[number], number, begin, pieces
        partitions.append(client.submit(_partition.add_targets, *arguments, pure=False))
    return partitions


def _check_whole_queries(queries: list[Any], numbers: list[int]) -> None:
    if queries[0] is None:
        return
    ids = np.concatenate(queries)
    repeated = repeats(ids)
    if repeated.any():
        query = ids[repeated][:1].tolist()[0]
        first, second = np.repeat(numbers, list(map(len, queries)))[ids == query][:2]
        raise ValueError(
            f"the query {query!r} has rows in partitions {first} and {second}, but must lie within "
            "one; partition the data by qid"
        )
