"""One column of any type, as numbers or as category codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import check_categories
from .._basics.notices import warn
from .scalars import (
    Kind,
    as_level,
    as_number,
    as_seconds,
    is_interval,
    is_marker,
    is_null,
    kind_of,
    sort_levels,
    time_level,
)
from .schema import EMPTY, NUMBER, FeatureType


@dataclass(frozen=True)
class Column:
    """Real numbers of any dtype. A row is missing where it is NaN or `nulls` is set.

    Categories are codes into the sorted levels that occur. If the input had a dictionary of its
    own, `own_codes` has each level's place in it.
    """

    values: NDArray[Any]
    nulls: NDArray[np.bool_] | None = None
    type: FeatureType = NUMBER
    own_codes: tuple[int, ...] | None = None

    def write(self, out: NDArray[Any]) -> None:
        out[...] = self.values
        if self.nulls is not None:
            out[self.nulls] = np.nan

    def floats(self) -> NDArray[np.float64]:
        out = np.empty(len(self.values))
        self.write(out)
        return out


def fits_float32(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "f":
        return values.dtype.itemsize <= 4
    return values.dtype.itemsize <= 2 or _magnitude(values) <= 2**24


def may_round(values: NDArray[Any]) -> bool:
    """Whether float64 may be too narrow for these values."""
    if values.dtype.kind == "f":
        return values.dtype.itemsize > 8
    return values.dtype.itemsize == 8 and _magnitude(values) > 2**53


def _magnitude(integers: NDArray[Any]) -> int:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0)))


def warn_if_merged(distinct: int, floats: NDArray[Any], column: str) -> None:
    """Warns if `floats`, made from so many distinct values, has fewer."""
    left = len(np.unique(floats[~np.isnan(floats)]))
    if left < distinct:
        warn(
            f"{column} has {distinct:,} distinct values, but only {left:,} in float64, and no "
            "split can separate those that collide; subtract an offset, or make it categorical"
        )


def check_rounding(column: Column, name: str) -> None:
    if may_round(column.values):
        present = column.values if column.nulls is None else column.values[~column.nulls]
        distinct = np.unique(present[present == present])
        warn_if_merged(len(distinct), distinct.astype(np.float64), name)


def empty_column(rows: int) -> Column:
    return Column(np.broadcast_to(np.float32("nan"), rows), type=EMPTY)


def _sorted_if_plain(
    places: NDArray[np.intp], dictionary: Sequence[Any]
) -> tuple[NDArray[np.intp], tuple[Any, ...]] | None:
    """A short cut for distinct strings, or distinct integers, which are their own names."""
    values = list(map(dictionary.__getitem__, places.tolist()))
    if set(map(type, values)) not in ({str}, {int}) or len(set(values)) < len(values):
        return None
    order = sorted(range(len(values)), key=values.__getitem__)
    return places[order], tuple(map(values.__getitem__, order))


def category_column(
    codes: NDArray[Any], dictionary: Sequence[Any], name: str, *, is_own: bool = False
) -> Column:
    """From codes into a dictionary in any order, with -1 for missing."""
    used = np.zeros(len(dictionary) + 1, dtype=bool)
    used[codes] = True
    places = np.flatnonzero(used[:-1])
    check_categories(len(places), name)
    if (plain := _sorted_if_plain(places, dictionary)) is not None:
        places, levels = plain
        ranks = np.full(len(used), np.nan, dtype=np.float32)
        ranks[places] = np.arange(len(places))
        own = tuple(places.tolist()) if is_own else None
        return Column(ranks[codes], type=FeatureType(Kind.CATEGORY, levels), own_codes=own)
    named = {at: as_level(dictionary[at]) for at in places.tolist() if not is_null(dictionary[at])}
    feature_type = FeatureType(Kind.CATEGORY, sort_levels(named.values()))
    recoded = np.full(len(used), np.nan, dtype=np.float32)
    recoded[list(named)] = [feature_type.codes[level] for level in named.values()]
    own_codes = None
    if is_own:
        place_of = {level: at for at, level in named.items()}
        own_codes = tuple(place_of[level] for level in feature_type.levels)
    return Column(recoded[codes], type=feature_type, own_codes=own_codes)


def declared(column: Column, order: Sequence[Any] = ()) -> Column:
    """Marks the categories of a categorical type, which has this order if it is an ordered one."""
    levels = tuple(dict.fromkeys(as_level(value) for value in order if not is_null(value)))
    return replace(column, type=replace(column.type, is_declared=True, order=levels))


def times_as_categories(column: Column, name: str) -> Column:
    """Takes each distinct datetime or duration for a category."""
    numbered = as_categories(Column(column.values), name)
    levels = [time_level(float(its), column.type.kind) for its in numbered.type.levels]
    return category_column(np.nan_to_num(numbered.values, nan=-1).astype(np.int32), levels, name)


def as_categories(column: Column, name: str) -> Column:
    """Takes each distinct number for a category."""
    if column.type.kind is not Kind.NUMBER:
        return column
    present = column.values == column.values
    if column.nulls is not None:
        present &= ~column.nulls
    values = column.values[present]
    codes = np.full(len(present), -1, dtype=np.int32)
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if high - low < len(values) and np.all(values == (whole := values.astype(np.int32))):
        codes[present] = whole - int(low)  # small whole numbers need no sorting
        return category_column(codes, range(int(low), int(high) + 1), name)
    distinct, codes[present] = np.unique(values, return_inverse=True)
    check_categories(len(distinct), name)
    return category_column(codes, distinct.tolist(), name)


def without_marker(column: Column, marker: float | None, name: str) -> Column:
    """Makes the value `marker` missing, as a number and as the name of a category."""
    if marker is None:
        return column
    if column.type.kind is Kind.NUMBER:
        marked = is_marker(column.values, column.values.dtype, marker)
        return Column(column.values, marked if column.nulls is None else marked | column.nulls)
    if marker in column.type.order:
        column = declared(column, [level for level in column.type.order if level != marker])
    code = column.type.codes.get(marker)
    if code is None:
        return column
    codes = np.where(np.isnan(column.values) | (column.values == code), -1, column.values)
    rest = category_column(codes.astype(np.int32), column.type.levels, name)
    own = column.own_codes
    rest_type = replace(column.type, levels=rest.type.levels)
    return Column(rest.values, None, rest_type, own and own[:code] + own[code + 1 :])


def numpy_column(values: NDArray[Any], name: str, *, categorical: bool = False) -> Column:
    """From a 1-D array of any dtype, masked or not."""
    nulls = np.ma.getmaskarray(values) if hasattr(values, "mask") else None
    values = np.asarray(values)
    if values.dtype.kind in "biuf":
        return Column(values, nulls)
    if values.dtype.kind in "Mm":
        return time_column(values, nulls, name)
    if values.dtype.kind not in ("OUTS" if categorical else "OUT"):
        raise TypeError(f"{name} has the type {values.dtype}, which is not supported")
    objects = (values if nulls is None else np.where(nulls, np.array(None), values)).tolist()
    if not categorical and (floats := _plain_floats(objects)) is not None:
        return Column(floats)
    try:
        places = {value: at for at, value in enumerate(dict.fromkeys(objects))}
    except TypeError as error:
        raise TypeError(f"{name} must hold single values: {error}") from None
    codes = np.fromiter(map(places.__getitem__, objects), np.intp, len(objects))
    return _object_column(codes, list(places), name, categorical=categorical)


def _plain_floats(objects: list[Any]) -> NDArray[np.float64] | None:
    """A short cut for Python's own numbers and None, unless an integer might be rounded."""
    types = set(map(type, objects))
    if not types <= {float, int, bool, type(None)}:
        return None
    try:
        floats = np.array(objects, dtype=np.float64)
    except OverflowError:
        return None
    if np.isnan(floats).all() or (int in types and np.any(np.abs(floats) >= 2**53)):
        return None
    return floats


