"""Spherical students at each overlap and a finite temperature (Engel & Fink, eqs 23 and 33).

Entropy and free energy are counted from the shell's own volume (eq 43), which the paper's eqs 23
and 33 include. So as beta -> 0 the entropy tends to 0 and the free energy to the error.

RS is a flat boundary of eq 33 (m = 1, m = 0 or q1 = q0), and may be locally stable
yet beaten. So two searches are made: along m = 1, where a glass transition first shows as a
negative complexity, and over the small m that the ground state has.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import special

from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.newton import Jet, Minimum, OutOfDomain, minimize
from versionspace.numerics.roots import NotConverged, root
from versionspace.theory.error_counting import clamped, crossover
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.pointwise import at_overlap, noted, one_by_one
from versionspace.theory.records import Point, Request
from versionspace.theory.spherical.thermal_step import Broken, OneStep, broken
from versionspace.theory.spherical.volume import ShellVolume, shell_at

LEAST_GAIN = 1e-9  # in the free energy, below which RS is reported
_NOISE = 1e-13  # in the free energy
_FAR_FROM_ONSET = 3.0  # an at_ratio past which the minimum has left m = 1 behind
_NEAR = 0.3  # in arcsin R, up to which a neighbour is a good start
_MOST_UPDATES = 25
_NUDGE = 1e-4  # of the differences that give the Hessian
_BARELY_BEATEN = Note(
    "In some RS rows, breaking replica symmetry changes the free energy by less than 1e-9.",
    "detail",
)
_ONE_STEP_ONLY = (
    "At a temperature the theory stops at one step of symmetry breaking, which is unstable in the "
    "approximate rows. The true free energy is higher, and as a rule so is the training error."
)


def profile(request: Request, alpha: float, overlaps: Floats) -> list[Point]:
    beta = request.beta
    assert beta is not None
    law, search = law_of(request.problem.channel), ThermalSearch()

    def solve(overlap: float) -> Point:
        if alpha == 0 or beta == 0 or abs(overlap) == 1:
            return _unconstrained(law, alpha, overlap)
        shell = shell_at(law, alpha, overlap, clamped(beta / alpha))
        if request.rsb == 0:
            return _symmetric(shell, stable=not symmetry_is_beaten(shell))
        verdict = search(shell)
        if verdict.minimum:
            return judged(one_step_point(shell, verdict.minimum), request)
        point = _symmetric(shell, stable=not verdict.beaten)
        return barely_broken(point) if verdict.beaten else point

    return one_by_one(solve, overlaps)


def judged(point: Point, request: Request) -> Point:
    """An unstable one-step row is approximate, unless one step is what was asked for."""
    if point.stable is False and request.rsb != 1:
        return replace(point, status="approximate", note=_ONE_STEP_ONLY)
    return point


def barely_broken(point: Point) -> Point:
    """An RS row that stands for a broken solution which gains less than `LEAST_GAIN`."""
    return noted(replace(point, stable=None), _BARELY_BEATEN)


def _unconstrained(law: FieldLaw, alpha: float, overlap: float) -> Point:
    """No examples, no cost for errors, or a shell of one student."""
    point = at_overlap(law, overlap, None, law.test_error(overlap) if alpha else 0.0)
    point = replace(point, entropy=0.0, free_energy=point.train_error, order={"q": overlap**2})
    return replace(point, method="exact", stable=True)


def _symmetric(shell: ShellVolume, *, stable: bool) -> Point:
    x = shell.alpha * shell.cost * shell.sine**2 / (1 + shell.variance)
    point = _point(shell, shell.examples.train_error, shell.entropy, shell.log_volume)
    order = {"q": shell.q, "x": x, "at_ratio": shell.at_ratio}
    return replace(point, method="RS", stable=stable, order=order)


def one_step_point(shell: ShellVolume, found: Broken) -> Point:
    """The row of a one-step minimum at the shell's overlap."""
    beta, step = shell.alpha * shell.cost, found.step
    one_minus_q = shell.sine**2 / step.total
    return replace(
        _point(shell, found.train_error, found.entropy, found.log_volume),
        method="1RSB",
        stable=False if found.at_ratio > 1 else None,
        order={
            "q0": shell.overlap**2 + step.between * one_minus_q,
            "q1": 1 - one_minus_q,
            "m": step.m,
            # The combinations that stay finite as beta grows (eq 35).
            "x": beta * one_minus_q,
            "c": step.m / one_minus_q,
            "y": step.m * shell.cost,
            "at_ratio": found.at_ratio,
        },
    )


