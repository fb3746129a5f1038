"""`auto_train`: what it holds fixed, how it cuts folds, and what its one booster can do."""

import json
import time

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, ShuffleSplit, TimeSeriesSplit

import exactgbm as egb
from exactgbm._auto.folds import fold_rows
from exactgbm._data.targets import Targets
from portable_cases import TASKS
from samples import classes, matrix, regression, squared_error

QUICK = {"effort": 0.3}
pytestmark = pytest.mark.filterwarnings("ignore:no tree split")


def fitted(params, dtrain, **options):
    report = {}
    return egb.auto_train(params, dtrain, report=report, **QUICK | options), report


def rmse(predictions, labels):
    return np.sqrt(np.mean((predictions - labels) ** 2))


def customers(rows, seed=0, levels=1500, spread=1.0):
    """Each customer has an effect of their own, and the sizes of customers vary widely."""
    effects = spread * np.random.default_rng(9).normal(size=levels)
    random = np.random.default_rng(seed)
    who, size = (levels * random.random(rows) ** 2).astype(int), random.normal(size=rows)
    table = pd.DataFrame({"size": size, "customer": np.char.add("c", who.astype(str))})
    return table, np.sin(2 * size) + effects[who] + random.normal(size=rows)


def test_it_beats_the_defaults_and_reports_an_honest_score():
    booster, report = fitted({}, matrix(1500), effort=1)
    x, y = regression(6000, seed=1)
    loss = rmse(booster.predict(x), y)
    assert loss < 0.95 * rmse(egb.train({}, matrix(1500), 100).predict(x), y)
    assert report["metric"] == "rmse"
    assert report["score"] == pytest.approx(rmse(report["predictions"], regression(1500)[1]))
    assert report["score"] == pytest.approx(loss, rel=0.06)
    assert sum(its["share"] for its in report["chosen"]) == pytest.approx(1)
    assert json.loads(booster.attr("auto"))["chosen"] == report["chosen"]


def test_the_model_is_the_mixture_of_ordinary_trainings_that_it_reports():
    dtrain = matrix(400)
    booster, report = fitted({"alpha": 0.5}, dtrain)
    total = 0
    for its in report["chosen"]:
        own = egb.train(its["params"] | {"alpha": 0.5}, dtrain, its["rounds"])
        assert egb.audit(own, dtrain).max_regret == 0
        total += its["share"] * own.predict(dtrain)
    assert len(report["chosen"]) > 1
    assert_allclose(booster.predict(dtrain), total, atol=1e-12)
    with pytest.raises(ValueError, match="nor can a mixture"):
        egb.audit(booster, dtrain)


@pytest.mark.parametrize("rows", [300, 30_000], ids=["screened-on-all-folds", "on-one"])
def test_threads_do_not_change_the_bytes(rows):
    dtrain = egb.DMatrix(*customers(rows))
    (one, report), (many, _) = (fitted({"nthread": threads}, dtrain) for threads in (1, 5))
    assert one.save_raw() == many.save_raw()
    assert np.isfinite(report["predictions"]).all()


@pytest.mark.parametrize("objective", TASKS)
def test_any_objective(objective):
    x, grades = classes(3, 300)
    params, info = {"objective": objective}, {"label": grades + 1.0}
    if objective.startswith("multi"):
        params["num_class"], info["label"] = 3, grades
    elif objective.startswith(("binary", "rank", "reg:logistic")):
        info = {"label": grades > 0} | ({"group": [10] * 30} if "rank" in objective else {})
    elif objective == "survival:aft":
        info = {"label_lower_bound": grades + 1.0, "label_upper_bound": grades + 1.5}
    elif objective == "reg:quantileerror":
        params["quantile_alpha"] = [0.3, 0.7]
    elif objective == "reg:expectileerror":
        params["expectile_alpha"] = 0.7
    booster, report = fitted(params, egb.DMatrix(x, **info))
    margins = booster.predict(x, output_margin=True, strict_shape=True)[:, -1]
    assert abs(np.corrcoef(margins, grades)[0, 1]) > 0.4
    assert report["predictions"].shape == booster.predict(x).shape
    assert egb.Booster(model_file=booster.save_raw()).save_raw() == booster.save_raw()


