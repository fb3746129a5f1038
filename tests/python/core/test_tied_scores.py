"""No score depends on the order of rows whose predictions tie."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

import exactgbm as egb
from exactgbm import _core
from objective_cases import CASES, QUERY_ROWS, case_of, draw

CONTEXT = _core.Context(1)
RANKING = ["ndcg", "ndcg-", "ndcg@3", "ndcg@2-", "map", "map-", "map@3", "map@2-", "pre", "pre@3"]


def score(name, labels, margins, objective=None):
    metric = _core.Metric(name, objective, {}, len(labels), label=np.array([labels], float))
    return metric.evaluate(np.array([margins], float), CONTEXT)


@pytest.mark.parametrize("labels", [[1, 0, 0, 0], [0, 0, 0, 1]])
def test_four_tied_rows(labels):
    found = [score(name, labels, [0] * 4) for name in ("ndcg", "map", "pre@1")]
    assert found == pytest.approx([0.6404, 25 / 48, 0.25], abs=1e-4)


@pytest.mark.parametrize("name", RANKING)
@pytest.mark.parametrize("seed", range(8))
def test_ties_score_the_mean_over_their_orders(name, seed):
    random = np.random.default_rng(seed)
    labels, margins = (
        random.integers(4 if "ndcg" in name else 2, size=5),
        random.integers(3, size=5),
    )
    untied = [score(name, labels, margins + np.array(by) / 9) for by in permutations(range(5))]
    assert score(name, labels, margins) == pytest.approx(np.mean(untied), rel=1e-12)


@pytest.mark.parametrize(
    ("name", "case"),
    [
        *((_core.default_metric(case.name, case.params), case) for case in CASES),
        *((name, case_of("rank:map")) for name in (*RANKING, "auc", "aucpr")),
        *((name, replace(case_of("rank:pairwise"), labels="unit")) for name in ("auc", "ndcg")),
        *((name, case_of("reg:logistic")) for name in ("auc", "aucpr", "error")),
        *((name, case_of("multi:softprob")) for name in ("auc", "aucpr", "merror")),
    ],
    ids=str,
)
def test_shuffling_tied_rows_changes_no_bit(name, case):
    sample, random = draw(case, 400), np.random.default_rng(1)
    sample = replace(sample, margins=sample.margins.round())
    order = random.permutation(sample.rows)
    if case.ranks:
        order = random.permuted(np.arange(sample.rows).reshape(-1, QUERY_ROWS), axis=1).ravel()
    scores = {
        case.metric(name, its).evaluate(its.margins, CONTEXT)
        for its in (sample, sample.take(order))
    }
    assert len(scores) == 1


def queries(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(600, 4))
    return x, np.digitize(x.sum(axis=1) + random.normal(size=600), [0, 2]), np.arange(600) // 20


def test_validation_data_sorted_by_label_stops_where_shuffled_data_does():
    (x, y, qid), (new_x, new_y, _) = queries(0), queries(1)
    best = {
        egb.train(
            {"objective": "rank:ndcg", "max_depth": 1, "nthread": 1},
            egb.DMatrix(x, y, qid=qid),
            40,
            evals=[(egb.DMatrix(new_x[order], new_y[order], qid=qid), "valid")],
            early_stopping_rounds=5,
            verbose_eval=False,
        ).best_iteration
        for order in (np.arange(600), np.lexsort((-new_y, qid)))
    }
    assert len(best) == 1
    assert best.pop() > 5


@pytest.mark.parametrize(("step", "offset"), [(1.5, 0), (40, 0), (1e5, 7), (1, -1), (1e-3, 0)])
def test_the_default_metric_of_rank_pairwise_takes_any_labels(step, offset):
    x, y, qid = queries(0)
    y = step * y + offset
    ranker = egb.ExactGBMRanker(objective="rank:pairwise", n_estimators=20, n_jobs=1)
    ranker.fit(x, y, qid=qid, eval_set=[(x, y)], eval_qid=[qid])
    history = ranker.evals_result()["validation_0"]["ndcg@32"]
    assert 0 < history[0] < history[-1] <= 1 + 1e-15


@pytest.mark.parametrize("labels", [[0, 1.5, 0.2, 1.5], [40, 38, 0, 41], [-1, 0, 2, -3]], ids=str)
def test_other_labels_keep_the_exponential_gain(labels):
    margins, gains = [3, 1, 1, 0], 2.0 ** (np.array(labels) - min(*labels, 0)) - 1
    expected = ndcg_score([gains], [margins])
    assert score("ndcg", labels, margins, "rank:pairwise") == pytest.approx(expected, rel=1e-12)
