"""Training and prediction on a Dask cluster. The model is the one that a single machine gives."""

import typing as _typing

from .._basics.extras import require as _require

_require("distributed", "dask", "exactgbm.dask")

from ._matrix import DaskDMatrix, DaskQuantileDMatrix  # noqa: E402
from ._prediction import inplace_predict, predict  # noqa: E402
from ._training import train  # noqa: E402

# Without the estimators, so that `from exactgbm.dask import *` needs no scikit-learn.
__all__ = ["DaskDMatrix", "DaskQuantileDMatrix", "inplace_predict", "predict", "train"]

_ESTIMATORS = {
    f"Dask{library}{kind}": f"DaskExactGBM{kind}"
    for library in ("ExactGBM", "XGB")
    for kind in ("Classifier", "Ranker", "Regressor")
}


def __getattr__(name: str) -> _typing.Any:
    """Import scikit-learn only when an estimator is asked for."""
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _require("sklearn", "sklearn", "Each of the estimators")
    from . import _estimators

    return getattr(_estimators, _ESTIMATORS[name])


# Pickles name a class or a function by its module, and must outlive the private modules.
for _public in __all__:
    globals()[_public].__module__ = __name__
