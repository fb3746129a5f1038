"""What belongs to the rows beside their features: labels, weights, margins and query groups."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import Column, numpy_column
from .frames import as_frame
from .read import as_array
from .scalars import Kind
from .sparse import is_sparse

Floats = NDArray[np.float64]
Labels = Floats | NDArray[np.float32]


@dataclass(frozen=True)
class Targets:
    """`label` and `base_margin` have the shape (columns, rows).

    `label` is float32 if that loses nothing. For arithmetic, take `wide_label`.

    `weight` has one value a row or, if there are groups, one a group. Weights of groups may
    come before the groups; until then, every use of them is refused. If these rows are part of a
    larger table, `row_numbers` has their places there, by which errors name them.
    """

    rows: int
    label: Labels | None = None
    weight: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    group_starts: NDArray[np.int64] | None = None
    base_margin: Floats | None = None
    row_numbers: NDArray[np.int64] | None = None

    @property
    def wide_label(self) -> Floats | None:
        return None if self.label is None else self.label.astype(np.float64, copy=False)

    def as_arguments(self) -> dict[str, Any]:
        """The keyword arguments of `_core.Objective` and `_core.Metric`."""
        self.check_weights()
        names = ("rows", "label", "weight", "lower", "upper", "group_starts")
        arguments = {name: getattr(self, name) for name in names}
        return arguments if self.row_numbers is None else arguments | {"kept": self.row_numbers}

    def updated(
        self,
        *,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        lower: Any = None,
        upper: Any = None,
    ) -> "Targets":
        """With checked copies of what is given. Empty weights, margins or groups remove them."""
        rows = self.rows
        changes: dict[str, Any] = {}
        if label is not None:
            changes["label"] = _read_label(label, rows)
        if base_margin is not None:
            changes["base_margin"] = read_base_margin(base_margin, rows)
        if lower is not None:
            changes["lower"] = _read_bound(lower, "label_lower_bound", rows)
        if upper is not None:
            changes["upper"] = _read_bound(upper, "label_upper_bound", rows)
        if group is not None and qid is not None:
            raise ValueError("give either group or qid, not both")
        starts = self.group_starts
        if group is not None:
            starts = _starts_from_sizes(group, rows)
        if qid is not None:
            starts = _starts_from_qid(qid, rows)
        if weight is not None:
            changes["weight"] = _fit_weight(_read_weight(weight), rows, starts)
        elif starts is not self.group_starts:
            earlier = self.weight if self.group_starts is None else self.row_weights()
            changes["weight"] = _fit_weight(earlier, rows, starts)
        return replace(self, group_starts=starts, **changes)

    def check_weights(self) -> None:
        if self.weight is not None and self.group_starts is None and len(self.weight) != self.rows:
            raise _wrong_weights(len(self.weight), self.rows)

    def row_weights(self) -> Floats | None:
        self.check_weights()
        if self.weight is None or self.group_starts is None:
            return self.weight
        return np.repeat(self.weight, np.diff(self.group_starts))

    def weighted_rows(self) -> NDArray[np.intp] | None:
        """The rows whose weight is not zero, or None if that is all of them."""
        weights = self.row_weights()
        return None if weights is None or weights.all() else np.flatnonzero(weights)

    def take(self, rows: NDArray[np.intp]) -> "Targets":
        """These rows. Each run of rows from one group becomes a group."""

        def pick(values: NDArray[Any] | None, at: NDArray[np.intp] = rows) -> NDArray[Any] | None:
            return None if values is None else values.take(at, axis=-1)

        self.check_weights()
        starts, weighted = None, rows
        if self.group_starts is not None:
            groups = np.searchsorted(self.group_starts, rows, side="right") - 1
            starts = _run_starts(groups)
            weighted = groups[starts[:-1]]
        return Targets(
            rows=len(rows),
            label=pick(self.label),
            weight=pick(self.weight, weighted),
            lower=pick(self.lower),
            upper=pick(self.upper),
            group_starts=starts,
            base_margin=pick(self.base_margin),
            row_numbers=None if self.row_numbers is None else self.row_numbers[rows],
        )


def read_base_margin(values: Any, rows: int) -> Floats | None:
    """(outputs, rows) from (rows,), (rows, outputs) or, as in XGBoost, the latter made flat."""
    margins = _read_numbers(values, "base_margin")
    if margins.size == 0 and rows:
        return None
    if len(margins) == 1 and rows and margins.size % rows == 0:
        margins = np.ascontiguousarray(margins.reshape(rows, -1).T)
    _check_length(margins, "base_margin", rows)
    _require(np.isfinite(margins), margins, "base_margin", "finite")
    return margins


def read_groups(values: Any, rows: int) -> NDArray[np.intp]:
    """Numbers from 0 for any names of groups."""
    columns = _read_columns(values, "groups", categorical=True)
    if len(columns) != 1:
        raise ValueError(f"groups must have one column, not {len(columns)}")
    floats = columns[0].floats()
    _check_length(floats, "groups", rows)
    _require(~np.isnan(floats), floats, "groups", "present")
    return np.unique(columns[0].values, return_inverse=True)[1]


def _read_label(values: Any, rows: int) -> Labels:
    label = _read_numbers(values, "label")
    _check_length(label, "label", rows)
    _require(np.isfinite(label), label, "label", "finite")
    with np.errstate(over="ignore", under="ignore"):
        narrow = label.astype(np.float32)
    return narrow if np.array_equal(narrow, label) else label


def _read_bound(values: Any, name: str, rows: int) -> Floats:
    bound = _read_vector(values, name)
    _check_length(bound, name, rows)
    _require(~np.isnan(bound), bound, name, "a number, or infinite if censored")
    return bound


def _read_weight(values: Any) -> Floats:
    weight = _read_vector(values, "weight")
    _require(np.isfinite(weight) & (weight >= 0), weight, "weight", "finite and not negative")
    return weight


def _wrong_weights(count: int, rows: int) -> ValueError:
    return ValueError(
        f"weight has {count} values, but the data has {rows} rows; for one weight a query group, "
        "set group or qid too"
    )


def _fit_weight(
    weight: Floats | None, rows: int, starts: NDArray[np.int64] | None
) -> Floats | None:
    if weight is None or (len(weight) == 0 and rows):
        return None
    if starts is None:
        if len(weight) > rows:
            raise _wrong_weights(len(weight), rows)
        return weight
    groups = len(starts) - 1
    if len(weight) == groups:
        return weight
    if len(weight) != rows:
        raise ValueError(f"weight has {len(weight)} values, but the data has {groups} groups")
    by_group = weight[starts[:-1]]
    alike = weight == np.repeat(by_group, np.diff(starts))
    _require(alike, weight, "weight", "the same for all rows of a query group")
    return by_group


def _starts_from_sizes(values: Any, rows: int) -> NDArray[np.int64] | None:
    sizes = _read_vector(values, "group")
    if len(sizes) == 0 and rows:
        return None
    whole = (sizes >= 1) & (sizes == np.floor(sizes))
    _require(whole, sizes, "group", "a list of positive whole sizes", unit="group")
    if sizes.sum() != rows:
        raise ValueError(f"the groups hold {sizes.sum():.0f} rows, but the data has {rows}")
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def _starts_from_qid(values: Any, rows: int) -> NDArray[np.int64]:
    columns = _read_columns(values, "qid", categorical=True)
    if len(columns) != 1:
        raise ValueError(f"qid must have one column, not {len(columns)}")
    ids, floats = columns[0].values, columns[0].floats()
    _check_length(ids, "qid", rows)
    _require(~np.isnan(floats), floats, "qid", "present")
    starts = _run_starts(ids)
    repeated = repeats(ids[starts[:-1]])
    if repeated.any():
        raise ValueError(
            f"the rows of a query must be adjacent, but row {starts[np.argmax(repeated)]} returns "
            "to an earlier qid; sort the rows by qid"
        )
    return starts


def repeats(ids: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each value has occurred earlier."""
    repeated = np.ones(len(ids), dtype=bool)
    repeated[np.unique(ids, return_index=True)[1]] = False
    return repeated


