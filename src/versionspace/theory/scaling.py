"""Scaling laws: the power of the number of examples with which an error falls."""

import math
from collections.abc import Sequence
from dataclasses import replace

from versionspace.theory import solve
from versionspace.theory.records import Curve, Jump, Point

_STEP = 1e-3  # in ln alpha, to each side


def curves_with_exponents(jobs: Sequence[solve.Job]) -> list[Curve]:
    """The curves, each point with the ``scaling_exponent`` -d ln error/d ln alpha."""
    factors = (1.0, math.exp(-_STEP), math.exp(_STEP))
    wider = [(asked, [a * each for a in alphas for each in factors]) for asked, alphas in jobs]
    found = []
    for (_, alphas), curve in zip(jobs, solve.curves(wider), strict=True):
        triples = zip(alphas, *(curve.points[first::3] for first in range(3)), strict=True)
        found.append(
            replace(curve, points=[_with_exponent(curve.jumps, *each) for each in triples])
        )
    return found


def exponent_between(first: tuple[float, float], last: tuple[float, float]) -> float:
    """That of the power law through two pairs of a size and an error; NaN if an error is 0."""
    if not (first[1] > 0 and last[1] > 0):
        return math.nan
    return math.log(first[1] / last[1]) / math.log(last[0] / first[0])


def _with_exponent(
    jumps: Sequence[Jump], alpha: float, point: Point, before: Point, after: Point
) -> Point:
    """The slope is taken from the point itself on a side where the curve jumps or ends."""
    first, last = (math.exp(-_STEP), before.error), (math.exp(_STEP), after.error)
    if any(first[0] <= jump.alpha / alpha < 1 for jump in jumps):
        first = 1.0, point.error
    elif any(1 <= jump.alpha / alpha <= last[0] for jump in jumps):
        last = 1.0, point.error
    exponent = exponent_between(first, last)
    return replace(point, order={**point.order, "scaling_exponent": exponent})
