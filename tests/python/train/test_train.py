import json
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import exactgbm as egb
from samples import PLAIN, classes, frame, matrix, regression, squared_error

SAMPLED = {"subsample": 0.7, "colsample_bynode": 0.6, "seed": 5, "eta": 0.1, "max_depth": 3}


def history_of(params, dtrain, rounds, **options):
    history = {}
    booster = egb.train(params, dtrain, rounds, evals_result=history, verbose_eval=False, **options)
    return booster, history


def towards_the_label(margins, dtrain):
    return (margins.T - dtrain.get_label()).T, np.ones_like(margins)


def rmse(predictions, y, weight=None):
    return np.sqrt(np.average((predictions - y) ** 2, weights=weight))


@pytest.mark.parametrize("params", [{}, {"objective": "multi:softprob", "num_class": 3}])
@pytest.mark.parametrize("obj", [None, towards_the_label])
def test_training_in_two_halves_gives_the_same_bytes(params, obj, tmp_path):
    params, dtrain = SAMPLED | params, egb.DMatrix(*classes(3), weight=np.arange(200) % 4)
    whole = egb.train(params, dtrain, 100, obj=obj).save_raw()
    half = egb.train(params, dtrain, 50, obj=obj)
    half.save_model(path := tmp_path / "half.json")
    for earlier in (half, path, half.save_raw(), egb.Booster(model_file=whole)[:50]):
        assert egb.train(params, dtrain, 50, obj=obj, xgb_model=earlier).save_raw() == whole
    assert egb.train({}, dtrain, 50, obj=obj, xgb_model=path).save_raw() == whole
    assert half.save_raw() == path.read_bytes()


def test_the_file_records_parameters_by_range_of_rounds():
    booster = egb.train({"eta": 0.5}, matrix(), 2)
    booster = egb.train({"min_split_loss": 1}, matrix(), 3, xgb_model=booster)
    booster = egb.train({}, matrix(), 1, xgb_model=booster, obj=squared_error)
    stages = [
        (s["begin"], s["end"], s["params"]["eta"], s["params"]["gamma"], s["custom_objective"])
        for s in json.loads(booster.save_raw())["training"]
    ]
    assert stages == [(0, 2, 0.5, 0, False), (2, 5, 0.5, 0.5, False), (5, 6, 0.5, 0.5, True)]
    again = egb.train({}, matrix(), 1, xgb_model=booster[:1])
    assert again.save_raw() == booster[:2].save_raw()


@pytest.mark.parametrize("change", [{"objective": "reg:absoluteerror"}, {"base_score": 2}])
def test_continuing_cannot_change_what_margins_mean(change):
    booster = egb.train({"base_score": 1}, matrix(), 1)
    assert egb.train({"base_score": 1}, matrix(), 1, xgb_model=booster).num_boosted_rounds() == 2
    with pytest.raises(ValueError, match=f"{next(iter(change))} cannot change"):
        egb.train(change, matrix(), 1, xgb_model=booster)


@pytest.mark.parametrize("missing_label", [0, 9])
def test_a_category_that_arrives_later_stays_missing_in_the_earlier_trees(missing_label):
    first = egb.DMatrix(pd.DataFrame({"g": ["b", "c", None]}), [0, 9, missing_label])
    later = pd.DataFrame({"g": ["a", "b", "c", None]})
    before = egb.train(PLAIN, first, 1)
    after = egb.train({}, egb.DMatrix(later, [100, 0, 9, missing_label]), 1, xgb_model=before)
    np.testing.assert_array_equal(after[:1].predict(later), before.predict(later))
    np.testing.assert_allclose(after.predict(later), [100, 0, 9, missing_label], atol=1e-9)


