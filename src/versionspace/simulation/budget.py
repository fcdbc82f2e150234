"""Forecasting what a simulation costs, and refusing what cannot finish or fit."""

import bisect
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from versionspace.errors import InputError
from versionspace.parallel.local import free_cores
from versionspace.parallel.workers import Workers
from versionspace.simulation.records import Cost, Setting, Trajectory
from versionspace.simulation.routes import route_of
from versionspace.simulation.sources import FRESH_EXAMPLES
from versionspace.text import counted

HOUR = 3600.0
DAY = 24 * HOUR
LONGEST_TRIAL = HOUR
LONGEST_RUN = DAY
LONGEST_STORED = 30 * DAY  # for a trial or a run, once a store keeps what is finished
MOST_TRIALS = 1_000_000

_WORKER_MEGABYTES = 150.0  # an interpreter with NumPy, SciPy and Numba
_KEPT_WEIGHT_MEGABYTES = 2e-4  # a row of the details, and the copies made on the way to it
_UNKNOWN = Cost(0.05, 0.0)  # a trial with no forecast travels alone
_CLUSTER_CORES = 1000
_CLUSTER_MEGABYTES = 64_000.0
_WITH_STORE = f" With a `store`, the limit is {LONGEST_STORED / DAY:g} days."
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def trial_cost(setting: Setting) -> Cost:
    """The student's own forecast, plus the drawing and holding of its instance."""
    route = route_of(setting)
    try:
        cost = route.cost(setting) if route.cost else _UNKNOWN
    except OverflowError:
        return Cost(math.inf, 0.0)
    if isinstance(route.simulate, Trajectory):  # it has no instance
        return cost
    cells = setting.examples * setting.dimension
    seconds, megabytes = 2e-4 + 1.5e-8 * cells, 9e-6 * cells
    if setting.problem.patterns.is_structured:
        megabytes *= 3
    if (inputs := setting.inputs) is not None:  # features are computed, for fresh examples too
        each = 1.5e-8 * inputs + setting.dimension * (1e-8 + 4e-11 * inputs)
        seconds += (setting.examples + FRESH_EXAMPLES) * each
        megabytes += 8e-6 * inputs * (2 * setting.dimension + setting.examples) + 30
    return Cost(cost.seconds + seconds, cost.megabytes + megabytes)


def check_run(
    settings: Sequence[Setting], trials: int, workers: Workers, *, stored: bool, keep_weights: bool
) -> None:
    """Refuse ``trials`` of each setting if, alone or together, they cannot finish or fit."""
    if (total := len(settings) * trials) > MOST_TRIALS:
        raise InputError(
            f"That asks for {total:,} trials in all; the limit is {MOST_TRIALS:,}. Give at most "
            f"{MOST_TRIALS // len(settings):,} `trials`, or split the rows over several runs."
        )
    memory, costs = memory_megabytes(), list(map(trial_cost, settings))
    room = max(memory, _CLUSTER_MEGABYTES) if workers.is_remote else memory - _WORKER_MEGABYTES
    most = Cost(LONGEST_STORED if stored else LONGEST_TRIAL, room)
    for setting, cost in zip(settings, costs, strict=True):
        if not _fits(cost, most):
            raise _too_large(setting, cost, most)

    cores = _CLUSTER_CORES if workers.is_remote else workers.count or most_workers(settings)
    seconds = trials * sum(cost.seconds for cost in costs) / cores
    if seconds > (limit := LONGEST_STORED if stored else LONGEST_RUN):
        affordable = int(trials * limit / seconds)
        fewer = f"at most {affordable:,} `trials`" if affordable else "fewer rows"
        raise InputError(
            f"This run would take {duration(seconds)} on {counted(cores, 'core')}, and the limit "
            f"is {duration(limit)}. Ask for {fewer}, a smaller `dimension` or more `workers`."
            f"{'' if stored else _WITH_STORE}"
        )
    each, busy = _worker_megabytes(costs), min(workers.count or 1, total)
    if not workers.is_remote and busy * each > memory:
        raise InputError(
            f"{busy} workers would need about {_size(busy * each)} of memory, and "
            f"{_size(memory)} is available. Give at most {max(1, int(memory / each))} `workers`."
        )
    weights = trials * sum(setting.dimension for setting in settings)
    if keep_weights and weights * _KEPT_WEIGHT_MEGABYTES > memory:
        raise InputError(
            f"`keep_weights` would keep {weights:,} weights, and there is memory for "
            f"{memory / _KEPT_WEIGHT_MEGABYTES:,.0f}. Leave it out, or ask for fewer `trials`."
        )


