"""What the estimators share: training, prediction, attributes and files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from .._api.booster import Booster, ModelSource, model_of
from .._api.dmatrix import DMatrix, dataset_of
from .._api.holder import BoosterHolder
from .._api.training import train
from .._basics.files import FilePath
from .._data.frames import as_frame
from .._data.read import as_array
from .._inspect.importance import IMPORTANCE_TYPE, importance
from .._params.domains import Real
from .._params.parsing import as_dict, parse, value_of
from .._params.table import BY_SPELLING, TABLE, Scope, checked
from .._train.dealing import hold_out
from ..callback import TrainingCallback
from .functions import as_metric, as_objective
from .parameters import Parameters
from .to_xgboost import as_xgboost_estimator

EvalSet = Sequence[tuple[Any, Any]]
_FRACTION = Real(0, 1, above=True, below=True)


class Estimator(Parameters, BoosterHolder):
    """A booster with the interface of scikit-learn."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_booster")

    def set_params(self, **params: Any) -> Self:
        """Set parameters for the next `fit`, and in a fitted booster those that it can take."""
        super().set_params(**params)
        for name in params.keys() & BY_SPELLING.keys() if self.__sklearn_is_fitted__() else ():
            parameter = BY_SPELLING[name]
            value = self._threads() if parameter.name == "nthread" else params[name]
            value = parameter.default if value is None else value
            if parameter.name in ("nthread", "unseen_categories"):
                self._booster.set_param(name, value)
            elif parameter not in TABLE[Scope.TASK] and name not in ("process_type", "updater"):
                # A value that does not suit this model is for `fit` to judge.
                with suppress(TypeError, ValueError):
                    self._booster.set_param({name: parameter.convert(value)})
        return self

    def _threads(self) -> Any:
        return self.n_jobs or self.get_params(deep=False).get("nthread") or 0

    # Training

    def _matrix(self, X: Any, y: Any, **info: Any) -> DMatrix:
        self._require_labels(y)
        options: dict[str, Any] = {"missing": self.missing, "feature_types": self.feature_types}
        return DMatrix(_checked_shape(X), y, nthread=self._threads(), copy=False, **options, **info)

    def _require_labels(self, y: Any) -> None:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")

    def _train(
        self,
        params: dict[str, Any],
        dtrain: DMatrix,
        evals: list[tuple[DMatrix, str]],
        verbose: bool | int | None,
        earlier: Booster | None,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        params = as_dict(params, self._caller())
        if self.validation_fraction is not None and not evals:
            dtrain, dvalid = self._split(dtrain, params)
            evals = [(dvalid, "validation_0")]
            verbose = False if verbose is True else verbose  # nobody asked for these scores
        if self.early_stopping_rounds and not evals:
            raise ValueError(
                "early_stopping_rounds needs eval_set=[(X_valid, y_valid)] in fit, or the "
                "parameter validation_fraction"
            )
        self._importance_type()
        functions = [metric for metric in self._metrics() if callable(metric)]
        history: TrainingCallback.EvalsLog = {}
        self._booster = self._boost(
            params,
            dtrain,
            self.get_num_boosting_rounds(),
            evals,
            obj=as_objective(self.objective) if callable(self.objective) else None,
            custom_metric=as_metric(functions) if functions else None,
            early_stopping_rounds=self.early_stopping_rounds,
            evals_result=history,
            verbose_eval=verbose,
            xgb_model=earlier,
            callbacks=[_SetAttributes(attributes or {}), *(self.callbacks or ())],
        )
        self.evals_result_ = history
        self._first_round = 0 if earlier is None else earlier.num_boosted_rounds()

    def _split(self, data: DMatrix, params: dict[str, Any]) -> tuple[DMatrix, DMatrix]:
        share = checked("validation_fraction", self.validation_fraction, _FRACTION)
        kept, held = hold_out(dataset_of(data).targets, share, value_of(parse(params), "seed"))
        return data.slice(kept, allow_groups=True), data.slice(held, allow_groups=True)

    def _boost(self, *arguments: Any, **options: Any) -> Booster:
        return train(*arguments, **options)

    # Prediction

    def _features(self, X: Any) -> Any:
        """Refuse a wrong shape in scikit-learn's words. The booster matches tables by name."""
        expected, X = self.n_features_in_, _checked_shape(X)
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] != expected:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {expected} "
                "features as input"
            )
        if type(X) is np.ndarray and X.shape == (1, expected) and X.dtype == float and not X.any():
            # Tools such as MAPIE try a model on one row of zeros, which no text level matches.
            schema, X = model_of(self.get_booster()).schema, X.copy()
            X[
                0,
                [
                    at
                    for at, its in schema.types.items()
                    if its.holds_text and not schema.xgboost_conventions
                ],
            ] = np.nan
        return X

    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        """Return float64 predictions of shape (rows,) or (rows, outputs), as `Booster.predict`."""
        view = self._view()
        return view.get_booster().inplace_predict(
            view._features(X),
            iteration_range=iteration_range,
            predict_type="margin" if output_margin else "value",
            missing=view.missing,
            validate_features=validate_features,
            base_margin=base_margin,
        )

    def apply(self, X: Any, iteration_range: tuple[int, int] | None = None) -> NDArray[Any]:
        """Return each row's leaf in each tree that `predict` uses: int32 of shape (rows, trees)."""
        view = self._view()
        data = view._marked(X)
        return view.get_booster().predict(data, pred_leaf=True, iteration_range=iteration_range)

    def _marked(self, X: Any) -> Any:
        """Apply `missing`, which a loaded model may not know, for calls that lack the argument."""
        X = self._features(X)
        is_plain = self.missing is None or np.isnan(self.missing) or isinstance(X, DMatrix)
        return X if is_plain else DMatrix(X, missing=self.missing)

    # What training found

    def get_booster(self) -> Booster:
        """Return the trained model itself, not a copy."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted: call fit or load_model"
            )
        return self._booster

    @property
    def _Booster(self) -> Booster:
        """XGBoost's scripts read and set the booster under this name."""
        return self.get_booster()

    @_Booster.setter
    def _Booster(self, booster: Booster) -> None:
        self._accept(booster)
        self._booster, self.evals_result_ = booster, {}

    def evals_result(self) -> TrainingCallback.EvalsLog:
        """Return the scores of the last `fit`, as `["validation_0"][metric name][round]`."""
        self.get_booster()
        if not self.evals_result_:
            raise ValueError("there are no scores: pass eval_set= to fit")
        return self.evals_result_

    @property
    def best_iteration(self) -> int:
        """The round, from 0, with the best score. Only after early stopping."""
        return self.get_booster().best_iteration

    @property
    def best_score(self) -> float:
        """The score of `best_iteration`. Only after early stopping."""
        return self.get_booster().best_score

    @property
    def n_features_in_(self) -> int:
        """The number of features."""
        return self.get_booster().num_features()

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the features. Only if the training data had names."""
        names = self.get_booster().feature_names
        if names is None:
            raise AttributeError("feature_names_in_ is only defined if X has column names")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the `importance_type` ("gain" by default) of `get_score`."""
        model = model_of(self.get_booster())
        scores = importance(model, self._importance_type())
        shares = np.zeros(model.schema.features)
        shares[list(scores)] = list(scores.values())
        return shares / (shares.sum() or 1)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """Each output's `base_score`: its prediction before the first tree, or a class's margin."""
        return model_of(self.get_booster()).base_scores()

    def _importance_type(self) -> str:
        return checked("importance_type", self.importance_type or "gain", IMPORTANCE_TYPE)

    # Files

    def to_xgboost(self) -> Any:
        """Return XGBoost's estimator of this kind, with the model of `Booster.to_xgboost`.

        A classifier of XGBoost's knows the classes only by their places in `classes_`.
        """
        return as_xgboost_estimator(self._view())

    def save_model(self, fname: FilePath, *, format: str = "json") -> None:
        """Write the model to a file, as `Booster.save_model`. It holds a classifier's labels."""
        self.get_booster().save_model(fname, format=format)

    def load_model(self, fname: FilePath | bytes | bytearray) -> None:
        """Load a model. Its objective, and its parameters where none is set, become ours."""
        former, loaded = vars(self).copy(), self._view()  # freeing it might let a thread in
        loaded._load(fname)
        self.__dict__.update(vars(loaded))  # in one step, for threads that predict meanwhile
        del former

    def _load(self, fname: FilePath | bytes | bytearray) -> None:
        booster = Booster({"nthread": self._threads()}, model_file=fname)
        booster.set_param("unseen_categories", self.unseen_categories)
        self._accept(booster)
        self._inherit(model_of(booster).latest_params())
        self._booster, self.evals_result_ = booster, {}

    def _accept(self, booster: Booster) -> None:
        """Refuse a loaded model of the wrong kind, or take from it what this kind needs."""


