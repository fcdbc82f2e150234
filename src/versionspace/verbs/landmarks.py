"""Where are the transitions, the capacity and the asymptotes?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from versionspace import progress
from versionspace.answer import Answer
from versionspace.bounds.large_n import mitchison_durbin
from versionspace.bounds.series import BOUNDS, BoundKind, own_vc_ratio
from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import Problem
from versionspace.model.students import TEMPERATURE, Named
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.options import Option
from versionspace.result_data import METHOD_COLUMNS, Columns, Rows
from versionspace.theory import solve
from versionspace.theory.records import Landmark, Request
from versionspace.theory.routes import LANDMARKS
from versionspace.verbs import replica
from versionspace.verbs.problem_request import ProblemRequest, Temperature
from versionspace.verbs.request import function_of
from versionspace.verbs.summaries import landmarks_summary

_MARGIN = Number("the margin", 0, 1e6, usual=(0, 2))
_COLUMNS: Columns = {
    "name": str,
    "value": float,
    "method": str,
    "description": str,
    "status": str,
    "is_alpha": bool,
    "is_main": bool,
}
_RIGOUR = Note("All values are for infinite N. RS and RSB mark replica results, not theorems.")
_PER_INPUT = Note(
    "The capacity and the constants of the asymptotes count examples per weight. Every other "
    "alpha counts them per input of the teacher."
)


@dataclass(frozen=True, kw_only=True)
class LandmarksRequest(ProblemRequest):
    """The problem's special values: transitions, capacity, and the constants of its asymptotes.

    Returns
    -------
    Result
        Columns ``name``, ``value``, ``method``, ``description``, ``status``, ``is_alpha`` and
        ``is_main``. The names include "capacity", "separability", "transition" and "spinodal",
        where the problem has them. Details ``summary`` and ``methods``.

    Examples
    --------
    >>> values = vs.landmarks(vs.IsingPerceptron()).table.set_index("name")["value"]
    >>> print(round(values["transition"], 3))
    1.245
    """

    verb: ClassVar[str] = "landmarks"

    margin: Annotated[
        float | None, Option("Spherical: the margin of the capacity.", _MARGIN, default=0)
    ] = None
    temperature: Temperature = None
    rsb: replica.RsbOption = None

    def check(self) -> None:
        routes = [route for route in LANDMARKS if route.machine == self.problem.machine.name]
        for option in ("margin", "rsb"):
            if getattr(self, option) is not None:
                replica.check_used(option, routes, LANDMARKS)

    @property
    def parameters(self) -> dict[str, Any]:
        own = {"margin": self.margin, "temperature": self.temperature, "rsb": self.rsb}
        return self.problem.record() | own

    @property
    def columns(self) -> Columns:
        return _COLUMNS

    @property
    def points(self) -> int:
        return 1

    def numbers(self) -> dict[str, Number]:
        return super().numbers() | {"temperature": TEMPERATURE, "margin": _MARGIN}

    @classmethod
    def answers(cls, requests: Sequence[Self]) -> list[Answer]:
        with progress.task("landmarks", len(requests)):
            return [each._answer() for each in requests]

    def _answer(self) -> Answer:
        problem = self.problem
        student = Named("gibbs", self.temperature or 0.0)
        asked = Request(problem, student, self.rsb, margin=self.value_of("margin"))
        machine = problem.machine
        usual = (BOUNDS[n].for_machine(machine) for n in machine.usual_series if n in BOUNDS)
        bounds = [each for each in usual if each.formula and not each.refusal(problem)]
        with progress.task("landmarks", 1):  # the solvers' own steps are not the sweep's
            found = [*solve.landmarks(asked), *_bound_landmarks(problem, bounds)]
        progress.advance()
        rows = [{name: getattr(each, name) for name in _COLUMNS} for each in found]
        methods = replica.method_rows(solve.landmark_routes(asked))
        cited = {each.name: ",".join(each.references) for each in bounds}
        cited |= {"mitchison-durbin": "mitchison1989"} if machine.units > 1 else {}
        methods += [{"name": k, "rigour": "theorem", "references": v} for k, v in cited.items()]
        details = {"methods": Rows(METHOD_COLUMNS, methods)}
        notes = [_RIGOUR, _PER_INPUT] if problem.per == "input" else [_RIGOUR]
        return Answer(
            self.parameters, Rows(_COLUMNS, rows), details, notes, landmarks_summary(problem, rows)
        )


def _bound_landmarks(problem: Problem, bounds: Sequence[BoundKind]) -> Iterator[Landmark]:
    ratio = own_vc_ratio(problem.machine)
    if problem.machine.units > 1:
        yield Landmark(
            "mitchison-durbin",
            mitchison_durbin(problem.machine.units),
            "Mitchison-Durbin",
            "upper bound, by counting, on the capacity and on the VC dimension per weight",
        )
    for bound in bounds:
        if alpha := bound.vacuous_until(ratio) * problem.weights_per_unit:
            yield Landmark(
                f"{bound.name}-vacuous-until",
                alpha,
                bound.method,
                f"alpha above which {bound.name} is below 1",
                is_alpha=True,
                is_main=bound is bounds[0],
            )
    if problem == Problem(SphericalPerceptron()):
        asked, bound = Request(problem, Named("worst"), rsb=0), BOUNDS["vc-bound"]
        yield Landmark(
            "rs-crosses-vc-bound",
            bound.exceeded_from(lambda alpha: solve.curve(asked, [alpha]).points[0].gap, 10, 1e6),
            "RS",
            "alpha above which the RS gap exceeds the VC bound, which proves RS wrong",
            is_alpha=True,
            is_main=False,
        )


landmarks = function_of(LandmarksRequest)
