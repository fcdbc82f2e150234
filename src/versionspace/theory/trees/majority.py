"""Averages over the K fields of a committee, for one g: the label entropy and the Bayes error.

Both are means of a function of P, the probability of a majority when unit i says +1 with
probability H(x_i), and the x_i are independent normals of width g. Each x_i takes a Gauss rule
made for that width. The order of the units does not matter, so the sum runs over multisets. Many
units have too many of those, and take a sample.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy import linalg, special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, tail
from versionspace.theory.trees import cubature

_SQUEEZE = 2.3 * math.sqrt(2)  # the Gauss rule is in erf(x/this), which has a bounded range
_DEEPEST = 40.0  # P below exp(-this) adds nothing
_BLOCK = 2**13  # its arrays stay in the cache
_SAMPLES, _PERIOD = 2**18, 32.0  # of the Fourier transform in y
# A table with equal steps in sqrt(offset - ln P) is fine near P = 1/2, and needs no inverse of H.
_OFFSET, _STEPS = 0.05 - math.log(2), 2**16
_FIRST, _LAST = math.sqrt(_OFFSET + math.log(2)), math.sqrt(_OFFSET + _DEEPEST) + 0.01


def disagreement(hidden: int, delta: Floats) -> Floats:
    """The chance that two majorities differ, if each unit does with the chance ``delta``."""
    degrees, weights = spectrum(hidden)
    errors = []
    for each in delta.tolist():
        log_rho = math.log1p(-min(2 * each, 2 - 2 * each, 1 - 1e-16))
        felt = degrees.searchsorted(40 / max(-log_rho, 1e-300))  # higher ones are uncorrelated
        least = (weights[felt:].sum() - weights[:felt] @ np.expm1(degrees[:felt] * log_rho)) / 2
        errors.append(least if each < 0.5 else 1 - least)
    return np.array(errors)


@cache
def spectrum(hidden: int) -> tuple[Floats, Floats]:
    """The odd degrees k, and the majority's Fourier weight at each.

    Two majorities whose units have the correlation rho have the sum of the weights times rho^k.
    """
    degrees = np.arange(1.0, hidden + 1, 2)
    k = degrees[:-1]
    weights = np.cumprod(np.append(1, k**2 * (hidden - k) / ((k + 1) * (k + 2) * (hidden - k - 1))))
    return degrees, weights / weights.sum()


def chance(hidden: int, counts: Floats, means: Floats) -> Floats:
    """P, to 1e-9, for each row of counts of the units that say +1 with the chance Phi(mean).

    The sum of the votes has the characteristic function prod (cos w + i m sin w), with m the mean
    vote, and its sign is a square wave. So the work does not grow with K.
    """
    votes = special.erf(means / math.sqrt(2))
    lead, width = counts @ votes, np.sqrt(counts @ (1 - votes**2))
    found, is_open = (lead > 0).astype(float), (np.abs(lead) < 6.5 * width + 14) & (width > 5e-5)
    if not is_open.any():
        return found
    # Half the wave's period, which no sum may reach.
    span = 2 * math.ceil(min((np.abs(lead) + 6.5 * width)[is_open].max() + 14, hidden + 1) / 4) * 2
    w = math.pi / span * np.arange(1, span // 2, 2)
    w = w[np.sin(w) * width[is_open].min() < 6.5]
    logs = np.log(np.cos(w) + 1j * votes[:, None] * np.sin(w))
    waves = np.exp(counts[is_open] @ logs.real) * np.sin(counts[is_open] @ logs.imag)
    found[is_open] = np.clip(0.5 + waves @ (2 / (span * np.sin(w))), 0, 1)
    return found


def given_signs(hidden: int, slope: float) -> cubature.Favour:
    """Roughly the chance of a majority of Phi(slope t), from the sum of the signs of t."""
    kept = 2 / math.pi * math.atan(slope)
    rate = 1.6 * kept / math.sqrt(hidden * (1 - kept**2) + 0.5)
    return lambda lead: special.expit(rate * lead)


def sampled_averages(hidden: int, g: float, rows: int) -> Floats:
    """E 2 P (1 - P), E h(P) and E min(P, 1 - P), from one sample, whose noise they share."""
    aye = given_signs(hidden, g)
    outer = cubature.majority_sample(
        hidden,
        cubature.Scales(min(2 / g, 2), min(8 / g, cubature.FARTHEST), 0.13),
        rows,
        sway=lambda t: (1 + (g * t / 2) ** 2) ** -1.5,
        importance=lambda lead: np.sqrt(aye(lead) * aye(-lead)),
    )
    p = _minority(chance(hidden, outer.counts, g * outer.nodes))
    values = (
        2 * p * (1 - p),
        special.entr(p) + special.entr(1 - p),
        _smoothed_minority(g)(np.log(p)),
    )
    return np.asarray(np.array(values) @ outer.weights / (outer.weights.sum() if g < 2 else 1))


def label_entropy(hidden: int, g: float, nodes: int) -> float:
    """E h(P), from ``nodes`` fields on each side of 0."""
    entropy = 0.0
    for weights, lost, _ in _votes(hidden, *_gauss_rule(g, nodes)):
        p = _minority(lost)
        entropy -= float(weights @ (p * np.log(p) + (1 - p) * np.log1p(-p)))
    return entropy


def vote_error(hidden: int, g: float, nodes: int, finer: int = 14) -> float:
    """E min(P, 1 - P), which needs a finer rule than the entropy does.

    Only one unit at a time takes it. With C the coarse rule and F the fine one, that is
    C^K + K (F - C) C^(K-1), which differs from F^K at second order in F - C.
    """
    coarse, (fine_flips, fine_mass) = _gauss_rule(g, nodes), _gauss_rule(g, finer)
    flips = np.append(coarse[0], fine_flips)
    mass = np.append((1 - hidden) * coarse[1], hidden * fine_mass)
    minority, error = _smoothed_minority(g), 0.0
    for weights, lost, tied in _votes(hidden - 1, *coarse):
        for against, share in zip([*flips, *(1 - flips)], [*mass, *mass], strict=True):
            error += share * float(weights @ minority(np.log(_minority(lost + against * tied))))
    return error


def _minority(chance: Floats) -> Floats:
    return np.maximum(np.minimum(chance, 1 - chance), math.exp(-_DEEPEST))


def _gauss_rule(g: float, nodes: int) -> tuple[Floats, Floats]:
    """H(x) and the weight at each positive node, by the Lanczos process on a fine grid."""
    step = 0.1 * min(g, 1)
    x = np.arange(step / 2, min(12 * g, 7 * _SQUEEZE), step)
    mass = step * density(x / g) / g
    saturated = 0.5 - mass.sum() if 12 * g > 7 * _SQUEEZE else 0.0
    u, mass = np.append(special.erf(x / _SQUEEZE), 1), np.append(mass, max(saturated, 0))
    u, basis = np.append(-u, u), np.sqrt(np.append(mass, mass))[None, :]
    couplings = []
    for _ in range(2 * nodes - 1):
        fresh = u * basis[-1]
        for _ in range(2):
            fresh -= basis @ fresh @ basis
        couplings.append(np.linalg.norm(fresh))
        basis = np.vstack([basis, fresh / couplings[-1]])
    roots, vectors = linalg.eigh_tridiagonal(np.zeros(2 * nodes), np.array(couplings))
    weights = np.square(vectors[0, nodes:], dtype=float)
    return tail(_SQUEEZE * special.erfinv(roots[nodes:])), weights


def _votes(units: int, flips: Floats, mass: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    """In blocks: weights, the chances that the vote goes against most fields, and of a tie.

    By symmetry, at most half of the fields are negative.
    """
    groups = _groups(units, flips, mass)
    for few in range(units // 2 + 1):
        (few_flips, few_mass), (many_flips, many_mass) = groups[few], groups[units - few]
        against = few - np.arange(few + 1)[:, None] + np.arange(units - few + 1)
        lost, tied = (few_flips @ (against > units / 2)).T, (few_flips @ (against == units / 2)).T
        weights = (1 if 2 * few == units else 2) * math.factorial(units) * few_mass
        rows = max(1, _BLOCK // len(weights))
        for start in range(0, len(many_mass), rows):
            block = many_flips[start : start + rows]
            yield (
                np.outer(many_mass[start : start + rows], weights).ravel(),
                (block @ lost).ravel(),
                np.empty(0) if units % 2 else (block @ tied).ravel(),
            )


def _groups(hidden: int, flips: Floats, mass: Floats) -> list[tuple[Floats, Floats]]:
    """For each size up to K, every multiset of nodes.

    A row holds the chances that 0, 1, ... of its units vote against their fields. Its weight is
    the product of its nodes' weights, over the factorial of each node's count.
    """
    groups = [(np.ones((1, 1)), np.ones(1))]
    last, repeats = np.zeros(1, dtype=np.intp), np.zeros(1)
    for size in range(hidden):
        chances, weights = groups[-1]
        row, node = np.nonzero(last[:, None] <= np.arange(len(flips)))
        last, repeats = node, np.where(node == last[row], repeats[row] + 1, 1)
        grown = np.zeros((len(row), size + 2))
        grown[:, :-1] = chances[row] * (1 - flips[node, None])
        grown[:, 1:] += chances[row] * flips[node, None]
        groups.append((grown, weights[row] * mass[node] / repeats))
    return groups


def _smoothed_minority(g: float) -> Callable[[Floats], Floats]:
    """A function of ln min(P, 1 - P) with the mean of min(P, 1 - P), but without its kink.

    Put P = H(y). P rises strictly with every field that can sway it, so y has a smooth density,
    of a width near sqrt(q) or more. That density is blind to the high frequencies of H(|y|), which
    are all that the Gauss rule cannot follow. So they are filtered out.
    """
    frequency = np.maximum(2 * math.pi / _PERIOD * np.arange(_SAMPLES // 2 + 1), 1e-9)
    height = (0.9 * frequency * g / math.hypot(1, g) - 7.3) / 1.1
    frequency, height = frequency[height < 9], height[height < 9]
    spectrum = 2 * special.dawsn(frequency / math.sqrt(2)) / (math.sqrt(math.pi) * frequency)
    smooth = np.fft.irfft(spectrum * tail(height), _SAMPLES) * _SAMPLES / _PERIOD
    table = np.interp(_table_fields(), np.arange(_SAMPLES) * _PERIOD / _SAMPLES, smooth)
    rises = np.diff(table)

    def look_up(log_p: Floats) -> Floats:
        place = (np.sqrt(_OFFSET - log_p) - _FIRST) * (_STEPS / (_LAST - _FIRST))
        index = place.astype(np.intp)
        return np.asarray(table[index] + (place - index) * rises[index])

    return look_up


@cache
def _table_fields() -> Floats:
    return np.asarray(-special.ndtri_exp(_OFFSET - np.linspace(_FIRST, _LAST, _STEPS + 1) ** 2))
