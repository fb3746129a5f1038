"""Other people's tools, each the real package. docs/tools.md shows how they are used."""

import itertools
import math

import numpy as np
import onnxruntime
import optuna
import pandas as pd
import pytest
import shap
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import exactgbm as egb
from samples import classes, frame, regression

X, Y = regression(300)
X = X.astype(np.float32)
LABELS = np.digitize(Y, np.quantile(Y, [0.3, 0.7]))
pytestmark = pytest.mark.filterwarnings("ignore:this file needs XGBoost", "ignore:XGBoost reads")


@pytest.mark.parametrize("kind", ["XGBRegressor", "XGBClassifier", "XGBRanker"])
def test_to_xgboost_gives_the_real_objects(kind):
    ours = getattr(egb, kind)(n_estimators=3, max_depth=2).fit(
        X, LABELS, **({"qid": np.arange(300) // 10} if kind == "XGBRanker" else {})
    )
    theirs = ours.to_xgboost()
    assert type(theirs) is getattr(xgboost, kind) and theirs.max_depth == 2
    assert type(ours.get_booster().to_xgboost()) is xgboost.Booster
    assert_allclose(theirs.predict(X), ours.predict(X), atol=1e-5)


def test_shaps_tree_explainer():
    pytest.importorskip("shap", "0.50")
    model = egb.XGBRegressor(n_estimators=5).fit(X, Y)
    assert_allclose(
        shap.TreeExplainer(model.to_xgboost())(X).values, egb.explain(model, X).values, atol=1e-4
    )


# It converts no forest of several classes correctly, not even XGBoost's own.
@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        (egb.XGBClassifier, LABELS),
        (egb.XGBClassifier, LABELS > 0),
        (egb.XGBRFClassifier, LABELS > 0),
    ],
)
def test_onnxmltools(kind, labels):
    from onnxmltools import convert_xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    model = kind(n_estimators=4).fit(X, labels)
    graph = convert_xgboost(model.to_xgboost(), initial_types=[("x", FloatTensorType([None, 4]))])
    _, chances = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"x": X})
    assert_allclose(chances, model.predict_proba(X), atol=1e-5)


def test_dtreeviz():
    import dtreeviz

    table = pd.DataFrame(np.nan_to_num(X), columns=list("abcd"))
    model = egb.XGBRegressor(n_estimators=2, max_depth=2).fit(table, Y)
    tree = dtreeviz.model(
        model.to_xgboost(),
        table,
        pd.Series(Y),
        tree_index=1,
        feature_names=list(table),
        target_name="y",
    )
    leaves, counts = tree.shadow_tree.get_leaf_sample_counts()
    assert_array_equal([leaves, counts], np.unique(model.apply(table)[:, 1], return_counts=True))


def test_mlflow(tmp_path):
    import mlflow.pyfunc
    import mlflow.sklearn

    table, y = frame()
    model = egb.XGBRegressor(n_estimators=3).fit(table, y)
    mlflow.sklearn.save_model(
        model,
        tmp_path / "model",
        serialization_format="cloudpickle",
        pip_requirements=["scikit-learn"],
    )
    assert_array_equal(
        mlflow.pyfunc.load_model(tmp_path / "model").predict(table), model.predict(table)
    )


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_flaml(task):
    from flaml import AutoML
    from flaml.automl.model import XGBoostSklearnEstimator

    class Learner(XGBoostSklearnEstimator):
        def __init__(self, task="binary", **config):
            super().__init__(task, **config)
            self.estimator_class = egb.XGBRegressor if task == "regression" else egb.XGBClassifier

    table, y = frame(300)
    search = AutoML()
    search.add_learner("exactgbm", Learner)
    labels = y if task == "regression" else y > np.median(y)
    search.fit(
        table,
        pd.Series(labels),
        task=task,
        estimator_list=["exactgbm"],
        max_iter=4,
        time_budget=60,
        verbose=0,
        n_jobs=1,
    )
    assert isinstance(search.model.estimator, egb.XGBModel)
    assert np.corrcoef(search.predict(table).astype(float), labels)[0, 1] > 0.5


