"""The curves of the rules, gibbs and worst-consistent on chosen examples (Sorscher et al. 2022)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np
from scipy import optimize, special

from versionspace import progress
from versionspace.model.channels import REACH
from versionspace.model.students import Penalized
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.continuation import Roots
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import graded_rule
from versionspace.numerics.roots import NotConverged, bracketed_roots
from versionspace.theory.field_law import law_of
from versionspace.theory.pointwise import alike, noted
from versionspace.theory.records import Curve, Jump, Point, Request, Status
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.fitted_loss import losses_of
from versionspace.theory.spherical.isotropic_saddle import IsotropicProblem
from versionspace.theory.spherical.kept_examples import (
    Fields,
    KeptExamples,
    Pulls,
    kept_examples,
    kept_part,
)
from versionspace.theory.spherical.losses import NAMED_LOSSES, HardMargin, Loss, Wall
from versionspace.theory.spherical.penalized import LARGEST_PENALTY, judged, or_limit
from versionspace.theory.spherical.rules import points_of
from versionspace.theory.spherical.selected_tuning import best_penalty
from versionspace.theory.spherical.separability import no_consistent_student
from versionspace.theory.spherical.tuning import least_penalty

FARTHEST_END = 1e10  # a larger separability counts as infinite

_NEAREST = 1e-4  # a curve is solved up to this share of its end, and is straight from there
_LONG = 1e15  # a student so long that the margin 1 is as good as 0
_SCAN = np.array([1e6, 1e4, *np.geomspace(100, 0.01, 13)])  # for the best penalty
_DEEPEST = 1e-6  # of the least penalty that a simulation takes: where that scan ends
_ONE_CLASS = Point(
    "unsupported",
    note="All kept examples have the same label, so an intercept alone fits them, and the student "
    "learns nothing. Keep a larger share.",
)
_UPPER_BOUND = Note(
    "On chosen examples worst-consistent is replica-symmetric. That is exact up to alpha 2. Beyond "
    "it, the true error is lower."
)
_OTHER_EXAMPLES = Note(
    "error, test_error and gap are on all examples, of which training sees a biased share. So no "
    "VC bound covers them. kept_error is the test error on examples like the kept ones."
)
_ONLY_SYMMETRIC = (
    "On chosen examples the theory has no broken symmetry. Leave out `rsb`, or give 0."
)

Solver = Callable[[KeptExamples, Request, Floats], Curve]


def on_kept_examples(solve: Solver) -> Callable[[Request, Floats], Curve]:
    """A route's function, from one that is also given the request's training examples."""

    def curve(request: Request, alphas: Floats) -> Curve:
        if not alphas.size:
            return Curve([])
        problem = request.problem
        has_intercept = problem.fits_intercept(request.student)
        examples = kept_examples(law_of(problem.channel), problem.selection, has_intercept)
        if has_intercept and not all(map(len, _fields_by_label(examples))):
            return Curve(alike(_ONE_CLASS, alphas))
        found = solve(examples, request, alphas)
        progress.advance(len(alphas))
        return with_caveat(found) if examples.selection else found

    return curve


def with_caveat(curve: Curve) -> Curve:
    """The curve with the note that every curve on chosen examples has."""
    return replace(curve, points=[noted(p, _OTHER_EXAMPLES) for p in curve.points])


@on_kept_examples
def hebb(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """The sum of the labelled patterns. An example adds 1 to its own field."""
    mean, _ = _moments(examples)
    student = Fields(alpha * mean[0], alpha * mean[1], np.sqrt(alpha), 0 * alpha)
    return Curve(points_of(examples.columns(student, np.ones_like(alpha)), "exact"))


@on_kept_examples
def pseudoinverse(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """Least squares with the least norm: d = (1 - h) min(1, 1/alpha), so all is linear."""
    mean, second = _moments(examples)
    size, K = 2 + examples.has_intercept, np.minimum(alpha, 1)[:, None, None]
    stiffness = (K * second + (1 - K) * np.diag([1, 1, 0]))[:, :size, :size]
    u = np.zeros((len(alpha), 3))
    u[:, :size] = np.linalg.solve(stiffness, K * mean[:size, None])[..., 0]
    residue = 1 - 2 * u @ mean + ((u @ second) * u).sum(axis=1)
    excess = np.maximum(np.abs(alpha - 1), 1e-60)
    student = Fields(u[:, 0], u[:, 1], np.sqrt(K[:, 0, 0] * residue / excess), u[:, 2])
    columns = examples.columns(student, np.where(alpha > 1, 1 / excess, np.inf))
    return Curve(points_of(columns | {"margin": 1 / student.norm}))


def _moments(examples: KeptExamples) -> tuple[Floats, Floats]:
    """The means and second moments of (v, e, y), read from the pulls of d = (1 - h)/2."""
    m, n, b = np.eye(4)[1:]
    pulls = examples.pulls(NAMED_LOSSES["ridge"], Fields(m, n, np.ones(4), b), np.ones(4))
    table = 2 * np.array([pulls.v, pulls.e, pulls.balance])
    return table[:, 0], table[:, :1] - table[:, 1:]


@on_kept_examples
def penalized(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """A convex loss with an L2 penalty, which is given or tuned."""
    student = request.student
    assert isinstance(student, Penalized)
    losses = losses_of(student)
    problems = [IsotropicProblem(examples, loss) for loss in losses]
    if is_tuned := student.penalty == "best":
        edge = fitting_edge(examples, losses[0])
        usual, least = np.tile(_SCAN, (len(alpha), 1)), _DEEPEST * least_penalty(alpha)
        penalty, x = best_penalty(problems[0], alpha, usual, least, edge)
    else:
        penalty = np.full_like(alpha, student.penalty)
        x = problems[0].solve(alpha, penalty).found
    p = np.log([alpha, penalty]).T
    roots = [x, *(Roots.near(other.residuals, x, p).found for other in problems[1:])]
    fits = [penalized_columns(*each, penalty) for each in zip(problems, roots, strict=True)]
    points = judged(fits, losses[0], has_intercept=examples.has_intercept)
    if is_tuned:
        for row in np.flatnonzero(penalty > 0.99 * _SCAN[0]):
            points[row] = noted(points[row], LARGEST_PENALTY)
        if student.loss == "logistic" and alpha[0] < edge:  # it nears the limit as 1/ln(penalty)
            points = [*map(or_limit, points, _widest_margin(examples, alpha).points)]
    return Curve(points)


def fitting_edge(examples: KeptExamples, loss: Loss) -> float:
    """The alpha up to which the loss, without a penalty, fits every example."""
    turns_up = loss is NAMED_LOSSES["ridge"] or loss.sides[-1] < 0
    return 1.0 if turns_up else separability(examples)[0]


def penalized_columns(problem: IsotropicProblem, x: Floats, penalty: Floats) -> Columns:
    """The columns at these roots. A lost root gets NaN."""
    loss = cast(Loss, problem.response)
    student, V = problem.student(np.nan_to_num(x))
    columns = problem.examples.columns(student, V * loss.force_at_zero)
    columns |= {"margin": 1 / student.norm, "penalty": penalty}
    if loss.support is not None:
        columns["support_share"] = problem.examples.share_below(student, loss.support)
    return {name: np.where(np.isnan(x[:, 0]), np.nan, each) for name, each in columns.items()}


@on_kept_examples
def max_margin(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """The separating plane with the widest margin."""
    return _widest_margin(examples, alpha)


def _widest_margin(examples: KeptExamples, alpha: Floats) -> Curve:
    def columns_of(student: Fields, _: Floats) -> Columns:
        own = {"margin": 1 / student.norm, "support_share": examples.share_below(student, 1.0)}
        return examples.columns(student, np.inf * student.s) | own

    return _consistent(examples, HardMargin(), columns_of, alpha)


@on_kept_examples
def gibbs(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """A uniform draw among the students that fit the labels, which ignores why they were kept.

    Its field has the variance 1 about that of their mean. So q = norm^2/(1 + norm^2), and the
    entropy is (s^2 - ln(1 + norm^2))/2 + alpha E ln Phi(h).
    """

    def columns_of(mean: Fields, alpha: Floats) -> Columns:
        square = mean.norm**2
        energy = examples.mean(special.log_ndtr, Wall(), mean, np.ones_like(alpha))
        entropy = (mean.s**2 - np.log1p(square)) / 2 + alpha * energy
        drawn = mean._replace(s=np.hypot(mean.s, 1))
        own = {"q": square / (1 + square), "entropy": entropy}
        return examples.columns(drawn, np.inf * mean.s) | own

    return _consistent(examples, Wall(), columns_of, alpha)


def _consistent(
    examples: KeptExamples,
    response: HardMargin | Wall,
    columns_of: Callable[[Fields, Floats], Columns],
    alphas: Floats,
) -> Curve:
    """The curve of a student of the version space, which ends at the separability."""
    end, last = separability(examples)
    problem = IsotropicProblem(examples, response, end=end)

    def solved(alpha: Floats) -> Columns:
        x = problem.solve(alpha, np.ones_like(alpha)).found
        columns = columns_of(problem.student(np.nan_to_num(x))[0], alpha)
        columns["error"][np.isnan(x[:, 0])] = np.nan
        return columns

    if last is None:
        return Curve(points_of(solved(alphas)))
    final = columns_of(last, np.array([end]))
    final.pop("intercept", None)
    if "entropy" in final:
        final["entropy"][:] = -np.inf
    alpha, points = alphas[alphas < end], []
    if alpha.size:
        columns = solved(np.minimum(alpha, end * (1 - _NEAREST)))
        nearer = np.minimum((1 - alpha / end) / _NEAREST, 1)
        for name, column in columns.items():
            if name == "entropy":
                column += np.log(nearer)
            elif name == "intercept":
                column /= nearer
            else:
                column += (1 - nearer) * (final[name] - column)
        points = points_of(columns)
    beyond = no_consistent_student(end)
    points += [beyond] * (len(alphas) - len(alpha))
    return Curve(points, [Jump(end, points_of(final)[0], beyond)])


@lru_cache(maxsize=64)
def separability(examples: KeptExamples) -> tuple[float, Fields | None]:
    """The alpha past which no student fits the kept labels, and the last one, if there is an end.

    1/alpha is the least E min(h, 0)^2 of a student with s = 1, which is convex in m, n and b.
    """
    if _is_learnable(examples):
        return math.inf, None

    def log_shortfall(x: Floats) -> tuple[float, Floats]:
        u = np.sinh(x.clip(-40, 40))
        pulls = _shortfall(examples, *u[:, None])
        inward = -np.ravel([pulls.v, pulls.e, pulls.balance])
        value = max(float(pulls.P[0]), 1e-3 / FARTHEST_END)
        return math.log(value), 2 * inward * np.hypot(1, u) / value * (value == pulls.P[0])

    found = optimize.minimize(log_shortfall, np.zeros(3), jac=True, options={"gtol": 1e-9})
    if (end := math.exp(-found.fun)) > FARTHEST_END:
        return math.inf, None
    if not found.jac @ found.hess_inv @ found.jac < 1e-10:
        raise NotConverged("the last consistent student was not found")
    m, n, b = _LONG * np.sinh(found.x)[:, None]
    return end, Fields(m, n, np.array([_LONG]), b)


def _shortfall(examples: KeptExamples, m: Floats, n: Floats, b: Floats) -> Pulls:
    """The pulls of d = max(-h, 0) on students with s = 1."""
    one = np.ones_like(m)
    pulls = examples.pulls(HardMargin(), Fields(*(_LONG * each for each in (m, n, one, b))), one)
    scaled = Pulls(*(each / _LONG for each in pulls))
    return scaled._replace(P=scaled.P / _LONG, K=pulls.K)


def _fields_by_label(examples: KeptExamples) -> tuple[Floats, Floats]:
    """The teacher's fields, on a fine grid, at which a kept example can have each label."""
    found = []
    for y, g in ((1, examples.law.plus), (-1, examples.law.minus)):
        kept = g
        if examples.selection and not examples.has_probe:
            kept = kept_part(g, examples.selection)
        v, _ = graded_rule(-REACH, REACH, kept.features(), 0.25, 4)
        found.append(y * v[kept(v) * density(v) > (1e-300 if kept.rest is None else 1e-13)])
    return found[0], found[1]


