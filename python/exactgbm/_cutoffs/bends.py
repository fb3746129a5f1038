"""A contest between two curves of kinks and sigmoids, of which only one may also have the step."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .._data.targets import Floats
from .window import Bend, Window, solved

# Rows are pooled into about this many runs, and into ever shorter ones towards the cut.
_RUNS = 96
# A sigmoid's width in runs. Their centres lie half a width apart.
_WIDTHS = (2, 3, 4, 6, 8, 12, 18)
# Narrower ones lie around the cut: these are in the window's `scale`, and shifted by their widths.
_NARROW_WIDTHS, _SHIFTS = 2.0 ** -np.arange(3, 10, 0.5), np.array([-1, -0.5, 0, 0.5, 1])
# All of these are in units of chi squared. A term, the step included, must gain its price.
_PRICE, _MOST_BENDS = 10.0, 4
# A sigmoid counts as the step if a true step would beat it by less than this, or than this share of
# the step's own gain. The step must beat the rest by the margin.
_RESOLUTION, _RESOLVED_SHARE, _MARGIN = 20.0, 0.25, 0.0
# As an extra term on a sigmoid's flank it needs a wider one, since it had many places to try.
_MARGIN_AS_EXTRA = 12.0


class Contest:
    """It works on the window's loss to second order, by runs of rows, beside the plain curve."""

    def __init__(self, window: Window) -> None:
        starts, fit, h = _runs(window), window.with_step, window.evidence.h
        covers = np.add.reduceat(h, starts)
        centres = np.add.reduceat(window.values * h, starts) / covers
        self._places, self._widths = _bends(window, centres)
        offsets, is_kink = centres - self._places[:, None], self._widths[:, None] == 0
        sigmoids = np.tanh(offsets / np.where(is_kink, 1, self._widths[:, None]))
        self._shapes = np.vstack(
            [np.where(is_kink, np.abs(offsets) / window.scale, sigmoids), starts >= window.below]
        )
        self._step = len(self._places)

        noise = window.evidence.local_noise
        pooled = np.add.reduceat(window.smooth * h, starts, axis=1)
        fitted = solved(pooled / covers @ pooled.T, pooled @ self._shapes.T)
        self._duals = (self._shapes * covers - fitted.T @ pooled) / noise
        self._sizes = np.einsum("ij,ij->i", self._duals, self._shapes)
        self._floors = 1e-7 * (self._shapes**2 @ covers) / noise + 1e-300
        towards_step = self._duals @ self._shapes[-1]
        self._pulls = window.jump * towards_step - self._duals @ (
            np.add.reduceat(fit.g, starts) / covers
        )
        self._most = max(min(_MOST_BENDS, window.spare_values - 2), 0)

        unlike = 1 - towards_step**2 / np.maximum(self._sizes * self._sizes[-1], 1e-300)
        own_gain = self._pulls[-1] ** 2 / max(self._sizes[-1], 1e-300)
        self._is_smooth = unlike >= min(_RESOLUTION / max(own_gain, 1), _RESOLVED_SHARE)
        self._chosen = self._choose([self._step], fixed=1, most=self._most + 1)
        self.window = window.with_bends(
            [Bend(self._places[its], self._widths[its]) for its in self._chosen[1:]]
        )

    def step_wins(self) -> bool:
        return all(
            lead > (_MARGIN_AS_EXTRA if is_extra else _MARGIN) for lead, is_extra in self._leads()
        )

    def step_loses(self) -> bool:
        return any(lead < 0 for lead, _ in self._leads())

    def _leads(self) -> Iterator[tuple[float, bool]]:
        """The step's lead over each rival, and whether it is an extra term beside a sigmoid."""
        threshold, bends = self.window.threshold, self.window.bends
        has_partner = any(abs(its.place - threshold) < 3 * its.width for its in bends)
        for start in ([], self._chosen[1:]) if self._chosen[1:] else ([],):
            rival = self._choose(start, fixed=0, most=self._most + 1)
            yield (
                self._score(self._chosen) - self._score(rival),
                has_partner and len(rival) < len(self._chosen),
            )

    def _score(self, chosen: list[int]) -> float:
        if not chosen:
            return 0
        pulls = self._pulls[chosen]
        return float(
            pulls @ solved(self._duals[chosen] @ self._shapes[chosen].T, pulls)
        ) - _PRICE * len(chosen)

    def _gains(self, chosen: list[int]) -> Floats:
        pulls, sizes = self._pulls, self._sizes
        if chosen:
            shared = self._duals[chosen] @ self._shapes.T
            factors = solved(shared[:, chosen], shared)
            pulls, sizes = pulls - pulls[chosen] @ factors, sizes - np.sum(shared * factors, axis=0)
        return self._is_smooth * pulls**2 / (np.maximum(sizes, 0) + self._floors)

    def _choose(self, start: list[int], fixed: int, most: int) -> list[int]:
        """Add the best bend while it pays, and each time move all but the `fixed` ones."""
        chosen = list(start)
        while len(chosen) < most:
            more = [*chosen, int(self._gains(chosen).argmax())]
            for place in 2 * list(range(fixed, len(more))) if len(more) > fixed + 1 else ():
                more[place] = int(self._gains(more[:place] + more[place + 1 :]).argmax())
            if self._score(more) <= self._score(chosen):
                break
            chosen = more
        return chosen


def _runs(window: Window) -> NDArray[np.intp]:
    """Where each begins. Equal values stay together, and the cut is one of the places."""
    rows = len(window.rows)
    near = np.rint(rows / _RUNS * 2.0 ** -np.arange(-1.5, 6, 0.5)).astype(np.intp)
    wanted = np.r_[
        np.arange(_RUNS) * rows // _RUNS, window.below - near, window.below, window.below + near
    ]
    return np.unique(
        window.starts[np.searchsorted(window.starts, wanted.clip(0, rows - 1), "right") - 1]
    )


def _bends(window: Window, centres: Floats) -> tuple[Floats, Floats]:
    """Return their places and widths."""
    marks = window.values[np.arange(_RUNS + 1) * (len(window.rows) - 1) // _RUNS]
    places, widths = [centres[1:-1]], [np.zeros(len(centres) - 2)]
    for runs in _WIDTHS:
        at = np.arange(runs // 2, _RUNS - runs // 2 + 1, runs // 2)
        places.append(marks[at])
        widths.append((marks[at + runs // 2] - marks[at - runs // 2]) * runs / (runs // 2 * 4))
    narrow = window.scale * _NARROW_WIDTHS
    places.append(np.ravel(window.threshold + narrow[:, None] * _SHIFTS))
    widths.append(np.repeat(narrow, len(_SHIFTS)))
    return np.concatenate(places), np.concatenate(widths)
