"""One suite for every objective: derivatives, weights, intercepts, extremes and bad input."""

from dataclasses import replace

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from exactgbm import _core
from objective_cases import CASES, QUERY_ROWS, Case, aft, case_of, draw, skip_unless_xgboost_has

CONTEXT = _core.Context(1)
WITH_LOSS = [case for case in CASES if not case.ranks]
# Absolute error has a test of its own.
DIFFERENTIATED = [case for case in WITH_LOSS if case.name != "reg:absoluteerror"]
REFITTED = ("reg:absoluteerror", "reg:quantileerror")


def gradients(case, sample):
    return np.array(case.objective(sample).gradients(sample.margins, CONTEXT))


def central_differences(function, margins, step=1e-5):
    """The derivative of function(margins, cell) along each cell."""
    result = np.empty_like(margins)
    for cell in np.ndindex(margins.shape):
        shift = np.zeros_like(margins)
        shift[cell] = step
        result[cell] = function(margins + shift, cell) - function(margins - shift, cell)
    return result / (2 * step)


def test_the_suite_covers_every_objective():
    assert {case.name for case in CASES} == set(_core.objective_names())


@pytest.mark.parametrize("case", DIFFERENTIATED, ids=str)
def test_g_is_the_derivative_of_the_loss(case):
    sample = draw(case)
    objective = case.objective(sample)
    slope = central_differences(lambda m, _: objective.loss(m, CONTEXT), sample.margins)
    assert_allclose(gradients(case, sample)[0], slope, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("case", DIFFERENTIATED, ids=str)
def test_h_is_the_derivative_of_g_or_a_stated_substitute(case):
    sample = draw(case)
    if case.name == "reg:squaredlogerror":
        sample.margins[0, 0] = 50
    objective = case.objective(sample)
    g, h = gradients(case, sample)
    expected = central_differences(
        lambda m, cell: objective.gradients(m, CONTEXT)[0][cell], sample.margins
    )
    if case.name in ("reg:quantileerror", "binary:hinge"):
        # Piecewise linear: h counts the rows that pull.
        assert_array_equal(expected, 0)
        expected = sample.weight * (g != 0)
    elif case.name.startswith("multi:"):
        # All classes step at once, and twice the diagonal bounds the whole Hessian.
        expected *= 2
    elif case.name == "reg:expectileerror":
        # Without the curvature of the softplus that sets each gap.
        expected[1:] -= g[1:] / (1 + np.exp(sample.margins[1:]))
    elif case.name == "count:poisson":
        # The curvature at the end of the longest step allowed.
        expected *= np.exp(0.7)
    elif case.name == "reg:squaredlogerror":
        # The loss is concave for large margins.
        assert expected.min() < 0
        expected = np.maximum(expected, 1e-6 * sample.weight)
    assert_allclose(h, expected, rtol=1e-6, atol=1e-8)


def test_absolute_error_differentiates_a_smoothed_loss_whose_width_is_held_fixed():
    case = Case("reg:absoluteerror", "real", columns=2)
    sample = draw(case)
    residuals = sample.margins - sample.label
    loss = case.objective(sample).loss(sample.margins, CONTEXT)
    assert_allclose(loss, (sample.weight * abs(residuals)).sum())
    width = np.average(abs(residuals) ** 0.5, axis=1, weights=sample.weight, keepdims=True) ** 2

    def smoothed(margins, _):
        return (sample.weight * width * np.hypot(width, margins - sample.label)).sum()

    g, h = gradients(case, sample)
    assert_allclose(g, central_differences(smoothed, sample.margins), atol=1e-8)
    # h belongs to the parabola about the label that has this slope.
    assert_allclose(h, g / residuals)
    g, h = gradients(case, replace(sample, margins=sample.label))
    assert_array_equal(g, 0)
    assert_array_equal(h[0], sample.weight)


def query_score(name, labels, top):
    if name == "rank:map":
        return (labels * labels.cumsum() / np.arange(1, len(labels) + 1)).sum() / labels.sum()
    discounts = 1 / np.log2(np.arange(len(labels)) + 2)
    return (2**labels - 1) @ discounts / ((2 ** np.sort(labels)[::-1] - 1) * discounts)[:top].sum()


@pytest.mark.parametrize("case", [case for case in CASES if case.ranks], ids=str)
def test_ranking_differentiates_pair_losses_whose_weights_are_held_fixed(case):
    sample = draw(case, QUERY_ROWS, seed=1)
    sample = sample.take(np.argsort(-sample.margins[0]))
    labels, top = sample.label[0], case.params.get("lambdarank_num_pair_per_sample", 32)
    weights = np.zeros((QUERY_ROWS, QUERY_ROWS))
    for better, worse in zip(*np.nonzero(labels[:, None] > labels), strict=True):
        swapped = labels.copy()
        swapped[[better, worse]] = labels[[worse, better]]
        change = query_score(case.name, swapped, top) - query_score(case.name, labels, top)
        change = 1 if case.name == "rank:pairwise" else abs(change)
        weights[better, worse] = change * (min(better, worse) < top)
    gaps = sample.margins.T - sample.margins
    weights /= abs(gaps) + 0.01
    pull = 2 * (weights * special.expit(-gaps)).sum()
    weights *= np.log2(1 + pull) / pull

    def loss(margins, _):
        return (weights * np.logaddexp(0, margins - margins.T)).sum()

    def slope(margins, cell):
        return central_differences(loss, margins, 1e-4)[cell]

    g, h = gradients(case, sample)
    assert_allclose(g, central_differences(loss, sample.margins), atol=1e-8)
    # Both rows of a pair step at once, hence the 2.
    assert_allclose(h, 2 * central_differences(slope, sample.margins, 1e-3), atol=1e-6)


# XGBoost's gradients for the refitted losses changed in its version 3.4.
@pytest.mark.parametrize("case", [case for case in CASES if case.name not in REFITTED], ids=str)
def test_xgboost_grows_the_same_tree_from_our_gradients_as_from_its_own(case):
    skip_unless_xgboost_has(case)
    sample = draw(case, 200, weighted=case.name != "survival:cox")
    if case.name == "survival:cox":
        # XGBoost's risk sets ignore weights, and its ties depend on the order of the rows.
        sample = replace(sample, label=sample.label * np.linspace(1, 1.001, sample.rows))
    features = np.arange(sample.rows)[:, None] % 13
    data = xgboost.DMatrix(features, base_margin=sample.margins.T, **sample.xgboost_arguments())
    params = {"objective": case.name, "tree_method": "exact", "nthread": 1, "min_child_weight": 0}
    g, h = gradients(case, sample)
    own, ours = (
        xgboost.train(params | case.params, data, 1, obj=obj).predict(data, output_margin=True)
        for obj in (None, lambda *_: (g.T, h.T))
    )
    assert abs(own.reshape(g.T.shape) - sample.margins.T).max() > 0.01
    assert_allclose(ours, own, atol=2e-5)


@pytest.mark.parametrize("case", WITH_LOSS, ids=str)
def test_a_whole_weight_acts_like_copies_of_the_row(case):
    counts = np.random.default_rng(1).integers(1, 4, 60)
    weighted = replace(draw(case), weight=counts.astype(float))
    copies = replace(weighted, weight=None).take(np.repeat(np.arange(60), counts))
    one, many = case.objective(weighted), case.objective(copies)
    assert_allclose(one.loss(weighted.margins, CONTEXT), many.loss(copies.margins, CONTEXT))
    summed = np.add.reduceat(gradients(case, copies), counts.cumsum() - counts, axis=2)
    # Copies of a row share Cox's risk sets, so their h lacks the terms between them.
    parts = 1 if case.name == "survival:cox" else 2
    assert_allclose(gradients(case, weighted)[:parts], summed[:parts], atol=1e-12)
    if case.name not in REFITTED:  # which interpolate only between equal weights
        assert_allclose(one.intercepts(CONTEXT), many.intercepts(CONTEXT), atol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_weightless_row_is_as_if_deleted(case, weighted):
    sample = draw(case, weighted=weighted)
    kept = np.arange(sample.rows) // QUERY_ROWS != 2
    weight = kept * (sample.weight if weighted else 1.0)
    padded = replace(sample, weight=weight, label=np.where(kept, sample.label, -7))
    deleted = sample.take(kept)
    assert_array_equal(gradients(case, padded)[..., kept], gradients(case, deleted))
    assert_array_equal(gradients(case, padded)[..., ~kept], 0)
    assert case.objective(padded).intercepts(CONTEXT) == case.objective(deleted).intercepts(CONTEXT)


# The others start from a Newton step or a quantile.
SMOOTH = [
    case
    for case in WITH_LOSS
    if case.name not in (*REFITTED, "binary:hinge", "reg:expectileerror")  # that takes one step
    and "scale_pos_weight" not in case.params
    and case.params.get("num_class") != 5  # an absent class has no best margin
]


@pytest.mark.parametrize("case", SMOOTH, ids=str)
def test_the_intercept_minimises_the_loss(case):
    sample = draw(case, 500)
    if case.name == "reg:pseudohubererror":
        sample = replace(sample, label=5000 + sample.label**2 / 4)
    if case.name == "survival:aft":
        sample = replace(sample, label=5000 * sample.label)
    start = np.repeat(np.c_[case.objective(sample).intercepts(CONTEXT)], sample.rows, axis=1)
    g, h = gradients(case, replace(sample, margins=start))
    assert_allclose(g.sum(axis=1) / h.sum(axis=1), 0, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "params", "labels", "expected"),
    [
        ("reg:squarederror", {}, [1e9, 1e9 + 1], 1e9 + 0.5),
        ("reg:squaredlogerror", {}, [0, 8], 2),
        ("binary:logistic", {"scale_pos_weight": 3}, [0, 1], 1),
        ("binary:logistic", {}, [0, 0], special.logit(1e-6)),
        ("count:poisson", {}, [0, 0], np.log(1e-6)),
        ("binary:hinge", {}, [0, 1, 1], 1),
        ("binary:hinge", {}, [0, 0, 1], 0),
        ("reg:absoluteerror", {}, [9, 1, 2, 4], 3),
    ],
)
def test_intercepts_worked_out_by_hand(name, params, labels, expected):
    objective = _core.Objective(name, params, len(labels), label=np.array([labels], float))
    assert objective.intercepts(CONTEXT) == [pytest.approx(expected, rel=1e-14)]


@pytest.mark.parametrize("factor", [2.0**-300, 8, 2.0**300])
def test_squared_error_scales_exactly_with_a_power_of_two(factor):
    case = case_of("reg:squarederror")
    sample = draw(case)
    scaled = replace(sample, margins=sample.margins * factor, label=sample.label * factor)
    assert_array_equal(gradients(case, scaled)[0], gradients(case, sample)[0] * factor)
    (intercept,) = case.objective(sample).intercepts(CONTEXT)
    assert case.objective(scaled).intercepts(CONTEXT) == [intercept * factor]


def quantile_of(values, alpha, weights):
    """NumPy 2's "weibull" or, with weights, its "inverted_cdf". NumPy 1 has neither right."""
    order = np.argsort(values)
    if weights is None:
        return np.interp(alpha * (len(values) + 1) - 1, np.arange(len(values)), values[order])
    below = np.cumsum(weights[order])
    return values[order][np.flatnonzero((below >= alpha * below[-1]) & (below > 0))[0]]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 7, 300])
