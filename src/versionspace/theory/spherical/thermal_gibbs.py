"""The spherical Gibbs student at a temperature, on any channel (Gyorgyi and Tishby 1990).

It is at the global maximum over R, and the minimum over q, of Engel & Fink's eq 23,

    ln V = [(q - R^2)/(1 - q) + ln(1 - q)]/2 + alpha <ln Z>.

In the mu and sigma of `theory.error_counting` that is stationary where

    sigma^2 = alpha <rho^2>,        mu = alpha d<ln Z>/d mu.

The first equation is that of a shell (`volume`). A shell is held as tau = artanh R and ln sigma^2,
which keep their digits as R and q near 1.

Where replica symmetry fails, the minimum over q gives way to that of eq 33 (`thermal_step`). The
equation for R then reads mu = alpha D d<ln Z>/d mu, with Z weighted as in that module.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import rising_root, root, state_at_root
from versionspace.theory.branches import Branch, discontinuities, jump_landmarks, log
from versionspace.theory.error_counting import cost_at
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.pointwise import alike, at_overlap, one_by_one
from versionspace.theory.records import ALPHA_RANGE, Curve, Jump, Landmark, Point, Request
from versionspace.theory.spherical.rsb.ansatz import cosine_and_sine
from versionspace.theory.spherical.thermal import (
    ThermalSearch,
    barely_broken,
    judged,
    one_step_point,
)
from versionspace.theory.spherical.thermal_step import Broken
from versionspace.theory.spherical.volume import ShellVolume, shell_at

# Rounding in the entropy grows with the cost, and past this it would show.
_HIGHEST_COST = 1e9
_SCANNED = (2 * np.sinh(np.linspace(-2.8, 2.8, 48))).tolist()  # values of tau
_NEARLY_UNSTABLE = 0.9  # the at_ratio from which a glass is looked for
_TOO_COLD = Point(
    "unsupported",
    note="The theory of gibbs is offered at `temperature` 0, and from 1e-9 on. The student "
    "least-error gives the limit of a low temperature.",
)


def gibbs(request: Request, alphas: Floats) -> Curve:
    landscape = _landscape_of(request)
    if landscape is None:
        return Curve(alike(_TOO_COLD, alphas))
    jumps, peaks, search = landscape.jumps, landscape.peaks(), ThermalSearch()
    if request.rsb != 0:  # the jumps are placed in RS, and would not fit broken rows
        jumps = [jump for jump in jumps if jump.before.stable and jump.after.stable]

    def solve(alpha: float) -> Point:
        """Breaking the symmetry only lowers a peak, so a lower one may need no search."""
        best, highest = Point(), -math.inf
        for peak in sorted(peaks(alpha), key=_log_volume, reverse=True):
            if (log_volume := _log_volume(peak)) > highest:
                point = _point(peak)
                if request.rsb != 0 and peak.at_ratio > _NEARLY_UNSTABLE:
                    point, log_volume = _broken(landscape, peak, search)
                if log_volume > highest:
                    best, highest = point, log_volume
        return judged(best, request) if best.method == "1RSB" else best

    return Curve(one_by_one(solve, alphas), jumps)


def _log_volume(shell: ShellVolume) -> float:
    """ln V, whose unit is the whole sphere."""
    return shell.log_volume + math.log(shell.sine)


def _residual(shell: ShellVolume, broken: Broken | None = None) -> float:
    """Of the equation for mu, in RS or with that step. It is positive where ln V falls with R."""
    pull, total = shell.examples.mu_slope, 1 + shell.variance
    if broken:
        pull, total = broken.step.d * broken.mu_slope, broken.step.total
    return shell.tau - math.asinh(shell.alpha * pull / math.sqrt(total))


def _point(shell: ShellVolume) -> Point:
    return replace(
        at_overlap(shell.law, shell.overlap, shell.sine, shell.examples.train_error),
        method="RS",
        stable=shell.at_ratio < 1,
        entropy=shell.entropy + math.log(shell.sine),
        order={"q": shell.q, "at_ratio": shell.at_ratio},
    )


def _broken(
    landscape: "Landscape", peak: ShellVolume, search: ThermalSearch
) -> tuple[Point, float]:
    """The row and ln V of the one-step maximum over R near an RS maximum, or else of that one."""
    shell, tau = landscape.shells(peak.alpha, peak), peak.tau
    verdict = cache(lambda tau: search(shell(tau)))
    if verdict(tau).minimum and not landscape.law.is_blind:
        tau = rising_root(lambda x: _residual(shell(x), verdict(x).minimum), tau, -18, 18, 1e-7)
    if (found := verdict(tau).minimum) is None:
        point = _point(peak)
        return barely_broken(point) if verdict(tau).beaten else point, _log_volume(peak)
    point, log_sine = one_step_point(shell(tau), found), math.log(shell(tau).sine)
    order = {name: point.order[name] for name in ("q0", "c", "x", "y", "at_ratio")}
    order["q"] = point.order["q1"]
    point = replace(point, entropy=point.entropy + log_sine, free_energy=math.nan, order=order)
    return point, found.log_volume + log_sine


def transitions(request: Request) -> list[Landmark]:
    """At temperature 0 there are none, since the version space is convex."""
    landscape = _landscape_of(request)
    return jump_landmarks("transition", "gibbs", landscape.jumps) if landscape else []


def instability(request: Request) -> list[Landmark]:
    """The first alpha at which the at_ratio passes 1, if there is one in the solvers' range."""
    landscape = _landscape_of(request)
    if landscape is None:
        return []
    best = landscape.follower()
    excess = cache(lambda log_alpha: math.log(best(math.exp(log_alpha)).at_ratio))
    for low, high in pairwise(np.log(np.geomspace(*ALPHA_RANGE, 43)).tolist()):
        if excess(high) > 0:
            alpha = math.exp(root(excess, low, high, 1e-10))
            description = "alpha at which RS first turns unstable for gibbs"
            return [Landmark("gibbs-instability", alpha, "RS", description, is_alpha=True)]
    return []


