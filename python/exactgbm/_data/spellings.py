"""When two names stand for one level, and when they only look alike.

A level's name is what model files hold, so it stays as it is. But containers change values on the
way: `to_numpy` gives an interval float ends, and a cast makes 0.1 into 0.10000000149. A name that a
model lacks is therefore matched by its meaning.
"""

import ast
import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from .scalars import Level, parse_datetime

_INTERVAL = re.compile(r"([(\[])([^,]+), ([^,]+)([)\]])")
# As pandas and as Python print a duration or a time of day
_CLOCK = re.compile(r"(?:(-?\d{1,8}) days?,? \+?)?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
# As NumPy prints one
_TICKS = re.compile(r"(-?\d{1,19}) (week|day|hour|minute|(?:milli|micro|nano)?second)s")
_SECONDS = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
_SECONDS_OF_PART = {"millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9}
PRINTED_BYTES = re.compile(r"""b('|")(?:(?!\1)[ -\[\]-~]|\\[\\'tnr]|\\x[0-9a-f]{2})*\1""")
_FIRST_CHARACTERS = frozenset("([b-0123456789")


def meaning(level: Level) -> Hashable:
    """What all the spellings of a level share. Ordinary text means itself."""
    if isinstance(level, float):
        return _in_float32(level)
    if isinstance(level, int) or level[:1] not in _FIRST_CHARACTERS:
        return level
    if found := _INTERVAL.fullmatch(level):
        return found[1], _end(found[2]), _end(found[3]), found[4]
    if PRINTED_BYTES.fullmatch(level):
        return ast.literal_eval(level).decode(errors="surrogateescape")
    return time_meant(level) or level


def is_same(first: Level, second: Level) -> bool:
    """For names of one meaning. Two floats are one level only if either came from float32."""
    return not isinstance(first, float) or _in_float32(first) in (first, second)


def time_meant(text: str) -> tuple[str, Hashable] | None:
    if text[4:5] == "-" and (instant := parse_datetime(text)):
        return "at", instant.replace(tzinfo=instant.tzinfo or dt.UTC)
    if found := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
        return "for", round(((days * 24 + hours) * 60 + minutes) * 60 + seconds, 6)
    if found := _TICKS.fullmatch(text):
        return "for", round(int(found[1]) * (_SECONDS | _SECONDS_OF_PART)[found[2]], 6)
    return None


def _end(text: str) -> Hashable:
    try:
        number = float(text)
    except ValueError:
        return time_meant(text) or text
    return number if number.is_integer() else _in_float32(number)


def _in_float32(number: float) -> Hashable:
    rounded = float(np.float32(number)) if 1e-37 < abs(number) < 1e38 else number
    return number if rounded.is_integer() else rounded  # a fraction is never a whole number's name


def look(level: Level) -> Hashable:
    """What is left of a name without case, spaces, invisible marks and Unicode's variants."""
    if not isinstance(level, str):
        return level
    if not level.isascii():
        plain = unicodedata.normalize("NFKC", level)
        level = "".join(its for its in plain if unicodedata.category(its) != "Cf")
    return "".join(level.casefold().split())


def codes_by(key: Callable[[Level], Hashable], levels: Sequence[Level]) -> dict[Hashable, int]:
    """The code of each level under its key, or -1 for a key that several levels have."""
    codes: dict[Hashable, int] = {}
    for code, its in enumerate(map(key, levels)):
        codes[its] = -1 if its in codes else code
    return codes
