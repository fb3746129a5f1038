"""Telling a user why training gave a constant."""

import warnings

from .._model.model import Model
from .._params.parsing import Params


def warn_if_nothing_was_learnt(model: Model) -> None:
    """The warning points at the line that called this function's caller."""
    if model.rounds and not model.has_split and (recipe := model.rounds[-1].recipe):
        cause = _why_no_split(model, recipe.params)
        warnings.warn(f"no tree split, so the model is a constant: {cause}", stacklevel=3)


def _why_no_split(model: Model, params: Params) -> str:
    cover = max(float(tree.arrays()["cover"][0]) for tree in model.trees_by_round()[-1])
    if cover < 2 * params["min_child_weight"]:
        return (
            f"the weighted second derivatives of all rows sum to {cover:.3g}, and each child needs "
            f"min_child_weight={params['min_child_weight']:g}; lower it, or scale the weights up"
        )
    limits = ["gamma", "alpha", "min_child_weight", "monotone_constraints"]
    limits += ["min_category_rows"] if model.schema.categorical else []
    suspects = ", ".join(name for name in limits if params[name])
    cause = "no split gains anything; the labels or the features may be constant"
    return f"{cause}, or one of these is too strict: {suspects}" if suspects else cause
