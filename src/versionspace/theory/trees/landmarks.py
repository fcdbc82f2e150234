"""Transitions, capacities and asymptotes of the tree machines."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import Problem
from versionspace.theory.records import Landmark, Request
from versionspace.theory.spherical import worst_landmarks
from versionspace.theory.spherical.typical_landmarks import bayes_limit, error_limit
from versionspace.theory.trees.capacity import parity_capacity, parity_capacity_rs
from versionspace.theory.trees.parity import generalizing_branch, spinodal, transition
from versionspace.theory.trees.worst import students


def parity_transitions(request: Request) -> list[Landmark]:
    return [*_transition(request.machine.units), *_spinodal(request.machine.units)]


def storage(request: Request) -> list[Landmark]:
    """The best capacity, and that with one step. Each bounds the true one from above."""
    best = students.capacity(request)
    if request.machine.units == 1:
        return [best]
    one_step = students.capacity(replace(request, rsb=1)).value
    words = "the capacity with one step of breaking"
    return [best, Landmark("capacity-1rsb", one_step, "1RSB", words)]


def parity_storage(request: Request) -> list[Landmark]:
    """Also the capacities of simpler ansatzes."""
    hidden = request.machine.units
    published = "the published capacity, from one step with q0 = 0"
    too_high = "the capacity in replica symmetry, which is too high"
    simpler = [
        Landmark("capacity-published", parity_capacity(hidden), "1RSB", published),
        Landmark("capacity-rs", parity_capacity_rs(hidden), "RS", too_high),
    ]
    return storage(request) + (simpler if hidden > 1 else [])


def worst_limits(request: Request) -> list[Landmark]:
    """Both worst students at large alpha.

    Few examples then lie near two boundaries. So each branch is a perceptron with K alpha examples
    a weight, and the K errors add up to the perceptron's. In the committee, the chance that a unit
    decides the vote thins out the examples and the errors alike.
    """
    words = "limit of sqrt(alpha) times the worst gap"
    rows = [Landmark("worst-gap-limit", students.gap_limit(request), "full-RSB", words)]
    name = "worst-consistent-limit"
    if math.isinf(request.machine.units):
        reason = "With infinitely many units the capacity is infinite, and this error never decays."
        return [*rows, Landmark(name, math.nan, None, reason, "unsupported")]
    known = _perceptron_landmarks()
    best = known[f"{name}-1rsb" if request.rsb == 1 else name]
    return [*rows, replace(best, name=name), known[f"{name}-1rsb"]]


@cache
def _perceptron_landmarks() -> dict[str, Landmark]:
    found = worst_landmarks.landmarks(Request(Problem(SphericalPerceptron())))
    return {each.name: each for each in found}


def parity_limits(request: Request) -> list[Landmark]:
    where = ", on the metastable branch" if math.isinf(request.machine.units) else ""
    # S -> 1/2 - ln g - 1, where g = 1/(pi error of the vote) for each unit.
    constant = math.log(math.pi * bayes_limit()) - 0.5
    entropy = "limit of the entropy plus ln(K alpha): the constant that Opper's eq 8 omits"
    return [*_error_limits(1, where), Landmark("entropy-limit", constant, "RS", entropy)]


def committee_limits(request: Request) -> list[Landmark]:
    """They are the same for every finite K."""
    return _error_limits(2 if math.isinf(request.machine.units) else 1)


def transition_estimate(hidden: float) -> float:
    """The larger root of eq 9, alpha ln 2 = ln(alpha K), by Lambert's W. There is none at K = 1."""
    if math.isinf(hidden):
        return math.inf
    return float(-special.lambertw(-math.log(2) / hidden, -1).real / math.log(2))


def _error_limits(factor: float, where: str = "") -> list[Landmark]:
    vote = factor * bayes_limit()
    return [error_limit("gibbs", math.sqrt(2) * vote, where), error_limit("bayes", vote, where)]


def _transition(hidden: float) -> list[Landmark]:
    if hidden == 1:
        return []
    alpha, g = transition(hidden)
    how = "continuously" if hidden == 2 else "by a jump"
    words = f"alpha at which the error leaves 1/2, {how}"
    rows = [Landmark("transition", alpha, "RS", words, is_alpha=True)]
    if math.isfinite(hidden):
        error = _gibbs_error(hidden, g)
        rows.append(
            Landmark("transition-error", error, "RS", "Gibbs error just past the transition")
        )
    estimate = "the transition by Opper's eq 9, an estimate for large K"
    return [*rows, Landmark("transition-estimate", transition_estimate(hidden), "RS", estimate)]


def _spinodal(hidden: float) -> list[Landmark]:
    if hidden < 3:
        return []
    alpha, g = spinodal(hidden)
    words = "alpha at which the generalizing branch appears"
    return [
        Landmark("spinodal", alpha, "RS", words, is_alpha=True),
        Landmark("spinodal-error", _gibbs_error(hidden, g), "RS", "Gibbs error at the spinodal"),
    ]


def _gibbs_error(hidden: float, g: float) -> float:
    return float(generalizing_branch(hidden).error(np.array([g]), vote=False)[0])
