"""The spherical perceptron's extreme students, and its least training error at each overlap.

These are Engel & Fink's sections 4 to 6, for any channel and any number of steps of breaking.
A covariance of full rank changes none of them, since whitening keeps every sign. The overlap is
then the correlation between the student's field and the teacher's.
"""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from versionspace.model.students import Named
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.theory.hierarchy import Continuation, Hierarchy
from versionspace.theory.pointwise import alike, at_overlap, noted, one_by_one
from versionspace.theory.records import ALPHA_RANGE, Curve, Jump, Point, Request, Rsb
from versionspace.theory.spherical.rsb.ansatz import Ansatz, Solution, cosine_and_sine
from versionspace.theory.spherical.rsb.problems import CONVEX_UP_TO, FixedOverlap, Level
from versionspace.theory.spherical.rsb.search import (
    LargestConsistentError,
    LargestValue,
    Peak,
    Search,
    steps_for,
)
from versionspace.theory.spherical.rsb.symmetric import Symmetric, symmetric_theory
from versionspace.theory.spherical.rules import gibbs
from versionspace.theory.spherical.separability import no_consistent_student
from versionspace.theory.spherical.volume import Volume, consistent_volume

Extremum = Literal["gap", "consistent error", "training error"]

_ROUNDING = 1e-13
_ENTROPY = Note(
    "The entropy is the logarithm, per weight, of the share of the students at that overlap that "
    "are consistent. It is -inf where there are none.",
    "detail",
)
_LOOSE_ENTROPY = (
    "Near the edge of the version space the RS entropy is unstable, and the true one is lower. "
    "The errors of these approximate rows hold."
)
_NO_ENTROPY = Note("With a covariance the entropy would depend on the metric.", "detail")
_TIED = Note("Where consistent students exist, least-error is gibbs: a draw from them.", "detail")
_BLIND = Note(
    "With these labels every student errs half the time. The overlap 0 is that of most.", "detail"
)
_LOST_JUMPS = Note("This curve may have jumps, but they could not be placed.")


def worst(request: Request, alphas: Floats) -> Curve:
    """The largest gap (eq 15): eqs 27 to 31 in replica symmetry, eq 35 with one step, and more.

    A student that makes mistakes is stable with no finite number of steps, not even below the
    root of eq 32.
    """
    return _curve(request, "gap", alphas)


def worst_consistent(request: Request, alphas: Floats) -> Curve:
    """The largest test error in the version space: eqs 30 and 41, 44 and 45, and more steps."""
    theory = symmetric_theory(request.problem.channel)
    end = theory.separability
    empty = no_consistent_student(end, request.problem.weights_per_unit)
    found = _curve(request, "consistent error", alphas[alphas <= end])
    points = [*found.points, *alike(empty, alphas[alphas > end])]
    if end > ALPHA_RANGE[1]:
        return Curve(points, found.jumps)
    last = replace(_point(theory, end, _last_student(theory, request.steps), 0), stable=True)
    return Curve(points, [*found.jumps, Jump(end, last, empty)])


def least_error(request: Request, alphas: Floats) -> Curve:
    """The fewest training errors: the least over R of eq 20."""
    theory = symmetric_theory(request.problem.channel)
    fitted = alphas[alphas <= theory.separability]
    if theory.law.is_blind:
        return _curve(request, "training error", alphas)
    drawn = gibbs([(replace(request, student=Named("gibbs")), fitted)])[0].points
    found = _curve(request, "training error", alphas[len(fitted) :])
    return Curve([*(noted(point, _TIED) for point in drawn), *found.points], found.jumps)


def profile(request: Request, alpha: float, overlaps: Floats) -> list[Point]:
    """The least training error at each overlap (eqs 14 and 20, figures 3 and 4)."""
    theory, rsb = symmetric_theory(request.problem.channel), request.steps
    level = Level(theory, alpha, steps_for(rsb))

    def solve(overlap: float) -> Point:
        if alpha == 0 or abs(overlap) == 1:
            return _without_choice(theory, alpha, overlap, rsb)
        problem = FixedOverlap.at(level, math.atanh(overlap))
        hierarchy = Continuation().solve(problem, level.steps, for_limit=rsb == "full")
        point = replace(_point(theory, alpha, Peak.of(hierarchy, rsb), rsb), overlap=overlap)
        if not problem.faces_edge:
            return point
        if rsb == "full" and not hierarchy.can_extrapolate:
            point = replace(point, uncertainty=point.uncertainty + _shift_of_edge(level, overlap))
        is_past_edge = level.depth(problem.symmetric.tau, len(level.edges.solutions)) > 0
        return replace(point, stable=False) if is_past_edge and not hierarchy.last.steps else point

    points = [_settled(point, rsb) for point in one_by_one(solve, overlaps)]
    if request.problem.patterns.is_structured:
        return [noted(point, _NO_ENTROPY) for point in points]
    return [
        _with_entropy(point, consistent_volume(theory.law, alpha, overlap), rsb)
        for point, overlap in zip(points, overlaps.tolist(), strict=True)
    ]


def _with_entropy(point: Point, volume: Volume, rsb: Rsb) -> Point:
    if math.isnan(volume.entropy):
        return Point("failed", note="The volume of the version space did not converge.")
    point = noted(replace(point, entropy=volume.entropy), _ENTROPY)
    if volume.is_stable or point.status != "ok":
        return point
    if point.train_error > 0:  # breaking the symmetry has emptied the shell
        return replace(point, entropy=-math.inf)
    if rsb != "full":  # the user chose an approximation
        return replace(point, stable=False)
    return replace(point, status="approximate", stable=False, note=_LOOSE_ENTROPY)


