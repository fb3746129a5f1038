"""Random forests: one round of many trees, which are averaged."""

from typing import Any

from .._params.domains import Integer
from .._params.table import checked
from .base import Estimator
from .classifier import ExactGBMClassifier
from .parameters import with_constructor
from .regressor import ExactGBMRegressor


class _Forest(Estimator):
    def get_num_boosting_rounds(self) -> int:
        """Return 1, since `n_estimators` counts the trees of a single round."""
        return 1

    def _train(self, params: dict[str, Any], *arguments: Any, **options: Any) -> None:
        if self.early_stopping_rounds or self.callbacks:
            raise NotImplementedError(
                "a forest has one round, so it takes neither early_stopping_rounds nor callbacks"
            )
        super()._train(params | self._size(), *arguments, **options)

    def get_xgb_params(self) -> dict[str, Any]:
        """Return the parameters that are set, as `train` and `cv` take them, without functions."""
        return super().get_xgb_params() | self._size()

    def _size(self) -> dict[str, Any]:
        trees = 100 if self.n_estimators is None else self.n_estimators
        return {"num_parallel_tree": checked("n_estimators", trees, Integer(1))}


@with_constructor
class XGBRFRegressor(_Forest, ExactGBMRegressor):
    """A random forest of `n_estimators` trees, with XGBoost's defaults for one."""

    learning_rate: float | None = 1.0
    subsample: float | None = 0.8
    colsample_bynode: float | None = 0.8
    reg_lambda: float | None = 1e-5


@with_constructor
class XGBRFClassifier(_Forest, ExactGBMClassifier):
    """A random forest of `n_estimators` trees for each output, with XGBoost's defaults for one."""

    learning_rate: float | None = 1.0
    subsample: float | None = 0.8
    colsample_bynode: float | None = 0.8
    reg_lambda: float | None = 1e-5
