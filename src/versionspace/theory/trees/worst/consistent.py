"""The capacity of a tree, and its consistent student with the largest error.

An error of 1/2 needs a branch that is orthogonal to the teacher's, which makes the labels random.
So the worst error passes 1/2 exactly at the capacity. Below that, the parity machine's worst
student has one branch negated. Above it none is, and from K = 3 on the error jumps: the load first
falls as the branches turn towards the teacher's, since the labels stay nearly random.

All branches have the same overlap. That unequal ones do no worse is checked, but not proved.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NotConverged, root
from versionspace.theory.trees.worst import families, symmetric
from versionspace.theory.trees.worst.ansatz import FAMILIES, SPREAD, STIFFNESS, TAU, TreeAnsatz
from versionspace.theory.trees.worst.committee import CommitteeNetwork
from versionspace.theory.trees.worst.examples import Network, ParityNetwork
from versionspace.theory.trees.worst.saddle import FORBIDDEN, Objective, Saddle
from versionspace.theory.trees.worst.track import Track, lagrange_weights

ONE_STEP, TWO_STEPS = [SPREAD, STIFFNESS], [SPREAD, STIFFNESS, FAMILIES]

_MOST_CORRECTIONS = 8
_STEP, _SAMPLED_STEP = 0.3, 0.4  # of the lattice in tau
_AT_CHANCE = 1e-7  # an error this close to 1/2 needs no search
_TOO_FLAT = 1e-4  # and this close to it, the load is too flat for Newton's method
_MOST_UNITS_WITH_FAMILIES = 3  # with more, families gain nothing where the error is not 1/2
# The committee's second step: its lattice in ln(alpha), and the least gain for which it goes on.
_SPLIT_STEP, _SAMPLED_SPLIT_STEP = 0.2, 0.55
_LEAST_GAIN = 1e-3


class Extreme(NamedTuple):
    """A worst student. ``ansatz`` is None in replica symmetry, and where none was needed."""

    tau: float
    error: float
    train_error: float
    steps: int
    ansatz: TreeAnsatz | None = None
    fall: float = 0.0  # of the gap, with ln(alpha)

    @property
    def gap(self) -> float:
        return self.error - self.train_error


@lru_cache
def first_moment_capacity(hidden: int) -> Saddle:
    """The parity machine's one step with q0 = 0, which is the published capacity."""
    start = TreeAnsatz(1.0, 4.0 * hidden**2, 0.0, FORBIDDEN, 0.0).coordinates()
    return Objective(ParityNetwork(hidden)).refined(start, [STIFFNESS])


@lru_cache
def capacity(network: Network, steps: int) -> Saddle:
    """Its value is ln(alpha_c)."""
    objective = Objective(network)
    if isinstance(network, CommitteeNetwork) and steps == 2:
        two = _split(network).of(capacity(network, 1).ansatz)
        return Saddle(two.coordinates(), _gain(network, 0)[0], math.nan)
    if not isinstance(network, ParityNetwork):
        start = TreeAnsatz(0.36, 2.0 * network.hidden**2, 0.0, FORBIDDEN, 0.0)
        return objective.refined(start.coordinates(), ONE_STEP)
    published = first_moment_capacity(network.hidden)
    if steps == 1 and network.hidden > 2:
        return published  # q0 = 0 is stable
    if steps == 1:
        return objective.refined(published.ansatz._replace(p=0.5).coordinates(), ONE_STEP)
    C = 1.7 * published.ansatz.C / 0.3
    start = TreeAnsatz((0.5 + 5 / network.hidden) / C, C, 0.3, FORBIDDEN, 0.0)
    found = objective.refined(start.coordinates(), TWO_STEPS)
    return min(found, published, key=lambda saddle: saddle.value)


