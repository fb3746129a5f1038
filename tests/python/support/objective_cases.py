"""Seeded labels and margins for every objective, and shards that are threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from exactgbm import _core

QUERY_ROWS = 10


@dataclass(frozen=True)
class Case:
    name: str
    labels: str
    params: dict = field(default_factory=dict)
    columns: int = 1

    def __str__(self):
        return "-".join(map(str, [self.name, *self.params.values(), self.columns]))

    @property
    def ranks(self):
        return self.name.startswith("rank:")

    @property
    def outputs(self):
        quantiles = len(
            self.params.get("quantile_alpha", self.params.get("expectile_alpha", [0.5]))
        )
        return self.params.get("num_class", self.columns * quantiles)

    def objective(self, sample):
        return _core.Objective(self.name, self.params, **sample.targets())

    def metric(self, name, sample):
        return _core.Metric(name, self.name, self.params, **sample.targets())


def skip_unless_xgboost_has(case):
    if case.name == "reg:expectileerror":
        pytest.importorskip("xgboost", minversion="3.4")


def aft(distribution, scale):
    params = {"aft_loss_distribution": distribution, "aft_loss_distribution_scale": scale}
    return Case("survival:aft", "intervals", params)


CASES = [
    Case("reg:squarederror", "real"),
    Case("reg:squarederror", "real", columns=3),
    Case("reg:squaredlogerror", "positive"),
    Case("reg:logistic", "unit"),
    Case("reg:pseudohubererror", "real", {"huber_slope": 1.5}),
    Case("reg:absoluteerror", "real"),
    Case("reg:absoluteerror", "real", columns=2),
    Case("reg:quantileerror", "real", {"quantile_alpha": [0.1, 0.5, 0.8]}),
    Case("reg:expectileerror", "real", {"expectile_alpha": [0.1, 0.5, 0.8]}),
    Case("reg:gamma", "positive"),
    Case("reg:tweedie", "counts", {"tweedie_variance_power": 1.3}),
    Case("reg:tweedie", "counts", {"tweedie_variance_power": 1.0}),
    Case("count:poisson", "counts", {"max_delta_step": 0.7}),
    Case("binary:logistic", "binary"),
    Case("binary:logistic", "binary", {"scale_pos_weight": 3.0}, columns=2),
    Case("binary:logitraw", "binary"),
    Case("binary:hinge", "binary"),
    Case("multi:softprob", "grades", {"num_class": 4}),
    Case("multi:softmax", "grades", {"num_class": 5}),
    Case("survival:cox", "times"),
    aft("normal", 1.2),
    aft("logistic", 0.8),
    aft("extreme", 2.0),
    Case("rank:pairwise", "grades"),
    Case("rank:ndcg", "grades"),
    Case("rank:ndcg", "grades", {"lambdarank_num_pair_per_sample": 3}),
    Case("rank:map", "binary"),
]


def case_of(name):
    return next(case for case in CASES if case.name == name)


@dataclass(frozen=True)
class Sample:
    """Rows along the last axis. `weight` is by row, and constant within each query."""

    margins: np.ndarray
    label: np.ndarray
    weight: np.ndarray | None
    by_query: bool
    intervals: bool

    @property
    def rows(self):
        return self.margins.shape[1]

    def take(self, rows):
        margins, label = (np.ascontiguousarray(a[:, rows]) for a in (self.margins, self.label))
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, margins=margins, label=label, weight=weight)

    def targets(self):
        targets = {"rows": self.rows, "weight": self.weight}
        if self.intervals:
            return targets | {"lower": self.label[0], "upper": self.label[1]}
        if self.by_query:
            targets["group_starts"] = np.arange(0, self.rows + 1, QUERY_ROWS)
            targets["weight"] = None if self.weight is None else self.weight[::QUERY_ROWS]
        return targets | {"label": self.label}

    def xgboost_arguments(self):
        targets = self.targets()
        arguments = {"weight": targets["weight"]}
        if self.intervals:
            return arguments | {
                "label_lower_bound": self.label[0],
                "label_upper_bound": self.label[1],
            }
        if self.by_query:
            arguments["group"] = np.diff(targets["group_starts"])
        return arguments | {"label": self.label.T if len(self.label) > 1 else self.label[0]}


def draw_labels(kind, signal, random):
    """Labels of one kind that rise with `signal`, of shape (columns, rows)."""
    noisy = signal + random.normal(size=signal.shape)
    if kind == "intervals":
        time, censoring = np.exp(noisy[0]), random.integers(4, size=noisy.shape[1])
        lower = np.choose(censoring, [time, time, 0, 0.6 * time])
        return np.array([lower, np.choose(censoring, [time, np.inf, time, 1.5 * time])])
    return {
        "real": lambda: 3 + noisy,
        "positive": lambda: np.exp(noisy / 2),
        "unit": lambda: 1 / (1 + np.exp(-noisy)),
        "counts": lambda: random.poisson(np.exp(signal / 2)).astype(float),
        "binary": lambda: (noisy > 0.4).astype(float),
        "grades": lambda: np.digitize(noisy, [-0.5, 0.5, 1.2]).astype(float),
        "times": lambda: np.ceil(9 * np.exp(-noisy)) * random.choice([1, 1, -1], signal.shape),
    }[kind]()


def draw(case, rows=60, *, weighted=True, seed=0):
    random = np.random.default_rng(seed)
    label = draw_labels(case.labels, random.normal(size=(case.columns, rows)), random)
    centre = 3 if case.labels == "real" else 0.4
    margins = centre + random.uniform(-1.3, 1.3, (case.outputs, rows))
    weight = random.uniform(0.2, 3, rows)
    if case.ranks:
        weight = np.repeat(weight[::QUERY_ROWS], QUERY_ROWS)
    return Sample(
        margins, label, weight if weighted else None, case.ranks, case.labels == "intervals"
    )


class ThreadPeer:
    def __init__(self, rank, mailbox, barrier):
        self.rank, self.size = rank, len(mailbox)
        self.mailbox, self.barrier = mailbox, barrier

    def gather(self, message):
        self.mailbox[self.rank] = message.copy()
        self.barrier.wait()
        messages = list(self.mailbox)
        self.barrier.wait()
        return messages

    def sum(self, values):
        values[:] = np.sum(self.gather(values), axis=0)


def on_shards(work, shards):
    """Run work(shard, context) for every shard at once, and return the futures."""
    mailbox, barrier = [None] * len(shards), threading.Barrier(len(shards), timeout=20)
    with ThreadPoolExecutor(len(shards)) as threads:
        return [
            threads.submit(work, shard, _core.Context(1, ThreadPeer(rank, mailbox, barrier)))
            for rank, shard in enumerate(shards)
        ]
