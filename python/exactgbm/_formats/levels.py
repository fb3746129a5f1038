"""The names of categories in files. They are training data, so a file holds only what it needs."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from .. import _core
from .._data.scalars import Kind, Level
from .._data.schema import Schema
from .._data.spellings import PRINTED_BYTES

# What a column of levels must be fed as, where float64 cannot hold them.
WIDE_TYPES = ("int64", "text")
# So few names are labels rather than records. They stay even if no split uses them, since XGBoost
# refuses a frame unless it has the names of every categorical column.
FEW_LEVELS = 32


def unused_named(schema: Schema, trees: list[_core.Tree]) -> list[int]:
    """Return the features whose categories have names that none of the trees needs.

    An imported model has none: it takes codes too, which only the names give a meaning.
    """
    named = {at for at in schema.categorical if schema.types[at].kind is Kind.CATEGORY}
    if not named or schema.xgboost_conventions:
        return []
    return sorted(named - _core.split_features(trees))


def without_levels(schema: Schema, features: list[int]) -> Schema:
    """Further training finds the levels again, in the same order."""
    emptied = {feature: replace(schema.types[feature], levels=()) for feature in features}
    return replace(schema, types={**schema.types, **emptied}) if emptied else schema


def wide_type(levels: Sequence[Level]) -> str | None:
    """Return one of `WIDE_TYPES`, or None if float64 holds the levels."""
    if all(not isinstance(level, str) and abs(level) <= 2**53 for level in levels):
        return None
    return "int64" if are_int64(levels) else "text"


def are_int64(levels: Sequence[Level]) -> bool:
    return all(isinstance(level, int) and -(2**63) <= level < 2**63 for level in levels)


def are_utf8(levels: Sequence[Level]) -> bool:
    return all(isinstance(level, str) and is_utf8(level) for level in levels)


def is_utf8(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def as_bytes(levels: Sequence[Level]) -> list[bytes] | None:
    """Return the values of a column of bytes, whose levels are named as Python prints them."""
    if levels and all(isinstance(x, str) and PRINTED_BYTES.fullmatch(x) for x in levels):
        return [ast.literal_eval(str(level)) for level in levels]
    return None
