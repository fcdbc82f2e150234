import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import versionspace as vs
from tests.theory.ising.printed import example_term, slope
from versionspace.theory.field_law import FieldLaw
from versionspace.theory.spherical import thermal_gibbs
from versionspace.theory.spherical.volume import shell_at

MACHINE = vs.SphericalPerceptron()
COLUMNS = ["error", "train_error", "q", "at_ratio"]
# From a separate implementation: alpha, temperature, label noise, and then the columns.
REFERENCE = [
    (0.5, 0.2, 0, 0.410990949, 0.006569607229, 0.2718354187, 0.1548006609),
    (2, 1, 0, 0.3495329936, 0.1812298677, 0.3233969396, 0.06327809629),
    (20, 0.5, 0, 0.04412828055, 0.01103539953, 0.9874518383, 0.2916690529),
    (1.4, 0.5, 0.1, 0.3692354365, 0.1141961058, 0.3867335757, 0.1450205257),
    (5, 0.2, 0.1, 0.1878501712, 0.05417445994, 0.8981692663, 0.8443440814),
    (20, 0.2, 0.1, 0.05970608481, 0.08605766311, 0.9904872173, 1.161197219),
]


def gibbs(alpha, temperature, channel=None, rsb=0):
    return vs.curve(MACHINE, alpha=alpha, temperature=temperature, channel=channel, rsb=rsb)


def row(*arguments):
    return gibbs(*arguments).table.iloc[0]


def landmarks(temperature, channel):
    table = vs.landmarks(MACHINE, temperature=temperature, channel=channel).table
    return table.set_index("name")["value"]


@pytest.mark.parametrize("case", REFERENCE)
def test_reference_values(case):
    found = row(*case[:2], vs.Flips(case[2]))
    assert found[COLUMNS].tolist() == pytest.approx(case[3:], rel=1e-8)
    assert found.stable == (case[-1] < 1)


@pytest.mark.parametrize("channel", [None, "probit:0.5", "threshold:1"])
def test_a_low_temperature_gives_the_version_space(channel):
    columns = ["error", "test_error", "q", "entropy"]
    cold, zero = (row(1.2, temperature, channel)[columns] for temperature in (1e-3, 0))
    assert cold.tolist() == pytest.approx(zero.tolist(), rel=1e-8)


def test_at_nishimoris_temperature_the_student_is_a_draw_from_the_posterior():
    found = row(3, 1 / math.log(4), "flips:0.2")
    vote = vs.curve(MACHINE, "bayes", alpha=3, channel="flips:0.2").table.iloc[0]
    assert (found.overlap, found.q, found.train_error) == pytest.approx((vote.q, vote.q, 0.2), 1e-9)


def test_the_student_of_a_wedge_is_stationary_in_the_printed_equation():
    found = row(8, 0.5, "wedge:1")

    def log_volume(overlap=found.overlap, q=found.q, cost=2):
        weights = (q - overlap**2) / (1 - q) + math.log(1 - q)
        return weights / 2 + 8 * example_term(q, overlap, cost, gamma=1)

    assert slope(lambda x: log_volume(overlap=x), found.overlap) == pytest.approx(0, abs=1e-7)
    assert slope(lambda x: log_volume(q=x), found.q, 1e-5) == pytest.approx(0, abs=1e-7)
    assert -slope(lambda x: log_volume(cost=x), 2) / 8 == pytest.approx(found.train_error, 1e-7)
    assert found.entropy == pytest.approx(log_volume() + 16 * found.train_error, abs=1e-9)


def test_the_student_of_a_wedge_jumps_to_the_highest_maximum():
    (jump,) = gibbs(1, 0.5, "wedge:1").details["jumps"].itertuples()
    assert jump.overlap_before > 0.3 > -0.99 > jump.overlap_after
    alphas, overlaps = jump.alpha * np.array([0.98, 1.02]), np.tanh(np.linspace(-4, 1.5, 45))
    for found in gibbs(alphas, 0.5, "wedge:1").table.itertuples():
        shells = [shell_at(FieldLaw(vs.Wedge(1)), found.alpha, each, 2) for each in overlaps]
        heights = [shell.log_volume + math.log(1 - shell.overlap**2) / 2 for shell in shells]
        assert found.overlap == pytest.approx(overlaps[np.argmax(heights)], abs=0.06)
        assert 0 < found.entropy - 2 * found.alpha * found.train_error - max(heights) < 0.02
    result = vs.sweep(
        vs.curve, MACHINE, alpha=[1, 2], channel="wedge:1", over={"temperature": [0, 0.5]}
    )
    lines = result.details["boundaries"].set_index(["temperature", "name"])["alpha"]
    assert lines[0.5, "transition"] == jump.alpha
    assert (0, "transition") not in lines


