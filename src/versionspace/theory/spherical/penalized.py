"""Students that minimise a convex loss plus a penalty on the norm, which is given or tuned."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from versionspace.model.students import Penalized
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.theory.pointwise import failed, noted
from versionspace.theory.records import Curve, Point, Request
from versionspace.theory.spherical import rules
from versionspace.theory.spherical.convex_saddle import Batch, ConvexProblem, Saddles
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.fitted_loss import losses_of
from versionspace.theory.spherical.losses import FINE_LOGISTIC, NAMED_LOSSES, Loss
from versionspace.theory.spherical.rules import Jobs, in_groups, points_of
from versionspace.theory.spherical.tuning import (
    USUAL_SPAN,
    best_penalty,
    collapse_of,
    error_at_size,
)

_AGREEMENT = 1e-6  # between the two fits of a user's loss
_VANISHING = 1e-26  # a penalty that stands for 0 wherever the loss alone has one minimum
_NEAREST = 1e-9  # past the separability, the least share of it that the equations resolve
# A theory is out of reach if this many weights and examples still err this much more.
_LARGE_RUN, _VISIBLE = 2000, 0.01

_ANY_PENALTY = Note("Where no penalty changes the error, the row shows the penalty 1.", "detail")
LARGEST_PENALTY = Note("A best penalty of 1e6 is the largest, nearly the Hebb rule.", "detail")
_NO_PENALTY = Note(
    "A best penalty of 0 is the limit of small ones: the widest margin, on separable examples.",
    "detail",
)
_TOO_SMALL = "In the approximate rows a penalty below 1e-6 does better, but could not be resolved."
_NO_MINIMUM = Point(
    status="empty",
    method="RS",
    note="While the examples are separable, this loss has no single minimum without a penalty. "
    "Give a `penalty` above 0, or use max-margin.",
)
_UNRESOLVED = Point(
    status="failed",
    note="The result depends on rounding errors in the loss's values. Try a larger `penalty`.",
)
_HELD_AT_ZERO = Point(
    status="failed",
    note="No student was found. The loss has a kink at margin 0, which can hold the weights at "
    "zero when labels conflict. Move the kink to a positive margin.",
)
_HELD_BY_INTERCEPT = Point(
    status="failed",
    note="No student was found. With unequal classes, a kink in the loss can hold the weights at "
    "zero, and a loss that never levels off lets the intercept run away. Try a smooth loss that "
    "levels off, or turn `fit_intercept` off.",
)
_COLLAPSED = Note(
    "From the landmark hinge-collapse on, the hinge has zero weights at every penalty, and always "
    "answers the larger class. It then has no overlap."
)
_LOOSE_INTERCEPT = (
    "At so large a penalty a few surplus labels decide the intercept. Even a run with thousands of "
    "weights errs more than this row says. Lower the `penalty`, or turn `fit_intercept` off."
)


def penalized(jobs: Jobs) -> list[Curve]:
    """The curves of ridge, logistic, hinge and a user's loss."""
    fits: dict[int, list[Loss]] = {}

    def solve(requests: Sequence[Request], alpha: Floats) -> list[Point]:
        students = [cast(Penalized, each.student) for each in requests]
        if (key := id(students[0].loss)) not in fits:
            fits[key] = losses_of(students[0])
        batch = rules.batch_of(requests, fits[key][0].support or 0.0)
        rule = _PenalizedRule(fits[key], batch, alpha)
        if students[0].penalty == "best":
            return rule.tuned()
        return rule.given(np.array([each.penalty for each in students], dtype=float))

    is_tuned = any(getattr(request.student, "penalty", None) == "best" for request, _ in jobs)
    return in_groups(jobs, solve, 128 if is_tuned else 1024)


