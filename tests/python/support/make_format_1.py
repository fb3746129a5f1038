"""Add the missing models to format_1/: python tests/python/support/make_format_1.py

Each NAME.json has rows and their predictions in NAME.expected.json. Files that exist are left
alone: they stand for those that users have saved.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import exactgbm as egb
from portable_cases import TASKS, table, train

FOLDER = Path(__file__).parents[1] / "format_1"
SMALL = {"max_depth": 2, "min_category_rows": 0}
ROWS, PROBES = 200, 8


def models():
    """Yield a name, a booster, and rows for it: lists, or dicts by feature name."""
    x, y = table(ROWS)
    probes = x[:PROBES].tolist()
    for objective in TASKS:
        yield objective.replace(":", "-"), train(objective, ROWS, SMALL, 2), probes

    def fitted(data, label=y, params=SMALL, **options):
        return egb.train(params, egb.DMatrix(data, label, **options), 2)

    smooth, holes = x[:, :1], x[:, 2:3]
    line = [[value] for value in (-np.inf, 0.1, 0.4, 0.6, 0.9, np.inf, np.nan)]
    yield "split-threshold", fitted(smooth, smooth[:, 0]), line
    yield "split-missing-left", fitted(holes, ~(holes[:, 0] >= 0.5)), line
    yield "split-missing-right", fitted(holes, holes[:, 0] < 0.5), line
    yield "split-presence", fitted(holes, np.isnan(holes[:, 0])), line
    codes = [[code] for code in (*range(7), np.nan)]
    yield "split-category-codes", fitted(x[:, 3:], feature_types=["c"]), codes
    towns = ["Köln", "東京", "a,b", "Oslo", "", "Lima"]
    named = pd.DataFrame({"町 town": np.array(towns)[x[:, 3].astype(int)]})
    yield "split-category-names", fitted(named), [{"町 town": its} for its in (*towns, "?", None)]

    yield "missing-marker", fitted(x, missing=0), [*probes, [0, 0, 0, 0]]
    yield "sparse", fitted(sparse.csr_array(np.nan_to_num(x))), np.nan_to_num(probes).tolist()
    yield "several-targets", fitted(x, np.stack([y, x[:, 0]], axis=1)), probes
    yield "parallel-trees", fitted(x, y, SMALL | {"num_parallel_tree": 2, "subsample": 0.7}), probes
    stopped = fitted(x)
    stopped.set_attr(best_iteration=0, best_score=0.5)
    yield "best-round", stopped, probes
    exported = fitted(x.astype(np.float32)).save_raw("xgboost")
    yield "from-xgboost", egb.Booster(model_file=exported), probes


def predictions(booster, rows):
    data = pd.DataFrame(rows) if isinstance(rows[0], dict) else np.array(rows, dtype=np.float64)
    return {
        "predictions": booster.predict(data).tolist(),
        "margins": booster.predict(data, output_margin=True).tolist(),
        "leaves": booster.predict(data, pred_leaf=True).tolist(),
    }


def add_missing(folder, entries):
    folder.mkdir(exist_ok=True)
    for name, booster, rows in entries:
        if not (path := folder / f"{name}.json").exists():
            booster.save_model(path)
            expected = {"rows": rows} | predictions(booster, rows)
            path.with_suffix(".expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    add_missing(FOLDER, models())
