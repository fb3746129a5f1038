"""A level is the same level whichever library or container brings it."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exactgbm as egb
from exactgbm._data.scalars import Kind, as_level
from exactgbm._data.schema import FeatureType, Schema

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03", None])
COLUMNS = {
    "bands": pd.cut([5, 15, 25, np.nan], [0, 10, 20, 30]),
    "left bands": pd.cut([5, 15, 25, np.nan], [0, 10, 20, np.inf], right=False),
    "quantiles": pd.qcut([1, 2, 3, np.nan], 3),
    "date bands": pd.cut(DAYS, pd.date_range("2023-12-31", periods=4)),
    "float64": [0.1, 1 / 3, 2.0, None],
    "float32": np.float32([0.1, 1 / 3, 2, np.nan]),
    "integers": [-1, 0, 1, None],
    "decimals": [Decimal("0.10"), Decimal("1.00"), Decimal("2.50"), None],
    "dates": [dt.date(2024, 1, day) for day in (1, 2, 3)] + [None],
    "instants": DAYS + pd.Timedelta("1h 1ms"),
    "zoned": DAYS.tz_localize("Asia/Tokyo"),
    "durations": pd.to_timedelta(["-1h", "1500ms", "2 days", None]),
    "times": [dt.time(1), dt.time(1, 30), dt.time(2, 0, 0, 500000), None],
    "bytes": [b"a", b"it's", b"\xff", None],
}
if int(pa.__version__.split(".")[0]) > 15:  # which cannot convert a categorical of periods
    COLUMNS["periods"] = pd.PeriodIndex(["2024-01", "2024-02", "2024-03", None], freq="M")
LABEL = [10.0, 20.0, 30.0, 40.0]
PARAMS = {"eta": 1, "lambda": 0, "min_category_rows": 0}


def trained(data, **options):
    return egb.train(PARAMS, egb.DMatrix(data, LABEL, **options), 1)


def containers(frame):
    table = pa.Table.from_pandas(frame)
    yield from (frame, table, frame.astype(object), frame.to_numpy(), [[its] for its in frame["x"]])
    yield from (frame.to_dict("records"), frame["x"].to_numpy()[:, None])
    yield pa.concat_tables([table[:1], table[1:]])
    if not isinstance(table["x"].type.value_type, pa.ExtensionType):
        plain = pa.table({"x": table["x"].cast(table["x"].type.value_type)})
        yield from (plain, pl.from_arrow(plain), plain.to_pylist())


@pytest.mark.parametrize("name", COLUMNS)
def test_each_level_is_found_through_every_container(name):
    frame = pd.DataFrame({"x": pd.Categorical(COLUMNS[name])})
    booster = trained(frame)
    for data in containers(frame):
        assert_allclose(booster.predict(data), LABEL, err_msg=repr(data))
        if name not in ("bytes", "periods"):  # a DMatrix takes these only as categoricals
            assert_allclose(booster.predict(egb.DMatrix(data)), LABEL, err_msg=repr(data))
    for rows in (frame.to_dict("records"), frame.to_numpy()):
        assert_allclose([booster.predict_row(row) for row in rows], LABEL)
    assert trained(pa.Table.from_pandas(frame)).save_raw() == booster.save_raw()


@pytest.mark.parametrize("name", ["bands", "left bands", "quantiles", "date bands"])
def test_bands_train_the_same_model_as_plain_objects(name):
    frame = pd.DataFrame({"x": COLUMNS[name]})
    assert trained(frame.to_numpy(), feature_names=["x"]).save_raw() == trained(frame).save_raw()
    assert_allclose(trained(frame).predict(frame.astype(str)[:3]), LABEL[:3])


@pytest.mark.parametrize(("first", "second"), [("float32", "float64"), ("float64", "float32")])
def test_float32_and_float64_levels_match_and_continued_training_adds_none(first, second):
    known, asked = (pd.DataFrame({"x": pd.Categorical(COLUMNS[its])}) for its in (first, second))
    booster = trained(known)
    assert_allclose(booster.predict(asked), LABEL)
    assert_allclose(booster.predict(np.array(COLUMNS[second], second)[:, None]), LABEL)
    more = egb.train({}, egb.DMatrix(asked, LABEL), 1, xgb_model=booster)
    assert len(json.loads(more.save_raw())["schema"]["types"][0]["levels"]) == 3


@pytest.mark.parametrize(
    ("stored", "value"),
    [
        ("(0.0, 10.0]", pd.Interval(0, 10)),
        ("1 day, 2:00:00", pd.Timedelta("26h")),
        ("0:00:01.500000", dt.timedelta(seconds=1.5)),
        ("90 minutes", np.timedelta64(90, "m")),
        ("-1 day, 23:00:00", dt.timedelta(hours=-1)),
        ("2024-01-01 00:00:00", dt.date(2024, 1, 1)),
        ("Köln", "Köln".encode()),
    ],
)
def test_names_that_earlier_files_hold_still_match(stored, value):
    assert FeatureType(Kind.CATEGORY, ("other", stored)).code_of(as_level(value)) == 1


@pytest.mark.parametrize(
    ("levels", "asked"),
    [
        ((0.1,), 0.1 + 1e-12),
        ((0.1, 0.1 + 1e-12), float(np.float32(0.1))),
        ((2**24,), 2**24 + 1),
        ((1,), 1 + 1e-12),
        (("(0, 10]",), "[0, 10)"),
        (("007",), "7"),
    ],
)
def test_other_values_are_not_taken_for_a_level(levels, asked):
    assert FeatureType(Kind.CATEGORY, levels).code_of(asked) is None


@pytest.mark.parametrize("text", ["0s", "-1ns", "1us", "1500ms", "-36h", "400 days 1ns"])
def test_a_duration_is_named_as_pandas_prints_it(text):
    duration = pd.Timedelta(text)
    assert as_level(duration) == as_level(duration.to_numpy()) == str(duration)


def test_booleans_match_their_numbers():
    booster = trained(pd.DataFrame({"x": pd.Categorical([True, False, True, False])}))
    for column in ([True, False], [1, 0], [1.0, 0.0]):
        assert_array_equal(booster.predict(pl.DataFrame({"x": column})), [20, 30])


def test_a_lone_surrogate_works_in_names_and_levels(tmp_path):
    name, levels = "n\udc80", ["a", "\ud800", "b", None]
    rows = [[level] for level in levels]
    booster = trained(rows, feature_names=[name])
    booster.save_model(tmp_path / "model")
    assert_allclose(egb.Booster(model_file=tmp_path / "model").predict(rows), LABEL)
    assert booster.predict_row({name: "\ud800"}) == 20
    assert booster.trees_to_dataframe()["Feature"][0] == name
    for layout in ("text", "json"):
        booster.dump_model(tmp_path / layout, dump_format=layout)
        assert r"n\udc80" in (tmp_path / layout).read_text("utf-8")


@pytest.mark.parametrize("place", [lambda schema: schema, lambda schema: schema["types"][0]])
@pytest.mark.parametrize("key", ["ordered", "count"])
def test_a_schema_with_an_unknown_key_is_refused(place, key):
    document = Schema(1, types={0: FeatureType(Kind.CATEGORY, ("a",))}).to_json()
    place(document)[key] = 1
    with pytest.raises(ValueError, match=f"unknown key '{key}'"):
        Schema.from_json(document)
