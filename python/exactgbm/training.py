"""The names that XGBoost's programs import from `xgboost.training`."""

from ._api.cross_validation import cv
from ._api.training import train

__all__ = ["cv", "train"]
