"""The trees' worst students. The reference values come from a separate implementation."""

import math

import numpy as np
import pytest
from scipy import special
from scipy.stats import qmc

import versionspace as vs
from versionspace.theory.trees.worst import families, students
from versionspace.theory.trees.worst.ansatz import TreeAnsatz
from versionspace.theory.trees.worst.committee import (
    LargeCommittee,
    SmallCommittee,
    committee_network,
)
from versionspace.theory.trees.worst.consistent import ONE_STEP, worst_consistent
from versionspace.theory.trees.worst.examples import FINE, ParityNetwork
from versionspace.theory.trees.worst.saddle import FORBIDDEN, Objective

BOTH = "worst,worst-consistent"
slow = pytest.mark.slow


def gaps(machine, student, alpha, **options):
    return vs.curve(machine, student, alpha=alpha, **options).table["gap"].to_numpy()


def marks(machine, **options):
    return vs.landmarks(machine, **options).table.set_index("name")["value"]


@pytest.mark.parametrize(
    ("machine", "student", "values", "tolerance"),
    [
        ("parity:2", "worst-consistent", {2: 0.599574521, 4: 0.501279242, 4.2: 0.473526308}, 1e-6),
        ("parity:2", "worst-consistent", {10: 0.163800734, 1e4: 0.000147719014}, 0),
        ("parity:2", "worst", {2: 0.60428314, 5.5: 0.465276542, 100: 0.139640225}, 1e-6),
        ("parity:3", "worst-consistent", {4: 0.527330087, 5: 0.468788264, 20: 0.0788548641}, 0),
        ("parity:3", "worst", {5: 0.50311691, 6: 0.481034981, 100: 0.153677129}, 1e-6),
        ("parity:10", "worst-consistent", {2: 0.612027269, 10: 0.180622429}, 1e-4),
        ("parity:10", "worst", {4: 0.546254694, 10: 0.461918837}, 1e-4),
        ("parity:1000000", "worst-consistent", {100: 0.0150449862}, 1e-5),
        ("committee:3", "worst-consistent", {2: 0.605649573, 10: 0.164403452}, 1e-6),
        pytest.param("committee:5", "worst-consistent", {5: 0.395594879}, 5e-4, marks=slow),
        pytest.param("committee:9", "worst-consistent", {10: 0.197552421}, 5e-4, marks=slow),
    ],
)
def test_reference_values_with_one_step(machine, student, values, tolerance):
    table = vs.curve(machine, student, alpha=[*values], rsb=1).table
    assert table["gap"].tolist() == pytest.approx([*values.values()], rel=1e-5, abs=tolerance)
    assert set(zip(table["status"], table["method"], strict=True)) == {("ok", "1RSB")}


@pytest.mark.parametrize(("hidden", "alpha", "gap"), [(2, 10, 0.376302495), (3, 100, 0.145862835)])
def test_the_default_takes_a_second_step_and_is_marked_as_an_upper_bound(hidden, alpha, gap):
    result = vs.curve(vs.ParityMachine(hidden), "worst", alpha=alpha)
    row = result.table.iloc[0]
    assert (row["status"], row["method"], row["overlap"]) == ("approximate", "2RSB", 0)
    assert row["gap"] == pytest.approx(gap, rel=1e-5)
    assert 0 < row["uncertainty"] < 0.03 * gap
    assert any("upper bounds" in note for note in result.notes)


def test_the_published_capacity_of_two_units_is_not_the_least():
    found = marks("parity:2")[["capacity-published", "capacity-1rsb", "capacity"]]
    assert found.tolist() == pytest.approx([4.064302, 4.03423604, 4.01289127], abs=1e-5)
    assert marks("parity:2", rsb=1)["capacity"] == found["capacity-1rsb"]


@pytest.mark.parametrize(
    ("machine", "limit"),
    [
        ("parity:1", 1.09068664),
        ("parity:2", 1.37786991),
        ("parity:3", 1.49658616),
        ("parity:1000000", 3.07689842),
        ("committee:3", 1.2271742),
        ("committee:101", 1.51097132),
        ("committee:inf", 1.71663043),
    ],
)
def test_the_gap_s_law(machine, limit):
    assert marks(machine)["worst-gap-limit"] == pytest.approx(limit, abs=5e-6)


@pytest.mark.parametrize("machine", ["parity:3", pytest.param("committee:3", marks=slow)])
def test_the_curves_go_to_their_limits(machine):
    limits = marks(machine)
    gap, error = gaps(machine, BOTH, 1e4)
    assert 100 * gap == pytest.approx(limits["worst-gap-limit"], rel=0.03)
    assert 1e4 * error == pytest.approx(limits["worst-consistent-limit-1rsb"], rel=3e-4)


