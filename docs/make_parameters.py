"""Write docs/parameters.md from the parameter table: python docs/make_parameters.py"""

import json
from pathlib import Path

from exactgbm._params.leftovers import IGNORED, REFUSED
from exactgbm._params.table import TABLE, Parameter, Scope

PAGE = Path(__file__).with_name("parameters.md")

OPENING = """\
# Parameters

<!-- Made by docs/make_parameters.py from python/exactgbm/_params/table.py; edit those. -->

Parameters say which loss to minimise, and how large the trees may grow. You pass them to `train`
in a dict, or to [an estimator](scikit-learn.md) as keywords. The names are XGBoost's, plus
`post_prune`, `min_category_rows` and `split_search`. **`gamma` is on another scale:** XGBoost's is
twice ours, so pass its value as `min_split_loss`.

```python
import numpy as np
import exactgbm as egb

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
dtrain = egb.DMatrix(X, label=X[:, 0] - X[:, 1], feature_names=["age", "debt", "income"])
params = {
    "learning_rate": 0.1,
    "monotone_constraints": {"age": 1, "debt": -1},
    "interaction_constraints": [["age", "income"], ["debt"]],
}
booster = egb.train(params, dtrain, 20)
```

- `params` is a dict or a list of pairs, in which `eval_metric` may repeat.
- `None` counts as not given.
- Numbers may be NumPy scalars or text, and lists may be text such as `"(1,0,-1)"`.
- An unknown name, a value out of range, or two different values for one parameter raise
  `ValueError`. A value of the wrong type raises `TypeError`.
- When `xgb_model=` continues a model, each parameter that you leave out keeps the value of the
  model's last round. `objective`, `num_class`, `quantile_alpha` and `base_score` cannot change.

In the tables, numbers such as (12) name [the equations of the method](method.md#the-equations).
"""

NOTES = {
    Scope.OBJECTIVE: """\
Each of these is refused if it differs from its default, and neither the objective nor an
`eval_metric` reads it.
""",
    Scope.RUN: """\
These never change the trees, and are not stored in a model file.

The default number of threads is the smallest of the processors that the process may run on, its
control group's CPU quota and `OMP_NUM_THREADS`. `threadpoolctl.threadpool_limits` replaces that
default, and `nthread` overrides both. That needs threadpoolctl 3.2 or later; with an older one,
importing exactgbm gives a warning. However many threads you ask for, no more run than the
processors and the quota allow, since the others would only cost time.
""",
    Scope.ACCEPTED: """\
The values listed here have no effect. Any other value is refused.
""",
}


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def row(parameter: Parameter) -> str:
    name = code([parameter.name]) + (f" ({code(parameter.aliases)})" if parameter.aliases else "")
    default = "" if parameter.default in (None, []) else f"`{json.dumps(parameter.default)}`"
    meaning = parameter.help
    if parameter.objectives:
        meaning += f" For {code([*parameter.objectives, *parameter.metrics])}."
    values = parameter.domain.describe().replace('"', "`")
    return f"| {name} | {default} | {values} | {meaning} |\n"


WITHOUT_EFFECT = """\
XGBoost's programs often hold these. They cannot change the model, so a call warns of them once and
goes on. So it does for a GPU's `device` or `tree_method`, and for an `updater` that grows trees.
`reg:linear` is read as `reg:squarederror`.
"""


def by_reason(reasons: dict[str, str]) -> str:
    table = "| Name | Why, or what to do |\n|---|---|\n"
    for reason in dict.fromkeys(reasons.values()):
        text = reason.format(rounds="`num_boost_round`", trainer="`train`")
        names = code(name for name in reasons if reasons[name] == reason)
        table += f"| {names} | {text[0].upper()}{text[1:]}. |\n"
    return table


def page() -> str:
    parts = [OPENING]
    for scope, parameters in TABLE.items():
        parts += [f"## {scope.value}\n", NOTES.get(scope)]
        head = "| Name (alias) | Default | Values | Meaning |\n|---|---|---|---|\n"
        parts.append(head + "".join(map(row, parameters)))
    parts += ["## Without effect\n", WITHOUT_EFFECT, by_reason(IGNORED)]
    parts += ["## Refused\n", "These pass only at XGBoost's defaults.\n", by_reason(REFUSED)]
    return "\n".join(filter(None, parts))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
