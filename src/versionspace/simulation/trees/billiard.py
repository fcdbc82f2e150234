"""Markov chains for a tree machine that pass through the walls of its version space, at a price.

The version space falls into cells, and a chain with hard walls stays in one for ever. Here a
student's weight depends on its number of training errors alone, so the visits with no error are
uniform on the whole version space, whatever the prices are. Each hidden unit flies in turn, while
the others wait.
"""

import math

import numpy as np
from numpy.typing import NDArray

from versionspace.model.machines import Machine
from versionspace.numerics.arrays import Floats
from versionspace.simulation.jit import jit
from versionspace.simulation.records import Instance
from versionspace.simulation.sources import unit
from versionspace.simulation.trees.measure import outputs_by_ayes

# Each unit gets one more input, of about this size. That parts the walls that coincide, as those
# of binary patterns do, which a flight could not otherwise meet in a reversible order.
_SPLIT = 1e-6
_FLIGHT = 12.0  # in units of 1/(K alpha), which is about the size of a cell
# A stronger drive freezes the chains that start at random before they find the teacher's basin.
_DRIVE = 0.3
# Within a reach, walls past the top that are lower let the chains melt out to the reach itself.
_LOWEST_IN_REACH = 2.0

_FAST = {"contract", "nnan", "nsz", "reassoc"}
# A wall's number rides in the low bits of its key, as in the perceptron's billiard.
_MOST_WALLS = 1 << 22
_TINY = 1e-200
# No flight comes near this many walls, unless rounding has trapped it in a corner.
_MOST_EVENTS = 1_000_000


