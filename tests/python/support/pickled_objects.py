"""Everything that a user may have pickled, and what each object can be seen to do.

The files in pickles_1/ were written by the first release, with this script, and never change:

    python tests/python/support/pickled_objects.py NEW_FOLDER
"""

import copy
import functools
import hashlib
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

import exactgbm as egb
from exactgbm import callback

FOLDER = Path(__file__).parents[1] / "pickles_1"
ROWS = np.arange(60)
# Integer arithmetic, so that the tables are the same on every machine.
X = np.column_stack([ROWS * 7 % 11, ROWS * 13 % 17 - 5, ROWS % 3]).astype(float)
Y = X[:, 0] + 4 * (ROWS % 4 == 1) + ROWS * 29 % 7
GRADES, QUERIES = ROWS * 5 % 7 % 3, ROWS // 10
PARAMS = {"max_depth": 3, "min_category_rows": 0, "min_child_weight": 0}
FIELDS = ("label", "weight", "base_margin", "label_lower_bound", "label_upper_bound")


def frame():
    towns = np.array(["Oslo", "Köln", "東京", "a,b"])[ROWS % 4]
    return pd.DataFrame(
        {
            "size": np.where(ROWS % 9 == 0, np.nan, X[:, 0]),
            "town": pd.Categorical(towns, ["東京", "unused", "Oslo", "a,b", "Köln"]),
            "shop": np.array(["x", "y", "z"])[ROWS % 3],
            "day": np.datetime64("2020-01-01", "s") + ROWS * 13 % 17 * 86_400,
            "wait": (ROWS % 5).astype("timedelta64[s]"),
        }
    )


def matrices():
    sparse = scipy.sparse.csr_matrix(X)
    used = egb.DMatrix(frame(), Y, weight=ROWS % 4, base_margin=ROWS % 2)
    egb.train(PARAMS, used, 1)
    bounds = {"label_lower_bound": Y + 1, "label_upper_bound": np.where(ROWS % 2, Y + 2, np.inf)}
    return {
        "dense": egb.DMatrix(X.astype(np.float32), Y, missing=3),
        "typed": egb.DMatrix(X, Y, feature_names=list("abc"), feature_types=["q", "int", "c"]),
        "sparse": egb.DMatrix(sparse, np.column_stack([Y, -Y])),
        "sparse-missing": egb.DMatrix(sparse, Y, missing=0),
        "frame": used,
        "queries": egb.DMatrix(X, GRADES, qid=QUERIES, weight=np.arange(6)),
        "bounds": egb.DMatrix(X, **bounds),
        "quantile": egb.QuantileDMatrix(X, Y, max_bin=4),
    }


def used_callbacks():
    return [
        callback.EarlyStopping(2, save_best=True, min_delta=0.01),
        callback.EvaluationMonitor(period=2),
        callback.LearningRateScheduler([0.5] * 30),
    ]


def boosters():
    dtrain, dvalid = egb.DMatrix(frame()[:40], Y[:40]), egb.DMatrix(frame()[40:], Y[40:])
    params = PARAMS | {"eta": 1, "eval_metric": "mae", "nthread": 2}
    stopped = egb.train(params, dtrain, 30, [(dvalid, "valid")], early_stopping_rounds=2)
    stopped.set_attr(note="façade")
    return {"stopped": stopped, "untrained": egb.Booster({"eta": 0.5, "max_depth": 2})}


def estimators():
    options, words = PARAMS | {"n_estimators": 3}, np.array(["low", "mid", "high"])[GRADES]
    watched = egb.ExactGBMRegressor(**options, callbacks=used_callbacks(), eta=0.4)
    earlier = egb.train(PARAMS, egb.DMatrix(frame(), Y), 2)
    return {
        "classifier": egb.ExactGBMClassifier(**options).fit(frame(), words),
        "regressor": watched.fit(frame(), Y, eval_set=[(frame(), Y)], xgb_model=earlier),
        "ranker": egb.ExactGBMRanker(**options).fit(frame(), GRADES, qid=QUERIES),
        "unfitted-classifier": egb.ExactGBMClassifier(**options, class_weight="balanced"),
        "unfitted-regressor": egb.ExactGBMRegressor(**options, callbacks=used_callbacks()),
        "unfitted-ranker": egb.ExactGBMRanker(**options, seed=3),
    }


class KeepFolds(callback.TrainingCallback):
    def after_training(self, model):
        self.folds = model
        return model


