"""The curves of the trees' worst students. Every value from a saddle point is an upper bound.

`rsb` 1 gives one step of breaking. Otherwise a second step is taken at and near the overlap 0,
which the committee's worst gap never reaches. Finitely many steps drift above the gap's law for
large alpha, g/sqrt(alpha), so the default takes the law where that is lower.

The law is an estimate, and not a bound. It treats the gaps as Gaussian at every scale, which fails
between students that differ on less than one example a weight. At that scale each branch is a
perceptron, so every tree should fall short of its law by the perceptron's 0.44/alpha. Two steps
put the parity machine 0.2/alpha to 0.7/alpha below it at alpha = 100, and then drift above.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import Problem
from versionspace.model.students import Student
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.theory.pointwise import one_by_one
from versionspace.theory.records import Curve, Jump, Landmark, Point, Request
from versionspace.theory.spherical import extremes
from versionspace.theory.trees.capacity import parity_capacity
from versionspace.theory.trees.worst import consistent, gap, limits
from versionspace.theory.trees.worst.committee import committee_network
from versionspace.theory.trees.worst.consistent import Extreme
from versionspace.theory.trees.worst.examples import Network, ParityNetwork

ORDER_PARAMETERS = ("q0", "q1", "m", "c", "x", "y")

# A parity machine of so many units differs from the infinite one by less than 1e-6 below this
# alpha. Above it, the infinite one's worst error is 1/2 to every digit.
_MANY_UNITS, _AT_CHANCE_FROM = 10**6, 20.0
# The perceptron's gap with full breaking is the law times (1 - this/sqrt(alpha)), within 0.1%.
_BELOW_THE_LAW = 0.4

_UPPER = Note("A tree's worst students are upper bounds, too high by about their uncertainty.")
_BY_THE_LAW = Note(
    "At large alpha a tree's worst gap is its limiting law. That should be too high by about its "
    "uncertainty, but is no bound."
)
_NEGATED = Note(
    "A parity machine with a negative overlap has one branch negated: the others have the opposite "
    "overlap.",
    "detail",
)
_SYMMETRIC = Note(
    "With very few examples a tree's worst students are replica symmetric. Breaking would lower "
    "them by less than 0.001.",
    "detail",
)
NO_SYMMETRY = (
    "Replica symmetry is not offered here: it overrates a tree's capacity, and so its worst "
    "students. Give `rsb` 1, or leave it out."
)


def unmet_size(problem: Problem, _: Student | None) -> str | None:
    """The condition of the committee's worst students."""
    return None if math.isfinite(problem.machine.units) else "for finitely many hidden units"


def worst(request: Request, alphas: Floats) -> Curve:
    """The largest gap between error and training error."""
    if request.machine.units == 1:
        return extremes.worst(_of_perceptron(request), alphas)
    network, steps, law = _network_of(request), _steps_of(request), gap_limit(request)

    def row(alpha: float, student: Extreme) -> Point:
        point, cap = _point(request, alpha, student), law / math.sqrt(alpha)
        if request.rsb == 1:
            return point
        if cap < point.gap and request.rsb != 2:
            notes = [_BY_THE_LAW if note is _UPPER else note for note in point.notes]
            point = replace(point, method="full-RSB limit", order={}, notes=tuple(notes))
            point = replace(point, gap=cap, train_error=point.error - cap)
        excess = point.gap - cap * (1 - _BELOW_THE_LAW / math.sqrt(alpha)) if alpha > 1 else 0.0
        return replace(point, uncertainty=max(point.uncertainty, excess))

    def jumps() -> list[Jump]:
        if network.signed or not (found := gap.parity_jump(network.hidden)):
            return []
        alpha, before = found
        after = gap.worst_gap(network, alpha + 3e-5, steps)
        return [Jump(alpha, row(alpha, before), row(alpha, after))]

    return _curve(request, alphas, lambda a: row(a, gap.worst_gap(network, a, steps)), jumps)


def worst_consistent(request: Request, alphas: Floats) -> Curve:
    """The largest error of a student with no training error."""
    if request.machine.units == 1:
        return extremes.worst_consistent(_of_perceptron(request), alphas)
    network, steps = _network_of(request), _steps_of(request)

    def solve(alpha: float) -> Point:
        return _point(request, alpha, consistent.worst_consistent(network, alpha, steps))

    def jumps() -> list[Jump]:
        if network.signed or not 3 <= request.machine.units < math.inf:
            return []
        full = consistent.capacity(network, steps)
        alpha = math.exp(full.value)
        before = Extreme(0.0, 0.5, 0.0, steps, full.ansatz)
        return [Jump(alpha, _point(request, alpha, before), solve(alpha * (1 + 1e-12)))]

    return _curve(request, alphas, solve, jumps)


