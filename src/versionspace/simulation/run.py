"""Running the trials that remain, in batches, and holding those that are finished."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, is_dataclass, replace

import numpy as np

from versionspace import progress
from versionspace.checks import quoted
from versionspace.model.values import Parametrized
from versionspace.numerics.arrays import Floats
from versionspace.parallel.jobs import Pool, UnfitWorker, WorkersLost, run_jobs
from versionspace.parallel.local import run_adaptively
from versionspace.parallel.workers import Workers
from versionspace.simulation import budget
from versionspace.simulation.instances import draw_instance, draw_source, stream
from versionspace.simulation.plan import Task
from versionspace.simulation.records import Instance, Outcome, Trajectory
from versionspace.simulation.routes import route_of

# Rows of details that a result may have without being asked.
MODEST_ROWS = 200_000

# Quicker trials travel together, or sending and storing them would cost more than running them.
# A stored run keeps to the short batches, since a kill loses those under way.
_SHORT_BATCH_SECONDS = 0.05
_LONG_BATCH_SECONDS = 0.5
_FEWEST_LONG_BATCHES = 200
_ANNOUNCED_SECONDS = 20.0
_ROUNDING = 1e-9  # by which a trial's figures may differ between processors

Finished = dict[tuple[str, int], Outcome]  # by the task's key and the trial's index


class CappedArrays:
    """Arrays by (key, trial), up to a total length, past which all of them are dropped.

    All or none, so that what is left does not depend on the order in which trials finish.
    """

    def __init__(self, room: float) -> None:
        self.arrays: dict[tuple[str, int], Floats] = {}
        self._room = room

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    def put(self, key: str, trial: int, array: Floats) -> None:
        self._room -= len(array)
        if self.overflowed:
            self.arrays.clear()
        else:
            self.arrays[key, trial] = array


class TrialLog:
    """The finished trials. An array of ``weights`` has the input, the student and the teacher."""

    def __init__(self, *, keep_weights: bool) -> None:
        room = np.inf if keep_weights else MODEST_ROWS
        self.outcomes: defaultdict[str, dict[int, Outcome]] = defaultdict(dict)
        self.weights = CappedArrays(room)
        self.counts = CappedArrays(room)

    def add(self, key: str, index: int, outcome: Outcome) -> None:
        self.outcomes[key][index] = outcome.without_arrays()
        if outcome.weights is not None and outcome.teacher is not None:
            size = len(outcome.weights)  # an intercept is one more input, which no teacher has
            teacher = np.append(outcome.teacher, math.nan)[:size]
            self.weights.put(key, index, np.column_stack([range(size), outcome.weights, teacher]))
        if outcome.counts is not None:
            self.counts.put(key, index, outcome.counts)


@dataclass(frozen=True)
class TrialBatch:
    """The same trials of tasks that share an instance, or are points of one trajectory."""

    tasks: tuple[Task, ...]
    trials: tuple[int, ...]

    @property
    def seconds(self) -> float:
        """The forecast for all of it."""
        each = [task.seconds for task in self.tasks]
        is_trajectory = isinstance(route_of(self.tasks[0].setting).simulate, Trajectory)
        return len(self.trials) * (max(each) if is_trajectory else sum(each))


# In the process that was asked


def cut_into_batches(tasks: Sequence[Task], log: TrialLog, *, stored: bool) -> list[TrialBatch]:
    """The trials that ``log`` lacks, ordered so that a run cut short has some of every row."""
    missing: defaultdict[tuple[Task, ...], list[int]] = defaultdict(list)
    for group in _sharing_work(tasks):
        for index in range(group[0].trials):
            lacking = tuple(task for task in group if index not in log.outcomes[task.key])
            if lacking:
                missing[lacking].append(index)
    total = 0.0 if stored else sum(task.trials * task.seconds for task in tasks)
    length = min(max(total / _FEWEST_LONG_BATCHES, _SHORT_BATCH_SECONDS), _LONG_BATCH_SECONDS)
    batches = []
    for lacking, indices in missing.items():
        size = max(1, int(length / TrialBatch(lacking, (0,)).seconds))
        starts = range(0, len(indices), size)
        batches += [TrialBatch(lacking, tuple(indices[start : start + size])) for start in starts]
    return sorted(batches, key=lambda batch: batch.trials[0])


def _sharing_work(tasks: Sequence[Task]) -> list[list[Task]]:
    """Groups of the students read off one count, and of a trajectory's points. Others go alone."""
    groups: defaultdict[object, list[Task]] = defaultdict(list)
    for task in tasks:
        setting, route = task.setting, route_of(task.setting)
        shared: object = task.key
        if isinstance(route.simulate, Trajectory):
            shared = (setting.student, repr(replace(setting, examples=0).stream_name(task.seed)))
        elif route.counts:
            shared = repr(setting.stream_name(task.seed))
        groups[shared].append(task)
    return list(groups.values())


