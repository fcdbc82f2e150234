"""The RS saddle point of Engel & Fink's eqs 47 and 51 at a given overlap, and its freezing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import optimize, special

from versionspace.model.channels import Flips
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density
from versionspace.numerics.roots import NoRootError, state_at_root
from versionspace.theory.branches import log
from versionspace.theory.error_counting import ExampleAverages, averages, clamped
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.ising.weights import LARGEST_OVERLAP, Weights, weights, weights_at

_LOG_F_RANGE = (-600.0, 60.0)
_ROUNDING = 1e-13  # a residual this small needs no further step
_TOLERANCE = 1e-11  # and one above this is no solution


@dataclass(frozen=True, slots=True)
class IsingSaddle:
    """Weights and a cost b = beta/alpha per error. They are a saddle point at their own alpha."""

    weights: Weights
    cost: float
    examples: ExampleAverages

    @property
    def alpha(self) -> float:
        """From stationarity in q: F (1 - q) = alpha <rho^2>."""
        return self.weights.f * self.weights.one_minus_q / self.examples.rho_squared

    @property
    def entropy(self) -> float:
        return self.weights.entropy - self.alpha * self.examples.entropy_loss

    @property
    def at_ratio(self) -> float:
        """The de Almeida-Thouless ratio: RS is locally stable where it is below 1."""
        weights = self.weights.sech_fourth / self.weights.one_minus_q**2
        return self.alpha * self.examples.curvature_squared * weights

    @property
    def energy_slope(self) -> float:
        """The derivative in R of the examples' term. That of -beta f is this less G."""
        return self.alpha * self.examples.mu_slope / math.sqrt(self.weights.one_minus_q)

    def overlap_residual(self) -> float:
        """Zero where -beta f is stationary in R, for R > 0."""
        return log(self.energy_slope / self.weights.g)

    def entropy_residual(self) -> float:
        """Zero where the entropy is (eq 48), and positive where that is negative."""
        return log(self.alpha * self.examples.entropy_loss / self.weights.entropy)


Condition = Callable[[IsingSaddle], float]


def saddle(state: Weights, cost: float, noise: float = 0.0) -> IsingSaddle:
    unit = math.sqrt(state.one_minus_q)
    mu, sigma = state.overlap / unit, math.sqrt(state.variance) / unit
    return IsingSaddle(state, cost, averages(flipped_law(noise), mu, sigma, cost))


@lru_cache
def flipped_law(noise: float) -> FieldLaw:
    return law_of(Flips(noise))


def solve_for_f(
    teacher: str, g: float, f: float, cost: float, condition: Condition, noise: float = 0.0
) -> IsingSaddle:
    """At this G, and starting from ``f``, the zero of a condition that rises with F."""

    def trial(log_f: float) -> IsingSaddle:
        return saddle(weights(teacher, math.exp(log_f), g), cost, noise)

    return state_at_root(trial, condition, math.log(f), (-60.0, 40.0), 1e-14)


def solve_near(
    start: Weights, cost: float, alpha: float, *conditions: Condition
) -> IsingSaddle | None:
    """The F and G that give alpha and meet a condition, if Powell's method reaches them.

    G keeps its sign. With a second condition the cost moves too.
    """

    @cache
    def trial(*unknowns: float) -> IsingSaddle:
        # Each is 1 + ln(value/start): MINPACK measures its steps against the unknowns' size.
        f, g, *b = (math.exp(unknown - 1) for unknown in unknowns)
        return saddle(weights(start.teacher, start.f * f, start.g * g), cost * b[0] if b else cost)

    def residuals(unknowns: Floats) -> Floats:
        found = trial(*unknowns)
        values = np.array([log(found.alpha / alpha), *(each(found) for each in conditions)])
        # An exact zero ends the iteration.
        return np.where(np.abs(values).max() < _ROUNDING, 0.0, values)

    try:
        ones = np.ones(len(conditions) + 1)
        solution = optimize.root(residuals, ones, options={"xtol": 1e-13, "factor": 0.5})
    except ArithmeticError:
        return None
    return trial(*solution.x) if np.abs(solution.fun).max() < _TOLERANCE else None


def saddle_at(
    teacher: str, alpha: float, overlap: float, cost: float, near: IsingSaddle | None = None
) -> IsingSaddle:
    """Solve eq 47 or 51. Raises NoRootError where an infinite cost drives q to 1."""
    f = near.weights.f if near else min(alpha * math.expm1(-clamped(cost)) ** 2, 10.0)
    latest = weights_at(teacher, overlap, f, near.weights if near else None)
    if quick := solve_near(latest, cost, alpha, _has_overlap(overlap)):
        return quick

    # At a fixed overlap alpha rises with F, so bracketing is sure, though slower.
    def trial(log_f: float) -> IsingSaddle:
        nonlocal latest
        latest = weights_at(teacher, overlap, math.exp(log_f), latest)
        return saddle(latest, cost)

    return state_at_root(trial, lambda at: math.log(at.alpha / alpha), math.log(f), _LOG_F_RANGE)


def consistent_at(teacher: str, alpha: float, overlap: float) -> IsingSaddle | None:
    """The saddle point at beta = infinity, or None where RS has none and the entropy is -inf."""
    if alpha >= _largest_alpha(teacher, overlap) * (1 - _ROUNDING):
        return None
    try:
        return saddle_at(teacher, alpha, overlap, math.inf)
    except NoRootError:
        return None


def frozen_at(teacher: str, alpha: float, overlap: float) -> IsingSaddle:
    """The saddle point at beta_g (eq 48), for an overlap outside the version space."""
    cost = 3.8 * (1 - overlap**2) ** 0.2 / math.sqrt(alpha)
    start = weights_at(teacher, overlap, 2.0)
    if latest := solve_near(
        start, cost, alpha, _has_overlap(overlap), IsingSaddle.entropy_residual
    ):
        return latest

    # The entropy falls with the cost, so bracketing is sure, though slower.
    def trial(log_cost: float) -> IsingSaddle:
        nonlocal latest
        latest = saddle_at(teacher, alpha, overlap, math.exp(log_cost), latest)
        return latest

    return state_at_root(trial, IsingSaddle.entropy_residual, math.log(cost), (-40, 40), 1e-11)


def _has_overlap(overlap: float) -> Condition:
    return lambda found: found.weights.excess_over(overlap)


def _largest_alpha(teacher: str, overlap: float) -> float:
    """Where q reaches 1 at beta = infinity: 4/pi at R = 0. Infinite where rounding hides it.

    There F (1 - q)^2 has a limit, which equals alpha times the integral of eq 30.
    """
    size = abs(overlap)
    if teacher == "ising":
        limit = 4 * float(density(special.ndtri((1 - size) / 2))) ** 2
    else:
        limit = (LARGEST_OVERLAP[teacher] - size) * (LARGEST_OVERLAP[teacher] + size)
    angle = math.acos(overlap)
    return math.pi * limit / (angle - math.sin(2 * angle) / 2) if angle > 0.01 else math.inf
