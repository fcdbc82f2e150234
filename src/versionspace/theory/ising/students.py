"""The typical Ising students' learning curves: gibbs, least-error, bayes and amp."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import rising_root
from versionspace.theory.error_counting import CavityField, cost_at, example
from versionspace.theory.ising.points import frozen, lone, symmetric
from versionspace.theory.ising.saddle import IsingSaddle, flipped_law
from versionspace.theory.ising.typical import TypicalBranch, posterior_branch, typical_branch
from versionspace.theory.ising.weights import teacher_of
from versionspace.theory.pointwise import noted, one_by_one
from versionspace.theory.records import Curve, Jump, Point, Request

_PAST_SPINODAL = Point(
    status="empty",
    branch="metastable",
    note="The metastable branch ends at the spinodal. In equilibrium the student is the teacher.",
)
_NOT_A_COUNT = (
    "In the approximate rows the metastable branch has a negative RS entropy: it still solves the "
    "equations, but no students are left in that state."
)
_METASTABLE = Note("On the metastable branch the teacher has the lower free energy.", "detail")
_TIED = Note("Where consistent students exist, least-error is gibbs: a draw from them.", "detail")
_HARD = Note(
    "Between hard-phase-start and hard-phase-end of `landmarks` the examples determine the "
    "teacher, but amp does not find it. Nor does any known algorithm in polynomial time."
)
_NOISY_VOTE = Note("The training error of the Ising bayes is that of the vote itself.", "detail")
_NOISY_MEAN = Note("The training error of amp is that of its mean weights.", "detail")


def gibbs(request: Request, alphas: Floats) -> Curve:
    """A draw from the Gibbs measure, which at temperature 0 is uniform on the version space."""
    teacher, noise = teacher_of(request.machine), request.label_noise
    branch = typical_branch(teacher, noise, cost_at(request.student.temperature))
    row = partial(_drawn, branch)
    if branch.freezes and not request.student.temperature:
        return _until(branch, branch.zero_entropy, row, past_version_space(teacher, noise), alphas)
    return _curve(branch, row, alphas, request.branch)


def least_error(request: Request, alphas: Floats) -> Curve:
    """A uniform draw from the students with the fewest training errors."""
    branch = typical_branch(teacher_of(request.machine), request.label_noise)

    def row(found: IsingSaddle) -> Point:
        point = _drawn(branch, found)
        return noted(point, _TIED if point.method == "RS" else None)

    return _curve(branch, row, alphas, "equilibrium")


def bayes(request: Request, alphas: Floats) -> Curve:
    """The vote of the posterior, which knows the noise. Its error is arccos(sqrt q)/pi."""
    branch = posterior_branch(request.label_noise)
    # Most of the posterior misses a label where H(x) < n.
    vote = _voter(branch, -float(special.ndtri(branch.noise)), _NOISY_VOTE)
    return _curve(branch, vote, alphas, request.branch)


def amp(request: Request, alphas: Floats) -> Curve:
    """State evolution: from q = 0, it stops at the posterior's first saddle point.

    Barbier, Krzakala, Macris, Miolane and Zdeborova 2019.
    """
    branch = posterior_branch(request.label_noise)
    vote = _voter(branch, _where_mean_turns(branch.cost), _NOISY_MEAN)

    def row(found: IsingSaddle) -> Point:
        point = replace(vote(found), status="ok", note=None, entropy=math.nan, stable=True)
        if found.alpha <= branch.transition.alpha:
            return point
        return noted(replace(point, branch="metastable"), _HARD)

    after = replace(_teacher(branch.noise), entropy=math.nan)
    return _until(branch, branch.spinodal, row, after, alphas)


def past_version_space(teacher: str, noise: float = 0.0) -> Point:
    if teacher == "ising" and not noise:
        return _teacher(0.0)
    labels = "these noisy labels" if noise else "a spherical teacher's examples"
    where = "separability" if noise else "the transition"
    note = f"Past {where} no Ising student fits {labels}. The student least-error goes on."
    return Point(status="empty", note=note)


def _curve(
    branch: TypicalBranch, row: Callable[[IsingSaddle], Point], alphas: Floats, asked: str
) -> Curve:
    if branch.teacher == "spherical":  # there is no better state to jump to
        state = branch.follower(None)
        return Curve(one_by_one(lambda alpha: row(state(alpha)), alphas))
    if asked == "equilibrium":
        return _until(branch, branch.transition, row, _teacher(branch.noise), alphas)

    def continued(found: IsingSaddle) -> Point:
        point = row(found)
        if found.alpha <= branch.transition.alpha:
            return point
        caveat = _NOT_A_COUNT if point.entropy < 0 else point.note
        return noted(replace(point, branch="metastable", note=caveat), _METASTABLE)

    return _until(branch, branch.spinodal, continued, _PAST_SPINODAL, alphas)


def _until(
    branch: TypicalBranch,
    end: IsingSaddle,
    row: Callable[[IsingSaddle], Point],
    after: Point,
    alphas: Floats,
) -> Curve:
    state = branch.follower(end)
    points = one_by_one(lambda alpha: row(state(alpha)) if alpha <= end.alpha else after, alphas)
    return Curve(points, [Jump(end.alpha, row(end), after)])


def _drawn(branch: TypicalBranch, found: IsingSaddle) -> Point:
    return (frozen if found.cost < branch.cost else symmetric)(found)


def _teacher(noise: float) -> Point:
    return replace(lone(1.0, "RS"), train_error=noise)


def _voter(
    branch: TypicalBranch, outvoted_from: float, note: Note
) -> Callable[[IsingSaddle], Point]:
    """The row of a predictor that drops a training label where its cavity field x is larger.

    On a new example the vote and the posterior mean's weights agree, so the error is the same.
    """
    noise = branch.noise

    def row(found: IsingSaddle) -> Point:
        point, weights = symmetric(found), found.weights
        unit, overlap = math.sqrt(weights.one_minus_q), math.sqrt(weights.q)
        error, train_error = math.atan2(unit, overlap) / math.pi, 0.0
        if noise:
            mu, sigma = weights.overlap / unit, math.sqrt(weights.variance) / unit
            train_error = CavityField(flipped_law(noise), mu, sigma).share_above(outvoted_from)
        notes = (note,) if noise else ()
        return replace(point, error=error, train_error=train_error, overlap=overlap, notes=notes)

    return row


def _where_mean_turns(cost: float) -> float:
    """The x at which the posterior mean's field on an example, sqrt(1 - q) (rho - x), is zero."""
    if math.isinf(cost):
        return math.inf
    return rising_root(lambda x: x - float(example(np.array([x]), cost).rho[0]), 0.0, 0.0, 40.0)
