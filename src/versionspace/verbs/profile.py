"""What do the students at each overlap look like?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from versionspace.answer import Answer
from versionspace.checks import unused
from versionspace.errors import InputError
from versionspace.model.machines import Machine
from versionspace.model.routes import routes_for
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.number_lists import Numbers, check_row_count, real_list
from versionspace.options import NumberList, Option
from versionspace.result_data import KEY_COLUMNS, METHOD_COLUMNS, Columns, Rows
from versionspace.text import joined, spelt
from versionspace.theory import solve
from versionspace.theory.records import Request
from versionspace.theory.routes import PROFILES
from versionspace.verbs import replica
from versionspace.verbs.problem_request import ProblemRequest
from versionspace.verbs.replica import NO_VALUE, SOLVED, Record, value_text
from versionspace.verbs.request import function_of

_KEYS = KEY_COLUMNS["profile"]
_VALUES = ("error", "test_error", "train_error", "gap", "entropy", "free_energy", "uncertainty")
_COLUMNS: Columns = {**_KEYS, **dict.fromkeys(_VALUES, float)}
_UNIT = (
    "The entropy takes all students at its overlap R as the unit. To compare two overlaps, add "
    "ln(1 - R^2)/2."
)


@dataclass(frozen=True, kw_only=True)
class ProfileRequest(ProblemRequest):
    """The students at each overlap with the teacher: their training error, gap and entropy.

    Returns
    -------
    Result
        Columns ``alpha``, ``overlap``, ``beta``, ``error``, ``test_error``, ``train_error``,
        ``gap``, ``entropy``, ``free_energy``, ``uncertainty``, ``method``, ``stable``, ``status``,
        and the machine's order parameters. Details ``summary``, ``order_parameter_function`` and
        ``methods``.

    Examples
    --------
    >>> result = vs.profile(vs.SphericalPerceptron(), alpha=5, overlap=[0, 0.9])
    >>> result.table["train_error"].round(3).tolist()
    [0.109, 0.0]
    """

    verb = "profile"

    alpha: Annotated[
        Numbers | None, Option(replica.ALPHA_HELP, replica.ALPHAS, default="0.5,1.5,5")
    ] = None
    overlap: Annotated[
        Numbers | None,
        Option(
            "Overlaps with the teacher. By default a grid over all that the machine can have.",
            NumberList(Number("the overlap", -1, 1)),
        ),
    ] = None
    rsb: replica.RsbOption = None
    beta: Annotated[
        Numbers | None,
        Option(
            "Inverse temperatures: one error costs beta/alpha. Left out, the rows describe the "
            "students with the fewest training errors.",
            NumberList(Number("the inverse temperature", 0, 1e6)),
        ),
    ] = None

    def check(self) -> None:
        subject = "ground-state" if self.beta is None else "thermal"
        routes = routes_for(PROFILES, self.problem.machine.name, subject)
        if not routes:
            users = dict.fromkeys(each.machine for each in PROFILES if each.subject == subject)
            raise unused("beta", f"the {joined([*users])} machines")
        check_row_count(self.points, "Ask for fewer alphas or overlaps.")
        if self.rsb is not None:
            replica.check_used("rsb", routes, PROFILES)
        if self.beta is not None and self.rsb not in (None, 0, 1):
            raise InputError("With `beta`, `rsb` is 0 or 1. Leave `beta` out for more steps.")

    @cached_property
    def alphas(self) -> list[float]:
        return replica.checked_alphas(self.problem, self.value_of("alpha"))

    @cached_property
    def overlaps(self) -> list[float]:
        machine = self.problem.machine
        largest = machine.largest_overlap
        if self.overlap is None:
            grid = real_list("overlap", machine.default_overlaps, -1, 1)
            return [value for value in grid if abs(value) <= largest]
        overlaps: list[float] = self.value_of("overlap")
        if abs(worst := max(overlaps, key=abs)) > largest:
            reach = math.floor(largest * 1e6) / 1e6
            raise InputError(
                f"No Ising student has overlap {worst:g} with a spherical teacher. "
                f"Keep `overlap` between {-reach} and {reach}, or use the Ising `teacher`."
            )
        return overlaps

    @property
    def questions(self) -> list[Request]:
        """What the theory is asked, for each beta."""
        betas = self.value_of("beta") or [None]
        return [Request(self.problem, rsb=self.rsb, beta=beta) for beta in betas]

    @property
    def parameters(self) -> dict[str, Any]:
        asked = {"alpha": self.alphas, "overlap": self.overlaps, "rsb": self.rsb, "beta": self.beta}
        return self.problem.record() | asked | {"overlap_given": self.overlap is not None}

    @property
    def columns(self) -> Columns:
        return replica.table_columns(_COLUMNS, PROFILES, self.problem.machine.name)

    @property
    def points(self) -> int:
        return len(self.alphas) * len(self.questions) * len(self.overlaps)

    def _answer_alone(self) -> Answer:
        route = solve.profile_route(self.questions[0])
        methods = replica.method_rows({"the profile": route})
        points, weights, notes = [], [], replica.rigour_notes(methods)
        if self.problem.machine.name == "spherical":
            notes.append(Note(_UNIT, "detail" if self.beta is None else "note"))
        for alpha in self.alphas:
            for asked in self.questions:
                solved = solve.profile(asked, alpha, self.overlaps)
                keys = [{"alpha": alpha, "overlap": r, "beta": asked.beta} for r in self.overlaps]
                points += list(zip(keys, solved, strict=True))
                weights += [solve.log_weight(asked, point) for point in solved]
                notes += replica.point_notes(asked, route, solved)
        details = {
            "order_parameter_function": replica.order_parameter_function(points, _KEYS),
            "methods": Rows(METHOD_COLUMNS, methods),
        }
        columns = self.columns
        rows = [replica.point_row(point, columns) | key for key, point in points]
        weighed = [row | {"log_weight": each} for row, each in zip(rows, weights, strict=True)]
        summary = _summary(weighed, self.problem.machine)
        return Answer(self.parameters, Rows(columns, rows), details, notes, summary)


def _summary(rows: Sequence[Record], machine: Machine) -> list[str]:
    """Where the students at the largest alpha and beta fit, dominate, and have the largest gap."""
    solved = [row for row in rows if row["status"] in SOLVED]
    if not solved:
        return [NO_VALUE]
    alpha, beta = max((row["alpha"], row["beta"] or 0) for row in solved)
    rows = [row for row in solved if (row["alpha"], row["beta"] or 0) == (alpha, beta)]
    is_thermal = rows[0]["beta"] is not None
    place = f"At alpha = {spelt(alpha)}" + (f" and beta = {spelt(beta)}" if is_thermal else "")
    is_tree = machine.name in ("parity", "committee")  # whose rows have no training error
    if len(rows) == 1:
        column = "entropy" if is_tree else "train_error"
        words = "entropy" if is_tree else f"{'' if is_thermal else 'least '}training error"
        return [
            f"{place}, the students at overlap {rows[0]['overlap']:.3g} have the error "
            f"{rows[0]['error']:.3g} and the {words} {value_text(rows[0], column)}."
        ]
    clauses = _typical_clause(rows, machine) if is_tree else _clauses(rows, machine, is_thermal)
    told = "; ".join(clauses) or "no student fits the examples"
    return [f"{place}, among the overlaps computed, {told}."]


def _typical_clause(rows: Sequence[Record], machine: Machine) -> Iterator[str]:
    """Where most students lie. If that is the grid's last overlap, the peak may be past it."""
    if weighed := [row for row in rows if math.isfinite(row["log_weight"])]:
        row = max(weighed, key=lambda row: row["log_weight"])
        is_last = max(each["overlap"] for each in weighed) == row["overlap"]
        is_open = is_last and row["overlap"] < machine.largest_overlap
        rest = " or above" if is_open else f", with the error {row['error']:.3g}"
        yield f"most students lie at {row['overlap']:.3g}{rest}"


def _clauses(rows: Sequence[Record], machine: Machine, is_thermal: bool) -> Iterator[str]:
    fitting = [row["overlap"] for row in rows if row["train_error"] == 0]
    if is_thermal or len(fitting) == len(rows):
        yield from _typical_clause(rows, machine)
    elif fitting:
        yield f"students fit the examples down to the overlap {min(fitting):.3g}"
    else:
        yield "no student fits the examples"
    worst = max(rows, key=lambda row: row["gap"])
    yield (
        f"the gap between test and training error is largest at {worst['overlap']:.3g}, where it "
        f"is {value_text(worst, 'gap')}"
    )


profile = function_of(ProfileRequest)
