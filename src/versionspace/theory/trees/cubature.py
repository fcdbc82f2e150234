"""Rules for the mean over K independent normals t, of a function that ignores their order.

All units take their t from one table of nodes, so a unit's integrals are done once for each node.
A row of the rule says how many units stand at each node. The last node on either side stands for
every t beyond the reach of the integrand's features. Few units take the product of trapezoidal
rules, summed over multisets. Many take Sobol points: for a parity the order statistics of |t|, of
which the smallest matters most, and for a majority the counts themselves.
"""

import math
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy import special

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density, log_tail

Favour = Callable[[Floats], Floats]

FARTHEST = 6.0  # no normal lies beyond
MOST_ACTIVE = 128  # units within the reach; more would leave the label random
_NEARLY_NORMAL = 200.0  # a binomial with this variance


class Scales(NamedTuple):
    """What a rule must resolve. Its nodes have equal steps in asinh(t/width)."""

    width: float
    reach: float
    step: float

    @property
    def size(self) -> int:
        """The number of positive nodes."""
        return math.ceil(math.asinh(self.reach / self.width) / self.step) + 1

    def trapezoids(self) -> tuple[Floats, Floats]:
        """The positive nodes, and the chance of each for |t|."""
        z = (np.arange(self.size) + 0.5) * self.step
        nodes = self.width * np.sinh(z)
        mass = 2 * density(nodes) * self.width * np.cosh(z) * self.step
        if self.reach < FARTHEST:
            mass[-1] = max(1 - mass[:-1].sum(), 0.0)
        return nodes, mass / mass.sum()


class Cubature(NamedTuple):
    nodes: Floats
    counts: Any  # (rows, nodes), dense or sparse; units beyond the reach may be missing
    weights: Floats


def single_point(units: int) -> Cubature:
    """For an integrand that does not depend on t."""
    return Cubature(np.zeros(1), np.full((1, 1), float(units)), np.ones(1))


def product_rule(units: int, scales: Scales, *, signed: bool) -> Cubature:
    """Its rows are the `multisets`. Unless ``signed``, the integrand is even in each t."""
    nodes, mass = scales.trapezoids()
    if signed:
        nodes, mass = np.append(nodes, -nodes), np.append(mass, mass) / 2
    members, orders, counts = multisets(len(nodes), units)
    return Cubature(nodes, counts, orders * mass[members].prod(axis=1))


@lru_cache(maxsize=32)
def multisets(size: int, units: int) -> "tuple[Indices, Floats, scipy.sparse.csr_array]":
    """Every multiset of nodes, the number of its orders, and its counts."""
    members, run, orders = np.arange(size)[:, None], np.ones(size), np.ones(size)
    for seen in range(2, units + 1):
        row, node = np.nonzero(members[:, -1:] <= np.arange(size))
        run = np.where(node == members[row, -1], run[row] + 1, 1)
        members, orders = np.column_stack([members[row], node]), orders[row] * seen / run
    return members, orders, _counts(members, size)


