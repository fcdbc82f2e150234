"""A tree's worst students in replica symmetry, which serves where there are very few examples.

Each field equals its shared part t. A student mends the mistakes that lie within a distance a, and
can afford to if alpha E[d^2; wrong, d < a] = 1 - R^2. That is Engel & Fink 1993, eq 28, with the
tree's distance d. In the version space a is infinite. Like every ansatz it gives an upper bound.
"""

import math
from functools import lru_cache

import numpy as np
import scipy

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.roots import NotConverged, rising_root
from versionspace.theory.trees.cubature import Cubature
from versionspace.theory.trees.worst.examples import Network

_WIDEST_SEARCH = 1.5  # in tau, from the worst consistent student's


@lru_cache(maxsize=1024)
def consistent_tau(network: Network, alpha: float) -> float:
    """tau of the worst consistent student, where its error is above 1/2."""
    outer, order, squares = _sorted_rule(network)

    def excess(depth: float) -> float:
        wrong = network.mistakes(outer, network.away * depth)[order]
        return math.log(alpha * (wrong @ squares) * math.cosh(depth) ** 2)

    start = math.log(2 / math.sqrt(alpha * (outer.weights[order] @ squares)))
    return network.away * rising_root(excess, start, 0.0, 40.0, xtol=1e-7)


def largest_gap(network: Network, alpha: float) -> tuple[float, float]:
    """tau and the training error of the student with the largest gap, for alpha up to 2."""
    outer, order, squares = _sorted_rule(network)

    def train_error(depth: float) -> float:
        wrong = network.mistakes(outer, network.away * depth)[order]
        effort, affordable = np.cumsum(wrong * squares), 1 / (alpha * math.cosh(depth) ** 2)
        return float(wrong.sum() - np.interp(affordable, effort, np.cumsum(wrong)))

    edge = abs(consistent_tau(network, alpha))
    found = scipy.optimize.minimize_scalar(
        lambda depth: train_error(depth) - network.error(network.away * depth),
        bounds=(edge, edge + _WIDEST_SEARCH),
        options={"xatol": 1e-3},
    )
    if found.x > edge + 0.99 * _WIDEST_SEARCH:
        raise NotConverged("the search ran to the edge of its range")
    if -found.fun < network.error(network.away * edge):
        return network.away * edge, 0.0
    tau = network.away * float(found.x)
    return tau, found.fun + network.error(tau)


@lru_cache(maxsize=4)
def _sorted_rule(network: Network) -> tuple[Cubature, Indices, Floats]:
    """A rule, the order of its rows by distance, and d^2 in that order."""
    outer = network.plain_rule()
    distances = network.distances(outer)
    order = np.argsort(distances)
    return outer, order, distances[order] ** 2
