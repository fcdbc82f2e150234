"""What the verbs that take a machine share: the options of the problem, students and trials."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from versionspace import progress
from versionspace.answer import Answer
from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.files import PathLike
from versionspace.model import students as catalogue
from versionspace.model.channels import CHANNELS, LABEL_NOISE, ChannelLike
from versionspace.model.machines import MACHINES, Machine, machine_from
from versionspace.model.patterns import PATTERNS, PatternsLike
from versionspace.model.priors import PRIORS, PriorLike
from versionspace.model.problem import Per, Problem, problem_from
from versionspace.model.routes import Route
from versionspace.model.selections import SELECTIONS, Selection, selection_from
from versionspace.model.student_lists import Students, student_list
from versionspace.model.students import KINDS, Student
from versionspace.model.values import Number, example_of
from versionspace.options import FILE, Choice, NumberList, Option, Options, Switch, Text, options_of
from versionspace.result import Result
from versionspace.result_data import Columns
from versionspace.verbs.request import WORKERS, OnFailureOption, Seed, VerbRequest

DIMENSIONS = NumberList(Number("the number of weights", 2, 10**7, usual=(10, 400), is_whole=True))
SIMULATED_ALPHAS = NumberList(Number("alpha", 1e-6, 1e6, usual=(0.5, 10), is_logarithmic=True))
_EFFORT = Number("the effort", 0.01, 1e4, usual=(0.1, 10), is_logarithmic=True)
_TRIALS = Number("the number of trials", 1, 10**6, usual=(2, 100), is_whole=True)

Temperature = Annotated[
    float | None,
    Option("For gibbs and annealed: a training error costs exp(-1/T).", catalogue.TEMPERATURE),
]


@dataclass(frozen=True)
class ProblemRequest(VerbRequest):
    """A question about one problem. A sweep makes many with `having`, and runs them together."""

    machine: Annotated[
        Machine | str,
        Option(f"The network: {', '.join(MACHINES)}.", Text("NAME", (*MACHINES,))),
    ] = "spherical"
    _: KW_ONLY
    teacher: Annotated[
        PriorLike | None,
        Option(
            "The teacher's weights, if not drawn as the students' are: sparse:0.1 for the "
            "spherical machine, spherical for the Ising one.",
            Text("VALUE", (*PRIORS,)),
        ),
    ] = None
    hidden: Annotated[
        float | str | None, Option("Parity and committee: hidden units, or inf.", Text("K"))
    ] = None
    channel: Annotated[
        ChannelLike | None,
        Option(
            "How the teacher labels, if not cleanly: "
            f"{', '.join(example_of(kind).record() for kind in CHANNELS.values())}.",
            Text("VALUE", (*CHANNELS,)),
        ),
    ] = None
    label_noise: Annotated[
        float | None, Option("Short for the `channel` flips, with this chance.", LABEL_NOISE)
    ] = None
    patterns: Annotated[
        PatternsLike | None,
        Option(
            f"The inputs: {', '.join(PATTERNS)}; with keys, as in "
            "gaussian:covariance=ar1,correlation=0.8. A cluster's separation is a Mahalanobis "
            "distance.",
            Text("VALUE", (*PATTERNS,)),
        ),
    ] = None
    per: Annotated[
        Per | None,
        Option(
            "Whether alpha and the dimension count the student's weights or the teacher's inputs.",
            Choice(("weight", "input")),
            default="weight",
        ),
    ] = None
    selection: Annotated[
        Selection | str | None,
        Option(
            "Which examples of a pool are kept: hard:0.2, or easy:keep=0.5,angle=20. Alpha counts "
            "the kept ones.",
            Text("VALUE", (*SELECTIONS,)),
        ),
    ] = None
    on_failure: OnFailureOption = "raise"

    @cached_property
    def problem(self) -> Problem:
        machine = machine_from(self.machine, self.teacher, self.hidden)
        parts = (self.channel, self.patterns, self.per, self.selection, self.label_noise)
        return problem_from(machine, *parts)

    @property
    def parameters(self) -> dict[str, Any]:
        """What was asked, as a result records it."""
        raise NotImplementedError

    @property
    def columns(self) -> Columns:
        """The columns of its table."""
        raise NotImplementedError

    @property
    def points(self) -> int:
        """About how many rows its table has."""
        raise NotImplementedError

    @property
    def series_names(self) -> list[str]:
        """The series that a plot may be limited to."""
        return []

    @classmethod
    def answers(cls, requests: Sequence[Self]) -> list[Answer]:
        """An answer for each request. They differ only by `having`, so they may share work."""
        with progress.task(cls.verb, sum(each.points for each in requests)):
            return [each._answer_alone() for each in requests]

    def _answer_alone(self) -> Answer:
        """The answer of a verb whose requests share no work."""
        raise NotImplementedError

    def run(self) -> Result:
        return self.answers([self])[0].result(self.verb, self.on_failure)

    def numbers(self) -> dict[str, Number]:
        """What a sweep may vary."""
        return self.problem.numbers()

    def having(self, setting: Mapping[str, Any]) -> Self:
        """The same request with some of its `numbers` changed."""
        return replace(self, **self._changes(setting))

    def _changes(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The options that differ in that setting."""
        problem, changes = self.problem, {}
        if "selection" in setting:
            problem = replace(problem, selection=selection_from(setting["selection"]))
        for key, value in setting.items():
            if key in problem.numbers():
                problem = problem.having(key, value)
            elif key in options_of(type(self)):
                changes[key] = value
        parts = ("machine", "channel", "patterns", "selection")
        folded = dict.fromkeys(("teacher", "hidden", "label_noise"))  # now within those parts
        return changes | folded | {name: getattr(problem, name) for name in parts}


