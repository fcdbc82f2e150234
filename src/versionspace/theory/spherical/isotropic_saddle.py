"""The rules' equations on isotropic patterns, with chosen examples, an L1 penalty, or both.

``kept_examples`` gives the pulls E v d, E e d, P and K, which are here multiplied by alpha. Let
M = E v d + m K and M_e = E e d + n K. Before the penalty acts, a weight is M T + M_e E + sqrt(P) z,
for the teacher's weight T and the probe's E.

    L2, max-margin, gibbs    m = M,   n = M_e,   s^2 = P,   and for L2 also 1 = penalty V + K
    L1                       the weight is shrunk towards 0 by penalty V, and divided by K;
                             K equals A, the share of the weights that this leaves

These are the equations of Sorscher et al. 2022 for max-margin, and of Salehi et al. 2019 for L1
logistic regression. The problem is convex, or for gibbs log-concave, so they have one solution.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.continuation import ROUGH, Roots
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.roots import NotConverged, bracketed_roots
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.kept_examples import Fields, KeptExamples, Pulls
from versionspace.theory.spherical.losses import Loss, Response

_SLACK = 1e-3  # forces this weak hold the norm too loosely for the equation in K to fix it


class PenalizedWeights(NamedTuple):
    """The student that a penalty makes of the pulls."""

    m: Floats
    n: Floats
    s: Floats
    excess: Floats  # the logarithm of K over what it should be
    spring: Floats  # V times the penalty's virial, which equals alpha E d (h + d)
    rates: Columns


class IsotropicProblem:
    """The parameters are ln(alpha/(1 - alpha/``end``)) and ln penalty.

    The unknowns are arsinh(m/hypot(n, s)), ln norm, arsinh(n/s), ln V and b/hypot(1, norm), less
    those that the problem lacks. ``density`` is the teacher's, and makes the penalty L1.
    """

    def __init__(
        self,
        examples: KeptExamples,
        response: Response,
        *,
        density: float | None = None,
        end: float = math.inf,
    ) -> None:
        self.examples, self.response, self.density, self.end = examples, response, density, end
        has = [True, True, examples.has_probe, isinstance(response, Loss), examples.has_intercept]
        self._unknowns = np.flatnonzero(has)
        self._force = response.force_at_zero if isinstance(response, Loss) else 1.0

    def solve(self, alpha: Floats, penalty: Floats) -> Roots:
        """For rising alphas, and penalties that are constant or a power of alpha."""
        return self._easy().along(np.log([alpha / (1 - alpha / self.end), penalty]).T)

    def student(self, x: Floats) -> tuple[Fields, Floats]:
        """Its fields, and V."""
        mu, log_norm, nu, log_V, offset = self._all(x)
        norm = np.exp(log_norm)
        across = norm / np.cosh(mu)
        parts = norm * np.tanh(mu), across * np.tanh(nu), across / np.cosh(nu)
        return Fields(*parts, offset * np.hypot(1, norm)), np.exp(log_V)

    def weights(self, x: Floats, p: Floats) -> tuple[PenalizedWeights, Pulls]:
        student, V = self.student(x)
        alpha, L = 1 / (np.exp(-p[:, 0]) + 1 / self.end), np.exp(p[:, 1]) * V
        pulls = Pulls(*(alpha * each for each in self.examples.pulls(self.response, student, V)))
        own, pull = np.array([student.m, student.n]), np.array([pulls.v, pulls.e])
        M = pull + pulls.K * own
        if self.density is not None:
            return _shrunk(M[0], M[1], pulls, L, self.density), pulls
        if not isinstance(self.response, Loss):  # the virial theorem gives the multiplier
            L = (pulls.outward - pulls.inward) / student.norm**2
        # Across a thin band the loss is nearly flat, so m = M and n = M_e barely feel a step that
        # way. The net force there, which is 0 at the root, is thus weighed by its own stiffness.
        probe, variance = self.examples.band
        softness = (L + pulls.K) / (L + variance * pulls.K)
        M += np.outer(probe, (softness - 1) * (probe @ (pull - L * own)))
        s, spring = np.sqrt(pulls.P), L * student.norm**2
        return PenalizedWeights(M[0], M[1], s, np.log(pulls.K + L), spring, {}), pulls

    def residuals(self, x: Floats, p: Floats) -> Floats:
        student, _ = self.student(x)
        weights, pulls = self.weights(x, p)
        mu, _, nu, _, _ = self._all(x)
        # The virial theorem says the same as the equation in K, and keeps its digits when slack.
        virial = np.log((weights.spring + pulls.inward) / pulls.outward)
        tension = (pulls.outward + pulls.inward) / (_SLACK * pulls.K * student.norm**2)
        residuals = [
            np.arcsinh(weights.m / student.across) - mu,
            np.log(weights.s / student.s),
            np.arcsinh(weights.n / student.s) - nu,
            weights.excess + (virial - weights.excess) / (1 + tension**2),
            pulls.balance / pulls.size,
        ]
        return np.transpose(residuals)[:, self._unknowns]

    @property
    def easy_parameters(self) -> Floats:
        """Those at which every walk begins."""
        if self.density is None:
            return np.asarray(np.log([0.01, self._force]))
        return np.asarray(np.log([0.3, 0.15 * self.examples.balance * self._force]))

    def _easy(self) -> Roots:
        """A root with few examples, from Hebb's rule or else from the first of many starts."""
        p, hebb = self.easy_parameters, [0.05, self.easy_parameters[0] / 2, 0, 0, 0]
        log_Vs = np.array([-1, 2, 5]) - math.log(self.examples.balance) / 2
        others = product([0.05], [-5, -3, -1.5, 0.5], [0], log_Vs, [0])
        for guesses in ([hebb], [*others]):
            start = (np.array(guesses) - [0, 0, 0, math.log(self._force), 0])[:, self._unknowns]
            if self.examples.has_intercept:
                start[:, -1] = self._balancing_offsets(start)
            roots = Roots.near(self.residuals, start, np.tile(p, (len(start), 1)), ROUGH)
            if not roots.is_lost.all():
                return roots.take(np.flatnonzero(~roots.is_lost)[:1])
        raise NotConverged("no start was found")

    def _balancing_offsets(self, x: Floats) -> Floats:
        """The last unknown at which the classes pull alike. A rare class puts it far from 0."""

        def balance(offset: Floats, rows: Floats) -> Floats:
            moved = np.column_stack([x[rows.astype(int), :-1], offset])
            return self.examples.pulls(self.response, *self.student(moved)).balance

        return bracketed_roots(balance, -40.0, 40.0, np.arange(len(x), dtype=float), tolerance=1e-4)

    def _all(self, x: Floats) -> Floats:
        whole = np.zeros((5, len(x)))
        whole[self._unknowns] = x.T
        return whole


