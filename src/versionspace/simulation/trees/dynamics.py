"""Newton's motion of a tree's weights under forces from the examples, for annealing.

An example pushes on the units that would mend it by the least move of their fields, or, if it is
only just right, on those that would spoil it. With d the sum of those fields' sizes (negative if it
is right), the force rises from 0 at d = -``margin`` to ``strength`` over the distance ``rise``, and
falls back to 0 at d = ``reach``. That is the slope of a smoothed count of errors, or with the reach
`HINGE` of a hinge. An urgent example's force goes on rising at the same rate, so that it is no
stiffer than the others and the steps stay stable.
"""

import math
from typing import NamedTuple

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.jit import jit
from versionspace.simulation.vectors import Singles

HINGE = 1e9  # a reach that is never met

_FAST = {"contract", "nnan", "nsz", "reassoc", "arcp"}
_DEVIATIONS = 3.0  # a move of length l changes a field by a normal number of deviation l


class Force(NamedTuple):
    strength: float
    margin: float
    rise: float
    reach: float
    horizon: float  # fields smaller than this are renewed in every step
    growth: float  # of an example's urgency, which raises its force's limit, in each wrong step
    pressure: float  # times the error's slope with a unit's angle; for a hinge, its share of it


class TreeExamples(NamedTuple):
    rows: Singles  # units by examples by inputs
    labels: Singles
    teacher: Floats  # units by inputs, each unit of length 1
    mistakes: Floats  # the chance of an error, by the number of units that dissent from the teacher
    is_majority: bool  # or else the output is the product of the votes


@jit(inner=True, fastmath=_FAST)
def _measure(
    rows: Singles, weights: Floats, moved: float, horizon: float, fields: Singles, slack: Singles
) -> None:
    """Renew those of a unit's fields that its moves may have brought to a wall.

    ``slack`` is how much further a field can change before it is within the ``horizon``.
    Most fields are far from 0, and are renewed rarely.
    """
    own, used = weights.astype(np.float32), np.float32(_DEVIATIONS * moved)
    due, size = np.empty(fields.size, np.uint32), np.uint32(0)
    for i in range(fields.size):
        slack[i] -= used
    for i in range(fields.size):
        due[size] = i
        size += np.uint32(slack[i] <= 0)
    for i in due[:size]:
        field = np.float32(0)
        for j in range(own.size):
            field += rows[i, j] * own[j]
        fields[i], slack[i] = field, abs(field) - horizon


@jit(inner=True, fastmath=_FAST)
def _add_forces(
    examples: TreeExamples, fields: Singles, force: Force, urgency: Floats, total: Singles
) -> None:
    rows, labels, is_majority = examples.rows, examples.labels, examples.is_majority
    units, count, inputs = rows.shape
    nearest, against = np.full(count, np.float32(1e9)), np.zeros(count, np.int32)
    for k in range(units):
        for i in range(count):
            nearest[i] = min(nearest[i], abs(fields[k, i]))
            against[i] += fields[k, i] * (labels[i] if is_majority else np.float32(1)) < 0
    # The votes that must change: 0 if the example is right, and one more change would spoil it.
    felt, size = np.empty(count, np.int32), 0
    for i in range(count):
        against[i] = against[i] - units // 2 if is_majority else (against[i] + (labels[i] < 0)) & 1
        felt[size] = i
        size += nearest[i] < (force.reach if against[i] > 0 else force.margin)

    moved = np.empty(units, np.int32)
    for i in felt[:size]:
        needed, chosen, distance = against[i], 0, 0.0
        if needed < 0:
            continue
        for k in range(units):  # those that may change, the weakest first
            if is_majority and (fields[k, i] * labels[i] < 0) != (needed > 0):
                continue
            place, chosen = chosen, chosen + 1
            while place and abs(fields[moved[place - 1], i]) > abs(fields[k, i]):
                moved[place], place = moved[place - 1], place - 1
            moved[place] = k
        urgency[i] += force.growth * (needed > 0)
        for k in moved[:needed]:
            distance += abs(fields[k, i])
        for k in moved[: needed or chosen]:
            d = distance if needed else -abs(fields[k, i])
            shape = min((d + force.margin) / force.rise, urgency[i] * (1 - d / force.reach))
            if shape <= 0:
                break
            is_up = (fields[k, i] < 0) == (needed > 0)
            push = np.float32(force.strength * (shape if is_up else -shape))
            for j in range(inputs):
                total[k, j] += push * rows[k, i, j]


@jit
def error_slopes(mistakes: Floats, angles: Floats) -> Floats:
    """Of the error with each angle. Units dissent independently, with the chance angle/pi."""
    units = angles.size
    chances, slopes = angles / math.pi, np.zeros(units)
    ahead = np.zeros((units + 1, units + 1))  # the error, if f of the first k units dissent
    for f in range(units + 1):
        ahead[units, f] = mistakes[f]
    for k in range(units - 1, 0, -1):
        for f in range(k + 1):
            ahead[k, f] = ahead[k + 1, f] + chances[k] * (ahead[k + 1, f + 1] - ahead[k + 1, f])
    law = np.zeros(units + 1)  # of that number f
    law[0] = 1
    for k in range(units):
        for f in range(k, -1, -1):
            slopes[k] += law[f] * (ahead[k + 1, f + 1] - ahead[k + 1, f]) / math.pi
            law[f + 1] += chances[k] * law[f]
            law[f] *= 1 - chances[k]
    return slopes


@jit(fastmath=_FAST)
def advance(
    examples: TreeExamples,
    force: Force,
    weights: Floats,
    velocity: Floats,
    urgency: Floats,
    steps: int,
) -> None:
    """Take leapfrog steps of length 1, in place, with each unit kept on its sphere.

    Each unit is also pressed away from the teacher's, with a force along the angle between them.
    """
    units, count, inputs = examples.rows.shape
    fields, total = np.empty((units, count), np.float32), np.empty((units, inputs), np.float32)
    angles, moves, slack = np.empty(units), np.zeros(units), np.zeros((units, count), np.float32)
    for _ in range(steps):
        for k in range(units):
            _measure(examples.rows[k], weights[k], moves[k], force.horizon, fields[k], slack[k])
            overlap = 0.0
            for j in range(inputs):
                overlap += weights[k, j] * examples.teacher[k, j]
            angles[k] = math.acos(min(max(overlap, -1.0), 1.0))
        slopes = error_slopes(examples.mistakes, angles)
        scale = force.pressure / (np.abs(slopes).sum() + 1e-300 if force.reach >= HINGE else 1.0)
        total.fill(0)
        _add_forces(examples, fields, force, urgency, total)
        for k in range(units):
            own, speed, teacher = weights[k], velocity[k], examples.teacher[k]
            pressure = scale * slopes[k] / max(math.sin(angles[k]), 1e-8)
            outward = squared = 0.0
            for j in range(inputs):
                speed[j] += total[k, j] - pressure * teacher[j]
                outward += speed[j] * own[j]
            for j in range(inputs):
                speed[j] -= outward * own[j]
                own[j] += speed[j]
                squared += own[j] * own[j]
            for j in range(inputs):
                own[j] /= math.sqrt(squared)
            moves[k] = math.sqrt(max(squared - 1, 0.0))
