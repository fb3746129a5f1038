"""The classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from .. import _core
from .._api.booster import Booster, ModelSource, model_of
from .._api.dmatrix import DMatrix, dataset_of
from .._model.classes import as_attribute, stored_classes
from .._params.objectives import OBJECTIVES, is_multiclass
from .base import Estimator, EvalSet, earlier_booster, evaluation_matrices
from .generic import XGBModel, sampling_weights
from .labels import class_weights, classes_of, encode, read_labels
from .parameters import with_constructor

_LOGISTIC = "binary:logistic"  # the default
# In the order in which messages list them.
_BINARY = sorted(
    (name for name, traits in OBJECTIVES.items() if traits.purpose == "binary"),
    key=lambda name: name.partition(":")[0],
)
_MULTICLASS = sorted(filter(is_multiclass, OBJECTIVES))


@with_constructor
class ExactGBMClassifier(ClassifierMixin, XGBModel):
    """Boosted trees with exact splits, for classes with any labels.

    The parameters are those of `ExactGBMRegressor`, except as follows.

    Args:
        objective: By default "binary:logistic", which becomes "multi:softprob" for more than two
            classes. Functions, here and in `eval_metric`, get each label's place in `classes_`.
        class_weight: "balanced", which gives each class the same total weight, or a dict of factors
            by label. It multiplies `sample_weight`, and does not apply to `eval_set`.

    Attributes:
        classes_: The sorted labels, in the order of the columns of `predict_proba`.
    """

    scale_pos_weight: float | None = None
    class_weight: Mapping[Any, float] | str | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def get_xgb_params(self) -> dict[str, Any]:
        """Return the parameters that are set, as `train` and `cv` take them, without functions."""
        params = self._given_params()
        if not self.__sklearn_is_fitted__():
            return {"objective": _LOGISTIC} | params
        model = model_of(self._booster)
        classes = model.outputs if model.objective in _MULTICLASS else 2
        return _with_objective(params, classes, model.objective)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        eval_set: EvalSet | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int | None = True,
        xgb_model: Estimator | ModelSource | None = None,
        feature_weights: Any = None,
    ) -> Self:
        """Train, and return the estimator. The arguments are those of `ExactGBMRegressor.fit`.

        `y` holds one label a row, or a column of 0 and 1 for each label that a row can have. With
        `xgb_model`, the classes are that model's, and `y` may lack some.
        """
        earlier = earlier_booster(xgb_model)
        params, dtrain, classes = self._task(
            X, y, earlier, weight=sample_weight, base_margin=base_margin
        )

        def matrix(X: Any, y: Any, **info: Any) -> DMatrix:
            return self._matrix(X, self._encoded(self._labels(y), classes), **info)

        evals = evaluation_matrices(
            eval_set,
            matrix,
            weight=("sample_weight_eval_set", sample_weight_eval_set),
            base_margin=("base_margin_eval_set", base_margin_eval_set),
        )
        self._train(
            params | sampling_weights(feature_weights),
            dtrain,
            evals,
            verbose,
            earlier,
            as_attribute(classes),
        )
        self.classes_ = classes
        return self

    def _task(
        self, X: Any, y: Any, earlier: Booster | None, **info: Any
    ) -> tuple[dict[str, Any], DMatrix, NDArray[Any]]:
        """Return the parameters, the training rows and the classes."""
        self._require_labels(y)
        labels = self._labels(y)
        classes = self._classes_of(labels) if earlier is None else _classes_of_model(earlier)
        params = _with_objective(
            self._given_params(),
            len(classes) if labels.ndim == 1 else 2,
            _LOGISTIC if earlier is None else model_of(earlier).objective,
        )
        codes = self._encoded(labels, classes)
        dtrain = self._matrix(X, codes, **info)
        if self.class_weight is not None:
            weights = dataset_of(dtrain).targets.weight
            factors = class_weights(self.class_weight, classes, codes, weights)[codes]
            dtrain.set_weight(factors if weights is None else factors * weights)
        return params, dtrain, classes

    # On a cluster, these three work on labels that stay there.
    _labels: ClassVar[Any] = staticmethod(read_labels)
    _encoded: ClassVar[Any] = staticmethod(encode)

    def _classes_of(self, labels: Any) -> NDArray[Any]:
        return classes_of(labels)

    def _given_params(self) -> dict[str, Any]:
        params = super().get_xgb_params()
        params.pop("use_label_encoder", None)  # older scripts pass it; labels are always encoded
        return params

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)

    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        """Return each row's likeliest label or, if a row can have several, 0 or 1 for each."""
        view = self._view()
        margins = super(ExactGBMClassifier, view).predict(
            X,
            output_margin=True,
            validate_features=validate_features,
            base_margin=base_margin,
            iteration_range=iteration_range,
        )
        if output_margin:
            return margins
        if model_of(view.get_booster()).objective in _MULTICLASS:
            return view.classes_[margins.argmax(axis=1)]
        is_positive = (margins > 0).astype(np.int64)
        return view.classes_[is_positive] if margins.ndim == 1 else is_positive

    def predict_proba(
        self,
        X: Any,
        *,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[np.float64]:
        """Return probabilities of shape (rows, classes). With "binary:hinge" they are 0 or 1."""
        view = self._view()
        margins = super(ExactGBMClassifier, view).predict(
            X,
            output_margin=True,
            validate_features=validate_features,
            base_margin=base_margin,
            iteration_range=iteration_range,
        )
        return probabilities(model_of(view.get_booster()).objective, margins)

    def _accept(self, booster: Booster) -> None:
        self.classes_ = _classes_of_model(booster)


def probabilities(objective: str, margins: NDArray[np.float64]) -> NDArray[np.float64]:
    # Without a link, the margins of two classes are log-odds.
    link = _LOGISTIC if OBJECTIVES[objective].link == "identity" else objective
    chances = _core.transform(link, np.ascontiguousarray(np.atleast_2d(margins.T))).T
    return np.hstack([1 - chances, chances]) if margins.ndim == 1 else chances.copy(order="C")


def _with_objective(params: dict[str, Any], classes: int, default: str) -> dict[str, Any]:
    objective = params.get("objective", default)
    if objective == _LOGISTIC and classes > 2:
        objective = "multi:softprob"
    if objective in _MULTICLASS:
        if params.get("num_class", classes) != classes:
            raise ValueError(f"num_class is {params['num_class']}, but there are {classes} classes")
        return params | {"objective": objective, "num_class": classes}
    if objective not in _BINARY or classes > 2:
        choices = ", ".join(_MULTICLASS if classes > 2 else (*_BINARY, *_MULTICLASS))
        raise ValueError(f"objective must be one of {choices} for {classes} classes: {objective!r}")
    return params | {"objective": objective}


def _classes_of_model(booster: Booster) -> NDArray[Any]:
    """Without stored labels, the classes are the numbers that `train` was given."""
    model = model_of(booster)
    if model.objective not in (*_BINARY, *_MULTICLASS):
        raise ValueError(f"a model of the objective {model.objective} is not a classifier")
    stored = stored_classes(model)
    return np.arange(max(model.outputs, 2)) if stored is None else stored
