"""The Gibbs and the Bayes student of the spherical perceptron, from Markov chains.

Hard walls go to the billiard. A temperature, or labels that the teacher does not fix, go to
tempered Hamiltonian chains with soft walls.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from versionspace.model.channels import Flips
from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import (
    fields_of,
    outcome_of,
    perceptron_outcome,
    predictor_outcome,
    train_error,
)
from versionspace.simulation.message_passing import message_passing
from versionspace.simulation.mixing import Mixing, disagreement, until_mixed
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import Figures, unit
from versionspace.simulation.spherical import rules
from versionspace.simulation.spherical.hamiltonian import Likelihood
from versionspace.simulation.spherical.tempering import CHAINS, MIXED_BELOW, TemperedSampler
from versionspace.simulation.spherical.walls import Walls

_GIBBS_STEPS = 32
# The mean of M independent draws errs more than the true mean by a share near 1/(2M), here 1/4000.
_BAYES_STEPS = 128
_SOFT_BAYES_STEPS = 64
_FEWEST_STEPS = 8
_DOUBLINGS = 4
_DRAWS_AT_ONCE = 512
_VOTERS = 1024

_CENTRE = (
    "The Bayes student is the version space's centre of mass, which equals the vote at large N."
)
_POSTERIOR_MEAN = (
    "The Bayes student knows the channel. It is the mean of its posterior, which equals the vote "
    "at large N."
)
_EQUIVALENT = " It takes the features for Gaussian, and does not invert them."
_VOTE = (
    "The Bayes student knows the channel, and is then no perceptron: draws from its posterior "
    "vote, on the training examples as on fresh ones. Its overlap is that of their mean."
)


def gibbs(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The mean figures of uniform draws from the version space, and one draw's weights."""
    space = _WeightSpace(setting, instance)
    start, figures = space.teacher, {}
    if not setting.is_teacher_consistent:
        widest = rules.max_margin(setting, instance, rng)
        if widest.weights is None:
            return widest
        start, figures = space.point(widest.weights), {"separable": 1.0}
    tally, walls = _MeanFigures(setting, instance), Walls(space.patterns, instance.labels, start)
    steps = setting.steps(_GIBBS_STEPS, _FEWEST_STEPS)
    run = _sample_cone(walls, space.teacher, steps, lambda w: tally.add(space.weights(w)), rng)
    weights = tally.last * math.sqrt(setting.dimension)
    figures["train_error"] = train_error(fields_of(weights, instance.patterns), instance)
    return run.judge(outcome_of(figures | tally.means(), "sampled", weights=weights))


