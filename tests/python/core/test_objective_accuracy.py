"""Trained with the same parameters, every objective does as well as XGBoost's on unseen rows."""

from dataclasses import replace

import numpy as np
import pytest
import xgboost

import exactgbm
from exactgbm import _core
from objective_cases import CASES, draw, draw_labels, skip_unless_xgboost_has

TRAINING_ROWS, HELD_OUT_ROWS, ROUNDS = 1500, 4000, 25


def table(case, rows, seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, 4)).astype(np.float32)
    signal = features[:, : case.columns].T + np.sin(2 * features[:, 3]) * (features[:, 1] > 0)
    labels = draw_labels(case.labels, signal.astype(float), random)
    return features, replace(draw(case, rows, weighted=False), label=labels)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_held_out_loss_is_within_two_percent_of_xgboosts(case):
    skip_unless_xgboost_has(case)
    features, training = table(case, TRAINING_ROWS, 1)
    unseen_features, held_out = table(case, HELD_OUT_ROWS, 2)
    # XGBoost's exact method does not refit leaves.
    method = "hist" if case.objective(training).refits_leaves else "exact"
    params = {"objective": case.name, "tree_method": method, "max_depth": 3, "nthread": 1}
    metric = case.metric(_core.default_metric(case.name, case.params), held_out)

    def loss(library):
        data = library.DMatrix(features, **training.xgboost_arguments())
        booster = library.train(params | case.params, data, ROUNDS)
        margins = booster.predict(library.DMatrix(unseen_features), output_margin=True)
        margins = np.ascontiguousarray(margins.reshape(HELD_OUT_ROWS, -1).T, float)
        score = metric.evaluate(margins, _core.Context(1))
        return 1 - score if case.ranks else score

    ours, theirs = loss(exactgbm), loss(xgboost)
    assert ours <= theirs + 0.02 * abs(theirs)
