"""Objectives and metrics look for Ctrl-C all through their long tasks."""

import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest

from exactgbm import _core

ROWS = 2_000_000


@contextmanager
def signals(handler):
    """Keep a signal pending, so that `handler` runs whenever the core polls."""
    before = signal.signal(signal.SIGVTALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.005)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.posix
def test_one_huge_query_is_left_at_the_third_poll(threads):
    # The huge query comes last, so with two threads it falls to the helper.
    starts, polls = np.r_[0:62:2, 50_060], []
    label, context = np.arange(50_060.0)[None], _core.Context(threads)
    params = {"lambdarank_num_pair_per_sample": 50_000}
    objective = _core.Objective("rank:pairwise", params, 50_060, label=label, group_starts=starts)

    def interrupt():
        polls.append(time.process_time())
        if len(polls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), signals(interrupt):
        objective.gradients(label, context)
    assert time.process_time() - polls[0] < 3  # all pairs take about a minute


@pytest.mark.parametrize("name", ["survival:cox", "auc", "ndcg"])
@pytest.mark.posix
def test_no_stretch_between_polls_holds_half_the_work_of_a_sort(name):
    margins, context = np.random.default_rng(0).random((1, ROWS)), _core.Context(1)
    label, polls = margins.round()[:, ::-1].copy(), [time.thread_time()]
    with signals(lambda: polls.append(time.thread_time())):
        if name == "survival:cox":
            _core.Objective(name, {}, ROWS, label=margins).gradients(margins, context)
        else:
            _core.Metric(name, None, {}, ROWS, label=label).evaluate(margins, context)
    stretches = np.diff([*polls, time.thread_time()])
    assert stretches.max() < stretches.sum() / 2
