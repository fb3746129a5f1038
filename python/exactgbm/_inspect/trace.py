"""The objective round by round, beside the drop that each round promised."""

from typing import NamedTuple

import numpy as np

from .._data.dataset import Dataset
from .._data.targets import Floats
from .._model.model import Model
from .._params.parsing import ParamsLike
from .._train.gradients import BoundObjective
from .replay import Replay, ReplayedRound


class ObjectiveTrace(NamedTuple):
    """For each round: objective (3) after it, the drop that (9) predicted, and the actual drop.

    A custom objective has no loss to measure, so then only `predicted_drop` is not NaN.
    """

    objective: Floats
    predicted_drop: Floats
    actual_drop: Floats


def objective_trace(
    model: Model, data: Dataset, obj: BoundObjective | None, params: ParamsLike | None
) -> ObjectiveTrace:
    """Return the trace of all of the model's rounds."""
    replay = Replay(model, data, obj, params)
    trace = np.full((3, len(model.rounds)), np.nan)
    penalties = 0.0
    for replayed in replay.rounds():
        penalty = _penalty(replayed)
        penalties += penalty
        # (6) row by row, which (9) gathers leaf by leaf. It also holds for parallel trees.
        step = replayed.after - replayed.before
        change = np.sum(step * (replayed.g + replayed.h * step / 2) / np.c_[replayed.factors])
        trace[1, replayed.number] = -change - penalty
        if replayed.loss is not None:
            before = replayed.loss.loss(replayed.before, replay.context)
            after = replayed.loss.loss(replayed.after, replay.context)
            trace[0, replayed.number] = after + penalties
            trace[2, replayed.number] = before - after - penalty
    return ObjectiveTrace(*trace)


def _penalty(replayed: ReplayedRound) -> float:
    """Return Ω of (3) for the round's trees, at their stored leaf values and with alpha's term.

    Training weighs it against a multiple of the loss, so here it is divided by that factor.
    """
    params = replayed.params
    trees = [tree.arrays() for tree in replayed.trees]
    leaves = [tree["value"][tree["left"] < 0] for tree in trees]
    factors = [replayed.factors[tree.output] for tree in replayed.trees]
    w = np.concatenate(leaves)
    costs = params.gamma + params.reg_lambda * w * w / 2 + params.alpha * np.abs(w)
    return float(np.sum(costs / np.repeat(factors, list(map(len, leaves)))))
