"""Early stopping finds a function's direction by trying it, whatever it is called."""

import functools

import numpy as np
import pytest
from sklearn import metrics

import exactgbm as egb
from exactgbm.callback import EarlyStopping, TrainingCallback

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3))
Y = X[:, 0] + 0.5 * X[:, 1] + 0.5 * RNG.normal(size=600)
RARE, CLASSES, TIMES = (Y > 1.3) * 1.0, np.digitize(Y, [-0.5, 0.5]), np.exp(Y)
BASE = {"max_depth": 2, "eta": 0.1, "nthread": 1}


def named(name, function):
    def metric(y, predictions):
        return function(y, predictions)

    metric.__name__ = name
    return metric


def fit(estimator, y, metric, **stopping):
    model = estimator(n_estimators=12, max_depth=2, n_jobs=1, eval_metric=metric, **stopping)
    model.fit(X[:400], y[:400], eval_set=[(X[400:], y[400:])], verbose=False)
    return model.best_iteration, list(model.evals_result()["validation_0"].values())[-1]


@pytest.mark.parametrize(
    ("estimator", "y", "metric", "best"),
    [
        (egb.XGBClassifier, Y > 0, named("brier_score", metrics.brier_score_loss), np.argmin),
        (egb.XGBRegressor, Y, named("rmse_score", metrics.root_mean_squared_error), np.argmin),
        (egb.XGBRegressor, Y, named("prediction_error", metrics.mean_absolute_error), np.argmin),
        (egb.XGBRegressor, Y, named("mae", metrics.r2_score), np.argmax),
        (egb.XGBRegressor, Y, metrics.r2_score, np.argmax),
        (egb.XGBRegressor, Y, lambda y, p: -np.abs(y - p).mean(), np.argmax),
        (egb.XGBRegressor, Y, functools.partial(metrics.d2_pinball_score, alpha=0.5), np.argmax),
    ],
)
def test_an_estimator_stops_at_its_functions_best_round(estimator, y, metric, best):
    found, scores = fit(estimator, y, metric, early_stopping_rounds=3)
    assert found == best(scores) > 0
    assert fit(estimator, y, metric, callbacks=[EarlyStopping(3)]) == (found, scores)


