"""The estimators on a cluster give what the plain ones give."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error

import exactgbm as egb
import exactgbm.dask
from clusters import local_client, spread
from exactgbm.dask import DaskXGBClassifier, DaskXGBRanker, DaskXGBRegressor
from samples import classes, frame, regression

CUTS = [0, 60, 60, 150]
SMALL = {"n_estimators": 4, "max_depth": 3}


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


def lazy(*arrays):
    return tuple(spread(array, CUTS) for array in arrays)


def assert_same_model(ours, plain):
    assert ours.get_booster().save_raw() == plain.get_booster().save_raw()


def test_the_regressor(client):
    (x, y), valid, weight = regression(), regression(seed=1), np.arange(200) % 3
    params = SMALL | {"eval_metric": mean_absolute_error, "early_stopping_rounds": 2}
    plain = egb.XGBRegressor(**params).fit(x, y, weight, eval_set=[valid], verbose=False)
    ours = DaskXGBRegressor(**params).fit(
        *lazy(x, y, weight), eval_set=[lazy(*valid)], verbose=False
    )
    assert_same_model(ours, plain)
    assert ours.evals_result() == plain.evals_result()
    assert isinstance(ours.predict(*lazy(x)), da.Array)
    assert_array_equal(ours.predict(*lazy(x)), plain.predict(x))
    assert_array_equal(ours.predict(x), plain.predict(x))
    assert_array_equal(ours.apply(*lazy(x)), plain.apply(x))
    assert_array_equal(
        ours.predict(*lazy(x), base_margin=lazy(y)[0]), plain.predict(x, base_margin=y)
    )
    assert ours.score(*lazy(x, y)) == plain.score(x, y)


@pytest.mark.parametrize("count", [2, 3])
def test_the_classifier_finds_classes_that_some_partitions_lack(client, count):
    x, codes = classes(count)
    order = np.argsort(codes)
    x, y = x[order], np.array(["no", "yes", "both"])[codes[order]]
    plain, ours = egb.XGBClassifier(**SMALL).fit(x, y), DaskXGBClassifier(**SMALL).fit(*lazy(x, y))
    assert_same_model(ours, plain)
    assert_array_equal(ours.predict(*lazy(x)), plain.predict(x))
    assert_array_equal(ours.predict_proba(*lazy(x)), plain.predict_proba(x))


def test_the_classifier_on_frames(client):
    x, y = frame(200)
    y = x.assign(y=np.where(y > 2, "high", "low"))["y"]
    plain, ours = egb.XGBClassifier(**SMALL).fit(x, y), DaskXGBClassifier(**SMALL).fit(*lazy(x, y))
    assert_same_model(ours, plain)
    assert_array_equal(ours.predict(*lazy(x)).compute(), plain.predict(x))
    with pytest.raises(ValueError, match="class_weight is not supported on Dask"):
        DaskXGBClassifier(class_weight="balanced").fit(*lazy(x, y))


def test_the_ranker(client):
    (x, y), qid = classes(3), np.arange(200) // 10
    plain = egb.XGBRanker(**SMALL).fit(x, y, qid=qid)
    ours = DaskXGBRanker(**SMALL).fit(*lazy(x, y), qid=lazy(qid)[0])
    assert_same_model(ours, plain)
    assert ours.score(*lazy(x, y), qid=lazy(qid)[0]) == plain.score(x, y, qid=qid)
    with pytest.raises(ValueError, match="needs qid"):
        DaskXGBRanker().fit(*lazy(x, y))


def test_a_client_is_cloned_and_never_pickled(client):
    ours, (x, y) = exactgbm.dask.DaskExactGBMRegressor(**SMALL), regression()
    ours.client = client
    assert clone(ours).client is client
    pickled = pickle.dumps(ours.fit(*lazy(x, y)))
    assert b"distributed" not in pickled
    assert b"._" not in pickled.partition(b"DaskExactGBMRegressor")[0]
    assert_array_equal(pickle.loads(pickled).predict(x), ours.predict(x))


def test_inplace_predict_and_the_quantile_matrix(client):
    x, y = regression()
    dtrain = exactgbm.dask.DaskQuantileDMatrix(client, *lazy(x, y), max_bin=16)
    result = exactgbm.dask.train(client, {}, dtrain, 3)
    booster = egb.train({}, egb.DMatrix(x, y), 3)
    for options in ({}, {"missing": x[0, 0], "iteration_range": (1, 3), "strict_shape": True}):
        ours = exactgbm.dask.inplace_predict(client, result, *lazy(x), **options)
        assert_array_equal(ours, booster.inplace_predict(x, **options))
