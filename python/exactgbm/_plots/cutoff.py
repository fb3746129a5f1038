"""`plot_cutoff`."""

from typing import Any

import numpy as np

from .._api.cutoffs import adjustment_for
from .._api.dmatrix import DMatrix
from .._cutoffs.report import as_number, profile
from .._data.scalars import Kind
from .._inspect.gain_curve import numeric_feature
from .._params.parsing import ParamsLike
from .canvas import fitted, literal, new_axes, threshold_text

_FIELDS = ("feature", "threshold", "low", "high", "jump")


def plot_cutoff(params: ParamsLike, dtrain: DMatrix, cutoff: Any, *, ax: Any = None) -> Any:
    """Draw the adjusted labels around one cut-off, the fit and the interval. Return the `Axes`.

    `params` and `dtrain` are those of `find_cutoffs`, and `cutoff` is a row of its result, such as
    `cutoffs.iloc[0]`. Each point is the mean of some rows, in the margin, without what the other
    features explain.
    """
    if getattr(cutoff, "ndim", 1) != 1 or not all(hasattr(cutoff, name) for name in _FIELDS):
        raise TypeError("cutoff must be one row of find_cutoffs' result, such as cutoffs.iloc[0]")
    adjustment = adjustment_for(params, dtrain, "plot_cutoff")
    if adjustment is None:
        raise ValueError("the data has too few rows to show a cut-off")
    feature = numeric_feature(adjustment.schema, cutoff.feature)
    threshold, low, high = map(as_number, (cutoff.threshold, cutoff.low, cutoff.high))
    shown, kind = (
        profile(adjustment, feature, threshold, cutoff.jump),
        adjustment.schema.type_of(feature).kind,
    )

    def placed(values: Any) -> Any:
        is_date = kind is Kind.DATETIME
        return (np.asarray(values) * 1e6).astype("datetime64[us]") if is_date else values

    ax = new_axes("plot_cutoff") if ax is None else ax
    ax.axvspan(
        *placed([low, high]),
        facecolor="mistyrose",
        edgecolor="salmon",
        label="interval of the place",
    )
    sizes = 4 + 36 * shown.covers / shown.covers.max()
    ax.scatter(
        placed(shown.places), shown.means, sizes, color="C0", label="adjusted labels", zorder=2
    )
    for (values, margins), label in zip(shown.curves, ("fit", None), strict=True):
        ax.plot(placed(values), margins, color="C1", label=label)
    if kind is Kind.DATETIME:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_title(f"A jump of {cutoff.jump:+.3g} at {threshold_text(threshold, kind)}")
    ax.set_xlabel(fitted(cutoff.feature, 60) + " (seconds)" * (kind is Kind.DURATION), **literal())
    ax.set_ylabel("Margin")
    ax.legend()
    return ax
