import datetime as dt
import subprocess
import sys
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from exactgbm._api.dmatrix import DMatrix, dataset_of
from exactgbm._data.read import read_for_model
from input_cells import schema_of, seen_by, stored, table_for

pytestmark = pytest.mark.filterwarnings("error")

# Early releases of polars lack this type, and those of pyarrow cannot make float16 of floats.
INT128 = [pl.Int128] if hasattr(pl, "Int128") else []
FLOAT16 = [pa.float16()] if int(pa.__version__.split(".")[0]) >= 21 else []


def frame(column):
    if isinstance(column, pd.Series):
        return column.to_frame("x")
    return column.to_frame("x") if isinstance(column, pl.Series) else pa.table({"x": column})


def everywhere(values, pandas=(), polars=(), arrow=()):
    """The values as a column of each given type, and as Python objects."""
    columns = [
        *(pd.Series(values, dtype=dtype) for dtype in (object, *pandas)),
        *(pl.Series(values, dtype=dtype) for dtype in polars),
        *(pa.array(values, dtype) for dtype in arrow),
        *(pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, dtype))) for dtype in arrow),
    ]
    return [
        pytest.param(frame(column), values, id=f"{type(column).__module__[:6]}-{at}")
        for at, column in enumerate(columns)
    ]


def check(data, values, kind, expected):
    """Frames, and rows of Python values, all read alike."""
    schema = schema_of(data)
    assert schema.type_of(0).kind == kind
    assert schema == schema_of([[value] for value in values], feature_names=["x"])
    assert_array_equal(seen_by(schema, data).ravel(), expected)
    assert_array_equal([schema.encode_row({"x": value})[0] for value in values], expected)
    assert table_for(data[:0], schema).rows == 0


@pytest.mark.parametrize(
    ("data", "values"),
    everywhere(
        ["ü", "é", None, "", "日本", "é"],
        pandas=[
            "string[python]",
            "string[pyarrow]",
            "category",
            pd.CategoricalDtype(["日本", "unused", "é", "", "ü"], ordered=True),
        ],
        polars=[pl.String, pl.Categorical, pl.Enum(["日本", "unused", "é", "", "ü"])],
        arrow=[
            pa.string(),
            pa.large_string(),
            *([pa.string_view()] if hasattr(pa, "string_view") else []),
            pa.dictionary(pa.int8(), pa.string()),
        ],
    ),
)
def test_text_is_coded_by_sorted_names(data, values):
    check(data, values, "category", [2, 1, nan, 0, 3, 1])


@pytest.mark.parametrize(
    ("data", "values"),
    [
        *everywhere([True, None, False], ["boolean"], [pl.Boolean], [pa.bool_()]),
        *everywhere([True, False], [bool], [pl.Boolean], [pa.bool_()]),
        *everywhere([3, None, 0], ["UInt8", "Sparse[float]"], [pl.Int8], [pa.uint16()]),
        *everywhere([2**53 - 1, None], ["Int64"], [pl.Int64, *INT128], [pa.int64()]),
        *everywhere([0.1, None, -np.inf], [float, "Float64"], [pl.Float64], [pa.float64()]),
        *everywhere([0.5, None, nan], ["Float32"], [pl.Float32], [pa.float32(), *FLOAT16]),
        *everywhere(
            [Decimal("0.30"), None, Decimal("-12345678901.07")],
            polars=[pl.Decimal(20, 2)],
            arrow=[pa.decimal128(20, 2), pa.decimal256(50, 9)],
        ),
    ],
)
def test_numbers_keep_their_values(data, values):
    check(data, values, "number", [nan if value is None else float(value) for value in values])


INSTANTS = [dt.datetime(2024, 3, 1, 12, 0, 0, 123000), None, dt.datetime(1969, 12, 31, 23, 59)]
IN_TOKYO = [
    value and value.replace(tzinfo=dt.UTC).astimezone(ZoneInfo("Asia/Tokyo")) for value in INSTANTS
]


@pytest.mark.parametrize(
    ("data", "values"),
    [
        *everywhere(
            INSTANTS,
            ["datetime64[ms]", "datetime64[ns]"],
            [pl.Datetime("ms"), pl.Datetime("ns")],
            [pa.timestamp("ms"), pa.timestamp("ns")],
        ),
        *everywhere(
            IN_TOKYO,
            ["datetime64[us, Asia/Tokyo]", "datetime64[ns, America/New_York]"],
            [pl.Datetime("us", "Asia/Tokyo")],
            [pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("ns", "+02:00")],
        ),
    ],
)
def test_datetimes_are_seconds_in_any_unit_or_zone(data, values):
    check(data, values, "datetime", [1709294400.123, nan, -60])


