"""The two exchanges that the core needs between workers: a sum and a gather.

Both take ⌈log₂ P⌉ steps for P workers, in each of which a worker writes to one other and reads from
one other. The gather is Bruck's: what a worker holds doubles with each step. A large sum first runs
those steps backwards, adding as it goes, until each worker has the total of one P-th of the array;
then it gathers the totals. So a worker sends less than twice the array, however many there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._mailbox import Mailbox

# Below this, gathering whole arrays is quicker than twice the steps.
_SMALL_BYTES = 2**16

Block = bytes | NDArray[Any]


@dataclass
class Traffic:
    """What one worker has sent. Each step of an exchange is one message, and one wait."""

    exchanges: int = 0
    steps: int = 0
    sum_bytes: int = 0
    gather_bytes: int = 0


class Link:
    """The `peers` of a `_core.Context`. All workers must make the same calls, in the same order."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.rank, self.size = mailbox.rank, mailbox.size
        self.traffic = Traffic()
        self._mailbox = mailbox
        # At each step, how far away the other two workers are, and how many blocks travel.
        distances = [1 << step for step in range((self.size - 1).bit_length())]
        self._steps = [(distance, min(distance, self.size - distance)) for distance in distances]
        self._sent = 0

    def gather(self, message: Block) -> list[Any]:
        """Return every worker's message, by rank, as buffers that last until the next exchange."""
        messages = self._gather(message)
        self.traffic.gather_bytes += self._end_exchange()
        return messages

    def sum(self, values: NDArray[np.float64]) -> None:
        """Replace the values by their sums over the workers, with the same bits on each."""
        # Between two workers, whole arrays are no more bytes than halves that travel twice.
        if self.size == 2:
            values += np.frombuffer(self._step([values], 1)[0])
        elif values.nbytes * self.size <= _SMALL_BYTES:
            first, *others = map(np.frombuffer, self._gather(values.tobytes()))
            values[:] = sum(others, first)
        else:
            slices = np.array_split(values, self.size)
            for own, total in zip(slices, self._gather(self._own_total(slices)), strict=True):
                own[:] = np.frombuffer(total)
        self.traffic.sum_bytes += self._end_exchange()

    def _gather(self, own: Block) -> list[Block]:
        blocks = [own]  # of this rank and the following ones, in a circle
        for distance, count in self._steps:
            blocks += self._step(blocks[:count], -distance)
        return blocks[-self.rank :] + blocks[: -self.rank]

    def _own_total(self, slices: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        """Return the sum over the workers of this rank's slice. The others are spoilt."""
        slices = slices[self.rank :] + slices[: self.rank]
        for distance, count in reversed(self._steps):
            received = self._step(slices[distance : distance + count], distance)
            for part, block in zip(slices[:count], received, strict=True):
                part += np.frombuffer(block)
        return slices[0]

    def _step(self, blocks: Sequence[Block], offset: int) -> list[Block]:
        """Send to the rank `offset` ahead, and receive from the one as far behind."""
        views = [np.frombuffer(block, np.uint8) for block in blocks]
        self.traffic.steps += 1
        self._sent += sum(map(len, views))
        receiver, sender = (self.rank + offset) % self.size, (self.rank - offset) % self.size
        return self._mailbox.swap(views, receiver, sender)

    def _end_exchange(self) -> int:
        self.traffic.exchanges += 1
        sent, self._sent = self._sent, 0
        return sent
