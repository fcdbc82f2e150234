"""Parisi's hierarchy for any model: continuation in the number of steps, and the limit of many.

A model supplies a functional whose minimum each further step of replica symmetry breaking can
only lower. Fewer steps are a flat boundary of it (q0 -> 1, y -> 0, or two equal steps). A search
that slides there has no curvature to stop it, so `minimize` gives None, and never a wrong number.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.newton import Goal, Jet, Minimum, minimize
from versionspace.numerics.roots import NotConverged

STEPS_FOR_LIMIT = 8
# Either gives the limit as well as 1 to 8 steps do, for half the work. The first serves where the
# order-parameter function is nearly straight, and more steps would gain less than rounding hides.
GENTLE_DOUBLING, STEEP_DOUBLING = (1, 2, 4, 8), (1, 3, 6, 12)
_TERMS = 3
_OFFSET = 0.8  # k steps miss the limit by a multiple of (k + _OFFSET)^-4, most nearly
# With gains that fall as k^-5, all that are left add up to less than this times the next.
_TAIL = 5
_IRREGULAR = 0.1  # the largest bend allowed in log(gain k^5); smooth hierarchies stay below 0.04
_DOUBLING_GAINS = 0.125  # about this share of what the last doubling gained; 1/16 in the end
_DISCORD = 0.15  # how far two extrapolations from doubled steps may differ; smooth ones reach 0.07
_NEGLIGIBLE = 1e-9
# A level that only leads on to others is solved to this share of what its step gains: the
# extrapolation from neighbouring levels magnifies their errors a hundredfold.
_PASSING_PRECISION = 1e-7
_DOUBLING_PRECISION = 2e-4  # which is a sixtieth of the limit's uncertainty
_REMEMBERED = 8  # solutions along a curve
_LOWER = np.tri(_REMEMBERED)


class Solved(Protocol):
    @property
    def steps(self) -> int: ...

    @property
    def value(self) -> float:
        """What a further step lowers."""


S = TypeVar("S", bound=Solved)


class Variational(ABC, Generic[S]):
    """One question put to a k-step functional. ``found`` is always the solutions so far."""

    goal: Goal
    symmetric: S
    # The share of an extrapolation to many steps that may be wrong. With 18 steps it was 3%.
    error_factor = 0.2

    @property
    def doubling(self) -> tuple[int, ...]:
        """The levels that give the limit, if one smooth order-parameter function is expected."""
        return ()

    @abstractmethod
    def functional(self, x: Floats) -> Jet: ...

    def hasty_functional(self, x: Floats) -> Jet:
        """The same for less work, with errors of up to 200 times the `noise`."""
        return self.functional(x)

    @abstractmethod
    def coordinates(self, solution: S) -> Floats: ...

    @abstractmethod
    def solution(self, minimum: Minimum) -> S: ...

    @abstractmethod
    def starts(self, found: Sequence[S], steps: int) -> Iterator[Floats]:
        """The most promising first."""

    def last_resorts(self, found: Sequence[S], steps: int) -> Iterator[Floats]:
        """Starts for when none of the others has led to a minimum."""
        yield from ()

    @abstractmethod
    def origin(self, found: Sequence[S], steps: int) -> Floats:
        """A point whose distance from the solution changes smoothly along a curve."""

    @abstractmethod
    def noise(self, last: S) -> float:
        """A bound on the error of the functional's values."""

    @abstractmethod
    def resolution(self, last: S) -> float:
        """The least gain for which a further step is reported."""

    def most_gain(self, found: Sequence[S], steps: int) -> float:
        """A generous estimate of what this step can gain. Gains fall as steps^-5."""
        if len(found) < 2:
            return math.inf
        return _last_gain(found) * (1 - 1 / steps) ** 2

    def has_other_minima(self, found: Sequence[S]) -> bool:
        """Whether the next step may have several minima, so that every start must be tried."""
        return False

    def is_idle(self, steps: int) -> bool:
        """Whether it is known beforehand that this many steps change nothing."""
        return False


class Limit(NamedTuple):
    value: float
    uncertainty: float


