"""One number for each level of a feature that has many, added to the margin.

They are the random effects of a mixed model, fitted by Newton steps between the rounds. Each is
shrunk towards 0 by as much as the spread of all of them warrants. No tree reads an effect, so a
row's own label cannot leak into a feature.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.model import Margins
from .._train.dealing import Rows

# The effects are stored to this many binary digits of their range, with a stump for each.
_DIGITS = 9
_VARIANCE_STEPS = 3


def _total(values: NDArray[np.float64]) -> float:
    """Adds in order. NumPy's own sum groups its terms by the processor."""
    return float(np.cumsum(values)[-1])


class LevelEffects:
    """Those of one feature in one fold, of shape (outputs, levels). The last level is missing."""

    def __init__(self, kept_codes: Rows, held_codes: Rows, levels: int, outputs: int) -> None:
        self._kept_codes, self._held_codes = kept_codes, held_codes
        self.values = np.zeros((outputs, levels + 1))
        self.covers = np.zeros((outputs, levels + 1))  # each level's H
        self._penalties = [0.0] * outputs

    def step(self, g: Margins, h: Margins, rate: float, kept: Margins, held: Margins) -> None:
        """Move part of the way to the best effects, and with them both sets of margins."""
        values, self.covers = self.values.copy(), self.covers.copy()
        for output, (effects, own_g, own_h) in enumerate(
            zip(values, g, np.maximum(h, 0), strict=True)
        ):
            covers = self.covers[output]
            covers[:] = np.bincount(self._kept_codes, own_h, len(effects))
            pulls = effects * covers - np.bincount(self._kept_codes, own_g, len(effects))
            penalty = self._penalty(output, pulls, covers, _total(own_g * own_g))
            change = rate * (pulls / (covers + penalty) - effects)
            effects += change
            kept[output] += change[self._kept_codes]
            held[output] += change[self._held_codes]
        self.values = values

    def _penalty(
        self, output: int, pulls: NDArray[np.float64], covers: NDArray[np.float64], squares: float
    ) -> float:
        """The variance of the noise over that of the effects, by MacKay's fixed point."""
        cover = _total(covers)
        if not cover > 0:
            return math.inf
        penalty = self._penalties[output] or cover / np.count_nonzero(covers)
        for _ in range(_VARIANCE_STEPS):
            best = pulls / (covers + penalty)
            signal = _total(best * best) / _total(covers / (covers + penalty))
            penalty = squares / cover / signal if signal > 0 else math.inf
            # Within these limits it can still follow a change.
            penalty = min(max(penalty, 0.1 * cover / len(self._kept_codes)), 10 * cover)
        self._penalties[output] = penalty
        return penalty


def as_stumps(
    effects: NDArray[np.float64],
    covers: NDArray[np.float64],
    output: int,
    feature: int,
    features: int,
) -> tuple[float, list[_core.Tree]]:
    """Return a constant and trees of one split, which add up to the effects, rounded.

    Levels that training never saw get the effect of the missing ones.
    """
    low, unit = float(effects.min()), float(np.ptp(effects)) / (2**_DIGITS - 1)
    if unit == 0:
        return low, []
    steps = np.rint((effects - low) / unit).astype(np.int64)
    cover, stumps = _total(covers), []
    for digit in reversed(range(_DIGITS)):
        bits = steps >> digit & 1
        listed = np.flatnonzero(bits != bits[-1])
        if not len(listed):
            continue
        jump, right = (1 - 2 * int(bits[-1])) * unit * 2**digit, _total(covers[listed])
        left = max(cover - right, 0)
        stump = _core.Tree.from_arrays(
            output,
            features,
            left=[1, -1, -1],
            feature=[feature, -1, -1],
            threshold=[0, 0, 0],
            value=[jump * right / (cover or 1), 0, jump],
            gain=[jump * jump * left * right / (cover or 1) / 2, 0, 0],
            cover=[cover, left, right],
            missing_left=[1, 0, 0],
            categorical=[1, 0, 0],
            category_starts=[0, *[len(listed)] * 3],
            categories=listed,
        )
        stumps.append(stump)
    return low + unit * int(steps[-1]), stumps
