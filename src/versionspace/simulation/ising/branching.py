"""The version space, listed by depth-first branch and bound.

A consistent student has a_m . J >= kappa for every labelled pattern a_m. For any multipliers
lambda >= 0 it therefore has c . J >= kappa sum(lambda), where c = sum_m lambda_m a_m. A branch in
which no completion of J can reach this is cut, and a weight is fixed if one of its two values
cannot. The multipliers are the residuals of a few sweeps of descent on the squared hinge loss,
with the free weights relaxed to [-1, 1]. That descent is in single precision and need not
converge: it only proposes. The test is in double precision, with an allowance above its rounding.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from versionspace.model.channels import CLEAN, LabelChannel
from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising.histogram import ErrorLevel, is_binary
from versionspace.simulation.jit import jit
from versionspace.simulation.vectors import Singles

Signs = NDArray[np.int8]

_SWEEPS = 10
_NOISY_RATE = 2.0
_MARGIN = 0.13  # times sqrt(N): descent that aims a little past kappa finds sharper multipliers
_WORK_PER_CALL = 1 << 27  # nodes times pattern entries, between chances to notice Ctrl-C
_LEAVES_PER_CALL = 4096


def count_consistent(
    signed: Floats, teacher: Floats, budget: int, channel: LabelChannel = CLEAN
) -> ErrorLevel | None:
    """Totals over the version space, or None if ``budget`` nodes do not exhaust the tree."""
    level = ErrorLevel(0, channel)

    def add(students: Floats) -> None:
        level.add(students @ teacher / len(teacher), students.__getitem__)

    is_complete = visit_consistent(signed, budget, add, is_clean=channel.flip_rate == 0)
    return level if is_complete else None


def visit_consistent(
    signed: Floats, budget: int, visit: Callable[[Floats], None], *, is_clean: bool = True
) -> bool:
    """Hand ``visit`` the consistent students, in batches. Did ``budget`` nodes find them all?"""
    examples, dimension = signed.shape
    signed = np.ascontiguousarray(signed)
    # Binary fields have the parity of N, so the least positive one is known.
    kappa = 2.0 - dimension % 2 if is_binary(signed) else 0.0
    # The test sums terms of total size at most `size` sum(lambda), through fewer than
    # p + N + 4 roundings each, in any order. This is eight times that bound on its error.
    size = np.abs(signed).sum(axis=1).max() + kappa
    allowance = 4 * (examples + dimension + 4) * np.finfo(float).eps * size
    columns = np.ascontiguousarray(signed.T, dtype=np.float32)
    # The curvature is the number of violated constraints, whose share falls as alpha grows only
    # if the labels are clean.
    rate = np.float32((min(2 + examples / dimension, 4.5) if is_clean else _NOISY_RATE) / examples)

    # The stack of open nodes: fixed weights (0 if free), relaxed weights and hinge residuals.
    fixed = np.zeros((dimension + 1, dimension), dtype=np.int8)
    relaxed = np.zeros(fixed.shape, dtype=np.float32)
    shortfalls = np.full((dimension + 1, examples), kappa + _MARGIN * dimension**0.5, np.float32)
    leaves = np.empty((_LEAVES_PER_CALL, dimension), dtype=np.int8)
    depth = 1
    while depth:
        if budget <= 0:
            return False
        nodes = min(budget, 1 + _WORK_PER_CALL // signed.size)
        depth, visited, found = _explore(
            signed, columns, rate, kappa - allowance,
            fixed, relaxed, shortfalls, depth, nodes, leaves,
        )  # fmt: skip
        budget -= visited
        students = leaves[:found].astype(float)
        visit(students[(students @ signed.T > 0).all(axis=1)])
    return True


@jit
def _explore(
    signed: Floats,
    columns: Singles,
    rate: np.float32,
    floor: float,
    fixed: Signs,
    relaxed: Singles,
    shortfalls: Singles,
    depth: int,
    nodes: int,
    leaves: Signs,
) -> tuple[int, int, int]:
    """Visit up to ``nodes`` nodes. Returns the stack's depth, the nodes and the leaves written."""
    dimension = signed.shape[1]
    pull = np.empty(dimension)
    visited = found = 0
    while depth and visited < nodes and found < len(leaves):
        visited += 1
        signs, point, shortfall = fixed[depth - 1], relaxed[depth - 1], shortfalls[depth - 1]
        _descend(columns, rate, signs, point, shortfall)
        slack = _slack(signed, floor, signs, shortfall, pull)
        if slack < 0:
            depth -= 1
            continue
        choice = -1
        for i in range(dimension):
            if signs[i] == 0:
                if 2 * abs(pull[i]) > slack:
                    signs[i] = 1 if pull[i] > 0 else -1
                    _move(columns, i, signs[i], point, shortfall)
                elif choice < 0 or abs(point[i]) < abs(point[choice]):
                    choice = i
        if choice < 0:
            for i in range(dimension):
                leaves[found, i] = signs[i]
            found += 1
            depth -= 1
            continue
        for i in range(dimension):
            fixed[depth, i], relaxed[depth, i] = signs[i], point[i]
        for example in range(len(shortfall)):
            shortfalls[depth, example] = shortfall[example]
        for level, sign in ((depth - 1, 1), (depth, -1)):
            fixed[level, choice] = sign
            _move(columns, choice, sign, relaxed[level], shortfalls[level])
        depth += 1
    return depth, visited, found


@jit(inner=True, fastmath=True)
def _descend(
    columns: Singles, rate: np.float32, signs: Signs, point: Singles, shortfall: Singles
) -> None:
    examples = len(shortfall)
    zero, one = np.float32(0), np.float32(1)
    for _ in range(_SWEEPS):
        moved = False
        for i in range(len(signs)):
            if signs[i] == 0:
                slope = zero
                for example in range(examples):
                    slope += columns[i, example] * max(shortfall[example], zero)
                value = min(max(point[i] + rate * slope, -one), one)
                if value != point[i]:
                    _move(columns, i, value, point, shortfall)
                    moved = True
        if not moved:
            return


@jit(inline="always")
def _move(columns: Singles, i: int, value: Any, point: Singles, shortfall: Singles) -> None:
    change = np.float32(value) - point[i]
    point[i] = value
    for example in range(len(shortfall)):
        shortfall[example] -= change * columns[i, example]


@jit(inner=True)
def _slack(signed: Floats, floor: float, signs: Signs, shortfall: Singles, pull: Floats) -> float:
    """The most by which c . J can exceed ``floor`` sum(lambda) here. Writes c to ``pull``."""
    for i in range(len(pull)):
        pull[i] = 0
    slack = 0.0
    for example in range(len(shortfall)):
        multiplier = np.float64(shortfall[example])
        if multiplier > 0:
            slack -= floor * multiplier
            for i in range(len(pull)):
                pull[i] += multiplier * signed[example, i]
    for i in range(len(pull)):
        slack += signs[i] * pull[i] if signs[i] else abs(pull[i])
    return slack
