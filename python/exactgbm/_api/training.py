"""`train`, and the parts of it that `cv` and Dask's `train` share."""

from collections.abc import Sequence

from .. import _core
from .._basics.direction import judged_by
from .._params.domains import Integer
from .._params.leftovers import Caller
from .._params.parsing import ParamsLike, as_dict
from .._params.table import checked
from .._train.diagnosis import warn_if_nothing_was_learnt
from .._train.loop import Advancing, all_callbacks, run_rounds
from .._train.metric_trial import MetricTrial
from .._train.refresh import RefreshingSession
from .._train.session import Session, ShardPlace
from ..callback import TrainingCallback
from .booster import Booster, ModelSource, model_of, state_of
from .dmatrix import DMatrix, dataset_of
from .functions import CustomMetric, CustomObjective, Evals, bound, check_functions, evaluation_sets


def train(
    params: ParamsLike,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    evals: Evals | None = None,
    *,
    obj: CustomObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: TrainingCallback.EvalsLog | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: ModelSource | None = None,
    callbacks: Sequence[TrainingCallback] | None = None,
    custom_metric: CustomMetric | None = None,
    progress: bool | None = None,
) -> Booster:
    """Train a booster.

    If Ctrl-C or an error ends the training, the exception's attribute `booster` holds the rounds
    that were finished.

    Args:
        params: A dict, or a list of (name, value) pairs; see docs/parameters.md.
        dtrain: The rows to learn from.
        num_boost_round: How many rounds to add.
        evals: Pairs (DMatrix, name), scored after every round.
        obj: A function (margins, dtrain) -> (g, h) that replaces the objective's derivatives. All
            three arrays have the shape (rows,) or (rows, outputs). It applies any weights itself;
            rows of weight 0 are passed to it, and then left out.
        maximize: Whether early stopping takes a higher score as better. By default that is known
            for a built-in metric, and found for `custom_metric` by trying it on good and bad
            predictions after the first round.
        early_stopping_rounds: Stop when the last metric on the last of `evals` has not improved for
            this many rounds. The booster keeps all rounds, and predicts with those up to the best.
        evals_result: A dict that receives the scores, as `[set name][metric name][round]`.
        verbose_eval: Print the scores of every round, or of every so many rounds.
        xgb_model: A booster, a model file or its bytes, to add rounds to. It is not changed. The
            parameters that you leave out are those of its last round. Its best round is forgotten.
        callbacks: See `exactgbm.callback`.
        custom_metric: A function (predictions, data) -> (name, value), or a list of such pairs.
            With `obj` it receives margins instead.
        progress: Show a progress bar. By default one appears in a terminal or notebook, once the
            run has taken two seconds.
    """
    booster = booster_to_train(params, xgb_model)
    rounds = checked("num_boost_round", num_boost_round, Integer(0))
    callbacks = all_callbacks(callbacks, verbose_eval, early_stopping_rounds, maximize)
    context = state_of(booster).new_context()
    session = new_session(
        booster, dtrain, context, evals, obj, custom_metric, refreshed_rounds=rounds
    )
    if not session.evals and early_stopping_rounds:
        raise ValueError("early_stopping_rounds needs at least one set in evals=")
    stated = None if early_stopping_rounds else maximize  # then it is meant for a callback
    trial = MetricTrial(custom_metric, [(session, bound(custom_metric, dtrain))], stated)
    with judged_by(trial):
        result = grow_booster(booster, session, rounds, callbacks, evals_result, progress)
    state_of(result).forget_params("process_type", "updater")
    warn_if_nothing_was_learnt(model_of(result))
    return result


def grow_booster(
    booster: Booster,
    session: Advancing,
    rounds: int,
    callbacks: list[TrainingCallback],
    evals_result: TrainingCallback.EvalsLog | None,
    progress: bool | None,
) -> Booster:
    """Like `run_rounds`, but keep the finished rounds and their scores when training fails."""
    history: TrainingCallback.EvalsLog = {}
    try:
        return run_rounds(booster, session, rounds, callbacks, history, progress)
    except BaseException as error:
        if finished := booster.num_boosted_rounds():
            vars(error)["booster"] = booster
            error.add_note(f"This exception's .booster holds the {finished} finished round(s).")
        raise
    finally:
        if evals_result is not None:
            evals_result.update(history)


def booster_to_train(params: ParamsLike, earlier: ModelSource | None) -> Booster:
    booster = Booster(as_dict(params, Caller("train")), model_file=earlier)
    state_of(booster).forget_findings()
    return booster


def new_session(
    booster: Booster,
    dtrain: DMatrix,
    context: _core.Context,
    evals: Evals | None,
    obj: CustomObjective | None,
    custom_metric: CustomMetric | None,
    *,
    place: ShardPlace | None = None,
    refreshed_rounds: int | None = None,
) -> Session:
    """Check these arguments of `train`, and start on them. Only `train` can refresh rounds."""
    check_functions(obj, custom_metric)
    sets = evaluation_sets(evals, custom_metric, output_margin=obj is not None)
    state, data = state_of(booster), dataset_of(dtrain)
    if refreshed_rounds is not None and state.params.get("process_type") == "update":
        return RefreshingSession(
            state, refreshed_rounds, data, context, obj=bound(obj, dtrain), evals=sets
        )
    return Session(state, data, context, obj=bound(obj, dtrain), evals=sets, place=place)
