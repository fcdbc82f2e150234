"""Parisi's recursion at zero temperature, with exact first and second derivatives.

    f_k(h) = -min(h^2, a^2) [h < 0] / 2
    f_i(h) = log E exp(c_i f_(i+1)(h + sqrt(dq_i) z)) / c_i

For one step, c_0 f_0 is the logarithm in Engel & Fink's eqs 35 and 45. Gradients travel down with
the values. Hessians are only ever needed summed against weights, which travel back up.

Each f_i is zero at large fields, a parabola at negative ones and a plateau beyond a kink. It
departs from these closed forms only in two windows, about zero and about the kink. Keeping to
them makes the cost independent of how narrow the steps are.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.quadrature import Feature, NodeDensity, mapped_trapezoids
from versionspace.theory.spherical.rsb.ansatz import Ansatz, Parabolas
from versionspace.theory.spherical.rsb.top_step import top_step

REACH = 7.7  # standard deviations, beyond which a Gaussian's tail is below 1e-14
# Nodes in a Gaussian's standard deviation, and in each e-fold of the distance from a feature.
# They give 1e-13, as 12 nodes a panel do.
_DENSITY, _CROWD = 1.15, 3.0
_MOST_NODES = 1200

Interval = tuple[float, float]


class Shape(NamedTuple):
    """Where the potential at one level needs numerical work."""

    kink: float
    windows: list[Interval]
    features: list[Feature]  # the width is the distance to the nearest complex singularity


class _Convolution(NamedTuple):
    """What a step keeps for its Hessian. Matrices have a row a field and a column a node above.

    With v and w the places of its dq and c, the integrand's logarithm has the gradient c u + s e_v.
    Here u is that of f_(level+1), plus f_(level+1) e_w, and s = (z^2 - 1) / 2 at the Gaussian's z.
    """

    kernel: Floats
    totals: Floats  # of its rows, which are left unnormalized to spare passes over it
    weighted: Floats  # the kernel times s
    twice_weighted: Floats  # the sums of the kernel's rows, times s^2
    u: Floats  # one row a node


class _Potential(NamedTuple):
    """f at one level's fields: a plateau, a parabola, and log(Z)/c ``inside`` the windows.

    No potential depends on tau. In ``u`` and ``slopes`` its column holds ones, which sum the rest.
    """

    fields: Floats
    values: Floats
    gradients: Floats  # one row a field
    plateau: slice
    parabola: slice
    inside: slice | Indices
    slopes: Floats  # the gradients of log(Z)/c with the divisor held
    step: _Convolution | Floats  # at the top, the Hessian of log Z


class Recursion:
    """Call `lowest_potential`, and then `summed_hessian` of it."""

    def __init__(self, ansatz: Ansatz, order: int) -> None:
        self.ansatz, self.order = ansatz, order
        self.parabolas = Parabolas(ansatz)
        self.shapes = _shapes(ansatz, self.parabolas.offset.tolist())
        self._potentials: list[_Potential] = []
        self._top_places = slice(0, ansatz.size - 1, ansatz.steps)  # of a, dq and c

    def lowest_potential(self, h: Floats) -> tuple[Floats, Floats]:
        """f_0 at rising fields h, and its gradients, one row a field."""
        rules = [(h, h), *self._rules_above(h)]
        above, weights = None, h
        self._potentials = []
        for level in reversed(range(self.ansatz.steps)):
            above = self._potential(level, rules[level][0], above, weights)
            weights = rules[level][1]
            self._potentials.insert(0, above)
        lowest = self._potentials[0]
        lowest.gradients[:, -1] = 0
        return lowest.values, lowest.gradients

    def summed_hessian(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The Hessian of ``weights`` @ f_0 without the parabolas, and the weights of those."""
        ansatz, size = self.ansatz, self.ansatz.size
        hessian, crossed = np.zeros((2, size, size))  # the latter is mirrored
        of_inverse_D, of_offset = np.zeros((2, ansatz.steps))
        for level, f in enumerate(self._potentials):
            c, (v, w) = ansatz.c[level], ansatz.places(level)
            if f.plateau.stop:
                hessian[0, 0] -= ansatz.a**2 / 2 * weights[f.plateau].sum()
            if f.parabola.stop > f.parabola.start:
                of_inverse_D[level] = -(weights[f.parabola] @ f.fields[f.parabola] ** 2) / 2
                of_offset[level] = -weights[f.parabola].sum() / 2
            shares = weights[f.inside]
            slopes, value = shares.dot(f.slopes), shares.dot(f.values[f.inside])
            crossed[w, v] -= slopes[v]
            if not isinstance(f.step, _Convolution):
                hessian[self._top_places, self._top_places] += f.step @ (shares / c)
                crossed[w, 0] -= slopes[0]
                hessian[w, w] += value - 2 * slopes[w]
                break
            kernel, totals, weighted, twice_weighted, u = f.step
            rows = shares / totals
            weights = rows.dot(kernel)
            hessian += c * ((u.T * weights).dot(u) - (f.slopes.T * shares).dot(f.slopes))
            crossed[v] += rows.dot(weighted).dot(u)
            hessian[v, v] += (rows.dot(twice_weighted) - slopes[-1] / 2) / c - slopes[v]
            hessian[w, w] += value - slopes[w]
        hessian += crossed + crossed.T
        hessian[-1] = hessian[:, -1] = 0
        return hessian, of_inverse_D, of_offset

    def _potential(
        self, level: int, h: Floats, above: _Potential | None, weights_above: Floats
    ) -> _Potential:
        ansatz, parabolas = self.ansatz, self.parabolas
        c, w = ansatz.c[level], ansatz.places(level)[1]
        bounds = h.searchsorted(self.shapes[level].windows).tolist()
        plateau, parabola = slice(0, bounds[0][0]), slice(bounds[0][1], bounds[-1][0])
        inside: slice | Indices = slice(bounds[0][0], bounds[-1][1])
        values, gradients = np.zeros(len(h)), np.zeros((len(h), ansatz.size))
        if plateau.stop:
            values[plateau] = gradients[plateau, 0] = -(ansatz.a**2) / 2
        if parabola.stop > parabola.start:
            inside = np.concatenate([np.arange(*pair) for pair in bounds])
            depths = h[parabola] ** 2 / (2 * parabolas.D[level])
            values[parabola] = -depths - parabolas.offset[level] / 2
            gradients[parabola] = depths[:, None] * parabolas.log_D_gradient[level]
            gradients[parabola] -= parabolas.offset_gradient[level] / 2

        step: _Convolution | Floats
        if above is None:
            log_z, own, step = top_step(h[inside], ansatz.a, ansatz.dq[level], c)
            slopes = np.zeros((len(log_z), ansatz.size))
            slopes[:, self._top_places] = own.T / c
        else:
            log_z, slopes, step = self._convolved(level, h[inside], above, weights_above)
        values[inside] = log_z / c
        gradients[inside] = slopes
        gradients[inside, w] -= values[inside]
        return _Potential(h, values, gradients, plateau, parabola, inside, slopes, step)

    def _convolved(
        self, level: int, h: Floats, above: _Potential, weights: Floats
    ) -> tuple[Floats, Floats, _Convolution]:
        """log E exp(c f_(level+1)(h + sqrt(dq) z)), and the ``slopes`` of `_Potential`."""
        c, (v, w) = self.ansatz.c[level], self.ansatz.places(level)
        scale = 1 / math.sqrt(2 * self.ansatz.dq[level])
        s = np.subtract.outer(scale * h, scale * above.fields)
        s *= s
        s -= 0.5
        kernel = c * above.values + np.log(weights * (scale / math.sqrt(math.pi * math.e))) - s
        largest = kernel.max(axis=1)
        kernel -= largest[:, None]
        np.exp(np.maximum(kernel, -200, out=kernel), out=kernel)  # subnormal numbers are slow

        u = above.gradients
        u[:, w], u[:, -1] = above.values, 1
        slopes = kernel.dot(u)
        totals = slopes[:, -1].copy()
        weighted = kernel * s
        slopes[:, v] = weighted.dot(u[:, -1]) / c
        slopes /= totals[:, None]
        step = _Convolution(kernel, totals, weighted, np.vecdot(weighted, s), u)
        return largest + np.log(totals), slopes, step

    def _rules_above(self, h: Floats) -> list[tuple[Floats, Floats]]:
        """Nodes and weights for each level but the lowest, whose fields are h."""
        densities, reached = [], [(float(h[0]), float(h[-1]))]
        for level in range(self.ansatz.steps - 1):
            overlaps = (
                (max(low, start), min(high, stop))
                for low, high in reached
                for start, stop in self.shapes[level].windows
            )
            densities.append(self._density_above(level, [(a, b) for a, b in overlaps if a <= b]))
            reached = [*densities[-1].intervals]
        return mapped_trapezoids(densities, _MOST_NODES) if densities else []

    def _density_above(self, level: int, spans: list[Interval]) -> NodeDensity:
        """Of the nodes that the step from this level needs, for its fields within the spans."""
        width = math.sqrt(self.ansatz.dq[level])
        # On the parabola, a step draws the field towards zero and narrows its own Gaussian.
        shrink = self.ansatz.D(level + 1) / self.ansatz.D(level)
        shape = self.shapes[level + 1]
        drawn = [(low * shrink, min(high, 0) * shrink) for low, high in spans if low < 0]
        origins = spans + drawn or [(0.0, 0.0)]
        reached = _merged([(low - REACH * width, high + REACH * width) for low, high in origins])
        share = self.order / 12
        density = share * _DENSITY / width
        crowds = [(place, size, share * _CROWD) for place, size in shape.features]
        # Between the kink and 0 the narrower Gaussian needs more nodes.
        middle = max(shape.kink, reached[0][0]) / 2
        length = 2 * max(-middle, width * math.sqrt(shrink))
        crowds.append((middle, length, 1.1 * length * density * (shrink**-0.5 - 1)))
        return NodeDensity(reached, density, crowds)


