"""Which method serves a setting, and what it will cost. This needs no Numba.

The seconds here are fitted formulas, never readings of a clock, so the choice of method is the same
on every machine. They may be refitted, since a stored trial says which method it came from.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from versionspace.simulation.records import Cost, Setting

MOST_SLICED_EXAMPLES = 1 << 15
CHAINS = 8
VOTERS = 1024

_EXACT_SECONDS = 8.0  # a student that can be searched for is exact up to this, times the effort
_COUNTS_SECONDS = 1.0  # up to this, enumeration is chosen over a quicker branch and bound
_SWEEPS = 24_000  # over all the runs of a search
_BUDGET_FACTOR = 200  # trees of ten times the mean size are common
_LEAST_BUDGET_SECONDS = 60.0
_LARGEST_EXPONENT = 200.0
_TEMPERING_SWEEPS = 1024
_MOST_RUNGS = 32


@dataclass(frozen=True)
class Plan:
    """The exact method to use, if any, and the one that answers where that does not."""

    exact: Literal["enumeration", "branching"] | None
    otherwise: Literal["annealing", "tempering"] | None = None


def consistent_plan(setting: Setting) -> Plan:
    """The method that lists the version space. Enumeration also gives the histogram."""
    enumeration, branching = _enumeration(setting).seconds, _branching(setting).seconds
    return Plan("enumeration" if enumeration <= max(_COUNTS_SECONDS, branching) else "branching")


def worst_plan(setting: Setting) -> Plan:
    """The method for the largest gap: enumeration within its reach, and a search beyond."""
    if _enumeration(setting).seconds <= max(_reach(setting), _annealing(setting).seconds):
        return Plan("enumeration")
    return Plan(None, "annealing")


def least_error_plan(setting: Setting) -> Plan:
    """The method for the fewest errors. Branching answers only if a student is consistent."""
    if is_learnable(setting):
        return consistent_plan(setting)
    if (chosen := worst_plan(setting)).exact or _branching(setting).seconds > _reach(setting):
        return chosen
    return Plan("branching", "annealing")


def thermal_plan(setting: Setting) -> Plan:
    """The method at a temperature. The histogram's overlaps are exact only for a binary teacher."""
    is_ising = setting.problem.teacher.family == "ising"
    if is_ising and _enumeration(setting).seconds <= _reach(setting):
        return Plan("enumeration")
    return Plan(None, "tempering")


def bayes_plan(setting: Setting) -> Plan:
    """The method for the vote. Chains mix well in a large version space; a small one is listed."""
    is_large = setting.examples < 0.7 * setting.dimension
    reach = _tempering(setting).seconds if is_large else _reach(setting)
    is_listed = is_learnable(setting) and _branching(setting).seconds <= reach
    return Plan("branching" if is_listed else None, "tempering")


def cost_by(plan: Callable[[Setting], Plan]) -> Callable[[Setting], Cost]:
    """The forecast for a trial by this plan, in the mean. Trees vary tenfold about their mean."""

    def cost(setting: Setting) -> Cost:
        chosen = plan(setting)
        parts = [_COSTS[method](setting) for method in (chosen.exact, chosen.otherwise) if method]
        return Cost(sum(part.seconds for part in parts), max(part.megabytes for part in parts))

    return cost


def is_learnable(setting: Setting) -> bool:
    """Whether the teacher is itself an Ising student with no training error."""
    return setting.problem.teacher.family == "ising" and setting.is_teacher_consistent


def is_worth_slicing(dimension: int, examples: int) -> bool:
    """Whether there are enough students for each example to repay the tables of real patterns."""
    return dimension > 20 and examples <= 2048


def tempering_sweeps(setting: Setting) -> int:
    """The sweeps that are measured, after as many to warm up."""
    return setting.steps(_TEMPERING_SWEEPS, 64)


def tempering_ladder(beta: float, examples: int) -> list[float]:
    """Inverse temperatures from ``beta`` down, as shares of it, whose error counts overlap.

    They are evenly spaced in arcsin sqrt(nu), where nu = 1/(1 + exp(beta)) would be the training
    error if the examples were independent: the spread of that angle is the same at every beta.
    """
    coldest = math.atan(math.exp(-beta / 2))
    span = math.pi / 4 - coldest
    rungs = min(1 + int(1.5 * span * math.sqrt(examples + 16)), _MOST_RUNGS)
    angles = [coldest + span * rung / rungs for rung in range(1, rungs)]
    return [1.0, *(-2 * math.log(math.tan(angle)) / beta for angle in angles)]


