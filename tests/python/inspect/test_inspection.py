"""audit, gain_curve and objective_trace."""

import json

import numpy as np
import pytest
import scipy.sparse

import exactgbm as egb
from random_problems import random_problem


def table(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.3 * rng.normal(size=rows)
    x[rng.random(rows) < 0.2, 1] = np.nan
    return x, y


def edited(booster, change):
    document = json.loads(booster.save_raw())
    change(document["rounds"][0][0])
    return egb.Booster(model_file=json.dumps(document).encode())


def squared_error(margin, dtrain):
    return margin - dtrain.get_label(), np.ones(len(margin))


@pytest.mark.parametrize("seed", range(120))
def test_audit_finds_no_regret_in_our_models(seed):
    problem = random_problem(seed)
    booster = problem.train()
    report = egb.audit(booster, egb.DMatrix(problem.x, **problem.per_row, **problem.options))
    nodes = booster.trees_to_dataframe()
    assert report.max_regret == 0
    assert report.gain.tolist() == nodes.Gain.where(nodes.Feature != "Leaf", 0).tolist()
    assert report.best_gain.tolist() == report.gain.tolist()
    assert (report.tree.tolist(), report.node.tolist()) == (list(nodes.Tree), list(nodes.Node))


@pytest.mark.parametrize("moved_by", [0.4, 1e6])
def test_audit_finds_a_moved_threshold(moved_by):
    dtrain = egb.DMatrix(*table())
    booster = egb.train({"max_depth": 3, "lambda": 0}, dtrain, 1)
    before = egb.audit(booster, dtrain)

    def move(tree):
        tree["threshold"][0] += moved_by

    report = egb.audit(edited(booster, move), dtrain)
    assert report.best_gain[0] == before.gain[0]
    assert 0.01 < report.regret[0] <= report.max_regret <= 1
    assert "fall short" in repr(report)


def test_audit_finds_the_splits_that_a_shallow_tree_left_out():
    dtrain = egb.DMatrix(*table())
    report = egb.audit(egb.train({"max_depth": 1}, dtrain, 1), dtrain, params={"max_depth": 2})
    assert report.regret.tolist() == [0, 1, 1]


def test_what_cannot_be_replayed_is_refused_by_name():
    dtrain = egb.DMatrix(*table())
    booster = egb.train({}, dtrain, 3, obj=squared_error)
    assert egb.audit(booster, dtrain, obj=squared_error).max_regret == 0
    with pytest.raises(ValueError, match="custom objective"):
        egb.audit(booster, dtrain)
    with pytest.raises(ValueError, match="slice"):
        booster[1:].objective_trace(dtrain, obj=squared_error)
    with pytest.raises(TypeError, match="DMatrix"):
        egb.audit(booster, table()[0], obj=squared_error)


def test_a_schedule_of_parameters_is_replayed_round_by_round():
    dtrain = egb.DMatrix(*table())
    booster = egb.train({"max_depth": 2, "subsample": 0.5}, dtrain, 2)
    booster = egb.train({"max_depth": 4, "lambda": 9}, dtrain, 2, xgb_model=booster)
    assert egb.audit(booster, dtrain).max_regret == 0
    assert egb.audit(booster, dtrain, params={"seed": 1}).max_regret > 0


@pytest.mark.parametrize("feature", [0, "f1", 2])
@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_the_gain_curve_is_equation_12_at_every_threshold(feature, storage):
    x, y = table()
    x[np.abs(x[:, 2]) < 1.4, 2] = 0
    dtrain = egb.DMatrix(storage(x), y)
    booster = egb.train({"gamma": 0.25, "lambda": 2, "min_child_weight": 3}, dtrain, 2)
    root = booster.trees_to_dataframe().query("Tree == 1").iloc[0]
    split_on = x[:, int(root.Feature[1:])]
    in_node = (split_on < root.Split) | (np.isnan(split_on) & (root.Missing == root.Yes))
    g = (booster.predict(x, iteration_range=(0, 1)) - y)[in_node]
    values = x[in_node, 1 if feature == "f1" else feature]

    def gain(left):
        if min(left.sum(), (~left).sum()) < 3:
            return np.nan
        score = [g[side].sum() ** 2 / (side.sum() + 2) for side in (left, ~left, left | ~left)]
        return (score[0] + score[1] - score[2]) / 2 - 0.25

    distinct = np.unique(values[~np.isnan(values)])
    thresholds = (distinct[1:] + distinct[:-1]) / 2
    expected = [np.fmax(gain(values < t), gain(~(values >= t))) for t in thresholds]
    curve = booster.gain_curve(dtrain, 1, 1, feature)
    np.testing.assert_array_equal(curve.thresholds, thresholds)
    np.testing.assert_allclose(curve.gains, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("place", "message"),
    [((9, 0, 0), "tree 9"), ((0, 999, 0), "node 999"), ((0, 0, "z"), "'z'"), ((0, 0, 3), "categ")],
)
def test_the_gain_curve_names_what_it_cannot_find(place, message):
    x, y = table()
    dtrain = egb.DMatrix(np.c_[x, y > 0], y, feature_types=["q", "q", "q", "c"])
    with pytest.raises(ValueError, match=message):
        egb.train({}, dtrain, 1).gain_curve(dtrain, *place)


@pytest.mark.parametrize("more", [{}, {"num_parallel_tree": 2, "subsample": 0.6}])
def test_for_squared_error_the_predicted_drop_happens(more):
    x, y = table()
    weight = np.arange(len(y)) % 3
    dtrain = egb.DMatrix(x, y, weight=weight)
    booster = egb.train({"gamma": 0.1, "lambda": 3, **more}, dtrain, 5)
    trace = booster.objective_trace(dtrain)
    leaves = booster.trees_to_dataframe().query("Feature == 'Leaf'").Gain
    loss = np.sum(weight * (booster.predict(x) - y) ** 2) / 2
    assert trace.objective[-1] == pytest.approx(loss + np.sum(0.1 + 1.5 * leaves**2))
    np.testing.assert_allclose(trace.predicted_drop, trace.actual_drop, rtol=1e-9)
    np.testing.assert_allclose(-np.diff(trace.objective), trace.actual_drop[1:], rtol=1e-9)


def test_the_trace_shows_a_step_too_long_for_the_second_order_form():
    x, y = table()
    dtrain = egb.DMatrix(x, y > 0)
    params = {"objective": "binary:logistic", "eta": 1, "base_score": 0.001, "min_child_weight": 0}
    trace = egb.train(params | {"lambda": 0}, dtrain, 1).objective_trace(dtrain)
    assert trace.actual_drop[0] < 0 < trace.predicted_drop[0]


def test_a_custom_objective_has_only_a_predicted_drop():
    dtrain = egb.DMatrix(*table())
    custom = egb.train({}, dtrain, 2, obj=squared_error).objective_trace(dtrain, obj=squared_error)
    built_in = egb.train({"base_score": 0.5}, dtrain, 2).objective_trace(dtrain)
    np.testing.assert_allclose(custom.predicted_drop, built_in.actual_drop)
    assert np.isnan([custom.objective, custom.actual_drop]).all()
