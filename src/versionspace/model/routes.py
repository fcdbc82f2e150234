"""What the routes of both engines share: the problems that each supports, and the choice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, TypeVar, get_args

from versionspace.model.patterns import Family
from versionspace.model.priors import PRIORS, OwnWeights
from versionspace.model.problem import Problem
from versionspace.model.students import Student
from versionspace.text import joined

UNSTRUCTURED: tuple[Family, ...] = ("isotropic", "binary")
EVERY_FAMILY: tuple[Family, ...] = get_args(Family)
EVERY_TEACHER = (*PRIORS, OwnWeights.name)

_NO_SELECTION = "with no `selection`"
_NOT_DERIVED = "It has not been worked out for chosen examples."
_CHANNEL_WORDS = {"clean": "clean labels", "flips": "clean or flipped labels"}
_FAMILY_WORDS: dict[Family, str] = {
    "isotropic": "isotropic Gaussian patterns",
    "binary": "binary patterns",
    "covariance": "Gaussian patterns with a covariance",
    "partial": "partly visible inputs",
    "random-features": "random features",
    "clusters": "clusters",
}


@dataclass(frozen=True)
class Support:
    """The problems that a route answers. It denies every other, so the default is the papers'.

    Channels are supported by kind and not by name: a new one goes to the routes that take "any".
    ``teachers`` are families of priors. A selection is "aligned" if its probe is the teacher.
    Isotropic Gaussian patterns favour no direction, so there the spherical machine takes any
    teacher, unless the route ``uses_prior``. A selection needs such patterns.
    ``condition`` returns any further requirement that is not met, worded as those of `unmet`.
    """

    channels: Literal["clean", "flips", "any"] = "clean"
    patterns: tuple[Family, ...] = UNSTRUCTURED
    temperature: Literal["zero", "any"] = "zero"
    _: KW_ONLY
    teachers: tuple[str, ...] = ("spherical", "ising")
    uses_prior: bool = False
    selections: Literal["none", "aligned", "any"] = "none"
    condition: Callable[[Problem, Student | None], str | None] | None = None

    def unmet(self, problem: Problem, student: Student | None = None) -> list[str]:
        """What would have to be otherwise, each to follow "it is offered only"."""
        rate, found = problem.channel.flip_rate, []
        if not {"clean": rate == 0, "flips": rate is not None, "any": True}[self.channels]:
            found.append(f"with {_CHANNEL_WORDS[self.channels]}")
        if problem.patterns.family not in self.patterns:
            found.append(f"on {joined([_FAMILY_WORDS[each] for each in self.patterns])}")
        if student is not None and student.temperature and self.temperature == "zero":
            found.append("at temperature 0")
        is_isotropic = problem.patterns.family == "isotropic"
        is_any_teacher = (
            is_isotropic and problem.machine.name == "spherical" and not self.uses_prior
        )
        if problem.teacher.family not in self.teachers and not is_any_teacher:
            offered = [name for name in self.teachers if name in problem.machine.teachers]
            found.append(f"with the `teacher` {' or '.join(offered or self.teachers)}")
        if problem.selection and problem.keeps_a_share:
            if self.selections == "none":
                found.append(_NO_SELECTION)
            elif not is_isotropic and problem.patterns.family in self.patterns:
                found.append(f"on {_FAMILY_WORDS['isotropic']}, if there is a `selection`")
            elif self.selections == "aligned" and problem.selection.angle:
                found.append("with a probe at angle 0")
        if self.condition and (further := self.condition(problem, student)):
            found.append(further)
        return found


def has_penalty(problem: Problem, student: Student | None) -> str | None:
    """A condition: that a student which has a penalty does not set it to 0."""
    return "with a `penalty` above 0" if getattr(student, "penalty", None) == 0 else None


def _is_sparse_or_chosen(problem: Problem, student: Student | None) -> str | None:
    is_plain = problem.teacher.family == "spherical" and not problem.keeps_a_share
    return "with a sparse `teacher` or a `selection`" if is_plain else None


ANY_PROBLEM = Support("any", EVERY_FAMILY, teachers=EVERY_TEACHER, selections="any")
# Where the spherical machine's posterior is that of independent weights.
KNOWN_PRIOR = Support(
    "any", teachers=("spherical", "sparse"), selections="aligned", uses_prior=True
)
SPARSE_OR_CHOSEN = replace(KNOWN_PRIOR, condition=_is_sparse_or_chosen)


@dataclass(frozen=True, eq=False)
class Route:
    """One way to answer for a machine and a subject, such as a kind of student."""

    machine: str
    subject: str
    _: KW_ONLY
    supports: Support = Support()
    references: tuple[str, ...] = ()  # keys of the bibliography
    reason: str = ""  # a sentence on why the support goes no further, and what to use instead


R = TypeVar("R", bound=Route)


def routes_for(table: Iterable[R], machine: str, subject: str) -> list[R]:
    return [route for route in table if (route.machine, route.subject) == (machine, subject)]


def choose_route(routes: Sequence[R], problem: Problem, student: Student, subject: str) -> R | str:
    """The first route that supports the problem, or a sentence on what the nearest would need."""
    if not routes:
        return f"{subject} is not offered for the {problem.machine.name} machine."
    unmet = []
    for route in routes:
        if not (needs := route.supports.unmet(problem, student)):
            return route
        unmet.append((route, needs))
    nearest, needs = min(unmet, key=lambda pair: len(pair[1]))
    reason = _NOT_DERIVED if needs == [_NO_SELECTION] else nearest.reason
    return f"{subject} is offered here only {joined(needs)}. {reason}".strip()
