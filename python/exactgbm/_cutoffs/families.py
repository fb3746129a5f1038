"""The losses by which a curve is fitted near a cut-off, each in the margin of its objective."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._data.targets import Floats
from .._params.objectives import OBJECTIVES
from .._params.parsing import Params, value_of

# A kink in the loss is rounded over this share of the median error, so that enough rows have an h.
_ROUNDING = 0.4
_MOST_EXPONENT = 60


class Family(Protocol):
    def loss(self, y: Floats, margins: Floats) -> Floats: ...
    def derivatives(self, y: Floats, margins: Floats) -> tuple[Floats, Floats]: ...


class Squared:
    def loss(self, y: Floats, margins: Floats) -> Floats:
        return (margins - y) ** 2 / 2

    def derivatives(self, y: Floats, margins: Floats) -> tuple[Floats, Floats]:
        return margins - y, np.ones_like(y)


class Logistic:
    def loss(self, y: Floats, margins: Floats) -> Floats:
        return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins))) - y * margins

    def derivatives(self, y: Floats, margins: Floats) -> tuple[Floats, Floats]:
        chances = (1 + np.tanh(margins / 2)) / 2
        return chances - y, np.maximum(chances * (1 - chances), 1e-12)


@dataclass(frozen=True)
class Logarithmic:
    """The variance grows as the mean to this `power`, from 1 to 2. h is the expected one."""

    power: float

    def loss(self, y: Floats, margins: Floats) -> Floats:
        margins = np.clip(margins, -_MOST_EXPONENT, _MOST_EXPONENT)
        a, b = (
            np.expm1(rate * margins) / rate if rate else margins
            for rate in (2 - self.power, 1 - self.power)
        )
        return a - y * b

    def derivatives(self, y: Floats, margins: Floats) -> tuple[Floats, Floats]:
        margins = np.clip(margins, -_MOST_EXPONENT, _MOST_EXPONENT)
        h = np.exp((2 - self.power) * margins)
        return h * (1 - y * np.exp(-margins)), h


@dataclass(frozen=True)
class Robust:
    """The pseudo-Huber loss, tilted towards the quantile `alpha`."""

    slope: float
    alpha: float = 0.5

    def loss(self, y: Floats, margins: Floats) -> Floats:
        return self.slope * (
            np.hypot(self.slope, margins - y) + (1 - 2 * self.alpha) * (margins - y)
        )

    def derivatives(self, y: Floats, margins: Floats) -> tuple[Floats, Floats]:
        share = self.slope / np.hypot(self.slope, margins - y)
        return (margins - y) * share + self.slope * (1 - 2 * self.alpha), np.maximum(
            share**3, 1e-12
        )


def check_objective(params: Params) -> None:
    objective = value_of(params, "objective")
    traits = OBJECTIVES[objective]
    if traits.purpose not in ("regression", "binary") or traits.link in ("step", "ascending"):
        raise ValueError(
            f"find_cutoffs cannot use the objective {objective}: it needs one for regression, "
            "counts, or the probability of two classes"
        )


def family_of(params: Params, residuals: Floats) -> Family:
    """`residuals` are the labels less a model's margins."""
    objective = value_of(params, "objective")
    traits = OBJECTIVES[objective]
    if traits.purpose == "binary":
        return Logistic()
    if traits.link == "exp":
        if "tweedie_variance_power" in traits.parameters:
            return Logarithmic(value_of(params, "tweedie_variance_power"))
        return Logarithmic(2 if objective == "reg:gamma" else 1)
    if "huber_slope" in traits.parameters:
        return Robust(max(value_of(params, "huber_slope"), _rounding(residuals)))
    if "quantile_alpha" in traits.parameters or objective == "reg:absoluteerror":
        return Robust(_rounding(residuals), params.get("quantile_alpha", [0.5])[0])
    return Squared()


def _rounding(residuals: Floats) -> float:
    return _ROUNDING * float(np.median(np.abs(residuals)) or np.mean(np.abs(residuals)) or 1)
