"""The spectral side of the rules' equations: all that the theory knows of the patterns.

The covariance has eigenvalues o, which take the shares a of the directions and carry the signal t.
Write <f> = sum a f(o) and [f] = sum t f(o). For a teacher, [1] is the visible share of its
field's variance. For clusters it is S, the square of half their separation.

Random features are replaced by Gaussian patterns with the same covariance (Gerace et al. 2020),
which holds as the teacher's dimension grows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from versionspace.model.channels import REACH
from versionspace.model.patterns import (
    Clusters,
    Correlated,
    GaussianPatterns,
    Patterns,
    RandomFeatures,
)
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import panels
from versionspace.numerics.roots import NotConverged

# The eigenvalues of ar1 and of random features change fastest near the angle 0.
_ANGLES, _ANGLE_SHARES = panels(np.array([0, *2.0 ** np.arange(-30, 0), 0.75, 1]), 12)
_ANGLES = math.pi * _ANGLES

# Every f has its poles at negative o, so in ln o it is a polynomial to 1e-13 over this span.
_SPAN, _NODES = 2.0, chebyshev.chebpts1(18)
_TO_NODES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))


@dataclass(frozen=True, eq=False)
class Spectrum:
    eigenvalues: Floats
    shares: Floats
    signal: Floats
    hidden: float = 0.0  # 1 - [1] for a teacher, with its own digits; 0 for clusters
    rank: float = 1.0  # <1>: below 1 only for linear features that outnumber the inputs

    @cached_property
    def short(self) -> Floats:
        """Rows o, a and t of a short list with the same averages."""
        return _shortened(self.eigenvalues, self.shares, self.signal)

    @cached_property
    def prior(self) -> Floats:
        """The same for the signal per direction, t/a, in place of o."""
        if not (carries := self.signal > 0).any():
            return np.array([[1.0], [0.0], [0.0]])
        shares, signal = self.shares[carries], self.signal[carries]
        return _shortened(signal / shares, shares, signal)


class Sums(NamedTuple):
    """With G = o/(L + K o) and g = G/<G>, one entry a point."""

    G: Floats  # <G>
    signal: Floats  # [g]
    noise: Floats  # <g^2>
    skew: Floats  # [g^2], less [g]^2 for a teacher: the signal that misses its direction
    norm_noise: Floats  # <g^2/o>
    norm_signal: Floats  # [g^2/o]


class Spectra:
    """The spectra of many points. With ``prior``, o stands for the signal per direction, t/a."""

    def __init__(self, patterns: Sequence[Patterns], *, prior: bool = False) -> None:
        distinct = {id(each): each for each in patterns}
        places = {key: place for place, key in enumerate(distinct)}
        spectra = [spectrum_of(each) for each in distinct.values()]
        lists = [each.prior if prior else each.short for each in spectra]
        self._table = np.zeros((3, len(lists), max(each.shape[1] for each in lists)))
        self._table[0] = 1
        for place, each in enumerate(lists):
            self._table[:, place, : each.shape[1]] = each
        self.places: Indices = np.array([places[id(each)] for each in patterns])
        self.hidden: Floats = np.array([each.hidden for each in spectra])[self.places]
        self.rank: Floats = np.array([each.rank for each in spectra])[self.places]
        self.has_teacher = not isinstance(patterns[0], Clusters)

    def rows(self, rows: Indices) -> Floats:
        """o, a and t, each with one row a point."""
        return self._table[:, self.places[rows]]

    def sums(self, L: Floats, K: Floats, rows: Indices) -> tuple[Sums, Sums]:
        """The sums, and their derivatives by eta, where d eta = <G> (dK - K d ln L).

        For <G> that is the derivative of ln(L <G>).
        """
        o, a, t = self.rows(rows)
        g = o / (L[:, None] + K[:, None] * o)
        G = _dot(a, g)
        g /= G[:, None]
        signal, noise = _dot(t, g), _dot(a, g * g)
        dg = g * (noise[:, None] - g)
        d_signal = _dot(t, dg)
        # As a sum of squares, the skew keeps its digits while the student nears the teacher.
        off = g - signal[:, None] if self.has_teacher else g
        missed = self.hidden[rows] * signal**2
        u, du = g * g / o, 2 * g * dg / o
        values = Sums(G, signal, noise, _dot(t, off * off) + missed, _dot(a, u), _dot(t, u))
        d_noise, d_skew = 2 * _dot(a, g * dg), 2 * _dot(t, off * dg)
        return values, Sums(-noise, d_signal, d_noise, d_skew, _dot(a, du), _dot(t, du))


def spectrum_of(patterns: Patterns) -> Spectrum:
    if isinstance(patterns, RandomFeatures):
        return _features(patterns.width, linear_share(patterns))
    return _correlated(patterns if isinstance(patterns, Correlated) else GaussianPatterns())


def linear_share(features: RandomFeatures) -> float:
    """(E u f(u))^2 over the variance of the activation f, for a standard normal u."""
    if isinstance(features.activation, str):
        return _named_share(features.activation)
    return _linear_share(features)


@lru_cache(maxsize=8)
def _named_share(activation: str) -> float:
    return _linear_share(RandomFeatures(activation=activation))


def _linear_share(features: RandomFeatures) -> float:
    """Lobatto's panels are halved until they settle. Their ends are nodes, so no jump can hide."""
    legendre = np.polynomial.Legendre.basis(10)
    nodes = np.array([-1, *legendre.deriv().roots(), 1])
    weights = 2 / (110 * legendre(nodes) ** 2)

    def sampled(middles: Floats, half: float) -> Floats:
        u = middles[:, None] + half * nodes
        return np.array([u, features.activate(u), half * weights * density(u)])

    def moments(samples: Floats) -> Floats:
        u, f, mass = samples
        f = (f - centre) / scale
        return np.array([_dot(mass, f), _dot(mass, u * f), _dot(mass, f * f)])

    half, total = 0.25, np.zeros(3)
    middles = np.arange(half - REACH, REACH, 2 * half)
    _, f, mass = first = sampled(middles, half)
    centre = (mass * f).sum()
    scale = math.sqrt((mass * (f - centre) ** 2).sum()) or 1.0
    whole = moments(first)
    while middles.size:
        if middles.size > 20_000:
            raise NotConverged("the activation is too rough to be averaged")
        half /= 2
        middles = np.stack([middles - half, middles + half], axis=1).ravel()
        halves = moments(sampled(middles, half))
        both = halves[:, ::2] + halves[:, 1::2]
        settled = np.abs(both - whole).max(axis=0) < 1e-14 + 1e-11 * half
        total += both[:, settled].sum(axis=1)
        middles, whole = middles[~settled.repeat(2)], halves[:, ~settled.repeat(2)]
    mean, slope, square = total.tolist()
    share = slope**2 / (square - mean**2) if slope else 0.0
    return 1.0 if share > 1 - 1e-12 else share if share > 1e-24 else 0.0


