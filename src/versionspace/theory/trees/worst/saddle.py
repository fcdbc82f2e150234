"""The saddle points of a tree's replica functional, by Newton's method on finite differences.

    consistent students exist  iff  alpha <= load = min -S/G        (y infinite),
    the largest gap at tau  =  error + min (S/alpha + G)/y.

Each minimum is over the parameters of the ansatz, and any values of them give an upper bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.newton import Jet
from versionspace.numerics.roots import NotConverged
from versionspace.theory.trees.worst.ansatz import COST, FAMILIES, SPREAD, TAU, TreeAnsatz
from versionspace.theory.trees.worst.examples import COARSE, FINE, Network, Resolution

# With "zero" the overlap moves until the value is 0, and with "peak" until it is largest.
Aim = Literal["minimum", "zero", "peak"]
Energy = Callable[[TreeAnsatz], float]  # G, on a rule that was made for one neighbourhood

FORBIDDEN = 1e9  # the cost of a training error in the version space

# The ansatz itself ends at p = 1 and at m = 0 and 1. Past the highest y, no example is given up.
_LOWEST = np.array([-math.inf, -math.inf, 0.0, -math.inf, -math.inf, 0.0])
_HIGHEST = TreeAnsatz(1 - 1e-5, math.inf, 1.0, 1e12, math.inf, 1 - 1e-5).coordinates()
# Below these the functional flattens out towards replica symmetry, and has no minimum.
_EDGE = TreeAnsatz(1e-30, 1e-3, 0.0, 1e-5, -math.inf).coordinates()
_MOST_STEPS = 40
_STALE = 0.4  # a rule is made anew this far from where it was made
# The step of the differences and the tolerance of the value, for a product rule and a sampled one.
_EXACT, _SAMPLED = (3e-4, 2e-7), (2e-2, 1.5e-4)
# Where breaking gains little, the load has a valley so flat that a sample's noise would lead the
# search out of it. So a weak spring draws the search, but not the value, to the usual p of 0.2.
_SPRING, _USUAL_SPREAD = 0.006, -1.4


class Saddle(NamedTuple):
    x: Floats
    value: float
    slope: float  # of the value with tau

    @property
    def ansatz(self) -> TreeAnsatz:
        return TreeAnsatz.at(self.x)


@dataclass(frozen=True)
class Objective:
    """ln(load) - ``offset``; or, given ``alpha``, the gap."""

    network: Network
    alpha: float | None = None
    offset: float = 0.0
    rule: Energy | None = None  # for a search that stays close to where this was made

    def energy_near(self, x: Floats, resolution: Resolution = COARSE) -> Energy:
        rule = self.network.quadrature(TreeAnsatz.at(x), resolution)
        return partial(self.network.energy, rule=rule)

    def value(self, x: Floats, rule: Energy) -> float:
        ansatz = TreeAnsatz.at(x)
        entropy, energy = ansatz.entropy(), rule(ansatz)
        if self.alpha is None:
            return math.log(-entropy / energy) - self.offset
        return self.network.error(ansatz.tau) + (entropy / self.alpha + energy) / ansatz.y

    def precise(self, x: Floats) -> float:
        return self.value(x, self.energy_near(x, FINE))

    def refined(self, start: Floats, free: list[int]) -> Saddle:
        """The minimum next to ``start``, with its value from the fine rule."""
        found = self.solve(start, free)
        return found._replace(value=self.precise(found.x))

    def solve(self, start: Floats, free: list[int], aim: Aim = "minimum") -> Saddle:
        """The saddle point next to ``start``, on the coarse rule. Only ``free`` places move."""
        x, made_at, rule, stale = start.copy(), start, None, _STALE
        outer = {"minimum": [], "zero": [TAU], "peak": [COST, TAU]}[aim]
        difference, tolerance = _SAMPLED if self.network.is_sampled else _EXACT
        tolerance /= math.sqrt(1 + (self.alpha or 0))
        spring = _SPRING * (self.network.is_sampled and self.alpha is None and FAMILIES not in free)
        for _ in range(_MOST_STEPS):
            if (x < _EDGE).any():
                raise NotConverged("the search ran to the edge of its range")
            if rule is None or np.abs(x[free + outer] - made_at[free + outer]).max() > stale:
                rule, made_at = self.rule or self.energy_near(x), x
                if self.network.is_sampled:
                    stale *= 1.5  # or two samples could send the search to and fro for ever

            def value(x: Floats, rule: Energy = rule) -> float:
                stretch = (x[SPREAD] - _USUAL_SPREAD) ** 2 if spring else 0.0
                return self.value(x, rule) + spring * stretch / 2

            jet = _differentiate(value, x, free + outer, difference)
            pushed_out = np.where(jet.gradient > 0, x <= _LOWEST, x >= _HIGHEST)
            inner = [place for place in free if not pushed_out[place]]
            step, response, gain = _inner_step(jet, inner, outer)
            length = np.abs(step).max()
            if length > (0.2 if outer else 0.05) and gain * min(length, 1) > tolerance:
                moved = _descend(value, x, step, jet.value)
                if moved is not None:
                    x = moved
                    continue
                step, gain = np.zeros_like(step), 0.0  # what is left is below the rounding error
            slopes = jet.gradient[outer] + jet.hessian[outer] @ step
            shift = _outer_step(aim, jet.value - gain, slopes, jet.hessian[outer] @ response)
            step += response @ shift * min(1, 0.5 / (np.abs(response @ shift).max() + 1e-300))
            x = _clipped(x, step)
            # What the quadratic model misses is less than what it gains, by the step's length.
            missed = (gain + np.abs(slopes) @ np.abs(shift)) * min(np.abs(step).max(), 1)
            if missed < tolerance:
                change = step @ (jet.gradient + jet.hessian @ step / 2)
                return Saddle(x, jet.value + float(change), float(slopes[-1]) if outer else 0.0)
        raise NotConverged("Newton's method found no saddle point")


def within_ansatz(x: Floats) -> Floats:
    return np.clip(x, _LOWEST, _HIGHEST)


def _differentiate(
    function: Callable[[Floats], float], x: Floats, places: list[int], difference: float
) -> Jet:
    steps = difference * np.eye(len(x))
    jet = Jet(function(x), np.zeros(len(x)), np.zeros((len(x), len(x))))
    ahead = {i: function(x + steps[i]) - jet.value for i in places}
    for i in places:
        behind = function(x - steps[i]) - jet.value
        jet.gradient[i] = (ahead[i] - behind) / (2 * difference)
        jet.hessian[i, i] = (ahead[i] + behind) / difference**2
    for i, j in combinations(places, 2):
        both = function(x + steps[i] + steps[j]) - jet.value - ahead[i] - ahead[j]
        jet.hessian[i, j] = jet.hessian[j, i] = both / difference**2
    return jet


def _inner_step(jet: Jet, inner: list[int], outer: list[int]) -> tuple[Floats, Floats, float]:
    """A step downhill, how the minimum follows each outer variable, and the step's gain."""
    curvatures, axes = np.linalg.eigh(jet.hessian[np.ix_(inner, inner)])
    slopes = jet.gradient[inner] @ axes
    # By at most 1 along each axis, whatever the curvature's sign and size.
    stiffness = np.maximum(np.abs(curvatures), np.abs(slopes)) + 1e-300
    step, response = np.zeros(len(jet.gradient)), np.eye(len(jet.gradient))[:, outer]
    step[inner] = axes @ (-slopes / stiffness)
    response[inner] = -(axes / stiffness) @ axes.T @ jet.hessian[np.ix_(inner, outer)]
    return step, response, float(slopes @ (slopes / stiffness)) / 2


def _outer_step(aim: Aim, value: float, slopes: Floats, hessian: Floats) -> Floats:
    """Newton's step on the function minimized over the inner variables."""
    if aim == "minimum":
        return np.empty(0)
    if aim == "zero":
        return np.asarray(-value / slopes)
    if hessian[1, 1] < 0:  # up in tau and then down in y, by at most 1
        follows = -hessian[0, 1] / hessian[1, 1]
        slope, bend = slopes[0] + follows * slopes[1], hessian[0, 0] + follows * hessian[0, 1]
        move = -slope / max(abs(bend), abs(slope), 1e-300)
        return np.array([move, follows * move - slopes[1] / hessian[1, 1]])
    if np.linalg.det(hessian) >= 0:
        raise NotConverged("the gap has no peak here")
    return np.asarray(np.linalg.solve(hessian, -slopes), dtype=float)


def _descend(
    function: Callable[[Floats], float], x: Floats, step: Floats, ceiling: float
) -> Floats | None:
    for halvings in range(10):
        if function(moved := _clipped(x, step / 2**halvings)) < ceiling:
            return moved
    return None


def _clipped(x: Floats, step: Floats) -> Floats:
    return np.where(step == 0, x, within_ansatz(x + step))
