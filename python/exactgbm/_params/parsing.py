"""From the parameters as a user gave them to checked values under their main names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from .._basics.notices import warn
from .._basics.settings import global_settings
from .domains import Metrics, suggest
from .leftovers import (
    Caller,
    current_spelling,
    estimators_objective,
    is_idle,
    why_ignored,
    why_refused,
)
from .objectives import OBJECTIVES
from .table import BY_SPELLING, TABLE, Scope

ParamsLike = Mapping[str, Any] | Iterable[tuple[str, Any]]
# Checked values under their main names, with γ as "gamma". What was not given is absent.
Params = dict[str, Any]


def parse(params: ParamsLike | None, caller: Caller | None = None) -> Params:
    """Check each parameter on its own. A value of None counts as not given.

    One error names all that is wrong, and one warning all that has no effect.
    """
    return _checked(params, caller)[0]


def as_dict(params: ParamsLike | None, caller: Caller) -> dict[str, Any]:
    """Like `parse`, under the names that were given. Parsing the result warns no more."""
    parsed, useful = _checked(params, caller)
    return useful | ({"eval_metric": parsed["eval_metric"]} if "eval_metric" in parsed else {})


def _checked(params: ParamsLike | None, caller: Caller | None) -> tuple[Params, dict[str, Any]]:
    parsed: Params = {}
    useful: dict[str, Any] = {}
    ignored, problems = [], []
    pairs = _pairs(params)
    if objective := estimators_objective(dict(pairs)):
        pairs.append(("objective", objective))
    for spelling, value in pairs:
        if is_idle(spelling, value):
            continue
        if reason := why_ignored(spelling, value, caller or Caller("")):
            ignored.append(f"{spelling} ({reason})")
            continue
        try:
            _add(parsed, useful, spelling, current_spelling(spelling, value), caller)
        except (TypeError, ValueError) as error:
            problems.append(error)
    if "min_split_loss" in parsed:
        if "gamma" in parsed and (parsed["gamma"] or parsed["min_split_loss"]):
            problems.append(
                ValueError("give gamma or min_split_loss, not both: min_split_loss is 2 * gamma")
            )
        parsed["gamma"] = parsed.pop("min_split_loss") / 2
    _raise_all(problems, caller)
    if ignored and parsed.get("verbosity", global_settings()["verbosity"]):
        warn(f"these parameters have no effect: {'; '.join(ignored)}")
    return parsed, useful


def _add(
    parsed: Params, useful: dict[str, Any], spelling: str, given: Any, caller: Caller | None
) -> None:
    if reason := why_refused(spelling, given):
        shown = f"{spelling}={given!r}" if spelling in BY_SPELLING else repr(spelling)
        raise ValueError(f"the parameter {shown} is not supported: {reason}")
    if spelling not in BY_SPELLING:
        raise unknown_name(spelling, caller)
    if given is None:
        return
    name, value = BY_SPELLING[spelling].name, BY_SPELLING[spelling].convert(given, spelling)
    if name == "eval_metric":  # a list of pairs repeats it
        value = list(dict.fromkeys(parsed.get(name, []) + value))
    elif parsed.get(name, value) != value:
        first = next(its for its in useful if BY_SPELLING[its].name == name)
        raise ValueError(
            f"{first}={parsed[name]!r} and {spelling}={value!r} "
            "set the same parameter; give one of them"
        )
    parsed[name] = value
    useful[spelling] = value if isinstance(given, Iterator) else given


def unknown_name(spelling: str, caller: Caller | None) -> ValueError:
    own = caller.own_names if caller else ()
    place = f" for {caller.name}" if caller and own else ""
    hint = suggest(spelling, [*own, *BY_SPELLING], cutoff=0.7)
    return ValueError(f"unknown parameter {spelling!r}{place}. {hint}".rstrip())


def _raise_all(problems: Sequence[Exception], caller: Caller | None = None) -> None:
    if not problems:
        return
    kind = TypeError if all(isinstance(its, TypeError) for its in problems) else ValueError
    place = f"in {caller.name}(): " if caller and not caller.own_names else ""
    if len(problems) == 1:
        raise kind(f"{place}{problems[0]}")
    raise kind("\n- ".join([f"{place}{len(problems)} parameters are wrong:", *map(str, problems)]))


def _pairs(params: ParamsLike | None) -> list[tuple[str, Any]]:
    if params is None:
        return []
    pairs = list(params.items()) if isinstance(params, Mapping) else params
    if isinstance(pairs, Iterable) and not isinstance(pairs, str):
        pairs = list(pairs)
        if all(
            isinstance(p, tuple | list) and len(p) == 2 and isinstance(p[0], str) for p in pairs
        ):
            return pairs
    raise TypeError("params must be a dict by name, or a list of (name, value) pairs")


def value_of(params: Params, name: str) -> Any:
    """Return a parameter's value, or its default."""
    if name in params:
        return params[name]
    if name == "objective" and params.get("num_class", 0) > 1:
        return "multi:softmax"
    if name == "lambdarank_num_pair_per_sample" and params.get("lambdarank_pair_method") == "mean":
        return 1
    if name == "max_delta_step":
        return OBJECTIVES[value_of(params, "objective")].max_delta_step
    return BY_SPELLING[name].default


def objective_params(params: Params) -> Params:
    """Return the parameters that belong to the objective, defaults included."""
    own = OBJECTIVES[value_of(params, "objective")].parameters
    return {name: value_of(params, name) for name in own}


def check_combination(params: Params, *, custom_objective: bool) -> None:
    """Refuse a parameter that is missing, or that nothing would read."""
    objective = value_of(params, "objective")
    traits, classes = OBJECTIVES[objective], value_of(params, "num_class")
    if traits.outputs_from == "num_class" and classes < 2:
        raise ValueError(f"{objective} needs num_class, the number of classes: 2 or more")
    if (source := traits.outputs_from) not in (None, "num_class") and source not in params:
        raise ValueError(f"{objective} needs {source}, such as 0.5 or [0.1, 0.9]")
    metrics = {Metrics.family(name) for name in params.get("eval_metric", ())}
    problems = []
    for parameter in TABLE[Scope.OBJECTIVE]:
        name = parameter.name
        if params.get(name, parameter.default) == parameter.default or metrics.intersection(
            parameter.metrics
        ):
            continue
        if name not in traits.parameters and (name, classes) != ("num_class", 1):
            readers = ", ".join(parameter.objectives)
            problems.append(
                f"{name} has no effect with the objective {objective}; it is for {readers}"
            )
    if custom_objective and value_of(params, "scale_pos_weight") != 1:
        problems.append(
            "scale_pos_weight has no effect with obj= or any custom objective; "
            "scale g and h in the function"
        )
    if "updater" in params and params.get("process_type") != "update":
        problems.append(f"updater={params['updater']!r} needs process_type='update'")
    _raise_all([ValueError(its) for its in problems])
