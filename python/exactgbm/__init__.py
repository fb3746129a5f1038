"""Gradient-boosted trees in which every split is the best one that exists."""

import typing as _typing

from . import _old_pickles, callback
from . import core as core
from . import plotting as plotting
from . import training as training
from ._api.auto import auto_train
from ._api.booster import Booster
from ._api.cross_validation import CrossValidation as _CrossValidation
from ._api.cross_validation import Fold as _Fold
from ._api.cross_validation import Folds as _Folds
from ._api.cross_validation import cv
from ._api.cutoffs import find_cutoffs
from ._api.dmatrix import DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix
from ._api.inspection import audit, explain
from ._api.iterator import DataIter
from ._api.training import train
from ._basics.threads import register_with_threadpoolctl as _register_with_threadpoolctl
from ._basics.version import __version__ as __version__
from ._inspect.audit import Audit as _Audit
from ._inspect.gain_curve import GainCurve as _GainCurve
from ._inspect.trace import ObjectiveTrace as _ObjectiveTrace
from ._plots.charts import plot_gain_curve, plot_importance, plot_metric
from ._plots.cutoff import plot_cutoff
from ._plots.graphviz import to_graphviz
from ._plots.tree import plot_tree
from ._xgboost.categories import Categories as _Categories
from ._xgboost.global_config import build_info, config_context, get_config, set_config
from .core import XGBoostError as XGBoostError

# Without the estimators, so that `from exactgbm import *` needs no scikit-learn.
__all__ = [
    "Booster",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "audit",
    "auto_train",
    "build_info",
    "callback",
    "config_context",
    "cv",
    "explain",
    "find_cutoffs",
    "get_config",
    "plot_cutoff",
    "plot_gain_curve",
    "plot_importance",
    "plot_metric",
    "plot_tree",
    "set_config",
    "to_graphviz",
    "train",
]

_ESTIMATORS = [
    library + kind
    for library in ("ExactGBM", "XGB")
    for kind in ("Classifier", "Ranker", "Regressor")
] + ["AutoClassifier", "AutoRegressor", "XGBModel", "XGBRFClassifier", "XGBRFRegressor"]

# Users get these and never make them, so they are not listed. Pickles find them here.
_RESULTS = {
    its.__name__: its
    for its in (_Audit, _GainCurve, _ObjectiveTrace, _Fold, _Folds, _CrossValidation, _Categories)
}

if _typing.TYPE_CHECKING:
    from .sklearn import *  # noqa: F403
else:

    def __getattr__(name: str) -> _typing.Any:
        """Import scikit-learn only when an estimator is asked for."""
        if name in _RESULTS:
            return _RESULTS[name]
        if name not in (*_ESTIMATORS, "sklearn"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        sklearn = import_module(".sklearn", __name__)
        return sklearn if name == "sklearn" else getattr(sklearn, name)

    def __dir__() -> list[str]:
        from importlib.util import find_spec

        # help() fetches every name that is listed, which must not fail.
        return [*globals(), *(_ESTIMATORS if find_spec("sklearn") else ())]


# Pickles name a class or a function by its module, and must outlive the private modules.
for _public in (*filter(callable, map(globals().get, __all__)), *_RESULTS.values()):
    _public.__module__ = __name__
_old_pickles.install()

_register_with_threadpoolctl(__version__)