def test_scores_are_those_of_the_model_at_each_round():
    (x, y), (x_valid, y_valid) = regression(), regression(seed=1)
    weight = np.arange(200) % 3
    dtrain = egb.DMatrix(x, y, weight=weight)
    dvalid = egb.DMatrix(x_valid, y_valid, base_margin=y_valid / 2)
    params = [("eval_metric", "mae"), ("eval_metric", "rmse")]
    earlier = egb.train(params, dtrain, 2)
    evals = [(dtrain, "train"), (dvalid, "valid")]
    booster, history = history_of(params, dtrain, 4, evals=evals, xgb_model=earlier)
    assert [list(metrics) for metrics in history.values()] == [["mae", "rmse"]] * 2
    ranges = [(0, end) for end in range(3, 7)]
    on_train = [rmse(booster.predict(x, iteration_range=r), y, weight) for r in ranges]
    on_valid = [rmse(booster.predict(dvalid, iteration_range=r), y_valid) for r in ranges]
    np.testing.assert_allclose(history["train"]["rmse"], on_train, rtol=1e-12)
    np.testing.assert_allclose(history["valid"]["rmse"], on_valid, rtol=1e-12)


def test_a_custom_objective_grows_the_trees_of_the_built_in_one():
    x, y = regression()
    for label in (y, np.column_stack([y, -2 * y])):
        dtrain = egb.DMatrix(x, label)
        custom = egb.train({}, dtrain, 5, obj=squared_error)
        assert custom.get_dump() == egb.train({"base_score": 0.5}, dtrain, 5).get_dump()


def test_custom_functions_see_every_row_and_weightless_ones_do_not_count():
    x, y = regression()
    kept, seen = np.arange(200) % 3 > 0, []

    def objective(margins, dtrain):
        seen.append(margins.copy())
        g, h = squared_error(margins, dtrain)
        margins[:] = g[~kept] = np.nan
        return g, h

    dtrain = egb.DMatrix(x, y, weight=kept)
    options = {"evals": [(dtrain, "train")], "custom_metric": lambda p, _: ("rows", len(p))}
    booster, history = history_of({}, dtrain, 3, obj=objective, **options)
    assert history["train"]["rows"] == [200] * 3
    np.testing.assert_array_equal(seen[2], booster.predict(x, iteration_range=(0, 2)))
    deleted = egb.train({}, egb.DMatrix(x[kept], y[kept]), 3, obj=squared_error)
    assert booster.save_raw() == deleted.save_raw()


@pytest.mark.parametrize("weight", [None, np.arange(200) % 2])
def test_a_non_finite_gradient_is_named_by_its_row_in_the_data(weight):
    g = np.where(np.arange(200) == 57, np.inf, 1.0)
    with pytest.raises(ValueError, match="row 57"):
        egb.train({}, matrix(weight=weight), obj=lambda *_: (g, np.ones(200)))


@pytest.mark.parametrize("custom", [False, True])
def test_a_custom_metric_gets_margins_only_with_a_custom_objective(custom):
    dtrain, seen = egb.DMatrix(*classes(2)), []

    def metric(predictions, _):
        seen.append(predictions)
        return [("a", 1), ("b", np.float32(2))]

    params = {"objective": "binary:logistic", "disable_default_eval_metric": 1}
    options = {"evals": [(dtrain, "t")], "custom_metric": metric}
    booster, history = history_of(
        params, dtrain, 1, obj=squared_error if custom else None, **options
    )
    assert history == {"t": {"a": [1], "b": [2]}}
    np.testing.assert_array_equal(seen[0], booster.predict(dtrain, output_margin=custom))


def test_loops_of_ones_own_grow_the_same_model_as_train():
    dtrain, dvalid = matrix(), matrix(seed=1)
    updated, boosted = egb.Booster(SAMPLED, [dtrain]), egb.Booster(SAMPLED, [dtrain])
    expected, history = history_of(SAMPLED, dtrain, 3, evals=[(dvalid, "v")])
    for number, score in enumerate(history["v"]["rmse"]):
        updated.update(dtrain, number)
        assert updated.eval(dvalid, "v", number) == f"[{number}]\tv-rmse:{score}"
        assert updated.predict_row(np.ones(4)) == updated.predict(np.ones((1, 4)))[0]
        boosted.boost(dtrain, number, *squared_error(boosted.predict(dtrain), dtrain))
    assert updated.save_raw() == expected.save_raw()
    assert boosted.save_raw() == egb.train(SAMPLED, dtrain, 3, obj=squared_error).save_raw()


