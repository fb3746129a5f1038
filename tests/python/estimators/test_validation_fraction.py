"""`validation_fraction`, and what `cv` returns with `return_folds`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import exactgbm as egb
from exactgbm._data.targets import Targets
from exactgbm._train.dealing import hold_out
from samples import classes, regression

STOPPING = {"n_estimators": 500, "early_stopping_rounds": 5, "validation_fraction": 0.2}


@pytest.mark.parametrize("kind", [egb.ExactGBMRegressor, egb.ExactGBMClassifier])
def test_early_stopping_works_in_a_pipeline(kind, capsys):
    model = make_pipeline(StandardScaler(), kind(**STOPPING)).fit(*classes(3, 600))[-1]
    assert 0 < model.best_iteration == model.get_booster().num_boosted_rounds() - 6 < 100
    assert capsys.readouterr().out == ""


def test_the_part_has_each_class_in_proportion_and_whole_queries():
    labels = np.repeat([0.0, 1], [90, 10])
    kept, held = hold_out(Targets(100, labels[None]), 0.2, 0)
    assert (len(kept), len(held), labels[held].sum()) == (80, 20, 2)
    assert held.tolist() != hold_out(Targets(100, labels[None]), 0.2, 1)[1].tolist()
    _, held = hold_out(Targets(100, labels[None]).updated(group=[10] * 10), 0.2, 0)
    assert np.unique(held // 10, return_counts=True)[1].tolist() == [10, 10]
    ranker = egb.ExactGBMRanker(**STOPPING).fit(*classes(3), group=[10] * 20)
    assert ranker.best_iteration < 100


def test_an_eval_set_takes_its_place():
    options = {"eval_set": [regression(seed=1)], "verbose": False}
    models = [
        egb.ExactGBMRegressor(**STOPPING | {"validation_fraction": share}).fit(
            *regression(), **options
        )
        for share in (0.2, None)
    ]
    assert models[0].evals_result() == models[1].evals_result()
    with pytest.raises(ValueError, match="validation_fraction must be"):
        egb.ExactGBMRegressor(validation_fraction=20).fit(*regression())


def test_cv_returns_its_models_and_out_of_fold_predictions():
    x, y = regression()
    options = {"folds": KFold(4), "early_stopping_rounds": 3}
    scores, boosters, predictions = egb.cv({}, egb.DMatrix(x, y), 50, return_folds=True, **options)
    assert scores.equals(egb.cv({}, egb.DMatrix(x, y), 50, **options))
    for booster, (kept, held) in zip(boosters, KFold(4).split(x), strict=True):
        expected = egb.train({}, egb.DMatrix(x[kept], y[kept]), len(scores)).predict(x[held])
        assert_array_equal(booster.predict(x[held]), expected)
        assert_array_equal(predictions[held], expected)
