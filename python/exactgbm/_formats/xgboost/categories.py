"""The names of categories, which XGBoost's files hold as "cats" from 3.1 on."""

import itertools
from collections.abc import Sequence
from typing import Any

from ..._data.scalars import Kind, Level
from ..._data.schema import Schema
from ..document import member, numbers, typed

_INT64 = 15  # XGBoost's number for the type of an array


def read_levels(cats: dict[str, Any], features: int, version: tuple[int, ...]) -> dict[int, Any]:
    """Return the levels of each feature that has some, or None where the names are damaged."""
    entries = member(cats, "enc", list, [])
    if len(entries) not in (0, features):
        raise ValueError(f"'enc' has {len(entries)} entries for {features} features")
    levels = {}
    for feature, entry in enumerate(entries):
        values = numbers(typed("an entry of 'enc'", entry, dict), "values", {int})
        if offsets := numbers(entry, "offsets", {int}, []):
            levels[feature] = _read_names(offsets, values, version)
        elif values:
            levels[feature] = tuple(values)
    return levels


def _read_names(offsets: list[int], values: list[int], version: tuple[int, ...]) -> Any:
    if offsets[0] != 0 or offsets[-1] != len(values) or offsets != sorted(offsets):
        raise ValueError("'offsets' must rise from 0 to the number of values")
    text = bytes(value % 256 for value in values)
    # These releases count a pandas column's characters where they should count its bytes.
    if version < (3, 4) and not text.isascii():
        return None
    try:
        return tuple(text[begin:end].decode() for begin, end in itertools.pairwise(offsets))
    except UnicodeDecodeError:
        return None


def can_write(levels: Sequence[Level]) -> bool:
    """XGBoost names categories by text or by 64-bit integers."""
    return all(isinstance(level, str) and is_utf8(level) for level in levels) or all(
        isinstance(level, int) and -(2**63) <= level < 2**63 for level in levels
    )


def is_utf8(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def write_levels(schema: Schema) -> dict[str, Any]:
    entries: list[dict[str, Any]] = []
    ends, order = [0], []
    for feature in range(schema.features):
        its = schema.type_of(feature)
        keys: list[Any] = list(its.levels) if its.kind is Kind.CATEGORY else []
        if keys and isinstance(keys[0], int):
            entries.append({"type": _INT64, "values": keys})
        else:
            keys = [key.encode() for key in keys]
            offsets = [0, *itertools.accumulate(map(len, keys))] if keys else []
            signed_bytes = memoryview(b"".join(keys)).cast("b").tolist()
            entries.append({"offsets": offsets, "values": signed_bytes})
        order += sorted(range(len(keys)), key=keys.__getitem__)
        ends.append(len(order))
    return {"enc": entries, "feature_segments": ends, "sorted_idx": order}
