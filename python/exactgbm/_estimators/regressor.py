"""The regressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import d2_pinball_score

from .._api.booster import Booster, model_of
from .._model.classes import stored_classes
from .generic import XGBModel
from .parameters import with_constructor


@with_constructor
class ExactGBMRegressor(RegressorMixin, XGBModel):
    """Boosted trees with exact splits, for one numeric target or several.

    The parameters are those of `train` (docs/parameters.md), where None stands for the default,
    and the following.

    Args:
        n_estimators: The number of rounds.
        objective: A name, by default "reg:squarederror", or a function (y, margins) -> (g, h).
        eval_metric: A name, a function (y, predictions) -> float, or a list of them.
        early_stopping_rounds: Stop when the last metric on the last of `eval_set` has not improved
            for this many rounds. Predictions then use the rounds up to the best.
        validation_fraction: Without an `eval_set`, hold out this share of the rows as one. Its
            labels resemble the others', queries stay whole, and nothing is printed by default.
        callbacks: See `exactgbm.callback`.
        missing: A number that is missing, as NaN always is.
        feature_types: As for `DMatrix`. Strings and categoricals need no declaration.
        importance_type: What `feature_importances_` measures; by default "gain".
    """

    scale_pos_weight: float | None = None
    huber_slope: float | None = None
    quantile_alpha: float | Sequence[float] | None = None
    expectile_alpha: float | Sequence[float] | None = None
    tweedie_variance_power: float | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² or, for several quantiles, the mean of their `d2_pinball_score`.

        Either is 1 for perfect predictions, and 0 for the best constant ones.
        """
        view = self._view()
        quantiles = model_of(view.get_booster()).objective_params.get("quantile_alpha", ())
        if len(quantiles) < 2:
            return float(super(ExactGBMRegressor, view).score(X, y, sample_weight))
        scores = [
            d2_pinball_score(y, column, sample_weight=sample_weight, alpha=alpha)
            for alpha, column in zip(quantiles, view.predict(X).T, strict=True)
        ]
        return float(np.mean(scores))

    def _accept(self, booster: Booster) -> None:
        if stored_classes(model_of(booster)) is not None:
            raise ValueError("this is a classifier's model; load it into an ExactGBMClassifier")
