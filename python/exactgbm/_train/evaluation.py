"""Scoring a growing model on evaluation sets."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._data.dataset import Dataset
from .._model.model import Margins, Model
from .._model.prediction import from_margins
from .._model.reading import settle
from .._params.parsing import Params, value_of
from .._params.table import TABLE, Scope
from .margins import RunningMargins

# `train`'s `custom_metric`, with its DMatrix filled in: from predictions to named values.
BoundMetric = Callable[[NDArray[np.float64]], Any]
Score = tuple[str, str, Any]  # the set's name, the metric's name and the value

_METRIC_SETTINGS = (
    *("eval_metric", "disable_default_eval_metric"),
    *(parameter.name for parameter in TABLE[Scope.OBJECTIVE]),
)


class EvaluationSet:
    """A named dataset, with its margins and metrics kept from one round to the next.

    `custom_metric` receives margins if `output_margin`, and else predictions.
    """

    def __init__(
        self,
        data: Dataset,
        name: str,
        custom_metric: BoundMetric | None = None,
        *,
        output_margin: bool = False,
    ) -> None:
        self.data, self.name = data, name
        self.custom_metric, self.output_margin = custom_metric, output_margin
        self.custom_names: set[str] = set()  # of the scores that `custom_metric` has returned
        self._sources: tuple[object, ...] = (None, None, None, None)
        self._params: Params | None = None
        self._settings: Params = {}
        self._metrics: list[tuple[str, _core.Metric]] = []
        self._margins: RunningMargins | None = None
        self.latest_margins: Margins | None = None  # that were scored; the next round changes them

    def scores(
        self,
        model: Model,
        params: Params,
        context: _core.Context,
        known_margins: Callable[[], Margins] | None = None,
    ) -> list[Score]:
        """Score all of the model's rounds. A session on the same data has `known_margins`."""
        try:
            self._refresh(model, params)
            if known_margins is not None:
                margins = known_margins()
            else:
                self._margins = self._margins or RunningMargins(model, self.data)
                if doubts := self._margins.doubts:
                    doubts[:] = settle(model, params, doubts, f"in the set {self.name!r}, ")
                margins = self._margins.current(context)
            scored = model.uncrossed(margins)
            values = {name: metric.evaluate(scored, context) for name, metric in self._metrics}
        except ValueError as error:
            raise ValueError(f"in the evaluation set {self.name!r}: {error}") from None
        self.latest_margins = margins
        scores = [(self.name, metric, value) for metric, value in values.items()]
        return self.with_custom_scores(scores, model, margins)

    def with_custom_scores(
        self, scores: list[Score], model: Model, margins: Margins
    ) -> list[Score]:
        """Return the built-in scores of these margins, followed by those of `custom_metric`.

        A custom score replaces a built-in one of the same name.
        """
        if self.custom_metric is None:
            return scores
        predictions = from_margins(model, margins.copy(), transform=not self.output_margin)
        custom = named_values(self.custom_metric(predictions))
        names = [metric for metric, _ in custom]
        for metric in names:
            if names.count(metric) > 1:
                raise ValueError(f"two metrics are named {metric!r}; rename one of your functions")
        self.custom_names.update(names)
        kept = [score for score in scores if score[1] not in names]
        return kept + [(self.name, metric, value) for metric, value in custom]

    def _refresh(self, model: Model, params: Params) -> None:
        """Follow what a callback may have changed."""
        targets = self.data.targets
        sources = model, model.schema, self.data.features, targets
        if any(map(operator.is_not, sources, self._sources)):
            self._sources, self._margins, self._params = sources, None, None
        if params is self._params:
            return
        settings = metric_settings(params)
        if self._params is None or settings != self._settings:
            self._metrics = [
                (name, _core.Metric(name, model.objective, settings, **targets.as_arguments()))
                for name in metric_names(model.objective, settings)
            ]
        self._params, self._settings = params, settings


def metric_settings(params: Params) -> Params:
    return {name: value_of(params, name) for name in _METRIC_SETTINGS}


def metric_names(objective: str, settings: Params) -> list[str]:
    if settings["eval_metric"] or settings["disable_default_eval_metric"]:
        return settings["eval_metric"] or []
    return [_core.default_metric(objective, settings)]


def named_values(result: Any) -> list[tuple[str, float]]:
    pairs = result if isinstance(result, list) else [result]
    try:
        return [(str(name), float(value)) for name, value in pairs]
    except (TypeError, ValueError):
        raise TypeError(
            f"custom_metric must return (name, value) or a list of such pairs; got {result!r:.80}"
        ) from None