class _SetAttributes(TrainingCallback):
    """Set before the first round, so that checkpoints have the attributes too."""

    def __init__(self, attributes: Mapping[str, str]) -> None:
        self._attributes = attributes

    def before_training(self, model: Any) -> Any:
        model.set_attr(**self._attributes)
        return model


def earlier_booster(model: Estimator | ModelSource | None) -> Booster | None:
    if isinstance(model, Estimator):
        return model.get_booster()
    return model if model is None or isinstance(model, Booster) else Booster(model_file=model)


def evaluation_matrices(
    eval_set: EvalSet | None, build: Callable[..., DMatrix], **lists: tuple[str, Any]
) -> list[tuple[DMatrix, str]]:
    """Build a DMatrix of each pair. `lists` has, by `build`'s keyword, `fit`'s name and list."""
    pairs = [] if eval_set is None else eval_set
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs
    ):
        raise TypeError("eval_set must be a list of pairs, such as [(X_valid, y_valid)]")
    for name, values in lists.values():
        if values is not None and len(values) != len(pairs):
            raise ValueError(f"{name} must be a list with an entry for each pair of eval_set")
    evals = []
    for place, (X, y) in enumerate(pairs):
        info = {key: values[place] for key, (_, values) in lists.items() if values is not None}
        try:
            evals.append((build(X, y, **info), f"validation_{place}"))
        except ValueError as error:
            raise ValueError(f"in eval_set[{place}]: {error}") from None
    return evals


def _checked_shape(X: Any) -> Any:
    """Let scikit-learn check an array's shape. Its conversions would round, and drop masks."""
    if as_frame(X) is not None or not (isinstance(X, list | tuple) or hasattr(X, "__array__")):
        return X
    array = as_array(X)
    if array.dtype.names is None and array.shape != (0,):
        check_array(np.asarray(array), dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    return array
