"""What one example costs a tree: the energetic term G of the replica functional.

An example that the student gets wrong is either given up, at the cost y, or mended by moving the
units' fields h by the least distance d, at the cost c d^2/2. Given the fields' shared parts t,

    Z(t) = E_h exp(-min(y, c d^2/2)),        G = ln(E_t Z^m)/m,  or E_t ln Z at m = 0.

The parity machine flips its weakest unit. The committee lifts to zero as many of its weakest
dissenters as it needs. With one unit, both give Engel & Fink 1993, eq 35.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.quadrature import unit_rule
from versionspace.numerics.roots import NotConverged
from versionspace.theory.trees import cubature
from versionspace.theory.trees.cubature import FARTHEST, Cubature, Scales
from versionspace.theory.trees.worst.ansatz import TreeAnsatz

_MOST_INNER_NODES = 160
_DEEPEST = 650.0  # exp(-this) is still a number; a sampled committee works with logarithms
_NEARLY_ONE = 1 - 1e-16


class Resolution(NamedTuple):
    """A coarse rule finds an optimum, and a fine one its value, which is stationary there."""

    step: float
    inner_density: float
    product_rows: int
    sampled_rows: int


COARSE = Resolution(0.42, 0.9, 2100, 512)
_CAREFUL = Resolution(0.42, 1.2, 6000, 2048)  # with few examples, breaking gains little
_DENSE = Resolution(0.28, 0.9, 2100, 512)  # along m the valley is so flat that ripples would trap
FINE = Resolution(0.21, 1.4, 60_000, 16_384)


class Quadrature(NamedTuple):
    """The rules for one ansatz and its neighbourhood."""

    outer: Cubature
    inner_nodes: int
    y: float
    ceiling: float  # a higher cost y changes nothing


@dataclass(frozen=True)
class Network(ABC):
    hidden: int
    signed: ClassVar[bool]  # whether the sign of each t matters
    away: ClassVar[int]  # the sign of tau at which the error can exceed 1/2
    is_sampled: ClassVar[bool] = False  # whether even the fine rule is noisy, and costly

    @property
    def symmetric_below(self) -> float:
        """Below this alpha the clusters grow too narrow to resolve, and breaking gains < 1e-3."""
        return 0.25

    @abstractmethod
    def error(self, tau: float) -> float:
        """The generalization error."""

    @abstractmethod
    def farthest_mistake(self, tau: float, chance: float) -> float:
        """Roughly the distance d that mistakes exceed with this chance, whatever the teacher."""

    @abstractmethod
    def plain_rule(self) -> Cubature:
        """For fields that equal t, and a student that is nearly always wrong."""

    @abstractmethod
    def mistakes(self, outer: Cubature, tau: float) -> Floats:
        """For fields that equal t: the weight of each row, times its chance of being wrong."""

    @abstractmethod
    def distances(self, outer: Cubature) -> Floats:
        """For fields that equal t: d in each row, if that is wrong."""

    @abstractmethod
    def outcomes(self, ansatz: TreeAnsatz, rule: Quadrature) -> tuple[Floats, Floats]:
        """Probabilities, and ln Z for each."""

    @abstractmethod
    def _outer_rule(self, ansatz: TreeAnsatz, scales: Scales, resolution: Resolution) -> Cubature:
        """The rule for t."""

    def _softened(self, ansatz: TreeAnsatz) -> float:
        """A mistake at the distance d has ln Z near -this d^2/2."""
        return ansatz.c / (1 + ansatz.C * ansatz.p)

    def _inner_widths(self, ansatz: TreeAnsatz) -> float:
        """How often the inner integrand's peak fits into its range."""
        x = ansatz.C * ansatz.p
        return math.sqrt(2 * ansatz.y * (1 + x) / x)

    def energy(self, ansatz: TreeAnsatz, rule: Quadrature) -> float:
        """G."""
        mass, log_z = self.outcomes(ansatz._replace(y=min(ansatz.y, rule.ceiling)), rule)
        if not ansatz.m:
            return float(mass @ log_z)
        return ansatz.family_mean(float(mass @ np.expm1(ansatz.m * log_z)) / ansatz.m)

    def inner_nodes(self, ansatz: TreeAnsatz, resolution: Resolution) -> int:
        """The size of the rule for Z. Close to replica symmetry, none is large enough."""
        widths = self._inner_widths(ansatz)
        if (ansatz.y > _DEEPEST and not self.is_sampled) or widths > _MOST_INNER_NODES:
            raise NotConverged("the clusters are too narrow to resolve")
        return 2 * math.ceil(resolution.inner_density * (3 + widths / 2))

    def quadrature(self, ansatz: TreeAnsatz, resolution: Resolution) -> Quadrature:
        """The rules for this ansatz and its neighbourhood."""
        if resolution is COARSE and self.error(ansatz.tau) > 0.66:
            resolution = _CAREFUL
        elif resolution is COARSE and ansatz.m:
            resolution = _DENSE
        root_q, softened = math.sqrt(ansatz.q), self._softened(ansatz)
        teacher_width = 1 / abs(ansatz.teacher_slope) if ansatz.tau else math.inf

        def cost(chance: float) -> float:
            distance = self.farthest_mistake(ansatz.tau, chance)
            if self.error(ansatz.tau) < 0.5:
                distance = min(distance, teacher_width * cubature.least_of(1, chance))
            return softened * (root_q * distance) ** 2 / 2

        # Families weigh a cost E by exp(-m E), so that high costs hardly count.
        typical = 1 / ansatz.m if ansatz.m > 0 else math.inf
        ceiling = min(18 + cost(1e-6), 18 * typical)
        y = min(ansatz.y, ceiling)
        inner_nodes = self.inner_nodes(ansatz._replace(y=y), resolution)
        if not root_q:
            return Quadrature(cubature.single_point(self.hidden), 2 * inner_nodes, y, ceiling)

        width = min(ansatz.sigma / root_q, 1.0 if self.signed else min(3 / self.hidden, 1.0))
        reach = (math.sqrt(2 * y / softened) + 5 * ansatz.sigma) / root_q
        if ansatz.tau:
            width, reach = min(width, max(teacher_width, width / 8)), max(reach, 6 * teacher_width)
        # Where two costs cross, ln Z bends within a share 1/cost of t.
        # Near the teacher, mistakes with two ways to mend them are rare.
        gentle = 8 if self.error(ansatz.tau) < 0.45 else 5 if self.signed else 2.5
        step = resolution.step / max(1.0, min(y, cost(0.03), typical) / gentle)
        scales = Scales(1.3 * width, min(reach, FARTHEST), step)
        return Quadrature(self._outer_rule(ansatz, scales, resolution), inner_nodes, y, ceiling)


