"""How far is the bound from the worst and the typical student?"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

from versionspace.answer import Answer
from versionspace.bounds.series import BOUNDS, own_vc_ratio
from versionspace.checks import one_of, unused
from versionspace.model.student_lists import (
    Students,
    student_items,
    student_labels,
    student_list,
    students_record,
)
from versionspace.model.students import KINDS, Student
from versionspace.model.values import Number
from versionspace.number_lists import Numbers, check_row_count
from versionspace.options import Option, Switch, Text
from versionspace.result_data import METHOD_COLUMNS, Columns, Part, Rows, as_frame
from versionspace.text import joined
from versionspace.theory import solve
from versionspace.theory.records import Curve, Request
from versionspace.theory.routes import CURVES
from versionspace.verbs import replica
from versionspace.verbs.conclusion import Conclusion
from versionspace.verbs.lineup import bound_notes, line_up, usual_names
from versionspace.verbs.problem_request import (
    DIMENSIONS,
    SIMULATED_ALPHAS,
    ProblemRequest,
    StudentRequest,
    StudentSettings,
    TrialOptions,
    student_option,
    subjects,
)
from versionspace.verbs.request import DELTA, function_of
from versionspace.verbs.series import BoundSeries, Record, Series, StudentSeries

if TYPE_CHECKING:
    from versionspace.verbs.simulate import SimulateRequest

_COLUMNS: Columns = {
    "alpha": float,
    "series": str,
    "value": float,
    "value_se": float,
    "test_error": float,
    "test_error_se": float,
    "uncertainty": float,
    "penalty": float,
    "dimension": int,
    "vacuous": bool,
    "method": str,
    "stable": bool,
    "status": str,
}
_SERIES_COLUMNS: Columns = dict.fromkeys(
    ("series", "kind", "description", "quantity", "student"), str
)
_JUMP_COLUMNS: Columns = {
    "series": str,
    **dict.fromkeys(("alpha", "value_before", "value_after"), float),
}
# A simulation at each of the default's 40 alphas would take hours.
_USUAL_SIMULATED_ALPHAS = "0.5,1,2,5,10"


@dataclass(frozen=True)
class CompareRequest(TrialOptions, StudentRequest):
    """Each bound beside the student that it bounds: the worst and the typical.

    Returns
    -------
    Result
        Columns ``alpha``, ``series``, ``value``, ``test_error``, each of the two with its ``_se``,
        ``uncertainty``, ``penalty``, ``dimension``, ``vacuous``, ``method``, ``stable`` and
        ``status``. The value of a student is its error, and that of "worst-gap" its gap. Under a
        selection, a series that ends in "-kept" is on examples like the kept ones. Details
        ``summary``, ``series``, ``jumps``, ``methods``, and with ``dimension`` also
        ``simulation``; from three dimensions, ``extrapolation``.

    Examples
    --------
    >>> result = vs.compare(vs.SphericalPerceptron(), alpha=100)
    >>> values = result.table.set_index("series")["value"]
    >>> values[["vc-bound", "worst-gap"]].round(3).tolist()
    [0.251, 0.105]
    """

    verb = "compare"
    columns = _COLUMNS

    _: KW_ONLY
    student: Annotated[
        Students | None,
        student_option("Students to add; those of `simulate` need a `dimension`.", CURVES),
    ] = None
    series: Annotated[
        str | Sequence[str] | None,
        Option(f"Bounds to add, with commas: {', '.join(BOUNDS)}.", Text("NAMES", (*BOUNDS,))),
    ] = None
    only: Annotated[bool, Option("Keep only the series and students named.", Switch())] = False
    alpha: replica.Alpha = None
    rsb: replica.RsbOption = None
    vc_ratio: Annotated[
        float | None,
        Option(
            "The VC dimension per weight in the bounds, if not the machine's own.",
            Number("the VC dimension per weight", 1e-9, 1e9, usual=(0.1, 10), is_logarithmic=True),
        ),
    ] = None
    dimension: Annotated[
        Numbers | None,
        Option("Add simulated points and finite-size bounds at these N.", DIMENSIONS),
    ] = None
    simulated_alpha: Annotated[
        Numbers | None,
        Option(
            "Where to simulate: by default at `alpha` if that is given, else at "
            f"{_USUAL_SIMULATED_ALPHAS}.",
            SIMULATED_ALPHAS,
        ),
    ] = None
    delta: Annotated[
        float | None, Option("The chance that a finite-size bound fails.", DELTA, default=0.05)
    ] = None

    def check(self) -> None:
        check_row_count(
            len(self.alphas) * len(self.dimensions or [0]), "Ask for fewer alphas or dimensions."
        )
        routes = [route for each in self.compared for route in each.routes]
        if self.rsb is not None:
            replica.check_used("rsb", routes, CURVES)
        if self.simulation is None:
            for name in (*self.given(TrialOptions), "delta", "simulated_alpha"):
                if getattr(self, name) is not None:
                    raise unused(name, "a comparison with `dimension`")
        elif self.delta is not None and not self._finite_bounds:
            raise unused("delta", "the finite-size VC bounds")

    @property
    def offered_kinds(self) -> list[str]:
        if self.dimension is None:
            return subjects(CURVES, self.problem.machine.name)
        from versionspace.simulation.routes import ROUTES

        return subjects((*CURVES, *ROUTES), self.problem.machine.name)

    @cached_property
    def alphas(self) -> list[float]:
        return replica.checked_alphas(self.problem, self.value_of("alpha"))

    @property
    def dimensions(self) -> list[int]:
        return self.value_of("dimension") or []

    @cached_property
    def _asked_bounds(self) -> list[str]:
        given = self.series or []
        asked = given.split(",") if isinstance(given, str) else student_items(given)
        return [one_of("series", n.strip() if isinstance(n, str) else n, BOUNDS) for n in asked]

    @property
    def _usual_names(self) -> tuple[str, ...]:
        return () if self.only else usual_names(self.problem, self._asked_bounds)

    @cached_property
    def _own_students(self) -> list[Student]:
        if self.student is None:
            return []
        asked = {each.kind for each in student_list(self.student, {}, self._offered_names)}
        return [each for each in self.students if each.kind in asked]

    @cached_property
    def students(self) -> list[Student]:
        items = [name for name in self._usual_names if name not in BOUNDS]
        if self.student is not None:
            items += student_items(self.student) or [""]
        if not items:
            for name, value in self.given(StudentSettings).items():
                if value is not None:
                    raise unused(name, "a `student`")
        return self._checked_students(items) if items else []

    @cached_property
    def compared(self) -> list[Series]:
        question = Request(self.problem, rsb=self.rsb)
        students = [
            StudentSeries(label, replace(question, student=each), each in self._own_students)
            for label, each in zip(student_labels(self.students), self.students, strict=True)
        ]
        return line_up(question, self._usual_names, self._asked_bounds, students, self.vc_ratio)

    @cached_property
    def simulation(self) -> "SimulateRequest | None":
        """The request for every student that can be simulated; None without a `dimension`."""
        if self.dimension is None:
            return None
        from versionspace.verbs.simulate import SimulatedPoints

        if not self._simulated_series:
            raise unused("dimension", "students that can be simulated")
        alphas = self.simulated_alpha
        if alphas is None:
            given = [alpha for alpha in self.alphas if alpha] or self.alphas
            alphas = _USUAL_SIMULATED_ALPHAS if self.alpha is None else given
        return SimulatedPoints(
            student=[each.student for each in self._simulated_series],
            alpha=alphas,
            dimension=self.dimension,
            **self.given(ProblemRequest),
            **self.given(TrialOptions),
        )

    @property
    def parameters(self) -> dict[str, Any]:
        parameters = self.problem.record() | students_record(self.students)
        parameters |= {"alpha": self.alphas, "alpha_given": self.alpha is not None, "rsb": self.rsb}
        parameters["vc_ratio"] = self.vc_ratio or own_vc_ratio(self.problem.machine)
        if self.simulation:
            simulated = self.simulation.parameters
            parameters |= {key: simulated[key] for key in ("dimension", "trials", "seed", "effort")}
            parameters["simulated_alpha"] = simulated["alpha"]
            parameters["delta"] = self.value_of("delta") if self._finite_bounds else None
        return parameters

    @property
    def points(self) -> int:
        return len(self.alphas) * len(self.compared)

    @property
    def series_names(self) -> list[str]:
        return [each.name for each in self.compared]

    @classmethod
    def answers(cls, requests: Sequence[Self]) -> list[Answer]:
        jobs = [(s.question, each.alphas) for each in requests for s in each._theory_series]
        solved = iter(solve.curves(jobs))
        curves = [
            {series.label: next(solved) for series in each._theory_series} for each in requests
        ]
        simulations = [each.simulation for each in requests if each.simulation]
        simulated = simulations[0].answers(simulations) if simulations else [None] * len(requests)
        return list(map(cls._answer, requests, curves, simulated))

    @property
    def _student_series(self) -> list[StudentSeries]:
        """One series for each student."""
        return [s for s in self.compared if isinstance(s, StudentSeries) and not s.is_on_kept]

    @property
    def _theory_series(self) -> list[StudentSeries]:
        return [each for each in self._student_series if each.routes]

    @property
    def _simulated_series(self) -> list[StudentSeries]:
        from versionspace.simulation.routes import routes_of

        return [each for each in self._student_series if routes_of(self.problem, each.student)]

    @property
    def _finite_bounds(self) -> list[BoundSeries]:
        return [
            each for each in self.compared if isinstance(each, BoundSeries) and each.kind.theorem
        ]

    def _answer(self, curves: dict[str, Curve], simulated: Answer | None) -> Answer:
        trials = self._simulated_rows(simulated) if simulated else []
        compared = self.compared
        if uncovered := self._rules_without_weights(trials):
            compared = [s for s in compared if s.is_asked or not isinstance(s, BoundSeries)]
        found = [series.in_theory(self.alphas, curves) for series in compared]
        rows = [row for each in found for row in each.rows]
        rows += [*self._finite_bound_rows(compared), *trials]

        methods = [row for each in found for row in each.methods]
        details: dict[str, Part] = {
            "series": Rows(_SERIES_COLUMNS, [each.description() for each in compared]),
            "jumps": Rows(_JUMP_COLUMNS, [row for each in found for row in each.jumps]),
            "methods": Rows(METHOD_COLUMNS, methods),
        }
        notes = replica.rigour_notes(methods)
        for series, each in zip(compared, found, strict=True):
            matters = series.is_asked or any(row["status"] != "unsupported" for row in each.rows)
            notes += [note if matters else note._replace(level="detail") for note in each.notes]
        notes += bound_notes(self.problem, compared)
        notes += self.problem.intercept_notes(self.students)
        if simulated:
            details["simulation"] = simulated.table
            if "extrapolation" in simulated.details:
                details["extrapolation"] = simulated.details["extrapolation"]
            notes += simulated.notes

        summary = Conclusion(Request(self.problem, rsb=self.rsb), compared, rows).sentences()
        if uncovered:
            names = joined(uncovered)
            summary.insert(
                1, f"No bound on this machine covers {names}: it predicts by other means."
            )
        return Answer(self.parameters, Rows(_COLUMNS, rows), details, notes, summary)

    def _finite_bound_rows(self, compared: Sequence[Series]) -> Iterator[Record]:
        has_intercept = any(map(self.problem.fits_intercept, self.students))
        for bound in self._finite_bounds:
            for size in self.dimensions if bound in compared else ():
                yield from bound.rows_at_size(
                    self.alphas, size, self.value_of("delta"), has_intercept
                )

    def _simulated_rows(self, simulated: Answer) -> list[Record]:
        """The rows of the simulation, once for each series of their student."""
        own_labels = (each.label for each in self._simulated_series)
        labels = dict(zip(simulated.parameters["student"], own_labels, strict=True))
        return [
            series.row(row)
            for row in as_frame(simulated.table).to_dict("records")
            for series in self.compared
            if isinstance(series, StudentSeries) and series.label == labels[row["student"]]
        ]

    def _rules_without_weights(self, rows: Sequence[Record]) -> list[str]:
        """The user's rules whose errors had to be counted: they are no students of the machine."""
        rules = {each.name for each in self._student_series if each.student.kind is KINDS["rule"]}
        counted = (row["series"] for row in rows if str(row["method"]) == "sampled")
        return [name for name in dict.fromkeys(counted) if name in rules]


compare = function_of(CompareRequest)
