"""Averages over the examples that a selection keeps, for a student that may have an intercept.

Times the label y, the teacher's field is v and the probe's is g = c v + o e, where c and o are the
cosine and sine of the probe's angle. A kept example has the density phi(v) f(v) phi(e) S(g), where
S is 1/keep on the kept side of |g| = k, and 0 on the other. The student's field is

    h = m v + n e + s z + y b = norm t + y b.

Every average is one integral over t, with the weight W(t) = E[f S | t]. The derivatives of W in the
means of v and e give the pull on the student along those two directions.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from versionspace.model.channels import REACH
from versionspace.model.selections import HardExamples, Selection
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.rows import EDGES, Smoothed, row_panels, totals
from versionspace.numerics.smoothing import Smoothable
from versionspace.theory.field_law import FieldLaw
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.losses import Nodes, Response


class Fields(NamedTuple):
    """The parts of a student's field, for many students."""

    m: Floats  # along the teacher
    n: Floats  # along the rest of the probe
    s: Floats  # along neither
    b: Floats  # the intercept

    @property
    def across(self) -> Floats:
        return np.asarray(np.hypot(self.n, self.s))

    @property
    def norm(self) -> Floats:
        return np.asarray(np.hypot(self.m, self.across))


class Pulls(NamedTuple):
    """Means per example of the shift d that training gives to a field."""

    v: Floats  # E v d: the pull along the teacher
    e: Floats  # E e d
    P: Floats  # E d^2
    K: Floats  # -E d'
    balance: Floats  # E y d, which an intercept brings to 0
    outward: Floats  # the positive and the negative part of E d (h + d)
    inward: Floats
    size: Floats  # E |d|


class KeptExamples:
    """The training examples of a channel. With no selection they are also the test examples."""

    def __init__(
        self, law: FieldLaw, selection: Selection | None = None, *, has_intercept: bool = False
    ) -> None:
        self.law, self.has_intercept = law, has_intercept
        self.selection = selection if selection and selection.keep < 1 else None
        self.has_probe = bool(self.selection and self.selection.angle)
        parts = {1.0: law.plus, -1.0: law.minus} if has_intercept else {0.0: law.f}
        self._weights = {y: weight_of(g, self.selection) for y, g in parts.items()}

    @cached_property
    def balance(self) -> float:
        """Twice the share of the smaller class, if an intercept is fitted, and otherwise 1."""
        zero, one = np.zeros(1), np.ones(1)
        shares = [*self._below(Fields(zero, zero, one, zero), np.inf)]
        return len(shares) * float(np.min(shares))

    @cached_property
    def band(self) -> tuple[Floats, float]:
        """The probe's direction (c, o), and E g^2 if the selection brings it below 1."""
        if not isinstance(self.selection, HardExamples):
            return np.array([1.0, 0.0]), 1.0
        angle, k = math.radians(self.selection.angle), boundary(self.selection)
        variance = float(special.gammainc(1.5, k * k / 2)) / self.selection.keep
        return np.array([math.cos(angle), math.sin(angle)]), variance

    def pulls(self, response: Response, student: Fields, V: Floats) -> Pulls:
        """The means, with Stein's lemma for v and e at each t.

        On the whole average it would give E v d + m K, which in a thin band is 1e6 times E v d.
        """
        sums = np.zeros((9, len(V)))
        for y, nodes, (W, by_v, by_e) in self._nodes(response, student, V):
            d = nodes.d
            work = d * (nodes.trained or (y * student.b)[nodes.rows] + nodes.offsets + d)
            own = [d * d, nodes.damping, y * d, np.maximum(work, 0), np.maximum(-work, 0), abs(d)]
            pairs = [(by_v, d), (by_e, d), *((W, each) for each in (nodes.offsets * d, *own))]
            sums += [totals(nodes.rows, *pair, len(V)) for pair in pairs]
        by_v, by_e, along, *others = sums
        m, n, s, _ = student
        v = (m * (along - n * by_e) + (n * n + s * s) * by_v) / student.norm**2
        e = (n * (along - m * by_v) + (m * m + s * s) * by_e) / student.norm**2
        return Pulls(v, e, *others)

    def mean(
        self, g: Callable[[Floats], Floats], response: Response, student: Fields, V: Floats
    ) -> Floats:
        """E g(h), for a function that bends where the response does."""
        total = np.zeros(len(V))
        for y, nodes, (W, _, _) in self._nodes(response, student, V):
            total += totals(nodes.rows, W, g((y * student.b)[nodes.rows] + nodes.offsets), len(V))
        return total

    def share_below(self, student: Fields, field: Floats | float = 0.0) -> Floats:
        """The probability of h < field. At 0 it is the error on these examples."""
        return np.asarray(np.sum([*self._below(student, field)], axis=0).clip(0, 1))

    def columns(self, student: Fields, mended: Floats) -> Columns:
        """The errors of a student whose training mends every field above -``mended``.

        ``error`` and ``test_error`` are on all examples, and ``kept_error`` on fresh kept ones.
        """
        clean = kept_examples(self.law.clean, None, self.has_intercept)
        noisy = kept_examples(self.law, None, self.has_intercept)
        error, test_error = clean.share_below(student), noisy.share_below(student)
        train_error = self.share_below(student, -mended)
        columns = {"error": error, "test_error": test_error, "train_error": train_error}
        columns |= {"gap": test_error - train_error, "overlap": student.m / student.norm}
        if self.selection:
            columns["kept_error"] = self.share_below(student)
        if self.has_intercept:
            columns["intercept"] = student.b
            classes = {"error_positive": clean.law.plus, "error_negative": clean.law.minus}
            for (name, g), missed in zip(classes.items(), clean._below(student, 0.0), strict=True):
                if (share := float(g(0.0, 1.0))) > 1e-10:
                    columns[name] = np.minimum(missed / share, 1)
        return columns

    def _below(self, student: Fields, field: Floats | float) -> Iterator[Floats]:
        """Each label's part of `share_below`."""
        for y, weight in self._weights.items():
            cut = ((field - y * student.b) / student.norm).clip(-REACH, REACH)[:, None]
            at, _, t, lengths = row_panels(np.minimum(weight.edges(student), cut), cut)
            yield totals(at, lengths * density(t), weight(t, at, student)[0], len(cut))

    def _nodes(
        self, response: Response, student: Fields, V: Floats
    ) -> Iterator[tuple[float, Nodes, Floats]]:
        norm = student.norm
        for y, weight in self._weights.items():
            nodes = response.nodes(y * student.b, norm[:, None] * weight.edges(student), V)
            t = nodes.offsets / norm[nodes.rows]
            mass = nodes.weights * density(t) / norm[nodes.rows]
            yield y, nodes, mass * weight(t, nodes.rows, student)