def thermal_gibbs(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The mean figures of students drawn with the weight exp(-training errors/temperature).

    That weight is the likelihood of flipped labels, and a normal vector that has it points as the
    Gibbs student does.
    """
    space, channel = _WeightSpace(setting, instance), setting.problem.channel
    factor = math.exp(-1 / setting.student.temperature)
    likelihood = Likelihood(Flips(factor / (1 + factor)), [0.0])
    starts = [space.teacher]
    if not Likelihood(channel, channel.discontinuities).is_monotone:
        starts.append(-space.teacher)
    rows = space.patterns / math.sqrt(setting.dimension)
    sampler = TemperedSampler(rows, instance.labels, likelihood, space.teacher, rng)
    sampler.start(starts, setting.effort, guess=np.zeros(space.teacher.size))
    draws = sampler.sample(setting.steps(_GIBBS_STEPS, _FEWEST_STEPS))

    tally, missed = _MeanFigures(setting, instance), 0
    for points in np.array_split(draws.points, math.ceil(len(draws.points) / CHAINS)):
        tally.add(space.weights(unit(points)))
        missed += int(np.count_nonzero(points @ rows.T * instance.labels <= 0))
    figures = {"train_error": missed / (len(draws.points) * len(rows)), **tally.means()}
    weights = tally.last * math.sqrt(setting.dimension)
    return draws.judge(outcome_of(figures, "sampled", weights=weights))


def bayes(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The prediction with the least expected error, given the channel and the teacher's prior."""
    if not setting.is_teacher_consistent:
        return _posterior(setting, instance, rng)
    belief, is_structured = instance.source.belief(), setting.problem.patterns.is_structured
    rows = belief.features(instance.patterns) if is_structured else instance.patterns
    total, steps = np.zeros((CHAINS, rows.shape[1])), setting.steps(_BAYES_STEPS, _FEWEST_STEPS)
    walls = Walls(rows, instance.labels, belief.truth)
    run = _sample_cone(walls, belief.truth, steps, lambda w: np.add(total, w, out=total), rng)
    centre = _in_span(total.sum(axis=0), rows)
    weights = unit(belief.pull(centre) if is_structured else centre) * math.sqrt(centre.size)
    return run.judge(perceptron_outcome(weights, instance, "sampled", note=_CENTRE))


def gibbs_cost(setting: Setting) -> Cost:
    """The forecast for `gibbs`."""
    return _billiard_cost(setting, setting.steps(_GIBBS_STEPS, _FEWEST_STEPS))


def thermal_cost(setting: Setting) -> Cost:
    """The forecast for `thermal_gibbs`. Errors that cannot be avoided call for tempering."""
    lengthening = 2 if setting.is_teacher_consistent else 30
    return _soft_cost(setting, lengthening * setting.steps(_GIBBS_STEPS, _FEWEST_STEPS))


def bayes_cost(setting: Setting) -> Cost:
    """The forecast for `bayes`. A channel with several jumps calls for tempering."""
    if setting.is_teacher_consistent:
        return _billiard_cost(setting, setting.steps(_BAYES_STEPS, _FEWEST_STEPS))
    lengthening = 2 if len(setting.problem.channel.discontinuities) < 2 else 40
    return _soft_cost(setting, lengthening * setting.steps(_SOFT_BAYES_STEPS, _FEWEST_STEPS))


def near_walls(dimension: int, examples: int) -> int:
    """How many walls the billiard bounces off. The others refuse under one flight in a hundred."""
    return min(examples, 6 * dimension + 192)


def _billiard_cost(setting: Setting, steps: int) -> Cost:
    dimension, examples = setting.dimension, setting.examples
    near, steps = near_walls(dimension, examples), 12 + steps
    checked = min(examples, 2 * dimension**1.5) if near < examples else 0
    bounces = min(0.4 * examples, 1.6 * dimension)
    per_wall = 1.6e-10 if near < 2000 else 2e-10  # past that size the Gram matrix leaves the cache
    flight = 3e-6 + bounces * (5e-9 + near * per_wall) + 4e-11 * dimension * (near + 2 * checked)
    setup = 3e-11 * near**2 * dimension + examples * (2e-7 + 2e-9 * dimension)
    size = 4 * near**2 + 8 * dimension * near + 50 * examples
    if setting.problem.patterns.family == "binary":  # repeats are compared in two copies
        size += 16 * dimension * examples
    size += 8 * CHAINS * (8 * dimension + 10 * steps) + 32 * _DRAWS_AT_ONCE * dimension
    return Cost(setup + CHAINS * steps * (flight + 2e-8 * dimension), size / 1e6)


def _soft_cost(setting: Setting, steps: int) -> Cost:
    """``steps`` counts those of 16 chains, at whatever temperature."""
    dimension, examples = setting.dimension, setting.examples
    crossings = min(examples, 12 * dimension)
    flight = 2e-5 + crossings * (4e-8 + 2e-10 * examples) + 5e-10 * examples * dimension
    size = 4 * examples**2 + 15_000 * examples + 60_000 * dimension + 30e6
    return Cost(0.1 + CHAINS * (68 + steps) * flight, size / 1e6)


class _WeightSpace:
    """Where the chains move. An intercept is one more weight, on a constant input.

    That input is sqrt(N), so the intercept's prior is as wide as the field, and soon forgotten.
    """

    def __init__(self, setting: Setting, instance: Instance) -> None:
        self.patterns, self.teacher = instance.patterns, instance.teacher
        self._scales = np.ones(setting.dimension)
        if setting.has_intercept:
            self._scales = np.append(self._scales, math.sqrt(setting.dimension))
            self.patterns = np.insert(self.patterns, setting.dimension, self._scales[-1], axis=1)
            self.teacher = np.append(self.teacher, 0.0)

    def weights(self, points: Floats) -> Floats:
        return points * self._scales

    def point(self, weights: Floats) -> Floats:
        return weights / self._scales


class _MeanFigures:
    """The mean figures of many students, which are measured a block at a time."""

    def __init__(self, setting: Setting, instance: Instance) -> None:
        is_counted = setting.problem.patterns.family == "random-features"  # on fresh examples
        self._at_once = _DRAWS_AT_ONCE if is_counted else 2 * CHAINS
        self._measure, self._count = instance.source.measure, 0
        self._block: list[Floats] = []
        self._sums: Counter[str] = Counter()

    def add(self, students: Floats) -> None:
        if len(self._block) * CHAINS >= self._at_once:
            self._flush()
        self._block.append(students)
        self.last = students[0]

    def means(self) -> Figures:
        self._flush()
        return {name: total / self._count for name, total in self._sums.items()}

    def _flush(self) -> None:
        students, self._block = np.concatenate(self._block), []
        self._sums.update({k: len(students) * v for k, v in self._measure(students).items()})
        self._count += len(students)


def _sample_cone(
    walls: Walls,
    teacher: Floats,
    steps: int,
    keep: Callable[[Floats], object],
    rng: np.random.Generator,
) -> Mixing:
    """Hand ``keep`` each step's draws. Their angles to the ``teacher`` are watched."""
    from versionspace.simulation.spherical.billiard import Billiard  # loads Numba

    billiard = Billiard(walls, near_walls(teacher.size, len(walls)), CHAINS, rng)
    # The angle to the teacher cannot tell left from right, so a random direction is watched too.
    directions = unit(np.array([teacher, rng.standard_normal(teacher.size)]))
    watched: list[Floats] = []

    def extend(times: int) -> Mixing:
        while len(watched) < times * steps:
            keep(points := billiard.step())
            watched.append(directions @ points.T)
        cosines, probed = np.stack(watched, axis=-1)
        angles = np.arccos(cosines.clip(-1, 1))
        spread = disagreement(angles, probed) if billiard.is_precise else math.inf
        return Mixing([angles], spread, MIXED_BELOW)

    return until_mixed(extend, _DOUBLINGS)


def _in_span(centre: Floats, patterns: Floats) -> Floats:
    """The part of ``centre`` in the patterns' span, where by symmetry a posterior's mean lies.

    The rest is sampling noise, which would swamp it at small alpha.
    """
    if len(patterns) >= centre.size:
        return centre
    return np.asarray(np.linalg.lstsq(patterns, patterns @ centre)[0], dtype=float)


def _posterior(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The Bayes student where the labels are not simply the sign of the teacher's field.

    The teacher is itself a draw from the posterior, so chains may start at it. But where the
    channel is not monotone the posterior is in pieces, and a chain that stayed in the teacher's
    would know too much. Half of the chains then start from what the examples alone tell.
    """
    belief, channel = instance.source.belief(), setting.problem.channel
    rows = belief.features(instance.patterns)
    likelihood = Likelihood(channel, channel.discontinuities, belief.noise)
    sampler = TemperedSampler(rows, instance.labels, likelihood, belief.truth, rng)
    guess = None if likelihood.is_monotone else _guess(setting, instance, rows.shape[1])
    sampler.start([belief.truth], setting.effort, guess)
    draws = sampler.sample(setting.steps(_SOFT_BAYES_STEPS, _FEWEST_STEPS))

    mean = _in_span(draws.points.mean(axis=0), rows)
    weights = unit(belief.pull(mean)) * math.sqrt(setting.dimension)
    caveat = _EQUIVALENT if setting.problem.patterns.family == "random-features" else ""
    centre = perceptron_outcome(weights, instance, "sampled", note=_POSTERIOR_MEAN + caveat)
    if likelihood.is_odd_and_rising:
        return draws.judge(centre)
    voters = draws.points[:: math.ceil(len(draws.points) / _VOTERS)]

    def vote(patterns: Floats) -> Floats:
        parts = np.array_split(belief.features(patterns), math.ceil(len(patterns) / 100))
        return np.hstack([likelihood.chance_at(x @ voters.T).mean(axis=1) - 0.5 for x in parts])

    outcome = predictor_outcome(vote, instance, note=_VOTE + caveat)
    return draws.judge(replace(outcome, overlap=centre.overlap))


def _guess(setting: Setting, instance: Instance, size: int) -> Floats:
    """The posterior's mean by message passing, which finds the teacher outside a hard phase.

    It needs independent inputs. On others the guess is the prior's mean.
    """
    if setting.problem.patterns.is_structured:
        return np.zeros(size)
    found = message_passing(setting, instance, lambda B, A: (B / (1 + abs(A)), 1 / (1 + abs(A))))
    return np.zeros(size) if found.weights is None else found.weights
