"""Which function solves what, for the spherical perceptron.

Of a subject's routes the first that supports the problem is taken. So those for chosen examples and
sparse teachers come first, and take only what the others cannot.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from versionspace.model.patterns import Family
from versionspace.model.problem import Problem
from versionspace.model.routes import (
    ANY_PROBLEM,
    EVERY_FAMILY,
    KNOWN_PRIOR,
    SPARSE_OR_CHOSEN,
    UNSTRUCTURED,
    Support,
    has_penalty,
)
from versionspace.model.students import L1_LOSSES, LOSSES, ONLINE_RULES, Student
from versionspace.theory import annealed, rademacher
from versionspace.theory.records import (
    BoundRoute,
    Curve,
    CurveRoute,
    LandmarkRoute,
    ProfileRoute,
    Rigour,
    TheoryRoute,
)
from versionspace.theory.spherical import (
    bayes,
    extremes,
    l1_rules,
    online,
    penalized,
    posterior,
    rules,
    selected_landmarks,
    selected_rules,
    thermal,
    thermal_gibbs,
    typical_landmarks,
    worst_landmarks,
)

# What the routes support, and why no more.

_LEAST_KEEP = 1e-3  # the weight of a thinner band is a difference that has lost its digits


def _has_selection(problem: Problem, student: Student | None) -> str | None:
    return _is_resolved(problem, student) if problem.keeps_a_share else "with a `selection`"


def _is_resolved(problem: Problem, student: Student | None) -> str | None:
    if problem.selection and problem.selection.keep < _LEAST_KEEP:
        return f"for a share of at least {_LEAST_KEEP:g}"
    return has_penalty(problem, student)


def _has_a_useful_probe(problem: Problem, student: Student | None) -> str | None:
    is_blind = problem.selection and problem.selection.angle == 90
    return "with a probe below 90 degrees" if is_blind else _has_selection(problem, None)


_GAUSSIAN: tuple[Family, ...] = ("isotropic", "covariance", "partial")
_TEACHERS: tuple[Family, ...] = tuple(each for each in EVERY_FAMILY if each != "clusters")

_CHOSEN = Support("any", ("isotropic",), selections="any", condition=_has_selection)
_AMP = replace(KNOWN_PRIOR, condition=_is_resolved)
_SPARSE = replace(SPARSE_OR_CHOSEN, selections="none")
_WHITENED = Support("any", ("isotropic", "covariance"))
_HEATED = Support("any", temperature="any")

_SIMULATE = "`simulate` takes other problems."
_ONLY_ISOTROPIC = "The theory at a temperature lacks structured patterns."
_NO_POSTERIOR = (
    "The posterior needs a known prior and independent inputs. A known probe at an angle gives the "
    "teacher away, and the theory of a hidden one has not been derived."
)
_ONLY_GAUSSIAN = (
    "The theory needs the field of every student to be Gaussian: on binary patterns or random "
    "features a search finds students for which it is not. For partly visible inputs and "
    "clusters the extremes have not been derived."
)

# What is proved of a rule, and where. Other inputs than Gaussian ones are proved to act alike only
# for smooth losses and activations.

Case = tuple[Support, Rigour, tuple[str, ...]]

_NOT_PROVED: list[Case] = [
    (Support("any", ("binary",)), "replica", ("aubin2020",)),
    (Support("any", ("random-features",)), "replica", ("gerace2020", "hu2023")),
    (Support("flips", ("clusters",)), "replica", ("mignacco2020",)),
]
_CONVEX: list[Case] = [
    (Support("any", ("isotropic",)), "proved", ("aubin2020", "loureiro2021")),
    (Support("any", _GAUSSIAN), "proved", ("loureiro2021",)),
    (Support("clean", ("clusters",)), "proved", ("mignacco2020", "loureiro2021mixtures")),
    *_NOT_PROVED,
]
_WIDEST: Case = (Support("any", _GAUSSIAN), "proved", ("gardner1988", "montanari2019"))
_BAYES_OPTIMAL = ("opper1994", "barbier2019")
_THERMAL = ("gyorgyitishby1990", "seung1992")
_ONLINE = {"optimal": ("kinouchi1992", "opper1996"), "perceptron": ("biehl1994", "barkai1994")}

# The curves.

_L2_LOSSES = (*LOSSES, "penalized")
_ORDER = ("q", "q0", "c", "x", "y", "margin", "at_ratio", "support_share")
_CLASSES = ("intercept", "error_positive", "error_negative")
_RATES = ("true_positive_rate", "false_positive_rate")

_curve = partial(CurveRoute, "spherical", reason=_SIMULATE)
_chosen = partial(
    _curve, supports=_CHOSEN, references=("sorscher2022",), columns=("penalty", "kept_error")
)
_posterior = partial(_curve, references=("barbier2019",), columns=_RATES, reason=_NO_POSTERIOR)
_l1 = partial(_curve, references=("salehi2019",), order_parameters=("nonzero_share",))
_plain = partial(_curve, columns=("penalty",), order_parameters=(*_ORDER, *_CLASSES))
_extreme = partial(
    _plain, supports=_WHITENED, options=("rsb",), references=("engel1993",), reason=_ONLY_GAUSSIAN
)
_heated = partial(_plain, supports=_HEATED, reason=_ONLY_ISOTROPIC)


def _rule(
    student: str, solve: Callable[[rules.Jobs], Sequence[Curve]], *cases: Case, reason: str = ""
) -> Iterator[CurveRoute]:
    """The routes of one solver, which differ in what is proved."""
    for supports, rigour, references in cases:
        yield _plain(
            student,
            lambda request, alphas: solve([(request, alphas)])[0],
            solve,
            supports=supports,
            rigour=rigour,
            references=references,
            reason=reason,
        )


_CURVES = (
    _chosen("hebb", selected_rules.hebb, rigour="exact"),
    _chosen("pseudoinverse", selected_rules.pseudoinverse),
    _chosen("max-margin", selected_rules.max_margin),
    _chosen("gibbs", selected_rules.gibbs),
    *(_chosen(loss, selected_rules.penalized) for loss in _L2_LOSSES),
    _chosen(
        "worst-consistent",
        selected_rules.worst_consistent,
        supports=replace(_CHOSEN, channels="clean", selections="aligned"),
        options=("rsb",),
        references=("engel1993",),
    ),
    _posterior("bayes", posterior.bayes, supports=replace(_AMP, condition=_has_selection)),
    _posterior("bayes", posterior.bayes, supports=_SPARSE, rigour="proved"),
    _posterior("amp", posterior.amp, supports=_AMP),
    *(
        _l1(f"l1-{loss}", l1_rules.l1_penalized, supports=replace(_AMP, selections="any"))
        for loss in L1_LOSSES
    ),
    *(
        _curve(
            f"online-{rule}",
            online.optimal_rule if rule == "optimal" else online.gradient_rule,
            supports=Support("any", teachers=KNOWN_PRIOR.teachers),
            rigour="exact",
            references=_ONLINE.get(rule, ("biehl1994",)),
            order_parameters=("norm",),
        )
        for rule in ONLINE_RULES
    ),
    _extreme("worst", extremes.worst),
    _extreme("worst-consistent", extremes.worst_consistent),
    _extreme("least-error", extremes.least_error),
    *_rule(
        "gibbs",
        rules.gibbs,
        (Support(), "proved", _BAYES_OPTIMAL),  # with clean labels it is a draw from the posterior
        (Support("any", EVERY_FAMILY), "replica", ("gardner1988", "gyorgyitishby1990")),
        reason="At a temperature, the theory lacks structured patterns.",
    ),
    *_rule(
        "bayes",
        bayes.bayes_on_clusters,
        (Support("clean", ("clusters",)), "proved", ("mignacco2020",)),
        reason="With flipped labels, the theory lacks the posterior of the clusters' centres. "
        "Try logistic with `penalty` best.",
    ),
    *_rule(
        "bayes",
        bayes.bayes,
        (Support("any", uses_prior=True), "proved", _BAYES_OPTIMAL),
        (Support("any", _TEACHERS, uses_prior=True), "replica", ("barbier2019", "clarte2023")),
    ),
    *_rule("hebb", rules.hebb, (Support("any", EVERY_FAMILY), "exact", ("vallet1989",))),
    *_rule("pseudoinverse", rules.pseudoinverse, *_CONVEX),
    *_rule("max-margin", rules.max_margin, _WIDEST, *_NOT_PROVED),
    *chain.from_iterable(_rule(loss, penalized.penalized, *_CONVEX) for loss in _L2_LOSSES),
    _heated("gibbs", thermal_gibbs.gibbs, options=("rsb",), references=_THERMAL),
    _heated("annealed", annealed.curve, rigour="approximation", references=("seung1992",)),
)

# The landmarks, in the order of their rows.

_landmarks = partial(LandmarkRoute, "spherical", supports=Support("any", EVERY_FAMILY, "any"))
_of_chosen = partial(_landmarks, references=("sorscher2022",))
_of_heated = partial(_landmarks, supports=_HEATED, references=_THERMAL)
_limits = partial(
    _of_chosen, "limits of the rules", main=("gibbs-limit", "bayes-limit", "max-margin-limit")
)

_LANDMARKS = (
    _landmarks(
        "capacity",
        typical_landmarks.capacity,
        supports=replace(ANY_PROBLEM, temperature="any"),
        options=("margin",),
        references=("cover1965", "gardner1988"),
        is_promised=True,
    ),
    _landmarks(
        "worst case",
        worst_landmarks.landmarks,
        main=("worst-gap-limit", "worst-consistent-limit"),
        supports=replace(_WHITENED, temperature="any"),
        references=("engel1993",),
    ),
    _of_chosen(
        "separability",
        selected_landmarks.separability,
        supports=replace(_CHOSEN, temperature="any"),
        is_promised=True,
        is_boundary=True,
    ),
    _of_chosen(
        "overtaking",
        selected_landmarks.overtaking,
        supports=replace(_CHOSEN, channels="clean", condition=_has_a_useful_probe),
    ),
    _landmarks("hard phase", posterior.hard_phase, supports=_AMP, references=("barbier2019",)),
    _limits(
        selected_landmarks.limits, supports=replace(_SPARSE, channels="clean", selections="any")
    ),
    _limits(selected_landmarks.limits, supports=replace(_SPARSE, channels="flips")),
    _landmarks(
        "limit of one pass",
        selected_landmarks.online_limit,
        supports=Support("flips"),
        main=(),
        rigour="exact",
        references=_ONLINE["optimal"],
    ),
    _landmarks(
        "separability",
        typical_landmarks.separability,
        supports=Support("any", _GAUSSIAN, "any"),
        rigour="proved",
        references=("cover1965", "candes2020", "montanari2019"),
        is_promised=True,
        is_boundary=True,
    ),
    _landmarks(
        "separability", typical_landmarks.separability, references=("candes2020", "mignacco2020")
    ),
    _landmarks(
        "separability with an intercept",
        typical_landmarks.separability_with_intercept,
        supports=Support("any", _TEACHERS, "any"),
        references=("candes2020",),
        is_boundary=True,
    ),
    _landmarks("error floor", typical_landmarks.error_floor, rigour="exact"),
    _landmarks("collapse of the hinge", typical_landmarks.collapse, references=("mignacco2020",)),
    _landmarks(
        "jumps of bayes",
        typical_landmarks.bayes_jumps,
        supports=Support("any", _TEACHERS, "any", uses_prior=True),
        references=("barbier2019",),
    ),
    _limits(
        typical_landmarks.limits,
        supports=Support("flips", UNSTRUCTURED, "any", uses_prior=True),
        references=("opper1994",),
    ),
    _of_heated("jumps at a temperature", thermal_gibbs.transitions, is_boundary=True),
    _of_heated("stability at a temperature", thermal_gibbs.instability),
    _of_heated(
        "annealed jumps",
        annealed.landmarks,
        main=(),
        rigour="approximation",
        references=("seung1992",),
    ),
)

_profile = partial(
    ProfileRoute,
    "spherical",
    options=("rsb",),
    references=("engel1993",),
    order_parameters=("q", "q0", "q1", "m", "c", "x", "y", "at_ratio"),
)

ROUTES: tuple[TheoryRoute, ...] = (
    *_CURVES,
    *_LANDMARKS,
    _profile("ground-state", extremes.profile, supports=_WHITENED, reason=_ONLY_GAUSSIAN),
    _profile(
        "thermal", thermal.profile, supports=Support("any", ("isotropic",)), reason=_ONLY_ISOTROPIC
    ),
    BoundRoute(
        "spherical",
        "rademacher-bound",
        partial(rademacher.complexity, extremes.profile),
        supports=Support("any", _GAUSSIAN),
        options=("rsb",),
    ),
)