@lru_cache(maxsize=64)
def kept_examples(law: FieldLaw, selection: Selection | None, has_intercept: bool) -> KeptExamples:
    """One and the same for equal problems, so that its students share their separability."""
    return KeptExamples(law, selection, has_intercept=has_intercept)


def boundary(selection: Selection) -> float:
    """k, the size of the probe's field that parts the kept examples from the others."""
    if isinstance(selection, HardExamples):
        return math.sqrt(2) * float(special.erfinv(selection.keep))
    return -float(special.ndtri(selection.keep / 2))


@lru_cache(maxsize=256)
def kept_part(g: Smoothable, selection: Selection) -> Smoothable:
    """g(v) where the teacher's own field v is kept, and 0 elsewhere."""
    k, is_hard = boundary(selection), isinstance(selection, HardExamples)
    breaks = [*g.places[g.widths == 0].tolist(), *g.bends, -k, k]
    return Smoothable.of(lambda v: g(v) * ((np.abs(v) < k) == is_hard), breaks, REACH)


class Weight(Protocol):
    """W(t) for one part of f."""

    def edges(self, student: Fields) -> Floats:
        """For each student, the edges in t of panels that resolve it."""

    def __call__(self, t: Floats, at: Indices, student: Fields) -> Floats:
        """W and its derivatives in the means of v and e, for columns of t that belong to ``at``."""


def weight_of(g: Smoothable, selection: Selection | None) -> Weight:
    """The quickest way to the weight of g, which is f or one label's part of it."""
    if selection is None:
        return _OneField(g, 1.0)
    if selection.angle or (g.rest is None and 0 < len(g.steps) <= 2 and g.widths.all()):
        return _TwoFields(g, selection)
    return _OneField(kept_part(g, selection), selection.keep)


