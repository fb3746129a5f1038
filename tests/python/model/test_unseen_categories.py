"""Unseen levels count as missing, with a warning where that is hardly meant, or are an error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import exactgbm as egb

pytestmark = pytest.mark.filterwarnings("error")

KNOWN = ["yes", "no", "Köln"] * 40
LABEL = np.array([0.0, 10.0, 20.0] * 40)


def frame(levels):
    return pd.DataFrame({"x": levels, "unused": "same"})


def trained(**params):
    return egb.train(params, egb.DMatrix(frame(KNOWN), LABEL), 3)


def ways(booster, data):
    matrix = egb.DMatrix(data, np.zeros(len(data)), feature_types="c")
    return [
        lambda: booster.predict(data),
        lambda: booster.predict(matrix),
        lambda: booster.inplace_predict(data.to_numpy()),
        lambda: booster.eval(matrix),
        lambda: booster.predict_row(data.iloc[0].to_dict()),
        lambda: booster.predict_row(data.iloc[0]),
    ]


@pytest.mark.parametrize("level", ["Yes", " yes", "no\xa0", "\ufeffno", "Ko\u0308ln", "ｙｅｓ"])
def test_a_lookalike_warns_even_once_and_counts_as_missing(level):
    booster = trained()
    for action in ways(booster, frame([level, *KNOWN])):
        with pytest.warns(UserWarning, match="column 'x' holds .*training saw it spelt") as caught:
            action()
        assert [its.filename for its in caught] == [__file__]
    booster.set_param("unseen_categories", "ignore")
    assert booster.predict_row([level, "same"]) == booster.predict_row([None, "same"])


def test_other_levels_warn_only_when_they_are_much_of_a_column():
    booster = trained()
    for action in ways(booster, frame(["maybe"] * 10 + KNOWN)):
        action()
    for action in ways(booster, frame(["never"] + ["maybe"] * 59 + KNOWN))[:4]:
        with pytest.warns(UserWarning, match="'x' holds 'maybe'.* 60 of its 180 values are unseen"):
            action()
    booster.predict(frame(["maybe"] * 9 + ["no"]))
    with pytest.warns(UserWarning, match="5 of its 5 values"):
        booster.predict(frame(["maybe"] * 5))


@pytest.mark.parametrize("policy", ["warn", "error"])
def test_unused_columns_and_levels_without_rows_do_not_count(policy):
    data = frame(pd.Categorical(KNOWN, ["no", "yes", "Köln", "Yes"])).assign(unused="Same")
    for action in ways(trained(unseen_categories=policy), data):
        action()


def test_the_option_makes_any_unseen_level_an_error_and_is_not_saved():
    booster = trained(unseen_categories="error")
    assert booster.save_raw() == trained().save_raw()
    for its in (booster, pickle.loads(pickle.dumps(booster)), booster[:2]):
        for action in ways(its, frame(["maybe", *KNOWN])):
            with pytest.raises(ValueError, match="column 'x' holds 'maybe'"):
                action()
    assert_array_equal(booster.predict(frame([None, "no"])), trained().predict(frame(["?", "no"])))


def test_estimators_take_the_option(tmp_path):
    asked, strict = frame(["maybe"]), {"unseen_categories": "error", "n_estimators": 2}
    classifier = egb.ExactGBMClassifier(**strict).fit(frame(KNOWN), LABEL)
    classifier.save_model(tmp_path / "model")
    loaded = egb.ExactGBMClassifier(**strict)
    loaded.load_model(tmp_path / "model")
    for method in (classifier.predict, classifier.apply, loaded.predict_proba):
        with pytest.raises(ValueError, match="'maybe'"):
            method(asked)
    with pytest.raises(ValueError, match=r"'validation_0'.*'maybe'"):
        egb.ExactGBMRegressor(**strict).fit(frame(KNOWN), LABEL, eval_set=[(asked, [0])])
    assert len(classifier.set_params(unseen_categories=None).predict(asked)) == 1


def test_an_evaluation_set_warns_once_when_a_tree_first_uses_the_column():
    data = frame(KNOWN).assign(first=np.arange(120) % 2)
    evals = [(egb.DMatrix(data.assign(x="Yes"), LABEL), "held")]
    dtrain, params = egb.DMatrix(data, LABEL + 100 * data["first"]), {"max_depth": 1}
    egb.train(params, dtrain, 2, evals, verbose_eval=False)
    with pytest.warns(UserWarning, match="in the set 'held', column 'x' holds 'Yes'") as caught:
        egb.train(params, dtrain, 20, evals, verbose_eval=False)
    assert [its.filename for its in caught] == [__file__]


def test_folds_warn_once_between_them():
    dtrain = egb.DMatrix(frame(sorted(KNOWN)), np.sort(LABEL))
    with pytest.warns(UserWarning, match="column 'x'") as caught:
        egb.cv({}, dtrain, 4, shuffle=False)
    assert [its.filename for its in caught] == [__file__]


def test_continued_training_warns_of_a_lookalike():
    more = egb.DMatrix(frame(["Yes", "no", "new"] * 40), LABEL)
    with pytest.warns(UserWarning, match="'Yes', but training saw it spelt 'yes', so it becomes"):
        egb.train({}, more, 1, xgb_model=trained())
