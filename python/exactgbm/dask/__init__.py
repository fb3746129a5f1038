"""Training and prediction on a Dask cluster. The model is the one that a single machine gives."""

from .._basics.extras import require as _require

_require("distributed", "dask", "exactgbm.dask")

from ._matrix import DaskDMatrix  # noqa: E402
from ._prediction import predict  # noqa: E402
from ._training import train  # noqa: E402

__all__ = ["DaskDMatrix", "predict", "train"]

# Pickles name a class or a function by its module, and must outlive the private modules.
DaskDMatrix.__module__ = predict.__module__ = train.__module__ = __name__
