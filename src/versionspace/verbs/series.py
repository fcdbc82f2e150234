"""The series that `compare` sets side by side, and the rows of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from versionspace.bounds.series import CONSISTENT, BoundKind
from versionspace.model.routes import routes_for
from versionspace.model.student_lists import meaning_of
from versionspace.model.students import Student
from versionspace.notes import Note
from versionspace.theory import solve
from versionspace.theory.records import Curve, Point, Request, TheoryRoute
from versionspace.theory.routes import BOUND_CURVES, CURVES
from versionspace.verbs import replica

Record = dict[str, Any]

# The columns that a student's row takes as they are, from the theory or from `simulate`.
_COPIED = ("alpha", "dimension", "uncertainty", "penalty", "method", "stable", "status")
_TESTED = ("test_error", "test_error_se")


class SeriesRows(NamedTuple):
    """What a series adds to the table, to the details "jumps" and "methods", and to the notes."""

    rows: Sequence[Record] = ()
    jumps: Sequence[Record] = ()
    methods: Sequence[Record] = ()
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class BoundSeries:
    """A bound for one problem. ``refusal`` says why it does not hold there, if so."""

    kind: BoundKind
    question: Request
    vc_ratio: float
    is_asked: bool  # by name, and not only as one of the machine's usual series
    refusal: str | None
    covered: Sequence[str]  # the labels of the students that it bounds

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def vacuous_until(self) -> float:
        return self.kind.vacuous_until(self.vc_ratio) * self.question.problem.weights_per_unit

    @cached_property
    def routes(self) -> list[TheoryRoute]:
        return [*routes_for(BOUND_CURVES, self.question.machine.name, self.name)]

    def description(self) -> Record:
        """Its row of the detail "series"."""
        words = {"description": self.kind.describe(self.vc_ratio), "quantity": self.kind.quantity}
        return {"series": self.name, "kind": self.kind.rigour, **words}

    def in_theory(self, alphas: Sequence[float], curves: Mapping[str, Curve]) -> SeriesRows:
        """Its rows for infinite N. ``curves`` has each student's, by its label."""
        if self.refusal:
            rows = [self._row(alpha, None) for alpha in alphas]
            return SeriesRows(rows, notes=[Note(self.refusal)])
        if self.kind.formula:
            values = (self._value(alpha, at, curves) for at, alpha in enumerate(alphas))
            return self._with_details([*map(self._row, alphas, values)])
        points = solve.bound(self.question, self.name, alphas)
        rows = [
            self._row(alpha, getattr(point, self.kind.quantity))
            | replica.point_row(point, ("stable", "status", "uncertainty"))
            | {"method": point.method or self.kind.method}
            for alpha, point in zip(alphas, points, strict=True)
        ]
        return self._with_details(rows, [Note(point.note) for point in points if point.note])

    def rows_at_size(
        self, alphas: Sequence[float], size: int, delta: float, has_intercept: bool
    ) -> list[Record]:
        """Its rows by its theorem for that dimension."""
        weights = round(size * self.question.problem.weights_per_unit) + has_intercept
        rows = []
        for alpha in alphas:
            value = None
            if not self.refusal:
                value = self.kind.at_size(round(alpha * size), weights, self.vc_ratio, delta)
            rows.append(self._row(alpha, value) | {"dimension": size})
        return rows

    def _value(self, alpha: float, at: int, curves: Mapping[str, Curve]) -> float | None:
        """Its formula's value at the curves' point ``at``. Of several students, the largest."""
        kind, problem = self.kind, self.question.problem
        per_weight = alpha / problem.weights_per_unit
        if kind.as_sparse_as == "teacher":
            return kind.value(per_weight, problem.teacher.nonzero_share)
        if kind.as_sparse_as is None:
            return kind.value(per_weight, self.vc_ratio)
        values = (
            kind.test_error_bound(per_weight, point.train_error, share)
            for point in (curves[label].points[at] for label in self.covered)
            if (share := point.order.get("nonzero_share")) is not None
        )
        return max(values, default=None)

    def _with_details(self, rows: list[Record], notes: Sequence[Note] = ()) -> SeriesRows:
        jumps, methods = [], []
        if self.kind.jump:
            alpha, value = self.kind.jump()
            jumps.append(_jump_row(self.name, alpha, value, 0.0))
        if any(row["status"] == "ok" for row in rows):
            cited = ",".join(self.kind.references)
            methods.append({"name": self.name, "rigour": self.kind.rigour, "references": cited})
        return SeriesRows(rows, jumps, methods, notes)

    def _row(self, alpha: float, value: float | None) -> Record:
        row = {"alpha": alpha, "series": self.name, "method": self.kind.method}
        if value is None:
            return row | {"status": "unsupported"}
        return row | {"value": value, "vacuous": value >= 1, "status": "ok"}