class SoftBilliard:
    """Half of the chains start at the teacher, and half as far from it as a draw can lie.

    That is the ``reach``, a mean angle of the units which no chain passes. With pi/2 they start at
    random, and go anywhere.
    """

    def __init__(
        self,
        instance: Instance,
        machine: Machine,
        chains: int,
        reach: float,
        rng: np.random.Generator,
    ) -> None:
        examples, dimension = instance.patterns.shape
        self._rng, self._labels, units = rng, instance.labels, int(machine.units)
        self._outputs = outputs_by_ayes(machine)
        patterns = unit(instance.patterns.reshape(examples, units, -1))
        split = _SPLIT * rng.standard_normal((examples, units, 1))
        normals = unit(np.concatenate([patterns, split], axis=2))
        self._normals = np.ascontiguousarray(normals.transpose(1, 2, 0))
        self._grams = self._normals.transpose(0, 2, 1) @ self._normals
        starts = rng.standard_normal((chains, *normals.shape[1:]))
        self._teacher = teacher = unit(instance.teacher.reshape(units, -1))
        self._reach = reach if reach < math.pi / 2 else 2 * math.pi  # which no angle attains
        if reach < math.pi / 2:
            aside = starts[..., :-1] - np.vecdot(starts[..., :-1], teacher)[..., None] * teacher
            starts[..., :-1] = math.cos(reach) * teacher + math.sin(reach) * unit(aside)
        starts[: chains // 2, :, :-1] = teacher
        starts[..., :-1] = unit(starts[..., :-1]) * math.sqrt(dimension / units)
        self._weights = unit(starts)
        self._flight = min(_FLIGHT * dimension / (units * examples), _FLIGHT)
        # Cells are left faster with more errors, but the way back to none takes longer.
        self._top = min(examples, round(1.5 * math.sqrt(min(examples, 2 * dimension))))
        self._heights = np.log1p(min(examples, dimension) / np.arange(1.0, examples + 2))
        self._fence()

    def run(self, sweeps: int) -> tuple[Floats, NDArray[np.int64]]:
        """The weights (chains, sweeps, units, inputs) and the errors after each further sweep."""
        chains, units, inputs = self._weights.shape
        rng, shape = self._rng, (chains, sweeps, units)
        paths = rng.standard_normal((*shape, inputs))
        radii = np.sqrt(rng.chisquare(inputs, shape))
        durations = self._flight * rng.uniform(0.5, 1.5, shape)
        errors = np.empty((chains, sweeps), dtype=np.int64)
        fixed = (self._normals, self._grams, self._labels, self._outputs, self._heights)
        for own in zip(self._weights, paths, radii, durations, errors, strict=True):
            _sweep(*fixed, self._teacher, self._reach, *own)
        return paths[..., :-1], errors

    def tune(self, errors: NDArray[np.int64]) -> None:
        """Set the walls' heights so that E errors, up to a top, have a share near 1/(E + 2)."""
        levels = np.arange(self._top + 1)
        visits = np.bincount(errors.ravel(), minlength=levels.size)[levels]
        excess = np.log((visits + 3.0) * (levels + 2))
        reliable = np.maximum(visits[1:], visits[:-1]) >= 10
        self._heights[: self._top] += np.where(reliable, 0.7 * np.diff(excess).clip(-1.5, 1.5), 0)
        self._fence()

    def recall(self) -> None:
        """Put every chain back at the teacher, under a top that none can pass until a tuning."""
        self._weights[..., :-1], self._weights[..., -1] = self._teacher, 0.0
        self._heights[self._top :] = 1e3

    def _fence(self) -> None:
        """Past the top, make the walls somewhat higher than is neutral, to drive chains back."""
        top, heights = self._top, self._heights
        # Neither a stuck chain nor a count of errors that no student has may push them for ever.
        highest = np.log1p(heights.size / np.arange(1, top + 1))
        heights[:top] = heights[:top].clip(_DRIVE, highest)
        odds = math.exp(heights[top // 2 : top].mean()) * 0.75 * top
        heights[top:] = np.log1p(odds / np.arange(top + 1, heights.size + 1)) + _DRIVE
        if self._reach < math.pi / 2:
            heights[top:] = heights[top:].clip(min=_LOWEST_IN_REACH)


@jit(inner=True, fastmath=_FAST)
def _fields(normals: Floats, vector: Floats, fields: Floats) -> None:
    for i in range(fields.size):
        fields[i] = 0.0
    for j in range(vector.size):
        for i in range(fields.size):
            fields[i] += normals[j, i] * vector[j]


@jit(inner=True, fastmath=_FAST)
def _angle(weights: Floats, teacher: Floats) -> float:
    """Between a unit, less its last input, and the teacher's."""
    along = squared = 0.0
    for j in range(teacher.size):
        along += weights[j] * teacher[j]
        squared += weights[j] * weights[j]
    return math.acos(min(max(along / math.sqrt(squared), -1.0), 1.0))


@jit(inner=True, fastmath=_FAST)
def _fly(
    normals: Floats,
    gram: Floats,
    weights: Floats,
    velocity: Floats,
    duration: float,
    heights: Floats,
    errors: int,
    scratch: Floats,
) -> int:
    """Move one unit's ``weights`` in place, and return the new count of training errors.

    Going from E errors to E + 1 takes the energy heights[E]. A unit that is too slow for a wall
    bounces off it; otherwise it passes, and its speed across the wall changes by the energy.
    """
    fields, speeds, sides, wanted = scratch[0], scratch[1], scratch[2], scratch[3]
    for j in range(weights.size):
        weights[j] += duration * velocity[j]
    _fields(normals, velocity, speeds)
    now, wall, time, kick = 0.0, 0, 0.0, 0.0
    for _ in range(_MOST_EVENTS):
        best = 0
        for i in range(fields.size):
            field = fields[i] + time * speeds[i]
            speed = speeds[i] + kick * gram[wall, i]
            fields[i], speeds[i] = field, speed
            rate = np.float64(-sides[i] * speed / max(sides[i] * field, _TINY))
            best = max(best, (int(rate.view(np.int64)) & -_MOST_WALLS) | i)
        if best < _MOST_WALLS:
            break
        wall = best & (_MOST_WALLS - 1)
        side, speed = sides[wall], abs(speeds[wall])
        time = max(side * fields[wall], 0.0) / speed
        now += time
        if now >= duration:
            break
        uphill = side == wanted[wall]
        height = heights[errors] if uphill else -heights[max(errors - 1, 0)]
        # The true motion, of which this flight is a projection, is faster by sqrt(1 + now^2).
        squared = speed * speed - 2 * height / (1 + now * now)
        if squared > 0:
            kick = side * (speed - math.sqrt(squared))
            sides[wall] = -side
            errors += 1 if uphill else -1
        else:
            kick = 2 * side * speed
        for j in range(weights.size):
            weights[j] += kick * (duration - now) * normals[j, wall]
    return errors


@jit(fastmath=_FAST)
def _sweep(
    normals: Floats,
    grams: Floats,
    labels: Floats,
    outputs: Floats,
    heights: Floats,
    teacher: Floats,
    reach: float,
    weights: Floats,
    path: Floats,
    radii: Floats,
    durations: Floats,
    errors: NDArray[np.int64],
) -> None:
    """Run one chain on from ``weights``, which are units by inputs, each unit of length 1.

    ``outputs[j]`` is the machine's output when j units vote +1.
    A flight that takes the units' mean angle to the ``teacher`` out past the ``reach`` is undone.
    ``path`` holds the velocities for each sweep, and is overwritten with the weights after it.
    ``errors`` receives the count of training errors after each sweep.
    """
    units, inputs, examples = normals.shape
    fields = np.empty((units, examples))
    scratch = np.empty((4, examples))
    tally = np.empty(examples, np.int64)  # the units that vote +1
    for i in range(examples):
        tally[i] = 0
    flown, room = np.empty(inputs), units * reach
    for k in range(units):
        room -= _angle(weights[k], teacher[k])
        _fields(normals[k], weights[k], fields[k])
        for i in range(examples):
            tally[i] += fields[k, i] > 0
    for step in range(errors.size):
        for k in range(units):
            radius = radii[step, k]
            wrong = 0
            for i in range(examples):
                vote = 1 if fields[k, i] > 0 else -1
                others = tally[i] - (vote > 0)
                wanted = labels[i] * (outputs[others + 1] - outputs[others]) / 2
                wrong += outputs[tally[i]] * labels[i] < 0
                tally[i] = others
                scratch[0, i] = radius * fields[k, i]
                scratch[2, i] = vote * abs(wanted)  # a wall that decides nothing is not there
                scratch[3, i] = wanted
            own, velocity = weights[k], path[step, k]
            for j in range(inputs):
                flown[j] = own[j] * radius
            errors[step] = _fly(
                normals[k], grams[k], flown, velocity, durations[step, k], heights, wrong, scratch
            )
            outward = _angle(flown, teacher[k]) - _angle(own, teacher[k])
            if outward > max(room, 0.0):
                errors[step] = wrong
            else:
                room -= outward
                squared = 0.0
                for j in range(inputs):
                    squared += flown[j] * flown[j]
                for j in range(inputs):
                    own[j] = flown[j] / math.sqrt(squared)
            for j in range(inputs):
                velocity[j] = own[j]
            _fields(normals[k], own, fields[k])
            for i in range(examples):
                tally[i] += fields[k, i] > 0
