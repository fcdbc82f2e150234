"""A tree's worst students at finite size: the best of several annealed chains, then exact moves.

The figures are recomputed from the weights found, so each is a lower bound on the extreme. They
need Gaussian patterns.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import unit
from versionspace.simulation.spherical import cone

if TYPE_CHECKING:
    from versionspace.simulation.trees.landscape import TreeLandscape

_NARROWING = 0.85  # of the smoothing, from one chain to the next, in rounds of 16
_FEWEST_STEPS = 400
_MOST_INPUTS_TRADED = 8  # of a unit. With more, single examples hardly count
# The first pressure on a consistent student that starts near the teacher, and near its opposite.
_NEAR, _OPPOSED = 0.14, 0.3
_REHEATS = 8  # chains that start from the best consistent student so far
_HOT, _WARM = 0.15, 0.11  # the first temperatures of a fresh chain, and of such a one


def worst_consistent(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Its weights get every example right."""
    tree = _landscape(setting, instance)
    return tree.outcome(_far_and_consistent(setting, tree, rng))


def worst(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """With few examples it often makes no training error, so that search is run too."""
    tree = _landscape(setting, instance)
    starts = unit(rng.standard_normal((_gap_chains(setting), *tree.teacher.shape)))
    found = [tree.teacher]
    if _may_oppose(setting):
        starts[::2] = tree.near(tree.opposite, starts[::2])
        found.append(_far_and_consistent(setting, tree, rng))
    ends = [
        tree.anneal_gap(start, _NARROWING ** (chain % 16), _gap_steps(setting), rng)
        for chain, start in enumerate(starts)
    ]
    found += map(tree.cornered, sorted(ends, key=tree.gap)[-_finalists(setting) :])
    if tree.teacher.shape[1] <= _MOST_INPUTS_TRADED:
        found += map(tree.traded, sorted(found, key=tree.gap)[-3:])
    return tree.outcome(max(found, key=tree.gap))


def cost(setting: Setting) -> Cost:
    units, dimension, examples = int(setting.machine.units), setting.dimension, setting.examples

    def seconds(chains: int, steps: int, felt: int) -> float:
        step = 7e-6 + 3e-9 * units**2 + felt * (7e-11 * dimension + 6e-9 * units)
        projections = (chains + 6 * _finalists(setting)) * units
        corners = projections * cone.projection_seconds(dimension // units, examples)
        return chains * steps * step + corners

    total = seconds(_fresh_chains(setting) + _REHEATS, _hinge_steps(setting), _felt(setting))
    if setting.student.kind.quantity == "gap":
        total *= _may_oppose(setting)
        total += seconds(_gap_chains(setting), _gap_steps(setting), examples)
    size = examples * (28 * dimension + 40 * units) + 60 * (dimension / units) ** 2
    return Cost(total, size / 1e6)


def _landscape(setting: Setting, instance: Instance) -> TreeLandscape:
    from versionspace.simulation.trees.landscape import TreeLandscape  # loads Numba

    return TreeLandscape(setting.machine, instance)


def _gap_chains(setting: Setting) -> int:
    """More for a small machine, whose landscape is rougher."""
    return min(max(200 // setting.dimension, 6), 32)


def _fresh_chains(setting: Setting) -> int:
    """Likewise, in the search for a consistent student."""
    return min(max(_gap_chains(setting), 8), 16)


def _finalists(setting: Setting) -> int:
    """The best ends of chains, which go on to exact moves."""
    return min(_gap_chains(setting) // 2, 10)


def _gap_steps(setting: Setting) -> int:
    return setting.steps(min(60 * setting.dimension, 10_000), _FEWEST_STEPS)


def _hinge_steps(setting: Setting) -> int:
    return setting.steps(min(60 * setting.dimension, 6_000), _FEWEST_STEPS)


def _may_oppose(setting: Setting) -> bool:
    """Whether a consistent student may err by more than 1/2. This limit exceeds the capacity."""
    return setting.examples < (3 + 2 * math.log2(setting.machine.units)) * setting.dimension


def _felt(setting: Setting) -> int:
    """The examples that a consistent student's annealing feels. The others are too far to cross."""
    most = round(20 * math.sqrt(setting.machine.units) * setting.dimension) + 64
    return min(setting.examples, most)


def _far_and_consistent(setting: Setting, tree: TreeLandscape, rng: np.random.Generator) -> Floats:
    found = []
    if _may_oppose(setting):
        found += _consistent_students(setting, tree, rng, is_opposed=True)
    if not any(tree.error(each) > 0.5 for each in found):
        found += _consistent_students(setting, tree, rng, is_opposed=False)
    finalists = sorted(found, key=tree.error)[-_finalists(setting) :] or [tree.teacher]
    return max(map(tree.cornered, finalists), key=tree.gap)


def _consistent_students(
    setting: Setting, tree: TreeLandscape, rng: np.random.Generator, *, is_opposed: bool
) -> list[Floats]:
    """Consistent students from chains that start near the teacher, or near its opposite.

    Too much pressure leaves a student inconsistent, so each chain learns from the one before.
    """
    centre, first_pressure = (tree.opposite, _OPPOSED) if is_opposed else (tree.teacher, _NEAR)
    pressure, fresh, steps = first_pressure, _fresh_chains(setting), _hinge_steps(setting)
    found: list[Floats] = []
    for chain in range(fresh + _REHEATS):
        record = max(map(tree.error, found), default=None)
        if is_opposed and chain == fresh and (record or 0) <= 0.5:
            break
        if found and chain >= fresh:
            start, heat = max(found, key=tree.error), _WARM
        else:
            start, heat = tree.near(centre, unit(rng.standard_normal(centre.shape))), _HOT
        spring = partial(_spring, pressure, record)
        end = tree.mended(tree.anneal_hinge(start, spring, heat, _felt(setting), steps, rng))
        if end is None:
            pressure *= 0.75
        else:
            pressure = min(1.2 * pressure, 2 * first_pressure)
            found.append(end)
    return found


def _spring(pressure: float, record: float | None, error: float) -> float:
    """The pressure on a student with this error: more below the ``record``, and less above it.

    Near the capacity a fixed pressure lets a student either fall back, or run on to errors at which
    no search finds a consistent one.
    """
    if record is None:
        return pressure
    shortfall = (record - error) / max(min(record, 1 - record), 1e-9)
    return pressure + 0.75 * min(max(shortfall, -0.4), 0.4)
