"""Replica symmetry at zero temperature: Engel & Fink's eqs 27 to 31 and 41, for any channel.

With p the density of the field in the units of `ansatz`, and I_n the integral of h^n p(h) from
-a to 0, the gap at overlap R is I_0 (eq 31) where alpha I_2 = 1 (eq 28). If alpha I_2 stays below
1 for every a, there are consistent students (eq 30, with the factor 2 restored that its middle
lacks in print). They form a convex cone, so their overlaps are one interval with two edges.

The integrals are summed on panels, since their closed forms cancel for small a and near R = 1.
"""

import math
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from versionspace.model.channels import LabelChannel
from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import Problem
from versionspace.numerics.arrays import Flags, Floats
from versionspace.numerics.quadrature import graded_edges, graded_rule, panels
from versionspace.numerics.roots import NotConverged, rising_root, root
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.spherical.rsb.ansatz import NO_CUTOFF, Ansatz, Solution, cosine_and_sine
from versionspace.theory.spherical.rsb.functional import MOST_TAU, LowestField, error_with_slopes
from versionspace.theory.spherical.separability import edge_of

_ORDER = 16
_REACH = 12.0  # standard deviations of the field
_UNDERFLOW = 37.0
_ROUNDING = 1e-14
SCAN_ERROR = 0.01  # of the gap

# The overlaps that are scanned: 0.07 apart near 0, and about 1 in tau where R is nearly 1.
TAUS = 1.2 * np.sinh(np.linspace(-1, 1, 120) * math.asinh(MOST_TAU / 1.2 - 1e-9))

_ROWS = np.arange(len(TAUS))


class Scan(NamedTuple):
    """Rough solutions at each of `TAUS`."""

    a: Floats
    gap: Floats
    value: Floats
    slope: Floats
    is_consistent: Flags

    def peaks(self) -> list[tuple[float, int]]:
        """A bound on each local maximum, and the place before it. The highest come first."""
        found = []
        for i in np.flatnonzero((self.slope[:-1] > 0) & (self.slope[1:] <= 0)).tolist():
            rise = min(self.slope[i], -self.slope[i + 1]) * (TAUS[i + 1] - TAUS[i])
            margin = SCAN_ERROR * max(self.gap[i], self.gap[i + 1])
            found.append((float(max(self.value[i], self.value[i + 1]) + rise + margin), i))
        return sorted(found, reverse=True)


def symmetric_theory(channel: LabelChannel) -> "Symmetric":
    return _theory_of(law_of(channel))


@lru_cache(maxsize=16)
def _theory_of(law: FieldLaw) -> "Symmetric":
    return Symmetric(law)


