"""One round of boosting, and the state that lasts from one round to the next.

`train`, each fold of `cv`, `Booster.update` and each Dask worker grow their trees in a `Session`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .. import _core
from .._data.dataset import Dataset, TrainingSet
from .._data.schema import Schema
from .._model.model import Margins, Model, count_outputs, new_model
from .._model.reading import follow, warn_of_new_lookalikes
from .._model.recipe import Recipe
from .._model.state import BoosterState
from .._params.parsing import Params, check_combination, objective_params, value_of
from .evaluation import EvaluationSet, Score
from .gradients import BoundObjective, custom_gradients
from .margins import RunningMargins, intercepts_beside_base_margin
from .ordered import by_levels, with_orders
from .position_bias import PositionBias


class ShardPlace(NamedTuple):
    """Where a shard, that is one worker's rows, stands among those of all the workers."""

    schema: Schema  # of all the rows
    # Pairs (first, count) that number the rows of non-zero weight, for sampling. Without any, the
    # shards follow one another.
    row_ranges: list[tuple[int, int]]


class Session:
    """One booster growing on one dataset, and scored on others.

    Between rounds, callbacks may change the booster's parameters, its model or the data, and the
    session follows. With a `place`, `data` is a shard, and `context` reaches the other ones.
    A new model keeps the codes of `schema`.
    """

    _process_type = "default"
    # Set by `_start`
    model: Model
    rows: TrainingSet  # those of non-zero weight
    kept_margins: Margins  # of `rows`
    _trainer: _core.Trainer
    _rounds: int | None  # that the margins hold; None while they are in flux
    # Set by `_configure`
    tree_params: _core.TreeParams
    loss: _core.Objective  # unless there is an `obj`
    _recipe: Recipe

    def __init__(
        self,
        state: BoosterState,
        data: Dataset,
        context: _core.Context,
        *,
        obj: BoundObjective | None = None,
        evals: Sequence[EvaluationSet] = (),
        place: ShardPlace | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.state, self.data, self.context, self.obj = state, data, context, obj
        self.evals, self._place, self._first_schema = evals, place, schema
        self.newest_trees: list[_core.Tree] = []
        self._start()

    def advance(self) -> list[Score]:
        """Add a round, which is one step of (4), and return the scores after it."""
        if not self.is_current():
            self._start()
        self._follow_params()
        number, self._rounds = len(self.model.rounds), None
        trees = self._new_trees(number)
        self.state.add_round(trees, self._recipe)
        follow(self.model.forest, trees)
        self._rounds, self.newest_trees = number + 1, trees
        return self._scores()

    def _new_trees(self, number: int) -> list[_core.Tree]:
        """Return the round's trees, which have been added to `kept_margins`."""
        if self.obj is None:
            trees = self._trainer.boost(self.tree_params, number, self.kept_margins, self.loss)
        else:
            g, h = custom_gradients(self.obj, self.model, self.training_margins(), self.rows)
            trees = self._trainer.boost_custom(self.tree_params, number, self.kept_margins, g, h)
        return [by_levels(tree, self.rows.ranks, self.model.schema.features) for tree in trees]

    def is_current(self) -> bool:
        """Whether nothing has changed behind this session's back, and no round has failed."""
        return (
            self.state.model is self.model
            and self._rounds == len(self.model.rounds)
            and self.data.features is self._features
            and self.data.targets is self._targets
        )

    def fitted_gradients(self) -> tuple[Margins, Margins]:
        """Return the g and h that the next round's trees will be fitted to."""
        if self.obj is not None:
            return self.gradients()
        self._follow_params()
        return self.loss.steady_gradients(self.kept_margins, self.context)[:2]

    # For replaying rounds that were grown before

    def gradients(self) -> tuple[Margins, Margins]:
        """Return the next round's g and h, before a built-in objective steadies them."""
        self._follow_params()
        if self.obj is None:
            return self.loss.gradients(self.kept_margins, self.context)
        return custom_gradients(self.obj, self.model, self.training_margins(), self.rows)

    def append(self, trees: list[_core.Tree]) -> None:
        self.state.add_round(trees, None)
        begin, end, _ = self.model.rounds[-1]
        self.model.forest.add_margins(self.rows.table, self.kept_margins, begin, end, self.context)

    def _start(self) -> None:
        """Prepare the rows, make a model if there is none, and work out its margins."""
        self._rounds = None
        model, params, place = self.state.model, self.state.params, self._place
        check_combination(params, custom_objective=self.obj is not None)
        if value_of(params, "process_type") != self._process_type:
            raise ValueError("process_type='update' works only in train and fit, on one machine")
        self._features, self._targets = self.data.features, self.data.targets
        schema, ranks = (
            (place.schema, {})
            if place
            else with_orders(self.data, model, params, self._first_schema)
        )
        self.rows = rows = self.data.training_set(
            self.context, schema, is_shard=place is not None, ranks=ranks
        )
        self._built_in: tuple[Params, _core.Objective] | None = None
        self._bias: PositionBias | None = None

        outputs = count_outputs(params, rows.targets, model)
        if model is None:
            fitted = None
            if self.obj is None and "base_score" not in params:
                fitted = self._built_in_objective(params).intercepts(self.context)
            if rows.base_margin is not None:
                fitted = intercepts_beside_base_margin(params, outputs)
            model = new_model(params, rows.schema, outputs, fitted)
        if model.schema != rows.schema:
            # New categories got new codes. No split lists those, so they go with missing values.
            warn_of_new_lookalikes(model.schema, rows.schema, params)
            model.schema = rows.schema
        self.model = model
        self._configure(params)

        self._trainer = _core.Trainer(rows.columns, self.context, place.row_ranges if place else [])
        self.kept_margins = model.start_margins(rows.cells.rows, rows.base_margin)
        if trees := len(model.forest):
            model.forest.add_margins(rows.cells.table(), self.kept_margins, 0, trees, self.context)
        self._with_weightless: RunningMargins | None = None
        model.saw_absent_zeros |= getattr(self._features.cells, "absent", None) == 0
        self.state.start_growing(model)
        self._rounds = len(model.rounds)

    def _follow_params(self) -> None:
        params, constraints = self.state.params, "monotone_constraints"
        has_changed = params.get(constraints) != self._params.get(constraints)
        if has_changed and self.model.schema.categorical and self._place is None:
            self._start()  # other features may have to be sorted by rank
        elif params is not self._params or (self.obj is not None) != self._recipe.custom_objective:
            self._configure(params)
        if self._bias is not None and self.obj is None:
            self._bias.catch_up(self.model, self.rows, self.context)
            self.state.position_bias = self._bias.latest

    def _configure(self, params: Params) -> None:
        custom_objective = self.obj is not None
        check_combination(params, custom_objective=custom_objective)
        weights = self._features.weights_for(self.model.schema)
        recipe = Recipe.of(
            params | ({"feature_weights": weights} if weights else {}),
            self.model.schema,
            custom_objective=custom_objective,
            ordered=self.rows.ranks,
        )
        if not custom_objective:
            self.loss = self._built_in_objective(params)
        features, search = self.model.schema.features, value_of(params, "split_search")
        self.tree_params = recipe.tree_params(features, search)
        self._params, self._recipe = params, recipe

    def _built_in_objective(self, params: Params) -> _core.Objective:
        settings = objective_params(params) | {"max_delta_step": value_of(params, "max_delta_step")}
        if settings.get("lambdarank_pair_method") == "mean":
            settings["seed"] = value_of(params, "seed") % 2**64
        if self._built_in is None or self._built_in[0] != settings:
            name, arguments = value_of(params, "objective"), self.rows.targets.as_arguments()
            arguments.setdefault("kept", self.rows.kept)
            self._built_in = settings, _core.Objective(name, settings, **arguments)
            is_unbiased = settings.get("lambdarank_unbiased")
            self._bias = PositionBias(self._built_in[1]) if is_unbiased else None
        return self._built_in[1]

    def training_margins(self) -> Margins:
        """Return the margins of all rows, those of weight 0 too. Do not change them."""
        if self.rows.kept is None:
            return self.kept_margins
        if self._with_weightless is None:
            self._with_weightless = RunningMargins(self.model, self.data)
        return self._with_weightless.current(self.context)

    def _scores(self) -> list[Score]:
        scores: list[Score] = []
        for its in self.evals:
            known = self.training_margins if its.data is self.data else None
            scores += its.scores(self.model, self.state.params, self.context, known)
        return scores
