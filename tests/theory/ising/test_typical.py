"""The Ising student at a temperature and with flipped labels, its vote, and message passing."""

import math

import numpy as np
import pytest
from scipy import special

import versionspace as vs
from tests.theory.curves import normal_mean
from tests.theory.ising import printed
from versionspace.numerics.roots import NotConverged
from versionspace.theory.ising import typical

ISING, UNLEARNABLE = vs.IsingPerceptron(), vs.IsingPerceptron("spherical")
# From a separate implementation: alpha, temperature, error, training error, q and at_ratio.
REFERENCE = [
    (0.5, 0.2, 0.4069501873, 0.006554644428, 0.2834878517, 0.1727905727),
    (1.4, 0.5, 0.30353454, 0.07436845883, 0.4962072346, 0.1880787194),
    (2, 1, 0.3224463304, 0.1651408965, 0.3852046499, 0.0752661303),
]
TRANSITIONS = [(0.2, 1.263368568), (0.5, 1.570838781), (1, 2.332777444)]


def rows(student, alpha, machine=ISING, **options):
    return vs.curve(machine, student, alpha=alpha, **options).table


def landmarks(machine=ISING, **options):
    return vs.landmarks(machine, **options).table.set_index("name")["value"]


def state_evolution(alpha, noise, steps=60):
    """The overlap q that message passing reaches from 0, by iterating its own equations."""
    z, mass = np.polynomial.hermite_e.hermegauss(120)
    q, mass = 0.0, mass / mass.sum()
    for _ in range(steps):
        x = z * math.sqrt(q / (1 - q))
        chance = noise + (1 - 2 * noise) * special.ndtr(x)
        pull = (1 - 2 * noise) ** 2 * np.exp(-x * x) / (2 * math.pi)
        f = 2 * alpha / (1 - q) * mass @ (pull / chance)
        q = mass @ np.tanh(f + math.sqrt(f) * z)
    return q


@pytest.mark.parametrize("case", REFERENCE)
def test_reference_values(case):
    found = rows("gibbs", case[0], temperature=case[1]).iloc[0]
    columns = ["error", "train_error", "q", "at_ratio"]
    assert found[columns].tolist() == pytest.approx(case[2:], rel=1e-8)


@pytest.mark.parametrize(("temperature", "alpha"), TRANSITIONS)
def test_the_student_jumps_to_the_teacher_at_the_transition(temperature, alpha):
    result = vs.curve(ISING, alpha=[alpha - 1e-6, alpha + 1e-6], temperature=temperature)
    assert result.details["jumps"].alpha.tolist() == pytest.approx([alpha], rel=1e-9)
    before, after = result.table.itertuples()
    assert before.entropy == pytest.approx(alpha / temperature * before.train_error, abs=1e-5)
    assert (after.error, after.train_error) == (0, 0)


def test_a_high_temperature_gives_the_annealed_transition():
    # Seung, Sompolinsky and Tishby 1992 give 1.69 and 2.08 for alpha over the temperature.
    found = landmarks(temperature=1e3) / 1e3
    assert found["transition"] == pytest.approx(found["annealed-transition"], rel=1e-3)
    assert (found["transition"], found["spinodal"]) == pytest.approx((1.69, 2.08), abs=0.01)


@pytest.mark.parametrize("channel", [None, "flips:0.1"])
def test_the_metastable_branch_ends_at_the_largest_alpha(channel):
    options = {"temperature": 0.6, "channel": channel}
    marks = landmarks(**options)
    alphas = [marks["transition"] * 0.99, *(marks["spinodal"] * (1 + e) for e in (-1e-8, 1e-8))]
    table = rows("gibbs", alphas, branch="metastable", **options)
    assert table.branch.tolist() == ["equilibrium", "metastable", "metastable"]
    assert table.status.tolist() == ["ok", "ok", "empty"]
    # A fold: the error moves as the square root of the distance.
    assert 1e-6 < table.error[1] - marks["spinodal-error"] < 1e-4


@pytest.mark.parametrize(
    ("machine", "alpha", "method"),
    [(ISING, 1.2, "RS"), (ISING, 2.2, "1RSB"), (UNLEARNABLE, 1.2, "RS"), (UNLEARNABLE, 5, "1RSB")],
)
def test_a_noisy_student_is_stationary_in_the_printed_equation(machine, alpha, method):
    found = rows("gibbs", alpha, machine, temperature=0.3, channel="flips:0.1").iloc[0]
    beta = found.beta_g if method == "1RSB" else alpha / 0.3

    def value(beta=beta, overlap=found.overlap, q=found.q):
        return printed.log_partition(machine.teacher, alpha, beta, overlap, q, 0.1)

    assert (found.method, beta <= alpha / 0.3) == (method, True)
    assert value() + beta * found.train_error == pytest.approx(found.entropy, abs=1e-9)
    assert printed.slope(lambda x: value(q=x), found.q) == pytest.approx(0, abs=1e-6)
    assert printed.slope(lambda x: value(overlap=x), found.overlap) == pytest.approx(0, abs=1e-6)
    assert found.gap == pytest.approx(0.1 + 0.8 * found.error - found.train_error)


