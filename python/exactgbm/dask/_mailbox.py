"""Messages to and from one worker's training thread, carried by Dask's own connections.

Each connection leads one way, from a worker to the port on which another already listens, and lasts
for one training: so its messages arrive in order, and its end says that the sender is gone. The
thread blocks on queues, which the worker's event loop fills with messages or, if the connections
are plain TCP, with their sockets.
"""

import asyncio
import queue
import socket
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import distributed
from distributed.comm.core import Comm, connect
from distributed.protocol.serialize import to_serialize

from ._sockets import READY, Bytes, Inlet, Outlet, hang_up, swap, take_socket

_OPERATION = "exactgbm-link"
_CLIENT = -1  # stands for the client among the ranks of the senders
_CLOSED = object()
# How often a waiting thread asks whether anybody still wants its result.
_PATIENCE_SECONDS = 0.5
# Below this, copying a block into a message's header is quicker than a frame of its own.
_SMALL_BYTES = 2**16

# By worker address and training, since the workers of a cluster may share a process.
_mailboxes: dict[tuple[str, str], "Mailbox"] = {}


class Stopped(Exception):
    """The training has ended elsewhere: on the client, or on another worker."""


class Mailbox:
    """One worker's end of one training. `addresses` has all of its workers, by rank."""

    def __init__(self, worker: distributed.Worker, training: str, addresses: list[str]) -> None:
        self.rank, self.size = addresses.index(worker.address), len(addresses)
        self._worker, self._training, self._addresses = worker, training, addresses
        self._loop = asyncio.get_running_loop()
        self._is_plain = all(address.startswith("tcp://") for address in addresses)
        self._inboxes: dict[int, queue.SimpleQueue[Any]] = {
            sender: queue.SimpleQueue() for sender in range(_CLIENT, self.size)
        }
        self._outboxes: dict[int, asyncio.Queue[Any]] = defaultdict(asyncio.Queue)
        self._replies: dict[int, asyncio.Future[bytes | None]] = {}  # that the client waits for
        self._early: dict[int, bytes] = {}
        self._served = 0
        self._comms: list[Comm] = []
        self._writers: list[asyncio.Task[None]] = []
        self._sockets: list[socket.socket] = []
        self._connected: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._outlets: dict[int, Outlet] = {}
        self._inlets: dict[int, Inlet] = {}
        self._why_closed: str | None = None

    # For the training thread

    def swap(self, blocks: Sequence[Bytes], receiver: int, sender: int) -> list[Any]:
        """Send blocks to one worker, and return as many from another, or raise `Stopped`.

        They last until the next swap with that sender.
        """
        if not self._is_plain:
            # The message is written later, when the blocks may have changed.
            message = [
                bytes(its) if len(its) < _SMALL_BYTES else to_serialize(its.copy())
                for its in blocks
            ]
            self._loop.call_soon_threadsafe(self._post, receiver, message)
            return list(self._receive(self._inboxes[sender]))
        if receiver not in self._outlets:
            self._loop.call_soon_threadsafe(self._start_writer, receiver)
            self._outlets[receiver] = Outlet(self._receive(self._connected))
        if sender not in self._inlets:
            self._inlets[sender] = Inlet(self._receive(self._inboxes[sender]))
        try:
            outlet, inlet = self._outlets[receiver], self._inlets[sender]
            if self._why_closed is not None:
                raise Stopped(self._why_closed)
            return swap(outlet, inlet, blocks, _PATIENCE_SECONDS, self._stop_if_unwanted)
        except OSError:
            raise Stopped(self._why_closed or self._describe_loss(receiver, sender)) from None

    def next_request(self) -> bytes:
        request: bytes = self._receive(self._inboxes[_CLIENT])
        return request

    def reply(self, message: bytes) -> None:
        self._loop.call_soon_threadsafe(self._answer, message)

    def leave(self) -> None:
        self._loop.call_soon_threadsafe(self._part)

    def _receive(self, inbox: queue.SimpleQueue[Any]) -> Any:
        while self._why_closed is None:
            try:
                message = inbox.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                self._stop_if_unwanted()
            else:
                if message is not _CLOSED:
                    return message
        raise Stopped(self._why_closed)

    def _stop_if_unwanted(self) -> None:
        if self._why_closed is not None:
            raise Stopped(self._why_closed)
        if self._is_abandoned():
            raise Stopped("a worker's task was cancelled") from None

    def _is_abandoned(self) -> bool:
        """Dask cannot end a running task. It only marks it, for instance when its client dies."""
        task = self._worker.state.tasks.get(task_key(self._training, self.rank))
        closing = self._worker.status.name.startswith("clos")
        return closing or task is None or task.state == "cancelled"

    # For the event loop

    async def ask(self, number: int, request: bytes) -> bytes | None:
        """Requests may overtake each other on their way, and are served by their numbers."""
        reply = self._replies[number] = self._loop.create_future()
        self._early[number] = request
        while self._served in self._early:
            self._inboxes[_CLIENT].put(self._early.pop(self._served))
            self._served += 1
        return await reply

    async def listen(self, comm: Comm, sender: int) -> None:
        if self._is_plain:
            self._sockets.append(connection := take_socket(comm))
            connection.send(READY)
            self._inboxes[sender].put(connection)
            return
        self._comms.append(comm)
        comm.allow_offload = False
        try:
            while True:
                self._inboxes[sender].put(await comm.read())
        finally:
            self.close(self._describe_loss(sender))

    def close(self, why: str) -> None:
        """Wake whoever waits. The other workers follow, as their connections end."""
        if self._why_closed is not None:
            return
        self._why_closed = why
        del _mailboxes[self._worker.address, self._training]
        for inbox in (*self._inboxes.values(), self._connected):
            inbox.put(_CLOSED)
        while self._replies:
            self._answer(None)
        for writer in self._writers:
            writer.cancel()
        for comm in self._comms:
            comm.abort()
        for connection in self._sockets:
            hang_up(connection)
            if not self._outlets:  # otherwise the thread may be using it, until it leaves
                connection.close()
        # The errors that end the connections hold on to this object until a garbage collection.
        self._writers, self._comms = [], []
        self._outboxes.clear()
        self._inboxes = defaultdict(queue.SimpleQueue)

    def _part(self) -> None:
        self._outlets, self._inlets = {}, {}
        self.close("the training has ended")
        for connection in self._sockets:
            connection.close()

    def _answer(self, message: bytes | None) -> None:
        if self._replies and not (reply := self._replies.pop(min(self._replies))).done():
            reply.set_result(message)

    def _post(self, receiver: int, message: Any) -> None:
        if self._why_closed is None:
            if receiver not in self._outboxes:
                self._start_writer(receiver)
            self._outboxes[receiver].put_nowait(message)

    def _start_writer(self, receiver: int) -> None:
        if self._why_closed is None:
            self._writers.append(asyncio.create_task(self._write(receiver)))

    async def _write(self, receiver: int) -> None:
        try:
            # Compressing sums of gradients would take longer than sending them.
            comm = await connect(
                self._addresses[receiver],
                handshake_overrides={"compression": None},
                **self._worker.connection_args,
            )
            self._comms.append(comm)
            comm.allow_offload = False  # arrays are passed on as they are, which needs no thread
            greeting = {"training": self._training, "sender": self.rank}
            await comm.write({"op": _OPERATION, "reply": False, **greeting})
            while not self._is_plain:
                await comm.write(await self._outboxes[receiver].get())
            self._sockets.append(connection := take_socket(comm))
            self._connected.put(connection)
        except BaseException as error:
            self.close(self._describe_loss(receiver))
            if not isinstance(error, OSError):
                raise

    def _describe_loss(self, *others: int) -> str:
        addresses = " or ".join(sorted({self._addresses[other] for other in others}))
        return f"{self._worker.address} lost its connection with {addresses}"


def task_key(training: str, rank: int) -> tuple[str, int]:
    return f"exactgbm-train-{training}", rank


def find_mailbox(worker: distributed.Worker, training: str) -> Mailbox | None:
    return _mailboxes.get((worker.address, training))


# The client calls these three through `Client.run`.


def open_mailbox(training: str, addresses: list[str], dask_worker: distributed.Worker) -> None:
    async def accept(comm: Comm, training: str, sender: int) -> None:
        try:
            if mailbox := find_mailbox(dask_worker, training):
                await mailbox.listen(comm, sender)
        except OSError:
            pass
        finally:
            comm.abort()

    dask_worker.handlers.setdefault(_OPERATION, accept)
    _mailboxes[dask_worker.address, training] = Mailbox(dask_worker, training, addresses)


async def ask_mailbox(
    training: str, number: int, request: bytes, dask_worker: distributed.Worker
) -> bytes | None:
    """Return the training thread's reply, or None if it has stopped."""
    mailbox = find_mailbox(dask_worker, training)
    return await mailbox.ask(number, request) if mailbox else None


def close_mailbox(training: str, dask_worker: distributed.Worker) -> None:
    if mailbox := find_mailbox(dask_worker, training):
        mailbox.close("the client has ended the training")
