"""Weighing the candidates by their out-of-fold margins."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._model.model import Margins

Judge = Callable[[Margins], float]

# The candidates start with one equal part each, and these many more go to whichever helps most.
_GREEDY_PARTS = 12


def mixed(margins: Sequence[Margins], shares: Sequence[float]) -> Margins:
    total = np.zeros_like(margins[0])
    for own, share in zip(margins, shares, strict=True):
        total += share * own
    return total


def greedy_shares(margins: Sequence[Margins], loss: Judge, least: float) -> list[float]:
    """Caruana's selection with replacement. Shares below `least` go to the others."""
    parts, total = [1] * len(margins), mixed(margins, [1] * len(margins))
    for _ in range(_GREEDY_PARTS if len(margins) > 1 else 0):
        losses = [loss((total + own) / (sum(parts) + 1)) for own in margins]
        if any(map(math.isnan, losses)):
            break
        best = losses.index(min(losses))
        parts[best] += 1
        total += margins[best]
    parts = [own if own >= min(least * sum(parts), max(parts)) else 0 for own in parts]
    return [own / sum(parts) for own in parts]