class _PenalizedRule:
    """One loss on a batch of problems, each at its own alpha.

    A user's loss comes as two fits, a fine and a coarse one, and a point needs both to agree.
    """

    def __init__(self, losses: Sequence[Loss], batch: Batch, alpha: Floats) -> None:
        self.loss, self.batch, self.alpha = losses[0], batch, alpha
        self.name = next((name for name, each in NAMED_LOSSES.items() if each is self.loss), None)
        ends = collapse_of(batch, self.loss)
        self.solvers = [ConvexProblem(loss, batch, ends) for loss in losses]
        self.rows = np.flatnonzero(alpha < ends * (1 - 1e-11))  # those that have weights

    def given(self, penalty: Floats) -> list[Point]:
        rows = self.rows
        points = self._penalized(penalty, rows[penalty[rows] > 0], checks_reach=True)
        points |= self._unpenalized(rows[penalty[rows] == 0], as_limit=False)
        return self._in_order(points, penalty)

    def tuned(self) -> list[Point]:
        """The best penalty that the search finds, or the limit of none if that does better."""
        rows, penalty = self.rows, np.ones_like(self.alpha)
        if not rows.size:
            return self._in_order({}, penalty)
        penalty[rows], start = best_penalty(self.solvers[0], self.loss, self.alpha[rows], rows)
        is_free = np.isinf(penalty)
        penalty[is_free] = 1
        points = self._penalized(penalty, rows, start)
        is_lost = np.array([points[row].status != "ok" for row in rows.tolist()], dtype=np.bool_)
        too_small = rows[is_lost & (penalty[rows] < USUAL_SPAN[0])]
        penalty[too_small] = USUAL_SPAN[0]
        points |= self._penalized(penalty, too_small)
        for row, limit in self._unpenalized(rows[~is_free[rows]], as_limit=True).items():
            slack = 1e-9 if penalty[row] <= USUAL_SPAN[0] else -1e-9  # there, a tie is the limit
            points[row] = or_limit(points[row], limit, slack)
        for row, point in points.items():
            if (used := point.order.get("penalty")) == USUAL_SPAN[0]:
                points[row] = replace(point, status="approximate", note=_TOO_SMALL)
            elif is_free[row] or used == USUAL_SPAN[1]:
                points[row] = noted(point, _ANY_PENALTY if is_free[row] else LARGEST_PENALTY)
        return self._in_order(points, penalty)

    def _in_order(self, points: dict[int, Point], penalty: Floats) -> list[Point]:
        return [
            points.get(row) or _collapsed(self.batch, row, penalty[row])
            for row in self.batch.rows.tolist()
        ]

    def _penalized(
        self,
        penalty: Floats,
        rows: Indices,
        start: Floats | None = None,
        *,
        checks_reach: bool = False,
    ) -> dict[int, Point]:
        if not rows.size:
            return {}
        alpha, penalty = self.alpha[rows], penalty[rows]
        solved = [each.solve(alpha, penalty, rows, start) for each in self.solvers]
        fits = [_columns(*pair, penalty, rows) for pair in zip(self.solvers, solved, strict=True)]
        points = judged(fits, self.loss, has_intercept=self.batch.has_intercept)
        if checks_reach and self.batch.has_intercept:
            balance = np.maximum(1 - np.abs(self.batch.examples.moments(rows)[1]), 1e-15)
            # A small alpha or a rare class needs a larger run, whatever the penalty.
            size = _LARGE_RUN / (np.minimum(alpha * balance, 1) * np.minimum(alpha, 1))
            errors = error_at_size(self.solvers[0], solved[0].x, alpha, penalty, rows, size)
            points = [
                replace(point, status="approximate", note=_LOOSE_INTERCEPT)
                if error > point.error + _VISIBLE
                else point
                for point, error in zip(points, errors, strict=True)
            ]
        return dict(zip(rows.tolist(), points, strict=True))

    def _unpenalized(self, rows: Indices, *, as_limit: bool) -> dict[int, Point]:
        """The loss's minimum, and of several the shortest. Logistic may have only a limit."""
        if not rows.size:
            return {}
        alpha = self.alpha[rows]
        batch = Batch([self.batch.problems[row] for row in rows], self.batch.has_intercept)
        if self.name == "ridge":
            points = rules.least_squares(batch, alpha)
        elif self.name == "hinge" or (as_limit and self.name == "logistic"):
            points = rules.widest_margin(batch, alpha)
        else:
            points = [_NO_MINIMUM] * len(rows)
        found = dict(zip(rows.tolist(), points, strict=True))
        turns_up = self.loss.sides[-1] < 0  # then no margin can grow for free
        edge = np.zeros_like(alpha) if turns_up else rules.separability_of(batch)
        if self.name != "ridge" and (past := alpha > edge).any():
            solvers = self.solvers
            if self.name == "logistic":
                solvers = [ConvexProblem(FINE_LOGISTIC, self.batch)]
            fits = [_past_the_edge(each, alpha[past], edge[past], rows[past]) for each in solvers]
            points = judged(fits, self.loss, has_intercept=batch.has_intercept)
            found |= zip(rows[past].tolist(), points, strict=True)
        return {row: replace(p, order={**p.order, "penalty": 0.0}) for row, p in found.items()}


