"""The estimators inside scikit-learn's and Optuna's machinery."""

import numpy as np
import optuna
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import partial_dependence
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import exactgbm as egb
from samples import classes, frame, regression


def test_a_pipeline_passes_strings_through():
    x, y = frame()
    scale = make_column_transformer((StandardScaler(), ["size"]), remainder="passthrough")
    pipeline = make_pipeline(scale.set_output(transform="pandas"), egb.XGBRegressor(n_estimators=9))
    alone = egb.XGBRegressor(n_estimators=9).fit(x, y)
    np.testing.assert_array_equal(pipeline.fit(x, y).predict(x), alone.predict(x))
    assert "n_estimators" in pipeline._repr_html_()


def test_a_grid_search_in_two_processes_scores_as_in_one():
    x, y = frame(300)
    labels = np.where(y > np.median(y), "high", "low")
    grid = {"max_depth": [1, 3], "lambda": [1, 100]}
    one, two = (
        GridSearchCV(
            egb.ExactGBMClassifier(n_estimators=10),
            grid,
            scoring="neg_log_loss",
            cv=2,
            n_jobs=jobs,
            error_score="raise",
        ).fit(x, labels)
        for jobs in (1, 2)
    )
    assert (
        two.cv_results_["mean_test_score"].tolist() == one.cv_results_["mean_test_score"].tolist()
    )
    assert two.best_params_ == {"max_depth": 3, "lambda": 1}


def test_a_ranker_is_cross_validated_by_its_qid_column():
    x, y = classes(4, rows=400)
    table = pd.DataFrame(x).assign(qid=np.arange(400) // 20)
    untrained, trained = (
        cross_val_score(
            egb.ExactGBMRanker(n_estimators=rounds), table, y, groups=table["qid"], cv=GroupKFold(2)
        )
        for rounds in (0, 10)
    )
    assert trained.min() > untrained.max()


@pytest.mark.parametrize("count", [2, 3])
def test_calibration_improves_an_overfitted_classifier(count):
    model = egb.ExactGBMClassifier(n_estimators=30, learning_rate=1)
    (x, y), (held_out, truth) = classes(count), classes(count, seed=1)
    calibrated = CalibratedClassifierCV(model, cv=2).fit(x, y)
    before, after = (its.predict_proba(held_out) for its in (model.fit(x, y), calibrated))
    assert log_loss(truth, after) < log_loss(truth, before)


def test_partial_dependence_finds_the_effect_of_a_category():
    x, y = frame(400)
    model = egb.ExactGBMRegressor(n_estimators=30).fit(x, y)
    result = partial_dependence(model, x, ["town"], categorical_features=["town"])
    effect = dict(zip(result["grid_values"][0], result["average"][0], strict=True))
    assert effect["東京"] - effect["Oslo"] == pytest.approx(3, abs=0.1)


def test_an_optuna_study_tunes_and_prunes():
    class Report(egb.callback.TrainingCallback):
        def __init__(self, trial):
            self.trial = trial

        def after_iteration(self, model, epoch, evals_log):
            self.trial.report(evals_log["validation_0"]["rmse"][-1], epoch)
            if self.trial.should_prune():
                raise optuna.TrialPruned

    def fitted(params, callbacks=None):
        model = egb.XGBRegressor(**params, early_stopping_rounds=3, callbacks=callbacks)
        return model.fit(*regression(), eval_set=[regression(seed=1)], verbose=False)

    def objective(trial):
        trial.suggest_int("max_depth", 1, 6)
        trial.suggest_float("lambda", 0.1, 1000, log=True)
        return fitted(trial.params, [Report(trial)]).best_score

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.optimize(objective, n_trials=12)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "PRUNED"}
    assert fitted(study.best_params).best_score == study.best_value


@pytest.mark.parametrize("count", [2, 3])
def test_a_classifier_loads_the_file_of_xgboosts(count, tmp_path):
    x, y = classes(count)
    theirs = xgboost.XGBClassifier(n_estimators=30, early_stopping_rounds=2, n_jobs=1)
    theirs.fit(x, y, eval_set=[classes(count, seed=1)], verbose=False)
    theirs.save_model(tmp_path / "model.ubj")
    ours = egb.XGBClassifier()
    ours.load_model(tmp_path / "model.ubj")
    assert ours.best_iteration == theirs.best_iteration
    np.testing.assert_array_equal(ours.predict(x), theirs.predict(x))
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)
