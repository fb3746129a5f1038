"""pandas, polars and Arrow tables.

narwhals reads all three. What it has no view of is read from the library itself: pandas' headers
and object columns, and the dictionaries of pandas and Arrow.
"""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies

from .columns import (
    Column,
    category_column,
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
    arrow = dependencies.get_pyarrow()
    if arrow is not None and isinstance(data, arrow.Table | arrow.RecordBatch):
        return Frame(tuple(data.column_names), arrow.table(data).columns, len(data))
    if arrow is not None and isinstance(data, arrow.Array | arrow.ChunkedArray):
        return Frame(None, arrow.table([data], names=[""]).columns, len(data))
    return None


def _pandas_column(series: Any, name: str, categorical: bool) -> Column:
    pandas, dtype = dependencies.get_pandas(), series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        values = series.array
        return category_column(values.codes, values.categories.tolist(), name, is_own=True)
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
    if arrow.types.is_string_view(chunks.type):
        chunks = chunks.cast(arrow.large_string())
    if not arrow.types.is_dictionary(chunks.type):
        return _narwhals_column(chunks, name, categorical)
    if any(chunk.dictionary.null_count for chunk in chunks.chunks):  # Arrow cannot unify these
        chunks = chunks.cast(chunks.type.value_type).dictionary_encode()
    # The dictionaries of all chunks together may outgrow a narrow index.
    wide = arrow.dictionary(arrow.int64(), chunks.type.value_type)
    whole = chunks.cast(wide).combine_chunks()
    codes = whole.indices.fill_null(-1).to_numpy()
    return category_column(codes, whole.dictionary.to_pylist(), name, is_own=True)


def _narwhals_column(native: Any, name: str, categorical: bool) -> Column:
    series = nw.from_native(native, series_only=True)
    dtype, null_count = series.dtype, series.null_count()
    if null_count == len(series):
        return empty_column(len(series))
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _text_column(series, name)
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        return _decimal_column(series, name, categorical)
    if dtype in (nw.Time, nw.Object):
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
    return category_column(codes.fill_null(-1).to_numpy(), levels, name, is_own=is_own)
