"""Compiles the examples of docs/cython.md against the importable package, as a user would."""

import importlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import exactgbm as egb
from exactgbm.cython_api import Scorer

PAGE = Path(__file__).parents[3] / "docs" / "cython.md"

MORE_OBJECTIVES = """
cdef int first_cells(const ObjectiveBatch* batch, void* count) noexcept nogil:
    cdef Py_ssize_t cell
    for cell in range(min(<Py_ssize_t>count, batch.rows * batch.outputs)):
        batch.g[cell] = batch.margins[cell] - batch.labels[cell]
        batch.h[cell] = 1
    return 0

def squared_error_of_first(Py_ssize_t cells):
    return make_objective(first_cells, <void*>cells, None)

def null_objective():
    return make_objective(NULL, NULL, None)
"""

RNG = np.random.default_rng(0)
X = np.where(RNG.random((300, 4)) < 0.1, np.nan, RNG.normal(size=(300, 4)))
Y = np.nansum(X[:, :2], axis=1)


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cython")
    examples = re.findall(r"```cython\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    (folder / "serving.pyx").write_text("\n".join([*examples, MORE_OBJECTIVES]))
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-i", "serving.pyx"]
    subprocess.run(command, cwd=folder, env={**os.environ, "CFLAGS": "-O0"}, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("serving")


@pytest.mark.parametrize("options", [{}, {"output_margin": True}, {"iteration_range": (2, 5)}])
@pytest.mark.parametrize(
    "params", [{"objective": "binary:logistic"}, {"objective": "multi:softprob", "num_class": 3}]
)
def test_compiled_code_scores_like_predict(serving, params, options):
    booster = egb.train(params, egb.DMatrix(X, label=Y > 0), 8)
    expected = booster.predict(X, strict_shape=True, **options)
    scorer = Scorer(booster, **options)
    booster.update(egb.DMatrix(X, label=Y < 0))
    del booster
    with ThreadPoolExecutor(8) as pool:
        for scores in pool.map(serving.score_rows, [scorer] * 8, [X] * 8):
            assert_array_equal(scores, expected)


def test_categories_are_scored_once_encoded(serving):
    frame = pd.DataFrame({"town": ["é", "ü", "a"] * 100, "size": Y})
    booster = egb.train({}, egb.DMatrix(frame, label=np.tile([0, 9, 3], 100) + Y), 5)
    scorer = Scorer(booster)
    rows = np.array([scorer.encode(row) for row in frame.to_dict("records")])
    assert_array_equal(serving.score_rows(scorer, rows)[:, 0], booster.predict(frame))


def test_a_scorer_needs_a_trained_booster():
    with pytest.raises(TypeError, match="takes a Booster"):
        Scorer("model.json")
    with pytest.raises(ValueError, match="no model yet"):
        Scorer(egb.Booster())


@pytest.mark.parametrize("weight", [None, RNG.integers(3, size=300)])
def test_a_compiled_objective_trains_like_its_python_twin(serving, weight):
    def twin(margins, _):
        scale = np.where(margins > Y, 3.0, 1.0) * (1 if weight is None else weight)
        return scale * (margins - Y), scale

    dtrain = egb.DMatrix(X, label=Y, weight=weight)
    compiled = egb.train({}, dtrain, 5, obj=serving.asymmetric_error(3.0))
    assert compiled.save_raw() == egb.train({}, dtrain, 5, obj=twin).save_raw()


def test_several_outputs_are_in_c_order(serving):
    labels = np.column_stack([Y, Y**2])
    dtrain = egb.DMatrix(X, label=labels)
    compiled = egb.train({}, dtrain, 3, obj=serving.squared_error_of_first(labels.size))
    twin = egb.train({}, dtrain, 3, obj=lambda m, _: (m - labels, np.ones_like(m)))
    assert compiled.save_raw() == twin.save_raw()


def test_a_failing_objective_raises(serving):
    dtrain = egb.DMatrix(X, label=Y)
    with pytest.raises(RuntimeError, match="status 1"):
        egb.train({}, egb.DMatrix(X), obj=serving.asymmetric_error(3.0))
    with pytest.raises(ValueError, match="row 299"):
        egb.train({}, dtrain, obj=serving.squared_error_of_first(299))
    with pytest.raises(ValueError, match="NULL"):
        egb.train({}, dtrain, obj=serving.null_objective())
    with pytest.raises(ValueError, match="do not fit 300 rows"):
        serving.asymmetric_error(3.0)(np.zeros(301), dtrain)
