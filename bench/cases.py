"""A case is a table, split for training and scoring, and the settings to train with."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn import metrics

import tables

# In XGBoost's names. A case overrides some of them.
SETTINGS = {"eta": 0.1, "max_depth": 6, "lambda": 1.0, "min_child_weight": 1.0}
MOST_CLASSES = 20  # a target with more distinct values is a quantity


@dataclass
class Case:
    name: str
    x: Any
    y: np.ndarray
    x_held_out: Any
    y_held_out: np.ndarray
    rounds: int = 100
    changes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        labels = np.unique(self.y)
        self.params: dict[str, Any] = {"objective": "reg:squarederror", **SETTINGS, **self.changes}
        self.metric = "RMSE"
        if "num_class" in self.changes:
            self.params["objective"], self.metric = "multi:softprob", "accuracy"
        elif np.array_equal(labels, [0, 1]):
            self.params["objective"], self.metric = "binary:logistic", "AUC"

    @property
    def shape(self) -> str:
        return "{:,} × {:,}".format(*self.x.shape)

    def score(self, predicted: np.ndarray) -> float:
        """Return `metric` of the predictions for the held-out rows."""
        if self.metric == "AUC":
            return float(metrics.roc_auc_score(self.y_held_out, predicted))
        if self.metric == "accuracy":
            return float(np.mean(predicted.argmax(axis=1) == self.y_held_out))
        return float(metrics.root_mean_squared_error(self.y_held_out, predicted))


def split(name: str, x: Any, y: np.ndarray, held_out: np.ndarray, **case: Any) -> Case:
    return Case(name, x[~held_out], y[~held_out], x[held_out], y[held_out], **case)


def seeded(
    make: Callable[[int], Any],
    rows: int,
    name: str,
    scale: float,
    rounds: int = 100,
    **changes: Any,
) -> Case:
    """Train on `rows` generated rows, and score on a tenth as many others."""
    tenth = max(20, int(rows * scale) // 10)
    x, y = make(11 * tenth)
    return split(name, x, y, np.arange(len(y)) % 11 == 0, rounds=rounds, changes=changes)


def real(
    read: Callable[[], tables.Frame],
    name: str,
    scale: float,
    *,
    layout: str = "dense",
    fold: int = 0,
) -> Case:
    """Shuffle a table and hold one fifth, the `fold`, out. Classes become their parity.

    The layout is "frame", or else float32 with categories as codes: "dense" or "sparse".
    """
    frame, y = read()
    if len(np.unique(y)) <= MOST_CLASSES:
        y = y % 2
    order = np.random.default_rng(0).permutation(len(y))[: int(len(y) * scale)]
    x, y = frame.iloc[order].copy(), y[order]
    for column in x.select_dtypes(exclude=["number", "bool"]):
        levels = x[column].astype("category")
        x[column] = levels if layout == "frame" else levels.cat.codes.where(pd.notna(levels))
    if layout != "frame":
        x = np.ascontiguousarray(x.to_numpy(np.float32, na_value=np.nan))
    if layout == "sparse":
        x = scipy.sparse.csr_matrix(x)
    return split(name, x, y, np.arange(len(y)) % 5 == fold)


LEAVES = {"grow_policy": "lossguide", "max_leaves": 255, "max_depth": 0}
TABLES = {
    "diamonds": partial(real, tables.diamonds),
    "flights": partial(real, tables.flights),
    "million": partial(seeded, tables.binary, 1_000_000),
}
HARD = {
    "noise": partial(seeded, tables.pure_noise, 300_000),
    "1000-rounds": partial(seeded, tables.binary, 30_000, rounds=1000),
    "depth-12": partial(seeded, tables.binary, 60_000, max_depth=12),
    "255-leaves": partial(seeded, tables.binary, 100_000, **LEAVES),
    "10-classes": partial(seeded, tables.ten_classes, 30_000, num_class=10),
    "sampling": partial(seeded, tables.binary, 300_000, subsample=0.7, colsample_bytree=0.7),
    "2000-rows": partial(seeded, tables.regression, 2000),
    "float64": partial(seeded, partial(tables.binary, dtype=np.float64), 300_000),
    "sorted": partial(seeded, tables.sorted_columns, 300_000),
    "steps": partial(seeded, tables.steps, 300_000),
    "noiseless": partial(seeded, partial(tables.regression, noise_level=0.001), 300_000),
    "clusters": partial(seeded, tables.clusters, 300_000),
    "near-duplicates": partial(seeded, tables.near_duplicates, 150_000, max_depth=10),
    "lambda-0": partial(seeded, tables.binary, 300_000, **{"lambda": 0.0}),
}
SCALING = {
    "1M-by-20": partial(seeded, partial(tables.binary, features=20), 1_000_000),
    "120k-by-36": partial(seeded, partial(tables.binary, features=36), 120_000),
    "1M-by-20-leaves": partial(
        seeded, partial(tables.binary, features=20), 1_000_000, rounds=30, **LEAVES
    ),
    "20k-by-10": partial(seeded, partial(tables.binary, features=10), 20_000),
}
CASES = {
    **TABLES,
    **HARD,
    **SCALING,
    "one-hot": partial(seeded, tables.one_hot, 200_000),
    "150k-by-70": partial(seeded, partial(tables.binary, features=70), 150_000),
    "fashion-mnist": partial(real, tables.fashion_mnist),
    "ten-million": partial(seeded, tables.binary, 10_000_000),
    "wide-sparse": partial(seeded, tables.wide_sparse, 1_000_000),
    "wide-sparse-leaves": partial(seeded, tables.wide_sparse, 200_000, rounds=5, **LEAVES),
}
GROUPS = {"tables": list(TABLES), "hard": list(HARD), "scaling": list(SCALING)}


def add_options(parser: argparse.ArgumentParser, default: list[str]) -> None:
    parser.add_argument(
        "--cases",
        nargs="+",
        default=default,
        metavar="CASE",
        help=f"FILE.parquet with a `target` column, sparse:FILE.parquet to train on it as CSR, "
        f"a group ({', '.join(GROUPS)}) or one of {', '.join(CASES)}; default: {' '.join(default)}",
    )
    parser.add_argument("--scale", type=float, default=1, help="use this share of the rows (1)")
    parser.add_argument("--rounds", type=int, help="instead of each case's own number")


def maker(name: str) -> Callable[..., Case]:
    if name in CASES:
        return partial(CASES[name], name)
    path = Path(name.removeprefix("sparse:"))
    if not path.is_file():
        raise SystemExit(f"{name} is neither a case nor a file; --help lists the cases")
    layout = "sparse" if name.startswith("sparse:") else "dense"
    return partial(real, partial(tables.parquet, path), path.stem, layout=layout)


def chosen(options: argparse.Namespace) -> Iterator[Case]:
    """Check all the names on the command line, then load the cases one at a time."""
    for make in [maker(name) for entry in options.cases for name in GROUPS.get(entry, [entry])]:
        case = make(options.scale)
        case.rounds = options.rounds or case.rounds
        yield case
