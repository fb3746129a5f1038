"""The settings that are tried. They differ as much as they usefully can, so that they mix well.

They were chosen greedily among 35, on the first group of tables in bench/real_tables.py.
"""

import math

from .._params.parsing import Params
from .problem import FEW_LEVELS, Problem
from .trial import Candidate

_USUAL: Params = {
    "eta": 0.1,
    "subsample": 0.7,
    "colsample_bynode": 0.5,
    "lambda": 1.0,
    "min_child_weight": 1.0,
}
# Each with the most levels of a feature that it splits on.
_SETTINGS: list[tuple[Params, float]] = [
    ({"max_depth": 0, "grow_policy": "lossguide", "min_child_weight": 0.5}, math.inf),
    ({"max_depth": 8, "subsample": 0.85, "colsample_bynode": 0.7}, 256),
    (
        {
            "max_depth": 7,
            "subsample": 0.6,
            "colsample_bytree": 0.6,
            "colsample_bynode": 0.4,
            "lambda": 5.0,
            "min_category_rows": 0.0,
        },
        FEW_LEVELS,
    ),
    ({"max_depth": 2, "eta": 0.2, "lambda": 5.0}, FEW_LEVELS),
]
# The limit on the rounds, times eta.
_LONGEST_PATH = 60
# With fewer rows, leaving some out of a tree loses more than it gains.
_LEAST_SAMPLED_ROWS = 80
_LARGE_ROWS, _LARGE_RATE_FACTOR = 50_000, 1.5
_HIGHEST_RATE = 0.6


def candidates_for(
    problem: Problem, effort: float, rounds: int | None, patience: int | None
) -> list[Candidate]:
    """Without `patience`, a given number of `rounds` is used in full."""
    rows, given = problem.data.rows, problem.params
    # Penalties count in rows, even where the weights were scaled to add up to 1.
    row_weight = min(problem.whole.kept_weight / rows, 1.0)
    most_levels = max(
        (problem.schema.level_counts[its] for its in problem.many_levelled), default=0
    )
    candidates: list[Candidate] = []
    for setting, levels in _SETTINGS:
        params = _USUAL | setting
        if params["max_depth"] == 0:
            params["max_leaves"] = max(math.isqrt(rows) // 5, 12)
        if rows < _LEAST_SAMPLED_ROWS:
            params["subsample"] = 1.0
        factor = _LARGE_RATE_FACTOR if rows > _LARGE_ROWS else 1
        params["eta"] = min(params["eta"] * factor / effort, _HIGHEST_RATE)
        params["lambda"] *= row_weight
        params["min_child_weight"] *= row_weight
        if given.keys() & {"max_depth", "max_leaves", "grow_policy"}:
            params = _with_given_shape(params, given)
        params |= given
        limit = round(_LONGEST_PATH / max(params["eta"], 0.005)) if rounds is None else rounds
        stops_early = rounds is None or patience is not None
        candidate = Candidate(
            params,
            limit,
            levels if levels < most_levels else math.inf,
            stops_early,
            rounds is not None,
            patience,
        )
        if candidate not in candidates:
            candidates.append(candidate)
    return candidates


def _with_given_shape(params: Params, given: Params) -> Params:
    """Our limits on a tree's size must not undercut the user's, nor leave it without any."""
    own = {name: params[name] for name in params.keys() - {"max_leaves", "grow_policy"}}
    if given.get("max_leaves"):
        return own | {"max_depth": 0, "grow_policy": "lossguide"}
    return (
        own
        | {"max_depth": params["max_depth"] or 6}
        | ({"max_leaves": 64} if given.get("max_depth") == 0 and "max_leaves" not in given else {})
    )
