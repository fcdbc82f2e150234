"""The k-step functional, of which Engel & Fink's eqs 35 and 44 are the first case.

In the units of `ansatz`, with f_0 from `recursion` and F from the field law,

    S = (q0 - R^2) / (2 D_0) + the sum of log(D_i / D_(i+1)) / (2 c_i)
    E = integral of Dt F(t, R / sqrt(q0)) f_0(sqrt(q0) t)

    least training error at overlap R:   nu_min = -min (S / alpha + E) 2 / a^2       (eq 35)
    largest alpha with a consistent student at R:   min S / -E, with a infinite      (eq 44)

Both minima are over every order parameter but R, so a further step can only lower them. The
paper's teacher has F = 2 H(-R t / sqrt(q0 - R^2)); nothing else depends on the channel.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.newton import Jet, OutOfDomain
from versionspace.numerics.quadrature import Feature, graded_rule
from versionspace.theory.field_law import FieldLaw
from versionspace.theory.spherical.rsb.ansatz import NO_CUTOFF, Ansatz, Parabolas, cosine_and_sine
from versionspace.theory.spherical.rsb.recursion import REACH, Recursion, Shape

ORDER, HASTY_ORDER = 12, 9  # Gauss-Legendre nodes a panel, for errors of 1e-13 and 1e-11
MOST_TAU = 20.0  # beyond which R is 1 in double precision
_PANEL = 2.5  # widths of a feature of the field's law


@dataclass(frozen=True)
class Gap:
    """Test error minus nu_min (eqs 14 and 35), or else -nu_min, in the solver's coordinates.

    The first is log(a^2 D_0), which weak breaking leaves at its symmetric value. The others are
    those of `Capacity`.
    """

    law: FieldLaw
    alpha: float
    with_error: bool = True

    @staticmethod
    def coordinates(ansatz: Ansatz) -> Floats:
        return np.array([math.log(ansatz.a**2 * ansatz.D()), *_coordinates(ansatz)])

    @staticmethod
    def ansatz(x: Floats) -> Ansatz:
        first, *rest = x.tolist()
        D = 1 + math.exp(rest[len(rest) // 2])
        return _ansatz(math.sqrt(math.exp(first) / D), rest)

    def __call__(self, x: Floats, order: int = ORDER) -> Jet:
        ansatz = self.ansatz(x)
        factor = 2 / ansatz.a**2
        gap = _Terms(self.law, ansatz, order).sum(factor / self.alpha, factor)
        # The product rule's terms for that factor.
        gap.hessian[0] -= gap.gradient
        gap.gradient[0] -= gap.value
        gap.hessian[:, 0] -= gap.gradient
        if self.with_error:
            error, slope, bend = error_with_slopes(self.law, ansatz.tau)
            gap.value += error
            gap.gradient[-1] += slope
            gap.hessian[-1, -1] += bend
        return _by_coordinates(gap, x)


@dataclass(frozen=True)
class Capacity:
    """log(alpha_max(R) / alpha) of eq 44, in the coordinates log(1 - q_i), log(D_i - 1), tau.

    Sliding the steps along the curve D(q) costs little. That curve is nearly a power law, so in
    these coordinates the narrow valley that Newton's method must follow is nearly straight.
    """

    law: FieldLaw
    alpha: float

    @staticmethod
    def coordinates(ansatz: Ansatz) -> Floats:
        return np.array(_coordinates(ansatz))

    @staticmethod
    def ansatz(x: Floats) -> Ansatz:
        return _ansatz(NO_CUTOFF, x.tolist())

    def __call__(self, x: Floats, order: int = ORDER) -> Jet:
        terms = _Terms(self.law, self.ansatz(x), order)
        if not terms.S > 0 > terms.E:
            raise OutOfDomain
        log = terms.sum(1 / terms.S, -1 / terms.E)
        of_S, of_E = terms.S_gradient / terms.S, terms.E_gradient / terms.E
        hessian = log.hessian - of_S[:, None] * of_S + of_E[:, None] * of_E
        value = math.log(terms.S / (-self.alpha * terms.E))
        return _by_coordinates(Jet(value, log.gradient[1:], hessian[1:, 1:]), x)


def _coordinates(ansatz: Ansatz) -> list[float]:
    """Each log(1 - q_i), each log(D_i - 1), and tau."""
    added = [c * dq for c, dq in zip(ansatz.c, ansatz.dq, strict=True)]
    logs = [math.log(sum(row[i:])) for row in (ansatz.dq, added) for i in range(ansatz.steps)]
    return [*logs, ansatz.tau]


def _ansatz(a: float, coordinates: list[float]) -> Ansatz:
    """The inverse of `_coordinates`."""
    steps, sums = len(coordinates) // 2, [*map(math.exp, coordinates[:-1])]
    dq, added = ([u - v for u, v in pairwise([*row, 0])] for row in (sums[:steps], sums[steps:]))
    if min(dq + added) <= 0:
        raise OutOfDomain
    return Ansatz(coordinates[-1], a, tuple(dq), tuple(map(operator.truediv, added, dq)))


def _by_coordinates(jet: Jet, x: Floats) -> Jet:
    """From derivatives by log dq_i, log c_i and any log a^2 to those by the coordinates x.

    log dq_i and log(c_i dq_i) are each log(exp(x_j) - exp(x_(j+1))), or x_j for the top step.
    """
    size, steps = len(x), (len(x) - 1) // 2
    first = size - 1 - 2 * steps
    dq, c = slice(first, first + steps), slice(first + steps, -1)
    slopes = jet.gradient.copy()
    slopes[dq] -= slopes[c]
    jacobian, bends = np.eye(size), np.zeros((size, size))
    for j in (*range(first, first + steps - 1), *range(first + steps, size - 2)):
        ratio = 1 / math.expm1(x[j] - x[j + 1])
        jacobian[j, j], jacobian[j, j + 1] = 1 + ratio, -ratio
        bends[j, j + 1] = bends[j + 1, j] = bend = slopes[j] * ratio * (1 + ratio)
        bends[j, j] -= bend
        bends[j + 1, j + 1] -= bend
    jacobian[c] -= jacobian[dq]
    if first:  # log a^2 = x_0 - log(1 + exp(x_j)), where j is the place of the lowest D
        j = c.start
        jacobian[0, j] = -(share := 1 / (1 + math.exp(-x[j])))
        bends[j, j] -= slopes[0] * share * (1 - share)
    return Jet(jet.value, jet.gradient @ jacobian, jacobian.T @ jet.hessian @ jacobian + bends)


def error_with_slopes(law: FieldLaw, tau: float) -> tuple[float, float, float]:
    """The test error (eq 13), and its first two derivatives in tau."""
    R, sine = cosine_and_sine(tau)
    first, second = law.test_error_slopes(R, sine)
    return law.test_error(R, sine), -sine * first, sine * (sine * second + R * first)


class _Terms:
    """S and E with their gradients. Only a weighted `sum` of their Hessians is ever needed."""

    def __init__(self, law: FieldLaw, ansatz: Ansatz, order: int) -> None:
        is_ordered = all(low < high for low, high in pairwise(ansatz.c))
        if ansatz.one_minus_q() >= 1 - 1e-7 or not is_ordered or abs(ansatz.tau) > MOST_TAU:
            raise OutOfDomain
        self._recursion = recursion = Recursion(ansatz, order)
        self.parabolas: Parabolas = recursion.parabolas
        self._Q = Q = 1 - ansatz.one_minus_q()  # q0 - R^2
        self._inner = np.zeros((2, ansatz.size))  # the gradients of tau and of Q
        self._inner[0, -1] = 1
        self._inner[1, 1 : 1 + ansatz.steps] -= ansatz.dq

        D, log_D_gradient = ansatz.D(), self.parabolas.log_D_gradient[0]
        self.S = (Q / D + float(self.parabolas.offset[0])) / 2
        self.S_gradient = (self._inner[1] - Q * log_D_gradient) / (2 * D)
        self.S_gradient += self.parabolas.offset_gradient[0] / 2

        # E is the integral of p(h) f_0(h), and both depend on the parameters.
        h, p = _lowest_rule(LowestField(law, ansatz.tau, Q), recursion.shapes[0], order)
        values, gradients = recursion.lowest_potential(h)
        self._masses, self._sums, self._slopes = p[0], p @ values, p[:3] @ gradients
        self.E = float(self._sums[0])
        self.E_gradient = self._slopes[0] + self._sums[1:3] @ self._inner

    def sum(self, of_S: float, of_E: float) -> Jet:
        """``of_S`` S + ``of_E`` E."""
        inner, sums, D = self._inner, of_E * self._sums, self.parabolas.D[0]
        hessian, of_inverse_D, of_offset = self._recursion.summed_hessian(of_E * self._masses)
        of_inverse_D[0] += of_S * self._Q / 2
        of_offset[0] += of_S / 2
        hessian += self.parabolas.hessian(of_inverse_D, of_offset)
        # The product rule's terms in tau and Q. The Hessian of Q has its gradient on the diagonal.
        beside = of_E * self._slopes[1:] + sums[3:].reshape(2, 2) @ inner / 2
        beside[1] -= of_S / (2 * D) * self.parabolas.log_D_gradient[0]
        crossed = inner.T @ beside
        hessian += crossed + crossed.T + np.diag((sums[2] + of_S / (2 * D)) * inner[1])
        gradient = of_S * self.S_gradient + of_E * self.E_gradient
        return Jet(of_S * self.S + of_E * self.E, gradient, hessian)


def _lowest_rule(field: "LowestField", shape: Shape, order: int) -> tuple[Floats, Floats]:
    """Nodes h, and the rows of the field's density there, times the weights."""
    low, high = -(REACH + 1) * field.width, min(shape.windows[-1][1], (REACH + 1) * field.width)
    features = [*shape.features, *field.features()]
    h, weights = graded_rule(low, high, features, _PANEL * field.width, order)
    p = field.density(h)
    if not (reached := p[0] > 1e-18 / field.width).any():
        raise OutOfDomain
    return h[reached], (p * weights)[:, reached]


