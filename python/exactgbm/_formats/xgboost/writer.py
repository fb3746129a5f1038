"""Models as XGBoost's JSON, which shap and Treelite read too."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._basics.limits import MAX_CATEGORIES
from ..._data.scalars import TIME_UNITS, Kind, Level
from ..._data.schema import Schema
from ..._model.model import Model
from ..._params.objectives import is_multiclass
from ..document import Caveat
from ..levels import FEW_LEVELS, is_utf8, unused_named
from . import ubjson
from .categories import can_write, write_levels
from .objective import base_scores, intercepts_of, shortest, sorts_as_xgboost, write_objective
from .trees import write_tree

VERSION = (3, 4, 0)
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# Of the span of an output's margins, the share that float32 may blur without a warning.
_TOLERANCE = 1e-3
# XGBoost's parser knows no other escapes than those of tab, line feed and carriage return.
_UNREADABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# Whole numbers below this are named with all the numbers before them: five digits, at most 1.2 MB.
_OWN_CODES_BELOW = 100_000
_RESERVED_IN_NAMES = re.compile(r"[\[\]<]")


def write(model: Model, caveat: Caveat, *, category_names: bool = True) -> bytes:
    """Return a JSON file of the rounds that `predict` uses by default."""
    document = _document(model, caveat, category_names)
    return json.dumps(document, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()


def write_ubjson(model: Model, caveat: Caveat) -> bytes:
    return ubjson.encode(_document(model, caveat, category_names=True))


def write_for_tools(model: Model, caveat: Caveat) -> bytes:
    """Tools parse XGBoost's dumps, which are no JSON if a threshold is infinite."""
    document = _document(model, caveat, category_names=True)
    for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
        tree["split_conditions"] = np.clip(tree["split_conditions"], -_FLOAT32_MAX, _FLOAT32_MAX)
    return ubjson.encode(document)


