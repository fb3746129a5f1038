"""Workers and clients that die or freeze during training, and the memory that is left."""

import gc
import os
import signal
import subprocess
import sys
import time

import dask
import pytest

import exactgbm as egb
import exactgbm.dask
from clusters import leftovers, local_client, spread
from exactgbm.callback import TrainingCallback, TrainingCheckPoint
from samples import regression

X, Y = regression(900)
PARAMS = {"max_depth": 3, "subsample": 0.8}
EVERYTHING = ("Link", "Session", "Booster", "DMatrix", "Partition")


@pytest.fixture(scope="module")
def cluster_client():
    with local_client(3) as client:
        yield client


@pytest.fixture
def client(cluster_client):
    # Nannies replace the workers that were killed, which the scheduler may still be counting.
    deadline = time.monotonic() + 60
    while len(cluster_client.run(os.getpid, on_error="ignore")) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return cluster_client


def matrix(client):
    return exactgbm.dask.DaskDMatrix(client, spread(X, [300, 600]), spread(Y, [300, 600]))


def process_of(client, rank):
    """The address and the process of one of the cluster's workers."""
    return sorted(client.run(os.getpid).items())[rank]


class Signal(TrainingCallback):
    def __init__(self, process, number):
        self.process, self.number = process, number

    def after_iteration(self, model, epoch, evals_log):
        if epoch == 3:
            os.kill(self.process, self.number)
            self.time = time.monotonic()
        return False


def test_a_finished_training_leaves_nothing_behind(client):
    dtrain = matrix(client)
    exactgbm.dask.train(client, PARAMS, dtrain, 2)
    assert leftovers(client) == []
    del dtrain
    assert leftovers(client, EVERYTHING) == []


def test_a_dead_client_leaves_nothing_behind(client):
    script = """
import os, sys, dask.array as da, distributed, exactgbm.callback, exactgbm.dask

class Die(exactgbm.callback.TrainingCallback):
    def after_iteration(self, *_):
        os._exit(17)

client, x = distributed.Client(sys.argv[1]), da.arange(90, chunks=30)
exactgbm.dask.train(client, {}, exactgbm.dask.DaskDMatrix(client, x[:, None], x), callbacks=[Die()])
"""
    command = [sys.executable, "-c", script, client.scheduler.address]
    assert subprocess.run(command, timeout=120, check=False).returncode == 17
    assert leftovers(client, EVERYTHING) == []


@pytest.mark.posix
def test_a_frozen_worker_is_given_up(client):
    (address, process), dtrain = process_of(client, 1), matrix(client)
    freeze = Signal(process, signal.SIGSTOP)
    try:
        with (
            dask.config.set({"exactgbm.worker-timeout": "3s"}),
            pytest.raises(RuntimeError, match=f"{address} gave no sign of life for 3 s"),
        ):
            exactgbm.dask.train(client, PARAMS, dtrain, 10, callbacks=[freeze])
    finally:
        os.kill(process, signal.SIGCONT)
    assert leftovers(client) == []


@pytest.mark.posix
def test_a_worker_killed_between_rounds_costs_only_the_rounds_since_the_checkpoint(
    client, tmp_path
):
    (address, process), dtrain = process_of(client, 0), matrix(client)
    kill = Signal(process, signal.SIGKILL)
    callbacks = [TrainingCheckPoint(tmp_path, interval=2), kill]
    with pytest.raises(RuntimeError, match=f"{address} died or left the cluster") as caught:
        exactgbm.dask.train(client, PARAMS, dtrain, 10, callbacks=callbacks)
    assert time.monotonic() - kill.time < 30
    assert caught.value.booster.num_boosted_rounds() == 4
    resumed = exactgbm.dask.train(client, {}, dtrain, 3, xgb_model=tmp_path / "model_2.json")
    assert resumed["booster"].save_raw() == egb.train(PARAMS, egb.DMatrix(X, Y), 6).save_raw()
    assert leftovers(client) == []


@pytest.mark.posix
def test_a_worker_killed_within_a_round_stops_the_others(client):
    (address, process), calls = process_of(client, 2), []

    def objective(margins, dtrain):
        calls.append(None)
        if len(calls) == 3 and os.getpid() == process:
            os.kill(process, signal.SIGKILL)
        return margins - dtrain.get_label(), margins * 0 + 1

    start = time.monotonic()
    with pytest.raises(RuntimeError, match=f"{address} died or left the cluster") as caught:
        exactgbm.dask.train(client, PARAMS, matrix(client), 10, obj=objective)
    assert time.monotonic() - start < 30
    assert caught.value.booster.num_boosted_rounds() == 2
    del caught  # its traceback holds the DaskDMatrix
    gc.collect()
    assert leftovers(client, EVERYTHING) == []
