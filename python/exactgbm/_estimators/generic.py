"""The estimator for any objective, from which the others derive."""

from collections.abc import Sequence
from typing import Any, Self

from .._api.booster import ModelSource
from .base import Estimator, EvalSet, earlier_booster, evaluation_matrices


class XGBModel(Estimator):
    """The base class of all the estimators. On its own it trains any objective, as `train` does."""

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
        """Train, and return the estimator.

        Args:
            X: Anything that `DMatrix` takes, of shape (rows, features).
            y: Finite numbers, of shape (rows,) or (rows, targets).
            sample_weight: One weight a row. A row of weight 0 is as if deleted.
            base_margin: Margins to start from instead of the intercept.
            eval_set: Pairs (X, y), scored after every round.
            sample_weight_eval_set: Weights for each pair of `eval_set`.
            base_margin_eval_set: Base margins for each pair of `eval_set`.
            verbose: Print the scores of every round, or of every so many rounds.
            xgb_model: An estimator, a booster or a model file to add rounds to. It is not changed.
            feature_weights: It replaces the parameter of that name.
        """
        params = self.get_xgb_params() | sampling_weights(feature_weights)
        dtrain = self._matrix(X, y, weight=sample_weight, base_margin=base_margin)
        evals = evaluation_matrices(
            eval_set,
            self._matrix,
            weight=("sample_weight_eval_set", sample_weight_eval_set),
            base_margin=("base_margin_eval_set", base_margin_eval_set),
        )
        self._train(params, dtrain, evals, verbose, earlier_booster(xgb_model))
        return self


def sampling_weights(given: Any) -> dict[str, Any]:
    return {} if given is None else {"feature_weights": given}
