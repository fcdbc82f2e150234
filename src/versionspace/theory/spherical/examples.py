"""The channel side of the rules' equations: averages over a fresh example, for many points at once.

The student's field h, times the label, has a signal of size m and Gaussian noise of size s.

    a teacher    h = m v + y b + s z, where v is the label y times the teacher's field
    clusters     h = y (k m + b) + s z, for the cluster k

Training shifts it by the d(h) of ``losses``. The equations need P = alpha E d^2, K = -alpha E d',
and M = alpha E f'(v) d for a teacher, or alpha E y k d for clusters. The intercept b has
E y d = 0. Without one, v has the density phi(v) f(v) of `FieldLaw`. With one, each label has its
own part of f. This module has the teacher's averages, and ``clusters`` the others.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from versionspace.model.channels import LabelChannel
from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.numerics.batches import falling_roots
from versionspace.numerics.gaussian import density
from versionspace.numerics.rows import EDGES, Smoothed, row_panels, totals
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.spherical.losses import Nodes, Response

_CLASS_ERRORS = ("error_positive", "error_negative")

Columns = dict[str, Floats]
Law = tuple[Indices, Floats, Floats]  # each panel's place in the rows, its nodes and their masses


class Averages(NamedTuple):
    """Per example. Each has five rows: its value, and its derivatives by mu, ln s, ln V and b.

    Here mu = arsinh(m/s), which is linear near 0 and a logarithm near the teacher.
    """

    M: Floats
    P: Floats
    K: Floats
    balance: Floats  # what the intercept must bring to 0
    # The positive and the negative part of E d (h + d), if asked for; or else 0.
    outward: Floats
    inward: Floats


class Examples(ABC):
    """``rows`` are places in the list of problems that it was made from."""

    def averages(
        self, response: Response, x: Floats, V: Floats, rows: Indices, *, virial: bool
    ) -> Averages:
        """At x = (mu, ln s, anything, b), once b has been moved, in place, to E y d = 0.

        The hinge's E y d is nearly a step in b, so b gets a bracketed search of its own. Where no
        intercept is fitted its equation reads b = 0.
        """
        fits = self.fits_intercept(rows)
        if not fits.any():
            found = self.jets(response, x, V, rows, virial)
        else:
            found, s = np.zeros((6, 5, len(x))), np.exp(x[:, 1])

            def balance(b: Floats, at: Indices) -> tuple[Floats, Floats]:
                x[at, 3] = b
                found[:, :, at] = new = self.jets(response, x[at], V[at], rows[at], virial)
                return np.where(fits[at], new[3, 0], 0), new[3, 4]

            close = 1e-6 * s + 1e-15 * np.abs(x[:, 3])
            falling_roots(balance, x[:, 3], 8 * s + V, close)
            rest = np.where(fits, np.clip(-found[3, 0] / found[3, 4], -close, close), 0)
            found[:, 0] += rest * found[:, 4]
            x[:, 3] += rest
            found[3] /= s * found[3, 4]
        found[2, 0] = np.maximum(found[2, 0], 0)
        found[3][:, ~fits] = [[0], [0], [0], [0], [1]]
        found[3, 0, ~fits] = x[~fits, 3]
        return Averages(*found)

    @abstractmethod
    def fits_intercept(self, rows: Indices) -> Flags: ...

    @abstractmethod
    def origin(self, m: Floats, rows: Indices) -> Floats:
        """The intercept is this plus the unknown b, which then stays as small as the noise."""

    @abstractmethod
    def jets(self, response: Response, x: Floats, V: Floats, rows: Indices, virial: bool) -> Floats:
        """The `Averages` at any b, as one array."""

    @abstractmethod
    def masses(self, response: Response, x: Floats, V: Floats, rows: Indices) -> Iterator[Law]:
        """The law of h in parts, on panels that end where the response bends."""

    @abstractmethod
    def moments(self, rows: Indices) -> Floats:
        """E y u, and where an intercept is fitted E y and E u, for the signal u: v y, or k."""

    @abstractmethod
    def errors(
        self, m: Floats, b: Floats, depth: Floats, support: Floats, rows: Indices
    ) -> Columns:
        """The columns of a student whose training mends every h above -``depth``.

        ``support_share`` is that of h below ``support``. All four are in units of s.
        """

    @abstractmethod
    def loss_of(self, x: Floats, rows: Indices) -> tuple[Floats, Floats]:
        """A number that rises with the error, and its gradient in x."""


class TeacherExamples(Examples):
    """``margin`` is the loss's kink: the larger class can sit within 1e-16 of it."""

    def __init__(
        self, channel: LabelChannel, has_intercept: bool = False, margin: float = 0.0
    ) -> None:
        self.law = law = law_of(channel)
        # An odd channel has b = 0 by symmetry, also where the loss leaves it free.
        self.fits = has_intercept and not law.is_odd
        self.parts = _by_label(law) if self.fits else [(0.0, Smoothed(law.f))]
        self.mean_label = self._kink = self._pivot = 0.0
        if self.fits:
            self.mean_label = 2 * channel.positive_share - 1
            self._kink = math.copysign(margin, self.mean_label) * channel.has_unequal_classes
            places = [step.place for step in channel.clean.steps]
            if len(places) == 1 and abs(places[0]) < EDGES[-2]:
                self._pivot = places[0]  # the field at which a good student changes its mind

    def origin(self, m: Floats, rows: Indices) -> Floats:
        return self._kink - self._pivot * m

    def fits_intercept(self, rows: Indices) -> Flags:
        return np.full(len(rows), self.fits)

    def jets(self, response: Response, x: Floats, V: Floats, rows: Indices, virial: bool) -> Floats:
        return np.asarray(sum(self._jets(y, f, response, x, V, virial) for y, f in self.parts))

    def _jets(
        self, y: float, f: Smoothed, response: Response, x: Floats, V: Floats, virial: bool
    ) -> Floats:
        """One label's part of the `Averages`.

        h = y b + norm t has the density phi(t) F_0 in t, where F_n = E f^(n)(r t + spread z).
        """
        r, spread, norm = _angle_and_norm(x)
        nodes, centre, t, normal = self._nodes(y, f, response, x, V)
        at = nodes.rows
        F = normal * f.derivatives(r[at] * t, spread, at, 3)
        stretch, turn = t * t - 1, t * F[1:3]
        by_s = stretch * F[:2] - r[at] * turn
        by_mu = (turn - r[at] * F[2:]) * spread[at] ** 2 + r[at] * by_s
        # By parts, -E d' is blind to the tiny steps in d where two fitted pieces meet.
        slope = (r[at] * F[1] - t * F[0]) / norm[at]
        d, damping, by_V = nodes.d, nodes.damping, nodes.by_V
        square, zero = d * d, np.zeros(len(x))

        def total(first: Floats, second: Floats) -> Floats:
            return totals(at, first, second, len(x))

        def jet(n: int, g: Floats, value: Floats, g_by_V: Floats, *by_h: Floats) -> Floats:
            """``by_h`` are two factors whose total is minus the derivative by the centre."""
            by_b = -y * total(*by_h) if y else zero
            return np.array([value, total(by_mu[n], g), total(by_s[n], g), g_by_V, by_b])

        found = np.zeros((6, 5, len(x)))
        found[0] = jet(1, d, total(F[1], d), total(F[1], by_V), F[1], damping)
        found[1] = jet(0, square, total(F[0], square), 2 * total(F[0], d * by_V), slope, square)
        found[2] = jet(0, damping, total(slope, d), total(slope, by_V), slope, damping)
        if y:
            found[3] = y * jet(0, d, total(F[0], d), total(F[0], by_V), F[0], damping)
        for place, (part, by) in enumerate(virial_parts(nodes, centre[at]) if virial else (), 4):
            found[place] = jet(0, part, total(F[0], part), total(F[0], by), slope, part)
        if self._pivot:  # the origin moves with m = norm r, whose derivative by mu is the norm
            found[:, 1:3] -= self._pivot * found[:, 4:] * [norm, norm * r]
        return found

    def masses(self, response: Response, x: Floats, V: Floats, rows: Indices) -> Iterator[Law]:
        r, spread, _ = _angle_and_norm(x)
        for y, f in self.parts:
            nodes, centre, t, normal = self._nodes(y, f, response, x, V)
            at = nodes.rows
            yield (
                at,
                centre[at] + nodes.offsets,
                normal * f.derivatives(r[at] * t, spread, at, 0)[0],
            )

    def _nodes(
        self, y: float, f: Smoothed, response: Response, x: Floats, V: Floats
    ) -> tuple[Nodes, Floats, Floats, Floats]:
        """The nodes, each point's centre y b, and at each node t and its normal probability."""
        r, spread, norm = _angle_and_norm(x)
        rest = x[:, 3] - self._pivot * norm * r
        b = self._kink + rest
        rounding = y * (rest - (b - self._kink))
        nodes = response.nodes(y * b, rounding[:, None] + norm[:, None] * f.support(r, spread), V)
        t = (nodes.offsets - rounding[nodes.rows]) / norm[nodes.rows]
        return nodes, y * b, t, nodes.weights * density(t) / norm[nodes.rows]

    def moments(self, rows: Indices) -> Floats:
        return np.outer([self.law.signal, self.mean_label, 0], np.ones(len(rows)))

    def errors(
        self, m: Floats, b: Floats, depth: Floats, support: Floats, rows: Indices
    ) -> Columns:
        """The training error and the gap are integrated apart, so that neither loses digits."""
        spread = 1 / np.hypot(1, m)
        r, bias = m * spread, b * spread
        cuts = spread[:, None] * np.transpose([-depth, np.zeros_like(m), support])
        missed, mended, supports = np.sum(_shares(self.parts, r, spread, bias, cuts), axis=0)
        if self.fits:
            test_error, columns = missed + mended, self._errors_by_class(r, spread, bias)
        else:
            pairs = list(zip(r.tolist(), spread.tolist(), strict=True))
            test_error = np.array([self.law.test_error(*pair) for pair in pairs])
            columns = {"error": np.array([self.law.error(*pair) for pair in pairs]).clip(0, 1)}
        return columns | {
            "test_error": test_error.clip(0, 1),
            "train_error": np.maximum(missed, 0),
            "gap": np.where(missed > 0, mended, test_error.clip(0, 1)),
            "overlap": r,
            "support_share": np.minimum(missed + mended + supports, 1),
        }

    def _errors_by_class(self, r: Floats, spread: Floats, bias: Floats) -> Columns:
        """The error against the likelier label, and the share of each of its classes missed."""
        clean = self.law.clean
        misses = _shares(_by_label(clean), r, spread, bias, np.zeros((len(r), 1)))[:, 0].clip(0, 1)
        shares = [float(part(0.0, 1.0)) for part in (clean.plus, clean.minus)]
        return {"error": misses.sum(axis=0).clip(0, 1)} | {
            name: np.minimum(missed / share, 1)
            for name, missed, share in zip(_CLASS_ERRORS, misses, shares, strict=True)
            if share > 1e-10
        }

    def loss_of(self, x: Floats, rows: Indices) -> tuple[Floats, Floats]:
        if self.fits:
            return self._log_error(x)
        gradient, clean = np.zeros_like(x), self.law.clean
        if clean.is_monotone:
            gradient[:, 0] = -1
            return -x[:, 0], gradient
        pairs = list(zip(np.tanh(x[:, 0]).tolist(), (1 / np.cosh(x[:, 0])).tolist(), strict=True))
        error = np.array([clean.test_error(*pair) for pair in pairs])
        gradient[:, 0] = [-spread * clean.test_error_slopes(r, spread)[0] for r, spread in pairs]
        return np.log(error), gradient / error[:, None]

    def _log_error(self, x: Floats) -> tuple[Floats, Floats]:
        """With an intercept. Only the examples on the student's boundary move the error."""
        is_lost = np.asarray(np.isnan(x).any(axis=1))
        r, spread, norm = _angle_and_norm(np.where(is_lost[:, None], 0, x))
        free = (self._kink + np.nan_to_num(x[:, 3])) / norm
        bias = free - self._pivot * r
        error = self._errors_by_class(r, spread, bias)["error"] + np.where(is_lost, np.nan, 1e-15)
        positive = Smoothed(self.law.clean.plus)
        chance, rise = positive.derivatives(-r * bias, spread, np.arange(len(x)), 1)
        by_bias, by_r = density(bias) * [1 - 2 * chance, -2 * rise] / error
        by_mu = (by_r - self._pivot * by_bias) * spread**2 - by_bias * free * r
        return np.log(error), np.transpose([by_mu, -by_bias * free, 0 * r, by_bias / norm])


