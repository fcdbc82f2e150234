"""Following a branch of saddle points as alpha moves, and finding where the best one jumps."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NotConverged
from versionspace.theory.records import Jump, Landmark

S = TypeVar("S")

_TOLERANCE = 2e-12
_MOST_STEPS = 20
_STRIDE = 0.5  # in the logarithm of the parameter
_NUDGE = 1e-6
_LEAST_BEND = 0.01  # a jump of more than about twice this is found


def log(value: float) -> float:
    """The logarithm of what is positive on a saddle point, and need not be on the way to it."""
    if not value > 0:
        raise NotConverged("the search left the domain of the equations")
    return math.log(value)


class _Place(NamedTuple, Generic[S]):
    x: Floats
    state: S
    values: Floats
    jacobian: Floats


class Branch(Generic[S]):
    """States whose first equation gives the logarithm of a parameter, and whose others vanish.

    Broyden's method keeps its Jacobian from one state to the next, which SciPy's solvers cannot.
    A neighbour then costs some five evaluations. The unknowns should be of order 1, or logarithms.
    """

    def __init__(
        self,
        state: Callable[..., S],
        equations: Callable[[S], Sequence[float]],
        start: ArrayLike,
    ) -> None:
        self._state, self._equations = state, equations
        self._start = np.array(start, dtype=float)
        self._here: _Place[S] | None = None

    def at(self, parameter: float) -> S | None:
        """The state at this parameter, or None if it is not within reach of the last one."""
        try:
            here = self._here or self._linearized()
            first, last = here.values[0], math.log(parameter)
            strides = math.ceil(abs(last - first) / _STRIDE)
            for stride in range(1, strides):
                here = self._moved(here, first + (last - first) * stride / strides, 1e-3)
            self._here = self._moved(here, last, _TOLERANCE)
        except (ArithmeticError, np.linalg.LinAlgError):
            return None
        return self._here.state

    def _moved(self, here: _Place[S], goal: float, tolerance: float) -> _Place[S]:
        x, state, values, jacobian = here
        target = np.zeros_like(x)
        target[0] = goal
        for _ in range(_MOST_STEPS):
            if np.abs(target - values).max() < tolerance:
                return _Place(x, state, values, jacobian)
            step = np.linalg.solve(jacobian, target - values)
            step /= max(1.0, np.abs(step).max())
            x, before = x + step, values
            state, values = self._evaluated(x)
            surprise = values - before - jacobian @ step
            jacobian = jacobian + np.outer(surprise, step / (step @ step))
        raise NotConverged("the branch was lost")

    def _evaluated(self, x: Floats) -> tuple[S, Floats]:
        if not np.isfinite(x).all():
            raise NotConverged("the equations are undefined")
        state = self._state(*x.tolist())
        return state, np.array(self._equations(state))

    def _linearized(self) -> _Place[S]:
        state, values = self._evaluated(self._start)
        moved = [self._evaluated(self._start + nudge)[1] for nudge in _NUDGE * np.eye(len(values))]
        return _Place(self._start, state, values, (np.array(moved) - values).T / _NUDGE)


def discontinuities(
    best: Callable[[float], S], place: Callable[[S], float], low: float, high: float
) -> list[tuple[float, S, S]]:
    """The alphas between two ends at which the ``place`` of the best state jumps.

    Each comes with the states before and after. An interval is halved for as long as its middle
    lies off the line between its ends.
    """
    state = cache(lambda log_alpha: best(math.exp(log_alpha)))

    def within(left: float, right: float) -> Iterator[tuple[float, S, S]]:
        middle = (left + right) / 2
        first, second = np.abs(np.diff([place(state(each)) for each in (left, middle, right)]))
        if abs(first - second) < 2 * _LEAST_BEND:
            return
        if right - left < 1e-10:
            yield math.exp(middle), state(left), state(right)
            return
        is_wide = right - left > 0.02
        if is_wide or first > second:
            yield from within(left, middle)
        if is_wide or second > first:
            yield from within(middle, right)

    marks = np.linspace(math.log(low), math.log(high), math.ceil(math.log(high / low)) + 2)
    return [found for ends in pairwise(marks.tolist()) for found in within(*ends)]


def jump_landmarks(name: str, student: str, jumps: Sequence[Jump]) -> list[Landmark]:
    """A row for each jump. Those after the first are numbered."""
    rows = []
    for number, jump in enumerate(jumps, start=1):
        before, after = jump.before, jump.after
        words = f"alpha at which {student} jumps from error {before.error:.3g} to {after.error:.3g}"
        label = f"{name}-{number}" if number > 1 else name
        row = Landmark(label, jump.alpha, before.method, words, is_alpha=True)
        if False in (before.stable, after.stable):
            words += ", in an ansatz that is unstable there"
            row = replace(row, description=words, status="approximate")
        rows.append(row)
    return rows
