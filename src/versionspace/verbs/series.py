"""The series that `compare` sets side by side, and the rows of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from versionspace.bounds.series import BoundKind
from versionspace.model.problem import Problem
from versionspace.model.student_lists import meaning_of
from versionspace.model.students import Student
from versionspace.notes import Note
from versionspace.theory import solve
from versionspace.theory.records import Curve, Point, Request
from versionspace.verbs import replica

Record = dict[str, Any]

_CONSISTENT = ("worst-consistent", "best-consistent", "gibbs", "max-margin", "perceptron")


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
    problem: Problem
    vc_ratio: float
    is_asked: bool  # by name, and not only as one of the machine's usual series
    refusal: str | None

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def vacuous_until(self) -> float:
        return self.kind.vacuous_until(self.vc_ratio) * self.problem.weights_per_unit

    def description(self) -> Record:
        """Its row of the detail "series"."""
        words = {"description": self.kind.describe(self.vc_ratio), "quantity": self.kind.quantity}
        return {"series": self.name, "kind": self.kind.rigour, **words}

    def from_formula(self, alphas: Sequence[float]) -> SeriesRows:
        """Its rows by its formula, or unsupported ones with the reason."""
        if self.refusal:
            rows = [self._row(alpha, None) for alpha in alphas]
            return SeriesRows(rows, notes=[Note(self.refusal)])
        unit, density = self.problem.weights_per_unit, self.problem.teacher.nonzero_share
        ratio = density if self.kind.as_sparse_as == "teacher" else self.vc_ratio
        return self._with_details([self._row(a, self.kind.value(a / unit, ratio)) for a in alphas])

    def from_students(self, alphas: Sequence[float], curves: Sequence[Curve]) -> SeriesRows:
        """Its rows for the students that it covers: the largest of their bounds."""
        rows = []
        for alpha, *points in zip(alphas, *(each.points for each in curves), strict=True):
            per_weight = alpha / self.problem.weights_per_unit
            values = (
                self.kind.test_error_bound(per_weight, each.train_error, share)
                for each in points
                if (share := each.order.get("nonzero_share")) is not None
            )
            rows.append(self._row(alpha, max(values, default=None)))
        return self._with_details(rows)

    def from_points(self, alphas: Sequence[float], points: Sequence[Point]) -> SeriesRows:
        """Its rows, if the theory solves for it."""
        rows = [
            self._row(alpha, getattr(point, self.kind.quantity))
            | {name: getattr(point, name) for name in ("stable", "status", "uncertainty")}
            | {"method": point.method or self.kind.method}
            for alpha, point in zip(alphas, points, strict=True)
        ]
        return self._with_details(rows, [Note(point.note) for point in points if point.note])

    def rows_at_size(
        self, alphas: Sequence[float], size: int, delta: float, has_intercept: bool
    ) -> list[Record]:
        """Its rows by its theorem for that dimension."""
        weights = round(size * self.problem.weights_per_unit) + has_intercept
        rows = []
        for alpha in alphas:
            value = None
            if not self.refusal:
                value = self.kind.at_size(round(alpha * size), weights, self.vc_ratio, delta)
            rows.append(self._row(alpha, value) | {"dimension": size})
        return rows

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
    student: Student
    is_asked: bool
    has_theory: bool
    is_on_kept: bool = False

    @property
    def fits_all(self) -> bool:
        """Whether it is a plane with no training error, wherever there is one."""
        return self.student.kind.name in _CONSISTENT and not self.student.temperature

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
            "kind": "replica" if self.has_theory else "simulation",
            "description": words[self.quantity],
            "quantity": self.quantity,
            "student": self.student.kind.name,
        }

    def from_curve(self, alphas: Sequence[float], asked: Request, curve: Curve) -> SeriesRows:
        """Its rows, from the curve with which the theory answered."""
        copied = ("uncertainty", "method", "stable", "status", *self._unless_on_kept("test_error"))
        rows = [
            {"alpha": alpha, "series": self.name, "value": self._value(point)}
            | {"penalty": point.order.get("penalty"), "vacuous": False}
            | {name: getattr(point, name) for name in copied}
            for alpha, point in zip(alphas, curve.points, strict=True)
        ]
        jumps = [
            _jump_row(self.name, jump.alpha, self._value(jump.before), self._value(jump.after))
            for jump in curve.jumps
        ]
        route = solve.curve_route(asked)
        methods = [] if self.is_on_kept else replica.method_rows({self.name: route})
        return SeriesRows(rows, jumps, methods, [*replica.point_notes(asked, route, curve.points)])

    def simulated_row(self, row: dict[Any, Any]) -> Record:
        """Its row, from one of `simulate`."""
        tested = self._unless_on_kept("test_error", "test_error_se")
        copied = ("alpha", "dimension", "penalty", "method", "status", *tested)
        values = {"value": row[self.quantity], "value_se": row[f"{self.quantity}_se"]}
        return {"series": self.name, "vacuous": False} | values | {key: row[key] for key in copied}

    def _value(self, point: Point) -> float | None:
        return point.order.get("kept_error") if self.is_on_kept else getattr(point, self.quantity)

    def _unless_on_kept(self, *columns: str) -> tuple[str, ...]:
        """The columns, or none: the test error on all examples has no place beside the kept."""
        return () if self.is_on_kept else columns


Series = BoundSeries | StudentSeries


def _jump_row(name: str, alpha: float, before: float | None, after: float | None) -> Record:
    return {"series": name, "alpha": alpha, "value_before": before, "value_after": after}
