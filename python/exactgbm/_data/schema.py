"""What a model knows about its input."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import MAX_FEATURES, check_categories
from .._basics.process import cached_property
from .doubts import Doubt, OddDate, Unseen, is_odd_date
from .names import as_name, checked_names, describe, locate
from .scalars import (
    TIME_UNITS,
    Kind,
    Level,
    as_level,
    as_number,
    is_null,
    kind_of,
    marker_in,
    seconds_in,
    sort_levels,
)
from .spellings import codes_by, is_same, look, meaning, time_meant


@dataclass(frozen=True)
class FeatureType:
    """A feature's kind and, for categories, the level that each code stands for.

    Levels are in the order of their codes, which need not be sorted. Those of `Kind.CODE` are a
    `range`. The last two fields describe a column of input, and a model keeps neither.
    """

    kind: Kind
    levels: Sequence[Level] = ()
    # Whether the user made the column categorical, so that it is not mere text.
    is_declared: bool = field(default=False, compare=False)
    # All the levels of an ordered type, from the lowest, whether they occur or not.
    order: tuple[Level, ...] = field(default=(), compare=False)

    @property
    def is_categorical(self) -> bool:
        return self.kind in (Kind.CATEGORY, Kind.CODE)

    @property
    def holds_text(self) -> bool:
        return self.kind is Kind.CATEGORY and self._level_is_text == {True}

    @cached_property
    def codes(self) -> dict[Level, int]:
        return {level: code for code, level in enumerate(self.levels)}

    def code_of(self, level: Level) -> int | None:
        """The code of a level, under this name or another spelling of the same value."""
        code = self.codes.get(level)
        if code is None:
            code = self._codes_by_meaning.get(meaning(level), -1)
            if code < 0 or not is_same(self.levels[code], level):
                return None
        return code

    def lookalike(self, level: Level) -> Level | None:
        """The one level that differs from this in nothing but case, spaces or Unicode form."""
        code = self._codes_by_look.get(look(level), -1)
        return None if code < 0 else self.levels[code]

    def is_stranger(self, text: str) -> bool:
        """Whether the levels are text, and this is neither one of them nor like one."""
        return (
            True in self._level_is_text
            and look(text) not in self._codes_by_look
            and meaning(text) not in self._codes_by_meaning
        )

    @cached_property
    def has_times(self) -> bool:
        """Whether some levels are datetimes or durations."""
        return any(isinstance(level, str) and time_meant(level) for level in self.levels)

    @cached_property
    def _codes_by_meaning(self) -> dict[Hashable, int]:
        return codes_by(meaning, self.levels)

    @cached_property
    def _codes_by_look(self) -> dict[Hashable, int]:
        return codes_by(look, self.levels)

    @cached_property
    def _level_is_text(self) -> set[bool]:
        return {isinstance(level, str) for level in self.levels}

    def check_comparable(self, levels: Iterable[Level], column: str) -> None:
        """Refuses numbers for text and text for numbers, which would all count as unseen."""
        given = {isinstance(level, str) for level in levels}
        if given and self.levels and not given & self._level_is_text:
            found, known = ("text", "numbers") if True in given else ("numbers", "text")
            raise ValueError(
                f"{column} holds {found}, but the model knows its categories as {known}, "
                f"such as {self.levels[0]!r}"
            )


NUMBER = FeatureType(Kind.NUMBER)
EMPTY = FeatureType(Kind.EMPTY)


def wrong_kind(column: str, given: Kind, expected: Kind, example: Any = None) -> ValueError:
    found = "" if example is None else f"; one of them is {example!r:.60}"
    return ValueError(
        f"{column} holds {given} values, but the model expects {expected} values{found}"
    )


@dataclass(frozen=True)
class Schema:
    """The features of a model or a table.

    `types` has an entry for each feature that is not a plain number. `missing` is the value that
    stood for a missing one in training, if any but NaN did. With `xgboost_conventions`, input is
    read as XGBoost reads it: a sparse matrix's absent entries are missing, and plain numbers in a
    categorical feature are codes, not names.
    """

    features: int
    names: tuple[str, ...] | None = None
    types: Mapping[int, FeatureType] = field(default_factory=dict)
    missing: float | None = None
    xgboost_conventions: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.features <= MAX_FEATURES:
            raise ValueError(f"there must be 1 to {MAX_FEATURES:,} features, not {self.features}")
        object.__setattr__(self, "names", checked_names(self.names, self.features))
        for feature, feature_type in self.types.items():
            if not 0 <= feature < self.features:
                raise ValueError(f"there is no feature {feature} among {self.features}")
            levels = feature_type.levels
            check_categories(len(levels), self.describe(feature))
            if feature_type.kind is Kind.CATEGORY and len(set(levels)) < len(levels):
                raise ValueError(f"{self.describe(feature)} lists a category twice")

    def type_of(self, feature: int) -> FeatureType:
        return self.types.get(feature, NUMBER)

    def describe(self, feature: int) -> str:
        return describe(self.names, feature)

    @cached_property
    def categorical(self) -> list[int]:
        return sorted(feature for feature, its in self.types.items() if its.is_categorical)

    @cached_property
    def datetimes(self) -> list[int]:
        return sorted(feature for feature, its in self.types.items() if its.kind is Kind.DATETIME)

    @cached_property
    def is_plain(self) -> bool:
        """Whether an array of floats can go to the trees as it is."""
        return self.missing is None and not self.categorical

    @cached_property
    def categories(self) -> list[Sequence[Level] | None]:
        """For each feature its levels by code, or None if it is not categorical."""
        categories: list[Sequence[Level] | None] = [None] * self.features
        for feature in self.categorical:
            categories[feature] = self.types[feature].levels
        return categories

    @property
    def level_counts(self) -> list[int]:
        """For each feature its number of categories, or 0."""
        counts = [0] * self.features
        for feature in self.categorical:
            counts[feature] = len(self.types[feature].levels)
        return counts

    @property
    def feature_names(self) -> list[str] | None:
        return None if self.names is None else list(self.names)

    @property
    def feature_types(self) -> list[str] | None:
        """XGBoost's "float" or "c" for each feature; None for numbers without names."""
        if self.names is None and not self.categorical:
            return None
        return ["float" if levels is None else "c" for levels in self.categories]

    def renamed(self, names: Iterable[Any] | None) -> "Schema":
        return replace(self, names=checked_names(names, self.features))

    @staticmethod
    def merge(shards: Sequence["Schema"], base: "Schema | None" = None) -> "Schema":
        """The schema of all the shards' rows together. The codes of `base` stay as they are."""
        first = shards[0] if base is None else base
        parts = [first, *shards]
        for part in parts:
            if (part.features, part.names) != (first.features, first.names):
                raise ValueError("the partitions of the data have different columns")
        types = {
            feature: _merge_types(
                [part.type_of(feature) for part in parts],
                () if base is None else base.type_of(feature).levels,
                first.describe(feature),
            )
            for feature in sorted({feature for part in parts for feature in part.types})
        }
        return replace(
            first,
            types={feature: its for feature, its in types.items() if its != NUMBER},
            missing=next((part.missing for part in parts if part.missing is not None), None),
        )

    def encode_row(self, row: Any, doubts: list[Doubt] | None = None) -> NDArray[np.float64]:
        """One row as the trees read it: a mapping or Series by name, or a sequence by position."""
        cells = enumerate(self._values_in_order(row))
        return np.array([self.encode_cell(*cell, doubts) for cell in cells], dtype=np.float64)

    def _values_in_order(self, row: Any) -> Sequence[Any]:
        names = None
        if isinstance(row, Mapping):
            if self.names is None:
                raise ValueError("the model has no feature names, so give the row as a sequence")
            names, values = tuple(map(as_name, row)), list(row.values())
        elif isinstance(row, str | bytes) or not (
            isinstance(row, Sequence) or hasattr(row, "__array__")
        ):
            raise TypeError(f"a row is an array, a sequence or a dict, not {type(row).__name__}")
        elif len(getattr(row, "shape", (0,))) != 1:
            raise ValueError(f"a row has one dimension, but this has the shape {row.shape}")
        else:
            values = list(row)
            if hasattr(row, "keys") and list(row.keys()) != list(range(len(values))):
                names = tuple(map(as_name, row.keys()))
        order = locate(self.names, self.features, names, len(values))
        return values if order is None else [values[column] for column in order]

    def encode_cell(self, feature: int, value: Any, doubts: list[Doubt] | None = None) -> float:
        expected = self.types.get(feature, NUMBER)
        if expected is NUMBER and type(value) is float:
            return math.nan if value == self.missing else value
        if expected.kind is Kind.EMPTY or is_null(value):
            return math.nan
        kind, column = kind_of(value), self.describe(feature)
        if kind is Kind.NUMBER and self.missing is not None:
            marker = marker_in(np.asarray(value).dtype, self.missing)
            if as_number(value, column) == marker:
                return math.nan
        is_code = kind is Kind.NUMBER and self.xgboost_conventions
        if expected.kind is Kind.CATEGORY and not is_code and isinstance(value, Hashable):
            level = as_level(value)
            if (code := expected.code_of(level)) is not None:
                return code
            expected.check_comparable([level], column)
            if doubts is not None:
                doubts.append(Unseen(feature, {level: 1}, 1))
            return math.nan
        if kind is None:
            raise TypeError(f"{column} holds a {type(value).__name__}, which is not supported")
        if isinstance(value, str) and expected.kind in TIME_UNITS:
            return seconds_in(value, expected.kind, column)
        if kind not in (Kind.NUMBER, expected.kind):
            raise wrong_kind(column, kind, expected.kind, value)
        number = as_number(value, column)
        stands_for_date = kind is Kind.NUMBER and expected.kind is Kind.DATETIME
        if stands_for_date and doubts is not None and is_odd_date(number):
            doubts.append(OddDate(feature, number))
        return number

    def to_json(self) -> dict[str, Any]:
        """Plain data that `json.dumps` takes with `allow_nan=False`."""
        missing = self.missing
        return {
            "features": self.features,
            "names": self.feature_names,
            "types": [_type_to_json(*entry) for entry in sorted(self.types.items())],
            "missing": str(missing) if missing in (math.inf, -math.inf) else missing,
            "xgboost_conventions": self.xgboost_conventions,
        }

    @staticmethod
    def from_json(document: Any) -> "Schema":
        """The inverse of `to_json`. Anything else raises ValueError."""
        names = _member(document, "names", list, type(None))
        if names is not None and any(type(name) is not str for name in names):
            raise ValueError("the schema's feature names must be text")
        entries = _member(document, "types", list)
        types = {_member(entry, "feature", int): _type_from_json(entry) for entry in entries}
        if len(types) < len(entries):
            raise ValueError("the schema describes a feature twice")
        missing = _member(document, "missing", float, int, str, type(None))
        if missing != missing or (isinstance(missing, str) and missing not in ("inf", "-inf")):
            raise ValueError("the schema's 'missing' must be a number")
        _refuse_other_keys(document, Schema(1).to_json())
        return Schema(
            features=_member(document, "features", int),
            names=names,
            types=types,
            missing=None if missing is None else as_number(missing, "the schema's 'missing'"),
            xgboost_conventions=_member(document, "xgboost_conventions", bool),
        )


