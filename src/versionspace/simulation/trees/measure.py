"""A tree machine's error and overlap, from the angles between its units and the teacher's.

With Gaussian patterns unit k votes against the teacher's with probability angle_k / pi,
independently of the other units and of the teacher's votes. So the errors here are exact.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from versionspace.model.machines import Machine
from versionspace.numerics.arrays import Floats


def outputs_by_ayes(machine: Machine) -> Floats:
    """The machine's output when 0, 1, ... of its units vote +1."""
    units = int(machine.units)
    return machine.output(2 * np.tri(units + 1, units, -1) - 1)


def tree_outputs(machine: Machine, students: Floats, patterns: Floats) -> Floats:
    """The outputs, by students and patterns. Each student is an array of units by inputs."""
    inputs = patterns.reshape(-1, *students.shape[1:]).transpose(1, 2, 0)
    votes = np.sign(students.transpose(1, 0, 2) @ inputs)
    return machine.output(np.moveaxis(votes, 0, -1))


def unit_angles(students: Floats, teacher: Floats) -> Floats:
    """Between vectors of length 1 along the last axis. Unlike arccos, it is precise near 0."""
    chords = np.linalg.norm(students - teacher, axis=-1)
    return np.asarray(2 * np.arcsin(np.minimum(chords / 2, 1)))


def parity_error(angles: Floats) -> Floats:
    """The output is wrong when an odd number of units are. Units lie along the last axis."""
    return np.asarray((1 - np.prod(1 - 2 * angles / math.pi, axis=-1)) / 2)


def committee_error(angles: Floats) -> Floats:
    """The output is wrong when the dissenting units' net vote outweighs that of the others."""
    units = angles.shape[-1]
    dissent = np.zeros((*angles.shape[:-1], units + 1))  # the law of the number that dissent
    dissent[..., 0] = 1
    for k in range(units):
        moved = dissent * angles[..., k, None] / math.pi
        dissent -= moved
        dissent[..., 1:] += moved[..., :-1]
    return dissent @ _outvoted(units)


@cache
def _outvoted(units: int) -> Floats:
    """For each f, the chance that f fair votes sum to more, in size, than the other units - f."""
    chances = np.zeros(units + 1)
    for dissenting in range(1, units + 1):
        others = units - dissenting
        ayes = np.arange(others + 1)
        law = np.diff(special.bdtr(ayes, others, 0.5), prepend=0)
        # The sums differ in parity, so they never tie.
        most_noes = (dissenting - np.abs(2 * ayes - others) - 1) // 2
        possible = most_noes >= 0
        chances[dissenting] = 2 * law[possible] @ special.bdtr(most_noes[possible], dissenting, 0.5)
    return chances


@dataclass(frozen=True)
class Measure:
    """``ignores_signs``: negating two units changes no output, so only a cosine's size counts."""

    error: Callable[[Floats], Floats]
    ignores_signs: bool = False

    def mistakes(self, units: int) -> Floats:
        """The error if exactly 0, 1, ... of the units always dissent."""
        return self.error(math.pi * np.tri(units + 1, units, -1))

    def overlap(self, angles: Floats) -> Floats:
        """The mean over the units."""
        cosines = np.cos(angles)
        is_signless = self.ignores_signs and angles.shape[-1] > 1
        return np.asarray(np.mean(np.abs(cosines) if is_signless else cosines, axis=-1))


MEASURES = {
    "parity": Measure(parity_error, ignores_signs=True),
    "committee": Measure(committee_error),
}
