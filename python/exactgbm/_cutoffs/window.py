"""The rows near one cut, fitted by a smooth curve and a step."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._basics.process import cached_property
from .._data.targets import Floats
from .._train.dealing import Rows
from .adjustment import Adjustment
from .families import Logarithmic, Logistic, Robust, Squared
from .scan import Axis

_SIDE_VALUES, _RUNS = 6, 40
_MOST_STEPS, _HALVINGS, _SETTLED = 30, 20, 1e-3
# A weak prior keeps a margin finite where all labels on one side are 0.
_PRIOR = 0.01


class Step(NamedTuple):
    """A cut-off that has been accepted, and so is accounted for in the tests of others."""

    feature: int
    threshold: float


class Bend(NamedTuple):
    """A sigmoid or, without width, a kink."""

    place: float
    width: float

    def at(self, values: Floats, scale: float) -> Floats:
        if self.width:
            return np.tanh((values - self.place) / self.width)
        return np.abs(values - self.place) / scale


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    margins: Floats
    g: Floats  # both are weighted
    h: Floats
    loss: float


class Window:
    """`reach` rows on each side of `cut`, and more where values repeat."""

    def __init__(
        self, adjustment: Adjustment, axis: Axis, cut: int, reach: int, known: Sequence[Step]
    ) -> None:
        self.axis, self.cut, self.reach, self.family = axis, cut, reach, adjustment.family
        starts = axis.starts
        own, first, last = np.searchsorted(starts, [cut, cut - reach, cut + reach])
        first, last = (
            max(min(first, own - _SIDE_VALUES), 0),
            min(max(last, own + _SIDE_VALUES), len(starts) - 1),
        )
        self.begin, self.starts = int(starts[first]), starts[first : last + 1] - starts[first]
        self.rows, self.values = (
            axis.rows[self.begin : starts[last]],
            axis.values[self.begin : starts[last]],
        )
        self.labels, self.weights = adjustment.labels[self.rows], adjustment.weights[self.rows]
        self.base_margin = adjustment.base_margin[self.rows]
        self._start = adjustment.margins[self.rows] - self.base_margin
        self.below = cut - self.begin
        self.distances = self.values - self.threshold
        self.scale = float(
            np.abs(self.distances[[self.below // 2, (self.below + len(self.rows)) // 2]]).mean()
        )
        self.others = adjustment.others(self.rows, axis.feature, float(axis.values[cut]))
        passed = (adjustment.column(its.feature)[self.rows] >= its.threshold for its in known)
        steps = [its for its in passed if its.any() and not its.all()]
        self.covariates = np.array([self.others / (self.others.std() or 1), *steps])
        self.bends: tuple[Bend, ...] = ()

    def with_bends(self, bends: Sequence[Bend]) -> "Window":
        if not bends:
            return self
        twin = self._unfitted()
        twin.bends = tuple(bends)
        return twin

    def of_means(self) -> "Window":
        """Return a twin that fits the labels' mean, whatever the objective."""
        twin = self._unfitted()
        twin.family, twin.base_margin = Squared(), np.zeros(len(self.rows))
        if np.ptp(self.base_margin) > 0:
            twin.covariates = np.vstack(
                [self.covariates, np.exp(self.base_margin - self.base_margin.max())]
            )
        return twin

    def _unfitted(self) -> "Window":
        twin = copy.copy(self)
        for name in ("smooth", "terms", "without_step", "with_step", "evidence"):
            vars(twin).pop(name, None)
        return twin

    @cached_property
    def smooth(self) -> Floats:
        return np.vstack([self.curve_terms(self.values), self.covariates])

    @property
    def spare_values(self) -> int:
        """How many more distinct values there are than terms of the curve and the step."""
        return len(self.starts) - 1 - (len(self.terms) - len(self.covariates))

    @property
    def threshold(self) -> float:
        lower, upper = self.axis.values[self.cut - 1 : self.cut + 1]
        middle = lower / 2 + upper / 2
        return float(middle if middle > lower else upper)

    def curve_terms(self, values: Floats) -> Floats:
        """Near the cut they span a cubic. Far from it they grow only as a line does."""
        line = (values - self.threshold) / self.scale
        damped = np.arcsinh(line)
        farthest = max(np.abs(self.distances[[0, -1]]).max() / self.scale / 4, 1)
        return np.array(
            [
                np.ones(len(values)),
                damped,
                damped**2,
                line / farthest,
                *(its.at(values, self.scale) for its in self.bends),
            ]
        )

    @cached_property
    def terms(self) -> Floats:
        return np.vstack([self.smooth, np.arange(len(self.rows)) >= self.below])

    @cached_property
    def without_step(self) -> Fit:
        start = self.labels - self.base_margin if isinstance(self.family, Squared) else self._start
        return self._fitted(self.smooth, solved(self.smooth @ self.smooth.T, self.smooth @ start))

    @cached_property
    def with_step(self) -> Fit:
        return self._fitted(self.terms, np.append(self.without_step.coefficients, 0))

    @property
    def jump(self) -> float:
        return float(self.with_step.coefficients[-1])

    def _at(self, terms: Floats, coefficients: Floats, prior: Floats) -> Fit:
        margins = coefficients @ terms + self.base_margin
        g, h = self.family.derivatives(self.labels, margins)
        loss = self.weights @ self.family.loss(self.labels, margins) + prior @ coefficients**2 / 2
        return Fit(coefficients, margins, g * self.weights, h * self.weights, float(loss))

    def _fitted(self, terms: Floats, start: Floats) -> Fit:
        """Newton's method, with steps that are halved until they help."""
        prior = np.zeros(len(terms))
        prior[-1] = _PRIOR * (
            terms is not self.smooth and isinstance(self.family, Logistic | Logarithmic)
        )
        fit = self._at(terms, start, prior)
        for _ in range(_MOST_STEPS):
            slope = terms @ fit.g + prior * fit.coefficients
            step = solved((terms * fit.h) @ terms.T + np.diag(prior), slope)
            if isinstance(self.family, Squared):
                return self._at(terms, fit.coefficients - step, prior)
            if slope @ step * fit.h.sum() < _SETTLED * (fit.g @ fit.g):
                break
            trials = (
                self._at(terms, fit.coefficients - step / 2**its, prior) for its in range(_HALVINGS)
            )
            if (better := next((its for its in trials if its.loss < fit.loss), None)) is None:
                break
            fit = better
        return fit

    def best_cut(self, share: float) -> int:
        """The inner cut at which a step would gain most over the smooth curve."""
        fit, cuts = self.without_step, self.inner_cuts(share)
        weighted = self.smooth * fit.h
        above = np.cumsum(np.vstack([weighted, fit.g])[:, ::-1], axis=1)[
            :, len(self.rows) - 1 - cuts
        ]
        explained = np.sum(above[:-1] * solved(weighted @ self.smooth.T, above[:-1]), axis=0)
        gains = above[-1] ** 2 / np.maximum(above[0] - explained, 1e-6 * above[0])
        return self.begin + int(cuts[gains.argmax()])

    def inner_cuts(self, share: float) -> Rows:
        """Those that the axis allows within this share of each side, counted within the window."""
        allowed = self.axis.allowed
        lowest, highest = (
            self.cut - share * self.below,
            self.cut + share * (len(self.rows) - self.below),
        )
        return (
            allowed[
                np.searchsorted(allowed, math.ceil(lowest)) : np.searchsorted(
                    allowed, int(highest), "right"
                )
            ]
            - self.begin
        )

    @cached_property
    def evidence(self) -> "Evidence":
        fit, terms = self.with_step, self.terms
        h = (
            np.full(len(fit.h), fit.h.sum() / self.weights.sum()) * self.weights
            if isinstance(self.family, Robust)
            else fit.h
        )
        influences = solved((terms * h) @ terms.T, terms)
        leverages = np.minimum(np.sum(influences * terms, axis=0) * h, 0.9)
        g = fit.g / (1 - leverages)
        plain = float(influences[-1] ** 2 @ h)
        # The sandwich lets the noise vary, and the other two keep it from being too low by chance.
        sandwich, pooled = float(influences[-1] ** 2 @ g**2) / plain, float(fit.g @ g / h.sum())
        nominal = float(self.weights @ h / h.sum()) * self._has_nominal_noise()
        # Labels without noise get a little, which hides the rounding of the fit.
        rounding = (
            float(1e-6 * fit.margins.var() + 1e-20 * np.mean(fit.margins**2)) * h.mean() + 1e-300
        )
        noise = max(pooled, nominal, rounding)
        dispersion, freedom = self._with_roughness(
            max(sandwich, noise), float(len(g) - len(terms)), h
        )
        squared = 2 * max(self.without_step.loss - fit.loss, 0) / dispersion
        # Wallace's approximation turns Student's t into a normal deviate.
        z = math.sqrt(max(freedom - 0.5, 0) * math.log1p(squared / max(freedom, 1)))
        return Evidence(
            z, math.sqrt(plain * dispersion), dispersion, max(sandwich, noise), freedom, h
        )

    def _has_nominal_noise(self) -> bool:
        is_counted = isinstance(self.family, Logistic) or self.family == Logarithmic(1)
        return is_counted and not np.any(self.labels % 1)

    def _with_roughness(self, dispersion: float, freedom: float, h: Floats) -> tuple[float, float]:
        """Allow for a curve that the terms cannot follow.

        Where values repeat, each may lie off it by itself (Lee and Card, 2008). Otherwise runs of
        rows stand in for them, and count only if they stray beyond chance.
        """
        g, starts = self.with_step.g, self.starts[:-1]
        has_repeats = 3 * len(starts) < len(g)
        starts = starts if has_repeats else starts[:: max(len(starts) // _RUNS, 1)]
        sums, covers, squares = (np.add.reduceat(its, starts) for its in (g, h, g**2))
        spare = len(starts) - (len(self.terms) - len(self.covariates))
        if spare < 1:
            return dispersion, 0
        ratio = float(np.sum(sums**2 / covers) / spare / max(np.mean(squares / covers), dispersion))
        if ratio <= (1 if has_repeats else 1 + 2 * math.sqrt(2 / spare)):
            return dispersion, freedom
        return dispersion * ratio, min(freedom, spare / (1 - 1 / ratio) ** 2)

    def likelihood_ratios(self) -> tuple[Rows, Floats]:
        """The inner cuts, and for each twice the log likelihood by which it trails the best."""
        fit, cuts = self.with_step, self.inner_cuts(0.75)
        lower = fit.margins - self.jump * self.terms[-1]
        changes = self.family.loss(self.labels, lower) - self.family.loss(
            self.labels, lower + self.jump
        )
        losses = np.cumsum(self.weights * changes)[cuts - 1]
        sides = (slice(self.below), slice(self.below, None))
        noisier = max(float(fit.g[its] @ fit.g[its] / self.evidence.h[its].sum()) for its in sides)
        return self.begin + cuts, 2 * (losses - losses.min()) / max(
            self.evidence.dispersion, noisier
        )


class Evidence(NamedTuple):
    z: float
    error: float  # the jump's standard one
    dispersion: float  # the variance of a sum of g, over that sum's h
    local_noise: float  # the same, without allowing for a rough curve
    freedom: float
    h: Floats


def solved(matrix: Floats, right: Floats) -> Floats:
    """Terms may repeat each other, which a tiny ridge makes harmless."""
    diagonal = np.diag(matrix)
    return (
        np.linalg.inv(matrix + np.diag(1e-11 * diagonal + 1e-30 * diagonal.max() + 1e-300)) @ right
    )