def _by_label(law: FieldLaw) -> list[tuple[float, Smoothed]]:
    return [(1.0, Smoothed(law.plus)), (-1.0, Smoothed(law.minus))]


def _angle_and_norm(x: Floats) -> tuple[Floats, Floats, Floats]:
    """The cosine r and the sine of the angle to the teacher, and sqrt(m^2 + s^2)."""
    spread = 1 / np.cosh(x[:, 0])
    return np.tanh(x[:, 0]), spread, np.exp(x[:, 1]) / spread


def _shares(
    parts: list[tuple[float, Smoothed]], r: Floats, spread: Floats, bias: Floats, cuts: Floats
) -> Floats:
    """The chance of a unit field between each cut and the one before: (labels, cuts, points)."""
    found, slots = [], cuts.shape[1] + 1
    for y, f in parts:
        at, slot, t, weights = row_panels(f.edges(r, spread), cuts - y * bias[:, None])
        mass = weights * density(t) * f.derivatives(r[at] * t, spread, at, 0)[0]
        shares = np.bincount(slots * at + slot, mass.sum(axis=0), slots * len(r))
        found.append(shares.reshape(-1, slots).T[:-1])
    return np.array(found)


def virial_parts(nodes: Nodes, centre: Floats | float) -> list[tuple[Floats, Floats]]:
    """The positive and the negative part of d (h + d), each with its derivative by ln V."""
    trained = nodes.trained or centre + nodes.offsets + nodes.d
    whole, by_V = nodes.d * trained, nodes.by_V * (trained + nodes.d)
    is_outward = whole > 0
    outward = whole * is_outward, by_V * is_outward
    return [outward, (outward[0] - whole, outward[1] - by_V)]
