"""Generated tables whose cut-offs are known. Each maker takes a generator of random numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

Random = np.random.Generator


class Table(NamedTuple):
    x: Any
    y: Any
    jumps: list[tuple[int, float, float]]  # each one's feature, place and size
    objective: str = "reg:squarederror"
    weight: Any = None


def smooth(x: Any) -> Any:
    """A slope in the first feature, beside a wave, a sigmoid and an interaction."""
    return 0.7 * x[:, 0] + np.sin(2.5 * x[:, 1]) + np.tanh(4 * x[:, 2]) + 0.6 * x[:, 3] * x[:, 0]


def with_step(
    random: Random, rows: int, size: float
) -> tuple[Any, Any, list[tuple[int, float, float]]]:
    """The step may lie on the slope, on the wave, or on the sigmoid."""
    x, feature, place = random.normal(size=(rows, 6)), random.integers(4), random.uniform(-1.2, 1.2)
    size *= random.choice([-1, 1])
    return x, smooth(x) + size * (x[:, feature] >= place), [(feature, place, size)]


def step(random: Random, size: float = 1.5, rows: int = 8000) -> Table:
    x, margins, jumps = with_step(random, rows, size)
    return Table(x, margins + random.normal(size=rows), jumps)


def log_odds(random: Random, size: float = 2) -> Table:
    x, margins, jumps = with_step(random, 40_000, size)
    y = random.random(len(x)) < 1 / (1 + np.exp(margins.mean() - margins))
    return Table(x, y, jumps if size else [], "binary:logistic")


def counts(random: Random, size: float = 2) -> Table:
    """The counts vary more than Poisson's."""
    x, margins, jumps = with_step(random, 20_000, size)
    y = random.poisson(np.exp(margins / 2.5) * random.gamma(3, 1 / 3, len(x)))
    return Table(x, y, [(*jumps[0][:2], jumps[0][2] / 2.5)] if size else [], "count:poisson")


def band(random: Random) -> Table:
    x, start = random.normal(size=(100_000, 6)), random.uniform(0.1, 0.9)
    low, high = np.quantile(x[:, 0], [start, start + 0.005])
    y = smooth(x) + 1.5 * ((low <= x[:, 0]) & (x[:, 0] < high)) + random.normal(size=len(x))
    return Table(x, y, [(0, low, 1.5), (0, high, -1.5)])


def tail(random: Random) -> Table:
    x = random.normal(size=(20_000, 6))
    y = smooth(x) + 2 * (x[:, 0] >= 2.45) + random.normal(size=len(x))
    x[:, 0] = np.exp(x[:, 0])
    return Table(x, y, [(0, np.exp(2.45), 2)])


def several(random: Random) -> Table:
    x = random.normal(size=(20_000, 6))
    jumps = [
        (0, place + random.uniform(-0.2, 0.2), size)
        for place, size in ((-1, 1.5), (0, -2), (0.7, 1.5))
    ]
    y = smooth(x) + sum(size * (x[:, 0] >= place) for _, place, size in jumps)
    return Table(x, y + random.normal(size=len(x)), jumps)


def untidy(random: Random) -> Table:
    """Whole numbers, missing values, weights, and noise with heavy tails."""
    x, weights = random.normal(size=(12_000, 6)), random.uniform(0.2, 2, 12_000)
    ages, place = random.integers(18, 90, len(x)), random.integers(30, 70) + 0.5
    y = smooth(x) + (ages / 40) ** 2 + 1.5 * (ages > place) + random.standard_t(4, len(x)) / 1.4
    x[:, 5] = ages
    x[random.random(x.shape) < 0.05] = np.nan
    return Table(x, y, [(5, place, 1.5)], weight=weights)


def correlated(random: Random, size: float = 1.5) -> Table:
    x, correlation = random.normal(size=(8000, 6)), random.choice([0.9, 0.99, 0.999])
    feature, twin = random.permutation([0, 4])
    x[:, twin] = correlation * x[:, feature] + np.sqrt(1 - correlation**2) * x[:, twin]
    place = random.uniform(-1, 1)
    y = smooth(x) + size * (x[:, feature] >= place) + random.normal(size=len(x))
    return Table(x, y, [(feature, place, size)] if size else [])


