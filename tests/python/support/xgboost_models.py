"""Small models of every kind that the installed XGBoost can train, with its own predictions.

Run as a script, it saves them as xgboost_files/<version>.zip. That is how the files of the earlier
releases were made, so it needs nothing but XGBoost, NumPy and pandas, and runs on Python 3.8.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb

ARCHIVES = Path(__file__).parents[1] / "xgboost_files"
VERSION = tuple(int(part) for part in xgb.__version__.split(".")[:2])
ROWS, ASKED = 240, 30
TOWNS, SIZES = ["Oslo", "Bern", "Rome", "Lima", "Cork"], [30, 10, 20]

# The objective, the first release that has it, the kind of label and further parameters.
OBJECTIVES = [
    ("reg:squarederror", (1, 0), "real", {}),
    ("reg:squaredlogerror", (1, 0), "positive", {}),
    ("reg:logistic", (1, 0), "binary", {}),
    ("reg:pseudohubererror", (1, 1), "real", {}),
    ("reg:absoluteerror", (1, 7), "real", {}),
    ("reg:quantileerror", (2, 0), "real", {"quantile_alpha": 0.8}),
    ("reg:gamma", (1, 0), "positive", {}),
    ("reg:tweedie", (1, 0), "positive", {"tweedie_variance_power": 1.2}),
    ("count:poisson", (1, 0), "classes", {"max_delta_step": 0.4}),
    ("binary:logistic", (1, 0), "binary", {"scale_pos_weight": 2.5}),
    ("binary:logitraw", (1, 0), "binary", {}),
    ("binary:hinge", (1, 0), "binary", {}),
    ("multi:softprob", (1, 0), "classes", {"num_class": 3}),
    ("multi:softmax", (1, 0), "classes", {"num_class": 3}),
    ("survival:cox", (1, 0), "positive", {}),
    ("survival:aft", (1, 2), "positive", {"aft_loss_distribution": "logistic"}),
    ("rank:pairwise", (1, 0), "classes", {}),
    ("rank:ndcg", (1, 0), "classes", {}),
    ("rank:map", (1, 0), "binary", {}),
]


def table():
    """Return numbers, a frame with categories, and labels by kind. No random stream is involved."""
    x = (np.arange(1, ROWS + 1)[:, None] * np.array([37, 59, 83, 101]) % 241) / 60 - 2
    y = x[:, 0] + x[:, 1] * x[:, 2] + x[:, 3] / 4
    x[::7, 0] = x[::5, 2] = np.nan
    town, size = np.arange(ROWS) * 7 % 11 % 6 - 1, np.arange(ROWS) % 3
    frame = pd.DataFrame({"x": x[:, 1]})
    frame["town"] = pd.Categorical.from_codes(town, TOWNS)
    frame["size"] = pd.Categorical.from_codes(size, SIZES)
    labels = {
        "real": y,
        "positive": np.abs(y) + 0.5,
        "binary": y > 0.7,
        "classes": np.digitize(y, [-1, 0]),
        "pair": np.column_stack([y, 5 - y * y]),
        "frame": x[:, 1] / 2 + 3 * np.isin(town, [-1, 0, 3]) + 2 * (size == 1),
    }
    return x, frame, labels


def matrix(objective, label):
    x, frame, labels = table()
    if label == "frame":
        return xgb.DMatrix(frame, labels[label], enable_categorical=True)
    data = xgb.DMatrix(x, labels[label].astype(float))
    if objective.startswith("rank:"):
        data.set_group([20] * (ROWS // 20))
    if objective == "survival:aft":
        data.set_float_info("label_lower_bound", labels[label])
        data.set_float_info("label_upper_bound", labels[label] + 1)
    return data


def recipes():
    """Yield the name, the kind of label and the parameters of each model."""
    for objective, since, label, params in OBJECTIVES:
        if since <= VERSION:
            # From 2.0 on the intercept is fitted. Before, 0.5 would hide a wrong link.
            given = {"base_score": 0.3} if VERSION < (2, 0) else {}
            yield objective.replace(":", "-"), label, dict(params, objective=objective, **given)
    classes = {"objective": "multi:softprob", "num_class": 3}
    yield "dart", "real", {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}
    yield "parallel", "classes", dict(classes, num_parallel_tree=2, subsample=0.7, max_depth=1)
    yield "pruned", "real", {"tree_method": "exact", "max_depth": 5, "gamma": 12}
    yield "lossguide", "real", {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 6}
    if VERSION >= (1, 7):
        yield "targets", "pair", {}
        yield "categories", "frame", {"max_depth": 3, "max_cat_to_onehot": 4}


def train(label, params):
    params = dict({"tree_method": "hist", "max_depth": 2, "nthread": 1}, **params)
    data = matrix(params.get("objective", ""), label)
    return xgb.train(params, data, 2), data


def files():
    """Return the content of each model file, and of predictions.json, by name."""
    contents, predictions = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, label, params in recipes():
            booster, data = train(label, params)
            predictions[name] = {
                "value": booster.predict(data)[:ASKED].tolist(),
                "margin": booster.predict(data, output_margin=True)[:ASKED].tolist(),
            }
            for suffix in [".json", ".ubj"] if VERSION >= (1, 6) else [".json"]:
                path = Path(folder, name + suffix)
                booster.save_model(str(path))
                contents[path.name] = path.read_bytes()
    if VERSION < (1, 6):
        contents["old.bin"] = bytes(booster.save_raw())
    contents["predictions.json"] = json.dumps(predictions).encode()
    return contents


if __name__ == "__main__":
    with zipfile.ZipFile(ARCHIVES / f"{xgb.__version__}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file_name, content in files().items():
            archive.writestr(file_name, content)
