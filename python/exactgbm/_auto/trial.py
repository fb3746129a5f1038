"""Training one candidate on some folds, which advance together and stop on their common curve."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.notices import once_each
from .._data.dataset import Dataset
from .._model.model import Margins, Model
from .._model.state import BoosterState
from .._params.parsing import Params, value_of
from .._train.gradients import BoundObjective
from .._train.progress import Progress
from .._train.session import Session
from .level_effects import LevelEffects
from .problem import Fold, Problem

# These are in units of 1 / eta rounds, in which trees fit most of what is there to fit.
_STRIDE, _LEAST_PATIENCE, _LEVELS_FROM = 0.4, 2.0, 1.0
# Patience grows to this share of the rounds so far.
_PATIENCE_SHARE = 0.15
# A curve that falls by less than this share of the loss over the patience has levelled off.
_LEAST_PROGRESS = 0.001


@dataclass(frozen=True)
class Candidate:
    """Parameters to try, with the user's own among them."""

    params: Params
    most_rounds: int
    most_levels: float = math.inf  # of a feature that trees may split on
    stops_early: bool = True
    has_given_rounds: bool = False  # whether the user set `most_rounds`
    patience: int | None = None  # in rounds, if the user has given one


@dataclass(frozen=True)
class Member:
    """What one fold has learnt in its model's first `rounds`."""

    fold: Fold
    model: Model
    rounds: int
    held_margins: Margins
    # By many-levelled feature, of shape (outputs, levels).
    effects: list[NDArray[np.float64]]
    covers: list[NDArray[np.float64]]


@dataclass
class Resources:
    threads: int
    bar: Progress
    objective_for: Callable[[Dataset], BoundObjective | None] = lambda _: None
    has_custom_objective: bool = False
    deadline: float = math.inf  # on the monotonic clock
    warned_of: set[Hashable] = field(default_factory=set)


class _FoldRun:
    def __init__(
        self, problem: Problem, fold: Fold, candidate: Candidate, resources: Resources, threads: int
    ) -> None:
        self._fold, self._context = fold, _core.Context(threads)
        data = fold.training(candidate.most_levels)
        seed = (value_of(candidate.params, "seed") + fold.number) % 2**64
        state, obj = BoosterState(candidate.params | {"seed": seed}), resources.objective_for(data)
        with once_each(resources.warned_of):
            self._session = Session(state, data, self._context, obj=obj, schema=problem.schema)
        self._model = self._session.model
        base_margin = fold.held_out()[1].base_margin if len(fold.held) else None
        self._held = self._model.start_margins(len(fold.held), base_margin)
        self._effects = [
            LevelEffects(
                codes[fold.kept],
                codes[fold.held],
                problem.schema.level_counts[feature],
                self._model.outputs,
            )
            for feature, codes in zip(problem.many_levelled, problem.codes, strict=True)
        ]

    def advance(self, rounds: int, level_rate: float) -> float:
        """Return the held-out loss afterwards."""
        session, forest = self._session, self._model.forest
        begin = len(forest)
        for _ in range(rounds):
            session.advance()
        for effects in self._effects if level_rate else ():
            effects.step(*session.fitted_gradients(), level_rate, session.kept_margins, self._held)
        if not len(self._fold.held):
            return math.nan
        table, _, loss = self._fold.held_out()
        forest.add_margins(table, self._held, begin, len(forest), self._context)
        return loss(self._held, self._context)

    def as_member(self) -> Member:
        effects, covers = (
            [its.values for its in self._effects],
            [its.covers for its in self._effects],
        )
        rounds = len(self._model.rounds)
        return Member(self._fold, self._model, rounds, self._held.copy(), effects, covers)


def run_trial(
    problem: Problem,
    folds: Sequence[Fold],
    candidate: Candidate,
    resources: Resources,
    until: float,
) -> list[Member]:
    """Return each fold at the best round. It ends soon after the time `until`."""
    cells = problem.data.rows * problem.schema.features
    teams = _core.count_teams(resources.threads, len(folds), cells)
    if resources.has_custom_objective:  # it may not expect to be called from several threads
        teams = 1
    runs = [
        _FoldRun(problem, fold, candidate, resources, resources.threads // teams) for fold in folds
    ]
    with ThreadPoolExecutor(teams) if teams > 1 else nullcontext() as pool:
        each: Any = pool.map if pool else map

        def advance(rounds: int, level_rate: float) -> float:
            losses = each(lambda run: run.advance(rounds, level_rate), runs)
            terms = [loss * fold.held_weight for loss, fold in zip(losses, folds, strict=True)]
            resources.bar.refresh()
            defined = [term for term in terms if not math.isnan(term)]
            return math.fsum(defined) if defined else math.nan

        return _follow_curve(advance, runs, candidate, until, bool(problem.many_levelled))


def _follow_curve(
    advance: Callable[[int, float], float],
    runs: list[_FoldRun],
    candidate: Candidate,
    until: float,
    has_levels: bool,
) -> list[Member]:
    eta = min(max(value_of(candidate.params, "eta"), 0.005), 1)
    stride = max(round(_STRIDE / eta), 1)
    best: list[Member] = []
    best_loss = math.inf
    done, last_progress, loss_then = 0, 0, math.inf
    while done < candidate.most_rounds:
        rounds = min(stride, candidate.most_rounds - done)
        done += rounds
        # Trees go first, so that they explain what levels have in common.
        is_late = candidate.has_given_rounds and 2 * done > candidate.most_rounds
        levels_wait = has_levels and done * eta <= _LEVELS_FROM and not is_late
        loss = advance(rounds, 0 if levels_wait else min(rounds * eta, 1))
        if not (best and candidate.stops_early and loss >= best_loss):
            best, best_loss = [run.as_member() for run in runs], loss
        if levels_wait or loss + _LEAST_PROGRESS * abs(loss) < loss_then:
            last_progress, loss_then = done, loss
        patience = candidate.patience or max(_LEAST_PATIENCE / eta, _PATIENCE_SHARE * done)
        if (candidate.stops_early and done - last_progress >= patience) or time.monotonic() > until:
            break
    return best or [run.as_member() for run in runs]
