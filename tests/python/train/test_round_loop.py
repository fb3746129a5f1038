"""The round loop on several shards, each in a thread of its own."""

import numpy as np
import pytest

import exactgbm as egb
from exactgbm._api.dmatrix import dataset_of
from exactgbm._api.training import booster_to_train, new_session
from exactgbm._data.schema import Schema
from exactgbm._train.loop import all_callbacks, run_rounds
from exactgbm._train.session import ShardPlace
from objective_cases import on_shards
from samples import frame, squared_error


@pytest.mark.parametrize("obj", [None, squared_error])
def test_shards_train_the_model_of_one_machine(obj):
    (x, y), params = frame(400), {"max_depth": 3, "eta": 1, "min_category_rows": 0}
    weight = np.arange(400) % 5

    def shards(rows, cuts):
        parts = np.split(np.arange(400)[rows], cuts)
        whole = egb.DMatrix(x, y, weight=weight)
        return [whole.slice(part) for part in parts]

    training, validation = shards(slice(300), [2, 2]), shards(slice(300, None), [50, 100])
    schema = Schema.merge([dataset_of(shard).training_schema() for shard in training])

    def work(rank, context):
        booster, history = booster_to_train(params, None), {}
        evals = [(validation[rank], "valid")]
        place = ShardPlace(schema, [])
        session = new_session(booster, training[rank], context, evals, obj, None, place=place)
        run_rounds(booster, session, 30, all_callbacks(None, False, 2, None), history, False)
        return booster.save_raw(), history

    (dtrain,), (dvalid,), history = shards(slice(300), []), shards(slice(300, None), []), {}
    options = {"obj": obj, "early_stopping_rounds": 2, "evals_result": history}
    expected = egb.train(params, dtrain, 30, [(dvalid, "valid")], **options)
    assert expected.num_boosted_rounds() < 30
    results = [future.result() for future in on_shards(work, range(3))]
    assert results == [(expected.save_raw(), history)] * 3
