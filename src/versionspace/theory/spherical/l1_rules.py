"""The curves of the rules with an L1 penalty, for a teacher of any density."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from versionspace.model.students import L1Penalized
from versionspace.notes import Note
from versionspace.numerics.arrays import Flags, Floats
from versionspace.numerics.continuation import Roots
from versionspace.theory.records import Curve, Point, Request
from versionspace.theory.spherical.isotropic_saddle import IsotropicProblem
from versionspace.theory.spherical.kept_examples import Fields, KeptExamples
from versionspace.theory.spherical.losses import NAMED_LOSSES, Loss
from versionspace.theory.spherical.penalized import or_limit
from versionspace.theory.spherical.rules import points_of
from versionspace.theory.spherical.selected_rules import (
    fitting_edge,
    on_kept_examples,
    penalized_columns,
)
from versionspace.theory.spherical.selected_tuning import best_penalty

# The penalties of the scan for the best, in units of the noise in a weight's gradient at w = 0.
_SCAN = np.array([5, 4, 3, 2.3, 1.7, 1.25, 0.9, 0.65, 0.45, 0.3, 0.2, 0.1, 0.04, 0.01])
_DEEPEST = 5.5  # a penalty this many standard deviations of the gradient leaves under 1e-7
_FEW = 0.01
_SATURATED = 0.999  # the mean force on the smaller class, which is 1 where the hinge collapses

_NO_WEIGHTS = Point(
    "unsupported",
    note="The penalty leaves no weight, or fewer than one in ten million: the student is w = 0. "
    "Try a smaller `penalty`, or best.",
)
_FEW_WEIGHTS = Note(
    "In some rows under 1% of the weights are not 0. The theory holds where nonzero_share times "
    "the number of weights is above about 10."
)


@on_kept_examples
def l1_penalized(examples: KeptExamples, request: Request, alphas: Floats) -> Curve:
    """The minimum of the sum of the losses plus penalty times the sum of |w|."""
    student = request.student
    assert isinstance(student, L1Penalized)
    loss = NAMED_LOSSES["ridge" if student.loss == "squared" else student.loss]
    problem = IsotropicProblem(examples, loss, density=request.problem.teacher.nonzero_share)
    if student.penalty == "best":
        return Curve(_tuned(problem, loss, alphas))
    return Curve(_given(problem, loss, alphas, float(student.penalty)))


def _tuned(problem: IsotropicProblem, loss: Loss, alpha: Floats) -> list[Point]:
    """Logistic nears its limit of small penalties very slowly, while the hinge is soon there."""
    noise, _ = _gradient_at_zero(problem.examples, loss, alpha)
    least, edge = 1e-6 / np.maximum(alpha, 1), fitting_edge(problem.examples, loss)
    penalty, x = best_penalty(problem, alpha, noise[:, None] * _SCAN, least, edge)
    points = _points(problem, x, alpha, penalty)
    rows = np.flatnonzero((alpha < edge) & (penalty < noise * _SCAN[-1]))
    if loss is NAMED_LOSSES["logistic"] and rows.size:
        hinge = IsotropicProblem(problem.examples, NAMED_LOSSES["hinge"], density=problem.density)
        limits = _given(hinge, NAMED_LOSSES["hinge"], alpha[rows], least.min())
        for row, limit in zip(rows, limits, strict=True):
            points[row] = or_limit(points[row], limit)
    return points


def _given(problem: IsotropicProblem, loss: Loss, alpha: Floats, penalty: float) -> list[Point]:
    noise, signal = _gradient_at_zero(problem.examples, loss, alpha)
    spread = np.sqrt(noise**2 + signal**2 / cast(float, problem.density))
    points, rows = [_NO_WEIGHTS] * len(alpha), np.flatnonzero(penalty <= _DEEPEST * spread)
    if not rows.size:
        return points
    penalties = np.full(len(rows), penalty)
    roots = _from_below(problem, alpha[rows], penalties, noise[rows])
    # Where w = 0 is the minimum at one penalty, it is so at every larger one.
    is_zero = roots.is_lost & (loss.kinks.any() and _is_saturated(problem, roots.x))
    found = _points(problem, roots.found, alpha[rows], penalties)
    for row, point, zero in zip(rows, found, is_zero, strict=True):
        points[row] = _NO_WEIGHTS if zero else point
    return points


def _points(problem: IsotropicProblem, x: Floats, alpha: Floats, penalty: Floats) -> list[Point]:
    with np.errstate(all="ignore"):  # in the lost rows
        rates = problem.weights(np.nan_to_num(x), np.log([alpha, penalty]).T)[0].rates
    if problem.density == 1:
        del rates["false_positive_rate"]
    points = points_of(penalized_columns(problem, x, penalty) | rates)
    for row in np.flatnonzero((rates["nonzero_share"] < _FEW) & np.isfinite(x[:, 0])):
        points[row] = replace(points[row], notes=(_FEW_WEIGHTS,))
    return points


def _from_below(problem: IsotropicProblem, alpha: Floats, penalty: Floats, noise: Floats) -> Roots:
    """The roots, each reached by raising a small penalty.

    With an intercept the hinge collapses to w = 0 at a finite penalty, where its row is lost:
    every example of the smaller class then pulls with full force, and nothing fixes the norm.
    """
    if not problem.examples.has_intercept:
        return problem.solve(alpha, penalty)
    roots = problem.solve(alpha, 0.3 * math.sqrt(problem.examples.balance) * noise)
    roots.move(np.log([alpha, penalty]).T)
    return roots


def _is_saturated(problem: IsotropicProblem, x: Floats) -> Flags:
    """Whether the smaller class pulls with the hinge's full force. The larger pulls as much."""
    last, V = problem.student(np.nan_to_num(x))
    force = problem.examples.pulls(problem.response, last, V).size / (V * problem.examples.balance)
    return np.asarray((force > _SATURATED) & np.isfinite(x[:, 0]))


def _gradient_at_zero(examples: KeptExamples, loss: Loss, alpha: Floats) -> tuple[Floats, Floats]:
    """The noise in the loss's gradient at w = 0, and its part along the teacher.

    An intercept makes both classes pull alike. For the shares q < 1/2 and 1 - q, a smooth loss's
    force is then scaled by 2 (1 - q) and 2 q, while the hinge's cannot exceed 1.
    """
    balance = examples.balance
    force = loss.force_at_zero / (2 - balance if loss.kinks.any() else 1)
    zero, one = np.zeros(1), np.ones(1)
    pulls = examples.pulls(NAMED_LOSSES["ridge"], Fields(zero, zero, one, zero), one)
    noise = force * np.sqrt(alpha * balance * (2 - balance))
    return noise, force * alpha * 2 * np.hypot(pulls.v, pulls.e)
