"""A dataset as built-in values and arrays, so that a pickle names none of the private classes.

People keep pickles. Add keys here, with a default for the states that lack them, and drop none.
"""

from typing import Any

from .dataset import Dataset
from .dense import Columnar, Dense
from .features import Cells, Features
from .scalars import Kind
from .schema import FeatureType, Schema
from .sparse import Sparse
from .targets import Targets

_SCHEMA_FIELDS = ("features", "names", "missing", "xgboost_conventions")
_TARGET_FIELDS = (
    *("rows", "label", "weight", "lower", "upper"),
    *("group_starts", "base_margin", "row_numbers"),
)


def to_plain(dataset: Dataset) -> dict[str, Any]:
    """The arrays are shared, not copied."""
    cells, schema = dataset.features.cells, dataset.features.schema
    return {
        "cells": cells.matrix if isinstance(cells, Sparse) else cells.values,
        "absent": cells.absent if isinstance(cells, Sparse) else None,
        "schema": {name: getattr(schema, name) for name in _SCHEMA_FIELDS},
        "types": {feature: (its.kind.value, its.levels) for feature, its in schema.types.items()},
        "orders": {feature: its.order for feature, its in schema.types.items() if its.order},
        "own_codes": dataset.features.own_codes,
        "feature_weights": dataset.features.weights,
        "is_open_ended": dataset.features.is_open_ended,
        "targets": {name: getattr(dataset.targets, name) for name in _TARGET_FIELDS},
        "declared_types": dataset.declared_types,
    }


def from_plain(plain: dict[str, Any]) -> Dataset:
    values, absent = plain["cells"], plain["absent"]
    cells: Cells
    if absent is not None:
        cells = Sparse(values, absent)
    else:
        cells = Columnar(values) if isinstance(values, tuple) else Dense(values)
    types = {
        at: FeatureType(Kind(kind), levels, order=plain.get("orders", {}).get(at, ()))
        for at, (kind, levels) in plain["types"].items()
    }
    features = Features(
        cells,
        Schema(types=types, **plain["schema"]),
        plain["own_codes"],
        weights=plain.get("feature_weights", ()),
        is_open_ended=plain.get("is_open_ended", False),
    )
    return Dataset(features, Targets(**plain["targets"]), plain["declared_types"])