def run_batches(
    batches: Sequence[TrialBatch],
    log: TrialLog,
    workers: Workers,
    pool: Pool | None,
    save: Callable[[Finished], None] | None,
) -> None:
    """Run the trials into ``log``. If the workers are lost, the rest are failed and not saved."""
    tasks = list({task.key: task for batch in batches for task in batch.tasks}.values())
    forecast = {batch: batch.seconds for batch in batches}

    def keep(batch: TrialBatch, finished: Finished) -> None:
        if save:
            save(finished)
        for (key, index), outcome in finished.items():
            log.add(key, index, outcome)
        progress.advance(forecast[batch])

    cores = workers.count or 1
    if workers.is_automatic:
        cores = budget.most_workers([task.setting for task in tasks])
    _announce(batches, cores, is_shared=workers.is_remote)
    check = functools.partial(_check_users_code, tasks, workers)
    # Progress is counted in forecast seconds, so that the time left allows for costlier rows.
    with progress.task("Simulating", sum(forecast.values())):
        try:
            if workers.is_automatic:
                run_adaptively(run_batch, forecast, keep, cores, check)
                return
            if pool is not None:
                check(pool)
            run_jobs(run_batch, batches, keep, pool)
        except WorkersLost as error:
            note = (
                f"The workers stopped ({error}), so some trials did not run. Check that each "
                "worker has enough memory. With a store, the same command resumes."
            )
            lost = Outcome("failed", None, note=note)
            for batch in batches:
                for task, index in itertools.product(batch.tasks, batch.trials):
                    log.outcomes[task.key].setdefault(index, lost)


def _announce(batches: Sequence[TrialBatch], cores: int, *, is_shared: bool) -> None:
    known = [batch for batch in batches if route_of(batch.tasks[0].setting).cost]
    seconds = sum(batch.seconds for batch in known) / max(1, min(cores, len(known)))
    if seconds >= _ANNOUNCED_SECONDS:
        shared = ", divided among the workers" if is_shared else ""
        besides = ", besides the time of your rule" if len(known) < len(batches) else ""
        progress.notice(
            f"This simulation should take roughly {budget.duration(seconds)}{shared}{besides}."
            + _costliest(known)
        )


def _costliest(batches: Sequence[TrialBatch]) -> str:
    """A sentence on the student that takes most of the time, which a user may not have named."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for batch in batches:
        for task in batch.tasks:
            seconds[task.setting.student.label] += len(batch.trials) * task.seconds
    label = max(seconds, key=seconds.__getitem__)
    is_most = len(seconds) > 1 and seconds[label] > sum(seconds.values()) / 2
    return f" Most of it is for {label}." if is_most else ""


# On a worker


def run_batch(batch: TrialBatch) -> Finished:
    """The batch's finished trials. This is all that a worker does."""
    return {
        (task.key, index): outcome
        for index in batch.trials
        for task, outcome in zip(batch.tasks, _run_trial(batch.tasks, index), strict=True)
    }


def _run_trial(tasks: Sequence[Task], index: int) -> list[Outcome]:
    """One trial of each task. A fault of arithmetic or of memory fails it, and not the run."""
    route = route_of(tasks[0].setting)
    try:
        if isinstance(route.simulate, Trajectory):
            return _along_trajectory(route.simulate, tasks, index)
        instance = draw_instance(tasks[0].setting, tasks[0].seed, index)
        return [_on_instance(task, instance, index) for task in tasks]
    except (MemoryError, ArithmeticError, np.linalg.LinAlgError) as error:
        if route.is_users:
            raise
        note = f"A trial's arithmetic failed: {error}."
        if isinstance(error, MemoryError):
            note = "A trial ran out of memory. Lower `workers`, `dimension` or `alpha`."
        return [Outcome("failed", None, note=note)] * len(tasks)


