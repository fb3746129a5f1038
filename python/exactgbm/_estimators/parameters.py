"""The estimators' constructors, and the way from their parameters to those of `train`."""

import copy
import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._params.domains import Integer
from .._params.leftovers import IGNORED, REFUSED, Caller
from .._params.parsing import Params, unknown_name
from .._params.table import BY_SPELLING, checked
from ..callback import TrainingCallback

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_constructor(cls: Class) -> Class:
    """Give a class a constructor of its fields, which keeps other keywords for `fit` to check.

    XGBoost's users also pass the names of `train`, and `lambda` cannot stand in a signature.
    """
    built: Any = dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)
    set_fields, fields = built.__init__, {field.name for field in dataclasses.fields(built)}

    @functools.wraps(set_fields)
    def construct(self: Any, **params: Any) -> None:
        set_fields(self, **{name: params[name] for name in params if name in fields})
        self._other_params = {name: params[name] for name in params if name not in fields}

    built.__init__ = construct
    return cls


def _constructor_parameters(cls: Any) -> tuple[set[str], bool]:
    """Return their names, and whether it takes further keywords."""
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
    named = {
        its.name for its in parameters if its.kind not in (its.VAR_KEYWORD, its.VAR_POSITIONAL)
    }
    return named, any(its.kind is its.VAR_KEYWORD for its in parameters)


@with_constructor
class Parameters(BaseEstimator):
    """The parameters of all the estimators. None stands for the default of `train`."""

    n_estimators: int | None = 100
    objective: str | Callable[..., Any] | None = None
    base_score: float | Sequence[float] | None = None

    learning_rate: float | None = None
    gamma: float | None = None
    min_split_loss: float | None = None
    post_prune: bool | None = None
    reg_lambda: float | None = None
    reg_alpha: float | None = None
    max_delta_step: float | None = None
    min_child_weight: float | None = None
    min_child_rows: int | None = None
    min_category_rows: float | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    grow_policy: str | None = None
    num_parallel_tree: int | None = None
    subsample: float | None = None
    colsample_bytree: float | None = None
    colsample_bylevel: float | None = None
    colsample_bynode: float | None = None
    feature_weights: Sequence[float] | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    monotone_constraints: Mapping[Any, int] | Sequence[int] | str | None = None
    interaction_constraints: Sequence[Sequence[str | int]] | str | None = None

    eval_metric: str | Callable[..., float] | Sequence[str | Callable[..., float]] | None = None
    disable_default_eval_metric: bool | None = None
    early_stopping_rounds: int | None = None
    validation_fraction: float | None = None
    callbacks: Sequence[TrainingCallback] | None = None
    n_jobs: int | None = None
    split_search: str | None = None
    unseen_categories: str | None = None

    missing: float | None = math.nan
    feature_types: Sequence[str] | None = None
    importance_type: str | None = None

    tree_method: str | None = None
    max_bin: int | None = None
    enable_categorical: bool | None = None
    validate_parameters: bool | None = None
    verbosity: int | None = None
    device: str | None = None
    booster: str | None = None
    process_type: str | None = None
    updater: str | None = None
    refresh_leaf: bool | None = None
    sampling_method: str | None = None
    multi_strategy: str | None = None

    @classmethod
    def _get_param_names(cls) -> list[str]:
        """A subclass whose constructor takes `**kwargs` has its parents' parameters too."""
        names: set[str] = set()
        for ancestor in cls.__mro__:
            if ancestor is not object and "__init__" in vars(ancestor):
                own, passes_on = _constructor_parameters(ancestor)
                names |= own
                if not passes_on:
                    break
        return sorted(names)

    def __sklearn_clone__(self) -> Self:
        try:
            return super().__sklearn_clone__()
        except TypeError as error:
            if "multiple values for keyword argument" not in str(error):
                raise
        # The subclass fixes a parameter, as in `super().__init__(max_depth=1, **kwargs)`.
        params = {name: clone(its, safe=False) for name, its in self.get_params(False).items()}
        inherited = set(self._field_names()) - _constructor_parameters(type(self))[0]
        twin = type(self)(**{name: params[name] for name in params.keys() - inherited})
        if hasattr(self, "_metadata_request"):
            twin._metadata_request = copy.deepcopy(self._metadata_request)
        return twin.set_params(**{name: params[name] for name in params.keys() & inherited})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters, and any that were given under another name."""
        return super().get_params(deep) | vars(self)["_other_params"]

    def set_params(self, **params: Any) -> Self:
        """Set parameters, under the constructor's names or those of `train`."""
        own, known = self._get_param_names(), self.get_params(deep=False)
        for name in params:
            if name not in {*known, *BY_SPELLING, *IGNORED, *REFUSED}:
                raise unknown_name(name, self._caller())
        super().set_params(**{name: params[name] for name in params if name in own})
        others = {name: params[name] for name in params if name not in own}
        self._other_params = vars(self)["_other_params"] | others
        return self

    def get_num_boosting_rounds(self) -> int:
        """Return how many rounds `fit` trains, unless it stops early."""
        rounds = 100 if self.n_estimators is None else self.n_estimators
        return checked("n_estimators", rounds, Integer(0))

    def get_xgb_params(self) -> dict[str, Any]:
        """Return the parameters that are set, as `train` and `cv` take them, without functions."""
        params = {name: getattr(self, name) for name in self._training_fields()}
        params |= vars(self)["_other_params"]
        params["eval_metric"] = [its for its in self._metrics() if not callable(its)] or None
        if callable(self.objective):
            del params["objective"]
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            params["random_state"] = int.from_bytes(self.random_state.bytes(4))
        return {name: value for name, value in params.items() if value is not None}

    def _caller(self) -> Caller:
        return Caller(type(self).__name__, self._get_param_names())

    def _field_names(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]

    def _training_fields(self) -> list[str]:
        return [name for name in self._field_names() if name in BY_SPELLING]

    def _metrics(self) -> list[Any]:
        metrics: Any = self.eval_metric
        if isinstance(metrics, list | tuple | np.ndarray):
            return list(metrics)
        return [] if metrics is None else [metrics]

    def _inherit(self, stored: Params) -> None:
        """Take a loaded model's objective, and its other parameters where none is set."""
        if not callable(self.objective):
            self.objective = stored["objective"]
        given = {
            BY_SPELLING[name].name
            for name, value in self.get_params(deep=False).items()
            if name in BY_SPELLING and value is not None
        }
        given |= {"gamma"} if "min_split_loss" in given else set()
        for field in self._training_fields():
            name, default = BY_SPELLING[field].name, BY_SPELLING[field].default
            if name not in given and stored.get(name, default) != default:
                setattr(self, field, stored[name])