class Symmetric:
    """A solution's value is the gap, or without ``with_error`` minus the training error."""

    def __init__(self, law: FieldLaw) -> None:
        self.law = law
        self.side = math.copysign(1, law.signal)  # the sign of R in the last version space
        last = edge_of(Problem(SphericalPerceptron(), law.channel))
        self.separability = last.alpha
        tau = math.asinh(abs(last.m)) if math.isfinite(last.alpha) else MOST_TAU
        self.last_tau = self.side * min(tau, MOST_TAU)

    def test_error(self, tau: float) -> float:
        return self.law.test_error(*cosine_and_sine(tau))

    def consistent(self, tau: float) -> Solution:
        """Students that make no mistake: the second line of eq 31."""
        error = self.test_error(tau)
        return Solution(Ansatz(tau, NO_CUTOFF), error, error, 0.0)

    def at_overlap(self, alpha: float, tau: float, *, with_error: bool = True) -> Solution:
        """The least training error at one overlap (eqs 28, 29 and 31)."""
        if self._log_load(alpha, tau, NO_CUTOFF) < _ROUNDING:
            found = self.consistent(tau)
            return found if with_error else replace(found, value=0.0)
        start = math.log(7.5 * math.cosh(tau) / alpha) / 3  # which is right for small a
        deepest = math.log(2 * _REACH * math.cosh(tau))
        log_a = rising_root(
            lambda log: self._log_load(alpha, tau, math.exp(log)) / 3, start, -12, deepest, 1e-15
        )
        return self._solution(tau, math.exp(log_a), with_error)

    def edge(self, alpha: float, direction: float) -> float:
        """The tau at which the version space ends, upwards or downwards (eqs 30 and 41)."""
        if direction * self.last_tau <= 0 and abs(alpha / 2 - 1) < _ROUNDING:
            return 0.0  # at Gardner's capacity, exactly 0 and not a rounding error
        if alpha * self._loads_at_ends[0] >= 1:
            return self.last_tau
        if alpha * self._loads_at_ends[direction] <= 1:
            return direction * MOST_TAU
        low, high = sorted([self.last_tau, direction * MOST_TAU])
        start = direction * math.log(2 / alpha)  # roughly, without noise
        return rising_root(
            lambda tau: direction * self._log_load(alpha, tau, NO_CUTOFF), start, low, high, 1e-15
        )

    def capacity_slope(self, tau: float) -> float:
        """The derivative of log alpha_max(R) in tau."""
        I2 = self._integrals(tau, NO_CUTOFF)[1]
        return float(-I2[1] / I2[0])

    @cached_property
    def error_peaks(self) -> list[float]:
        """The taus at which the test error has a local maximum."""
        slopes = self._errors[1]
        return [
            root(lambda tau: error_with_slopes(self.law, tau)[1], TAUS[i], TAUS[i + 1])
            for i in np.flatnonzero((slopes[:-1] > 0) & (slopes[1:] <= 0))
        ]

    def scan(self, alpha: float, *, with_error: bool = True) -> Scan:
        """Eq 28 by interpolation in a table that holds for every alpha."""
        table, (errors, error_slopes) = self._table, self._errors
        below = (table[1] < -math.log(alpha)).argmin(axis=1)  # each row ends in infinity
        last = table.shape[-1] - 2
        place = np.minimum(np.maximum(below, 1), last) + _ROWS * table.shape[-1]
        low, high = (table.reshape(5, -1).take(each, axis=1) for each in (place - 1, place))
        share = (-math.log(alpha) - low[1]) / np.maximum(high[1] - low[1], 1e-12)
        log_a, _, log_I0, I0_rate, I2_rate = low + share.clip(0, 1) * (high - low)
        gap = np.exp(log_I0)
        slope = gap * I0_rate - np.exp(-2 * log_a) * I2_rate / alpha
        is_consistent = below > last
        if with_error:
            slope = np.where(is_consistent, error_slopes, slope)
            return Scan(np.exp(log_a), gap, gap, slope, is_consistent)
        return Scan(np.exp(log_a), gap, gap - errors, slope - error_slopes, is_consistent)

    def worst(self, alpha: float) -> Solution:
        """The largest gap over all overlaps (eq 15)."""
        if self.law.is_blind:
            return self.at_overlap(alpha, 0.0)
        scan = self.scan(alpha)
        return max((self.peak(alpha, scan, i) for _, i in scan.peaks()), key=lambda each: each.gap)

    def peak(
        self,
        alpha: float,
        scan: Scan,
        i: int,
        *,
        with_error: bool = True,
        guess: Floats | None = None,
    ) -> Solution:
        """The local maximum over the overlap that the scan shows after its place i.

        ``guess`` is tau and log a, from the neighbours along a curve.
        """
        low, high = TAUS[i : i + 2].tolist()
        if with_error and scan.is_consistent[i : i + 2].any():
            for tau in self.error_peaks:
                if low <= tau <= high and self._log_load(alpha, tau, NO_CUTOFF) < 0:
                    return self.consistent(tau)
        share = scan.slope[i] / (scan.slope[i] - scan.slope[i + 1])
        a = scan.a[i] ** (1 - share) * scan.a[i + 1] ** share
        tau = low + share * (high - low)
        if guess is not None and abs(guess[0] - tau) < (high - low) / 4 and abs(guess[1]) < 5:
            tau, a = guess[0], math.exp(guess[1])
        found = self._stationary(alpha, tau, a, with_error, high - low)
        return found or self._bracketed(alpha, i, with_error)

    def _stationary(
        self, alpha: float, start: float, a: float, with_error: bool, reach: float
    ) -> Solution | None:
        """Newton's method on I_0 + L (1/alpha - I_2), which stays regular as L = 1/a^2 -> 0."""
        tau, L = float(start), float(a) ** -2
        for _ in range(15):
            I0, I2, p_at_a = self._integrals(tau, a := L**-0.5)
            if with_error and a > 6 * math.cosh(tau):  # then I_0 may have lost its slope's digits
                I0 = error_with_slopes(self.law, tau) - self._mistakes(tau, a)
            _, slope, bend = I0 - L * I2 - (0 if with_error else error_with_slopes(self.law, tau))
            by_L, by_LL = 1 / alpha - I2[0], a**5 * p_at_a / 2
            determinant = by_LL * bend - I2[1] ** 2  # negative at a maximum over R
            if not determinant or a > _UNDERFLOW * math.cosh(tau):
                return None
            dL = -(bend * by_L + I2[1] * slope) / determinant
            dtau = -(I2[1] * by_L + by_LL * slope) / determinant
            length = max(abs(dL) / L, abs(dtau))
            L, tau = L + dL / max(1, 2 * length), tau + dtau / max(1, 2 * length)
            if abs(tau - start) > 2 * reach or abs(tau) > MOST_TAU:
                return None
            if length < 1e-6:
                return self._solution(tau, L**-0.5, with_error) if determinant < 0 else None
        return None

    def _bracketed(self, alpha: float, i: int, with_error: bool) -> Solution:
        """The same by a slower and surer way, which also finds consistent students."""

        def slope(tau: float) -> float:
            solution = self.at_overlap(alpha, tau)
            if solution.is_consistent:
                return self._error_slope(tau) if with_error else self.last_tau - tau
            I0, I2, _ = self._integrals(tau, solution.ansatz.a)
            of_gap = float(I0[1] - I2[1] / solution.ansatz.a**2)
            return of_gap if with_error else of_gap - self._error_slope(tau)

        if with_error and alpha < self.separability:
            for direction in (-1.0, 1.0):
                tau = self.edge(alpha, direction)
                is_near = TAUS[max(i - 1, 0)] <= tau <= TAUS[min(i + 2, len(TAUS) - 1)]
                if is_near and (found := self._beside_edge(tau, direction)):
                    return found
        low, high = i, i + 1
        while low >= 0 and slope(TAUS[low]) <= 0:
            low, high = low - 1, low
        while 0 <= low < high < len(TAUS) and slope(TAUS[high]) > 0:
            low, high = high, high + 1
        if low < 0 or high == len(TAUS):
            raise NotConverged("the extremum lies too close to an overlap of 1")
        found = self.at_overlap(alpha, root(slope, TAUS[low], TAUS[high]), with_error=with_error)
        if found.is_consistent:
            return found
        return self._stationary(alpha, found.tau, found.ansatz.a, with_error, 1e-3) or found

    def _beside_edge(self, tau: float, direction: float) -> Solution | None:
        """The largest gap, if it has so few mistakes that it is at the edge to within rounding."""
        rise, slope = self._integrals(tau, NO_CUTOFF)[1][1], self._error_slope(tau)
        if direction * slope < 0 or (not slope and direction * self.side > 0):
            return None
        width = math.cosh(tau)
        if abs(slope) * (_UNDERFLOW * width) ** 2 <= abs(rise):
            return self.consistent(tau)
        found = self._solution(tau, math.sqrt(abs(rise / slope)), with_error=True)
        return found if found.train_error < 1e-18 * found.gap else None

    def _error_slope(self, tau: float) -> float:
        slope = error_with_slopes(self.law, tau)[1]
        return min(slope, 0.0) if self.law.is_monotone else slope

    def _solution(self, tau: float, a: float, with_error: bool) -> Solution:
        """Eqs 29 and 31. The smaller of the two is summed, so that it keeps its digits."""
        error, field = self.test_error(tau), LowestField(self.law, tau)
        h, weights = self._rule(field, a)
        gap = float(weights @ field.values(h))
        missed = error - gap
        if missed < gap:
            h, weights = self._rule_beyond(field, a)
            missed = max(float(weights @ field.values(h)), 0.0)
            gap = error - missed
        return Solution(Ansatz(float(tau), float(a)), gap if with_error else -missed, gap, missed)

    def _rule(self, field: LowestField, a: float) -> tuple[Floats, Floats]:
        low = -min(a, _REACH * field.width)
        return graded_rule(low, 0.0, field.features(), 3 * field.width, _ORDER)

    def _rule_beyond(self, field: LowestField, a: float) -> tuple[Floats, Floats]:
        features = [*field.features(), (-a, 4 / (2 + a))]
        return graded_rule(-a - _REACH * field.width, -a, features, 2 * field.width, _ORDER)

    def _mistakes(self, tau: float, a: float) -> Floats:
        """The mass beyond -a, with two derivatives in tau."""
        field = LowestField(self.law, tau)
        h, weights = self._rule_beyond(field, a)
        return field.density(h)[[0, 1, 3]] @ weights

    def _log_load(self, alpha: float, tau: float, a: float) -> float:
        """log(alpha I_2)."""
        field = LowestField(self.law, tau)
        h, weights = self._rule(field, a)
        return math.log(max(alpha * float((weights * h * h) @ field.values(h)), 1e-300))

    def _integrals(self, tau: float, a: float) -> tuple[Floats, Floats, float]:
        """I_0 and I_2, each with two derivatives in tau, and p(-a)."""
        field = LowestField(self.law, tau)
        h, weights = self._rule(field, a)
        p = field.density(np.append(h, -min(a, _UNDERFLOW * field.width)))[[0, 1, 3]]
        return p[:, :-1] @ weights, p[:, :-1] @ (weights * h * h), float(p[0, -1])

    @cached_property
    def _loads_at_ends(self) -> dict[float, float]:
        """I_2 with no cutoff: at the last version space (0), and at R = -1 and 1."""
        taus = {0.0: self.last_tau, -1.0: -MOST_TAU, 1.0: MOST_TAU}
        return {end: math.exp(self._log_load(1, tau, NO_CUTOFF)) for end, tau in taus.items()}

    @cached_property
    def _errors(self) -> Floats:
        return np.array([(self.test_error(tau), self._error_slope(tau)) for tau in TAUS]).T

    @cached_property
    def _table(self) -> Floats:
        """log a, log I_2, log I_0, and the last two's derivatives in tau: by tau and rising a."""
        rows = []
        for tau in TAUS:
            field = LowestField(self.law, tau)
            deepest = 8.5 * field.width
            edges = graded_edges(-deepest, 0.0, [*field.features(), (0.0, 0.01)], field.width)
            depths = panels(-edges[::-1], 2)[0]  # two more in each panel, for the interpolation
            depths = np.union1d(depths, -edges)
            h, weights = panels(depths, 3)
            p = field.density(-h)[:2] * weights
            I0, I2 = (part.reshape(2, -1, 3).sum(axis=2).cumsum(axis=1) for part in (p, p * h * h))
            I0[0], I2[0] = np.maximum(I0[0], 1e-300), np.maximum(I2[0], 1e-300)
            rows.append([*np.log([depths[1:], I2[0], I0[0]]), I0[1] / I0[0], I2[1] / I2[0]])
        most = max(len(row[0]) for row in rows)
        padded = [np.pad(row, [(0, 0), (0, most - len(row[0]))], mode="edge") for row in rows]
        return np.pad(np.stack(padded, axis=1), [(0, 0), (0, 0), (0, 1)], constant_values=np.inf)
