import json
import pickle
import sys

import numpy as np
import pytest
import xgboost

import exactgbm as egb
from exactgbm.callback import (
    EarlyStopping,
    EvaluationMonitor,
    LearningRateScheduler,
    TrainingCallback,
    TrainingCheckPoint,
)
from samples import PLAIN, matrix, regression, squared_error


def scripted(scores, name="loss", **options):
    """Train with a metric that returns the given scores in turn."""
    remaining = iter(scores)
    options |= {"custom_metric": lambda *_: (name, next(remaining)), "verbose_eval": False}
    return egb.train({}, matrix(), len(scores), [(matrix(seed=1), "valid")], **options)


def test_every_entry_point_uses_the_best_round():
    x = np.array([[0.0], [1.0]])
    evals = [(egb.DMatrix(x, [1, 0]), "valid")]
    params = PLAIN | {"eta": 0.3}
    trained = egb.train(params, egb.DMatrix(x, [0, 1]), 10, evals, early_stopping_rounds=2)
    loaded = egb.Booster(model_file=trained.save_raw())
    for booster in (trained, loaded, pickle.loads(pickle.dumps(trained)), trained.copy()):
        assert (booster.best_iteration, booster.num_boosted_rounds()) == (0, 3)
        assert booster.best_score == pytest.approx(0.65)
        for predictions in (
            booster.predict(x),
            booster.predict(egb.DMatrix(x), output_margin=True),
            booster.inplace_predict(x),
            [booster.predict_row(row) for row in x],
            booster.predict(x, pred_contribs=True).sum(axis=1),
        ):
            np.testing.assert_allclose(predictions, [0.35, 0.65])
        assert booster.predict(x, pred_leaf=True).shape == (2, 1)
        assert booster.predict(x, iteration_range=(0, 0))[0] == pytest.approx(0.5 * 0.7**3)


@pytest.mark.parametrize(
    ("scores", "name", "options", "best", "rounds"),
    [
        ([5, 4, 4, 4, 1], "loss", {}, 1, 4),
        ([5, 6, 4, 6, 3], "loss", {}, 4, 5),
        ([1, 2, 1, 1, 9], "auc", {}, 1, 4),
        ([1, 2, 1, 1, 9], "ndcg@5", {}, 1, 4),
        ([1, 2, 1, 1, 9], "mape", {}, 0, 3),
        ([1, 2, 1, 1, 9], "loss", {"maximize": True}, 1, 4),
        ([5, 4.8, 4.6, 1], "loss", {"min_delta": 0.5}, 0, 3),
        ([5, 4.7, 4.4, 5], "loss", {"min_delta": 0.5}, 2, 4),
        ([np.nan, 3, np.nan, 4, 1], "loss", {}, 1, 4),
        ([5, 4, 6, 6, 1], "loss", {"save_best": True}, 1, 2),
    ],
)
def test_early_stopping_waits_for_a_strict_improvement(scores, name, options, best, rounds):
    stopping = EarlyStopping(2, **options)
    for _ in range(2):  # a callback can be used again
        booster = scripted(scores, name, callbacks=[stopping])
        assert (booster.best_iteration, booster.num_boosted_rounds()) == (best, rounds)
        assert booster.best_score == scores[best]


def test_early_stopping_watches_the_named_set_and_metric():
    dtrain, history = matrix(), {}
    evals = [(matrix(seed=1), "valid"), (dtrain, "train")]
    stopping = EarlyStopping(3, data_name="valid", metric_name="mae")
    params = {"eval_metric": ["mae", "rmse"]}
    booster = egb.train(params, dtrain, 99, evals, callbacks=[stopping], evals_result=history)
    assert booster.best_iteration == np.argmin(history["valid"]["mae"])
    assert booster.num_boosted_rounds() == booster.best_iteration + 4
    with pytest.raises(ValueError, match=r"metric_name 'mae' is not among \['rmse'\]"):
        egb.train({}, dtrain, 2, evals, callbacks=[stopping])
    with pytest.raises(ValueError, match="NaN in every round"):
        scripted([np.nan] * 3, early_stopping_rounds=2)


def test_continuing_forgets_the_best_round_and_counts_the_earlier_ones():
    stopped = scripted([1, 2, 3], early_stopping_rounds=2)
    assert not hasattr(egb.train({}, matrix(), 1, xgb_model=stopped), "best_iteration")
    assert scripted([9, 8, 9], early_stopping_rounds=2, xgb_model=stopped).best_iteration == 4
    assert stopped.best_iteration == 0


