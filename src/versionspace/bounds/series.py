"""The bounds that `compare` sets beside the students. A new one is its formula and an entry."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from versionspace.bounds import large_n, trees
from versionspace.bounds.growth import Growth
from versionspace.bounds.records import Premises
from versionspace.bounds.table import THEOREMS
from versionspace.model.machines import Machine
from versionspace.model.problem import Problem
from versionspace.model.routes import EVERY_FAMILY, EVERY_TEACHER, Support
from versionspace.model.students import KINDS, L1_LOSSES, Student
from versionspace.numerics.roots import root
from versionspace.text import joined

Formula = Callable[[float, float], float]  # of alpha per weight, and the VC dimension per weight

# The kinds of student that, at temperature 0, fit all the examples or else do not exist.
CONSISTENT = ("worst-consistent", "best-consistent", "gibbs", "max-margin", "perceptron")


@dataclass(frozen=True)
class BoundKind:
    """A bound for infinitely many weights. With no ``formula`` it is a route of the theory."""

    name: str
    words: str  # for a legend
    covers: str  # the kind of student that it bounds
    method: str
    description: str  # {dimension} is the VC dimension, and {growth} what bounds the labelings
    formula: Formula | None
    _: KW_ONLY
    machines: tuple[str, ...]
    supports: Support
    rigour: Literal["theorem", "conjecture", "replica"] = "theorem"
    references: tuple[str, ...] = ()
    theorem: str | None = None  # the row of `bound` whose limit it is
    jump: Callable[[], tuple[float, float]] | None = None  # the alpha and value of a drop to 0
    of_tree: Formula | None = None  # of alpha and the number of units
    units: float = 1  # above 1, ``formula`` is that of a tree with so many
    # Whose share of nonzero weights ``formula`` takes, in place of the VC dimension.
    as_sparse_as: Literal["teacher", "student"] | None = None
    is_on_kept: bool = False  # whether it tests on examples like those that a selection keeps

    def for_machine(self, machine: Machine, vc_ratio: float | None = None) -> "BoundKind":
        """With a tree's own formula, unless a VC dimension is given that the bound can take."""
        of_tree, units = self.of_tree, machine.units
        if of_tree is None or (self.formula and (units == 1 or vc_ratio)):
            return self
        return replace(self, formula=lambda alpha, _: of_tree(alpha, units), units=units)

    @property
    def quantity(self) -> str:
        return "kept_error" if self.is_on_kept else KINDS[self.covers].quantity

    def refusal(self, problem: Problem, student: Student | None = None) -> str | None:
        """Why it does not hold for this problem and the student that it bounds, if so."""
        if problem.machine.name not in self.machines:
            return f"{self.name} is not offered for the {problem.machine.name} machine."
        unmet = self.supports.unmet(problem, student)
        return f"{self.name} holds only {joined(unmet)}." if unmet else None

    def describe(self, vc_ratio: float) -> str:
        dimension = "N" if vc_ratio == 1 else f"{vc_ratio:.6g} N"
        growth = "the Mitchison-Durbin count" if self.units > 1 else f"VC dimension {dimension}"
        return self.description.format(dimension=dimension, growth=growth)

    def value(self, alpha: float, vc_ratio: float) -> float:
        """At alpha examples per weight; at 0, the limit."""
        assert self.formula
        value = self.formula(max(alpha, 1e-300), vc_ratio)
        return value if value < 1e100 else math.inf

    def test_error_bound(self, alpha: float, train_error: float, nonzero_share: float) -> float:
        """A sparse student's training error, plus the bound on the gap of planes that sparse."""
        return train_error + self.value(alpha, nonzero_share)

    def exceeded_from(self, curve: Callable[[float], float], low: float, high: float) -> float:
        """The alpha between ``low`` and ``high`` at which a perceptron's curve crosses it."""
        return _crossing(lambda alpha: curve(alpha) / self.value(alpha, 1), low, high)

    def vacuous_until(self, vc_ratio: float) -> float:
        """The alpha per weight above which it is below 1."""
        if math.isinf(self.value(1, vc_ratio)) or math.isinf(self.units):
            return math.inf
        if self.value(1e-3 * vc_ratio, vc_ratio) <= 1:
            return 0.0
        return _crossing(lambda a: self.value(a, vc_ratio), 1e-3 * vc_ratio, 1e6 * vc_ratio)

    def at_size(self, examples: int, weights: int, vc_ratio: float, delta: float) -> float | None:
        """Its ``theorem`` for a student with no training error; None where that does not apply."""
        theorem = next(each for each in THEOREMS if each.name == self.theorem)
        growth = Growth("sauer", max(1, math.ceil(round(vc_ratio * weights, 12))))
        if self.units > 1:
            growth = Growth("sauer", math.ceil(weights / self.units), int(self.units))
        premises = Premises("growth", math.log(delta), growth=growth)
        if not theorem.applies(premises, examples):
            return None
        return theorem.limits(premises, examples, 0).upper