def _settled(point: Point, rsb: Rsb) -> Point:
    """Under full breaking, a lower level is the limit itself to within the row's uncertainty."""
    return replace(point, stable=None) if rsb == "full" and point.stable is False else point


def _search(theory: Symmetric, extremum: Extremum) -> Search:
    if extremum == "consistent error":
        return LargestConsistentError(theory)
    return LargestValue(theory, with_error=extremum == "gap")


def _curve(request: Request, extremum: Extremum, alphas: Floats) -> Curve:
    theory, rsb = symmetric_theory(request.problem.channel), request.steps
    search, row = _search(theory, extremum), partial(_row, theory, extremum, rsb)
    points = one_by_one(lambda alpha: row(alpha, search.best(alpha, rsb)), alphas)
    points = [_settled(point, rsb) for point in points]
    jumps = _jumps(theory, extremum, rsb)
    if jumps is None:
        return Curve([noted(point, _LOST_JUMPS) for point in points])
    return Curve(points, jumps)


@lru_cache(maxsize=64)
def _jumps(theory: Symmetric, extremum: Extremum, rsb: Rsb) -> tuple[Jump, ...] | None:
    row = partial(_row, theory, extremum, rsb)
    try:
        with np.errstate(divide="raise", invalid="raise", over="raise", under="ignore"):
            found = _search(theory, extremum).jumps(rsb)
    except ArithmeticError:
        return None
    return tuple(Jump(alpha, row(alpha, old), row(alpha, new)) for alpha, old, new in found)


def _row(theory: Symmetric, extremum: Extremum, rsb: Rsb, alpha: float, peak: Peak) -> Point:
    """`_point`, with what is known of a consistent student's stability."""
    point = _point(theory, alpha, peak, rsb, is_gap=extremum != "training error")
    if not peak.hierarchy.last.is_consistent:
        return point
    if theory.law.is_blind:
        return noted(point, _BLIND)
    # Eq 32, which holds at the edge of the version space that faces away from R = 0.
    is_at_edge = peak.hierarchy.next_gain != 0 or peak.tau not in theory.error_peaks
    if alpha > CONVEX_UP_TO and extremum == "consistent error" and is_at_edge:
        if theory.side * peak.tau > theory.side * theory.last_tau:
            return replace(point, stable=True)
        return point if point.method == "full-RSB" else replace(point, stable=False)
    return point


def _point(theory: Symmetric, alpha: float, peak: Peak, rsb: Rsb, *, is_gap: bool = True) -> Point:
    """The row for a peak, whose value is the gap or else minus the training error."""
    hierarchy, last = peak.hierarchy, peak.hierarchy.last
    R, sine = cosine_and_sine(peak.tau)
    test_error = theory.law.test_error(R, sine)
    order, q_and_y = _order_parameters(last.ansatz, alpha)
    is_surely_consistent = last.is_consistent and alpha <= CONVEX_UP_TO
    point = Point(
        method=f"{last.steps}RSB" if last.steps else "RS",
        stable=is_surely_consistent or (None if last.is_consistent and not last.steps else False),
        error=theory.law.error(R, sine),
        test_error=test_error,
        train_error=last.train_error,
        gap=test_error if last.is_consistent else last.gap,
        overlap=R,
        uncertainty=peak.uncertainty + _ROUNDING * test_error,
        order=order,
        q_and_y=q_and_y,
    )
    if rsb != "full" or hierarchy.next_gain is not None or not last.steps:
        return point
    if not last.is_consistent:
        gap = peak.value if is_gap else test_error + peak.value
        missed = test_error - peak.value if is_gap else -peak.value
        point = replace(point, gap=gap, train_error=max(missed, 0.0))
    spread = hierarchy.extrapolated([each.ansatz.one_minus_q() for each in hierarchy.solutions], 2)
    order = {"q0": 1 - spread * sine**2} if hierarchy.can_extrapolate else {}
    return replace(point, method="full-RSB", stable=None, order=order)


def _order_parameters(
    ansatz: Ansatz, alpha: float
) -> tuple[dict[str, float], tuple[list[float], list[float]] | None]:
    """In Engel & Fink's units: the columns, and every step's q and y."""
    unit = cosine_and_sine(ansatz.tau)[1] ** 2  # 1 - R^2
    q = [1 - unit * ansatz.one_minus_q(level) for level in range(ansatz.steps)]
    c = [each / unit for each in ansatz.c]
    order = {"q0": q[0]} if q else {}
    if ansatz.steps == 1:
        order["c"] = c[0]
    y = c  # without mistakes, x and y are infinite and only their ratio is left
    if ansatz.allows_mistakes:
        order["x"] = alpha * unit * ansatz.a**2 / 2
        y = [each * ansatz.a**2 / 2 for each in ansatz.c]
        if ansatz.steps == 1:
            order["y"] = y[0]
    return order, (q, y) if q else None


def _last_student(theory: Symmetric, rsb: Rsb) -> Peak:
    return Peak.of(Hierarchy[Solution]([theory.consistent(theory.last_tau)], 0.0, 0.0), rsb)


def _without_choice(theory: Symmetric, alpha: float, overlap: float, rsb: Rsb) -> Point:
    """No examples, or the one student that is the teacher or its opposite."""
    point = at_overlap(theory.law, overlap, None, theory.law.test_error(overlap) if alpha else 0.0)
    return replace(point, method="RS", stable=True, uncertainty=0.0 if rsb == "full" else math.nan)


def _shift_of_edge(level: Level, overlap: float) -> float:
    """What further steps may cost a student by moving the version space's edge past it.

    The training error grows more slowly than the angle over pi, so the edge's shift is a bound.
    """
    edge = level.edges.limit()
    angle = math.acos(level.theory.side * overlap) / math.pi
    return max(min(angle, level.edges.last.value) - (edge.value - edge.uncertainty), 0.0)
