"""Samplers and searches with a teacher that is not consistent, against brute force at small N."""

from dataclasses import replace

import numpy as np
import pytest

import versionspace as vs
from tests.simulation.settings import setting_of
from versionspace.model.students import Named
from versionspace.simulation.instances import draw_instance
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.routes import route_of
from versionspace.simulation.spherical import hamiltonian, tempering

pytestmark = pytest.mark.slow


def outcome_and_instance(
    student, channel, dimension, examples, patterns="gaussian", effort=1.0, chain=0
):
    machine = vs.SphericalPerceptron()
    setting = setting_of(machine, student, dimension, examples, patterns, effort, channel)
    instance = draw_instance(setting, 0, 0)
    return route_of(setting).simulate(setting, instance, np.random.default_rng(chain)), instance


def normal_students(dimension, count=200_000):
    return np.random.default_rng(1).standard_normal((count, dimension))


def train_errors(students, instance):
    return np.mean(students @ signed_patterns(instance).T <= 0, axis=1)


@pytest.mark.parametrize(("channel", "temperature"), [("flips:0.2", 0.7), ("wedge:0.5", 1.5)])
def test_gibbs_at_a_temperature_is_the_weighted_mean(channel, temperature):
    outcome, instance = outcome_and_instance(Named("gibbs", temperature), channel, 4, 16, effort=8)
    students = normal_students(4)
    missed, overlaps = train_errors(students, instance), np.cos(instance.source.angles(students))

    def means(temperature):
        weights = np.exp(-16 * missed / temperature)
        return [np.average(each, weights=weights) for each in (missed, overlaps / 6)]

    found = pytest.approx([outcome.train_error, outcome.overlap / 6], abs=0.007)
    assert outcome.status == "ok"
    assert means(temperature) == found
    assert means(1.5 * temperature) != found


def test_gibbs_needs_no_consistent_teacher():
    outcome, instance = outcome_and_instance("gibbs", "wedge:0.8", 5, 7, effort=4)
    assert train_errors(instance.teacher[None], instance) > 0 == outcome.train_error
    students = normal_students(5)
    consistent = students[train_errors(students, instance) == 0]
    expected = instance.source.measure(consistent[:1000])
    assert outcome.overlap == pytest.approx(expected["overlap"], abs=0.04)
    assert outcome.error == pytest.approx(expected["error"], abs=0.01)


@pytest.mark.parametrize(
    "channel",
    [
        "logit:3",
        "threshold:0.5",
        lambda u: 0.1 + 0.5 * (u > 0) + 0.3 * np.tanh(u) ** 2 * (u > 0),
    ],
)
def test_bayes_is_the_vote_of_the_weighted_prior(channel):
    outcome, instance = outcome_and_instance("bayes", channel, 4, 10)
    law, teachers = instance.source.channel, normal_students(4) / 2
    chances = law(teachers @ instance.patterns.T)
    weights = np.where(instance.labels > 0, chances, 1 - chances).prod(axis=1)
    panel = np.random.default_rng(2).choice(teachers, 300, p=weights / weights.sum())
    expected = instance.source.count(lambda x: law(x @ panel.T).mean(axis=1) - 0.5)
    assert outcome.status == "ok"
    assert outcome.test_error == pytest.approx(expected["test_error"], abs=0.02)
    assert outcome.overlap == pytest.approx(
        instance.source.measure(weights @ teachers)["overlap"], abs=0.04
    )


@pytest.mark.parametrize("channel", [vs.Wedge(0.6), vs.Channel(lambda u: (u > 0.3) * np.tanh(u))])
def test_steps_keep_exact_draws_exact(channel):
    rng = np.random.default_rng(0)
    rows, labels = rng.standard_normal((4, 3)) / 3**0.5, np.array([1.0, -1.0, 1.0, 1.0])
    prior = normal_students(3, 600_000)
    chances = channel(prior @ rows.T)
    weights = np.maximum(np.where(labels > 0, chances, 1 - chances), 0.1).prod(axis=1)
    starts = prior[rng.random(len(prior)) < weights][:8000]
    likelihood = hamiltonian.Likelihood(channel, channel.discontinuities, floor=0.1)
    chains = hamiltonian.HamiltonianChains(rows, labels, starts, rng)

    def figures():
        return np.column_stack([chains.points, chains.points**2, chains.energy(likelihood)])

    before = figures()
    assert min(chains.step(likelihood).mean() for _ in range(3)) > 0.8
    change = figures() - before
    assert (change.std(axis=0) > 0.7 * before.std(axis=0)).all()
    assert (np.abs(change.mean(axis=0)) < 3 * change.std(axis=0) / len(change) ** 0.5).all()