@dataclass(frozen=True)
class Hierarchy(Generic[S]):
    """Solutions with more and more steps, each lower than the one before."""

    solutions: list[S]
    # What the next step would gain at most, if it was left out for being so little.
    next_gain: float | None
    error_factor: float

    @property
    def last(self) -> S:
        return self.solutions[-1]

    @cached_property
    def can_extrapolate(self) -> bool:
        """Whether it is complete, and its last gains fall as regularly as the method needs."""
        if self.next_gain is not None:
            return False
        if self.is_doubled:
            values = [each.value for each in self.solutions]
            limit = self._richardson(values)
            return abs(self._rougher(values) - limit) < _DISCORD * (values[-1] - limit)
        if len(self.solutions) <= _TERMS + 2:
            return False
        top = self.solutions[-_TERMS - 2 :]
        gains = -np.diff([each.value for each in top])
        scaled = gains * np.array([each.steps for each in top[1:]]) ** 5.0
        return bool(np.abs(np.diff(np.log(scaled), 2)).max() < _IRREGULAR)

    @property
    def is_doubled(self) -> bool:
        return tuple(each.steps for each in self.solutions[1:]) in (GENTLE_DOUBLING, STEEP_DOUBLING)

    def extrapolated(self, values: Sequence[float], power: int = 4) -> float:
        """The limit of one value a solution, which approach it as steps^-power."""
        if not self.can_extrapolate:
            return values[-1]
        return self._richardson(values, power)

    def limit(self) -> Limit:
        """Full breaking; or the last solution, with a wider uncertainty, if no limit is clear.

        A staircase of k steps, placed at their best, follows a smooth order-parameter function
        to within 1/k^2, and so misses the functional's minimum by 1/k^4.
        """
        values = [each.value for each in self.solutions]
        if not self.can_extrapolate:
            gain = self.next_gain
            if gain is None:
                gain = -np.diff(values[-3:]).min(initial=0.0)
            return Limit(values[-1], _TAIL * float(gain))
        value = min(self.extrapolated(values), values[-1])
        doubt = abs(value - self._rougher(values))
        return Limit(value, self.error_factor * (values[-1] - value) + doubt)

    def _rougher(self, values: Sequence[float]) -> float:
        """The limit by another route: from one level less, or after doubling from one term less."""
        if self.is_doubled:
            return self._richardson(values, terms=_TERMS - 1)
        return self._richardson(values[:-1])

    def _richardson(self, values: Sequence[float], power: int = 4, terms: int = _TERMS) -> float:
        """``values`` belong to the first solutions, and the last ``terms`` + 1 of them are used."""
        used = range(len(values) - terms - 1, len(values))
        weights = _richardson_weights(tuple(self.solutions[i].steps for i in used), power)
        changes = (
            weight * (values[i] - values[-1]) for i, weight in zip(used, weights, strict=True)
        )
        return values[-1] + sum(changes)


@cache
def _richardson_weights(steps: tuple[int, ...], power: int) -> list[float]:
    """Those that cancel the terms in (steps + `_OFFSET`)^-power and the powers after it."""
    sizes = (steps[-1] + _OFFSET) / (np.array(steps) + _OFFSET)
    terms = sizes[:, None] ** np.array([0, *range(power, power + len(steps) - 1)])
    return [*map(float, np.linalg.inv(terms)[0])]


def _last_gain(found: Sequence[Solved]) -> float:
    return found[-2].value - found[-1].value


class WarmStarts:
    """The last few solutions along a curve, latest first, from which the next is extrapolated."""

    def __init__(self) -> None:
        self._known: list[tuple[float, Floats]] = []

    def add(self, place: float, x: Floats) -> None:
        # Points that crowd together would magnify each other's errors.
        kept = [pair for pair in self._known if abs(place - pair[0]) > 1e-5]
        self._known = [(place, x), *kept][:_REMEMBERED]

    def guess(self, place: float) -> Floats | None:
        """Lagrange's polynomial through the latest points, unless that is a leap in the dark.

        It takes in one more for as long as that halves the correction. Beyond, it would only
        magnify the errors of hasty solutions.
        """
        if not self._known or abs(place - self._known[0][0]) > 1.5:
            return None
        places, points = map(np.array, zip(*self._known, strict=True))
        gaps = places[:, None] - places
        factors = np.divide(place - places, gaps, out=np.ones(gaps.shape), where=gaps != 0)
        guesses = (factors.cumprod(axis=1).T * _LOWER[: len(places), : len(places)]).dot(points)
        changes = np.abs(guesses[1:] - guesses[:-1]).max(axis=1).tolist()
        stalls = (n for n in range(1, len(changes)) if changes[n] > changes[n - 1] / 2)
        guess: Floats = guesses[next(stalls, -1)]
        return guess if np.abs(guess - points[0]).max() < 1 else None


