"""A covariance at a finite size N."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import eigh_tridiagonal

from versionspace.model.patterns import Correlated
from versionspace.numerics.arrays import Floats

MOST_AXES = 4096  # the eigenvectors of ar1 then take 130 MB


@dataclass(frozen=True, eq=False)
class Covariance:
    """C = Q diag(``scales``)^2 Q', acting along the last axis of an array.

    Q repeats the block ``axes``, whose columns are eigenvectors. Without it Q is the identity.
    ``signal`` is the typical size of a teacher or a centre along each eigenvector, up to a factor.
    """

    scales: Floats
    signal: Floats
    axes: Floats | None = None

    def along_axes(self, vectors: Floats) -> Floats:
        """Components along the eigenvectors."""
        return vectors if self.axes is None else _in_blocks(vectors, self.axes)

    def from_axes(self, components: Floats) -> Floats:
        return components if self.axes is None else _in_blocks(components, self.axes.T)

    def colour(self, white: Floats) -> Floats:
        """Patterns with this covariance, from patterns with independent entries of variance 1."""
        return self.from_axes(white * self.scales)

    def white_patterns(self, patterns: Floats) -> Floats:
        """The inverse of `colour`."""
        return self.along_axes(patterns) / self.scales

    def white_weights(self, weights: Floats) -> Floats:
        """The weights that give the same fields on the white patterns."""
        return self.along_axes(weights) * self.scales

    def weights_from_white(self, white: Floats) -> Floats:
        """The inverse of `white_weights`."""
        return self.from_axes(white / self.scales)


def covariance_of(patterns: Correlated, dimension: int) -> Covariance:
    """The covariance itself, or at a size that has no such matrix a diagonal one like it."""
    values, axes = quantiles(patterns, dimension), None
    if patterns.correlation is not None and dimension <= MOST_AXES:
        values, axes = _ar1(patterns.correlation, dimension)
    elif patterns.matrix is not None and dimension % len(patterns.matrix) == 0:
        values, axes = patterns.eigensystem
    scales = np.sqrt(np.resize(values / values.mean(), dimension))
    return Covariance(scales, scales ** (patterns.alignment or 0.0), axes)


def quantiles(patterns: Correlated, count: int) -> Floats:
    """So many eigenvalues, each as often as its share comes to."""
    places = (np.arange(count) + 0.5) / count
    if (spectrum := patterns.spectrum()) is None:
        return patterns.ar1_at(math.pi * places)
    return np.asarray(spectrum[0][np.searchsorted(np.cumsum(spectrum[1])[:-1], places)])


@lru_cache(maxsize=2)
def _ar1(r: float, dimension: int) -> tuple[Floats, Floats]:
    """Eigenvalues and eigenvectors of C_ij = r^|i - j|, from its inverse, which is tridiagonal."""
    diagonal = np.full(dimension, 1 + r * r)
    diagonal[0] -= r * r
    diagonal[-1] -= r * r
    inverses, axes = eigh_tridiagonal(diagonal, np.full(dimension - 1, -r))
    return np.asarray((1 - r * r) / inverses, dtype=float), np.asarray(axes, dtype=float)


def _in_blocks(vectors: Floats, block: Floats) -> Floats:
    return (vectors.reshape(-1, len(block)) @ block).reshape(vectors.shape)
