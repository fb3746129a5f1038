"""Objectives and intercepts as XGBoost's files spell them."""

import json
import reprlib
from typing import Any

import numpy as np

from ... import _core
from ..._model.model import Model
from ..._params.domains import Choice, Flag
from ..._params.objectives import OBJECTIVES
from ..._params.parsing import Params, check_combination, objective_params, value_of
from ..._params.table import BY_SPELLING
from ..document import member, parse_json, typed, within

# The member of "objective" that holds each parameter.
_BLOCKS = {
    "num_class": "softmax_multiclass_param",
    "scale_pos_weight": "reg_loss_param",
    "huber_slope": "pseudo_huber_param",
    "quantile_alpha": "quantile_loss_param",
    "tweedie_variance_power": "tweedie_regression_param",
    "aft_loss_distribution": "aft_loss_param",
    "aft_loss_distribution_scale": "aft_loss_param",
    "expectile_alpha": "expectile_loss_param",
    **dict.fromkeys(OBJECTIVES["rank:ndcg"].parameters, "lambdarank_param"),
    "max_delta_step": "poisson_regression_param",
}
# Settings that mean what our objectives do anyway.
_IMPLIED = {
    "scale_pos_weight": "1",
    "lambdarank_bias_norm": "1",
    "lambdarank_normalization": "1",
    "lambdarank_num_pair_per_sample": "4294967295",  # not set
    "lambdarank_pair_method": "topk",
    "lambdarank_score_normalization": "1",
    "lambdarank_unbiased": "0",
    "ndcg_exp_gain": "1",
}
_LEAST_PROBABILITY = np.float32(1e-6)


def read_objective(
    entry: dict[str, Any], *, exactly: bool = False
) -> tuple[Params, dict[str, str]]:
    """Return the objective with its parameters, and the settings that exactgbm does not have.

    Numbers are taken for float32 ones unless they are to be read `exactly`.
    """
    name = member(entry, "name", str)
    name = "reg:squarederror" if name == "reg:linear" else name
    if name not in OBJECTIVES:
        raise ValueError(f"the objective {reprlib.repr(name)} is not supported")
    settings = {
        key: typed(reprlib.repr(key), text, str)
        for block in entry.values()
        if isinstance(block, dict)
        for key, text in block.items()
        if text != _IMPLIED.get(key)
    }
    params: Params = {"objective": name}
    for key in [*objective_params(params), *(["max_delta_step"] * (name == "count:poisson"))]:
        if key in settings:
            text = settings.pop(key)
            is_word = exactly or isinstance(BY_SPELLING[key].domain, Choice | Flag)
            params[key] = BY_SPELLING[key].convert(text if is_word else read_floats(key, text))
    check_combination(params, custom_objective=False)
    return params, settings


def read_floats(key: str, text: str) -> Any:
    """Return the number or the list of numbers in a string, as short as float32 allows.

    XGBoost writes 1.2 as "1.20000005", and a list in round or square brackets.
    """
    try:
        value = parse_json(text.replace("(", "[").replace(",)", "]").replace(")", "]"))
        if type(value) is int and abs(value) < 2**31:
            return value
        if set(map(type, value if type(value) is list else [value])) <= {int, float}:
            return shortest(to_float32(value))
    except ValueError:
        pass
    raise ValueError(f"{key!r} must hold numbers; got {reprlib.repr(text)}")


def to_float32(values: Any) -> Any:
    """Round to the nearest float32, or to infinity."""
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(values, np.float64).astype(np.float32)


def shortest(values: Any) -> Any:
    """Return Python floats that print with just the digits that these float32 values need."""
    return np.asarray(values).astype(str).astype(np.float64).tolist()


def intercept_of(objective: str, base_score: float, version: tuple[int, ...]) -> float:
    """Return the margin that this release of XGBoost starts from."""
    score = to_float32(base_score)
    is_logistic = OBJECTIVES[objective].link == "sigmoid"
    if is_logistic or (objective == "binary:logitraw" and version < (1, 3, 1)):
        if version >= (3, 2) and 0 <= score <= 1:
            score = np.clip(score, _LEAST_PROBABILITY, np.float32(1) - _LEAST_PROBABILITY)
        _core.link("binary:logistic", float(score))  # refuses what is no probability
        # XGBoost takes the odds in float32, which shows in the margin of a score near 1.
        odds = to_float32(1 / float(score)) - np.float32(1)
        return 0.0 - _core.link("count:poisson", float(odds))
    return _core.link(objective, float(score))


def base_scores(model: Model) -> Any:
    """Return the float32 scores whose margins are nearest to the intercepts."""
    scores, link = to_float32(model.base_scores()), OBJECTIVES[model.objective].link
    if link not in ("sigmoid", "exp"):
        return scores
    if link == "sigmoid":
        return np.clip(scores, _LEAST_PROBABILITY, np.float32(1) - _LEAST_PROBABILITY)
    return np.clip(scores, np.finfo(np.float32).tiny, np.finfo(np.float32).max)


def sorts_as_xgboost(model: Model) -> bool:
    return model.quantile_order == list(range(model.outputs))


def intercepts_of(objective: str, scores: list[float], version: tuple[int, ...]) -> list[float]:
    """Like `intercept_of`, with a score for each output."""
    margins = [intercept_of(objective, score, version) for score in scores]
    return (
        _core.ascending_margins(margins) if OBJECTIVES[objective].link == "ascending" else margins
    )


def spelled(value: Any) -> str:
    """XGBoost writes a flag as 0 or 1, and a whole number without a point."""
    if isinstance(value, str):
        return value
    return json.dumps(int(value) if isinstance(value, bool) else value).removesuffix(".0")


def objective_entry(name: str, params: Params) -> dict[str, Any]:
    own = objective_params(params | {"objective": name})
    if name == "reg:squaredlogerror":
        own = {"scale_pos_weight": 1.0}  # earlier releases need the block
    elif name == "count:poisson":
        own = {"max_delta_step": value_of(params, "max_delta_step")}
    entry: dict[str, Any] = {"name": name}
    for key, value in own.items():
        entry.setdefault(_BLOCKS[key], {})[key] = spelled(value)
    return entry


def write_objective(model: Model) -> dict[str, Any]:
    name, params = model.objective, model.latest_params() | model.objective_params
    if name == "reg:quantileerror" and model.outputs > 1 and not sorts_as_xgboost(model):
        # From 3.4 on XGBoost sorts each row's quantiles. As plain targets they stay in place.
        name = "reg:squarederror"
    # XGBoost would look for the estimates of the bias, which no prediction needs.
    entry = objective_entry(name, params | {"lambdarank_unbiased": False})
    with within("XGBoost's float32"):
        read_objective(entry)  # refuses a parameter that rounds out of its range
    return entry