@pytest.mark.parametrize(
    ("data", "values"),
    everywhere(
        [dt.date(1970, 1, 3), None, dt.date(9999, 12, 31)],
        ["datetime64[s]"],
        [pl.Date],
        [pa.date32(), pa.date64()],
    ),
)
def test_a_date_is_its_midnight(data, values):
    check(data, values, "datetime", [172800, nan, 253402214400])


@pytest.mark.parametrize(
    ("data", "values"),
    [
        *everywhere(
            [dt.timedelta(hours=1, milliseconds=1), None],
            ["timedelta64[ms]", "timedelta64[ns]"],
            [pl.Duration("ms"), pl.Duration("ns")],
            [pa.duration("us")],
        ),
        *everywhere([dt.time(1, 0, 0, 1000), None], [], [pl.Time], [pa.time32("ms")]),
    ],
)
def test_durations_and_times_of_day_are_seconds(data, values):
    check(data, values, "duration", [3600.001, nan])


@pytest.mark.parametrize(
    ("data", "values"),
    everywhere(
        [None, None],
        [float, "Int64", "string", "category", "datetime64[ns]"],
        [pl.Null, pl.String, pl.Float64],
        [pa.null(), pa.string(), pa.dictionary(pa.int8(), pa.string())],
    ),
)
def test_a_column_of_nulls_fits_every_kind(data, values):
    check(data, values, "empty", [nan, nan])
    for value in ("a", 1.5, dt.date(2020, 1, 1)):
        other = pd.DataFrame({"x": [value]})
        assert np.isnan(seen_by(schema_of(other), data)).all()
        assert table_for(other, schema_of(data)).rows == 1


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([2**60, 2**60 + 1]),
        pd.Series([2**60, None, 2**60 + 1], dtype="Int64"),
        pl.Series([2**60, None, 2**60 + 1]),
        *(pl.Series([2**100, 2**100 + 1], dtype=dtype) for dtype in INT128),
        pa.array([2**60, None, 2**60 + 1]),
        pa.array([2**60, 2**60 + 1], pa.timestamp("ns")),
    ],
)
def test_values_that_collide_in_float64_warn_with_the_column(column):
    with pytest.warns(UserWarning, match="column 'x' has 2 distinct values, but only 1"):
        DMatrix(frame(column))


@pytest.mark.parametrize(
    ("data", "values"),
    everywhere(["a\0c", "a", "a\0b"], ["string[python]", "str"], [pl.String], [pa.string()]),
)
def test_text_is_compared_past_a_nul_character(data, values):
    check(data, values, "category", [2, 0, 1])


def test_float32_is_kept_while_every_column_fits():
    data = pd.DataFrame({"a": np.float32([0.1, 2]), "b": [1, 2], "c": ["x", "y"], "d": [True] * 2})
    assert stored(data).dtype == np.float32
    assert stored(data.assign(b=[1, 2**24 + 1])).dtype == np.float64


def test_numeric_levels_match_whatever_their_type():
    schema = schema_of(pd.DataFrame({"x": pd.Categorical([10, 9, 100])}))
    assert schema.categories == [(9, 10, 100)]
    for column in (
        pd.Series([100.0, 5.0, 9.0]),
        pd.Series([100.0, 5.0, 9.0], dtype="category"),
        pl.Series([100, 5, 9]),
        pa.array([100, 5, 9]).dictionary_encode(),
    ):
        assert_array_equal(seen_by(schema, frame(column)).ravel(), [2, nan, 0])


def test_other_levels_are_named_by_their_text():
    bins = pd.DataFrame({"x": pd.cut([1, 7], [0, 5, 10])})
    assert schema_of(bins).categories == [("(0, 5]", "(5, 10]")]
    days = [dt.date(2024, 1, 2), dt.date(2024, 1, 1)]
    for column in (pd.Series(pd.to_datetime(days), dtype="category"), pa.array(days)):
        data = frame(column if isinstance(column, pd.Series) else column.dictionary_encode())
        assert schema_of(data).categories == [("2024-01-01", "2024-01-02")]


@pytest.mark.parametrize("nulls", ["mask", "encode"])
def test_arrow_chunks_may_have_dictionaries_of_their_own(nulls):
    chunks = [pa.array(part).dictionary_encode(nulls) for part in (["b", "c"], ["a", None, "b"])]
    assert_array_equal(stored(frame(pa.chunked_array(chunks))).ravel(), [1, 2, 0, nan, 1])


def test_the_missing_marker_applies_to_numbers_and_to_numeric_levels():
    data = pd.DataFrame({"a": [-1, 2, 3], "b": pd.Categorical([5, -1, -4])})
    schema = schema_of(data, missing=-1)
    assert schema.categories == [None, (-4, 5)]
    assert_array_equal(seen_by(schema, data), [[nan, 1], [2, nan], [3, 0]])