def _merge_types(types: list[FeatureType], fixed: Sequence[Level], column: str) -> FeatureType:
    kinds = sorted({its.kind for its in types} - {Kind.EMPTY})
    if len(kinds) > 1:
        raise ValueError(f"{column} holds {kinds[0]} values in one part and {kinds[1]} in another")
    if kinds == [Kind.CODE]:
        return FeatureType(Kind.CODE, range(max(len(its.levels) for its in types)))
    added = {level for its in types for level in its.levels}.difference(fixed)
    return FeatureType(kinds[0], (*fixed, *sort_levels(added))) if kinds else EMPTY


def _type_to_json(feature: int, feature_type: FeatureType) -> dict[str, Any]:
    entry: dict[str, Any] = {"feature": feature, "kind": feature_type.kind.value}
    if feature_type.kind is Kind.CATEGORY:
        entry["levels"] = list(feature_type.levels)
    elif feature_type.kind is Kind.CODE:
        entry["count"] = len(feature_type.levels)
    return entry


def _type_from_json(entry: Any) -> FeatureType:
    name = _member(entry, "kind", str)
    if name not in set(Kind) - {Kind.NUMBER}:
        raise ValueError(f"the schema has an unknown kind of feature, {name[:40]!r}")
    kind = Kind(name)
    _refuse_other_keys(entry, _type_to_json(0, FeatureType(kind)))
    if kind is Kind.CODE:
        count = _member(entry, "count", int)
        if count < 0:
            raise ValueError("the schema has a negative count of categories")
        check_categories(count, "a feature of the schema")
        return FeatureType(kind, range(count))
    levels = tuple(_member(entry, "levels", list)) if kind is Kind.CATEGORY else ()
    for level in levels:
        if not (type(level) in (str, int) or (type(level) is float and math.isfinite(level))):
            raise ValueError("the schema's categories must be text or finite numbers")
    return FeatureType(kind, levels)


def _refuse_other_keys(document: dict[str, Any], known: Mapping[str, Any]) -> None:
    for key in document:
        if key not in known:
            raise ValueError(f"the schema has the unknown key {key!r:.40}")


def _member(document: Any, key: str, *types: type) -> Any:
    if not isinstance(document, dict) or key not in document:
        raise ValueError(f"the schema lacks {key!r}")
    if type(document[key]) not in types:
        raise ValueError(f"the schema's {key!r} cannot be a {type(document[key]).__name__}")
    return document[key]
