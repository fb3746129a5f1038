"""Callbacks for `train` and `cv`, with XGBoost's names and arguments."""

import math
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ._basics.direction import higher_is_better
from ._basics.files import FilePath, write_atomically
from ._basics.process import show
from ._basics.system import printable
from ._params.domains import Integer, Real
from ._params.table import checked

__all__ = [
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "OptunaPruning",
    "TrainingCallback",
    "TrainingCheckPoint",
]

_EvalsLog = dict[str, dict[str, list[Any]]]


class TrainingCallback:
    """Base class of callbacks: override any of the four methods.

    `model` is the booster in training or, in `cv`, an object that stands for all the folds.
    `epoch` counts this call's rounds from 0. `evals_log[set name][metric name]` lists the scores so
    far: floats or, in `cv`, pairs of mean and standard deviation. `EvalsLog` is its type.
    """

    EvalsLog: TypeAlias = _EvalsLog

    def before_training(self, model: Any) -> Any:
        """Run before the first round, and return the model."""
        return model

    def after_training(self, model: Any) -> Any:
        """Run after the last round, and return the model."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        """Run before each round. Return True to stop training."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        """Run after each round and its evaluation. Return True to stop training."""
        return False


class EarlyStopping(TrainingCallback):
    """Stop once a score has not improved for `rounds` rounds, and set the model's best round.

    Args:
        rounds: How many rounds to wait for an improvement.
        metric_name: The metric to watch; by default the last one.
        data_name: The set of `evals` to watch; by default the last one.
        maximize: Whether higher is better. By default that is known for a built-in metric, and
            found for a function by trying it on good and bad predictions.
        save_best: Drop the rounds after the best one. Prediction leaves them out either way.
        min_delta: How much a score must beat the best one by.
    """

    def __init__(
        self,
        rounds: int,
        *,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool = False,
        min_delta: float = 0.0,
    ) -> None:
        self.rounds: int = checked("the rounds of early stopping", rounds, Integer(1))
        self.metric_name = metric_name
        self.data_name = data_name
        self.maximize = maximize
        self.save_best = save_best
        self.min_delta: float = checked("min_delta", min_delta, Real(0))
        self._best: float | None = None
        self._waited = 0

    def before_training(self, model: Any) -> Any:
        self._best, self._waited = None, 0
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        if not evals_log:
            raise ValueError("early stopping needs a set in evals=, and a metric")
        data = _named_or_last("data_name", self.data_name, evals_log)
        metrics = evals_log[data]
        metric = _named_or_last("metric_name", self.metric_name, metrics)
        score = metrics[metric][-1]
        score = score[0] if isinstance(score, tuple) else score
        maximize = self.maximize
        if maximize is None and not math.isnan(score):
            maximize = higher_is_better(data, metric)
        merit = score if maximize else -score
        if math.isnan(score) or (self._best is not None and merit <= self._best + self.min_delta):
            self._waited += 1
            if self._best is None and self._waited >= self.rounds:
                raise ValueError(f"early stopping cannot use {metric}: it is NaN in every round")
        else:
            self._best, self._waited = merit, 0
            model.set_attr(best_iteration=model.num_boosted_rounds() - 1, best_score=score)
        return self._waited >= self.rounds

    def after_training(self, model: Any) -> Any:
        if not self.save_best or self._best is None:
            return model
        best = model[: model.best_iteration + 1]
        best.set_attr(**model.attributes())
        return best


def _named_or_last(argument: str, name: str | None, log: dict[str, Any]) -> str:
    if name is None:
        return next(reversed(log))
    if name not in log:
        raise ValueError(f"early stopping: {argument} {name!r} is not among {list(log)}")
    return name


class EvaluationMonitor(TrainingCallback):
    """Print the scores of every `period`-th round, and of the last.

    Args:
        period: Rounds from one line to the next.
        show_stdv: In `cv`, print the standard deviation after each mean.
        logger: Takes each line, without a line break, instead of the standard output.
        rank: Accepted for XGBoost's sake. Callbacks run in one process only.
    """

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], object] | None = None,
    ) -> None:
        self.period: int = checked("period", period, Integer(1))
        self.show_stdv = show_stdv
        self._logger = logger
        self._unprinted: tuple[int, _EvalsLog] | None = None

    def before_training(self, model: Any) -> Any:
        self._unprinted = None
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        self._unprinted = (epoch, evals_log) if evals_log else None
        if epoch % self.period == 0:
            self._print()
        return False

    def after_training(self, model: Any) -> Any:
        self._print()
        return model

    def _print(self) -> None:
        if self._unprinted is None:
            return
        (epoch, evals_log), self._unprinted = self._unprinted, None
        scores = (
            f"\t{data}-{metric}:{self._format(scores[min(epoch, len(scores) - 1)])}"
            for data, metrics in evals_log.items()
            for metric, scores in metrics.items()
        )
        line = f"[{epoch}]{''.join(scores)}"
        if self._logger:
            self._logger(line)
        else:
            show(lambda: _print_line(printable(line)))

    def _format(self, score: float | tuple[float, float]) -> str:
        if not isinstance(score, tuple):
            return f"{score:.5f}"
        return f"{score[0]:.5f}+{score[1]:.5f}" if self.show_stdv else f"{score[0]:.5f}"


def _print_line(line: str) -> None:
    """Print a line without tearing a bar that is on show."""
    if bars := getattr(sys.modules.get("tqdm"), "tqdm", None):  # another thread may be importing it
        with bars.external_write_mode():
            print(line, flush=True)
    else:
        print(line, flush=True)


class OptunaPruning(TrainingCallback):
    """Report a score to an Optuna trial after each round, and raise `TrialPruned` when it says so.

    Args:
        trial: The `optuna.Trial`.
        key: The set's name and the metric's, such as "valid-auc". In `fit` the sets are named
            `validation_0`, `validation_1`, … In `cv`, "test-auc" is the mean over the folds.
    """

    def __init__(self, trial: Any, key: str) -> None:
        self.trial, self.key = trial, key

    def __sklearn_clone__(self) -> "OptunaPruning":
        return self  # a copy of the trial would report to a copy of the study

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        from optuna import TrialPruned

        latest = {
            f"{data}-{metric}": scores[-1]
            for data, metrics in evals_log.items()
            for metric, scores in metrics.items()
        }
        score = latest.get(self.key, latest.get(self.key.removesuffix("-mean")))
        if score is None:
            raise ValueError(f"OptunaPruning: the key {self.key!r} is not among {list(latest)}")
        self.trial.report(score[0] if isinstance(score, tuple) else score, epoch)
        if self.trial.should_prune():
            raise TrialPruned(f"the trial was pruned after round {epoch}")
        return False


class TrainingCheckPoint(TrainingCallback):
    """Save the model to `directory/{name}_{round}.json` after rounds `interval`, 2 `interval`, …

    Rounds count from 0, so `model_100.json` holds 101 of them. A file appears whole or not at all.
    The attribute `default_format` is its extension, unless it is a pickle.

    Args:
        directory: Where to save; it is created if need be.
        name: The start of each file's name.
        as_pickle: Write pickles, named `.pkl`, instead.
        interval: Rounds from one file to the next.
    """

    default_format = "json"

    def __init__(
        self,
        directory: FilePath,
        name: str = "model",
        *,
        as_pickle: bool = False,
        interval: int = 100,
    ) -> None:
        self._directory = os.path.expanduser(directory)
        self._name = name
        self._as_pickle = as_pickle
        self._interval: int = checked("interval", interval, Integer(1))

    def before_training(self, model: Any) -> Any:
        if not hasattr(model, "save_model"):
            raise ValueError("TrainingCheckPoint does not work in cv, which has no single model")
        os.makedirs(self._directory or os.curdir, exist_ok=True)
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        if epoch > 0 and epoch % self._interval == 0:
            stem = os.path.join(self._directory, f"{self._name}_{model.num_boosted_rounds() - 1}")
            if self._as_pickle:
                write_atomically(f"{stem}.pkl", pickle.dumps(model))
            else:
                model.save_model(f"{stem}.{self.default_format}")
        return False


class LearningRateScheduler(TrainingCallback):
    """Set `eta` after each round, from a sequence or from a function of the epoch.

    As in XGBoost, the first round uses the `eta` of the parameters, and entry i takes effect in
    round i + 1.
    """

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        if not callable(learning_rates) and not hasattr(learning_rates, "__len__"):
            raise TypeError("learning_rates must be a sequence, or a function of the epoch")
        self.learning_rates = learning_rates

    def before_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        rates = self.learning_rates
        if epoch == 0:
            return False
        if not callable(rates) and epoch > len(rates):
            raise ValueError(f"learning_rates has {len(rates)} entries, too few for round {epoch}")
        model.set_param("eta", rates(epoch - 1) if callable(rates) else rates[epoch - 1])
        return False