@lru_cache(maxsize=256)
def _features(width: float, c: float) -> Spectrum:
    """F F' has Marchenko and Pastur's eigenvalues e, and the features have c e + 1 - c."""
    root = math.sqrt(width)
    e = (1 - root) ** 2 + 4 * root * np.sin(_ANGLES / 2) ** 2
    a = 2 * np.sin(_ANGLES) ** 2 * _ANGLE_SHARES / e
    o = c * e + (1 - c)
    t = width * c * a * e / o
    hidden = max(1 - width, 0) + width * (1 - c) * float((a / o).sum())
    if width > 1 and c < 1:
        o, a, t = np.append(o, 1 - c), np.append(a, 1 - 1 / width), np.append(t, 0.0)
    return Spectrum(o, a, t, min(hidden, 1.0), min(1 / width, 1.0) if c == 1 else 1.0)


@lru_cache(maxsize=256)
def _correlated(patterns: Correlated) -> Spectrum:
    o, a = patterns.spectrum() or (patterns.ar1_at(_ANGLES), _ANGLE_SHARES)
    alignment = patterns.alignment or 0.0
    if isinstance(patterns, Clusters):
        t, total, hidden = a * o ** (alignment - 1), patterns.separation**2 / 4, 0.0
    else:
        total = patterns.weights_per_input or 1.0
        t, hidden = a * o ** (alignment + 1), 1 - total
    return Spectrum(o, a, total * (t / t.sum()), hidden)


def _shortened(values: Floats, *weights: Floats) -> Floats:
    """Each value hands its weights to Chebyshev's nodes in ln(value), by interpolation."""
    logs = np.log(values)
    low, extent = logs.min(), max(float(np.ptp(logs)), 1e-9)
    count = math.ceil(extent / _SPAN)
    if len(values) <= count * len(_NODES):
        return np.array([values, *weights])
    place = (logs - low) * (count / extent)
    piece = np.minimum(place.astype(int), count - 1)
    basis = np.cos(np.arccos(np.minimum(2 * (place - piece) - 1, 1))[:, None] * range(len(_NODES)))
    used = np.unique(piece)
    is_inside = piece == used[:, None]
    nodes = np.exp(low + (used[:, None] + (_NODES + 1) / 2) * (extent / count))
    handed = [(is_inside * each) @ basis @ _TO_NODES for each in weights]
    return np.array([each.ravel() for each in (nodes, *handed)])


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))
