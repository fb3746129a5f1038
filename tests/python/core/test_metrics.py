"""Metrics against scikit-learn, and against XGBoost where scikit-learn has none."""

from dataclasses import replace

import numpy as np
import pytest
import xgboost
from scipy import special
from sklearn import metrics

from exactgbm import _core
from objective_cases import CASES, QUERY_ROWS, Case, aft, case_of, draw

CONTEXT = _core.Context(2)
TARGETS = Case("reg:squarederror", "real", columns=3)
TAGS = Case("binary:logistic", "binary", columns=2)


def evaluate(name, case, sample):
    return case.metric(name, sample).evaluate(sample.margins, CONTEXT)


def error_rate(threshold):
    return lambda y, p, **weight: metrics.zero_one_loss(y, p > threshold, **weight)


def mean_pinball(y, p, **weight):
    alphas = enumerate([0.1, 0.5, 0.8])
    return np.mean([metrics.mean_pinball_loss(y, p[:, k], alpha=a, **weight) for k, a in alphas])


def mean_expectile(y, p, sample_weight):
    errors, alphas = p - y[:, None], np.array([0.1, 0.5, 0.8])
    return np.average(
        (np.where(errors < 0, alphas, 1 - alphas) * errors**2).mean(axis=1), weights=sample_weight
    )


def one_against_rest(y, p, **weight):
    return metrics.roc_auc_score(y, p, multi_class="ovr", average="weighted", **weight)


SCIKIT_LEARN = [
    ("rmse", case_of("reg:squarederror"), metrics.root_mean_squared_error),
    ("rmse", case_of("reg:logistic"), metrics.root_mean_squared_error),
    ("rmse", TARGETS, lambda *args, **weight: metrics.mean_squared_error(*args, **weight) ** 0.5),
    ("rmsle", case_of("reg:squaredlogerror"), metrics.root_mean_squared_log_error),
    ("mae", TARGETS, metrics.mean_absolute_error),
    ("mape", case_of("reg:gamma"), metrics.mean_absolute_percentage_error),
    ("quantile", case_of("reg:quantileerror"), mean_pinball),
    ("expectile", case_of("reg:expectileerror"), mean_expectile),
    ("logloss", case_of("binary:logistic"), metrics.log_loss),
    (
        "logloss",
        case_of("binary:logitraw"),
        lambda y, m, **w: metrics.log_loss(y, special.expit(m), **w),
    ),
    ("error", case_of("binary:logistic"), error_rate(0.5)),
    ("error", case_of("binary:hinge"), error_rate(0.5)),
    ("error", case_of("binary:logitraw"), error_rate(0)),
    ("error@0.7", case_of("binary:logistic"), error_rate(0.7)),
    ("error@0.7", case_of("binary:logitraw"), error_rate(0.7)),
    ("mlogloss", case_of("multi:softprob"), metrics.log_loss),
    (
        "merror",
        case_of("multi:softprob"),
        lambda y, p, **w: metrics.zero_one_loss(y, p.argmax(1), **w),
    ),
    ("auc", case_of("binary:logistic"), metrics.roc_auc_score),
    ("auc", TAGS, metrics.roc_auc_score),
    ("auc", case_of("multi:softprob"), one_against_rest),
]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("name", "case", "reference"), SCIKIT_LEARN, ids=lambda x: str(x)[:18])
def test_matches_scikit_learn(name, case, reference, weighted):
    sample = draw(case, 8700, weighted=weighted)
    sample = replace(sample, margins=sample.margins.round(1))  # with ties
    predictions = _core.transform(case.name, sample.margins)
    expected = reference(
        sample.label.T.squeeze(), predictions.T.squeeze(), sample_weight=sample.weight
    )
    assert evaluate(name, case, sample) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "objective", "power"),
    [
        ("poisson-nloglik", "count:poisson", 1),
        ("tweedie-nloglik@1", "reg:tweedie", 1),
        ("tweedie-nloglik@1.6", "reg:tweedie", 1.6),
        ("gamma-nloglik", "reg:gamma", 2),
    ],
)
def test_likelihoods_differ_from_half_the_deviance_by_a_constant(name, objective, power):
    case = case_of(objective)
    sample = draw(case)
    gaps = [
        2 * evaluate(name, case, replace(sample, margins=margins))
        - metrics.mean_tweedie_deviance(
            sample.label[0], np.exp(margins[0]), power=power, sample_weight=sample.weight
        )
        for margins in (sample.margins, 1 - 2 * sample.margins)
    ]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-12)


