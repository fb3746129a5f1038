"""Cross-validation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.direction import judged_by
from .._basics.extras import require
from .._params.domains import Integer
from .._params.leftovers import Caller
from .._params.parsing import ParamsLike, as_dict
from .._params.table import checked
from .._train.diagnosis import warn_if_nothing_was_learnt
from .._train.folds import FoldSessions, default_folds, listed_folds, row_indices, whole_queries
from .._train.loop import all_callbacks, run_rounds
from .._train.metric_trial import MetricTrial
from ..callback import TrainingCallback
from .booster import Booster, model_of, state_of
from .dmatrix import DMatrix, dataset_of
from .functions import CustomMetric, CustomObjective, bound
from .training import new_session


class Fold(NamedTuple):
    """One of `model.cvfolds` in a callback, under XGBoost's names."""

    bst: Booster
    dtrain: DMatrix
    dtest: DMatrix


class Folds:
    """What the callbacks of `cv` receive as their model: every fold's booster at once."""

    def __init__(self, cvfolds: list[Fold]) -> None:
        self.cvfolds = cvfolds

    def __getitem__(self, rounds: int | slice) -> "Folds":
        return Folds([fold._replace(bst=fold.bst[rounds]) for fold in self.cvfolds])

    def set_param(self, params: ParamsLike | str, value: Any = None) -> None:
        for fold in self.cvfolds:
            fold.bst.set_param(params, value)

    def set_attr(self, /, **attributes: Any) -> None:
        for fold in self.cvfolds:
            fold.bst.set_attr(**attributes)

    def attr(self, key: str) -> str | None:
        return self.cvfolds[0].bst.attr(key)

    def attributes(self) -> dict[str, str]:
        return self.cvfolds[0].bst.attributes()

    def num_boosted_rounds(self) -> int:
        return self.cvfolds[0].bst.num_boosted_rounds()

    @property
    def best_iteration(self) -> int:
        return self.cvfolds[0].bst.best_iteration

    @property
    def best_score(self) -> float:
        return self.cvfolds[0].bst.best_score


class CrossValidation(NamedTuple):
    """What `cv` returns with `return_folds=True`.

    `scores` is its usual result. `boosters` has each fold's model, which predicts with the rounds
    up to the best after early stopping. `predictions` has each row's, by the model that did not see
    it: NaN for a row in no test fold, and that of the last for a row in several.
    """

    scores: Any
    boosters: list[Booster]
    predictions: NDArray[np.float64]


def cv(
    params: ParamsLike,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int = 3,
    *,
    stratified: bool = False,
    folds: Any = None,
    metrics: str | Sequence[str] = (),
    obj: CustomObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Callable[[DMatrix, DMatrix, dict[str, Any]], tuple[Any, Any, Any]] | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Sequence[TrainingCallback] | None = None,
    shuffle: bool = True,
    custom_metric: CustomMetric | None = None,
    progress: bool | None = None,
    return_folds: bool = False,
) -> Any:
    """Train one booster a fold, round by round, and return the scores over the folds.

    The result has a row for each round, up to the best after early stopping, and columns such as
    `test-rmse-mean` and `test-rmse-std`. Arguments that are not listed here are those of `train`.

    Args:
        nfold: The number of folds. They are XGBoost's for the same seed; queries stay whole.
        stratified: Give the folds equal shares of each label. Needs scikit-learn.
        folds: Instead, pairs of training and test rows, or a scikit-learn splitter. They must keep
            each query whole, as `GroupKFold` does.
        metrics: Replaces `eval_metric`.
        fpreproc: A function (dtrain, dtest, params) -> the same three, applied to each fold.
        as_pandas: Return a pandas table, and else a dict of lists.
        show_stdv: Print standard deviations with `verbose_eval`.
        seed: The seed of the shuffle.
        shuffle: Shuffle the rows before they are cut into folds.
        return_folds: Return a `CrossValidation`, with the models and out-of-fold predictions.
    """
    rows = dataset_of(dtrain).rows
    pandas = require("pandas", "pandas", "cv with as_pandas=True") if as_pandas else None
    rounds = checked("num_boost_round", num_boost_round, Integer(0))
    params = as_dict(params, Caller("cv")) | (
        {"eval_metric": metrics} if len(metrics or ()) else {}
    )
    callbacks = all_callbacks(
        callbacks, verbose_eval, early_stopping_rounds, maximize, show_stdv=show_stdv
    )
    threads = state_of(Booster(params)).threads()
    sizes = dtrain.get_group()
    if folds is None:
        folds = default_folds(rows, sizes, nfold, stratified=stratified, shuffle=shuffle, seed=seed)
    pairs = listed_folds(folds, rows, sizes, dtrain.get_label())
    # The user's functions may not expect to be called from several threads.
    is_built_in = obj is None and custom_metric is None
    teams = _core.count_teams(threads, len(pairs), rows * dtrain.num_col()) if is_built_in else 1
    shared = _core.Context(threads)
    model, sessions, tested = Folds([]), [], []
    for number, pair in enumerate(pairs):
        context = shared if teams == 1 else _core.Context(threads // teams)
        train_rows, test_rows = (
            whole_queries(row_indices(its, rows), sizes, number) for its in pair
        )
        tested.append(test_rows)
        fold = dtrain.slice(train_rows, True), dtrain.slice(test_rows, True), dict(params)
        training, test, fold_params = fpreproc(*fold) if fpreproc else fold
        booster, evals = Booster(fold_params), [(training, "train"), (test, "test")]
        model.cvfolds.append(Fold(booster, training, test))
        sessions.append(new_session(booster, training, context, evals, obj, custom_metric))

    history: TrainingCallback.EvalsLog = {}
    on_training = [bound(custom_metric, fold.dtrain) for fold in model.cvfolds]
    stated = None if early_stopping_rounds else maximize  # then it is meant for a callback
    trial = MetricTrial(custom_metric, list(zip(sessions, on_training, strict=True)), stated)
    with judged_by(trial), FoldSessions(sessions, teams) as together:
        model = run_rounds(model, together, rounds, callbacks, history, progress)
    warn_if_nothing_was_learnt(model_of(model.cvfolds[0].bst))
    end = None if model.attr("best_iteration") is None else model.best_iteration + 1
    columns = {
        f"{data}-{metric}-{statistic}": [pair[place] for pair in scores[:end]]
        for data, by_metric in history.items()
        for metric, scores in by_metric.items()
        for place, statistic in enumerate(("mean", "std"))
    }
    table = pandas.DataFrame(columns) if pandas else columns
    if not return_folds:
        return table
    boosters = [fold.bst for fold in model.cvfolds]
    return CrossValidation(table, boosters, _out_of_fold(model, tested, rows))


def _out_of_fold(model: Folds, tested: list[NDArray[np.intp]], rows: int) -> NDArray[np.float64]:
    parts = []
    for fold, own in zip(model.cvfolds, tested, strict=True):
        if fold.dtest.num_row() != len(own):
            raise ValueError("with return_folds, fpreproc must keep the rows of each test fold")
        quiet = fold.bst.copy()  # the first round has warned of any unseen categories
        quiet.set_param("unseen_categories", "ignore")
        parts.append(quiet.predict(fold.dtest))
    predictions = np.full((rows, *parts[0].shape[1:]), np.nan)
    for own, part in zip(tested, parts, strict=True):
        predictions[own] = part
    return predictions
