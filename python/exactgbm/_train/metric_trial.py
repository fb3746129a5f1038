"""Finding out whether a custom metric is a score or a loss, by trying it.

The function is given predictions that match the labels, and the same ones dealt out the wrong way
round. Whichever way its value moves towards the first is the better way.
"""

import dis
import math
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._basics.direction import HOW_TO_SAY
from .._data.targets import Targets
from .._model.model import Margins, Model
from .._model.prediction import from_margins
from .._params.objectives import OBJECTIVES
from .evaluation import BoundMetric, EvaluationSet, named_values

# Log-odds that are all but certain, and yet give probabilities strictly between 0 and 1.
_CERTAIN = 16.0
# Values that differ by less than this share of the largest one seen differ by rounding.
_ROUNDING = 1e-9


class Judged(Protocol):
    """A `Session`, or what stands for it on the client of a cluster."""

    @property
    def model(self) -> Model: ...
    @property
    def evals(self) -> Sequence[EvaluationSet]: ...
    @property
    def obj(self) -> object: ...
    def training_margins(self) -> Margins | None:
        """Return those of all the training rows, if they are at hand."""


class MetricTrial:
    """The judge of a training: a session, or one for each fold.

    Each comes with `function` bound to its training rows. A `stated` direction needs no trial.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None,
        runs: Sequence[tuple[Judged, Any]],
        stated: bool | None,
    ) -> None:
        self._function, self._runs, self._stated = function, runs, stated

    def __call__(self, data: str, metric: str) -> bool | None:
        sets = [
            (session, its, on_training)
            for session, on_training in self._runs
            for its in session.evals
            if its.name == data and metric in its.custom_names
        ]
        if not sets:
            return None
        if self._stated is not None or _ignores_predictions(self._function):
            return self._stated
        failures: list[Exception] = []
        for session, its, on_training in sets:
            verdict = _Trial(session, metric, failures).verdict(its, on_training)
            if verdict is not None:
                return verdict
        raise ValueError(
            f"early stopping cannot tell whether a higher {metric} is better, by trying it on good "
            f"and bad predictions; {HOW_TO_SAY}"
        ) from (failures[0] if failures else None)


class _Trial:
    def __init__(self, session: Judged, metric: str, failures: list[Exception]) -> None:
        self._session, self._metric, self._failures = session, metric, failures
        self._is_raw = session.obj is not None  # the function gets margins, of an unknown link

    def verdict(self, its: EvaluationSet, on_training: BoundMetric) -> bool | None:
        assert its.custom_metric is not None
        by_labels = self._by_labels(its.custom_metric, its)
        if not self._is_raw:
            return by_labels
        # A custom objective's margins may fall as the labels rise. Those that it has fitted are
        # good whatever they mean.
        fitted = self._session.training_margins()
        if fitted is None:
            return by_labels
        pair = (self._value(on_training, each) for each in (fitted, _reversed(fitted)))
        verdicts = {by_labels, _is_higher(*pair)} - {None}
        return verdicts.pop() if len(verdicts) == 1 else None

    def _by_labels(self, function: BoundMetric, its: EvaluationSet) -> bool | None:
        model = self._session.model
        with np.errstate(all="ignore"):
            ideal = _ideal_margins(model, its.data.targets, self._is_raw)
        actual = its.latest_margins
        if ideal is None or actual is None:
            return None
        best, now = self._value(function, ideal), self._value(function, actual)

        def pairs() -> Iterator[tuple[float, float]]:
            yield best, self._value(function, _reversed(ideal))
            if not self._is_raw:  # for a function that is blind to order, such as a bias
                yield best, now
            # For one that fails on extremes, the model's own predictions in the labels' order.
            ordered = _in_order_of(ideal, np.sort(actual))
            yield self._value(function, ordered), self._value(function, _reversed(ordered))

        verdicts = (_is_higher(good, bad, now) for good, bad in pairs())
        return next((verdict for verdict in verdicts if verdict is not None), None)

    def _value(self, function: BoundMetric, margins: Margins) -> float:
        predictions = from_margins(self._session.model, margins.copy(), transform=not self._is_raw)
        try:
            with np.errstate(all="ignore"):
                return dict(named_values(function(predictions)))[self._metric]
        except Exception as error:  # it was not written for these predictions
            self._failures.append(error)
            return math.nan


def _is_higher(good: float, bad: float, typical: float = 0.0) -> bool | None:
    scale = max((abs(value) for value in (good, bad, typical) if math.isfinite(value)), default=0)
    return good > bad if abs(good - bad) > _ROUNDING * scale else None


def _in_order_of(margins: Margins, ascending: Margins) -> Margins:
    result = np.empty(margins.shape)
    np.put_along_axis(result, np.argsort(margins, kind="stable"), ascending, axis=1)
    return result


def _reversed(margins: Margins) -> Margins:
    """Give the row with the highest margin the lowest, and so on, in each output."""
    return _in_order_of(margins, np.sort(margins)[:, ::-1])


def _ideal_margins(model: Model, targets: Targets, is_raw: bool) -> Margins | None:
    traits, labels = OBJECTIVES[model.objective], _labels(targets)
    if labels is None:
        return None
    if traits.purpose == "multiclass":
        ideal = _CERTAIN * (labels == np.arange(model.outputs)[:, None])
    elif model.objective == "survival:cox":  # the sooner, the higher the hazard
        ideal = -np.log(np.abs(labels) + math.exp(-_CERTAIN))
    elif traits.purpose == "binary" or traits.link == "sigmoid":
        ideal = np.clip(np.log(labels / (1 - labels)), -_CERTAIN, _CERTAIN)
    elif traits.link == "exp":
        ideal = np.log(np.where(labels > 0, labels, math.exp(-_CERTAIN)))
    elif is_raw and np.isin(labels, (0, 1)).all():  # right as log-odds, and when cut at one half
        ideal = 8 * labels - 3.5
    elif quantiles := model.objective_params.get("quantile_alpha"):
        # Just above the label in each quantile's own share of the rows, and else just below.
        places = np.random.default_rng(0).permutation(targets.rows) / targets.rows
        ideal = labels + 1e-6 * np.abs(labels).max() * (np.array(quantiles)[:, None] - places)
    else:
        ideal = labels
    return np.broadcast_to(ideal, (model.outputs, targets.rows)).astype(np.float64, order="C")


def _labels(targets: Targets) -> NDArray[np.float64] | None:
    if targets.label is not None or targets.lower is None or targets.upper is None:
        return targets.wide_label
    return np.where(np.isfinite(targets.upper), targets.upper, targets.lower).reshape(1, -1)


def _ignores_predictions(function: Callable[..., Any] | None) -> bool:
    """Whether it only passes on numbers from elsewhere. Trying it would use them up for nothing."""
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    first = code.co_varnames[0 if code.co_argcount else code.co_kwonlyargcount]
    # From Python 3.13 on, one instruction may name two variables.
    operands = (its.argval for its in dis.get_instructions(code))
    return not any(its == first or (type(its) is tuple and first in its) for its in operands)