def without_step(
    shape: Callable[[Random, Any], Any],
    random: Random,
    noise: Callable[[Random, Any], Any] | None = None,
) -> Table:
    x = random.normal(size=(8000, 6))
    return Table(
        x, shape(random, x) + (noise(random, x) if noise else random.normal(size=len(x))), []
    )


def waves(random: Random, x: Any) -> Any:
    return sum(
        random.uniform(0.5, 3) * np.sin(random.uniform(2, 15) * x[:, its] + its) for its in range(3)
    )


def step_among_waves(random: Random) -> Table:
    x, place = random.normal(size=(8000, 6)), random.uniform(-1, 1)
    y = waves(random, x) + 1.5 * (x[:, 0] >= place) + random.normal(size=len(x))
    return Table(x, y, [(0, place, 1.5)])


def kinks(random: Random, x: Any) -> Any:
    return sum(
        random.uniform(-8, 8) * np.maximum(x[:, its % 3] - random.uniform(-1.5, 1.5), 0)
        for its in range(6)
    )


def sigmoids(random: Random, x: Any) -> Any:
    return sum(
        random.uniform(0.7, 2)
        * np.tanh(random.uniform(4, 20) * (x[:, its] - random.uniform(-1, 1)))
        for its in range(3)
    )


def one_sigmoid(rows: float, random: Random, x: Any) -> Any:
    """It rises by 1.5, and three quarters of that within so many rows."""
    return smooth(x) + 0.75 * np.tanh(x[:, 4] * 2 * len(x) / np.sqrt(2 * np.pi) / rows)


def skewed_features(random: Random) -> Table:
    x = np.column_stack([random.lognormal(0, 1.5, (8000, 2)), random.standard_t(2, (8000, 2))])
    y = 0.3 * x[:, 0] + 2 * np.log(x[:, 1]) + 0.5 * x[:, 2] + np.sqrt(np.abs(x[:, 3]) + 0.1)
    return Table(x, y + random.normal(size=len(x)), [])


def derived_features(random: Random) -> Table:
    """Some features are functions of others, some have few values, and there is little noise."""
    a, b, c = random.uniform(1, 10, (3, 8000))
    x = np.column_stack([a, np.log(a), np.round(a), b, np.round(4 * b), np.floor(c)])
    return Table(x, a + np.sin(b) + np.floor(c) % 3 + 0.2 * random.normal(size=len(x)), [])


def plain(_: Random, x: Any) -> Any:
    return smooth(x)


WITH_JUMPS = {
    "step": step,
    "step-among-waves": step_among_waves,
    "log-odds": log_odds,
    "band": band,
    "counts": counts,
    "tail": tail,
    "several": several,
    "untidy": untidy,
    "correlated": correlated,
}
WITHOUT = {
    "smooth": partial(without_step, plain),
    "waves": partial(without_step, waves),
    "kinks": partial(without_step, kinks),
    "sigmoids": partial(without_step, sigmoids),
    "heavy-tails": partial(
        without_step, plain, noise=lambda random, x: random.standard_t(2, len(x))
    ),
    "skewed-noise": partial(
        without_step, plain, noise=lambda random, x: random.lognormal(size=len(x))
    ),
    "uneven-noise": partial(
        without_step,
        plain,
        noise=lambda random, x: (
            random.normal(size=len(x)) * np.exp(x[:, 0] / 2) * (1 + 2 * (x[:, 1] > 0.5))
        ),
    ),
    "skewed-features": skewed_features,
    "derived-features": derived_features,
    "smooth-correlated": partial(correlated, size=0),
    "smooth-log-odds": partial(log_odds, size=0),
    "smooth-counts": partial(counts, size=0),
}
POWER = {f"step-{size}": partial(step, size=size) for size in (1, 0.75, 0.5, 0.35)}
STEEPNESS = {
    f"sigmoid-{rows}": partial(without_step, partial(one_sigmoid, rows))
    for rows in (400, 200, 100, 50, 25)
}
GROUPS = {"jumps": WITH_JUMPS, "none": WITHOUT, "power": POWER, "steepness": STEEPNESS}
SETTINGS = WITH_JUMPS | WITHOUT | POWER | STEEPNESS
