"""The one round loop, which `train`, `cv`, `Booster.update` and Dask's `train` all run."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from ..callback import EarlyStopping, EvaluationMonitor, TrainingCallback
from .evaluation import Score
from .foreign_callbacks import as_callback
from .progress import Progress

Trained = TypeVar("Trained")


class Advancing(Protocol):
    """A `Session`, or what stands for several: the folds of `cv`, or the workers of a cluster."""

    def advance(self) -> list[Score]:
        """Add a round, and return the scores after it."""


def run_rounds(
    model: Trained,
    session: Advancing,
    rounds: int,
    callbacks: Sequence[TrainingCallback],
    history: TrainingCallback.EvalsLog,
    progress: bool | None,
) -> Trained:
    """Advance once a round, between the callbacks, which receive `model`. Fill `history`."""
    for callback in callbacks:
        if callback.before_training(model) is not model:
            raise TypeError(f"{type(callback).__name__}.before_training must return its model")
    bar = Progress(rounds, progress)
    try:
        for epoch in range(rounds):
            if _asks_to_stop(callbacks, "before_iteration", model, epoch, history):
                break
            for data, metric, value in session.advance():
                history.setdefault(data, {}).setdefault(metric, []).append(value)
            bar.advance()
            if _asks_to_stop(callbacks, "after_iteration", model, epoch, history):
                break
    finally:
        bar.close()
    for callback in callbacks:
        result = callback.after_training(model)
        if not isinstance(result, type(model)):
            raise TypeError(f"{type(callback).__name__}.after_training must return the model")
        model = result
    return model


def _asks_to_stop(callbacks: Sequence[TrainingCallback], method: str, *arguments: Any) -> bool:
    return bool(callbacks) and any(getattr(its, method)(*arguments) for its in callbacks)


def all_callbacks(
    given: Iterable[TrainingCallback] | None,
    verbose_eval: bool | int | None,
    early_stopping_rounds: int | None,
    maximize: bool | None,
    *,
    show_stdv: bool = False,
) -> list[TrainingCallback]:
    """Return the user's callbacks, followed by those that the arguments stand for."""
    callbacks = [as_callback(its) for its in given or ()]
    if verbose_eval:
        callbacks.append(EvaluationMonitor(period=int(verbose_eval), show_stdv=show_stdv))
    if early_stopping_rounds:
        callbacks.append(EarlyStopping(early_stopping_rounds, maximize=maximize))
    return callbacks
