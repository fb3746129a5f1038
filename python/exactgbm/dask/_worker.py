"""The task that each worker runs for as long as a training lasts.

The client sends its requests to the worker of rank 0, which passes them on and replies for all: a
`Plan` first, answered by the booster as it starts, and then each round's parameters, answered by a
`RoundResult`.
"""

import pickle
import traceback
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from distributed import get_worker, secede
from numpy.typing import NDArray

from .. import _core
from .._api.booster import Booster, state_of
from .._api.dmatrix import dataset_of
from .._api.functions import CustomObjective
from .._api.training import new_session
from .._basics.threads import useful_threads
from .._basics.version import __version__
from .._data.schema import Schema
from .._model.model import Margins
from .._model.recipe import Recipe
from .._train.evaluation import Score
from .._train.session import Session, ShardPlace
from ._link import Link, Traffic
from ._mailbox import Mailbox, Stopped, find_mailbox
from ._partition import Partition, join


@dataclass(frozen=True)
class Plan:
    """Tables are known by their place in a list, which starts with the training data."""

    version: str
    booster: Booster
    schema: Schema | None  # its model's, whose unused levels a pickled booster leaves out
    obj: CustomObjective | None
    evals: list[tuple[int, str]]
    empty_tables: list[Partition]  # for a worker that has no partition of a table
    row_ranges: list[list[tuple[int, int]]]  # by rank
    wants_margins: bool  # of the evaluation sets, after each round


@dataclass(frozen=True)
class RoundResult:
    trees: list[tuple[int, dict[str, NDArray[Any]]]]  # each one's output and arrays
    recipe: Recipe | None
    scores: list[Score]
    margins: list[Margins]  # by evaluation set, with one worker's rows after another's
    traffic: Traffic  # since the start


def serve(training: str, tables: list[list[Partition]]) -> str:
    """Train on this worker's partitions of each table. Return what stopped it, unless it fails."""
    mailbox = find_mailbox(get_worker(), training)
    if mailbox is None:
        return "the training ended before a worker could start"
    # Otherwise two trainings could each take one worker's last thread, and wait for the other's.
    secede()
    try:
        _answer_requests(mailbox, tables)
    except Stopped as reason:
        return str(reason)
    except BaseException as error:
        traceback.clear_frames(error.__traceback__)  # Dask keeps the error, and they hold the rows
        raise
    finally:
        mailbox.leave()


def _answer_requests(mailbox: Mailbox, tables: list[list[Partition]]) -> NoReturn:
    link, leads = Link(mailbox), mailbox.rank == 0

    def next_request() -> Any:
        return pickle.loads(link.gather(mailbox.next_request() if leads else b"")[0])

    plan: Plan = next_request()
    session, state = _start(plan, tables, link), state_of(plan.booster)
    if leads:
        mailbox.reply(pickle.dumps((plan.booster, session.model.schema)))
    while True:
        params = next_request()
        if params != state.params:
            state.params = params
        scores = session.advance()
        margins = _gather_margins(session, link) if plan.wants_margins else []
        if leads:
            trees = [(tree.output, tree.arrays()) for tree in session.newest_trees]
            recipe = session.model.rounds[-1].recipe
            mailbox.reply(pickle.dumps(RoundResult(trees, recipe, scores, margins, link.traffic)))


def _gather_margins(session: Session, link: Link) -> list[Margins]:
    gathered = []
    for its in session.evals:
        assert its.latest_margins is not None
        blocks = link.gather(its.latest_margins.tobytes())
        if link.rank == 0:
            outputs = session.model.outputs
            gathered.append(np.hstack([np.frombuffer(own).reshape(outputs, -1) for own in blocks]))
    return gathered


def _start(plan: Plan, tables: list[list[Partition]], link: Link) -> Session:
    worker, state = get_worker(), state_of(plan.booster)
    if plan.version != __version__:
        raise RuntimeError(
            f"the client has exactgbm {plan.version}, but {worker.address} has {__version__}"
        )
    tables = [own or [empty] for own, empty in zip(tables, plan.empty_tables, strict=True)]
    base = plan.schema
    if state.model and base:
        state.model.schema = base
    own = Schema.merge([dataset_of(its.matrix).training_schema(base) for its in tables[0]], base)
    schema = Schema.merge(list(map(pickle.loads, link.gather(pickle.dumps(own)))), base)

    matrices = {0: join(tables[0], schema)}
    for table, name in plan.evals:
        try:
            matrices[table] = matrices.get(table) or join(tables[table], schema)
        except ValueError as error:
            raise ValueError(f"in the evaluation set {name!r}: {error}") from None
    evals = [(matrices[table], name) for table, name in plan.evals]
    threads = state.params.get("nthread", 0)
    context = _core.Context(useful_threads(threads if threads > 0 else worker.state.nthreads), link)
    place = ShardPlace(schema, plan.row_ranges[link.rank])
    session = new_session(plan.booster, matrices[0], context, evals, plan.obj, None, place=place)
    link.gather(b"")  # the client's callbacks start only once no worker has refused its rows
    return session
