"""Reads a table that comes in batches, of which only one is in memory at a time.

The first pass finds the table's size, column types and categories, and keeps its targets. The
second writes the cells to their final places, and checks that it is given the same batches.
"""

import itertools
import traceback
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import check_shape
from .dataset import Dataset
from .features import Features
from .joining import ROW_FIELDS, Room, joined_cells, joined_targets, naming
from .read import read_features
from .scalars import Level, as_marker
from .schema import FeatureType, Schema
from .store import Store
from .targets import Targets

# The arguments of `input_data`, with those for the targets named as in `Targets.updated`.
Batch = Mapping[str, Any]


@dataclass(frozen=True)
class ReadingOptions:
    """As for `Dataset.read`. A batch may give the names and the types instead."""

    missing: Any
    names: Any
    types: Any
    nthread: int


@dataclass(frozen=True)
class _Part:
    features: Features
    targets: Targets
    queries: NDArray[Any] | None  # each group's qid
    types: Any

    def fields(self) -> list[str]:
        """What it has beside the features."""
        arrays = {name: getattr(self.targets, name) for name in ROW_FIELDS}
        arrays["group" if self.queries is None else "qid"] = self.targets.group_starts
        return [
            name if its.ndim == 1 or len(its) == 1 else f"{name} with {len(its)} columns"
            for name, its in arrays.items()
            if its is not None
        ]

    def fingerprint(self) -> tuple[int, int, int]:
        targets = [getattr(self.targets, name) for name in (*ROW_FIELDS, "group_starts")]
        checksum = 0
        for array in [*self.features.cells.arrays(), *targets]:
            if array is not None:
                checksum = zlib.crc32(array.ravel(order="K").data, checksum)
        types = sorted(self.features.schema.types.items())
        return self.targets.rows, checksum, hash(tuple(types))


class _Dictionaries:
    """What the batches' categorical types say beyond their levels, as far as they agree."""

    def __init__(self) -> None:
        self._types: dict[int, FeatureType] = {}
        self._places: dict[int, dict[Level, int] | None] = {}

    def add(self, features: Features) -> None:
        for feature in features.schema.categorical:
            given = features.schema.types[feature]
            known = self._types.setdefault(feature, given)
            self._types[feature] = replace(
                known,
                is_declared=known.is_declared and given.is_declared,
                order=known.order if known.order == given.order else (),
            )
            places, own = self._places.setdefault(feature, {}), features.own_codes.get(feature)
            if places is not None and (
                own is None
                or any(
                    places.setdefault(*its) != its[1] for its in zip(given.levels, own, strict=True)
                )
            ):
                self._places[feature] = None

    def restored(self, features: Features) -> Features:
        types, own_codes = dict(features.schema.types), {}
        for feature in features.schema.categorical:
            levels = types[feature].levels
            types[feature] = replace(self._types[feature], levels=levels)
            places = self._places[feature]
            if places is not None and len(set(places.values())) == len(places):
                own_codes[feature] = tuple(places[level] for level in levels)
        return replace(features, schema=replace(features.schema, types=types), own_codes=own_codes)


def read_batches(
    start_pass: Callable[[], Iterable[Batch]], options: ReadingOptions, store: Store
) -> Dataset:
    """Return the dataset that the batches would give as one table."""
    survey = _Survey()
    for number, batch in enumerate(start_pass()):
        with naming(f"batch {number}"):
            survey.add(_read(batch, options))
    if survey.schema is None:
        if survey.without_rows is None:
            raise ValueError("the iterator gave no batch; its next() must call input_data")
        empty = survey.without_rows
        return Dataset.fresh(empty.features, empty.targets, empty.types)
    schema, targets = survey.schema, survey.take_targets()
    parts = _second_pass(start_pass(), options, survey)
    try:
        cells = joined_cells(parts, schema, survey.room, store)
    except BaseException as error:
        # A notebook keeps the last traceback, whose frames would keep the files.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__") == joined_cells.__module__:
                frame.clear()
        raise
    features = survey.dictionaries.restored(Features(cells, schema, store=store))
    return Dataset.fresh(features, targets, survey.declared_types)


class _Survey:
    """What the first pass has found."""

    def __init__(self) -> None:
        self.schema: Schema | None = None
        self.declared_types: Any = None
        self.room, self.dictionaries = Room(), _Dictionaries()
        self.fingerprints: list[tuple[int, int, int]] = []
        self.without_rows: _Part | None = None
        self._fields: list[str] = []
        self._targets: list[Targets] = []
        self._queries: list[NDArray[Any]] = []

    def add(self, part: _Part) -> None:
        self.fingerprints.append(part.fingerprint())
        if part.targets.rows == 0:
            self.without_rows = part
            return
        if self.schema is None:
            self.schema, self._fields = part.features.observed_schema(), part.fields()
            self.declared_types = part.types
        if part.fields() != self._fields:
            given, first = (", ".join(its) or "only data" for its in (part.fields(), self._fields))
            raise ValueError(f"it has {given}, but the first batch has {first}")
        features = self.aligned(part.features)
        self.schema = Schema.merge([self.schema, features.observed_schema()])
        self.room.count(features.cells)
        check_shape(self.room.rows, self.schema.features)
        self.dictionaries.add(features)
        self._targets.append(part.targets)
        if part.queries is not None:
            self._queries.append(part.queries)

    def aligned(self, features: Features) -> Features:
        assert self.schema is not None
        own, whole = features.schema, self.schema
        if own.features != whole.features:
            raise ValueError(f"it has {own.features} columns, but the first has {whole.features}")
        if odd := set(own.names or ()).symmetric_difference(whole.names or ()):
            raise ValueError(f"only one of it and the first batch has the column {min(odd)!r}")
        return features.aligned(whole)

    def take_targets(self) -> Targets:
        targets, self._targets = joined_targets(self._targets), []
        if not self._queries or targets.group_starts is None:
            return targets
        # A query may go on in the next batch.
        qid = np.repeat(np.concatenate(self._queries), np.diff(targets.group_starts))
        return targets.updated(qid=qid)


def _second_pass(
    batches: Iterable[Batch], options: ReadingOptions, survey: _Survey
) -> Iterator[Features]:
    advice = "reset() must start the same batches again, with their rows in the same order"
    for number, (batch, before) in enumerate(itertools.zip_longest(batches, survey.fingerprints)):
        if batch is None or before is None:
            raise ValueError(
                f"the iterator changed between passes: it gave {len(survey.fingerprints)} batches, "
                f"and then {number if batch is None else 'more'}; {advice}"
            )
        with naming(f"batch {number}"):
            part = _read(batch, options)
        if part.fingerprint() != before:
            raise ValueError(f"the iterator changed between passes, in batch {number}; {advice}")
        if part.targets.rows:
            yield survey.aligned(part.features)


def _read(batch: Batch, options: ReadingOptions) -> _Part:
    given = {name: value for name, value in batch.items() if value is not None}
    names = given.pop("feature_names", options.names)
    types = given.pop("feature_types", options.types)
    data = given.pop("data", None)
    features = read_features(data, as_marker(options.missing), names, types, options.nthread)
    targets, queries = Targets(features.cells.rows).updated(**given), None
    if "qid" in given and targets.group_starts is not None:
        queries = np.asarray(given["qid"]).ravel()[targets.group_starts[:-1]]
    return _Part(features, targets, queries, types)
