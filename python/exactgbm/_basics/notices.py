"""Warnings about a user's data, which may arise at any depth of the package."""

import inspect
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Where a worker of a cluster collects the warnings that its client is to show.
relayed_warnings: ContextVar[list[str] | None] = ContextVar("relayed_warnings", default=None)
_said: ContextVar[set[Hashable] | None] = ContextVar("said", default=None)
# A pipeline or a search stands between the user's line and ours.
_GO_BETWEENS = ("exactgbm", "sklearn", "joblib")


def warn(message: str, subject: Hashable = None) -> None:
    """Warn at the user's line. Within `once_each`, only once about any `subject`."""
    if (said := _said.get()) is not None:
        if (subject or message) in said:
            return
        said.add(subject or message)
    if (relayed := relayed_warnings.get()) is not None:
        relayed.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__name__")).split(".")[0] in _GO_BETWEENS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


@contextmanager
def once_each(said: set[Hashable]) -> Iterator[None]:
    """Keep quiet about the subjects in `said`, and add those that are warned of."""
    token = _said.set(said)
    try:
        yield
    finally:
        _said.reset(token)
