"""Lazy prediction, one partition at a time."""

import math
import pickle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client
from numpy.typing import NDArray

from .._api.booster import Booster
from .._api.holder import booster_of
from .._basics.type_name import type_name
from ._collections import check_client, is_frame, with_whole_rows
from ._matrix import DaskDMatrix, spread_of
from ._partition import Partition, readable

_Predictor = Callable[[Any], NDArray[Any]]


def predict(client: Client, model: Booster | Mapping[str, Any], data: Any, **options: Any) -> Any:
    """Return what `Booster.predict` would, as a lazy Dask collection.

    Args:
        client: A `distributed.Client`.
        model: A booster, or the result of `train`. Later changes to it don't reach the prediction.
        data: A Dask array or a DaskDMatrix, which gives a Dask array. Or a Dask data frame, which
            gives a series or a frame with its index, or an array if there are more than two axes.
        options: Those of `Booster.predict`, such as `output_margin` and `pred_contribs`.
    """
    check_client(client)
    return lazily(_booster_of(model), "predict", data, options)


def inplace_predict(
    client: Client,
    model: Booster | Mapping[str, Any],
    data: Any,
    iteration_range: tuple[int, int] | None = None,
    predict_type: str = "value",
    missing: float | None = math.nan,
    validate_features: bool = True,
    base_margin: Any = None,
    strict_shape: bool = False,
) -> Any:
    """Like `predict`, with the arguments of `Booster.inplace_predict`.

    `base_margin` is a Dask collection. With it, `data` is computed at once, and gives an array.
    """
    check_client(client)
    options = {
        "iteration_range": iteration_range,
        "predict_type": predict_type,
        "missing": missing,
        "validate_features": validate_features,
        "strict_shape": strict_shape,
    }
    if base_margin is not None:
        data = DaskDMatrix(client, data, base_margin=base_margin, missing=missing)
    return lazily(_booster_of(model), "inplace_predict", data, options)


def _booster_of(model: Booster | Mapping[str, Any]) -> Booster:
    booster = model.get("booster") if isinstance(model, Mapping) else model
    if not isinstance(booster, Booster):
        raise TypeError(f"model must be a Booster or train's result, not {type_name(model)}")
    return booster


def lazily(model: Any, method: str, data: Any, options: dict[str, Any]) -> Any:
    """Call a method of a booster or of a plain estimator, as it is now, on each partition."""
    if isinstance(data, DaskDMatrix):
        no_rows: Any = spread_of(data).empty
    else:
        data = with_whole_rows(data, "data")
        no_rows = data._meta if is_frame(data) else np.empty((0, *data.shape[1:]), data.dtype)
    local = partial(getattr(model, method), **options)
    example = _predict_array(no_rows, local)  # also refuses wrong columns and options
    remote = delayed(_load)(pickle.dumps(model), method, options)

    if is_frame(data):
        if example.ndim > 2:
            return data.map_partitions(_predict_array, remote, meta=example)
        meta = _predict_frame(no_rows, local)
        return data.map_partitions(_predict_frame, remote, meta=meta)
    if isinstance(data, DaskDMatrix):
        spread = spread_of(data)
        blocks, sizes = spread.partitions, [summary.rows for summary in spread.summaries]
    else:
        blocks, sizes = data.to_delayed().ravel(), data.chunks[0]
    predicted = (delayed(_predict_array)(block, remote) for block in blocks)
    arrays = [
        da.from_delayed(block, (rows, *example.shape[1:]), meta=example)
        for block, rows in zip(predicted, sizes, strict=True)
    ]
    return da.concatenate(arrays)


def _load(pickled: bytes, method: str, options: dict[str, Any]) -> _Predictor:
    model = pickle.loads(pickled)
    booster_of(model).set_param("nthread", 1)  # Dask runs a task on each of a worker's threads
    return partial(getattr(model, method), **options)


def _predict_array(block: Any, predictor: _Predictor) -> NDArray[Any]:
    return predictor(block.matrix if isinstance(block, Partition) else readable(block))


def _predict_frame(frame: Any, predictor: _Predictor) -> Any:
    import pandas

    values = predictor(frame)
    if values.ndim == 1:
        return pandas.Series(values, frame.index, name="prediction")
    return pandas.DataFrame(values, frame.index)