@dataclass(frozen=True, kw_only=True)
class StudentSettings(Options):
    """Each goes to the students that have a key of its name."""

    penalty: Annotated[
        float | Literal["best"] | None,
        Option(
            "For the penalised rules; it is scikit-learn's 1/(N C). A student written logistic:0.1 "
            "has its own.",
            catalogue.PENALTY,
            default=1,
        ),
    ] = None
    fit_intercept: Annotated[
        bool | None,
        Option(
            "Whether the rules fit an intercept. By default, if the classes are unequal.", Switch()
        ),
    ] = None
    temperature: Temperature = None
    rate: Annotated[
        float | None, Option("The on-line rules' learning rate.", catalogue.RATE, default=1)
    ] = None
    anneal: Annotated[
        float | None,
        Option("Makes that rate fall as 1/(1 + alpha/anneal).", catalogue.ANNEAL),
    ] = None
    decay: Annotated[
        float | None, Option("The on-line rules' weight decay.", catalogue.DECAY, default=0)
    ] = None
    start: Annotated[
        str | None,
        Option(
            "The on-line rules' first weights. By default zero, if the rule can leave it.",
            Choice(catalogue.STARTS),
        ),
    ] = None


@dataclass(frozen=True)
class StudentRequest(StudentSettings, ProblemRequest):
    """A question about some students. A subclass declares `student` again, with its own help."""

    student: Annotated[Students, Option("One or more students.")] = "gibbs"

    @property
    def offered_kinds(self) -> list[str]:
        """The kinds of student that this verb has for this machine."""
        raise NotImplementedError

    @cached_property
    def students(self) -> list[Student]:
        return self._checked_students(self.student)

    def numbers(self) -> dict[str, Number]:
        shared = super().numbers()
        own = (item for each in self.students for item in each.numbers().items())
        return shared | {key: number for key, number in own if key not in shared}

    def _changes(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        students = self._own_students
        for key, value in setting.items():
            if key not in self.problem.numbers():  # a rule's sigma is not the channel's
                students = [each.having(key, value) for each in students]
        return super()._changes(setting) | {"student": students or None}

    @property
    def _own_students(self) -> list[Student]:
        """The students that the option `student` names."""
        return self.students

    @property
    def _offered_names(self) -> list[str]:
        return [name for name in self.offered_kinds if KINDS[name].is_named]

    def _checked_students(self, items: Students) -> list[Student]:
        names = self._offered_names
        settings = {k: v for k, v in self.given(StudentSettings).items() if v is not None}
        students = student_list(items, settings, names)
        for student in students:
            student.check()
            if student.kind.name not in self.offered_kinds:
                raise InputError(
                    f"The {self.problem.machine.name} machine has no student "
                    f"{quoted(student.label)} here.{self._elsewhere(student)} "
                    f"Choose from: {', '.join(names)}."
                )
        return students

    def _elsewhere(self, student: Student) -> str:
        """A sentence on which verb has that student, if any does."""
        from versionspace.simulation.routes import ROUTES
        from versionspace.theory.routes import CURVES

        if student.kind.name in subjects(CURVES, self.problem.machine.name):
            return " It cannot be simulated: use curve."
        if student.kind.name in subjects(ROUTES, self.problem.machine.name):
            return " It has no theory: use simulate, or compare with a `dimension`."
        return ""


@dataclass(frozen=True, kw_only=True)
class TrialOptions(Options):
    """How many trials a simulation has, and where they run."""

    trials: Annotated[
        int | None,
        Option("Draws of teacher and examples for each simulated point.", _TRIALS, default=20),
    ] = None
    seed: Seed = None
    effort: Annotated[
        float | None, Option("Multiplies the steps of samplers and searches.", _EFFORT, default=1)
    ] = None
    workers: Annotated[
        int | Literal["all"] | None,
        Option(
            "Processes to use; no result depends on it. Left out, a simulation of more than a few "
            "seconds takes all cores, and a sweep of the theory takes one.",
            WORKERS,
        ),
    ] = None
    scheduler: Annotated[
        str | None, Option("Run the trials on this Dask scheduler's workers.", Text("ADDRESS"))
    ] = None
    executor: Annotated[
        Executor | None, Option("Runs the trials, and is left open.", is_python_only=True)
    ] = None
    store: Annotated[
        PathLike | None,
        Option("Keep each finished trial in this file. The same request resumes from it.", FILE),
    ] = None


def subjects(routes: Iterable[Route], machine: str) -> list[str]:
    """The kinds of student that these routes have for a machine, in the catalogue's order."""
    routed = {route.subject for route in routes if route.machine == machine}
    return [name for name in KINDS if name in routed]


def student_option(opening: str, routes: Sequence[Route]) -> Option:
    """The option `student`, whose help lists what these routes offer."""
    names = {
        machine: [name for name in subjects(routes, machine) if KINDS[name].is_named]
        for machine in MACHINES
    }
    offered = " ".join(f"{key.capitalize()}: {', '.join(each)}." for key, each in names.items())
    suggestions = dict.fromkeys(name for each in names.values() for name in each)
    return Option(f"{opening} {offered}", Text("NAMES", (*suggestions,)))
