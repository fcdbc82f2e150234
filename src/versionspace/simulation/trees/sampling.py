"""The Gibbs and Bayes students of a tree machine, from a billiard with soft walls."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from versionspace.model.machines import Machine
from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import predictor_outcome
from versionspace.simulation.mixing import NO_DRAWS, Mixing, r_hat, until_mixed
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import unit
from versionspace.simulation.trees.measure import MEASURES, tree_outputs, unit_angles

_CHAINS = 8
_BLOCK = 100  # sweeps between two tunings of the walls
_BLOCKS = 20
_FEWEST_BLOCKS = 4
_MOST_FOUND_BY_LUCK = 40  # past this N, a random start that is slow to find a student finds none
_FEWEST_DRAWS = 20
# Stricter than for the perceptron, whose version space is known to be in one piece.
_MIXED_BELOW = 1.05
_VOTERS = 301  # their vote errs more than that of the whole version space by a share near 1/300
_VOTE = "The simulated bayes is a vote of draws from the version space, counted on fresh examples."


def gibbs(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Error and overlap are means over all consistent draws; the weights are one of the draws."""
    visits, mixing = _sample(setting, instance, rng)
    return mixing.judge(visits.outcome()) if visits.students else NO_DRAWS


def bayes(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The vote of the version space. It is no tree, and so has neither weights nor an overlap."""
    visits, mixing = _sample(setting, instance, rng)
    if not visits.students:
        return NO_DRAWS
    return mixing.judge(predictor_outcome(visits.vote, instance, note=_VOTE))


def _sample(
    setting: Setting, instance: Instance, rng: np.random.Generator
) -> tuple["_Visits", Mixing]:
    """The last run of the chains, which go on until they agree.

    While the chains disagree, all that they have done counts as warm-up, and they run as long
    again. If all have strayed from the version space, the visits are those of the teacher's own
    region, where agreement proves nothing.
    """
    from versionspace.simulation.trees.billiard import SoftBilliard  # loads Numba

    reach = _reach(setting, instance, rng)
    billiard = SoftBilliard(instance, setting.machine, _CHAINS, reach, rng)
    blocks = _blocks(setting)
    for _ in range(blocks):
        billiard.tune(billiard.run(_BLOCK)[1])
    visits = _Visits(instance, setting.machine)

    def run(times: int, *, tunes: bool = True) -> Mixing:
        nonlocal visits
        if tunes and visits.errors:
            billiard.tune(np.hstack(visits.errors))
        visits = _Visits(instance, setting.machine)
        for _ in range(times * blocks):
            visits.add(*billiard.run(_BLOCK))
        return visits.mixing()

    mixing = until_mixed(run, 1)
    needs_luck = reach == math.pi / 2 and setting.dimension > _MOST_FOUND_BY_LUCK
    is_hopeless = math.isinf(mixing.r_hat) and needs_luck
    if not (mixing.is_mixed or is_hopeless):
        mixing = until_mixed(lambda times: run(4 * times), 1)
    if not visits.students:
        billiard.recall()
        mixing = replace(run(1, tunes=False), r_hat=math.inf)
    return visits, mixing


def _reach(setting: Setting, instance: Instance, rng: np.random.Generator) -> float:
    """How far from the teacher a draw can lie.

    Counting is free. The volume is measured only where that rules nothing out, and chains that
    start at random may freeze before they find a consistent student.
    """
    from versionspace.simulation.trees import volume  # loads Numba

    machine, units = setting.machine, int(setting.machine.units)
    shape = setting.dimension // units, setting.examples
    reach = volume.farthest_draw(machine, *shape, volume.counted_log_volume(units, *shape))
    if reach < math.pi / 2 or not (sweeps := _volume_sweeps(setting)):
        return reach
    log_volume = volume.annealed_log_volume(machine, instance, sweeps, rng)
    return volume.farthest_draw(machine, *shape, log_volume)


def _volume_sweeps(setting: Setting) -> int:
    may_freeze = _MOST_FOUND_BY_LUCK < setting.dimension < setting.examples
    return 750 * _blocks(setting) if may_freeze else 0


def cost(setting: Setting) -> Cost:
    units, dimension, examples = int(setting.machine.units), setting.dimension, setting.examples
    inputs = dimension / units
    events = min(4 * inputs, 0.45 * examples)
    flight = 3e-7 + events * (3e-8 + 6e-10 * examples + 1e-9 * inputs) + 2e-8 * inputs
    flight += examples * (6e-9 + 5e-10 * inputs) + 1e-9 * units
    # Past alpha = 1 the chains often need their doublings.
    sweeps = _CHAINS * _BLOCK * _blocks(setting) * (2 if examples <= dimension else 8)
    size = 8 * units * examples**2 + 32 * examples * (dimension + units)
    size += (100 + 4 * dimension) * sweeps
    size += 8 * _CHAINS * _BLOCK * (5 * dimension + 8 * units + (2 * units + 2) * examples)
    volume = _volume_sweeps(setting) * dimension * (5e-7 + 3e-9 * examples)
    return Cost(sweeps * units * flight + volume, size / 1e6)


def _blocks(setting: Setting) -> int:
    return setting.steps(_BLOCKS, _FEWEST_BLOCKS)


class _Visits:
    """The error and overlap of each chain's visits to the version space."""

    def __init__(self, instance: Instance, machine: Machine) -> None:
        self._machine, self._labels, units = machine, instance.labels, int(machine.units)
        self._teacher = unit(instance.teacher.reshape(units, -1))
        self._patterns = instance.patterns
        self._figures: list[list[Floats]] = [[] for _ in range(_CHAINS)]
        self.students: list[Floats] = []
        self.errors: list[NDArray[np.int64]] = []  # after every sweep, to tune the walls by

    def add(self, paths: Floats, errors: NDArray[np.int64]) -> None:
        self.errors.append(errors)
        chains = np.nonzero(errors == 0)[0]
        students = unit(paths[errors == 0])
        # The chains' walls are slightly off, so consistency is checked on the examples themselves.
        outputs = tree_outputs(self._machine, students, self._patterns)
        consistent = (outputs * self._labels > 0).all(axis=1)
        chains, students = chains[consistent], students[consistent]
        angles, measure = unit_angles(students, self._teacher), MEASURES[self._machine.name]
        figures = np.stack([measure.error(angles), measure.overlap(angles)])
        for chain, own in enumerate(self._figures):
            own.append(figures[:, chains == chain])
        self.students += [students] * bool(len(students))

    def vote(self, patterns: Floats) -> Floats:
        """The sum of the outputs of draws that are spread evenly over all."""
        students = np.concatenate(self.students)
        voters = students[np.arange(_VOTERS) * len(students) // _VOTERS]
        groups = np.array_split(voters, 20)  # which bounds the memory
        return np.asarray(sum(tree_outputs(self._machine, g, patterns).sum(axis=0) for g in groups))

    def mixing(self) -> Mixing:
        """Of both figures, thinned to the shortest chain. If that is too short, r_hat is inf."""
        chains = [np.hstack(own) for own in self._figures]
        length = min(chain.shape[1] for chain in chains)
        if length < _FEWEST_DRAWS:
            return Mixing([], math.inf, _MIXED_BELOW)
        thinned = [chain[:, np.arange(length) * chain.shape[1] // length] for chain in chains]
        figures = list(np.stack(thinned, axis=1))
        return Mixing(figures, max(map(r_hat, figures)), _MIXED_BELOW)

    def outcome(self) -> Outcome:
        """The mean figures of the visits, and the weights of the last."""
        error, overlap = np.hstack([np.hstack(own) for own in self._figures]).mean(axis=1).tolist()
        weights = self.students[-1][-1].ravel() * math.sqrt(self._teacher.shape[1])
        return Outcome("ok", "sampled", error, 0.0, overlap, weights=weights, test_error=error)
