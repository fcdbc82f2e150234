"""Gaussian averages E g(mean + spread z) of a bounded function, with derivatives in the mean.

A function is a constant, plus steps, whose averages have a closed form, plus a continuous rest,
which is interpolated once and then integrated on panels.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import SQRT_2PI, density
from versionspace.numerics.quadrature import Feature, graded_edges, panels, sharpest
from versionspace.numerics.roots import NotConverged

_DEGREE = 15
_TOLERANCE = 1e-12
_MOST_PIECES = 2000
_ORDER = 14
_WINDOW = np.linspace(-8.25, 8.25, 6)  # panels that integrate a Gaussian to 1e-14
_HERMITE = np.polynomial.hermite_e.hermegauss(10)
_LEAST_LATTICE = 2.0**-6  # below this spread a table would cost more than it saves
_WIDTHS_A_PIECE = 3.0  # a piece resolves a Gaussian step of a third of its length


class Interpolant:
    """A continuous function as Chebyshev series on pieces, and constant beyond the last."""

    def __init__(self, function: Callable[[Floats], Floats], edges: Floats) -> None:
        """The function may bend at the edges. Other bends are found by halving the pieces."""
        nodes = chebyshev.chebpts1(_DEGREE + 1)
        to_series = np.linalg.inv(chebyshev.chebvander(nodes, _DEGREE))
        lows, highs = edges[:-1], edges[1:]
        starts: list[float] = []
        kept = []
        while lows.size:
            if len(starts) + lows.size > _MOST_PIECES:
                raise NotConverged("the function is too rough to be integrated")
            lengths, middles = highs - lows, (lows + highs) / 2
            series = function(middles[:, None] + lengths[:, None] / 2 * nodes) @ to_series.T
            # The nodes keep clear of the ends, where a narrow rise could hide.
            ends = np.array([-1.0, 1.0]) * np.maximum(1 - 1e-10 / lengths, 0.999)[:, None]
            found = chebyshev.chebval(ends.T, series.T, tensor=False).T
            misfit = np.abs(found - function(middles[:, None] + lengths[:, None] / 2 * ends))
            errors = np.maximum(np.abs(series[:, -2:]), misfit / 10).max(axis=1)
            done = errors * np.minimum(1, 100 * lengths) < _TOLERANCE
            starts += lows[done].tolist()
            kept.append(series[done])
            lows = np.concatenate([lows[~done], middles[~done]])
            highs = np.concatenate([middles[~done], highs[~done]])
        rising = np.argsort(starts)
        self.edges: Floats = np.append(np.array(starts)[rising], edges[-1])
        self.series: Floats = np.concatenate(kept)[rising].T
        self._tables: dict[int, Floats] = {}

    def __call__(self, u: Floats) -> Floats:
        u = np.clip(u, self.edges[0], self.edges[-1])
        piece = self.edges[1:-1].searchsorted(u)
        low, high = self.edges[piece], self.edges[piece + 1]
        x = (2 * u - low - high) / (high - low)
        return np.asarray(chebyshev.chebval(x, self.series[:, piece], tensor=False))

    def averages(self, mean: Floats, spread: float, order: int) -> Floats:
        """The average and its derivatives, for a row of means."""
        if spread > _LEAST_LATTICE:
            return self._on_lattice(mean, spread, order)
        # Within one piece the function is a polynomial, so the Gauss-Hermite rule is exact.
        first, last = self.edges.searchsorted(mean + spread * _WINDOW[[0, -1], None])
        plain, (z, weights) = first == last, _HERMITE
        found = np.empty((order + 1, len(mean)))
        values = self(mean[plain, None] + spread * z)
        found[:, plain] = _moments(values, z, weights / SQRT_2PI, spread, order)
        if not plain.all():
            found[:, ~plain] = self._on_panels(mean[~plain], spread, order)
        return found

    def _on_lattice(self, mean: Floats, spread: float, order: int) -> Floats:
        """A table holds the average for part of the variance. The trapezoid rule adds the rest."""
        level = math.floor(2 * math.log2(spread)) - 1
        own = 2 ** (level / 2)
        step, remaining = 0.58 * own, math.sqrt(spread**2 - own**2)
        count = math.ceil((self.edges[-1] + _WINDOW[-1] * own) / step)
        if level not in self._tables:
            places = np.array_split(step * np.arange(-count, count + 1), count // 200 + 1)
            self._tables[level] = np.hstack([self._on_panels(each, own, 0)[0] for each in places])
        reach = math.ceil(_WINDOW[-1] * remaining / step)
        nearest, around = np.rint(mean / step), np.arange(-reach, reach + 1)
        values = self._tables[level].take(
            nearest.astype(int)[:, None] + (around + count), mode="clip"
        )
        z = ((nearest * step - mean) / remaining)[:, None] + around * (step / remaining)
        return _moments(
            values, z, np.exp(-0.5 * z * z) * (step / remaining / SQRT_2PI), remaining, order
        )

    def _on_panels(self, mean: Floats, spread: float, order: int) -> Floats:
        first, last = self.edges.searchsorted(mean + spread * _WINDOW[[0, -1], None])
        near = self.edges.take(first[:, None] + np.arange((last - first).max()), mode="clip")
        inner = np.clip((near - mean[:, None]) / spread, _WINDOW[0], _WINDOW[-1])
        window = np.broadcast_to(_WINDOW, (len(mean), len(_WINDOW)))
        z, weights = panels(np.sort(np.hstack([window, inner])), _ORDER)
        return _moments(self(mean[:, None] + spread * z), z, weights * density(z), spread, order)


def _moments(values: Floats, z: Floats, mass: Floats, spread: float, order: int) -> Floats:
    """Each row's mean and its derivatives, by the recurrence of Hermite's polynomials."""
    centre = values[:, values.shape[1] // 2]  # taken out, so that the derivatives do not cancel
    terms = (values - centre[:, None]) * mass
    found = [centre + np.einsum("ij->i", terms)]
    before: Floats | float = 0.0
    for n in range(order):
        before, terms = terms, z * terms - n * before if n else z * terms
        found.append(np.einsum("ij->i", terms) / spread ** (n + 1))
    return np.array(found)


class Smoothable:
    """g(u) = base + sum of height Phi((u - place)/width) + rest(u). A width of 0 is a jump."""

    def __init__(
        self,
        base: float,
        steps: Iterable[tuple[float, float, float]],
        rest: Interpolant | None = None,
        bends: Iterable[float] = (),
    ) -> None:
        merged: dict[Feature, float] = {}
        for height, place, width in steps:
            merged[place + 0.0, width] = merged.get((place, width), 0.0) + height
        self.steps = [(height, *feature) for feature, height in merged.items() if height]
        self.heights, self.places, self.widths = np.array(self.steps).reshape(-1, 3).T
        self.base, self.rest, self.bends = base, rest, tuple(bends)

    @classmethod
    def of(
        cls, function: Callable[[Floats], Floats], breaks: Iterable[float], reach: float
    ) -> Smoothable:
        """Any function that is constant beyond +-reach, and jumps nowhere but at the breaks."""
        places = np.array(sorted({place for place in breaks if abs(place) < reach}))
        sides = function(places + 3e-12 * np.array([[-2], [-1], [1], [2]])) if places.size else None
        heights = places if sides is None else np.array([1, -2, 2, -1]) @ sides
        jumps = [(h, b, 0.0) for h, b in zip(heights, places, strict=True) if abs(h) > _TOLERANCE]
        stairs = cls(0.0, jumps)
        marks = [(place, 0.0) for place in (0.0, *places.tolist())]
        edges = graded_edges(-reach, reach, marks, reach / 2)
        rest = Interpolant(lambda u: function(u) - stairs(u), edges)
        # A staircase has no rest. The finer grid shows a bump that the pieces have missed.
        grid = np.linspace(-reach, reach, 4096)
        missed = grid[np.abs(function(grid) - stairs(grid) - rest(grid)) > 1e-8]
        if missed.size:
            rest = Interpolant(lambda u: function(u) - stairs(u), np.union1d(edges, missed[::2]))
        if max(np.ptp(rest.series[0]), np.abs(rest.series[1:]).max()) < _TOLERANCE / 100:
            # Not the series' constant: its rounding would be label noise, felt at large alpha.
            level = float((function(edges) - stairs(edges))[0])
            return cls(level if abs(level) > _TOLERANCE / 100 else 0.0, jumps)
        return cls(0.0, jumps, rest, places.tolist())

    def __call__(self, mean: ArrayLike, spread: float = 0.0) -> Floats:
        """E g(mean + spread z)."""
        return np.asarray(self.derivatives(mean, spread, 0)[0])

    def derivatives(self, mean: ArrayLike, spread: float, order: int) -> Floats:
        """The average, and its first ``order`` derivatives in the mean, along a new first axis.

        That in spread^2 is half the second in the mean. Derivatives need a spread above 0.
        """
        given = np.asarray(mean, dtype=float)
        means = given.ravel()
        found = np.zeros((order + 1, means.size))
        found[0] = self.base
        if len(self.steps) == 1:  # the usual case, in which arrays of steps would treble the time
            height, place, width = self.steps[0]
            rate = 1 / max(math.hypot(width, spread), 1e-150)
            z = (means - place) * rate
            found[0] += height * special.ndtr(z)
            if order:
                found[1] = np.exp(-0.5 * z * z) * (height * rate / SQRT_2PI)
                z *= -rate
            for n in range(1, order):
                found[n + 1] = z * found[n] - (n - 1) * rate * rate * found[n - 1]
        elif self.steps:
            widths = np.maximum(np.hypot(self.widths, spread), 1e-150)
            z = (means - self.places[:, None]) / widths[:, None]
            found[0] += self.heights @ special.ndtr(z)
            before: Floats | float = 0.0
            terms = density(z) if order else z
            for n in range(order):
                found[n + 1] = (self.heights / widths ** (n + 1)) @ terms
                if n + 1 < order:
                    before, terms = terms, -z * terms - n * before
        if self.rest is not None and means.size:
            for start in range(0, means.size, 1024):  # which bounds the memory
                part = means[start : start + 1024]
                found[:, start : start + 1024] += (
                    self.rest.averages(part, spread, order) if spread else self.rest(part)
                )
        return found.reshape(order + 1, *given.shape)

    @cached_property
    def _features(self) -> list[Feature]:
        found = [(place, width) for _, place, width in self.steps]
        if self.rest is not None:
            lengths = np.diff(self.rest.edges)
            middles = self.rest.edges[1:] - lengths / 2
            found += zip(middles.tolist(), (lengths / _WIDTHS_A_PIECE).tolist(), strict=True)
            found += [(place, 0.0) for place in self.bends]
        return sharpest(found)

    def features(self, spread: float = 0.0) -> list[Feature]:
        """The means at which the average changes fast, each with the width of the change."""
        return sharpest((place, math.hypot(width, spread)) for place, width in self._features)


@cache
def logistic_mixture(terms: int = 18) -> tuple[Floats, Floats]:
    """Weights and widths with expit(x) = sum of weight Phi(x/width), to 1e-12.

    A logistic variable is a normal one times twice a Kolmogorov variable (Stefanski 1991). This
    is Gauss's rule for the logarithm of that factor, by the method of Lanczos.
    """
    logs = np.linspace(math.log(0.3), math.log(10), 200)
    n = np.arange(1, 60)[:, None]
    squares = (n * np.exp(logs)) ** 2
    vector = np.sqrt(np.abs(((-1.0) ** n * squares * np.exp(-squares / 2)).sum(axis=0)))
    basis = np.empty((0, len(logs)))
    for _ in range(terms):
        for _ in range(2):
            vector = vector - basis.T @ (basis @ vector)
        basis = np.vstack([basis, vector / np.linalg.norm(vector)])
        vector = logs * basis[-1]
    nodes, axes = np.linalg.eigh((basis * logs) @ basis.T)
    return axes[0] ** 2, np.exp(nodes)
