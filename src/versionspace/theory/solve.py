"""The theory's entrance and exit: find the route, call it, and let no doubtful number out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from versionspace import progress
from versionspace.model.routes import R, Support, choose_route, routes_for
from versionspace.model.students import L1Penalized, Online, Penalized
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.theory.pointwise import alike, failed
from versionspace.theory.records import (
    ALPHA_RANGE,
    BoundRoute,
    Curve,
    CurveRoute,
    Landmark,
    LandmarkRoute,
    Point,
    ProfileRoute,
    Request,
)
from versionspace.theory.routes import BOUND_CURVES, CURVES, LANDMARKS, PROFILES

Job = tuple[Request, Sequence[float]]

_LIMIT_WITHOUT_EXAMPLES = Support("flips", temperature="any")


def curve_route(request: Request) -> CurveRoute | str:
    """The route that answers for the request's student, or why there is none."""
    student = request.student
    routes = routes_for(CURVES, request.machine.name, student.kind.name)
    return _chosen(routes, request, f"The theory of {student.label}")


def profile_route(request: Request) -> ProfileRoute | str:
    subject = "ground-state" if request.beta is None else "thermal"
    return _chosen(routes_for(PROFILES, request.machine.name, subject), request, "The profile")


def bound_route(request: Request, name: str) -> BoundRoute | str:
    return _chosen(routes_for(BOUND_CURVES, request.machine.name, name), request, name)


def landmark_routes(request: Request) -> dict[str, LandmarkRoute | str]:
    """By subject: its route, or for a promised one why there is none."""
    routes = [route for route in LANDMARKS if route.machine == request.machine.name]
    found = {}
    for subject in dict.fromkeys(route.subject for route in routes):
        rivals = routes_for(routes, request.machine.name, subject)
        route = _chosen(rivals, request, f"The {subject}")
        if rivals[0].is_promised or not isinstance(route, str):
            found[subject] = route
    return found


def point_at(request: Request, alpha: float) -> Point:
    """One alpha solved alone, so that the answer depends on no other. Out of range, it fails."""
    if not ALPHA_RANGE[0] <= alpha / request.problem.weights_per_unit <= ALPHA_RANGE[1]:
        return Point("failed")
    return curves([(request, [alpha])])[0].points[0]


def simulated_penalty(request: Request, alpha: float, dimension: int) -> float:
    """What the penalty "best" stands for in a simulation of that size; NaN if there is none."""
    from versionspace.theory.spherical import tuning

    problem = request.problem
    if isinstance(request.student, Penalized) and not problem.keeps_a_share:
        return tuning.penalty_to_simulate(request, alpha / problem.weights_per_unit, dimension)
    point = point_at(request, alpha)
    if point.status != "ok":
        return math.nan
    return max(point.order["penalty"], float(tuning.least_penalty(alpha)))


def curves(jobs: Sequence[Job]) -> list[Curve]:
    """For each request, one point for each of its alphas, in the order given."""
    found: dict[int, Curve] = {}
    by_route: defaultdict[CurveRoute, dict[int, Job]] = defaultdict(dict)
    for index, (request, alphas) in enumerate(jobs):
        route = curve_route(request)
        if isinstance(route, str):
            found[index] = Curve([Point("unsupported", note=route)] * len(alphas))
        else:
            by_route[route][index] = request, alphas

    for route, own in by_route.items():
        asked = [(request, _per_weight(request, alphas)) for request, alphas in own.values()]
        with progress.task(asked[0][0].student.label, sum(len(alphas) for _, alphas in asked)):
            solved = _solved(route, asked)
        for (index, job), each in zip(own.items(), solved, strict=True):
            found[index] = _as_asked(*job, each)
    return [found[index] for index in range(len(jobs))]


def curve(request: Request, alphas: Sequence[float]) -> Curve:
    return curves([(request, alphas)])[0]


def bound(request: Request, name: str, alphas: Sequence[float]) -> list[Point]:
    """A bound that takes replicas, at each alpha. Alpha 0 is taken as the least that is solved."""
    route = bound_route(request, name)
    if isinstance(route, str):
        return [Point("unsupported", note=route)] * len(alphas)
    per_weight = np.maximum(np.divide(alphas, request.problem.weights_per_unit), ALPHA_RANGE[0])
    distinct, places = np.unique(per_weight, return_inverse=True)
    with progress.task(name, len(distinct)):
        points = route.solve(request, distinct)
    return [points[place] for place in places]


def profile(request: Request, alpha: float, overlaps: Sequence[float]) -> list[Point]:
    route = profile_route(request)
    if isinstance(route, str):
        return [Point("unsupported", note=route)] * len(overlaps)
    distinct, places = np.unique(overlaps, return_inverse=True)
    try:
        points = route.solve(request, alpha / request.problem.weights_per_unit, distinct)
    except ArithmeticError as error:
        points = alike(failed(error), distinct)
    return [_trusted(request, points[place]) for place in places]