@pytest.mark.parametrize(
    ("machine", "capacity", "after"),
    [
        ("parity:2", 4.03423604, 0.5),
        ("parity:3", 4.99754376, 0.469473675),
        ("committee:3", 3.14584192, 0.5),
    ],
)
def test_the_error_leaves_one_half_at_the_capacity(machine, capacity, after):
    assert marks(machine, rsb=1)["capacity"] == pytest.approx(capacity, abs=1e-5)
    result = vs.curve(machine, "worst-consistent", alpha=capacity + np.array([-1e-4, 1e-5]), rsb=1)
    below, above = result.table["error"]
    assert below > 0.5 > above
    assert (below, above) == pytest.approx((0.5, after), abs=2e-5)
    jumps = result.details["jumps"][["alpha", "error_before", "error_after"]].to_numpy().tolist()
    assert jumps == [pytest.approx([capacity, 0.5, after], abs=1e-5)] * (after < 0.5)


def test_the_worst_student_of_three_units_jumps_to_the_overlap_0():
    jump = vs.curve("parity:3", "worst", alpha=6, rsb=1).details["jumps"].iloc[0]
    assert jump["alpha"] == pytest.approx(5.51, abs=0.005)
    assert jump["gap_before"] == pytest.approx(jump["gap_after"], abs=1e-5)
    assert jump["overlap_before"] < -0.2 < jump["overlap_after"] == 0


@pytest.mark.parametrize("machine", ["committee:3", pytest.param("committee:9", marks=slow)])
def test_breaking_sets_in_without_a_visible_step(machine):
    start = committee_network(int(machine[-1])).symmetric_below
    table = vs.curve(machine, "worst-consistent", alpha=[start * (1 - 1e-9), start], rsb=1).table
    assert table["method"].tolist() == ["RS", "1RSB"]
    assert abs(table["gap"].diff().iloc[1]) < 1e-3


def test_one_unit_is_the_perceptron():
    perceptron = gaps("spherical", BOTH, 5, rsb=1)
    assert gaps("parity:1", BOTH, 5, rsb=1).tolist() == perceptron.tolist()
    start = TreeAnsatz(0.3, 5.0, 0.0, FORBIDDEN, math.atanh(math.cos(math.pi * perceptron[1])))
    found = Objective(ParityNetwork(1, 1)).refined(start.coordinates(), ONE_STEP)
    loads = found.value, Objective(LargeCommittee(1)).precise(found.x)
    assert np.exp(loads) == pytest.approx(5, rel=1e-5)  # and so say the trees' equations


