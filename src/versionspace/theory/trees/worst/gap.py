"""A tree's student with the largest gap between its error and its training error.

With few examples it leans away from the teacher, as the perceptron's does. The committee's always
does. The parity machine's gains only R^K by that, and so settles at R = 0, where the labels are
random: smoothly for K = 2, by a jump for K = 3, and at the capacity for every larger K. For K = 4
it jumps most of the way there, 1% before the capacity.
"""

import math
from functools import lru_cache, partial

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NotConverged, root
from versionspace.theory.trees.worst import consistent, symmetric
from versionspace.theory.trees.worst.ansatz import COST, STIFFNESS, TAU, TreeAnsatz
from versionspace.theory.trees.worst.consistent import ONE_STEP, TWO_STEPS, Extreme
from versionspace.theory.trees.worst.examples import COARSE, Network, ParityNetwork
from versionspace.theory.trees.worst.saddle import Objective, Saddle
from versionspace.theory.trees.worst.track import Track, lagrange_weights

_STEP, _SAMPLED_STEP = 0.3, 0.6  # of the lattice in ln(alpha)
_NEVER_GIVEN_UP = 25.0  # at a higher y the peak gains less than a sampled rule resolves
_ORTHOGONAL = 5e-3  # a parity machine's peak with a smaller tau has merged with R = 0
_NO_LEANING_ABOVE = 6.5  # of alpha, for K = 2 and 3
_JUMP_BETWEEN = {3: (5.3, 5.7), 4: (5.52, 5.58)}  # brackets of alpha
_MOST_UNITS_TRACKED = 8  # with more, the peak is always next to the edge


def worst_gap(network: Network, alpha: float, steps: int) -> Extreme:
    """One step decides where the student lies. A second is taken if that is at R = 0."""
    if alpha < network.symmetric_below and not network.is_sampled:
        tau, train_error = symmetric.largest_gap(network, alpha)
        return Extreme(tau, network.error(tau), train_error, 0)
    if network.signed or math.log(alpha) < consistent.capacity(network, steps).value:
        if found := _leaning(network, alpha, steps):
            return found
        raise NotConverged("the branch of saddle points was lost")
    if network.hidden <= 3 and alpha < _NO_LEANING_ABOVE:
        leaning = _leaning(network, alpha, 1)
        if leaning and leaning.gap > on_random_labels(network.hidden, alpha, 1).gap:
            return leaning
    return on_random_labels(network.hidden, alpha, steps)


@lru_cache
def parity_jump(hidden: int) -> tuple[float, Extreme] | None:
    """Where the worst student's overlap jumps, if it does, and that student just before."""
    network = ParityNetwork(hidden)

    def advantage(alpha: float) -> float:
        rival = on_random_labels(3, alpha, 1) if hidden == 3 else _near_edge(network, alpha, 1)
        return leaning(alpha).gap - rival.gap if rival else math.nan

    def leaning(alpha: float) -> Extreme:
        if found := _tracked(network, alpha):
            return found
        raise NotConverged("the peak before the jump was lost")

    if hidden not in _JUMP_BETWEEN:
        return None
    alpha = root(advantage, *_JUMP_BETWEEN[hidden], xtol=1e-5)
    return alpha, leaning(alpha)


def on_random_labels(hidden: int, alpha: float, steps: int) -> Extreme:
    """The parity machine's fewest training errors above its capacity."""
    network = ParityNetwork(hidden)
    objective, full = Objective(network, alpha), consistent.capacity(network, steps)
    if math.log(alpha) < full.value + 0.1:  # few examples are given up, each at a high cost
        ansatz = full.ansatz._replace(y=5 / (full.ansatz.m or 1))
        free = TWO_STEPS if ansatz.m else ONE_STEP if ansatz.p < 1 else [STIFFNESS]
        found = objective.refined(ansatz.coordinates(), [*free, COST])
    else:
        found = _beyond_capacity(objective, alpha, steps)
    return _student(alpha, found.ansatz, 0.5, min(found.value, 0.5))


def _beyond_capacity(objective: Objective, alpha: float, steps: int) -> Saddle:
    """From one step with q0 = 0, whose integrals are the quickest."""
    hidden = objective.network.hidden
    full = consistent.first_moment_capacity(hidden)
    y = 2.5 * math.sqrt(math.exp(full.value) / alpha)
    start = TreeAnsatz(1.0, full.ansatz.C * (3 / y) ** 1.5, 0.0, y, 0.0)
    plain = objective.refined(start.coordinates(), [STIFFNESS, COST])
    C, y = plain.ansatz.C, plain.ansatz.y
    if steps == 2:
        m, C = 0.35, C * (1.6 + 2 / y**0.8) / 0.35
        start = TreeAnsatz(min((1.5 + 15 / y**1.8) / C, 0.2), C, m, 0.9 * y / m, 0.0)
        found = objective.refined(start.coordinates(), [*TWO_STEPS, COST])
    elif hidden == 2 or (hidden == 3 and alpha > 300):  # a minimum with a large q0 may win
        start = TreeAnsatz(0.3 if hidden == 2 else 0.17, 3 * C, 0.0, 1.5 * y, 0.0)
        found = objective.refined(start.coordinates(), [*ONE_STEP, COST])
    else:
        found = plain
    return min(found, plain, key=lambda saddle: saddle.value)


