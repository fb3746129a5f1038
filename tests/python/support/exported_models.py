"""Models that both exports are tried on."""

import warnings

import numpy as np
import pandas as pd

import exactgbm as egb
from samples import PLAIN
from xgboost_models import OBJECTIVES, ROWS, table

X, _, LABELS = table()
X = X.astype(np.float32)
CLASSES = {"objective": "multi:softprob", "num_class": 3}

# By name, the kind of label and the parameters.
RECIPES = {name: (label, params | {"objective": name}) for name, _, label, params in OBJECTIVES}
RECIPES |= {
    "targets": ("pair", {}),
    "quantiles": ("real", {"objective": "reg:quantileerror", "quantile_alpha": [0.5, 0.45, 0.55]}),
    "parallel": ("classes", CLASSES | {"num_parallel_tree": 2, "subsample": 0.7}),
    "lossguide": ("real", {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 20}),
    "pruned": ("real", {"post_prune": True, "gamma": 5, "max_depth": 6}),
}


def trained(name, rounds=3):
    label, params = RECIPES[name]
    targets = {"label": LABELS[label]}
    if name.startswith("rank:"):
        targets["group"] = [20] * (ROWS // 20)
    if name == "survival:aft":
        targets = {"label_lower_bound": LABELS[label], "label_upper_bound": LABELS[label] + 1}
    return egb.train({"max_depth": 3} | params, egb.DMatrix(X, **targets), rounds)


def fitted(x, y, rounds=1, params=None, **options):
    """Return a model that fits a small table exactly."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no tree split")
        return egb.train(PLAIN | (params or {}), egb.DMatrix(x, y, **options), rounds)


def column(*values):
    return np.array(values, dtype=np.float64)[:, None]


def around_thresholds(booster, dtype):
    """Return rows of X whose cells lie on the thresholds, or one step of `dtype` beside them."""
    thresholds = booster.trees_to_dataframe()["Split"].dropna().to_numpy().astype(dtype)
    near = [np.nextafter(thresholds, dtype(side)) for side in (-np.inf, np.inf)]
    values = np.concatenate([thresholds, *near, [np.nan]]).astype(dtype)
    return np.random.default_rng(0).choice(values[~np.isinf(values)], (1000, X.shape[1]))


def many_categories(towns, rows=2000):
    """Return a frame whose labels depend on large sets of levels, and the labels."""
    rng = np.random.default_rng(0)
    town, size = rng.integers(-1, len(towns), rows), rng.integers(-1, 5, rows)
    frame = pd.DataFrame({"x": rng.normal(size=rows).astype(np.float32)})
    frame["town"] = pd.Categorical.from_codes(town, towns)
    frame["size"] = pd.Categorical.from_codes(size, [30, -10, 20, 7, 2**40])
    return frame, frame["x"] + rng.normal(size=(len(towns) + 1, 6))[town, size] + town % 3
