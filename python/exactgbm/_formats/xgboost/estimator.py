"""What the scikit-learn estimators of XGBoost 1.x keep, as JSON, in an attribute of their model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.scalars import as_marker
from ..._model.classes import as_attribute, stored_classes
from ..._model.model import Model
from ..document import Caveat


def restore_estimator(model: Model, caveat: Caveat) -> None:
    """Give the model the estimator's `missing` value and class labels."""
    try:
        state = json.loads(model.attributes.get("scikit_learn", "{}"))
        if (marker := as_marker(state.get("missing"))) is not None:
            model.schema = replace(model.schema, missing=marker)
        labels = state.get("classes_") or state.get("_le", {}).get("classes_")
        # Labels from 0 on need no record, and a multi-label model has two for any outputs.
        if labels and repr(labels) != repr(list(range(len(labels)))):
            _restore_classes(model, labels)
    except (ValueError, TypeError, AttributeError, RecursionError):
        caveat(
            "the attribute 'scikit_learn' cannot be read, so the estimator's missing= value and "
            "class labels may be lost"
        )


def _restore_classes(model: Model, labels: Any) -> None:
    # As objects first, since an array of text would give every label the room of the longest.
    is_text = any(not isinstance(label, int | float) for label in labels)
    attribute = as_attribute(np.array(labels, object if is_text else None))
    stored_classes(replace(model, attributes=attribute))  # refuses labels that do not fit
    model.attributes = attribute | model.attributes