def _document(model: Model, caveat: Caveat, category_names: bool) -> dict[str, Any]:
    schema, used = model.schema, model.round_range()[1]
    kept = model.trees_by_round()[:used]
    rounds = [[tree.arrays() for tree in trees] for trees in kept]
    owners = [at * model.outputs // len(trees) for trees in rounds for at in range(len(trees))]
    arrays = list(itertools.chain.from_iterable(rounds))
    gammas = [
        recipe.params["gamma"] if recipe else 0.0
        for begin, end, recipe in model.rounds[:used]
        for _ in range(begin, end)
    ]
    scores = base_scores(model)
    _check_margins(model, scores, arrays, owners, caveat)
    _check_inputs(model, arrays, caveat)
    if model.sorts_quantiles and not sorts_as_xgboost(model):
        caveat("XGBoost will not sort each row's quantiles, since quantile_alpha does not ascend")
    unused = unused_named(schema, list(itertools.chain.from_iterable(kept)))
    codes, cats = _plan_categories(schema, unused, category_names, caveat)

    forest = {
        "gbtree_model_param": {
            "num_parallel_tree": str(len(rounds[-1]) // model.outputs if rounds else 1),
            "num_trees": str(len(arrays)),
        },
        "iteration_indptr": [0, *itertools.accumulate(map(len, rounds))],
        "tree_info": owners,
        "trees": [
            {"id": number} | write_tree(tree, schema.features, gamma, codes)
            for number, (tree, gamma) in enumerate(zip(arrays, gammas, strict=True))
        ],
    }
    has_classes = is_multiclass(model.objective)
    learner = {
        "attributes": _attributes(model, caveat),
        "feature_names": _feature_names(schema, caveat),
        "feature_types": schema.feature_types or [],
        "gradient_booster": {"model": forest | cats, "name": "gbtree"},
        "learner_model_param": {
            "base_score": _spell_scores(scores, caveat),
            "boost_from_average": "0",
            "num_class": str(model.outputs if has_classes else 0),
            "num_feature": str(schema.features),
            "num_target": str(1 if has_classes else model.outputs),
        },
        "objective": write_objective(model),
    }
    return {"learner": learner, "version": VERSION}


def _spell_scores(scores: Any, caveat: Caveat) -> str:
    if len(set(scores.tolist())) == 1:
        return json.dumps(shortest(scores[0]))
    caveat(
        "this file needs XGBoost 3.1 or later: earlier releases load it, but ignore that each "
        "output has its own intercept; for them, train with a single base_score"
    )
    return json.dumps(shortest(scores), separators=(",", ":"))


def _check_margins(
    model: Model, scores: Any, trees: list[dict[str, Any]], owners: list[int], caveat: Caveat
) -> None:
    """XGBoost keeps intercepts and leaves, and adds them up, in float32."""
    reach, span = [abs(margin) for margin in model.intercepts], [0.0] * model.outputs
    for tree, output in zip(trees, owners, strict=True):
        leaves = tree["value"][tree["left"] < 0]
        low, high = float(leaves.min()), float(leaves.max())
        reach[output] += max(-low, high)
        span[output] += high - low
    if max(reach) > _FLOAT32_MAX:
        raise ValueError("XGBoost cannot hold this model: its margins can overflow float32")
    read_back = intercepts_of(model.objective, scores.tolist(), VERSION)
    for output, (intercept, theirs) in enumerate(zip(model.intercepts, read_back, strict=True)):
        if abs(theirs - intercept) > _TOLERANCE * max(1.0, abs(intercept)):
            caveat(
                f"XGBoost's base_score cannot hold the intercept {intercept:.6g}, so its margins "
                f"are off by {theirs - intercept:.3g}"
            )
        elif (step := max(reach[output] * 2**-24, 2**-149)) > _TOLERANCE * span[output] > 0:
            caveat(
                f"XGBoost's float32 margins move in steps of about {step:.3g} here, and this "
                f"model's span only {span[output]:.3g}; centre and scale the labels, or use ONNX"
            )


def _check_inputs(model: Model, trees: list[dict[str, Any]], caveat: Caveat) -> None:
    """Name the input that XGBoost would read in another way."""
    schema = model.schema
    merged, zero_is_not_missing = set(), False
    for tree in trees:
        merged.update(tree["feature"][tree["needs_float64"]].tolist())
        differs = tree["categorical"] | ((tree["threshold"] > 0) != tree["missing_left"])
        zero_is_not_missing |= bool(differs[tree["left"] >= 0].any())
    if merged:
        caveat(
            f"XGBoost rounds its input to float32, which merges training values of "
            f"{_listed(schema, sorted(merged))} that this model splits between, so it predicts "
            "something else for those rows; subtract an offset, train on float32, or use ONNX"
        )
    if schema.missing is not None:
        caveat(
            f"XGBoost's files do not hold missing={schema.missing:g}; give it to XGBoost's "
            "DMatrix, or replace that value by NaN"
        )
    if model.saw_absent_zeros and zero_is_not_missing:
        caveat(
            "this model was trained on a sparse matrix, whose absent entries were zeros; XGBoost "
            "takes them for missing, so give it dense input, or train with missing=0"
        )
    for kind, unit in TIME_UNITS.items():
        if times := [feature for feature, its in schema.types.items() if its.kind is kind]:
            caveat(f"XGBoost takes no {kind} values; give it {_listed(schema, times)} in {unit}")


def _plan_categories(
    schema: Schema, unused: list[int], with_names: bool, caveat: Caveat
) -> tuple[dict[int, Sequence[Any]], dict[str, Any]]:
    """Return the features' codes where they are not ours, and the entry for the names if any."""
    named = {at: its.levels for at, its in schema.types.items() if its.kind is Kind.CATEGORY}
    spare = {feature: named.pop(feature) for feature in unused}
    # XGBoost takes the numbers in an array for codes, so those that we took for names become codes.
    from_array = schema.names is None and not schema.xgboost_conventions
    if not named or (from_array and all(_are_below(its, MAX_CATEGORIES) for its in named.values())):
        return named, {}
    columns = _listed(schema, sorted(named))
    order = "a code is a category's place among the levels in exactgbm's own JSON"
    if not with_names:
        caveat(f"the file has no names for the categories of {columns}, so give codes: {order}")
        return {}, {}
    unfit = [at for at, its in schema.types.items() if its.kind is Kind.CODE]
    if unfit := sorted(unfit + [at for at, levels in named.items() if not can_write(levels)]):
        raise ValueError(
            f"XGBoost cannot name the categories of {_listed(schema, unfit)}: they must be all "
            'text or all integers; format="xgboost-codes" leaves the names out'
        )
    # A column of such numbers may come as categories or as it is, and then means the same.
    own = {at: its for at, its in named.items() if _are_below(its, _OWN_CODES_BELOW)}
    own = {} if schema.xgboost_conventions else own
    if own:
        order += f", but in {_listed(schema, sorted(own))} it is the number itself"
    caveat(
        f"only XGBoost 3.1 and later (3.4 for non-ASCII names and bytes) find the categories of "
        f"{columns} by name, and only in a data frame's categorical columns; other input must hold "
        f"codes: {order}. XGBoost refuses integer categories that are not int64, and a dtype with "
        "a level that training did not see, even an unused one: call "
        'cat.remove_unused_categories(). Treelite needs format="xgboost-codes"'
    )
    named |= {at: range(int(max(levels, default=-1)) + 1) for at, levels in own.items()}
    named |= _spare_names(schema, spare, caveat)
    return own, {"cats": write_levels(named, schema.features)}


def _are_below(levels: Sequence[Level], limit: int) -> bool:
    return all(type(level) is int and 0 <= level < limit for level in levels)


def _spare_names(
    schema: Schema, unused: dict[int, Sequence[Level]], caveat: Caveat
) -> dict[int, Sequence[Level]]:
    """Once a file has names, XGBoost wants them for every categorical column, used or not."""
    kept = {at: its for at, its in unused.items() if 0 < len(its) <= FEW_LEVELS and can_write(its)}
    empty = {at for at, its in schema.types.items() if its.kind is Kind.EMPTY}
    if nameless := sorted(empty | (unused.keys() - kept.keys())):
        caveat(
            f"no split uses {_listed(schema, nameless)}, so the file names no categories there; "
            "XGBoost then refuses a categorical column, so give it NaN instead"
        )
    return kept


def _feature_names(schema: Schema, caveat: Caveat) -> list[str]:
    names = schema.feature_names or []
    unfit = [at for at, name in enumerate(names) if _RESERVED_IN_NAMES.search(name)]
    unfit += [at for at, name in enumerate(names) if not _is_readable(name)]
    if unfit:
        caveat(
            f"XGBoost does not take the name of {_listed(schema, sorted(set(unfit)))}, so the file "
            "has no feature names, and columns go by position"
        )
    return [] if unfit else names


def _attributes(model: Model, caveat: Caveat) -> dict[str, str]:
    readable = {}
    for key, text in sorted(model.attributes.items()):
        if _is_readable(key + text):
            readable[key] = text
        else:
            caveat(f"XGBoost cannot read the attribute {key!r}, so it is left out")
    return readable


def _is_readable(text: str) -> bool:
    return is_utf8(text) and not _UNREADABLE.search(text)


def _listed(schema: Schema, features: list[int]) -> str:
    more = f" and {len(features) - 5} more" if len(features) > 5 else ""
    return ", ".join(map(schema.describe, features[:5])) + more
