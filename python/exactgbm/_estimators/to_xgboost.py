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
    rounds, parallel = model.round_range()[1], params.get("num_parallel_tree", 1)
    forest = "RF" if rounds == 1 and parallel > 1 else ""
    if OBJECTIVES[model.objective].purpose == "ranking":
        kind = "XGBRanker"
    else:
        kind = f"XGB{forest}{'Classifier' if is_classifier(ours) else 'Regressor'}"
    theirs = getattr(xgboost, kind)(
        n_estimators=rounds * parallel,  # tools take it for the trees of one output
        enable_categorical=bool(model.schema.categorical),
        **{shown: params.get(name) for name, shown in _SHOWN.items()},
        **({} if model.schema.missing is None else {"missing": model.schema.missing}),
    )
    theirs.load_model(write_for_tools(model))
    return theirs
