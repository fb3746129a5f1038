"""Dates in every form that a request brings, lists of dicts, and masked rows."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz
from numpy.testing import assert_array_equal

import exactgbm as egb
from input_cells import stored

pytestmark = pytest.mark.filterwarnings("error")

# Seconds apart, which float32 could not tell.
FRAME = pd.DataFrame({"when": pd.date_range("2024-03-01", periods=8, freq="s"), "n": 1.0})
SECONDS = 1709251200 + np.arange(8.0)


@pytest.fixture(scope="module")
def booster():
    return egb.train({"eta": 1, "lambda": 0}, egb.DMatrix(FRAME, np.arange(8)), 1)


@pytest.mark.parametrize(
    "form", ["2024-03-01T00:00:0{}", " 2024-03-01 00:00:0{}.000Z", "2024-03-01T02:00:0{}+02:00"]
)
def test_iso_text_is_a_datetime(booster, form):
    columns = {"n": np.ones(8, "f4"), "when": [form.format(second) for second in range(8)]}
    records = pd.DataFrame(columns).to_dict("records")
    lists = [[row["when"], 1] for row in records]
    for data in (pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns), records, lists):
        assert_array_equal(booster.predict(data), range(8))
        assert_array_equal(booster.predict(egb.DMatrix(data)), range(8))
    assert [booster.predict_row(row) for row in records + lists] == [*range(8)] * 2


def test_an_iso_date_is_its_midnight_and_blank_text_is_missing(booster):
    assert booster.predict_row(["2024-03-01", 1]) == 0
    assert booster.predict_row(["2024-03-02", 1]) == 7
    assert booster.predict([["", 1]]) == booster.predict_row([None, 1])


@pytest.mark.parametrize("text", ["01/02/2024", "1701011200000", "2024-13-01"])
def test_other_text_for_a_datetime_is_refused(booster, text):
    for action in (lambda: booster.predict([[text, 1]]), lambda: booster.predict_row([text, 1])):
        with pytest.raises(ValueError, match=f"column 'when' holds the text '{text}'.*2024-03-01"):
            action()


def test_a_time_of_day_may_be_text():
    data = egb.DMatrix([[dt.time(1)], [dt.time(13, 30)]], [0, 1])
    booster = egb.train({"eta": 1, "lambda": 0}, data, 1)
    assert_array_equal(booster.predict([["01:00:00"], ["13:30"]]), [0, 1])


@pytest.mark.parametrize(
    ("scale", "unit"),
    [(1e3, "milliseconds"), (1e6, "microseconds"), (1e9, "nanoseconds"), (1 / 86400, "days")],
)
def test_a_date_in_another_unit_warns(booster, scale, unit):
    array = np.column_stack([SECONDS * scale, np.ones(8)])
    for action in (
        lambda: booster.predict(array),
        lambda: booster.inplace_predict(array.astype(np.int64)),
        lambda: booster.predict(egb.DMatrix(array)),
        lambda: booster.predict_row(array[0]),
        lambda: booster.predict_row({"when": int(array[0, 0]), "n": 1}),
        lambda: booster.predict_row(pd.Series(array[0])),
    ):
        with pytest.warns(UserWarning, match=f"'when' is a datetime.*looks like {unit}") as caught:
            action()
        assert [its.filename for its in caught] == [__file__]


def test_seconds_get_no_warning(booster):
    array = np.column_stack([[*SECONDS, np.nan, 0, np.inf, 253402214400], np.ones(12)])
    assert_array_equal(booster.predict(array)[:8], range(8))
    assert_array_equal([booster.predict_row(row) for row in array], booster.predict(array))
    early = egb.train({}, egb.DMatrix(np.arange(8).astype("M8[s]")[:, None], np.arange(8)), 1)
    assert early.predict([[7]]) > early.predict([[1]])


@pytest.mark.parametrize(
    "zone",
    [
        *(tz.gettz("Europe/Berlin"), tz.tzutc(), tz.tzoffset(None, -12600), tz.tzlocal()),
        *(ZoneInfo("America/Argentina/Buenos_Aires"), ZoneInfo("Etc/GMT+3")),
        ZoneInfo("America/Port-au-Prince"),
    ],
)
def test_every_time_zone_is_read(zone):
    column = FRAME["when"].dt.tz_localize("UTC").dt.tz_convert(zone)
    instants = FRAME["when"].dt.tz_localize("UTC")
    objects = [None if pd.isna(its) else its.to_pydatetime().astimezone(zone) for its in instants]
    forms = [column, pd.Series(objects, dtype=object)]
    if isinstance(zone, ZoneInfo):
        forms += [pa.array(column), pl.from_arrow(pa.array(column))]
    for form in forms:
        assert_array_equal(stored(form).ravel(), SECONDS)


def test_a_list_of_dicts_is_read_as_its_frame():
    rows = [{"a": 1, "b": "x"}, {"b": "y", "a": 2.5}, {"a": 3}, {"a": None, "b": "x"}]
    options = {"eta": 1, "min_category_rows": 0}
    booster = egb.train(options, egb.DMatrix(rows, range(4)), 2)
    framed = egb.train(options, egb.DMatrix(pd.DataFrame(rows), range(4)), 2)
    assert booster.save_raw() == framed.save_raw()
    asked = [row | {"extra": [1, 2]} for row in rows]
    assert_array_equal(booster.predict(asked), booster.predict(pd.DataFrame(rows)))
    regressor = egb.ExactGBMRegressor(n_estimators=2, **options).fit(rows, np.arange(4))
    assert_array_equal(regressor.predict(asked), booster.predict(rows))
    with pytest.raises(ValueError, match="lacks columns that the model needs: 'b'"):
        booster.predict([{"a": 1}])
    with pytest.raises(TypeError, match="all of them must be"):
        booster.predict([rows[0], [1, "x"]])


@pytest.mark.parametrize("dtype", [float, int, object])
def test_a_list_of_masked_rows_keeps_its_masks(dtype):
    masked = np.ma.array([[1, 2], [3, 4]], dtype, mask=[[0, 1], [1, 0]])
    assert_array_equal(stored(list(masked)), [[1, np.nan], [np.nan, 4]])
    assert_array_equal(stored(([1, 2], masked[1])), [[1, 2], [np.nan, 4]])