def time_column(times: NDArray[Any], nulls: NDArray[np.bool_] | None, name: str) -> Column:
    seconds = as_seconds(times)
    if nulls is not None:
        seconds[nulls] = np.nan
    present = ~np.isnan(seconds)
    if np.any(seconds[present] % 1):  # whole seconds are exact
        warn_if_merged(len(np.unique(times[present])), seconds, name)
    kind = Kind.DATETIME if times.dtype.kind == "M" else Kind.DURATION
    return Column(seconds, type=FeatureType(kind))


def _object_column(
    codes: NDArray[Any], distinct: Sequence[Any], name: str, *, categorical: bool
) -> Column:
    """From Python objects, given as codes into the distinct ones."""
    present = {at: value for at, value in enumerate(distinct) if not is_null(value)}
    if not present:
        return empty_column(len(codes))
    if all(map(is_interval, present.values())):
        return declared(category_column(codes, _with_whole_ends(distinct), name))
    if categorical:
        return category_column(codes, distinct, name)

    def example(at: int) -> str:
        return f"{present[at]!r:.40} in row {np.argmax(codes == at)}"

    first = {kind_of(value): at for at, value in reversed(present.items())}
    if None in first:
        found = type(present[first[None]]).__name__
        raise TypeError(f"{name} holds a {found}, which is not supported: {example(first[None])}")
    kind, *others = first
    assert kind is not None
    if others:
        examples = " and ".join(map(example, sorted(first.values())))
        raise ValueError(
            f"{name} mixes kinds of values, such as {examples}; convert it to numbers or to text"
        )
    if kind is Kind.CATEGORY:
        return category_column(codes, distinct, name)
    numbers = np.full(len(distinct), np.nan)
    numbers[list(present)] = [as_number(value, name) for value in present.values()]
    warn_if_merged(len(present), numbers, name)
    return Column(numbers[codes], type=FeatureType(kind))


def _with_whole_ends(intervals: Sequence[Any]) -> Sequence[Any]:
    """Undoes what pandas does to bands of integers that leave a categorical beside a NaN."""
    ends = [end for its in filter(is_interval, intervals) for end in (its.left, its.right)]
    if not all(isinstance(end, float) and end.is_integer() and abs(end) < 2**53 for end in ends):
        return intervals
    return [
        type(its)(int(its.left), int(its.right), its.closed) if is_interval(its) else its
        for its in intervals
    ]