def search_runs(setting: Setting) -> tuple[int, int]:
    """The runs of a search and the sweeps of each. Effort makes them both more and longer."""
    size = max(setting.dimension, 25)
    total = _SWEEPS * max(1, 125 / size)  # small networks are cheap, and gain from more runs
    sweeps = min(15 * size, _SWEEPS / 4)
    scale = math.sqrt(setting.effort)
    return math.ceil(scale * total / sweeps), math.ceil(scale * sweeps)


def node_budget(setting: Setting) -> int:
    """The nodes after which branch and bound gives up."""
    least = _LEAST_BUDGET_SECONDS / _node_seconds(setting)
    return math.ceil(setting.effort * max(_BUDGET_FACTOR * _nodes(setting), least))


def _reach(setting: Setting) -> float:
    return _EXACT_SECONDS * max(1.0, setting.effort)


def _megabytes(setting: Setting, bytes_per_entry: int) -> float:
    return bytes_per_entry * (setting.dimension + 1) * setting.examples / 1e6


def _enumeration(setting: Setting) -> Cost:
    """The time for each student visited, and for the tables, of the kernel that will be used."""
    dimension, examples = setting.dimension, setting.examples
    binary = setting.problem.patterns.family == "binary"
    free = dimension if binary and dimension % 2 == 0 else dimension - 1
    tabulated = min(2**20, examples * 2 ** min(12, dimension // 2))
    if binary and examples <= MOST_SLICED_EXAMPLES:
        nanoseconds, setup = 0.14 + examples * (0.005 + 5e-7 * examples), 1e-5 * examples
    elif not binary and is_worth_slicing(dimension, examples):
        nanoseconds, setup = 0.2 + examples * (0.013 + 7e-6 * examples), 25e-9 * tabulated
    else:
        # With more examples, fewer low weights are tabulated and the bisections weigh more.
        nanoseconds, setup = 1.8 + examples * (0.055 + min(examples, 1e6) * 2e-5), 60e-9 * tabulated
    seconds = 1e-3 + setup + 1e-9 * nanoseconds * 2 ** min(free, _LARGEST_EXPONENT)
    if setting.problem.teacher.family != "ising":
        # Each consistent student is taken at its own overlap.
        seconds += 5e-8 * 2 ** min(dimension - 0.9 * examples, _LARGEST_EXPONENT)
    return Cost(seconds, 40 + _megabytes(setting, 32))


def _nodes(setting: Setting) -> float:
    """The mean size of the tree, as fitted for alpha from 0.1 to 50."""
    alpha = setting.examples / setting.dimension
    knee, share = (0.68, 0.48) if setting.problem.patterns.family == "binary" else (0.93, 0.65)
    rate = math.log(2) / (1 + (alpha / knee) ** 1.5)
    if setting.problem.teacher.family != "ising":
        # An empty version space is shown to be so more quickly.
        rate = max(rate * (share + (1 - share) / (1 + (alpha / 2.7) ** 4)), 0.005)
    descent = 2 * setting.dimension if setting.problem.teacher.family == "ising" else 3
    return descent + math.exp(min(rate * setting.dimension, _LARGEST_EXPONENT))


def _node_seconds(setting: Setting) -> float:
    # At small alpha most nodes are near the leaves, where few weights are free.
    free = min(setting.dimension, 2 * setting.examples)
    return 2e-7 + 2e-9 * free * setting.examples


def _branching(setting: Setting) -> Cost:
    return Cost(_nodes(setting) * _node_seconds(setting), 10 + _megabytes(setting, 24))


def _annealing(setting: Setting) -> Cost:
    flips = math.prod(search_runs(setting)) * setting.dimension
    return Cost(flips * (5e-8 + 1.2e-10 * setting.examples), 10 + _megabytes(setting, 12))


def _tempering(setting: Setting) -> Cost:
    temperature, examples = setting.student.temperature, setting.examples
    rungs = len(tempering_ladder(1 / temperature if temperature else 5.0, examples))
    # Unless only a field's sign matters, each example's energy is looked up in a table.
    is_counted = temperature or setting.problem.channel.flip_rate is not None
    flip = 3e-8 + examples * (2e-10 if is_counted else 1.2e-9)
    sweeps = 2 * tempering_sweeps(setting) * CHAINS * rungs
    size = 60 + CHAINS * setting.dimension * (VOTERS + 8 * rungs) / 1e6
    return Cost(0.05 + sweeps * setting.dimension * flip, size + _megabytes(setting, 12))


_COSTS = {
    "enumeration": _enumeration,
    "branching": _branching,
    "annealing": _annealing,
    "tempering": _tempering,
}
