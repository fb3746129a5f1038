"""The file of `DMatrix.save_binary`: a line that names it, a line of JSON, arrays, and a CRC-32."""

import json
import math
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.limits import check_shape
from .._data.dataset import Dataset
from .._data.dense import Columnar, Dense
from .._data.features import Cells, Features
from .._data.read import checked_types
from .._data.schema import Schema
from .._data.sparse import Sparse
from .._data.targets import Targets
from .._formats.document import member, parse_json, typed
from .._params.table import BY_SPELLING

OPENING = b"exactgbm data\n"
VERSION = 1
_FLOATS, _INTEGERS = ("<f4", "<f8"), ("<i4", "<i8")
_TARGETS = ("label", "weight", "base_margin", "lower", "upper")

Arrays = dict[str, NDArray[Any]]


def write(data: Dataset) -> bytes:
    cells, schema, targets = data.features.cells, data.features.schema, data.targets
    if isinstance(cells, Sparse):
        arrays = {name: getattr(cells.matrix, name) for name in ("data", "indices", "indptr")}
    elif isinstance(cells, Columnar):
        arrays = {f"column {at}": values for at, values in enumerate(cells.values)}
    else:
        arrays = {"columns": cells.values.T}
    arrays |= {name: its.T for name in _TARGETS if (its := getattr(targets, name)) is not None}
    if targets.group_starts is not None:
        arrays["group"] = np.diff(targets.group_starts)
    head = {
        "version": VERSION,
        "rows": data.rows,
        "schema": schema.to_json(),
        "orders": [[at, its.order] for at, its in schema.types.items() if its.order],
        "own_codes": list(data.features.own_codes.items()),
        "feature_types": data.declared_types,
        "feature_weights": data.features.weights,
        "absent_is_missing": isinstance(cells, Sparse) and cells.absent != 0,
        "is_open_ended": data.features.is_open_ended,
        "arrays": [[name, its.dtype.str, its.shape] for name, its in arrays.items()],
    }
    parts = [OPENING, json.dumps(head).encode(), b"\n", *(its.tobytes() for its in arrays.values())]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return b"".join([*parts, checksum.to_bytes(4, "little")])


def read(content: bytes) -> Dataset:
    """Raises ValueError unless all is sound. It runs no code, and takes memory as the file does."""
    start = content.find(b"\n", len(OPENING)) + 1
    head = typed("its header", parse_json(content[len(OPENING) : start]), dict) if start else {}
    if (version := member(head, "version", int, VERSION)) != VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads {VERSION}; upgrade exactgbm"
        )
    body = memoryview(content)[:-4]
    if zlib.crc32(body).to_bytes(4, "little") != content[-4:]:
        raise ValueError("it is damaged or cut short: its checksum is wrong")
    try:
        return _dataset(head, _arrays(member(head, "arrays", list), body[start:]))
    except (TypeError, LookupError, OverflowError) as error:
        raise ValueError(f"its header does not describe a table: {error!r:.100}") from None


def _arrays(entries: list[Any], body: memoryview) -> Arrays:
    arrays, place = {}, 0
    for name, dtype, shape in entries:
        allowed = _INTEGERS if name in ("indices", "indptr", "group") else _FLOATS
        if (
            dtype not in allowed
            or not all(type(its) is int and its >= 0 for its in shape)
            or len(shape) > 2
        ):
            raise ValueError(f"the array {name!r:.40} has a wrong type or shape")
        arrays[name] = np.frombuffer(body, dtype, math.prod(shape), place).reshape(shape).copy()
        place += arrays[name].nbytes
    if place != len(body):
        raise ValueError("its size is not that of its arrays")
    return arrays


def _dataset(head: dict[str, Any], arrays: Arrays) -> Dataset:
    rows, schema = member(head, "rows", int), Schema.from_json(head["schema"])
    check_shape(rows, schema.features)
    types = dict(schema.types)
    for at, order in head["orders"]:
        if not set(types[at].levels) <= set(order):
            raise ValueError(f"the order of feature {at} lacks some of its levels")
        types[at] = replace(types[at], order=tuple(order))
    own_codes = {
        at: tuple(typed("a code", its, int) for its in codes) for at, codes in head["own_codes"]
    }
    if any(len(codes) != len(types[at].levels) for at, codes in own_codes.items()):
        raise ValueError("'own_codes' does not fit the levels")
    cells = _cells(arrays, rows, schema.features, member(head, "absent_is_missing", bool))
    for at, codes in zip(schema.categorical, cells.columns(schema.categorical), strict=True):
        if not np.all(np.isnan(codes) | np.isin(codes, np.arange(len(types[at].levels)))):
            raise ValueError(f"feature {at} has a code without a level")
    features = Features(
        cells,
        replace(schema, types=types),
        own_codes,
        is_open_ended=member(head, "is_open_ended", bool),
    )
    targets = Targets(rows).updated(**{name: arrays.get(name) for name in (*_TARGETS, "group")})
    dataset = Dataset(features, targets, checked_types(head["feature_types"], schema.features))
    dataset.update(None, None, BY_SPELLING["feature_weights"].convert(head["feature_weights"]))
    return dataset


def _cells(arrays: Arrays, rows: int, features: int, absent_is_missing: bool) -> Cells:
    if "indptr" in arrays:
        from scipy.sparse import csr_array

        matrix = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (rows, features))
        matrix.check_format(full_check=True)
        if np.any(np.diff(matrix.indptr) < 0):
            raise ValueError("its rows do not follow each other")
        return replace(
            Sparse.from_scipy(matrix, None, None, copy=False),
            absent=math.nan if absent_is_missing else 0.0,
        )
    if "columns" in arrays:
        if arrays["columns"].shape == (features, rows):
            return Dense(arrays["columns"].T)
    elif all(arrays[f"column {at}"].shape == (rows,) for at in range(features)):
        return Columnar(tuple(arrays[f"column {at}"] for at in range(features)))
    raise ValueError(f"its cells are not {rows} rows of {features} features")