class _OneField:
    """The weight, where it depends on the teacher's field alone."""

    def __init__(self, g: Smoothable, keep: float) -> None:
        self.g, self.keep = Smoothed(g), keep

    def edges(self, student: Fields) -> Floats:
        return self.g.support(student.m / student.norm, student.across / student.norm)

    def __call__(self, t: Floats, at: Indices, student: Fields) -> Floats:
        r, spread = student.m / student.norm, student.across / student.norm
        W, by_v = self.g.derivatives(r[at] * t, spread, at, 1) / self.keep
        return np.array([np.maximum(W, 0), by_v, 0 * W])


class _Pair(NamedTuple):
    """The teacher's and the probe's field, given t: a normal pair."""

    v: Floats
    g: Floats
    spread_v: Floats
    spread_g: Floats
    covariance: Floats
    volume: Floats  # the root of the determinant


class _TwoFields:
    """The weight, where it depends on the probe's field as well."""

    def __init__(self, g: Smoothable, selection: Selection) -> None:
        self.g, self.keep, self.k = g, selection.keep, boundary(selection)
        self.smoothed, angle = Smoothed(g), math.radians(selection.angle)
        self.c, self.o = math.cos(angle), math.sin(angle)
        # The kept set as a signed sum of two half lines, each direction * g > bound.
        is_hard = isinstance(selection, HardExamples)
        self.turns = np.array([1, 1 if is_hard else -1])[:, None, None]
        self.bounds = np.array([-self.k if is_hard else self.k, self.k])[:, None, None]
        self.signs = np.array([1, -1] if is_hard else [1, 1])[:, None, None]
        self.farthest = self.k if is_hard else math.inf
        # Beyond the band f may change, and then 1e-30 of the examples can end the version space.
        changes = self.o and np.abs(g.places).max(initial=0) > self.farthest
        self.tails = np.array([EDGES[-1], 10, 11.5, 13] if changes else [EDGES[-1]])

    def edges(self, student: Fields) -> Floats:
        """They follow each step of f and of S, and the corners at which two of those meet."""
        m, n, s = np.array(student[:3]) / student.norm
        across = np.hypot(n, s)
        own = self.smoothed.support(m, across)
        r_g, spread_g = self.c * m + self.o * n, np.hypot(self.o * m - self.c * n, s)
        r_g = np.copysign(np.maximum(np.abs(r_g), 1e-30), r_g)
        features = [(bound / r_g, spread_g / abs(r_g), 1.0) for bound in (-self.k, self.k)]
        for place, width in self.g.features() if self.o and self.g.rest is None else ():
            corner = np.hypot(s, width * (m - n * self.c / self.o))
            for bound in (-self.k, self.k):
                at = m * place + n * (bound - self.c * place) / self.o
                features.append((at, corner, 0.6 * np.minimum(across, spread_g)))
        lowest = own.min(axis=1, keepdims=True)
        left, right, *corners = (
            np.where((width < most)[:, None], at[:, None] + width[:, None] * EDGES, lowest)
            for at, width, most in features
        )

        def outside(edges: Floats, finer: Floats) -> Floats:
            return np.where((edges > finer[:, :1]) & (edges < finer[:, -1:]), lowest, edges)

        if not self.o:  # then no step of f is narrower than those of S
            own = outside(outside(own, left), right)
        far = (self.farthest + np.outer(spread_g, self.tails)) / abs(r_g)[:, None]
        edges = np.hstack([own, left, outside(right, left), *corners, far[:, 1:], -far[:, 1:]])
        reach = np.minimum(far[:, -1:], EDGES[-1])
        return edges.clip(np.maximum(lowest, -reach), reach)

    def __call__(self, t: Floats, at: Indices, student: Fields) -> Floats:
        m, n, s = (np.array(student[:3]) / student.norm)[:, at]
        c, o, shape, t = self.c, self.o, t.shape, np.atleast_2d(t)
        pair = _Pair(
            m * t,
            (c * m + o * n) * t,
            np.hypot(n, s),
            np.hypot(o * m - c * n, s),
            c * (n * n + s * s) - o * m * n,
            o * s,
        )
        kept, by_g = self._kept(pair.g, pair.spread_g)
        # Each step counts from the mean's side, so that where f is 0 nothing large cancels.
        level = self.g.base + sum(height * (pair.v > place) for height, place, _ in self.g.steps)
        found = level * np.array([kept, 0 * kept, by_g])
        for height, place, width in self.g.steps:
            found += height * self._step(pair, place, width)
        if self.g.rest is not None:
            flat = np.reshape(np.broadcast_arrays(*pair), (len(pair), -1))
            parts = np.array_split(flat, flat.shape[1] // 128 + 1, axis=1)
            found += np.hstack([self._rest(_Pair(*part)) for part in parts]).reshape(found.shape)
        W, by_v, by_g = found / self.keep
        return np.array([np.maximum(W, 0), by_v + c * by_g, o * by_g]).reshape(3, *shape)

    def _directions(self, mean: Floats) -> Floats:
        """Those of the half lines. A band is the difference of two tails, not of two near 1."""
        return np.asarray(np.where(mean > 0, -self.turns, self.turns))

    def _kept(self, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """The chance that a normal field of the probe is kept, and its derivative in the mean."""
        directions = self._directions(mean)
        depth = (directions * mean - self.bounds) / spread
        slope = self.signs * directions * density(depth) / spread
        return (self.signs * special.ndtr(depth)).sum(axis=0), slope.sum(axis=0)

    def _step(self, pair: _Pair, place: float, width: float) -> Floats:
        """The chance to be kept and across one step of f, with derivatives in both means.

        It is negative if that is the step's lower side.
        """
        side, directions = np.where(pair.v > place, -1.0, 1.0), self._directions(pair.g)
        spread = np.hypot(pair.spread_v, width)
        scale = spread * pair.spread_g
        free = np.hypot(pair.volume, width * pair.spread_g) / scale
        x, y = side * (pair.v - place) / spread, (directions * pair.g - self.bounds) / pair.spread_g
        correlation = side * directions * pair.covariance / scale
        x_given, y_given = (x - correlation * y) / free, (y - correlation * x) / free
        both, y_below, x_below = _both_below(x, y, x_given, y_given)
        return np.array(
            [
                side * (self.signs * both).sum(axis=0),
                density(x) / spread * (self.signs * y_below).sum(axis=0),
                side / pair.spread_g * (self.signs * directions * density(y) * x_below).sum(axis=0),
            ]
        )

    def _rest(self, pair: _Pair) -> Floats:
        """The same for the continuous rest of a user's channel, by quadrature over v."""
        rest = self.g.rest
        assert rest is not None
        lean, spread = pair.covariance / pair.spread_v, pair.volume / pair.spread_v
        corners = [(rest.edges - pair.v[:, None]) / pair.spread_v[:, None]]
        for bound in (-self.k, self.k):
            steps = (bound - pair.g)[:, None] + spread[:, None] * EDGES
            corners.append(steps / np.copysign(np.abs(lean) + 1e-300, lean)[:, None])
        at, _, z, lengths = row_panels(np.tile(EDGES, (len(lean), 1)), np.hstack(corners))
        mass = lengths * density(z) * rest(pair.v[at] + pair.spread_v[at] * z)
        kept, slope = self._kept(pair.g[at] + lean[at] * z, spread[at])
        W, moment, by_g = (totals(at, mass, each, len(lean)) for each in (kept, kept * z, slope))
        return np.array([W, (moment - lean * by_g) / pair.spread_v, by_g])


def _both_below(x: Floats, y: Floats, x_given: Floats, y_given: Floats) -> tuple[Floats, ...]:
    """A standard normal pair's distribution at (x <= 0, y), and that of y given x and of x given y.

    ``x_given`` is x in standard deviations of its law given y, and the other way round. Each of
    Owen's two terms is written so that it keeps its digits in the tails: a share of 1e-13 of the
    examples can decide the student, if they lie far on its wrong side.
    """
    terms, chances = [], []
    for own, given in ((np.abs(x), y_given), (np.abs(y), x_given)):
        other = np.abs(given)
        far, close = np.maximum(own, other) + 1e-300, np.minimum(own, other)
        beyond, outer, owen = tail(own), tail(other), special.owens_t(far, close / far)
        wedge = np.where(own >= other, beyond / 2 - owen, owen - outer * (0.5 - beyond))
        terms.append(np.where(given > 0, beyond - wedge, wedge))
        chances.append(np.where(given > 0, 1 - outer, outer))
    return terms[0] + np.where(y > 0, -terms[1], terms[1]), *chances