def log_weight(request: Request, point: Point) -> float:
    """Per weight, the logarithm of the Gibbs weight of all the students at a profile's overlap.

    The sphere's entropy takes those students as its unit, so their share of it is added.
    """
    own = -request.beta * point.free_energy if request.beta else point.entropy
    if request.machine.name != "spherical":
        return own
    return own + math.log1p(-(point.overlap**2)) / 2 if abs(point.overlap) < 1 else -math.inf


def landmarks(request: Request, *, boundaries_only: bool = False) -> Iterator[Landmark]:
    """For each subject, what its route finds. A promised one is never just left out."""
    boundaries = {
        r.subject for r in LANDMARKS if r.is_boundary and r.machine == request.machine.name
    }
    for subject, route in landmark_routes(request).items():
        if boundaries_only and subject not in boundaries:
            continue
        if isinstance(route, str):
            yield Landmark(subject, math.nan, None, route, "unsupported")
            continue
        try:
            found = route.solve(request)
        except ArithmeticError as error:
            found = [Landmark(subject, math.nan, None, f"No value was reached: {error}.")]
        for each in found:
            if each.status == "ok" and math.isnan(each.value):
                each = replace(each, status="failed")
            unit = request.problem.weights_per_unit if each.is_alpha else 1.0
            is_main = each.is_main and (route.main is None or each.name in route.main)
            yield replace(each, value=each.value * unit, is_main=is_main or each.status != "ok")


def _chosen(routes: Sequence[R], request: Request, subject: str) -> R | str:
    return choose_route(routes, request.problem, request.student, subject)


def _per_weight(request: Request, alphas: Sequence[float]) -> Floats:
    return np.asarray(np.divide(sorted(set(alphas) - {0}), request.problem.weights_per_unit))


def _solved(route: CurveRoute, jobs: Sequence[tuple[Request, Floats]]) -> Sequence[Curve]:
    """The route's curves. If what the points of one share is lost, they fail, and no others."""
    if route.solve_many and len(jobs) > 1:
        with suppress(ArithmeticError):  # then each alone, to tell whose it was
            return route.solve_many(jobs)
    found = []
    for request, alphas in jobs:
        try:
            found.append(route.solve(request, alphas))
        except ArithmeticError as error:
            found.append(Curve(alike(failed(error), alphas)))
    return found


def _as_asked(request: Request, alphas: Sequence[float], solved: Curve) -> Curve:
    points = dict(zip(sorted(set(alphas) - {0}), solved.points, strict=True))
    if 0 in alphas:
        points[0] = _without_examples(request)
    jumps = [
        replace(
            jump,
            alpha=jump.alpha * request.problem.weights_per_unit,
            before=_trusted(request, jump.before),
            after=_trusted(request, jump.after),
        )
        for jump in solved.jumps
    ]
    return Curve([_trusted(request, points[alpha]) for alpha in alphas], jumps)


def _without_examples(request: Request) -> Point:
    """The limit alpha -> 0: so few examples constrain nothing, and most students fit them all."""
    student = request.student
    if _LIMIT_WITHOUT_EXAMPLES.unmet(request.problem) or not student.kind.is_named:
        note = f"The limit of {student.label} at alpha 0 is not offered here. Use `alpha` 0.001."
        return Point("unsupported", note=note)
    overlap = student.kind.overlap_without_examples * request.machine.largest_overlap
    cost = math.exp(-1 / student.temperature) if student.temperature else 0.0
    fits = not isinstance(student, L1Penalized | Online)  # too few weights, or too short a step
    return Point(
        method="exact",
        stable=True,
        error=math.acos(overlap) / math.pi,
        train_error=cost / (1 + cost) if fits else math.nan,
        overlap=overlap,
        notes=(Note("The rows at alpha 0 give the limit of small alpha.", "detail"),),
    )


def _trusted(request: Request, point: Point) -> Point:
    """The one guard: a solved point has errors that are probabilities, and any other has none."""
    if point.status not in ("ok", "approximate"):
        return Point(point.status, point.method, branch=point.branch, note=point.note)
    noise = request.problem.channel.flip_rate
    if math.isnan(point.test_error) and noise is not None:
        point = replace(point, test_error=noise + (1 - 2 * noise) * point.error)
    if math.isnan(point.gap):
        point = replace(point, gap=point.test_error - point.train_error)
    if 0 <= point.error <= 1 and 0 <= point.test_error <= 1:
        return point
    return replace(failed(), method=point.method, branch=point.branch)
