"""Seeded cases with known answers. bench/cutoffs.py measures the rates."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from pandas.testing import assert_frame_equal

import exactgbm as egb

pytestmark = pytest.mark.filterwarnings("error")


def table(rows=6000, seed=0):
    """Features, a smooth signal, and noise."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, (rows, 4))
    return x, x[:, 0] + np.sin(3 * x[:, 1]) + x[:, 2] * x[:, 3] / 2, random.normal(size=rows)


def find(x, y, params=None, **info):
    return egb.find_cutoffs(params or {}, egb.DMatrix(x, y, **info), level=0.99)


def assert_finds(found, *jumps):
    """Each is a feature, a place and a size, the largest first."""
    assert list(found["feature"]) == [feature for feature, _, _ in jumps]
    for row, (_, place, size) in zip(found.itertuples(), jumps, strict=True):
        assert row.low <= place <= row.high and row.low < row.threshold <= row.high
        assert row.jump_low < size < row.jump_high and row.p_value < 0.01


def test_several_jumps_come_largest_first_and_the_same_each_time():
    x, signal, noise = table()
    y = signal + noise + 1.5 * (x[:, 0] > 0.3) - 4 * (x[:, 0] > -1) + 2.5 * (x[:, 1] > 1)
    found = find(x, y)
    assert_finds(found, ("f0", -1, -4), ("f1", 1, 2.5), ("f0", 0.3, 1.5))
    assert (
        found["rows_below"][0]
        == np.sum(x[:, 0] < found["threshold"][0])
        == 6000 - found["rows_above"][0]
    )
    assert (found["high"] - found["low"]).max() < 0.02
    assert_frame_equal(found, find(x, y, {"nthread": 3}), check_exact=True)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x, noise: noise,
        lambda x, noise: noise + 2 * np.tanh(15 * x),
        lambda x, noise: noise + 6 * np.abs(x - 0.4),
        lambda x, noise: noise * np.where(x > 0, 5, 1),
        lambda x, noise: noise**3,
        lambda x, noise: 0 * noise,
    ],
)
def test_a_table_without_a_jump_gives_an_empty_result(shape):
    x, signal, noise = table()
    found = find(x, signal + shape(x[:, 0], noise))
    assert found.empty and list(found)[:5] == ["feature", "threshold", "low", "high", "jump"]


def test_both_edges_of_a_band_and_a_jump_in_a_tail():
    x, signal, noise = table(30_000)
    y = signal + noise + 2 * (np.abs(x[:, 0] - 1) < 0.02) + 4 * (x[:, 2] > 1.99)
    x[:, 2] = np.tan(x[:, 2] * 0.78)
    found = find(x, y).sort_values(["feature", "threshold"])
    assert_finds(found, ("f0", 0.98, 2), ("f0", 1.02, -2), ("f2", np.tan(1.99 * 0.78), 4))


@pytest.mark.parametrize("twin", [lambda x, noise: x + 0.03 * noise, lambda x, _: np.exp(x)])
def test_of_two_like_features_only_one_is_named(twin):
    x, signal, noise = table()
    x = np.column_stack([x, twin(x[:, 0], noise[::-1])])
    assert_finds(find(x, signal + noise + 2 * (x[:, 0] > 0.5)), ("f0", 0.5, 2))


def test_a_feature_with_few_values_claims_nothing():
    x, signal, noise = table()
    x[:, 0] = np.round(2 * x[:, 0])
    assert find(x, signal + noise + 5 * (x[:, 0] > 1)).empty