class Landscape:
    """Where the test error falls as R rises, ln V has one maximum, and it moves smoothly."""

    def __init__(self, law: FieldLaw, cost: float) -> None:
        self.law, self.cost = law, cost

    @cached_property
    def jumps(self) -> list[Jump]:
        return []

    def follower(self) -> Callable[[float], ShellVolume]:
        """The best RS state as a function of alpha."""
        peaks = self.peaks()
        return lambda alpha: max(peaks(alpha), key=_log_volume)

    def peaks(self) -> Callable[[float], Iterable[ShellVolume]]:
        """The RS maxima over R as a function of alpha. It is quickest for rising alphas."""
        near: Branch[ShellVolume] | None = None

        def best(alpha: float) -> ShellVolume:
            nonlocal near
            if near and (found := near.at(alpha)):
                return found
            found = state_at_root(self.shells(alpha), _residual, 0.0, (-40.0, 40.0))
            near = self.branch(found.tau, math.log(found.variance))
            return found

        return lambda alpha: [best(alpha)]

    def state(self, tau: float, log_variance: float) -> ShellVolume:
        overlap, sine = cosine_and_sine(tau)
        return ShellVolume.of(self.law, overlap, sine, self.cost, math.exp(log_variance))

    def shells(
        self, alpha: float, near: ShellVolume | None = None
    ) -> Callable[[float], ShellVolume]:
        """The minimum over q as a function of tau, by bracketing: surer than a branch, but slow."""

        @cache
        def shell(tau: float) -> ShellVolume:
            nonlocal near
            overlap, sine = cosine_and_sine(tau)
            near = shell_at(self.law, alpha, overlap, self.cost, sine, near)
            return near

        return shell

    def branch(self, tau: float, log_variance: float) -> Branch[ShellVolume]:
        return Branch(self.state, lambda at: (log(at.alpha), _residual(at)), (tau, log_variance))


class RuggedLandscape(Landscape):
    """Any other channel. A scan of the overlap shows each maximum, and the highest wins."""

    @cached_property
    def jumps(self) -> list[Jump]:
        found = discontinuities(self.follower(), lambda state: state.tau, *ALPHA_RANGE)
        return [Jump(alpha, _point(left), _point(right)) for alpha, left, right in found]

    def peaks(self) -> Callable[[float], Iterable[ShellVolume]]:
        branches: dict[int, Branch[ShellVolume]] = {}  # by their last cell of the scan

        def peaks(alpha: float) -> Iterator[ShellVolume]:
            residuals, log_variances = self._scan(alpha)
            falls = np.array([False, *(residuals[1:-1] > 0), True])
            for cell in np.flatnonzero(falls[1:] & ~falls[:-1]).tolist():
                low, high = _SCANNED[cell : cell + 2]
                if cell not in branches:
                    middle = log_variances[cell : cell + 2].mean()
                    branches[cell] = self.branch((low + high) / 2, middle)
                found = branches[cell].at(alpha)
                if not found or abs(found.tau - (low + high) / 2) > 0.6 * (high - low):
                    found = self._climbed(alpha, cell)
                    branches[cell] = self.branch(found.tau, math.log(found.variance))
                yield found

        return peaks

    def _climbed(self, alpha: float, cell: int) -> ShellVolume:
        """The maximum that lies uphill of a cell."""
        shell, edges = self.shells(alpha), [-40.0, *_SCANNED[1:-1], 40.0]
        while _residual(shell(edges[cell])) > 0:
            cell -= 1
        while _residual(shell(edges[cell + 1])) < 0:
            cell += 1
        return shell(root(lambda tau: _residual(shell(tau)), edges[cell], edges[cell + 1]))

    def _scan(self, alpha: float) -> tuple[Floats, Floats]:
        """The residual and ln sigma^2 at each scanned overlap, to a few percent."""
        place = math.log(alpha)
        log_variances, slopes = np.transpose(
            [[np.interp(place, table[0], row) for row in table[1:]] for table in self._tables]
        )
        return _SCANNED - np.arcsinh(alpha * slopes / (1 + np.exp(log_variances))), log_variances

    @cached_property
    def _tables(self) -> list[Floats]:
        return [np.transpose([*self._rows(tau)]) for tau in _SCANNED]

    def _rows(self, tau: float) -> Iterator[tuple[float, float, float]]:
        """ln alpha, ln sigma^2, and the slope in mu, scaled so as to vary slowly."""
        log_variance, alpha = math.log(ALPHA_RANGE[0] * math.expm1(-self.cost) ** 2) - 1, 0.0
        while alpha < ALPHA_RANGE[1]:
            found = self.state(tau, log_variance)
            alpha, slope = found.alpha, found.examples.mu_slope
            yield math.log(alpha), log_variance, slope * math.sqrt(1 + found.variance)
            log_variance += 2.0 if log_variance < -5 else 0.75


def _landscape_of(request: Request) -> Landscape | None:
    cost = cost_at(request.student.temperature)
    return _landscape(law_of(request.problem.channel), cost) if cost <= _HIGHEST_COST else None


@lru_cache(maxsize=64)
def _landscape(law: FieldLaw, cost: float) -> Landscape:
    return Landscape(law, cost) if law.is_monotone else RuggedLandscape(law, cost)
