"""Each library, from the caller's array to a model, with matching settings."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import xgboost

import exactgbm
from cases import Case
from exactgbm import _core

Predict = Callable[[Any], np.ndarray]

LIGHTGBM_OBJECTIVES = {
    "reg:squarederror": "l2",
    "binary:logistic": "binary",
    "multi:softprob": "multiclass",
}
# LightGBM's defaults, in place of the matching ones.
LIGHTGBM_LIMITS = {"min_data_in_leaf": 20, "min_sum_hessian_in_leaf": 1e-3, "lambda_l2": 0}


def fit_exactgbm(case: Case, threads: int, *, search: str, copy: bool = True) -> Predict:
    params = {**case.params, "split_search": search, "nthread": threads}
    matrix = exactgbm.DMatrix(case.x, label=case.y, nthread=threads, copy=copy)
    return exactgbm.train(params, matrix, case.rounds, progress=False).predict


def fit_with_avx2(case: Case, threads: int, *, search: str) -> Predict:
    chosen = _core.active_simd()
    _core.force_simd("avx2")
    predict = fit_exactgbm(case, threads, search=search)
    _core.force_simd(chosen)
    return predict


def fit_xgboost(case: Case, threads: int, *, method: str) -> Predict:
    params = {**case.params, "tree_method": method, "nthread": threads}
    make_matrix = xgboost.DMatrix if method == "exact" else xgboost.QuantileDMatrix
    matrix = make_matrix(case.x, label=case.y, nthread=threads, enable_categorical=True)
    return xgboost.train(params, matrix, case.rounds).inplace_predict


def fit_lightgbm(case: Case, threads: int, **changes: Any) -> Predict:
    given = case.params
    params = {
        "objective": LIGHTGBM_OBJECTIVES[given["objective"]],
        "num_class": given.get("num_class", 1),
        "learning_rate": given["eta"],
        "max_depth": given["max_depth"],
        "num_leaves": given.get("max_leaves", 2 ** given["max_depth"]),
        "lambda_l2": given["lambda"],
        "min_sum_hessian_in_leaf": given["min_child_weight"],
        "min_data_in_leaf": 1,
        "bagging_fraction": given.get("subsample", 1),
        "bagging_freq": int("subsample" in given),
        "feature_fraction": given.get("colsample_bytree", 1),
        "num_threads": threads,
        "verbose": -1,
        **changes,
    }
    # Otherwise LightGBM would also write the model out as text and parse it again.
    booster = lightgbm.train(
        params, lightgbm.Dataset(case.x, case.y), case.rounds, keep_training_booster=True
    )
    return booster.predict


CONTENDERS: dict[str, Callable[[Case, int], Predict]] = {
    "bounded": partial(fit_exactgbm, search="bounded"),
    "borrowed": partial(fit_exactgbm, search="bounded", copy=False),
    "enumerate": partial(fit_exactgbm, search="enumerate"),
    "xgboost-exact": partial(fit_xgboost, method="exact"),
    "xgboost-hist": partial(fit_xgboost, method="hist"),
    "lightgbm": fit_lightgbm,
}
if "avx512" in _core.supported_simd():  # most laptops stop at AVX2
    for search in ("bounded", "enumerate"):
        CONTENDERS[f"{search}-avx2"] = partial(fit_with_avx2, search=search)
HISTOGRAM = ["xgboost-hist", "lightgbm"]


def add_options(parser: argparse.ArgumentParser, default: list[str]) -> None:
    parser.add_argument(
        "--contenders",
        nargs="+",
        choices=CONTENDERS,
        default=default,
        help=f"default: {' '.join(default)}",
    )


def able(names: list[str], case: Case) -> list[str]:
    """Drop XGBoost's exact method where it would not grow the trees that the case asks for."""
    return [name for name in names if name != "xgboost-exact" or "max_leaves" not in case.params]
