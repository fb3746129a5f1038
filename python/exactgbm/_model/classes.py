"""A classifier's labels, kept in an attribute of its model so that every model file has them."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .model import Model

_ATTRIBUTE = "classes"
# No type with a free length: a file could ask for any amount of memory with one.
_DTYPES = re.compile(r"bool|str|object|u?int(8|16|32|64)|float(16|32|64)|datetime64\[\w\w?\]")


def as_attribute(classes: NDArray[Any]) -> dict[str, str]:
    dtype = "str" if classes.dtype.kind in "UT" else classes.dtype.name
    if not _DTYPES.fullmatch(dtype):
        raise TypeError(f"class labels cannot have the type {classes.dtype}")
    labels = (classes.astype(str) if classes.dtype.kind == "M" else classes).tolist()
    return {_ATTRIBUTE: json.dumps({"dtype": dtype, "labels": labels})}


def stored_classes(model: Model) -> NDArray[Any] | None:
    """Return the sorted labels, or None if no classifier trained the model."""
    if _ATTRIBUTE not in model.attributes:
        return None
    count = max(model.outputs, 2)
    try:
        stored = json.loads(model.attributes[_ATTRIBUTE])
        if _DTYPES.fullmatch(stored["dtype"]) and len(stored["labels"]) == count:
            classes = np.array(stored["labels"], dtype=stored["dtype"])
            if classes.ndim == 1 and np.all(classes[:-1] < classes[1:]):
                return classes
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        pass
    raise ValueError(f"the model's attribute {_ATTRIBUTE!r} does not list {count} sorted labels")
