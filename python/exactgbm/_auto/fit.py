"""An automatic fit from start to end."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.dataset import Dataset
from .._model.model import AUTO_ATTRIBUTE, Margins, Model
from .._params.parsing import Params, value_of
from .._train.dealing import Rows
from .candidates import candidates_for
from .folds import fold_rows
from .merging import merged
from .problem import Problem
from .search import Entrant, cross_validate, refitted
from .trial import Resources


@dataclass(frozen=True)
class Request:
    """The checked arguments of `auto_train` that shape the result."""

    params: Params
    cv: Any = None
    groups: Any = None
    effort: float = 1.0
    rounds: int | None = None
    patience: int | None = None


@dataclass(frozen=True)
class Fit:
    model: Model
    chosen: list[dict[str, Any]]
    metric: str
    score: float
    margins: Margins  # out of fold, for every row; NaN where it has none


def fit(data: Dataset, request: Request, resources: Resources) -> Fit:
    data.check_text()
    weighted = data.targets.weighted_rows()
    if data.rows == 0 or (weighted is not None and len(weighted) == 0):
        cause = "all weights are zero" if data.rows else "the data has no rows"
        raise ValueError(f"there is nothing to train on: {cause}")
    pairs = fold_rows(data.targets, request.cv, request.groups, value_of(request.params, "seed"))
    problem = Problem(data if weighted is None else data.take(weighted), request.params, pairs)
    problem.check(resources.objective_for(problem.data), resources.threads)
    candidates = candidates_for(problem, request.effort, request.rounds, request.patience)
    outcome = cross_validate(problem, candidates, resources)
    entrants = refitted(problem, outcome.entrants, resources)
    model, chosen = merged(problem, entrants), [_described(problem, its) for its in entrants]
    score = None if not math.isfinite(outcome.score) else outcome.score
    summary = {"chosen": chosen, "metric": problem.metric, "score": score}
    model.attributes = {AUTO_ATTRIBUTE: json.dumps(summary, sort_keys=True)}
    rows = outcome.rows if weighted is None else weighted[outcome.rows]
    margins = _by_row(outcome.margins, rows, data.rows)
    return Fit(model, chosen, problem.metric, outcome.score, margins)


def _described(problem: Problem, entrant: Entrant) -> dict[str, Any]:
    schema, candidate = problem.schema, entrant.candidate
    hidden = [
        its for its in problem.many_levelled if schema.level_counts[its] > candidate.most_levels
    ]
    names: Any = schema.names or range(schema.features)
    return {
        "params": {
            name: candidate.params[name]
            for name in sorted(candidate.params.keys() - problem.params.keys())
        },
        "rounds": entrant.members[0].rounds,
        "share": entrant.share,
        "refitted": entrant.members[0].fold is problem.whole,
        "level_effects": [names[feature] for feature in problem.many_levelled],
        "not_split_on": [names[feature] for feature in hidden],
    }


def _by_row(margins: Margins, rows: Rows, count: int) -> Margins:
    """A row that was held out several times gets the mean."""
    times = np.bincount(rows, minlength=count)
    sums = np.array([np.bincount(rows, own, count) for own in margins])
    return sums / np.where(times > 0, times, np.nan)
