"""The questions put to the k-step functional: at one overlap, at an extreme one, and at an edge."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.newton import Goal, Jet, Minimum, minimize
from versionspace.theory.hierarchy import (
    GENTLE_DOUBLING,
    STEEP_DOUBLING,
    Continuation,
    Hierarchy,
    Variational,
)
from versionspace.theory.spherical.rsb import starts
from versionspace.theory.spherical.rsb.ansatz import Ansatz, Solution
from versionspace.theory.spherical.rsb.functional import HASTY_ORDER, Capacity, Gap, LowestField
from versionspace.theory.spherical.rsb.symmetric import Symmetric

# Up to here R = 0 is consistent, and the version space meets each shell in one piece (section 6).
CONVEX_UP_TO = 2.0
WEAK_FROM = 2.5  # the symmetric a above which one step is narrow
_GENTLE_FROM = 1.8  # the symmetric a above which eight steps give the limit to 1e-9
# A step is reported if it moves the gap by this much, or a small result by this share of itself.
_RESOLVED = 1e-9
_RESOLVED_SHARE = 3e-8
_SMALLEST_CHANGE = 1e-12


class Level:
    """What the problems at one alpha share. They go up to ``steps`` steps."""

    def __init__(self, theory: Symmetric, alpha: float, steps: int) -> None:
        self.theory, self.alpha, self.steps = theory, alpha, steps

    @property
    def has_broken_edge(self) -> bool:
        return CONVEX_UP_TO < self.alpha < self.theory.separability

    @cached_property
    def edges(self) -> Hierarchy[Solution]:
        """The edge of the version space that faces R = 0. Breaking cannot move the other.

        It has one step at least, which shows where replica symmetry is wrong to find no mistakes.
        """
        return Continuation().solve(ConsistentEdge(self), max(self.steps, 1))

    def depth(self, tau: float, steps: int) -> float:
        """How far outside that edge an overlap lies, in tau."""
        edges = self.edges.solutions
        return self.theory.side * (edges[min(steps, len(edges) - 1)].tau - tau)


class Perceptron(Variational[Solution]):
    form: Gap | Capacity

    def __init__(self, level: Level, symmetric: Solution) -> None:
        self.level, self.symmetric = level, symmetric
        self.theory, self.alpha = level.theory, level.alpha

    def functional(self, x: Floats) -> Jet:
        return self.form(x)

    def hasty_functional(self, x: Floats) -> Jet:
        return self.form(x, HASTY_ORDER)

    def coordinates(self, solution: Solution) -> Floats:
        return self.form.coordinates(solution.ansatz)

    def starts(self, found: Sequence[Solution], steps: int) -> Iterator[Floats]:
        if self._leaps(found, steps):
            return iter([self.origin(found, steps)])
        return map(self.form.coordinates, self.guesses(found, steps))

    def last_resorts(self, found: Sequence[Solution], steps: int) -> Iterator[Floats]:
        if found[-1].steps == steps - 1:
            yield from map(self.form.coordinates, starts.nudged(found[-1].ansatz))

    def origin(self, found: Sequence[Solution], steps: int) -> Floats:
        if self._leaps(found, steps):
            last, earlier = found[-1].ansatz, found[-2].ansatz
            guess = starts.doubled(last, earlier) if earlier.steps else starts.tripled(last)
            return self.form.coordinates(guess)
        if found[-1].steps < steps - 1 or steps == 1:
            ones = (1.0,) * steps
            return self.form.coordinates(replace(self.symmetric.ansatz, dq=ones, c=ones))
        return self.form.coordinates(next(self.from_below(found)))

    @abstractmethod
    def guesses(self, found: Sequence[Solution], steps: int) -> Iterator[Ansatz]: ...

    def from_below(self, found: Sequence[Solution]) -> Iterator[Ansatz]:
        """Starts with one step more than the last solution."""
        last = found[-1].ansatz
        if last.steps == 1:
            yield starts.split(last)
        elif last.steps:
            yield starts.refined(last, found[-2].ansatz)
        else:
            weak = starts.weak_breaking(last, *self.causes)
            if last.a > WEAK_FROM:
                yield weak
            if last.a < 6:
                yield starts.strong_breaking(last)
            if 1 < last.a <= WEAK_FROM:
                yield weak

    @cached_property
    def causes(self) -> tuple[float, float]:
        """The strength of the jump at -a, and the excess over eq 32."""
        tau, a = self.symmetric.tau, self.symmetric.ansatz.a
        density = max(float(LowestField(self.theory.law, tau).values(np.array(-a))), 0.0)
        return self.alpha * a * a * density, self.alpha * self.symmetric.gap - 1

    def noise(self, last: Solution) -> float:
        return 2e-13 * (last.gap + last.train_error)

    def resolution(self, last: Solution) -> float:
        return max(min(_RESOLVED, _RESOLVED_SHARE * last.gap), 5 * self.noise(last))

    def most_gain(self, found: Sequence[Solution], steps: int) -> float:
        if steps > 1:
            return super().most_gain(found, steps)
        (jump, excess), a = self.causes, self.symmetric.ansatz.a
        of_jump = jump / self.alpha * starts.step_width(jump, excess) ** 2 / a**3
        return 2 * of_jump + 2.5 * self.symmetric.gap * max(excess, 0) ** 3 / a

    def _leaps(self, found: Sequence[Solution], steps: int) -> bool:
        return steps > 2 and (found[-1].steps, steps) in pairwise(self.doubling)


class ConsistentEdge(Perceptron):
    """The least |R| of a consistent student: where eq 44 gives alpha. The value is its angle/pi."""

    goal = "zero"
    doubling = GENTLE_DOUBLING

    def __init__(self, level: Level) -> None:
        theory = level.theory
        super().__init__(level, theory.consistent(theory.edge(level.alpha, -theory.side)))
        self.symmetric = self._valued(self.symmetric.ansatz)
        self.form = Capacity(theory.law, level.alpha)

    def _valued(self, ansatz: Ansatz) -> Solution:
        angle = 2 * math.atan(math.exp(-self.theory.side * ansatz.tau))
        return Solution(ansatz, angle / math.pi, self.theory.test_error(ansatz.tau), 0.0)

    def guesses(self, found: Sequence[Solution], steps: int) -> Iterator[Ansatz]:
        return self.from_below(found)

    def solution(self, minimum: Minimum) -> Solution:
        return self._valued(self.form.ansatz(minimum.x))

    def noise(self, last: Solution) -> float:
        return 2e-13

    def resolution(self, last: Solution) -> float:
        return min(_RESOLVED, _RESOLVED_SHARE * last.value)

    def most_gain(self, found: Sequence[Solution], steps: int) -> float:
        if steps > 1:
            return super().most_gain(found, steps)
        tau, excess = self.symmetric.tau, self.causes[1]
        if self.alpha <= CONVEX_UP_TO or excess < 1e-4:
            return 0.0 if self.alpha <= CONVEX_UP_TO else 1e-12
        return 2 * excess**3 / abs(self.theory.capacity_slope(tau)) / math.cosh(tau) / math.pi


class FixedOverlap(Perceptron):
    """The least training error at one overlap (eq 20). The value is as for `Gap`."""

    goal: Goal = "fixed"
    # Towards the version space, a late step can uncover a second scale and gain thrice its due.
    error_factor = 1.0

    def __init__(self, level: Level, symmetric: Solution, *, with_error: bool = True) -> None:
        super().__init__(level, symmetric)
        self.with_error = with_error
        self.form = Gap(level.theory.law, level.alpha, with_error=with_error)

    @classmethod
    def at(cls, level: Level, tau: float, *, with_error: bool = True) -> "FixedOverlap":
        symmetric = level.theory.at_overlap(level.alpha, tau, with_error=with_error)
        return cls(level, symmetric, with_error=with_error)

    def solution(self, minimum: Minimum) -> Solution:
        ansatz, value = self.form.ansatz(minimum.x), minimum.value
        error = self.theory.test_error(ansatz.tau)
        gap, missed = (value, error - value) if self.with_error else (error + value, -value)
        return Solution(ansatz, value, gap, max(missed, 0.0))

    @cached_property
    def faces_edge(self) -> bool:
        """Whether the version space's broken edge may matter here."""
        tau, theory = self.symmetric.tau, self.theory
        return self.level.has_broken_edge and 0 <= theory.side * tau + 0.05 < (
            theory.side * theory.last_tau + 0.05
        )

    def _is_within(self, depth: float) -> bool:
        return self.faces_edge and self.level.depth(self.symmetric.tau, 0) < depth

    @cached_property
    def is_near_edge(self) -> bool:
        return self._is_within(0.02) and len(self.level.edges.solutions) > 1

    def is_idle(self, steps: int) -> bool:
        if not self.faces_edge:
            return self.symmetric.is_consistent
        return self.level.depth(self.symmetric.tau, steps) < 50 * _SMALLEST_CHANGE

    def has_other_minima(self, found: Sequence[Solution]) -> bool:
        # Just outside a barely broken version space, the steps can be shared out in several ways
        # between the two causes of breaking. Those minima differ by less than the last step's gain.
        matters = len(found) < 3 or found[-2].value - found[-1].value > 3 * _RESOLVED
        jump, excess = self.causes
        return matters and 0 < excess < 0.2 and jump < 0.15

    def guesses(self, found: Sequence[Solution], steps: int) -> Iterator[Ansatz]:
        last = found[-1]
        from_below = not last.is_consistent and last.steps == steps - 1
        if from_below and not self.is_near_edge:
            yield from self.from_below(found)
        if self.faces_edge and steps < len(edges := self.level.edges.solutions):
            outside = self.theory.side * self.level.depth(last.tau, steps)
            alike = self.theory.at_overlap(self.alpha, edges[0].tau - outside)
            yield starts.with_scale(replace(edges[steps].ansatz, tau=last.tau), alike.ansatz.a)
        if from_below and self.is_near_edge:
            yield from self.from_below(found)
        if from_below and steps == 1:
            yield starts.weak_breaking(last.ansatz, *self.causes, jump_only=True)
        elif from_below:
            yield from starts.widened(last.ansatz, self.alpha * last.gap - 1)

    def resolution(self, last: Solution) -> float:
        if last.is_consistent:
            return 0.0  # however small the first error, the next step may add much to it
        smallest = _SMALLEST_CHANGE * (last.gap + last.train_error)
        return min(super().resolution(last), max(_RESOLVED_SHARE * last.train_error, smallest))

    def most_gain(self, found: Sequence[Solution], steps: int) -> float:
        if self.is_near_edge and steps < len(self.level.edges.solutions):
            return math.inf
        return super().most_gain(found, steps)


