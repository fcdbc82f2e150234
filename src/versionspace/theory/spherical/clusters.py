"""The channel side for two clusters, where label times field is a mixture of four normal laws.

Each pair of a label y and a cluster k has the centre y (k m + b) and the width s. ``examples`` says
what the averages are. The student's overlap is its cosine, in the patterns' metric, with the best
direction: m/(s sqrt S).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from versionspace.model.patterns import Clusters
from versionspace.model.problem import Problem
from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.rows import EDGES, totals
from versionspace.theory.spherical.examples import Columns, Examples, Law, virial_parts
from versionspace.theory.spherical.losses import Nodes, Response
from versionspace.theory.spherical.separability import cluster_kinds


class ClusterExamples(Examples):
    def __init__(
        self, problems: Sequence[Problem], has_intercept: bool, margin: float = 0.0
    ) -> None:
        """``margin`` is the loss's kink: the larger class can sit within 1e-16 of it."""
        clusters = [each.patterns for each in problems if isinstance(each.patterns, Clusters)]
        noises = [each.channel.flip_rate or 0.0 for each in problems]
        kinds = [cluster_kinds(c.positive, n) for c, n in zip(clusters, noises, strict=True)]
        self.y, self.k, _ = kinds[0]
        self.shares = np.array([each[2] for each in kinds])
        self.positive = np.array([each.positive for each in clusters])
        self.distance = np.array([each.separation / 2 for each in clusters])
        # Equal classes have b = 0 by symmetry, also where the loss leaves it free.
        self.fits = has_intercept & (self.positive != 0.5)
        self._kink = margin * np.sign(self.positive - 0.5) * self.fits

    def origin(self, m: Floats, rows: Indices) -> Floats:
        return np.asarray(self._kink[rows])

    def optimal_intercept(self) -> Floats:
        """For a field that is half the log odds, so that m = s^2."""
        return np.where(self.fits, np.log(self.positive / (1 - self.positive)) / 2, 0)

    def fits_intercept(self, rows: Indices) -> Flags:
        return np.asarray(self.fits[rows])

    def jets(self, response: Response, x: Floats, V: Floats, rows: Indices, virial: bool) -> Floats:
        nodes, point, kind, centre, u, normal = self._nodes(response, x, V, rows)
        d, damping, by_V = nodes.d, nodes.damping, nodes.by_V
        s, y, yk = np.exp(x[point, 1]), self.y[kind], (self.y * self.k)[kind]
        odd, even, pushed = normal * u, normal * (u * u - 1), normal * d
        twice = 2 * pushed

        def total(first: Floats, second: Floats) -> Floats:
            return totals(nodes.rows, first, second, len(point))

        # Each with its derivatives by the centre, by ln s and by ln V.
        sums = [
            [total(normal, d), -total(normal, damping), total(even, d), total(normal, by_V)],
            [total(pushed, d), -total(twice, damping), total(even, d * d), total(twice, by_V)],
            [-total(odd, d), total(odd, damping), s * total(even, damping), -total(odd, by_V)],
        ]
        for g, by in virial_parts(nodes, centre[nodes.rows]) if virial else ():
            sums.append([total(normal, g), total(odd, g) / s, total(even, g), total(normal, by)])
        parts = np.array(sums)
        parts[2] /= s
        value, by_centre, by_s, by_v = parts.transpose(1, 0, 2)
        mu, by_m = x[point, 0], yk * s * by_centre
        mean, square, stiffness, *virials = np.stack(
            [value, by_m * np.cosh(mu), by_s + by_m * np.sinh(mu), by_v, y * by_centre], axis=1
        )
        terms = np.array([yk * mean, square, stiffness, y * mean, *virials])
        starts = np.flatnonzero(np.diff(point, prepend=-1))
        found = np.zeros((6, 5, len(x)))
        found[: len(terms)] = np.add.reduceat(
            terms * self.shares[rows[point], kind], starts, axis=2
        )
        return found

    def masses(self, response: Response, x: Floats, V: Floats, rows: Indices) -> Iterator[Law]:
        nodes, point, kind, centre, _, normal = self._nodes(response, x, V, rows)
        at = point[nodes.rows]
        mass = normal * self.shares[rows[at], kind[nodes.rows]]
        yield at, centre[nodes.rows] + nodes.offsets, mass

    def _nodes(
        self, response: Response, x: Floats, V: Floats, rows: Indices
    ) -> tuple[Nodes, Indices, Indices, Floats, Floats, Floats]:
        """One normal law for each point and each kind of example that it has."""
        point, kind = np.nonzero(self.shares[rows])
        s = np.exp(x[point, 1])
        origin, y = self._kink[rows[point]], self.y[kind]
        b = origin + x[point, 3]
        rounding = x[point, 3] - (b - origin)
        signal, centre = y * (self.k[kind] * np.sinh(x[point, 0]) + rounding / s), y * b
        nodes = response.nodes(centre, s[:, None] * (signal[:, None] + 1.1 * EDGES), V[point])
        u = nodes.offsets / s[nodes.rows] - signal[nodes.rows]
        return nodes, point, kind, centre, u, nodes.weights * density(u) / s[nodes.rows]

    def moments(self, rows: Indices) -> Floats:
        means = np.array([self.y * self.k, self.y, self.k]) @ self.shares[rows].T
        means[1:] *= self.fits[rows]
        return np.asarray(means)

    def errors(
        self, m: Floats, b: Floats, depth: Floats, support: Floats, rows: Indices
    ) -> Columns:
        centres = self.y * (self.k * m[:, None] + b[:, None])

        def below(field: Floats) -> Floats:
            return np.asarray((self.shares[rows] * tail(centres - field[:, None])).sum(axis=1))

        positive, (of_positive, of_negative) = self.positive[rows], tail(centres[:, :2].T)
        test_error, train_error = below(np.zeros_like(m)), below(-depth)
        return {
            "error": positive * of_positive + (1 - positive) * of_negative,
            "test_error": test_error,
            "train_error": train_error,
            "gap": test_error - train_error,
            "overlap": (m / self.distance[rows]).clip(-1, 1),
            "support_share": np.minimum(below(support), 1),
            "error_positive": of_positive,
            "error_negative": of_negative,
        }

    def loss_of(self, x: Floats, rows: Indices) -> tuple[Floats, Floats]:
        s, k = np.exp(x[:, 1]), self.k[:2, None]
        shares = np.array([self.positive[rows], 1 - self.positive[rows]])
        b = self._kink[rows] + x[:, 3]
        centres = np.sinh(x[:, 0]) + k * b / s
        error = (shares * tail(centres)).sum(axis=0)
        slopes = -shares * density(centres) / error
        by_m, by_b = slopes.sum(axis=0), (k * slopes).sum(axis=0) / s
        return np.log(error), np.transpose([by_m * np.cosh(x[:, 0]), -by_b * b, 0 * s, by_b])
