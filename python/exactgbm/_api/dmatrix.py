"""The container for training data, as users handle it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._basics.type_name import type_name
from .._data.batches import ReadingOptions, read_batches
from .._data.dataset import Dataset
from .._data.pickling import from_plain, to_plain
from .._data.store import MEMORY, store_at
from .._data.targets import Floats
from .._params.table import BY_SPELLING
from .._train.folds import row_indices
from .._train.progress import Progress
from .._xgboost.categories import as_feature_types
from .._xgboost.data_files import read_file
from .._xgboost.methods import MatrixMethods
from .iterator import DataIter, one_pass

Matrix = TypeVar("Matrix", bound="DMatrix")

# XGBoost's names for the fields of Targets.
_FLOAT_FIELDS = {
    "label": "label",
    "weight": "weight",
    "base_margin": "base_margin",
    "label_lower_bound": "lower",
    "label_upper_bound": "upper",
}


class DMatrix(MatrixMethods):
    """Features with their labels and weights. It keeps a copy, which the first training prepares.

    Args:
        data: Shape (rows, features): a NumPy array, a list of rows, a SciPy sparse matrix, or a
            pandas, polars or Arrow table. Values are not rounded. NaN, None, nulls and masked cells
            are missing; absent sparse entries are zeros. Strings and categoricals are categories.
            Or a `DataIter`, whose batches then bring the labels and the like. Or the path of a file
            from `save_binary`, or "path?format=libsvm", or "path?format=csv&label_column=0".
        label: Finite numbers, of shape (rows,) or (rows, targets).
        weight: One value a row or, with `group` or `qid`, one a group. A row of weight 0 is as if
            deleted.
        base_margin: Margins to start from instead of the intercept, of shape (rows,) or (rows,
            outputs).
        missing: A number that is missing too. 0 also makes absent sparse entries missing.
        feature_names: Distinct names. A table's column names by default.
        feature_types: For each feature "c" if it is categorical, else "q", "float", "int" or "i".
        group, qid: For ranking, either the size of each query group, or each row's query. The rows
            of a query must be adjacent.
        label_lower_bound, label_upper_bound: The interval that holds each row's time, for
            `survival:aft`.
        feature_weights: Each feature's relative chance under `colsample_bytree` and the like.
        nthread: How many threads copy a large array. By default, as many as training uses.
        copy: With False, dense float32 and float64 columns are read where they lie, and you promise
            not to change them while this object lives. Other columns are still copied.
        progress: Whether to count a `DataIter`'s batches on a bar. By default, as in `train`.
        silent, enable_categorical: Accepted for XGBoost's sake, and without effect.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        nthread: int | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
        copy: bool = True,
        progress: bool | None = None,
    ) -> None:
        feature_types = as_feature_types(feature_types)
        threads = nthread if isinstance(nthread, int | np.integer) else 0
        reading = missing, feature_names, feature_types, threads
        targets = {
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "group": group,
            "qid": qid,
            "lower": label_lower_bound,
            "upper": label_upper_bound,
        }
        if isinstance(data, str | os.PathLike):
            self._dataset = read_file(data, *reading, **targets)
        elif isinstance(data, DataIter):
            self._read_batches(data, ReadingOptions(*reading), targets, progress)
        else:
            self._dataset = Dataset.read(data, *reading, copy, **targets)
        if feature_weights is not None:
            self.set_info(feature_weights=feature_weights)

    def _read_batches(
        self,
        data: DataIter,
        options: ReadingOptions,
        targets: dict[str, Any],
        progress: bool | None,
    ) -> None:
        if any(its is not None for its in targets.values()):
            raise ValueError("with a DataIter, give the labels and the like to its input_data")
        prefix = data.cache_prefix or self._default_cache_prefix()
        store = store_at(prefix) if prefix else MEMORY
        with closing(Progress(None, progress, "batch")) as bar:
            self._dataset = read_batches(lambda: one_pass(data, bar), options, store)
        data.reset()

    def _default_cache_prefix(self) -> str | None:
        return None

    def __getstate__(self) -> dict[str, Any]:
        return to_plain(self._dataset)

    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None:
        # The first release pickled the dataset's three parts themselves; see _old_pickles.py.
        self._dataset = Dataset(*state) if isinstance(state, tuple) else from_plain(state)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.num_row():,} rows, {self.num_col():,} features>"

    def num_row(self) -> int:
        """The number of rows, those of weight 0 included."""
        return self._dataset.rows

    def num_col(self) -> int:
        """The number of features."""
        return self._dataset.features.schema.features

    def num_nonmissing(self) -> int:
        """The number of cells that are not missing. A sparse matrix's absent zeros count."""
        return self._dataset.features.cells.count_present()

    def get_data(self) -> Any:
        """A copy of the features as a SciPy CSR matrix, with codes for categories.

        Dense input stores every cell that is not missing; sparse input keeps its entries.
        """
        return self._dataset.features.cells.to_csr()

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the features, or None. Can be set."""
        return self._dataset.features.schema.feature_names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._dataset.rename(names)

    @property
    def feature_types(self) -> list[str] | None:
        """The types as given, else "float" or "c" each; None for a plain array. Can be set."""
        return (
            list(self._dataset.declared_types or ()) or self._dataset.features.schema.feature_types
        )

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        self._dataset.retype(types)

    def set_info(
        self,
        *,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        feature_weights: Any = None,
    ) -> None:
        """Sets what is not None, as the constructor would. After an error nothing has changed.

        An empty `weight`, `base_margin` or `group` removes it.
        """
        self._dataset.update(
            feature_names,
            as_feature_types(feature_types),
            None
            if feature_weights is None
            else BY_SPELLING["feature_weights"].convert(feature_weights),
            label=label,
            weight=weight,
            base_margin=base_margin,
            group=group,
            qid=qid,
            lower=label_lower_bound,
            upper=label_upper_bound,
        )

    def set_label(self, label: Any) -> None:
        """Sets the labels, of shape (rows,) or (rows, targets)."""
        self.set_info(label=label)

    def set_weight(self, weight: Any) -> None:
        """Sets one weight a row or one a group."""
        self.set_info(weight=weight)

    def set_base_margin(self, margin: Any) -> None:
        """Sets the margins to start from, of shape (rows,) or (rows, outputs)."""
        self.set_info(base_margin=margin)

    def set_group(self, group: Any) -> None:
        """Sets the size of each query group."""
        self.set_info(group=group)

    def set_float_info(self, field: str, data: Any) -> None:
        """Sets "label", "weight", "base_margin", a label bound, or "feature_weights"."""
        _check_field(field, [*_FLOAT_FIELDS, "feature_weights"])
        self.set_info(**{field: data})

    def set_uint_info(self, field: str, data: Any) -> None:
        """Sets "group" or "qid"."""
        _check_field(field, ["group", "qid"])
        self.set_info(**{field: data})

    def get_float_info(self, field: str) -> Floats:
        """A float64 copy of a field of `set_float_info`; empty if it is not set."""
        _check_field(field, [*_FLOAT_FIELDS, "feature_weights"])
        if field == "feature_weights":
            return np.array(self._dataset.features.weights, np.float64)
        values: Floats | None = getattr(self._dataset.targets, _FLOAT_FIELDS[field])
        if values is None:
            return np.empty(0)
        by_row = values.ravel() if values.ndim == 1 or len(values) == 1 else values.T
        return np.array(by_row, np.float64, order="C")

    def get_uint_info(self, field: str) -> NDArray[np.int64]:
        """For "group_ptr", each group's first row and then the number of rows; else empty."""
        _check_field(field, ["group_ptr"])
        starts = self._dataset.targets.group_starts
        return np.empty(0, np.int64) if starts is None else starts.copy()

    def get_label(self) -> Floats:
        """The labels, of shape (rows,) or (rows, targets); empty if there are none."""
        return self.get_float_info("label")

    def get_weight(self) -> Floats:
        """The weights, by row or by group; empty if there are none."""
        return self.get_float_info("weight")

    def get_base_margin(self) -> Floats:
        """The base margins, of shape (rows,) or (rows, outputs); empty if there are none."""
        return self.get_float_info("base_margin")

    def get_group(self) -> NDArray[np.int64]:
        """The size of each query group; empty if there are none."""
        return np.diff(self.get_uint_info("group_ptr"))

    def slice(self, rindex: Any, allow_groups: bool = False) -> Self:
        """A new DMatrix of these rows, given as indices or as a boolean mask.

        Data with query groups needs `allow_groups`. Each run of rows from one group then becomes
        a group, with that group's weight.
        """
        if self._dataset.targets.group_starts is not None and not allow_groups:
            raise ValueError("the data has query groups; slice it with allow_groups=True")
        return matrix_of(self._dataset.take(row_indices(rindex, self.num_row())), type(self))


