"""What objectives, metrics and links accept, and how they refuse the rest."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from exactgbm import _core
from objective_cases import CASES, case_of, draw

CONTEXT = _core.Context(1)
LABELS = np.array([[0.0, 1, 1]])
OUTSIDE = {
    "reg:squaredlogerror": [-1],
    "reg:logistic": [-0.1, 1.1],
    "reg:gamma": [0],
    "reg:tweedie": [-0.1],
    "count:poisson": [-1],
    "binary:logistic": [-1, 2],
    "binary:logitraw": [-1, 2],
    "binary:hinge": [-1, 0.5],
    "multi:softprob": [-1, 0.5, 4],
    "multi:softmax": [5],
    "survival:aft": [-1],
    "rank:ndcg": [-1, 1.5, 32],
    "rank:map": [0.5, 2],
}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_label_outside_the_domain_is_refused_with_its_row(case):
    for bad in [np.nan, np.inf, *OUTSIDE.get(case.name, [])]:
        sample = draw(case)
        sample.label[:, 17] = bad
        with pytest.raises(ValueError, match=f"{case.name} needs .* row 17 has"):
            case.objective(sample)


def test_rows_are_named_as_they_were_before_some_were_removed():
    with pytest.raises(ValueError, match="row 4 has 0"):
        _core.Objective("reg:gamma", {}, 3, label=LABELS, kept=np.array([4, 6, 9]))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_no_weight_at_all_is_refused(case):
    sample = draw(case)
    for nothing in (sample.take(slice(0)), replace(sample, weight=np.zeros(sample.rows))):
        with pytest.raises(ValueError, match="at least one row with a weight"):
            case.objective(nothing).intercepts(CONTEXT)


@pytest.mark.parametrize(
    ("name", "params", "arguments", "message"),
    [
        ("reg:squared", {}, {}, "unknown objective 'reg:squared'.*reg:squarederror"),
        ("reg:squarederror", {}, {"label": None}, "needs labels"),
        ("reg:squarederror", {}, {"label": np.ones((1, 4))}, "expected 3 labels, got 4"),
        ("reg:squarederror", {}, {"weight": np.ones(2)}, "2 weights for 3 rows"),
        ("reg:squarederror", {}, {"weight": np.array([1.0, -1, 1])}, "row 1 has -1"),
        ("reg:squarederror", {}, {"weight": np.array([1, 1, np.nan])}, "row 2 has nan"),
        ("reg:squarederror", {}, {"label": np.full((1, 3), 1e308)}, "too large"),
        ("multi:softprob", {}, {}, "num_class"),
        ("multi:softprob", {"num_class": 2}, {"label": np.ones((2, 3))}, "one column"),
        ("reg:quantileerror", {}, {}, "needs quantile_alpha"),
        ("reg:quantileerror", {"quantile_alpha": [90]}, {}, "quantile_alpha must"),
        ("reg:quantileerror", {"quantile_alpha": [0, 1]}, {"label": np.ones((2, 3))}, "one column"),
        ("reg:tweedie", {"tweedie_variance_power": 2}, {}, "tweedie_variance_power"),
        ("reg:pseudohubererror", {"huber_slope": 0}, {}, "huber_slope"),
        ("survival:aft", {}, {}, "needs label_lower_bound"),
        (
            "survival:aft",
            {},
            {"lower": np.ones(3), "upper": LABELS[0] + 0.5},
            "row 0 has 1 and 0.5",
        ),
        ("survival:aft", {"aft_loss_distribution": "weibull"}, {}, "normal, logistic or extreme"),
        ("rank:ndcg", {}, {"group_starts": np.array([0, 2])}, "must cover the 3 rows"),
        ("rank:ndcg", {}, {"group_starts": np.array([0, 5, 3])}, "must cover the 3 rows"),
        ("rank:ndcg", {}, {"weight": np.ones(3)}, "one weight for each query group"),
    ],
)
def test_a_bad_objective_is_refused(name, params, arguments, message):
    with pytest.raises(ValueError, match=message):
        _core.Objective(name, params, 3, **{"label": LABELS} | arguments).intercepts(CONTEXT)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rsme", "unknown metric 'rsme'.*rmse"),
        ("", "unknown metric"),
        ("rmse-", "unknown metric"),
        ("rmse@3", "takes no @"),
        ("ndcg@", "needs a number"),
        ("ndcg@3x", "needs a number"),
        ("ndcg@0", "at least 1"),
        ("map@2.5", "whole number"),
        ("tweedie-nloglik@2", "below 2"),
        ("quantile", "needs quantile_alpha"),
        ("mlogloss", "num_class"),
    ],
)
def test_a_bad_metric_is_refused_when_it_is_made(name, message):
    with pytest.raises(ValueError, match=message):
        _core.Metric(name, None, {}, 3, label=LABELS)


def test_margins_of_another_shape_are_refused():
    objective = _core.Objective("reg:squarederror", {}, 3, label=LABELS)
    metric = _core.Metric("rmse", None, {}, 3, label=LABELS)
    for call in (objective.gradients, objective.loss, metric.evaluate):
        for shape in [(1, 4), (2, 3), (3,)]:
            with pytest.raises(ValueError, match=r"expected|shape"):
                call(np.zeros(shape), CONTEXT)


def test_ranking_has_no_loss_to_report():
    with pytest.raises(ValueError, match="rank:map has no loss"):
        _core.Objective("rank:map", {}, 3, label=LABELS).loss(LABELS, CONTEXT)


def test_a_pointwise_objective_spreads_query_weights_over_rows():
    by_query = {"weight": np.array([2.0, 5]), "group_starts": np.array([0, 2, 3])}
    objective = _core.Objective("reg:squarederror", {}, 3, label=LABELS, **by_query)
    assert_array_equal(objective.gradients(LABELS, CONTEXT)[1], [[2, 2, 5]])


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("reg:squarederror", lambda m: m),
        ("binary:logitraw", lambda m: m),
        ("binary:logistic", special.expit),
        ("binary:hinge", lambda m: m > 0),
        ("count:poisson", np.exp),
        ("survival:cox", np.exp),
        ("multi:softmax", lambda m: special.softmax(m, axis=0)),
    ],
)
def test_predictions_follow_the_link(name, function):
    margins = np.random.default_rng(0).normal(size=(3, 301)) * 40
    assert_allclose(_core.transform(name, margins), function(margins), rtol=1e-14)
    assert _core.transform(name, margins[:, :0]).shape == (3, 0)


@pytest.mark.parametrize("name", ["reg:squarederror", "reg:logistic", "reg:gamma", "survival:aft"])
def test_base_score_is_a_prediction(name):
    assert_allclose(_core.transform(name, np.array([[_core.link(name, 0.3)]])), 0.3, rtol=1e-15)


@pytest.mark.parametrize(
    ("name", "base_score"), [("reg:logistic", 1), ("reg:gamma", 0), ("reg:squarederror", np.nan)]
)
def test_an_impossible_base_score_is_refused(name, base_score):
    with pytest.raises(ValueError, match="base_score must"):
        _core.link(name, base_score)


def test_default_metrics_carry_their_parameters():
    assert (
        _core.default_metric("reg:tweedie", case_of("reg:tweedie").params) == "tweedie-nloglik@1.3"
    )
    assert _core.default_metric("rank:pairwise", {}) == "ndcg@32"
    assert _core.default_metric("rank:map", {"lambdarank_num_pair_per_sample": 5}) == "map@5"
