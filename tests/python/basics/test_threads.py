import os

import pytest
import threadpoolctl

import exactgbm as egb
from exactgbm._basics.limits import MAX_THREADS
from exactgbm._basics.system import cgroup_threads
from exactgbm._basics.threads import (
    processors,
    register_with_threadpoolctl,
    thread_count,
    useful_threads,
)


@pytest.fixture
def unrestricted(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return thread_count()


@pytest.mark.parametrize("text", ["1", " 1,4", "", "0", "many", "100000"])
def test_omp_num_threads_can_only_lower_the_default(unrestricted, monkeypatch, text):
    monkeypatch.setenv("OMP_NUM_THREADS", text)
    assert thread_count() == thread_count(-1) == (1 if text in ("1", " 1,4") else unrestricted)
    assert thread_count(5) == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the system has no affinity")
def test_the_default_follows_the_affinity(unrestricted):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, MAX_THREADS),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("4:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "500", "cpu/cpu.cfs_period_us": "1000"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"}, MAX_THREADS),
    ],
)
def test_the_tightest_cgroup_quota_counts(tmp_path, membership, files, expected):
    for name, text in (files | {"membership": f"5:memory:/\n{membership}\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_threads(str(tmp_path), str(tmp_path / "membership")) == expected


def test_a_threadpoolctl_that_cannot_learn_of_us_is_named(monkeypatch):
    monkeypatch.delattr(threadpoolctl, "register")
    with pytest.warns(UserWarning, match=r"do not reach exactgbm; install 3\.2"):
        register_with_threadpoolctl(egb.__version__)


def test_threadpoolctl_sets_the_default_and_gives_it_back(unrestricted, monkeypatch):
    controller = threadpoolctl.ThreadpoolController().select(user_api="exactgbm")
    (info,) = controller.info()
    assert (info["num_threads"], info["version"]) == (unrestricted, egb.__version__)
    with controller.limit(limits=unrestricted + 1):
        assert thread_count() == unrestricted + 1
    assert thread_count() == unrestricted
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1


def test_no_more_threads_run_than_there_are_processors(unrestricted, monkeypatch):
    monkeypatch.setattr("exactgbm._basics.threads.processors", processors)
    assert useful_threads(1) == 1
    assert useful_threads() == useful_threads(processors() + 5) == processors()
    with threadpoolctl.threadpool_limits(processors() + 5, user_api="exactgbm"):
        assert useful_threads() == processors()
