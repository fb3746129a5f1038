"""The progress bar."""

import sys
import time
from functools import partial
from typing import Any

from .._basics.process import show

# A bar that nobody asked for appears only once a run has lasted this many seconds.
QUIET_SECONDS = 2.0


class Progress:
    """Counts rounds, or other units. `wanted` None means: in a long run that somebody watches."""

    def __init__(self, total: int | None, wanted: bool | None, unit: str = "round") -> None:
        self._total, self._unit, self._done = total, unit, 0
        self._bar: Any = None
        self._due = time.monotonic() + QUIET_SECONDS if wanted is None and _is_watched() else None
        if wanted:
            show(self._open)

    def expect(self, more: int) -> None:
        """Raise the total."""
        self._total = (self._total or 0) + more
        if self._bar is not None:
            self._bar.total = self._total

    def advance(self, count: int = 1) -> None:
        self._done += count
        if self._bar is not None:
            show(partial(self._bar.update, count))
        else:
            self.refresh()

    def refresh(self) -> None:
        """Open the bar if it is due."""
        if self._bar is None and self._due is not None and time.monotonic() >= self._due:
            show(self._open)

    def close(self) -> None:
        if self._bar is not None:
            show(self._bar.close)

    def _open(self) -> None:
        from tqdm import tqdm  # importing it takes longer than a small training

        class Bar(tqdm):
            monitor_interval = 0  # its thread would take locks that a fork does not wait for

        self._bar = Bar(
            total=self._total, initial=self._done, unit=self._unit, miniters=1, dynamic_ncols=True
        )


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