@lru_cache(maxsize=1024)  # the gap starts from it
def worst_consistent(network: Network, alpha: float, steps: int) -> Extreme:
    """With one step of breaking, or the lower of that and two."""
    if alpha < network.symmetric_below:
        tau = symmetric.consistent_tau(network, alpha)
        return Extreme(tau, network.error(tau), 0.0, 0)
    if isinstance(network, CommitteeNetwork) and steps == 2:
        return _with_families(network, alpha)
    if network.is_sampled:
        return _interpolated(network, alpha)
    if not isinstance(network, ParityNetwork):
        return _one_step(network, alpha)
    has_learned = math.log(alpha) >= capacity(network, steps).value
    network = ParityNetwork(network.hidden, 1 if has_learned else -1)
    found = []
    # For K = 2, one step finds no such student between the two capacities.
    if not (network.hidden == 2 and has_learned and math.log(alpha) < capacity(network, 1).value):
        found.append(_one_step(network, alpha))
    is_near_zero = not found or found[0].tau < 3 * _STEP
    if steps == 2 and network.hidden <= _MOST_UNITS_WITH_FAMILIES and is_near_zero:
        found += filter(None, [_crossing(network, alpha, 2)])
    if not found:
        raise NotConverged("no saddle point next to the capacity")
    return min(found, key=lambda student: student.error)


def _one_step(network: Network, alpha: float) -> Extreme:
    if found := _crossing(network, alpha, 1):
        return found
    raise NotConverged("the branch of saddle points was lost")


@lru_cache(maxsize=32)
def _track(network: Network, steps: int) -> Track:
    """ln(load) along tau."""

    def solve(tau: float, start: Floats) -> Saddle:
        start = start.copy()
        start[TAU] = tau
        found = Objective(network).solve(start, ONE_STEP if steps == 1 else TWO_STEPS)
        if steps == 2 and not 0 < found.ansatz.m < 1:
            raise NotConverged("the second step has merged with the first")
        return found

    if steps == 2:
        return Track(solve, _STEP / 3, 1, capacity(ParityNetwork(network.hidden), 2).x)
    if not isinstance(network, ParityNetwork):
        return Track(
            solve, _SAMPLED_STEP if network.is_sampled else _STEP, 0, capacity(network, 1).x
        )
    # Each branch makes an angle near 2/K with the teacher's, whatever the number of branches.
    start = TreeAnsatz(0.3, 10.0, 0.0, FORBIDDEN, 0.0).coordinates()
    return Track(solve, _STEP, round(math.log(network.hidden) / _STEP) + (network.sign > 0), start)


def _crossing(network: Network, alpha: float, steps: int) -> Extreme | None:
    """The student at whose overlap the load is alpha; None if the branch ends before."""
    track, goal = _track(network, steps), math.log(alpha)
    rises = 1 if network.signed or network.error(1e3) < 0.5 else -1  # the load, with tau
    index, near = track.anchor, track[track.anchor]
    assert near is not None
    heading = rises if near.value < goal else -rises
    while True:
        tau = (index + heading) * track.step
        is_at_chance = not network.signed and abs(network.error(tau) - 0.5) < _AT_CHANCE
        if is_at_chance and (tau == 0 or rises < 0):
            return _near_chance(network, alpha, steps, near)
        if (far := track[index + heading]) is None:
            return _polished(network, alpha, steps, near.x) if steps == 1 else None
        if (far.value < goal) != (near.value < goal):
            break
        index, near = index + heading, far
    low = min(index, index + heading)
    share = root(lambda share: track.between(low, share).value - goal, 0, 1, xtol=1e-5)
    return _polished(network, alpha, steps, track.between(low, share).x)


def _near_chance(network: Network, alpha: float, steps: int, last: Saddle) -> Extreme:
    """Between the last node and R = 0, for the parity machine. The labels are nearly random."""
    full, tau = capacity(ParityNetwork(network.hidden), steps).value, last.ansatz.tau
    if tau > 1.5 * _STEP:
        # At a fixed c, only the entropy ln(1 + c (1 - R^2))/2 depends on R.
        c = first_moment_capacity(network.hidden).ansatz.C
        sine_squared = math.expm1(math.log1p(c) * min(alpha / math.exp(full), 1)) / c
        tau = min(math.acosh(1 / math.sqrt(min(sine_squared, 1))), tau)
    else:
        share = (math.log(alpha) - full) / (Objective(network).precise(last.x) - full)
        tau *= math.sqrt(max(share, 0))  # the load is quadratic in tau
    if abs(network.error(tau) - 0.5) < _TOO_FLAT or last.ansatz.tau > 1.5 * _STEP:
        return Extreme(tau, network.error(tau), 0.0, steps)
    return _polished(network, alpha, steps, last.ansatz._replace(tau=tau).coordinates())