def own_vc_ratio(machine: Machine) -> float:
    """The best proven upper bound on the machine's VC dimension per weight."""
    return large_n.mitchison_durbin(machine.units) if machine.units > 1 else 1.0


def _crossing(ratio: Callable[[float], float], low: float, high: float) -> float:
    """The alpha between ``low`` and ``high`` at which ``ratio`` is 1."""
    ends = math.log(low), math.log(high)
    return math.exp(root(lambda t: ratio(math.exp(t)) - 1, *ends, xtol=1e-14))


_PERCEPTRONS, _ISING = ("spherical", "ising"), ("ising",)
_EVERY_MACHINE = (*_PERCEPTRONS, "parity", "committee")
_ALWAYS = Support("any", EVERY_FAMILY, teachers=EVERY_TEACHER)
_LEARNABLE = Support(teachers=("ising",))


def _from_own_prior(problem: Problem, _: Student | None) -> str | None:
    is_own = problem.teacher.family == problem.machine.teachers[0]
    return None if is_own else "for a teacher drawn as the students are"


def _is_finite(problem: Problem, _: Student | None) -> str | None:
    return "for finitely many hidden units" if math.isinf(problem.machine.units) else None


def _has_student(_: Problem, student: Student | None) -> str | None:
    return None if student else "beside its `student`"


def _has_selection(problem: Problem, _: Student | None) -> str | None:
    return None if problem.keeps_a_share else "with a `selection`"


def _has_sparse_teacher(problem: Problem, _: Student | None) -> str | None:
    return None if problem.teacher.name == "sparse" else "with the `teacher` sparse"


_FINITE_TREE = Support(patterns=("isotropic",), condition=_is_finite)
_SPARSE = replace(_ALWAYS, condition=_has_sparse_teacher)

