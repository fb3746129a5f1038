import json

import numpy as np
import pandas as pd
import pytest

import exactgbm as egb
from exactgbm._params.table import BY_SPELLING
from samples import frame, matrix, regression, squared_error

NAMES = ["a", "b", "c", "d"]


def trained(params, **options):
    return egb.train(params, matrix(feature_names=NAMES), 3, **options).save_raw()


def test_spelling_out_every_default_changes_nothing():
    defaults = {p.name: p.default for p in BY_SPELLING.values() if p.name != "min_split_loss"}
    assert trained(defaults) == trained({}) == trained(dict.fromkeys(BY_SPELLING)) == trained(None)


@pytest.mark.parametrize(
    ("plain", "spellings"),
    [
        (
            {"eta": 0.5},
            [{"learning_rate": np.float32(0.5)}, [("eta", "0.5")], {"eta": np.array(0.5)}],
        ),
        ({"eta": 0.5}, [{"eta": 0.5, "learning_rate": 0.5}, {"eta": 0.5}.items()]),
        (
            {"max_depth": 2},
            [{"max_depth": value} for value in (2.0, "2", np.int8(2), np.float64(2))],
        ),
        ({"gamma": 3}, [{"min_split_loss": 6}, {"gamma": None, "min_split_loss": 6}]),
        ({"lambda": 0, "alpha": 2}, [{"reg_lambda": -0.0, "reg_alpha": 2}]),
        ({"post_prune": True}, [{"post_prune": value} for value in (1, "true", np.True_)]),
        ({"subsample": 0.5, "seed": 2**64 - 1}, [{"subsample": 0.5, "random_state": -1}]),
        ({"base_score": 2}, [{"base_score": "[2E0]"}, {"base_score": np.array([2.0])}]),
        (
            {"monotone_constraints": [-1, 0, 1, 0]},
            [
                {"monotone_constraints": value}
                for value in (
                    "(-1,0,1,0)",
                    " [-1, 0, 1] ",
                    np.array([-1.0, 0, 1, 0]),
                    {"c": 1, "a": -1},
                    {0: -1, "c": np.int64(1)},
                    pd.Series({"c": 1, "a": -1}),
                )
            ],
        ),
        (
            {"interaction_constraints": [[0, 1], [2, 3]]},
            [
                {"interaction_constraints": value}
                for value in ("[[0,1],[2,3]]", [("d", "c"), {"a", 1}], np.arange(4).reshape(2, 2))
            ],
        ),
    ],
)
def test_each_spelling_gives_the_same_model(plain, spellings):
    expected = trained(plain)
    assert expected != trained({})
    for params in spellings:
        assert trained(params) == expected, params


@pytest.mark.parametrize(
    "params",
    [
        {"tree_method": "hist", "max_bin": 16, "verbosity": 0, "enable_categorical": False},
        {"nthread": 3, "split_search": "enumerate", "eval_metric": "mae"},
        {"monotone_constraints": "(0,0,0,0)", "interaction_constraints": ""},
        {"n_jobs": -1, "num_class": 1, "num_target": 1},
        {"eval_metric": "mphe", "huber_slope": 3},
    ],
)
def test_what_cannot_change_the_trees_stays_out_of_the_file(params):
    assert trained(params) == trained({})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_dept": 3}, "'max_dept'. Did you mean 'max_depth'"),
        ({"Learning-Rate": None}, "Did you mean 'learning_rate'"),
        ({"class_weight": "balanced"}, "class_weight.*only the estimators"),
        ({"objective": "binary:logistc"}, "Did you mean 'binary:logistic'"),
        ({"eval_metric": ["mae", "rsme"]}, "Did you mean 'rmse'"),
        ({"learning_rate": -1}, "learning_rate must be a finite number >= 0; got -1"),
        ({"eta": float("nan")}, "eta must be"),
        ({"eta": "0,1"}, "eta must be"),
        ({"lambda": 10**400}, "lambda must be"),
        ({"subsample": 0}, r"subsample must be a number in \(0, 1\]"),
        ({"max_depth": 2.5}, "max_depth must be an integer"),
        ({"max_depth": float("inf")}, "max_depth must be an integer"),
        ({"max_depth": -1}, "max_depth must be an integer from 0"),
        ({"post_prune": "maybe"}, "post_prune must be true or false"),
        ({"device": "tpu"}, "device must be \"cpu\"; got 'tpu'"),
        ({"booster": "dart"}, "booster.*'dart'"),
        ({"gamma": 1, "min_split_loss": 2}, "gamma or min_split_loss, not both"),
        ({"eta": 0.1, "learning_rate": 0.2}, "eta=0.1 and learning_rate=0.2"),
        ({"objective": "multi:softprob"}, "needs num_class"),
        ({"objective": "reg:quantileerror"}, "needs quantile_alpha"),
        ({"objective": "binary:logistic", "num_class": 2}, "num_class has no effect"),
        ({"huber_slope": 2}, "huber_slope has no effect with the objective reg:squarederror"),
        ({"num_target": 2}, "num_target is 2, but label has 1"),
        ({"base_score": [1, 2]}, "base_score has 2 values"),
        ({"monotone_constraints": "(1,2)"}, "monotone_constraints must be -1, 0 or 1"),
        ({"monotone_constraints": "(1,"}, "monotone_constraints must be"),
        ({"monotone_constraints": [0] * 5}, "position 4; there are 4 features"),
        ({"monotone_constraints": {"aa": 1}}, "unknown feature 'aa'. Did you mean 'a'"),
        ({"monotone_constraints": {"a": 1, 0: -1}}, "both by name and by position"),
        ({"interaction_constraints": [[0, 4]]}, "position 4"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(params, message):
    with pytest.raises(ValueError, match=message):
        trained(params)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"eta": [0.1]}, "eta must be"),
        ({"max_depth": True}, "max_depth must be"),
        ({"objective": squared_error}, "objective must be"),
        ({"eval_metric": squared_error}, "custom_metric="),
        ({"interaction_constraints": [0, 1]}, "a list of lists"),
        ("eta=1", "params must be a dict"),
        ({1: 2}, "params must be a dict"),
    ],
)
def test_a_wrong_type_is_a_type_error(params, message):
    with pytest.raises(TypeError, match=message):
        trained(params)


def test_combinations_that_would_be_ignored_are_refused():
    with pytest.raises(ValueError, match="scale_pos_weight has no effect with obj="):
        trained({"scale_pos_weight": 2}, obj=squared_error)
    with pytest.raises(ValueError, match=r"'town'.*no order"):
        egb.train({"monotone_constraints": {"town": 1}}, egb.DMatrix(*frame()))


def test_defaults_that_depend_on_other_parameters():
    counts = egb.DMatrix(regression()[0], np.arange(200) % 3)
    poisson = json.loads(egb.train({"objective": "count:poisson"}, counts, 1).save_raw())
    assert poisson["training"][0]["params"]["max_delta_step"] == 0.7
    assert (
        json.loads(egb.train({"num_class": 3}, counts, 1).save_raw())["objective"]
        == "multi:softmax"
    )


def test_the_given_parameters_are_not_changed():
    params = {"learning_rate": "0.1", "eval_metric": ["mae"], "monotone_constraints": [1]}
    before = json.dumps(params)
    trained(params)
    assert json.dumps(params) == before
