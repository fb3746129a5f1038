"""The traits of the built-in objectives, as csrc/objective/catalog.cpp states them."""

from typing import Literal, NamedTuple

from .. import _core


class Traits(NamedTuple):
    purpose: Literal["regression", "binary", "multiclass", "survival", "ranking"]
    link: Literal["identity", "sigmoid", "exp", "step", "softmax", "ascending"]
    parameters: tuple[str, ...]  # those that it reads beside the ones of every objective
    outputs_from: str | None  # the parameter that sets the number of outputs, if any does
    predicts_class: bool  # the number of the largest output, instead of all outputs
    max_delta_step: float  # the default


OBJECTIVES = {name: Traits(**_core.objective_traits(name)) for name in _core.objective_names()}


def is_multiclass(objective: str) -> bool:
    return OBJECTIVES[objective].purpose == "multiclass"


def objectives_that_read(parameter: str) -> list[str]:
    """In the order in which messages list them: those for two classes come first."""
    names = (name for name, traits in OBJECTIVES.items() if parameter in traits.parameters)
    return sorted(names, key=lambda name: (OBJECTIVES[name].purpose != "binary", name))
