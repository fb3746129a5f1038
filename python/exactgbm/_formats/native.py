"""exactgbm's own JSON, as docs/model-format.md describes it."""

import itertools
import json
import math
import reprlib
from collections.abc import Collection, Iterator
from typing import Any

from .. import _core
from .._basics.limits import MAX_OUTPUTS
from .._data.schema import Schema
from .._model.model import Model, Round, check_attribute, check_fits, check_outputs
from .._model.recipe import Recipe
from .._params.domains import Choice
from .._params.parsing import Params, check_combination, objective_params
from .._params.table import BY_SPELLING
from .document import member, numbers, parse_json, typed, within, without_repeats
from .levels import FEW_LEVELS, WIDE_TYPES, unused_named, wide_type, without_levels

FORMAT = "exactgbm"
VERSION = 2

_MODEL_KEYS = (
    *("format", "version", "objective", "objective_params", "intercepts", "schema"),
    *("round_to_float32", "attributes", "has_gaps", "training", "rounds"),
)
_STAGE_KEYS = ("begin", "end", "custom_objective", "params")
_INTEGER_ARRAYS = ("left", "feature", "missing_left")
_REAL_ARRAYS = ("threshold", "value", "gain", "cover")
_OPENING, _ROUNDS_KEY = b'{"format":"exactgbm",', b',"rounds":'
_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}


def spell_threshold(threshold: float) -> float | str:
    """JSON has no infinite numbers, so these become strings."""
    if math.isinf(threshold):
        return "Infinity" if threshold > 0 else "-Infinity"
    return threshold


def write(model: Model) -> bytes:
    """Return the file's content. Equal models give equal bytes."""
    rounds = model.trees_by_round()
    stages = list(_write_stages(model.rounds[: len(rounds)]))
    objective = _without_later_defaults(model.objective_params)
    recorded = itertools.chain(objective, *(stage["params"] or () for stage in stages))
    head = {
        "format": FORMAT,
        # The lowest that will do, so that earlier releases can read what they understand.
        "version": max([1 + model.sorts_quantiles, *(BY_SPELLING[its].since for its in recorded)]),
        "objective": model.objective,
        "objective_params": objective,
        "intercepts": model.intercepts,
        "schema": _write_schema(model, list(itertools.chain.from_iterable(rounds))),
        "round_to_float32": model.forest.round_to_float32,
        "attributes": dict(sorted(model.attributes.items())),
        "has_gaps": model.has_gaps,
        "training": stages,
    }
    parts = [_dumps(head)[:-1], _ROUNDS_KEY, _core.rounds_to_json(rounds)]
    if model.imported_params:
        parts += [b',"imported_params":', _dumps(dict(sorted(model.imported_params.items())))]
    if model.sorts_quantiles:
        parts.append(b',"sorts_quantiles":true')
    return b"".join([*parts, b"}"])


def _without_later_defaults(params: Params) -> Params:
    """A parameter that came after version 1 is written only where it is used."""
    return {
        name: value
        for name, value in sorted(params.items())
        if BY_SPELLING[name].since == 1 or value != BY_SPELLING[name].default
    }


def _dumps(members: dict[str, Any]) -> bytes:
    return json.dumps(members, allow_nan=False, separators=(",", ":")).encode("ascii")


def _write_schema(model: Model, trees: list[_core.Tree]) -> dict[str, Any]:
    schema = model.schema
    unused = [
        feature
        for feature in unused_named(schema, trees)
        if not 0 < len(schema.types[feature].levels) <= FEW_LEVELS
    ]
    document = without_levels(schema, unused).to_json()
    entries = {entry["feature"]: entry for entry in document["types"]}
    for feature in unused:
        levels = schema.types[feature].levels
        if withheld := wide_type(levels) if levels else model.withheld_types.get(feature):
            entries[feature]["withheld"] = withheld
    return document


