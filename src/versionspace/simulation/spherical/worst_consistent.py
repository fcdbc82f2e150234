"""The spherical student with the largest error among those with no training error.

Where that student's overlap is negative, as it is below alpha = 2 at large N, finding it is a
convex problem, and the answer is exact. Elsewhere it is the farthest corner of the version space,
which only a search can approach.
"""

import math

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import perceptron_outcome
from versionspace.simulation.records import Cost, Instance, Method, Outcome, Setting
from versionspace.simulation.sources import angles_between, unit
from versionspace.simulation.spherical import cone, descent, rules
from versionspace.simulation.spherical.walls import Walls

_STEPS = 1500
_FEWEST_STEPS = 20
_FIRST_PRESSURE, _LAST_PRESSURE = 0.3, 0.003


def worst_consistent(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Its weights have a positive margin on every example. Needs Gaussian patterns."""
    white = descent.Whitened(instance)
    inside, extras = white.instance.teacher, {}
    teacher, steps = unit(inside), setting.steps(_STEPS, _FEWEST_STEPS)
    if not setting.is_teacher_consistent:
        widest = rules.max_margin(setting, white.instance, rng)
        if widest.weights is None:
            return widest
        inside, extras = widest.weights, {"separable": 1.0}
    walls = white.walls(inside)
    best, is_exact = walls.teacher, True
    if not cone.is_flat(white.errors):
        best, is_exact = _farthest(walls, teacher, steps, rng)
    if not cone.rises_with_angle(white.errors):
        nearest, is_nearest_exact = _farthest(walls, -teacher, steps, rng)
        # An end that is not exact is at least known to stop short of a right angle.
        low = angles_between(nearest, teacher) if is_nearest_exact else math.pi / 2
        high = angles_between(best, teacher) if is_exact else math.pi / 2
        best = cone.best_between([best, walls.teacher, nearest], teacher, white.errors)
        ceiling = white.errors(np.linspace(low, high, 201)).max()
        is_exact = bool(white.errors(angles_between(best, teacher)) > ceiling - 1e-9)
    method: Method = "exact" if is_exact else "search"
    outcome = perceptron_outcome(white.weights(best), instance, method, extras=extras)
    if outcome.train_error == 0:
        return outcome
    return Outcome("failed", outcome.method, note="Rounding left the student inconsistent.")


def _farthest(
    walls: Walls, away_from: Floats, steps: int, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """The consistent student farthest from a direction, and whether it is proved to be."""
    centre, normals = walls.teacher, walls.normals(slice(None))
    opposed = cone.most_opposed(away_from, normals, centre)
    if opposed is None:
        ends = _anneal(walls, away_from, steps, rng)
        farthest = descent.finalists(ends, -ends @ away_from, resolution=0.1 / len(walls))
        corners = [cone.climb(end, away_from, normals) for end in farthest]
    else:
        corners = [opposed]
    inside = (cone.strictly_inside(corner, centre, normals) for corner in corners)
    best = max(inside, key=lambda student: np.linalg.norm(student - away_from))
    return best, opposed is not None


def cost(setting: Setting) -> Cost:
    dimension, examples = setting.dimension, setting.examples
    near, starts = _near_walls(dimension, examples), descent.starts_for(dimension, examples)
    projection = cone.projection_seconds(dimension, examples)
    seconds = 2 * projection
    if examples > 1.8 * dimension:
        step = 5e-5 + starts * (near * (1e-9 + 1.3e-10 * dimension) + 3e-8 * dimension)
        seconds += (
            setting.steps(_STEPS, _FEWEST_STEPS) * step
            + 6 * descent.finalists_of(starts) * projection
        )
    size = examples * (8 * dimension + 80) + dimension * (16 * near + 60 * min(dimension, examples))
    return Cost(seconds, size / 1e6)


def _near_walls(dimension: int, examples: int) -> int:
    """The walls that the annealing feels. The climb that follows it obeys them all."""
    return min(examples, 14 * dimension + 64)


def _anneal(walls: Walls, teacher: Floats, steps: int, rng: np.random.Generator) -> Floats:
    """Press students away from the teacher against springy walls, and slowly ease the pressure."""
    centre, dimension = walls.teacher, walls.teacher.size
    near = _near_walls(dimension, len(walls))
    rows = walls.normals(slice(near)).astype(np.float32)
    columns = np.ascontiguousarray(rows.T)
    clearances = walls.clearances[:near].astype(np.float32)
    reach = min(1.0, 4 * dimension / len(walls))  # about the angle that will be found
    directions = unit(rng.standard_normal((descent.starts_for(dimension, len(walls)), dimension)))
    chains = descent.Descent(centre + 0.9 * reach * directions, rng)
    for step in range(steps):
        progress = step / steps
        pressure = reach * _FIRST_PRESSURE * (_LAST_PRESSURE / _FIRST_PRESSURE) ** progress
        points = chains.points
        # Margins are taken from the offset to the centre, so rounding shrinks with the cone.
        depths = np.minimum((points - centre).astype(np.float32) @ columns + clearances, 0)
        away = unit((points @ teacher)[:, None] * points - teacher)
        chains.step(pressure * away - depths @ rows, 0.2, 0.05 * reach * pressure * (1 - progress))
    return chains.points
