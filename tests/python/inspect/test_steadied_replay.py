"""A replay finds the g and h that each round was grown on, steadied or plain."""

from pathlib import Path

import numpy as np
import pytest

import exactgbm as egb
from learning_problems import LABELS, REGRESSIONS, name_of, smooth_signal, targets
from portable_cases import TASKS, matrix

FORMAT_1 = Path(__file__).parents[1] / "format_1"


@pytest.mark.parametrize("objective", [its for its in TASKS if its != "reg:expectileerror"])
def test_a_model_of_the_first_release_has_no_regret_even_when_continued(objective):
    booster = egb.Booster(model_file=FORMAT_1 / f"{objective.replace(':', '-')}.json")
    data = matrix(objective, 200)
    assert egb.audit(booster, data).max_regret == 0
    continued = egb.train({"subsample": 0.7}, data, 2, xgb_model=booster)
    assert egb.audit(continued, data).max_regret == 0


@pytest.mark.parametrize("params", REGRESSIONS, ids=name_of)
@pytest.mark.parametrize("kind", ["near 1e-3", "near 1e5", "tied"])
def test_audit_and_trace_hold_at_every_scale(params, kind):
    x, signal = smooth_signal(300, 0)
    data = egb.DMatrix(x, **targets(params, LABELS[kind](signal)))
    booster = egb.train(params | {"max_depth": 2, "eta": 0.05, "nthread": 1}, data, 3)
    assert egb.audit(booster, data).max_regret == 0
    trace = booster.objective_trace(data)
    np.testing.assert_allclose(-np.diff(trace.objective), trace.actual_drop[1:], rtol=1e-6)
    if params["objective"] not in ("reg:absoluteerror", "reg:quantileerror"):  # those are smoothed
        np.testing.assert_allclose(trace.predicted_drop, trace.actual_drop, rtol=0.1)
