"""Lazy prediction, one partition at a time."""

import pickle
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client
from numpy.typing import NDArray

from .._api.booster import Booster
from .._basics.type_name import type_name
from ._collections import check_client, is_frame, with_whole_rows
from ._matrix import DaskDMatrix, spread_of
from ._partition import Partition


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
    booster = model.get("booster") if isinstance(model, Mapping) else model
    if not isinstance(booster, Booster):
        raise TypeError(f"model must be a Booster or train's result, not {type_name(model)}")
    if isinstance(data, DaskDMatrix):
        no_rows: Any = spread_of(data).empty
    else:
        data = with_whole_rows(data, "data")
        no_rows = data._meta if is_frame(data) else np.empty((0, *data.shape[1:]), data.dtype)
    example = _predict_array(no_rows, booster, options)  # also refuses wrong columns and options
    remote = delayed(_load)(pickle.dumps(booster))

    if is_frame(data):
        if example.ndim > 2:
            return data.map_partitions(_predict_array, remote, options, meta=example)
        meta = _predict_frame(no_rows, booster, options)
        return data.map_partitions(_predict_frame, remote, options, meta=meta)
    if isinstance(data, DaskDMatrix):
        spread = spread_of(data)
        blocks, sizes = spread.partitions, [summary.rows for summary in spread.summaries]
    else:
        blocks, sizes = data.to_delayed().ravel(), data.chunks[0]
    predicted = (delayed(_predict_array)(block, remote, options) for block in blocks)
    arrays = [
        da.from_delayed(block, (rows, *example.shape[1:]), meta=example)
        for block, rows in zip(predicted, sizes, strict=True)
    ]
    return da.concatenate(arrays)


def _load(pickled: bytes) -> Booster:
    booster: Booster = pickle.loads(pickled)
    booster.set_param("nthread", 1)  # Dask already runs a task on each of a worker's threads
    return booster


def _predict_array(block: Any, booster: Booster, options: dict[str, Any]) -> NDArray[Any]:
    return booster.predict(block.matrix if isinstance(block, Partition) else block, **options)


def _predict_frame(frame: Any, booster: Booster, options: dict[str, Any]) -> Any:
    import pandas

    values = booster.predict(frame, **options)
    if values.ndim == 1:
        return pandas.Series(values, frame.index, name="prediction")
    return pandas.DataFrame(values, frame.index)