@pytest.mark.parametrize(
    "build", [pd.DataFrame, pl.DataFrame, pa.table, pa.RecordBatch.from_pydict]
)
def test_columns_and_categories_are_matched_by_name(build):
    schema = schema_of(pd.DataFrame({"n": [1, 2], "g [<$>]": ["b", "a"]}))
    asked = build({"extra": [0, 0], "g [<$>]": ["new", "b"], "n": [5, 6]})
    assert_array_equal(seen_by(schema, asked), [[5, nan], [6, 1]])
    lacking = build({"n": [1], "h": ["a"]})
    for data in (lacking, DMatrix(lacking)):
        with pytest.raises(ValueError, match=r"lacks columns .*: 'g \[<\$>\]'"):
            table_for(data, schema)
        assert table_for(data, schema, validate_features=False).rows == 1


def test_unused_columns_may_hold_anything():
    asked = pd.DataFrame([[[1], 2, {}]], columns=["extra", "n", "extra"])
    cells = read_for_model(asked, schema_of(pd.DataFrame({"n": [1]})), None, validate=True)
    assert_array_equal(cells.values, [[2]])


def test_without_names_on_either_side_columns_are_matched_by_position():
    data = pd.DataFrame({"b": [1.0], "a": [2.0]})
    assert_array_equal(seen_by(schema_of(np.ones((1, 2))), data), [[1, 2]])
    assert_array_equal(seen_by(schema_of(data), np.array([[3, 4]])), [[3, 4]])


def test_labels_that_are_not_text_become_text():
    assert DMatrix(pd.DataFrame(np.ones((1, 2)))).feature_names == ["0", "1"]
    assert DMatrix(pd.DataFrame({("a", 1): [1], ("a", 2): [1]})).feature_names == ["a 1", "a 2"]
    assert DMatrix(pl.Series("s", [1, 2])).feature_names == ["s"]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame([[1, 2]], columns=["1", "1"]),
        pd.DataFrame([[1, 2]], columns=[1, "1"]),
        pa.table([[1], [2]], names=["1", "1"]),
    ],
)
def test_repeated_names_are_refused(data):
    with pytest.raises(ValueError, match="2 columns are named '1'"):
        DMatrix(data)
    with pytest.raises(ValueError, match="2 columns are named '1'"):
        table_for(data, schema_of([[0]], feature_names=["1"]))
    assert DMatrix(data, feature_names=["a", "b"]).num_col() == 2


@pytest.mark.parametrize(
    ("trained", "asked", "message"),
    [
        (["01", "02"], [1], "holds numbers, but the model knows its categories as text"),
        (pd.Categorical([1, 2]), ["1"], "holds text, but the model knows .* as numbers"),
        ([1.5], ["1.5"], "holds category values, but the model expects number"),
        ([1.5], [dt.date(2020, 1, 1)], "holds datetime values, but the model expects number"),
        ([dt.date(2020, 1, 1)], ["01/02/2020"], "but the model expects datetime"),
    ],
)
def test_a_column_of_another_kind_is_refused(trained, asked, message):
    schema, data = schema_of(pd.DataFrame({"x": trained})), pd.DataFrame({"x": asked})
    for action in (
        lambda: table_for(data, schema),
        lambda: table_for(DMatrix(data), schema),
        lambda: dataset_of(DMatrix(data)).training_schema(schema),
        lambda: schema.encode_row(asked),
    ):
        with pytest.raises(ValueError, match=f"column 'x' .*{message}"):
            action()


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([[1], [2]]),
        pd.Series([1j]),
        pd.Series(pd.period_range("2020-01", periods=2, freq="M")),
        pl.Series([[1], [2]]),
        pl.Series([b"x"]),
        pa.array([{"a": 1}]),
    ],
)
def test_unsupported_columns_are_refused_by_name(column):
    with pytest.raises(TypeError, match="column 'x'"):
        DMatrix(frame(column))


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect"):
        DMatrix(pl.LazyFrame({"x": [1]}))


def test_pandas_and_polars_work_without_pyarrow():
    script = """
import sys
class NoArrow:
    def find_spec(name, *_):
        if name == "pyarrow":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoArrow)
import datetime as dt, pandas as pd, polars as pl
from exactgbm._api.dmatrix import DMatrix, dataset_of
data = {"s": ["b", None], "i": [1, None], "t": [dt.datetime(1970, 1, 2, tzinfo=dt.UTC), None]}
for table in (pd.DataFrame(data), pd.DataFrame(data).convert_dtypes(), pl.DataFrame(data)):
    print([its.tolist() for its in dataset_of(DMatrix(table)).features.cells.values])
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines == ["[[0.0, nan], [1.0, nan], [86400.0, nan]]"] * 3