def test_new_weights_count_from_the_next_round():
    class Reweigh(egb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            dtrain.set_weight(np.arange(200) % 3)

    dtrain = matrix()
    first = egb.train({}, dtrain, 1)
    booster = egb.train({}, dtrain, 3, callbacks=[Reweigh()])
    assert booster.save_raw() == egb.train({}, dtrain, 2, xgb_model=first).save_raw()


def test_an_error_in_an_objective_keeps_the_finished_rounds():
    def failing(margins, dtrain, calls=iter(range(3))):  # noqa: B008
        if next(calls, None) is None:
            raise KeyError("mine")
        return squared_error(margins, dtrain)

    dtrain, history = matrix(), {}
    with pytest.raises(KeyError, match="mine") as caught:
        egb.train({}, dtrain, 9, [(dtrain, "t")], obj=failing, evals_result=history)
    assert len(history["t"]["rmse"]) == 3
    assert caught.value.booster.save_raw() == egb.train({}, dtrain, 3, obj=squared_error).save_raw()


def test_ctrl_c_keeps_the_finished_rounds():
    class PressSoon(egb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            if epoch == 1:
                threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    dtrain = matrix(5000)
    with pytest.raises(KeyboardInterrupt) as caught:
        egb.train(SAMPLED, dtrain, 100_000, callbacks=[PressSoon()])
    rounds = caught.value.booster.num_boosted_rounds()
    resumed = egb.train(SAMPLED, dtrain, 2, xgb_model=caught.value.booster)
    assert resumed.save_raw() == egb.train(SAMPLED, dtrain, rounds + 2).save_raw()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.posix
def test_a_forked_child_trains_the_same_model():
    dtrain, params = matrix(20_000), {"nthread": 2}
    expected = egb.train(params, dtrain, 3).save_raw()
    halfway = egb.Booster(params)
    halfway.update(dtrain)
    if (child := os.fork()) == 0:
        same = False
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            halfway.update(dtrain)
            halfway.reset().update(dtrain)
            same = egb.train(params, dtrain, 3).save_raw() == expected == halfway.save_raw()
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_trainings_can_share_a_dmatrix():
    dtrain = egb.DMatrix(*frame(2000))
    with ThreadPoolExecutor(3) as pool:
        models = set(pool.map(lambda _: bytes(egb.train({}, dtrain, 5).save_raw()), range(3)))
    assert models == {bytes(egb.train({}, dtrain, 5).save_raw())}


@pytest.mark.parametrize(
    ("params", "options", "cause"),
    [
        (
            {},
            {"weight": np.full(200, 1e-8)},
            r"sum to 2e-06, and each child needs min_child_weight=1",
        ),
        ({"gamma": 1e9}, {}, "too strict: gamma"),
    ],
)
def test_a_model_without_a_split_comes_with_a_warning_and_its_cause(params, options, cause):
    with pytest.warns(UserWarning, match=f"no tree split.*{cause}") as caught:
        egb.train(params, matrix(**options))
    assert caught[0].filename == __file__


def test_a_model_that_fits_after_one_round_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        booster = egb.train(PLAIN, egb.DMatrix([[0], [1]], [0, 1]), 3)
    assert booster.get_dump()[2].startswith("0:leaf")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dtrain": np.zeros((2, 2))}, TypeError, "dtrain must be a DMatrix"),
        ({"dtrain": egb.DMatrix([[1.0]])}, ValueError, "label"),
        ({"dtrain": matrix(base_margin=np.ones((200, 2)))}, ValueError, "base_margin has 2"),
        ({"num_boost_round": -1}, ValueError, "num_boost_round"),
        ({"evals": [matrix()]}, TypeError, "pairs"),
        ({"evals": [(matrix(), "a")] * 2}, ValueError, "two sets named 'a'"),
        ({"evals": [(egb.DMatrix([[1.0]], [1]), "a")]}, ValueError, "evaluation set 'a'"),
        ({"early_stopping_rounds": 2}, ValueError, "evals="),
        ({"callbacks": [print]}, TypeError, "TrainingCallback"),
        ({"obj": "reg:squarederror"}, TypeError, "obj must be a function"),
        ({"obj": lambda m, _: m}, TypeError, r"pair \(g, h\)"),
        ({"obj": lambda m, _: (m, m[1:])}, ValueError, r"hessian.*\(200,\), not \(199,\)"),
        ({"evals": [(matrix(), "a")], "custom_metric": lambda *_: 1}, TypeError, "name, value"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        egb.train({}, **{"dtrain": matrix()} | options)