def _shapes(ansatz: Ansatz, offsets: Sequence[float]) -> list[Shape]:
    """The shape at each level, from the lowest up."""
    a, D = ansatz.a, ansatz.every_D
    farthest = math.sqrt(REACH**2 + ansatz.c[-1] * a**2)
    shapes, variance, held_variance = [], 0.0, 0.0
    for level in reversed(range(ansatz.steps)):
        c, offset = ansatz.c[level], offsets[level]
        variance += ansatz.dq[level]
        held_variance += ansatz.dq[level] / (D[level] * D[level + 1])
        # The drift is how far a field, held back by the parabola on its way, can have come from.
        width, drift = math.sqrt(variance), D[level] * math.sqrt(held_variance)
        negligible = (REACH**2 + 4) / c
        # The fields at which the parabola is that far below the plateau, or above it.
        below, above, kink = (
            -math.sqrt(D[level] * max(a**2 + excess, 0))
            for excess in (negligible, -offset - negligible, -min(offset, 2 / c))
        )
        lowest, past_kink = max(below, -a - width * farthest), min(above, REACH * drift - a, 0)
        windows = _merged([(lowest, past_kink), (max(lowest, -REACH * drift), REACH * width)])
        sharpness = max(c * -kink / (math.pi * D[level]), 0.4 / width)
        shapes.append(Shape(kink, windows, [(0, 2.5 * width), (kink, 1 / sharpness)]))
    return shapes[::-1]


def _merged(intervals: Sequence[Interval]) -> list[Interval]:
    """The intervals in rising order, joined where they overlap."""
    joined: list[Interval] = []
    for low, high in sorted(intervals):
        if joined and low <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], high))
        else:
            joined.append((low, high))
    return joined