@pytest.mark.parametrize("dtype", ["category", "str"])
def test_mapie_on_a_frame_with_categories(dtype):
    from mapie.classification import CrossConformalClassifier, SplitConformalClassifier
    from mapie.regression import CrossConformalRegressor, SplitConformalRegressor

    x, y = regression(900)
    table = pd.DataFrame(
        {"a": x[:, 0], "town": pd.Series(np.where(x[:, 1] > 0, "Oslo", "Lima"), dtype=dtype)}
    )
    first, second, new = (slice(start, start + 300) for start in (0, 300, 600))
    regressor, classifier = egb.XGBRegressor(n_estimators=10), egb.XGBClassifier(n_estimators=10)
    for fitted in (
        SplitConformalRegressor(regressor, prefit=False)
        .fit(table[first], y[first])
        .conformalize(table[second], y[second]),
        CrossConformalRegressor(regressor).fit_conformalize(table[first], y[first]),
    ):
        low, high = fitted.predict_interval(table[new])[1][..., 0].T
        assert np.mean((low <= y[new]) & (y[new] <= high)) > 0.84
    labels = np.digitize(y, [-1, 1])
    for fitted in (
        SplitConformalClassifier(classifier, prefit=False)
        .fit(table[first], labels[first])
        .conformalize(table[second], labels[second]),
        CrossConformalClassifier(classifier).fit_conformalize(table[first], labels[first]),
    ):
        assert fitted.predict_set(table[new])[1][np.arange(300), labels[new]].mean() > 0.84


@pytest.mark.parametrize(
    ("key", "run"),
    [
        (
            "valid-rmse",
            lambda params, calls: egb.train(
                params, egb.DMatrix(X, Y), 5, [(egb.DMatrix(X, Y), "valid")], callbacks=calls
            ),
        ),
        ("test-rmse", lambda params, calls: egb.cv(params, egb.DMatrix(X, Y), 5, callbacks=calls)),
        (
            "validation_0-rmse",
            lambda params, calls: egb.XGBRegressor(n_estimators=5, callbacks=calls, **params).fit(
                X, Y, eval_set=[(X, Y)]
            ),
        ),
    ],
)
def test_optuna_prunes_a_poor_trial(key, run):
    def objective(trial):
        run({"eta": [0.5, 0.001][trial.number]}, [egb.callback.OptunaPruning(trial, key)])
        return 0

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    study.optimize(objective, n_trials=2)
    assert [(its.state.name, len(its.intermediate_values)) for its in study.trials] == [
        ("COMPLETE", 5),
        ("PRUNED", 1),
    ]
    with pytest.raises(ValueError, match=f"not among.*{key}"):
        run({}, [egb.callback.OptunaPruning(study.ask(), "rmse")])


def test_callbacks_of_any_base_class():
    class StopAtThree:
        def after_iteration(self, model, epoch, evals_log):
            return epoch == 2

    data, theirs = egb.DMatrix(X, Y), xgboost.callback
    assert egb.train({}, data, 9, callbacks=[StopAtThree()]).num_boosted_rounds() == 3
    first, second = (
        egb.train(
            {},
            data,
            50,
            [(egb.DMatrix(X, Y[::-1]), "v")],
            callbacks=[its.EarlyStopping(rounds=2), its.LearningRateScheduler([0.1] * 50)],
        )
        for its in (theirs, egb.callback)
    )
    assert (first.get_dump(), first.best_iteration) == (second.get_dump(), second.best_iteration)
    pruner = type(
        "XGBoostPruningCallback",
        (theirs.TrainingCallback,),
        {"__module__": "optuna_integration.xgboost"},
    )
    for callback, advice in [
        (pruner(), "OptunaPruning"),
        (theirs.EarlyStopping(rounds=2, save_best=True), "use exactgbm.callback"),
        (print, "after_iteration"),
    ]:
        with pytest.raises(TypeError, match=advice):
            egb.train({}, data, callbacks=[callback])


