"""With default parameters, every objective learns, whatever the scale and shape of its labels."""

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import stats

import exactgbm as egb
from exactgbm import _core
from learning_problems import (
    LABELS,
    LAWS,
    REGRESSIONS,
    aft,
    loss,
    name_of,
    quantile,
    smooth_signal,
    targets,
)

CLASSIFIERS = [
    *({"objective": f"binary:{name}"} for name in ("logistic", "logitraw", "hinge")),
    {"objective": "reg:logistic"},
    *({"objective": f"multi:{name}", "num_class": 2} for name in ("softmax", "softprob")),
]
ORDERS = [{"objective": f"rank:{name}"} for name in ("pairwise", "ndcg", "map")]
COX = {"objective": "survival:cox"}
SQUARED = [f"reg:{name}error" for name in ("squared", "squaredlog", "pseudohuber")]
XGBOOST = tuple(map(int, xgboost.__version__.split(".")[:2]))
BOTH = np.array([[0.0], [1.0]])


def fit(params, x, rounds=100, library=egb, **arguments):
    return library.train(params | {"nthread": 1}, library.DMatrix(x, **arguments), rounds)


def groups(sizes):
    return np.repeat(BOTH, sizes, axis=0)


def weights(rows):
    return np.random.default_rng(2).uniform(0.5, 2, rows)


def allowance(params):
    """How many times XGBoost's `loss` ours may be."""
    if params["objective"] == "survival:aft":
        return 1.15  # `loss` leaves out a constant, which is most of the negative log likelihood
    if "quantile_alpha" in params and XGBOOST < (3, 4):
        return 1.1  # its leaves are plain quantiles, which do better on some tables
    return 1.05


def test_the_suite_covers_every_objective():
    covered = {params["objective"] for params in (*REGRESSIONS, *CLASSIFIERS, *ORDERS, COX)}
    covered.add("reg:expectileerror")  # test_more_training.py finds XGBoost's very trees
    assert covered == set(_core.objective_names())


@pytest.mark.parametrize("params", [*REGRESSIONS, quantile(0.99)], ids=name_of)
@pytest.mark.parametrize(
    "labels", [(1, 3), (10, 1000), (1e5, 3e5), (1, 1e5), (1e-3, 3e-3)], ids=str
)
def test_two_groups_get_their_labels(params, labels):
    for sizes, weight in [((50, 50), None), ((30, 70), weights(100)), ((90, 10), None)]:
        booster = fit(
            params, groups(sizes), weight=weight, **targets(params, np.repeat(labels, sizes))
        )
        # A quantile is smoothed on the scale of the gap, and not on that of the lower label.
        slack = 1e-6 * np.ptp(labels) * ("quantile_alpha" in params)
        assert_allclose(booster.predict(BOTH), labels, rtol=0.02, atol=slack, err_msg=str(sizes))


@pytest.mark.parametrize("params", [quantile(0.5), quantile(0.9), REGRESSIONS[3]], ids=name_of)
@pytest.mark.parametrize("sizes", [(30, 70), (70, 30), (10, 90), (990, 10)], ids=str)
def test_a_quantile_leaves_the_label_that_most_rows_have(params, sizes):
    booster = fit(params, groups(sizes), label=np.repeat([0, 5], sizes))
    assert_allclose(booster.predict(BOTH), [0, 5], atol=1e-6)


@pytest.mark.parametrize("params", REGRESSIONS, ids=name_of)
@pytest.mark.parametrize("kind", LABELS)
def test_a_smooth_signal_is_learnt_as_well_as_xgboost_learns_it(params, kind, request):
    (x, signal), (new_x, new_signal) = smooth_signal(600, 0), smooth_signal(3000, 1)
    y, new_y = LABELS[kind](signal), LABELS[kind](new_signal)
    limit = np.quantile(y, 0.8) if kind in ("near 1e5", "skewed") else np.inf
    arguments = targets(params, y, limit)
    if kind in ("near 10", "capped"):
        arguments["weight"] = weights(len(y))
    booster = fit(params, x, **arguments)
    predicted = booster.predict(new_x)
    assert np.isfinite(predicted).all()
    assert stats.spearmanr(predicted, new_signal).statistic > 0.6
    theirs = fit(params, x, library=xgboost, **arguments).inplace_predict(new_x)
    with np.errstate(all="ignore"):
        bar = np.nan_to_num(allowance(params) * loss(params, new_y, theirs, limit), nan=np.inf)
    if kind == "near 1e-3" and params["objective"] in SQUARED and XGBOOST >= (3, 4):
        reason = "5 to 7% behind: XGBoost's fixed least gain happens to regularise these labels"
        request.applymarker(pytest.mark.xfail(reason=reason))
    assert loss(params, new_y, predicted, limit) <= bar