def _write_stages(all_rounds: list[Round]) -> Iterator[dict[str, Any]]:
    end = 0
    for recipe, rounds in itertools.groupby(all_rounds, key=lambda round: round.recipe):
        begin, end = end, end + len(list(rounds))
        yield {
            "begin": begin,
            "end": end,
            "custom_objective": recipe is not None and recipe.custom_objective,
            "params": recipe and _without_later_defaults(recipe.params),
        }


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def read_as_written(content: bytes) -> Model | None:
    """The fast path for a sound file that no editor has touched. Any other is left to `read`."""
    place = content.find(_ROUNDS_KEY) if content.startswith(_OPENING) else -1
    if place < 0:
        return None
    try:
        head = parse_json(content[:place] + b"}")  # which it is only if the key is at the top level
        schema, _ = _read_schema(member(head, "schema", dict))
        levels = {feature: len(schema.types[feature].levels) for feature in schema.categorical}
        found = _core.rounds_from_json(content, place + len(_ROUNDS_KEY), schema.features, levels)
        if found is None:
            return None
        rounds, end = found
        tail = parse_json(b'{"rounds":[]' + content[end:]) | {"rounds": rounds}
        return read(without_repeats([*head.items(), *tail.items()]))
    except (ValueError, TypeError, OverflowError):
        return None


def read(document: dict[str, Any]) -> Model:
    """Return the model in a parsed file, or raise ValueError."""
    version = member(document, "version", int)
    if version > VERSION:
        raise ValueError(
            f"it has format version {reprlib.repr(version)}, and this release reads "
            f"up to version {VERSION}; upgrade exactgbm"
        )
    if version < 1:
        raise ValueError(f"there is no format version {reprlib.repr(version)}")
    optional = {"imported_params", *(["sorts_quantiles"] if version > 1 else [])}
    _check_keys(document.keys() - optional, _MODEL_KEYS)
    model = _read_header(document)
    rounds = member(document, "rounds", list)
    recipes = _read_stages(member(document, "training", list), model, len(rounds))
    for number, (entries, recipe) in enumerate(zip(rounds, recipes, strict=True)):
        with within(f"round {number}"):
            trees = [_read_tree(entry, model.schema) for entry in typed("it", entries, list)]
            _check_layout(trees, model.outputs, recipe)
            model.add_round(trees, recipe)
    for key, text in member(document, "attributes", dict).items():
        check_attribute(key, typed(f"the attribute {key[:40]!r}", text, str), len(rounds))
        model.attributes[key] = text
    return model


def _read_header(document: dict[str, Any]) -> Model:
    with within("'schema'"):
        schema, withheld = _read_schema(document["schema"])
    objective = BY_SPELLING["objective"].convert(member(document, "objective", str))
    with within("'objective_params'"):
        names = objective_params({"objective": objective})
        params = _read_params(member(document, "objective_params", dict), names)
        check_combination({"objective": objective} | params, custom_objective=False)
    with within("'intercepts'"):
        intercepts = [float(number) for number in numbers(document, "intercepts", {int, float})]
        if not 1 <= len(intercepts) <= MAX_OUTPUTS or not all(map(math.isfinite, intercepts)):
            raise ValueError(f"there must be from 1 to {MAX_OUTPUTS:,} finite numbers")
        check_outputs(params, len(intercepts))
    model = Model(schema, objective, params, intercepts, withheld_types=withheld)
    model.has_gaps = member(document, "has_gaps", bool)
    model.forest.round_to_float32 = member(document, "round_to_float32", bool)
    model.sorts_quantiles = member(document, "sorts_quantiles", bool, False)
    if model.sorts_quantiles and "quantile_alpha" not in params:
        raise ValueError("'sorts_quantiles' is set, but the model predicts no quantiles")
    with within("'imported_params'"):
        given = member(document, "imported_params", dict, {})
        model.imported_params = _read_params(given, given.keys() & Model.IMPORTABLE)
    return model