def _on_instance(task: Task, instance: Instance, index: int) -> Outcome:
    setting, simulate = task.setting, route_of(task.setting).simulate
    assert not isinstance(simulate, Trajectory)
    rng = stream(setting, task.seed, index, setting.student.kind.name)
    return _to_keep(task, simulate(setting, instance, rng), instance.teacher)


def _along_trajectory(trajectory: Trajectory, tasks: Sequence[Task], index: int) -> list[Outcome]:
    checkpoints = sorted(task.setting.examples for task in tasks)
    last = replace(tasks[0].setting, examples=checkpoints[-1])
    rng = stream(replace(last, examples=0), tasks[0].seed, index, "instance")
    source = draw_source(last, rng).seeded_from(rng)
    reached = dict(zip(checkpoints, trajectory.follow(last, checkpoints, source, rng), strict=True))
    return [_to_keep(task, reached[task.setting.examples], source.teacher) for task in tasks]


def _to_keep(task: Task, outcome: Outcome, teacher: Floats) -> Outcome:
    """The outcome: failed if its errors are not finite, and without unwanted arrays."""
    if outcome.status == "ok" and not math.isfinite(outcome.error + outcome.test_error):
        return Outcome("failed", outcome.method, note="A trial gave no finite result.")
    if task.row.student.has_best_penalty:  # a store compares it on resuming
        outcome = outcome.having(penalty=task.setting.student.settings()["penalty"])
    return replace(outcome, teacher=teacher) if task.keep_weights else outcome.without_arrays()


# Telling whether a user's function is still the same, here and on the workers


def run_once(task: Task, index: int, pool: Pool | None = None) -> Outcome:
    """The outcome of one trial, which is not kept."""
    found: Finished = {}
    run_jobs(run_batch, [TrialBatch((task,), (index,))], lambda _, done: found.update(done), pool)
    return found[task.key, index]


def agree(first: Outcome, second: Outcome) -> bool:
    """Whether two outcomes have the same status, and the same figures to rounding."""
    figures = [[o.error, o.test_error, o.train_error, o.overlap] for o in (first, second)]
    is_close = np.allclose(figures[0], figures[1], rtol=0, atol=_ROUNDING, equal_nan=True)
    return first.status == second.status and is_close


def _check_users_code(tasks: Sequence[Task], workers: Workers, pool: Pool) -> None:
    """Refuse workers on which a user's function does something else than in this process.

    They import its module afresh, and so miss what was changed in memory, or was not reloaded.
    On other machines a chain may part by rounding, so there only the student is tried.
    """
    is_remote = workers.is_remote
    if isinstance(pool.executor, ThreadPoolExecutor):
        return
    cheapest: dict[str | None, Task] = {}
    for task in sorted(tasks, key=lambda task: task.seconds):
        student = task.row.student
        if student.name and not (is_remote and student.own_revision):
            cheapest.setdefault(student.name, task)
        elif not is_remote and _holds_function(task.setting.problem):
            cheapest.setdefault(None, task)
    for name, task in cheapest.items():
        here = run_once(task, 0)
        if agree(here, run_once(task, 0, pool)):
            continue
        # A function with a randomness of its own never agrees. Each job would get a copy of its
        # generator, so it goes only to workers that were asked for.
        if workers.is_automatic or agree(here, run_once(task, 0)):
            function = f"Your function {quoted(name)}" if name else "Your function"
            rounding = " If it is only other machines' rounding, give the Rule a revision."
            raise UnfitWorker(
                f"{function} gives another result on a worker than here. Workers read its module "
                "from the file, so save the file and reload it, or set `workers` to 1."
                f"{rounding if is_remote else ''}"
            )


def _holds_function(value: object) -> bool:
    """Whether a user's function is among the parts of a value of the model."""
    if is_dataclass(value) and (isinstance(value, Parametrized) or not callable(value)):
        return any(_holds_function(getattr(value, each.name)) for each in fields(value))
    return callable(value)
