"""The client's hold on the workers of one training: it starts, asks, watches and stops them."""

import asyncio
import concurrent.futures
import pickle
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import dask.config
import distributed
from dask.utils import parse_timedelta
from distributed.protocol.pickle import dumps

from ._collections import Future
from ._mailbox import ask_mailbox, close_mailbox, open_mailbox, task_key
from ._worker import serve

# How often a waiting client looks at the cluster.
_WATCH_SECONDS = 1.0
# Workers stop as soon as one fails, but the scheduler may need a moment to learn why.
_CAUSE_SECONDS = 5.0
# Short enough for Ctrl-C. A worker that is still busy afterwards stops at its next exchange.
_PARTING_SECONDS = 0.4


def describe_workers(client: distributed.Client) -> dict[str, dict[str, Any]]:
    return client.scheduler_info(n_workers=-1)["workers"]


class Crew:
    """The workers at `addresses`, by rank. Call `dismiss` in the end, whatever has happened."""

    def __init__(self, client: distributed.Client, addresses: list[str]) -> None:
        self._client, self._addresses, self._training = client, addresses, uuid.uuid4().hex
        self._tasks: list[Future] = []
        self._calls: list[concurrent.futures.Future[dict[str, Any]]] = []
        self._posted = 0
        self._lost: set[str] = set()
        self._timeout = parse_timedelta(dask.config.get("exactgbm.worker-timeout", "20s"))
        # Each worker's last heartbeat by the scheduler's clock, and when the client first saw it.
        self._heartbeats: dict[str, tuple[float, float]] = {}

    def start(self, tables: list[list[list[Future]]]) -> None:
        """Start each worker's task, on the partitions `tables[rank][table]`."""
        self._wait(self._run(self._addresses, open_mailbox, self._addresses))
        for rank, address in enumerate(self._addresses):
            key = task_key(self._training, rank)
            task = self._client.submit(
                serve, self._training, tables[rank], key=key, workers=address
            )
            self._tasks.append(task)

    def post(self, request: Any) -> None:
        """Send a request. It may follow another whose reply has not been read."""
        number, self._posted = self._posted, self._posted + 1
        self._calls.append(self._run(self._addresses[:1], ask_mailbox, number, dumps(request)))

    @property
    def unread(self) -> int:
        return len(self._calls)

    def read(self) -> Any:
        """Wait for the reply to the oldest request."""
        reply = self._wait(self._calls.pop(0))[self._addresses[0]]
        if reply is None:
            self._raise_cause()
        return pickle.loads(reply)

    def dismiss(self) -> None:
        tasks, self._tasks = self._tasks, []
        if self._client.status != "running":
            return
        alive = [address for address in self._addresses if address not in self._lost]
        try:
            with suppress(OSError, TimeoutError, concurrent.futures.CancelledError):
                self._run(alive, close_mailbox).result(_PARTING_SECONDS)
                # Not `distributed.wait`, which needs a default client.
                deadline = time.monotonic() + _PARTING_SECONDS
                while not all(task.done() for task in tasks) and time.monotonic() < deadline:
                    time.sleep(0.002)
        finally:
            for task in tasks:
                task.release()

    def _run(
        self, workers: list[str], function: Callable[..., Any], *arguments: Any
    ) -> concurrent.futures.Future[dict[str, Any]]:
        """`Client.run` in the background: a worker that has vanished would never let it return."""

        async def run() -> dict[str, Any]:
            return await self._client.run(function, self._training, *arguments, workers=workers)

        tornado_loop: Any = self._client.loop
        return asyncio.run_coroutine_threadsafe(run(), tornado_loop.asyncio_loop)

    def _wait(self, call: concurrent.futures.Future[dict[str, Any]]) -> dict[str, Any]:
        while not concurrent.futures.wait([call], _WATCH_SECONDS).done:
            self._check_workers()
            if any(task.done() for task in self._tasks):
                self._raise_cause()
        try:
            return call.result()
        except OSError as error:
            self._raise_cause(error)

    def _raise_cause(self, symptom: OSError | None = None) -> NoReturn:
        """The training has stopped. Raise the error that began it, not one of its echoes."""
        deadline = time.monotonic() + _CAUSE_SECONDS
        while time.monotonic() < deadline:
            self._check_workers()
            for task in self._tasks:
                if task.status == "error":
                    task.result()
                if task.cancelled():
                    raise RuntimeError("the training was cancelled, or its data has been lost")
            time.sleep(0.02)
        reasons = {task.result() for task in self._tasks if task.status == "finished"}
        cause = "; ".join(sorted(reasons)) or symptom
        raise RuntimeError(f"the workers stopped training: {cause}") from symptom

    def _check_workers(self) -> None:
        if self._client.status != "running":
            raise RuntimeError("the client was closed, or lost its scheduler, during training")
        known, now = describe_workers(self._client), time.monotonic()
        fates = {}
        for address in self._addresses:
            if address not in known:
                fates[address] = "died or left the cluster"
                continue
            heartbeat = known[address]["last_seen"]
            if address not in self._heartbeats or self._heartbeats[address][0] != heartbeat:
                self._heartbeats[address] = heartbeat, now
            if now - self._heartbeats[address][1] > self._timeout:
                fates[address] = f"gave no sign of life for {self._timeout:g} s"
        self._lost.update(fates)
        for address, fate in fates.items():
            raise RuntimeError(
                f"the worker {address} {fate} during training; to go on with the remaining "
                "workers, train again with xgb_model= set to the last checkpoint"
            )