def _read_schema(document: Any) -> tuple[Schema, dict[int, str]]:
    """Return the schema, and the types of the levels that the file withholds."""
    entries = document.get("types") if isinstance(document, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return Schema.from_json(document), {}  # which says what is wrong
    bare = [{key: entry[key] for key in entry if key != "withheld"} for entry in entries]
    schema, withheld = Schema.from_json(document | {"types": bare}), {}
    for entry in entries:
        if "withheld" in entry:
            if entry["withheld"] not in WIDE_TYPES or entry.get("levels") != []:
                raise ValueError('\'withheld\' must be "text" or "int64", beside empty levels')
            withheld[entry["feature"]] = entry["withheld"]
    return schema, withheld


def _read_params(given: dict[str, Any], names: Collection[str]) -> Params:
    later = [BY_SPELLING[name] for name in names if BY_SPELLING[name].since > 1]
    given = {
        parameter.name: parameter.default for parameter in later if parameter.default is not None
    } | given
    _check_keys(given, names)
    for name in names:  # `convert` would hand such a text to Python's parser
        if isinstance(given[name], str) and not isinstance(BY_SPELLING[name].domain, Choice):
            raise ValueError(f"{name} is not in its plain form: {reprlib.repr(given[name])}")
    params = {name: BY_SPELLING[name].convert(given[name]) for name in names}
    _check_plain(given, params)
    return params


def _check_plain(given: dict[str, Any], plain: Params) -> None:
    """Refuse the other spellings that `train` takes, such as a number in quotes."""
    for name, value in plain.items():
        if value != given[name]:
            raise ValueError(f"{name} is not in its plain form: {reprlib.repr(given[name])}")


def _read_stages(stages: list[Any], model: Model, rounds: int) -> list[Recipe | None]:
    """Return each round's recipe."""
    task = {"objective": model.objective}
    names = Recipe.of(task, model.schema).params
    recipes: list[Recipe | None] = []
    for number, stage in enumerate(stages):
        with within(f"entry {number} of 'training'"):
            _check_keys(typed("it", stage, dict), _STAGE_KEYS)
            begin, end = member(stage, "begin", int), member(stage, "end", int)
            if not len(recipes) == begin < end <= rounds:
                raise ValueError(f"it must cover rounds from {len(recipes)} on, of the {rounds}")
            custom, recipe = member(stage, "custom_objective", bool), None
            if stage["params"] is not None:
                params = _read_params(member(stage, "params", dict), names)
                recipe = Recipe.of(
                    task | params, model.schema, custom_objective=custom, ordered=model.schema.types
                )
                _check_plain(params, recipe.params)
                check_fits(task | params, model)
            recipes += [recipe] * (end - begin)
    if len(recipes) != rounds:
        raise ValueError(f"'training' covers {len(recipes)} rounds, but 'rounds' holds {rounds}")
    return recipes


def _read_tree(entry: Any, schema: Schema) -> _core.Tree:
    if isinstance(entry, _core.Tree):  # the core has read and checked it
        return entry
    typed("a tree", entry, dict)
    optional = {"categories", "needs_float64"}
    _check_keys(entry.keys() - optional, ("output", *_INTEGER_ARRAYS, *_REAL_ARRAYS))
    entry["threshold"] = [
        _INFINITIES.get(number, number) if isinstance(number, str) else number
        for number in member(entry, "threshold", list)
    ]
    arrays = {name: numbers(entry, name, {int}) for name in _INTEGER_ARRAYS}
    arrays |= {name: numbers(entry, name, {int, float}) for name in _REAL_ARRAYS}
    arrays["needs_float64"] = numbers(entry, "needs_float64", {int}, [])
    listed = typed("'categories'", entry.get("categories", [None] * len(arrays["left"])), list)
    if not set(map(type, listed)) <= {list, type(None)}:
        raise ValueError("'categories' must hold a list or null for each node")
    arrays["categorical"] = [codes is not None for codes in listed]
    arrays["category_starts"] = [0, *itertools.accumulate(len(codes or ()) for codes in listed)]
    arrays["categories"] = [code for codes in listed if codes for code in codes]
    numbers(arrays, "categories", {int})
    tree = _core.Tree.from_arrays(member(entry, "output", int), schema.features, **arrays)
    for node in itertools.compress(itertools.count(), arrays["categorical"]):
        feature = arrays["feature"][node]
        known = len(schema.type_of(feature).levels) if arrays["left"][node] >= 0 else 0
        if max(listed[node], default=0) >= known:
            raise ValueError(f"node {node} splits on categories that feature {feature} lacks")
    return tree


def _check_layout(trees: list[_core.Tree], outputs: int, recipe: Recipe | None) -> None:
    each = recipe.params["num_parallel_tree"] if recipe else max(len(trees) // outputs, 1)
    if len(trees) != each * outputs or any(t.output != i // each for i, t in enumerate(trees)):
        raise ValueError(f"it must hold {each} tree(s) for each of {outputs} output(s), in order")


def _check_keys(present: Collection[str], expected: Collection[str]) -> None:
    for key in expected:
        if key not in present:
            raise ValueError(f"{key!r} is missing")
    for key in present:
        if key not in expected:
            raise ValueError(f"the key {reprlib.repr(key)} is unknown")