def _shrunk(
    M: Floats, M_e: Floats, pulls: Pulls, threshold: Floats, rho: float
) -> PenalizedWeights:
    """The L1 student. Row 0 is for the teacher's zero weights, and row 1 for its others."""
    noise = pulls.P + M_e**2
    variance = np.array([noise, noise + M**2 / rho])
    shares, x = np.array([[1 - rho], [rho]]), threshold / np.sqrt(variance)
    rate, edge = 2 * tail(x), 2 * density(x)
    square = (1 + x * x) * rate - x * edge
    # What shrinking adds to a weight's variance, beyond scaling it. At small x it would cancel.
    bend = x * x * rate + special.gammainc(1.5, x * x / 2) - special.erf(x / math.sqrt(2)) ** 2
    bend = np.where(x < 1, bend, square - rate**2)
    A = (shares * rate).sum(axis=0)
    across = (shares * (variance * bend + noise * rate**2)).sum(axis=0) / A**2
    size = (shares * np.sqrt(variance) * (edge - x * rate)).sum(axis=0) / A
    rates = {"false_positive_rate": rate[0], "true_positive_rate": rate[1], "nonzero_share": A}
    m, s = rate[1] * M / A, np.sqrt(across - M_e**2)
    return PenalizedWeights(m, M_e, s, np.log(pulls.K / A), threshold * size, rates)