def results():
    dtrain, keep, callbacks = egb.DMatrix(X, Y), KeepFolds(), used_callbacks()
    booster = egb.train(PARAMS, dtrain, 3, [(dtrain, "train")], callbacks=callbacks)
    return {
        "audit": egb.audit(booster, dtrain),
        "gain-curve": booster.gain_curve(dtrain, 0, 0, 0),
        "objective-trace": booster.objective_trace(dtrain),
        "cv-scores": egb.cv(PARAMS, dtrain, 2, 2, as_pandas=False, callbacks=[keep]),
        "cv-folds": keep.folds,
        "callbacks": [*callbacks, callback.TrainingCheckPoint("saved", interval=50)],
        "functions": [
            functools.partial(egb.train, PARAMS),
            *(egb.cv, egb.audit, egb.explain, egb.plot_tree),
            *(egb.plot_importance, egb.plot_metric, egb.plot_gain_curve),
        ],
    }


def objects():
    makers = {"dmatrix": matrices, "booster": boosters, "estimator": estimators, "other": results}
    return {f"{group}-{name}": its for group in makers for name, its in makers[group]().items()}


def digest(booster):
    return hashlib.sha256(booster.save_raw()).hexdigest()[:16]


def facts_of_matrix(matrix):
    objective = "rank:ndcg" if len(matrix.get_group()) else "reg:squarederror"
    objective = objective if len(matrix.get_label()) else "survival:aft"
    booster, cells = egb.train(PARAMS | {"objective": objective}, matrix, 2), matrix.get_data()
    return [
        *(repr(matrix), matrix.feature_names, matrix.feature_types, matrix.num_nonmissing()),
        *(cells.toarray(), str(cells.dtype), matrix.get_group()),
        *map(matrix.get_float_info, FIELDS),
        *(digest(booster), booster.predict(matrix)),
    ]


def facts_of_booster(booster, data=None):
    data = egb.DMatrix(frame(), GRADES, qid=QUERIES) if data is None else data
    facts = [repr(booster), booster.attributes(), booster.feature_names]
    if booster.num_boosted_rounds():
        facts += [digest(booster), booster.predict(data), booster.eval(data)]
    longer = booster.copy()
    longer.update(data)
    return [*facts, digest(longer)]


def facts_of_estimator(model):
    params = {name: its for name, its in model.get_params().items() if its is not None}
    facts = [type(model).__name__, params]
    if hasattr(model, "evals_result_"):
        facts += [model.get_booster(), model.predict(frame()), model.evals_result_]
        facts += [getattr(model, "classes_", None), model.feature_importances_]
    extra = {"qid": QUERIES} if isinstance(model, egb.ExactGBMRanker) else {}
    extra |= {"eval_set": [(X, GRADES)]} if model.callbacks else {}
    return [*facts, digest(copy.deepcopy(model).fit(X, GRADES, **extra).get_booster())]


def facts_of_callback(given):
    state = {name: its for name, its in vars(given).items() if name != "_logger"}
    if isinstance(given, callback.TrainingCheckPoint):  # using it would write files
        return state
    dtrain, history = egb.DMatrix(X, Y), {}
    options = {"callbacks": [copy.deepcopy(given)], "evals_result": history, "verbose_eval": False}
    return [state, digest(egb.train(PARAMS, dtrain, 4, [(dtrain, "train")], **options)), history]


def facts_of(thing):
    if isinstance(thing, egb.DMatrix):
        return facts_of_matrix(thing)
    if isinstance(thing, egb.Booster):
        return facts_of_booster(thing)
    if isinstance(thing, callback.TrainingCallback):
        return facts_of_callback(thing)
    if hasattr(thing, "get_params"):
        return facts_of_estimator(thing)
    if hasattr(thing, "cvfolds"):
        return [[facts_of_booster(its.bst, its.dtrain), its.dtest] for its in thing.cvfolds]
    if hasattr(thing, "max_regret"):
        return [repr(thing), vars(thing)]
    if hasattr(thing, "_asdict"):
        return [type(thing).__name__, thing._asdict()]
    if callable(thing):
        function = getattr(thing, "func", thing)
        return [function.__name__, function is getattr(egb, function.__name__)]
    return thing.tolist()


def behaviour(thing):
    """Return what can be seen of an object, as plain data. A NaN becomes text, to equal itself."""
    if isinstance(thing, dict):
        return {name: behaviour(its) for name, its in thing.items()}
    if type(thing) in (list, tuple):
        return list(map(behaviour, thing))
    if thing is None or isinstance(thing, str | int | float):
        return thing if not isinstance(thing, float) or np.isfinite(thing) else str(thing)
    return behaviour(facts_of(thing))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    for name, thing in objects().items():
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(thing, 4))
        (folder / f"{name}.expected.json").write_text(json.dumps(behaviour(thing)) + "\n")
