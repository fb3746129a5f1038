"""Other explanations of what looks like a jump."""

import numpy as np

from .adjustment import Adjustment
from .window import Window, solved

# A gap in the values may span this share of the window's `scale`.
_WIDEST_GAP = 0.75
# A jump is suspect if this share of it comes from the adjustment.
_ADJUSTED_SHARE, _NEAREST_ROWS = 0.5, 20


def spans_a_gap(window: Window) -> bool:
    """Across a wide gap in the values, any change could be a gradual one."""
    return bool(
        np.ptp(window.values[window.below - 1 : window.below + 1]) > _WIDEST_GAP * window.scale
    )


def comes_from_adjusting(window: Window, adjustment: Adjustment) -> bool:
    """Trees on a feature that follows this one exactly have steps that the labels may lack."""
    place = len(window.smooth) - len(window.covariates)
    terms, h = np.delete(window.terms, place, axis=0), window.evidence.h
    adjusted = window.with_step.coefficients[place] * window.covariates[0]
    its_jump = solved((terms * h) @ terms.T, terms @ (h * adjusted))[-1]
    return -its_jump * window.jump > _ADJUSTED_SHARE * window.jump**2 and _has_follower(
        window, adjustment
    )


def _has_follower(window: Window, adjustment: Adjustment) -> bool:
    """Whether another feature tells the rows just below the cut from those just above it."""
    sides = (
        window.rows[: window.below][-_NEAREST_ROWS:],
        window.rows[window.below :][:_NEAREST_ROWS],
    )
    for feature in set(range(adjustment.schema.features)) - {window.axis.feature}:
        below, above = (
            np.unique(its[its == its]) for its in map(adjustment.column(feature).take, sides)
        )
        if not (len(below) and len(above)):
            continue
        if adjustment.schema.type_of(feature).is_categorical:
            if not np.isin(below, above).any():
                return True
        elif below[-1] < above[0] or above[-1] < below[0]:
            return True
    return False
