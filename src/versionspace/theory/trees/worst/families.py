"""The committee's second step of breaking in the version space, whose families overlap.

The fields that a cluster shares are u = sqrt(q0) t + sqrt(q - q0) t', and its family shares t:

    G = E_t ln(E_t' Z(u)^m)/m,        with Z from `lifting`, and the teacher's vote weighing t.

Three units take product rules for both means. More take a few draws of t' for each sampled t.
That is enough because Z^m is nearly the Z of other parameters, whose mean over t' is a Z again.
"""

import math
from functools import lru_cache, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats, Indices
from versionspace.theory.trees import cubature
from versionspace.theory.trees.cubature import FARTHEST, Cubature, Scales
from versionspace.theory.trees.worst import lifting
from versionspace.theory.trees.worst.ansatz import FAMILIES, RHO, SPREAD, STIFFNESS, TreeAnsatz
from versionspace.theory.trees.worst.committee import CommitteeNetwork
from versionspace.theory.trees.worst.examples import COARSE, FINE, Quadrature, Resolution
from versionspace.theory.trees.worst.saddle import Energy, Objective

_SEARCH, _SAMPLE = Resolution(0.33, 0.9, 6000, 1024), Resolution(0.33, 0.9, 6000, 4096)
_DRAWS = 4  # of t', for each t
# The control variates: factors of p and of C, and a shift of the fields. They span the best fits.
_CONTROLS = [(1.0, 1.0, -0.7), (1.0, 1.0, -1.2), (1.0, 0.6, -0.7), (0.7, 1.0, -0.7)]


class Split(NamedTuple):
    """How two steps stand to the best single one. This changes little with the overlap R."""

    m: float
    stiffness: float  # m C, over the single step's C
    spread: float  # 1 - q0, over the single step's
    sharpness: float  # C p, over what is usual

    def of(self, one: TreeAnsatz) -> TreeAnsatz:
        C = self.stiffness * one.C / self.m
        p = self.sharpness * _usual_sharpness(one) / C
        shared = max(1 - self.spread * one.p, 0.1)  # q0 must stay above R^2
        return one._replace(p=p, C=C, m=self.m, rho=shared / (1 - p))


def best_split(network: CommitteeNetwork, one: TreeAnsatz) -> Split:
    """The two steps with the least load at R = 0, where ``one`` is the best single step.

    A sample holds for one q0 only. There q0 follows a rule, fitted to scans at K = 5 to 100,001.
    """
    start = Split(0.45, 1.5, max(1.09, 0.31 / one.p), 1.0).of(one)
    free = [SPREAD, STIFFNESS, FAMILIES] + [RHO] * (not network.is_sampled)
    two = _TwoSteps(network).solve(start.coordinates(), free).ansatz
    sharpness = two.C * two.p / _usual_sharpness(one)
    return Split(two.m, two.m * two.C / one.C, two.of_families().p / one.p, sharpness)


def gain(network: CommitteeNetwork, one: TreeAnsatz, two: TreeAnsatz) -> float:
    """By how much ln(load) is lower with ``two``. One rule for t serves both: its noise cancels."""
    resolution = _SAMPLE if network.is_sampled else FINE
    shared, load = network.quadrature(two.of_families(), resolution), Objective(network)
    before = load.value(one.coordinates(), partial(network.energy, rule=shared))
    return before - load.value(two.coordinates(), nested_energy(network, two, shared, resolution))


def nested_energy(
    network: CommitteeNetwork, made_at: TreeAnsatz, shared: Quadrature, resolution: Resolution
) -> Energy:
    """G near the ansatz ``made_at``, where ``shared`` is the rule for its families."""
    mass, _ = network.outcomes(made_at.of_families()._replace(y=shared.y), shared)
    made_at = made_at._replace(y=shared.y / made_at.m)
    reach = shared.outer.nodes.max() + 5 * made_at.sine * math.sqrt(1 - made_at.rho)
    width = 1.3 * made_at.sigma / math.sqrt(made_at.q)
    scales = Scales(width, min(reach, FARTHEST), resolution.step)
    inner_nodes = network.inner_nodes(made_at, resolution)
    if network.is_sampled:
        return _sampled_energy(network, made_at, scales, inner_nodes, shared, mass)

    product = cubature.product_rule(3, scales, signed=True)
    rule = Quadrature(product, inner_nodes, made_at.y, made_at.y)
    rows = tuple(cubature.multisets(len(shared.outer.nodes), 3)[0].T)

    def energy(ansatz: TreeAnsatz) -> float:
        cube = np.exp(ansatz.m * network.log_z(ansatz, rule))[_cube(2 * scales.size)]
        moves = _moves(ansatz, shared.outer.nodes, product.nodes, width)
        for _ in range(3):
            cube = np.tensordot(cube, moves, (0, 1))
        return float(mass @ np.log(cube[rows])) / ansatz.m

    return energy


class _TwoSteps(Objective):
    def energy_near(self, x: Floats, resolution: Resolution = COARSE) -> Energy:
        assert isinstance(self.network, CommitteeNetwork)
        ansatz = TreeAnsatz.at(x)
        shared = self.network.quadrature(ansatz.of_families(), _SEARCH)
        return nested_energy(self.network, ansatz, shared, _SEARCH)


