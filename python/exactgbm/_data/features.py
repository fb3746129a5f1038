"""Cells with the schema that describes them, and their translation to a model's schema."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import MAX_CATEGORIES
from .columns import Column, as_categories, times_as_categories
from .dense import Columnar, Dense
from .doubts import Doubt, Unseen, odd_dates
from .names import locate
from .scalars import TIME_UNITS, Kind, Level, seconds_in
from .schema import EMPTY, NUMBER, FeatureType, Schema, wrong_kind
from .sparse import Sparse
from .store import MEMORY, Store
from .text_checks import stray_among_numbers

Cells = Dense | Columnar | Sparse


@dataclass(frozen=True)
class Features:
    """`own_codes` has, for each column that came with a dictionary, its levels' places there."""

    cells: Cells
    schema: Schema
    own_codes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    store: Store = MEMORY  # for whatever is made of the cells
    weights: tuple[float, ...] = ()  # for sampling them
    is_open_ended: bool = False  # a LIBSVM file does not say how many empty columns follow

    def take(self, rows: NDArray[np.intp]) -> "Features":
        return replace(self, cells=self.cells.take(rows, self.store))

    def weights_for(self, model: Schema) -> list[float]:
        """Any weights, in the order of the model's features."""
        if not self.weights:
            return []
        order = locate(
            model.names, model.features, self.schema.names, self.schema.features, validate=True
        )
        return list(self.weights) if order is None else [self.weights[old] for old in order]

    def aligned(self, model: Schema, *, validate: bool = True) -> "Features":
        """The model's features in the model's order. Their values are not recoded yet."""
        own, cells = self.schema, self.cells
        if (
            self.is_open_ended
            and isinstance(cells, Sparse)
            and own.features < model.features
            and own.names is None
        ):
            own, cells = replace(own, features=model.features), cells.widened(model.features)
        if model.xgboost_conventions and isinstance(cells, Sparse):
            # Behind a negative level, the absent zeros have been stored with a code of their own.
            if cells.absent == 0 and any(its.codes.get(0) for its in own.types.values()):
                raise ValueError("an XGBoost model takes no negative codes in a sparse DMatrix")
            cells = Sparse(cells.matrix, np.nan)
        order = locate(model.names, model.features, own.names, own.features, validate=validate)
        if order is None:
            return replace(self, cells=cells, schema=own)
        types = {new: own.types[old] for new, old in enumerate(order) if old in own.types}
        codes = {new: self.own_codes[old] for new, old in enumerate(order) if old in self.own_codes}
        schema = Schema(model.features, model.names, types, own.missing)
        return Features(cells.select(order), schema, codes, self.store)

    def recoded(
        self, model: Schema, *, reuse: bool = False, doubts: list[Doubt] | None = None
    ) -> Cells:
        """Aligned cells with the model's codes. `reuse` allows writing over these cells."""
        cells = self.cells
        if doubts is not None:
            for feature in set(model.datetimes).difference(self.schema.types):
                doubts += odd_dates(feature, next(cells.columns([feature])))
        features = [
            feature
            for feature in sorted({*self.schema.types, *model.types})
            if self._needs_recoding(feature, model)
        ]
        if not features:
            return cells
        # Codes of text give way to seconds.
        times = {feature for feature in features if model.types[feature].kind in TIME_UNITS}
        columns = (
            self._recode(feature, values, model, doubts)
            for feature, values in zip(features, self.cells.columns(features), strict=True)
        )
        return cells.replaced(features, columns, reuse=reuse, widened=times, store=self.store)

    def _holds_codes(self, feature: int, model: Schema) -> bool:
        """Whether the model reads this feature by code, not by name."""
        given, expected = self.schema.type_of(feature), model.type_of(feature)
        return expected.kind is Kind.CODE or (
            model.xgboost_conventions
            and feature not in self.own_codes
            and not any(isinstance(level, str) for level in given.levels)
        )

    def _needs_recoding(self, feature: int, model: Schema) -> bool:
        """Also refuses values of a kind that the model cannot read."""
        given, expected = self.schema.type_of(feature), model.type_of(feature)
        if Kind.EMPTY in (given.kind, expected.kind):
            return False
        if expected.is_categorical and given.kind is Kind.NUMBER:
            return not self._holds_codes(feature, model)
        if expected.is_categorical and given.kind is Kind.CATEGORY:
            return given != expected or self._holds_codes(feature, model)
        if expected.kind in TIME_UNITS and given.kind is Kind.CATEGORY:
            return True
        if given.kind in TIME_UNITS and expected.kind is Kind.CATEGORY and expected.has_times:
            return True
        # An array has no way to hold a datetime beside numbers, so there it is given in seconds.
        in_seconds = given.kind is Kind.NUMBER and self.schema.names is None
        fits = given.kind is expected.kind or in_seconds
        if not fits and not np.isnan(next(self.cells.columns([feature]))).all():
            stray = stray_among_numbers(given.levels)
            example = given.levels[stray or 0] if given.levels else None
            raise wrong_kind(model.describe(feature), given.kind, expected.kind, example)
        return False

    def _categories(self, feature: int, values: NDArray[Any], name: str) -> Column:
        column = Column(values, type=self.schema.type_of(feature))
        is_time = column.type.kind in TIME_UNITS
        return times_as_categories(column, name) if is_time else as_categories(column, name)

    def _recode(
        self, feature: int, values: NDArray[Any], model: Schema, doubts: list[Doubt] | None = None
    ) -> NDArray[Any]:
        name, expected = model.describe(feature), model.type_of(feature)
        column = self._categories(feature, values, name)
        levels = column.type.levels
        places = np.where(np.isnan(column.values), len(levels), column.values).astype(np.intp)
        codes: list[Any]
        if expected.kind in TIME_UNITS:
            present = set(_present_levels(column))
            codes = [
                seconds_in(its, expected.kind, name) if its in present else np.nan for its in levels
            ]
        elif self.schema.type_of(feature).kind in TIME_UNITS or not self._holds_codes(
            feature, model
        ):
            rows = np.bincount(places, minlength=len(levels) + 1)[:-1].tolist()
            expected.check_comparable(itertools.compress(levels, rows), name)
            codes = list(map(expected.codes.get, levels))
            unseen = {}
            for at in [at for at, code in enumerate(codes) if code is None and rows[at]]:
                codes[at] = expected.code_of(levels[at])
                if codes[at] is None:
                    unseen[levels[at]] = rows[at]
            if unseen and doubts is not None:
                doubts.append(Unseen(feature, unseen, sum(rows)))
        elif feature in self.own_codes:
            codes = list(self.own_codes[feature])
        elif any(isinstance(level, str) for level in levels):
            raise ValueError(
                f"the model has no names for the categories of {name}; give their codes, or a "
                "categorical column with the categories of the training data in their order"
            )
        else:
            codes = list(levels)
        recoded: NDArray[Any] = np.array([*codes, None], np.float64)[places]
        return recoded

    def observed_schema(self) -> Schema:
        """The schema of just these rows: only levels that occur, and no kind without a value."""
        own, types = self.schema, dict(self.schema.types)
        typed = sorted(types)
        for feature, values in zip(typed, self.cells.columns(typed), strict=True):
            if np.isnan(values).all():
                types[feature] = EMPTY
            elif types[feature].kind is Kind.CATEGORY:
                levels = _present_levels(Column(values, type=types[feature]))
                types[feature] = FeatureType(Kind.CATEGORY, levels)
        # Only in a frame can a column of NaN be text or dates elsewhere.
        if own.names is not None:
            types.update(dict.fromkeys(self.cells.empty_features(), EMPTY))
        return replace(own, types=types)

    def extended_schema(self, model: Schema) -> Schema:
        """The model's schema with room for the categories that these aligned rows add."""
        seen, types = self.observed_schema(), {}
        typed = sorted({*seen.types, *model.types})
        for feature, values in zip(typed, self.cells.columns(typed), strict=True):
            given, expected = seen.type_of(feature), model.type_of(feature)
            needs_recoding = self._needs_recoding(feature, model)
            if np.isnan(values).all() or expected.kind is Kind.EMPTY:
                types[feature] = EMPTY if np.isnan(values).all() else given
            elif not expected.is_categorical:
                if needs_recoding:
                    self._recode(feature, values, model)  # refuses text that is no date
                types[feature] = expected
            elif self._holds_codes(feature, model):
                codes = self._recode(feature, values, model) if needs_recoding else values
                types[feature] = _with_codes(expected, codes, model.describe(feature))
            else:
                name = model.describe(feature)
                levels = _present_levels(self._categories(feature, values, name))
                expected.check_comparable(levels, name)
                added = tuple(level for level in levels if expected.code_of(level) is None)
                types[feature] = FeatureType(Kind.CATEGORY, added)
        types = {feature: its for feature, its in types.items() if its != NUMBER}
        return Schema.merge([replace(model, types=types, missing=seen.missing)], base=model)


def _present_levels(column: Column) -> tuple[Level, ...]:
    levels, codes = column.type.levels, column.values
    used = np.zeros(len(levels), dtype=bool)
    used[codes[~np.isnan(codes)].astype(np.int32)] = True
    return tuple(levels[code] for code in np.flatnonzero(used).tolist())


def _with_codes(expected: FeatureType, codes: NDArray[Any], name: str) -> FeatureType:
    """Checks codes for training. Only a feature without level names can take new ones."""
    limit = MAX_CATEGORIES if expected.kind is Kind.CODE else len(expected.levels)
    codes = codes[~np.isnan(codes)]
    bad = codes[(codes < 0) | (codes >= limit) | (codes != np.floor(codes))]
    if len(bad):
        raise ValueError(f"{name} must hold category codes from 0 to {limit - 1}, not {bad[0]}")
    if expected.kind is Kind.CODE:
        return FeatureType(Kind.CODE, range(int(codes.max()) + 1))
    return expected
