"""Which function solves what, for the spherical perceptron."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from versionspace.model.patterns import Family
from versionspace.model.routes import ANY_PROBLEM, EVERY_FAMILY, UNSTRUCTURED, Support
from versionspace.model.students import LOSSES
from versionspace.numerics.arrays import Floats
from versionspace.theory import annealed, rademacher
from versionspace.theory.records import (
    BoundRoute,
    Curve,
    CurveRoute,
    LandmarkRoute,
    ProfileRoute,
    Request,
    Rigour,
    TheoryRoute,
)
from versionspace.theory.spherical import (
    bayes,
    extremes,
    penalized,
    rules,
    selected_routes,
    thermal,
    thermal_gibbs,
    typical_landmarks,
    worst_landmarks,
)

_curve = partial(
    CurveRoute,
    "spherical",
    columns=("penalty",),
    order_parameters=(
        *("q", "q0", "c", "x", "y", "margin", "at_ratio"),
        *("support_share", "intercept", "error_positive", "error_negative"),
    ),
)
_profile = partial(
    ProfileRoute,
    "spherical",
    options=("rsb",),
    references=("engel1993",),
    order_parameters=("q", "q0", "q1", "m", "c", "x", "y", "at_ratio"),
)

# The extreme students.

_WHITENED = Support("any", ("isotropic", "covariance"))
_ONLY_GAUSSIAN = (
    "The theory needs the field of every student to be Gaussian: on binary patterns or random "
    "features a search finds students for which it is not. For partly visible inputs and "
    "clusters the extremes have not been derived."
)


def _spherical_extreme(name: str, solve: Callable[[Request, Floats], Curve]) -> CurveRoute:
    return _curve(
        name,
        solve,
        supports=_WHITENED,
        options=("rsb",),
        references=("engel1993",),
        reason=_ONLY_GAUSSIAN,
    )


_EXTREME_CURVES = (
    _spherical_extreme("worst", extremes.worst),
    _spherical_extreme("worst-consistent", extremes.worst_consistent),
    _spherical_extreme("least-error", extremes.least_error),
)
_GROUND_STATE = _profile(
    "ground-state", extremes.profile, supports=_WHITENED, reason=_ONLY_GAUSSIAN
)
_RADEMACHER = BoundRoute(
    "spherical",
    "rademacher-bound",
    partial(rademacher.complexity, extremes.profile),
    supports=Support("any", ("isotropic", "covariance", "partial")),
    options=("rsb",),
)
_EXTREME_LANDMARKS = (
    LandmarkRoute(
        "spherical",
        "worst case",
        worst_landmarks.landmarks,
        main=("worst-gap-limit", "worst-consistent-limit"),
        supports=Support("any", _WHITENED.patterns, temperature="any"),
        references=("engel1993",),
    ),
)

# The rules and typical students. The routes of one share a solver, and differ in what is proved.

_GAUSSIAN: tuple[Family, ...] = ("isotropic", "covariance", "partial")
_TEACHERS: tuple[Family, ...] = tuple(each for each in EVERY_FAMILY if each != "clusters")

Case = tuple[Support, Rigour, tuple[str, ...]]

# Other inputs than Gaussian ones are proved to act alike only for smooth losses and activations.
_FEATURES: Case = (Support("any", ("random-features",)), "replica", ("gerace2020", "hu2023"))
_CLUSTERS: Case = (Support("flips", ("clusters",)), "replica", ("mignacco2020",))
_BINARY: Case = (Support("any", ("binary",)), "replica", ("aubin2020",))
_CONVEX: list[Case] = [
    (Support("any", ("isotropic",)), "proved", ("aubin2020", "loureiro2021")),
    (Support("any", _GAUSSIAN), "proved", ("loureiro2021",)),
    (Support("clean", ("clusters",)), "proved", ("mignacco2020", "loureiro2021mixtures")),
    _BINARY,
    _FEATURES,
    _CLUSTERS,
]
_WIDEST: list[Case] = [
    (Support("any", _GAUSSIAN), "proved", ("gardner1988", "montanari2019")),
    _BINARY,
    _FEATURES,
    _CLUSTERS,
]
_BAYES_OPTIMAL = ("opper1994", "barbier2019")


def _rule_routes(
    student: str, solve: Callable[[rules.Jobs], Sequence[Curve]], *cases: Case, reason: str = ""
) -> Iterator[CurveRoute]:
    for supports, rigour, references in cases:
        yield _curve(
            student,
            lambda request, alphas: solve([(request, alphas)])[0],
            solve,
            supports=supports,
            rigour=rigour,
            references=references,
            reason=reason,
        )


_RULE_CURVES = (
    *_rule_routes(
        "gibbs",
        rules.gibbs,
        (Support(), "proved", _BAYES_OPTIMAL),  # with clean labels it is a draw from the posterior
        (Support("any", EVERY_FAMILY), "replica", ("gardner1988", "gyorgyitishby1990")),
        reason="At a temperature, the theory lacks structured patterns.",
    ),
    *_rule_routes(
        "bayes",
        bayes.bayes_on_clusters,
        (Support("clean", ("clusters",)), "proved", ("mignacco2020",)),
        reason="With flipped labels, the theory lacks the posterior of the clusters' centres. "
        "Try logistic with `penalty` best.",
    ),
    *_rule_routes(
        "bayes",
        bayes.bayes,
        (Support("any", uses_prior=True), "proved", _BAYES_OPTIMAL),
        (Support("any", _TEACHERS, uses_prior=True), "replica", ("barbier2019", "clarte2023")),
    ),
    *_rule_routes("hebb", rules.hebb, (Support("any", EVERY_FAMILY), "exact", ("vallet1989",))),
    *_rule_routes("pseudoinverse", rules.pseudoinverse, *_CONVEX),
    *_rule_routes("max-margin", rules.max_margin, *_WIDEST),
    *(
        route
        for loss in (*LOSSES, "penalized")
        for route in _rule_routes(loss, penalized.penalized, *_CONVEX)
    ),
)

_landmarks = partial(LandmarkRoute, "spherical", supports=Support("any", EVERY_FAMILY, "any"))

_RULE_CAPACITY = (
    _landmarks(
        "capacity",
        typical_landmarks.capacity,
        supports=replace(ANY_PROBLEM, temperature="any"),
        options=("margin",),
        references=("cover1965", "gardner1988"),
        is_promised=True,
    ),
)
_RULE_LANDMARKS = (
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
    ),
    _landmarks("error floor", typical_landmarks.error_floor, rigour="exact"),
    _landmarks(
        "collapse of the hinge",
        typical_landmarks.collapse,
        references=("mignacco2020",),
    ),
    _landmarks(
        "jumps of bayes",
        typical_landmarks.bayes_jumps,
        supports=Support("any", _TEACHERS, "any", uses_prior=True),
        references=("barbier2019",),
    ),
    _landmarks(
        "limits of the rules",
        typical_landmarks.limits,
        main=("gibbs-limit", "bayes-limit", "max-margin-limit"),
        supports=Support("flips", UNSTRUCTURED, "any", uses_prior=True),
        references=("opper1994",),
    ),
)

# At a temperature.

_ANY = Support("any", temperature="any")
_HEATED = ("gyorgyitishby1990", "seung1992")
_ONLY_ISOTROPIC = "The theory at a temperature lacks structured patterns."

_heated = partial(LandmarkRoute, "spherical", supports=_ANY, references=_HEATED)

_THERMAL = (
    _curve(
        "gibbs",
        thermal_gibbs.gibbs,
        supports=_ANY,
        options=("rsb",),
        references=_HEATED,
        reason=_ONLY_ISOTROPIC,
    ),
    _curve(
        "annealed",
        annealed.curve,
        supports=_ANY,
        rigour="approximation",
        references=("seung1992",),
        reason=_ONLY_ISOTROPIC,
    ),
    _profile(
        "thermal", thermal.profile, supports=Support("any", ("isotropic",)), reason=_ONLY_ISOTROPIC
    ),
    _heated("jumps at a temperature", thermal_gibbs.transitions, is_boundary=True),
    _heated("stability at a temperature", thermal_gibbs.instability),
    _heated(
        "annealed jumps",
        annealed.landmarks,
        main=(),
        rigour="approximation",
        references=("seung1992",),
    ),
)

ROUTES: tuple[TheoryRoute, ...] = (
    *selected_routes.CURVES,
    *_EXTREME_CURVES,
    _GROUND_STATE,
    _RADEMACHER,
    *_RULE_CURVES,
    *_RULE_CAPACITY,
    *_EXTREME_LANDMARKS,
    *selected_routes.LANDMARKS,
    *_RULE_LANDMARKS,
    *_THERMAL,
)
