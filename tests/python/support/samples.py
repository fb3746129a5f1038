"""Small seeded tables for the tests of the Python layer."""

import numpy as np
import pandas as pd

import exactgbm as egb

PLAIN = {"eta": 1, "lambda": 0, "min_child_weight": 0, "min_category_rows": 0}


def regression(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=rows)
    x[rng.random(x.shape) < 0.1] = np.nan
    return x, y


def classes(count, rows=200, seed=0):
    x, y = regression(rows, seed)
    return x, np.argsort(np.argsort(y)) * count // rows


def matrix(rows=200, seed=0, **options):
    return egb.DMatrix(*regression(rows, seed), **options)


def frame(rows=120):
    """A table that gives splits by threshold, by presence and by category."""
    rng = np.random.default_rng(0)
    size, town = rng.normal(size=rows), rng.choice(["Köln", "東京", "a,b", "Oslo"], rows)
    note = np.where(rng.random(rows) < 0.5, 1.0, np.nan)
    y = size + 3 * np.isin(town, ["東京", "a,b"]) + 2 * np.isnan(note)
    return pd.DataFrame({"size": size, "town": town, "note": note}), y


def frame_booster(rounds=2):
    return egb.train(PLAIN | {"max_depth": 3, "eta": 0.5}, egb.DMatrix(*frame()), rounds)


def squared_error(margins, dtrain):
    return margins - dtrain.get_label(), np.ones_like(margins)
