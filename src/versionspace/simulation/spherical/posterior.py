"""bayes and amp for a sparse teacher, for examples chosen by the teacher's own field, or both."""

import functools
import math
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage, special

from versionspace.model.channels import LabelChannel, Steps
from versionspace.model.problem import Problem
from versionspace.model.selections import Selection
from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import rising_root
from versionspace.simulation.message_passing import (
    LEAST_LIKELIHOOD,
    label_steps,
    mean_outcome,
    message_passing,
    smoothed,
    staircase,
)
from versionspace.simulation.mixing import Mixing, r_hat, until_mixed
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.selection import boundary, is_kept
from versionspace.simulation.sources import unit
from versionspace.simulation.spherical.l1_rules import support_rates

_CHAINS = 8
_DRAWS = 64  # of each chain, before any doubling
_DOUBLINGS = 5
_MIXED_BELOW = 1.1
_TAKEN = 0.35  # the share of shifts that their size is tuned to
_BLURS = (*np.geomspace(1, 2e-3, 19).tolist(), 1e-5)  # of the field, as the cold chains settle
_FIELDS = np.linspace(-8, 8, 1 << 15)  # at which the likelihood is tabulated

_POSTERIOR_MEAN = (
    "The Bayes student knows the channel, the teacher's prior and which of its fields are kept. It "
    "predicts from the mean of its posterior, which equals the vote at large N."
)


