"""Learning curves of the tree committee machine. They are smooth: S has a single maximum."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev

from versionspace.numerics.arrays import Floats
from versionspace.theory.pointwise import in_batches
from versionspace.theory.records import Curve, Point, Request
from versionspace.theory.spherical import typical
from versionspace.theory.trees import majority
from versionspace.theory.trees.parity_series import Parity
from versionspace.theory.trees.tree import TreeTheory, overlap_at, unit_error_at

_SAMPLED_ROWS, _SAMPLED_ACCURACY = 2**15, 2e-3  # of the error, or of what it lacks to 1/2
_ANGLES = 20
# The nodes that give the entropy and the vote to 3e-8, for narrow, medium and wide fields.
_NODES = {
    3: ((12, 14), (12, 14), (12, 14)),
    5: ((8, 7), (12, 9), (12, 9)),
    7: ((7, 6), (10, 7), (12, 7)),
    9: ((6, 5), (8, 6), (10, 6)),
}


def gibbs(request: Request, alphas: Floats) -> Curve:
    return _curve(request, alphas, vote=False)


def bayes(request: Request, alphas: Floats) -> Curve:
    return _curve(request, alphas, vote=True)


def profile(request: Request, alpha: float, overlaps: Floats) -> list[Point]:
    return _tree(request.machine.units).profile(alpha, overlaps)


class OneUnit(Parity):
    """The perceptron, which is a parity machine too, but has no use for that machine's lam."""

    order = TreeTheory.order


class Committee(TreeTheory):
    """The majority of 3 or more units, from tables of the averages in `majority`."""

    def label_entropy(self, g: Floats) -> Floats:
        angle = math.pi * unit_error_at(g)
        return np.asarray(angle * _entropy_table(int(self.hidden))(angle))

    def alpha(self, g: Floats) -> Floats:
        ratio, angle = _entropy_table(int(self.hidden)), math.pi * unit_error_at(g)
        growth = ratio(angle) + angle * ratio.deriv()(angle)
        return np.asarray(g**2 * np.sin(angle) / (2 * growth))

    def error(self, g: Floats, *, vote: bool) -> Floats:
        hidden, delta = int(self.hidden), unit_error_at(g)
        if vote:
            return np.asarray(np.arctan2(1, g * _vote_table(hidden)(math.pi * delta)) / math.pi)
        return majority.disagreement(hidden, delta)


class SampledCommittee(TreeTheory):
    """More units. Their averages are those of a perceptron with the same Gibbs error, nearly.

    They are exactly so at both ends of the curve, and for K -> infinity. A sample gives the small
    factor that is left.
    """

    def label_entropy(self, g: Floats) -> Floats:
        return np.asarray(self._corrected(g)[0])

    def alpha(self, g: Floats) -> Floats:
        step = 1e-3
        fall = self.label_entropy(g * math.exp(-step)) - self.label_entropy(g * math.exp(step))
        return np.asarray(overlap_at(g) ** 2 * 2 * step / fall)

    def error(self, g: Floats, *, vote: bool) -> Floats:
        if vote:
            return np.asarray(self._corrected(g)[1])
        return majority.disagreement(int(self.hidden), unit_error_at(g))

    def points(self, g: Floats, alphas: Floats, *, vote: bool) -> Iterator[Point]:
        for point in super().points(g, alphas, vote=vote):
            size = min(point.error, 0.5 - point.error)
            yield replace(point, uncertainty=_SAMPLED_ACCURACY * size)

    def _corrected(self, g: Floats) -> Floats:
        factors = 1 + _bumps(int(self.hidden), g) @ _bump_heights(int(self.hidden))
        return np.asarray(_of_perceptron(self.error(g, vote=False)) * factors.T)