def shapley_by_definition(predict, row, background):
    features, values = len(row), 0
    for chosen in itertools.product([False, True], repeat=features):
        size, worth = sum(chosen), predict(np.where(chosen, row, background)).mean(axis=0)
        shares = [
            1 / (size * math.comb(features, size))
            if its
            else -1 / ((features - size) * math.comb(features, size))
            for its in chosen
        ]
        values = values + np.multiply.outer(shares, worth)
    return values


@pytest.mark.parametrize("count", [2, 3])
def test_values_against_a_background_are_shapleys(count):
    x, y = classes(count, 300)
    x[:, 1], x[::7, 0] = np.floor(x[:, 1] * 2), np.nan
    model = egb.XGBClassifier(
        n_estimators=4, feature_types=["q", "c", *"q" * (x.shape[1] - 2)], min_category_rows=0
    ).fit(x, y)
    found = egb.explain(model, x[:8], background=x[20:40])
    for row, values in zip(x[:8], found.values, strict=True):
        assert_allclose(
            values,
            shapley_by_definition(
                lambda rows: model.predict(rows, output_margin=True), row, x[20:40]
            ),
            atol=1e-12,
        )
    for background in (x[20:40], None):
        found = egb.explain(model, x, background=background, output="probability")
        expected = model.predict_proba(x)
        assert_allclose(
            found.values.sum(axis=1) + found.base_values,
            expected if count > 2 else expected[:, 1],
            atol=1e-6,
        )


def test_probabilities_are_explained_as_shap_does():
    pytest.importorskip("shap", "0.50")
    model = egb.XGBClassifier(n_estimators=5).fit(X, Y > 0)
    expected = shap.TreeExplainer(model.to_xgboost(), X[:30], model_output="probability")(X[40:60])
    assert_allclose(
        egb.explain(model, X[40:60], background=X[:30], output="probability").values,
        expected.values,
        atol=1e-5,
    )
    with pytest.raises(ValueError, match="predicts no probabilities"):
        egb.explain(egb.XGBRegressor(n_estimators=1).fit(X, Y), X, output="probability")


def test_shaps_plots_show_dates():
    table = pd.DataFrame({"day": pd.date_range("2024-03-01", periods=12), "size": 1.0})
    explanation = egb.explain(egb.XGBRegressor(n_estimators=2).fit(table, np.arange(12)), table)
    assert "2024-03-05" in {
        its.get_text()
        for its in shap.plots.scatter(explanation[:, "day"], show=False).get_xticklabels()
    }
    axes = shap.plots.waterfall(explanation[2], show=False)
    assert any(
        "2024-03-03 = day" in its.get_text()
        for ax in axes.figure.axes
        for its in ax.get_yticklabels()
    )


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["no", "yes", "東"])[LABELS],
        LABELS > 0,
        LABELS * 10,
        np.c_[Y > 0, Y > 1].astype(int),
    ],
)
def test_onnx_can_give_the_class(labels):
    model = egb.XGBClassifier(n_estimators=3).fit(X, labels)
    session = onnxruntime.InferenceSession(bytes(model.get_booster().save_raw("onnx-class")))
    assert_array_equal(session.run(["class"], {"input": X.astype(float)})[0], model.predict(X))


@pytest.mark.filterwarnings("ignore:.*categor")
def test_ubjson_holds_what_the_json_does(tmp_path):
    table = pd.DataFrame(
        {
            "a": np.where(Y > 1, np.nan, X[:, 0]),
            "town": pd.Categorical(np.array(["x", "yy", "z"])[LABELS]),
            "n": pd.Categorical(LABELS[::-1] * 10**6),
        }
    )
    booster = egb.train({}, egb.DMatrix(table, Y), 4)
    booster.save_model(path := tmp_path / "model.ubj", format="ubj")
    assert (
        xgboost.Booster(model_file=path).save_raw()
        == xgboost.Booster(model_file=booster.save_raw("xgboost")).save_raw()
    )
    assert_allclose(egb.Booster(model_file=path).predict(table), booster.predict(table), atol=1e-5)
