"""XGBoost's models, of releases 1.0 to 3.x, from a parsed JSON or UBJSON file."""

import itertools
import json
import reprlib
from typing import Any

import numpy as np

from ... import _core
from ..._basics.limits import MAX_FEATURES, MAX_OUTPUTS
from ..._data.scalars import Kind
from ..._data.schema import FeatureType, Schema
from ..._model.model import BEST_ROUND_ATTRIBUTES, Model, check_attribute, check_outputs
from ..._params.parsing import objective_params
from ..._params.table import BY_SPELLING
from ..document import Caveat, member, numbers, typed, within
from .categories import read_levels
from .estimator import restore_estimator
from .objective import intercepts_of, read_floats, read_objective, to_float32
from .trees import count, read_tree

_NEWEST_MAJOR = 3


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "learner" in document


def read(document: dict[str, Any], caveat: Caveat) -> Model:
    """Return the model in a parsed file, or raise ValueError."""
    version = tuple(numbers(document, "version", {int}, [_NEWEST_MAJOR, 0, 0]))
    if len(version) != 3 or not 1 <= version[0] <= _NEWEST_MAJOR:
        raise ValueError(
            f"it has XGBoost's format version {reprlib.repr(version)}, and this release reads "
            f"those of XGBoost 1.0 to {_NEWEST_MAJOR}.x"
        )
    learner = member(document, "learner", dict)
    with within("XGBoost's 'learner'"):
        return _read_learner(learner, version, caveat)


