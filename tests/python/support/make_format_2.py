"""Add the missing models to format_2/, in the same way as make_format_1.py."""

from pathlib import Path

import exactgbm as egb
from make_format_1 import PROBES, ROWS, SMALL, add_missing
from portable_cases import table

FOLDER = Path(__file__).parents[1] / "format_2"
USES = {
    "sorted-quantiles": {"objective": "reg:quantileerror", "quantile_alpha": [0.5, 0.52, 0.48]},
    "min-child-rows": {"min_child_rows": 30},
    "gradient-based": {"sampling_method": "gradient_based", "subsample": 0.5},
    "expectiles": {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.9]},
    "feature-weights": {"feature_weights": [1, 2, 0, 4], "colsample_bynode": 0.5},
    "ranking-options": {
        "objective": "rank:ndcg",
        "lambdarank_pair_method": "mean",
        "lambdarank_unbiased": True,
        "lambdarank_normalization": False,
        "lambdarank_score_normalization": False,
        "lambdarank_bias_norm": 2,
        "ndcg_exp_gain": False,
        "min_child_weight": 0,
    },
}


def models():
    x, y = table(ROWS)
    for name, params in USES.items():
        yield name, egb.train(SMALL | params, egb.DMatrix(x, y), 2), x[:PROBES].tolist()


if __name__ == "__main__":
    add_missing(FOLDER, models())
