"""Subclasses whose constructors pass keywords on."""

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import exactgbm as egb
from samples import regression


@pytest.mark.parametrize("parent", [egb.XGBRegressor, egb.XGBClassifier, egb.XGBRanker])
def test_a_subclass_has_its_parents_parameters(parent):
    class Child(parent):
        def __init__(self, *, foo=1, **kwargs):
            super().__init__(**kwargs)
            self.foo = foo

    class Grandchild(Child):
        def __init__(self, bar=0, **kwargs):
            super().__init__(**kwargs)
            self.bar = bar

    given = {"max_depth": 2, "n_estimators": 3, "eta": 0.5}
    expected = parent(**given).get_params() | {"foo": 7}
    assert clone(Child(foo=7, **given)).get_params() == expected
    changed = Grandchild(4, foo=7, **given).set_params(foo=8, max_depth=5)
    assert clone(changed).get_params() == expected | {"foo": 8, "bar": 4, "max_depth": 5}
    assert changed.max_depth == 5


def test_a_subclass_may_fix_a_parameter():
    class Stumps(egb.XGBRegressor):
        def __init__(self, **kwargs):
            super().__init__(max_depth=1, **kwargs)

    search = GridSearchCV(Stumps(n_estimators=3, n_jobs=1), {"learning_rate": [0.01, 0.5]}, cv=2)
    best = search.fit(*regression()).best_estimator_
    assert (best.max_depth, best.learning_rate) == (1, 0.5)
    assert [tree.count("leaf") for tree in best.get_booster().get_dump()] == [2, 2, 2]


def test_a_subclass_that_passes_nothing_on_has_only_its_own_parameters():
    class Closed(egb.XGBRegressor):
        def __init__(self, depth=1):
            super().__init__(max_depth=depth)
            self.depth = depth

    assert clone(Closed(3)).get_params() == {"depth": 3}