def halves(y, **info):
    parts = slice(400), slice(400, None)
    bounds = ("label_lower_bound", "label_upper_bound") if info.pop("bounds", False) else ("label",)
    sets = [egb.DMatrix(X[rows], **dict.fromkeys(bounds, y[rows])) for rows in parts]
    for its in sets if info else ():
        its.set_group([10] * (its.num_row() // 10))
    return sets


def logistic(margins, data):
    chances = 1 / (1 + np.exp(-margins))
    return chances - data.get_label(), chances * (1 - chances)


def coverage_error(y, p):
    return abs(np.mean(y <= p) - 0.1)


QUANTILE = {"objective": "reg:quantileerror"}
LOSSES = {
    "rare class": (
        {"objective": "binary:logistic"},
        halves(RARE),
        lambda y, p: 1 - metrics.f1_score(y, p > 0.5),
    ),
    "probabilities": (
        {"objective": "multi:softprob", "num_class": 3},
        halves(CLASSES),
        lambda y, p: np.mean(p.argmax(axis=1) != y),
    ),
    "classes": (
        {"objective": "multi:softmax", "num_class": 3},
        halves(CLASSES),
        lambda y, p: np.mean(p != y),
    ),
    "counts": (
        {"objective": "count:poisson"},
        halves(np.floor(TIMES)),
        metrics.mean_poisson_deviance,
    ),
    "bias": ({}, halves(Y), lambda y, p: abs(p.mean() - y.mean())),
    "no extremes": ({}, halves(Y), lambda y, p: np.mean((y - p) ** 2) + 0 / (2 - p).clip(0).min()),
    "targets": ({}, halves(np.c_[Y, -Y]), metrics.mean_squared_error),
    "coverage": (QUANTILE | {"quantile_alpha": 0.1}, halves(Y), coverage_error),
    "interval": (
        QUANTILE | {"quantile_alpha": [0.1, 0.9]},
        halves(Y),
        lambda y, p: np.mean((y < p[:, 0]) | (y > p[:, 1])),
    ),
    "hazard": (
        {"objective": "survival:cox"},
        halves(TIMES),
        lambda y, p: np.cov(y, np.log(p))[0, 1],
    ),
    "bounds": (
        {"objective": "survival:aft"},
        halves(TIMES, bounds=True),
        lambda y, p: np.abs(np.log(p) - Y[400:]).mean(),
    ),
    "queries": (
        {"objective": "rank:ndcg"},
        halves(CLASSES, queries=True),
        lambda y, p: -metrics.ndcg_score(y.reshape(-1, 10), p.reshape(-1, 10)),
    ),
    "margins": ({"obj": logistic}, halves(RARE), lambda y, p: np.mean((p > 0) != y)),
}


@pytest.mark.parametrize("case", LOSSES)
@pytest.mark.parametrize(("name", "sign"), [("auc", 1), ("logloss", -1)])
def test_train_finds_the_direction_under_any_objective(case, name, sign):
    params, (dtrain, dvalid), loss = LOSSES[case]
    params = BASE | params | {"disable_default_eval_metric": True}
    obj = params.pop("obj", None)

    def run(**options):
        def metric(predictions, data):
            return name, sign * loss(data.get_label(), predictions)

        options |= {"obj": obj, "custom_metric": metric, "verbose_eval": False}
        booster = egb.train(
            params, dtrain, 20, [(dvalid, "v")], early_stopping_rounds=20, **options
        )
        return booster.best_iteration

    assert run() == run(maximize=sign < 0) != run(maximize=sign > 0)


def r2(predictions, data):
    return "loss", metrics.r2_score(data.get_label(), predictions)


@pytest.mark.parametrize(
    "stopping", [{"early_stopping_rounds": 2}, {"callbacks": [EarlyStopping(2)]}]
)
def test_cv_finds_the_direction_unless_it_is_stated(stopping):
    options = {"custom_metric": r2, "as_pandas": False} | stopping
    assert len(egb.cv(BASE, egb.DMatrix(X, Y), 6, **options)["test-loss-mean"]) == 6
    assert len(egb.cv(BASE, egb.DMatrix(X, Y), 6, maximize=False, **options)["test-loss-mean"]) == 1


def test_a_function_that_shows_no_direction_is_asked_about():
    dtrain, dvalid = halves(Y)
    options = {"custom_metric": lambda p, _: ("auc", len(p)), "early_stopping_rounds": 2}
    with pytest.raises(ValueError, match=r"cannot tell whether a higher auc is better.*maximize="):
        egb.train(BASE, dtrain, 5, [(dvalid, "v")], **options)
    assert egb.train(BASE, dtrain, 5, [(dvalid, "v")], maximize=True, **options).best_iteration == 0


def test_margins_that_fall_as_the_labels_rise_are_asked_about():
    dtrain, dvalid = halves(Y)
    with pytest.raises(ValueError, match="cannot tell"):
        egb.train(
            BASE,
            dtrain,
            5,
            [(dvalid, "v")],
            obj=lambda margins, data: (margins + data.get_label(), np.ones_like(margins)),
            custom_metric=lambda p, data: ("loss", np.mean((p + data.get_label()) ** 2)),
            early_stopping_rounds=2,
        )


def test_a_guess_about_a_score_that_a_callback_logs_is_announced():
    class Log(TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            evals_log.setdefault("own", {}).setdefault("precision", []).append(epoch)

    with pytest.warns(UserWarning, match="can only guess that a higher precision is better"):
        booster = egb.train(BASE, halves(Y)[0], 4, callbacks=[Log(), EarlyStopping(2)])
    assert booster.best_iteration == 3