@pytest.mark.parametrize("objective", SQUARED)
def test_tiny_labels_are_learnt_as_well_given_xgboosts_least_gain(objective):
    (x, signal), (new_x, new_signal) = smooth_signal(600, 0), smooth_signal(3000, 1)
    y, new_y = LABELS["near 1e-3"](signal), LABELS["near 1e-3"](new_signal)
    params = {"objective": objective}
    ours = fit(params | {"gamma": 1e-6 / 2}, x, label=y).predict(new_x)
    theirs = fit(params, x, library=xgboost, label=y).inplace_predict(new_x)
    assert loss(params, new_y, ours, np.inf) <= 1.05 * loss(params, new_y, theirs, np.inf)


@pytest.mark.parametrize("distribution", LAWS)
@pytest.mark.parametrize("censoring", ["none", "right", "left", "interval"])
def test_aft_finds_the_law_that_made_the_times(distribution, censoring):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (1000, 1))
    centre = 3 + 2 * x[:, 0]
    time = np.exp(centre + 0.5 * LAWS[distribution].rvs(size=1000, random_state=random))
    visit = np.exp(random.uniform(0, 6, 1000))
    lower, upper = {
        "none": (time, time),
        "right": (np.minimum(time, 9 * visit), np.where(time > 9 * visit, np.inf, time)),
        "left": (np.where(time < visit / 9, 0, time), np.maximum(time, visit / 9)),
        "interval": (2 ** np.floor(np.log2(time)), 2 ** np.ceil(np.log2(time))),
    }[censoring]
    params = aft(distribution, 0.5) | {"max_depth": 3}
    booster = fit(params, x, label_lower_bound=lower, label_upper_bound=upper)
    assert np.sqrt(np.mean((np.log(booster.predict(x)) - centre) ** 2)) < 0.5


@pytest.mark.parametrize("params", CLASSIFIERS, ids=name_of)
@pytest.mark.parametrize("sizes", [(50, 50), (80, 20), (20, 80), (900, 100)], ids=str)
def test_two_groups_get_their_classes(params, sizes):
    x = groups(sizes)
    margins = fit(params, x, label=x[:, 0]).predict(BOTH, output_margin=True)
    assert list(margins > 0 if margins.ndim == 1 else margins.argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize("params", [*CLASSIFIERS, *ORDERS, COX], ids=name_of)
def test_classes_ranks_and_hazards_follow_a_smooth_signal(params):
    (x, signal), (new_x, new_signal) = smooth_signal(1000, 0), smooth_signal(3000, 1)
    arguments = {"label": signal > 1.7, "weight": weights(1000)}
    if params in ORDERS:
        arguments = {"label": signal > 1.7, "qid": np.arange(1000) // 20}
    if params == COX:
        arguments["label"] = np.ceil(1e2 * np.exp(-signal)) * np.resize([1, 1, 1, -1], 1000)

    def misordered(library):
        booster = fit(params, x, 50, library, **arguments)
        margins = booster.predict(library.DMatrix(new_x), output_margin=True)
        margins = margins if margins.ndim == 1 else margins[:, 1] - margins[:, 0]
        high, low = margins[new_signal > 1.7], margins[new_signal <= 1.7]
        return 1 - stats.mannwhitneyu(high, low).statistic / len(high) / len(low)

    assert misordered(egb) < min(0.15, 1.05 * misordered(xgboost))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("times", [3, 10, 300])
def test_cox_stays_finite_under_bold_steps(seed, times):
    x, signal = smooth_signal(300, seed, noise=0.3 * (seed % 2))
    label = np.ceil(stats.rankdata(-signal) * times / 300)
    booster = fit(COX | {"eta": 0.9, "subsample": 0.5}, x, 500, label=label)
    hazards = booster.predict(np.r_[x, smooth_signal(1000, 9)[0]])
    assert np.isfinite(hazards).all()
    assert hazards.min() > 0
    assert stats.spearmanr(hazards[:300], signal).statistic > 0.8
