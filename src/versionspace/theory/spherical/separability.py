"""Where the examples stop being separable, and where the hinge's weights collapse to zero.

Whiten the patterns. A student with the component a along the signal, 1 across it and the intercept
b has the field h = a x + y b + z on an example whose label y times its signal is x. Then

    1/alpha_c = min over a and b of E min(h, 0)^2,

which is Cover's 1/2 for random labels, and the curve of Candes & Sur 2020, theorem 1, for the
logistic model. The minimum is convex, and the covariance enters only through the signal's strength.

With unequal classes the hinge can do no better than w = 0, with the larger class on its kink. Near
there its loss is max(-h, 0) for that class and -h for the other. With e(h, V) for the Moreau
envelope of this loss, the weights vanish beyond

    1/alpha = max over V of min over a and b of 2 V E e(h, V),

where 2 V e is min(h, 0)^2 - min(h + V, 0)^2 for the larger class and -2 V h - V^2 for the other.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from versionspace.model.patterns import Clusters
from versionspace.model.problem import Problem
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.quadrature import graded_rule
from versionspace.numerics.roots import NotConverged, rising_root, root
from versionspace.numerics.smoothing import Smoothable
from versionspace.theory.field_law import ORDER, PANEL, law_of
from versionspace.theory.records import Point
from versionspace.theory.spherical.spectrum import spectrum_of

_FARTHEST = 10.0  # standard deviations of the teacher's field
_LEAST_RESPONSE = 1e-5  # a collapse with a smaller V lies beyond alpha 1e9


class Edge(NamedTuple):
    """The end of the version space, and its last student in units of s, the noise in its field."""

    alpha: float
    m: float = math.nan
    b: float = 0.0


class _EnvelopeMinimum(NamedTuple):
    value: float
    a: float
    b: float
    by_V: float = 0.0  # the value's derivative


def edge_of(problem: Problem, *, with_intercept: bool = False) -> Edge:
    """Where the planes through the origin, or else all planes, stop fitting the labels."""
    patterns, noise = problem.patterns, problem.channel.flip_rate
    if isinstance(patterns, Clusters):
        assert noise is not None
        return _clusters(patterns.separation / 2, patterns.positive, noise, with_intercept)
    spectrum, law = spectrum_of(patterns), law_of(problem.channel)
    with_intercept = with_intercept and not law.is_odd  # else the best intercept is 0
    if spectrum.hidden > 1 - 1e-12 and not with_intercept:
        return Edge(2 * spectrum.rank, 0.0)
    if noise is not None:
        edge = _flips(noise, spectrum.hidden)
    else:
        edge = _teacher((law.plus, law.minus) if with_intercept else (law.f,), spectrum.hidden)
    return edge._replace(alpha=edge.alpha * spectrum.rank)


def no_consistent_student(alpha_c: float, unit: float = 1.0) -> Point:
    """``unit`` is the problem's `weights_per_unit`, so that the note has the user's alpha."""
    note = (
        f"Past alpha = {alpha_c * unit:.6g} the version space is empty: no student of its kind "
        "fits these labels. The students bayes, logistic and hinge go on."
    )
    return Point(status="empty", method="RS", stable=True, note=note)


def cluster_kinds(positive: float, noise: float) -> Floats:
    """Rows y, k and share, for the four pairs of a label y and a cluster k."""
    kept, flipped = np.outer([1 - noise, noise], [positive, 1 - positive])
    return np.array([[1, -1, -1, 1], [1, -1, 1, -1], [*kept, *flipped]])


@lru_cache(maxsize=4096)
def _flips(noise: float, hidden: float) -> Edge:
    """The last student's angle A has v tan A - A = pi n/(1 - 2n), for the visible share v."""
    if not noise and not hidden:
        return Edge(math.inf)
    target = math.pi * noise / (1 - 2 * noise)

    def misfit(log_tangent: float) -> float:
        x = math.exp(log_tangent)
        if x > 0.5:
            return math.log((1 - hidden) * x / (target + math.atan(x)))
        excess = math.log(special.hyp2f1(1, 1.5, 2.5, -x * x) / 3)  # ln((x - arctan x)/x^3)
        return 3 * log_tangent + excess - math.log(target + hidden * x)

    tangent = math.exp(root(misfit, -300, 100, xtol=1e-15))
    return Edge(math.pi / ((1 - hidden) * (1 - 2 * noise) * tangent), 1 / tangent)


