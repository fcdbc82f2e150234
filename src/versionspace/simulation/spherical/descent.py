"""What the searches share: whitened patterns, and noisy descent from a batch of starts."""

import math
from typing import cast

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.records import Instance
from versionspace.simulation.sources import TeacherSource, unit
from versionspace.simulation.spherical.walls import Walls

_MOMENTUM = 0.9
_FEWEST_STARTS = 8
_HOTTEST = 300.0


class Whitened:
    """The instance in coordinates in which the patterns are isotropic.

    The change keeps every field, so it keeps each student's errors, and the extremes with them.
    """

    def __init__(self, instance: Instance) -> None:
        self._source = source = cast(TeacherSource, instance.source)
        self.instance = instance
        if source.covariance is not None:
            patterns = source.covariance.white_patterns(instance.patterns)
            teacher = source.whiten(instance.teacher)
            self.instance = Instance(teacher, patterns, instance.labels, TeacherSource(teacher))

    def walls(self, inside: Floats) -> Walls:
        return Walls(self.instance.patterns, self.instance.labels, inside)

    def errors(self, angles: Floats) -> Floats:
        return self._source.errors(self._source.with_unseen(angles))[0]

    def test_errors(self, angles: Floats) -> Floats:
        return self._source.errors(self._source.with_unseen(angles))[1]

    def weights(self, student: Floats) -> Floats:
        """Back in the patterns' own coordinates, with squared norm N."""
        if self._source.covariance is not None:
            student = unit(self._source.covariance.weights_from_white(student))
        return student * math.sqrt(student.size)


class Descent:
    """Langevin dynamics with friction. ``points`` holds the unit vectors, one to a row.

    Starts past the eighth run hotter and hotter. In a small system the cool ones all end in one
    basin, and the hot ones, which freeze later, find the others.
    """

    def __init__(self, starts: Floats, rng: np.random.Generator) -> None:
        self.points = unit(starts)
        self._velocities = np.zeros_like(starts)
        self._rng = rng
        heat = np.ones(len(starts))
        heat[_FEWEST_STARTS:] = np.geomspace(1, _HOTTEST, len(starts) - _FEWEST_STARTS)
        self._noise = np.sqrt(heat)[:, None]

    def step(self, forces: Floats, rate: float, temperature: float) -> None:
        """Move by ``rate`` times the forces, at ``temperature``/N in each degree of freedom."""
        points, velocities = self.points, self._velocities
        # Uniform noise, of variance 1/12, is several times cheaper to draw than normal noise.
        spread = math.sqrt(24 * (1 - _MOMENTUM) * rate * temperature / points.shape[1])
        velocities *= _MOMENTUM
        velocities += rate * forces + spread * self._noise * (self._rng.random(points.shape) - 0.5)
        velocities -= np.vecdot(velocities, points)[:, None] * points
        self.points = unit(points + velocities)


def finalists(points: Floats, scores: Floats, resolution: float) -> list[Floats]:
    """The best third of the points, leaving out those within ``resolution`` of a better one."""
    chosen: list[Floats] = []
    for point in points[np.argsort(-scores, kind="stable")]:
        if all(np.linalg.norm(point - better) > resolution for better in chosen):
            chosen.append(point)
    return chosen[: finalists_of(len(points))]


def finalists_of(starts: int) -> int:
    return (starts + 1) // 3


def starts_for(dimension: int, examples: int) -> int:
    """Eight starts, and more where the matrices are so small that they come almost free."""
    return min(64, max(_FEWEST_STARTS, 200_000 // (examples * (dimension + 20))))
