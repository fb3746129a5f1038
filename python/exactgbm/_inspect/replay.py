"""Going through a model's rounds again on its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from .. import _core
from .._basics.threads import useful_threads
from .._data.dataset import Dataset
from .._data.dense import Columnar, Dense
from .._model.model import Margins, Model
from .._model.recipe import Recipe
from .._model.state import BoosterState
from .._params.parsing import Params, ParamsLike, parse
from .._train.gradients import BoundObjective
from .._train.ordered import by_ranks
from .._train.session import Session

_SAMPLING = ("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode")


@dataclass(frozen=True)
class ReplayedRound:
    """A round, with the margins before and after it and the gradients that it was fitted to."""

    number: int
    first_tree: int
    trees: list[_core.Tree]
    params: _core.TreeParams
    loss: _core.Objective | None  # None with a custom objective
    before: Margins
    after: Margins
    g: Margins
    h: Margins
    factors: list[float]  # g and h belong to these multiples of each output's loss

    def request(self, place: int) -> _core.ReplayRequest:
        """Describe the round's tree number `place` to the core."""
        tree = self.trees[place]
        parallel = sum(earlier.output == tree.output for earlier in self.trees[:place])
        g, h = self.g[tree.output], self.h[tree.output]
        return _core.ReplayRequest(tree, self.params, self.number, parallel, g, h)


class Replay:
    """The rounds of `model` on `data`. `params` override those that the model records."""

    def __init__(
        self, model: Model, data: Dataset, obj: BoundObjective | None, params: ParamsLike | None
    ) -> None:
        if model.has_gaps:
            raise ValueError(
                "a slice that lacks earlier rounds cannot be replayed, and nor can a mixture "
                "from an automatic fit: their trees were fitted to other margins"
            )
        self._model, self._obj, self._given = model, obj, parse(params)
        self.context = _core.Context(useful_threads(self._given.get("nthread", 0)))
        if model.forest.round_to_float32:
            data = _rounded_to_float32(data)
        # A model without rounds needs no gradients, and so no labels either.
        first, first_obj = self._settings(0) if model.rounds else (model.latest_params(), _unused)
        state = BoosterState(first, model.select([]))
        self._session = Session(state, data, self.context, obj=first_obj)
        self._replayer: tuple[_core.Columns, _core.Replayer] | None = None

    @property
    def replayer(self) -> _core.Replayer:
        """Return one for the round at hand, since constraints decide how columns are sorted."""
        columns = self._session.rows.columns
        if self._replayer is None or self._replayer[0] is not columns:
            self._replayer = columns, _core.Replayer(columns, self.context)
        return self._replayer[1]

    def rounds(self, first: int = 0) -> Iterator[ReplayedRound]:
        """Yield the rounds from `first` on. A replay goes through them once."""
        session = self._session
        for number, trees in enumerate(self._model.trees_by_round()):
            if number < first:
                session.append(trees)
                continue
            session.state.params, session.obj = self._settings(number)
            g, h = session.gradients()
            before = session.kept_margins.copy()
            session.append(trees)
            plain = ReplayedRound(
                number,
                self._model.rounds[number].begin,
                [by_ranks(tree, session.rows.ranks, self._model.schema.features) for tree in trees],
                session.tree_params,
                session.loss if session.obj is None else None,
                before,
                session.kept_margins,
                g,
                h,
                [1.0] * self._model.outputs,
            )
            yield self._as_trained(plain)

    def _as_trained(self, plain: ReplayedRound) -> ReplayedRound:
        """Give a round the steadied g and h, unless it was grown on the plain ones.

        XGBoost's rounds were, and so were those of exactgbm 0.1.0. No file says which release grew
        a round, but each root records sums of its g and h.
        """
        if plain.loss is None or self._model.rounds[plain.number].recipe is None:
            return plain
        g, h, factors = plain.loss.steady_gradients(plain.before, self.context)
        steady = replace(plain, g=g, h=h, factors=factors)
        if np.array_equal(g, plain.g) and np.array_equal(h, plain.h):
            return steady
        return max(steady, plain, key=self._agreement)

    def _agreement(self, replayed: ReplayedRound) -> int:
        """Count the numbers in the round's roots that its g and h reproduce to the last bit."""
        count, params = 0, replayed.params
        for place, tree in enumerate(replayed.trees):
            cover, weight, gain = self.replayer.root(replayed.request(place))
            value, stored = weight * params.eta / params.num_parallel_tree, tree.arrays()
            found = {"cover": cover, "value": value, "gain": gain}
            count += sum(bool(stored[name][0] == number) for name, number in found.items())
        return count

    def _settings(self, number: int) -> tuple[Params, BoundObjective | None]:
        """Return a round's parameters, and its objective if that is a custom one."""
        model = self._model
        recipe: Recipe | None = model.rounds[number].recipe
        # Another library's model has no guard on rare categories unless `params` says so.
        recorded = recipe.params if recipe else {"min_category_rows": 0.0}
        params: Params = {"objective": model.objective}
        params |= model.objective_params | recorded | self._given
        if recipe is None:
            for name in _SAMPLING:
                if params.get(name, 1) < 1:
                    raise ValueError(f"the draws of {name} in an imported model cannot be replayed")
            return params, self._obj
        if recipe.custom_objective and self._obj is None:
            raise ValueError(f"round {number} used a custom objective; pass it as obj=")
        return params, self._obj if recipe.custom_objective else None


def _unused(margins: Margins) -> NoReturn:
    raise AssertionError("there is no round to replay")


def _rounded_to_float32(data: Dataset) -> Dataset:
    """Return the data as a model from XGBoost sees it."""
    cells = data.features.cells
    with np.errstate(over="ignore"):
        if isinstance(cells, Dense):
            cells = Dense(cells.values.astype(np.float32, order="F", copy=False))
        elif isinstance(cells, Columnar):
            cells = Columnar(tuple(its.astype(np.float32, copy=False) for its in cells.values))
        else:
            cells = replace(cells, matrix=cells.matrix.astype(np.float32))
    return Dataset(replace(data.features, cells=cells), data.targets)
