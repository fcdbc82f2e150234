"""95% intervals for shares of rows and for the AUC.

Guesses from cross-validation are not independent, since every row also trains the fits that test
the others, and no unbiased estimate of their variance exists (Bengio and Grandvalet 2004). So they
get the score interval of a test set with fewer rows. `INFLATION` was chosen by simulation, and
benchmarks/bench_calibration.py measures the coverage.
"""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtri, stdtrit

from versionspace.auditing.auc import Comparisons
from versionspace.auditing.learners import scored_classes
from versionspace.auditing.splits import Design
from versionspace.numerics.arrays import Flags, Floats, Indices

INFLATION = 1.5  # of the variance, over that on a test set of the same size
_TAIL = 0.025
_Z = float(ndtri(1 - _TAIL))


@dataclass(frozen=True)
class Estimate:
    value: float
    lower: float
    upper: float


def exact_share(count: int, rows: int) -> Estimate:
    """Clopper and Pearson (1934), for independent rows."""
    lower = betaincinv(count, rows - count + 1, _TAIL) if count else 0.0
    upper = betaincinv(count + 1, rows - count, 1 - _TAIL) if count < rows else 1.0
    return Estimate(count / rows, float(lower), float(upper))


def share(outcomes: Floats | Flags, groups: Indices, inflation: float) -> Estimate:
    """The mean of outcomes from 0 to 1, with Wilson's (1927) interval."""
    rows = effective_rows(outcomes - outcomes.mean(), groups) / inflation
    return _score_interval(float(outcomes.mean()), lambda mean: mean * (1 - mean) / rows)


def balanced_share(outcomes: Floats | Flags, design: Design, inflation: float) -> Estimate:
    """The mean over the classes of each one's mean outcome.

    Its interval spans two. The score interval for equal means is too short where a small class
    differs. The classes' own intervals, added in squares (Zou and Donner 2008), are too short on
    one side where there are many.
    """
    sides = [design.labels == code for code in range(len(design.class_sizes))]
    each = [share(outcomes[side], design.groups[side], inflation) for side in sides]
    means, lowers, uppers = np.array([astuple(one) for one in each]).T
    residuals, value = outcomes - means[design.labels], float(means.mean())
    inverse = sum(1 / effective_rows(residuals[side], design.groups[side]) for side in sides)
    variance = inflation * inverse / len(sides) ** 2
    equal = _score_interval(value, lambda mean: mean * (1 - mean) * variance)
    below, above = (math.dist(means, ends) / len(sides) for ends in (lowers, uppers))
    return Estimate(value, min(equal.lower, value - below), max(equal.upper, value + above))


def aucs(comparisons: Comparisons, design: Design, inflation: float) -> list[Estimate]:
    """The mean AUC over the scored classes, then that of each against the rest.

    Newcombe's (2006) method 5: a score interval on the variance of Hanley and McNeil (1982).
    """
    variances = []
    codes = scored_classes(len(design.class_sizes))
    for index, code in enumerate(codes):
        pairs, inside = comparisons.pairs[index], design.labels == code
        residuals = comparisons.wins[index] - comparisons.aucs[index] * pairs
        m, n = (effective_rows(residuals[s], design.groups[s]) for s in (inside, ~inside))
        # Folds compare only some of the pairs, which adds to the variance.
        unmet = max(2 / max(pairs.sum(), 1) - 1 / (inside.sum() * (~inside).sum()), 0)
        variances.append(_auc_variance(m, n, unmet, inflation))
    each = [_score_interval(float(a), v) for a, v in zip(comparisons.aucs, variances, strict=True)]
    # The AUCs of k classes share their rows, and are worth about k - 1 independent ones.
    worth = len(codes) * max(len(codes) - 1, 1)
    mean = float(comparisons.aucs.mean())
    return [_score_interval(mean, lambda a: sum(v(a) for v in variances) / worth), *each]


def effective_rows(residuals: Floats, groups: Indices) -> float:
    """How many independent rows these are worth: from about one a group, up to all of them.

    The design effect is that of Korn and Graubard (1998), with their allowance for few groups.
    """
    sizes = np.bincount(groups)
    rows, count = len(groups), int(np.count_nonzero(sizes))
    least = rows**2 / float(sizes @ sizes)
    within = float(residuals @ residuals)
    if count in (1, rows) or within < 1e-12:
        return least
    between = float((np.bincount(groups, residuals) ** 2).sum()) * count / (count - 1)
    effect = max(between / within, 1) * (float(stdtrit(count - 1, 1 - _TAIL)) / _Z) ** 2
    return max(rows / effect, least)


def _auc_variance(m: float, n: float, unmet: float, inflation: float) -> Callable[[float], float]:
    def variance(auc: float) -> float:
        shared = ((m + n) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return auc * (1 - auc) * (inflation * (1 + shared) / (m * n) + unmet / 3)

    return variance


def _score_interval(value: float, variance: Callable[[float], float]) -> Estimate:
    """The true values from which ``value`` lies within 1.96 of their own standard errors."""

    def excess(truth: float) -> float:
        return (value - truth) ** 2 - _Z**2 * variance(truth)

    inner = min(max(value, 1e-12), 1 - 1e-12)
    lower = brentq(excess, 0, inner) if value > 1e-12 else 0.0
    upper = brentq(excess, inner, 1) if value < 1 - 1e-12 else 1.0
    return Estimate(value, float(lower), float(upper))
