"""How a committee of K = 2L + 1 units mends an example whose label is +1, given the fields' t.

The L most negative fields stay, and the other negative ones are lifted to 0. Let -r be the lowest
field that is lifted, f a field's density there, and P = P(h < -r). Then

    Z = e^-y + (1 - e^-y) P(right)
        + int dr (exp(-c r^2/2) - e^-y) sum_k f_k [x^L] prod_{j != k} (x P_j + V_j),
    V = P(h > 0) + E[psi(c h^2/2); -r < h < 0],    psi(E) = (e^-E - e^-D)_+ / (1 - e^-D),

where D = y - c r^2/2 is the cost that is left. That is exact in the version space, and for K = 3.
With more units psi of the sum of several costs is needed, and a few such products add up to it.
Fields are in units of sigma.

For many units the coefficient of x^L is a sum over a circle |x| = exp(-tilt). The logarithm of the
product is linear in the counts, so all rows that can share a circle need one matrix product.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import unit_rule
from versionspace.theory.trees.worst.ansatz import TreeAnsatz

_NEGLIGIBLE = 13.0  # so is a share exp(-this) of Z
_SLACK = 4.0  # the terms of a contour sum may exceed the least possible by exp(this)
_TINY = 1e-300
_BLOCK = 2**15  # rows times terms: these arrays stay in the cache
# psi as a sum of exponentials: their relative rates, and the powers of E whose means they keep.
_RATES, _POWERS = np.array([0.75, 1.0, 1.35, 1.8]), np.array([-1, 0, 0.5, 1])


class Factors(NamedTuple):
    """Each is (nodes, terms of the sum over r). ``f`` includes the term's weight."""

    f: Floats
    P: Floats
    V: Floats