def _network_of(request: Request) -> Network:
    hidden = int(min(request.machine.units, _MANY_UNITS))
    return ParityNetwork(hidden) if request.machine.name == "parity" else committee_network(hidden)


def _steps_of(request: Request) -> int:
    return 1 if request.rsb == 1 else 2


def capacity(request: Request) -> Landmark:
    """The random labels stored per weight, at which the worst consistent error passes 1/2."""
    words = "random labels stored per weight"
    if request.machine.units == 1:
        return Landmark("capacity", parity_capacity(1), "RS", words)
    if request.rsb == 0:
        return Landmark("capacity", math.nan, None, NO_SYMMETRY, "unsupported")
    steps, value = _steps_of(request), math.inf
    words += ", at most; the worst consistent error passes 1/2 here"
    if math.isfinite(request.machine.units):
        network = _network_of(request)
        value = math.exp(consistent.capacity(network, steps).value)
        words += "; sampled, to about 0.3%" * network.is_sampled
    return Landmark("capacity", value, f"{steps}RSB", words)


def gap_limit(request: Request) -> float:
    """The limit of sqrt(alpha) times the worst gap."""
    is_parity = request.machine.name == "parity"
    limit = limits.parity_gap_limit if is_parity else limits.committee_gap_limit
    return limit(request.machine.units)


def _second_step_gain(network: Network) -> float:
    """By how much the second step lowers ln(capacity)."""
    return consistent.capacity(network, 1).value - consistent.capacity(network, 2).value


def _of_perceptron(request: Request) -> Request:
    return replace(request, problem=Problem(SphericalPerceptron()))


def _curve(
    request: Request,
    alphas: Floats,
    solve: Callable[[float], Point],
    jumps: Callable[[], list[Jump]],
) -> Curve:
    if request.rsb == 0:
        return Curve(one_by_one(lambda _: Point("unsupported", note=NO_SYMMETRY), alphas))
    if math.isinf(request.machine.units):
        points = one_by_one(lambda alpha: solve(min(alpha, _AT_CHANCE_FROM)), alphas)
        return Curve([replace(point, overlap=-1.0, order={}) for point in points])
    return Curve(one_by_one(solve, alphas), jumps())


def _point(request: Request, alpha: float, student: Extreme) -> Point:
    is_negated = request.machine.name == "parity" and student.tau > 0 and student.error >= 0.5
    is_chosen = request.rsb == 1 or (request.rsb == student.steps and not student.tau)
    notes = [_UPPER] * (request.rsb != 1) + [_NEGATED] * is_negated
    network = _network_of(request)
    uncertainty = min(1e-3, 4e-3 * student.gap) if network.is_sampled else 0.0
    if request.rsb != 1:
        uncertainty += _further_steps(alpha, student, network)
    return Point(
        "ok" if is_chosen else "approximate",
        f"{student.steps}RSB" if student.steps else "RS",
        stable=False,
        error=student.error,
        train_error=student.train_error,
        gap=student.gap,
        overlap=math.tanh(-student.tau if is_negated else student.tau),
        uncertainty=uncertainty or math.nan,
        order=_order_parameters(alpha, student),
        notes=(*notes, *[_SYMMETRIC] * (not student.steps)),
    )


def _further_steps(alpha: float, student: Extreme, network: Network) -> float:
    """What more steps of breaking may gain: in ln(alpha), what the second does to a capacity.

    Of the parity machines, two units gain most. In their version space the second step gains
    between a third and four fifths of that. A large committee gains more, up to its capacity.
    """
    if not student.steps:  # a step gains at most this, as far down as it can be resolved
        return 1e-3 * (alpha / network.symmetric_below) ** 2
    gain = _second_step_gain(ParityNetwork(2))
    if network.signed:
        full = math.exp(consistent.capacity(network, 1).value)
        beyond = 1 if student.train_error else alpha / full
        gain = max(gain, _second_step_gain(network) / max(beyond, 1))
    # The second step lowers the gap of two units by twice as much, where it is first taken.
    factor = 3 if student.steps == 1 and student.train_error else 1
    return factor * gain * student.fall + 1e-6 * student.gap


def _order_parameters(alpha: float, student: Extreme) -> dict[str, float]:
    """In Engel & Fink's units. c, x and y are the innermost step's."""
    if (ansatz := student.ansatz) is None:
        return {}
    order = {"q0": ansatz.q, "c": ansatz.c}
    if ansatz.m:
        order |= {"q0": ansatz.of_families().q, "q1": ansatz.q, "m": ansatz.m}
    if student.train_error:
        order |= {"x": alpha * ansatz.y / ansatz.c, "y": ansatz.y}
    return order