class Continuation:
    """Solves the problems along one curve. Earlier solutions serve as starts, and only as that."""

    def __init__(self) -> None:
        # By the steps of a level and of the one below, from which its origin is taken.
        self._warm: defaultdict[tuple[int, int], WarmStarts] = defaultdict(WarmStarts)

    def solve(
        self,
        problem: Variational[S],
        most_steps: int,
        place: float | None = None,
        *,
        for_limit: bool = False,
    ) -> Hierarchy[S]:
        """From replica symmetry, one step at a time, while a step still matters.

        ``place`` is the problem's along the curve; leave it out where neighbours could mislead.
        Where only the limit is wanted, the steps are doubled if that works.
        """
        if for_limit and problem.doubling and (doubled := self._doubled(problem, place)):
            return doubled
        found, next_gain, is_precise = [problem.symmetric], None, True
        for steps in range(1, most_steps + 1):
            if problem.is_idle(steps):
                continue
            gain, resolution = problem.most_gain(found, steps), problem.resolution(found[-1])
            if gain >= resolution:
                is_passing = len(found) > 1 and (for_limit or steps < most_steps)
                # The estimate of the gain is generous by a factor of about 3.
                precision = _PASSING_PRECISION * gain / 3 if is_passing and gain < 1 else 0.0
                try:
                    solution = self._next(problem, found, steps, place, precision)
                except NotConverged:
                    # So slight a minimum can lie past the domain's edge, as it does near |R| = 1.
                    if gain >= min(_NEGLIGIBLE, 30 * resolution):
                        raise
                    next_gain = gain
                    break
                gain = found[-1].value - solution.value
            if gain < resolution:
                next_gain = max(gain, 0.0)
                break
            found.append(solution)
            is_precise = not precision
        hierarchy = Hierarchy(found, next_gain, problem.error_factor)
        if not is_precise and not (for_limit and hierarchy.can_extrapolate):
            x, noise = problem.coordinates(found[-1]), problem.noise(found[-2])
            if minimum := minimize(problem.functional, x, problem.goal, noise):
                found[-1] = problem.solution(minimum)
        return hierarchy

    def _doubled(self, problem: Variational[S], place: float | None) -> Hierarchy[S] | None:
        """The levels `doubling`, or None if one is not found or they approach no clear limit."""
        found = [problem.symmetric]
        for steps in problem.doubling:
            gain = _DOUBLING_GAINS * _last_gain(found) if found[1:] else problem.most_gain(found, 1)
            if gain < (resolution := problem.resolution(found[-1])):
                return Hierarchy(found, max(gain, 0.0), problem.error_factor)
            precision = max(_DOUBLING_PRECISION * min(gain, 1e-3), resolution / 100)
            try:
                solution = self._next(problem, found, steps, place, precision)
            except NotConverged:
                return None
            if (gain := found[-1].value - solution.value) < resolution:
                return Hierarchy(found, max(gain, 0.0), problem.error_factor)
            found.append(solution)
        hierarchy = Hierarchy(found, None, problem.error_factor)
        return hierarchy if hierarchy.can_extrapolate else None

    def _next(
        self,
        problem: Variational[S],
        found: list[S],
        steps: int,
        place: float | None,
        precision: float,
    ) -> S:
        """A strict minimum that is no higher than the last solution."""
        noise, warm = problem.noise(found[-1]), self._warm[found[-1].steps, steps]
        ceiling = found[-1].value + noise
        functional = problem.hasty_functional if precision > 500 * noise else problem.functional
        origin = 0.0 if place is None else problem.origin(found, steps)

        def starts() -> Iterator[Floats]:
            if place is not None and (guess := warm.guess(place)) is not None:
                yield origin + guess
            yield from problem.starts(found, steps)

        def minima(points: Iterator[Floats]) -> Iterator[tuple[Minimum, S]]:
            for start in points:
                minimum = minimize(functional, start, problem.goal, noise, precision)
                if minimum and (solved := problem.solution(minimum)).value < ceiling:
                    yield minimum, solved

        if problem.has_other_minima(found):
            best = min(minima(starts()), key=lambda pair: pair[1].value, default=None)
        else:
            best = next(minima(starts()), None)
        best = best or next(minima(problem.last_resorts(found, steps)), None)
        if best is None:
            raise NotConverged(f"no minimum with {steps} steps of symmetry breaking")
        if place is not None:
            warm.add(place, best[0].x - origin)
        return best[1]
