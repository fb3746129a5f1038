"""`train` on a cluster. The workers grow the trees, and the client runs the round loop."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from distributed import Client

from .. import _core
from .._api.booster import Booster, ModelSource, model_of, state_of
from .._api.functions import CustomMetric, CustomObjective, check_functions
from .._api.training import booster_to_train, grow_booster
from .._basics.direction import judged_by
from .._basics.type_name import type_name
from .._basics.version import __version__
from .._model.model import Model
from .._params.domains import Integer
from .._params.parsing import ParamsLike, check_combination
from .._params.table import checked
from .._train.diagnosis import warn_if_nothing_was_learnt
from .._train.evaluation import Score
from .._train.loop import all_callbacks
from .._train.metric_trial import MetricTrial
from ..callback import (
    EarlyStopping,
    EvaluationMonitor,
    OptunaPruning,
    TrainingCallback,
    TrainingCheckPoint,
)
from ._collections import check_client
from ._crew import Crew, describe_workers
from ._gathered import GatheredSets
from ._link import Traffic
from ._matrix import DaskDMatrix, Spread, spread_of
from ._placement import choose_workers, deal
from ._worker import Plan, RoundResult

Evals = Iterable[tuple[DaskDMatrix, str]]

# Callbacks that change neither the model nor its parameters between rounds.
_ONLOOKERS = (EarlyStopping, EvaluationMonitor, OptunaPruning, TrainingCheckPoint)


class TrainResult(TypedDict):
    booster: Booster
    history: TrainingCallback.EvalsLog


def train(
    client: Client,
    params: ParamsLike,
    dtrain: DaskDMatrix,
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
) -> TrainResult:
    """Train on the workers, and return `{"booster": Booster, "history": scores}`.

    Both are what `exactgbm.train` gives on the same rows, and the arguments are as there, except:

    - `nthread` counts the threads of each worker. By default it uses all that Dask gave it.
    - `obj` runs on each worker, with that worker's rows. The g and h of a row must depend on that
      row alone, or on its query.
    - `custom_metric` runs on the client, on predictions that are gathered there after every round.
      Its DMatrix has the labels, weights and groups, but every feature is missing.

    Callbacks run on the client, and `xgb_model` is read there. The loss of a worker raises
    RuntimeError. After any error, the exception's attribute `booster` holds the finished rounds.
    """
    check_client(client)
    booster = booster_to_train(params, xgb_model)
    rounds = checked("num_boost_round", num_boost_round, Integer(0))
    callbacks = all_callbacks(callbacks, verbose_eval, early_stopping_rounds, maximize)
    session = ClusterSession(client, booster, dtrain, evals, obj, custom_metric)
    if not session.evals and early_stopping_rounds:
        raise ValueError("early_stopping_rounds needs at least one set in evals=")
    if obj is None and all(type(callback) in _ONLOOKERS for callback in callbacks):
        session.foreseen_rounds = rounds
    history: TrainingCallback.EvalsLog = {}
    stated = None if early_stopping_rounds else maximize  # then it is meant for a callback
    trial = MetricTrial(
        custom_metric, [(session.gathered, None)] if session.gathered else [], stated
    )
    try:
        session.start()
        with judged_by(trial):
            booster = grow_booster(booster, session, rounds, callbacks, history, progress)
    finally:
        if evals_result is not None:
            evals_result.update(history)
        session.stop()
    warn_if_nothing_was_learnt(model_of(booster))
    return {"booster": booster, "history": history}


class ClusterSession:
    """The client's stand-in for the workers' sessions. It keeps `booster` equal to theirs."""

    def __init__(
        self,
        client: Client,
        booster: Booster,
        dtrain: DaskDMatrix,
        evals: Evals | None = None,
        obj: CustomObjective | None = None,
        custom_metric: CustomMetric | None = None,
    ) -> None:
        if not isinstance(dtrain, DaskDMatrix):
            raise TypeError(f"dtrain must be a DaskDMatrix, not {type_name(dtrain)}")
        if not any(summary.weighted_rows for summary in spread_of(dtrain).summaries):
            cause = "all weights are zero" if dtrain.num_row() else "the data has no rows"
            raise ValueError(f"there is nothing to train on: {cause}")
        check_functions(obj, custom_metric)
        check_combination(state_of(booster).params, custom_objective=obj is not None)
        self._client, self._booster, self._obj = client, booster, obj
        sets = _evaluation_sets(evals)
        self._tables = list(dict.fromkeys([spread_of(dtrain), *sets.values()]))
        self.evals = [(self._tables.index(table), name) for name, table in sets.items()]
        self.gathered = (
            None
            if custom_metric is None
            else GatheredSets(client, booster, sets, custom_metric, obj)
        )
        self._orders: list[
            list[int]
        ] = []  # by evaluation set, its partitions in the workers' order
        self.traffic = Traffic()
        self.foreseen_rounds = 0  # that nothing but a stop can come between
        self._crew: Crew | None = None
        self._shared: tuple[Model | None, int] = None, 0  # the workers' model, and its rounds

    def start(self) -> None:
        booster, (workers, hands) = self._booster, self._place()
        given = state_of(booster).model
        plan = Plan(
            version=__version__,
            booster=booster,
            schema=given.schema if given else None,
            obj=self._obj,
            evals=self.evals,
            empty_tables=[table.empty for table in self._tables],
            row_ranges=_row_ranges(self._tables[0], hands[0]),
            wants_margins=self.gathered is not None,
        )
        self._orders = [list(itertools.chain(*hands[table])) for table, _ in self.evals]
        partitions = [
            [[table.partitions[number] for number in hand] for hand in its_hands]
            for table, its_hands in zip(self._tables, hands, strict=True)
        ]
        self._crew = Crew(self._client, workers)
        self._crew.start([list(own) for own in zip(*partitions, strict=True)])
        self._crew.post(plan)
        started, schema = self._crew.read()
        model = model_of(started)
        model.schema = schema
        state_of(booster).start_growing(model)
        self._shared = model, len(model.rounds)

    def advance(self) -> list[Score]:
        """Add a round, and return the scores after it."""
        state = state_of(self._booster)
        if state.model is not self._shared[0] or state.rounds != self._shared[1]:
            self.stop()  # a callback has changed the model
            self.start()
        assert self._crew is not None
        # With the next round's request in hand, the workers need not wait for the client.
        self.foreseen_rounds -= 1
        while self._crew.unread < (2 if self.foreseen_rounds > 0 else 1):
            self._crew.post(state.params)
        result: RoundResult = self._crew.read()
        model = state.trained()
        features = model.schema.features
        trees = [_core.Tree.from_arrays(output, features, **its) for output, its in result.trees]
        state.add_round(trees, result.recipe)
        self._shared, self.traffic = (model, len(model.rounds)), result.traffic
        if self.gathered is None:
            return result.scores
        return self.gathered.with_custom_scores(result.scores, result.margins, self._orders)

    def stop(self) -> None:
        crew, self._crew = self._crew, None
        if crew is not None:
            crew.dismiss()

    def _place(self) -> tuple[list[str], list[list[list[int]]]]:
        """Return the workers by rank, and the numbers of their partitions by table and rank."""
        known = describe_workers(self._client)
        # A worker that is paused for lack of memory, or is retiring, would not start its task.
        available = [address for address, its in known.items() if its["status"] == "running"]
        if not available:
            raise RuntimeError("the cluster has no running worker; see Client.wait_for_workers")
        layouts = []
        for table in self._tables:
            holders = self._client.who_has(table.partitions)
            rows = [summary.rows for summary in table.summaries]
            layouts.append((rows, [holders.get(its.key, ()) for its in table.partitions]))
        workers = choose_workers(available, *layouts[0])
        return workers, [deal(workers, *layout) for layout in layouts]


def _row_ranges(table: Spread, hands: list[list[int]]) -> list[list[tuple[int, int]]]:
    counts = [summary.weighted_rows for summary in table.summaries]
    starts = [0, *itertools.accumulate(counts)]
    return [[(starts[at], counts[at]) for at in hand if counts[at]] for hand in hands]


def _evaluation_sets(evals: Any) -> dict[str, Spread]:
    sets: dict[str, Spread] = {}
    for pair in [evals] if isinstance(evals, DaskDMatrix) else evals or ():
        match pair:
            case (DaskDMatrix() as table, str() as name):
                if name in sets:
                    raise ValueError(f"evals has two sets named {name!r}")
                sets[name] = spread_of(table)
            case _:
                raise TypeError("evals must be a list of (DaskDMatrix, name) pairs")
    return sets
