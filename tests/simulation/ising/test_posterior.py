"""Tempering, the Bayes vote and AMP: against brute force, and against the replica values."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import versionspace as vs
from tests.simulation.ising.brute_force import all_students, everyone, run, setting_of
from versionspace.model.channels import channel_from
from versionspace.model.students import Named
from versionspace.simulation.instances import draw_instance
from versionspace.simulation.ising import plan
from versionspace.simulation.ising.tempering import Energy, sample
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.message_passing import label_steps, smoothed

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("patterns", "dimension"), [("binary", 6), ("gaussian", 7)])
def test_tempering_draws_the_boltzmann_law_and_no_other(patterns, dimension):
    instance = draw_instance(setting_of(dimension, 30, patterns=patterns, channel="random"), 0, 0)
    errors = everyone(signed_patterns(instance), instance.teacher).errors
    draws = sample(Energy(0.8), instance, 4096, np.random.default_rng(0))
    codes = (draws.students > 0) @ (1 << np.arange(dimension))[::-1]
    np.testing.assert_array_equal(errors[codes], draws.errors.ravel())
    np.testing.assert_allclose(draws.energies, 0.8 * draws.errors)

    def agreement(beta):
        law = np.exp(-beta * errors) / np.exp(-beta * errors).sum()
        cells = np.where(law * len(codes) > 10, np.arange(len(law)) + 1, 0)
        seen, expected = np.bincount(cells[codes], None, len(law) + 1), np.bincount(cells, law)
        used = np.flatnonzero(expected)
        return stats.chisquare(seen[used], expected[used] * len(codes)).pvalue

    assert agreement(0.8) > 1e-3
    assert agreement(0.7) < 1e-6


def test_chains_in_different_phases_are_unmixed():
    warm, _ = run([Named("gibbs", 0.2)], 201, 270, effort=0.01)
    assert (warm.status, warm.method) == ("unmixed", "sampled")


@pytest.mark.parametrize(("channel", "examples"), [("flips:0", 183), ("flips:0.1", 305)])
def test_cold_chains_mix_where_the_teachers_phase_is_the_only_one(channel, examples):
    cold, _ = run([Named("gibbs", 0.3)], 61, examples, channel=channel)
    assert (cold.status, cold.method) == ("ok", "sampled")
    assert cold.overlap > 0.999


def test_tempering_agrees_with_replica_theory():
    """The figures, at alpha = 1 and temperature 1, are from an independent RS solution."""
    outcomes = [run([Named("gibbs", 1)], 81, 81, trial=t, effort=0.1)[0] for t in range(10)]
    assert {outcome.status for outcome in outcomes} == {"ok"}
    values = np.array([(outcome.error, outcome.train_error) for outcome in outcomes])
    allowed = 3 * values.std(axis=0) / math.sqrt(len(values))
    np.testing.assert_array_less(abs(values.mean(axis=0) - [0.41252, 0.21652]), allowed)


@pytest.mark.parametrize(
    ("channel", "patterns", "dimension", "is_listed"),
    [
        ("flips:0", "gaussian", 9, True),
        ("flips:0", "binary", 10, False),
        ("flips:0.15", "binary", 9, False),
        ("threshold:1", "binary", 9, False),  # a field can equal the threshold
        ("wedge:0.2", "gaussian", 9, False),
        ("logit:3", "gaussian", 9, False),
    ],
)
def test_the_vote_equals_that_of_all_students(monkeypatch, channel, patterns, dimension, is_listed):
    if not is_listed:
        monkeypatch.setattr(plan, "bayes_plan", lambda _: plan.Plan(None, "tempering"))
    vote, instance = run(["bayes"], dimension, 4, "ising", patterns, channel=channel)
    p, students = channel_from(channel), all_students(dimension)
    fields = students @ instance.patterns.T / math.sqrt(dimension)
    law = (np.where(instance.labels > 0, p(fields), 1 - p(fields)) * (fields != 0)).prod(axis=1)
    law /= law.sum()

    def lead(inputs):
        return np.round((p(inputs @ students[law > 0].T / dimension**0.5) - 0.5) @ law[law > 0], 12)

    exact = replace(instance.source, binary=False).count(lead)
    assert (vote.status, vote.method) == ("ok", "exact" if is_listed else "sampled")
    assert np.count_nonzero(law) > 2
    np.testing.assert_allclose(vote.weights, law @ students, atol=1e-12 if is_listed else 0.12)
    found = {"error": vote.error, "test_error": vote.test_error}
    # Four standard deviations: from stream to stream the error scatters by 0.012.
    assert found == pytest.approx(exact, abs=1e-12 if is_listed else 0.048)
    assert vote.train_error == np.mean(1 - np.sign(lead(instance.patterns)) * instance.labels) / 2


def test_a_large_version_space_votes_by_a_uniform_sample():
    vote, instance = run(["bayes"], 15, 2)
    students = all_students(15)
    mean = students[(students @ signed_patterns(instance).T > 0).all(axis=1)].mean(axis=0)
    assert (vote.method, vote.train_error, "r_hat" in vote.extras) == ("sampled", 0, False)
    np.testing.assert_allclose(vote.weights, mean, atol=4 / math.sqrt(plan.VOTERS))


def test_random_labels_teach_nothing():
    for outcome in run(["bayes", "amp"], 15, 30, channel="random", effort=0.1)[:2]:
        assert outcome.status == "ok"
        assert (outcome.error, outcome.test_error, outcome.train_error) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("channel", ["flips:0", "flips:0.1", "probit:0.5", "logit:4"])
def test_amp_gives_nearly_the_posterior_mean(channel):
    """It is exact only as N grows, and is allowed the share 1/sqrt(N)."""
    outcome, instance = run(["amp"], 16, 8, "ising", "gaussian", channel=channel)
    students = all_students(16)
    plus = channel_from(channel)(students @ instance.patterns.T / 4)
    mean = np.average(students, 0, np.where(instance.labels > 0, plus, 1 - plus).prod(axis=1))
    assert np.linalg.norm(outcome.weights - mean) < np.linalg.norm(mean) / math.sqrt(16)


def test_amp_follows_its_state_evolution_through_the_hard_phase():
    """The errors are from an independent solution of the RS equations."""
    table = vs.simulate(
        vs.IsingPerceptron(), "amp", alpha=[0.5, 1, 1.3, 1.7], dimension=1001, trials=5
    ).table
    assert set(table["status"]) == {"ok"}
    np.testing.assert_allclose(table["error"][:2], [0.317903, 0.230627], atol=0.01)
    assert table["error"][2] > 0.15  # though the teacher is the only consistent student
    assert table["error"][3] == 0


def test_messages_that_do_not_settle_are_never_ok():
    outcome, _ = run(["amp"], 101, 101, effort=0.002)
    assert outcome.status == "unmixed"
    assert "did not settle" in outcome.note


@pytest.mark.parametrize("name", ["probit:0.3", "wedge:0.8", "flips:0.1"])
def test_a_users_channel_gives_the_likelihood_of_the_built_in_one(name):
    known, omega = channel_from(name), np.linspace(-3, 3, 61)
    steps = label_steps(vs.Channel(lambda u: known(u)))[0]
    for variance in (1.0, 0.05):
        found = smoothed(steps, omega, variance)
        exact = smoothed(known.steps, omega, variance)
        assert (np.abs(found - exact).max(axis=1) < [2e-5, 2e-4, 2e-3]).all()
