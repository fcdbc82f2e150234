"""Draws from a normal prior times a likelihood, by parallel tempering where plain chains are slow.

Plain chains are tried first. If they disagree, copies of them are heated, by raising the
likelihood to ever lower powers, until they forget where they began. Those copies are the rungs of
a ladder. Neighbours swap places, even and odd pairs in turn, so that the coldest rung, whose law
is the wanted one, is fed by the hottest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from versionspace.numerics.arrays import Floats
from versionspace.simulation.mixing import Mixing, disagreement, until_mixed
from versionspace.simulation.sources import angles_between, unit
from versionspace.simulation.spherical.hamiltonian import HamiltonianChains, Likelihood

CHAINS = 16
MIXED_BELOW = 1.1
_WARM_UP = 20
_BLURS = 12
_STAGE_STEPS = 4  # to settle at a new blur or power
_PLAIN_DOUBLINGS, _DOUBLINGS = 2, 7
_KEPT = 128  # draws of each chain, evenly spaced
_HEATING_STEPS = 24
_HOT_BELOW = 1.15
_SPACING = 1.2  # of the rungs' powers, times the spread of the energy; 40% of swaps are accepted
_MOST_RUNGS = 24
_LEAST_POWER = 1e-4


@dataclass(frozen=True)
class WeightDraws(Mixing):
    """A run's draws of the weights, one to a row."""

    points: Floats