def judged(fits: Sequence[Columns], loss: Loss, *, has_intercept: bool) -> list[Point]:
    """The points of the loss's first fit, where that converged and any other fit agrees."""

    def verdict(point: Point, *checks: Point) -> Point:
        if math.isnan(point.error):
            if 0 in loss.knots[loss.kinks]:
                return _HELD_AT_ZERO
            return _HELD_BY_INTERCEPT if checks and has_intercept else failed()
        for other in checks:
            pairs = [(point.error, other.error), (point.gap, other.gap)]
            if not all(math.isclose(*pair, rel_tol=_AGREEMENT, abs_tol=1e-12) for pair in pairs):
                return _UNRESOLVED
        return point

    return [*map(verdict, *map(points_of, fits))]


def or_limit(point: Point, limit: Point, slack: float = -1e-9) -> Point:
    """The point at the best penalty above 0, or the ``limit`` of small ones if that errs less."""
    if not limit.error <= point.error * (1 + slack):
        return point
    return noted(replace(limit, order={**limit.order, "penalty": 0.0}), _NO_PENALTY)


def _columns(problem: ConvexProblem, found: Saddles, penalty: Floats, rows: Indices) -> Columns:
    loss = cast(Loss, problem.response)
    m, s, b = problem.batch.fields(found.x, rows)
    depth = np.exp(found.x[:, 2]) / penalty * loss.force_at_zero / s
    support = None if loss.support is None else loss.support / s
    columns = problem.batch.columns(rows, m, s, b, depth, support)
    return columns | {"penalty": penalty, "margin": found.W**-0.5}


def _past_the_edge(problem: ConvexProblem, alpha: Floats, edge: Floats, rows: Indices) -> Columns:
    """The columns without a penalty, at alphas beyond the ``edge`` of separability.

    Towards it the norm diverges and the training error vanishes, as powers of the distance up to
    logarithms. Nearer than `_NEAREST` they keep the powers that they have there.
    """

    def solved(alpha: Floats, rows: Indices) -> Columns:
        penalty = np.full_like(alpha, _VANISHING)
        return _columns(problem, problem.solve(alpha, penalty, rows), penalty, rows)

    columns = solved(np.maximum(alpha, edge * (1 + _NEAREST)), rows)
    if (near := np.flatnonzero(alpha < edge * (1 + _NEAREST))).size:
        farther = solved(edge[near] * (1 + 10 * _NEAREST), rows[near])
        decades = np.log10(_NEAREST * edge[near] / (alpha - edge)[near])
        for name in columns.keys() & {"margin", "intercept", "train_error"}:
            value, before = columns[name][near], farther[name]
            ratio = np.divide(value, before, out=np.ones_like(value), where=before != 0)
            columns[name][near] *= np.abs(ratio) ** decades
        columns["gap"][near] = (columns["test_error"] - columns["train_error"])[near]
    return columns


def _collapsed(batch: Batch, row: int, penalty: float) -> Point:
    """w = 0, and the intercept puts every example of the larger class on the margin."""
    rows, zero = np.array([row]), np.zeros(1)
    b = math.copysign(1, batch.examples.moments(rows)[1, 0])
    columns = batch.examples.errors(zero, zero + 1e3 * b, zero, zero, rows)
    known = {"penalty": penalty, "margin": math.inf, "intercept": b, "support_share": 1.0}
    known |= {"overlap": math.nan}
    (point,) = points_of(columns | {name: np.array([value]) for name, value in known.items()})
    return replace(point, notes=(_COLLAPSED,))
