"""`save_config`, the global settings, and the small parts of XGBoost's interface."""

import json
import threading

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import exactgbm as egb
from exactgbm._basics.threads import thread_count
from samples import classes, regression

X, Y = regression()
X = X.astype(np.float32)
PARAMS = {
    "objective": "reg:pseudohubererror",
    "huber_slope": 2.5,
    "eta": 0.1,
    "max_depth": 3,
    "min_split_loss": 0.5,
    "monotone_constraints": "(1,-1)",
    "interaction_constraints": "[[0,1],[2,3]]",
    "eval_metric": "mae",
}


def test_a_config_restores_every_parameter():
    params = PARAMS | {
        "huber_slope": 1 / 3,
        "subsample": 2 / 3,
        "seed": 2**63 + 5,
        "min_child_rows": 4,
        "post_prune": True,
    }
    data = egb.DMatrix(X, Y)
    booster, twin = egb.train(params, data, 2), egb.Booster()
    twin.load_config(booster.save_config())
    twin.update(data)
    twin.update(data)
    assert twin.save_raw() == booster.save_raw()
    assert twin.save_config() == booster.save_config()


def test_configs_pass_to_and_from_xgboost():
    ours, theirs = (its.train(PARAMS, its.DMatrix(X, Y), 2) for its in (egb, xgboost))
    mine, yours = (json.loads(its.save_config())["learner"] for its in (ours, theirs))
    assert mine.keys() == yours.keys()
    for name in ("eta", "gamma", "min_split_loss", "max_depth", "lambda"):
        found, expected = (
            its["gradient_booster"]["tree_train_param"][name] for its in (mine, yours)
        )
        assert np.float32(found) == np.float32(expected)
    loaded = egb.Booster()
    loaded.load_config(theirs.save_config())
    loaded.update(egb.DMatrix(X, Y))
    assert loaded.get_dump() == ours[:1].get_dump()
    exported = ours.to_xgboost()
    # XGBoost takes only a configuration of its own release, with the state of its generator.
    mine["generic_param"] = yours["generic_param"]
    exported.load_config(json.dumps(json.loads(theirs.save_config()) | {"learner": mine}))
    assert (
        json.loads(exported.save_config())["learner"]["gradient_booster"]["tree_train_param"][
            "max_depth"
        ]
        == "3"
    )


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"learner": {"gradient_booster": 1}}'])
def test_a_bad_config_is_named(text):
    with pytest.raises(egb.core.XGBoostError, match="the configuration"):
        egb.Booster().load_config(text)


def test_global_settings_belong_to_a_thread_and_a_block():
    before, seen = egb.get_config(), []
    with egb.config_context(verbosity=3, nthread=7):
        assert (egb.get_config()["verbosity"], thread_count(), thread_count(2)) == (3, 7, 2)
        other = threading.Thread(target=lambda: seen.append(egb.get_config()))
        other.start()
        other.join()
    assert [before] == [egb.get_config()] == seen
    with pytest.raises(ValueError, match="Did you mean 'verbosity'"):
        egb.set_config(verbosty=0)
    assert egb.build_info()["USE_CUDA"] is False


def test_modules_and_errors(tmp_path):
    from exactgbm.core import Booster, XGBoostError

    assert (egb.training.cv, egb.plotting.plot_tree, egb.sklearn.XGBModel) == (
        egb.cv,
        egb.plot_tree,
        egb.XGBModel,
    )
    for kind in (XGBoostError, FileNotFoundError):
        with pytest.raises(kind, match="absent"):
            Booster(model_file=tmp_path / "absent.json")