def test_given_parameters_are_held_fixed():
    params = {"learning_rate": 0.4, "max_depth": 3, "monotone_constraints": [-1], "lambda": 7}
    booster, report = fitted(params, matrix(), num_boost_round=6)
    for stage in json.loads(booster.save_raw())["training"]:
        assert [stage["params"][name] for name in ("eta", "max_depth", "lambda")] == [0.4, 3, 7]
    assert {its["rounds"] for its in report["chosen"]} == {6}
    line = np.column_stack([np.linspace(-3, 3, 50), np.ones((50, 3))])
    assert np.all(np.diff(booster.predict(line)) <= 0)
    assert fitted({"eval_metric": ["rmse", "mae"]}, matrix())[1]["metric"] == "mae"


def test_a_score_is_maximised():
    x, y = classes(2, 600)
    _, report = fitted({"objective": "binary:logistic", "eval_metric": "auc"}, egb.DMatrix(x, y))
    assert report["score"] > 0.72


def test_weights_margins_sparse_input_and_a_custom_objective():
    x, y = regression(300)
    weight = np.arange(300) % 3
    booster, report = fitted({}, egb.DMatrix(x, y, weight=weight))
    kept = weight > 0
    assert (
        booster.save_raw()
        == fitted({}, egb.DMatrix(x[kept], y[kept], weight=weight[kept]))[0].save_raw()
    )
    assert_array_equal(np.isnan(report["predictions"]), ~kept)
    assert fitted({}, egb.DMatrix(x, y, weight=np.full(300, 1 / 300)))[1]["score"] < 0.9 * y.std()
    offset = 100.0 * weight
    assert fitted({}, egb.DMatrix(x, y + offset, base_margin=offset))[1]["score"] < 0.9 * y.std()
    assert fitted({}, egb.DMatrix(x, y), obj=squared_error)[1]["score"] < 0.9 * y.std()
    x = np.nan_to_num(x)
    assert (
        fitted({}, egb.DMatrix(scipy.sparse.csr_array(x), y))[0].save_raw()
        == fitted({}, egb.DMatrix(x, y))[0].save_raw()
    )


