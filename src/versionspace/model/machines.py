"""The networks: immutable, validated values that hold no physics."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from versionspace.checks import one_of, quoted
from versionspace.errors import InputError
from versionspace.model.channels import LABEL_NOISE
from versionspace.model.priors import PRIORS, Prior, PriorLike, prior_from
from versionspace.model.values import Number

if TYPE_CHECKING:
    from versionspace.numerics.arrays import Floats

HIDDEN = Number("the number of hidden units", 1, 10**6, usual=(1, 9), is_whole=True, words=("inf",))
# A unit's length is idle, so a simulated tree errs less than in theory, by 1 part in its inputs.
USUAL_UNIT_INPUTS = 20
_WORST_CASE = ("worst", "vc-bound-consistent", "worst-consistent")


@dataclass(frozen=True)
class Machine:
    """A student's network, and the law of the teacher, who has the same architecture."""

    name: ClassVar[str]
    default_patterns: ClassVar[str] = "gaussian"
    default_overlaps: ClassVar[str] = "-1:1:41"  # of a profile
    teachers: ClassVar[tuple[str, ...]] = ("spherical",)  # the students' own prior is the first

    def __post_init__(self) -> None:
        prior = self.teacher_prior
        if prior.name not in self.teachers:
            raise InputError(
                f"The {self.name} machine cannot have the `teacher` {prior.name}. "
                f"Choose from: {', '.join(name for name in self.teachers if name in PRIORS)}."
            )
        if prior.name in PRIORS and hasattr(self, "teacher"):  # equal priors, equal machines
            object.__setattr__(self, "teacher", prior.record())

    @cached_property
    def teacher_prior(self) -> Prior:
        return prior_from(getattr(self, "teacher", self.teachers[0]))

    @property
    def units(self) -> float:
        """The hidden units, each with its own N/K inputs. A perceptron is one."""
        return 1

    @property
    def largest_overlap(self) -> float:
        """That any of its students can have with the teacher, as N grows."""
        return 1.0

    @property
    def default_dimension(self) -> int:
        raise NotImplementedError

    @property
    def usual_series(self) -> tuple[str, ...]:
        """What `compare` shows unasked: each bound, followed by the student that it bounds."""
        return ("vc-bound", *_WORST_CASE, "gibbs-bound", "gibbs", "bayes")

    def output(self, votes: Floats) -> Floats:
        """The label, from the signs of the units along the last axis."""
        return votes[..., 0]

    def numbers(self) -> dict[str, Number]:
        """What a sweep may vary."""
        return self.teacher_prior.numbers()

    def having(self, key: str, value: object) -> Self:
        """The same machine with one of its `numbers` changed."""
        if key in self.teacher_prior.numbers():
            key, value = "teacher", self.teacher_prior.having(key, value)
        return replace(self, **{key: value})

    def words(self) -> str:
        raise NotImplementedError

    def record(self) -> dict[str, Any]:
        """The machine in JSON's terms."""
        return {"machine": self.name, "teacher": self.teacher_prior.record()}


@dataclass(frozen=True)
class SphericalPerceptron(Machine):
    """A perceptron with real weights of fixed norm, taught by another.

    Parameters
    ----------
    label_noise : float
        The probability, below 1/2, that a training label is flipped. It is short for a verb's
        ``channel=Flips(label_noise)``.
    teacher : str or callable
        The teacher's weights: "spherical", "sparse:0.1", or your own ``draw(dimension, rng)``.

    Examples
    --------
    >>> vs.SphericalPerceptron(teacher="sparse:density=0.1").teacher
    'sparse:0.1'
    """

    label_noise: float = 0.0
    teacher: PriorLike = "spherical"
    name: ClassVar[str] = "spherical"
    teachers: ClassVar[tuple[str, ...]] = ("spherical", "sparse", "custom")
    default_dimension: ClassVar[int] = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        noise = LABEL_NOISE.checked("label_noise", self.label_noise)
        object.__setattr__(self, "label_noise", noise)

    def words(self) -> str:
        prior = self.teacher_prior
        return "spherical perceptron" + f", {prior.words()}" * (prior.name != self.teachers[0])


@dataclass(frozen=True)
class IsingPerceptron(Machine):
    """A perceptron with weights +1 or -1.

    Parameters
    ----------
    teacher : str
        The teacher's weights: "ising", or "spherical", which no student can match.

    Examples
    --------
    >>> vs.IsingPerceptron()
    IsingPerceptron(teacher='ising')
    """

    teacher: PriorLike = "ising"
    name: ClassVar[str] = "ising"
    default_patterns: ClassVar[str] = "binary"
    teachers: ClassVar[tuple[str, ...]] = ("ising", "spherical")
    default_dimension: ClassVar[int] = 25

    @property
    def largest_overlap(self) -> float:
        return 1.0 if self.teacher == "ising" else math.sqrt(2 / math.pi)

    @property
    def usual_series(self) -> tuple[str, ...]:
        if self.teacher != "ising":
            others = ("gibbs", "best-consistent", "least-error")
            return ("vc-bound", "counting-bound", *_WORST_CASE, *others)
        return (
            *("vc-bound", "counting-bound", "entropy-bound", "worst"),
            *("vc-bound-consistent", "entropy-bound-consistent", "worst-consistent"),
            *("gibbs-bound", "gibbs", "bayes", "best-consistent"),
        )

    def words(self) -> str:
        return f"Ising perceptron, {self.teacher_prior.words()}"