@pytest.mark.parametrize(
    ("name", "objective", "reference"),
    [
        ("ndcg@4-", "rank:ndcg", lambda y, m: metrics.ndcg_score([2**y - 1], [m], k=4)),
        ("ndcg-", "rank:ndcg", lambda y, m: metrics.ndcg_score([2**y - 1], [m])),
        ("map", "rank:map", metrics.average_precision_score),
        ("auc", "rank:map", metrics.roc_auc_score),
    ],
)
def test_queries_are_scored_as_scikit_learn_scores_each(name, objective, reference):
    case = case_of(objective)
    sample = draw(case, 200)
    labels, margins = sample.label.reshape(-1, QUERY_ROWS), sample.margins.reshape(-1, QUERY_ROWS)
    scores = [reference(y, m) for y, m in zip(labels, margins, strict=True)]
    expected = np.average(scores, weights=sample.weight[::QUERY_ROWS])
    assert evaluate(name, case, sample) == pytest.approx(expected, rel=1e-12)


XGBOOST = [
    ("mphe", case_of("reg:pseudohubererror")),
    ("poisson-nloglik", case_of("count:poisson")),
    ("gamma-deviance", case_of("reg:gamma")),
    ("gamma-nloglik", case_of("reg:gamma")),
    ("tweedie-nloglik@1.3", case_of("reg:tweedie")),
    ("logloss", case_of("reg:logistic")),
    ("aucpr", case_of("binary:logistic")),
    ("cox-nloglik", case_of("survival:cox")),
    *[("aft-nloglik", aft(name, 2.0)) for name in ("normal", "logistic", "extreme")],
    *[(name, case_of("rank:ndcg")) for name in ("ndcg", "ndcg@3", "ndcg@3-")],
    *[(name, case_of("rank:map")) for name in ("map", "map@3", "map@3-", "pre@3", "pre@40")],
]


@pytest.mark.parametrize(("name", "case"), XGBOOST, ids=str)
def test_matches_xgboost(name, case):
    # XGBoost ignores weights in Cox's metric, and in NDCG for queries with nothing relevant.
    sample = draw(case, 400, weighted=not name.startswith(("cox", "ndcg")))
    if case.ranks:  # without ties, which XGBoost leaves in the order of the rows
        sample.label[:, :QUERY_ROWS] = 0
    else:
        sample = replace(sample, margins=sample.margins.round(1))
    data = xgboost.DMatrix(
        np.zeros((sample.rows, 1)), base_margin=sample.margins.T, **sample.xgboost_arguments()
    )
    params = {"objective": case.name, "eval_metric": name, "eta": 0, "nthread": 1} | case.params
    history = {}  # Booster.eval would forget aft_loss_distribution_scale
    xgboost.train(params, data, 1, evals=[(data, "all")], evals_result=history, verbose_eval=False)
    ((expected,),) = history["all"].values()
    assert evaluate(name, case, sample) == pytest.approx(expected, rel=2e-6)


def test_the_suite_covers_every_metric():
    names = {name.split("@")[0] for name, *_ in SCIKIT_LEARN + XGBOOST}
    assert names == set(_core.metric_names())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_default_metric_passes_over_weightless_rows(case):
    name, sample = _core.default_metric(case.name, case.params), draw(case)
    kept = np.arange(sample.rows) >= QUERY_ROWS
    padded = replace(
        sample, weight=kept * sample.weight, label=np.where(kept, sample.label, np.nan)
    )
    assert evaluate(name, case, padded) == evaluate(name, case, sample.take(kept))


@pytest.mark.parametrize("name", ["auc", "aucpr"])
def test_areas_are_one_for_a_perfect_order_and_nan_for_one_class(name):
    margins = np.array([[1.0, 2, 3, 4]])
    perfect = _core.Metric(name, None, {}, 4, label=np.array([[0.0, 0, 1, 1]]))
    assert perfect.evaluate(margins, CONTEXT) == 1
    assert np.isnan(
        _core.Metric(name, None, {}, 4, label=np.ones((1, 4))).evaluate(margins, CONTEXT)
    )


@pytest.mark.parametrize("name", ["auc", "ndcg"])
def test_what_sorts_refuses_nan(name):
    metric = _core.Metric(name, None, {}, 2, label=np.array([[0.0, 1]]))
    with pytest.raises(ValueError, match="row 1 is NaN"):
        metric.evaluate(np.array([[0, np.nan]]), CONTEXT)


def test_a_certain_mistake_has_a_finite_log_loss():
    metric = _core.Metric("logloss", "binary:logistic", {}, 2, label=np.array([[0.0, 1]]))
    assert metric.evaluate(np.array([[900.0, -900]]), CONTEXT) == pytest.approx(-np.log(1e-16))
