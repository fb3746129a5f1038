"""How early stopping learns whether a higher score is better.

Callbacks see only names and numbers, and may be wrapped in others. So the training that runs them
leaves a judge here, which can try its custom metric.
"""

import functools
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# From the names of a set and a metric. None means that there is no function to try.
Judge = Callable[[str, str], bool | None]

HOW_TO_SAY = "pass maximize=True or False, to train, cv or exactgbm.callback.EarlyStopping"

_BUILT_IN_SCORE = re.compile(r"(auc|aucpr|pre|map|ndcg)(@[^@]+)?-?")
_judge: ContextVar[Judge | None] = ContextVar("judge", default=None)


@contextmanager
def judged_by(judge: Judge) -> Iterator[None]:
    token = _judge.set(functools.cache(judge))  # it is asked after every round
    try:
        yield
    finally:
        _judge.reset(token)


def is_built_in_score(metric: str) -> bool:
    return bool(_BUILT_IN_SCORE.fullmatch(metric))


def higher_is_better(data: str, metric: str) -> bool:
    judge = _judge.get()
    verdict = None if judge is None else judge(data, metric)
    if verdict is not None:
        return verdict
    if is_built_in_score(metric):
        return True
    # A number from elsewhere, such as one that a callback logs. XGBoost's programs rely on this.
    if metric != "mape" and metric.startswith(("auc", "pre", "map", "ndcg")):
        message = f"early stopping can only guess that a higher {metric} is better; {HOW_TO_SAY}"
        warnings.warn(message, stacklevel=2)
        return True
    return False
