"""Cut-offs with next to no events on one side, where the margin is all but infinite.

There a steep enough curve in the margin imitates any step, so the test is of the mean instead.
"""

import math

import numpy as np

from .families import Logarithmic, Logistic
from .window import Window

_MOST_EXCEPTIONS, _LEAST_EVENTS = 2, 12


def _sides(window: Window) -> tuple[slice, slice]:
    return slice(window.below), slice(window.below, None)


def may_be_rule(window: Window) -> bool:
    """Whether it is one, leaving out the half of each side that lies next to the cut."""
    outer = slice(window.below // 2), slice((window.below + len(window.rows)) // 2, None)
    return is_rule(window, outer)


def is_rule(window: Window, sides: tuple[slice, slice] | None = None) -> bool:
    if not isinstance(window.family, Logistic | Logarithmic):
        return False
    for never in (0, 1) if isinstance(window.family, Logistic) else (0,):
        fewer, more = sorted(
            np.count_nonzero(window.labels[its] != never) for its in sides or _sides(window)
        )
        if fewer <= _MOST_EXCEPTIONS and more >= _LEAST_EVENTS:
            return True
    return False


def plain_jump(window: Window) -> tuple[float, float]:
    """The log ratio of the two sides' odds or rates, and its error. Each count gets a half more."""
    margins, variance = [], 0.0
    for side in _sides(window):
        weights = window.weights[side]
        events = float(weights @ window.labels[side]) + 0.5
        if isinstance(window.family, Logistic):
            against = float(weights.sum()) + 1 - events
            variance += 1 / against
        else:
            against = float(weights @ np.exp(window.base_margin[side]))
        margins.append(math.log(events / against))
        variance += 1 / events
    return margins[1] - margins[0], math.sqrt(variance)