def _is_learnable(examples: KeptExamples) -> bool:
    """Whether a plane parallel to the teacher's gives every kept label."""
    positive, negative = _fields_by_label(examples)
    origin = [] if examples.has_intercept else [0.0]
    return any(
        np.append(low, origin).max(initial=-np.inf) <= np.append(high, origin).min(initial=np.inf)
        for low, high in ((negative, positive), (positive, negative))
    )


@on_kept_examples
def worst_consistent(examples: KeptExamples, request: Request, alpha: Floats) -> Curve:
    """The replica-symmetric edge of the version space: alpha E min(a v + z, 0)^2 = 1.

    Here a = m/s. The labels are clean, and the probe is the teacher.
    """
    if request.rsb:
        return Curve([Point("unsupported", note=_ONLY_SYMMETRIC)] * len(alpha))

    def misfit(mu: Floats, alpha: Floats) -> Floats:
        shortfall = _shortfall(examples, np.sinh(mu), 0 * mu, 0 * mu).P
        return np.asarray(np.log(np.maximum(alpha * shortfall, 1e-30)))

    mu = bracketed_roots(misfit, -30.0, 30.0, alpha, tolerance=1e-11)
    student = Fields(np.sinh(np.nan_to_num(mu)), 0 * alpha, np.ones_like(alpha), 0 * alpha)
    columns = examples.columns(student, np.inf * alpha)
    columns["error"][np.isnan(mu)] = np.nan
    points = points_of(columns)
    for row in np.flatnonzero(alpha > 2):
        status: Status = "ok" if request.rsb == 0 else "approximate"
        points[row] = replace(points[row], status=status, stable=None, notes=(_UPPER_BOUND,))
    return Curve(points)