@pytest.mark.parametrize("stop_at", [("before", 1), ("after", 1), None])
def test_callbacks_are_called_as_in_xgboost(stop_at):
    def calls_in(library):
        calls = []

        class Recorder(library.callback.TrainingCallback):
            def before_training(self, model):
                calls.append("start")
                return model

            def before_iteration(self, model, epoch, evals_log):
                calls.append(("before", epoch, model.num_boosted_rounds()))
                return stop_at == ("before", epoch)

            def after_iteration(self, model, epoch, evals_log):
                calls.append(
                    ("after", epoch, model.num_boosted_rounds(), len(evals_log["t"]["rmse"]))
                )
                return stop_at == ("after", epoch)

            def after_training(self, model):
                calls.append("end")
                return model

        dtrain, params = library.DMatrix(*regression()), {"nthread": 1}
        options = {"xgb_model": library.train(params, dtrain, 2), "evals": [(dtrain, "t")]}
        library.train(params, dtrain, 3, callbacks=[Recorder(), Recorder()], **options)
        return calls

    assert calls_in(egb) == calls_in(xgboost)


def test_a_callback_that_fails_or_forgets_the_model_loses_nothing():
    class Failing(TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            return 1 / (epoch - 2) > 0

    class Forgetful(TrainingCallback):
        def after_training(self, model):
            pass

    for callback, error in ((Failing(), ZeroDivisionError), (Forgetful(), TypeError)):
        with pytest.raises(error) as caught:
            egb.train({}, matrix(), 3, callbacks=[callback])
        assert caught.value.booster.save_raw() == egb.train({}, matrix(), 3).save_raw()


def test_the_monitor_prints_every_period_and_the_last_round(capsys):
    dtrain, history, logged = matrix(), {}, []
    monitor = EvaluationMonitor(period=5, logger=logged.append)
    egb.train(
        {}, dtrain, 6, [(dtrain, "t")], verbose_eval=2, evals_result=history, callbacks=[monitor]
    )
    lines = [f"[{epoch}]\tt-rmse:{history['t']['rmse'][epoch]:.5f}" for epoch in (0, 2, 4, 5)]
    assert capsys.readouterr().out.splitlines() == lines
    assert logged == [lines[0], lines[-1]]
    egb.train({}, dtrain, 2)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "rates", [[0.5, 0.5, 0.1], np.array([0.5, 0.5, 0.1]), [0.5, 0.5, 0.1].__getitem__]
)
def test_a_scheduled_rate_takes_effect_in_the_next_round(rates):
    booster = egb.train({"eta": 1}, matrix(), 4, callbacks=[LearningRateScheduler(rates)])
    expected = None
    for eta in (1, 0.5, 0.5, 0.1):
        expected = egb.train({"eta": eta}, matrix(), 1, xgb_model=expected)
    assert booster.save_raw() == expected.save_raw()
    assert [stage["end"] for stage in json.loads(booster.save_raw())["training"]] == [1, 3, 4]


def test_a_schedule_that_is_too_short_is_named():
    with pytest.raises(ValueError, match="learning_rates has 1 entries"):
        egb.train({}, matrix(), 3, callbacks=[LearningRateScheduler([0.1])])


@pytest.mark.parametrize("as_pickle", [False, True])
def test_training_resumes_from_a_checkpoint(tmp_path, as_pickle):
    checkpoint = TrainingCheckPoint(tmp_path / "new", "run", interval=2, as_pickle=as_pickle)
    whole = egb.train({"subsample": 0.5}, matrix(), 6, obj=squared_error, callbacks=[checkpoint])
    paths = sorted((tmp_path / "new").iterdir())
    assert [path.stem for path in paths] == ["run_2", "run_4"]
    earlier = pickle.loads(paths[0].read_bytes()) if as_pickle else paths[0]
    resumed = egb.train({}, matrix(), 3, obj=squared_error, xgb_model=earlier)
    assert resumed.save_raw() == whole.save_raw()


@pytest.mark.parametrize(
    ("progress", "terminal", "quiet_seconds", "shown"),
    [
        (True, False, 99, True),
        (False, True, 0, False),
        (None, True, 0, True),
        (None, True, 99, False),
        (None, False, 0, False),
    ],
)
def test_the_bar_shows_on_request_or_in_a_long_run_at_a_terminal(
    capsys, monkeypatch, progress, terminal, quiet_seconds, shown
):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr("exactgbm._train.progress.QUIET_SECONDS", quiet_seconds)
    egb.train({}, matrix(), 7, progress=progress)
    assert ("7/7" in capsys.readouterr().err) == shown
