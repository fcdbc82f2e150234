"""The curves of hebb, pseudoinverse, max-margin and gibbs, for any channel and patterns.

Each function answers many requests at once: their points are solved together, in batches that
share a channel. ``margin`` is 1/|w|: the distance from the plane at which the field is 1.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from versionspace import progress
from versionspace.model.patterns import Clusters
from versionspace.model.students import Penalized
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import SQRT_2PI, hazard, log_tail
from versionspace.numerics.rows import totals
from versionspace.theory.records import Curve, Jump, Point, Request
from versionspace.theory.spherical.convex_saddle import Batch, ConvexProblem
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.losses import HardMargin, Wall
from versionspace.theory.spherical.separability import edge_of, no_consistent_student

Jobs = Sequence[tuple[Request, Floats]]
# Of a batch at some alphas and rows, given each problem's end and how near they are to it.
ColumnsAt = Callable[[Batch, Floats, Indices, Floats, Floats], Columns]

_FIELDS = ("error", "test_error", "train_error", "gap", "overlap", "entropy")
_NEAREST = 1e-7  # a curve is solved up to this share of its end, and is straight from there
_ROUNDING = 1e-13  # an alpha this near the end is the end
_LARGER_CLASS = Note(
    "In some rows the student misses over 99% of the smaller class: it just answers the larger. "
    "Read each class's error, which `curve` gives as error_positive and error_negative."
)


def has_intercept(request: Request) -> bool:
    return request.problem.fits_intercept(request.student)


def batch_of(requests: Sequence[Request], margin: float = 0.0) -> Batch:
    return Batch([request.problem for request in requests], has_intercept(requests[0]), margin)


def in_groups(
    jobs: Jobs, solve: Callable[[Sequence[Request], Floats], list[Point]], size: int = 1024
) -> list[Curve]:
    """Each job's curve. ``solve`` gets a request for each alpha, all of one channel and rule."""
    groups: dict[object, list[tuple[int, Request, float]]] = defaultdict(list)
    for job, (request, alphas) in enumerate(jobs):
        problem, student = request.problem, request.student
        labels = None if isinstance(problem.patterns, Clusters) else problem.channel.record()
        rule = None
        if isinstance(student, Penalized):
            loss = id(student.loss) if callable(student.loss) else student.loss
            rule = loss, student.penalty == "best"
        group = groups[labels, rule, has_intercept(request)]
        group += [(job, request, alpha) for alpha in alphas.tolist()]
    found: list[list[Point]] = [[] for _ in jobs]
    for group in groups.values():
        for start in range(0, len(group), size):
            owners, requests, places = zip(*group[start : start + size], strict=True)
            for job, point in zip(owners, solve(requests, np.array(places)), strict=True):
                found[job].append(point)
            progress.advance(len(owners))
    return [*map(Curve, found)]


def points_of(columns: Columns, method: str = "RS") -> list[Point]:
    """One point for each entry of the columns. Those that are no field of it go into `order`."""
    points = []
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        order = dict(zip(columns, values, strict=True))
        fields = {name: order.pop(name) for name in _FIELDS if name in order}
        is_blind = max(order.get("error_positive", 0), order.get("error_negative", 0)) > 0.99
        notes = (_LARGER_CLASS,) if is_blind else ()
        points.append(Point("ok", method, True, order=order, notes=notes, **fields))
    return points


def hebb(jobs: Jobs) -> list[Curve]:
    """The sum of the labelled patterns. An example adds 1 to its own field."""

    def solve(requests: Sequence[Request], alpha: Floats) -> list[Point]:
        batch = batch_of(requests)
        m, s, b, _, _ = batch.hebb(alpha)
        return points_of(batch.columns(batch.rows, m, s, b, 1 / s), "exact")

    return in_groups(jobs, solve)


def pseudoinverse(jobs: Jobs) -> list[Curve]:
    """Least squares with the least norm. At alpha = 1 the norm diverges and the error is 1/2.

    Up to there it fits every label. Beyond, it mends the fields above -V = -1/(alpha - 1).
    """
    return in_groups(jobs, lambda requests, alpha: least_squares(batch_of(requests), alpha))


def least_squares(batch: Batch, alpha: Floats) -> list[Point]:
    """The points of `pseudoinverse`."""
    m, s, b, W, _ = batch.pseudoinverse(alpha)
    excess, depth = alpha / batch.spectra.rank - 1, np.full_like(alpha, np.inf)
    depth[excess > 0] = 1 / (excess[excess > 0] * s[excess > 0])
    return points_of(batch.columns(batch.rows, m, s, b, depth) | {"margin": W**-0.5})


def max_margin(jobs: Jobs) -> list[Curve]:
    """The separating plane with the widest margin: Gardner's optimal stability."""
    return _consistent(jobs, _widest_columns, {"margin": 0.0})


