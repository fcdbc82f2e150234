"""How training on an example moves its field h, which is label times w.x: by the shift d(h).

    a convex loss    d = V force(h + d), where the force is minus the slope: the proximal map
    max-margin       d = max(0, 1 - h)
    gibbs            d = sqrt(V) phi(x)/Phi(x), at x = h/sqrt(V)

V is the student's response. Each of these also lays the quadrature's nodes, since it knows where d
bends. Arrays of nodes have one column a panel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.numerics.gaussian import hazard
from versionspace.numerics.quadrature import unit_rule
from versionspace.numerics.rows import ORDER, row_panels, row_spans


class Nodes(NamedTuple):
    rows: Indices  # the point to which each panel belongs, rising
    offsets: Floats  # h less the point's centre, from which it may differ by only 1e-8
    weights: Floats
    d: Floats
    damping: Floats  # -dd/dh
    by_V: Floats  # dd/d ln V
    trained: float | None = None  # h + d, if it is the same for all: the sum would lose digits


class Response(Protocol):
    def nodes(self, centre: Floats, edges: Floats, V: Floats) -> Nodes:
        """For each point, panels that end at its row of ``edges``, counted from its centre."""


@dataclass(frozen=True)
class Loss:
    """Piece i lies between knots i - 1 and i. The force may drop at a knot, which is then a kink.

    ``force(margins, pieces)`` gives the force and the curvature, for one column of margins a
    piece. One knot is 0. Within a piece the curvature changes only by a small factor.
    """

    knots: Floats
    force: Callable[[Floats, Indices], tuple[Floats, Floats]]
    support: float | None = None  # the margin up to which an example is a support vector

    @cached_property
    def sides(self) -> Floats:
        """The force just left and just right of each knot, in one falling row."""
        pieces = (np.arange(2 * len(self.knots)) + 1) // 2
        return np.minimum.accumulate(self.force(np.repeat(self.knots, 2)[None], pieces)[0][0])

    @cached_property
    def force_at_zero(self) -> float:
        """Taken from the right, since a margin of 0 is a miss."""
        return float(self.sides[2 * np.searchsorted(self.knots, 0) + 1])

    @cached_property
    def kinks(self) -> Flags:
        """The knots at which the force drops by more than a trifle."""
        return self.sides[::2] - self.sides[1::2] > 0.01 * self.force_at_zero

    def nodes(self, centre: Floats, edges: Floats, V: Floats) -> Nodes:
        """The corners are the fields that training moves onto the two sides of each knot."""
        corners = (np.repeat(self.knots, 2) - centre[:, None]) - V[:, None] * self.sides
        if not self.sides[-1]:  # the loss is flat from its last knot on
            edges = np.minimum(edges, corners[:, -1:])
        rows, slots, offsets, weights = row_panels(edges, corners)
        d, damping = np.empty_like(offsets), np.ones_like(offsets)
        held = slots % 2 == 1
        d[:, held] = (self.knots[slots[held] // 2] - centre[rows[held]]) - offsets[:, held]
        free = rows[~held]
        d[:, ~held], damping[:, ~held] = self._shifts(
            centre[free] + offsets[:, ~held], V[free], slots[~held] // 2
        )
        return Nodes(rows, offsets, weights, d, damping, d * (1 - damping))

    def _shifts(self, h: Floats, V: Floats, pieces: Indices) -> tuple[Floats, Floats]:
        """Newton's method, from the chord across the piece."""
        ends = np.concatenate([[-np.inf], self.knots, [np.inf]])
        low, high = ends[pieces], ends[pieces + 1]
        left, right = np.maximum(pieces - 1, 0), np.minimum(pieces, len(self.knots) - 1)
        start, stop = self.sides[2 * left + 1], self.sides[2 * right]
        chord = (start - stop) / (high - low)
        d = V * (start - chord * (h - self.knots[left])) / (1 + V * chord)
        damping = np.empty_like(d)
        busy = np.arange(len(pieces))
        for _ in range(12):
            shift = d.take(busy, axis=1)
            margins = h.take(busy, axis=1) + shift
            inside = np.clip(margins, low[busy], high[busy])
            force, curvature = self.force(inside, pieces[busy])
            stiffness = V[busy] * curvature
            step = (V[busy] * force - stiffness * (margins - inside) - shift) / (1 + stiffness)
            d[:, busy], damping[:, busy] = shift + step, stiffness / (1 + stiffness)
            busy = busy[np.abs(step).max(axis=0) > 1e-9 * np.abs(shift).max(axis=0)]
            if not busy.size:
                break
        # A fitted force can wiggle within a tiny piece and lead Newton out of it.
        return np.where(h + d < low, low - h, np.where(h + d > high, high - h, d)), damping