@pytest.mark.parametrize(
    ("params", "draw"),
    [
        ({"objective": "binary:logistic"}, lambda random, m: random.logistic(m) > 0),
        ({"objective": "binary:logitraw"}, lambda random, m: random.logistic(m) > 0),
        ({"objective": "count:poisson"}, lambda random, m: random.poisson(np.exp(m))),
        (
            {"objective": "reg:tweedie"},
            lambda random, m: random.gamma(random.poisson(np.exp(m / 2)), np.exp(m / 2)),
        ),
        ({"objective": "reg:gamma"}, lambda random, m: random.gamma(2, np.exp(m))),
        ({"objective": "reg:absoluteerror"}, lambda random, m: m + random.standard_cauchy(len(m))),
        ({"objective": "reg:pseudohubererror"}, lambda random, m: m + random.standard_t(2, len(m))),
        (
            {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
            lambda random, m: random.normal(m),
        ),
    ],
    ids=lambda its: its["objective"] if isinstance(its, dict) else "",
)
def test_the_jump_is_in_the_objectives_margin(params, draw):
    x, signal, _ = table(20_000)
    y = draw(np.random.default_rng(1), signal / 2 + 1.5 * (x[:, 1] > -0.5) - 1)
    assert_finds(find(x, y, params), ("f1", -0.5, 1.5))


def test_a_rule_without_exceptions():
    x, signal, noise = table()
    (row,) = find(
        x, (x[:, 0] > 0.5) & (signal + 2 * noise > 0), {"objective": "binary:logistic"}
    ).itertuples()
    assert row.low <= 0.5 <= row.high and row.jump > 3
    (row,) = find(x, 7.0 * (x[:, 0] > 0.5)).itertuples()
    assert (row.low, row.high) == (x[x[:, 0] <= 0.5, 0].max(), x[x[:, 0] > 0.5, 0].min())
    assert row.jump == pytest.approx(7)


def test_an_exposure_is_not_taken_for_a_jump():
    x, signal, _ = table(10_000)
    offsets = np.where(x[:, 0] > 0, 2.0, 0)
    y = np.random.default_rng(1).poisson(np.exp(signal / 3 + offsets))
    assert find(x, y, {"objective": "count:poisson"}, base_margin=offsets).empty


def test_weights_and_units_and_sparse_tables():
    x, signal, noise = table()
    y, weights = signal + noise + 2 * (x[:, 0] > 0.5), np.arange(6000) % 3.0
    found = find(x, np.where(weights > 0, y, 50 * (x[:, 1] > 0)), weight=weights * 1e-6)
    assert_finds(found, ("f0", 0.5, 2))
    assert found["rows_below"][0] + found["rows_above"][0] == 4000
    assert_finds(find(x * 1e-9 + 1, y * 1e9 + 1e12), ("f0", 1 + 0.5e-9, 2e9))
    wide = scipy.sparse.hstack([scipy.sparse.csr_array((6000, 500)), scipy.sparse.csr_array(x)])
    assert_finds(find(wide, y), ("f500", 0.5, 2))


def test_dates_beside_categories_and_gaps_and_their_picture():
    x, _, noise = table()
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(6000) % 400, "D")
    frame = pd.DataFrame(
        {"$day$": days, "town": np.where(x[:, 1] > 0, "Oslo", "Lima"), "size": x[:, 0]}
    )
    frame.iloc[::11, 0], frame.iloc[::7, 2], frame.iloc[5, 2] = None, np.nan, np.inf
    data = egb.DMatrix(frame, x[:, 0] + 5 * (x[:, 1] > 0) + noise + 3 * (days >= "2023-07-01"))
    found = egb.find_cutoffs({}, data)
    assert_finds(found, ("$day$", pd.Timestamp("2023-07-01"), 3))
    assert found["threshold"][0] == pd.Timestamp("2023-07-01")
    ax = egb.plot_cutoff({}, data, found.iloc[0])
    below, above = (its.get_ydata() for its in ax.lines)
    assert above[0] - below[-1] == pytest.approx(3, abs=0.5)
    assert ax.get_xlabel() == "$day$" and "2023-07-01" in ax.get_title() and len(ax.patches) == 1
    with pytest.raises(TypeError, match="one row"):
        egb.plot_cutoff({}, data, found)


@pytest.mark.parametrize("rows", [1, 19, 20, 45, 200])
def test_short_and_constant_tables(rows):
    x, _, noise = table(rows)
    x[:, 1], x[:, 2] = 1, np.nan
    assert find(x, noise).empty and find(x, np.ones(rows)).empty
    assert find(x, np.arange(rows) == 0, {"objective": "binary:logistic"}).empty


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"objective": "multi:softprob", "num_class": 2}, "objective multi:softprob"),
        ({"objective": "rank:ndcg"}, "objective rank:ndcg"),
        ({"objective": "survival:cox"}, "objective survival:cox"),
        ({"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]}, "at most one quantile"),
        ({"objective": "count:poisson"}, "row 2"),
        ({"max_dept": 2}, r"in find_cutoffs\(\): unknown"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(params, message):
    with pytest.raises(ValueError, match=message):
        find(np.eye(3), [0, 1, -1], params)


def test_wild_labels_hide_no_jump():
    x, signal, noise = table()
    y = signal + noise + 2 * (x[:, 0] > 0.3)
    y[:2] = 1000, -99999
    assert_finds(find(x, y), ("f0", 0.3, 2))


def test_noise_far_beyond_the_huber_slope_has_no_jump():
    x, _, noise = table()
    assert find(x, 1000 * noise, {"objective": "reg:pseudohubererror"}).empty


def test_a_rule_is_nearly_always_found_even_if_events_are_rare():
    tables = (table(20_000, seed) for seed in range(10))
    params = {"objective": "binary:logistic"}
    found = pd.concat(find(x, (x[:, 0] > 0.3) & (noise > 1.2), params) for x, _, noise in tables)
    assert len(found) >= 9 and set(found["feature"]) == {"f0"}
    assert found["low"].between(0.2, 0.3).all() and found["high"].between(0.3, 0.4).all()