class QuantileDMatrix(DMatrix):
    """The same as `DMatrix`. Splits are exact, so `max_bin` and `ref` have no effect."""

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        max_quantile_batches: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(data, label, **options)


class ExtMemQuantileDMatrix(QuantileDMatrix):
    """The batches of a `DataIter` in mapped files, for a table that is larger than memory.

    The files go under the iterator's `cache_prefix`, or else in the system's temporary folder. The
    model is the one that the same rows give in memory. `cache_host_ratio` has no effect.
    """

    def __init__(
        self, data: DataIter, *, cache_host_ratio: float | None = None, **options: Any
    ) -> None:
        if not isinstance(data, DataIter):
            raise TypeError(f"data must be an exactgbm.DataIter, not {type_name(data)}")
        super().__init__(data, **options)

    def _default_cache_prefix(self) -> str | None:
        return tempfile.gettempdir()


def dataset_of(dtrain: DMatrix) -> Dataset:
    """The one way for the rest of the package to reach what a DMatrix holds."""
    if not isinstance(dtrain, DMatrix):
        raise TypeError(f"dtrain must be a DMatrix, not {type_name(dtrain)}")
    return dtrain._dataset


def unwrapped(data: Any) -> Any:
    """Return the dataset of a DMatrix, and any other input as it is."""
    return dataset_of(data) if isinstance(data, DMatrix) else data


def matrix_of(dataset: Dataset, cls: type[Matrix]) -> Matrix:
    """The inverse of `dataset_of`."""
    matrix = cls.__new__(cls)
    matrix._dataset = dataset
    return matrix


def _check_field(field: str, known: list[str]) -> None:
    if field not in known:
        raise ValueError(f"unknown field {field!r}; expected one of {', '.join(known)}")
