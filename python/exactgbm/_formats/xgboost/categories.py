"""The names of categories, which XGBoost's files hold as "cats" from 3.1 on."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ..._data.scalars import Level
from ..document import member, numbers, typed
from ..levels import are_int64, are_utf8, as_bytes

# XGBoost's numbers for the types of arrays. UBJSON has no wide unsigned types, so it stores their
# bits as signed ones.
_INT64 = 15
_UNSIGNED_BITS = {10: 8, 12: 16, 14: 32, 16: 64}
_SIGNED_ORDER = bytes(byte ^ 0x80 for byte in range(256))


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
            bits = _UNSIGNED_BITS.get(member(entry, "type", int, _INT64))
            levels[feature] = tuple(value % 2**bits if bits else value for value in values)
    return levels


def _read_names(offsets: list[int], values: list[int], version: tuple[int, ...]) -> Any:
    if offsets[0] != 0 or offsets[-1] != len(values) or offsets != sorted(offsets):
        raise ValueError("'offsets' must rise from 0 to the number of values")
    text = bytes(value % 256 for value in values)
    # These releases count a pandas column's characters where they should count its bytes, and
    # keep just the start of what Python prints for names that are bytes.
    if version < (3, 4) and (not text.isascii() or text.startswith((b"b'", b'b"'))):
        return None
    try:
        return tuple(text[begin:end].decode() for begin, end in itertools.pairwise(offsets))
    except UnicodeDecodeError:
        return None


def can_write(levels: Sequence[Level]) -> bool:
    """XGBoost names categories by text or by 64-bit integers."""
    return are_utf8(levels) or are_int64(levels)


def write_levels(levels: Mapping[int, Sequence[Level]], features: int) -> dict[str, Any]:
    entries: list[dict[str, Any]] = []
    ends, order = [0], []
    for feature in range(features):
        keys: list[Any] = list(levels.get(feature, ()))
        if keys and isinstance(keys[0], int):
            entries.append({"type": _INT64, "values": keys})
        else:
            keys = as_bytes(keys) or [key.encode() for key in keys]
            offsets = [0, *itertools.accumulate(map(len, keys))] if keys else []
            signed_bytes = memoryview(b"".join(keys)).cast("b").tolist()
            entries.append({"offsets": offsets, "values": signed_bytes})
            keys = [key.translate(_SIGNED_ORDER) for key in keys]  # as XGBoost compares them
        order += sorted(range(len(keys)), key=keys.__getitem__)
        ends.append(len(order))
    return {"enc": entries, "feature_segments": ends, "sorted_idx": order}
