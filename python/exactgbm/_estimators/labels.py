"""From class labels of any type to the numbers that the objectives take."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._data.read import as_array
from .._data.scalars import is_null
from .._data.sparse import is_sparse


def read_labels(y: Any) -> NDArray[Any]:
    """Return labels of shape (rows,), or (rows, labels) of 0 and 1 if a row can have several."""
    labels = as_array(y.toarray() if is_sparse(y) else y)
    if labels.ndim != 2 or labels.shape[1] == 1:
        labels = column_or_1d(labels, warn=True) if labels.ndim != 1 else labels
    if labels.dtype.kind in "OT":
        labels = _plain(labels.astype(object))
    unusable = ~np.isfinite(labels) if labels.dtype.kind in "fM" else np.zeros(labels.shape, bool)
    _refuse_rows(np.ma.filled(unusable, True) | np.ma.getmask(labels), "missing or infinite")
    labels = np.asarray(labels)
    if labels.ndim == 2:
        _refuse_rows((labels != 0) & (labels != 1), "not 0 or 1, although y has several columns,")
    elif labels.dtype.kind not in "biuUO":
        check_classification_targets(labels)
    return labels


def _plain(objects: NDArray[Any]) -> NDArray[Any]:
    """Leave text as it is, and give other objects the type that they share."""
    values = objects.ravel().tolist()
    distinct = dict.fromkeys(values)
    if any(map(is_null, distinct)):
        _refuse_rows(np.vectorize(is_null)(objects), "missing")
    examples = {isinstance(value, str): value for value in distinct}
    if len(examples) > 1:
        raise ValueError(f"y mixes text and other labels: {examples[True]!r}, {examples[False]!r}")
    if False not in examples:
        return objects
    plain = np.array(values)
    if plain.dtype == object or plain.ndim != 1:
        raise ValueError(f"Unknown label type: {type(examples[False]).__name__}; give y as text")
    return plain.reshape(objects.shape)


def _refuse_rows(bad: NDArray[np.bool_], what: str) -> None:
    if bad.any():
        raise ValueError(f"the label is {what} in row {np.argwhere(bad)[0, 0]}")


def classes_of(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.ndim == 2:
        return np.arange(labels.shape[1])
    # Sorting all the rows' strings would be slow.
    distinct = np.array(list(set(labels)), object) if labels.dtype == object else labels
    classes = np.unique(distinct)
    if len(classes) < 2:
        raise ValueError(
            f"a classifier needs 2 or more classes, but y has {len(classes)} class(es)"
        )
    return classes


def encode(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """Return each label's place among the classes."""
    if labels.ndim == 2:
        return labels
    narrowest = np.min_scalar_type(len(classes))
    if labels.dtype == classes.dtype and labels.dtype.kind in "biuf":
        order = np.argsort(classes).astype(narrowest)
        codes = order.take(np.searchsorted(classes, labels, sorter=order), mode="clip")
        if np.array_equal(classes[codes], labels):
            return codes
    places = {label: place for place, label in enumerate(classes.tolist())}
    values = (labels.astype(classes.dtype) if classes.dtype.kind == "M" else labels).tolist()
    try:
        return np.fromiter(map(places.__getitem__, values), narrowest, len(values))
    except KeyError as error:
        label = error.args[0]
        raise ValueError(
            f"the label {label!r} in row {values.index(label)} is not among the model's classes"
        ) from None


def class_weights(
    given: Any, classes: NDArray[Any], codes: NDArray[Any], weights: NDArray[Any] | None
) -> NDArray[np.float64]:
    """Return a factor for each class. "balanced" gives all classes the same total weight."""
    if codes.ndim == 2:
        raise ValueError("class_weight needs one label a row; use sample_weight instead")
    if isinstance(given, str) and given == "balanced":
        # Adding in sorted order keeps the sums independent of the order of the rows.
        order = slice(None) if weights is None else np.argsort(weights)
        totals = np.bincount(
            codes[order], None if weights is None else weights[order], len(classes)
        )
        share = math.fsum(totals) / (np.count_nonzero(totals) or 1)
        return share / np.where(totals > 0, totals, 1)
    if not isinstance(given, Mapping):
        raise ValueError(f'class_weight must be "balanced" or a dict by label; got {given!r:.80}')
    labels = classes.tolist()
    unknown = [label for label in given if label not in set(labels)]
    # A fold of a cross-validation may lack a class, which is harmless if all others have a weight.
    if unknown and not all(label in given for label in labels):
        raise ValueError(f"class_weight names {unknown[0]!r}, which is not among the classes")
    factors = np.array([given.get(label, 1) for label in labels], dtype=np.float64)
    if not np.all(np.isfinite(factors) & (factors >= 0)):
        raise ValueError(f"class_weight must hold finite weights, none negative; got {given!r:.80}")
    return factors
