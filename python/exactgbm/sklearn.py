"""The scikit-learn estimators, under their own names and XGBoost's. `exactgbm` exports them too."""

from ._basics.extras import require as _require

_require("sklearn", "sklearn", "Each of the estimators")

from ._estimators.auto import AutoClassifier, AutoRegressor  # noqa: E402
from ._estimators.classifier import ExactGBMClassifier  # noqa: E402
from ._estimators.forests import XGBRFClassifier, XGBRFRegressor  # noqa: E402
from ._estimators.generic import XGBModel  # noqa: E402
from ._estimators.ranker import ExactGBMRanker  # noqa: E402
from ._estimators.regressor import ExactGBMRegressor  # noqa: E402

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "ExactGBMClassifier",
    "ExactGBMRanker",
    "ExactGBMRegressor",
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]

XGBClassifier = ExactGBMClassifier
XGBRanker = ExactGBMRanker
XGBRegressor = ExactGBMRegressor

# Pickles name a class by its module, and must outlive the private modules.
for _public in __all__:
    globals()[_public].__module__ = __name__