def test_folds_respect_classes_groups_and_queries():
    labels, groups = np.repeat([0.0, 1, 2], [89, 10, 1]), np.arange(100) % 17
    for _, held in fold_rows(Targets(100, labels[None]), None, None, 0):
        assert (len(held), np.count_nonzero(labels[held] == 1)) in {(20, 1), (20, 2), (20, 3)}
    queries = Targets(100, labels[None]).updated(group=[10] * 10)
    for targets, cv, given, units in [
        (Targets(100, labels[None]), 4, groups.astype(str), groups),
        (Targets(100, labels[None]), GroupKFold(4), groups, groups),
        (queries, 4, None, np.arange(100) // 10),
    ]:
        pairs = fold_rows(targets, cv, given, 0)
        assert sorted(np.concatenate([held for _, held in pairs])) == list(range(100))
        assert not any(set(units[kept]) & set(units[held]) for kept, held in pairs)
    with pytest.raises(ValueError, match="all the rows of a query"):
        fold_rows(queries, 4, groups, 0)


def test_splitters_may_omit_and_repeat_rows():
    _, report = fitted({}, matrix(), cv=TimeSeriesSplit(3))
    assert_array_equal(np.isnan(report["predictions"]), np.arange(200) < 50)
    _, report = fitted({}, matrix(), cv=ShuffleSplit(6, test_size=0.6, random_state=0))
    assert np.nanmax(np.abs(report["predictions"])) < 4


def test_many_levels_are_learnt_and_do_not_leak():
    x, y = customers(12_000)
    booster, report = fitted({}, egb.DMatrix(x, y), effort=1)
    new_x, new_y = customers(12_000, seed=1)
    assert report["chosen"][0]["level_effects"] == ["customer"]
    # Knowing the true curve and variances would give 1.057, and ignoring customers 1.41.
    assert rmse(booster.predict(new_x), new_y) < 1.075
    x, y = customers(12_000, spread=0)
    booster, report = fitted({}, egb.DMatrix(x, y))
    assert 0.99 < report["score"] < 1.02
    assert rmse(booster.predict(x), y) > 0.97


@pytest.mark.filterwarnings("ignore")
def test_the_result_is_an_ordinary_booster():
    x, y = customers(2000, levels=200)
    x["size"] = x["size"].astype(np.float32)
    booster, _ = fitted(
        {"objective": "multi:softprob", "num_class": 3}, egb.DMatrix(x, np.digitize(y, [-1, 1]))
    )
    expected, margins = booster.predict(x), booster.predict(x, output_margin=True)
    assert_array_equal(booster.predict_row(x.iloc[0].to_dict()), expected[0])
    assert_allclose(
        booster.predict(x[:20], pred_contribs=True).sum(axis=2), margins[:20], atol=1e-9
    )
    theirs = xgboost.Booster(model_file=booster.save_raw("xgboost"))
    assert_allclose(theirs.inplace_predict(x.astype({"customer": "category"})), expected, atol=1e-5)
    session = onnxruntime.InferenceSession(bytes(booster.save_raw("onnx")))
    inputs = {
        "size": x[["size"]].to_numpy(np.float64),
        "customer": x[["customer"]].to_numpy(object),
    }
    assert_allclose(session.run(["prediction"], inputs)[0], expected, atol=1e-12)
    assert_array_equal(
        *(booster.predict_row({"size": 0, "customer": its}) for its in ("new", None))
    )
    further = egb.train({}, egb.DMatrix(x, np.digitize(y, [-1, 1])), 1, xgb_model=booster)
    assert further.num_boosted_rounds() == booster.num_boosted_rounds() + 1


def test_a_time_limit_leaves_a_usable_model(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    x, y = regression(1000)
    booster, report = fitted({}, egb.DMatrix(x, y), effort=1, time_limit=8)
    assert next(ticks) < 25
    assert [its["refitted"] for its in report["chosen"]] == [False]
    assert rmse(booster.predict(x), y) < 0.85 * y.std()


def test_progress(capsys):
    fitted({}, matrix(), progress=True)
    assert "21/21" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "cv must be"),
        ({"effort": 0}, "effort must be"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"groups": [1] * 200}, "only 1 group"),
        ({"groups": [1, 2]}, "groups has 2 rows"),
        ({"cv": [(np.arange(5), [])]}, "fold 0 of cv lacks"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        fitted({}, matrix(), **options)


def test_a_bad_label_is_named_by_its_own_row():
    labels = np.where(np.arange(200) == 150, 2, 0)
    with pytest.raises(ValueError, match="row 150 has 2"):
        fitted({"objective": "binary:logistic"}, egb.DMatrix(regression()[0], labels))


def test_few_given_rounds_still_get_level_effects_unless_the_feature_has_no_weight():
    random = np.random.default_rng(0)
    ids = random.integers(0, 400, 4000)
    x = pd.DataFrame({"x": random.normal(size=4000), "id": pd.Categorical(ids)})
    data = egb.DMatrix(x, x["x"] + random.normal(size=400)[ids])
    booster, report = fitted({"eta": 0.1}, data, num_boost_round=10)
    assert booster.num_boosted_rounds() > 10 * len(report["chosen"])
    booster, report = fitted({"feature_weights": [1, 0]}, data)
    assert report["chosen"][0]["level_effects"] == [] and "id" not in booster.get_score()


def test_what_would_flatter_or_misjudge_the_folds_is_named():
    with pytest.raises(ValueError, match="fold 0 of cv tests on rows that it also trains on"):
        fitted({}, matrix(), cv=[(np.arange(100), np.arange(90, 120))])
    with pytest.warns(UserWarning, match="give the objective that has the same link"):
        fitted({}, matrix(), obj=squared_error)
