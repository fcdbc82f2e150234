"""Tree machines against rejection sampling, which is exact and shares no code with the chains."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.simulation.kernels import rejection_sample, trial
from versionspace import simulate
from versionspace.model.machines import CommitteeMachine, ParityMachine
from versionspace.simulation.sources import unit
from versionspace.simulation.trees import measure, volume
from versionspace.simulation.trees.billiard import SoftBilliard
from versionspace.simulation.trees.sampling import _VOTERS, _reach, _sample, bayes, gibbs

pytestmark = pytest.mark.slow

PARITY_2, PARITY_3, COMMITTEE_3 = ParityMachine(2), ParityMachine(3), CommitteeMachine(3)


def outputs(machine, students, patterns):
    """Students by patterns; both arrays end in units by inputs."""
    votes = np.sign(students.transpose(1, 0, 2) @ patterns.transpose(1, 2, 0))
    return votes.prod(axis=0) if machine.name == "parity" else np.sign(votes.sum(axis=0))


def training_errors(machine, students, instance):
    patterns = instance.patterns.reshape(-1, *students.shape[1:])
    return (outputs(machine, students, patterns) != instance.labels).sum(axis=1)


def cosines(students, instance):
    teacher = instance.teacher.reshape(students.shape[1:])
    lengths = np.linalg.norm(students, axis=-1) * np.linalg.norm(teacher, axis=-1)
    return np.clip(np.vecdot(students, teacher) / lengths, -1, 1)


def exact_draws(machine, instance, count):
    shape = machine.hidden, instance.teacher.size // machine.hidden
    return rejection_sample(lambda w: training_errors(machine, w, instance) == 0, shape, count)


def exact_cosines(machine, instance, count=3000):
    return cosines(exact_draws(machine, instance, count), instance)


def agreement(machine, instance, rng, change=lambda billiard: None, reach=math.pi / 2):
    billiard = SoftBilliard(instance, machine, 8, reach, rng)
    for _ in range(10):
        billiard.tune(billiard.run(100)[1])
    change(billiard)
    paths, errors = (array[:, ::30] for array in billiard.run(15_000))
    students = paths.reshape(-1, *paths.shape[2:])
    assert (training_errors(machine, students, instance) == errors.ravel()).all()
    found = np.abs(cosines(paths[errors == 0], instance))
    exact = exact_cosines(machine, instance)
    exact = np.abs(exact[np.arccos(exact).mean(axis=1) < reach] if reach < math.pi / 2 else exact)
    return min(stats.ks_2samp(a, b).pvalue for a, b in zip(found.T, exact.T, strict=True))


@pytest.mark.parametrize(
    ("machine", "dimension", "examples", "patterns"),
    [
        (PARITY_2, 8, 7, "gaussian"),
        (PARITY_3, 9, 6, "gaussian"),
        (COMMITTEE_3, 9, 7, "gaussian"),
        (CommitteeMachine(5), 10, 8, "gaussian"),
        (PARITY_2, 6, 12, "binary"),
        (COMMITTEE_3, 9, 14, "binary"),
    ],
)
def test_visits_without_error_are_uniform(machine, dimension, examples, patterns):
    _, instance, rng = trial(dimension, examples, machine=machine, patterns=patterns)
    assert agreement(machine, instance, rng) > 1e-3


def test_visits_within_a_reach_are_uniform_there():
    _, instance, rng = trial(9, 4, machine=COMMITTEE_3)
    assert 0.2 < np.mean(np.arccos(exact_cosines(COMMITTEE_3, instance)).mean(axis=1) < 1.3) < 0.8
    assert agreement(COMMITTEE_3, instance, rng, reach=1.3) > 1e-3


# A parity machine's version space has a mirror image, which the tethered paths mostly miss.
@pytest.mark.parametrize(
    ("machine", "low", "high"), [(PARITY_2, 0.25, 1), (COMMITTEE_3, 0.85, 1.15)]
)
def test_the_annealed_volume_is_the_share_of_students_that_are_consistent(machine, low, high):
    _, instance, rng = trial(12, 8, machine=machine)
    students = rng.standard_normal((200_000, machine.hidden, 12 // machine.hidden))
    share = np.mean(training_errors(machine, students, instance) == 0)
    found = [volume.annealed_log_volume(machine, instance, 3000, rng) for _ in range(5)]
    assert low < math.exp(np.median(found)) / share < high


def test_hard_walls_are_a_wrong_target():
    def harden(billiard):
        billiard._heights[:] = 1e3

    _, instance, rng = trial(8, 7, machine=PARITY_2)
    assert agreement(PARITY_2, instance, rng, harden) < 1e-8


@pytest.mark.parametrize("machine", [PARITY_2, COMMITTEE_3])
def test_the_reported_means_are_those_of_the_version_space(machine):
    setting, instance, rng = trial(12, 8, machine=machine, effort=4)
    outcome, exact = gibbs(setting, instance, rng), exact_cosines(machine, instance)
    is_parity = machine.name == "parity"
    errors = (measure.parity_error if is_parity else measure.committee_error)(np.arccos(exact))
    overlaps = (np.abs(exact) if is_parity else exact).mean(axis=1)
    noise = 3.5 * math.sqrt(1 / len(exact) + 1 / outcome.extras["effective_samples"])
    assert outcome.status == "ok"
    assert abs(outcome.error - errors.mean()) < noise * errors.std() < 0.015
    assert abs(outcome.overlap - overlaps.mean()) < noise * overlaps.std()


@pytest.mark.parametrize(
    "machine", [PARITY_2, PARITY_3, *(CommitteeMachine(units) for units in (1, 3, 7))]
)
def test_the_error_formula_matches_fresh_patterns(machine):
    rng = np.random.default_rng(0)
    teacher = rng.standard_normal((machine.hidden, 3))
    student = teacher + 0.5 * rng.standard_normal(teacher.shape)
    patterns = rng.standard_normal((200_000, *teacher.shape))
    first, second = outputs(machine, np.array([teacher, student]), patterns)
    lengths = np.linalg.norm(teacher, axis=1) * np.linalg.norm(student, axis=1)
    angles = np.arccos(np.vecdot(teacher, student) / lengths)
    formula = measure.parity_error if machine.name == "parity" else measure.committee_error
    assert formula(angles) == pytest.approx(np.mean(first != second), abs=0.004)


def test_negating_two_units_of_a_parity_machine_changes_no_figure():
    angles = np.array([0.3, 1.0, 2.0])
    negated = np.array([math.pi - 0.3, math.pi - 1.0, 2.0])
    assert measure.parity_error(negated) == pytest.approx(measure.parity_error(angles))
    overlap = measure.MEASURES["parity"].overlap(angles)
    assert measure.MEASURES["parity"].overlap(negated) == pytest.approx(overlap)
    assert measure.MEASURES["parity"].overlap(np.array([math.pi])) == -1


@settings(max_examples=15)
@given(
    st.sampled_from([ParityMachine(1), PARITY_2, PARITY_3, COMMITTEE_3]),
    st.integers(1, 4),
    st.integers(1, 25),
    st.sampled_from(["gaussian", "binary"]),
)
def test_the_student_is_consistent_and_repeatable(machine, inputs, examples, patterns):
    options = {"machine": machine, "patterns": patterns, "effort": 0.2}
    arguments = trial(machine.hidden * inputs, examples, **options)
    outcome = gibbs(*arguments)
    student = outcome.weights.reshape(1, machine.hidden, inputs)
    assert training_errors(machine, student, arguments[1]) == [0]
    assert 0 <= outcome.error < 1
    assert gibbs(*trial(machine.hidden * inputs, examples, **options)).error == outcome.error


def test_chains_that_freeze_are_unmixed_and_the_result_says_why():
    with pytest.warns(UserWarning, match="unmixed"):
        result = simulate(ParityMachine(5), alpha=4, dimension=60, trials=1, effort=0.2)
    (row,) = result.table.itertuples()
    assert (row.status, row.r_hat) == ("unmixed", math.inf)
    assert 0.1 < row.error < 0.45  # that of the teacher's own region
    assert "froze in a glass" in " ".join(repr(result).split())


def test_far_students_are_ruled_out_only_above_the_transition():
    """That lies at alpha = 3.19, and counting alone rules out nothing below 5."""
    below, above = (_reach(*trial(60, p, 1, machine=PARITY_3, effort=0.3)) for p in (120, 240))
    assert below == math.pi / 2
    assert 0.4 < above < 0.8


def test_chains_mix_between_the_transition_and_the_capacity():
    outcome = gibbs(*trial(60, 240, 1, machine=PARITY_3, effort=0.5))
    assert outcome.status == "ok"
    assert 0.12 < outcome.error < 0.26


def test_no_draw_lies_farther_than_the_chains_start():
    angle = volume.farthest_draw(PARITY_2, 2, 24, volume.counted_log_volume(2, 2, 24))
    draws = [exact_cosines(PARITY_2, trial(4, 24, k, machine=PARITY_2)[1], 100) for k in range(5)]
    errors = measure.parity_error(np.arccos(np.concatenate(draws)))
    assert np.quantile(errors, 0.99) < measure.parity_error(np.full(2, angle)) < 0.45


@pytest.mark.parametrize("machine", [PARITY_2, COMMITTEE_3])
def test_bayes_is_the_vote_of_the_version_space(machine):
    setting, instance, rng = trial(6, 14, machine=machine)
    fresh = rng.standard_normal((200, machine.hidden, 6 // machine.hidden))
    exact = outputs(machine, exact_draws(machine, instance, 500), fresh).mean(axis=0)
    votes = _sample(setting, instance, rng)[0].vote(fresh.reshape(200, 6)) / _VOTERS
    assert np.std(votes - exact) < 0.08 < np.std(exact) / 5
    outcome = bayes(setting, instance, rng)
    assert (outcome.status, outcome.train_error, outcome.weights) == ("ok", 0, None)
    assert outcome.error < gibbs(setting, instance, rng).error


# Replica values from a separate implementation. Below its transition a parity machine guesses.
@pytest.mark.parametrize(
    ("machine", "dimension", "alpha", "theory"),
    [(COMMITTEE_3, 45, 1, 0.399887), (COMMITTEE_3, 30, 10, 0.065116), (PARITY_3, 45, 0.8, 0.5)],
)
def test_gibbs_agrees_with_replica_theory(machine, dimension, alpha, theory):
    # The spread is that of the instances, so short chains lose nothing.
    options = {"machine": machine, "effort": 0.4}
    outcomes = [gibbs(*trial(dimension, round(alpha * dimension), k, **options)) for k in range(20)]
    errors = [outcome.error for outcome in outcomes]
    assert {outcome.status for outcome in outcomes} == {"ok"}
    # Each unit's length is idle, so K of the N weights count for nothing.
    allowed = 3 * stats.sem(errors) + theory * machine.hidden / dimension
    assert abs(np.mean(errors) - theory) < allowed < 0.25 * theory


def test_two_draws_differ_as_a_draw_and_the_teacher_do():
    """That holds exactly at any size, since the teacher is itself a draw of the version space."""
    excess = []
    for index in range(30):
        setting, instance, rng = trial(15, 100, index, machine=COMMITTEE_3)
        billiard = SoftBilliard(instance, COMMITTEE_3, 8, _reach(setting, instance, rng), rng)
        for _ in range(8):
            billiard.tune(billiard.run(100)[1])
        paths, errors = billiard.run(600)
        planted, found = (unit(paths[half][errors[half] == 0]) for half in (np.s_[:4], np.s_[4:]))
        count = min(len(planted), len(found))
        pairs = np.vecdot(planted[:count], found[:count]), cosines(planted, instance)
        mutual, to_teacher = (measure.committee_error(np.arccos(c)).mean() for c in pairs)
        excess.append(to_teacher / mutual - 1)
    assert abs(np.mean(excess)) < 3 * stats.sem(excess) < 0.12


def test_a_size_too_small_for_the_theory_is_named_and_is_not_the_default():
    options = {"alpha": 0.5, "trials": 1, "effort": 0.2}
    small, usual = simulate(PARITY_3, dimension=24, **options), simulate(PARITY_3, **options)
    assert "by 12% or more" in " ".join(repr(small).split())
    assert usual.table["dimension"].item() == 60
    assert "or more" not in " ".join(usual.notes)
