"""Which function solves what, for the parity and committee machines."""

from dataclasses import replace
from functools import partial

from versionspace.model.routes import Support
from versionspace.numerics.arrays import Floats
from versionspace.theory.records import (
    BoundRoute,
    CurveRoute,
    LandmarkRoute,
    Point,
    ProfileRoute,
    Request,
    TheoryRoute,
)
from versionspace.theory.trees import committee, landmarks, parity
from versionspace.theory.trees.worst import students

_OPPER = ("opper1994",)
_SCHWARZE = ("opper1994", "schwarze1992")
_ONLY_PAPER = "The theory of the trees lacks noise, a temperature and structured patterns."

_parity = partial(
    CurveRoute,
    "parity",
    options=("branch",),
    order_parameters=("q", "unit_error", "lam"),
    references=_OPPER,
    reason=_ONLY_PAPER,
)
_committee = partial(
    CurveRoute,
    "committee",
    order_parameters=("q", "unit_error"),
    references=_SCHWARZE,
    reason=_ONLY_PAPER,
)
_profile = partial(ProfileRoute, references=_OPPER, reason=_ONLY_PAPER)
_landmarks = partial(LandmarkRoute, references=_OPPER, reason=_ONLY_PAPER)

_ANY_LABELS = Support("any", temperature="any")
_GAUSSIAN = Support(patterns=("isotropic",))
_worst = partial(
    CurveRoute,
    supports=_GAUSSIAN,
    options=("rsb",),
    order_parameters=students.ORDER_PARAMETERS,
    references=("engel1993", "opper1994"),
    reason="Nothing else has been derived, and on binary patterns a student's field need not be "
    "Gaussian.",
)
_worst_committee = partial(
    _worst,
    "committee",
    supports=replace(_GAUSSIAN, condition=students.unmet_size),
    reason="Noise, other patterns and an infinite committee have not been derived.",
)
_capacity = partial(_landmarks, main=("capacity",), options=("rsb",))
_worst_limits = partial(
    _landmarks,
    main=("worst-gap-limit", "worst-consistent-limit"),
    supports=_GAUSSIAN,
    options=("rsb",),
    references=("engel1993", "opper1994"),
)


def _gibbs_bound_floor(request: Request, alphas: Floats) -> list[Point]:
    """Opper 1994, eq 1, at the least VC dimension that the capacity allows: half of it."""
    capacity = students.capacity(request)
    if capacity.status != "ok":
        return [Point(capacity.status, note=capacity.description)] * len(alphas)
    return [Point(method=capacity.method, error=capacity.value / a) for a in alphas.tolist()]


ROUTES: tuple[TheoryRoute, ...] = (
    _parity("gibbs", parity.gibbs),
    _parity("bayes", parity.bayes),
    _worst("parity", "worst", students.worst),
    _worst("parity", "worst-consistent", students.worst_consistent),
    _profile("parity", "ground-state", parity.profile),
    BoundRoute("parity", "gibbs-bound-floor", _gibbs_bound_floor, options=("rsb",)),
    _landmarks(
        "parity",
        "transition",
        landmarks.parity_transitions,
        main=("transition", "transition-error", "spinodal"),
        is_promised=True,
        is_boundary=True,
    ),
    _capacity("parity", "capacity", landmarks.parity_storage, supports=_ANY_LABELS),
    _worst_limits("parity", "worst-limits", landmarks.worst_limits),
    _landmarks("parity", "limits", landmarks.parity_limits, main=("gibbs-limit", "bayes-limit")),
    _committee("gibbs", committee.gibbs),
    _committee("bayes", committee.bayes),
    _worst_committee("worst", students.worst),
    _worst_committee("worst-consistent", students.worst_consistent),
    _profile("committee", "ground-state", committee.profile),
    _capacity(
        "committee",
        "capacity",
        landmarks.storage,
        supports=_ANY_LABELS,
        references=_SCHWARZE,
        is_promised=True,
    ),
    _worst_limits("committee", "worst-limits", landmarks.worst_limits),
    _landmarks(
        "committee", "limits", landmarks.committee_limits, references=_SCHWARZE, is_promised=True
    ),
)
