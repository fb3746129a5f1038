"""Reads any supported input into `Features`."""

import os
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import check_shape
from .._basics.type_name import type_name
from .columns import Column, as_categories, check_rounding, may_round, numpy_column, without_marker
from .dense import Dense, column_by_column, is_table
from .doubts import Doubt
from .features import Cells, Features
from .frames import Frame, as_frame
from .names import checked_names, describe, locate
from .scalars import Kind
from .schema import NUMBER, FeatureType, Schema
from .shrinkable import Shrinkable
from .sparse import Sparse, is_sparse

_NUMERIC_TYPES = ("q", "float", "int", "i")


class _Use(Enum):
    COPY = auto()
    BORROW = auto()
    PREDICT = auto()  # dense cells are one new array, and sparse ones may be the caller's


def read_features(
    data: Any, marker: float | None, names: Any, types: Any, nthread: int, *, copy: bool = True
) -> Features:
    """The input, with the names and the XGBoost feature types that the caller gave.

    Without `copy`, it looks into whichever of the input's dense arrays need no conversion.
    """
    source = _open(data)
    rows, width = _shape(source)
    check_shape(rows, width)
    if names is None and isinstance(source, Frame):
        names = source.names
    types = checked_types(types, width)
    categorical = {feature for feature, its in enumerate(types or ()) if its == "c"}
    schema = Schema(width, checked_names(names, width), missing=marker)
    features = _read(source, schema, categorical, _Use.COPY if copy else _Use.BORROW, nthread)
    check_declared_types(features, types)
    return features


def read_for_model(
    data: Any,
    model: Schema,
    marker: float | None,
    *,
    validate: bool,
    doubts: list[Doubt] | None = None,
) -> Cells:
    """The input with the model's features and codes. A sparse result may share its memory."""
    source = _open(data, width_if_empty=model.features)
    rows, width = _shape(source)
    given = source.names if isinstance(source, Frame) else None
    order = locate(model.names, model.features, given, width, validate=validate)
    check_shape(rows, model.features)
    if isinstance(source, Frame) and order is not None:
        source = Frame(model.names, [source.series[column] for column in order], rows)
    by_name = () if model.xgboost_conventions else set(model.categorical)
    schema = Schema(model.features, None if given is None else model.names, missing=marker)
    features = _read(source, schema, by_name, _Use.PREDICT)
    return features.aligned(model).recoded(model, reuse=True, doubts=doubts)


def checked_types(types: Any, features: int) -> list[str] | None:
    if types is None:
        return None
    if not isinstance(types, Collection) or isinstance(types, Mapping | Set):
        raise TypeError(f"feature_types must be a list, not {type(types).__name__}")
    types = [types] * features if isinstance(types, str) else list(types)
    if len(types) != features:
        raise ValueError(f"there are {len(types)} feature types for {features} features")
    for feature, name in enumerate(types):
        if not isinstance(name, str) or name not in ("c", *_NUMERIC_TYPES):
            raise ValueError(
                f"the type of feature {feature} must be 'c' (categorical) or one of "
                f"{_NUMERIC_TYPES}, not {name!r}"
            )
    return [str(name) for name in types]


def check_declared_types(features: Features, types: Sequence[str] | None) -> None:
    if types is None:
        return
    for feature, found in features.schema.types.items():
        name = features.schema.describe(feature)
        if found.kind is not Kind.EMPTY and found.is_categorical != (types[feature] == "c"):
            raise ValueError(
                f"{name} holds {found.kind} values, but its feature type is {types[feature]!r}"
            )
        fraction = next((level for level in found.levels if isinstance(level, float)), None)
        if fraction is not None and feature not in features.own_codes:
            raise ValueError(f"{name} has the feature type 'c', but {fraction} is no whole number")


def retyped(features: Features, types: Sequence[str] | None) -> Features:
    """Turns numbers into categories and back, as the XGBoost feature types say."""
    schema, cells = features.schema, features.cells
    if types is None:
        return features
    changed = [
        feature
        for feature, its in enumerate(types)
        if (its == "c") != schema.type_of(feature).is_categorical
        and not any(isinstance(level, str) for level in schema.type_of(feature).levels)
    ]
    found = dict(schema.types)

    def convert(feature: int, values: NDArray[Any]) -> NDArray[Any]:
        old = found.pop(feature, NUMBER)
        if not old.is_categorical:
            column = as_categories(Column(values, type=old), schema.describe(feature))
            found[feature] = column.type
            return column.values
        numbers = np.array([*old.levels, np.nan], dtype=np.float64)
        if not np.array_equal(numbers.astype(values.dtype), numbers, equal_nan=True):
            raise ValueError(f"build a new DMatrix to read {schema.describe(feature)} as numbers")
        return numbers[np.where(np.isnan(values), -1, values).astype(np.int32)]

    if changed:
        columns = map(convert, changed, cells.columns(changed))
        cells = cells.replaced(changed, columns, reuse=False, store=features.store)
    own_codes = {feature: its for feature, its in features.own_codes.items() if feature in found}
    result = Features(cells, replace(schema, types=found), own_codes, features.store)
    check_declared_types(result, types)
    return result


