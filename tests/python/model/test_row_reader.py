"""predict_row reads common rows in Cython. It must agree with Schema.encode_row on all rows."""

import datetime as dt
from itertools import product

import numpy as np
import pandas as pd
import pytest

from exactgbm._data.scalars import Kind
from exactgbm._data.schema import FeatureType, Schema
from exactgbm._model.row import RowPredictor
from random_forests import make_forest, make_tree

TYPES = {
    "number": {},
    "text": {1: FeatureType(Kind.CATEGORY, ("é", "1", "inf"))},
    "numeric levels": {1: FeatureType(Kind.CATEGORY, (2, 0.5, 1, -999.9, 2**53 + 1))},
    "codes": {1: FeatureType(Kind.CODE, range(3))},
    "datetime": {1: FeatureType(Kind.DATETIME)},
}
NUMBERS = [0, -1, 1, 2, 0.5, 1.0, -999.9, np.nan, np.inf, True, 2**53 + 1, 2**70]
CELLS = [*NUMBERS, 10**400, None, pd.NA, "é", "1", "unseen", np.str_("é"), [1], dt.date(1970, 1, 2)]
CELLS += ["É ", "b'1'", "2024-03-01", 1709251200000]
CELLS += [np.float64(0.5), np.float32(-999.9), np.int64(2)]


def rows():
    for cell in CELLS:
        yield from ([0.5, cell], (cell, None), {"b": cell, "a": 1}, {"a": 1, "b": cell, "c": 0})
    for number, dtype in product(NUMBERS, ["f4", "f8", ">f8", object]):
        yield np.array([number, 7, number], dtype)[::2]
    yield from ([1], [1] * 3, {"a": 1}, "ab", None, np.ones(3), np.ones((1, 2)), np.array(1.0))
    yield from (np.ones(2, int), np.ma.masked_all(2), np.ones(2, "M8[s]"), pd.Series([1, 2]))


def outcome(function, row):
    try:
        return function(row).tolist()
    except (TypeError, ValueError) as error:
        return repr(error)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("names", [None, ("a", "b")])
@pytest.mark.parametrize("missing", [None, -999.9, 1.0])
@pytest.mark.parametrize("imported", [False, True])
def test_rows_are_read_as_the_schema_reads_them(kind, names, missing, imported):
    # Each output is one comparison, so together they tell the values apart.
    thresholds = [-np.inf, -999.9, -1, 0, 0.5, 1, 2, 3, 4, 5, 2.0**53, 2.0**70, np.inf]
    trees = []
    for feature, threshold in product(range(2), thresholds):
        split = {"left": 1, "feature": feature, "threshold": threshold, "missing_left": True}
        trees.append(make_tree([split, {}, {"value": 1.0}], 2, output=len(trees)))
    forest, schema = (
        make_forest(trees, 2, len(trees)),
        Schema(2, names, TYPES[kind], missing, imported),
    )
    predict = RowPredictor(forest, 0, len(trees), [0.0] * len(trees), None, schema)

    def expected(row):
        return np.greater_equal.outer(schema.encode_row(row), thresholds).ravel()

    for row in rows():
        assert outcome(predict, row) == outcome(expected, row), row