def _polished(network: Network, alpha: float, steps: int, x: Floats) -> Extreme:
    """Newton's method on the coarse rule, which is corrected by what the fine one says."""
    load, goal = Objective(network), math.log(alpha)
    offset = goal
    if not network.signed and x[TAU] < 2 * _STEP:  # so flat that the correction is needed at once
        offset += load.value(x, load.energy_near(x)) - load.precise(x)
    free = ONE_STEP if steps == 1 else TWO_STEPS
    found = Objective(network, offset=offset).solve(x, free, "zero")
    ansatz = found.ansatz
    for _ in range(_MOST_CORRECTIONS):
        before = network.error(ansatz.tau)
        excess = load.precise(ansatz.coordinates()) - goal
        ansatz = ansatz._replace(tau=ansatz.tau - excess / found.slope)
        error = network.error(ansatz.tau)
        # The coarse rule gives the slope to a few percent, which must leave no trace.
        if abs(error - before) < 2e-4 * min(error, 1 - error):
            fall = abs((network.error(ansatz.tau + 1e-6) - error) / 1e-6 / found.slope)
            return Extreme(ansatz.tau, error, 0.0, steps, ansatz, min(fall, 1.0))
    raise NotConverged("the coarse and the fine quadrature disagree")


def _interpolated(network: Network, alpha: float) -> Extreme:
    """A cubic through the nearest nodes. It is smooth, and a sampled rule is no more accurate."""
    track, goal = _track(network, 1), math.log(alpha)
    low = _last_below(lambda index: _node(track, index).value, goal, 0)
    low = _last_below(partial(_precise_load, network), goal, low)
    # No node lies deeper among the narrow clusters than it must.
    first = low - (_precise_load(network, low) > math.log(network.symmetric_below))
    indices = range(first, first + 4)
    loads = [_precise_load(network, index) for index in indices]
    weights = lagrange_weights(loads, goal)
    ansatz = TreeAnsatz.at(weights @ [_node(track, index).x for index in indices])
    fall = network.error(low * track.step) - network.error((low + 1) * track.step)
    fall /= loads[low + 1 - first] - loads[low - first]
    return Extreme(ansatz.tau, network.error(ansatz.tau), 0.0, 1, ansatz, fall)


def _with_families(network: CommitteeNetwork, alpha: float) -> Extreme:
    """The committee's two steps: what one step finds at an alpha that is higher by their gain.

    The gain is small and smooth, so it is interpolated. Its nodes go out from the capacity.
    """
    heading = 1 if math.log(alpha) >= capacity(network, 2).value else -1
    index, (near, gain) = 0, _gain(network, 0)
    while gain:
        index += heading
        far, next_gain = _gain(network, index)
        if (share := (math.log(alpha) - near) / (far - near)) < 1:
            one = worst_consistent(network, alpha * math.exp(gain + share * (next_gain - gain)), 1)
            return one._replace(steps=2, ansatz=one.ansatz and _split(network).of(one.ansatz))
        near, gain = far, next_gain
    return worst_consistent(network, alpha, 1)


@lru_cache
def _split(network: CommitteeNetwork) -> families.Split:
    return families.best_split(network, capacity(network, 1).ansatz)


@lru_cache(maxsize=1024)
def _gain(network: CommitteeNetwork, index: int) -> tuple[float, float]:
    """ln(load) with two steps at a node, and what they gain, split as is best at R = 0."""
    full = capacity(network, 1)
    load = full.value + index * (_SAMPLED_SPLIT_STEP if network.is_sampled else _SPLIT_STEP)
    if load < 0:  # the clusters grow too narrow to be split
        return load, 0.0
    one = worst_consistent(network, math.exp(load), 1).ansatz if index else full.ansatz
    assert one is not None
    gain = families.gain(network, one, _split(network).of(one))
    return (load - gain, gain) if gain > _LEAST_GAIN else (load, 0.0)


def _last_below(rising: Callable[[int], float], goal: float, index: int) -> int:
    while rising(index + 1) <= goal:
        index += 1
    while rising(index) > goal:
        index -= 1
    return index


@lru_cache(maxsize=1024)
def _precise_load(network: Network, index: int) -> float:
    if not index:
        return capacity(network, 1).value
    return Objective(network).precise(_node(_track(network, 1), index).x)


def _node(track: Track, index: int) -> Saddle:
    if found := track[index]:
        return found
    raise NotConverged("the branch of saddle points was lost")
