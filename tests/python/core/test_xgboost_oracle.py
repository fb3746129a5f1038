"""XGBoost's exact method grows the same trees, wherever its float32 gains can tell.

Both libraries get the same gradients, as multiples of 2⁻¹⁰ so that their sums are exact. XGBoost
omits the ½ of (12), and subtracts no γ from the gains that it reports.
"""

import json

import numpy as np
import pytest
import xgboost

import exactgbm as egb
from brute_force import route
from growing import grow_tree

SETTINGS = {
    "defaults": {},
    "no lambda": {"reg_lambda": 0.0, "min_child_weight": 0.0},
    "heavy children": {"reg_lambda": 10.0, "min_child_weight": 25.0},
    "alpha": {"alpha": 1.5},
    "max_delta_step": {"max_delta_step": 0.5},
    "pruned": {"gamma": 0.8, "post_prune": True},
    "monotone": {"monotone_constraints": [1, -1, 0, 0, 0]},
    "interactions": {"interaction_constraints": [[0, 1], [1, 2, 3]]},
}


def make_data(seed, rows=1200):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5))
    y = np.sin(2 * x[:, 0]) - x[:, 1] + x[:, 2] * x[:, 3] + 0.5 * rng.normal(size=rows)
    x[:, 2] = np.round(3 * x[:, 2])
    x[rng.random(rows) < 0.25, 3] = np.nan
    x[x[:, 4] > 0.3, 4] = 0
    return np.round(x * 2**12) / 2**12, y


def xgboost_tree(x, g, h, settings):
    params = {"tree_method": "exact", "nthread": 1, "base_score": 0, **settings}
    params.pop("post_prune", None)
    params["gamma"] = 2 * params.get("gamma", 0)
    if "monotone_constraints" in params:
        params["monotone_constraints"] = tuple(params["monotone_constraints"])
    if "interaction_constraints" in params:
        params["interaction_constraints"] = json.dumps(params["interaction_constraints"])
    booster = xgboost.train(params, xgboost.DMatrix(x, nthread=1), 1, obj=lambda *_: (g, h))
    return json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"][0]


def matching_rows(ours, theirs, x, gamma, mine=0, other=0):
    """Compare two subtrees, and return how many rows reach the same leaves in both."""
    assert ours["cover"][mine] == pytest.approx(theirs["sum_hessian"][other], rel=1e-6)
    left, other_left = ours["left"][mine], theirs["left_children"][other]
    assert (left < 0) == (other_left < 0)
    if left < 0:
        leaf = theirs["split_conditions"][other]
        assert ours["value"][mine] == pytest.approx(leaf, rel=1e-5, abs=1e-7)
        return len(x)
    gain = 2 * (ours["gain"][mine] + gamma)
    parent_score = ours["value"][mine] ** 2 * (ours["cover"][mine] + 10)  # lambda is at most 10
    assert abs(gain - theirs["loss_changes"][other]) <= 1e-6 * (parent_score + gain)

    column = x[:, theirs["split_indices"][other]]
    below = column < np.float32(theirs["split_conditions"][other])
    other_goes_left = np.where(np.isnan(column), bool(theirs["default_left"][other]), below)
    goes_left, other_children = route(ours, mine, x), [other_left, theirs["right_children"][other]]
    if np.array_equal(goes_left, ~other_goes_left):
        other_children.reverse()
    elif not np.array_equal(goes_left, other_goes_left):
        return 0  # another split, whose gain is the same in float32
    return sum(
        matching_rows(ours, theirs, x[side], gamma, left + offset, other_children[offset])
        for offset, side in enumerate((goes_left, ~goes_left))
    )


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("name", SETTINGS)
def test_trees_match_node_for_node(name, loss):
    settings = {"eta": 1.0, "max_depth": 4, **SETTINGS[name]}
    matched = total = 0
    for seed in range(5):
        x, y = make_data(seed)
        p = 1 / (1 + np.exp(-np.clip(x[:, 0], -3, 3)))
        g, h = (-y, np.ones(len(y))) if loss == "squared" else (p - (y > 0), p * (1 - p))
        g, h = np.round(g * 1024) / 1024, np.round(h * 1024) / 1024
        ours, theirs = grow_tree(x, g, h, **settings), xgboost_tree(x, g, h, settings)
        matched += matching_rows(ours, theirs, x, settings.get("gamma", 0))
        total += len(x)
    assert matched >= 0.98 * total


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic", "multi:softprob"])
def test_whole_models_predict_their_training_rows_alike(objective):
    x, y = make_data(0)
    params = {"objective": objective, "tree_method": "exact", "max_depth": 3, "min_split_loss": 1.5}
    if objective == "binary:logistic":
        y = y > 0
    if objective == "multi:softprob":
        y, params["num_class"] = np.digitize(y, [-1, 0.5]), 3
    ours = egb.train(params | {"post_prune": True}, egb.DMatrix(x, label=y), 10).predict(x)
    matrix = xgboost.DMatrix(x, label=y, nthread=1)
    theirs = xgboost.train(params | {"nthread": 1}, matrix, 10).predict(matrix)
    np.testing.assert_allclose(ours, theirs, atol=2e-5)
