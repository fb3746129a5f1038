import threading

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.model_selection import KFold

import exactgbm as egb
from samples import classes, matrix, regression


def folds_of(library, dtrain, **options):
    """Return the labels of each fold's two parts, and its query groups."""
    seen = []

    def record(train, test, params):
        seen.append([(d.get_label().tolist(), d.get_group().tolist()) for d in (train, test)])
        return train, test, params

    library.cv({"nthread": 1}, dtrain, 1, fpreproc=record, **options)
    return seen


@pytest.mark.parametrize(
    ("group", "options"),
    [
        (None, {"nfold": 4, "seed": 3}),
        (None, {"shuffle": False}),
        (None, {"stratified": True, "seed": 1}),
        (None, {"folds": KFold(2, shuffle=True, random_state=0)}),
        (None, {"folds": [(range(100), range(100, 200))]}),
        ([10, 50, 5, 35, 60, 40], {"seed": 2}),
    ],
)
def test_the_folds_are_xgboosts(group, options):
    x, y = classes(7)
    ours, theirs = (
        folds_of(lib, lib.DMatrix(x, y, group=group), **options) for lib in (egb, xgboost)
    )
    assert ours and ours == theirs


def test_the_table_sums_up_separate_trainings():
    x, y = regression()
    folds, histories = list(KFold(3).split(x)), [{}, {}, {}]
    for (train, test), history in zip(folds, histories, strict=True):
        evals = [
            (egb.DMatrix(x[train], y[train]), "train"),
            (egb.DMatrix(x[test], y[test]), "test"),
        ]
        egb.train({"eval_metric": "mae"}, evals[0][0], 4, evals, evals_result=history)
    expected = {
        f"{part}-mae-{name}": statistic([history[part]["mae"] for history in histories], axis=0)
        for part in ("train", "test")
        for name, statistic in (("mean", np.mean), ("std", np.std))
    }
    options = {"folds": folds, "metrics": "mae"}
    pd.testing.assert_frame_equal(egb.cv({}, matrix(), 4, **options), pd.DataFrame(expected))
    assert list(egb.cv({}, matrix(), 4, as_pandas=False, **options)) == list(expected)


def test_early_stopping_cuts_the_table_at_the_best_round(capsys):
    whole = egb.cv({"max_depth": 2}, matrix(), 30, metrics={"rmse"})
    stopped = egb.cv({"max_depth": 2}, matrix(), 30, early_stopping_rounds=10, verbose_eval=True)
    assert 1 < len(stopped) == whole["test-rmse-mean"].argmin() + 1 < 20
    pd.testing.assert_frame_equal(stopped, whole[: len(stopped)])
    first = "[0]\ttrain-rmse:{:.5f}+{:.5f}\ttest-rmse:{:.5f}+{:.5f}".format(*whole.iloc[0])
    assert capsys.readouterr().out.splitlines()[0] == first


def test_callbacks_reach_every_fold():
    freeze = egb.callback.LearningRateScheduler(lambda _: 0.0)
    scores = egb.cv({}, matrix(), 3, callbacks=[freeze])["test-rmse-mean"]
    assert scores.tolist() == [egb.cv({}, matrix(), 1)["test-rmse-mean"][0]] * 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"nfold": 1}, ValueError, "nfold must be"),
        ({"nfold": 201}, ValueError, "only 200 rows"),
        ({"folds": 3}, TypeError, "folds must be"),
        ({"callbacks": [egb.callback.TrainingCheckPoint(".")]}, ValueError, "does not work in cv"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        egb.cv({}, matrix(), **options)


def test_folds_that_run_side_by_side_score_the_same_and_leave_no_thread():
    rng = np.random.default_rng(0)
    dtrain = egb.DMatrix(rng.normal(size=(300, 3)), rng.normal(size=300))
    seen = []

    class CountThreads(egb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            seen.append(threading.active_count())
            return False

    before = threading.active_count()
    one, four = (
        egb.cv({"nthread": n}, dtrain, 6, nfold=4, as_pandas=False, callbacks=[CountThreads()])
        for n in (1, 4)
    )
    assert one == four
    assert max(seen[:6]) == before < max(seen[6:])
    assert threading.active_count() == before
