"""The names that XGBoost's programs import from `xgboost.core`."""

from ._api.booster import Booster
from ._api.dmatrix import DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix
from ._api.iterator import DataIter
from ._xgboost.global_config import build_info

__all__ = [
    "Booster",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "XGBoostError",
    "build_info",
]

# XGBoost's is a kind of ValueError, which is what exactgbm raises in the same cases.
XGBoostError = ValueError
