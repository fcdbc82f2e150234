"""The extreme Ising students, with clean labels (Engel & Fink, section 7 and figures 8 to 10)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.quadrature import panels
from versionspace.numerics.roots import NotConverged, rising_root, state_at_root
from versionspace.theory.branches import log
from versionspace.theory.error_counting import ORDER, REACH
from versionspace.theory.ising.points import frozen, symmetric
from versionspace.theory.ising.saddle import IsingSaddle, solve_for_f, solve_near
from versionspace.theory.ising.students import past_version_space
from versionspace.theory.ising.typical import typical_branch
from versionspace.theory.ising.weights import teacher_of, weights
from versionspace.theory.pointwise import one_by_one
from versionspace.theory.records import Curve, Jump, Point, Request

# asinh |G| at an edge of the version space stays below this down to alpha = 1e-3.
_FARTHEST_EDGE = {"ising": 5.0, "spherical": 8.0}


def worst(request: Request, alphas: Floats) -> Curve:
    teacher = teacher_of(request.machine)
    return Curve(one_by_one(lambda alpha: frozen(worst_at(teacher, alpha)), alphas))


def worst_consistent(request: Request, alphas: Floats) -> Curve:
    return _edge_curve(teacher_of(request.machine), alphas, side=-1)


def best_consistent(request: Request, alphas: Floats) -> Curve:
    return _edge_curve(teacher_of(request.machine), alphas, side=1)


def worst_at(teacher: str, alpha: float) -> IsingSaddle:
    """The maximum of eq 14 (eq 15), where nu_min falls with R exactly as the error does.

    By eq 49 nu_min(R) is the RS free energy at beta_g, where that is stationary in beta. So
    d nu_min/dR = (G - energy_slope)/beta_g, with no derivative to take numerically.
    """

    def slope_residual(found: IsingSaddle) -> float:
        beta, sine = found.alpha * found.cost, math.sqrt(found.weights.sine_squared)
        return log((found.energy_slope - found.weights.g) * math.pi * sine / beta)

    # Rough power laws, between the limits of small and of large alpha.
    if teacher == "ising":
        f = 2 + math.log1p(0.5 / alpha)
        g = 0.3 / math.sqrt(alpha) if alpha > 1 else 0.4 + 1.9 * math.log(1 / alpha)
        beta = 3.2 * math.sqrt(alpha) + 1.5 * math.log1p(1 / alpha)
    else:
        f, g = 2.0, 0.3 / math.sqrt(alpha) + 3.5 / (math.sqrt(alpha) + 10 * alpha**2)
        beta = 3.2 * math.sqrt(alpha) + 1.9 * g
    start = weights(teacher, f, -g)
    if quick := solve_near(
        start, beta / alpha, alpha, slope_residual, IsingSaddle.entropy_residual
    ):
        return quick

    # The entropy falls with the cost, so bracketing is surer, though slower.
    def trial(log_cost: float) -> IsingSaddle:
        if found := solve_near(start, math.exp(log_cost), alpha, slope_residual):
            return found
        raise NotConverged("the frozen saddle point was not reached")

    log_cost = math.log(beta / alpha)
    return state_at_root(trial, IsingSaddle.entropy_residual, log_cost, (-40, 40), 1e-8)


def edge_at(teacher: str, alpha: float, side: int) -> IsingSaddle:
    """The zero of the entropy above (side 1) or below (side -1) the typical overlap.

    It is followed in G, with alpha as an output, because alpha turns back at the transition.
    """
    end = typical_branch(teacher).zero_entropy
    if alpha >= end.alpha * (1 - 1e-13):
        return end
    middle, latest = math.asinh(end.weights.g), end
    depth = math.sqrt(math.log(end.alpha / alpha))

    # Both edges solve the same equations and merge at the transition, near which only a
    # bracket keeps them apart.
    if depth > 0.1:
        start = weights(teacher, end.weights.f, math.sinh(middle + side * 1.8 * depth))
        quick = solve_near(start, math.inf, alpha, IsingSaddle.entropy_residual)
        if quick and side * (quick.weights.g - end.weights.g) > 0:
            return quick

    def trial(distance: float) -> IsingSaddle:
        nonlocal latest
        g = math.sinh(middle + side * distance)
        latest = solve_for_f(teacher, g, latest.weights.f, math.inf, IsingSaddle.entropy_residual)
        return latest

    def excess(found: IsingSaddle) -> float:
        """Nearly linear, although alpha is stationary at the transition."""
        return math.sqrt(max(math.log(end.alpha / found.alpha), 0.0)) - depth

    farthest = _FARTHEST_EDGE[teacher] - side * middle
    return state_at_root(trial, excess, 1.8 * depth, (0.0, farthest), 1e-12)


def _edge_curve(teacher: str, alphas: Floats, side: int) -> Curve:
    end, after = typical_branch(teacher).zero_entropy.alpha, past_version_space(teacher)

    def solve(alpha: float) -> Point:
        if alpha > end:
            return after
        return replace(symmetric(edge_at(teacher, alpha, side)), entropy=0.0)

    return Curve(one_by_one(solve, alphas), [Jump(end, solve(end), after)])


@dataclass(frozen=True)
class WorstLimit:
    gap: float  # times sqrt(alpha)
    overlap: float  # times sqrt(alpha)
    q: float
    f: float
    beta: float  # y
    at_ratio: float


def worst_limit() -> WorstLimit:
    """The worst student as alpha grows, with either teacher (the end of section 7).

    With y = beta_g/sqrt(alpha) fixed, R and the cost of one error vanish, and eqs 48 and 51 become

        F = y^2 / (2 pi sqrt(1 - q^2)),     E log 2cosh h - F (1 - q)/2 = y^2 arccos(q) / (4 pi).

    They give F = 1.907, which the paper prints as 1.097.
    """
    f = math.exp(rising_root(_entropy_deficit, 0.0, -5.0, 5.0))
    free = weights("ising", f, 0.0)
    one_minus_q, q = free.one_minus_q, free.q
    y = math.sqrt(2 * math.pi * f * math.sqrt(1 - q * q))

    # The term of third order in the cost is the first that tells R from -R.
    t, lengths = panels(np.linspace(-REACH, REACH, 19), ORDER)
    right = tail(t * math.sqrt(q / one_minus_q))
    skew = float((lengths * density(t)) @ (t * right * (1 - right) * (2 * right - 1)))
    return WorstLimit(
        gap=y * math.acos(q) / (2 * math.pi),
        overlap=one_minus_q * y**3 * skew / (3 * math.sqrt(2 * math.pi * q)),
        q=q,
        f=f,
        beta=y,
        at_ratio=f * q * free.sech_fourth / (1 - q * q),
    )


def _entropy_deficit(log_f: float) -> float:
    f = math.exp(log_f)
    free = weights("ising", f, 0.0)
    angle = math.acos(free.q)
    return f * (angle * math.sin(angle) - free.one_minus_q) / 2 - free.entropy