def test_a_refit_is_a_quantile_of_the_residuals(rows, weighted):
    alphas = [0, 0.1, 0.5, 0.75, 1]
    case = Case("reg:quantileerror", "counts", {"quantile_alpha": alphas})
    sample = draw(case, 400, weighted=weighted)
    margins = sample.margins.round(1)  # ties, with different weights
    leaf = np.random.default_rng(rows).permutation(400)[:rows].astype(np.uint32)
    objective = case.objective(sample)
    assert objective.refits_leaves
    for k, alpha in enumerate(alphas):
        residuals = sample.label[0, leaf] - margins[k, leaf]
        expected = quantile_of(residuals, alpha, sample.weight[leaf] if weighted else None)
        assert objective.refit(k, leaf, margins) == pytest.approx(expected, abs=1e-12)
        assert objective.refit(k, leaf[::-1], margins) == objective.refit(k, leaf, margins)


def test_cox_loss_is_breslows():
    case = case_of("survival:cox")
    sample = draw(case)
    (times,), (margins,), weight = sample.label, sample.margins, sample.weight
    assert len(np.unique(abs(times))) < 40
    risk_sets = (abs(times) >= abs(times)[:, None]) @ (weight * np.exp(margins))
    expected = (weight * (times > 0)) @ (np.log(risk_sets) - margins)
    assert_allclose(case.objective(sample).loss(sample.margins + 900, CONTEXT), expected)


