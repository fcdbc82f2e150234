"""Roots of functions of one variable, and the one exception with which a solver gives up."""

import math
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
import scipy  # which loads `optimize` on first use: 25 MB that many requests do not need
from numpy.typing import ArrayLike

from versionspace.numerics.arrays import Floats

S = TypeVar("S")


class NotConverged(ArithmeticError):
    """A solver gave up. The message says where, and ends up in the failed row's note."""


class NoRootError(NotConverged):
    """The function keeps its sign up to the limit of the search."""


def root(function: Callable[[float], float], low: float, high: float, xtol: float = 1e-13) -> float:
    """The zero between two places at which the function has opposite signs."""

    @cache
    def value(x: float) -> float:
        if math.isnan(found := function(x)):
            raise NotConverged(f"the function is undefined at {x}")
        return found

    if min(value(low), value(high)) > 0 or max(value(low), value(high)) < 0:
        raise NoRootError(f"no change of sign between {low} and {high}")
    x, search = scipy.optimize.brentq(
        value, low, high, xtol=xtol, rtol=1e-15, maxiter=200, full_output=True, disp=False
    )
    if not search.converged:
        raise NotConverged(f"no root was reached between {low} and {high}")
    return float(x)


def rising_root(
    function: Callable[[float], float], start: float, low: float, high: float, xtol: float = 1e-13
) -> float:
    """The zero in [low, high] of a rising function, bracketed by doubling steps from ``start``.

    The first step suits a slope of order one, so a good start costs few evaluations.
    """
    value = cache(function)
    near = min(max(start, low), high)
    step = -math.copysign(min(2 * abs(value(near)) + xtol, 2.0), value(near))
    while True:
        far = min(max(near + step, low), high)
        if math.isnan(value(far) + step):
            raise NotConverged(f"the function is undefined between {start} and {far}")
        if far == near and abs(step) > 1:
            raise NoRootError(f"no change of sign between {start} and {far}")
        if value(near) == 0 or (value(near) < 0) != (value(far) < 0):
            return root(value, near, far, xtol)
        near, step = far, 2 * step


def state_at_root(
    state: Callable[[float], S],
    residual: Callable[[S], float],
    start: float,
    span: tuple[float, float],
    xtol: float = 1e-13,
) -> S:
    """``state(x)`` at the `rising_root` of its residual. No state is computed twice."""
    known = cache(state)
    return known(rising_root(lambda x: residual(known(x)), start, *span, xtol))


def bracketed_roots(
    function: Callable[..., Floats],
    low: ArrayLike,
    high: ArrayLike,
    *args: Floats,
    tolerance: float = 1e-14,
) -> Floats:
    """The root of ``function(x, *args)`` in each bracket, or NaN where none is found.

    The function works on 1-D arrays, element by element. ``tolerance`` is absolute, in x.
    """
    from scipy.optimize import elementwise

    lows, highs, *rest = np.broadcast_arrays(np.atleast_1d(low), high, *args)
    if not lows.size:
        return np.empty(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        found = elementwise.find_root(
            function,
            (lows.astype(float), highs.astype(float)),
            args=tuple(rest),
            tolerances={"xatol": tolerance, "fatol": 0.0},
        )
    return np.where(found.success, found.x, np.nan)
