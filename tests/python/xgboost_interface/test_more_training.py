"""Feature weights, ranking options, expectiles and refreshing, with XGBoost as the oracle."""

import json
import pickle

import numpy as np
import onnxruntime
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import exactgbm as egb
from samples import regression

X, Y = regression(600)
X = X.astype(np.float32)
GRADES, QUERIES = np.digitize(Y, np.quantile(Y, [0.5, 0.8, 0.95])), np.arange(600) // 12
MARGINS = np.random.default_rng(0).normal(size=600)  # so that no scores tie
needs_3_4 = pytest.mark.skipif(
    tuple(map(int, xgboost.__version__.split(".")[:2])) < (3, 4), reason="needs XGBoost 3.4"
)


def both(params, rounds, label=Y, **info):
    params = params | {"tree_method": "exact", "max_depth": 2, "min_child_weight": 0.1}
    return [its.train(params, its.DMatrix(X, label, **info), rounds) for its in (egb, xgboost)]


def test_features_are_drawn_by_their_weights():
    weights, params = [0, 1, 2, 5], {"colsample_bytree": 0.25, "max_depth": 1, "eta": 0.001}
    data = pickle.loads(pickle.dumps(egb.DMatrix(X, Y, feature_weights=weights))).slice(
        np.arange(300)
    )
    booster = egb.train(params, data, 800)
    counts = [booster.get_score().get(f"f{its}", 0) for its in range(4)]
    assert counts[0] == 0 and counts == pytest.approx([0, 100, 200, 500], abs=40)
    assert_array_equal(data.get_float_info("feature_weights"), weights)
    reloaded = egb.Booster(model_file=booster[:20].save_raw())
    assert egb.audit(reloaded, egb.DMatrix(X[:300], Y[:300])).max_regret == 0
    model = egb.XGBRegressor(n_estimators=20, **params).fit(
        X[:300], Y[:300], feature_weights=weights
    )
    assert model.get_booster().get_dump() == reloaded.get_dump()
    for wrong in ([1, 2], [-1, 1, 1, 1], [0, 0, 0, 0]):
        with pytest.raises(ValueError, match="feature_weights"):
            data.set_info(feature_weights=wrong)


@pytest.mark.parametrize(
    "options",
    [
        {"ndcg_exp_gain": False},
        {"lambdarank_normalization": False},
        {"lambdarank_score_normalization": False},
        {"lambdarank_unbiased": True},
        {
            "lambdarank_unbiased": True,
            "lambdarank_bias_norm": 0.5,
            "lambdarank_num_pair_per_sample": 8,
        },
    ],
    ids=str,
)
def test_ranking_options_train_xgboosts_trees(options):
    params, info = (
        {"objective": "rank:ndcg", "base_score": 0} | options,
        {"qid": QUERIES, "base_margin": MARGINS},
    )
    ours, theirs = both(params, 4, GRADES, **info)
    assert_allclose(ours.predict(X), theirs.inplace_predict(X), atol=1e-4)
    data = egb.DMatrix(X, GRADES, **info)
    found, expected = ours.eval(data), theirs.eval(xgboost.DMatrix(X, GRADES, **info))
    assert float(found.split(":")[1]) == pytest.approx(float(expected.split(":")[1]), abs=1e-5)
    assert egb.train({}, data, 2, xgb_model=ours[:2].save_raw()).save_raw() == ours.save_raw()
    assert egb.audit(ours, data).max_regret == 0
    assert_allclose(ours.to_xgboost().inplace_predict(X), ours.predict(X), atol=1e-5)
    objective = json.loads(ours.save_config())["learner"]["objective"]
    assert ("ti+" in objective) == ("lambdarank_unbiased" in options)


def test_sampled_pairs_have_xgboosts_mean():
    params = {"objective": "rank:ndcg", "base_score": 0, "lambdarank_pair_method": "mean"}
    ours, theirs = both(
        params | {"lambdarank_num_pair_per_sample": 3000},
        1,
        GRADES,
        qid=QUERIES,
        base_margin=MARGINS,
    )
    assert_allclose(ours.predict(X), theirs.inplace_predict(X), atol=0.01)
    data = egb.DMatrix(X, GRADES, qid=QUERIES)
    first, threaded, reseeded = (
        egb.train(params | its, data, 3) for its in ({"nthread": 1}, {"nthread": 3}, {"seed": 1})
    )
    assert first.get_dump() == threaded.get_dump() != reseeded.get_dump()
    assert first.eval(data).startswith("[0]\teval-ndcg:")


def test_weights_of_groups_may_come_before_the_groups():
    weights, sizes = np.arange(1.0, 51), [12] * 50
    early = egb.DMatrix(X, GRADES, weight=weights)
    with pytest.raises(ValueError, match="weight has 50 values, but the data has 600 rows"):
        egb.train({}, early, 1)
    early.set_group(sizes)
    first, second = (
        egb.train({"objective": "rank:ndcg"}, its, 2)
        for its in (early, egb.DMatrix(X, GRADES, weight=weights, group=sizes))
    )
    assert first.save_raw() == second.save_raw()


