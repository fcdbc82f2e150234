"""How does a student do as alpha grows?"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, Self

from versionspace.answer import Answer
from versionspace.errors import InputError
from versionspace.model.problem import Problem
from versionspace.model.routes import routes_for
from versionspace.model.student_lists import Students, student_labels, students_record
from versionspace.model.students import Student
from versionspace.number_lists import Numbers, check_row_count
from versionspace.options import Choice, Option
from versionspace.result_data import KEY_COLUMNS, METHOD_COLUMNS, QUANTITY_WORDS, Columns, Rows
from versionspace.text import joined, spelt
from versionspace.theory import scaling, solve
from versionspace.theory.records import Curve, Jump, Request
from versionspace.theory.routes import CURVES
from versionspace.verbs import replica, scaling_law
from versionspace.verbs.problem_request import StudentRequest, student_option, subjects
from versionspace.verbs.replica import NO_VALUE, SOLVED, Record, value_text
from versionspace.verbs.request import function_of

_KEYS = KEY_COLUMNS["curve"]
_VALUES = ("error", "test_error", "train_error", "gap", "overlap")
_COLUMNS: Columns = {
    **_KEYS,
    **dict.fromkeys((*_VALUES, "uncertainty", "entropy"), float),
    "branch": str,
}
_JUMPING = (*_VALUES, "entropy")
_SIDES = ("before", "after")
_JUMP_COLUMNS: Columns = {**_KEYS, **{f"{n}_{side}": float for n in _JUMPING for side in _SIDES}}


@dataclass(frozen=True)
class CurveRequest(StudentRequest):
    """Learning curves from theory: one row for each student and alpha, in the order asked.

    Returns
    -------
    Result
        Columns ``student``, ``alpha``, ``error``, ``test_error``, ``train_error``, ``gap``,
        ``overlap``, ``uncertainty``, ``entropy``, ``branch``, ``method``, ``stable``, ``status``,
        and the machine's order parameters; with ``examples``, also that and ``scaling_exponent``.
        Details ``summary``, ``series``, ``jumps``,
        ``order_parameter_function`` and ``methods``.

    Examples
    --------
    >>> result = vs.curve(vs.SphericalPerceptron(), ["gibbs", "hebb"], alpha=5)
    >>> result.table["error"].round(3).tolist()
    [0.118, 0.163]
    """

    verb = "curve"

    student: Annotated[Students, student_option("One or more, with commas.", CURVES)] = "gibbs"
    _: KW_ONLY
    alpha: replica.Alpha = None
    examples: Annotated[
        Numbers | None,
        Option(
            "Numbers of examples, in place of `alpha`, for the scaling law of a power-law "
            "covariance. Its levels are then 10,000 by default.",
            scaling_law.EXAMPLES,
        ),
    ] = None
    rsb: replica.RsbOption = None
    branch: Annotated[
        str,
        Option(
            "A metastable branch goes on past a jump, to its spinodal.",
            Choice(("equilibrium", "metastable")),
        ),
    ] = "equilibrium"

    def check(self) -> None:
        if self.examples is not None and self.alpha is not None:
            raise InputError("`examples` and `alpha` both say how many examples. Give one of them.")
        check_row_count(self.points, "Ask for fewer alphas or students.")
        machine = self.problem.machine.name
        routes = [r for each in self.students for r in routes_for(CURVES, machine, each.kind.name)]
        if self.rsb is not None:
            replica.check_used("rsb", routes, CURVES)
        if self.branch == "metastable":
            replica.check_used("branch", routes, CURVES)

    @property
    def offered_kinds(self) -> list[str]:
        return subjects(CURVES, self.problem.machine.name)

    @cached_property
    def problem(self) -> Problem:
        problem = super().problem
        return problem if self.examples is None else scaling_law.with_levels(problem)

    @cached_property
    def alphas(self) -> list[float]:
        if self.examples is not None:
            return scaling_law.alphas_of(self.problem, self.value_of("examples"))
        return replica.checked_alphas(self.problem, self.value_of("alpha"))

    @cached_property
    def questions(self) -> dict[str, Request]:
        """What the theory is asked, by the student's label."""
        return {
            label: Request(self.problem, student, self.rsb, self.branch)
            for label, student in zip(student_labels(self.students), self.students, strict=True)
        }

    @property
    def parameters(self) -> dict[str, Any]:
        asked = {"alpha": self.alphas, "alpha_given": self.alpha is not None}
        if self.examples is not None:
            asked |= {"examples": self.value_of("examples"), "alpha_given": True}
        asked |= {"rsb": self.rsb, "branch": self.branch}
        return self.problem.record() | students_record(self.students) | asked

    @property
    def columns(self) -> Columns:
        leading = _COLUMNS
        if self.examples is not None:
            leading = {**_KEYS, "examples": float, "error": float, **scaling_law.COLUMNS, **leading}
        return replica.table_columns(leading, CURVES, self.problem.machine.name)

    @property
    def points(self) -> int:
        return len(self.students) * len(self.alphas)

    @classmethod
    def answers(cls, requests: Sequence[Self]) -> list[Answer]:
        jobs = [(asked, each.alphas) for each in requests for asked in each.questions.values()]
        solver = solve.curves if requests[0].examples is None else scaling.curves_with_exponents
        solved, columns = iter(solver(jobs)), requests[0].columns
        return [
            each._answer({label: next(solved) for label in each.questions}, columns)
            for each in requests
        ]

    def _answer(self, curves: dict[str, Curve], columns: Columns) -> Answer:
        routes = {label: solve.curve_route(asked) for label, asked in self.questions.items()}
        students = {label: asked.student for label, asked in self.questions.items()}
        points = [
            ({"student": label, "alpha": alpha}, point)
            for label, found in curves.items()
            for alpha, point in zip(self.alphas, found.points, strict=True)
        ]
        jumps = [_jump_row(label, jump) for label, found in curves.items() for jump in found.jumps]
        methods = replica.method_rows(routes)
        notes = replica.rigour_notes(methods) + self.problem.intercept_notes(self.students)
        for label, asked in self.questions.items():
            notes += replica.point_notes(asked, routes[label], curves[label].points)
        series = [{"series": label, "student": each.kind.name} for label, each in students.items()]
        details = {
            "series": Rows({"series": str, "student": str}, series),
            "jumps": Rows(_JUMP_COLUMNS, jumps),
            "order_parameter_function": replica.order_parameter_function(points, _KEYS),
            "methods": Rows(METHOD_COLUMNS, methods),
        }
        rows = [key | replica.point_row(point, columns) for key, point in points]
        summary = _summary(self.problem, students, rows)
        if self.examples is not None:
            for row, examples in zip(rows, itertools.cycle(self.value_of("examples"))):
                row["examples"] = examples
            summary = [*scaling_law.sentences(rows, _error_words(self.problem))] or summary
            notes += scaling_law.notes(self.problem, self.value_of("examples"))
        return Answer(self.parameters, Rows(columns, rows), details, notes, summary)


