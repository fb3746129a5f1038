"""Processes, failures and long lives. Threads that share a booster are in test_booster.py."""

import gc
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import exactgbm as egb
from isolation import passes_alone, process_status

PARAMS = {"nthread": 2, "subsample": 0.8}


def table(rows=20_000):
    """By default, enough rows for the threads to share the work."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 4))
    x[:, 3] = rng.integers(5, size=rows)
    y = x[:, 0] * x[:, 1] + (x[:, 3] == 2) + rng.normal(size=rows)
    return egb.DMatrix(x, y, feature_types=["q", "q", "q", "c"])


def model_bytes(dtrain, seed=0, search="bounded"):
    return egb.train(PARAMS | {"seed": seed, "split_search": search}, dtrain, 3).save_raw()


def test_different_trainings_can_start_on_one_dmatrix_at_once():
    jobs = [(seed, search) for seed in (0, 1) for search in ("bounded", "enumerate")]
    shared = table()
    with ThreadPoolExecutor(len(jobs)) as pool:
        found = list(pool.map(lambda job: model_bytes(shared, *job), jobs))
    assert found == [model_bytes(table(), *job) for job in jobs]
    assert found[0] != found[2]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_train_the_same_models(backend):
    from joblib import Parallel, delayed

    dtrain = table()
    expected = [model_bytes(dtrain, seed) for seed in range(3)]
    jobs = (delayed(egb.train)(PARAMS | {"seed": seed}, dtrain, 3) for seed in range(3))
    # Loky's workers get the arrays as read-only maps of a file.
    boosters = Parallel(2, backend=backend, max_nbytes=1000)(jobs)
    assert [booster.save_raw() for booster in boosters] == expected


def fork_from_inside_a_training():
    dtrain = table()
    expected = model_bytes(dtrain)

    def child(booster):
        assert model_bytes(dtrain) == expected
        assert booster.predict(dtrain).tolist() == booster.copy().predict(dtrain).tolist()

    class Fork(egb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            process = multiprocessing.get_context("fork").Process(target=child, args=(model,))
            process.start()
            process.join(60)
            process.kill()
            assert process.exitcode == 0

    assert egb.train(PARAMS | {"seed": 0}, dtrain, 3, callbacks=[Fork()]).save_raw() == expected


@pytest.mark.posix
def test_a_child_forked_during_a_training_can_train_and_predict():
    passes_alone(fork_from_inside_a_training)


def fork_between_updates():
    dtrain = table()
    boosters = [egb.Booster(PARAMS | {"seed": 0}, [dtrain]) for _ in range(2)]
    for index in range(2):
        boosters[index].update(dtrain, 0)
    expected = model_bytes(dtrain)

    def child():
        for index in (1, 2):
            boosters[0].update(dtrain, index)
        assert boosters[0].save_raw() == expected
        boosters.clear()
        gc.collect()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    process.kill()
    assert process.exitcode == 0


@pytest.mark.posix
def test_a_forked_child_can_update_and_free_a_booster_whose_threads_it_lacks():
    passes_alone(fork_between_updates)


def fail(*_):
    raise KeyError("mine")


def not_finite(margins, dtrain):
    return np.where(np.arange(len(margins)) == 19_999, np.nan, 1), np.ones_like(margins)


class Failing(egb.callback.TrainingCallback):
    after_iteration = fail


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"obj": fail}, KeyError),
        ({"obj": not_finite}, ValueError),
        ({"custom_metric": fail}, KeyError),
        ({"callbacks": [Failing()]}, KeyError),
    ],
    ids=["objective", "core", "metric", "callback"],
)
def test_training_goes_on_after_an_exception(options, error):
    dtrain = table()
    with pytest.raises(error):
        egb.train(PARAMS, dtrain, 3, [(dtrain, "train")], verbose_eval=False, **options)
    assert model_bytes(dtrain) == model_bytes(table())


@pytest.mark.parametrize(("obj", "error"), [(fail, KeyError), (not_finite, ValueError)])
def test_a_booster_goes_on_after_a_failed_round(obj, error):
    dtrain, booster = table(), egb.Booster(PARAMS | {"seed": 0})
    for _ in range(3):
        booster.update(dtrain)
        with pytest.raises(error):
            booster.update(dtrain, fobj=obj)
    assert booster.save_raw() == model_bytes(dtrain)


def cycle_a_thousand_times():
    def cycle():
        dtrain = table(500)
        booster = egb.train(PARAMS, dtrain, 2, [(dtrain, "train")], verbose_eval=False)
        booster.predict(dtrain), booster.predict(dtrain.slice([0, 1]), pred_contribs=True)
        egb.Booster(model_file=booster.save_raw()).predict_row([0.0, 1.0, 2.0, 3.0])

    def after(cycles):
        for _ in range(cycles):
            cycle()
        gc.collect()
        return process_status("VmRSS"), process_status("Threads")

    (memory, threads), (later_memory, later_threads) = after(200), after(1000)
    print(memory, later_memory)
    assert later_memory - memory < 1000, "a cycle loses a KiB or more"
    assert later_threads == threads


@pytest.mark.linux
def test_a_thousand_cycles_leave_memory_flat():
    passes_alone(cycle_a_thousand_times)
