"""The ranker."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import narwhals.stable.v2 as nw

from .. import _core
from .._api.booster import Booster, ModelSource, model_of, state_of
from .._api.dmatrix import DMatrix, dataset_of
from .._params.parsing import parse
from .base import Estimator, EvalSet, earlier_booster, evaluation_matrices
from .functions import evaluate
from .generic import XGBModel, sampling_weights
from .parameters import with_constructor


@with_constructor
class ExactGBMRanker(XGBModel):
    """Boosted trees with exact splits, for ordering the rows of each query.

    The parameters are those of `ExactGBMRegressor`, except as follows.

    Args:
        objective: By default "rank:ndcg".
        eval_metric: A function is called for each query, and its results are averaged.
    """

    lambdarank_num_pair_per_sample: int | None = None
    lambdarank_pair_method: str | None = None
    lambdarank_normalization: bool | None = None
    lambdarank_score_normalization: bool | None = None
    lambdarank_unbiased: bool | None = None
    lambdarank_bias_norm: float | None = None
    ndcg_exp_gain: bool | None = None

    def get_xgb_params(self) -> dict[str, Any]:
        """Return the parameters that are set, as `train` and `cv` take them, without functions."""
        return {"objective": "rank:ndcg"} | super().get_xgb_params()

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        *,
        group: Any = None,
        qid: Any = None,
        sample_weight: Any = None,
        base_margin: Any = None,
        eval_set: EvalSet | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_qid: Sequence[Any] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int | None = False,
        xgb_model: Estimator | ModelSource | None = None,
        feature_weights: Any = None,
    ) -> Self:
        """Train, and return the estimator. Other arguments are those of `ExactGBMRegressor.fit`.

        Args:
            X: The rows of a query must be adjacent. A table's column "qid" is not a feature, but
                stands for `qid`, so that cross-validation splits it with the rows.
            y: Each row's relevance; higher is better.
            group: The size of each query.
            qid: Each row's query, instead of `group`.
            sample_weight: One weight a query.
            eval_group: `group` for each pair of `eval_set`.
            eval_qid: `qid` for each pair of `eval_set`.
        """
        params, earlier = self.get_xgb_params(), earlier_booster(xgb_model)
        if earlier is not None and not isinstance(self.objective, str):
            params["objective"] = model_of(earlier).objective
        info = {"group": group, "qid": qid, "weight": sample_weight, "base_margin": base_margin}
        dtrain = self._queries(X, y, **info)
        evals = evaluation_matrices(
            eval_set,
            self._queries,
            group=("eval_group", eval_group),
            qid=("eval_qid", eval_qid),
            weight=("sample_weight_eval_set", sample_weight_eval_set),
            base_margin=("base_margin_eval_set", base_margin_eval_set),
        )
        self._train(params | sampling_weights(feature_weights), dtrain, evals, verbose, earlier)
        return self

    def score(
        self, X: Any, y: Any, *, group: Any = None, qid: Any = None, sample_weight: Any = None
    ) -> float:
        """Return the last of `eval_metric`, by default the objective's own, for these queries."""
        return self._view()._score(X, y, group=group, qid=qid, weight=sample_weight)

    def _score(self, X: Any, y: Any, **info: Any) -> float:
        data = self._queries(self._features(X), y, **info)
        return self._score_predictions(self.get_booster().predict(data), data)

    def _score_predictions(self, predictions: Any, data: DMatrix) -> float:
        booster, metrics = self.get_booster(), self._metrics()
        if functions := [metric for metric in metrics if callable(metric)]:
            return evaluate(functions[-1], predictions, data)
        model = model_of(booster)
        settings = model.objective_params
        names = parse({"eval_metric": metrics or _core.default_metric(model.objective, settings)})
        metric = _core.Metric(
            names["eval_metric"][-1], None, settings, **dataset_of(data).targets.as_arguments()
        )
        return metric.evaluate(predictions.reshape(1, -1), state_of(booster).new_context())

    def _queries(self, X: Any, y: Any, group: Any = None, qid: Any = None, **info: Any) -> DMatrix:
        X, column = _without_qid(X)
        if column is not None:
            if group is not None or qid is not None:
                raise ValueError("X has a column 'qid', so give neither qid nor group")
            qid = column
        data = self._matrix(X, y)
        if group is None and qid is None and data.num_row():
            group = [data.num_row()]
            warnings.warn(
                "there is no group, qid or column 'qid', so all rows are ranked as one query",
                stacklevel=3,
            )
        data.set_info(group=group, qid=qid, **info)
        return data

    def _accept(self, booster: Booster) -> None:
        model = model_of(booster)
        if model.outputs > 1:
            raise ValueError(f"a model of {model.outputs} outputs is not a ranker")


def _without_qid(X: Any) -> tuple[Any, Any]:
    if not nw.dependencies.is_into_dataframe(X):
        return X, None
    table = nw.from_native(X, eager_only=True)
    if "qid" not in table.columns:
        return X, None
    return table.drop("qid").to_native(), table["qid"].to_native()