_KINDS = (
    BoundKind(
        "vc-bound",
        "VC bound",
        "worst",
        "Parrondo-Van den Broeck",
        "the VC bound on any student's gap, for {growth} (Engel & Fink, eq 9)",
        large_n.vc_gap,
        of_tree=trees.vc_gap,
        machines=_EVERY_MACHINE,
        supports=_ALWAYS,
        references=("parrondo1993", "engel1993"),
        theorem="parrondo-van-den-broeck",
    ),
    BoundKind(
        "vc-bound-half",
        "VC bound for dimension N/2",
        "worst",
        "Parrondo-Van den Broeck, with a conjectured dimension",
        "the VC bound for dimension N/2 (eq 50), a value that later work finds too small",
        lambda alpha, _: large_n.vc_gap(alpha, 0.5),
        machines=_ISING,
        supports=_ALWAYS,
        rigour="conjecture",
        references=("engel1993",),
    ),
    BoundKind(
        "counting-bound",
        "counting bound",
        "worst",
        "Hoeffding",
        "the bound on any student's gap from counting all 2^N students",
        lambda alpha, _: large_n.counting_gap(alpha),
        machines=_ISING,
        supports=_ALWAYS,
        references=("engel1993",),
    ),
    BoundKind(
        "entropy-bound",
        "entropy bound",
        "worst",
        "first moment",
        "the bound on any student's gap from counting the students at each error",
        lambda alpha, _: large_n.entropy_gap(alpha),
        machines=_ISING,
        supports=_LEARNABLE,
        references=("haussler1996",),
    ),
    BoundKind(
        "rademacher-bound",
        "Rademacher bound",
        "worst",
        "replica",
        "the Rademacher complexity, which bounds any student's gap; a replica value",
        None,
        machines=_PERCEPTRONS,
        supports=_ALWAYS,
        rigour="replica",
        references=("abbaras2020",),
    ),
    BoundKind(
        "vc-bound-consistent",
        "VC bound, consistent students",
        "worst-consistent",
        "Engel-Fink",
        "the VC bound on the error of any student with no training error (eq 39)",
        large_n.vc_consistent_error,
        of_tree=trees.vc_consistent_error,
        machines=_EVERY_MACHINE,
        supports=_ALWAYS,
        references=("engel1993",),
        theorem="engel-fink",
    ),
    BoundKind(
        "entropy-bound-consistent",
        "entropy bound, consistent students",
        "worst-consistent",
        "first moment",
        "the bound on a consistent student's error from counting the students at each error",
        lambda alpha, _: large_n.entropy_consistent_error(alpha),
        machines=_ISING,
        supports=_LEARNABLE,
        references=("haussler1996",),
        jump=large_n.entropy_transition,
    ),
    BoundKind(
        "counting-bound-consistent",
        "counting bound",
        "worst-consistent",
        "counting",
        "the bound on a consistent student's error from counting the vertices of the version space",
        None,
        of_tree=trees.counting_error,
        machines=("parity",),
        supports=_FINITE_TREE,
        references=("mitchison1989",),
    ),
    BoundKind(
        "first-moment-bound-consistent",
        "first-moment bound (unproved)",
        "worst-consistent",
        "first moment",
        "the first-moment bound on a consistent student's error; it needs no replicas, but its "
        "proof is only sketched",
        None,
        of_tree=trees.first_moment_error,
        machines=("parity",),
        supports=_FINITE_TREE,
        rigour="conjecture",
        references=("opper1994",),
    ),
    BoundKind(
        "gibbs-bound",
        "bound on the typical student",
        "gibbs",
        "Haussler-Kearns-Schapire",
        "the bound 2 d_VC/p on the mean error of gibbs, for d_VC = {dimension} (Opper, eq 1)",
        large_n.gibbs_error,
        machines=_EVERY_MACHINE,
        supports=Support(teachers=EVERY_TEACHER, condition=_from_own_prior),
        references=("haussler1994", "opper1994"),
    ),
    BoundKind(
        "gibbs-bound-floor",
        "least that this bound could be",
        "gibbs",
        "1RSB",
        "not a bound: the least that gibbs-bound could be, as d_VC is at least half the capacity",
        None,
        machines=("parity",),
        supports=Support(),
        rigour="replica",
        references=("opper1994",),
    ),
    BoundKind(
        "vc-bound-kept",
        "VC bound, consistent students",
        "worst-consistent",
        "Engel-Fink",
        "vc-bound-consistent, which under a selection holds only on examples like the kept ones",
        large_n.vc_consistent_error,
        machines=("spherical",),
        supports=replace(_ALWAYS, selections="any", condition=_has_selection),
        references=("engel1993",),
        theorem="engel-fink",
        is_on_kept=True,
    ),
    BoundKind(
        "vc-bound-sparse",
        "VC bound, sparse planes",
        "worst",
        "Parrondo-Van den Broeck",
        "the VC bound on the gap of any plane that is as sparse as the teacher",
        large_n.sparse_gap,
        machines=("spherical",),
        supports=_SPARSE,
        references=("parrondo1993", "cover1965"),
        as_sparse_as="teacher",
    ),
    BoundKind(
        "vc-bound-sparse-consistent",
        "VC bound, sparse consistent planes",
        "worst-consistent",
        "Engel-Fink",
        "the VC bound on the error of any plane as sparse as the teacher, with no training error",
        large_n.sparse_consistent_error,
        machines=("spherical",),
        supports=_SPARSE,
        references=("engel1993", "cover1965"),
        as_sparse_as="teacher",
    ),
    *(
        BoundKind(
            f"l1-{loss}-bound",
            f"VC bound for l1-{loss}",
            f"l1-{loss}",
            "Parrondo-Van den Broeck",
            f"the training error of l1-{loss} plus the VC bound on the gap of planes with its "
            "share of nonzero weights; both are replica values",
            large_n.sparse_gap,
            machines=("spherical",),
            supports=replace(_ALWAYS, condition=_has_student),
            rigour="replica",
            references=("parrondo1993", "cover1965"),
            as_sparse_as="student",
        )
        for loss in L1_LOSSES
    ),
)
BOUNDS = {kind.name: kind for kind in _KINDS}
