"""What happens at finite size?"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from versionspace.answer import Answer
from versionspace.checks import unused
from versionspace.errors import NotedWarning
from versionspace.files import check_writable
from versionspace.model.rules import Rule
from versionspace.model.student_lists import Students, student_labels
from versionspace.notes import Note
from versionspace.number_lists import Numbers, check_row_count
from versionspace.options import Option, Switch
from versionspace.parallel.workers import Workers
from versionspace.simulation import budget
from versionspace.simulation.plan import Experiment, PlannedRow, Task, plan_rows
from versionspace.simulation.records import Outcome, Setting
from versionspace.simulation.routes import ROUTES, routes_of
from versionspace.simulation.run import TrialLog, cut_into_batches, run_batches
from versionspace.simulation.sizes import check_sizes, default_dimension, too_small
from versionspace.simulation.tables import COLUMNS, Simulated, check_swept_names, tabulate
from versionspace.storage.store import Store
from versionspace.storage.store_format import StoredSetting
from versionspace.storage.store_result import theory_value
from versionspace.verbs.problem_request import (
    DIMENSIONS,
    SIMULATED_ALPHAS,
    StudentRequest,
    TrialOptions,
    student_option,
    subjects,
)
from versionspace.verbs.request import function_of


@dataclass(frozen=True)
class SimulateRequest(TrialOptions, StudentRequest):
    """Train finite networks, and average over draws of the teacher and the examples.

    There is one row for each student, dimension and alpha. Where and in what order the trials
    run does not change the result.

    Returns
    -------
    Result
        Columns ``student``, ``dimension``, ``alpha``, ``examples``, ``trials``, ``empty_trials``,
        ``unmixed_trials``, ``cover_probability``, ``penalty``, ``effective_samples``, ``r_hat``,
        ``method`` and ``status``. The means ``error``, ``test_error``, ``train_error``, ``gap``
        and ``overlap``, and those that only some students have, such as ``margin`` and ``norm``,
        each have a standard error, such as ``error_se``. Details ``summary``, ``trials`` and
        ``methods``; ``weights``, for searches and the Ising machine or if asked; ``counts``, the
        Ising students by overlap and training errors; and from three dimensions on,
        ``extrapolation`` to infinite N.

    Raises
    ------
    InputError
        For a request that cannot be met as given, or that could not finish or fit.
    ConvergenceError
        If some row failed. Its ``result`` holds all rows.

    Examples
    --------
    >>> result = vs.simulate(vs.SphericalPerceptron(), "hebb", alpha=2, dimension=10, trials=4)
    >>> result.table[["error", "error_se"]].round(3).values.tolist()
    [[0.201, 0.033]]
    """

    verb = "simulate"
    columns = COLUMNS
    alpha_option: ClassVar[str] = "alpha"  # what a message calls the alphas

    student: Annotated[
        Students, student_option("One or more, with commas; in Python also a `Rule`.", ROUTES)
    ] = "gibbs"
    _: KW_ONLY
    alpha: Annotated[
        Numbers | None,
        Option(
            "Examples per weight. A trial has round(alpha N) examples.",
            SIMULATED_ALPHAS,
            default="1,2,4",
        ),
    ] = None
    dimension: Annotated[
        Numbers | None,
        Option("Numbers of weights N. By default one that suits the machine.", DIMENSIONS),
    ] = None
    keep_weights: Annotated[
        bool, Option("Keep every student's weights, however many.", Switch())
    ] = False

    def check(self) -> None:
        routes = [route for each in self.students for route in routes_of(self.problem, each)]
        if self.effort is not None and not any(route.takes_effort for route in routes):
            raise unused("effort", "students that are sampled or searched for")
        check_row_count(self.points, "Ask for fewer students, dimensions or alphas.")
        check_sizes(self.experiment, self.alpha_option)
        self._check_budget([self.experiment])

    @cached_property
    def experiment(self) -> Experiment:
        dimensions = self.value_of("dimension") or [default_dimension(self.problem)]
        options = map(self.value_of, ("alpha", "trials", "seed", "effort", "keep_weights"))
        return Experiment(self.problem, self.students, dimensions, *options)

    @property
    def offered_kinds(self) -> list[str]:
        return subjects(ROUTES, self.problem.machine.name)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.experiment.record()

    @property
    def points(self) -> int:
        return len(self.students) * len(self.experiment.dimensions) * len(self.experiment.alphas)

    @classmethod
    def answers(cls, requests: Sequence[Self]) -> list[Answer]:
        """Plan the rows, run the trials that the store lacks, and tabulate them."""
        first, experiments = requests[0], [each.experiment for each in requests]
        if len(requests) > 1:
            first._check_budget(experiments)
        for student in first.students:  # only now, since a sweep may supply what it needs
            if isinstance(student, Rule):
                student.check_parameters()
                check_swept_names(student.keys, experiments[0].dimensions)
        doubts = [too_small(each) if any(each.settings()) else None for each in experiments]
        for message in dict.fromkeys(filter(None, doubts)):
            _warn(message)

        planned = [plan_rows(each, _best_penalty) for each in experiments]
        rows = [own_rows for own_rows, _ in planned]
        tasks = {task.key: task for _, own_tasks in planned for task in own_tasks}
        settings = [
            StoredSetting(each.record(), each.numbers(), own_rows, doubt)
            for each, own_rows, doubt in zip(experiments, rows, doubts, strict=True)
        ]
        log, notes = first._run_trials(settings, list(tasks.values()))

        answers = []
        for each, own_rows, doubt in zip(experiments, rows, doubts, strict=True):
            students = dict(zip(student_labels(each.students), each.students, strict=True))
            simulated = Simulated(each.record(), own_rows, each.problem, students)
            answer = Answer(each.record(), *tabulate(simulated, log, theory_value))
            warning = [Note(doubt, "warning", "too small")] if doubt else []
            answers.append(replace(answer, notes=[*warning, *notes, *answer.notes]))
        if unmixed := _unmixed_warning([row for each in rows for row in each], log):
            _warn(unmixed)
        return answers

    def _run_trials(
        self, settings: Sequence[StoredSetting], tasks: list[Task]
    ) -> tuple[TrialLog, list[Note]]:
        """Every trial of the tasks, stored or new, and the store's notes."""
        log = TrialLog(keep_weights=self.keep_weights)
        store = Store(self._store_path) if self._store_path else None
        tasks, notes = store.resume(tasks, log) if store else (tasks, [])
        batches = cut_into_batches(tasks, log, stored=store is not None)
        # The pool opens first: a scheduler that does not answer must leave the store untouched.
        with self._workers.open(len(batches)) as pool:
            if store:
                store.record(settings)
            run_batches(batches, log, self._workers, pool, store.save if store else None)
        return log, notes

    @cached_property
    def _workers(self) -> Workers:
        return Workers.checked(self.workers, self.scheduler, self.executor)

    @cached_property
    def _store_path(self) -> Path | None:
        return None if self.store is None else check_writable(self.store)

    def _check_budget(self, experiments: Sequence[Experiment]) -> None:
        budget.check_run(
            [setting for each in experiments for setting in each.settings()],
            self.experiment.trials,
            self._workers,
            stored=self._store_path is not None,
            keep_weights=self.keep_weights,
        )