@dataclass(frozen=True)
class StudentSeries:
    """A student's error, that on examples like the kept ones, or the gap of the worst."""

    label: str
    question: Request
    is_asked: bool
    is_on_kept: bool = False

    @property
    def student(self) -> Student:
        return self.question.student

    @cached_property
    def routes(self) -> list[TheoryRoute]:
        """Those of the theory. With none, it can only be simulated."""
        return [*routes_for(CURVES, self.question.machine.name, self.student.kind.name)]

    @property
    def fits_all(self) -> bool:
        """Whether it is a plane with no training error, wherever there is one."""
        return self.student.kind.name in CONSISTENT and not self.student.temperature

    @property
    def quantity(self) -> str:
        return "kept_error" if self.is_on_kept else self.student.kind.quantity

    @property
    def name(self) -> str:
        return self.label + {"gap": "-gap", "kept_error": "-kept"}.get(self.quantity, "")

    def description(self) -> Record:
        """Its row of the detail "series"."""
        words = {
            "gap": "the largest gap between test and training error that any student has",
            "error": f"error of {meaning_of(self.student)}",
            "kept_error": f"test error of {self.label} on examples like the kept ones",
        }
        return {
            "series": self.name,
            "kind": "replica" if self.routes else "simulation",
            "description": words[self.quantity],
            "quantity": self.quantity,
            "student": self.student.kind.name,
        }

    def in_theory(self, alphas: Sequence[float], curves: Mapping[str, Curve]) -> SeriesRows:
        """Its rows for infinite N. ``curves`` has each student's, by its label."""
        if not self.routes:
            return SeriesRows()
        curve, route = curves[self.label], solve.curve_route(self.question)
        rows = [
            self._point_row(point) | {"alpha": alpha}
            for alpha, point in zip(alphas, curve.points, strict=True)
        ]
        jumps = []
        for jump in curve.jumps:
            before, after = self._point_row(jump.before), self._point_row(jump.after)
            jumps.append(_jump_row(self.name, jump.alpha, before["value"], after["value"]))
        is_cited = not self.is_on_kept and any(row["status"] != "unsupported" for row in rows)
        methods = replica.method_rows({self.name: route}) if is_cited else []
        notes = [*replica.point_notes(self.question, route, curve.points)]
        return SeriesRows(rows, jumps, methods, notes)

    def row(self, found: Mapping[Any, Any]) -> Record:
        """Its row, from a student's. The test error on all examples has no place on the kept."""
        copied = _COPIED if self.is_on_kept else (*_COPIED, *_TESTED)
        values = {"value": found.get(self.quantity), "value_se": found.get(f"{self.quantity}_se")}
        return {"series": self.name, "vacuous": False} | values | {k: found.get(k) for k in copied}

    def _point_row(self, point: Point) -> Record:
        return self.row(replica.point_row(point, (self.quantity, *_COPIED, *_TESTED)))


Series = BoundSeries | StudentSeries


def _jump_row(name: str, alpha: float, before: float | None, after: float | None) -> Record:
    return {"series": name, "alpha": alpha, "value_before": before, "value_after": after}
