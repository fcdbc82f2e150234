"""From an experiment to the rows of its table, and the trials that each row needs."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from versionspace.model.machines import Machine
from versionspace.model.patterns import Correlated
from versionspace.model.priors import OwnWeights
from versionspace.model.problem import Problem
from versionspace.model.rules import Rule
from versionspace.model.student_lists import student_labels, students_record
from versionspace.model.students import Student
from versionspace.model.values import Parametrized, fingerprint
from versionspace.simulation import budget, instances
from versionspace.simulation.records import Outcome, Setting, TrialRoute
from versionspace.simulation.routes import trial_route

# The theory's best penalty for a setting at an alpha, or the verdict on a row that has none.
BestPenalty = Callable[[Setting, float], float | Outcome]


@dataclass(frozen=True)
class Experiment:
    """What is to be simulated: ``trials`` draws for each student, dimension and alpha."""

    problem: Problem
    students: Sequence[Student]
    dimensions: Sequence[int]
    alphas: Sequence[float]
    trials: int
    seed: int
    effort: float
    keep_weights: bool

    def places(self) -> Iterator[tuple[int, float]]:
        return itertools.product(self.dimensions, self.alphas)

    def setting(self, student: Student, dimension: int, alpha: float) -> Setting:
        """One row's setting. With alpha per input, ``dimension`` counts the teacher's inputs."""
        patterns = self.problem.patterns
        weights = max(1, round(dimension * self.problem.weights_per_unit))
        inputs = None
        if patterns.family == "random-features":
            inputs = max(1, round(dimension / (patterns.weights_per_input or 1.0)))
            inputs = dimension if self.problem.per == "input" else inputs
        examples = round(alpha * dimension)
        return Setting(self.problem, student, weights, examples, self.effort, inputs)

    def settings(self) -> Iterator[Setting]:
        """The settings of the rows that some route supports."""
        for student in self.students:
            if isinstance(trial_route(self.problem, student), TrialRoute):
                yield from (self.setting(student, *place) for place in self.places())

    def record(self) -> dict[str, Any]:
        """A result's parameters."""
        return {
            **problem_record(self.problem),
            **students_record(self.students),
            "alpha": self.alphas,
            "dimension": self.dimensions,
            "trials": self.trials,
            "seed": self.seed,
            "effort": self.effort,
            "keep_weights": self.keep_weights,
        }

    def numbers(self) -> dict[str, Any]:
        """The value of each number that a sweep could vary."""
        own = {key: value for each in self.students for key, value in each.settings().items()}
        return numbers_of(self.problem) | own


@dataclass(frozen=True)
class StudentKey:
    """All that is known to decide a student's outcome on a given instance and stream.

    ``name`` tells apart users' functions, whose code is not part of it.
    """

    kind: str
    revision: str
    settings: Mapping[str, Any]
    effort: float | None = None
    name: str | None = None
    own_revision: str | None = None

    @property
    def has_best_penalty(self) -> bool:
        return self.settings.get("penalty") == "best"


@dataclass(frozen=True)
class PlannedRow:
    """A row of the table: the ``key`` of its trials, or if it has none to run a ``verdict``.

    ``weights`` is the student's N. With ``may_change``, its trials depend on a user's function
    that can be edited while the key stays.
    """

    label: str
    student: StudentKey
    dimension: int
    alpha: float
    weights: int
    examples: int
    may_change: bool = False
    key: str | None = None
    verdict: Outcome | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """The trials of one key, and the first row that has it. ``seconds`` is a trial's forecast."""

    key: str
    row: PlannedRow
    setting: Setting
    seed: int
    trials: int
    keep_weights: bool
    seconds: float


def plan_rows(
    experiment: Experiment, best_penalty: BestPenalty
) -> tuple[list[PlannedRow], list[Task]]:
    """The rows in the order asked, and their tasks. Alphas that round alike share one."""
    rows: list[PlannedRow] = []
    tasks: dict[str, Task] = {}
    problem, students, seed = experiment.problem, experiment.students, experiment.seed
    recorded = problem_record(problem)
    for place, (student, label) in enumerate(zip(students, student_labels(students), strict=True)):
        route, known = trial_route(problem, student), _student_key(experiment, place)
        may_change = isinstance(problem.teacher, OwnWeights) or (
            known.name is not None and known.own_revision is None
        )
        for dimension, alpha in experiment.places():
            setting = experiment.setting(student, dimension, alpha)
            sizes = (setting.dimension, setting.examples)
            row = PlannedRow(label, known, dimension, alpha, *sizes, may_change)
            if isinstance(route, str):
                rows.append(replace(row, verdict=Outcome("unsupported", None, note=route)))
                continue
            if known.has_best_penalty:
                if isinstance(penalty := best_penalty(setting, alpha), Outcome):
                    rows.append(replace(row, verdict=penalty))
                    continue
                setting = replace(setting, student=student.tuned_to(penalty))
            key = trial_key(recorded, known, *sizes, setting.inputs, seed)
            rows.append(replace(row, key=key))
            keeps = experiment.keep_weights or route.searches or route.counts
            seconds = budget.trial_cost(setting).seconds
            task = Task(key, rows[-1], setting, seed, experiment.trials, keeps, seconds)
            tasks.setdefault(key, task)
    return rows, list(tasks.values())


def problem_record(problem: Problem) -> dict[str, Any]:
    """The problem's record, with the hash of a user's covariance matrix, which decides trials."""
    if isinstance(problem.patterns, Correlated) and (matrix := problem.patterns.matrix) is not None:
        return problem.record() | {"matrix": fingerprint(matrix / matrix.max())}
    return problem.record()


def trial_key(
    problem: Mapping[str, Any],
    student: StudentKey,
    dimension: int,
    examples: int,
    inputs: int | None,
    seed: int,
) -> str:
    """The text that names a set of trials. It is only ever compared."""
    drawn = {name: part for name, part in problem.items() if name != "per"}  # the sizes tell it
    sizes = {"dimension": dimension, "examples": examples, "inputs": inputs}
    return json.dumps({**drawn, "student": vars(student), **sizes, "seed": seed}, sort_keys=True)


def _student_key(experiment: Experiment, place: int) -> StudentKey:
    problem, student = experiment.problem, experiment.students[place]
    found, settings = trial_route(problem, student), student.settings()
    route = found if isinstance(found, TrialRoute) else None
    if "fit_intercept" in student.kind.keys:
        settings["fit_intercept"] = problem.fits_intercept(student)
    name = None
    if not student.kind.is_named:
        earlier = experiment.students[:place]
        twins = sum((e.label, e.settings()) == (student.label, student.settings()) for e in earlier)
        name = f"{student.label}#{twins + 1}" if twins else student.label
    own_revision = student.revision if isinstance(student, Rule) else None
    return StudentKey(
        student.kind.name,
        revision_of(route),
        settings,
        experiment.effort if route and route.takes_effort else None,
        name,
        None if own_revision is None else str(own_revision),
    )


def revision_of(route: TrialRoute | None) -> str:
    """That of the law of a route's trials: of how they are drawn, and how a student is found."""
    return f"{instances.REVISION}.{route.revision if route else 1}"


def numbers_of(problem: Problem) -> dict[str, Any]:
    """The value of each of the problem's numbers."""
    parts: list[Machine | Parametrized] = [
        problem.machine,
        problem.teacher,
        problem.channel,
        problem.patterns,
    ]
    parts += [problem.selection] if problem.selection else []
    return {
        name: getattr(part, name)
        for part in parts
        for name in part.numbers()
        if hasattr(part, name)
    }
