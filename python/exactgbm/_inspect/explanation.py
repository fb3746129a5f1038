"""SHAP values in the form that the shap library draws."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.dataset import as_cells
from .._data.schema import Schema
from .._model.classes import stored_classes
from .._model.model import Model, alphas_in
from .dumps import feature_name

_NO_CATEGORY = "(missing or unseen)"
_UNITS = {"D": 86_400, "m": 60, "s": 1}
_MOST_SECONDS = 2.0**62


def explanation_fields(model: Model, data: Any, values: NDArray[np.float64]) -> dict[str, Any]:
    """Return the arguments of `shap.Explanation`, given the rows' `pred_contribs`."""
    schema, output_names = model.schema, None
    if model.outputs > 1:
        values = values.transpose(0, 2, 1)
        classes, others = (
            stored_classes(model),
            alphas_in(model.objective_params) or range(model.outputs),
        )
        output_names = [str(name) for name in (others if classes is None else classes)]
    numbers = _numbers(data, schema)
    features = (feature_name(schema.names, feature) for feature in range(schema.features))
    return {
        "values": values[:, :-1],
        "base_values": values[:, -1],
        "data": numbers,
        "display_data": _named(numbers, schema) if schema.categorical or schema.datetimes else None,
        "feature_names": [_as_text(name) if name.count("$") > 1 else name for name in features],
        "output_names": output_names,
    }


def _numbers(data: Any, schema: Schema) -> NDArray[np.float64]:
    """Missing categories get a code of their own: shap gives an axis one tick for each code."""
    columns = as_cells(data, schema).columns(list(range(schema.features)))
    numbers = np.stack(list(columns), axis=1, dtype=np.float64)
    for feature in schema.categorical:
        codes, count = numbers[:, feature], len(schema.type_of(feature).levels)
        codes[~((codes >= 0) & (codes < count))] = count
    return numbers


def _named(numbers: NDArray[np.float64], schema: Schema) -> NDArray[Any]:
    shown = numbers.astype(object)
    for feature in schema.categorical:
        levels = (_as_text(str(level)) for level in schema.type_of(feature).levels)
        names = np.array([*levels, _NO_CATEGORY], dtype=object)
        shown[:, feature] = names[numbers[:, feature].astype(np.intp)]
    for feature in schema.datetimes:
        shown[:, feature] = _dates(numbers[:, feature])
    return shown


def _dates(seconds: NDArray[np.float64]) -> NDArray[Any]:
    """In UTC, and in the coarsest unit that shows them all."""
    is_known = np.abs(seconds) < _MOST_SECONDS
    whole = np.rint(np.where(is_known, seconds, 0)).astype(np.int64)
    unit = next(name for name, length in _UNITS.items() if not np.any(whole % length))
    texts = (
        np.char.replace(
            whole.astype("datetime64[s]").astype(f"datetime64[{unit}]").astype(str), "T", " "
        )
        if len(whole)
        else whole.astype(str)
    )
    return np.where(is_known, texts, "(missing)")


def _as_text(name: str) -> str:
    """shap hands names to matplotlib, which reads what lies between two $ as a formula."""
    return name.replace("$", r"\$")