def sampled_energy(network, ansatz):
    """G by definition: each example is mended by the least move of its fields, or given up."""
    rng, units = np.random.default_rng(0), network.hidden
    shared = rng.standard_normal((3000, 1, units))
    votes = rng.random((3000, 1, units)) < special.ndtr(ansatz.teacher_slope * shared)
    fields = math.sqrt(ansatz.q) * shared + ansatz.sigma * rng.standard_normal((3000, 200, units))
    if network.signed:
        labels = np.where(votes.sum(axis=2, keepdims=True) > units / 2, 1, -1)
        highest = np.sort(labels * fields, axis=2)[..., units // 2 :]
        squares = (np.minimum(highest, 0) ** 2).sum(axis=2)
    else:
        labels = network.sign * np.where(votes, 1, -1).prod(axis=2)
        squares = (fields**2).min(axis=2) * (labels * fields.prod(axis=2) < 0)
    logs = np.log(np.exp(-np.minimum(ansatz.y, ansatz.c * squares / 2)).mean(axis=1))
    return logs.mean(), logs.std() / math.sqrt(len(logs))


@pytest.mark.parametrize(
    ("network", "tau"),
    [(ParityNetwork(3), 0.7), (SmallCommittee(), -0.4), (LargeCommittee(5), -0.4)],
)
def test_an_example_costs_what_its_definition_says(network, tau):
    ansatz = TreeAnsatz(0.4, 6.0, 0.0, 1.5, tau)
    mean, error = sampled_energy(network, ansatz)
    found = network.energy(ansatz, network.quadrature(ansatz, FINE))
    assert abs(found - mean) < 3.5 * error < 0.06 * -mean


@pytest.mark.parametrize(("y", "tau"), [(FORBIDDEN, -1.0), (FORBIDDEN, 6.0), (1.0, -0.2)])
def test_a_sample_of_three_units_agrees_with_the_product_rule(y, tau):
    ansatz = TreeAnsatz(0.3, 20.0, 0.0, y, tau)
    exact, sampled = (
        network.energy(ansatz, network.quadrature(ansatz, FINE))
        for network in (SmallCommittee(), LargeCommittee(3))
    )
    assert sampled == pytest.approx(exact, rel=3e-3)


def two_step_energy(network, ansatz):
    shared = network.quadrature(ansatz.of_families(), FINE._replace(sampled_rows=2048))
    return families.nested_energy(network, ansatz, shared, FINE._replace(step=0.3))(ansatz)


@pytest.mark.parametrize("network", [SmallCommittee(), LargeCommittee(5)])
def test_a_committee_s_two_steps_cost_what_their_definition_says(network):
    """Three nested samples. A mild ansatz keeps the inner ones small."""
    ansatz = TreeAnsatz(0.25, 3.0, 0.4, FORBIDDEN, -0.3, rho=0.4)
    shared, units, rng = ansatz.of_families(), network.hidden, np.random.default_rng(0)
    t = special.ndtri(qmc.Sobol(units, rng=rng).random(1024))
    votes = special.ndtr(shared.teacher_slope * t)
    ayes = np.mean((rng.random((200, *t.shape)) < votes).sum(axis=2) > units / 2, axis=0)
    fields = math.sqrt(shared.q) * t[:, None, None]
    fields = fields + math.sqrt(ansatz.q - shared.q) * rng.standard_normal((1024, 32, 1, units))
    fields = fields + ansatz.sigma * rng.standard_normal((1024, 32, 32, units))
    squares = (np.minimum(np.sort(fields)[..., units // 2 :], 0) ** 2).sum(axis=3)
    z = np.exp(-ansatz.c * squares / 2).mean(axis=2)
    expected = 2 * ayes @ np.log((z**ansatz.m).mean(axis=1)) / ansatz.m / len(t)
    assert two_step_energy(network, ansatz) == pytest.approx(expected, rel=0.025)


@pytest.mark.parametrize(
    ("network", "tolerance"), [(SmallCommittee(), 1e-4), (LargeCommittee(21), 5e-3)]
)
def test_two_steps_with_one_parameter_are_one_step(network, tolerance):
    two = TreeAnsatz(0.05, 40.0, 1.0, FORBIDDEN, 0.5, rho=0.6)
    one = two.of_families()
    assert two.entropy() == pytest.approx(one.entropy(), rel=1e-12)
    expected = network.energy(one, network.quadrature(one, FINE))
    assert two_step_energy(network, two) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("alpha", [2.2, 12])
def test_a_sample_of_three_units_gains_what_the_product_rule_does(alpha):
    one, two = (worst_consistent(SmallCommittee(), alpha, steps).ansatz for steps in (1, 2))
    two = two._replace(tau=one.tau)
    exact = families.gain(SmallCommittee(), one, two)
    assert exact > 2e-3
    assert families.gain(LargeCommittee(3), one, two) == pytest.approx(exact, abs=1e-3)


def test_the_committee_s_capacity_takes_a_second_step():
    """The value is also that of a separate minimisation, on an even grid with a Hermite rule."""
    found = vs.landmarks("committee:3").table.set_index("name").loc[["capacity", "capacity-1rsb"]]
    assert found["value"].tolist() == pytest.approx([3.13397, 3.14584], abs=5e-5)
    assert found["method"].tolist() == ["2RSB", "1RSB"]


@pytest.mark.parametrize("machine", ["committee:3", pytest.param("committee:21", marks=slow)])
def test_the_committee_s_second_step_moves_the_whole_curve_with_its_capacity(machine):
    alphas = marks(machine)["capacity"] * np.geomspace(1 / 2, 2, 21)
    one, two = (
        vs.curve(machine, "worst-consistent", alpha=alphas, rsb=rsb).table for rsb in (1, 2)
    )
    assert two["error"][10] == pytest.approx(0.5, abs=1e-6)
    assert set(two["method"]) == {"2RSB"}
    assert (two["error"] < one["error"]).all()
    assert (one["error"] - two["error"] < 1.5 * two["uncertainty"]).all()
    assert ((two["overlap"] ** 2 < two["q0"]) & (two["q0"] < two["q1"])).all()


def test_many_lifted_fields_share_one_cost():
    """With m = 1, G is ln E Z, which needs no inner sample. One product for psi is 6% too high."""
    y = 0.5
    network, ansatz = LargeCommittee(1001), TreeAnsatz(0.25, 200.0, 1.0, y, 0.0)
    fields = np.sort(np.random.default_rng(0).standard_normal((30_000, 1001), np.float32), axis=1)
    costs = ansatz.c / 2 * (np.minimum(fields[:, 500:], 0) ** 2).sum(axis=1, dtype=float)
    mended = np.maximum(np.exp(-costs[costs > 0]) - math.exp(-y), 0).mean() / 2
    found = math.exp(network.energy(ansatz, network.quadrature(ansatz, FINE)))
    assert found - (1 + math.exp(-y)) / 2 == pytest.approx(mended, rel=0.025)


@pytest.mark.parametrize("hidden", [2, 3, 100])
def test_two_steps_lie_below_the_law_by_about_its_uncertainty(hidden):
    machine = vs.ParityMachine(hidden)
    before, after = vs.curve(machine, "worst", alpha=[100, 1e4]).table.itertuples()
    shortfall = marks(machine)["worst-gap-limit"] / 10 - before.gap
    assert (before.method, after.method) == ("2RSB", "full-RSB limit")
    assert 0.4 < 100 * shortfall / (1e4 * after.uncertainty) < 1


def test_the_law_is_not_called_a_bound():
    notes = " ".join(vs.curve("parity:2", "worst", alpha=1e4).notes)
    assert "is no bound" in notes
    assert "upper bounds" not in notes


@pytest.mark.parametrize("hidden", [1000, 91059])
def test_one_step_for_many_units_stays_above_the_law(hidden):
    machine, alphas = vs.ParityMachine(hidden), np.array([1e3, 1e5])
    ratios = gaps(machine, "worst", alphas, rsb=1) * alphas**0.5 / marks(machine)["worst-gap-limit"]
    assert 1 < ratios[0] < ratios[1] < 1.1


@pytest.mark.parametrize(
    "machine", ["parity:2", *(pytest.param(m, marks=slow) for m in ("parity:100", "committee:21"))]
)
def test_every_value_lies_between_gibbs_and_its_bounds(machine):
    alphas = [1e-3, 0.2, 0.3, 0.9, 3, 4.02, 4.5, 7, 12, 300, 1e6]
    result = vs.compare(machine, alpha=alphas, series="first-moment-bound-consistent")
    values = result.table.pivot(index="alpha", columns="series", values="value")
    order = [("gibbs", "worst-consistent"), ("worst-consistent", "worst-gap")]
    order += [("worst-gap", "vc-bound"), ("worst-consistent", "vc-bound-consistent")]
    if machine.startswith("parity"):
        order += [("worst-consistent", "first-moment-bound-consistent")]
        order += [("first-moment-bound-consistent", "counting-bound-consistent")]
    for lower, upper in order:
        assert (values[lower] <= values[upper] * (1 + 1e-6)).all(), (lower, upper)
    assert (values[["worst-gap", "worst-consistent"]].diff().iloc[1:] <= 0).all(axis=None)


def test_a_comparison_opens_with_the_finding():
    opening = " ".join(vs.compare("parity:3", alpha=10).details["summary"]["text"])
    for words in ("replica", "VC dimension decides when", "4.975", "1.476/alpha", "1.497/sqrt"):
        assert words in opening


@pytest.mark.parametrize(
    ("machine", "options", "reason"),
    [
        ("committee:inf", {}, "infinite committee"),
        ("parity:2", {"channel": "flips:0.1"}, "clean labels"),
        ("parity:2", {"patterns": "binary"}, "binary patterns"),
        ("parity:2", {"rsb": 0}, "overrates"),
    ],
)
def test_what_is_not_derived_is_unsupported(machine, options, reason):
    result = vs.curve(machine, BOTH, alpha=10, **options)
    assert set(result.table["status"]) == {"unsupported"}
    assert reason in " ".join(result.notes)


def test_a_search_that_runs_to_its_edge_fails(monkeypatch):
    def from_the_edge(network, alpha, steps):
        start = TreeAnsatz(0.5, 1e-4, 0.0, 1.0, 0.0).coordinates()
        return Objective(network, alpha).solve(start, ONE_STEP)

    monkeypatch.setattr(students.gap, "worst_gap", from_the_edge)
    result = vs.curve("parity:2", "worst", alpha=3, on_failure="flag")
    assert result.table["status"].tolist() == ["failed"]
    assert "edge of its range" in " ".join(result.notes)