def as_array(data: Any) -> NDArray[Any]:
    """Like `np.asanyarray`, but keeps a list's values where NumPy would round or print them."""
    if not isinstance(data, list | tuple):
        return data if hasattr(data, "mask") and isinstance(data, np.ndarray) else np.asarray(data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError("the rows of a list must all have the same length") from None
    if array.dtype.kind in "US" or (array.dtype == np.float64 and np.any(np.abs(array) >= 2**53)):
        array = np.array(data, dtype=object)
    if any(issubclass(kind, np.ndarray) and hasattr(kind, "mask") for kind in set(map(type, data))):
        return np.ma.array(array, mask=list(map(np.ma.getmaskarray, data)))
    return array


def _open(data: Any, width_if_empty: int = 0) -> Any:
    """A `Frame`, a SciPy matrix or a 2-D array of real numbers. Nothing large is copied yet."""
    if isinstance(data, str | os.PathLike):
        raise TypeError("data cannot be a path; read the file with pandas, polars or SciPy first")
    if (frame := as_frame(data)) is not None:
        return frame
    if not is_sparse(data):
        if not isinstance(data, list | tuple) and not hasattr(data, "__array__"):
            raise TypeError(
                "data must be an array, a list of rows, a SciPy sparse matrix, or a pandas, polars "
                f"or Arrow table, not {type_name(data)}"
            )
        data = as_array(data)
        if data.dtype.names is not None and data.ndim == 1:
            return Frame(data.dtype.names, [data[name] for name in data.dtype.names], len(data))
        if data.shape == (0,):
            data = data.reshape(0, width_if_empty)
    if data.ndim != 2:
        raise ValueError(
            f"data must have the shape (rows, features), not {data.shape}; use reshape(-1, 1) for "
            "one feature, or reshape(1, -1) for one row"
        )
    if is_sparse(data) or data.dtype.kind in "biuf":
        return data
    check_shape(*data.shape)
    return Frame(None, list(data.T), len(data))


def _shape(source: Any) -> tuple[int, int]:
    return (source.rows, len(source.series)) if isinstance(source, Frame) else source.shape


def _can_borrow(source: Any, schema: Schema) -> bool:
    is_array = isinstance(source, np.ndarray) and not hasattr(source, "mask")
    return is_array and schema.missing is None and is_table(source)


def _read(
    source: Any, schema: Schema, categorical: Collection[int], use: _Use, nthread: int = 1
) -> Features:
    """Fills in the types of `schema`. Numbers in the `categorical` features name categories."""
    types: dict[int, FeatureType] = {}
    own_codes = {}

    def finish(feature: int, column: Column) -> Column:
        name = describe(schema.names, feature)
        column = without_marker(column, schema.missing, name)
        if feature in categorical:
            column = as_categories(column, name)
        check_rounding(column, name)
        if column.type != NUMBER:
            types[feature] = column.type
        if column.own_codes is not None:
            own_codes[feature] = column.own_codes
        return column

    cells: Cells
    listed = sorted(categorical)
    if isinstance(source, Frame):
        columns = (
            finish(at, source.column(at, schema.describe(at), categorical=at in categorical))
            for at in range(schema.features)
        )
        if use is _Use.PREDICT:
            cells = Dense.from_columns(list(columns))
        else:
            cells = column_by_column(columns, copy=use is _Use.COPY)
    elif use is _Use.BORROW and _can_borrow(source, schema):
        cells = Dense(np.asarray(source).view())  # whose shape its owner cannot change
        if listed:
            pairs = zip(listed, cells.columns(listed), strict=True)
            codes = (finish(feature, Column(values)).values for feature, values in pairs)
            cells = cells.replaced(listed, codes, reuse=False)
    elif (
        use is _Use.COPY and not listed and _can_borrow(source, schema) and Shrinkable.suits(source)
    ):
        cells = Shrinkable(source, nthread)
    elif isinstance(source, np.ndarray):
        cells = Dense.from_array(source, schema.missing, nthread)
        for feature in range(schema.features) if may_round(np.asarray(source)) else listed:
            column = numpy_column(source[:, feature], schema.describe(feature))
            finish(feature, column).write(cells.values[:, feature])
    else:
        cells = Sparse.from_scipy(
            source, schema.missing, schema.names, copy=use is not _Use.PREDICT
        )
        if listed:
            pairs = zip(listed, cells.columns(listed), strict=True)
            codes = (finish(feature, Column(values)).values for feature, values in pairs)
            cells = cells.replaced(listed, codes, reuse=True)
    return Features(cells, replace(schema, types=types), own_codes)
