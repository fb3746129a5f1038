"""How many threads a call uses."""

import functools
import math
import os
import warnings
from contextlib import suppress
from pathlib import Path

from .limits import MAX_THREADS

_limit = 0  # set through threadpoolctl; 0 for none


def thread_count(nthread: int = 0) -> int:
    """Return `nthread` if it is positive, and else as many threads as this process may use."""
    if nthread > 0:
        return nthread
    return _limit or _available()


def useful_threads(nthread: int = 0) -> int:
    """Return `thread_count`, but no more than can run at once: the others would only cost time."""
    threads = thread_count(nthread)
    return threads if threads == 1 or (nthread <= 0 and not _limit) else min(threads, processors())


def processors() -> int:
    """Return the limit on `useful_threads`, which tests and simulations replace."""
    return _usable_processors()


def _usable_processors() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(allowed, cgroup_threads())


def _available() -> int:
    threads = _usable_processors()
    # OpenMP reads a list, with one count for each level of nesting.
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        threads = min(threads, int(requested))
    return threads


@functools.cache
def cgroup_threads(mount: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int:
    """Return the tightest CPU quota on this process's control group and its parents, rounded up."""
    try:
        lines = Path(membership).read_text(errors="surrogateescape").splitlines()
    except OSError:
        return MAX_THREADS
    threads = MAX_THREADS
    for line in lines:
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers:  # version 2
            top, files = Path(mount), ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = Path(mount, "cpu"), ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            # Without a quota the file is absent, or says "max" or -1.
            with suppress(OSError, ValueError):
                text = " ".join((top / level / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    threads = min(threads, math.ceil(quota / period))
    return threads


def register_with_threadpoolctl(version: str) -> None:
    """Let `threadpoolctl.threadpool_limits` set the default, if that library is installed."""
    try:
        import threadpoolctl
    except ImportError:
        return
    if not hasattr(threadpoolctl, "register"):
        warnings.warn(
            f"the limits of threadpoolctl {threadpoolctl.__version__} do not reach exactgbm; "
            "install 3.2 or later",
            stacklevel=3,
        )
        return

    class Controller(threadpoolctl.LibController):
        user_api = internal_api = "exactgbm"
        filename_prefixes = ("_core",)
        check_symbols = ("exactgbm_core_marker",)

        def get_num_threads(self) -> int:
            return thread_count()

        def set_num_threads(self, num_threads: int) -> None:
            global _limit
            # Leaving `threadpool_limits` sets the earlier count, which must not pin the default.
            _limit = 0 if num_threads == _available() else min(max(num_threads, 0), MAX_THREADS)

        def get_version(self) -> str:
            return version

    threadpoolctl.register(Controller)