@lru_cache(maxsize=4096)
def _clusters(distance: float, positive: float, noise: float, has_intercept: bool) -> Edge:
    y, k, shares = cluster_kinds(positive, noise)
    atoms = np.array([y * k * distance, y * has_intercept, shares])
    start = (1 - 2 * noise) * distance / (1 + 4 * noise * distance**2)
    least, a, b, _ = _least_shortfall(atoms, 1.0, start, 0.0)
    s = math.hypot(1, a)
    return Edge(1 / least, a * distance / s, b / s)


@lru_cache(maxsize=4096)
def _teacher(labels: tuple[Smoothable, ...], hidden: float) -> Edge:
    """``labels`` is f alone, or with an intercept the two labels' parts of it."""
    if _is_learnable(labels, hidden):
        return Edge(math.inf)
    least, a, b, _ = _least_for_teacher(labels, hidden, 0.0, 0.0)
    s = math.sqrt(1 + hidden * a * a)
    return Edge(1 / least, a * math.sqrt(1 - hidden) / s, b / s)


def _least_for_teacher(
    labels: tuple[Smoothable, ...], hidden: float, a: float, b: float, V: float = math.inf
) -> _EnvelopeMinimum:
    """`_least_shortfall`, on panels that follow the place at which the student changes its mind."""
    signal, signs = math.sqrt(1 - hidden), (1.0, -1.0) if len(labels) == 2 else (0.0,)
    for _ in range(40):
        slope = max(abs(a) * signal, 1.0)
        width, place = math.sqrt(1 + hidden * a * a) / slope, -b / math.copysign(slope, a)
        parts = []
        for y, g in zip(signs, labels, strict=True):
            features = [*((at, PANEL * w) for at, w in g.features()), (y * place, width / 4)]
            v, weights = graded_rule(-_FARTHEST, _FARTHEST, features, PANEL, ORDER)
            parts.append([signal * v, np.full_like(v, y), weights * density(v) * g(v)])
        found = _least_shortfall(np.hstack(parts), hidden, a, b, V, most=100 * max(abs(a), 1))
        _, a, b, _ = found
        s, slope = math.sqrt(1 + hidden * a * a), max(abs(a) * signal, 1.0)
        is_resolved = s / slope > width / 6
        is_resolved &= abs(place + b / math.copysign(slope, a)) < 2 * s / slope
        if is_resolved or _rules_out_collapse(found.value, V):
            return found
    raise NotConverged("the last consistent student was not found")


def _is_learnable(labels: tuple[Smoothable, ...], hidden: float) -> bool:
    """Whether some student gives every label: one sharp step from 0 to 1, or a single class."""
    g = labels[0]
    if g.rest is not None or len(g.steps) > 1 or g.widths.any():
        return False
    if not g.steps:
        return len(labels) == 2 and g.base in (0, 1)
    low, high = sorted([g.base, g.base + g.heights[0]])
    return bool(not hidden and low < 1e-15 and high > 2 / len(labels) - 1e-15)


