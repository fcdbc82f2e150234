"""The Ising students of one trial. Kernels load on first use, so that a forecast is instant."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from versionspace.model.channels import CLEAN, Flips, LabelChannel
from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising import plan
from versionspace.simulation.ising.bayes import guess_means
from versionspace.simulation.ising.histogram import (
    ErrorLevel,
    StudentHistogram,
    errors_by_overlap,
    is_binary,
)
from versionspace.simulation.measure import outcome_of, perceptron_outcome, signed_patterns
from versionspace.simulation.records import Instance, Outcome, Setting

Count = TypeVar("Count")

_FROZEN = 1e6  # past this beta no student with a further error has any weight in a float
_OUT_OF_NODES = Outcome(
    "failed",
    "exact",
    note="Branch and bound ran out of nodes before it had counted the version space. "
    "Raise `effort`, or lower `dimension`.",
)


def worst(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The student with the largest gap: exact within reach of enumeration, else the best found."""
    channel = setting.problem.channel
    if not plan.worst_plan(setting).exact:
        # Under flips the test error is linear in the angle.
        angles = np.linspace(0, math.pi, 1025 if channel.flip_rate is None else 2)
        return _search(setting, instance, rng, errors_by_overlap(np.cos(angles), channel)[1])
    histogram = _shared(instance, enumerate_students, channel)
    outcome = perceptron_outcome(histogram.worst, instance, "exact")
    return _with_count(outcome, setting, histogram.fewest, histogram.rows())


def gibbs(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The exact mean over the version space, whose entropy is ln(students)/N."""

    def mean(space: ErrorLevel) -> Outcome:
        return _mean(space, setting).having(entropy=math.log(space.students) / setting.dimension)

    return _from_version_space(setting, instance, mean)


def thermal_gibbs(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The mean over all students, each weighted by exp(-training errors/temperature)."""
    beta, channel = min(1 / setting.student.temperature, _FROZEN), setting.problem.channel
    if not plan.thermal_plan(setting).exact:
        from versionspace.simulation.ising.tempering import Energy, sample

        # That weight is the likelihood of labels that are flipped at this rate.
        flips = Flips(math.exp(-beta) / (1 + math.exp(-beta)))
        guess = guess_means(setting, instance, flips, rng)
        draws = sample(Energy(beta), instance, plan.tempering_sweeps(setting), rng, guess)
        overlaps = draws.overlaps.ravel()
        figures = _weighted(overlaps, draws.errors.ravel(), None, setting)
        return draws.judge(outcome_of(figures, "sampled", weights=draws.students[0]))
    histogram = _shared(instance, enumerate_students, channel)
    overlaps, errors, students = (rows := histogram.rows()).T
    energies = beta * (errors - errors.min())
    masses = students * np.exp(-energies)
    entropy = math.log(masses.sum()) + np.average(energies, weights=masses)
    figures = _weighted(overlaps, errors, masses, setting)
    outcome = outcome_of(figures | {"entropy": float(entropy) / setting.dimension}, "exact")
    return _with_count(outcome, setting, histogram.fewest, rows)


def worst_consistent(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The consistent student with the greatest error."""
    return _from_version_space(setting, instance, lambda space: _one(space.farthest, instance))


def best_consistent(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The consistent student with the least error, the teacher aside while others remain."""
    return _from_version_space(setting, instance, lambda space: _one(space.nearest, instance))


def least_error(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The mean over all the students that tie for the fewest errors, or the best one found."""
    chosen = plan.least_error_plan(setting)
    level, counts = _fewest(setting, instance, chosen) if chosen.exact else (None, None)
    if level is not None and level.students:
        return _with_count(_mean(level, setting), setting, level, counts)
    if not chosen.otherwise:
        return _OUT_OF_NODES
    found = _search(setting, instance, rng, np.zeros(2))
    return found if level is None else _with_count(found, setting, level, None)


def enumerate_students(
    signed: Floats, teacher: Floats, channel: LabelChannel = CLEAN
) -> StudentHistogram:
    """Count all 2^N students by the quickest path that takes these labelled patterns."""
    examples, dimension = signed.shape
    if is_binary(signed):
        if examples <= plan.MOST_SLICED_EXAMPLES:
            from versionspace.simulation.ising.sliced import count_sliced

            return count_sliced(signed, teacher, channel)
    elif plan.is_worth_slicing(dimension, examples):
        from versionspace.simulation.ising.sliced import count_real

        return count_real(signed, teacher, channel)
    from versionspace.simulation.ising.general import count_general

    return count_general(signed, teacher, channel)


def _from_version_space(
    setting: Setting, instance: Instance, describe: Callable[[ErrorLevel], Outcome]
) -> Outcome:
    level, counts = _fewest(setting, instance, plan.consistent_plan(setting))
    if level is None:
        return _OUT_OF_NODES
    if level.errors or not level.students:
        return Outcome("empty", "exact", counts=counts)
    return _with_count(describe(level), setting, level, counts)


def _fewest(
    setting: Setting, instance: Instance, chosen: plan.Plan
) -> tuple[ErrorLevel | None, Floats | None]:
    """The students with the fewest errors, and the counts. Branching sees only consistent ones."""
    channel = setting.problem.channel
    if chosen.exact == "enumeration":
        histogram = _shared(instance, enumerate_students, channel)
        return histogram.fewest, histogram.rows()
    from versionspace.simulation.ising.branching import count_consistent

    return _shared(instance, count_consistent, plan.node_budget(setting), channel), None


def _with_count(
    outcome: Outcome, setting: Setting, fewest: ErrorLevel, counts: Floats | None
) -> Outcome:
    """The outcome with what an exact count also tells."""
    if not plan.is_learnable(setting):
        outcome = outcome.having(separable=float(fewest.errors == 0 and fewest.students > 0))
    return replace(outcome, counts=counts)


def _mean(level: ErrorLevel, setting: Setting) -> Outcome:
    return Outcome(
        "ok",
        "exact",
        error=level.error_sum / level.students,
        train_error=level.errors / setting.examples,
        overlap=level.overlap_sum / level.students,
        test_error=level.test_error_sum / level.students,
    )


def _weighted(
    overlaps: Floats, errors: Floats, masses: Floats | None, setting: Setting
) -> dict[str, float]:
    error, test_error = errors_by_overlap(overlaps, setting.problem.channel)
    figures = {
        "error": error,
        "test_error": test_error,
        "train_error": errors / setting.examples,
        "overlap": overlaps,
    }
    return {name: float(np.average(values, weights=masses)) for name, values in figures.items()}


def _one(weights: Floats | None, instance: Instance) -> Outcome:
    """A level lacks a nearest student only if it holds the teacher alone."""
    return perceptron_outcome(instance.teacher if weights is None else weights, instance, "exact")


def _search(
    setting: Setting, instance: Instance, rng: np.random.Generator, test_errors: Floats
) -> Outcome:
    from versionspace.simulation.ising.annealing import anneal

    signed, (starts, sweeps) = signed_patterns(instance), plan.search_runs(setting)
    weights = anneal(
        signed, instance.teacher, rng, test_errors=test_errors, starts=starts, sweeps=sweeps
    )
    return perceptron_outcome(weights, instance, "search")


def _shared(instance: Instance, count: Callable[..., Count], *arguments: object) -> Count:
    """The result of ``count``, which is worked out once for all the students of a trial."""
    if (key := (count, *arguments)) not in instance.shared:
        instance.shared[key] = count(signed_patterns(instance), instance.teacher, *arguments)
    counted: Count = instance.shared[key]
    return counted
