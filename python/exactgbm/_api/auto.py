"""`auto_train`."""

import math
import time
from contextlib import closing
from typing import Any

from .._auto.fit import Request, fit
from .._auto.trial import Resources
from .._basics.notices import warn
from .._data.dataset import Dataset
from .._model.prediction import from_margins
from .._params.domains import Integer, Real
from .._params.leftovers import Caller
from .._params.parsing import ParamsLike, as_dict
from .._params.table import checked
from .._train.diagnosis import warn_if_nothing_was_learnt
from .._train.gradients import BoundObjective
from .._train.progress import Progress
from .booster import Booster, state_of
from .dmatrix import DMatrix, dataset_of, matrix_of
from .functions import CustomObjective, bound, check_functions


def auto_train(
    params: ParamsLike,
    dtrain: DMatrix,
    *,
    cv: Any = None,
    groups: Any = None,
    effort: float = 1.0,
    time_limit: float | None = None,
    num_boost_round: int | None = None,
    early_stopping_rounds: int | None = None,
    obj: CustomObjective | None = None,
    report: dict[str, Any] | None = None,
    progress: bool | None = None,
) -> Booster:
    """Choose settings by cross-validation, and return the best mixture of them as one booster.

    Args:
        params: As for `train`. What you give is held fixed, and the last `eval_metric` is the one
            to choose by.
        dtrain: The rows to learn from.
        cv: A number of folds, by default 5, which get like labels and keep queries whole. Or a
            scikit-learn splitter, or pairs of training rows and test rows.
        groups: Each row's group, such as its customer. A group stays within one fold.
        effort: The time to spend, from 0.1 to 100 times the usual. It divides the learning rates.
        time_limit: Seconds after which to make do with what has been found. With it, the result can
            differ from run to run.
        num_boost_round: The rounds of each setting, or their limit with `early_stopping_rounds`.
        early_stopping_rounds: For how many rounds the folds may fail to improve.
        obj: As for `train`. The folds are then judged by `eval_metric`, on the predictions that
            `objective` makes of the margins, so name the one that is most like your loss.
        report: A dict that receives "chosen", which lists the settings in the model; "metric"; its
            out-of-fold "score"; and the out-of-fold "predictions" and "margins", which are NaN for
            a row that no fold held out.
        progress: Show a progress bar, by default as in `train`.
    """
    started, booster = time.monotonic(), Booster(as_dict(params, Caller("auto_train")))
    state = state_of(booster)
    check_functions(obj, None)
    if obj is not None and "objective" not in state.params:
        warn(
            "auto_train judges the margins of obj as if they were predictions; give the objective "
            "that has the same link, such as binary:logistic or reg:squarederror"
        )
    request = Request(
        state.params,
        cv,
        groups,
        checked("effort", effort, Real(0.1, 100)),
        None
        if num_boost_round is None
        else checked("num_boost_round", num_boost_round, Integer(0)),
        checked("early_stopping_rounds", early_stopping_rounds or 0, Integer(0)) or None,
    )
    seconds = (
        math.inf if time_limit is None else checked("time_limit", time_limit, Real(0, above=True))
    )

    def objective_for(data: Dataset) -> BoundObjective | None:
        return bound(obj, matrix_of(data, DMatrix))

    with closing(Progress(0, progress, "fit")) as bar:
        resources = Resources(
            state.threads(), bar, objective_for, obj is not None, started + seconds
        )
        result = fit(dataset_of(dtrain), request, resources)
    state.load(result.model)
    warn_if_nothing_was_learnt(result.model)
    if report is not None:
        report.update(chosen=result.chosen, metric=result.metric, score=result.score)
        report["margins"] = from_margins(result.model, result.margins.copy(), transform=False)
        report["predictions"] = from_margins(result.model, result.margins, transform=True)
    return booster
