"""The order parameters of a tree's extreme students, and the entropy that they cost.

Every branch has the overlap R = tanh(tau) with the teacher's, and s^2 = 1 - R^2. The students
fall into clusters that shrink to points (q -> 1 and Parisi's m -> 0, at a fixed c = m/(1 - q)).
Two clusters have the overlap q = 1 - p s^2. A training error costs y, which is infinite in the
version space. With one step of breaking that is all: Engel & Fink 1993, eqs 35 and 44.

A second step groups the clusters into families, whose overlap is q0 = R^2 + rho (q - R^2). Its
parameter, as a share of the first step's, is m: 0 is one step, and 1 is one step at q0.

The parity machine has rho = 0, and the teacher's field is averaged along with the families. At
R = 0 that changes nothing, and this is the usual second step with q0 = 0. Elsewhere it can only
raise the result, by Jensen's inequality. The committee gains nothing there, and needs rho > 0.
"""

import math
from typing import NamedTuple

import numpy as np

from versionspace.numerics.arrays import Floats

# The places in a vector of coordinates, in each of which a step of 1 is a long one.
SPREAD, STIFFNESS, FAMILIES, COST, TAU, RHO = range(6)

_SMALL_M = 0.05  # the coordinate of m is linear below this, and logarithmic above


class TreeAnsatz(NamedTuple):
    p: float
    C: float  # c s^2
    m: float
    y: float
    tau: float
    rho: float = 0.0

    @classmethod
    def at(cls, x: Floats) -> "TreeAnsatz":
        logit, log_c, families, log_y, tau, depth = x.tolist()
        p, m = 1 / (1 + math.exp(-logit)), _SMALL_M * math.sinh(families)
        return cls(p, math.exp(log_c), m, math.exp(log_y), tau, -math.expm1(-depth))

    def coordinates(self) -> Floats:
        logit = math.log(self.p / (1 - self.p)) if self.p < 1 else math.inf
        families, depth = math.asinh(self.m / _SMALL_M), -math.log1p(-self.rho)
        return np.array([logit, math.log(self.C), families, math.log(self.y), self.tau, depth])

    def of_families(self) -> "TreeAnsatz":
        """The one step that takes each family for a cluster."""
        return TreeAnsatz(1 - self.rho * (1 - self.p), self.m * self.C, 0.0, self.y, self.tau)

    @property
    def overlap(self) -> float:
        return math.tanh(self.tau)

    @property
    def sine(self) -> float:
        return 1 / math.cosh(self.tau)

    @property
    def c(self) -> float:
        return self.C / self.sine**2

    @property
    def q(self) -> float:
        return self.overlap**2 + self.sine**2 * (1 - self.p)

    @property
    def sigma(self) -> float:
        """A unit's field is sqrt(q) t, which all clusters share, plus a normal of this width."""
        return self.sine * math.sqrt(self.p)

    @property
    def teacher_slope(self) -> float:
        """The teacher's unit says +1 with the probability Phi(this times t)."""
        return math.sinh(self.tau) / math.sqrt(1 - self.p) if self.tau else 0.0

    def entropy(self) -> float:
        """S, per weight. With m = 0 it is [C (1 - p)/(1 + C p) + ln(1 + C p)]/2."""
        outer = self.C * (1 - self.p) / (1 + self.C * self.p)
        within, between = (1 - self.rho) * outer, self.rho * outer
        families = self.family_mean(within) + between / (1 + self.m * within)
        return (families + math.log1p(self.C * self.p)) / 2

    def family_mean(self, mean: float) -> float:
        """ln(1 + m mean)/m."""
        return math.log1p(self.m * mean) / self.m if self.m else mean
