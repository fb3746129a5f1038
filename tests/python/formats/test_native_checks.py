"""exactgbm's own files: what must come back exactly, and parts that contradict each other."""

import json

import numpy as np
import pytest

import exactgbm as egb
import samples

CLASSES = {"objective": "multi:softprob", "num_class": 3}
QUANTILES = {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]}


def saved(params, rounds=1):
    return json.loads(egb.train(params, egb.DMatrix(*samples.classes(3)), rounds).save_raw())


def load(document):
    return egb.Booster(model_file=json.dumps(document).encode())


def assert_refused(document, message):
    with pytest.raises(ValueError, match=message):
        load(document)


@pytest.mark.parametrize(
    ("version", "message"),
    [(0, "no format version 0"), (-1, "no format version -1"), (True, "must be an integer")],
)
def test_a_version_that_never_existed_is_refused(version, message):
    assert_refused(saved({}) | {"version": version}, message)


@pytest.mark.parametrize("params", [CLASSES, QUANTILES])
def test_each_class_or_quantile_needs_an_intercept(params):
    document = saved(params, rounds=0)
    document["intercepts"].pop()
    assert_refused(document, r"output\(s\) for \d classes or quantiles")


def test_a_single_class_is_refused():
    document = saved(CLASSES, rounds=0)
    document |= {"objective_params": {"num_class": 1}, "intercepts": [0.0]}
    assert_refused(document, "needs num_class")


@pytest.mark.parametrize(
    ("params", "name", "value"),
    [(CLASSES, "num_class", 4), (QUANTILES, "quantile_alpha", [0.1, 0.9])],
)
def test_the_training_record_cannot_give_the_outputs_another_meaning(params, name, value):
    document = saved(params, rounds=2)
    (stage,) = document["training"]
    # In an earlier entry, since the booster checks the last one again when it takes the model.
    earlier = stage | {"end": 1, "params": stage["params"] | {name: value}}
    document["training"] = [earlier, stage | {"begin": 1}]
    assert_refused(document, f"{name} cannot change")


@pytest.mark.parametrize("ranges", [[(1, 2), (1, 2)], [(0, 1), (0, 1)]], ids=["gap", "overlap"])
def test_each_entry_of_the_training_record_begins_where_the_last_ended(ranges):
    document = saved({}, rounds=2)
    (stage,) = document["training"]
    document["training"] = [stage | {"begin": begin, "end": end} for begin, end in ranges]
    assert_refused(document, "must cover rounds from")


@pytest.mark.parametrize("outputs", [[0, 0, 1, 1, 1, 2], [0, 1, 2, 0, 1, 2]])
def test_a_round_holds_as_many_trees_for_each_output_in_order(outputs):
    document = saved(CLASSES | {"num_parallel_tree": 2})
    for tree, output in zip(document["rounds"][0], outputs, strict=True):
        tree["output"] = output
    assert_refused(document, r"2 tree\(s\) for each of 3 output\(s\), in order")


def test_an_infinite_threshold_stays_above_the_largest_number():
    document = json.loads(egb.train(samples.PLAIN, egb.DMatrix([[0], [1]], [0, 1]), 1).save_raw())
    document["rounds"][0][0]["threshold"][0] = "Infinity"
    booster = load(document)
    assert booster.predict(np.array([[np.finfo(float).max], [np.inf]])).tolist() == [0, 1]
    assert json.loads(booster.save_raw()) == document


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"missing": "-999"}, "'missing' must be a number"),
        ({"missing": "nan"}, "'missing' must be a number"),
        ({"types": [{"feature": 0, "kind": "code", "count": -1}]}, "negative count"),
    ],
)
def test_a_schema_that_no_model_has_is_refused(change, message):
    document = saved({})
    document["schema"] |= change
    assert_refused(document, message)