def _best_penalty(setting: Setting, alpha: float) -> float | Outcome:
    """The theory's best penalty, or a row's verdict. One tuned on a trial would flatter it."""
    from versionspace.theory import solve  # most simulations never need it
    from versionspace.theory.records import Request

    request = Request(setting.problem, setting.student)
    if isinstance(route := solve.curve_route(request), str):
        return Outcome("unsupported", None, note=f"{route} Give the `penalty` as a number.")
    penalty = solve.simulated_penalty(request, alpha, setting.dimension)
    note = "The theory gave no best penalty for some rows. Give the `penalty` as a number."
    return penalty if math.isfinite(penalty) else Outcome("failed", None, note=note)


def _unmixed_warning(rows: Sequence[PlannedRow], log: TrialLog) -> str | None:
    statuses = [{each.status for each in log.outcomes[row.key].values()} for row in rows if row.key]
    if not (count := sum("unmixed" in each for each in statuses)):
        return None
    return (
        f"The sampler's chains disagree in {count} of {len(rows)} rows, which are marked "
        "unmixed. The result's notes say what may help."
    )


def _warn(message: str) -> None:
    warnings.warn(message, NotedWarning, stacklevel=5)


class SimulatedPoints(SimulateRequest):
    """The part of `compare` that is simulated."""

    alpha_option: ClassVar[str] = "simulated_alpha"


simulate = function_of(SimulateRequest)
