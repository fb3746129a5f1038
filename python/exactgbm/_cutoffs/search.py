"""From leads to cut-offs: locate each, test it, rule out its rivals, and measure it."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .._data.scalars import Kind
from .adjustment import Adjustment
from .bends import Contest
from .families import Robust
from .rivals import comes_from_adjusting, spans_a_gap
from .rules import plain_jump, rule_cut
from .scan import LEAST_VALUES, Axis, Lead, leads_along
from .window import Step, Window

# The search ends after this many leads have failed, and one more for each feature.
_MOST_FAILURES = 16
# A window grows while the evidence does, until the jump stands this many errors high.
_AMPLE_Z = 14
# The choice of bends counts as this many tests of each cut.
_CURVES = 4
# A lead with less than this is dropped at once, unless the scan was sure of it. Then its window
# may grow by this factor.
_HOPELESS_Z, _SURE_Z, _PATIENCE = 3, 7, 64
# A jump's error is at least this share of its change from the window of half the width.
_DRIFT_SHARE = 0.8
# A cut may move by these shares of a window. A window that needs more bends than this is too wide.
_FIRST_MOVE, _LATER_MOVE, _MOST_BENDS = 0.3, 0.06, 3


@dataclass(frozen=True)
class Cutoff:
    feature: int
    threshold: float
    low: float
    high: float
    jump: float
    jump_error: float  # half the width of its interval
    p_value: float
    rows_below: int
    rows_above: int
    neighbours: tuple[float, float]


@dataclass(frozen=True, eq=False)
class _Finding:
    window: Window
    narrower: Window | None  # whose jump shows how far a wide window has biased that of this one


class Search:
    def __init__(self, adjustment: Adjustment, level: float) -> None:
        self._adjustment, self._level = adjustment, level
        self._found: list[_Finding] = []
        self._leads: list[Lead] = []
        self._tests = self._features = 0
        self._scan()

    def _scan(self) -> None:
        own = self._adjustment
        g, h = own.family.derivatives(own.labels, own.margins)
        h = np.full(len(h), h.mean()) if isinstance(own.family, Robust) else h
        g, h, contributions = g * own.weights, h * own.weights, own.contributions()
        for feature in range(own.schema.features):
            kind = own.schema.type_of(feature)
            if kind.is_categorical or kind.kind is Kind.EMPTY:
                continue
            axis = Axis.of(feature, own.column(feature))
            if len(axis.starts) > LEAST_VALUES:
                self._leads += leads_along(axis, contributions.pop(feature, 0 * g), g, h)
                self._tests += len(axis.allowed) * len(axis.reaches())
                self._features += 1
        # The features that a sparse table lost had their chance too.
        self._tests *= math.ceil(own.all_features / own.schema.features)

    def cutoffs(self) -> list[Cutoff]:
        failures = 0
        for lead in sorted(self._leads, key=lambda lead: -lead.z):
            if failures > _MOST_FAILURES + self._features:
                break
            if not any(self._repeats(lead, its.window) for its in self._found):
                found = self._examined(lead)
                self._found += [found] if found else []
                failures += not found
        # Each must hold beside all the others, the weakest first.
        several = self._found if len(self._found) > 1 else []
        for finding in sorted(several, key=lambda its: its.window.evidence.z):
            self._found.remove(finding)
            window = finding.window
            found = self._examined(
                Lead(window.evidence.z, window.axis, window.cut, window.reach // 2)
            )
            self._found += [found] if found else []
        measured = map(self._measured, self._found)
        return sorted(measured, key=lambda cutoff: -abs(cutoff.jump))

    def _steps(self) -> list[Step]:
        return [
            Step(window.axis.feature, window.threshold)
            for window in (its.window for its in self._found)
        ]

    @staticmethod
    def _repeats(lead: Lead, window: Window) -> bool:
        return lead.axis is window.axis and abs(lead.cut - window.cut) < lead.reach / 3

    def _p_value(self, z: float) -> float:
        """With Bonferroni's correction for every cut of every feature, at every reach."""
        return min(math.erfc(z / math.sqrt(2)) * self._tests * _CURVES, 1)

    def _examined(self, lead: Lead) -> _Finding | None:
        """Widen the window around a lead, and judge it where the evidence is greatest."""
        contests: list[Contest] = []
        axis, cut, known, by_means = lead.axis, lead.cut, self._steps(), False
        for wider in (its for its in axis.reaches() if its >= lead.reach):
            last = contests[-1].window if contests else None
            window = Window(self._adjustment, axis, last.cut if last else cut, wider, known)
            if last and len(window.rows) == len(last.rows):
                continue
            share = _FIRST_MOVE if last is None else _LATER_MOVE
            moved = rule_cut(window, share)
            if moved is not None and not by_means:  # narrower windows had too few events to show it
                contests, last, by_means = [], None, True
            if moved is None:
                moved = window.cut if by_means else window.best_cut(share)
            if moved != window.cut:
                window = Window(self._adjustment, axis, moved, wider, known)
            window = window.of_means() if by_means else window
            # A sure lead has hidden the wider ones around it, so it must stand in for them.
            is_patient = last is None and lead.z > _SURE_Z and wider < _PATIENCE * lead.reach
            if last is None and window.evidence.z < _HOPELESS_Z:
                if is_patient:
                    continue
                return None
            contest = Contest(window)
            if len(contest.window.bends) > _MOST_BENDS:
                break
            z = contest.window.evidence.z
            if is_patient and z < _HOPELESS_Z:
                continue
            contests.append(contest)
            if z > _AMPLE_Z or z < (last.evidence.z if last else _HOPELESS_Z):
                break
        if not contests:
            return None
        place = max(range(len(contests)), key=lambda its: contests[its].window.evidence.z)
        best = contests[place].window
        if (
            self._p_value(best.evidence.z) >= 1 - self._level
            or spans_a_gap(best)
            or comes_from_adjusting(best, self._adjustment)
        ):
            return None
        # A sigmoid may show as one only in the next wider window.
        if not contests[place].step_wins() or any(
            its.step_loses() for its in contests[place + 1 :]
        ):
            return None
        return _Finding(best, contests[place - 1].window if place else None)

    def _measured(self, finding: _Finding) -> Cutoff:
        window = tested = finding.window
        drift = abs(window.jump - finding.narrower.jump) * _DRIFT_SHARE if finding.narrower else 0
        jump, error = window.jump, max(window.evidence.error, drift)
        if tested.family is not self._adjustment.family:
            window = Window(self._adjustment, tested.axis, tested.cut, tested.reach, [])
            is_rule = rule_cut(window, 0) is not None
            jump, error = plain_jump(window) if is_rule else (window.jump, window.evidence.error)
        cuts, ratios = tested.likelihood_ratios()
        # Hansen's (2000) limit for the likelihood ratio of a threshold.
        plausible = np.append(cuts[ratios <= -2 * math.log(1 - math.sqrt(self._level))], window.cut)
        values, evidence = window.axis.values, tested.evidence
        normal = NormalDist().inv_cdf((1 + self._level) / 2)
        student = math.sqrt(evidence.freedom * math.expm1(normal**2 / (evidence.freedom - 0.5)))
        return Cutoff(
            window.axis.feature,
            window.threshold,
            float(values[plausible.min() - 1]),
            float(values[plausible.max()]),
            jump,
            student * error,
            self._p_value(evidence.z),
            window.cut,
            len(values) - window.cut,
            (float(values[window.cut - 1]), float(values[window.cut])),
        )
