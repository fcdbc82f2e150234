"""What one example costs a committee: the mean over t of what `lifting` gives."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import panels
from versionspace.theory.trees import cubature, majority
from versionspace.theory.trees.cubature import FARTHEST, Cubature, Scales
from versionspace.theory.trees.worst import lifting
from versionspace.theory.trees.worst.ansatz import TreeAnsatz
from versionspace.theory.trees.worst.examples import FINE, Network, Quadrature, Resolution

_OFTEN_GIVEN_UP = 4.0  # below this y
_RARELY_GIVEN_UP = 10.0  # above this y one product for psi is nearly exact, and errs upwards


@dataclass(frozen=True)
class CommitteeNetwork(Network):
    signed: ClassVar[bool] = True
    away: ClassVar[int] = -1

    @property
    def symmetric_below(self) -> float:
        """More units break the symmetry sooner. This follows where one step gains 7e-4."""
        return super().symmetric_below / math.pow(1 + (self.hidden - 3) / 12, 0.4)

    @lru_cache(maxsize=16)  # noqa: B019 - a network is two numbers
    def error(self, tau: float) -> float:
        unit_error = np.array([2 / math.pi * math.atan(math.exp(-tau))])
        return float(majority.disagreement(self.hidden, unit_error)[0])

    def farthest_mistake(self, tau: float, chance: float) -> float:
        size = cubature.least_of(1, chance)
        # A deficit of n votes lifts n fields, which lie 2.5/K apart.
        of_many = 0.52 * size**1.5 / self.hidden**0.25
        return 0.8 * size if self.hidden <= 3 else min(0.8 * size, of_many)

    def plain_rule(self) -> Cubature:
        """Scaled to the exact mean of d^2: a field h < 0 is lifted if L others lie below it."""
        outer, half = self._plain_rule(), self.hidden // 2
        r, dr = panels(np.linspace(0, min(12 / math.sqrt(self.hidden), FARTHEST), 7), 10)
        lifted = special.bdtrc(half - 1, 2 * half, special.ndtr(-r))
        exact = self.hidden * (r**2 * density(r) * lifted) @ dr
        found = outer.weights @ self.distances(outer) ** 2
        return outer._replace(weights=outer.weights * exact / found)

    def mistakes(self, outer: Cubature, tau: float) -> Floats:
        return 2 * outer.weights * self._majority(outer, math.sinh(tau) * outer.nodes)

    def distances(self, outer: Cubature) -> Floats:
        rising = np.argsort(outer.nodes)
        counts = outer.counts @ np.eye(len(rising))[:, rising]
        lifted = np.clip(np.cumsum(counts, axis=1) - self.hidden // 2, 0, counts)
        return np.asarray(np.sqrt(lifted @ np.minimum(outer.nodes[rising], 0) ** 2))

    @abstractmethod
    def _plain_rule(self) -> Cubature:
        """The `plain_rule` before it is scaled."""

    @abstractmethod
    def _majority(self, outer: Cubature, means: Floats) -> Floats:
        """The chance that most fields are positive, for normals of width 1 with these means."""

    @abstractmethod
    def _saved(self, ansatz: TreeAnsatz, rule: Quadrature, means: Floats) -> tuple[Floats, Floats]:
        """P(right), and ln(Z - e^-y)."""

    def log_z(self, ansatz: TreeAnsatz, rule: Quadrature, fields: Floats | None = None) -> Floats:
        """ln Z in each row, at the rule's y. ``fields`` are the shared parts, or else sqrt(q) t."""
        fields = math.sqrt(ansatz.q) * rule.outer.nodes if fields is None else fields
        _, saved = self._saved(ansatz._replace(y=rule.y), rule, fields / ansatz.sigma)
        return np.asarray(np.logaddexp(-rule.y, saved))

    def outcomes(self, ansatz: TreeAnsatz, rule: Quadrature) -> tuple[Floats, Floats]:
        outer, error = rule.outer, self.error(ansatz.tau)
        right, saved = self._saved(ansatz, rule, math.sqrt(ansatz.q) / ansatz.sigma * outer.nodes)
        mass = 2 * outer.weights * self._majority(outer, ansatz.teacher_slope * outer.nodes)
        # The rule is made to give the error exactly. At a small y, G is nearly -y times that, which
        # the gap takes away again: so there mass is only moved between right and wrong rows.
        wrong = 1 - right
        moved = mass * (wrong - error) if rule.y < _OFTEN_GIVEN_UP else mass.copy()
        mass += moved * (error - mass @ wrong) / (moved @ wrong)
        return mass, np.logaddexp(-ansatz.y, saved)


@dataclass(frozen=True)
class SmallCommittee(CommitteeNetwork):
    """Three units, by a product rule."""

    hidden: int = 3

    def _plain_rule(self) -> Cubature:
        return cubature.product_rule(3, Scales(1.5, FARTHEST, 0.08), signed=True)

    def _outer_rule(self, ansatz: TreeAnsatz, scales: Scales, resolution: Resolution) -> Cubature:
        most = 1.5 * resolution.product_rows ** (1 / 3)  # nodes on each side
        if scales.size > most:  # narrow clusters can spare the nodes near 0
            width = scales.width * min((scales.size / most) ** 2, 4)
            step = max(scales.step, math.asinh(scales.reach / width) / most)
            scales = Scales(width, scales.reach, step)
        return cubature.product_rule(3, scales, signed=True)

    def _majority(self, outer: Cubature, means: Floats) -> Floats:
        a, b, c = special.ndtr(means).take(_triples(len(means)).members)
        return np.asarray(a * b + (a + b - 2 * a * b) * c)

    def _saved(self, ansatz: TreeAnsatz, rule: Quadrature, means: Floats) -> tuple[Floats, Floats]:
        f, P, V = lifting.factors(ansatz, means, rule.inner_nodes, math.inf, is_product=True)
        _, (i, j), places = _triples(len(means))
        by_pair_and_lowest = (P[i] * V[j] + V[i] * P[j]) @ f.T
        mended = by_pair_and_lowest.take(places).sum(axis=0)
        right = self._majority(rule.outer, means)
        return right, np.log(mended - math.expm1(-ansatz.y) * right + 1e-300)


