"""The whole choice: screen the candidates on some folds, try the best on the others, and refit."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import _core
from .._model.model import Margins
from .._train.dealing import Rows
from .mixing import greedy_shares, mixed
from .problem import Fold, Problem
from .trial import Candidate, Member, Resources, run_trial

# Screening takes enough folds to hold out this many rows.
_SCREENING_ROWS = 5000
# A candidate with a smaller share is not worth its trees or, before the other folds, its time.
_LEAST_SHARE, _LEAST_SHARE_TO_GO_ON = 0.1, 0.2
# A refit takes smaller steps, and goes further, since it has more rows and is averaged with others.
# On 14 tables the loss was 0.979 of CatBoost's, with 0.983 at 1.1 times as far, and 0.992 for the
# average of the folds. Steps of a quarter gained nothing more.
_SLOWER, _FURTHER = 2, 1.35
# Beyond these rounds times eta, the steps are small enough, and the model is large enough.
_LONGEST_SLOWED_PATH = 20
# Under a time limit, screening may take this share of it, and the other folds this of the rest.
_SCREENING_TIME, _OTHER_FOLDS_TIME = 0.45, 0.4


@dataclass(frozen=True)
class Entrant:
    candidate: Candidate
    members: list[Member]  # one for each fold, or the one that was refitted on all rows
    share: float = 1.0


@dataclass(frozen=True)
class Outcome:
    """`margins` are the mixture's, out of fold, for `rows`. A splitter may repeat or omit rows."""

    entrants: list[Entrant]
    rows: Rows
    margins: Margins
    score: float


def cross_validate(problem: Problem, candidates: list[Candidate], resources: Resources) -> Outcome:
    held = np.cumsum([len(fold.held) for fold in reversed(problem.folds)])
    count = int(np.searchsorted(held, _SCREENING_ROWS)) + 1
    # The last folds screen, since those of a time series have the most to train on.
    screening, others = problem.folds[::-1][:count], problem.folds[::-1][count:]
    resources.bar.expect(len(candidates) * len(screening) + len(others) + 1)
    entrants = _screen(problem, screening, candidates, resources)
    context = _core.Context(resources.threads)
    if others:
        entrants = _weighed(problem, entrants, _LEAST_SHARE_TO_GO_ON, context)
        _try_on(problem, others, entrants, resources)
    entrants = _weighed(problem, entrants, _LEAST_SHARE, context)
    rows, margins = (
        _held_rows(entrants[0]),
        mixed(list(map(_held_margins, entrants)), [its.share for its in entrants]),
    )
    loss = problem.loss_of(rows)
    score = loss.sign * loss(entrants[0].members[0].model.uncrossed(margins), context)
    return Outcome(entrants, rows, margins, score)


def refitted(problem: Problem, entrants: list[Entrant], resources: Resources) -> list[Entrant]:
    """Train each on all rows. One that runs out of time keeps its folds instead."""
    result = list(entrants)
    for place in sorted(range(len(entrants)), key=lambda place: -entrants[place].share):
        if time.monotonic() > resources.deadline:
            break
        final = _for_all_rows(problem, entrants[place])
        members = run_trial(problem, [problem.whole], final, resources, resources.deadline)
        if members[0].rounds == final.most_rounds:
            result[place] = Entrant(final, members, entrants[place].share)
    problem.whole.release()
    resources.bar.advance()
    return result


def _for_all_rows(problem: Problem, entrant: Entrant) -> Candidate:
    candidate, best = entrant.candidate, entrant.members[0].rounds
    if not candidate.stops_early:
        return candidate
    is_fixed = "eta" in problem.params or candidate.has_given_rounds
    longest = _LONGEST_SLOWED_PATH / candidate.params["eta"] if not is_fixed else 0
    slower = _SLOWER if best <= longest else 1
    rounds = math.ceil(best * slower * _FURTHER)
    if candidate.has_given_rounds:
        rounds = min(rounds, candidate.most_rounds)
    params = candidate.params | {"eta": candidate.params["eta"] / slower}
    return replace(candidate, params=params, most_rounds=rounds, stops_early=False)


def _screen(
    problem: Problem, folds: list[Fold], candidates: list[Candidate], resources: Resources
) -> list[Entrant]:
    entrants: list[Entrant] = []
    end = _after(_SCREENING_TIME, resources.deadline)
    for candidate in candidates:
        if entrants and time.monotonic() > end:
            break
        # The first may take all the time: one finished candidate beats four that have just begun.
        members = run_trial(
            problem, folds, candidate, resources, end if entrants else resources.deadline
        )
        entrants.append(Entrant(candidate, members))
        resources.bar.advance(len(folds))
    for fold in folds:
        fold.release()
    return entrants


def _try_on(
    problem: Problem, folds: list[Fold], entrants: list[Entrant], resources: Resources
) -> None:
    """Add to each entrant's members, with the rounds that screening found."""
    end = _after(_OTHER_FOLDS_TIME, resources.deadline)
    for fold in folds:
        members = []
        for entrant in entrants:
            if time.monotonic() > end:
                return
            fixed = replace(
                entrant.candidate, most_rounds=entrant.members[0].rounds, stops_early=False
            )
            members += run_trial(problem, [fold], fixed, resources, end)
            if members[-1].rounds < fixed.most_rounds:
                return
        for entrant, member in zip(entrants, members, strict=True):
            entrant.members.append(member)
        fold.release()
        resources.bar.advance()


def _after(share: float, deadline: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


def _held_rows(entrant: Entrant) -> Rows:
    return np.concatenate([member.fold.held for member in entrant.members])


def _held_margins(entrant: Entrant) -> Margins:
    return np.hstack([member.held_margins for member in entrant.members])


def _weighed(
    problem: Problem, entrants: list[Entrant], least: float, context: _core.Context
) -> list[Entrant]:
    loss = partial(problem.loss_of(_held_rows(entrants[0])), context=context)
    shares = greedy_shares(list(map(_held_margins, entrants)), loss, least)
    return [replace(its, share=share) for its, share in zip(entrants, shares, strict=True) if share]