def amp(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Approximate message passing. A weight counts as present if that is more likely than not."""
    problem, rho = setting.problem, setting.problem.teacher.nonzero_share
    presence = np.ones(setting.dimension)

    def posterior(field: Floats, precision: float) -> tuple[Floats, float]:
        if rho < 1:
            odds = special.logit(rho) + math.log(rho / precision) / 2 + field**2 / (2 * precision)
            presence[:] = special.expit(odds)
        means = presence * field / precision
        return means, float(np.mean(presence / precision + means * (field / precision - means)))

    def denoise(field: Floats, A: float) -> tuple[Floats, float]:
        """Where being kept depends on the teacher's length, the precision must hold that at 1."""

        def shortfall(log_precision: float) -> float:
            means, variance = posterior(field, math.exp(log_precision))
            return -math.log(np.mean(means**2) + variance)

        precision = rho + max(A, 0.0)
        if problem.keeps_a_share:
            precision = math.exp(rising_root(shortfall, math.log(precision), -60, 200, 1e-9))
        return posterior(field, precision)

    outcome = message_passing(setting, instance, denoise, _likelihoods_of(problem))
    return _with_rates(outcome, presence, instance)


def bayes(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The posterior's mean, from Metropolis chains that move one weight at a time.

    Half start at the teacher, which is itself a draw. So that those cannot pass for mixed while
    they know too much, the others start from message passing, under a blur that fades.
    """
    from versionspace.simulation.spherical.kernels import move_weights  # loads Numba

    problem, size, rho = setting.problem, setting.dimension, setting.problem.teacher.nonzero_share
    columns, classes = np.ascontiguousarray(instance.patterns.T), (instance.labels < 0).astype(int)
    tables, moves = _tables(_likelihoods_of(problem)), _moves(setting)
    guess = amp(setting, instance, rng).weights
    assert guess is not None
    doubt = math.sqrt(max(1 - float(np.mean(guess**2)), _BLURS[-2] ** 2))
    points = guess + doubt * rng.standard_normal((_CHAINS, size))
    ranks = np.argsort(np.argsort(-np.abs(points)))
    points[ranks >= np.count_nonzero(instance.teacher)] = 0
    points[::2] = instance.teacher

    reaches = np.ones(_CHAINS)

    def advance(chains: range, stage: int, *, adapts: bool) -> None:
        for c in chains:
            point, present = points[c], np.count_nonzero(points[c])
            point[:] = unit(point) * math.sqrt(rng.chisquare(present) / rho)  # which no label sees
            order = np.argsort(point == 0, kind="stable")
            likelihood = columns, classes, tables[stage], _FIELDS[-1]
            taken = move_weights(point, order, *likelihood, rho, reaches[c], moves, rng)
            reaches[c] *= math.exp(2 * (taken - _TAKEN)) if adapts else 1.0

    for stage in np.flatnonzero(np.less_equal(_BLURS, doubt)).repeat(2).tolist():
        advance(range(1, _CHAINS, 2), stage, adapts=True)
    for _ in range(_DRAWS // 4):
        advance(range(_CHAINS), -1, adapts=True)
    directions = unit(np.array([instance.teacher, rng.standard_normal(size)]))
    watched: list[Floats] = []
    total, presence = np.zeros(size), np.zeros(size)

    def extend(times: int) -> Mixing:
        while len(watched) < times * _DRAWS:
            advance(range(_CHAINS), -1, adapts=False)
            total[:] += unit(points).mean(axis=0)
            presence[:] += (points != 0).mean(axis=0)
            watched.append(directions @ unit(points).T)
        cosines, probed = np.moveaxis(np.array(watched), 0, -1)
        return Mixing([cosines], max(r_hat(cosines), r_hat(probed)), _MIXED_BELOW)

    run = until_mixed(extend, _DOUBLINGS)
    mean = total / len(watched)
    outcome = mean_outcome(
        mean * math.sqrt(size), 1 - float(mean @ mean), instance, problem.channel, "sampled"
    )
    outcome = _with_rates(replace(outcome, note=_POSTERIOR_MEAN), presence / len(watched), instance)
    return run.judge(outcome)


def cost(setting: Setting) -> Cost:
    moves = _CHAINS * 6 * _DRAWS * _moves(setting)
    cells = setting.examples * setting.dimension
    return Cost(moves * (6e-8 + 1e-9 * setting.examples), 30 + 8e-6 * cells)


def _moves(setting: Setting) -> int:
    """Between two draws. Walls cut a step to 1/N of a weight's variance, so this grows as N^2."""
    return math.ceil(setting.effort * setting.dimension * (10 + setting.dimension / 3))


def _with_rates(outcome: Outcome, presence: Floats, instance: Instance) -> Outcome:
    rates = {} if instance.teacher.all() else support_rates(presence > 0.5, instance.teacher)
    if any(step.place for step in instance.source.channel.clean.steps):
        outcome = replace(outcome, train_error=math.nan)  # the vote does not follow from the mean
    return outcome.having(**rates)


def _likelihoods_of(problem: Problem) -> tuple[Steps, Steps]:
    """The chances to be kept with the label +1, and with -1."""
    if problem.selection and problem.keeps_a_share:
        return _kept_steps(problem.channel, problem.selection)
    return label_steps(problem.channel)


@functools.lru_cache(maxsize=8)
def _kept_steps(channel: LabelChannel, selection: Selection) -> tuple[Steps, Steps]:
    jumps = [*channel.discontinuities, -boundary(selection), boundary(selection)]
    return (
        staircase(lambda u: channel(u) * is_kept(selection, u), jumps),
        staircase(lambda u: (1 - channel(u)) * is_kept(selection, u), jumps),
    )


@functools.lru_cache(maxsize=2)
def _tables(likelihoods: tuple[Steps, Steps]) -> Floats:
    """The log likelihood, by blur, label and field.

    Where a label is impossible it slopes towards the nearest wall, so that a chain finds its way.
    """
    tables = np.empty((len(_BLURS), 2, len(_FIELDS)))
    for (stage, blur), (label, steps) in product(enumerate(_BLURS), enumerate(likelihoods)):
        chance = np.maximum(smoothed(steps, _FIELDS, blur**2)[0], LEAST_LIKELIHOOD)
        depth = ndimage.distance_transform_edt(chance == LEAST_LIKELIHOOD, _FIELDS[1] - _FIELDS[0])
        tables[stage, label] = np.log(chance) - 7 * depth / max(blur, _BLURS[-2])
    return tables