class TemperedSampler:
    """Chains for the examples ``rows`` with these ``labels``, whose angles are to ``teacher``."""

    def __init__(
        self,
        rows: Floats,
        labels: Floats,
        likelihood: Likelihood,
        teacher: Floats,
        rng: np.random.Generator,
    ) -> None:
        starts = rng.standard_normal((CHAINS, teacher.size))
        self._chains = HamiltonianChains(rows, labels, starts, rng)
        self._likelihood, self._teacher, self._rng = likelihood, teacher, rng
        self._is_even, self._alpha = likelihood.is_even, len(rows) / teacher.size
        self._energy_spread = 0.0  # within a chain of the coldest rung, in the last run
        # The angle to the teacher cannot tell left from right, so a random direction joins it.
        self._probe = unit(rng.standard_normal(teacher.size))

    def start(self, informed: Sequence[Floats], effort: float, guess: Floats | None) -> None:
        """Warm up from the ``informed`` starts. Given a ``guess``, half are annealed from that."""
        chains, longer = self._chains, max(1.0, math.sqrt(effort))
        if guess is not None:
            self._anneal(guess, round(_STAGE_STEPS * longer))
        count = CHAINS if guess is None else CHAINS // 2
        chains.points[:count] = np.resize(informed, (count, self._teacher.size))
        chains.warm_up(self._likelihood, round(_WARM_UP * longer))
        if len(informed) > 1:
            self._leave_hopeless_start(count, len(informed))

    def _anneal(self, guess: Floats, steps: int) -> None:
        """Sharpen a blurred likelihood, and let the chains that suit each stage multiply.

        The first blur is the spread that the mean ``guess`` leaves unexplained.
        """
        chains, last = self._chains, min(0.05, 0.2 / self._alpha)
        first = math.sqrt(max(1 - float(np.mean(guess**2)), (5 * last) ** 2))
        chains.points = guess + first * chains.points
        for stage, blur in enumerate(np.geomspace(first, last, _BLURS)):
            likelihood = self._likelihood.blurred(blur)
            if stage:
                weights = softmax(chains.energies - chains.energy(likelihood))
                chains.points = self._rng.choice(chains.points, CHAINS, p=weights)
            chains.warm_up(likelihood, steps)

    def _leave_hopeless_start(self, count: int, starts: int) -> None:
        """Move informed chains to the best start, if no entropy could make up for their energy.

        The prior's whole mass is about width^-N times that of the best basin.
        """
        chains = self._chains
        groups = chains.points[:count].reshape(-1, starts, self._teacher.size)
        energies = chains.energies[:count].reshape(-1, starts).mean(axis=0)
        best = groups[:, energies.argmin()]
        width = max(math.sqrt(best.var(axis=0, ddof=1).mean()), 1e-12)
        is_hopeless = energies - energies.min() > self._teacher.size * (1 - math.log(width)) + 10
        if is_hopeless.any():
            groups[:, is_hopeless] = best[:, None]
            chains.warm_up(self._likelihood, _WARM_UP)

    def sample(self, steps: int) -> WeightDraws:
        """The draws of the last run. Each run that disagrees is warm-up for one twice as long."""
        draws = self._lengthen(steps, _PLAIN_DOUBLINGS)
        if draws.is_mixed:
            return draws
        self._heat()
        return self._lengthen(2 * steps, _DOUBLINGS)

    def _lengthen(self, steps: int, doublings: int) -> WeightDraws:
        """Run until the chains agree, or are too far apart for the doublings that are left."""
        return until_mixed(lambda times: self._run(times * steps), doublings, hope=3)

    def _run(self, steps: int) -> WeightDraws:
        """Step and swap, and return the draws of the coldest rung."""
        chains, kept, watched = self._chains, [], []
        each = len(chains.points) // len(chains.powers)
        for step in range(steps):
            chains.step(self._likelihood)
            energies = self._swap(chains.energies, step % 2)
            if (steps - 1 - step) % math.ceil(steps / _KEPT) == 0:
                kept.append(chains.points[:each].copy())
                watched.append(energies[:each])
        points, energies = np.stack(kept, axis=1), np.transpose(watched).round(6)
        self._energy_spread = math.sqrt(energies.var(axis=1).mean())
        if self._is_even:  # each basin has a mirror image, which is the same student
            points *= np.where(points @ self._teacher < 0, -1, 1)[..., None]
        angles = angles_between(points, self._teacher)
        spread = disagreement(angles, unit(points) @ self._probe, energies)
        return WeightDraws([angles], spread, MIXED_BELOW, points.reshape(-1, points.shape[2]))

    def _swap(self, energies: Floats, first: int) -> Floats:
        """Offer a swap to each pair of rungs from ``first`` on. Returns the energies after it."""
        chains = self._chains
        places = np.arange(len(energies)).reshape(len(chains.powers), -1)
        cold, hot = places[first:-1:2], places[first + 1 :: 2]
        gains = -np.diff(chains.powers)[first::2, None] * (energies[cold] - energies[hot])
        swaps = self._rng.standard_exponential(gains.shape) > -gains
        order = np.arange(len(energies))
        order[cold[swaps]], order[hot[swaps]] = hot[swaps], cold[swaps]
        chains.points = chains.points[order]
        return energies[order]

    def _heat(self) -> None:
        """Build the ladders, from every other pair of chains, so that each start is still there."""
        chains = self._chains
        chains.points = chains.points[np.arange(CHAINS) % 4 < 2]
        rungs = [(chains.powers, chains.points, chains.widths, chains.leaps)]
        distance, is_hot = 0.0, False  # from the last rung, in units of the spacing
        while not is_hot and len(rungs) < _MOST_RUNGS and chains.powers[0] > _LEAST_POWER:
            spread = self._energy_spread
            fall = min(0.2 * chains.powers[0], _SPACING / 2 / max(spread, 1e-9))
            chains.powers = chains.powers - fall
            chains.warm_up(self._likelihood, _STAGE_STEPS)
            is_hot = self._run(_HEATING_STEPS).r_hat < _HOT_BELOW
            distance += fall * (spread + self._energy_spread) / 2 / _SPACING
            if is_hot or distance > 0.75:
                rungs.append((chains.powers, chains.points, chains.widths, chains.leaps))
                distance = 0.0
        stacked = map(np.concatenate, zip(*rungs, strict=True))
        chains.powers, chains.points, chains.widths, chains.leaps = stacked
