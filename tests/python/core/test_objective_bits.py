"""Objectives and metrics ignore threads, instruction sets, row order and sharding."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from exactgbm import _core
from objective_cases import CASES, QUERY_ROWS, case_of, draw, on_shards

ONE_ORDER = ("survival:cox",)


def outcome(case, sample, context, sharded=False):
    """What is computed for each row, and what is computed over all rows."""
    objective, margins = case.objective(sample), sample.margins
    *steady, factors = objective.steady_gradients(margins, context)
    predictions = _core.transform(case.name, margins)
    # The plain g of absolute error, which only replays use, is scaled by this shard's own rows.
    plain = (
        ()
        if sharded and case.name == "reg:absoluteerror"
        else objective.gradients(margins, context)
    )
    by_row = np.array([*plain, *steady, predictions])
    metric = case.metric(_core.default_metric(case.name, case.params), sample)
    overall = [*factors, *objective.intercepts(context), metric.evaluate(margins, context)]
    return by_row, overall if case.ranks else [*overall, objective.loss(margins, context)]


def assert_same_bits(actual, expected):
    assert actual[0].tobytes() == expected[0].tobytes()
    assert actual[1] == expected[1]


@pytest.fixture
def instruction_sets():
    active = _core.active_simd()
    yield _core.supported_simd()
    _core.force_simd(active)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_threads_and_instruction_sets_change_nothing(case, instruction_sets):
    sample = draw(case, 17_010)
    expected = outcome(case, sample, _core.Context(1))
    for name, threads in zip(instruction_sets, (7, 2, 3), strict=False):
        _core.force_simd(name)
        assert_same_bits(outcome(case, sample, _core.Context(threads)), expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_row_order_changes_nothing(case, weighted):
    sample, random = draw(case, 1030, weighted=weighted), np.random.default_rng(1)
    order = random.permutation(sample.rows)
    if case.ranks:
        queries = random.permutation(np.arange(sample.rows).reshape(-1, QUERY_ROWS))
        order = random.permuted(queries, axis=1).ravel()
    by_row, overall = outcome(case, sample, _core.Context(1))
    shuffled = outcome(case, sample.take(order), _core.Context(1))
    assert_same_bits(shuffled, (by_row[..., order], overall))


@pytest.mark.parametrize("name", ["auc", "aucpr"])
def test_areas_ignore_threads_and_the_order_of_ties(name):
    case = case_of("binary:logistic")
    sample = draw(case, 35_000)
    sample = replace(sample, margins=sample.margins.round(2))
    shuffled = sample.take(np.random.default_rng(1).permutation(sample.rows))
    expected = case.metric(name, sample).evaluate(sample.margins, _core.Context(1))
    assert case.metric(name, shuffled).evaluate(shuffled.margins, _core.Context(7)) == expected


def split(sample):
    return [sample.take(slice(*ends)) for ends in pairwise([0, 0, 10, 130, 130, sample.rows])]


@pytest.mark.parametrize("case", [case for case in CASES if case.name not in ONE_ORDER], ids=str)
def test_uneven_and_empty_shards_change_nothing(case):
    sample = draw(case, 300)
    by_row, overall = outcome(case, sample, _core.Context(1), True)
    futures = on_shards(lambda shard, context: outcome(case, shard, context, True), split(sample))
    parts = [future.result() for future in futures]
    assert np.concatenate([part[0] for part in parts], axis=2).tobytes() == by_row.tobytes()
    assert [part[1] for part in parts] == [overall] * len(parts)


def assert_all_refuse(work, shards, message):
    for future in on_shards(work, shards):
        with pytest.raises(ValueError, match=message):
            future.result()


@pytest.mark.parametrize("name", ONE_ORDER)
def test_an_objective_that_needs_one_order_refuses_shards(name):
    case = case_of(name)
    shards, message = split(draw(case, 300)), f"{name} .* several workers"
    assert_all_refuse(lambda s, c: case.objective(s).intercepts(c), shards, message)
    assert_all_refuse(lambda s, c: case.objective(s).gradients(s.margins, c), shards, message)


@pytest.mark.parametrize("name", ["cox-nloglik", "ndcg"])
def test_a_metric_that_needs_one_order_refuses_shards(name):
    case = case_of("binary:logistic")  # without queries
    shards = split(draw(case, 300, weighted=False))
    message = f"{name} .* several workers"
    assert_all_refuse(lambda s, c: case.metric(name, s).evaluate(s.margins, c), shards, message)
