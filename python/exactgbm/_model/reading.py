"""Reading input for a model, with a word about what the model will not see as it was meant."""

import math
from collections.abc import Iterable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .. import _core
from .._basics.notices import warn
from .._data.dataset import as_table
from .._data.doubts import FAR_DATE, NEAR_DATE, Doubt, OddDate, Unseen
from .._data.scalars import Level
from .._data.schema import Schema
from .._params.parsing import Params, value_of
from .model import Model

# Unseen levels are normal, and more so in a column of many levels. They are much of a column if
# they fill this many rows and this share of them, or all of a few rows.
_LEAST_ROWS, _FEW_ROWS = 10, 5
_SHARE, _SHARE_AMONG_MANY, _MANY_LEVELS = 0.25, 0.5, 100

# For a forest, so many of its trees, and the largest threshold of each feature that they split on.
# It is worked out only once there is a doubt, so clean input never pays for it.
_reach: WeakKeyDictionary[_core.Forest, tuple[int, dict[int, float]]] = WeakKeyDictionary()


def read_table(
    model: Model, params: Params, data: Any, validate: bool, missing: float | None = math.nan
) -> _core.Table:
    """Like `as_table`, with the warnings and errors that `unseen_categories` asks for."""
    doubts: list[Doubt] = []
    table = as_table(data, model.schema, missing=missing, validate_features=validate, doubts=doubts)
    if doubts:
        settle(model, params, doubts)
    return table


def settle(model: Model, params: Params, doubts: Iterable[Doubt], where: str = "") -> list[Doubt]:
    """Warn or raise. Return the doubts that matter only if a later tree splits on their feature."""
    policy, waiting = value_of(params, "unseen_categories"), []
    for doubt in doubts:
        is_unseen = isinstance(doubt, Unseen)
        if isinstance(doubt, Unseen):
            message = _of_unseen(doubt, model.schema, policy)
            if message is None:
                continue
        reach = _reach_of(model.forest).get(doubt.feature)
        if reach is None:
            waiting.append(doubt)
            continue
        if isinstance(doubt, OddDate):
            message = _of_date(doubt, model.schema, reach)
        if message and is_unseen and policy == "error":
            raise ValueError(message)
        if message:
            warn(where + message, (is_unseen, doubt.feature))
    return waiting


def warn_of_new_lookalikes(old: Schema, new: Schema, params: Params) -> None:
    """For continued training, which adds unseen levels to the model."""
    for feature in old.categorical if value_of(params, "unseen_categories") != "ignore" else ():
        added = new.type_of(feature).levels[len(old.types[feature].levels) :]
        if said := _of_lookalike(old, feature, added):
            warn(f"{said}, so it becomes a new category")


def follow(forest: _core.Forest, newest: Sequence[_core.Tree]) -> None:
    """Spare the next doubt a copy of all the trees, by telling which have just been added."""
    count, reach = _reach.get(forest, (-1, {}))
    if count >= 0 and count + len(newest) == len(forest):
        _reach[forest] = len(forest), _widened(reach, newest)


def _reach_of(forest: _core.Forest) -> dict[int, float]:
    count, reach = _reach.get(forest) or (0, {})
    if count < len(forest):
        trees = forest.trees()
        _reach[forest] = _, reach = len(trees), _widened(reach, trees[count:])
    return reach


def _widened(reach: dict[int, float], trees: Iterable[_core.Tree]) -> dict[int, float]:
    reach = dict(reach)  # other threads may be reading the old one
    for arrays in (tree.arrays() for tree in trees):
        splits = arrays["left"] >= 0
        sizes = np.abs(np.nan_to_num(arrays["threshold"][splits], posinf=0, neginf=0))
        for feature, size in zip(arrays["feature"][splits].tolist(), sizes.tolist(), strict=True):
            reach[feature] = max(size, reach.get(feature, 0))
    return reach


def _of_unseen(doubt: Unseen, schema: Schema, policy: str) -> str | None:
    if policy == "ignore":
        return None
    feature, by_level, rows = doubt
    said, unseen = _of_lookalike(schema, feature, by_level), sum(by_level.values())
    if said is None:
        if policy == "warn" and unseen < (_FEW_ROWS if unseen == rows else _LEAST_ROWS):
            return None
        levels = schema.types[feature].levels
        share = _SHARE if len(levels) <= _MANY_LEVELS else _SHARE_AMONG_MANY
        if policy == "warn" and unseen < share * rows:
            return None
        commonest = max(by_level, key=by_level.__getitem__)
        said = f"{schema.describe(feature)} holds {commonest!r:.60}, which training never saw"
    if rows > 1:
        said += f"; {unseen:,} of its {rows:,} values are unseen"
    if policy == "error":
        return f"{said} (unseen_categories is 'error')"
    return f"{said}. Unseen categories count as missing; see the parameter unseen_categories"


def _of_lookalike(schema: Schema, feature: int, levels: Iterable[Level]) -> str | None:
    for level in levels:
        if (known := schema.types[feature].lookalike(level)) is not None:
            # Escapes show the difference between two forms of one letter.
            show = repr if str(level).isascii() or str(known).isascii() else ascii
            return (
                f"{schema.describe(feature)} holds {show(level):.60}, but training saw it spelt "
                f"{show(known):.60}"
            )
    return None


def _of_date(doubt: OddDate, schema: Schema, reach: float) -> str | None:
    size = abs(doubt.number)
    if size >= FAR_DATE > reach:
        unit = ("milli", "micro", "nano")[(size >= FAR_DATE * 1e3) + (size >= FAR_DATE * 1e6)]
        unit += "seconds"
    elif size < NEAR_DATE and reach > 100 * NEAR_DATE:
        unit = "days"
    else:
        return None  # the model was trained on such dates
    return (
        f"{schema.describe(doubt.feature)} is a datetime, so {doubt.number:.0f} is read as seconds "
        f"since 1970, but it looks like {unit}; give seconds, a datetime or ISO text"
    )
