"""Where Newton's method sets out.

These are scaling laws, whose coefficients ``python -m benchmarks.refit_starts`` fits to solutions.
They decide speed and never a number: a bad start finds no minimum, and the next is tried.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
import scipy  # which loads `interpolate` on first use

from versionspace.numerics.arrays import Floats
from versionspace.theory.spherical.rsb.ansatz import NO_CUTOFF, Ansatz

WEAK = (0.382, 1.48, 5.16, 2.19, 10.6, 3.65)
STRONG = (0.182, 0.73, 0.286, 0.2, 0.223, 1.1, 0.244)
SPLIT = (1.11, 0.0516, 0.234, 0.445, 0.712, 0.245, 1.32, 0.363, 0.309, 2.44)
REFINED = (0.556, 0.657, 0.206, 1.94, 0.906, 0.507, 0.699, 0.37, -1.31)
TRIPLED = (
    *(-0.015, 0.082, -0.0293, -1.37, -0.247, 1.79, -0.845, -0.872, -1.32),
    *(-1.77, 0.512, 2.5, -1.71, 0.627, 2.79, -1.91, 0.808, 4.1),
)
DOUBLED = (-0.09, 0.49, -0.349, -0.147, 0.02, -0.034, 0.529, 0.122, 0.041, -0.022, -0.006, -0.098)
DOUBLED_EDGE = (-1.97, 2.6, -1.71, 1.0, 0.228, -0.253, -5.23, 5.8, 0.985, -0.421, 3.73, -3.45)


def weak_breaking(
    symmetric: Ansatz,
    jump: float,
    excess: float,
    *,
    jump_only: bool = False,
    fit: Sequence[float] = WEAK,
) -> Ansatz:
    """One narrow step, from the expansion about q0 = 1.

    Two things break the symmetry. One is the jump of the field at -a, with the strength ``jump``
    = alpha a^2 p(-a). The other is the instability of eq 32, with the ``excess`` alpha gap - 1.
    """
    width = step_width(jump, excess, fit)
    if width < 1e-30:
        return replace(symmetric, dq=(1e-60,), c=(1.0,))
    dq = width**2 / (1 + fit[2] * width**2)
    c = (fit[3] + fit[4] * dq) / symmetric.a / math.sqrt(dq)
    if excess > 0 and not jump_only:
        c += fit[5] * excess / width / dq
    return with_scale(replace(symmetric, dq=(dq,), c=(c,)), symmetric.a)


def step_width(jump: float, excess: float, fit: Sequence[float] = WEAK) -> float:
    """The positive root of width^2 fit[1] / 2 - excess width - jump fit[0] = 0."""
    root = math.sqrt(excess**2 + 2 * fit[1] * fit[0] * jump)
    return (root + excess) / fit[1] if excess >= 0 else 2 * fit[0] * jump / (root - excess)


def strong_breaking(symmetric: Ansatz, fit: Sequence[float] = STRONG) -> Ansatz:
    """One wide step, for many mistakes: power laws in the symmetric a."""
    base = symmetric.a
    a = base * min(0.75, fit[0] * base ** fit[1] * (1 + fit[2] * base**2))
    dq = fit[3] * min(1, base ** fit[4])
    D = (base * max(1, fit[5] * base ** -fit[6]) / a) ** 2
    return Ansatz(symmetric.tau, a, (dq,), ((D - 1) / dq,))


def with_scale(ansatz: Ansatz, symmetric_a: float) -> Ansatz:
    """The same steps, giving up the same examples as a symmetric ansatz with that a."""
    if symmetric_a == NO_CUTOFF:
        return ansatz
    return Ansatz(ansatz.tau, symmetric_a / math.sqrt(ansatz.D()), ansatz.dq, ansatz.c)


def split(ansatz: Ansatz, fit: Sequence[float] = SPLIT) -> Ansatz:
    """Two steps from one."""
    D = ansatz.D()
    # 0 where the jump at -a breaks the symmetry, 1 in the version space.
    smooth = -math.expm1(-((ansatz.a * (D - 1) / 8) ** 2) / D)
    spreads = ansatz.dq[0] * np.array([fit[0] * D ** fit[1], fit[2] * D ** -fit[3]])
    lower, upper = fit[4] * (1 + fit[8] * smooth), fit[6] * (1 + fit[9] * smooth)
    return _staircase(
        ansatz, spreads, ansatz.c[0] * np.array([lower * D ** fit[5], upper * D ** fit[7]])
    )


def tripled(ansatz: Ansatz, fit: Sequence[float] = TRIPLED) -> Ansatz:
    """Three steps from one: each log(1 - q) and log c moves by a function of log D."""
    log_D = math.log(ansatz.D())
    changes = np.array(fit).reshape(2, 3, 3) @ (1, log_D, 1 / (1 + log_D))
    return _staircase(ansatz, *np.exp(_logs(ansatz) + changes))


def refined(ansatz: Ansatz, coarser: Ansatz, fit: Sequence[float] = REFINED) -> Ansatz:
    """One more step along the same order-parameter function. ``coarser`` has one step fewer."""
    steps = ansatz.steps
    logs = _logs(ansatz)
    # A steep staircase follows a plain power law less well, and has offsets of its own.
    steep = math.tanh(math.log(ansatz.D()) / 10)
    matrices = [
        (1 - steep) * _resampling(steps, *fit[i : i + 2])
        + steep * _resampling(steps, *fit[i + 5 : i + 7])
        for i in (0, 2)
    ]
    spreads, c = np.exp(matrices[0] @ logs[0]), np.exp(matrices[1] @ logs[1])
    excess = ansatz.D() - 1
    if coarser.steps:
        excess *= (excess / (coarser.D() - 1)) ** (1 - fit[4] / steps)
    return _staircase(ansatz, spreads, c * excess / (c @ np.abs(np.diff(spreads, append=0))))


def doubled(ansatz: Ansatz, coarser: Ansatz, fit: Sequence[float] | None = None) -> Ansatz:
    """Twice the steps. ``coarser`` has half as many, or a third.

    Each old step moves on by a share of its last move, and a new one is put above it.
    """
    fit = fit or (DOUBLED if ansatz.allows_mistakes else DOUBLED_EDGE)
    # What else decides the shape: how steep it is, or at an edge, where that is fixed, the steps.
    steps = ansatz.steps
    other = math.tanh(math.log(ansatz.D()) / 10) if ansatz.allows_mistakes else 2 / steps
    stride = steps // coarser.steps
    share, tilt, lift = (np.array(fit).reshape(2, 3, 2) @ (1, other)).T[..., None]
    logs, (heights, spreading, doubling) = _logs(ansatz), _doubling(steps, stride)
    moves = (logs[:, ::stride] - _logs(coarser)) @ spreading / math.log2(stride)
    return _staircase(ansatz, *np.exp((logs + share * moves + tilt * heights + lift) @ doubling))


@cache
def _doubling(steps: int, stride: int) -> tuple[Floats, Floats, Floats]:
    """The steps' heights, and matrices from every ``stride``-th to all, and from all to double."""
    heights = np.arange(2 * steps) / (2 * steps)
    old = heights[::2]
    spreading = [np.interp(old, old[::stride], row) for row in np.eye(steps // stride)]
    # Both rows of `_logs` are nearly straight in the logarithm of the number of steps above.
    places = -np.log(1 - heights + 0.2 / steps)
    doubling = np.array([np.interp(places, places[::2], row) for row in np.eye(steps)])
    doubling[-2:, -1] += np.array([-1, 1]) * (places[-1] - places[-2]) / (places[-2] - places[-4])
    return old, np.array(spreading), doubling


def _logs(ansatz: Ansatz) -> Floats:
    """Two rows: log(1 - q) and log c of each step."""
    return np.log([[*accumulate(reversed(ansatz.dq))][::-1], ansatz.c])


def widened(ansatz: Ansatz, excess: float) -> Iterator[Ansatz]:
    """One more step at either end, where the two causes of breaking act on separate scales.

    The jump at -a calls for wide steps with small c. The instability of eq 32 calls for narrow
    ones with c dq near 2. The factors here are not fitted: they only set the new step well apart.
    """
    dq, c = ansatz.dq, ansatz.c
    scale = ansatz.a * math.sqrt(ansatz.D())

    def joined(new_dq: tuple[float, ...], new_c: tuple[float, ...]) -> Ansatz:
        return with_scale(Ansatz(ansatz.tau, scale, new_dq, new_c), scale)

    if ansatz.D() > 1.5 * ansatz.D(1):
        wide = min(3 * dq[0], 0.1)
        yield joined((wide, *dq), (min(2 * ansatz.D() / scale / math.sqrt(wide), c[0] / 3), *c))
    else:
        yield joined((0.85 * dq[0], 0.25 * dq[0], *dq[1:]), (0.75 * c[0], 1.4 * c[0], *c[1:]))
    if ansatz.D(ansatz.steps - 1) > 2:
        yield joined((*dq, 0.1 * dq[-1]), (*(1.4 * each for each in c), 9 * c[-1]))
    elif excess > 0:
        narrow = min(excess**2, 0.3 * dq[-1])
        yield joined((*dq, narrow), (*(3 * each for each in c), max(2 / narrow, 9 * c[-1])))


def nudged(ansatz: Ansatz) -> Iterator[Ansatz]:
    """One more step, cut from the top of each in turn, so that little else changes."""
    dq, c = ansatz.dq, ansatz.c
    for share in (0.03, 0.3):
        for i in reversed(range(ansatz.steps)):
            higher = min(2.5 * c[i], math.sqrt(c[i] * c[i + 1]) if i + 1 < len(c) else math.inf)
            cut = (*dq[:i], (1 - share) * dq[i], share * dq[i], *dq[i + 1 :])
            more = replace(ansatz, dq=cut, c=(*c[: i + 1], higher, *c[i + 1 :]))
            scale = ansatz.a * math.sqrt(ansatz.D())
            yield with_scale(more, scale) if ansatz.allows_mistakes else more


def _staircase(like: Ansatz, spreads: Floats, c: Floats) -> Ansatz:
    """The ansatz with these values of 1 - q and c, which gives up the same examples as ``like``."""
    dq = tuple(abs(wider - narrower) for wider, narrower in pairwise([*spreads.tolist(), 0]))
    more = Ansatz(like.tau, NO_CUTOFF, dq, tuple(sorted(c.tolist())))
    return more if like.a == NO_CUTOFF else with_scale(more, like.a * math.sqrt(like.D()))


@cache
def _resampling(steps: int, offset: float, total_offset: float) -> Floats:
    """The matrix that gives one more value along a curve, nearly a power of the steps above."""

    def places(count: int) -> Floats:
        return -np.log((np.arange(count, 0, -1) + offset) / (count + total_offset))

    spline = scipy.interpolate.CubicSpline(places(steps), np.eye(steps))
    return np.asarray(spline(places(steps + 1)))