def _leaning(network: Network, alpha: float, steps: int) -> Extreme | None:
    """The highest peak at which the error is above 1/2, with one step; None if there is none."""
    if network.signed:
        if alpha < _leaves_edge(network):
            return _near_edge(network, alpha, 1)
        return (_interpolated if network.is_sampled else _tracked)(network, alpha)
    if network.hidden <= 3:
        return _tracked(network, alpha)
    # Towards the capacity the peak closes in on the edge, and for K = 4 it does so by a jump.
    found = [_tracked(network, alpha)] if network.hidden <= _MOST_UNITS_TRACKED else []
    if not any(found) or math.log(alpha) > consistent.capacity(network, 1).value - 0.1:
        found.append(_near_edge(network, alpha, steps))
    return max(filter(None, found), key=lambda each: each.gap, default=None)


def _leaves_edge(network: Network) -> float:
    """From about this alpha on, the peak is far enough from the edge to be tracked."""
    return math.exp(consistent.capacity(network, 1).value) / 2.5 if network.is_sampled else 1.0


def _interpolated(network: Network, alpha: float) -> Extreme | None:
    """A cubic in ln(alpha) through the nearest nodes, as for the consistent student."""
    track = _track(network)
    place = math.log(alpha / _leaves_edge(network)) / track.step
    indices = range(first := max(math.floor(place) - 1, 0), first + 4)
    peaks = [peak for index in indices if (peak := track[index])]
    if len(peaks) < len(indices):
        return None
    weights = lagrange_weights(indices, place)
    ansatz = TreeAnsatz.at(weights @ [peak.x for peak in peaks])
    gap = math.exp(weights @ [math.log(_precise_gap(network, index)) for index in indices])
    return _student(alpha, ansatz, network.error(ansatz.tau), gap)


@lru_cache(maxsize=1024)
def _precise_gap(network: Network, index: int) -> float:
    peak = _track(network)[index]
    assert peak is not None
    alpha = _leaves_edge(network) * math.exp(index * _SAMPLED_STEP)
    return Objective(network, alpha).precise(peak.x)


def _tracked(network: Network, alpha: float) -> Extreme | None:
    found = _track(network).at(math.log(alpha))
    return found and _at_peak(network, alpha, found)


def _near_edge(network: Network, alpha: float, steps: int) -> Extreme | None:
    """The peak next to the worst consistent student."""
    edge = consistent.worst_consistent(network, alpha, steps)
    start = _with_cost(alpha, edge)
    if not (start and edge.ansatz) or (network.is_sampled and start.y > _NEVER_GIVEN_UP):
        return edge
    rule = network.quadrature(edge.ansatz, COARSE)
    if start.y > rule.ceiling:
        return edge  # it makes too few mistakes to tell
    try:
        # At the edge itself the clusters would shrink away, so they are held until it is left.
        if network.signed:
            # It gains less than the rule's error, which cancels if the same rule places the edge.
            energy = partial(network.energy, rule=rule)
            load = math.exp(Objective(network).value(edge.ansatz.coordinates(), energy))
            peak = Objective(network, load, rule=energy).solve(start.coordinates(), [], "peak")
            found = _student(alpha, peak.ansatz, network.error(peak.ansatz.tau), peak.value)
        else:
            peak = _peak(network, alpha, _peak(network, alpha, start.coordinates(), []).x)
            found = _at_peak(network, alpha, peak)
    except NotConverged:
        return None
    return max(found, edge, key=lambda each: each.gap)


def _at_peak(network: Network, alpha: float, peak: Saddle) -> Extreme:
    gap = Objective(network, alpha).precise(peak.x)
    return _student(alpha, peak.ansatz, network.error(peak.ansatz.tau), gap)


def _student(alpha: float, ansatz: TreeAnsatz, error: float, gap: float) -> Extreme:
    fall = ansatz.entropy() / (alpha * ansatz.y)
    error = max(error, gap)
    return Extreme(ansatz.tau, error, error - gap, 2 if ansatz.m else 1, ansatz, fall)


@lru_cache(maxsize=32)
def _track(network: Network) -> Track:
    """The peak along ln(alpha), from where it leaves the edge."""
    origin, step = _leaves_edge(network), _SAMPLED_STEP if network.is_sampled else _STEP
    start = _with_cost(origin, consistent.worst_consistent(network, origin, 1))
    assert start is not None
    return Track(
        lambda place, x: _peak(network, origin * math.exp(place), x), step, 0, start.coordinates()
    )


def _peak(network: Network, alpha: float, start: Floats, free: list[int] = ONE_STEP) -> Saddle:
    found = Objective(network, alpha).solve(start, free, "peak")
    if not network.signed and found.x[TAU] < _ORTHOGONAL:
        raise NotConverged("the peak has merged with R = 0")
    return found


def _with_cost(alpha: float, edge: Extreme) -> TreeAnsatz | None:
    """The worst consistent student, with the y at which a further turn gains what it costs."""
    return edge.ansatz and edge.ansatz._replace(y=edge.ansatz.entropy() / (alpha * edge.fall))
