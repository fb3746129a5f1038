"""Seeded training problems of many shapes, meant to trip a search that skips thresholds.

As a command, it compares the bounded search with the enumeration on as many as you like:

    python tests/python/support/random_problems.py 10000
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse

import exactgbm as egb


def mostly(rng, rows, value, share):
    return np.where(rng.random(rows) < share, value, rng.normal(size=rows))


# Each takes a generator and the first column, which is standard normal.
COLUMNS = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "float32": lambda rng, x: rng.normal(size=len(x)).astype(np.float32).astype(float),
    "heavy tail": lambda rng, x: rng.standard_cauchy(len(x)) ** 3,
    "ties": lambda rng, x: np.round(rng.normal(size=len(x)) * rng.choice([3, 40, 60, 300])),
    "binary": lambda rng, x: rng.integers(2, size=len(x)).astype(float),
    "constant": lambda rng, x: np.full(len(x), rng.choice([0.0, 7.0, np.nan])),
    "heavy value": lambda rng, x: mostly(rng, len(x), 0.25, 0.6),
    "mostly zero": lambda rng, x: mostly(rng, len(x), rng.choice([0.0, -0.0], len(x)), 0.95),
    "some missing": lambda rng, x: np.where(rng.random(len(x)) < 0.2, np.nan, x),
    "mostly missing": lambda rng, x: mostly(rng, len(x), np.nan, 0.9),
    "missing when high": lambda rng, x: np.where(x > 0.5, np.nan, rng.normal(size=len(x))),
    "infinities": lambda rng, x: mostly(rng, len(x), rng.choice([-np.inf, np.inf], len(x)), 0.2),
    "adjacent floats": lambda rng, x: 1 + np.round(200 * abs(x)) * 2.0**-52,
    "sorted": lambda rng, x: np.arange(len(x), dtype=float),
    "duplicate": lambda rng, x: x,
    "mirrored": lambda rng, x: -x,
    "coarsened": lambda rng, x: np.floor(2 * x),
    "near duplicate": lambda rng, x: x + 1e-3 * rng.normal(size=len(x)),
    "clusters": lambda rng, x: 100 * np.floor(x) + rng.normal(size=len(x)),
}

# Each takes a generator and two columns' ranks, scaled to (-1, 1).
SIGNALS = {
    "smooth": lambda rng, a, b: np.sin(4 * a) + a * b + 0.3 * rng.normal(size=len(a)),
    "noise": lambda rng, a, b: rng.normal(size=len(a)),
    "noiseless": lambda rng, a, b: a + 0.1 * b,
    "steps": lambda rng, a, b: 8.0 * (a > 0.3) + (b > -0.5) + 1e-3 * rng.normal(size=len(a)),
    "few values": lambda rng, a, b: np.round(a + rng.normal(size=len(a))),
    "symmetric": lambda rng, a, b: np.round(4 * abs(a)),
    "narrow": lambda rng, a, b: (abs(a - 0.4) < 0.01) + 0.0,
    "outliers": lambda rng, a, b: a + rng.standard_cauchy(len(a)) ** 3,
    "huge mean": lambda rng, a, b: 1e9 + 1e-3 * (a + rng.normal(size=len(a))),
    "constant": lambda rng, a, b: np.full(len(a), 0.1),
}

WEIGHTS = {
    "none": lambda rng, rows: None,
    "counts": lambda rng, rows: np.r_[1.0, rng.integers(4, size=rows - 1)],
    "uneven": lambda rng, rows: rng.exponential(size=rows),
    "extreme": lambda rng, rows: 10 ** rng.uniform(-12, 12, rows),
}

OBJECTIVES = [
    *["reg:squarederror"] * 8,
    *["binary:logistic"] * 3,
    *("binary:hinge", "multi:softprob", "count:poisson", "reg:gamma", "reg:tweedie"),
    *("reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror", "reg:quantileerror"),
    *("survival:cox", "survival:aft", "rank:pairwise", "rank:ndcg", "rank:map"),
]

# Each is changed from its default in about a quarter of the problems.
SETTINGS = {
    "eta": [0.05, 1.0],
    "lambda": [0, 0, 1e-9, 100],
    "alpha": [0.01, 3],
    "gamma": [1e-3, 1],
    "max_delta_step": [0.05, 1],
    "min_child_weight": [0, 0, 0, 20, 200],
    "min_category_rows": [0, 3, 30],
    "max_depth": [1, 3, 9, 12, 0],
    "max_leaves": [2, 7, 40],
    "grow_policy": ["lossguide"],
    "post_prune": [True],
    "num_parallel_tree": [2],
    "subsample": [0.1, 0.7],
    "colsample_bytree": [0.6],
    "colsample_bylevel": [0.6],
    "colsample_bynode": [0.6],
}


@dataclass
class Problem:
    x: np.ndarray
    per_row: dict  # DMatrix's arguments that hold a value for each row
    params: dict
    options: dict = field(default_factory=dict)  # its other arguments
    sparse: bool = False
    rounds: int = 3

    def train(self, **changes):
        x = scipy.sparse.csr_array(self.x) if self.sparse else self.x
        matrix = egb.DMatrix(x, **self.per_row, **self.options)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?i).*no tree")  # some have nothing to learn
            return egb.train({"nthread": 1, **self.params, **changes}, matrix, self.rounds)

    def model(self, **changes):
        return bytes(self.train(**changes).save_raw())


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def make_columns(rng, rows, kinds):
    """Return a normal column and one of each kind, in a random order."""
    first = rng.normal(size=rows)
    columns = [first, *(COLUMNS[kind](rng, first) for kind in kinds)]
    return np.column_stack([columns[i] for i in rng.permutation(len(columns))])


def make_categories(rng, rows, levels):
    """Return skewed codes with some missing."""
    codes = rng.permutation(levels)[(levels * rng.random(rows) ** 2).astype(int)]
    return np.where(rng.random(rows) < pick(rng, [0, 0.1]), np.nan, codes)


def ranks(values):
    """Scale ranks to (-1, 1). Equal values share a rank, and NaN is highest."""
    ordered = np.sort(values)
    return (
        sum(np.searchsorted(ordered, values, side) for side in ("left", "right")) / len(values) - 1
    )


def make_signal(rng, x, kind):
    return SIGNALS[kind](rng, ranks(x[:, 0]), ranks(x[:, -1]))


def make_targets(rng, objective, signal):
    """Return labels in the objective's domain, as DMatrix's arguments, and its parameters."""
    rank, rows = ranks(signal), len(signal)
    positive, grades = np.exp(2 * rank), np.floor(1.5 * (rank + 1))
    censored = rng.random(rows) < 0.3
    queries = {"qid": np.arange(rows) // 12}
    match objective:
        case "binary:logistic" | "binary:hinge":
            return {"label": rank > 0}, {}
        case "multi:softprob":
            return {"label": grades}, {"num_class": 3}
        case "count:poisson" | "reg:tweedie":
            return {"label": np.floor(positive)}, {}
        case "reg:gamma" | "reg:squaredlogerror":
            return {"label": positive}, {}
        case "reg:quantileerror":
            return {"label": signal}, {"quantile_alpha": [0.2, 0.9]}
        case "survival:cox":
            return {"label": np.where(censored, -positive, positive)}, {}
        case "survival:aft":
            upper = np.where(censored, np.inf, positive)
            return {"label_lower_bound": positive, "label_upper_bound": upper}, {}
        case "rank:pairwise" | "rank:ndcg":
            return {"label": grades, **queries}, {}
        case "rank:map":
            return {"label": rank > 0, **queries}, {}
    # Starting from zero leaves the labels' mean in the gradients.
    return {"label": signal}, pick(rng, [{}, {"base_score": 0.0}])


def random_problem(seed):
    rng = np.random.default_rng(seed)
    rows = int(np.exp(rng.uniform(*np.log(pick(rng, [(1, 300), *[(300, 6000)] * 7])))))
    rows *= 8 if rng.random() < 0.02 else 1
    x = make_columns(rng, rows, [pick(rng, COLUMNS) for _ in range(rng.integers(7))])
    numeric = x.shape[1]
    if rng.random() < 0.25:
        x = np.column_stack([x, make_categories(rng, rows, pick(rng, [2, 9, 400]))])
    features = x.shape[1]

    objective = pick(rng, OBJECTIVES)
    per_row, params = make_targets(rng, objective, make_signal(rng, x, pick(rng, SIGNALS)))
    if "qid" not in per_row and rng.random() < 0.5:
        per_row["weight"] = WEIGHTS[pick(rng, WEIGHTS)](rng, rows)
    params |= {name: pick(rng, values) for name, values in SETTINGS.items() if rng.random() < 0.25}
    params |= {"objective": objective, "seed": seed}
    if rng.random() < 0.25:
        directions = rng.integers(-1, 2, numeric).tolist()
        params["monotone_constraints"] = (*directions, *[0] * (features - numeric))
    if rng.random() < 0.2:
        groups = [rng.permutation(features)[: rng.integers(1, 4)].tolist() for _ in range(2)]
        params["interaction_constraints"] = groups
    options = {"feature_types": ["q"] * numeric + ["c"] * (features - numeric)}
    if rng.random() < 0.1:
        options["missing"] = 0.0
    return Problem(x, per_row, params, options, sparse=rng.random() < 0.2)


def compare_searches(seed):
    """Return what is wrong with this problem's models, or None."""
    problem = random_problem(seed)
    try:
        same = problem.model(split_search="bounded") == problem.model(split_search="enumerate")
    except Exception as error:
        return f"seed {seed}: {error!r} with {problem.params}"
    return None if same else f"seed {seed}: the searches differ with {problem.params}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--processes", type=int, help="default: one for each core")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    failures = 0
    with ProcessPoolExecutor(options.processes) as pool:
        for failure in filter(None, pool.map(compare_searches, seeds, chunksize=20)):
            failures += 1
            print(failure, flush=True)
    print(f"{failures} of {options.count} problems failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