class FreeOverlap(FixedOverlap):
    """A local maximum over R of the gap (eq 15) or of -nu_min, from one in replica symmetry."""

    goal = "largest"

    def __init__(
        self,
        level: Level,
        symmetric: Solution,
        *,
        with_error: bool = True,
        seed: Solution | None = None,
    ) -> None:
        """A ``seed`` is a one-step solution near a maximum that replica symmetry lacks."""
        super().__init__(level, symmetric, with_error=with_error)
        self.seed = seed
        self.error_factor = 0.2 if with_error else 1.0

    @property
    def doubling(self) -> tuple[int, ...]:
        if not self.with_error or self.symmetric.is_consistent or self.faces_edge:
            return ()  # beside the version space, two causes of breaking act on separate scales
        return GENTLE_DOUBLING if self.symmetric.ansatz.a > _GENTLE_FROM else STEEP_DOUBLING

    @cached_property
    def faces_edge(self) -> bool:
        is_close = self.symmetric.train_error < 0.01 * self.symmetric.gap
        return is_close and super().faces_edge

    def guesses(self, found: Sequence[Solution], steps: int) -> Iterator[Ansatz]:
        if steps == 1 and self.seed is not None:
            yield self.seed.ansatz
            return
        for guess in super().guesses(found, steps):
            yield guess
            # R moves safely only once the other parameters have settled.
            noise = self.noise(found[-1])
            if settled := minimize(self.form, self.form.coordinates(guess), "fixed", noise):
                yield self.form.ansatz(settled.x)

    def resolution(self, last: Solution) -> float:
        if self.with_error and not last.is_consistent:
            return Perceptron.resolution(self, last)
        return super().resolution(last)
