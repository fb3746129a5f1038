"""What a DMatrix holds, and the way from any input to a table that trees can read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.limits import MAX_ROWS
from .._basics.notices import warn
from .._basics.process import ForkSafeLock, cached_property
from .dense import is_table
from .doubts import Doubt, odd_dates
from .features import Cells, Features
from .read import checked_types, read_features, read_for_model, retyped
from .scalars import as_marker
from .schema import Schema
from .shrinkable import Shrinkable
from .store import Store
from .targets import Floats, Targets
from .text_checks import complaint

# For each categorical feature that the search takes for a number, each code's rank, or -1 for none.
Ranks = Mapping[int, tuple[int, ...]]


@dataclass(frozen=True)
class TrainingSet:
    """The rows of non-zero weight, prepared. `kept` has their indices, or is None for all rows."""

    schema: Schema
    cells: Cells
    columns: _core.Columns
    targets: Targets
    kept: NDArray[np.intp] | None
    ranks: Ranks = field(default_factory=dict)  # `columns` has these, where `cells` has codes

    @cached_property
    def table(self) -> _core.Table:
        """Made on demand, since cells that it looks into cannot shrink."""
        return self.cells.table()

    @property
    def base_margin(self) -> Floats | None:
        """(outputs, rows), shared with the dataset: copy it before adding to it."""
        return self.targets.base_margin


class Dataset:
    """Features and targets, with the prepared columns of their last training.

    `features` and `targets` are replaced and never changed. So datasets can share them, and whoever
    has kept one can tell by identity whether it is still current. `targets` covers all rows, those
    of weight 0 included.
    """

    def __init__(
        self, features: Features, targets: Targets, declared_types: list[str] | None = None
    ) -> None:
        self.features, self.targets, self.declared_types = features, targets, declared_types
        self._lock = ForkSafeLock()
        self._prepared: tuple[Features, Schema | None, TrainingSet] | None = None
        self._has_unchecked_text = False

    @staticmethod
    def read(
        data: Any,
        missing: Any,
        names: Any,
        types: Any,
        nthread: int,
        copy: bool = True,
        **targets: Any,
    ) -> "Dataset":
        """Read any input. `targets` are the arguments of `Targets.updated`."""
        features = read_features(data, as_marker(missing), names, types, nthread, copy=copy)
        return Dataset.fresh(features, Targets(features.cells.rows).updated(**targets), types)

    @staticmethod
    def fresh(features: Features, targets: Targets, types: Any) -> "Dataset":
        """Of input that has just been read, and whose text has not been looked at."""
        dataset = Dataset(features, targets, checked_types(types, features.schema.features))
        dataset._has_unchecked_text = True
        dataset._check_text_if_labelled()
        return dataset

    def check_text(self) -> None:
        """Warn, once, of text that would be trained on as categories and is hardly meant so."""
        if not self._has_unchecked_text:
            return
        self._has_unchecked_text = False
        cells, schema = self.features.cells, self.features.schema
        features = [] if self.declared_types else schema.categorical
        for feature, codes in zip(features, cells.columns(features), strict=True):
            if said := complaint(codes, schema.types[feature]):
                name = schema.describe(feature)
                warn(f"{name} {said}, or mark it 'c' in feature_types if it is meant so")

    def _check_text_if_labelled(self) -> None:
        """Rows without labels are likely for prediction, where the model says how to read them."""
        if self.targets.label is not None or self.targets.lower is not None:
            self.check_text()

    @property
    def rows(self) -> int:
        return self.targets.rows

    def rename(self, names: Sequence[str] | None) -> None:
        self.features = _renamed(self.features, names)

    def retype(self, types: Sequence[str] | None) -> None:
        checked = checked_types(types, self.features.schema.features)
        self.features = replace(retyped(self.features, checked), weights=self.features.weights)
        self.declared_types = checked

    def update(
        self, names: Any, types: Any, weights: Sequence[float] | None, **targets: Any
    ) -> None:
        """Set what is not None: all of it or, after an error, nothing."""
        new_targets = self.targets.updated(**targets)
        types = checked_types(types, self.features.schema.features)
        features = retyped(self.features, types)
        if names is not None:
            features = _renamed(features, names)
        weights = self.features.weights if weights is None else tuple(weights)
        if len(weights) not in (0, features.schema.features):
            raise ValueError(
                f"feature_weights has {len(weights)} values for {features.schema.features} features"
            )
        if weights != features.weights:
            features = replace(features, weights=weights)
        self.features, self.targets = features, new_targets
        self.declared_types = types or self.declared_types
        self._check_text_if_labelled()

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        return Dataset(self.features.take(rows), self.targets.take(rows), self.declared_types)

    def training_schema(self, base: Schema | None = None) -> Schema:
        """The schema that `training_set` would have. Shards merge theirs with `Schema.merge`."""
        return _for_training(self.features, self.targets.weighted_rows(), base)[1]

    def training_set(
        self,
        context: _core.Context,
        schema: Schema | None = None,
        *,
        is_shard: bool = False,
        ranks: Ranks | None = None,
    ) -> TrainingSet:
        """The result's schema is `schema`, if given, with any new categories appended.

        Only a shard of a larger table may be left without rows.
        """
        self.check_text()
        ranks = ranks or {}
        with self._lock.here():
            source, targets = self.features, self.targets
            kept = targets.weighted_rows()
            if kept is not None:
                targets = targets.take(kept)
            if targets.rows == 0 and not is_shard:
                cause = "the data has no rows" if kept is None else "all weights are zero"
                raise ValueError(f"there is nothing to train on: {cause}")
            if self._prepared is not None:
                old_source, old_request, old = self._prepared
                same_rows = np.array_equal(old.kept, kept)  # type: ignore[arg-type]
                same_codes = schema in (old_request, old.schema) and ranks == old.ranks
                if old_source is source and same_rows and same_codes:
                    return replace(old, targets=targets)
                del old
                self._prepared = None  # frees the old columns before the new ones are made
            features, full = _for_training(source, kept, schema)
            cells = features.recoded(full, reuse=kept is not None)
            counts = [0 if at in ranks else count for at, count in enumerate(full.level_counts)]
            searched = _ranked(cells, ranks, source.store)
            if isinstance(searched, Shrinkable):
                columns = _core.Columns.of_copy(searched.copy, counts, context)
            else:
                columns = _core.Columns(searched.table(), counts, context, source.store.allocator())
            result = TrainingSet(full, cells, columns, targets, kept, ranks)
            self._prepared = source, schema, result
            return result


def as_table(
    data: Any,
    schema: Schema,
    *,
    missing: float | None = math.nan,
    validate_features: bool = True,
    doubts: list[Doubt] | None = None,
) -> _core.Table:
    """Any input, with the features and category codes of `schema`.

    A dataset has its own `missing`. For other input NaN and None mean the schema's. What may
    have been misread is added to `doubts`.
    """
    marker = None if missing is math.nan else as_marker(missing)
    if (
        type(data) is np.ndarray
        and marker is None
        and schema.is_plain
        and is_table(data)
        and data.shape[1:] == (schema.features,)
        and len(data) <= MAX_ROWS
    ):
        if doubts is not None:
            for feature in schema.datetimes:
                doubts += odd_dates(feature, data[:, feature])
        return _core.Table.dense(data)
    return as_cells(data, schema, marker, validate=validate_features, doubts=doubts).table()


def as_cells(
    data: Any,
    schema: Schema,
    marker: float | None = None,
    *,
    validate: bool = True,
    doubts: list[Doubt] | None = None,
) -> Cells:
    """The values behind `as_table`."""
    if isinstance(data, Dataset):
        return data.features.aligned(schema, validate=validate).recoded(schema, doubts=doubts)
    marker = schema.missing if marker is None else marker
    return read_for_model(data, schema, marker, validate=validate, doubts=doubts)


def _ranked(cells: Cells, ranks: Ranks, store: Store) -> Cells:
    """The cells with ranks in place of codes."""
    features = [feature for feature, its in ranks.items() if its != tuple(range(len(its)))]
    columns = (
        np.array([*ranks[feature], np.nan])[np.nan_to_num(codes, nan=-1).astype(np.intp)]
        for feature, codes in zip(features, cells.columns(features), strict=True)
    )
    return cells.replaced(features, columns, reuse=False, store=store) if features else cells


def _for_training(
    features: Features, kept: NDArray[np.intp] | None, base: Schema | None
) -> tuple[Features, Schema]:
    if kept is not None:
        features = features.take(kept)
    if base is None:
        return features, features.observed_schema()
    features = features.aligned(base)
    return features, features.extended_schema(base)


def _renamed(features: Features, names: Sequence[str] | None) -> Features:
    return replace(features, schema=features.schema.renamed(names))
