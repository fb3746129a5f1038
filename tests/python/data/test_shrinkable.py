"""A large float32 DMatrix shrinks in its first training, and must behave as if it had not."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import exactgbm as egb
from exactgbm._api.dmatrix import dataset_of
from exactgbm._data.shrinkable import Shrinkable

PARAMS = {"max_depth": 4, "nthread": 2}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x = random.normal(50, 1, (120_000, 10)).astype(np.float32)
    x[:, 1], x[:, 2] = x[:, 1].round(), x[:, 2] > 50
    x[::7, 3], x[::11, 4], x[::13, 4] = np.nan, -0.0, np.inf
    x[:, 5] = 10 ** random.uniform(-30, 30, len(x))  # too far apart for remainders
    return x, x[:, 0] * x[:, 2] + x[:, 1] + np.isnan(x[:, 3]) + random.normal(size=len(x))


def shrinkable(x, y, **options):
    with mock.patch.multiple("exactgbm._data.shrinkable", LEAST_CELLS=0, LEAST_ROWS=0):
        return egb.DMatrix(x, y, **options)


def has_shrunk(matrix):
    cells = dataset_of(matrix).features.cells
    return isinstance(cells, Shrinkable) and cells.copy.shrunk_columns > 0


def model_bytes(matrix, params=None, **options):
    return egb.train(PARAMS | (params or {}), matrix, 3, **options).save_raw()


def reweighted(matrix, booster, folder):
    matrix.set_weight(np.arange(matrix.num_row()) % 3)
    return model_bytes(matrix)


def renamed(matrix, booster, folder):
    matrix.feature_names = list("abcdefghij")
    return model_bytes(matrix)


def retyped(matrix, booster, folder):
    matrix.feature_types = ["q", "c", *["q"] * 8]
    return model_bytes(matrix)


def through_a_file(matrix, booster, folder):
    matrix.save_binary(folder / "rows.buffer")
    return model_bytes(egb.DMatrix(folder / "rows.buffer"))


USES = {
    "predict": lambda matrix, booster, _: booster.predict(matrix).tobytes(),
    "get_data": lambda matrix, *_: (matrix.get_data().data.tobytes(), matrix.num_nonmissing()),
    "slice": lambda matrix, *_: model_bytes(matrix.slice([5, 1, *range(100, 9000)])),
    "pickle": lambda matrix, *_: model_bytes(pickle.loads(pickle.dumps(matrix))),
    "deepcopy": lambda matrix, *_: model_bytes(copy.deepcopy(matrix)),
    "sampling": lambda matrix, *_: model_bytes(matrix, {"subsample": 0.5}),
    "enumerate": lambda matrix, *_: model_bytes(matrix, {"split_search": "enumerate"}),
    "continue": lambda matrix, booster, _: model_bytes(matrix, xgb_model=booster),
    "refresh": lambda matrix, booster, _: model_bytes(
        matrix, {"process_type": "update", "updater": "refresh"}, xgb_model=booster
    ),
    "audit": lambda matrix, booster, _: egb.audit(booster, matrix).best_gain.tobytes(),
    "cv": lambda matrix, *_: str(egb.cv(PARAMS, matrix, 2, nfold=2, as_pandas=False)),
    **{use.__name__: use for use in (reweighted, renamed, retyped, through_a_file)},
}


@pytest.mark.parametrize("use", USES)
def test_every_use_after_shrinking_gives_what_it_gives_without(table, use, tmp_path):
    plain, shrunk = egb.DMatrix(*table), shrinkable(*table)
    booster = egb.train(PARAMS, shrunk, 3, evals=[(shrunk, "train")], verbose_eval=False)
    assert has_shrunk(shrunk)
    assert booster.save_raw() == model_bytes(plain, evals=[(plain, "train")], verbose_eval=False)
    assert USES[use](shrunk, booster, tmp_path) == USES[use](plain, booster, tmp_path)
    assert has_shrunk(shrunk) == (use == "sampling")
    assert model_bytes(shrunk) == model_bytes(plain)


def test_later_changes_to_the_array_do_not_reach_the_copy(table):
    x = table[0].copy()
    matrix = shrinkable(x, table[1])
    x[:] = 0
    assert not has_shrunk(matrix)
    assert model_bytes(matrix) == model_bytes(egb.DMatrix(*table))


def test_threads_may_train_enumerate_and_predict_while_it_shrinks(table):
    plain = egb.DMatrix(*table)
    booster = egb.train(PARAMS, plain, 3)
    uses = [USES[name] for name in ("sampling", "predict", "continue", "enumerate")]
    expected = [use(plain, booster, None) for use in uses]
    for count in (2, 3, 4):
        matrix = shrinkable(*table)
        with ThreadPoolExecutor(count) as pool:
            found = [pool.submit(use, matrix, booster, None) for use in uses]
        assert [its.result() for its in found] == expected
