"""Which function solves what, for the Ising perceptron."""

from functools import partial

from versionspace.model.routes import Support
from versionspace.theory import annealed, rademacher
from versionspace.theory.ising import extremes, landmarks, profiles, students
from versionspace.theory.records import (
    BoundRoute,
    CurveRoute,
    LandmarkRoute,
    ProfileRoute,
    TheoryRoute,
)

_ANY = Support("any", temperature="any")
_CLEAN = Support(temperature="any")
_FLIPS = Support("flips", temperature="any")
_POSTERIOR = Support("flips", temperature="any", teachers=("ising",))

_FROZEN = ("engel1993", "krauth1989")
_TYPICAL = ("gyorgyi1990", "seung1992", "krauth1989")
_PROVED = ("gyorgyi1990", "barbier2019")

_ONLY_CLEAN = (
    "The Ising theory at a chosen or extreme overlap lacks other labels and structured patterns; "
    "`simulate` takes flips and random. Random labels are the clean `profile` at overlap 0."
)
_ONLY_FLIPS = (
    "The Ising theory lacks structured patterns, and labels for which the teacher is no longer a "
    "state of its own. The student annealed takes any channel."
)
_ONLY_POSTERIOR = (
    "The Ising theory lacks the posterior for other channels and patterns. That of a spherical "
    "teacher is bayes of the spherical machine."
)

_ORDER = ("q", "beta_g", "at_ratio")

_curve = partial(CurveRoute, "ising", order_parameters=_ORDER)
_extreme = partial(_curve, references=_FROZEN, reason=_ONLY_CLEAN)
_typical = partial(_curve, supports=_FLIPS, references=_TYPICAL, reason=_ONLY_FLIPS)
_posterior = partial(
    _curve, supports=_POSTERIOR, rigour="proved", references=_PROVED, reason=_ONLY_POSTERIOR
)
_profile = partial(ProfileRoute, "ising", order_parameters=_ORDER, reason=_ONLY_CLEAN)
_landmarks = partial(LandmarkRoute, "ising")

ROUTES: tuple[TheoryRoute, ...] = (
    _extreme("worst", extremes.worst),
    _extreme("worst-consistent", extremes.worst_consistent),
    _extreme("best-consistent", extremes.best_consistent),
    _typical("gibbs", students.gibbs, options=("branch",)),
    _typical("least-error", students.least_error),
    _posterior("bayes", students.bayes, options=("branch",)),
    _posterior("amp", students.amp),
    _curve(
        "annealed",
        annealed.curve,
        supports=_ANY,
        rigour="approximation",
        references=("seung1992",),
        reason="The theory at a temperature lacks structured patterns.",
    ),
    _profile("ground-state", profiles.ground_state, references=_FROZEN),
    _profile("thermal", profiles.thermal, options=("rsb",), references=("engel1993",)),
    BoundRoute(
        "ising",
        "rademacher-bound",
        partial(rademacher.complexity, profiles.ground_state),
        supports=Support("any"),
    ),
    _landmarks(
        "transition",
        landmarks.transitions,
        main=("transition", "transition-error", "spinodal"),
        supports=_FLIPS,
        references=_TYPICAL,
        reason=_ONLY_FLIPS,
        is_promised=True,
        is_boundary=True,
    ),
    _landmarks(
        "capacity", landmarks.storage, main=("capacity",), supports=_ANY, references=("krauth1989",)
    ),
    _landmarks(
        "largest overlap", landmarks.reach, main=("least-error",), supports=_FLIPS, rigour="exact"
    ),
    _landmarks(
        "worst case",
        landmarks.worst_limits,
        main=("worst-gap-limit",),
        supports=_CLEAN,
        references=_FROZEN,
    ),
    _landmarks(
        "hard phase", landmarks.hard_phase, supports=_POSTERIOR, rigour="proved", references=_PROVED
    ),
    _landmarks(
        "annealed jumps",
        annealed.landmarks,
        main=(),
        supports=_ANY,
        rigour="approximation",
        references=("seung1992",),
    ),
)
