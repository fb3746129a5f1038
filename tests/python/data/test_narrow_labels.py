"""Labels are held as float32 where that loses nothing, and nothing else shows it."""

from dataclasses import replace

import numpy as np
import pytest

import exactgbm as egb
from exactgbm._api.dmatrix import dataset_of
from samples import regression

X, Y = regression(1500)
CLASSES = np.digitize(Y, np.quantile(Y, [0.3, 0.6]))


@pytest.mark.parametrize(
    ("last", "held"),
    [(0.5, np.float32), (0.1, np.float64), (2**24 + 1, np.float64), (1e300, np.float64)],
)
def test_labels_come_back_whole(last, held):
    data = egb.DMatrix(X[:3], [0, 1, last])
    assert dataset_of(data).targets.label.dtype == held
    assert data.get_label().dtype == np.float64
    assert data.get_label().tolist() == [0, 1, last]


@pytest.mark.parametrize(
    ("params", "label"),
    [
        ({"eval_metric": ["rmse", "mae"]}, np.column_stack([Y, -Y]).astype(np.float32)),
        ({"objective": "reg:absoluteerror"}, Y.astype(np.float32)),
        ({"objective": "count:poisson"}, CLASSES),
        ({"objective": "binary:logistic", "eval_metric": ["auc", "logloss"]}, CLASSES > 0),
        ({"objective": "multi:softprob", "num_class": 3}, CLASSES),
        ({"objective": "rank:ndcg"}, CLASSES),
        ({"objective": "survival:cox"}, CLASSES + 1),
    ],
)
def test_narrow_labels_give_the_model_and_scores_of_wide_ones(params, label):
    group = [50] * 30 if params.get("objective") == "rank:ndcg" else None
    narrow, wide = (egb.DMatrix(X, label, group=group) for _ in range(2))
    targets = dataset_of(wide).targets
    assert targets.label.dtype == np.float32
    dataset_of(wide).targets = replace(targets, label=targets.wide_label)
    results = []
    for data in (narrow, wide):
        scores = {}
        booster = egb.train(params, data, 3, [(data, "a")], evals_result=scores, verbose_eval=False)
        results.append((booster.save_raw(), scores))
    assert results[0] == results[1]
