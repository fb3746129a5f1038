"""An average of sums of trees is again a sum of trees."""

import itertools
import math

import numpy as np

from .. import _core
from .._model.model import Model
from .level_effects import as_stumps
from .mixing import mixed
from .problem import Problem
from .search import Entrant
from .trial import Member


def _weighed_members(entrants: list[Entrant]) -> list[tuple[Member, float]]:
    """Each with its share of the model. A fold counts for as much as it was trained on."""
    weighed = []
    for entrant in entrants:
        total = math.fsum(member.fold.kept_weight for member in entrant.members)
        weighed += [(its, entrant.share * its.fold.kept_weight / total) for its in entrant.members]
    return weighed


def merged(problem: Problem, entrants: list[Entrant]) -> Model:
    members, shares = zip(*_weighed_members(entrants), strict=True)
    first = members[0].model
    model = first.select([])
    model.schema, model.has_gaps = problem.schema, True
    if any(member.model.intercepts != first.intercepts for member in members):
        model.intercepts = mixed(
            [np.array(its.model.intercepts) for its in members], shares
        ).tolist()
    parallel = first.rounds[0].end // model.outputs if first.rounds else 1
    for place, feature in enumerate(problem.many_levelled):
        effects = mixed([member.effects[place] for member in members], shares)
        covers = mixed([member.covers[place] for member in members], shares)
        by_output = []
        for output in range(model.outputs):
            constant, stumps = as_stumps(
                effects[output], covers[output], output, feature, problem.schema.features
            )
            # A base_margin replaces the intercept, so the constant must be a tree.
            by_output.append(
                [_leaf(model, output, constant), *stumps] if constant or stumps else []
            )
        _add_in_rounds(model, by_output, parallel)
    for member, share in zip(members, shares, strict=True):
        rounds = zip(member.model.trees_by_round(), member.model.rounds, strict=True)
        for trees, entry in itertools.islice(rounds, member.rounds):
            model.add_round([tree.scaled(share) for tree in trees], entry.recipe)
    return model


def _add_in_rounds(model: Model, by_output: list[list[_core.Tree]], parallel: int) -> None:
    """Every round needs as many trees for each output, so leaves of 0 fill the gaps."""
    for first in range(0, max(map(len, by_output)), parallel):
        trees = [
            own[place] if place < len(own) else _leaf(model, output, 0.0)
            for output, own in enumerate(by_output)
            for place in range(first, first + parallel)
        ]
        model.add_round(trees, None)


def _leaf(model: Model, output: int, value: float) -> _core.Tree:
    return _core.Tree.from_arrays(
        output,
        model.schema.features,
        left=[-1],
        feature=[-1],
        threshold=[0],
        value=[value],
        gain=[0],
        cover=[1],
        missing_left=[0],
        categorical=[0],
        category_starts=[0, 0],
        categories=[],
    )
