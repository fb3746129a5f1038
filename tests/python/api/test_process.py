"""Exit, fork and Ctrl-C while work is going on."""

import contextlib
import os
import re
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import exactgbm as egb
from isolation import passes_alone, run_alone

PARAMS = {"nthread": 2, "max_depth": 3}


def table(rows):
    x = np.random.default_rng(0).normal(size=(rows, 3))
    return x, x[:, 0] * x[:, 1]


def repeat_in_a_daemon(work):
    """Return once the work has been done, and is being done again."""
    done = threading.Event()

    def repeat():
        while True:
            work()
            done.set()

    threading.Thread(target=repeat, daemon=True).start()
    assert done.wait(60)


class Lingering:
    """Keeps the ending interpreter alive until the daemons have asked for the GIL."""

    def __del__(self, sleep=time.sleep):
        sleep(0.3)


def end_during_all_kinds_of_work():
    x, y = table(3000)
    data = egb.DMatrix(x, y)
    booster, evals = egb.train(PARAMS, data, 3), [(data, "train")]
    for work in (
        lambda: egb.train(PARAMS, egb.DMatrix(x, y), 1),
        lambda: egb.train(PARAMS, data, 5, evals, progress=True),
        lambda: booster.predict(x),
        lambda: booster.predict(x, pred_leaf=True),
        lambda: booster.predict(x, pred_interactions=True),
        lambda: egb.audit(booster, data),
        lambda: booster.objective_trace(data),
    ):
        repeat_in_a_daemon(work)
    sys.modules["lingering"] = Lingering()


def test_a_program_may_end_while_daemon_threads_work():
    child = run_alone(end_during_all_kinds_of_work)
    assert child.returncode == 0, child.stderr


def test_the_bindings_leave_the_gil_to_their_own_guards():
    sources = list((Path(__file__).parents[3] / "csrc" / "bindings").glob("*.cpp"))
    assert sources
    assert [
        its.name for its in sources if re.search("gil_scoped|call_guard", its.read_text("utf-8"))
    ] == []


def passes_in_a_fork(check):
    if (process := os.fork()) == 0:
        signal.alarm(30)
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    assert os.waitpid(process, 0)[1] == 0


def fork_during_preparation(search):
    (x, y), params = table(60_000), PARAMS | {"split_search": search, "max_depth": 1}
    started = time.monotonic()
    expected = egb.train(params, egb.DMatrix(x, y), 1).predict(x)
    seconds = time.monotonic() - started
    for share in np.linspace(0, 0.6, 7):
        data, booster = egb.DMatrix(x, y), egb.Booster(params)
        thread = threading.Thread(target=egb.train, args=(params, data, 1))
        thread.start()
        time.sleep(share * seconds)

        def trains(data=data, booster=booster):
            booster.update(data)
            return np.array_equal(booster.predict(data), expected)

        passes_in_a_fork(trains)
        thread.join()


@pytest.mark.parametrize("search", ["bounded", "enumerate"])
@pytest.mark.posix
def test_a_child_trains_on_a_dmatrix_that_another_thread_was_preparing(search):
    passes_alone(fork_during_preparation, search)


def fork_during_imports_and_output():
    data = egb.DMatrix(*table(100))

    def train():
        return egb.train(PARAMS, data, 5, [(data, "train")], progress=True).save_raw()

    thread = threading.Thread(target=train)
    thread.start()
    while "tqdm" not in sys.modules:
        time.sleep(0.0005)
    passes_in_a_fork(train)
    expected = train()
    repeat_in_a_daemon(train)
    for _ in range(10):
        passes_in_a_fork(lambda: train() == expected)


@pytest.mark.posix
def test_a_child_can_import_and_print_what_another_thread_did():
    passes_alone(fork_during_imports_and_output)


def fork_while_a_dmatrix_is_locked():
    data, inside, leave = egb.DMatrix(*table(100)), threading.Event(), threading.Event()

    def pause(frame, event, _):
        if frame.f_code.co_name == "weighted_rows":
            inside.set()
            leave.wait()

    def train():
        sys.settrace(pause)
        egb.train(PARAMS, data, 1)

    threading.Thread(target=train, daemon=True).start()
    assert inside.wait(60)
    passes_in_a_fork(lambda: egb.train(PARAMS, data, 1).num_boosted_rounds() == 1)


@pytest.mark.posix
def test_a_child_finds_a_dmatrix_unlocked():
    passes_alone(fork_while_a_dmatrix_is_locked)


@contextlib.contextmanager
def interrupted_after(seconds):
    press = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            press.start()
            yield
    finally:
        press.cancel()


def test_a_dmatrix_and_a_booster_are_whole_after_ctrl_c():
    x, y = table(400_000)
    data, params = egb.DMatrix(x, y), {"nthread": 1, "max_depth": 8}
    with interrupted_after(0.02):
        egb.train(params, data, 1000)
    booster = egb.train(params, data, 1)
    assert booster.save_raw() == egb.train(params, egb.DMatrix(x, y), 1).save_raw()
    expected = booster.predict(x[:50], pred_interactions=True)
    with interrupted_after(0.02):
        booster.predict(x, pred_interactions=True)
    assert np.array_equal(booster.predict(x[:50], pred_interactions=True), expected)
