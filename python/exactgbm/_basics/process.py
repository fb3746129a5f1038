"""Staying whole when one thread forks, or ends the program, while another is at work here.

A child inherits each lock as it is, but only the thread that forked. So our own locks are free in a
child, and a fork waits until we hold none of Python's: those of imports and of the output streams.
"""

import _imp
import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

from .system import around_forks

# What a fork or an exit waits for may in turn be waiting for it, or for a full pipe.
_PATIENCE_SECONDS = 10.0
_PACKAGE = __name__.partition(".")[0]


class ForkSafeLock:
    """`with lock.here():` excludes the other threads of this process, and not those of a parent."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def here(self) -> "threading.RLock":
        return self._by_process.setdefault(os.getpid(), threading.RLock())


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """That of functools, without the lock that all objects share there in Python 3.11."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


_output = ForkSafeLock()
_is_ending = False


def show(write: Callable[[], object]) -> None:
    """Call a function that writes to a stream, unless this is a daemon and the program is ending.

    Python aborts if it has stopped a daemon thread in the middle of a write.
    """
    with _output.here():
        if not (_is_ending and threading.current_thread().daemon):
            write()


@atexit.register
def _silence_daemons() -> None:
    global _is_ending
    _is_ending = True
    if _output.here().acquire(timeout=_PATIENCE_SECONDS):
        _output.here().release()


def _imports_for_us(frame: FrameType | None) -> bool:
    """Whether a thread's stack has an import that we, or a library that we call, began."""
    importing = False
    while frame is not None:
        if importing and str(frame.f_globals.get("__name__")).partition(".")[0] == _PACKAGE:
            return True
        importing |= frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        frame = frame.f_back
    return False


def _another_thread_imports() -> bool:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    return any(map(_imports_for_us, frames.values()))


class _Fork(threading.local):
    """What the forking thread holds."""

    has_output = has_imports = False

    def before(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        self.has_output = _output.here().acquire(timeout=_PATIENCE_SECONDS)
        _imp.acquire_lock()  # no import can begin now
        while _another_thread_imports() and time.monotonic() < deadline:
            _imp.release_lock()
            time.sleep(0.005)
            _imp.acquire_lock()
        self.has_imports = True

    def after_in_parent(self) -> None:
        if self.has_output:
            _output.here().release()
        self.after()

    def after(self) -> None:
        if self.has_imports:
            _imp.release_lock()
        self.has_output = self.has_imports = False


_fork = _Fork()
around_forks(_fork.before, _fork.after_in_parent, _fork.after)
