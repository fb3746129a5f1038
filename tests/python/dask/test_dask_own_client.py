"""A client that is not Dask's default one."""

import gc

import numpy as np
import pandas as pd
import pytest
from distributed import default_client

import exactgbm as egb
import exactgbm.dask
from clusters import leftovers, local_client, spread
from samples import regression

X, Y = regression(300)


@pytest.fixture(scope="module")
def client():
    with local_client(2, is_default=False) as client:
        with pytest.raises(ValueError, match="No clients found"):
            default_client()
        yield client


def test_it_trains_and_predicts(client):
    frame = pd.DataFrame(X).add_prefix("x")
    dtrain = exactgbm.dask.DaskDMatrix(client, spread(frame, [100]), spread(Y, [150]))
    result = exactgbm.dask.train(client, {}, dtrain, 2, [(dtrain, "train")], verbose_eval=False)
    expected = egb.train({}, egb.DMatrix(frame, Y), 2)
    assert result["booster"].save_raw() == expected.save_raw()
    for data in (dtrain, spread(X, [100]), spread(frame, [100])):
        lazy = exactgbm.dask.predict(client, result, data)
        assert client.compute(lazy).result().tolist() == expected.predict(X).tolist()
        assert lazy.compute(scheduler=client).tolist() == expected.predict(X).tolist()


@pytest.mark.parametrize("fault", ["label", "gradient", "exception"])
def test_a_failed_training_leaves_nothing_to_the_garbage_collector(client, fault):
    def objective(margins, data):
        is_bad = data.get_label() == 2
        if is_bad.any() and fault == "exception":
            raise ValueError("in row 299")
        return np.where(is_bad, np.nan, margins), np.ones_like(margins)

    labels = np.where(np.arange(300) == 299, 2.0, Y > 0)
    dtrain = exactgbm.dask.DaskDMatrix(client, spread(X, [150]), spread(labels, [150]))
    obj = None if fault == "label" else objective
    client.run(gc.disable)
    try:
        with pytest.raises(ValueError, match="row 299"):
            exactgbm.dask.train(client, {"objective": "binary:logistic"}, dtrain, 2, obj=obj)
        assert leftovers(client, ("Link", "Session")) == []
    finally:
        client.run(gc.enable)
        client.run(gc.collect)