def _summary(
    problem: Problem, students: Mapping[str, Student], rows: Sequence[Record]
) -> list[str]:
    """Each student's error, or the worst one's gap, at the largest alpha at which it has one."""
    own = {label: [row for row in rows if row["student"] == label] for label in students}
    solved = {
        label: [row for row in each if row["status"] in SOLVED] for label, each in own.items()
    }
    last = {
        label: max(each, key=lambda row: row["alpha"]) for label, each in solved.items() if each
    }
    alpha = max((row["alpha"] for row in last.values()), default=math.nan)
    clauses: dict[str, list[str]] = {}
    for label, row in last.items():
        if row["alpha"] == alpha:
            quantity = students[label].kind.quantity
            clauses.setdefault(quantity, []).append(f"{value_text(row, quantity)} for {_name(row)}")
    words = QUANTITY_WORDS | {"error": _error_words(problem)}
    told = [f"the {words[key]} is {joined(each, most=4)}" for key, each in clauses.items()]
    sentences = [f"At alpha = {spelt(alpha)}, {'; '.join(told)}."] if told else []
    empty = [row for row in rows if row["status"] == "empty"]
    if empty:
        first = min(row["alpha"] for row in empty)
        names = joined([*dict.fromkeys(_name(row) for row in empty if row["alpha"] == first)])
        sentences.append(f"At alpha = {spelt(first)} there is no {names}; a note says why.")
    return sentences or [NO_VALUE]


def _name(row: Record) -> str:
    return ("metastable " if row["branch"] == "metastable" else "") + str(row["student"])


def _error_words(problem: Problem) -> str:
    return "error" if problem.channel.flip_rate == 0 else "error against the clean label"


def _jump_row(label: str, jump: Jump) -> dict[str, Any]:
    return {"student": label, "alpha": jump.alpha} | {
        f"{name}_{side}": getattr(getattr(jump, side), name) for name in _JUMPING for side in _SIDES
    }


curve = function_of(CurveRequest)
