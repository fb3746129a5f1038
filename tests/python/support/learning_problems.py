"""Seeded regression and survival problems, and held-out losses that need neither library."""

import numpy as np
from scipy import stats

# From a noisy signal of about 0 to 3, to positive labels.
LABELS = {
    "near 1": lambda signal: np.exp(signal / 3),
    "near 10": lambda signal: 7 * np.exp(signal / 3),
    "near 1e5": lambda signal: 1e5 * np.exp(signal / 3),
    "near 1e-3": lambda signal: 1e-3 * np.exp(signal / 3),
    "tied": lambda signal: np.clip(np.round(1.5 * signal + 1), 1, 5),
    "capped": lambda signal: np.minimum(100, 55 * np.exp(signal / 3)),
    "skewed": lambda signal: np.exp(2 * signal),
}
LAWS = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}


def aft(distribution, scale):
    return {
        "objective": "survival:aft",
        "aft_loss_distribution": distribution,
        "aft_loss_distribution_scale": scale,
    }


def quantile(alpha):
    return {"objective": "reg:quantileerror", "quantile_alpha": alpha}


REGRESSIONS = [
    {"objective": "reg:squarederror"},
    {"objective": "reg:squaredlogerror"},
    {"objective": "reg:pseudohubererror"},
    {"objective": "reg:absoluteerror"},
    *map(quantile, [0.02, 0.1, 0.5, 0.9]),
    {"objective": "reg:gamma"},
    {"objective": "count:poisson"},
    *({"objective": "reg:tweedie", "tweedie_variance_power": p} for p in (1, 1.5, 1.95)),
    *(aft(distribution, scale) for distribution in LAWS for scale in (0.2, 1, 4)),
]


def name_of(params):
    return "-".join(map(str, params.values()))


def smooth_signal(rows, seed, noise=0.3):
    """Features, of which the last is useless, and a noisy smooth function of them."""
    random = np.random.default_rng(seed)
    x = random.uniform(size=(rows, 3))
    return x, 2 * x[:, 0] + np.sin(3 * x[:, 1]) + noise * random.normal(size=rows)


def targets(params, y, limit=np.inf):
    """The arguments of a DMatrix. Survival times above `limit` are censored there."""
    if params["objective"] != "survival:aft":
        return {"label": y}
    return {
        "label_lower_bound": np.minimum(y, limit),
        "label_upper_bound": np.where(y > limit, np.inf, y),
    }


def loss(params, y, predicted, limit=np.inf):
    """The objective's mean loss, less what a perfect prediction would cost."""
    name, predicted = params["objective"], np.asarray(predicted, float)
    r = predicted - y
    if name == "reg:squarederror":
        return np.mean(r**2)
    if name == "reg:squaredlogerror":
        return np.mean((np.log1p(np.maximum(predicted, -1 + 1e-6)) - np.log1p(y)) ** 2)
    if name == "reg:pseudohubererror":
        return np.mean(np.hypot(1, r) - 1)
    if name in ("reg:absoluteerror", "reg:quantileerror"):
        return np.mean(r * ((r > 0) - params.get("quantile_alpha", 0.5)))
    if name == "survival:aft":
        law = LAWS[params["aft_loss_distribution"]]
        z = np.log(np.minimum(y, limit) / predicted) / params["aft_loss_distribution_scale"]
        costs = np.where(y > limit, -law.logsf(z), law.logpdf(0) - law.logpdf(z))
        return np.mean(np.minimum(costs, 27))  # capped like the metric
    power = {"reg:gamma": 2, "count:poisson": 1}.get(name) or params["tweedie_variance_power"]

    def integral(exponent):  # of t^(exponent - 1), from y to the prediction
        return (predicted**exponent - y**exponent) / exponent if exponent else np.log(predicted / y)

    return np.mean(integral(2 - power) - y * integral(1 - power))
