"""XGBoost's own estimators, around a copy of our model."""

from typing import Any

from sklearn.base import is_classifier

from .._api.booster import model_of
from .._basics.extras import require
from .._formats import write_for_tools
from .._params.objectives import OBJECTIVES

# Tools read these from an estimator.
_SHOWN = {"eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha"} | {
    name: name
    for name in ("max_depth", "max_leaves", "grow_policy", "min_child_weight", "subsample")
}


def as_xgboost_estimator(ours: Any) -> Any:
    xgboost = require("xgboost", "xgboost", "to_xgboost")
    model = model_of(ours.get_booster())
    params = model.latest_params()
    kind = (
        xgboost.XGBRanker
        if OBJECTIVES[model.objective].purpose == "ranking"
        else xgboost.XGBRegressor
    )
    theirs = (xgboost.XGBClassifier if is_classifier(ours) else kind)(
        n_estimators=model.round_range()[1],
        enable_categorical=bool(model.schema.categorical),
        **{shown: params.get(name) for name, shown in _SHOWN.items()},
        **({} if model.schema.missing is None else {"missing": model.schema.missing}),
    )
    theirs.load_model(write_for_tools(model))
    return theirs