def test_split_histograms_and_categories():
    theirs = xgboost.train({}, xgboost.DMatrix(X, Y), 3)
    ours = egb.Booster(model_file=theirs.save_raw())
    for bins in (None, 0, 3):
        assert_allclose(
            *(its.get_split_value_histogram("f0", bins=bins) for its in (ours, theirs)), atol=1e-6
        )
    frame = pd.DataFrame({"town": pd.Categorical(["b", "a"] * 5), "size": range(10)})
    booster = egb.train({}, data := egb.DMatrix(frame, [0, 1] * 5), 1)
    for holder in (booster, data):
        (name, levels), other = holder.get_categories(export_to_arrow=True).to_arrow()
        assert (name, levels.to_pylist(), other) == ("town", ["a", "b"], ("size", None))
    assert egb.DMatrix(frame, feature_types=booster.get_categories()).feature_types == ["c", "q"]
    with pytest.raises(ValueError, match="is categorical"):
        booster.get_split_value_histogram("town")


def test_dot_keeps_names_as_text():
    name = 'a" color="red\\N&lt;'
    booster = egb.train({"max_depth": 1}, egb.DMatrix(X[:, :1], Y, feature_names=[name]), 1)
    (dump,) = booster.get_dump(dump_format="dot")
    assert r'label="a\" color=\"red\\N&amp;lt;<' in dump
    assert (dump.count(" -> "), dump.count("missing")) == (2, 1)
    source = egb.to_graphviz(booster, rankdir="LR", leaf_node_params={"shape": "box"}).source
    assert 'rankdir="LR"' in source and source.count('shape="box"') == 2


@pytest.mark.parametrize("name", ["XGBRFRegressor", "XGBRFClassifier"])
def test_forests_score_as_xgboosts(name):
    make = (
        regression if name == "XGBRFRegressor" else lambda rows, seed: classes(3, rows, seed=seed)
    )
    ours, theirs = (
        clone(getattr(its, name)(n_estimators=100)).fit(*make(600, seed=0))
        for its in (egb, xgboost)
    )
    assert ours.score(*make(2000, seed=1)) == pytest.approx(
        theirs.score(*make(2000, seed=1)), abs=0.04
    )
    assert len(ours.get_booster().get_dump()) == len(theirs.get_booster().get_dump())
    assert ours.get_booster().num_boosted_rounds() == 1 and isinstance(ours, egb.XGBModel)
    with pytest.raises(NotImplementedError, match="early_stopping_rounds"):
        ours.set_params(early_stopping_rounds=2).fit(*make(60, seed=0))


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic", "count:poisson"])
def test_the_generic_estimator_and_its_intercept(objective):
    ours, theirs = (
        its.XGBModel(objective=objective, n_estimators=1).fit(X, Y > 0) for its in (egb, xgboost)
    )
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-5)


def test_an_objective_may_apply_the_weights_itself():
    def own(y, margins, sample_weight):
        return (margins - y) * sample_weight, sample_weight

    weights = np.arange(len(Y)) % 3 + 1.0
    first, second = (
        egb.XGBRegressor(objective=its, n_estimators=2).fit(X, Y, weights).predict(X)
        for its in (own, lambda y, margins: (margins - y, np.ones(len(y))))
    )
    assert_array_equal(first, second)


def test_a_custom_metric_replaces_its_namesake():
    data, history = egb.DMatrix(X, Y), {}
    egb.train(
        {}, data, 2, [(data, "a")], custom_metric=lambda *_: ("rmse", 7), evals_result=history
    )
    assert history == {"a": {"rmse": [7, 7]}}


def test_set_params_reaches_a_fitted_booster():
    model = egb.XGBRegressor(n_estimators=1).fit(X, Y)
    model.set_params(learning_rate=0.125, objective="count:poisson", tree_method="exact")
    learner = json.loads(model.get_booster().save_config())["learner"]
    assert learner["gradient_booster"]["tree_train_param"]["eta"] == "0.125"
    assert learner["gradient_booster"]["gbtree_train_param"]["tree_method"] == "exact"
    assert learner["objective"]["name"] == "reg:squarederror"


def test_an_estimator_takes_a_booster_as_in_xgboosts_scripts():
    fitted, empty = egb.XGBClassifier(n_estimators=2).fit(X, Y > 0), egb.XGBClassifier()
    empty._Booster = fitted._Booster
    assert list(empty.predict(X)) == list(fitted.predict(X))