def _read_learner(learner: dict[str, Any], version: tuple[int, ...], caveat: Caveat) -> Model:
    forest, factors = _find_forest(member(learner, "gradient_booster", dict))
    params, foreign_params = read_objective(member(learner, "objective", dict))
    objective, header = params["objective"], member(learner, "learner_model_param", dict)
    features = count(header, "num_feature", MAX_FEATURES)
    intercepts = _read_intercepts(header, objective, version)
    check_outputs(params, len(intercepts))
    attributes = member(learner, "attributes", dict, {})
    for key, text in attributes.items():
        typed(f"the attribute {key[:40]!r}", text, str)

    trees = _read_trees(forest, features, len(intercepts), factors)
    rounds = _by_round(trees, forest, len(intercepts), attributes)
    with within("'cats'"):
        levels = read_levels(member(forest, "cats", dict, {}), features, version)
    schema = _read_schema(learner, features, levels, trees, caveat)

    model = Model(schema, objective, objective_params(params), intercepts, attributes)
    model.forest.round_to_float32 = True
    model.has_gaps = any(factor != 1 for factor in factors)  # dart left trees out of the margins
    for members in rounds:
        model.add_round(members, None)
    if rounds and (parallel := len(rounds[-1]) // model.outputs) > 1:
        params["num_parallel_tree"] = BY_SPELLING["num_parallel_tree"].convert(parallel)
    model.imported_params = {name: params[name] for name in Model.IMPORTABLE if name in params}
    if foreign_params:
        attributes["xgboost_params"] = json.dumps(foreign_params, sort_keys=True)
    _check_best_round(model, caveat)
    restore_estimator(model, caveat)
    model.sorts_quantiles = len(params.get("quantile_alpha", ())) > 1 and version >= (3, 4)
    return model


def _find_forest(booster: dict[str, Any]) -> tuple[dict[str, Any], list[float]]:
    """Return the entry that holds the trees, and dart's factor for each of them."""
    name = member(booster, "name", str)
    if name not in ("gbtree", "dart"):
        raise ValueError(f"the booster {reprlib.repr(name)} is not supported: it has no trees")
    # Before 3.3, dart has a layer of its own around the trees.
    forest = member(member(booster, "gbtree", dict, booster), "model", dict)
    ones = [1.0] * len(member(forest, "trees", list))
    holder = booster if "weight_drop" in booster else forest  # it moved in 3.4
    return forest, to_float32(numbers(holder, "weight_drop", {int, float}, ones)).tolist()


def _read_intercepts(
    header: dict[str, Any], objective: str, version: tuple[int, ...]
) -> list[float]:
    outputs = max(count(header, key, MAX_OUTPUTS, "1") for key in ("num_class", "num_target")) or 1
    scores = np.atleast_1d(read_floats("base_score", member(header, "base_score", str))).tolist()
    if len(scores) not in (1, outputs):
        raise ValueError(f"'base_score' has {len(scores)} values for {outputs} output(s)")
    return intercepts_of(objective, scores * (outputs // len(scores)), version)


def _read_trees(
    forest: dict[str, Any], features: int, outputs: int, factors: list[float]
) -> list[_core.Tree]:
    entries, owners = forest["trees"], numbers(forest, "tree_info", {int})
    stated = count(member(forest, "gbtree_model_param", dict), "num_trees", 2**31 - 1)
    if not stated == len(entries) == len(owners) == len(factors):
        raise ValueError(
            f"there are {len(entries)} trees, but 'num_trees', 'tree_info' or 'weight_drop' differs"
        )
    trees = {}
    for place, entry in enumerate(entries):
        with within(f"tree {place}"):
            number = member(typed("it", entry, dict), "id", int)
            if number in trees or not 0 <= number < stated:
                raise ValueError("its 'id' is out of range, or that of another tree")
            if not 0 <= owners[number] < outputs:
                raise ValueError(f"'tree_info' names none of the {outputs} output(s)")
            trees[number] = read_tree(entry, owners[number], features, factors[number])
    return [trees[number] for number in range(stated)]


def _by_round(
    trees: list[_core.Tree], forest: dict[str, Any], outputs: int, attributes: dict[str, str]
) -> list[list[_core.Tree]]:
    if "iteration_indptr" in forest:
        starts = numbers(forest, "iteration_indptr", {int})
    else:
        size = outputs * _parallel_trees(trees, forest["gbtree_model_param"], outputs, attributes)
        starts = [*range(0, len(trees), size), len(trees)]
    if starts[:1] != [0] or starts[-1] != len(trees) or starts != sorted(set(starts)):
        raise ValueError("'iteration_indptr' must rise from 0 to the number of trees")
    rounds = [trees[begin:end] for begin, end in itertools.pairwise(starts)]
    for number, members in enumerate(rounds):
        each, rest = divmod(len(members), outputs)
        if rest or any(tree.output != place // each for place, tree in enumerate(members)):
            raise ValueError(f"round {number} must hold as many trees for each output, in order")
    return rounds


def _parallel_trees(
    trees: list[_core.Tree], sizes: dict[str, Any], outputs: int, attributes: dict[str, str]
) -> int:
    """Files before 1.6 do not state the number, but most of them betray it."""
    if "num_parallel_tree" in sizes:
        return count(sizes, "num_parallel_tree", 2**31 - 1) or 1
    if outputs > 1:
        return next((place for place, tree in enumerate(trees) if tree.output), 0) or 1
    if "best_iteration" in attributes and "best_ntree_limit" in attributes:
        rounds = count(attributes, "best_iteration", 2**31 - 1) + 1
        each, rest = divmod(count(attributes, "best_ntree_limit", 2**31 - 1), rounds)
        if each and not rest and not len(trees) % each:
            return each
    return 1


def _read_schema(
    learner: dict[str, Any],
    features: int,
    levels: dict[int, Any],
    trees: list[_core.Tree],
    caveat: Caveat,
) -> Schema:
    names, declared = (member(learner, key, list, []) for key in ("feature_names", "feature_types"))
    if not all(type(text) is str for text in names + declared):
        raise ValueError("'feature_names' and 'feature_types' must hold only strings")
    if len(declared) not in (0, features):
        raise ValueError(f"there are {len(declared)} feature types for {features} features")
    plain = Schema(features, tuple(names) or None)
    needed = dict.fromkeys([*levels, *(at for at, its in enumerate(declared) if its == "c")], 1)
    for tree in trees:
        arrays = tree.arrays()
        for node in np.flatnonzero(arrays["categorical"]).tolist():
            begin, end = arrays["category_starts"][node : node + 2]
            highest = int(arrays["categories"][end - 1]) if begin < end else 0
            feature = int(arrays["feature"][node])
            needed[feature] = max(needed.get(feature, 1), highest + 1)
    types = {}
    for feature, size in sorted(needed.items()):
        if (named := levels.get(feature, ())) is None:
            caveat(
                f"XGBoost damaged the non-ASCII category names of {plain.describe(feature)} when "
                "it saved them, or they were bytes; give codes, or a categorical column with the "
                "categories of the training data in their order"
            )
        if named and size > len(named):
            raise ValueError(f"a tree splits on categories that {plain.describe(feature)} lacks")
        types[feature] = (
            FeatureType(Kind.CATEGORY, named) if named else FeatureType(Kind.CODE, range(size))
        )
    return Schema(features, plain.names, types, xgboost_conventions=True)


def _check_best_round(model: Model, caveat: Caveat) -> None:
    attributes, rounds = model.attributes, len(model.rounds)
    for key in BEST_ROUND_ATTRIBUTES:
        try:
            check_attribute(key, attributes.get(key, "0"), rounds)
        except ValueError:  # XGBoost lets these be any text, and go stale
            attributes.pop(key, None)
    used = model.round_range()[1]
    # XGBoost's scikit-learn estimators stop at the best round too.
    if used < rounds and "scikit_learn" not in attributes:
        caveat(
            f"this model stopped early, so exactgbm predicts with its first {used} rounds; "
            f"XGBoost's Booster.predict uses all {rounds}, as does iteration_range=(0, 0) here"
        )
