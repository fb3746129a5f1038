"""`audit` and `explain`."""

from typing import Any

from .._basics.extras import require
from .._inspect.audit import Audit, audit_replay
from .._inspect.background import values_against
from .._inspect.explanation import explanation_fields
from .._inspect.replay import Replay
from .._params.domains import Choice
from .._params.parsing import ParamsLike
from .._params.table import checked
from .booster import model_of, state_of
from .dmatrix import DMatrix, dataset_of, unwrapped
from .functions import CustomObjective, bound
from .holder import booster_of, held_still, input_for


def audit(
    model: Any,
    dtrain: DMatrix,
    *,
    obj: CustomObjective | None = None,
    params: ParamsLike | None = None,
) -> Audit:
    """Replay a model on its training data, and enumerate every split of every node.

    `model` is a fitted estimator or a Booster, ours or loaded from XGBoost. `obj` is the custom
    objective that it was trained with, if any. `params` override the recorded ones; an XGBoost file
    records few, so pass those that were not at their defaults, with `gamma` as `min_split_loss`.
    """
    trained = model_of(booster_of(model))
    return audit_replay(Replay(trained, dataset_of(dtrain), bound(obj, dtrain), params))


def explain(
    model: Any,
    data: Any,
    *,
    iteration_range: tuple[int, int] | None = None,
    background: Any = None,
    output: str = "margin",
) -> Any:
    """Return a `shap.Explanation` of the margins or probabilities of these rows.

    Its `values` have the shape (rows, features), or (rows, features, outputs) if there are several
    outputs; with `base_values` they add up to the `output`. Its `data` holds the features as
    numbers, and `display_data` has categories and dates as text. A classifier's labels name the
    outputs.

    Args:
        model: A booster or a fitted estimator.
        data: Anything that the model's `predict` takes.
        iteration_range: As for `Booster.predict`.
        background: Rows from which an absent feature takes its values. The time grows with their
            number, and 100 usually do. By default the covers of the splits stand in for them.
        output: "margin" or "probability". The latter needs a background, by default up to 100 rows
            of `data`.
    """
    shap = require("shap", "shap", "explain")
    model = held_still(model)
    booster, data = booster_of(model), input_for(model, data)
    of_probability = checked("output", output, Choice("margin", "probability")) == "probability"
    if background is None and not of_probability:
        values = booster.predict(data, pred_contribs=True, iteration_range=iteration_range)
    else:
        state = state_of(booster)
        others = None if background is None else unwrapped(input_for(model, background))
        values = values_against(
            state.trained(),
            state.params,
            unwrapped(data),
            others,
            iteration_range,
            state.new_context(),
            of_probability=of_probability,
        )
    return shap.Explanation(**explanation_fields(model_of(booster), unwrapped(data), values))
