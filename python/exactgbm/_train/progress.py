"""The progress bar."""

import sys
import time
from typing import Any

from .._basics.process import show

# A bar that nobody asked for appears only once a run has lasted this many seconds.
QUIET_SECONDS = 2.0


class Progress:
    """Counts rounds. `wanted` None means: if somebody is watching, and the run is long."""

    def __init__(self, rounds: int, wanted: bool | None) -> None:
        self._rounds = rounds
        self._bar: Any = None
        self._due = time.monotonic() + QUIET_SECONDS if wanted is None and _is_watched() else None
        if wanted:
            show(lambda: self._open(0))

    def show(self, done: int) -> None:
        if self._bar is not None:
            show(self._bar.update)
        elif self._due is not None and time.monotonic() >= self._due:
            show(lambda: self._open(done))

    def close(self) -> None:
        if self._bar is not None:
            show(self._bar.close)

    def _open(self, done: int) -> None:
        from tqdm import tqdm  # importing it takes longer than a small training

        class Bar(tqdm):
            monitor_interval = 0  # its thread would take locks that a fork does not wait for

        self._bar = Bar(
            total=self._rounds, initial=done, unit="round", miniters=1, dynamic_ncols=True
        )


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