@needs_3_4
@pytest.mark.filterwarnings("ignore:this file needs XGBoost")
@pytest.mark.parametrize("alphas", [[0.8], [0.1, 0.5, 0.9]])
def test_expectiles_are_xgboosts(alphas):
    weights = np.arange(600) % 3 + 1
    ours, theirs = both(
        {"objective": "reg:expectileerror", "expectile_alpha": alphas}, 3, weight=weights
    )
    expected = theirs.inplace_predict(X)
    for found in (
        ours.predict(X),
        ours.to_xgboost().inplace_predict(X),
        egb.Booster(model_file=theirs.save_raw()).predict(X),
    ):
        assert_allclose(found, expected, atol=1e-4)
    scores = ours.eval(egb.DMatrix(X, Y)), theirs.eval(xgboost.DMatrix(X, Y))
    assert float(scores[0].split(":")[1]) == pytest.approx(float(scores[1].split(":")[1]), rel=1e-4)


def test_an_expectile_balances_its_errors():
    params = {"objective": "reg:expectileerror", "expectile_alpha": 0.9}
    errors = egb.train(params | {"max_depth": 1}, egb.DMatrix(X, Y), 100).predict(X) - Y
    assert np.maximum(errors, 0).sum() / np.abs(errors).sum() == pytest.approx(0.9, abs=0.005)


def test_expectiles_ascend_wherever_they_are_predicted():
    params = {"objective": "reg:expectileerror", "expectile_alpha": [0.4, 0.5, 0.6]}
    booster = egb.train(params, egb.DMatrix(X, Y), 20)
    predictions = booster.predict(X)
    assert np.all(np.diff(predictions) > 0)
    assert_array_equal([booster.predict_row(row) for row in X], predictions)
    session = onnxruntime.InferenceSession(bytes(booster.save_raw("onnx")))
    assert_allclose(
        session.run(["prediction"], {"input": X.astype(float)})[0], predictions, atol=1e-12
    )
    with pytest.raises(ValueError, match="expectile_alpha must ascend"):
        egb.train(
            {"objective": "reg:expectileerror", "expectile_alpha": [0.9, 0.1]}, egb.DMatrix(X, Y)
        )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"refresh_leaf": 0},
        {"alpha": 2, "lambda": 5},
        {"updater": "refresh,prune", "min_split_loss": 40},
    ],
    ids=str,
)
def test_refreshing_gives_xgboosts_leaves(options):
    params = {"process_type": "update", "updater": "refresh"} | options
    theirs, (x, y) = (
        xgboost.train({"max_depth": 3}, xgboost.DMatrix(X, Y), 5),
        regression(400, seed=1),
    )
    ours = egb.train(params, egb.DMatrix(x, y + 1), 4, xgb_model=theirs.save_raw())
    theirs = xgboost.train(params, xgboost.DMatrix(x, y + 1), 4, xgb_model=theirs)
    assert_allclose(ours.predict(X), theirs.inplace_predict(X), atol=1e-4)
    assert ours.get_score(importance_type="cover") == pytest.approx(
        theirs.get_score(importance_type="cover")
    )
    reloaded = egb.Booster(model_file=ours.save_raw())
    assert (
        egb.train({}, egb.DMatrix(x, y), 1, xgb_model=ours).num_boosted_rounds()
        == reloaded.num_boosted_rounds() + 1
    )


def test_refreshing_ignores_the_order_of_rows_and_refuses_what_it_cannot_do():
    update, data = {"process_type": "update"}, egb.DMatrix(X, Y)
    booster = egb.train({}, data, 3)
    first, second = (
        egb.train(update, its, 3, xgb_model=booster)
        for its in (data, egb.DMatrix(X[::-1], Y[::-1]))
    )
    assert first.save_raw() == second.save_raw()
    assert_allclose(first.predict(X), booster.predict(X), atol=1e-9)
    for call, message in [
        (lambda: egb.train(update, data), "needs a model to refresh"),
        (lambda: egb.train(update, data, 4, xgb_model=booster), "has only 3"),
        (lambda: egb.cv(update, data), "only in train"),
        (lambda: egb.train({"updater": "refresh"}, data), "needs process_type"),
        (
            lambda: egb.train(update | {"monotone_constraints": [1]}, data, 1, xgb_model=booster),
            "could break",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("least", [5, 40])
def test_pruning_alone_ignores_the_new_rows(least):
    params = {"tree_method": "exact", "min_split_loss": 5, "post_prune": True, "max_depth": 4}
    update = {"process_type": "update", "updater": "prune", "min_split_loss": least}
    ours = egb.train(params, egb.DMatrix(X, Y), 2)
    pruned = egb.train(update, egb.DMatrix(X[:30], Y[:30]), 2, xgb_model=ours)
    del params["post_prune"]
    theirs = xgboost.train(params, xgboost.DMatrix(X, Y), 2)
    theirs = xgboost.train(update, xgboost.DMatrix(X[:30], Y[:30]), 2, xgb_model=theirs)
    known = X[~np.isnan(X).any(axis=1)]
    assert_allclose(pruned.predict(known), theirs.inplace_predict(known), atol=1e-5)
    assert (pruned.get_dump(with_stats=True) == ours.get_dump(with_stats=True)) == (least == 5)
