"""Sums and gathers between many workers, and the dealing of partitions."""

import socket
import time

import distributed
import numpy as np
import pytest

import exactgbm as egb
import exactgbm.dask
from clusters import local_client, spread
from exactgbm.dask._link import Link
from exactgbm.dask._mailbox import find_mailbox, open_mailbox, task_key
from exactgbm.dask._placement import choose_workers, deal
from samples import regression

# Gathered whole, in small slices, and in slices that overfill a socket's buffers.
LENGTHS = [3, 9001, 2_000_003]


@pytest.fixture(scope="module", params=["tcp://", "inproc://"])
def client(request):
    """Seven workers in this process. Over anything but plain TCP, Dask carries the messages."""
    with local_client(7, processes=False, protocol=request.param) as client:
        yield client


def numbers(rank, length):
    return np.random.default_rng([rank, length]).normal(size=length)


def message(rank):
    return bytes([rank]) * (rank % 3 * 50_000)


def exchange(name):
    link = Link(find_mailbox(distributed.get_worker(), name))
    sums = [numbers(link.rank, length) for length in LENGTHS]
    for values in sums:
        sent = link.traffic.sum_bytes
        link.sum(values)
    return sums, link.traffic.sum_bytes - sent, list(map(bytes, link.gather(message(link.rank))))


def leave(name, dask_worker):
    find_mailbox(dask_worker, name).leave()


@pytest.mark.parametrize("size", range(1, 8))
def test_all_workers_get_the_same_sums_and_messages(client, size):
    name, workers = f"test{size}", sorted(client.nthreads())[:size]
    client.run(open_mailbox, name, workers, workers=workers)
    tasks = [
        client.submit(exchange, name, key=task_key(name, rank), workers=worker)
        for rank, worker in enumerate(workers)
    ]
    results = client.gather(tasks)
    client.run(leave, name, workers=workers)
    for total, length in zip(results[0][0], LENGTHS, strict=True):
        expected = sum(numbers(rank, length) for rank in range(size))
        np.testing.assert_allclose(total, expected, rtol=0, atol=1e-13)
    for sums, sent, messages in results:
        assert messages == list(map(message, range(size)))
        assert sent < 2 * sums[-1].nbytes
        for total, first in zip(sums, results[0][0], strict=True):
            assert total.tobytes() == first.tobytes()


def sum_with_one_late(name):
    link = Link(find_mailbox(distributed.get_worker(), name))
    link.sum(np.ones(3))  # which makes the connections
    time.sleep(2.5 * link.rank)
    link.sum(values := np.ones(4_000_000))
    return np.unique(values).tolist()


@pytest.mark.linux
def test_a_slow_worker_is_not_taken_for_lost(monkeypatch):
    def set_brief_timeout(stream):  # Dask's own is 30 s, and cannot be set below 11
        stream.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 500)

    monkeypatch.setattr("distributed.comm.tcp.set_tcp_timeout", set_brief_timeout)
    with local_client(2, is_default=False, processes=False, protocol="tcp://") as client:
        workers = sorted(client.nthreads())
        client.run(open_mailbox, "late", workers)
        tasks = [
            client.submit(sum_with_one_late, "late", key=task_key("late", rank), workers=worker)
            for rank, worker in enumerate(workers)
        ]
        assert client.gather(tasks) == [[2], [2]]
        client.run(leave, "late")


def test_seven_workers_train_the_model_of_one_machine(client):
    (x, y), cuts = regression(30_000), range(2000, 30_000, 2000)
    params = {"max_depth": 3, "subsample": 0.9}
    dtrain = exactgbm.dask.DaskDMatrix(client, spread(x, cuts), spread(y, cuts))
    booster = exactgbm.dask.train(client, params, dtrain, 2)["booster"]
    assert booster.save_raw() == egb.train(params, egb.DMatrix(x, y), 2).save_raw()


def test_partitions_stay_where_they_are_if_that_is_even():
    assert deal("ab", [5, 5, 5, 5], ["b", "a", "a", "b"]) == [[1, 2], [0, 3]]
    assert deal("ab", [5, 5, 5], ["b", "b", "a"]) == [[2], [0, 1]]


def test_partitions_leave_a_worker_that_has_too_many():
    assert deal("abc", [4, 2, 2, 3, 1], ["a"] * 5) == [[0], [3, 4], [1, 2]]
    assert deal("ab", [1, 1], ["z", ""]) == [[0], [1]]


def test_few_partitions_use_the_workers_that_hold_them():
    assert choose_workers("abcd", [5, 5], ["d", "b"]) == ["b", "d"]
