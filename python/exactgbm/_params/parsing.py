"""From the parameters as a user gave them to checked values under their main names."""

from collections.abc import Iterable, Mapping
from typing import Any

from .domains import Metrics, suggest
from .objectives import OBJECTIVES
from .table import BY_SPELLING, REFUSED, TABLE, Parameter, Scope

ParamsLike = Mapping[str, Any] | Iterable[tuple[str, Any]]
# Checked values under their main names, with γ as "gamma". What was not given is absent.
Params = dict[str, Any]


def parse(params: ParamsLike | None) -> Params:
    """Check each parameter on its own. A value of None counts as not given."""
    parsed: Params = {}
    spellings: dict[str, str] = {}
    for spelling, value in _pairs(params):
        if value is None and spelling in REFUSED:
            continue
        parameter = _look_up(spelling)
        if value is None:
            continue
        name, value = parameter.name, parameter.convert(value, spelling)
        if name == "eval_metric":  # a list of pairs repeats it
            value = list(dict.fromkeys(parsed.get(name, []) + value))
        elif parsed.get(name, value) != value:
            raise ValueError(
                f"{spellings[name]}={parsed[name]!r} and {spelling}={value!r} "
                "set the same parameter; give one of them"
            )
        parsed[name], spellings[name] = value, spelling
    if "min_split_loss" in parsed:
        if "gamma" in parsed:
            raise ValueError("give gamma or min_split_loss, not both: min_split_loss is 2 * gamma")
        parsed["gamma"] = parsed.pop("min_split_loss") / 2
    return parsed


def as_dict(params: ParamsLike | None) -> dict[str, Any]:
    """Return checked parameters under the names that they were given by."""
    pairs = _pairs(params)
    metrics = parse(pairs).get("eval_metric")
    return dict(pairs) | ({"eval_metric": metrics} if metrics else {})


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


def _look_up(spelling: str) -> Parameter:
    if spelling in BY_SPELLING:
        return BY_SPELLING[spelling]
    if spelling in REFUSED:
        raise ValueError(f"the parameter {spelling!r} is not supported: {REFUSED[spelling]}")
    raise ValueError(f"unknown parameter {spelling!r}. {suggest(spelling, BY_SPELLING, cutoff=0)}")


def value_of(params: Params, name: str) -> Any:
    """Return a parameter's value, or its default."""
    if name in params:
        return params[name]
    if name == "objective" and params.get("num_class", 0) > 1:
        return "multi:softmax"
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
    if traits.outputs_from == "quantile_alpha" and "quantile_alpha" not in params:
        raise ValueError(f"{objective} needs quantile_alpha, such as 0.5 or [0.1, 0.9]")
    metrics = {Metrics.family(name) for name in params.get("eval_metric", ())}
    for parameter in TABLE[Scope.OBJECTIVE]:
        name = parameter.name
        if value_of(params, name) == parameter.default or metrics.intersection(parameter.metrics):
            continue
        if name not in traits.parameters and (name, classes) != ("num_class", 1):
            raise ValueError(
                f"{name} has no effect with the objective {objective}; "
                f"it is for {', '.join(parameter.objectives)}"
            )
    if custom_objective and value_of(params, "scale_pos_weight") != 1:
        raise ValueError("scale_pos_weight has no effect with obj=; scale g and h in the function")
