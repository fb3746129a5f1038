"""The scikit-learn estimators, for Dask collections."""

from typing import Any, ClassVar

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import delayed
from distributed import Client, get_client
from numpy.typing import NDArray

from .._api.booster import Booster
from .._estimators.base import Estimator
from .._estimators.classifier import ExactGBMClassifier
from .._estimators.labels import classes_of, encode, read_labels
from .._estimators.ranker import ExactGBMRanker
from .._estimators.regressor import ExactGBMRegressor
from ._collections import check_client, is_frame, row_blocks, with_whole_rows
from ._gathered import without_features
from ._matrix import DaskDMatrix, spread_of
from ._prediction import lazily, predict
from ._training import train


class _OnCluster(Estimator):
    """Sends a plain estimator's training to the cluster, and makes its predictions lazy."""

    _plain_class: ClassVar[type[Estimator]]
    _client: Client | None = None

    @property
    def client(self) -> Client:
        """The cluster's client: the one that was set, or else Dask's default. It is not pickled."""
        return self._client or get_client()

    @client.setter
    def client(self, client: Client | None) -> None:
        if client is not None:
            check_client(client)
        self._client = client

    def __getstate__(self) -> dict[str, Any]:
        return {name: its for name, its in super().__getstate__().items() if name != "_client"}

    def __sklearn_clone__(self) -> Any:
        twin = super().__sklearn_clone__()
        twin.client = self._client
        return twin

    def _matrix(self, X: Any, y: Any, **info: Any) -> Any:
        self._require_labels(y)
        options: dict[str, Any] = {"missing": self.missing, "feature_types": self.feature_types}
        return DaskDMatrix(self.client, X, y, **options, **info)

    def _split(self, data: Any, params: dict[str, Any]) -> Any:
        raise ValueError("validation_fraction is not supported on Dask; pass eval_set to fit")

    def _boost(self, *arguments: Any, **options: Any) -> Booster:
        return train(self.client, *arguments, **options)["booster"]

    def _plain(self) -> Any:
        """Return an estimator for one machine, which shares the model and none of the functions."""
        self.get_booster()
        twin = object.__new__(self._plain_class)
        dropped = dict.fromkeys(("callbacks", "eval_metric", "objective"))
        twin.__dict__ = self.__getstate__() | dropped
        return twin

    def _each_partition(self, method: str, X: Any, options: dict[str, Any]) -> Any:
        if not is_dask_collection(X):
            return getattr(self._plain(), method)(X, **options)
        if (base_margin := options.pop("base_margin", None)) is not None:
            X = DaskDMatrix(self.client, X, base_margin=base_margin, missing=self.missing)
        return lazily(self._plain(), method, X, options)

    def predict(self, X: Any, **options: Any) -> Any:
        """Return what the plain estimator would, lazily if `X` is a Dask collection."""
        return self._each_partition("predict", X, options)

    def apply(self, X: Any, iteration_range: tuple[int, int] | None = None) -> Any:
        """Return each row's leaf in each tree, lazily if `X` is a Dask collection."""
        return self._each_partition("apply", X, {"iteration_range": iteration_range})


class DaskExactGBMRegressor(_OnCluster, ExactGBMRegressor):
    """`ExactGBMRegressor` on a cluster. `fit` takes Dask collections, and gives the same model."""

    _plain_class = ExactGBMRegressor


class DaskExactGBMClassifier(_OnCluster, ExactGBMClassifier):
    """`ExactGBMClassifier` on a cluster. `fit` takes Dask collections, and gives the same model.

    `class_weight` is refused; give `sample_weight` instead.
    """

    _plain_class = ExactGBMClassifier

    def predict_proba(self, X: Any, **options: Any) -> Any:
        """Return probabilities of shape (rows, classes), lazily if `X` is a Dask collection."""
        return self._each_partition("predict_proba", X, options)

    def _labels(self, y: Any) -> Any:
        if self.class_weight is not None:
            raise ValueError("class_weight is not supported on Dask; pass sample_weight to fit")
        y = with_whole_rows(y, "y")
        if y.ndim == 2 and (len(y.columns) if is_frame(y) else y.shape[1]) == 1:
            return y[y.columns[0]] if is_frame(y) else y[:, 0]
        return y

    def _classes_of(self, labels: Any) -> NDArray[Any]:
        found = [delayed(_distinct)(block) for block in row_blocks(labels, "y")]
        distinct = self.client.gather(self.client.compute(found))
        return classes_of(
            read_labels(np.concatenate([its for its in distinct if len(its)] or [[]]))
        )

    @staticmethod
    def _encoded(labels: Any, classes: NDArray[Any]) -> Any:
        if labels.ndim == 2:
            return labels
        if is_frame(labels):
            return labels.map_partitions(
                _encode_series, classes.tolist(), classes.dtype, meta=(None, "i4")
            )
        return da.map_blocks(_encode_block, labels, classes=classes, meta=np.empty(0, np.int32))


class DaskExactGBMRanker(_OnCluster, ExactGBMRanker):
    """`ExactGBMRanker` on a cluster. `fit` takes Dask collections, and gives the same model.

    It needs `qid`, `group` or a column "qid", and each query must lie within one partition.
    """

    _plain_class = ExactGBMRanker

    def _queries(self, X: Any, y: Any, group: Any = None, qid: Any = None, **info: Any) -> Any:
        if is_frame(X) and "qid" in X.columns:
            if group is not None or qid is not None:
                raise ValueError("X has a column 'qid', so give neither qid nor group")
            X, qid = X.drop(columns="qid"), X["qid"]
        if group is None and qid is None:
            raise ValueError("ranking on Dask needs qid, group or a column 'qid'")
        return self._matrix(X, y, group=group, qid=qid, **info)

    def _score(self, X: Any, y: Any, **info: Any) -> float:
        client, data = self.client, self._queries(X, y, **info)
        predictions = client.compute(predict(client, self.get_booster(), data)).result()
        return self._score_predictions(predictions, without_features(client, spread_of(data)))


def _distinct(block: Any) -> NDArray[Any]:
    if not len(block):
        return np.empty(0)
    labels = read_labels(block)
    if labels.ndim == 2:
        return labels[:1]
    return np.array(list(set(labels)), object) if labels.dtype == object else np.unique(labels)


def _encode_block(block: Any, classes: NDArray[Any]) -> NDArray[np.int32]:
    return (encode(read_labels(block), classes) if len(block) else np.empty(0)).astype(np.int32)


def _encode_series(series: Any, classes: list[Any], dtype: np.dtype[Any]) -> Any:
    return type(series)(_encode_block(series, np.array(classes, dtype)), series.index)


# Pickles name a class by its module, and must outlive the private modules.
for _public in (DaskExactGBMClassifier, DaskExactGBMRanker, DaskExactGBMRegressor):
    _public.__module__ = __package__