@dataclass(frozen=True)
class Tree(Machine):
    """Two layers, in which each hidden unit has its own inputs."""

    hidden: float
    default_overlaps: ClassVar[str] = "0:0.99:100"

    def __post_init__(self) -> None:
        given = "inf" if isinstance(self.hidden, float) and self.hidden == math.inf else self.hidden
        hidden = HIDDEN.checked("hidden", given)
        object.__setattr__(self, "hidden", math.inf if hidden == "inf" else hidden)

    @property
    def units(self) -> float:
        return self.hidden

    @property
    def default_dimension(self) -> int:
        return int(self.hidden) * min(max(100 // int(self.hidden), 2), USUAL_UNIT_INPUTS)

    def numbers(self) -> dict[str, Number]:
        return {"hidden": HIDDEN}

    def words(self) -> str:
        return f"tree {self.name} machine, K = {self.hidden}"

    def record(self) -> dict[str, Any]:
        return super().record() | {"hidden": self.hidden}


@dataclass(frozen=True)
class ParityMachine(Tree):
    """A tree whose output is the product of its hidden units.

    Parameters
    ----------
    hidden : int or float
        The number of hidden units K: 1 to 1e6, or ``math.inf``.

    Examples
    --------
    >>> vs.ParityMachine(hidden=3)
    ParityMachine(hidden=3)
    """

    name: ClassVar[str] = "parity"

    @property
    def usual_series(self) -> tuple[str, ...]:
        return (
            *("vc-bound", "worst"),
            *("vc-bound-consistent", "counting-bound-consistent", "worst-consistent"),
            *("gibbs-bound", "gibbs-bound-floor", "gibbs", "bayes"),
        )

    def output(self, votes: Floats) -> Floats:
        product: Floats = votes.prod(axis=-1)
        return product


@dataclass(frozen=True)
class CommitteeMachine(Tree):
    """A tree whose output is the majority of its hidden units.

    Parameters
    ----------
    hidden : int or float
        The number of hidden units K: odd, or ``math.inf``.

    Examples
    --------
    >>> vs.CommitteeMachine(hidden=3)
    CommitteeMachine(hidden=3)
    """

    name: ClassVar[str] = "committee"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden % 2 == 0:
            nearest = self.hidden + 1 if self.hidden < HIDDEN.high else self.hidden - 1
            raise InputError(
                f"A committee of {self.hidden} units can tie. Give an odd `hidden`, such as "
                f"{nearest}, or inf. The parity machine takes {self.hidden}."
            )

    def output(self, votes: Floats) -> Floats:
        return np.asarray(np.sign(votes.sum(axis=-1)))


MACHINES: dict[str, type[Machine]] = {
    kind.name: kind
    for kind in (SphericalPerceptron, IsingPerceptron, ParityMachine, CommitteeMachine)
}
_OTHER_NAMES = {"binary": "ising", "continuous": "spherical", "perceptron": "spherical"}


def machine_from(value: object, teacher: object = None, hidden: object = None) -> Machine:
    """The machine that a value or a name such as "parity:3" stands for, with these changes."""
    if isinstance(value, Machine) and hasattr(value, "name"):
        if teacher is None and hidden is None:
            return value
        kind, keys = type(value), {each.name: getattr(value, each.name) for each in fields(value)}
    elif isinstance(value, str):
        name, _, first = value.strip().partition(":")
        kind = MACHINES[one_of("machine", _OTHER_NAMES.get(name, name), MACHINES)]
        keys = {"hidden": first.removeprefix("hidden=")} if first else {}
    else:
        raise InputError(
            f"{quoted(value)} is not a machine. Pass one such as SphericalPerceptron(), "
            "IsingPerceptron(), ParityMachine(hidden=3) or CommitteeMachine(hidden=3)."
        )
    is_no_choice = isinstance(teacher, str) and kind.teachers == (teacher,)
    if teacher is not None and not is_no_choice:
        keys["teacher"] = teacher
    if hidden is not None:
        keys["hidden"] = hidden
    for stray in keys.keys() - machine_keys(kind):
        owners = " or ".join(name for name in MACHINES if stray in machine_keys(MACHINES[name]))
        raise InputError(
            f"The {kind.name} machine has no option `{stray}`. Leave it out, or use `machine` "
            f"{owners}."
        )
    if "hidden" in machine_keys(kind) - keys.keys():
        raise InputError(f"The {kind.name} machine needs its number of units. Add `hidden` 3, say.")
    return kind(**keys)


def machine_keys(kind: type[Machine]) -> set[str]:
    return {each.name for each in fields(kind)}