def _usual_sharpness(one: TreeAnsatz) -> float:
    return 2 + one.C * one.p / 28


def _moves(ansatz: TreeAnsatz, shared: Floats, nodes: Floats, width: float) -> Floats:
    """The chance of each node of u, for each node of t. Both are scaled to the variance 1."""
    kept = ansatz.of_families().q / ansatz.q
    squares = (nodes - math.sqrt(kept) * shared[:, None]) ** 2 / (1 - kept)
    return np.asarray(special.softmax(np.log(np.hypot(nodes, width)) - squares / 2, axis=1))


@lru_cache(maxsize=8)
def _cube(size: int) -> Indices:
    """The row of the product rule for each ordered triple of nodes."""
    members = cubature.multisets(size, 3)[0].T
    rows = np.empty((size,) * 3, dtype=np.intp)
    for order in permutations(members):
        rows[order] = np.arange(members.shape[1])
    return rows


def _sampled_energy(
    network: CommitteeNetwork,
    made_at: TreeAnsatz,
    scales: Scales,
    inner_nodes: int,
    shared: Quadrature,
    mass: Floats,
) -> Energy:
    """G from draws of u, less the errors that the same draws make on the control variates."""
    draws, log_weights = _tilted_draws(made_at, scales, shared.outer)
    rule = Quadrature(draws, inner_nodes, made_at.y, made_at.y)

    def log_means(logs: Floats) -> tuple[Floats, Floats]:
        """ln of the mean for each t, and each draw's share of it times the mass of t."""
        logs = logs.reshape(log_weights.shape) + log_weights
        shares = special.softmax(logs, axis=1)
        # The logarithm of a mean is too low by half its relative variance.
        bias = (1 - _DRAWS * (shares**2).sum(axis=1)) / (2 * _DRAWS - 2)
        return special.logsumexp(logs, axis=1) - bias, (mass[:, None] * shares).ravel()

    families, sigma = made_at.of_families(), made_at.sigma
    softened = families.C / (1 + made_at.C * made_at.p) ** 0.7
    errors, shares = np.empty(len(_CONTROLS)), np.empty((len(_CONTROLS), log_weights.size))
    for index, (wider, stiffer, shift) in enumerate(_CONTROLS):
        shift *= sigma / math.sqrt(1 + network.hidden * sigma)
        control = families._replace(p=wider * made_at.p, C=stiffer * softened)
        fields = math.sqrt(made_at.q) * draws.nodes + shift
        found, shares[index] = log_means(network.log_z(control, rule._replace(y=shared.y), fields))
        mean = control._replace(p=control.p + families.p - made_at.p)
        fields = math.sqrt(families.q) * shared.outer.nodes + shift
        errors[index] = mass @ (found - network.log_z(mean, shared, fields))

    def energy(ansatz: TreeAnsatz) -> float:
        found, own = log_means(ansatz.m * network.log_z(ansatz, rule))
        slopes = np.linalg.lstsq((shares[1:] - shares[0]).T, own - shares[0])[0]
        return float(mass @ found - errors[0] - slopes @ (errors[1:] - errors[0])) / ansatz.m

    return energy


def _tilted_draws(ansatz: TreeAnsatz, scales: Scales, shared: Cubature) -> tuple[Cubature, Floats]:
    """Rows of u for each row of t, and ln of their weights.

    The mean of Z^m comes from rare u, which mend most of a mistake. So each row of t draws its
    units by the factors of its least Chernoff bound.
    """
    hidden, positive = int(shared.counts[0].sum()), scales.trapezoids()[0]
    nodes = np.append(positive, -positive)
    tilts = np.append(0, np.geomspace(0.1 / math.sqrt(hidden), ansatz.y, 40))
    means = math.sqrt(ansatz.q) / ansatz.sigma * nodes
    favour = lifting.chernoff_factors(ansatz, means, tilts).T ** ansatz.m  # (tilts, nodes)
    moves = favour[:, None] * _moves(ansatz, shared.nodes, nodes, scales.width)
    totals = moves.sum(axis=2)  # (tilts, nodes of t)
    bounds = shared.counts @ np.log(totals).T
    best = (bounds + ansatz.m * (hidden // 2) * tilts).argmin(axis=1)

    rng, counts = np.random.default_rng(len(best)), np.zeros((len(best), _DRAWS, len(nodes)))
    for node, units in enumerate(shared.counts.T.astype(np.intp)):
        rows = np.flatnonzero(units)
        chances = moves[best[rows], node] / totals[best[rows], node, None]
        counts[rows] += rng.multinomial(units[rows, None], chances[:, None], (len(rows), _DRAWS))
    log_weights = bounds[np.arange(len(best)), best, None]
    log_weights = log_weights - np.einsum("rdn,rn->rd", counts, np.log(favour[best]))
    return Cubature(nodes, counts.reshape(-1, len(nodes)), np.empty(0)), log_weights
