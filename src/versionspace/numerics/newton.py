"""Newton's method for a minimum over all variables but the last, with exact Hessians.

The last variable is held fixed, or moved until the minimum is largest, or until it is zero.
The variables should be scaled so that a step of 1 is a long one; logarithms usually are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import lapack

from versionspace.numerics.arrays import Floats

Goal = Literal["fixed", "largest", "zero"]

_MOST_STEPS = 60
_MOST_HALVINGS = 12
_CLOSE = 0.25  # a Newton step this short is within the reach of the quadratic model
_DAMPING = 0.06
_NEARLY_DONE = 0.08  # the longest last step in haste
_DONE = 3e-6  # the error left after a step this short is of the order of its square


@dataclass(slots=True)
class Jet:
    """A value with its first and second derivatives."""

    value: float
    gradient: Floats
    hessian: Floats


class OutOfDomain(Exception):
    """Raised by a function that cannot be evaluated here. The solver takes a shorter step."""


class Minimum(NamedTuple):
    x: Floats
    value: float


def minimize(
    function: Callable[[Floats], Jet],
    x: Floats,
    goal: Goal,
    noise: float,
    precision: float = 0.0,
) -> Minimum | None:
    """The strict local minimum that x leads down to, or None if it leads to none.

    ``noise`` is the error of the function's values. A slope that only flattens out, as it does
    towards a boundary at infinity, is no minimum: there the steps stay long, and None is returned.
    ``precision`` asks for haste: the search ends once the value is known that well.
    """
    jet, last_length, is_held = _evaluated(function, x), np.inf, False
    for _ in range(_MOST_STEPS):
        if jet is None:
            return None
        curvatures, axes, _ = lapack.dsyev(jet.hessian[:-1, :-1])  # `eigh` takes twice as long
        slopes = jet.gradient[:-1] @ axes
        steepness = np.abs(slopes)
        # Downhill along every axis, and by at most 1, whatever the curvature's sign and size.
        moves = -slopes / (np.maximum(np.abs(curvatures), steepness) + 1e-300)
        longest = np.abs(moves).max()
        if is_held := bool(precision) and not is_held and longest > _NEARLY_DONE:
            # In a narrow valley the small curvatures mean little until the steep axes have
            # settled. So every other step may hold them back, as Levenberg and Marquardt do.
            damped = -slopes / (np.abs(curvatures) + _DAMPING * steepness.max())
            if is_held := bool(np.abs(damped).max() < longest / 2):
                moves = damped
        step = np.zeros(len(x))
        step[:-1] = axes @ moves
        descent = -float(slopes @ moves)
        if is_held or curvatures[0] <= 0 or longest >= _CLOSE:
            if descent < noise / 100 and not is_held:
                return None
            x, jet = _descend(function, x, step, jet.value + noise, descent)
            continue

        # What the quadratic model misses along an axis is less than its gain times the move.
        missed = float(steepness @ moves**2)
        if goal != "fixed":
            response = np.ones(len(x))
            response[:-1] = axes @ (jet.hessian[-1, :-1] @ axes / -curvatures)
            slope, reach = jet.gradient[-1] + jet.hessian[-1] @ step, np.abs(response).max()
            # Newton's step for the last variable, on the function minimized over the others.
            most = 2 * _CLOSE / reach
            if goal == "zero":
                outer = -(jet.value - descent / 2) / slope
            else:
                outer = slope / max(-jet.hessian[-1] @ response, abs(slope) / most, 1e-300)
            outer = min(max(outer, -most), most)
            missed += abs(slope) * outer**2 * reach
            step += outer * response
        length = np.abs(step).max()
        change = float(step @ (jet.gradient + jet.hessian @ step / 2))
        at_noise = length > last_length / 2 and descent < noise / 1000 and abs(step[-1]) < _DONE
        precise = length < _NEARLY_DONE and missed < precision
        if length < _DONE or at_noise or precise:
            return Minimum(x + step, jet.value + change)
        last_length = length
        x, jet = _descend(function, x, step, np.inf if step[-1] else jet.value + noise, 0.0)
    return None


def _descend(
    function: Callable[[Floats], Jet], x: Floats, step: Floats, ceiling: float, descent: float
) -> tuple[Floats, Jet | None]:
    for halvings in range(_MOST_HALVINGS):
        share = 0.5**halvings
        jet = _evaluated(function, x + share * step)
        if jet is not None and jet.value <= ceiling - 0.01 * share * descent:
            return x + share * step, jet
    return x, None


def _evaluated(function: Callable[[Floats], Jet], x: Floats) -> Jet | None:
    try:
        with np.errstate(all="raise", under="ignore"):
            return function(x)
    except (OutOfDomain, ArithmeticError):
        return None
