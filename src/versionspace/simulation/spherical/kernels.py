"""The compiled loops of the on-line rules, of Rosenblatt's rule, and of the sparse posterior."""

import math
from typing import NamedTuple

import numpy as np

from versionspace.model.students import ONLINE_RULES
from versionspace.numerics.arrays import Floats, Indices
from versionspace.simulation.jit import jit

_HEBB, _PERCEPTRON, _ADATRON, _LOGISTIC, _HINGE, _SQUARED = map(
    ONLINE_RULES.index, ("hebb", "perceptron", "adatron", "logistic", "hinge", "squared")
)
_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}


class OnlineRule(NamedTuple):
    """The optimal rule knows the channel: ``base`` plus ``steps``, rows of height, place, width."""

    number: int  # in `ONLINE_RULES`
    dimension: int
    decay: float
    base: float
    steps: Floats


@jit(inline="always")
def _step_size(rule: OnlineRule, field: float, label: float, rate: float) -> float:
    """D: the step along label times pattern that an example calls for, per unit of the rate."""
    h = label * field
    if rule.number == _HEBB:
        return 1.0
    if rule.number == _PERCEPTRON:
        return 1.0 if h <= 0 else 0.0
    if rule.number == _ADATRON:
        return max(-h, 0.0)
    if rule.number == _LOGISTIC:
        return 1 / (1 + math.exp(min(h, 700.0)))
    if rule.number == _HINGE:
        return 1.0 if h < 1 else 0.0
    if rule.number == _SQUARED:
        return 1 - h
    # Each step is counted from the side that gives this label no chance, to keep a tail's digits.
    chance, slope = (rule.base if label > 0 else 1 - rule.base), 0.0
    tails = 0.0
    for k in range(len(rule.steps)):
        height, spread = label * rule.steps[k, 0], math.sqrt(rate + rule.steps[k, 2] ** 2)
        x = (field - rule.steps[k, 1]) / spread
        chance += height if x > 0 else 0.0
        tails += height * math.erfc(abs(x) / math.sqrt(2)) * (-0.5 if x > 0 else 0.5)
        slope += height * math.exp(-x * x / 2) / (spread * math.sqrt(2 * math.pi))
    return label * slope / (max(chance + tails, 0.0) + 1e-300)


@jit(fastmath=_SUMS_IN_ANY_ORDER)
def learn_online(
    rule: OnlineRule,
    weights: Floats,
    patterns: Floats,
    labels: Floats,
    rests: Floats,
    rates: Floats,
) -> None:
    """Take one step for each example, in place.

    With ``rests``, weights and patterns have two entries, along the teacher and across it. A rest
    is the squared length of the pattern outside that plane.
    """
    root = math.sqrt(rule.dimension)
    for i in range(len(labels)):
        field = 0.0
        for j in range(len(weights)):
            field += weights[j] * patterns[i, j]
        step = rates[i] * labels[i] * _step_size(rule, field / root, labels[i], rates[i]) / root
        shrink = 1 - rates[i] * rule.decay / rule.dimension
        if step != 0 or shrink != 1:
            for j in range(len(weights)):
                weights[j] = shrink * weights[j] + step * patterns[i, j]
            if len(rests):
                weights[1] = math.sqrt(weights[1] ** 2 + step * step * rests[i])


@jit(fastmath=_SUMS_IN_ANY_ORDER)
def rosenblatt(weights: Floats, rows: Floats, most_passes: int) -> bool:
    """Add each row that the weights miss, pass after pass. Whether a pass then missed none."""
    for _ in range(most_passes):
        is_clean = True
        for i in range(len(rows)):
            margin = 0.0
            for j in range(len(weights)):
                margin += weights[j] * rows[i, j]
            if margin <= 0:
                is_clean = False
                for j in range(len(weights)):
                    weights[j] += rows[i, j]
        if is_clean:
            return True
    return False


@jit(inner=True, fastmath=_SUMS_IN_ANY_ORDER)
def _log_likelihood(
    fields: Floats, column: Floats, change: float, scale: float, starts: Indices, table: Floats
) -> float:
    """After one weight has changed. ``table`` has the two labels' rows, end to end."""
    total, cells = 0.0, len(table) // 2
    for i in range(len(fields)):
        cell = min(max((fields[i] + change * column[i]) * scale + cells / 2, 0.0), cells - 1.0)
        total += table[np.uint64(starts[i] + int(cell))]
    return total


@jit
def move_weights(
    point: Floats,
    order: Indices,
    columns: Floats,
    classes: Indices,
    tables: Floats,
    farthest: float,
    rho: float,
    reach: float,
    moves: int,
    rng: np.random.Generator,
) -> float:
    """Metropolis moves of one weight, in place: a shift, a birth from 0, or a death.

    A weight is 0, or with probability ``rho`` normal with variance 1/rho. ``order`` lists those
    that are present first. The likelihood is that of the point's direction: ``tables`` has its
    logarithm by class, for fields up to +-``farthest``. A move's size is drawn around ``reach``.
    The share of the shifts that were taken is returned.
    """
    table, starts = tables.ravel(), classes * tables.shape[1]
    per_field = (tables.shape[1] - 1) / (2 * farthest)
    fields, square, present = np.zeros(len(classes)), 0.0, 0
    for j in range(len(point)):
        square, present = square + point[j] ** 2, present + (point[j] != 0)
        for i in range(len(fields)):
            fields[i] += point[j] * columns[j, i]
    current = _log_likelihood(fields, columns[0], 0.0, per_field / math.sqrt(square), starts, table)
    shifts = taken = 0
    for _ in range(moves):
        growth = int(3 * rng.random()) - 1 if rho < 1 else 0
        if not 0 < present + growth <= len(point):
            continue
        first, count = (present, len(point) - present) if growth > 0 else (0, present)
        place = first + int(count * rng.random())
        j, size = order[place], reach * (0.3 + 1.4 * rng.random())
        old, new = point[j], 0.0 if growth < 0 else point[j] + size * rng.standard_normal()
        gain = rho * (old * old - new * new) / 2
        last = present + min(growth, 0)  # the place that a weight which is born or dies takes
        if growth:  # the prior odds of a birth, over the density of proposing it
            odds = rho**1.5 * size / (1 - rho) * (len(point) - last) / (last + 1)
            gain += growth * (math.log(odds) + ((old + new) / size) ** 2 / 2)
        moved = square + new * new - old * old
        scale = per_field / math.sqrt(moved)
        proposed = _log_likelihood(fields, columns[j], new - old, scale, starts, table)
        shifts += growth == 0
        if -rng.standard_exponential() < gain + proposed - current:
            for i in range(len(fields)):
                fields[i] += (new - old) * columns[j, i]
            if growth:
                order[place], order[last] = order[last], j
            point[j], square, current, present = new, moved, proposed, present + growth
            taken += growth == 0
    return (taken + 0.5) / (shifts + 1)
