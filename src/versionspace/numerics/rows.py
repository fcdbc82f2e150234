"""Quadrature for many problems at once, each on its own row of edges.

An array of nodes has one column a panel, and comes with the row to which each panel belongs.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import SQRT_2PI, tail
from versionspace.numerics.quadrature import graded_edges, unit_rule
from versionspace.numerics.roots import bracketed_roots
from versionspace.numerics.smoothing import Smoothable

ORDER = 12
EDGES = np.array([-8.6, -5.7, -2.8, 0, 2.8, 5.7, 8.6])  # of a normal law, in standard deviations


def row_panels(
    edges: Floats, corners: Floats | None = None, order: int = ORDER
) -> tuple[Indices, Indices, Floats, Floats]:
    """Panels that span each row of edges, and also end at the corners within.

    Each has its row, the number of corners to its left, its nodes and their weights.
    """
    rows, slots, starts, widths = row_spans(edges, edges[:, :0] if corners is None else corners)
    nodes, weights = unit_rule(order)
    return rows, slots, starts + widths * nodes[:, None], widths * weights[:, None]


def row_spans(edges: Floats, corners: Floats) -> tuple[Indices, Indices, Floats, Floats]:
    """The same, with each panel's start and width in place of its nodes and weights."""
    both = np.hstack([edges, corners])
    passed = np.cumsum(np.argsort(both, axis=1) >= edges.shape[1], axis=1)
    both = np.sort(both, axis=1).clip(edges.min(axis=1)[:, None], edges.max(axis=1)[:, None])
    widths = np.diff(both)
    inside = widths > 0
    return np.nonzero(inside)[0], passed[:, :-1][inside], both[:, :-1][inside], widths[inside]


def totals(rows: Indices, first: Floats, second: Floats, count: int) -> Floats:
    """For each point, the sum of the products over its panels."""
    return np.bincount(rows, np.einsum("ij,ij->j", first, second), count).astype(float)


def sign_changes(functions: Callable[[Floats, Indices], Floats], edges: Floats) -> Floats:
    """For each row of edges, the places between them at which any of the functions changes sign."""
    at, _, t, _ = row_panels(edges, order=8)
    t, at = t.T.ravel(), at.repeat(len(t))
    values = np.sign(functions(t, at))
    kinds, nodes = np.nonzero(values)
    changes = np.diff(values[kinds, nodes]) * (np.diff(at[nodes]) == 0) * (np.diff(kinds) == 0)
    brackets = np.flatnonzero(changes)
    brackets = brackets[np.argsort(nodes[brackets], kind="stable")]
    owners = at[nodes[brackets]]

    def chosen(t: Floats, at: Floats, kind: Floats) -> Floats:
        return np.asarray(functions(t, at.astype(int))[kind.astype(int), range(len(t))])

    low, high = t[nodes[brackets]], t[nodes[brackets + 1]]
    roots = bracketed_roots(chosen, low, high, owners.astype(float), kinds[brackets].astype(float))
    places = np.arange(len(owners)) - owners.searchsorted(owners)
    found = np.full((len(edges), places.max(initial=0) + 1), math.inf)
    found[owners, places] = np.where(np.isnan(roots), low, roots)
    return found


class Smoothed:
    """E g(r t + spread z) on panels in t, where each point has its own r and spread."""

    def __init__(self, g: Smoothable) -> None:
        self.g = g
        groups = {place: g.widths[g.places == place] for place in g.places.tolist()}
        self._steps = [(place, widths.min(), widths.max()) for place, widths in groups.items()]

    def edges(self, r: Floats, spread: Floats) -> Floats:
        """For each point, edges in t that follow the normal density and every step of g."""
        size = np.maximum(np.abs(r), 1e-30)
        r = np.copysign(size, r)
        if self.g.rest is not None:
            lists = [
                self._own_edges(*each) for each in zip(r.tolist(), spread.tolist(), strict=True)
            ]
            longest = max(map(len, lists))
            return np.array([each[np.minimum(range(longest), len(each) - 1)] for each in lists])
        found = [np.zeros((len(r), 1)) + EDGES]
        for place, least, most in self._steps:
            narrow = np.hypot(least, spread)[:, None]
            offsets = narrow * EDGES
            if most > least:  # a mixture of widths has far tails
                wide = np.hypot(most, spread)[:, None]
                count = math.ceil(math.log2(np.nanmax(wide / narrow, initial=1)))
                widths = narrow * 2.0 ** np.arange(count)
                far = np.where(widths < 0.8 * wide, 2 * EDGES[-1] * widths, 0)
                offsets = np.hstack([offsets, far, -far])
            found.append(np.where(narrow < size[:, None], (place + offsets) / r[:, None], 0))
        return np.hstack(found).clip(EDGES[0], EDGES[-1])

    def support(self, r: Floats, spread: Floats) -> Floats:
        """The edges, less those below the lowest step if g is 0 there."""
        edges, g = self.edges(r, spread), self.g
        if g.base or g.rest is not None or not g.steps:
            return edges
        lowest = g.places.min() + EDGES[0] * np.hypot(g.widths.max(), spread)
        return np.maximum(edges, np.where(r > 0.1, lowest / np.maximum(r, 0.1), -np.inf)[:, None])

    def _own_edges(self, r: float, spread: float) -> Floats:
        features = [(at / r, 2.5 * w / abs(r)) for at, w in self.g.features(spread) if w < abs(r)]
        return graded_edges(EDGES[0], EDGES[-1], features, EDGES[-1] / 3)

    def derivatives(self, means: Floats, spread: Floats, rows: Indices, order: int) -> Floats:
        """The average and its derivatives in the mean, for columns that belong to rising rows."""
        found = np.zeros((order + 1, *means.shape))
        if self.g.rest is not None:
            starts = np.flatnonzero(np.diff(rows, prepend=-1, append=-1))
            for start, stop in itertools.pairwise(starts):
                part = means[..., start:stop]
                found[..., start:stop] = self.g.derivatives(part, spread[rows[start]], order)
            return found
        found[0] = self.g.base
        for height, place, own in self.g.steps:
            rate = 1 / np.hypot(own, spread)[rows]
            z = (place - means) * rate
            found[0] += height * tail(z)
            before: Floats | float = 0.0
            term = np.exp(np.maximum(-0.5 * z * z, -300)) if order else z
            for n in range(order):  # by the recurrence of Hermite's polynomials
                found[n + 1] += term * (height / SQRT_2PI * rate ** (n + 1))
                if n + 1 < order:
                    before, term = term, z * term - n * before if n else z * term
        return found
