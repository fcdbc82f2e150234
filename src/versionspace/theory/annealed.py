"""The annealed approximation, which averages the partition function and not its logarithm.

The overlap maximizes (Seung, Sompolinsky and Tishby 1992)

    s(R) + alpha ln(1 - (1 - exp(-b)) t(R)),

where t is the test error and s the entropy of all the students at R: ln(1 - R^2)/2 on the sphere,
and the weights' term of Engel & Fink's eqs 47 and 51 at F = 0. Each shell is held by G = -ds/dR.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import root
from versionspace.theory.branches import discontinuities, jump_landmarks
from versionspace.theory.error_counting import cost_at
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.ising.weights import teacher_of, weights
from versionspace.theory.pointwise import at_overlap, one_by_one
from versionspace.theory.records import ALPHA_RANGE, Curve, Jump, Landmark, Point, Request

# Fine enough to part the maxima. At its ends an overlap is the largest, to rounding.
_GRID = 20 * np.sinh(np.linspace(-3, 3, 241)) / math.sinh(3)
_CAVEAT = Note(
    "annealed averages the number of students and not its logarithm, so rare samples rule it. It "
    "is exact only at high temperature; gibbs is the true curve."
)


class Shell(NamedTuple):
    """All the students at one overlap."""

    g: float
    overlap: float
    sine: float  # sqrt(1 - R^2)
    entropy: float


Shells = Callable[[float], Shell]  # along a coordinate that `_GRID` covers


def _on_sphere(artanh_r: float) -> Shell:
    sine = 1 / math.cosh(artanh_r)
    return Shell(math.sinh(artanh_r) / sine, math.tanh(artanh_r), sine, math.log(sine))


def _with_ising_teacher(g: float) -> Shell:
    decay = math.exp(-2 * abs(g))
    entropy = math.log1p(decay) + 2 * abs(g) * decay / (1 + decay)
    return Shell(g, math.tanh(g), 1 / math.cosh(g), entropy)


def _with_spherical_teacher(asinh_g: float) -> Shell:
    free = weights("spherical", 1e-100, math.sinh(asinh_g))
    return Shell(free.g, free.overlap, math.sqrt(free.sine_squared), free.entropy)


_ISING = {"ising": _with_ising_teacher, "spherical": _with_spherical_teacher}


def curve(request: Request, alphas: Floats) -> Curve:
    annealed = Annealed(request)
    points = one_by_one(lambda alpha: annealed.point(alpha, annealed.best(alpha)), alphas)
    return Curve(points, annealed.jumps())


def landmarks(request: Request) -> list[Landmark]:
    return jump_landmarks("annealed-transition", "annealed", Annealed(request).jumps())


class Annealed:
    """For a spherical or an Ising student."""

    def __init__(self, request: Request) -> None:
        self.law, self.cost = law_of(request.problem.channel), cost_at(request.student.temperature)
        is_ising = request.machine.name == "ising"
        self.shell_at = _ISING[teacher_of(request.machine)] if is_ising else _on_sphere
        g, test_error, slope = _table(self.law, self.shell_at).T
        self._g, self._pull = g, slope * -math.expm1(-self.cost) / self._share(test_error)

    def jumps(self) -> list[Jump]:
        found = discontinuities(self.best, _place, *ALPHA_RANGE)
        return [Jump(a, self.point(a, left), self.point(a, right)) for a, left, right in found]

    def best(self, alpha: float) -> Shell:
        """The highest of the maxima that the grid brackets, and of those at its two ends."""
        grid, shell_at = _GRID, cache(self.shell_at)

        def rise(x: float) -> float:
            shell = shell_at(x)
            test_error, slope = _test_error(self.law, shell)
            pull = slope * -math.expm1(-self.cost) / self._share(test_error)
            return math.asinh(alpha * pull) - math.asinh(shell.g)

        rises = alpha * self._pull > self._g
        cells = np.flatnonzero(rises[:-1] & ~rises[1:])
        places = [root(rise, grid[cell], grid[cell + 1]) for cell in cells]
        places += [grid[end] for end, is_peak in ((0, not rises[0]), (-1, rises[-1])) if is_peak]
        return max(map(shell_at, places), key=lambda shell: self._log_count(alpha, shell))

    def point(self, alpha: float, shell: Shell) -> Point:
        if abs(shell.overlap) == 1:
            shell = shell._replace(sine=0.0, entropy=0.0)
        test_error = self.law.test_error(shell.overlap, shell.sine)
        train_error = float(math.exp(-self.cost) * test_error / self._share(test_error))
        energy = alpha * self.cost * train_error if train_error else 0.0
        point = at_overlap(self.law, shell.overlap, shell.sine, train_error)
        entropy = self._log_count(alpha, shell) + energy
        return replace(point, method="annealed", entropy=entropy, notes=(_CAVEAT,))

    def _share(self, test_error: Any) -> Any:
        """The mean weight of one example. The floor is for a student that misses every one."""
        return np.maximum(1 + math.expm1(-self.cost) * test_error, 1e-16)

    def _log_count(self, alpha: float, shell: Shell) -> float:
        loss = math.expm1(-self.cost) * self.law.test_error(shell.overlap, shell.sine)
        return shell.entropy + alpha * math.log1p(max(loss, 1e-16 - 1))


def _place(shell: Shell) -> float:
    """Follows the logarithm of the angle to the teacher, or to its opposite, down to 1e-3."""
    return math.asinh(shell.overlap / (shell.sine + 1e-3))


def _test_error(law: FieldLaw, shell: Shell) -> tuple[float, float]:
    """t and -dt/dR."""
    by_angle = law.test_error_slopes(shell.overlap, shell.sine)[0]
    return law.test_error(shell.overlap, shell.sine), by_angle / shell.sine


@lru_cache(maxsize=16)
def _table(law: FieldLaw, shell_at: Shells) -> Floats:
    """G, t and -dt/dR on the grid."""
    return np.array([(shell.g, *_test_error(law, shell)) for shell in map(shell_at, _GRID)])
