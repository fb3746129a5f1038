"""The methods that `Booster` and `DMatrix` inherit for XGBoost's sake."""

from typing import Any

import numpy as np

from .. import _formats
from .._basics.extras import require
from .._basics.files import FilePath, write_atomically
from .._basics.notices import warn
from .._data.dataset import Dataset
from .._inspect import dumps
from .._model.state import BoosterState
from .._params.domains import suggest
from . import binary_data
from .categories import Categories
from .config import read_config, write_config


class BoosterMethods:
    _state: BoosterState

    def to_xgboost(self) -> Any:
        """Return an `xgboost.Booster` of the rounds that `predict` uses, for tools that need one.

        It is a copy, with the limits and the warnings of `save_model(format="xgboost")`.
        """
        xgboost = require("xgboost", "xgboost", "to_xgboost")
        return xgboost.Booster(model_file=_formats.write_for_tools(self._state.trained()))

    def save_config(self) -> str:
        """Return the parameters as JSON in XGBoost's layout, with `gamma` on XGBoost's scale."""
        return write_config(self._state.view())

    def load_config(self, config: str) -> None:
        """Set the parameters that `save_config` gave, here or in XGBoost."""
        self._state.merge_params(read_config(config))

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Return the levels of each feature, which the result's `to_arrow()` lists."""
        return Categories(self._state.trained().schema)

    def get_split_value_histogram(
        self, feature: str, fmap: FilePath = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """Count a numeric feature's finite thresholds in equal bins, by default one for each.

        Each row of the result has a bin's upper edge, `SplitValue`, and its `Count`. Empty bins are
        left out. A name that the model lacks gives a warning and no rows.
        """
        model = self._state.trained()
        given = dumps.names_for(model, fmap)
        names = [dumps.feature_name(given, at) for at in range(model.schema.features)]
        place = names.index(feature) if feature in names else None
        if place is None:
            warn(f"there is no feature {feature!r}. {suggest(str(feature), names)}".rstrip())
        elif model.schema.type_of(place).is_categorical:
            raise ValueError(f"{feature!r} is categorical, so it doesn't have thresholds")
        trees = (tree.arrays() for tree in model.trees() if place is not None)
        values = np.concatenate([[], *(its["threshold"][its["feature"] == place] for its in trees)])
        values = values[np.isfinite(values)]
        distinct = len(np.unique(values))
        counts, edges = np.histogram(
            values, max(min(distinct, distinct if bins is None else bins), 1)
        )
        table = np.column_stack([edges[1:], counts])[counts > 0]
        if not as_pandas:
            return table
        pandas = require("pandas", "pandas", "get_split_value_histogram with as_pandas=True")
        return pandas.DataFrame(table, columns=["SplitValue", "Count"])


class MatrixMethods:
    _dataset: Dataset

    def save_binary(self, fname: FilePath, silent: bool = True) -> None:
        """Write all that this holds to a file, which `DMatrix(fname)` reads. XGBoost cannot."""
        write_atomically(fname, binary_data.write(self._dataset))

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Return the levels of each feature, which the result's `to_arrow()` lists."""
        return Categories(self._dataset.features.schema)
