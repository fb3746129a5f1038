"""Fitting the leaves of a trained model to other rows, for `process_type="update"`."""

from typing import Any

import numpy as np

from .. import _core
from .._model.recipe import constrained_features
from .._model.state import BoosterState
from .._params.parsing import value_of
from .session import Session


class RefreshingSession(Session):
    """Starts the state's model anew, and gives each round the splits that it had."""

    _process_type = "update"

    def __init__(self, state: BoosterState, rounds: int, *arguments: Any, **options: Any) -> None:
        if state.model is None:
            raise ValueError("process_type='update' needs a model to refresh, as xgb_model=")
        if rounds > state.rounds:
            raise ValueError(f"cannot refresh {rounds} rounds: the model has only {state.rounds}")
        self._former, self._former_trees = state.model, state.model.trees_by_round()
        state.model = state.model.select([])
        state.model.has_gaps = False
        super().__init__(state, *arguments, **options)

    def _new_trees(self, number: int) -> list[_core.Tree]:
        params, model, table = self.state.params, self.model, self.rows.table
        steps = params.get("updater", "refresh").split(",")
        changes_values = value_of(params, "refresh_leaf") and "refresh" in steps
        if changes_values and constrained_features(params, model.schema):
            raise ValueError(
                "refreshed leaves could break monotone_constraints; set those to [] to accept that"
            )
        begin, end, recipe = self._former.rounds[number]
        if end - begin != model.outputs * self.tree_params.num_parallel_tree:
            raise ValueError(f"num_parallel_tree must be what it was in round {number}")
        g, h = self.fitted_gradients()
        trees = []
        for place, tree in enumerate(self._former_trees[number], begin):
            if "refresh" in steps:
                leaves = np.ravel(self._former.forest.leaves(table, place, place + 1, self.context))
                tree = _core.refreshed(
                    tree, leaves, g[tree.output], h[tree.output], self.tree_params, changes_values
                )
            else:
                rise = self.tree_params.gamma - (recipe.params["gamma"] if recipe else 0)
                tree = _with_higher_gamma(tree, rise, model.schema.features)
            trees.append(
                _core.pruned(tree, self.tree_params.max_depth) if "prune" in steps else tree
            )
        forest = _core.Forest(model.schema.features, model.outputs)
        forest.round_to_float32 = model.forest.round_to_float32
        forest.append(trees)
        forest.add_margins(table, self.kept_margins, 0, len(trees), self.context)
        return trees


def _with_higher_gamma(tree: _core.Tree, rise: float, features: int) -> _core.Tree:
    arrays = tree.arrays()
    arrays["gain"] = arrays["gain"] - rise * (arrays["left"] >= 0)
    return _core.Tree.from_arrays(tree.output, features, **arrays)