@dataclass(frozen=True)
class ParityNetwork(Network):
    """Negating two branches changes nothing, so all overlaps are positive but for one ``sign``.

    With A = P(|h| > b) and B = P(h > b) - P(h < -b) for each unit, at the cost E = c b^2/2,

        Z = 1 - int_0^y dE exp(-E) (prod A -+ prod B)/2,

    where the upper sign holds if the label is the product of the signs of t.
    """

    sign: int = -1
    signed: ClassVar[bool] = False
    away: ClassVar[int] = 1

    def error(self, tau: float) -> float:
        flips = 4 / math.pi * math.atan(math.exp(-abs(tau)))  # twice a unit's error
        lost = -math.expm1(self.hidden * math.log1p(-flips)) if flips < 1 else 1.0
        return lost / 2 if self._sign(tau) > 0 else 1 - lost / 2

    def farthest_mistake(self, tau: float, chance: float) -> float:
        return cubature.least_of(self.hidden, chance)

    def plain_rule(self) -> Cubature:
        scales = Scales(0.3 / self.hidden, min(FARTHEST, 40 / self.hidden), math.nan)
        return cubature.parity_sample(self.hidden, scales, FINE.sampled_rows)

    def mistakes(self, outer: Cubature, tau: float) -> Floats:
        return outer.weights * (1 - self._agreement(outer, math.sinh(tau))) / 2

    def distances(self, outer: Cubature) -> Floats:
        return np.asarray(outer.nodes[(outer.counts > 0).argmax(axis=1)])

    def _outer_rule(self, ansatz: TreeAnsatz, scales: Scales, resolution: Resolution) -> Cubature:
        units = self.hidden
        if units <= 9 and math.comb(scales.size + units - 1, units) <= resolution.product_rows:
            return cubature.product_rule(units, scales, signed=False)
        if units * ansatz.sigma > cubature.MOST_ACTIVE:
            raise NotConverged("more units are undecided than the rule holds")
        return cubature.parity_sample(units, scales, resolution.sampled_rows)

    def _sign(self, direction: float) -> int:
        return -self.sign if direction < 0 and self.hidden % 2 else self.sign

    def _agreement(self, outer: Cubature, slope: float) -> Floats:
        """The mean of the label times the signs of t."""
        if not slope:
            return np.zeros(len(outer.weights))
        logs = np.log(special.erf(abs(slope) / math.sqrt(2) * outer.nodes))
        return np.asarray(self._sign(slope) * np.exp(outer.counts @ logs))

    def outcomes(self, ansatz: TreeAnsatz, rule: Quadrature) -> tuple[Floats, Floats]:
        outer, (z, dz) = rule.outer, unit_rule(rule.inner_nodes)
        top = math.sqrt(2 * ansatz.y)
        weights = top**2 * z * dz * np.exp(-ansatz.y * z**2)
        weights *= -math.expm1(-ansatz.y) / weights.sum()
        b = top * z / math.sqrt(ansatz.C * ansatz.p)
        means = math.sqrt(ansatz.q) / ansatz.sigma * outer.nodes[:, None]
        below, far_below = special.ndtr(b - means), special.ndtr(-b - means)

        def deficit(of_unit: Floats) -> Floats:
            """The integral of 1 - prod A or 1 - prod B, which keeps its digits when tiny."""
            logs = outer.counts @ np.log1p(-np.minimum(of_unit, _NEARLY_ONE))
            return np.asarray(-(np.expm1(logs, out=logs) @ weights))

        # With q = 0 and many units b is tiny, and the difference would lose its digits.
        inside = below - far_below if ansatz.q else special.erf(b / math.sqrt(2))[None, :]
        even, odd = deficit(inside), deficit(below + far_below)
        agreement = self._agreement(outer, ansatz.teacher_slope)
        mass = np.concatenate([outer.weights * (1 + agreement), outer.weights * (1 - agreement)])
        Z = np.concatenate([1 + (even - odd) / 2, math.exp(-ansatz.y) + (even + odd) / 2])
        return mass / 2, np.log(Z)
