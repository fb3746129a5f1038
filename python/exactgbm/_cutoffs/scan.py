"""A quick look along one feature, at every scale, for places that deserve a test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._basics.process import cached_property
from .._data.targets import Floats
from .._train.dealing import Rows

# A feature with fewer values is left out. A cut needs these many values and rows on each side.
LEAST_VALUES, LEAST_SIDE_VALUES, LEAST_SIDE_ROWS = 20, 4, 10
_LEAST_BLOCK, _LEAST_Z = 6, 3.6
# The differences of three blocks on each side combine so that no quartic shows as a jump.
_CUBIC = (5 / 3, -5 / 6, 1 / 6)
# Near an end, two blocks on each side rule out only a line.
_LINEAR = (3 / 2, -1 / 2)


@dataclass(frozen=True)
class Axis:
    """The rows that have a finite value of one feature, in its order."""

    feature: int
    rows: Rows
    values: Floats
    starts: Rows  # where each distinct value begins, and then the number of rows

    @staticmethod
    def of(feature: int, column: Floats) -> "Axis":
        rows = np.argsort(column)
        rows = rows[np.isfinite(column[rows])]
        values = column[rows]
        starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
        if len(starts) <= len(rows):  # ties must not fall as this processor's sort has it
            ranks = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
            rows = np.sort(ranks * len(column) + rows) % len(column)
        return Axis(feature, rows, values, starts)

    @cached_property
    def allowed(self) -> Rows:
        """The cuts that leave enough on both sides. A cut at c has c rows below it."""
        inner = self.starts[LEAST_SIDE_VALUES:-LEAST_SIDE_VALUES]
        return inner[(inner >= LEAST_SIDE_ROWS) & (inner <= len(self.rows) - LEAST_SIDE_ROWS)]

    def reaches(self) -> list[int]:
        """The numbers of rows on each side of a cut that tests may use."""
        doublings = max(len(self.rows) // (9 * _LEAST_BLOCK), 1).bit_length()
        return [3 * _LEAST_BLOCK << step for step in range(doublings)]


class Lead(NamedTuple):
    z: float
    axis: Axis
    cut: int
    reach: int


def leads_along(axis: Axis, own_effects: Floats, g: Floats, h: Floats) -> list[Lead]:
    """The arguments are by row: the feature's part in the margin, and the weighted g and h."""
    if not len(cuts := axis.allowed):
        return []
    own_effects, g, h = own_effects[axis.rows], g[axis.rows], h[axis.rows]
    # Interactions, and the two models' differences, make the effects noisy too.
    noise = g**2 + (h * np.diff(own_effects, prepend=own_effects[0])) ** 2 / 2
    sums = np.zeros((3, len(axis.rows) + 1))
    np.cumsum([h * own_effects - g, h, noise], axis=1, out=sums[:, 1:])
    ranks = np.repeat(np.arange(len(axis.starts) - 1), np.diff(axis.starts))
    leads: list[Lead] = []
    finer = np.empty(0, np.intp), np.empty(0)
    for reach in axis.reaches():
        spaced = cuts[np.r_[True, np.diff(cuts // max(reach // 12, 1)) > 0]]
        lowest, highest = (
            ranks[np.maximum(spaced - reach, 0)],
            ranks[np.minimum(spaced + reach, len(ranks)) - 1],
        )
        spaced = spaced[
            np.minimum(ranks[spaced] - lowest, highest + 1 - ranks[spaced]) >= LEAST_SIDE_VALUES - 1
        ]
        is_inner = (spaced >= reach) & (spaced <= len(ranks) - reach)
        z = np.empty(len(spaced))
        z[is_inner] = _contrast(sums, spaced[is_inner], reach, _CUBIC)
        z[~is_inner] = _contrast(sums, spaced[~is_inner], reach, _LINEAR)
        leads += (its for its in _peaks(axis, spaced, z, reach, leads) if _persists(its, *finer))
        finer = spaced, z
    return leads


def _persists(lead: Lead, cuts: Rows, z: Floats) -> bool:
    """At half the reach a jump keeps 0.7 of its z, and a wave next to none."""
    near = z[slice(*np.searchsorted(cuts, [lead.cut - lead.reach / 8, lead.cut + lead.reach / 8]))]
    return not len(near) or bool(near.max() > 0.55 * lead.z - 1)


def _contrast(sums: Floats, cuts: Rows, reach: int, factors: tuple[float, ...]) -> Floats:
    jump, variance = np.zeros(len(cuts)), np.full(len(cuts), 1e-300)
    steps, by_block = np.arange(len(factors) + 1)[:, None], np.array(factors)
    for side, room in ((1, sums.shape[1] - 1 - cuts), (-1, cuts)):
        edges = cuts + side * steps * np.minimum(reach // 3, room // len(factors))
        totals, weights, squares = np.diff(sums.take(edges, axis=1), axis=1)
        weights = side * np.maximum(side * weights, 1e-100)
        jump += side * (by_block @ (totals / weights))
        variance += by_block**2 @ (1 / np.abs(weights)) * squares.sum(axis=0) / weights.sum(axis=0)
    return np.abs(jump) / np.sqrt(variance)


def _peaks(axis: Axis, cuts: Rows, z: Floats, reach: int, finer: list[Lead]) -> list[Lead]:
    """The highest within their reach, unless a sure lead at a finer scale explains them."""
    cuts, z = cuts[z > _LEAST_Z], z[z > _LEAST_Z]
    for lead in finer:
        if lead.z > 2 * _LEAST_Z:
            z[np.abs(cuts - lead.cut) < reach] = 0
    found = []
    while len(z) and z.max() > 0:
        top = z.argmax()
        found.append(Lead(float(z[top]), axis, int(cuts[top]), reach))
        z[np.abs(cuts - cuts[top]) < reach * 0.75] = 0
    return found