@dataclass(frozen=True)
class LargeCommittee(CommitteeNetwork):
    """Any number of units, by a sample of their counts, at a cost that hardly grows with K."""

    is_sampled: ClassVar[bool] = True

    def _plain_rule(self) -> Cubature:
        scales = Scales(2 / math.sqrt(self.hidden), FARTHEST, 0.08)

        def importance(lead: Floats) -> Floats:
            return special.expit(2 - lead) * (1 + np.abs(lead) / math.sqrt(self.hidden)) ** 3

        return cubature.majority_sample(
            self.hidden, scales, FINE.sampled_rows // 4, _far, importance
        )

    def _softened(self, ansatz: TreeAnsatz) -> float:
        # The votes of the many units near 0 fluctuate, and that mends small mistakes for free.
        crowd = self.hidden * ansatz.sigma
        free = 2 * ansatz.sigma / math.sqrt(self.hidden) * crowd**2 / (1 + crowd**2)
        return 1 / (1 / ansatz.c + ansatz.sigma**2 + free)

    def _deepest(self, ansatz: TreeAnsatz) -> float:
        """The largest r that counts: beyond it, the fields above -r cost more than y together."""
        x, crowd = ansatz.C * ansatz.p, self.hidden * ansatz.sigma / math.sqrt(2 * math.pi)
        return float(min(math.sqrt(2 * ansatz.y / x), np.cbrt(12 * (ansatz.y + 8) / (crowd * x))))

    def _inner_widths(self, ansatz: TreeAnsatz) -> float:
        sharpness = 1 + ansatz.C * ansatz.p + 0.6 * self.hidden * ansatz.sigma
        return self._deepest(ansatz) * math.sqrt(sharpness)

    def _outer_rule(self, ansatz: TreeAnsatz, scales: Scales, resolution: Resolution) -> Cubature:
        teacher = majority.given_signs(self.hidden, ansatz.teacher_slope)
        wrong = majority.given_signs(self.hidden, -math.sqrt(ansatz.q) / ansatz.sigma)

        def importance(lead: Floats) -> Floats:
            cost = 1 + np.minimum(lead, 0) ** 2 / self.hidden
            return np.asarray(np.sqrt(teacher(lead) * wrong(lead)) * cost)

        # Near the teacher a mistake needs a unit in doubt, which is rare.
        near = 1.5 / ansatz.teacher_slope if ansatz.tau > 0 else scales.reach

        def sway(t: Floats) -> Floats:
            return (
                _far(t) if near >= FARTHEST and ansatz.tau <= 0 else (1 + (t / near) ** 2) ** -1.5
            )

        # Many units near 0 make a row costly, but they average each other.
        crowd = self.hidden * min(near, 1)
        rows = max(resolution.sampled_rows, 1024)
        rows //= 1 if crowd < 12 else 2 if crowd < 50 else 4
        # Narrow clusters need close nodes where two fields tie for the lowest place, and not at 0.
        finer = min(resolution.step / scales.step, 3)
        step = 1.2 * resolution.step / finer ** (1.25 if resolution is FINE else 1.6)
        scales = Scales(scales.width * finer, scales.reach, step)
        if ansatz.y > _OFTEN_GIVEN_UP:
            return cubature.majority_sample(self.hidden, scales, rows, sway, importance)
        # The gap is then nearly even in t, and its small odd part sets the overlap.
        nodes, counts, weights = cubature.majority_sample(
            self.hidden, scales, rows // 2, np.ones_like, np.ones_like
        )
        mirrored = np.roll(counts, len(nodes) // 2, axis=1)
        return Cubature(nodes, np.vstack([counts, mirrored]), np.tile(weights / 2, 2))

    def _majority(self, outer: Cubature, means: Floats) -> Floats:
        return majority.chance(self.hidden, outer.counts, means)

    def _saved(self, ansatz: TreeAnsatz, rule: Quadrature, means: Floats) -> tuple[Floats, Floats]:
        deepest, is_product = self._deepest(ansatz), rule.y > _RARELY_GIVEN_UP
        terms = lifting.factors(ansatz, means, rule.inner_nodes, deepest, is_product=is_product)
        return lifting.saved(ansatz, rule.outer.counts, means, terms)


def committee_network(hidden: int) -> CommitteeNetwork:
    return SmallCommittee() if hidden == 3 else LargeCommittee(hidden)


class _Triples(NamedTuple):
    members: Indices  # (3, rows)
    pairs: Indices  # (2, pairs)
    places: Indices  # (3, rows), in a flat table of pairs by nodes: each member beside the others


@lru_cache(maxsize=16)
def _triples(size: int) -> _Triples:
    members, pairs = cubature.multisets(size, 3)[0].T.copy(), np.array(np.triu_indices(size))
    number = np.zeros((size, size), dtype=np.intp)
    number[*pairs] = np.arange(pairs.shape[1])
    return _Triples(members, pairs, number[members[[1, 0, 0]], members[[2, 2, 1]]] * size + members)


def _far(t: Floats) -> Floats:
    """Where the student leans away, the costliest mistakes have a unit far from 0."""
    return 1 + t**2
