"""Blocks of bytes over plain sockets, which the training thread reads and writes by itself.

A hand-over to the worker's event loop and back costs a millisecond, and two copies of the bytes.
So where Dask's connection is plain TCP, its socket is taken out of the loop.
"""

import selectors
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from distributed.comm.core import Comm
from numpy.typing import NDArray

from .._basics.system import bear_with_slow_reader

Bytes = NDArray[np.uint8]

# Until it has this, the sender must not write, since the receiver's event loop could read it.
READY = b"!"


def take_socket(comm: Comm) -> socket.socket:
    """End Dask's use of a connection that has nothing on its way, and return its socket."""
    stream: Any = getattr(comm, "stream", None)
    if stream is None or stream.closed():
        raise ConnectionError("the connection has ended")
    own: socket.socket = stream.socket.dup()
    comm.abort()
    own.setblocking(False)
    bear_with_slow_reader(own)  # the client watches for workers that are gone
    return own


def hang_up(connection: socket.socket) -> None:
    """Wake whoever waits on either end. Any thread may call this."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class Outlet:
    """The end of a connection that writes."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._is_ready = False

    def write(self, blocks: Sequence[Bytes]) -> Iterator[int]:
        """Yield the event to wait for, whenever the socket can take no more."""
        if not self._is_ready:
            yield from _fill(self.connection, np.empty(len(READY), np.uint8))
            self._is_ready = True
        lengths = np.array([len(block) for block in blocks], "<u8")
        for block in (lengths.view(np.uint8), *blocks):
            rest = block.data
            while rest:
                try:
                    rest = rest[self.connection.send(rest) :]
                except BlockingIOError:
                    yield selectors.EVENT_WRITE


class Inlet:
    """The end of a connection that reads. Its `blocks` last until it reads again."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.blocks: list[Bytes] = []
        self._room = np.empty(0, np.uint8)  # fresh memory would cost more than the copying

    def read(self, count: int) -> Iterator[int]:
        """Yield the event to wait for, whenever the socket has no more."""
        lengths = np.empty(count, "<u8")
        yield from _fill(self.connection, lengths.view(np.uint8))
        ends = np.cumsum(lengths).tolist()
        if len(self._room) < ends[-1]:
            self._room = np.empty(2 * ends[-1], np.uint8)
        yield from _fill(self.connection, self._room[: ends[-1]])
        self.blocks = [self._room[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]


def _fill(connection: socket.socket, room: Bytes) -> Iterator[int]:
    rest = room.data
    while rest:
        try:
            count = connection.recv_into(rest)
        except BlockingIOError:
            yield selectors.EVENT_READ
            continue
        if count == 0:
            raise ConnectionError("the connection has ended")
        rest = rest[count:]


def swap(
    outlet: Outlet,
    inlet: Inlet,
    blocks: Sequence[Bytes],
    patience: float,
    check: Callable[[], None],
) -> list[Bytes]:
    """Write the blocks while reading as many, and call `check` after each `patience` in vain.

    If every worker wrote first, none would read once the system's buffers were full.
    """
    work = {outlet.connection: outlet.write(blocks), inlet.connection: inlet.read(len(blocks))}
    while waits := {end: event for end, steps in work.items() if (event := next(steps, 0))}:
        with _Selector() as selector:
            for end, event in waits.items():
                selector.register(end, event)
            if not selector.select(patience):
                check()
    return inlet.blocks


# It needs no descriptor of its own and, unlike `select` on POSIX, takes those of any number.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