def parity_sample(units: int, scales: Scales, rows: int) -> Cubature:
    """About ``rows`` rows, a power of 2, for an integrand that is even in each t."""
    active = units * math.erf(scales.reach / math.sqrt(2))
    kept = min(math.ceil(active + 4 * math.sqrt(active) + 3), units, MOST_ACTIVE)
    if kept > 32 and rows > 4096:
        rows //= 4  # the label is nearly random, and the sum over units averages itself
    cells = min(rows // 16, 512)  # of the smallest |t|
    first_reach = min(scales.reach, least_of(units, 1e-8))
    step = math.asinh(first_reach / scales.width) / cells
    size = math.ceil(math.asinh(scales.reach / scales.width) / step - 1e-9)
    nodes = scales.width * np.sinh((np.arange(size + 1) + 0.5) * step)
    # -ln P(|t| > edge) is exponentially distributed, and so are the gaps between its sorted values.
    edges = -math.log(2) - log_tail(scales.width * np.sinh(np.arange(size + 1) * step))
    survival = np.exp(-units * edges[: cells + 1])
    place, gaps = _order_statistics(units - 1, rows)
    first = (place * cells).astype(np.intp)
    levels = (edges[first] + edges[first + 1])[:, None] / 2 + gaps[:, :kept]
    members = np.column_stack([first, edges.searchsorted(levels) - 1])
    members = np.vstack([members, np.full(members.shape[1], size)])
    weights = np.append(-np.diff(survival)[first] * cells / rows, survival[-1])
    return Cubature(nodes, _counts(members, size + 1), weights)


def majority_sample(
    units: int, scales: Scales, rows: int, sway: Favour, importance: Favour
) -> Cubature:
    """``rows`` rows, a power of 2, whose weights undo two preferences.

    One unit is drawn by the ``sway`` of its |t|, and the others' sum of signs by its
    ``importance``. Those are then split into ever narrower ranges of nodes, so that Sobol's first
    and best dimensions decide what matters most. The work hardly grows with K.
    """
    nodes, mass = scales.trapezoids()
    sways = sway(nodes) * (nodes < scales.reach)
    sways += 0.05 * sways @ mass
    points = iter(_sobol(2 * len(nodes) - 1, rows).T)

    others, reach = units - 1, math.ceil(4 * math.sqrt(units))
    ayes = np.arange(max(others // 2 - reach, 0), min(others // 2 + reach, others) + 1)
    chances = special.softmax(-special.gammaln(ayes + 1) - special.gammaln(others - ayes + 1))
    cells = np.outer(chances, np.tile(mass * sways, 2))
    cell, weights = _draw(cells, importance(2.0 * ayes - others)[:, None], next(points))
    drawn, tagged = np.divmod(cell, 2 * len(nodes))

    counts = np.zeros((2, rows, len(nodes)))
    ranges = deque([(0, len(nodes), np.append(ayes[drawn], others - ayes[drawn]))])
    while ranges:
        low, high, inside = ranges.popleft()
        if high == low + 1:
            counts[:, :, low] = inside.reshape(2, rows)
            continue
        shares = np.cumsum((mass * sways**0.5)[low:high])
        cut = low + 1 + int(np.abs(shares[:-1] - shares[-1] / 2).argmin())
        odds = math.log(mass[low:cut].sum() / max(mass[cut:high].sum(), 1e-300))
        near = _binomial(inside, odds, np.append(next(points), next(points)))
        ranges += [(low, cut, near), (cut, high, inside - near)]
    both = np.hstack([*counts])
    both[np.arange(rows), tagged] += 1
    weights *= units / (2 * both @ np.tile(sways, 2))
    return Cubature(np.append(nodes, -nodes), both, weights)


def least_of(units: float, chance: float) -> float:
    """What the least of so many |t| exceeds with this chance."""
    return float(math.sqrt(2) * special.erfinv(-math.expm1(math.log(chance) / units)))


def _counts(members: Indices, size: int) -> "scipy.sparse.csr_array":
    rows, units = members.shape
    entries = np.ones(rows * units), members.flatten(), np.arange(rows + 1) * units
    counts = scipy.sparse.csr_array(entries, shape=(rows, size))
    counts.sum_duplicates()
    return counts


def _draw(chances: Floats, favour: Floats, points: Floats) -> tuple[Indices, Floats]:
    """A cell for each uniform point, by its chance times its favour, and its weight."""
    shares = (chances * favour).ravel() / (chances * favour).sum()
    drawn = shares.cumsum().searchsorted(points)
    # A cell that cannot be missed gets exactly its chance.
    expected, hits = len(points) * shares[drawn], np.bincount(drawn)[drawn]
    return drawn, chances.flat[drawn] / np.where(expected < 2, expected, hits)


def _binomial(trials: Indices, log_odds: float, points: Floats) -> Indices:
    """The binomial quantiles: a table for each number of trials, or Cornish and Fisher's series."""
    sizes, which = np.unique(trials, return_inverse=True)
    chance = special.expit(log_odds)
    if sizes[0] * chance * (1 - chance) > _NEARLY_NORMAL:
        z, mean = special.ndtri(points), trials * chance
        level = mean + z * np.sqrt(mean * (1 - chance)) + (1 - 2 * chance) * (z**2 - 1) / 6
        return np.asarray(np.rint(level), dtype=np.intp)
    half = min(math.ceil(5 * math.sqrt(sizes[-1] * chance * (1 - chance))) + 5, sizes[-1])
    wins = np.rint(sizes * chance).astype(np.intp)[:, None] + np.arange(-half, half + 1)
    logs = wins * log_odds - special.gammaln(wins + 1) - special.gammaln(sizes[:, None] - wins + 1)
    edges = special.softmax(logs, axis=1).cumsum()  # the tables follow each other, 1 apart
    return np.asarray(wins.flat[edges.searchsorted(which + points)])


@lru_cache(maxsize=64)
def _order_statistics(units: int, count: int) -> tuple[Floats, Floats]:
    """A uniform number, and the smallest exponentials of so many in rising order, for each row."""
    ranks = np.arange(min(units, MOST_ACTIVE))
    points = _sobol(len(ranks) + 1, count)
    return points[:, 0].copy(), np.cumsum(-np.log1p(-points[:, 1:]) / (units - ranks), axis=1)


def _sobol(dimensions: int, count: int) -> Floats:
    from scipy.stats import qmc

    return np.asarray(qmc.Sobol(dimensions, rng=0).random(count))
