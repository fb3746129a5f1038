"""What XGBoost's users bring in their parameters, and exactgbm has no use for."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple


class Caller(NamedTuple):
    """The call that was given the parameters. Only an estimator has `own_names`."""

    name: str
    own_names: Collection[str] = ()

    @property
    def trainer(self) -> str:
        is_function = self.name in ("cv", "auto_train")
        return "fit()" if self.own_names else f"{self.name if is_function else 'train'}()"


def _by_name(*groups: tuple[str, str]) -> dict[str, str]:
    return {name: reason for names, reason in groups for name in names.split()}


_ROUNDS = "give the rounds as {rounds}"
_NO_GPU = "there is no GPU code"
_ONE_WAY = "there is one way to grow trees"
_NO_DART, _NO_LINEAR = "there is no dart booster", "there is no linear booster"

# XGBoost runs with these, and they could not change our model.
IGNORED = _by_name(
    ("n_estimators num_boost_round num_round", _ROUNDS),
    ("early_stopping_rounds callbacks verbose_eval", "it is an argument of {trainer}"),
    ("missing feature_types", "it is an argument of DMatrix()"),
    ("importance_type", "it is an argument of Booster.get_score()"),
    ("silent verbose", "{trainer} has an argument for printing scores"),
    ("use_label_encoder", "a classifier always encodes its labels"),
    ("max_cat_to_onehot max_cat_threshold", "a split takes the best subset of any size"),
    ("sketch_eps max_cached_hist_node sparse_threshold opt_dense_col debug_synchronize", _ONE_WAY),
    ("sketch_ratio extmem_single_page dsplit", _ONE_WAY),
    ("num_feature", "the data says how many features there are"),
    ("gpu_id n_gpus predictor use_rmm single_precision_histogram fail_on_invalid_gpu_id", _NO_GPU),
    ("seed_per_iteration", "sampling always depends on the seed and the round alone"),
)
# These would change the model, so only their defaults pass.
REFUSED = _by_name(
    ("sample_type normalize_type rate_drop one_drop skip_drop", _NO_DART),
    ("feature_selector top_k lambda_bias", _NO_LINEAR),
    ("default_direction", "each split learns where missing values go"),
    ("boost_from_average", "give base_score to set the start yourself"),
    ("class_weight validation_fraction", "only the estimators have it"),
)
_DEFAULTS = {
    "sample_type": "uniform",
    "normalize_type": "tree",
    "feature_selector": "cyclic",
    "default_direction": "learn",
    "boost_from_average": "1",
    "predictor": "auto",
    "missing": "nan",
    "gpu_id": "-1",
}
_OFF = ("0", "0.0", "false")
# Patterns of values that the table of parameters does not take.
_IGNORED_VALUES = {
    "device": (r"(cuda|gpu|sycl)(:\w+)*", _NO_GPU),
    "tree_method": ("gpu_hist|gpu_exact", _NO_GPU),
    "updater": (r"grow_\w+(, ?(prune|sync|refresh))*", _ONE_WAY),
}
_REFUSED_VALUES = {
    "booster": {"dart": _NO_DART, "gblinear": _NO_LINEAR},
    "updater": {"shotgun": _NO_LINEAR, "coord_descent": _NO_LINEAR},
    "multi_strategy": {"multi_output_tree": "there are no vector leaves"},
}


def is_idle(name: str, value: Any) -> bool:
    """Whether this option that we lack is unset, or at XGBoost's default."""
    if name not in IGNORED and name not in REFUSED:
        return False
    if value is None or str(value).lower() == _DEFAULTS.get(name):
        return True
    return name in REFUSED and name not in _DEFAULTS and str(value).lower() in _OFF


def why_ignored(name: str, value: Any, caller: Caller) -> str | None:
    if name in IGNORED:
        rounds = "n_estimators" if caller.own_names else f"num_boost_round= to {caller.trainer}"
        return IGNORED[name].format(rounds=rounds, trainer=caller.trainer)
    pattern, reason = _IGNORED_VALUES.get(name, ("", None))
    return reason if isinstance(value, str) and re.fullmatch(pattern, value) else None


def why_refused(name: str, value: Any) -> str | None:
    by_value = _REFUSED_VALUES.get(name, {}).get(value) if isinstance(value, str) else None
    return REFUSED.get(name, by_value)


def estimators_objective(given: Mapping[str, Any]) -> str | None:
    """What `objective=None` stands for in the `get_params()` of a classifier or a ranker."""
    if "n_estimators" not in given or given.get("objective", "") is not None:
        return None
    if "lambdarank_pair_method" in given:
        return "rank:ndcg"
    if "class_weight" not in given:
        return None
    if given.get("num_class"):
        return "multi:softprob"
    return "binary:logistic"


def current_spelling(name: str, value: Any) -> Any:
    is_old = name == "objective" and isinstance(value, str) and value == "reg:linear"
    return "reg:squarederror" if is_old else value
