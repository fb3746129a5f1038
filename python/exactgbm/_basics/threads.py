"""How many threads a call uses."""

import os
import warnings

from .limits import MAX_THREADS
from .settings import global_settings
from .system import usable_processors

_limit = 0  # set through threadpoolctl; 0 for none


def thread_count(nthread: int = 0) -> int:
    """Return `nthread` if it is positive, and else as many threads as this process may use."""
    if nthread > 0:
        return nthread
    return max(global_settings()["nthread"], 0) or _limit or _available()


def useful_threads(nthread: int = 0) -> int:
    """Return `thread_count`, but no more than can run at once: the others would only cost time."""
    threads = thread_count(nthread)
    is_asked_for = nthread > 0 or _limit or global_settings()["nthread"] > 0
    return min(threads, processors()) if threads > 1 and is_asked_for else threads


def processors() -> int:
    """Return the limit on `useful_threads`, which tests and simulations replace."""
    return usable_processors()


def _available() -> int:
    threads = usable_processors()
    # OpenMP reads a list, with one count for each level of nesting.
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        threads = min(threads, int(requested))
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