def factors(
    ansatz: TreeAnsatz, means: Floats, inner_nodes: int, deepest: float, *, is_product: bool
) -> Factors:
    """f, P and V for r up to ``deepest``. Unless ``is_product``, each r has several terms."""
    x, y, mean = ansatz.C * ansatz.p, ansatz.y, means[:, None]
    # V has a kink where r^2 is half of its largest value.
    (z, dz), top = unit_rule(inner_nodes // 2 + 1), math.sqrt(2 * y / x)
    panel = math.asin(min(deepest / top, 1)) / 2
    angle = panel * np.append(z, 1 + z)
    r, left = top * np.sin(angle), y * np.cos(angle) ** 2
    dr, depth = top * np.cos(angle) * panel * np.append(dz, dz), np.minimum(r, top * np.cos(angle))
    affordable = -np.expm1(-left)
    lifted = np.maximum(_lifted(mean, depth, x) - np.exp(-left) * _lifted(mean, depth, 0), 0)
    V = special.ndtr(mean) + lifted / affordable
    f, P = density(mean + r) * dr * np.exp(left - y) * affordable, special.ndtr(-mean - r)
    if is_product:
        return Factors(f, P, V)
    # Each exponential of the sum is a product. The shift keeps one further lifted field exact.
    rates, shares = _exponentials(left)
    each = _lifted(mean[:, None], depth, x * rates)
    shift = V - (shares * each).sum(axis=1)
    parts = f[:, None] * shares, np.broadcast_to(P[:, None], each.shape), each + shift[:, None]
    return Factors(*(part.reshape(len(means), -1) for part in parts))


def saved(
    ansatz: TreeAnsatz, counts: Floats, means: Floats, terms: Factors
) -> tuple[Floats, Floats]:
    """P(right) and ln(Z - e^-y), for each row of counts."""
    half, dissent = int(counts[0].sum()) // 2, counts @ special.ndtr(-means)
    right, mended = (dissent < half + 0.5).astype(float), np.zeros(len(counts))
    scale = np.where(right, 0, -math.inf)  # both are held over exp(this)
    for rows, tilt, period in _circles(ansatz, counts, means, half):
        sums = _contour_sums(counts[rows], means, terms, tilt, period)
        scale[rows], right[rows], mended[rows] = sums
        # The circle passes the pole at x = 1, whose residue it takes in part.
        near = rows[dissent[rows] < half + period]
        right[near] += np.exp(special.log_expit(-tilt * period) - scale[near])
    total = np.maximum(mended - math.expm1(-ansatz.y) * right, _TINY)
    return right * np.exp(scale), scale + np.log(total)


def chernoff_factors(ansatz: TreeAnsatz, means: Floats, tilts: Floats) -> Floats:
    """x P + V at x = exp(-tilt) = exp(-c r^2/2), as (nodes, tilts).

    Their product over x^L is a Chernoff bound on Z, and with a negative tilt on 1 - Z.
    """
    x, mean = ansatz.C * ansatz.p, means[:, None]
    r = np.sqrt(2 * np.maximum(tilts, 0) / x)
    units = np.exp(-tilts) * special.ndtr(-mean - r) + special.ndtr(mean) + _lifted(mean, r, x)
    return np.asarray(units + _TINY)


def _lifted(means: Floats, depth: Floats, x: Floats | float) -> Floats:
    """E[exp(-x h^2/2); -depth < h < 0]."""
    soft = np.sqrt(1 + x)
    inside = special.ndtr(means / soft + depth * soft) - special.ndtr(means / soft)
    return np.asarray(inside * np.exp(-x / (1 + x) * means**2 / 2) / soft)


def _exponentials(left: Floats) -> tuple[Floats, Floats]:
    """Rates and shares, (terms, len(left)), with which psi(E) is near sum share exp(-rate E).

    They keep psi and its slope at 0, and its mean where E or sqrt(E) is uniformly distributed.
    """
    scale = -np.expm1(-left / 2.2)
    powers = _POWERS[:, None]
    moments = np.where(powers < 0, 1, special.gammainc(powers + 1, left)) / -np.expm1(-left)
    shares = np.linalg.solve(_RATES**-powers, moments / scale**powers)
    return _RATES[:, None] / scale, shares


def _circles(
    ansatz: TreeAnsatz, counts: Floats, means: Floats, half: int
) -> Iterator[tuple[Indices, float, int]]:
    """Rows, the tilt of their circle, and its number of points. Other rows are plain already.

    The least Chernoff bound shows where a row's terms cancel least. The others show how many
    points it takes before the powers that alias with x^L are negligible.
    """
    least = 0.7 / math.sqrt(half + 1)
    ratio = 1 + min(0.25, 4 / math.sqrt(ansatz.y))
    rising = least * ratio ** np.arange(math.log(2 * (ansatz.y + _NEGLIGIBLE) / least, ratio) + 1)
    falling = np.geomspace(-2 * _NEGLIGIBLE, -least, 12)
    tilts, level = np.concatenate([falling, [0], rising]), len(falling)
    bounds = counts @ np.log(chernoff_factors(ansatz, means, tilts)) + half * tilts
    lowest = bounds[:, level:].min(axis=1)
    sizes = np.maximum(lowest, -ansatz.y)  # roughly ln Z
    wrong = (bounds[:, :level] + falling).min(axis=1)  # that takes L + 1 dissenters
    rows = np.flatnonzero(np.minimum(wrong, lowest - sizes) > -_NEGLIGIBLE)
    excess = bounds[rows] - sizes[rows, None]
    # A circle needs higher tilts beside it.
    usable = excess[:, level : level + rising.searchsorted(rising[-1] / 2)]
    suits = usable < _SLACK + np.maximum(usable.min(axis=1), 0)[:, None]
    highest, is_left = suits.shape[1] - 1 - suits[:, ::-1].argmax(axis=1), np.ones(len(rows), bool)
    while is_left.any():
        place = highest[is_left].min()  # which leaves no row behind
        taken, place = is_left & suits[:, place], place + level
        distances = np.abs(tilts - tilts[place])
        sides = slice(place), slice(place + 1, None)
        periods = [
            ((excess[taken, side] + _NEGLIGIBLE) / distances[side]).min(axis=1, initial=half + 2)
            for side in sides
        ]
        yield rows[taken], tilts[place], 2 * math.ceil(np.max(periods) / 2)
        is_left &= ~taken


def _contour_sums(
    counts: Floats, means: Floats, terms: Factors, tilt: float, period: int
) -> Floats:
    """For each row a logarithmic scale, and two coefficients of x^L on that scale.

    They are those of prod (x P(h < 0) + P(h > 0))/(1 - x), and of the integral over r.
    """
    noes, ayes = special.ndtr(-means), special.ndtr(means)
    tilted = noes * math.exp(-tilt) / (noes * math.exp(-tilt) + ayes + _TINY)
    variance = (counts @ (tilted * (1 - tilted))).min()
    angles = 2 * math.pi / period * (np.arange(period // 2) + 0.5)
    angles = angles[0.7 * variance * (1 - np.cos(angles)) < _NEGLIGIBLE + _SLACK]
    log_x = 1j * angles - tilt
    units = np.column_stack([noes, terms.P])[..., None] * np.exp(log_x)
    units += np.column_stack([ayes, terms.V])[..., None] + _TINY
    hidden = counts[0].sum()
    marks = np.empty_like(units)
    marks[:, 0], marks[:, 1:] = -1 / (hidden * np.expm1(log_x)), terms.f[..., None] / units[:, 1:]
    logs = np.log(np.abs(units)) + 1j * np.angle(units) - (hidden // 2) / hidden * log_x
    table = np.stack([logs.real, logs.imag, marks.real, marks.imag]).reshape(4, len(means), -1)
    sums, step = np.empty((3, len(counts))), max(_BLOCK // table.shape[2], 16)
    for start in range(0, len(counts), step):
        size, phase, along, across = counts[start : start + step] @ table
        # Single precision is ten times as quick, and its noise is far below the sample's.
        top, phase = size.max(axis=1), phase.astype(np.float32)
        waves = along * np.cos(phase) - across * np.sin(phase)
        waves *= np.exp((size - top[:, None]).astype(np.float32))
        parts = waves[:, : len(angles)].sum(axis=1), waves[:, len(angles) :].sum(axis=1)
        sums[:, start : start + step] = top + math.log(2 / period), *parts
    return sums