def _least_shortfall(
    atoms: Floats, blur: float, a: float, b: float, V: float = math.inf, most: float = math.inf
) -> _EnvelopeMinimum:
    """The least E min(h, 0)^2 for h = a x + b y + sqrt(1 + blur a^2) z, by Newton's method.

    ``atoms`` has the rows x, y and probability. With a finite ``V`` the hinge's 2 V E e(h, V) takes
    its place. The search stops early if |a| passes ``most``.
    """
    x, y, mass = atoms
    shift, (rare_x, rare_y, rare_share) = np.zeros_like(x), np.zeros(3)
    if cap := V if math.isfinite(V) else 0.0:
        is_rare = y * (mass @ y) < 0
        rare_x, rare_y, rare_share = np.array([x, y, y * y]) @ (mass * is_rare)
        x, y, mass = np.tile(atoms[:, ~is_rare], 2)
        shift = np.repeat([0, V], len(x) // 2)
        mass = np.where(shift, -mass, mass)
    best, da, db = math.inf, 0.0, 0.0
    for _ in range(400):
        s = math.sqrt(1 + blur * (a + da) ** 2)
        u = ((a + da) * x + (b + db) * y + shift) / s
        below, edge = mass * tail(u), mass * density(u)
        short = edge - u * below
        squares, rare_field = s * s * (below - u * short), (a + da) * rare_x + (b + db) * rare_y
        value = float(squares.sum()) - cap * (2 * rare_field + cap * rare_share)
        size = float(np.abs(squares).sum())
        if not value <= best + 1e-9 * size * min(V, 1):  # far in the tail, six digits are lost
            da, db = da / 3, db / 3
            continue
        best, a, b = value, a + da, b + db
        ds, missed = blur * a / s, float(below.sum())
        by_a = ds * s * missed - s * (short @ x) - cap * rare_x
        by_b = -s * (short @ y) - cap * rare_y
        aa = below @ (x * x) - 2 * ds * (edge @ x) + blur * missed + ds * ds * (edge @ u)
        ab, bb = below @ (x * y) - ds * (edge @ y), missed
        determinant = aa * bb - ab * ab or math.nan  # lost in rounding, and so is the search
        da, db = np.array([ab * by_b - bb * by_a, ab * by_a - aa * by_b]) / determinant
        is_flat = abs(by_a * da + by_b * db) < 1e-17 * size
        if is_flat or abs(a) > most or _rules_out_collapse(value, V):
            by_V = -2 * (s * short[shift > 0].sum() + rare_field + cap * rare_share)
            return _EnvelopeMinimum(value, float(a + da), float(b + db), float(by_V))
        # Where the hinge is straight, a full step would leap to where it has no curvature at all.
        da, db = np.array([da, db]) / max(1, math.hypot(da, db) / (2 + math.hypot(a, b)))
    raise NotConverged("the last consistent student was not found")


def _rules_out_collapse(value: float, V: float) -> bool:
    """Whether some direction gains on w = 0 even with endless examples."""
    return value <= 0 and V <= _LEAST_RESPONSE


def hinge_collapse(problem: Problem) -> float:
    """The alpha from which the hinge with an intercept has w = 0, and answers the larger class.

    That holds at every penalty. It is infinite if there is none.
    """
    patterns, noise = problem.patterns, problem.channel.flip_rate
    if isinstance(patterns, Clusters):
        assert noise is not None
        is_even = patterns.positive == 0.5
        distance = patterns.separation / 2
        return math.inf if is_even else _cluster_collapse(distance, patterns.positive, noise)
    if not problem.channel.has_unequal_classes:
        return math.inf
    law, spectrum = law_of(problem.channel), spectrum_of(patterns)
    return spectrum.rank * _teacher_collapse((law.plus, law.minus), spectrum.hidden)


@lru_cache(maxsize=4096)
def _cluster_collapse(distance: float, positive: float, noise: float) -> float:
    y, k, shares = cluster_kinds(positive, noise)
    atoms = np.array([y * k * distance, y, shares])
    return _collapse(lambda a, b, V: _least_shortfall(atoms, 1.0, a, b, V))


@lru_cache(maxsize=4096)
def _teacher_collapse(labels: tuple[Smoothable, ...], hidden: float) -> float:
    if _is_learnable(labels, hidden):
        return math.inf
    return _collapse(lambda a, b, V: _least_for_teacher(labels, hidden, a, b, V))


def _collapse(least: Callable[[float, float, float], _EnvelopeMinimum]) -> float:
    """1 over the largest of ``least(a, b, V)``, which starts its search at a and b."""
    found = least(0.0, 0.0, _LEAST_RESPONSE)
    if found.value <= 0 or found.by_V <= 0:
        return math.inf
    scale = found.by_V

    def fall(log_V: float) -> float:
        nonlocal found
        found = least(found.a, found.b, math.exp(log_V))
        return -found.by_V / scale

    fall(rising_root(fall, -1.0, math.log(_LEAST_RESPONSE), 6, xtol=1e-8))
    return 1 / found.value
