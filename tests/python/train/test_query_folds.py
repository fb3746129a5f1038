"""`cv` keeps queries whole."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

import exactgbm as egb

RNG = np.random.default_rng(0)
DATA = egb.DMatrix(RNG.normal(size=(120, 2)), RNG.integers(3, size=120), group=[10] * 12)
ROWS = np.arange(120)


def scores(folds):
    return egb.cv({"objective": "rank:ndcg", "nthread": 1}, DATA, 2, folds=folds, as_pandas=False)


@pytest.mark.parametrize(
    "folds",
    [
        KFold(3, shuffle=True, random_state=0),
        KFold(5),
        StratifiedKFold(3),
        [(ROWS[:65], ROWS[65:])],
        [(ROWS[:60], ROWS[60:]), (ROWS[60:], list(range(59)))],
        [(ROWS % 2 == 0, ROWS % 2 == 1)],
        [(ROWS[:60], [-1] * 10)],
    ],
)
def test_folds_that_cut_a_query_are_refused(folds):
    with pytest.raises(ValueError, match=r"fold \d cuts query group \d+ apart"):
        scores(folds)


def test_whole_queries_may_be_given_in_any_way():
    expected = scores([(ROWS[60:], ROWS[:60]), (ROWS[:60], ROWS[60:])])
    interleaved = ROWS[:60].reshape(6, 10).T.ravel()
    assert scores(KFold(2)) == expected
    assert scores([(ROWS >= 60, interleaved), (interleaved, ROWS[:60] - 60)]) == expected
    assert scores(GroupKFold(2)).keys() == expected.keys()
