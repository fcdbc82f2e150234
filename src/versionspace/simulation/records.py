"""What one trial is given, the plain record that it answers with, and the route between them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from numpy.random import Generator

from versionspace.model.machines import Machine
from versionspace.model.problem import Problem
from versionspace.model.routes import Route
from versionspace.model.students import Student
from versionspace.numerics.arrays import Floats
from versionspace.simulation.sources import ExampleSource

Method = Literal["exact", "sampled", "search"]


@dataclass(frozen=True)
class Setting:
    """One row of a simulation. ``effort`` multiplies the default number of steps.

    ``dimension`` is always the student's N. ``inputs`` is the teacher's D behind random features.
    """

    problem: Problem
    student: Student
    dimension: int
    examples: int
    effort: float = 1.0
    inputs: int | None = None

    @property
    def machine(self) -> Machine:
        return self.problem.machine

    @property
    def has_intercept(self) -> bool:
        return self.problem.fits_intercept(self.student)

    def steps(self, usual: int, fewest: int) -> int:
        """A search's or a sampler's ``usual`` number of steps, at this effort."""
        return max(fewest, round(usual * self.effort))

    def stream_name(self, seed: int) -> Sequence[Any]:
        """All that its random streams depend on, besides a trial's index and their purpose."""
        teacher = {k: v for k, v in self.problem.record().items() if k not in ("patterns", "per")}
        teacher |= {} if self.inputs is None else {"inputs": self.inputs}
        return [teacher, self.dimension, self.examples, self.problem.patterns.record(), seed]

    @property
    def is_teacher_consistent(self) -> bool:
        """Whether the teacher is itself a student that makes no training error."""
        sees_all = self.problem.patterns.family in ("isotropic", "binary", "covariance")
        return sees_all and self.problem.channel.flip_rate == 0


@dataclass(frozen=True)
class Instance:
    """One draw of teacher and examples, the same for every student of a trial.

    Pattern entries have a mean variance of 1, and the teacher has squared norm N. A tree's hidden
    unit k owns the k-th block of N/K inputs, and that block of the teacher has squared norm N/K.
    Where the teacher is no perceptron on the patterns, ``teacher`` is the one closest to it.
    """

    teacher: Floats  # N
    patterns: Floats  # p by N
    labels: Floats  # p, each +1 or -1, as the channel gave them
    source: ExampleSource  # their law, against which students are measured
    # What one student has worked out for the others, such as a count.
    shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one student did on one instance. NaN is a missing value."""

    status: Literal["ok", "empty", "unsupported", "unmixed", "failed"]
    method: Method | None
    error: float = math.nan
    train_error: float = math.nan
    overlap: float = math.nan
    # Further columns, each listed in summary.py. `separable` is 1 or 0 if it was decided whether
    # any student is consistent.
    extras: Mapping[str, float] = field(default_factory=dict)
    weights: Floats | None = None
    # Enumeration: one row (overlap, training errors, students) for each non-empty cell.
    counts: Floats | None = None
    # A footnote. Leave numbers of this one trial out, so that trials can share it.
    note: str | None = None
    test_error: float = math.nan
    # The run adds it to the outcomes whose weights and counts it keeps.
    teacher: Floats | None = None

    def having(self, **extras: float) -> Outcome:
        return replace(self, extras={**self.extras, **extras})

    def without_arrays(self) -> Outcome:
        return replace(self, weights=None, counts=None, teacher=None)


@dataclass(frozen=True)
class Cost:
    """A rough forecast for one trial on one core, made without running it."""

    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Trajectory:
    """A student that follows one stream of examples through all the alphas of a run.

    ``follow(setting, checkpoints, source, rng)`` gives an outcome for each of the rising numbers
    of examples, the last of which is the setting's. It draws them from ``source`` itself, in a way
    that does not depend on the checkpoints. Its route's cost is that of the whole way.
    """

    follow: Callable[[Setting, Sequence[int], ExampleSource, Generator], Iterable[Outcome]]


@dataclass(frozen=True, eq=False)
class TrialRoute(Route):
    """Of the routes for a machine and a kind of student, the first that supports it is taken.

    Raise ``revision`` with any change to the law of its outcomes, so that a store never mixes the
    old trials with the new. Another use of the random stream is no such change.
    """

    simulate: Callable[[Setting, Instance, Generator], Outcome] | Trajectory
    _: KW_ONLY
    cost: Callable[[Setting], Cost] | None = None
    revision: int = 1
    takes_effort: bool = False
    searches: bool = False  # its weights are the evidence for its result, so they are kept
    counts: bool = False  # it counts the students, once for all who share the instance
    is_users: bool = False  # it runs the user's code, whose exceptions are never caught