class _Logistic(Loss):
    def nodes(self, centre: Floats, edges: Floats, V: Floats) -> Nodes:
        """Laid in the trained field z, of which h = z - V force(z) follows with no search."""
        trained = _logistic_fields(centre[:, None] + edges, V[:, None])
        rows, _, starts, widths = row_spans(trained, np.tile(self.knots, (len(V), 1)))
        nodes, weights = unit_rule(ORDER)
        within = widths * nodes[:, None]
        odds = np.exp(np.minimum(starts + within, 300))
        force = 1 / (1 + odds)
        d = V[rows] * force
        stiffness = d * force * odds
        stretch = 1 + stiffness
        offsets = (starts - centre[rows]) + within - d
        weights = widths * weights[:, None] * stretch
        return Nodes(rows, offsets, weights, d, stiffness / stretch, d / stretch)


def _logistic_fields(h: Floats, V: Floats) -> Floats:
    """The z with z - V expit(-z) = h. The case z < 0 is the mirror image of z > 0."""
    is_low = h < -V / 2
    h = np.where(is_low, -h - V, h)
    # d = z - h has d (1 + exp(z)) = V. Leaving out the 1 gives Lambert's W, here roughly.
    rough = np.logaddexp(0, np.log(V) - h)
    z = np.maximum(h + rough * (1 - np.log1p(rough) / (2 + rough)), 0)
    z = np.where(rough > 10, np.maximum(np.log(V / np.maximum(z - h, 1)), 0), z)
    for _ in range(4):
        force = 1 / (1 + np.exp(np.minimum(z, 300)))
        z -= (z - h - V * force) / (1 + V * force * (1 - force))
    return np.asarray(np.where(is_low, -z, z))


class HardMargin:
    def nodes(self, centre: Floats, edges: Floats, V: Floats) -> Nodes:
        margin = 1 - centre
        rows, _, offsets, weights = row_panels(np.minimum(edges, margin[:, None]), margin[:, None])
        d = margin[rows] - offsets
        return Nodes(rows, offsets, weights, d, np.ones_like(d), np.zeros_like(d), 1.0)


class Wall:
    """The version space's wall at h = 0, as the mean of all its students feels it."""

    _CORNERS = np.array([*-(3.0 ** np.arange(10, 0, -1)), 0, 2, 4, 6.2, 9])

    def nodes(self, centre: Floats, edges: Floats, V: Floats) -> Nodes:
        width = np.sqrt(V)
        corners = width[:, None] * self._CORNERS - centre[:, None]
        rows, _, offsets, weights = row_panels(edges, corners)
        x = (centre[rows] + offsets) / width[rows]
        push = hazard(-x)
        damping = push * (push + x)
        deep = np.minimum(x, -100)  # where the exact forms cancel
        damping = np.where(x < -100, 1 - deep**-2, damping)
        by_V = np.where(x < -100, -1 / deep + 4 / deep**3, (push + x * damping) / 2)
        return Nodes(rows, offsets, weights, width[rows] * push, damping, width[rows] * by_V)


def _ridge(margins: Floats, pieces: Indices) -> tuple[Floats, Floats]:
    return 1 - margins, np.ones_like(margins)


def _hinge(margins: Floats, pieces: Indices) -> tuple[Floats, Floats]:
    flat = np.zeros_like(margins)
    return flat + (pieces < 2), flat


def _logistic(margins: Floats, pieces: Indices) -> tuple[Floats, Floats]:
    force = special.expit(-margins)
    return force, force * (1 - force)


def _logistic_loss(*knots: float) -> Loss:
    return _Logistic(np.union1d([0, *knots], np.negative(knots)), _logistic)


_KNOTS = (2.5, 5.5, 8.5, 12, 15.5, 20, 27, 38)

NAMED_LOSSES = {
    "ridge": Loss(np.zeros(1), _ridge),
    "hinge": Loss(np.array([0.0, 1.0]), _hinge, support=1.0),
    "logistic": _logistic_loss(*_KNOTS),
}
# Its averages are good to 1e-13 and not to 1e-10, which matters just past the separability.
FINE_LOGISTIC = _logistic_loss(1.2, 4, 7, *_KNOTS)