def test_a_maximum_that_stays_at_one_q_is_not_lost():
    # At this width the maximum at R > 0 is the higher one for ever, though only just.
    result = gibbs([1e4, 3e4, 1e6], 1e3, "wedge:0.8")
    assert result.table.overlap.between(0.5, 0.75).all()
    assert result.details["jumps"].empty


def test_the_scan_finds_nothing_more_where_the_channel_is_monotone():
    law = FieldLaw(vs.Threshold(1.5))
    scanned, plain = thermal_gibbs.RuggedLandscape(law, 3), thermal_gibbs.Landscape(law, 3)
    assert not scanned.jumps
    for alpha in (0.01, 7, 1e5):
        assert scanned.follower()(alpha).tau == pytest.approx(plain.follower()(alpha).tau, rel=1e-9)


def test_a_users_function_gives_the_built_in_channel():
    own, built_in = (row(4, 0.4, c) for c in (lambda u: special.ndtr(2 * u), "probit:0.5"))
    assert own[COLUMNS].tolist() == pytest.approx(built_in[COLUMNS].tolist(), rel=1e-8)


def test_an_unstable_row_has_a_footnote_and_a_landmark():
    onset = landmarks(0.1, "flips:0.1")["gibbs-instability"]
    below, above = (gibbs(onset * factor, 0.1, "flips:0.1") for factor in (0.999, 1.001))
    assert (below.table.stable[0], above.table.stable[0]) == (True, False)
    assert [any("unstable" in note for note in each.notes) for each in (below, above)] == [0, 1]
    assert "gibbs-instability" not in landmarks(0.1, None)


def test_by_default_the_symmetry_is_broken_and_no_student_beats_the_least_error():
    options = {"temperature": 0.05, "channel": "flips:0.2", "alpha": 10}
    result = vs.curve(MACHINE, "gibbs,least-error", **options)
    assert result.table["method"].tolist() == ["1RSB", "full-RSB"]
    assert result.table["status"].tolist() == ["approximate", "ok"]
    assert result.table["train_error"].is_monotonic_decreasing
    assert any("true free energy is higher" in note for note in result.notes)
    assert vs.curve(MACHINE, rsb=1, **options).table["status"][0] == "ok"


def test_the_broken_student_is_at_the_maximum_of_the_one_step_profile():
    found = gibbs(10, 0.1, "flips:0.2", rsb=1).table.iloc[0]
    overlaps = found.overlap + np.array([-1e-3, 0, 1e-3])
    table = vs.profile(MACHINE, alpha=10, beta=100, channel="flips:0.2", overlap=overlaps).table
    heights = np.log(1 - overlaps**2) / 2 - 100 * table["free_energy"].to_numpy()
    assert abs(heights[2] - heights[0]) < 0.02 * (2 * heights[1] - heights[0] - heights[2])
    assert found.entropy - 100 * found.train_error == pytest.approx(heights[1], abs=1e-7)
    assert set(table["status"]) == {"approximate"}


def test_a_temperature_that_rounding_would_spoil_is_unsupported():
    assert row(5, 1e-12, "flips:0.1").status == "unsupported"


@settings(max_examples=20)
@given(
    st.sampled_from(["flips:0", "flips:0.3", "probit:2", "logit:3", "threshold:0.5", "random"]),
    st.floats(-3, 6),
    st.floats(-3, 2.6),
)
def test_heat_raises_the_training_error_and_the_entropy(channel, log_alpha, log_temperature):
    cold, warm = (row(10**log_alpha, k * 10**log_temperature, channel) for k in (1, 2))
    assert -1e-12 < cold.train_error < warm.train_error + 1e-10 < warm.test_error + 1e-9
    assert cold.entropy < warm.entropy + 1e-10 < 1e-9