class WideCommittee(TreeTheory):
    """K -> infinity. The sum of the votes is normal: a perceptron's field, at overlap 1 - 2 delta.

    Its error falls as 1.249/alpha, twice that of any finite K: the two limits do not commute.
    """

    def label_entropy(self, g: Floats) -> Floats:
        spread = 2 * unit_error_at(g)
        return typical.label_entropy(1 - spread, spread)

    def alpha(self, g: Floats) -> Floats:
        delta = unit_error_at(g)
        growth = 2 / math.pi * typical.information(1 - 2 * delta) / np.sqrt(2 * delta)
        return np.asarray(g**2 * np.sin(math.pi * delta) / growth)

    def error(self, g: Floats, *, vote: bool) -> Floats:
        # The perceptron's g^2 is (1 - 2 delta)/(2 delta), written here without cancellation.
        agreement = np.arctan2(g**2, np.sqrt(1 + 2 * g**2)) / math.pi
        return unit_error_at(np.sqrt(agreement / unit_error_at(g)), vote=vote)


def _tree(hidden: float) -> TreeTheory:
    if math.isinf(hidden):
        return WideCommittee(hidden)
    if hidden > max(_NODES):  # two more units would cost ten times as much
        return SampledCommittee(hidden)
    return OneUnit(1) if hidden == 1 else Committee(hidden)


def _curve(request: Request, alphas: Floats, *, vote: bool) -> Curve:
    tree = _tree(request.machine.units)

    def solve(batch: Floats) -> list[Point]:
        return list(tree.points(tree.solve(batch, 1e-3, (3 + batch) ** 2), batch, vote=vote))

    return Curve(in_batches(solve, alphas))


@cache
def _entropy_table(hidden: int) -> Chebyshev:
    """D/angle."""
    return _table(lambda g, angle: majority.label_entropy(hidden, g, _nodes(hidden, g)[0]) / angle)


@cache
def _vote_table(hidden: int) -> Chebyshev:
    """cot(pi error of the vote)/g."""

    def ratio(g: float, angle: float) -> float:
        return 1 / (g * math.tan(math.pi * majority.vote_error(hidden, g, _nodes(hidden, g)[1])))

    return _table(ratio)


@cache
def _bump_heights(hidden: int) -> Floats:
    """The `_bumps` that best fit D and the error of the vote, over the perceptron's, less 1."""
    gs = np.exp(np.arange(-0.5, math.log(hidden) + 3, 0.25))
    samples = np.array([majority.sampled_averages(hidden, g, _SAMPLED_ROWS) for g in gs.tolist()])
    excess = samples[:, 1:] / _of_perceptron(samples[:, 0]).T - 1
    return np.asarray(np.linalg.lstsq(_bumps(hidden, gs), excess)[0], dtype=float)


def _bumps(hidden: int, g: Floats) -> Floats:
    """Smooth enough to average out a sample's noise, up to where one unit at a time is in doubt."""
    x = g[:, None] / np.geomspace(1, hidden, math.ceil(math.log(hidden)) + 1)
    return np.asarray(x**4 / (1 + x**2) ** 2.5)


def _of_perceptron(error: Floats) -> Floats:
    """D and the error of the vote, for the perceptron whose Gibbs student has this error."""
    q, spread = np.cos(math.pi * error), 2 * np.sin(math.pi / 2 * error) ** 2
    return np.array([typical.label_entropy(q, spread), np.arctan2(spread**0.5, q**0.5) / math.pi])


def _table(function: Callable[[float, float], float]) -> Chebyshev:
    """A polynomial in the angle arccos(q), for what is smooth and of order 1 from q = 0 to 1."""
    angles = math.pi / 4 * (1 + np.polynomial.chebyshev.chebpts1(_ANGLES))
    values = [*map(function, np.sqrt(np.cos(angles) / 2) / np.sin(angles / 2), angles)]
    return Chebyshev.fit(angles, values, _ANGLES - 1, domain=[0, math.pi / 2])


def _nodes(hidden: int, g: float) -> tuple[int, int]:
    narrow, medium, wide = _NODES[hidden]
    return narrow if g < 1.2 else medium if g < 2.5 else wide
