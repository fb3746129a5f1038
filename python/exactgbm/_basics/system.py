"""All that differs between Linux, macOS and Windows."""

import functools
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .limits import MAX_THREADS

if TYPE_CHECKING:
    import socket

# Windows cannot replace a file that is open. Readers and virus scanners soon close it again.
REPLACING_SECONDS = 2.0 if os.name == "nt" else 0.0


def usable_processors() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(allowed, cgroup_threads())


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


def around_forks(
    before: Callable[[], None], in_parent: Callable[[], None], in_child: Callable[[], None]
) -> None:
    if hasattr(os, "register_at_fork"):  # Windows only spawns, and a child inherits no lock
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)


def replace_file(draft: str, target: str) -> None:
    """Rename in one step, which survives a power cut on file systems that allow it."""
    deadline = time.monotonic() + REPLACING_SECONDS
    while True:
        try:
            os.replace(draft, target)
            break
        except PermissionError as error:
            if not REPLACING_SECONDS:
                raise
            if time.monotonic() > deadline:
                raise PermissionError(error.errno, "A program may have the file open") from None
            time.sleep(0.02)
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def bear_with_slow_reader(connection: "socket.socket") -> None:
    """Lift Linux's time limit on sent data, which also runs while a healthy peer is not reading."""
    import socket  # takes milliseconds, and only Dask needs it

    if hasattr(socket, "TCP_USER_TIMEOUT"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 0)


def printable(text: str) -> str:
    """Escape what the output cannot encode. On Windows, a redirected one has a narrow code page."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