def widest_margin(batch: Batch, alpha: Floats) -> list[Point]:
    """The points of `max_margin`."""
    return _until_the_end(batch, alpha, _widest_columns)


def _widest_columns(
    batch: Batch, alpha: Floats, rows: Indices, ends: Floats, nearer: Floats
) -> Columns:
    x, _, W = ConvexProblem(HardMargin(), batch, ends).solve(alpha, np.ones_like(alpha), rows)
    m, s, b = batch.fields(x, rows)
    columns = batch.columns(rows, m, s, b, np.inf * s, 1 / s)
    if "intercept" in columns:
        columns["intercept"] /= np.maximum(nearer, 1e-9)
    return columns | {"margin": nearer * W**-0.5}


def gibbs(jobs: Jobs) -> list[Curve]:
    """A uniform draw from the version space, whose field has the variance V about its mean's.

    q = 1 - V/(m^2 + s^2 + V) is the overlap of two draws, in the patterns' metric. The entropy is
    alpha E ln Phi(h/sqrt V) + (P/V - <ln(1 + K o/V)>)/2, where K = W.
    """

    def solve(batch: Batch, alpha: Floats, rows: Indices, ends: Floats, nearer: Floats) -> Columns:
        x, _, W = ConvexProblem(Wall(), batch, ends).solve(alpha, np.ones_like(alpha), rows)
        is_lost = np.isnan(W)
        x[is_lost] = 0
        s, V = np.exp(x[:, 1:3]).T
        m = np.where(is_lost, np.nan, s * np.sinh(x[:, 0]))

        def per_example(h: Floats, at: Indices) -> Floats:
            """ln Phi + d^2/(2V), whose two terms would cancel behind the wall."""
            u = h / np.sqrt(V[at])
            push = hazard(-u)
            behind = (push - u) * (push + u) / 2 - np.log(SQRT_2PI * np.maximum(push, 0.5))
            return np.where(u < 0, behind, log_tail(-u) + push**2 / 2)

        o, a, _ = batch.spectra.rows(rows)
        parts = batch.examples.masses(Wall(), x, V, rows)
        entropy = alpha * sum(totals(at, mass, per_example(h, at), len(x)) for at, h, mass in parts)
        entropy -= (a * np.log1p((W / V)[:, None] * o)).sum(axis=1) / 2
        with np.errstate(divide="ignore"):  # at the end the volume is 0
            entropy += np.log(nearer)
        mean = s * s + m * m * batch.has_teacher
        order = {"entropy": entropy, "q": mean / (mean + V * nearer)}
        return batch.columns(rows, m, np.sqrt(s * s + V), x[:, 3], np.inf * s) | order

    return _consistent(jobs, solve, {"q": 1.0, "entropy": -math.inf})


def separability_of(batch: Batch) -> Floats:
    """For each problem, the alpha beyond which no student of the batch's kind fits the labels."""
    return batch.of_each(lambda p: edge_of(p, with_intercept=batch.has_intercept).alpha)


def _until_the_end(batch: Batch, alpha: Floats, columns_at: ColumnsAt) -> list[Point]:
    ends = separability_of(batch)
    rows = np.flatnonzero(alpha <= ends)
    nearer = np.minimum((1 - alpha / ends) / _NEAREST, 1)[rows]
    nearer[nearer < _ROUNDING / _NEAREST] = 0
    solved = np.minimum(alpha, ends * (1 - _NEAREST))[rows]
    found = iter(points_of(columns_at(batch, solved, rows, ends, nearer)) if rows.size else ())
    return [
        next(found) if a <= end else no_consistent_student(end, problem.weights_per_unit)
        for a, end, problem in zip(alpha, ends, batch.problems, strict=True)
    ]


def _consistent(jobs: Jobs, columns_at: ColumnsAt, at_the_end: dict[str, float]) -> list[Curve]:
    """The curve of a student of the version space, which ends at the separability."""

    def solve(requests: Sequence[Request], alpha: Floats) -> list[Point]:
        return _until_the_end(batch_of(requests), alpha, columns_at)

    return [
        replace(curve, jumps=_last_student(request, at_the_end))
        for (request, _), curve in zip(jobs, in_groups(jobs, solve), strict=True)
    ]


def _last_student(request: Request, known: dict[str, float]) -> list[Jump]:
    """The curve's end, if it has one. Both students end as the one that `edge_of` finds."""
    end, m, b = edge_of(request.problem, with_intercept=has_intercept(request))
    if math.isinf(end):
        return []
    batch, one = batch_of([request]), np.ones(1)
    columns = batch.columns(batch.rows, m * one, one, b * one, np.inf * one)
    columns.pop("intercept", None)
    (last,) = points_of(columns | {name: value * one for name, value in known.items()})
    return [Jump(float(end), last, no_consistent_student(end, request.problem.weights_per_unit))]