def most_workers(settings: Sequence[Setting]) -> int:
    """How many processes to start unasked: one a core, within half of the free memory."""
    each = _worker_megabytes([trial_cost(setting) for setting in settings])
    free = min(memory_megabytes(), psutil.virtual_memory().available / 1e6)
    return max(1, min(free_cores(), int(free / 2 / each)))


def _worker_megabytes(costs: Sequence[Cost]) -> float:
    return _WORKER_MEGABYTES + max((cost.megabytes for cost in costs), default=0.0)


def memory_megabytes() -> float:
    """The least of this machine's memory, its container's limit and the process's limit."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:  # psutil sees the host's memory
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text(encoding="ascii")))
    process = psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(max(addresses - process.memory_info().vms, 0) + int(1e6 * _WORKER_MEGABYTES))
    return min(limits) / 1e6


def _fits(cost: Cost, most: Cost) -> bool:
    return cost.seconds <= most.seconds and cost.megabytes <= most.megabytes


def _too_large(setting: Setting, cost: Cost, most: Cost) -> InputError:
    """The refusal of one trial, with the largest size that would work at its alpha."""

    def is_too_large(size: int) -> bool:
        share = size / setting.dimension
        examples = max(1, round(share * setting.examples))
        inputs = setting.inputs and max(1, round(share * setting.inputs))
        smaller = replace(setting, dimension=size, examples=examples, inputs=inputs)
        return not _fits(trial_cost(smaller), most)

    units, per_unit = int(setting.machine.units), setting.problem.weights_per_unit
    # Costs need not rise with every step, but a bisection ends on a size that it has tried.
    sizes = range(max(2, units), setting.dimension, units)
    if workable := bisect.bisect_left(sizes, True, key=is_too_large):
        remedy = f"A `dimension` of {int(sizes[workable - 1] / per_unit):,} would work."
    else:
        levers = {"`alpha`": True, "`effort`": setting.effort > 1, "`hidden`": units > 1}
        remedy = f"Lower {' or '.join(name for name, helps in levers.items() if helps)}."
    if cost.megabytes > most.megabytes:
        cause = (
            f"need about {_size(cost.megabytes)} of memory, and {_size(most.megabytes)} is "
            "available"
        )
    else:
        cause = f"take {duration(cost.seconds)}, and the limit is {duration(most.seconds)}"
        if cost.seconds <= LONGEST_STORED:
            remedy += _WITH_STORE
    return InputError(
        f"One trial of {setting.student.label} with {setting.dimension:,} weights and "
        f"{setting.examples:,} examples would {cause}. {remedy}"
    )


def duration(seconds: float) -> str:
    """A time in words, such as "3.5 hours"."""
    if seconds > 1000 * 365 * DAY:
        return "more than a thousand years"
    units = ((365 * DAY, "year"), (DAY, "day"), (HOUR, "hour"), (60, "minute"))
    length, name = next((unit for unit in units if seconds >= unit[0]), (1, "second"))
    amount = f"{seconds / length:.2g}" if seconds < 10 * length else f"{seconds / length:,.0f}"
    return f"{amount} {name}{'' if amount == '1' else 's'}"


def _size(megabytes: float) -> str:
    return f"{megabytes:,.0f} MB" if megabytes < 1e4 else f"{megabytes / 1e3:,.0f} GB"
