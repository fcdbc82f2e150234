"""Where are the transitions, the capacity and the asymptotes?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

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
_STORED = "random labels can be stored up to {:.4g} examples per weight."
_SENTENCES = {
    "hard-overtakes-easy": "For max-margin, hard examples beat easy ones from alpha = {:.4g} on.",
    "capacity": _STORED.capitalize(),
    "transition": "Learning has a phase transition at alpha = {:.4g}.",
    "separability": "Above alpha = {:.4g}, no student fits all the examples.",
    "worst-gap-limit": "At large alpha, the worst student's gap falls as {:.4g}/sqrt(alpha).",
    "gibbs-limit": "At large alpha, the typical student's error falls as {:.4g}/alpha.",
}
_SPARSE_SENTENCES = {
    "hard-phase-start": "The error of bayes jumps at alpha = {:.4g}.",
    "hard-phase-end": "Message passing (amp) catches up with it only at alpha = {:.4g}.",
    "bayes-limit": "The error of bayes, which knows the sparse prior, falls as {:.4g}/alpha.",
}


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

    verb = "landmarks"
    columns = _COLUMNS
    points = 1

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

    def numbers(self) -> dict[str, Number]:
        return super().numbers() | {"temperature": TEMPERATURE, "margin": _MARGIN}

    def _answer_alone(self) -> Answer:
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
        summary = _summary(asked, rows)
        return Answer(self.parameters, Rows(_COLUMNS, rows), details, notes, summary)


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


def _summary(asked: Request, rows: Sequence[replica.Record]) -> list[str]:
    """The three landmarks that say most of the problem."""
    values = {row["name"]: row["value"] for row in rows if row["status"] == "ok"}
    is_sparse = asked.problem.teacher.family == "sparse"
    sentences = (_SPARSE_SENTENCES if is_sparse else {}) | _SENTENCES
    if asked.margin:
        sentences["capacity"] = f"With a margin of {asked.margin:g}, {_STORED}"
    if asked.machine.units > 1:
        sentences["capacity"] = "At most {:.4g} random labels per weight can be stored."
    if "separability-with-intercept" in values:  # the rules fit one, and so may go on fitting
        through_origin = "Above alpha = {:.4g}, no plane through the origin fits all the examples."
        sentences["separability"] = through_origin
    told = [
        sentence.format(values[name])
        for name, sentence in sentences.items()
        if math.isfinite(values.get(name, math.nan))
    ]
    return told[:3] or ["The theory has no capacity or transition for this problem."]


landmarks = function_of(LandmarksRequest)
