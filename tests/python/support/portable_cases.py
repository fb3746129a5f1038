"""A table and a task for every objective, made of integer arithmetic: the same on any machine."""

import numpy as np

import exactgbm as egb

# By objective: the kind of its labels, and the parameters that it needs.
TASKS = {
    "binary:hinge": ("binary", {}),
    "binary:logistic": ("binary", {}),
    "binary:logitraw": ("binary", {}),
    "count:poisson": ("positive", {}),
    "multi:softmax": ("classes", {"num_class": 3}),
    "multi:softprob": ("classes", {"num_class": 3}),
    "rank:map": ("queries", {}),
    "rank:ndcg": ("queries", {}),
    "rank:pairwise": ("queries", {}),
    "reg:absoluteerror": ("positive", {}),
    "reg:expectileerror": ("positive", {"expectile_alpha": [0.2, 0.9]}),
    "reg:gamma": ("positive", {}),
    "reg:logistic": ("binary", {}),
    "reg:pseudohubererror": ("positive", {"huber_slope": 2}),
    "reg:quantileerror": ("positive", {"quantile_alpha": [0.2, 0.9]}),
    "reg:squarederror": ("positive", {}),
    "reg:squaredlogerror": ("positive", {}),
    "reg:tweedie": ("positive", {"tweedie_variance_power": 1.3}),
    "survival:aft": ("intervals", {"aft_loss_distribution": "logistic"}),
    "survival:cox": ("positive", {}),
}


def table(rows):
    """A smooth, a tied, a partly missing and a categorical feature, and a signal from 0 to 5."""
    # NumPy keeps a bit generator's raw stream for good, but not that of its distributions.
    a, b, c, d, noise = (np.random.PCG64(7).random_raw((5, rows)) >> np.uint64(11)) / 2**53
    x = np.stack([a, np.floor(9 * b), np.where(c < 0.3, np.nan, c), np.floor(6 * d)], axis=1)
    return x, 2 * a * b + (c < 0.3) + (x[:, 3] % 3 == 1) + noise


def matrix(objective, rows):
    x, signal = table(rows)
    targets = {
        "binary": {"label": signal > 1.7},
        "classes": {"label": np.digitize(signal, [1.2, 2])},
        "positive": {"label": signal},
        "queries": {"label": signal > 1.7, "qid": np.arange(rows) // 20},
        "intervals": {
            "label_lower_bound": signal,
            "label_upper_bound": np.where(x[:, 1] == 0, np.inf, 2 * signal),
        },
    }[TASKS[objective][0]]
    return egb.DMatrix(x, feature_types=["q", "q", "q", "c"], **targets)


def train(objective, rows, params, rounds):
    params = {"objective": objective} | TASKS[objective][1] | params
    return egb.train(params, matrix(objective, rows), rounds)