def _point(shell: ShellVolume, train_error: float, entropy: float, log_volume: float) -> Point:
    point = at_overlap(shell.law, shell.overlap, shell.sine, train_error)
    free_energy = -log_volume / (shell.alpha * shell.cost)
    return replace(point, entropy=min(entropy, 0.0), free_energy=free_energy)


@dataclass(frozen=True)
class Verdict:
    beaten: bool  # RS is not the minimum, if only by a gain too small to report
    minimum: Broken | None  # None unless it gains LEAST_GAIN


def symmetry_is_beaten(shell: ShellVolume) -> bool:
    return shell.at_ratio > 1 or _glassy_within(shell) is not None


class ThermalSearch:
    """The minimum at one overlap after another. A neighbour's minimum is the first start."""

    def __init__(self) -> None:
        self._trail: list[tuple[float, Floats]] = []  # the last minima: arcsin R, variables
        self._hessian: Floats | None = None

    def __call__(self, shell: ShellVolume) -> Verdict:
        """Raises NotConverged if some step gains LEAST_GAIN but no minimum is reached."""
        trail, self._trail = self._trail, []
        if trail and shell.at_ratio > 1 and abs(math.asin(shell.overlap) - trail[-1][0]) < _NEAR:
            descent, start = _StepDescent(shell, self._hessian), _extrapolated(trail, shell)
            found = descent.minimum(start)
            found = found and descent.minimum(found.x)  # BFGS stops a step short of Newton
            # Near RS the functional is too flat to trust a Hessian that was not measured.
            if found and found.value < -1e3 * LEAST_GAIN and np.abs(found.x - start).max() < 1:
                return self._accepted(descent, found, trail)

        within = _glassy_within(shell) if shell.at_ratio < _FAR_FROM_ONSET else None
        if within is None and shell.at_ratio <= 1:
            return Verdict(False, None)
        descent = _StepDescent(shell)
        for start in sorted(_starts(shell, within), key=lambda x: descent.evaluate(x)[0])[:3]:
            found = descent.minimum(start)
            if found and found.value < descent.lowest + LEAST_GAIN / 100:
                is_reported = found.value < -LEAST_GAIN
                return self._accepted(descent, found, []) if is_reported else Verdict(True, None)
        if descent.lowest < -LEAST_GAIN:
            raise NotConverged("the one-step minimum was not reached")
        return Verdict(True, None)

    def _accepted(
        self, descent: "_StepDescent", found: Minimum, trail: list[tuple[float, Floats]]
    ) -> Verdict:
        shell = descent.shell
        self._trail = [*trail[-2:], (math.asin(shell.overlap), found.x - _rs_offset(shell))]
        self._hessian = descent.hessian
        return Verdict(True, broken(shell, _step(found.x)))


def _extrapolated(trail: list[tuple[float, Floats]], shell: ShellVolume) -> Floats:
    """By the line or parabola through the last minima, but not far."""
    angle, last = math.asin(shell.overlap), trail[-1][1]
    move = np.zeros(3)
    trail = [*dict(trail).items()]  # a search may come back to an overlap
    for place, x in trail[:-1]:
        others = [other for other, _ in trail if other != place]
        move += (x - last) * math.prod((angle - other) / (place - other) for other in others)
    return last + move / max(1.0, 2 * float(np.abs(move).max())) + _rs_offset(shell)


def _rs_offset(shell: ShellVolume) -> Floats:
    """The part of the variables that moves with the RS solution."""
    return np.array([math.log(shell.variance)] * 2 + [0.0])


