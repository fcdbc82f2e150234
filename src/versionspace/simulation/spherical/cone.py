"""Moving away from the teacher inside the cone of students that get given examples right.

Everything rests on one exact step, the projection of a vector on the cone. All vectors are of
unit length, and ``normals`` are the cone's inward unit normals, one to a row.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.nonnegative import nonnegative_fit
from versionspace.simulation.sources import angles_between, unit
from versionspace.simulation.spherical.widest_margin import NO_MARGIN, widest_margin

Errors = Callable[[Floats], Floats]  # of the students at these angles to the teacher

# Margins are lifted to this, a thousand times their rounding error.
_LEAST_MARGIN = 1e-13
_ROUNDING = 1e-12
_MOST_CLIMBS = 30
_GAIN = 1 + 1e-7


def project(vector: Floats, normals: Floats, near: Floats) -> Floats:
    """The point of the cone that is closest to ``vector``.

    The point is vector + forces @ normals, for the forces >= 0 that make it shortest. Only the
    walls closest to the point ``near`` are tried at first; others join if they are crossed.
    """
    dimension = vector.size
    tried = np.zeros(len(normals), dtype=bool)
    tried[np.argsort(normals @ near)[: dimension + dimension // 2 + 8]] = True
    while True:
        walls = normals[tried]
        point: Floats = vector + nonnegative_fit(walls.T, -vector) @ walls
        margins = np.where(tried, np.inf, normals @ point)
        if margins.min() > -_ROUNDING * np.linalg.norm(vector) or _vanishes(point, vector):
            return point
        closest = np.argsort(margins)[: dimension // 2 + 8]
        tried[closest] = True


def most_opposed(teacher: Floats, normals: Floats, near: Floats) -> Floats | None:
    """The student of least overlap, if that is negative; else None.

    No student of the cone has an overlap below minus the length of the projection of -teacher,
    and the direction of that projection attains it. The floor holds for any forces >= 0, so
    checking that it is attained proves the answer without trust in the solver.
    """
    point = project(-teacher, normals, near)
    if _vanishes(point, teacher):
        return None
    student = unit(point)
    attained = student @ teacher + np.linalg.norm(point) < 1e-9
    return student if attained and np.min(normals @ student) > -1e-9 else None


def climb(start: Floats, teacher: Floats, normals: Floats) -> Floats:
    """From a student in or near the cone, to a corner that is locally farthest from the teacher.

    A step from w maximises (c w - teacher) . w' over the cone's unit vectors w', by a projection.
    For c >= 0 just above the overlap of w, this can only lower the overlap, and goes nearly as
    far as a linear program would. Use it where no student of the cone has a negative overlap.
    """
    # A vector with positive overlap has a projection that is not zero.
    tilted = start + max(0.0, 0.01 - float(start @ teacher)) * teacher
    entry = project(tilted, normals, start)
    if _vanishes(entry, tilted):  # a narrow cone that does not hold the teacher can be missed
        return start
    student = unit(entry)
    for _ in range(_MOST_CLIMBS):
        distance = np.linalg.norm(student - teacher)
        target = (1 - 0.45 * distance**2) * student - teacher
        point = project(target, normals, student)
        if _vanishes(point, target) or np.linalg.norm(unit(point) - teacher) <= distance * _GAIN:
            break
        student = unit(point)
    return student


def far_corner(start: Floats, teacher: Floats, normals: Floats, inside: Floats) -> Floats:
    """The cone's most opposed student, or else the end of a climb. Its margins are positive."""
    opposed = most_opposed(teacher, normals, start)
    corner = climb(start, teacher, normals) if opposed is None else opposed
    return strictly_inside(corner, inside, normals)


def strictly_inside(student: Floats, inside: Floats, normals: Floats) -> Floats:
    """Add just enough of a student that is strictly ``inside`` to make every margin positive."""
    share = np.max((_LEAST_MARGIN - normals @ student) / (normals @ inside), initial=0.0)
    return unit(student + share * inside)


def interior_point(normals: Floats) -> Floats | None:
    """The student farthest from every wall, or None if the cone is empty."""
    found = widest_margin(normals)
    return unit(found.weights) if found.margin > NO_MARGIN else None


def best_between(ends: Sequence[Floats], teacher: Floats, errors: Errors) -> Floats:
    """The student with the largest error on the path through ``ends``. Of equals, the first.

    The cone is convex, so it holds the path, and with it every overlap between those of the ends.
    """
    best = ends[0]
    for first, last in itertools.pairwise(ends):
        low, high = 0.0, 1.0
        for _ in range(5):
            shares = np.linspace(low, high, 33)
            path = unit(np.vstack([best, first + shares[:, None] * (last - first)]))
            values = errors(angles_between(path, teacher))
            top = int(np.argmax(values[1:]))
            best = path[top + 1] if values[top + 1] > values[0] + _ROUNDING else best
            low, high = shares[max(top - 1, 0)], shares[min(top + 1, 32)]
    return best


def is_flat(errors: Errors) -> bool:
    """Whether all students err alike, as with random labels."""
    return bool(np.ptp(errors(np.linspace(0, np.pi, 201))) < _ROUNDING)


def rises_with_angle(errors: Errors) -> bool:
    return bool(np.diff(errors(np.linspace(0, np.pi, 201))).min() > -_ROUNDING)


def projection_seconds(dimension: int, examples: int) -> float:
    """A forecast for one projection."""
    return (
        2e-4
        + 4e-9 * dimension * min(dimension, examples) ** 2
        + examples * (1e-7 + 5e-9 * dimension)
    )


def _vanishes(point: Floats, vector: Floats) -> bool:
    return bool(np.linalg.norm(point) <= 1e-7 * np.linalg.norm(vector))
