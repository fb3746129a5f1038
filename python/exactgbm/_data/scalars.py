"""What one value means: its kind, its number, its name as a category."""

import datetime as dt
import math
import numbers
import sys
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Level = str | int | float


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATETIME = "datetime"  # seconds since 1970-01-01 UTC
    DURATION = "duration"  # seconds
    CODE = "code"  # categories without names, which only imported models have
    EMPTY = "empty"  # no value was seen, so any kind may follow


# The numbers that stand for times, as messages name them.
TIME_UNITS = {Kind.DATETIME: "seconds since 1970 UTC", Kind.DURATION: "seconds"}
_EPOCH = dt.datetime(1970, 1, 1)
_TICKS_PER_SECOND = {
    unit: 1000**power for power, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
}


def is_null(value: Any) -> bool:
    if value is None or value is np.ma.masked:
        return True
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    if isinstance(value, Decimal):
        return value.is_nan()
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def kind_of(value: Any) -> Kind | None:
    """The kind of a value that is not null, or None if it cannot be a feature."""
    if isinstance(value, str):
        return Kind.CATEGORY
    if isinstance(value, dt.timedelta | dt.time | np.timedelta64):
        return Kind.DURATION
    if isinstance(value, float | int | numbers.Real | np.bool_ | Decimal):
        return Kind.NUMBER
    if isinstance(value, dt.date | np.datetime64):
        return Kind.DATETIME
    return Kind.CATEGORY if is_interval(value) else None


def is_interval(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Interval)


def parse_datetime(text: str) -> dt.datetime | None:
    """The instant that ISO 8601 text names, or None."""
    if text.isdigit() and len(text) != 8:  # Python would find a date in some counts of seconds
        return None
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        return None


def seconds_in(text: Level, kind: Kind, column: str) -> float:
    """Text for a datetime or a time of day. Only ISO 8601 leaves no doubt about day and month."""
    text = str(text).strip()
    if text in ("", "NaT"):
        return math.nan
    if kind is Kind.DATETIME and (instant := parse_datetime(text)):
        return as_number(instant, column)
    if kind is Kind.DURATION and ":" in text and (instant := parse_datetime(f"1970-01-01T{text}")):
        return as_number(instant.time(), column)
    form = "2024-03-01 or 2024-03-01T12:30:00Z" if kind is Kind.DATETIME else "12:30:00"
    raise ValueError(
        f"{column} holds the text {text!r:.60}, but the model expects {kind} values; as text, they "
        f"must have the form {form}"
    )


def as_number(value: Any, column: str) -> float:
    """A number, datetime or duration as the float that the trees compare."""
    if type(value) is dt.timedelta and abs(value.days) > 10**8:  # past NumPy's microseconds
        return value.total_seconds()
    if isinstance(value, dt.date | dt.timedelta | dt.time):
        value = _as_numpy_time(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return float(as_seconds(np.array([value]))[0])
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{column} holds a number too large for float64") from None


def _as_numpy_time(value: Any) -> Any:
    if hasattr(value, "to_numpy"):  # pandas' subclasses, which have nanoseconds
        return value.to_numpy()
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value.replace(tzinfo=None)) - _EPOCH
    elif isinstance(value, dt.datetime):
        value = value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or dt.timedelta())
    return np.timedelta64(value) if isinstance(value, dt.timedelta) else np.datetime64(value)


def as_seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Seconds for datetime64 or timedelta64 values. An instant has the same bits in any unit."""
    unit = np.datetime_data(times.dtype)[0]
    unit = unit if unit in _TICKS_PER_SECOND else "s"
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    per_second = _TICKS_PER_SECOND[unit]
    fraction = np.fmod(ticks, per_second)
    seconds: NDArray[np.float64] = (ticks - fraction) // per_second + fraction / per_second
    seconds[np.isnat(times)] = np.nan
    return seconds


def as_level(value: Any) -> Level:
    """The name of a category. 1, 1.0 and True are one name; what is no number is text."""
    if type(value) is str or type(value) is int:
        return value
    if isinstance(value, str):
        return str.__str__(value)
    kind = kind_of(value)
    if kind is Kind.NUMBER and abs(value) != math.inf:
        return int(value) if value == int(value) else float(value)
    if kind is Kind.NUMBER:
        return str(float(value))
    if kind is Kind.DURATION and not isinstance(value, dt.time):
        return _duration_name(value)
    if kind is Kind.DATETIME:  # each library prints these in a way of its own
        instant = value if isinstance(value, np.datetime64) else _as_numpy_time(value)
        if isinstance(instant, np.timedelta64):
            instant = np.datetime64(_EPOCH) + instant
        return str(np.datetime_as_string(instant, unit="auto"))
    return str(value)


def _duration_name(duration: Any) -> str:
    """As pandas prints it, whichever library it comes from."""
    if type(duration) is dt.timedelta:
        nanoseconds = duration // dt.timedelta(microseconds=1) * 1000
    else:
        ticks = duration if isinstance(duration, np.timedelta64) else duration.to_numpy()
        unit = np.datetime_data(ticks.dtype)[0]
        unit = unit if unit in _TICKS_PER_SECOND else "s"
        count = int(ticks.astype(f"m8[{unit}]").astype(np.int64))
        nanoseconds = count * 10**9 // _TICKS_PER_SECOND[unit]
    days, rest = divmod(nanoseconds, 86400 * 10**9)
    clock = dt.datetime.min + dt.timedelta(microseconds=rest // 1000)
    text = clock.time().isoformat("microseconds" if rest % 10**9 else "seconds")
    return f"{days} days {'+' * (days < 0)}{text}" + (f"{rest % 1000:03}" if rest % 1000 else "")


def time_level(seconds: float, kind: Kind) -> Level:
    """The name of a datetime or duration that has been read as seconds already."""
    whole = math.floor(seconds)
    ticks = np.timedelta64(whole * 10**6 + round((seconds - whole) * 1e6), "us")
    return as_level(np.datetime64(_EPOCH) + ticks if kind is Kind.DATETIME else ticks)


def sort_levels(levels: Iterable[Level]) -> tuple[Level, ...]:
    """Numbers by value, then text by code point."""
    distinct = set(levels)
    text = {level for level in distinct if isinstance(level, str)}
    return (*sorted(distinct - text), *sorted(text))


def as_marker(missing: Any) -> float | None:
    """The value that stands for a missing one beside NaN, from the `missing` argument."""
    if is_null(missing):
        return None
    if kind_of(missing) is not Kind.NUMBER:
        raise TypeError(f"missing must be a number, not {missing!r}")
    return as_number(missing, "missing") + 0.0


def is_marker(values: NDArray[Any], dtype: np.dtype[Any], marker: float) -> NDArray[np.bool_]:
    """Where values that were given in `dtype` are the marker."""
    # NumPy 1 would round a scalar to the type of the values, and make 1e-60 match 0.
    return values == np.array([marker_in(dtype, marker)])


def marker_in(dtype: np.dtype[Any], marker: float) -> np.float64:
    """The marker as an array of this type holds it: -999.9 is another number in float32."""
    if dtype.kind == "f" and dtype.itemsize < 8:
        with np.errstate(over="ignore", under="ignore"):
            rounded = np.float64(dtype.type(marker))
        if np.isfinite(rounded) and rounded != 0:
            return rounded
    return np.float64(marker)
