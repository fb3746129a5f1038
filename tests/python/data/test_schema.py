import copy
import datetime as dt
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal
from scipy import sparse

from exactgbm._api.dmatrix import DMatrix, dataset_of
from exactgbm._data.schema import FeatureType, Kind, Schema
from input_cells import schema_of, seen_by

FRAME = pd.DataFrame(
    {
        "n": [None, 1.5, 2.5, 3.5],
        "g": ["ü", "b", "a", None],
        "k": pd.Categorical([2**70, 0.5, "x", 3]),
        "t": pd.to_datetime(["2020-01-01", None, None, "2021-01-01"]),
        "none": None,
    }
)
IMPORTED = Schema(
    2,
    ("named", "coded"),
    {0: FeatureType(Kind.CATEGORY, ("z", "a")), 1: FeatureType(Kind.CODE, range(3))},
    xgboost_conventions=True,
)


@pytest.mark.parametrize(
    "schema", [Schema(3), schema_of(FRAME, missing=-999), Schema(1, missing=-inf), IMPORTED]
)
def test_json_gives_the_same_schema_back(schema):
    text = json.dumps(schema.to_json(), allow_nan=False)
    loaded = Schema.from_json(json.loads(text))
    assert loaded == schema
    assert json.dumps(loaded.to_json()) == text


def paths(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from paths(node[key], (*path, key))


def with_value(document, path, value):
    root = node = [copy.deepcopy(document)]
    *parents, last = (0, *path)
    for key in parents:
        node = node[key]
    node[last] = value
    return root[0]


@pytest.mark.parametrize("schema", [schema_of(FRAME), IMPORTED])
def test_damaged_json_is_refused_or_gives_a_sound_schema(schema):
    document, refused = schema.to_json(), 0
    for path in paths(document):
        for junk in (None, True, -1, 10**400, 0.5, nan, inf, "x", [], [[]], {}):
            try:
                loaded = Schema.from_json(with_value(document, path, junk))
            except ValueError:
                refused += 1
                continue
            assert Schema.from_json(json.loads(json.dumps(loaded.to_json(), allow_nan=False)))
            assert len(loaded.level_counts) == schema.features
    assert refused > 100


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["features"], 2**31, "features"),
        (["names"], ["a", "a"], "unique"),
        (["types", 0, "levels"], [1, 1.0], "lists a category twice"),
        (["types", 0, "feature"], 1, "describes a feature twice"),
        (["types", 0, "feature"], 2, "no feature 2"),
        (["types", 1, "count"], 2**24, "the limit is"),
    ],
)
def test_inconsistent_json_is_refused(path, value, message):
    with pytest.raises(ValueError, match=message):
        Schema.from_json(with_value(IMPORTED.to_json(), path, value))


def test_shards_merge_to_the_schema_of_the_whole():
    weight = np.array([1, 1, 0, 1])
    whole = schema_of(FRAME, weight=weight)
    assert whole.categories[1] == ("b", "ü")
    for cut in range(5):
        parts = [schema_of(FRAME[rows], weight=weight[rows]) for rows in np.s_[:cut, cut:]]
        assert Schema.merge(parts) == Schema.merge(parts[::-1]) == whole


def test_shards_that_disagree_are_refused():
    text, numbers = (schema_of(pd.DataFrame({"x": [value]})) for value in ("a", 1))
    with pytest.raises(ValueError, match="'x' holds category values in one part and number"):
        Schema.merge([text, numbers])
    with pytest.raises(ValueError, match="different columns"):
        Schema.merge([text, text.renamed(["y"])])


def test_continued_training_appends_levels_and_keeps_the_old_codes():
    old = schema_of(pd.DataFrame({"g": ["m", "x"], "n": [1, 2], "later": None}))
    data = pd.DataFrame({"later": ["q"] * 4, "n": nan, "g": ["z", "x", "a", "b"]})
    new = dataset_of(DMatrix(data, weight=[1, 1, 1, 0])).training_schema(old)
    assert new.names == old.names
    assert new.categories == [("m", "x", "a", "z"), None, ("q",)]
    assert new.type_of(1).kind == "number"
    shards = [dataset_of(DMatrix(data[rows])).training_schema(old) for rows in np.s_[:1, 1:3]]
    assert Schema.merge(shards, old) == new


def test_an_imported_model_reads_names_by_name_and_numbers_as_codes():
    data = pd.DataFrame({"coded": pd.Categorical(["p", "q"], ["r", "q", "p"]), "named": ["a", "z"]})
    assert_array_equal(seen_by(IMPORTED, data), [[1, 2], [0, 1]])
    enum = pl.Series(["p", "q"], dtype=pl.Enum(["r", "q", "p"]))
    assert_array_equal(seen_by(IMPORTED, pl.DataFrame({"named": [1, 0], "coded": enum}))[0], [1, 2])
    codes = np.array([[1, 7], [5, -1]])
    assert_array_equal(seen_by(IMPORTED, codes), codes)
    assert_array_equal(seen_by(IMPORTED, codes, feature_types=["c", "c"]), codes)
    assert_array_equal(IMPORTED.encode_row(["a", 7]), [1, 7])
    with pytest.raises(ValueError, match="no names for the categories of column 'coded'"):
        seen_by(IMPORTED, data.astype(str))


@pytest.mark.parametrize("types", [None, ["c", "c"]])
def test_an_imported_model_takes_absent_entries_for_missing(types):
    matrix = sparse.csr_array(([0.0, 2.0, 1.0], [0, 1, 0], [0, 1, 2, 3]), (3, 2))
    expected = [[0, nan], [nan, 2], [1, nan]]
    assert_array_equal(seen_by(IMPORTED, matrix, feature_types=types), expected)
    with pytest.raises(ValueError, match="no negative codes"):
        seen_by(IMPORTED, -matrix, feature_types=["c", "c"])


def test_training_on_from_an_imported_model_checks_the_codes():
    assert dataset_of(DMatrix([[1, 9]])).training_schema(IMPORTED).level_counts == [2, 10]
    for row in ([2, 0], [0, -1], [0, 0.5]):
        with pytest.raises(ValueError, match="must hold category codes from 0 to"):
            dataset_of(DMatrix([row])).training_schema(IMPORTED)


def test_a_row_is_encoded_as_in_a_batch():
    schema = schema_of(FRAME, missing=2.5)
    for at, expected in enumerate(seen_by(schema, FRAME)):
        row = FRAME.iloc[at]
        for form in (row, row[::-1], {**row[::-1], "extra": []}, list(row), row.to_numpy()):
            assert_array_equal(schema.encode_row(form), expected)
    unseen = {"n": pd.NA, "g": "new", "k": 4, "t": dt.date(1970, 1, 2), "none": "anything"}
    assert_array_equal(schema.encode_row(unseen), [nan, nan, nan, 86400, nan])


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ({"a": 1}, ValueError, "lacks columns .* 'b'"),
        ([1], ValueError, "has 2 features, but the data has 1"),
        (np.ones((1, 2)), ValueError, "one dimension"),
        ("ab", TypeError, "not str"),
        (3, TypeError, "not int"),
        ([[1], 2], TypeError, "column 'a' holds a list"),
        ([1, [2]], TypeError, "column 'b' holds a list"),
    ],
)
def test_bad_rows_are_refused(row, error, message):
    with pytest.raises(error, match=message):
        Schema(2, ("a", "b"), {0: FeatureType(Kind.CATEGORY, (1, "x"))}).encode_row(row)
