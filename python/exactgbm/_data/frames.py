"""pandas, polars and Arrow tables, and lists of dicts.

narwhals reads all three. What it has no view of is read from the library itself: pandas' headers
and object columns, and the dictionaries and time zones of pandas and Arrow.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies

from .columns import (
    Column,
    category_column,
    declared,
    empty_column,
    numpy_column,
    time_column,
    warn_if_merged,
)
from .names import as_name


@dataclass(frozen=True)
class Frame:
    """Columns that are converted only on request, so that unused ones may be of any type."""

    names: tuple[str, ...] | None
    series: list[Any]
    rows: int

    def column(self, position: int, name: str, *, categorical: bool = False) -> Column:
        series = self.series[position]
        if isinstance(series, np.ndarray):
            return numpy_column(series, name, categorical=categorical)
        if dependencies.is_pandas_series(series):
            return _pandas_column(series, name, categorical)
        if dependencies.is_pyarrow_chunked_array(series):
            return _arrow_column(series, name, categorical)
        return _narwhals_column(series, name, categorical)


def as_frame(data: Any) -> Frame | None:
    """A frame for a table or a single series; None for anything else."""
    if dependencies.is_pandas_dataframe(data):
        series = [column for _, column in data.items()]
        return Frame(tuple(map(as_name, data.columns)), series, len(data))
    if dependencies.is_polars_dataframe(data):
        return Frame(tuple(data.columns), data.get_columns(), len(data))
    if dependencies.is_pandas_series(data) or dependencies.is_polars_series(data):
        return Frame(None if data.name in (None, "") else (as_name(data.name),), [data], len(data))
    if dependencies.is_polars_lazyframe(data):
        raise TypeError("a polars LazyFrame holds no data yet; call its collect() first")
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return _from_records(data)
    arrow = dependencies.get_pyarrow()
    if arrow is not None and isinstance(data, arrow.Table | arrow.RecordBatch):
        return Frame(tuple(data.column_names), arrow.table(data).columns, len(data))
    if arrow is not None and isinstance(data, arrow.Array | arrow.ChunkedArray):
        return Frame(None, arrow.table([data], names=[""]).columns, len(data))
    return None


def _from_records(rows: Sequence[Any]) -> Frame:
    """A key that a row lacks is missing there, as it is in a frame made of these rows."""
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        raise TypeError("if one row of a list is a dict, all of them must be")
    keys = dict.fromkeys(itertools.chain.from_iterable(rows))
    series = [np.fromiter(map(methodcaller("get", key), rows), object, len(rows)) for key in keys]
    return Frame(tuple(map(as_name, keys)), series, len(rows))


def _pandas_column(series: Any, name: str, categorical: bool) -> Column:
    pandas, dtype = dependencies.get_pandas(), series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        levels = dtype.categories.tolist()
        column = category_column(series.array.codes, levels, name, is_own=True)
        return declared(column, levels if dtype.ordered else ())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return time_column(series.array.tz_convert(None).to_numpy(), None, name)
    if isinstance(dtype, pandas.ArrowDtype):
        return _arrow_column(series.array.__arrow_array__(), name, categorical)
    if isinstance(dtype, np.dtype | pandas.SparseDtype) and dtype.kind != "O":
        return numpy_column(series.to_numpy(), name)
    if dtype.kind != "O":
        return _narwhals_column(series, name, categorical)
    if isinstance(dtype, pandas.StringDtype) and dtype.storage != "python":
        codes, distinct = series.factorize()
        return category_column(codes, distinct.tolist(), name)
    return numpy_column(np.asarray(series, dtype=object), name, categorical=categorical)


def _arrow_column(chunks: Any, name: str, categorical: bool) -> Column:
    arrow = dependencies.get_pyarrow()
    if arrow.types.is_null(chunks.type):
        return empty_column(len(chunks))
    if arrow.types.is_float16(chunks.type):
        return Column(chunks.to_numpy())
    if arrow.types.is_decimal(chunks.type):  # narwhals knows only one of the four widths
        return _decimal_column(nw.from_native(chunks, series_only=True), name, categorical)
    if arrow.types.is_date64(chunks.type):
        chunks = chunks.cast(arrow.timestamp("ms"))
    if arrow.types.is_timestamp(chunks.type):  # the values are in UTC, whatever the zone's name
        chunks = chunks.cast(arrow.timestamp(chunks.type.unit))
    if str(chunks.type) == "string_view":  # older releases of pyarrow have no test for it
        chunks = chunks.cast(arrow.large_string())
    if _is_from_pandas(chunks.type):
        return numpy_column(np.array(_objects(chunks), object), name, categorical=categorical)
    if not arrow.types.is_dictionary(chunks.type):
        return _narwhals_column(chunks, name, categorical)
    has_nulls = any(chunk.dictionary.null_count for chunk in chunks.chunks)
    if not (chunks.type.ordered or has_nulls or _is_from_pandas(chunks.type.value_type)):
        # Arrow is faster at this. All the dictionaries together may outgrow a narrow index.
        wide = arrow.dictionary(arrow.int64(), chunks.type.value_type)
        chunks = chunks.cast(wide).unify_dictionaries()
    return _dictionary_column(chunks, name)


def _dictionary_column(chunks: Any, name: str) -> Column:
    """Each chunk may have a dictionary of its own."""
    places: dict[Any, int] = {}
    codes, orders, previous = [np.empty(0, np.int32)], [], None
    for chunk in chunks.chunks:
        if previous is None or not chunk.dictionary.equals(previous):
            previous, levels = chunk.dictionary, _objects(chunk.dictionary)
            try:
                own = [places.setdefault(level, len(places)) for level in levels]
            except TypeError as error:
                raise TypeError(f"{name} must hold single values: {error}") from None
            recoded = np.array([*own, -1], np.int32)
            orders.append(own)
        codes.append(recoded[chunk.indices.cast("int64").fill_null(-1).to_numpy()])
    column = category_column(np.concatenate(codes), list(places), name, is_own=True)
    # Dictionaries that differ tell the order only if one of them has all the levels.
    whole = max(orders, key=len, default=[])
    rank = {place: at for at, place in enumerate(whole)}
    is_ordered = chunks.type.ordered and len(rank) == len(places)
    if not is_ordered or any(own != sorted(own, key=rank.__getitem__) for own in orders):
        return declared(column)
    return declared(column, list(map(list(places).__getitem__, whole)))


def _is_from_pandas(arrow_type: Any) -> bool:
    return getattr(arrow_type, "extension_name", "") in ("pandas.interval", "pandas.period")


def _objects(array: Any) -> list[Any]:
    """Arrow itself would give a dict for an interval, and a number for a period."""
    if _is_from_pandas(array.type):
        return list(array.type.to_pandas_dtype().__from_arrow__(array))
    return array.to_pylist()


def _narwhals_column(native: Any, name: str, categorical: bool) -> Column:
    series = nw.from_native(native, series_only=True)
    dtype, null_count = series.dtype, series.null_count()
    if null_count == len(series):
        return empty_column(len(series))
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _text_column(series, name)
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        return _decimal_column(series, name, categorical)
    if dtype in (nw.Time, nw.Object) or (categorical and dtype == nw.Binary):
        objects = np.fromiter(series.to_list(), object, len(series))
        return numpy_column(objects, name, categorical=categorical)
    if dtype.is_temporal():
        if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return time_column(series.to_numpy(), None, name)
    if not dtype.is_numeric() and dtype != nw.Boolean:
        raise TypeError(f"{name} has the type {dtype}, which is not supported")
    if not null_count:
        return Column(series.to_numpy())
    filled = series.fill_null(False if dtype == nw.Boolean else 0)
    return Column(filled.to_numpy(), series.is_null().to_numpy())


def _decimal_column(series: nw.Series[Any], name: str, categorical: bool) -> Column:
    if categorical:
        return numpy_column(np.array(series.to_list(), dtype=object), name, categorical=True)
    # Parsing rounds correctly, so every library gives the same float. A direct cast need not.
    text = series.cast(nw.String)
    floats = text.cast(nw.Float64).to_numpy()
    warn_if_merged(text.drop_nulls().n_unique(), floats, name)
    return Column(floats)


def _text_column(series: nw.Series[Any], name: str) -> Column:
    dtype, text = series.dtype, series.cast(nw.String)
    is_own = isinstance(dtype, nw.Enum)
    if isinstance(dtype, nw.Enum):
        levels = list(dtype.categories)
    else:
        levels = text.unique().drop_nulls().to_list()
    codes = text.replace_strict(levels, list(range(len(levels))), return_dtype=nw.Int32)
    column = category_column(codes.fill_null(-1).to_numpy(), levels, name, is_own=is_own)
    return column if dtype == nw.String else declared(column, levels if is_own else ())
