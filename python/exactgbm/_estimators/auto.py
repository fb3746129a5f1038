"""The estimators that choose their own settings."""

import json
import math
import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._api.auto import auto_train
from .._api.booster import Booster, model_of, state_of
from .._api.dmatrix import DMatrix, dataset_of, unwrapped
from .._auto import intervals
from .._auto.trial import Resources
from .._data.dataset import as_cells
from .._data.scalars import as_marker
from .._model.classes import as_attribute
from .._model.model import AUTO_ATTRIBUTE, INTERVALS_ATTRIBUTE
from .._params.domains import Real
from .._params.parsing import as_dict
from .._params.table import checked
from .._train.progress import Progress
from .base import Estimator
from .classifier import ExactGBMClassifier, probabilities
from .functions import as_objective
from .parameters import with_constructor
from .regressor import ExactGBMRegressor

_COVERAGE = Real(0, 1, above=True, below=True)


@with_constructor
class _Automatic(Estimator):
    n_estimators: int | None = None
    cv: Any = None
    effort: float = 1.0
    time_limit: float | None = None
    progress: bool | None = None

    @property
    def chosen_(self) -> list[dict[str, Any]]:
        """The settings in the model, each with its rounds and its share."""
        return list(self._summary()["chosen"])

    @property
    def oof_score_(self) -> float:
        """The out-of-fold value of `eval_metric`, by default the objective's own."""
        score = self._summary()["score"]
        return math.nan if score is None else float(score)

    def _summary(self) -> dict[str, Any]:
        text = self.get_booster().attr(AUTO_ATTRIBUTE)
        if text is None:
            raise AttributeError("the loaded model does not come from an automatic fit")
        return dict(json.loads(text))

    def _choose(
        self, params: dict[str, Any], dtrain: DMatrix, groups: Any, attributes: Mapping[str, str]
    ) -> tuple[Booster, dict[str, Any]]:
        for name in ("callbacks", "validation_fraction"):
            if getattr(self, name) is not None:
                raise ValueError(f"{name} has no effect in {type(self).__name__}, which uses cv")
        if any(map(callable, self._metrics())):
            raise ValueError(f"{type(self).__name__} takes only the names of metrics")
        self._importance_type()
        report: dict[str, Any] = {}
        params = {"objective": "reg:squarederror"} | params if callable(self.objective) else params
        booster = auto_train(
            as_dict(params, self._caller()),
            dtrain,
            cv=self.cv,
            groups=groups,
            effort=self.effort,
            time_limit=self.time_limit,
            num_boost_round=None if self.n_estimators is None else self.get_num_boosting_rounds(),
            early_stopping_rounds=self.early_stopping_rounds,
            obj=as_objective(self.objective) if callable(self.objective) else None,
            report=report,
            progress=self.progress,
        )
        booster.set_attr(**attributes)
        return booster, report


@with_constructor
class AutoRegressor(_Automatic, ExactGBMRegressor):
    """A regressor that chooses its settings by cross-validation, and gives intervals.

    Any parameter of `ExactGBMRegressor` that you set is held fixed. `cv`, `effort`, `time_limit`
    and `progress` are those of `auto_train`.

    Attributes:
        oof_predictions_: Each training row's prediction by the folds that did not see it.
    """

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        base_margin: Any = None,
    ) -> Self:
        """Train, and return the estimator. Rows of one of the `groups` stay in one fold."""
        started, params = time.monotonic(), self.get_xgb_params()
        dtrain = self._matrix(X, y, weight=sample_weight, base_margin=base_margin)
        booster, report = self._choose(params, dtrain, groups, {})
        model = model_of(booster)
        if model.outputs == 1:
            deadline = started + (self.time_limit or math.inf)
            resources = Resources(
                state_of(booster).threads(), Progress(None, False), deadline=deadline
            )
            found = intervals.fit_intervals(
                dataset_of(dtrain), model, report["predictions"], resources
            )
            booster.set_attr(**{INTERVALS_ATTRIBUTE: found and found.as_text()})
        self._booster, self.evals_result_, self.oof_predictions_ = (
            booster,
            {},
            report["predictions"],
        )
        return self

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, base_margin: Any = None
    ) -> NDArray[np.float64]:
        """Return lower and upper bounds of shape (rows, 2), which hold this share of new labels.

        They are infinite if training had too few rows to promise that: 9 are needed for 0.9.
        """
        coverage, view = checked("coverage", coverage, _COVERAGE), self._view()
        booster = view.get_booster()
        if (text := booster.attr(INTERVALS_ATTRIBUTE)) is None:
            raise ValueError(
                "this model has no intervals: they need one output, and all the rounds of a fit by "
                "AutoRegressor and no others"
            )
        centres = view.predict(X, base_margin=base_margin)
        cells = as_cells(unwrapped(X), model_of(booster).schema, as_marker(view.missing))
        threads = state_of(booster).threads()
        half = intervals.intervals_from(text).half_widths(cells, centres, coverage, threads)
        return np.column_stack([centres - half, centres + half])


@with_constructor
class AutoClassifier(_Automatic, ExactGBMClassifier):
    """A classifier that chooses its settings by cross-validation.

    Any parameter of `ExactGBMClassifier` that you set is held fixed. `cv`, `effort`, `time_limit`
    and `progress` are those of `auto_train`.

    Attributes:
        oof_predictions_: Each training row's probabilities, as `predict_proba` gives them, by the
            folds that did not see it.
    """

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        base_margin: Any = None,
    ) -> Self:
        """Train, and return the estimator. Rows of one of the `groups` stay in one fold."""
        params, dtrain, classes = self._task(
            X, y, None, weight=sample_weight, base_margin=base_margin
        )
        self._booster, report = self._choose(params, dtrain, groups, as_attribute(classes))
        self.classes_, self.evals_result_ = classes, {}
        self.oof_predictions_ = probabilities(params["objective"], report["margins"])
        return self