def _run_starts(ids: NDArray[Any]) -> NDArray[np.int64]:
    is_start = np.ones(len(ids) + 1, dtype=bool)
    is_start[1:-1] = ids[1:] != ids[:-1]
    return np.flatnonzero(is_start).astype(np.int64)


def _read_columns(values: Any, name: str, *, categorical: bool = False) -> list[Column]:
    if (frame := as_frame(values)) is not None:
        return [frame.column(at, name, categorical=categorical) for at in range(len(frame.series))]
    array = as_array(values.toarray() if is_sparse(values) else values)
    if array.ndim == 0:
        raise TypeError(f"{name} must be an array or a list, not {type(values).__name__}")
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two dimensions, not the shape {array.shape}")
    columns = [array] if array.ndim == 1 else array.T
    return [numpy_column(column, name, categorical=categorical) for column in columns]


def _read_numbers(values: Any, name: str) -> Floats:
    """A new array of shape (columns, rows)."""
    columns = _read_columns(values, name)
    out = np.empty((len(columns), len(columns[0].values) if columns else 0))
    for column, numbers in zip(columns, out, strict=True):
        column.write(numbers)
        if column.type.kind is Kind.CATEGORY:
            levels = column.type.levels
            if levels and isinstance(levels[-1], str):
                hint = "; ExactGBMClassifier takes any class labels" if name == "label" else ""
                raise ValueError(f"{name} must hold numbers, not text like {levels[-1]!r}{hint}")
            present = ~np.isnan(numbers)
            numbers[present] = np.array(levels, np.float64)[numbers[present].astype(np.intp)]
        elif column.type.kind in (Kind.DATETIME, Kind.DURATION):
            raise TypeError(f"{name} must hold numbers, not {column.type.kind} values")
    return out


def _read_vector(values: Any, name: str) -> Floats:
    numbers = _read_numbers(values, name)
    if len(numbers) != 1:
        raise ValueError(f"{name} must have one column, not {len(numbers)}")
    vector: Floats = numbers[0]
    return vector


def _check_length(values: NDArray[Any], name: str, rows: int) -> None:
    if values.shape[-1] != rows:
        raise ValueError(f"{name} has {values.shape[-1]} rows, but the data has {rows}")


def _require(
    good: NDArray[np.bool_], values: Floats, name: str, rule: str, unit: str = "row"
) -> None:
    if not good.all():
        first = tuple(np.argwhere(~good.T)[0])
        raise ValueError(f"{name} must be {rule}, but is {values.T[first]} in {unit} {first[0]}")
