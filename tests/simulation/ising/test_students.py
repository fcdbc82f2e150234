import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulation.ising.brute_force import KINDS, everyone, gap, run, setting_of
from versionspace.model.students import Named
from versionspace.simulation.ising import plan, students
from versionspace.simulation.ising.plan import Plan
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.routes import route_of

CONSISTENT = ["gibbs", "best-consistent", "worst-consistent"]
NAMES = ["worst", "least-error", *CONSISTENT]


def cost(setting):
    return route_of(setting).cost(setting)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("exact", ["enumeration", "branching"])
@pytest.mark.parametrize(("dimension", "examples"), [(2, 1), (11, 5), (12, 9), (13, 60)])
def test_the_consistent_students_equal_brute_force(monkeypatch, kind, exact, dimension, examples):
    monkeypatch.setattr(plan, "consistent_plan", lambda _: Plan(exact))
    gibbs, best, worst, instance = run(CONSISTENT, dimension, examples, *kind)
    all_ = everyone(signed_patterns(instance), instance.teacher)
    overlaps = all_.overlaps[all_.errors == 0]
    for outcome in (gibbs, best, worst):
        assert (outcome.status, outcome.method) == ("ok" if len(overlaps) else "empty", "exact")
        assert (outcome.counts is None) == (exact == "branching")
        assert outcome.train_error == 0 if len(overlaps) else math.isnan(outcome.error)
    if len(overlaps):
        assert gibbs.error == pytest.approx(np.arccos(overlaps).mean() / np.pi)
        assert gibbs.overlap == pytest.approx(overlaps.mean())
        assert gibbs.extras["entropy"] == pytest.approx(math.log(len(overlaps)) / dimension)
        assert worst.overlap == pytest.approx(overlaps.min())
        assert best.overlap == pytest.approx(max(overlaps[overlaps < 1], default=1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("dimension", "examples"), [(11, 5), (12, 70), (13, 40)])
def test_worst_and_least_error_equal_brute_force(kind, dimension, examples):
    worst, least, instance = run(["worst", "least-error"], dimension, examples, *kind)
    all_ = everyone(signed_patterns(instance), instance.teacher)
    assert worst.error - worst.train_error == pytest.approx(all_.gaps.max())
    ties = all_.overlaps[all_.errors == all_.errors.min()]
    assert least.train_error == all_.errors.min() / examples
    assert least.error == pytest.approx(np.arccos(ties).mean() / np.pi)
    bins, errors = np.nonzero(all_.counts)
    expected = np.column_stack([2 * bins / dimension - 1, errors, all_.counts[bins, errors]])
    for outcome in (worst, least):
        assert (outcome.status, outcome.method) == ("ok", "exact")
        np.testing.assert_allclose(outcome.counts, expected, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("channel", ["flips:0.2", "random", "wedge:1.1", "threshold:0.5"])
def test_every_counted_student_equals_brute_force_on_any_channel(kind, channel):
    separable = set()
    for examples in (3, 5, 30):
        *outcomes, instance = run(
            [*NAMES, Named("gibbs", 0.7)], 9, examples, *kind, channel=channel
        )
        worst, least, gibbs, best, farthest, warm = outcomes
        all_ = everyone(signed_patterns(instance), instance.teacher)
        error, test_error = instance.source.errors(np.arccos(all_.overlaps))
        gaps, ties = test_error - all_.errors / examples, all_.errors == all_.errors.min()
        assert worst.test_error - worst.train_error == pytest.approx(gaps.max(), abs=1e-8)
        assert least.train_error == all_.errors.min() / examples
        means = error[ties].mean(), test_error[ties].mean()
        assert (least.error, least.test_error) == pytest.approx(means, abs=1e-8)
        separable.add(is_separable := bool(all_.errors.min() == 0))
        assert worst.extras["separable"] == least.extras["separable"] == is_separable
        if is_separable:
            assert gibbs.error == least.error
            assert farthest.error == pytest.approx(error[ties].max(), abs=1e-8)
            others = error[ties & (all_.overlaps < 1)]
            assert best.error == pytest.approx(min(others, default=error[ties][0]), abs=1e-8)
        else:
            assert {gibbs.status, best.status, farthest.status} == {"empty"}
        law = np.exp(-all_.errors / 0.7)
        law /= law.sum()
        is_exact = kind[0] == "ising"
        assert (warm.status, warm.method) == ("ok", "exact" if is_exact else "sampled")
        expected = law @ error, law @ test_error, law @ all_.errors / examples, law @ all_.overlaps
        found = warm.error, warm.test_error, warm.train_error, warm.overlap
        assert found == pytest.approx(expected, abs=1e-8 if is_exact else 0.02)
        if is_exact:
            assert warm.extras["entropy"] == pytest.approx(-law @ np.log(law) / 9)
    assert True in separable


@pytest.mark.parametrize("channel", ["flips:0.3", "random", "wedge:1.1"])
def test_searches_find_the_enumerated_optima_on_any_channel(monkeypatch, channel):
    request = (["worst", "least-error"], 17, 51)
    worst, least, _ = run(*request, channel=channel)
    monkeypatch.setattr(plan, "worst_plan", lambda _: Plan(None, "annealing"))
    found, fewest, _ = run(*request, channel=channel, effort=0.05)
    assert (found.method, fewest.method) == ("search", "search")
    gaps = [outcome.test_error - outcome.train_error for outcome in (found, worst)]
    assert gaps[0] == pytest.approx(gaps[1])
    assert (fewest.train_error, fewest.extras["separable"]) == (least.train_error, 0)


def test_the_coldest_temperature_gives_the_fewest_errors():
    cold, least, _ = run([Named("gibbs", 5e-324), "least-error"], 11, 40, channel="flips:0.3")
    assert (cold.error, cold.train_error) == pytest.approx((least.error, least.train_error))


def test_the_teacher_is_best_only_when_alone():
    crowded, _ = run(["best-consistent"], 15, 3)
    alone, gibbs, _ = run(["best-consistent", "gibbs"], 15, 300)
    assert crowded.overlap == pytest.approx(13 / 15)
    assert (alone.overlap, alone.error, gibbs.error, gibbs.extras["entropy"]) == (1, 0, 0, 0)


def test_a_search_is_labelled_repeatable_and_backed_by_its_weights():
    first, second, instance = run(["worst", "worst"], 60, 120, effort=0.02)
    assert (first.status, first.method, first.counts) == ("ok", "search", None)
    np.testing.assert_array_equal(first.weights, second.weights)
    recomputed = gap(first.weights, signed_patterns(instance), instance.teacher)
    assert first.error - first.train_error == pytest.approx(recomputed)


def test_least_error_is_searched_for_only_where_no_student_is_consistent():
    least, gibbs, _ = run(["least-error", "gibbs"], 39, 31, "spherical")
    assert (least.method, least.error) == ("exact", gibbs.error)
    least, gibbs, _ = run(["least-error", "gibbs"], 39, 200, "spherical")
    assert (least.status, least.method, gibbs.status) == ("ok", "search", "empty")
    assert 0 < least.train_error < least.error


def test_a_spent_node_budget_fails(monkeypatch):
    monkeypatch.setattr(plan, "node_budget", lambda _: 5)
    *outcomes, _ = run([*CONSISTENT, "least-error"], 45, 45)
    for outcome in outcomes:
        assert outcome.status == "failed"
        assert math.isnan(outcome.error)
        assert "`effort`" in outcome.note


def test_one_enumeration_serves_a_trial(monkeypatch):
    calls, count = [], students.enumerate_students
    monkeypatch.setattr(students, "enumerate_students", lambda *a: calls.append(1) or count(*a))
    run(NAMES, 13, 13)
    assert len(calls) == 1


def test_the_gibbs_mean_agrees_with_replica_theory():
    """The figures at alpha = 0.5 are from a separate implementation; 1/N is allowed for."""
    outcomes = [run(["gibbs"], 22, 11, "ising", "gaussian", trial=t)[0] for t in range(60)]
    values = np.array([(outcome.error, outcome.extras["entropy"]) for outcome in outcomes])
    allowed = 3 * values.std(axis=0) / math.sqrt(len(values)) + 0.1 / 22
    np.testing.assert_array_less(abs(values.mean(axis=0) - [0.405317, 0.372133]), allowed)


@pytest.mark.parametrize(
    ("student", "dimension", "examples", "expected"),
    [
        ("worst", 33, 66, Plan("enumeration")),
        ("worst", 17, 100_000, Plan("enumeration")),
        ("worst", 41, 82, Plan(None, "annealing")),
        ("gibbs", 27, 108, Plan("enumeration")),
        ("gibbs", 37, 4, Plan("enumeration")),
        ("gibbs", 71, 142, Plan("branching")),
    ],
)
def test_the_choice_of_method(student, dimension, examples, expected):
    choose = plan.worst_plan if student == "worst" else plan.consistent_plan
    assert choose(setting_of(dimension, examples, student=student)) == expected


def test_gaussian_patterns_are_enumerated_as_far_as_the_forecast_allows():
    within, beyond = (setting_of(n, n, "ising", "gaussian", "worst") for n in (34, 35))
    assert (plan.worst_plan(within), plan.worst_plan(beyond).exact) == (Plan("enumeration"), None)
    assert 4 < cost(within).seconds < 8


def test_effort_extends_the_reach_of_enumeration():
    assert plan.worst_plan(setting_of(39, 78, student="worst", effort=100)) == Plan("enumeration")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("alpha", [0.1, 1, 2, 3])
def test_a_large_version_space_is_forecast_to_be_out_of_reach(kind, alpha):
    assert cost(setting_of(400, round(400 * alpha), *kind)).seconds > 3600
    assert cost(setting_of(400, round(400 * alpha), *kind, "worst")).seconds < 10


@given(
    st.sampled_from([*NAMES, Named("gibbs", 0.5)]),
    st.sampled_from(KINDS),
    st.integers(1, 10**9),
    st.integers(1, 10**9),
)
def test_a_forecast_is_always_a_number(student, kind, dimension, examples):
    forecast = cost(setting_of(dimension, examples, *kind, student))
    assert forecast.seconds > 0
    assert forecast.megabytes > 0
