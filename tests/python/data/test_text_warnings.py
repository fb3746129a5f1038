"""Text that is hardly meant as categories gets a warning, and codes made of digits get none."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline

import exactgbm as egb

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 300
RNG = np.random.default_rng(0)
AMOUNTS = RNG.uniform(1, 9000, ROWS)
DAYS = pd.date_range("2023-12-01", periods=30).repeat(10)
LABEL = RNG.normal(size=ROWS)
TABLES = [pd.DataFrame, pl.DataFrame, pa.table]


def written(form, cell=None, values=AMOUNTS):
    texts = [form.format(value) for value in values]
    return texts if cell is None else [*texts[:7], cell, *texts[8:]]


def matrix(texts, table=pd.DataFrame, **options):
    return egb.DMatrix(table({"x": list(texts)}), np.zeros(len(texts)), **options)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("cell", [" ", "", "N/A", "?", "-", "#DIV/0!", "<0.5", "12..5", "free"])
@pytest.mark.parametrize("form", ["{:.2f}", "{:.0f}", "${:,.2f}", "{:.1e}"])
def test_numbers_with_a_stray_cell_warn_with_that_cell(table, cell, form):
    with pytest.warns(UserWarning, match="column 'x' holds numbers as text") as caught:
        matrix(written(form, cell), table)
    assert [f"{cell!r} in row 7" in str(its.message) for its in caught] == [True]


@pytest.mark.parametrize(
    "texts",
    [
        *map(written, ["{:,.0f}", "£{:.0f}", "{:.2f} €", "{:.1f}%", "({:.2f})", "{:.1f} kg"]),
        *map(written, ["USD {:.2f}", " {:.2f} ", "-{:.2f}"]),
        [text.replace(",", "\xa0").replace(".", ",") for text in written("{:,.2f}")],
        written("{}", "?", RNG.integers(18, 90, ROWS)),
        ["1.5", "2.5", " ", "3.25", "7.1", "0.4"],
    ],
)
def test_numbers_warn_however_they_are_written(texts):
    with pytest.warns(UserWarning, match="column 'x' holds numbers as text, such as '"):
        matrix(texts)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y", "%B %d, %Y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S +0000", "%d:%m"),
    ],
)
def test_dates_as_text_warn(form):
    with pytest.warns(UserWarning, match="column 'x' holds dates or times as text, such as '"):
        matrix(DAYS.strftime(form))


def test_unique_text_warns():
    with pytest.warns(UserWarning, match="'x' has 300 different texts in 300 rows, such as 'u"):
        matrix(written("user{}@example.org", values=range(ROWS)))


@pytest.mark.parametrize("twin", ["Köln ", "Ko\u0308ln"])
def test_one_level_in_two_spellings_warns(twin):
    with pytest.warns(UserWarning, match=r"column 'x' has both .*'K\\xf6ln'"):
        matrix(["Köln", "Kiel", twin])


@pytest.mark.parametrize(
    "texts",
    [
        written("{:05}", values=RNG.integers(1000, 99999, ROWS)),
        written("{:05}", "N/A", RNG.integers(0, 50, ROWS)),
        written("{}", "unknown", RNG.integers(10000, 10060, ROWS)),
        written("{}", values=RNG.integers(1, 100, ROWS)),
        written("{}", values=RNG.integers(1, 2000, ROWS)),
        written("N{}", values=range(ROWS)),
        written("{}", "X", RNG.integers(1, 23, ROWS)),
        written("{}", "", RNG.integers(1, 6, ROWS)),
        written("N{}UA", values=RNG.integers(100, 400, ROWS)),
        written("1.{}.0", values=RNG.integers(0, 40, ROWS)),
        written("{0}-{0}9", values=RNG.integers(1, 9, ROWS)),
        written("name {}", values=range(50)),
        ["1.0", "1.1", "2.0", "a", "A", "May", "36 months"],
    ],
)
def test_codes_and_short_tables_are_clean(texts):
    assert matrix(texts).feature_types == ["c"]


def test_a_declared_categorical_is_doubted_only_for_amounts_with_a_stray_cell():
    matrix(written("{:.2f}", " "), feature_types=["c"])
    for texts in (written("id{}"), list(DAYS.strftime("%Y-%m-%d")), written("{:.2f}")):
        egb.DMatrix(pd.Series(texts, dtype="category"), LABEL)
        egb.DMatrix(pl.Series(texts, dtype=pl.Categorical), LABEL)
    with pytest.warns(UserWarning, match="' ' in row 7"):
        egb.DMatrix(pd.Series(written("{:.2f}", " "), dtype="category"), LABEL)


def test_the_warning_comes_once_at_the_users_line_and_only_for_training():
    data = pd.DataFrame({"x": written("{:.2f}", " "), "n": LABEL})
    unlabelled, regressor = egb.DMatrix(data), egb.ExactGBMRegressor(n_estimators=2)
    for action in (
        lambda: egb.cv({"unseen_categories": "ignore"}, egb.DMatrix(data, LABEL), 3),
        lambda: make_pipeline(regressor).fit(data, LABEL),
        lambda: (unlabelled.set_label(LABEL), egb.train({}, unlabelled, 2)),
        lambda: egb.train({}, egb.DMatrix(data), 2, obj=lambda m, _: (m - LABEL, np.ones(ROWS))),
    ):
        with pytest.warns(UserWarning, match="numbers as text") as caught:
            action()
        assert [its.filename for its in caught] == [__file__]


def test_text_for_a_numeric_feature_is_refused_with_the_cell_at_fault():
    booster = egb.train({}, egb.DMatrix(pd.DataFrame({"x": AMOUNTS}), LABEL), 1)
    with pytest.raises(ValueError, match="expects number values; one of them is 'n/a'"):
        booster.predict(pd.DataFrame({"x": written("{:.2f}", "n/a")}))
