"""A booster's parameters as the JSON of XGBoost's `save_config`, in which all values are text."""

import json
from typing import Any

from .._data.schema import Schema
from .._formats.document import member, parse_json, typed, within
from .._formats.xgboost.objective import objective_entry, read_floats, read_objective, spelled
from .._formats.xgboost.writer import VERSION
from .._model.model import Model, new_model
from .._model.recipe import Recipe
from .._model.state import BoosterState
from .._params.domains import Real
from .._params.leftovers import Caller
from .._params.objectives import is_multiclass
from .._params.parsing import Params, objective_params, parse, value_of
from .._params.table import BY_SPELLING
from .._train.evaluation import metric_names, metric_settings

_GENERIC = ("device", "n_jobs", "nthread", "random_state", "seed", "validate_parameters")
_TREE = (
    *("alpha", "colsample_bylevel", "colsample_bynode", "colsample_bytree", "eta", "grow_policy"),
    *("lambda", "learning_rate", "max_delta_step", "max_depth", "max_leaves", "min_child_weight"),
    *("reg_alpha", "reg_lambda", "refresh_leaf", "sampling_method", "subsample"),
)
_LEARNER = ("booster", "disable_default_eval_metric", "multi_strategy", "objective")
# XGBoost has no place for these, and skips the key under which they stand.
_OWN = (
    "post_prune",
    "min_child_rows",
    "min_category_rows",
    "feature_weights",
    "split_search",
    "unseen_categories",
)
_XGBOOSTS_BINS, _UPDATER = 256, "grow_colmaker"  # its exact one
_NO_DART = {
    "normalize_type": "tree",
    "one_drop": "0",
    "rate_drop": "0",
    "sample_type": "uniform",
    "skip_drop": "0",
}


def write_config(state: BoosterState) -> str:
    params, model = state.params, state.model
    if model is None and state.example is not None:
        model = state.trained()
    if model is not None:
        params = params | Recipe.of(params, model.schema, ordered=model.schema.types).params

    def block(names: tuple[str, ...]) -> dict[str, str]:
        return {name: spelled(value_of(params, BY_SPELLING[name].name)) for name in names}

    objective = objective_entry(value_of(params, "objective"), params)
    if bias := state.position_bias:
        objective |= {"ti+": bias[: len(bias) // 2], "tj-": bias[len(bias) // 2 :]}
    loss, groups = (
        spelled(2 * value_of(params, "gamma")),
        value_of(params, "interaction_constraints"),
    )
    directions = value_of(params, "monotone_constraints")
    tree = block(_TREE) | {
        "gamma": loss,
        "min_split_loss": loss,
        "max_bin": spelled(params.get("max_bin", _XGBOOSTS_BINS)),
        "interaction_constraints": json.dumps(groups) if groups else "",
        "monotone_constraints": repr(
            directions if isinstance(directions, dict) else tuple(directions)
        ).replace(", ", ","),
    }
    trees = str(len(model.forest) if model else 0)
    learner = {
        "generic_param": block(_GENERIC) | {"seed_per_iteration": "0"},
        "gradient_booster": {
            "name": "gbtree",
            "gbtree_model_param": block(("num_parallel_tree",)) | {"num_trees": trees},
            "gbtree_train_param": block(("process_type", "tree_method"))
            | dict.fromkeys(("updater", "updater_seq"), _UPDATER),
            "dart_train_param": _NO_DART,
            "specified_updater": False,
            "tree_train_param": tree,
            "updater": [{"name": _UPDATER, "colmaker_train_param": {}}],
        },
        "learner_model_param": _shape(model or _stand_in(params), known=model is not None),
        "learner_train_param": block(_LEARNER),
        "metrics": [
            {"name": name} for name in metric_names(objective["name"], metric_settings(params))
        ],
        "objective": objective,
    }
    own = {name: value_of(params, name) for name in _OWN} | {
        "eval_metric": params.get("eval_metric")
    }
    return json.dumps({"learner": learner, "version": VERSION, "exactgbm": own}, sort_keys=True)


def _stand_in(params: Params) -> Model:
    return new_model(params, Schema(1), len(params.get("base_score", [0])))


def _shape(model: Model, *, known: bool) -> dict[str, str]:
    classes = model.objective_params.get("num_class", 0)
    return {
        "base_score": json.dumps(model.base_scores().tolist(), separators=(",", ":")),
        "boost_from_average": "1",
        "num_class": str(classes),
        "num_feature": str(model.schema.features * known),
        "num_target": str(1 if is_multiclass(model.objective) else model.outputs),
    }


def read_config(text: str | bytes) -> Params:
    """Return the parameters in a configuration of ours or of XGBoost, without the model's shape."""
    with within("the configuration"):
        document = typed("it", parse_json(text), dict)
        learner = member(document, "learner", dict)
        booster = member(learner, "gradient_booster", dict)
        tree = member(booster, "tree_train_param", dict, {})
        given = _picked(member(learner, "generic_param", dict, {}), ("nthread", "seed"))
        given |= _picked(
            member(learner, "learner_train_param", dict, {}),
            ("booster", "disable_default_eval_metric", "multi_strategy"),
        )
        given |= _picked(member(booster, "gbtree_model_param", dict, {}), ("num_parallel_tree",))
        given |= _picked(member(booster, "gbtree_train_param", dict, {}), ("tree_method",))
        mains = [name for name in _TREE if BY_SPELLING[name].name == name]
        given |= _picked(
            tree,
            (
                *mains,
                "min_split_loss",
                "max_bin",
                "interaction_constraints",
                "monotone_constraints",
            ),
        )
        given |= _picked(member(booster, "dart_train_param", dict, {}), tuple(_NO_DART))
        is_ours = "exactgbm" in document
        for name in () if is_ours else given.keys() & BY_SPELLING.keys():
            if isinstance(BY_SPELLING[name].domain, Real):  # XGBoost writes 0.3 as 0.300000012
                given[name] = read_floats(name, typed(name, given[name], str))
        metrics = member(learner, "metrics", list, [])
        given["eval_metric"] = [
            member(its, "name", str) if isinstance(its, dict) else its for its in metrics
        ] or None
        given |= _picked(member(document, "exactgbm", dict, {}), (*_OWN, "eval_metric"))
        objective, _ = read_objective(member(learner, "objective", dict), exactly=is_ours)
        if "max_delta_step" in objective:
            given.pop("max_delta_step", None)
        try:
            return parse(given, Caller("load_config")) | objective_params(objective) | objective
        except TypeError as error:
            raise ValueError(str(error)) from None


def _picked(block: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: block[name] for name in names if name in block}
