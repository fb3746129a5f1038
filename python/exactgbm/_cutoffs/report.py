"""Cut-offs as a table, with times as times, and as the points and curves of a picture."""

from typing import Any, NamedTuple

import numpy as np

from .._data.scalars import Kind
from .._data.schema import Schema
from .._data.targets import Floats
from .._inspect.dumps import feature_name
from .adjustment import Adjustment
from .bends import Contest
from .scan import Axis
from .search import Cutoff
from .window import Window

_DAY = 86_400
# A picture has up to this many points a side, and its jump stands this many errors high.
_POINTS, _CLEAR_Z = 30, 10
_COLUMNS = {
    "feature": str,
    **dict.fromkeys(
        ("threshold", "low", "high", "jump", "jump_low", "jump_high", "p_value"), float
    ),
    **dict.fromkeys(("rows_below", "rows_above"), np.int64),
}


def as_table(pandas: Any, cutoffs: list[Cutoff], schema: Schema) -> Any:
    rows = []
    for its in cutoffs:
        kind, threshold = schema.type_of(its.feature).kind, its.threshold
        if kind is Kind.DATETIME and not any(value % _DAY for value in its.neighbours):
            threshold = -(-threshold // _DAY) * _DAY  # between days, the first whole day above
        places = (shown(pandas, value, kind) for value in (threshold, its.low, its.high))
        jumps = its.jump, its.jump - its.jump_error, its.jump + its.jump_error
        name = feature_name(schema.names, its.feature)
        rows.append((name, *places, *jumps, its.p_value, its.rows_below, its.rows_above))
    table = pandas.DataFrame(rows, columns=list(_COLUMNS))
    return table if rows else table.astype(_COLUMNS)


def shown(pandas: Any, value: float, kind: Kind) -> Any:
    if kind is Kind.DATETIME:
        return pandas.Timestamp(np.datetime64(round(value * 1e6), "us"))
    return (
        pandas.Timedelta(np.timedelta64(round(value * 1e6), "us"))
        if kind is Kind.DURATION
        else value
    )


def as_number(value: Any) -> float:
    """The inverse of `shown`."""
    if hasattr(value, "timestamp"):
        return float(value.timestamp())
    return float(value.total_seconds() if hasattr(value, "total_seconds") else value)


class Profile(NamedTuple):
    places: Floats
    means: Floats
    covers: Floats
    curves: list[tuple[Floats, Floats]]  # the values and margins below the cut, and above it


def profile(adjustment: Adjustment, feature: int, threshold: float, jump: float) -> Profile:
    axis = Axis.of(feature, adjustment.column(feature))
    cut = int(np.searchsorted(axis.values, threshold))
    if cut not in axis.allowed:
        raise ValueError("this data has too few values around that threshold")
    for reach in axis.reaches():
        window = Window(adjustment, axis, cut, reach, [])
        if abs(jump) > _CLEAR_Z * window.evidence.error:
            break
    window = Contest(window).window
    fit, h, rows = window.with_step, window.evidence.h, len(window.rows)
    terms = window.curve_terms(window.values)
    adjusting = fit.coefficients[len(terms) : -1] @ window.covariates
    curve = fit.margins - window.base_margin - adjusting + adjusting.mean()
    wanted = np.r_[
        np.linspace(0, window.below, _POINTS + 1),
        np.linspace(window.below, rows - 1, _POINTS, endpoint=False),
    ]
    starts = np.unique(window.starts[np.searchsorted(window.starts, wanted, "right") - 1])
    covers, places, sums = (
        np.add.reduceat(its, starts) for its in (h, h * window.values, h * curve - fit.g)
    )
    sides = (slice(window.below), slice(window.below, None))
    return Profile(
        places / covers, sums / covers, covers, [(window.values[its], curve[its]) for its in sides]
    )
