"""The private names in pickles of the first release, and what stands for each today.

That release pickled some objects under the private modules that defined them. To load one, pickle
imports `exactgbm` and then looks for such a module in `sys.modules`, where `install` has put a
stand-in. tests/python/pickles_1 holds a pickle of each kind.
"""

import sys
from types import ModuleType

from ._api.cross_validation import Fold, Folds, cv
from ._api.dmatrix import DMatrix, QuantileDMatrix
from ._api.inspection import audit, explain
from ._api.training import train
from ._data.dense import Dense
from ._data.features import Features
from ._data.scalars import Kind
from ._data.schema import FeatureType, Schema
from ._data.sparse import Sparse
from ._data.targets import Targets
from ._inspect.audit import Audit
from ._inspect.gain_curve import GainCurve
from ._inspect.trace import ObjectiveTrace

# The dataclasses are restored field by field. One whose fields change needs a stand-in here.
_OLD_MODULES: dict[str, dict[str, object]] = {
    "_cv": {"cv": cv, "Fold": Fold, "Folds": Folds},
    "_dmatrix": {"DMatrix": DMatrix, "QuantileDMatrix": QuantileDMatrix},
    "_explain": {"explain": explain},
    "_input": {},
    "_input.dense": {"Dense": Dense},
    "_input.features": {"Features": Features},
    "_input.scalars": {"Kind": Kind},
    "_input.sparse": {"Sparse": Sparse},
    "_input.targets": {"Targets": Targets},
    "_inspection": {
        "audit": audit,
        "Audit": Audit,
        "GainCurve": GainCurve,
        "ObjectiveTrace": ObjectiveTrace,
    },
    "_progress": {"print_line": None},  # EvaluationMonitor's default logger is now None
    "_schema": {"FeatureType": FeatureType, "Schema": Schema},
    "_training": {"train": train},
}


def install() -> None:
    for name, members in _OLD_MODULES.items():
        module = ModuleType(f"exactgbm.{name}")
        vars(module).update(members)
        sys.modules[module.__name__] = module
