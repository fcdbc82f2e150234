"""Fixed Gauss-Legendre panels, graded towards an integrand's sharp features."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NotConverged

Feature = tuple[float, float]  # the place and the width of a step, a peak or a bend

_STRETCHES = np.arange(-24, 24.1, 0.3)
_SINH = np.sinh(_STRETCHES)


@cache
def unit_rule(order: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def panels(edges: ArrayLike, order: int) -> tuple[Floats, Floats]:
    """Nodes and weights of one panel between each two edges, along the last axis."""
    bounds = np.asarray(edges, dtype=float)
    nodes, weights = unit_rule(order)
    widths = (bounds[..., 1:] - bounds[..., :-1])[..., None]
    shape = (*bounds.shape[:-1], -1)
    places = bounds[..., :-1, None] + widths * nodes
    return places.reshape(shape), (widths * weights).reshape(shape)


def graded_edges(
    low: float, high: float, features: Iterable[Feature], widest: float, most: int = 20_000
) -> Floats:
    """Edges on [low, high], at most ``widest`` apart, with one at the place of each feature.

    Panels start at a feature's width there, and double away from it. A width of 0 is a kink or a
    jump between smooth parts, which needs the edge and no grading.
    """
    features = list(features)
    graded = [(place, width) for place, width in features if 0 < width < widest]
    edges = [x := low]
    for stop in sorted({high, *(place for place, _ in features if low < place < high)}):
        while x < stop:
            step = widest
            for place, width in graded:
                room = (place - x) / 2 if place > x else x - place
                if room < step and width < step:
                    step = max(room, width)
            x = min(max(x + step, math.nextafter(x, stop)), stop)
            edges.append(x)
            if len(edges) > most:
                raise NotConverged("an integral needs too many panels")
    return np.array(edges if len(edges) > 1 else [low, low])


def graded_rule(
    low: float, high: float, features: Iterable[Feature], widest: float, order: int
) -> tuple[Floats, Floats]:
    """Nodes and weights on the panels of `graded_edges`."""
    return panels(graded_edges(low, high, features, widest), order)


class NodeDensity(NamedTuple):
    """How densely `mapped_trapezoids` lays nodes on some rising intervals.

    There are ``base`` of them in a unit of length, plus count / hypot(width, x - place) for each
    of the ``crowds`` (place, width, count).
    """

    intervals: Sequence[tuple[float, float]]
    base: float
    crowds: Sequence[tuple[float, float, float]]


def mapped_trapezoids(densities: Sequence[NodeDensity], most: int) -> list[tuple[Floats, Floats]]:
    """Trapezoidal rules, for analytic integrands that die away at the ends of each interval.

    They then need a third of the nodes of panels. All rules have the same number of crowds, and
    are laid together, since NumPy's overhead would outweigh the work for one.
    """
    owners = [rule for rule, each in enumerate(densities) for _ in each.intervals]
    ends = np.array([interval for each in densities for interval in each.intervals])
    crowds = np.array([each.crowds for each in densities]).T[..., owners]  # 3, crowds, intervals
    bases = np.array([each.base for each in densities])[owners]

    # A table of each interval's node numbers, fine enough to place a node within 1% of its scale.
    places, widths, counts = crowds[..., None]
    reach = math.asinh((np.abs(ends - places) / widths).max())
    table = (places + widths * _SINH[np.abs(_STRETCHES) < reach + 0.3]).transpose(1, 0, 2)
    table = np.hstack([ends, table.reshape(len(ends), -1)])
    table = np.minimum(np.maximum(table, ends[:, :1]), ends[:, 1:])
    table.sort()
    numbers = bases[:, None] * table + (counts * np.arcsinh((table - places) / widths)).sum(axis=0)
    firsts = np.ceil(numbers[:, 0])
    sizes = np.maximum(np.ceil(numbers[:, -1]) - firsts, 0).astype(int)
    totals = np.bincount(owners, sizes).astype(int)
    if totals.max() > most:
        raise NotConverged("an integral needs too many nodes")

    # Counted on from interval to interval, with a number to spare between, one search serves all.
    starts, spare = sizes.cumsum() - sizes, 2 * np.arange(len(sizes))
    running = np.arange(totals.sum(), dtype=float)
    shifted = numbers + (starts + spare - firsts)[:, None]
    x = np.interp(running + spare.repeat(sizes), shifted.ravel(), table.ravel())
    wanted = running + (firsts - starts).repeat(sizes)
    (places, widths, counts), bases = crowds.repeat(sizes, axis=2), bases.repeat(sizes)
    rates = 1 / widths
    for _ in range(2):  # Halley's method
        z = (x - places) * rates
        fading = 1 / (1 + z * z)
        nearby = counts * rates * np.sqrt(fading)
        slope, bend = bases + nearby.sum(axis=0), -(nearby * fading * z * rates).sum(axis=0)
        step = (wanted - bases * x - (counts * np.arcsinh(z)).sum(axis=0)) / slope
        step /= 1 + step * bend / (2 * slope)
        x += step
    weights, stops = 1 / (slope + bend * step), totals.cumsum().tolist()
    return [(x[a:b], weights[a:b]) for a, b in pairwise([0, *stops])]


def sharpest(features: Iterable[Feature]) -> list[Feature]:
    """The features, less those that the panels of a narrower neighbour resolve anyway."""
    kept: list[Feature] = []
    for place, width in sorted(features, key=lambda feature: feature[1]):
        if not any(
            abs(place - other) <= width and (narrower > 0 or not width) for other, narrower in kept
        ):
            kept.append((place, width))
    return sorted(kept)