class LowestField:
    """The law of h = k v + sqrt(Q) z, the part of label times field that all replicas share.

    v is label times the teacher's field, k = sinh(tau) and Q = q0 - R^2. With T = k^2 + Q, and
    G(mean, variance) the Gaussian average of the field law's f,

        p(h) = exp(-h^2 / (2 T)) G(m h, V) / sqrt(2 pi T),      m = k / T,   V = Q / T.
    """

    def __init__(self, law: FieldLaw, tau: float, Q: float = 1.0) -> None:
        self.law, self.k, self.Q = law, math.sinh(tau), Q
        self.width = math.sqrt(self.k**2 + Q)

    def features(self) -> list[Feature]:
        found = self.law.features(self.k / self.width, math.sqrt(self.Q) / self.width)
        return [(self.width * t, _PANEL * self.width * width) for t, width in found]

    def values(self, h: Floats) -> Floats:
        r, spread = self.k / self.width, math.sqrt(self.Q) / self.width
        return self.law.density(h / self.width, r, spread) / self.width

    def density(self, h: Floats) -> Floats:
        """Seven rows: p, its gradient in (tau, Q), and the four entries of its Hessian."""
        k, Q, T = self.k, self.Q, self.width**2
        squares = h * h / T
        bell = np.exp(-0.5 * squares) / math.sqrt(2 * math.pi * T)
        G = self.law.f.derivatives(k / T * h, math.sqrt(Q / T), 4) * bell

        # By log T, m and V: once, twice, and in pairs. That in V is half the second in the mean.
        e = (squares - 1) / 2
        by_m, by_V = h * G[1], G[2] / 2
        rows = [G[0], e * G[0], by_m, by_V]
        rows += [(e * e - squares / 2) * G[0], h * h * G[2], G[4] / 4]
        rows += [e * by_m, e * by_V, h * G[3] / 2]

        # Those three by k and Q, once and twice (kk, kQ, QQ); then k by tau.
        u, w = (Q - k * k) / T**2, (3 * k * k - Q) / T**3
        cosh = math.hypot(1, k)
        by_k = 2 * k / T, u, -2 * k * Q / T**2
        by_Q = 1 / T, -k / T**2, k * k / T**2
        kk = 2 * u, 2 * k * (k * k - 3 * Q) / T**3, 2 * Q * w
        kQ = -2 * k / T**2, w, 2 * k * u / T
        QQ = -1 / T**2, 2 * k / T**3, -2 * k * k / T**3
        by_tau, tau_Q = [cosh * each for each in by_k], [cosh * each for each in kQ]
        tau_tau = [cosh**2 * second + k * first for first, second in zip(by_k, kk, strict=True)]

        def twice(own: Sequence[float], x: Sequence[float], y: Sequence[float]) -> list[float]:
            mixed = x[0] * y[1] + x[1] * y[0], x[0] * y[2] + x[2] * y[0], x[1] * y[2] + x[2] * y[1]
            return [0, *own, x[0] * y[0], x[1] * y[1], x[2] * y[2], *mixed]

        crossed = twice(tau_Q, by_tau, by_Q)
        chain = [1, *[0] * 9, 0, *by_tau, *[0] * 6, 0, *by_Q, *[0] * 6]
        chain += twice(tau_tau, by_tau, by_tau) + crossed + crossed + twice(QQ, by_Q, by_Q)
        return np.asarray(np.array(chain).reshape(7, 10) @ np.array(rows))
