"""Cut-offs with next to no events on one side, where the margin is all but infinite.

There a steep enough curve in the margin imitates any step, so the test is of the mean instead.
"""

import math

import numpy as np

from .families import Logarithmic, Logistic
from .window import Window

_MOST_EXCEPTIONS, _LEAST_EVENTS = 2, 12


def rule_cut(window: Window, share: float) -> int | None:
    """The likeliest cut between two constant rates of events, if it makes a rule.

    It lies within this share of each side.
    """
    if not isinstance(window.family, Logistic | Logarithmic):
        return None
    cuts = window.inner_cuts(share)
    rows = np.array([cuts, len(window.rows) - cuts])
    for never in (0, 1) if isinstance(window.family, Logistic) else (0,):
        counted = np.cumsum(window.labels != never)
        events = np.array([counted[cuts - 1], counted[-1] - counted[cuts - 1]])
        if events.min() > _MOST_EXCEPTIONS:
            continue
        best = np.sum(events * np.log(np.maximum(events, 1) / rows), axis=0).argmax()
        if events[:, best].min() <= _MOST_EXCEPTIONS and events[:, best].max() >= _LEAST_EVENTS:
            return window.begin + int(cuts[best])
    return None


def plain_jump(window: Window) -> tuple[float, float]:
    """The log ratio of the two sides' odds or rates, and its error. Each count gets a half more."""
    margins, variance = [], 0.0
    for side in (slice(window.below), slice(window.below, None)):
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
