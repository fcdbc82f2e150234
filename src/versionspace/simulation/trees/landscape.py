"""A tree's error and training error on one instance, and the moves that widen their gap.

Annealing presses a student away from the teacher, against the examples and under fading noise. The
student passes from one cell of the version space to the next where two units' fields are small at
once. At the end the votes are held, and each unit goes to the far corner of its cone.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from versionspace.model.machines import CommitteeMachine, Machine
from versionspace.numerics.arrays import Floats, Indices
from versionspace.simulation.records import Instance, Outcome
from versionspace.simulation.sources import unit
from versionspace.simulation.spherical import cone
from versionspace.simulation.trees.dynamics import HINGE, Force, TreeExamples, advance, error_slopes
from versionspace.simulation.trees.measure import MEASURES, unit_angles

_BLOCK = 20  # steps between two draws of noise
_KEPT_VELOCITY = 0.7  # from one block to the next
_KEPT_URGENCY = 0.967  # likewise, of its excess over 1
_COOLING = 0.88  # the share of a run for the gap that comes before its quench

# From a student, and the share of the run that is done: a force and a temperature.
_Schedule = Callable[[Floats, float], tuple[Force, float]]


class TreeLandscape:
    """A student is an array of units by inputs, each unit of length 1."""

    def __init__(self, machine: Machine, instance: Instance) -> None:
        self._machine, self._labels, units = machine, instance.labels, int(machine.units)
        self._rows = instance.patterns.reshape(len(self._labels), units, -1).transpose(1, 0, 2)
        self._alpha = len(self._labels) / instance.teacher.size
        self._measure = MEASURES[machine.name]
        self._mistakes = self._measure.mistakes(units)
        self._is_majority = isinstance(machine, CommitteeMachine)
        # How many units could change the output alone, on average. Distances shrink with it.
        self._deciding = float(error_slopes(self._mistakes, np.zeros(units)).sum() * math.pi)
        self.teacher = unit(instance.teacher.reshape(units, -1))
        self.opposite = self.teacher.copy()  # it contradicts the teacher on every pattern
        self.opposite[: units if self._is_majority else 1] *= -1

    def error(self, student: Floats) -> float:
        return float(self._measure.error(unit_angles(student, self.teacher)))

    def train_error(self, student: Floats) -> float:
        return float(np.mean(~self._is_right(self._votes(student))))

    def gap(self, student: Floats) -> float:
        return self.error(student) - self.train_error(student)

    def outcome(self, student: Floats) -> Outcome:
        """As in the theory, a parity machine with an error above 1/2 has a negative overlap."""
        error, train_error = self.error(student), self.train_error(student)
        overlap = float(self._measure.overlap(unit_angles(student, self.teacher)))
        if self._measure.ignores_signs and error > 0.5:
            overlap = -abs(overlap)
        weights = student.ravel() * math.sqrt(student.shape[1])
        return Outcome("ok", "search", error, train_error, overlap, {}, weights, test_error=error)

    def near(self, centre: Floats, directions: Floats) -> Floats:
        """Students about as far from ``centre`` as a consistent one can be."""
        moved = centre + min(4 / self._alpha, 1.5) / self._deciding * directions
        return unit(np.where(moved == 0, centre, moved))  # a unit with one input can cancel

    def anneal_hinge(
        self,
        start: Floats,
        pressure: Callable[[float], float],
        heat: float,
        felt: int,
        steps: int,
        rng: np.random.Generator,
    ) -> Floats:
        """Towards a consistent student with a large error. It ends slightly beyond its walls.

        ``pressure`` is for each weight, as a function of the error, and ``heat`` is the first
        temperature. A mistake costs its distance from being mended, in units of the student's own
        angle. Only the ``felt`` examples that are nearest to the teacher's boundaries count.
        """

        def schedule(student: Floats, done: float) -> tuple[Force, float]:
            angles = unit_angles(student, self.teacher)
            length = min(max(float(np.sin(angles).mean()), 1e-6), 2 / self._deciding)
            temperature = 0.002 + heat * (1 - done) ** 2
            rise, margin = 2.8 * temperature * length, 0.15 + 0.45 * done
            total = pressure(float(self._measure.error(angles))) * student.size
            force = Force(1 / length, margin * rise, rise, HINGE, 1.5 * rise, 0.012, total / length)
            return force, temperature

        nearest = np.argsort(np.abs(self._fields(self.teacher)).min(axis=1))[:felt]
        return self._anneal(start, nearest, schedule, steps, rng)

    def anneal_gap(
        self, start: Floats, width: float, steps: int, rng: np.random.Generator
    ) -> Floats:
        """Towards a large gap. A mistake costs 1 beyond a reach, which ``width`` scales."""
        scale, examples = math.sqrt(max(self._alpha, 1)), len(self._labels)

        def schedule(_: Floats, done: float) -> tuple[Force, float]:
            cooled, quenched = min(done / _COOLING, 1), max(done - _COOLING, 0) / (1 - _COOLING)
            reach = 4 * width / (self._deciding * scale) * 3**-cooled * 0.3**quenched
            rise = reach / 5 * 0.05**quenched
            temperature = (0.3 - 0.25 * cooled) * scale * 0.05**quenched
            force = Force(2 / (rise + reach), rise, rise, reach, reach, 0.0, float(examples))
            return force, temperature

        return self._anneal(start, np.arange(examples), schedule, steps, rng)

    def mended(self, student: Floats) -> Floats | None:
        """The nearest consistent student that only changes weakest votes; None if there is none."""
        student, fields = student.copy(), self._fields(student)
        votes = np.where(fields > 0, 1.0, -1.0)
        while (wrong := np.flatnonzero(~self._is_right(votes))).size:
            is_kept = self._is_majority & (votes[wrong] == self._labels[wrong, None])
            votes[wrong, np.where(is_kept, np.inf, np.abs(fields[wrong])).argmin(axis=1)] *= -1
        for k, own in enumerate(student):
            if len(walls := self._walls(votes, k)):
                if (inside := cone.interior_point(walls)) is None:
                    return None
                student[k] = cone.strictly_inside(cone.project(own, walls, own), inside, walls)
            votes[:, k] = self._votes(student)[:, k]
        return student

    def cornered(self, student: Floats) -> Floats:
        """Each unit in turn raises the error as far as it can, and loses no example."""
        for k in 2 * [*range(len(student))]:
            walls = self._walls(self._votes(student), k)
            moved = self._refitted(student, k, walls[walls @ student[k] > 0])
            student = max(student, moved, key=self.gap)
        return student

    def traded(self, student: Floats) -> Floats:
        """While it pays, a unit wins or gives up one of the examples that lie nearest to it."""
        rivals = [student]
        for k, own in enumerate(student):
            walls = self._walls(self._votes(student), k)
            margins = walls @ own
            for nearest in np.argsort(np.abs(margins))[: own.size + 2]:
                kept = (margins > 0) ^ (np.arange(len(walls)) == nearest)
                rivals.append(self._refitted(student, k, walls[kept]))
        best = max(rivals, key=self.gap)
        return self.traded(best) if self.gap(best) > self.gap(student) + 1e-9 else student

    def _walls(self, votes: Floats, k: int) -> Floats:
        """The examples that unit k decides, each signed so that a positive field is right."""
        is_own = np.arange(len(self.teacher)) == k
        yes, no = (self._is_right(np.where(is_own, vote, votes)) for vote in (1, -1))
        return unit((self._rows[k] * np.where(yes, 1, -1)[:, None])[yes != no])

    def _refitted(self, student: Floats, k: int, walls: Floats) -> Floats:
        """With unit k at a corner of these walls' cone that is locally the worst, if it has one."""
        rises = error_slopes(self._mistakes, unit_angles(student, self.teacher))[k] > 0
        away_from, moved = self.teacher[k] * (1 if rises else -1), student.copy()
        if not len(walls):
            moved[k] = -away_from
        elif (inside := cone.interior_point(walls)) is not None:
            moved[k] = cone.far_corner(student[k], away_from, walls, inside)
        return moved

    def _fields(self, student: Floats) -> Floats:
        """Examples by units."""
        return np.asarray(np.vecdot(self._rows, student[:, None]).T)

    def _votes(self, student: Floats) -> Floats:
        return np.sign(self._fields(student))

    def _is_right(self, votes: Floats) -> NDArray[np.bool_]:
        return np.asarray(self._machine.output(votes) == self._labels)

    def _anneal(
        self,
        start: Floats,
        felt: Indices,
        schedule: _Schedule,
        steps: int,
        rng: np.random.Generator,
    ) -> Floats:
        rows = np.ascontiguousarray(self._rows[:, felt], np.float32)
        labels = self._labels[felt].astype(np.float32)
        examples = TreeExamples(rows, labels, self.teacher, self._mistakes, self._is_majority)
        student, velocity, urgency = start.copy(), np.zeros_like(start), np.ones(len(felt))
        units, inputs = student.shape
        walls = len(self._labels) * self._deciding / units
        for step in range(0, steps, _BLOCK):
            force, temperature = schedule(student, step / steps)
            # Just above the least stable mass, for the stiffest mode of the touching walls.
            touching = inputs + 0.4 * walls * min(force.rise, 1)
            mass = 1.1 * force.strength / force.rise * (touching**0.5 + inputs**0.5) ** 2
            noise = math.sqrt((1 - _KEPT_VELOCITY**2) * temperature / mass)
            velocity = _KEPT_VELOCITY * velocity + noise * rng.standard_normal(student.shape)
            force = force._replace(strength=force.strength / mass, pressure=force.pressure / mass)
            advance(examples, force, student, velocity, urgency, _BLOCK)
            urgency = 1 + _KEPT_URGENCY * (urgency - 1)
        return student
