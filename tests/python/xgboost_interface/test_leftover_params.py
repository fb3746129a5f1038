"""Parameter dicts as XGBoost's users bring them."""

import json
import warnings

import pytest
import xgboost

import exactgbm as egb
from samples import regression

X, Y = regression()
DATA = egb.DMatrix(X, Y)
OLD = {
    "silent": 1,
    "use_label_encoder": False,
    "predictor": "gpu_predictor",
    "device": "cuda:0",
    "tree_method": "gpu_hist",
    "updater": "grow_colmaker,prune",
    "n_estimators": 500,
    "objective": "reg:linear",
    "max_cat_to_onehot": 8,
    "max_cat_threshold": 16,
}


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda params: egb.train(params, DATA, 2), r"num_boost_round= to train\(\)"),
        (lambda params: egb.cv(params, DATA, 2), r"num_boost_round= to cv\(\)"),
        (lambda params: egb.auto_train(params, DATA, num_boost_round=2), r"to auto_train\(\)"),
        (
            lambda params: egb.XGBRegressor(**params | {"n_estimators": 2, "num_round": 9}).fit(
                X, Y
            ),
            "as n_estimators",
        ),
    ],
)
def test_one_warning_names_them_all_and_the_call(call, advice):
    with pytest.warns(UserWarning, match=advice) as caught:
        call(OLD)
    (message,) = (str(its.message) for its in caught)
    assert all(name in message for name in OLD.keys() - {"objective", "n_estimators"})


@pytest.mark.filterwarnings("error")
def test_they_change_nothing_and_can_be_silenced():
    expected = egb.train({}, DATA, 2).save_raw()
    assert egb.train(OLD | {"verbosity": 0}, DATA, 2).save_raw() == expected
    with egb.config_context(verbosity=0):
        assert egb.train(OLD, DATA, 2).save_raw() == expected
    defaults = {
        "rate_drop": 0.0,
        "one_drop": False,
        "sample_type": "uniform",
        "ndcg_exp_gain": 1,
        "refresh_leaf": 1,
        "top_k": 0,
    }
    assert egb.train(defaults, DATA, 2).save_raw() == expected


@pytest.mark.parametrize("library", [egb, xgboost])
def test_an_estimators_parameters_serve_train(library):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        booster = egb.train(library.XGBRegressor(max_depth=2).get_params(), DATA, 2)
    assert len(caught) <= 1
    assert booster.save_raw() == egb.train({"max_depth": 2}, DATA, 2).save_raw()


def test_one_error_lists_all_that_is_wrong():
    params = {
        "max_dept": 3,
        "eta": -1,
        "booster": "dart",
        "rate_drop": 0.1,
        "banana": 1,
        "multi_strategy": "multi_output_tree",
    }
    with pytest.raises(ValueError, match=r"in cv\(\): 6 parameters are wrong") as caught:
        egb.cv(params, DATA)
    lines = str(caught.value).splitlines()[1:]
    words = [
        "Did you mean 'max_depth'",
        "eta must be",
        "no dart",
        "no dart",
        "'banana'",
        "no vector leaves",
    ]
    assert all(word in line for word, line in zip(words, lines, strict=True))
    assert "Did you mean" not in lines[4]
    with pytest.raises(
        ValueError, match=r"(?s)for ExactGBMRegressor. Did you mean 'n_estimators'.*no linear"
    ):
        egb.XGBRegressor(n_estimator=3, feature_selector="greedy").fit(X, Y)


@pytest.mark.filterwarnings("ignore:these parameters have no effect")
@pytest.mark.parametrize("name", ["XGBRegressor", "XGBClassifier", "XGBRanker"])
def test_an_estimators_parameters_bring_its_objective(name):
    data = egb.DMatrix([[0], [1], [2], [3]] * 9, [0, 0, 1, 1] * 9, group=[4] * 9)
    booster = egb.train(getattr(egb, name)().get_params(), data, 1)
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    assert objective == getattr(xgboost, name)().objective


@pytest.mark.filterwarnings("error")
def test_options_that_we_lack_pass_at_their_defaults():
    params = {"default_direction": "learn", "boost_from_average": 1, "lambda_bias": 0}
    egb.Booster(params | {"gamma": 0, "min_split_loss": 0})
    with pytest.raises(ValueError, match="each split learns"):
        egb.Booster({"default_direction": "left"})
