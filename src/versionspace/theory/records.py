"""What the theory is asked, the plain records that it answers with, and what a route is."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from versionspace.model.machines import Machine
from versionspace.model.problem import Problem
from versionspace.model.routes import Route
from versionspace.model.students import Named, Student
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats

# "approximate" is solved, by an ansatz that is known to be inexact and that nobody chose.
Status = Literal["ok", "approximate", "empty", "unsupported", "failed"]
Rsb = int | Literal["full"]

# "proved" is a replica result that has since become a theorem, and "exact" needs no replicas.
Rigour = Literal["exact", "proved", "replica", "approximation"]

MOST_RSB_STEPS = 8
ALPHA_RANGE = (1e-3, 1e6)


@dataclass(frozen=True)
class Request:
    """Everything but alpha and the overlap. A function reads the fields that apply to it."""

    problem: Problem
    student: Student = Named("gibbs")  # noqa: RUF009 - frozen
    rsb: Rsb | None = None  # None if the user chose no ansatz: then the best there is
    branch: str = "equilibrium"
    beta: float | None = None
    margin: float = 0.0

    @property
    def machine(self) -> Machine:
        return self.problem.machine

    @property
    def steps(self) -> Rsb:
        """Of symmetry breaking, for a route that can break it fully."""
        return "full" if self.rsb is None else self.rsb

    @property
    def label_noise(self) -> float:
        """For a route that supports no channel but flips."""
        rate = self.problem.channel.flip_rate
        assert rate is not None
        return rate


@dataclass(frozen=True, slots=True)
class Point:
    """One student at one alpha, or the students at one overlap. NaN is a missing value."""

    status: Status = "ok"
    method: str | None = None
    stable: bool | None = None
    error: float = math.nan
    test_error: float = math.nan  # follows from the error where labels are only flipped
    train_error: float = math.nan
    gap: float = math.nan  # follows from those two, unless a solver has more of its digits
    overlap: float = math.nan
    uncertainty: float = math.nan
    entropy: float = math.nan
    free_energy: float = math.nan
    branch: str = "equilibrium"
    # Values for the route's `columns` and `order_parameters`.
    order: Mapping[str, float] = field(default_factory=dict)
    # Broken symmetry at zero temperature: rising overlaps q, and y = beta m / alpha above each.
    q_and_y: tuple[Sequence[float], Sequence[float]] | None = None
    # Leave alpha out of both, so that rows can share them.
    note: str | None = None  # why the row is not ok
    notes: tuple[Note, ...] = ()  # what else to know of it


@dataclass(frozen=True)
class Jump:
    """A discontinuity of a curve, or its end, with the limits from the left and the right."""

    alpha: float
    before: Point
    after: Point


@dataclass(frozen=True)
class Curve:
    """One point for each alpha, and all the curve's jumps, whether in the range asked or not."""

    points: Sequence[Point]
    jumps: Sequence[Jump] = ()


@dataclass(frozen=True)
class Landmark:
    name: str
    value: float
    method: str | None
    description: str
    status: Status = "ok"
    is_alpha: bool = False  # a place on the axis of alpha, which `per` rescales
    is_main: bool = True  # or else it is printed only on request


@dataclass(frozen=True, eq=False)
class TheoryRoute(Route):
    """A solver. Of those for a machine and a subject, the first that supports the problem is taken.

    Its function calls ``progress.advance`` once a point. It marks a point that it cannot trust
    as failed, or leaves its error NaN. A machine's table has the further columns of all its routes.
    """

    _: KW_ONLY
    options: tuple[Literal["rsb", "branch", "margin"], ...] = ()  # what it reads of the request
    rigour: Rigour = "replica"
    columns: tuple[str, ...] = ()  # keys of `Point.order` that belong on the first screen
    order_parameters: tuple[str, ...] = ()  # its other keys


@dataclass(frozen=True, eq=False)
class CurveRoute(TheoryRoute):
    """The subject is a kind of student. The alphas are per weight, distinct, rising and above 0."""

    solve: Callable[[Request, Floats], Curve]
    # All of a sweep's requests at once, where neighbours can share work.
    solve_many: Callable[[Sequence[tuple[Request, Floats]]], Sequence[Curve]] | None = None


@dataclass(frozen=True, eq=False)
class BoundRoute(TheoryRoute):
    """The subject is a bound that takes replicas. Its value is a point's ``error`` or ``gap``."""

    solve: Callable[[Request, Floats], list[Point]]


@dataclass(frozen=True, eq=False)
class ProfileRoute(TheoryRoute):
    """The subject is "ground-state" or "thermal". It takes alpha and distinct, rising overlaps."""

    solve: Callable[[Request, float, Floats], list[Point]]


@dataclass(frozen=True, eq=False)
class LandmarkRoute(TheoryRoute):
    """The subject names a group of landmarks. The first route of a subject sets the two flags."""

    solve: Callable[[Request], list[Landmark]]
    main: tuple[str, ...] | None = None  # the names for the first screen, if not all
    is_promised: bool = False  # where no route applies, the subject is an unsupported row
    is_boundary: bool = False  # quick, and gives a transition, spinodal or separability for a map