def test_a_frozen_student_is_the_one_with_the_fewest_errors():
    onset = landmarks(UNLEARNABLE, temperature=0.5)["transition"]
    alphas = [onset * (1 - 1e-7), onset * (1 + 1e-7), 50]
    warm = rows("gibbs", alphas, UNLEARNABLE, temperature=0.5)
    assert warm.method.tolist() == ["RS", "1RSB", "1RSB"]
    least = rows("least-error", alphas, UNLEARNABLE)
    assert warm.train_error.tolist() == pytest.approx(least.train_error.tolist(), abs=1e-7)


def test_below_nishimoris_temperature_the_jump_is_that_of_bayes():
    # There the frozen branch has the teacher's training error, which no symmetry was told.
    cold = landmarks(temperature=0.2, channel="flips:0.1")
    assert cold["transition"] == pytest.approx(cold["hard-phase-start"], rel=1e-9)
    assert cold["freezing"] < cold["transition"] < cold["hard-phase-end"] < cold["spinodal"]
    assert landmarks(temperature=1, channel="flips:0.1")["transition"] > cold["transition"] + 0.1


def test_noise_empties_the_version_space_and_least_error_goes_on_to_the_teacher():
    marks = landmarks(channel="flips:0.1")
    assert marks["capacity"] < marks["separability"] < 1.2446
    alphas = [marks["separability"] - 1e-6, marks["separability"] + 1e-6, 3]
    assert rows("gibbs", alphas, channel="flips:0.1").status.tolist() == ["ok", "empty", "empty"]
    least = rows("least-error", alphas, channel="flips:0.1")
    assert least.train_error.tolist() == pytest.approx([0, 0, 0.1], abs=1e-6)
    assert (least.error[2], least.gap[2]) == (0, 0)


def test_amp_matches_the_reference_and_lags_bayes_in_the_hard_phase():
    result = vs.curve(ISING, ["amp", "bayes"], alpha=[1, 1.4, 2])
    expected = [0.230626087, 0.151643839, 0, 0.230626087, 0, 0]  # from a separate implementation
    assert result.table.error.tolist() == pytest.approx(expected, abs=1e-9)
    hard = landmarks()[["hard-phase-start", "hard-phase-end"]].tolist()
    assert result.details["jumps"].alpha.tolist() == hard[::-1]
    assert hard == pytest.approx([1.24468399, 1.492631818], rel=1e-8)
    assert any("amp does not find it" in note for note in result.notes)


def test_noisy_amp_is_the_fixed_point_of_state_evolution():
    found = rows("amp", 2.6, channel="flips:0.1").iloc[0]
    assert found.q == pytest.approx(state_evolution(2.6, 0.1, steps=200), abs=1e-7)
    assert found.overlap == pytest.approx(math.sqrt(found.q))

    def missed(t):
        """The chance of the label +1 at a cavity field, if the posterior mean speaks against it."""
        x = t * math.sqrt(found.q / (1 - found.q))
        chance = 0.1 + 0.8 * special.ndtr(x)
        return 2 * chance * (x + 0.8 * math.exp(-x * x / 2) / math.sqrt(2 * math.pi) / chance < 0)

    assert found.train_error == pytest.approx(normal_mean(missed, -9, 0), abs=1e-8)


@pytest.mark.parametrize(
    ("machine", "student", "channel", "reason"),
    [
        (UNLEARNABLE, "bayes", None, "bayes of the spherical machine"),
        (ISING, "gibbs", "probit:0.5", "no longer a state of its own"),
        (ISING, "worst", "flips:0.1", "lacks other labels"),
    ],
)
def test_what_the_theory_lacks_is_said(machine, student, channel, reason):
    result = vs.curve(machine, student, alpha=1, channel=channel)
    assert result.table.status.tolist() == ["unsupported"]
    assert any(reason in note for note in result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("student", "trials", "options"), [("bayes", 40, {}), ("gibbs", 300, {"temperature": 0.5})]
)
def test_noisy_students_agree_with_enumeration(student, trials, options):
    options = {"alpha": 0.6, "channel": "flips:0.1", **options}
    found = vs.simulate(ISING, student, dimension=15, trials=trials, workers=1, **options).table
    expected = rows(student, **options)
    allowed = 0.01 + 3 * found.error_se[0]  # the shift at this size, and the noise
    assert found.error[0] == pytest.approx(expected.error[0], abs=allowed)
    assert found.train_error[0] == pytest.approx(expected.train_error[0], abs=0.008)


def test_a_lost_transition_fails_every_point(monkeypatch):
    def lost(*arguments):
        raise NotConverged("no way through")

    monkeypatch.setattr(typical, "state_at_root", lost)
    table = rows("gibbs", [1, 9], temperature=0.123, on_failure="flag")
    assert table.status.tolist() == ["failed", "failed"]


def test_a_map_has_the_transition_and_the_spinodal():
    result = vs.sweep(vs.curve, ISING, alpha=[1, 2], over={"temperature": [0.5, 1]})
    lines = result.details["boundaries"].pivot(index="temperature", columns="name", values="alpha")
    assert lines["transition"].tolist() == pytest.approx([alpha for _, alpha in TRANSITIONS[1:]])
    assert (lines["spinodal"] > lines["transition"]).all()


def test_all_students_jump_at_the_very_same_alpha():
    jumps = vs.curve(ISING, "gibbs,bayes,worst-consistent,best-consistent", alpha=1).details[
        "jumps"
    ]
    assert jumps["alpha"].tolist() == [jumps["alpha"][0]] * 4