@pytest.mark.parametrize("chain", range(3))
def test_bayes_leaves_the_teachers_piece_of_a_wedges_posterior(chain):
    outcome, instance = outcome_and_instance("bayes", "wedge:0.6", 4, 10, chain=chain)
    teachers = normal_students(4)
    is_positive = instance.source.channel(teachers @ instance.patterns.T / 2) > 0.5
    centre = teachers[(is_positive == (instance.labels > 0)).all(axis=1)].mean(axis=0)
    assert (outcome.status, outcome.train_error) == ("ok", 0)
    assert outcome.overlap == pytest.approx(instance.source.measure(centre)["overlap"], abs=0.07)


def test_tempering_keeps_the_law_of_the_coldest_rung(monkeypatch):
    def too_far_apart_without_a_ladder(sampler, steps, doublings):
        draws = lengthen(sampler, steps, doublings)
        rungs.append(len(sampler._chains.powers))
        return draws if rungs[-1] > 1 else replace(draws, r_hat=2.0)

    lengthen, rungs = tempering.TemperedSampler._lengthen, []
    monkeypatch.setattr(tempering.TemperedSampler, "_lengthen", too_far_apart_without_a_ladder)
    monkeypatch.setattr(tempering, "_HOT_BELOW", 0)
    monkeypatch.setattr(tempering, "_LEAST_POWER", 0.1)
    outcome, instance = outcome_and_instance(Named("gibbs", 0.5), "flips:0.2", 4, 16, effort=8)
    missed = train_errors(normal_students(4), instance)
    cold, warm = (np.average(missed, weights=np.exp(-16 * missed / t)) for t in (0.5, 0.6))
    assert rungs[-1] > 2
    assert cold == pytest.approx(outcome.train_error, abs=0.005) != warm


# Replica values: the overlap, and the training error.
@pytest.mark.parametrize(
    ("student", "channel", "alpha", "overlap", "train_error"),
    [
        (Named("gibbs", 0.2), "flips:0.1", 4, 0.780, 0.047),
        ("bayes", "wedge:0.8", 1, 0.344, 0),
        ("bayes", "wedge:1.5", 5, 0.986, 0),
    ],
)
def test_the_default_effort_mixes_where_the_theory_knows_no_glass(
    student, channel, alpha, overlap, train_error
):
    outcome = outcome_and_instance(student, channel, 100, 100 * alpha)[0]
    assert outcome.status == "ok"
    assert outcome.overlap == pytest.approx(overlap, abs=0.3 / alpha**0.5)  # one instance
    assert outcome.train_error == pytest.approx(train_error, abs=0.02)


def test_a_hard_phase_is_unmixed():
    """Past the jump at alpha = 3.36 the posterior is the teacher's, and no chain finds it."""
    assert outcome_and_instance("bayes", "wedge:0.8", 100, 350, effort=0.2)[0].status == "unmixed"


def test_chains_that_hardly_move_are_unmixed(monkeypatch):
    monkeypatch.setattr(hamiltonian, "_MOST_LEAPS", 1)
    monkeypatch.setattr(hamiltonian, "_ACCEPTANCE", 1.3)
    assert outcome_and_instance("bayes", "logit:3", 6, 12, effort=0.1)[0].status == "unmixed"


@pytest.mark.parametrize(
    ("channel", "patterns"),
    [("flips:0.2", "gaussian:covariance=ar1"), ("wedge:1", "gaussian"), ("random", "gaussian")],
)
def test_no_student_of_many_beats_the_searches(channel, patterns):
    worst, instance = outcome_and_instance("worst", channel, 3, 24, patterns, effort=0.2)
    least = outcome_and_instance("least-error", channel, 3, 24, patterns, effort=0.2)[0]
    students, grid = normal_students(3), np.linspace(0, np.pi, 400)
    missed = train_errors(students, instance)
    test_errors = np.interp(instance.source.angles(students), grid, instance.source.errors(grid)[1])
    assert least.train_error == missed.min() > 0
    assert -1e-4 < worst.test_error - worst.train_error - (test_errors - missed).max() < 0.01


@pytest.mark.parametrize("channel", ["flips:0.3", "wedge:0.8", "wedge:1.2", "wedge:2"])
def test_no_consistent_student_of_many_is_worse(channel):
    outcome, instance = outcome_and_instance("worst-consistent", channel, 4, 4, effort=0.1)
    students, grid = normal_students(4), np.linspace(0, np.pi, 400)
    angles = instance.source.angles(students[train_errors(students, instance) == 0])
    largest = np.interp(angles, grid, instance.source.errors(grid)[0]).max()
    assert outcome.train_error == 0
    assert -1e-4 < outcome.error - largest < 0.04