@pytest.mark.parametrize(
    ("name", "law"),
    [("normal", stats.norm), ("logistic", stats.logistic), ("extreme", stats.gumbel_l)],
)
def test_aft_loss_matches_scipy_far_into_the_tails(name, law):
    params = aft(name, 0.5).params
    for z in np.linspace(-40, 40, 161):
        expected = {
            (1, 1): law.logpdf(z) - np.log(0.5),
            (1, 1 + 2**-30): law.logpdf(z + 2**-30) + np.log(np.log1p(2**-30) / 0.5),
            (1, np.inf): law.logsf(z),
            (0, 1): law.logcdf(z),
            (0, np.inf): 0,
        }
        for bounds, likelihood in expected.items():
            lower, upper = np.array(bounds, float)[:, None]
            objective = _core.Objective("survival:aft", params, 1, lower=lower, upper=upper)
            loss = objective.loss(np.array([[-0.5 * z]]), CONTEXT)
            assert loss == pytest.approx(-likelihood, rel=1e-12, abs=1e-15), (z, bounds)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_extreme_margins_leave_g_and_h_finite(case):
    sample = draw(case, 400)
    sizes = [0, 1e-300, 30, 50, 400, 710, 800, 1e6, 1e150, 1e300]
    margins = np.random.default_rng(0).choice(sizes + [-s for s in sizes], sample.margins.shape)
    steady = case.objective(sample).steady_gradients(margins, CONTEXT)[:2]
    for g, h in (gradients(case, replace(sample, margins=margins)), steady):
        assert np.isfinite([g, h]).all()
        assert (h >= 0).all()


@pytest.mark.parametrize(
    "case", [case for case in DIFFERENTIATED if case.name not in REFITTED], ids=str
)
def test_the_steady_g_is_the_derivative_of_a_multiple_of_the_loss(case):
    sample = draw(case)
    g, _, factors = case.objective(sample).steady_gradients(sample.margins, CONTEXT)
    assert min(factors) >= 1
    assert_allclose(g, np.c_[factors] * gradients(case, sample)[0], rtol=1e-14)


@pytest.mark.parametrize("distribution", ["normal", "logistic", "extreme"])
@pytest.mark.parametrize("margin", [-1e300, -900, -60, 60, 900, 1e300])
def test_aft_pulls_a_distant_margin_back(distribution, margin):
    lower, upper = np.array([[2, 2, 2, 0], [2, 3, np.inf, 2]])
    params = aft(distribution, 1).params
    objective = _core.Objective("survival:aft", params, 4, lower=lower, upper=upper)
    (g,), _ = objective.gradients(np.full((1, 4), float(margin)), CONTEXT)
    satisfied = 2 if margin > 0 else 3
    assert abs(g[satisfied]) < 1e-20
    assert (np.delete(g, satisfied) * np.sign(margin) > 0.99).all()
