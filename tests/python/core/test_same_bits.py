"""The saved model depends on the data and the parameters, and on nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import exactgbm as egb
import random_problems as problems
from exactgbm import _core
from growing import SEARCHES
from random_problems import Problem, random_problem

LARGE = {
    "squared error": {},
    "logistic, deep": {"objective": "binary:logistic", "max_depth": 10},
    "classes, leaf-wise": {"objective": "multi:softprob", "grow_policy": "lossguide"},
    "quantiles, sampled": {"objective": "reg:quantileerror", "subsample": 0.7},
}


def large_problem(params):
    """Enough rows for every stage to be divided among threads."""
    rng, rows = np.random.default_rng(0), 70_001
    x = problems.make_columns(rng, rows, ["ties", "some missing", "mostly zero", "near duplicate"])
    x = np.column_stack([x, problems.make_categories(rng, rows, 30)])
    signal = problems.make_signal(rng, x, "smooth")
    per_row, extra = problems.make_targets(rng, params.get("objective"), signal)
    per_row["weight"] = problems.WEIGHTS["uneven"](rng, rows)
    return Problem(x, per_row, params | extra, {"feature_types": ["q"] * 5 + ["c"]}, rounds=2)


@pytest.fixture(scope="module", params=[*LARGE, *range(1000, 1060)])
def trained(request):
    name = request.param
    problem = large_problem(LARGE[name]) if name in LARGE else random_problem(name)
    return problem, problem.model()


@pytest.mark.parametrize("search", SEARCHES)
def test_threads_do_not_matter(trained, search):
    problem, model = trained
    for threads in (2, 7):
        assert problem.model(nthread=threads, split_search=search) == model, threads


def test_instruction_sets_do_not_matter(trained):
    problem, model = trained
    active = _core.active_simd()
    try:
        for name in _core.supported_simd():
            _core.force_simd(name)
            assert _core.active_simd() == name
            for search in SEARCHES:
                assert problem.model(split_search=search) == model, (name, search)
    finally:
        _core.force_simd(active)


def test_storage_does_not_matter(trained):
    problem, model = trained
    assert replace(problem, sparse=not problem.sparse).model() == model


def test_the_order_of_rows_does_not_matter(trained):
    problem, _ = trained
    order = np.random.default_rng(0).permutation(len(problem.x))
    per_row = {
        name: values[order] for name, values in problem.per_row.items() if values is not None
    }
    if "qid" in per_row:  # the order within a query breaks its ties, so only whole queries move
        order = np.argsort(-problem.per_row["qid"], kind="stable")
        per_row = {"label": problem.per_row["label"][order], "qid": -problem.per_row["qid"][order]}
        per_row["qid"] -= per_row["qid"][0]
    shuffled = replace(problem, x=problem.x[order], per_row=per_row)
    assert shuffled.model(subsample=1) == problem.model(subsample=1)


def test_float32_gives_the_model_of_the_same_values_in_float64():
    problem = large_problem({})
    narrow = problem.x.astype(np.float32)
    assert replace(problem, x=narrow).model() == replace(problem, x=narrow.astype(float)).model()


@pytest.mark.parametrize("exponent", [-300, -40, -1, 3, 40, 300])
@pytest.mark.parametrize("signal", ["smooth", "steps", "huge mean"])
def test_scaling_labels_by_a_power_of_two_scales_the_predictions(signal, exponent):
    rng = np.random.default_rng(0)
    x = problems.make_columns(rng, 2000, ["ties", "some missing"])
    y, scale = problems.make_signal(rng, x, signal), 2.0**exponent
    plain, scaled = (
        Problem(x, {"label": v}, {}, rounds=10).train().predict(x) for v in (y, y * scale)
    )
    assert len(np.unique(plain)) > 3
    np.testing.assert_array_equal(scaled, plain * scale)


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "reg:absoluteerror", "subsample": 0.7},
        {"objective": "rank:pairwise", "num_parallel_tree": 2},
    ],
    ids=["refitted leaves", "queries"],
)
def test_a_table_so_large_that_its_rows_change_seats_grows_the_enumerated_trees(params):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((140_000, 32), dtype=np.float32)
    y = np.digitize(x[:, 0] * x[:, 1] + x[:, 2] + rng.standard_normal(len(x)), [-1, 0, 1])
    qid = np.arange(len(x)) // 10 if "rank" in params["objective"] else None
    models = [
        egb.train(
            params | {"max_depth": 3, "split_search": search},
            egb.DMatrix(x, y, qid=qid, copy=False),
            3,
        ).save_raw()
        for search in SEARCHES
    ]
    assert models[0] == models[1]