class _StepDescent:
    """f_RS - f in the variables of `_step`, and the lowest value met so far.

    The Hessian is measured by differences. One that is given is updated by BFGS instead.
    """

    def __init__(self, shell: ShellVolume, hessian: Floats | None = None) -> None:
        self.shell, self.hessian, self._is_updated = shell, hessian, hessian is not None
        self.lowest, self._calls = 0.0, 0
        self._last: tuple[Floats, Floats] | None = None

    def minimum(self, start: Floats) -> Minimum | None:
        def with_idle_variable(x: Floats) -> Jet:
            """`minimize` holds its last variable fixed, and here all three are free."""
            value, gradient, hessian = self._derivatives(x[:-1])
            return Jet(value, np.pad(gradient, (0, 1)), np.pad(hessian, (0, 1)))

        found = minimize(with_idle_variable, np.pad(start, (0, 1)), "fixed", _NOISE)
        return found and Minimum(found.x[:-1], found.value)

    def evaluate(self, x: Floats) -> tuple[float, Floats]:
        self._calls += 1
        if np.abs(x).max() > 100 or (self._is_updated and self._calls > _MOST_UPDATES):
            raise OutOfDomain
        step, beta = _step(x), self.shell.alpha * self.shell.cost
        found = broken(self.shell, step)
        by_between, by_within, by_m = found.slopes
        carried = by_between * step.between / step.d
        gradient = [
            by_between * step.between,
            (by_within + carried * step.m) * step.within,
            (by_m + carried * step.within) * step.m * (1 - step.m),
        ]
        value = (found.log_volume - self.shell.log_volume) / beta
        self.lowest = min(self.lowest, value)
        return value, np.array(gradient) / beta

    def _derivatives(self, x: Floats) -> tuple[float, Floats, Floats]:
        value, gradient = self.evaluate(x)
        if self.hessian is None or not self._is_updated:
            rows = np.array([self.evaluate(x + nudge)[1] for nudge in _NUDGE * np.eye(3)])
            self.hessian = (rows - gradient + (rows - gradient).T) / (2 * _NUDGE)
        elif self._last:
            s, y = x - self._last[0], gradient - self._last[1]
            if s @ y > 0:
                hs = self.hessian @ s
                self.hessian = self.hessian + np.outer(y, y) / (s @ y) - np.outer(hs, hs) / (s @ hs)
        self._last = x, gradient
        return value, gradient, self.hessian


def _step(x: Floats) -> OneStep:
    """From log(between/D), log(within) and logit(m). Near RS the first is ln sigma^2."""
    within, m = math.exp(x[1]), float(special.expit(x[2]))
    return OneStep(math.exp(x[0]) * (1 + m * within), within, m)


def _glassy_within(shell: ShellVolume) -> float | None:
    """The ``within`` of lowest complexity at m = 1, if that is negative: a lower m then gains."""

    def probe(log_within: float) -> Broken:
        within = math.exp(log_within)
        return broken(shell, OneStep(shell.variance * (1 + within), within, 1.0))

    def excess(log_within: float) -> float:
        return probe(log_within).excess_within

    # Errors near the crossover are what can hold `within` up, and their rho is bounded by it.
    places = np.arange(-4, 2 * math.log(20 + shell.alpha * crossover(shell.cost) ** 3), 1.0)
    signs = [(place, excess(place) < 0) for place in places]
    minima = [
        probe(root(excess, low, high, xtol=1e-4))
        for (low, falls), (high, still_falls) in pairwise(signs)
        if falls and not still_falls
    ]
    best = max(minima, key=lambda found: found.slopes[2], default=None)
    return best.step.within if best and best.slopes[2] > 0 else None


def _starts(shell: ShellVolume, within: float | None) -> Iterator[Floats]:
    log_variance = math.log(shell.variance)
    if within:
        for logit_m in (-1.0, 1.0, 3.0, 6.0):
            yield np.array([log_variance, math.log(within), logit_m])
    # In the ground state m within is near 2 sqrt(share)/a, with a the width of the fields' gap.
    gap = crossover(shell.cost) / math.sqrt(1 + shell.variance)
    for share in 0.25 ** np.arange(1, 8):
        for factor in (0.6, 2.0, 6.0):
            product = factor * math.sqrt(share) / gap
            trial = share * shell.variance * (1 + product)
            yield np.array(
                [log_variance, math.log(trial), special.logit(min(product / trial, 0.5))]
            )
