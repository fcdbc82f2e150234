"""The extreme students of other teachers than the clean one."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize
from scipy.special import expit, ndtr

import versionspace as vs
from tests.theory.curves import column, field_rule
from tests.theory.spherical.worst_routes import (
    consistent_at,
    least_error_at,
    profile_at,
    theory_of,
    worst_at,
)

SPHERE = vs.SphericalPerceptron()


# From a separate implementation.
@pytest.mark.parametrize(
    ("channel", "alpha", "symmetric", "one_step"),
    [
        ("flips:0.1", 2, 0.54974854, 0.54380458),
        ("probit:0.5", 5, 0.43122455, 0.40051314),
        ("threshold:0.5", 20, 0.28140406, 0.22420302),
        ("wedge:0.8", 2, 0.52188496, 0.52016362),
        ("wedge:1.5", 5, 0.41794887, 0.39335631),
        ("random", 20, 0.27769860, 0.22318722),
    ],
)
def test_worst_gaps(channel, alpha, symmetric, one_step):
    gaps = [worst_at(alpha, rsb, channel)[0].gap for rsb in (0, 1)]
    assert gaps == pytest.approx([symmetric, one_step], abs=1e-8)


# From the same.
@pytest.mark.parametrize(
    ("channel", "alpha", "rsb", "train_error"),
    [
        ("flips:0.1", 5, 0, 0.02122747),
        ("threshold:0.5", 5, 0, 0.00654732),
        ("wedge:0.8", 5, 0, 0.06564771),
        ("random", 20, 1, 0.27681278),
    ],
)
def test_least_errors(channel, alpha, rsb, train_error):
    (point,) = least_error_at(alpha, rsb, channel)
    assert point.train_error == pytest.approx(train_error, abs=1e-8)
    assert point.gap == pytest.approx(point.test_error - point.train_error, abs=1e-14)


def test_one_step_for_a_threshold_is_eq_35_by_adaptive_quadrature():
    alpha, offset = 8.0, 0.5
    (point,) = least_error_at(alpha, 1, f"threshold:{offset}")
    R, q, c, x = point.overlap, *(point.order[name] for name in ("q0", "c", "x"))
    a, y, s, D = math.sqrt(2 * x / alpha), c * x / alpha, math.sqrt(1 - q), 1 + c * (1 - q)

    def integrand(t):
        h, r = math.sqrt(q) * t, R / math.sqrt(q)
        F = sum(ndtr((r * t + b) / math.sqrt(1 - r * r)) for b in (offset, -offset))
        held = integrate.quad(lambda u: math.exp(-(c * u * u + ((u - h) / s) ** 2) / 2), -a, 0)[0]
        Z = ndtr(h / s) + math.exp(-y) * ndtr(-(h + a) / s) + held / s / math.sqrt(2 * math.pi)
        return math.exp(-t * t / 2) / math.sqrt(2 * math.pi) * F * math.log(Z) / y

    volume = (q - R * R) / (2 * x * D) + math.log(D) / (2 * c * x)
    examples = integrate.quad(integrand, -8, 8, points=[-1, 0], epsabs=1e-12)[0]
    assert point.train_error == pytest.approx(-volume - examples, abs=1e-9)


@pytest.mark.parametrize(
    ("solve", "name", "sign", "alphas", "rsb", "count"),
    [
        (worst_at, "gap", 1, [0.8, 0.9], 0, 100),
        pytest.param(least_error_at, "train_error", -1, [30, 45], 1, 33, marks=pytest.mark.slow),
    ],
)
def test_a_wedge_s_extreme_is_global_on_both_sides_of_a_jump(solve, name, sign, alphas, rsb, count):
    overlaps = np.tanh(np.linspace(-4, 2, count))
    points = solve(alphas, rsb, "wedge:1")
    assert points[0].overlap * points[1].overlap < 0
    for alpha, point in zip(alphas, points, strict=True):
        values = sign * column(profile_at(alpha, overlaps, rsb, "wedge:1"), name)
        assert 0 <= sign * getattr(point, name) - values.max() < 2e-3


def test_the_worst_consistent_student_of_a_wedge_jumps_and_then_ends():
    jumps = vs.curve(SPHERE, "worst-consistent", alpha=1, channel="wedge:1").details["jumps"]
    law, (alpha, end) = theory_of("wedge:1").law, jumps["alpha"]
    # The test error peaks where 1 - R^2 = gamma^2/(2 ln 2). Before, an edge matches it (eq 30).
    peak = -math.sqrt(1 - 1 / (2 * math.log(2)))
    edge = optimize.brentq(lambda R: law.test_error(R) - law.test_error(peak), 0.6, 1)
    t, mass = field_rule(law, edge, high=0.0)
    assert alpha == pytest.approx((1 - edge**2) / (mass @ t**2), rel=1e-7)
    found = jumps.loc[0, ["overlap_before", "overlap_after"]].tolist()
    assert found == pytest.approx([edge, peak], abs=1e-7)
    last, gone = consistent_at([end * 0.9999, end * 1.0001], 1, "wedge:1")
    assert (last.status, gone.status) == ("ok", "empty")


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["flips:0.1", "probit:0.5", "wedge:4"])
def test_the_two_students_meet_at_separability(channel):
    end = theory_of(channel).separability
    (last,) = consistent_at(end * (1 - 1e-7), 1, channel)
    drawn, first = least_error_at([end * (1 - 1e-4), end * (1 + 1e-6)], 0, channel)
    assert [drawn.overlap, first.overlap] == pytest.approx([last.overlap] * 2, abs=2e-3)
    assert drawn.train_error == 0 < first.train_error < 1e-6
    assert "a draw" in drawn.notes[0].text


def test_a_teacher_turned_round_mirrors_the_overlap():
    for solve in (worst_at, consistent_at):
        (usual,), (mirrored,) = solve(4, 2), solve(4, 2, lambda u: u < 0)
        assert (mirrored.gap, mirrored.overlap) == pytest.approx((usual.gap, -usual.overlap))


def test_a_function_equal_to_a_built_in_channel_gives_its_students():
    def own(u):
        return expit(3 * u)

    for solve, alpha in ((worst_at, 3), (consistent_at, 3), (least_error_at, 30)):
        (found,), (expected,) = solve(alpha, 2, own), solve(alpha, 2, "logit:3")
        for name in ("error", "test_error", "train_error", "overlap"):
            assert getattr(found, name) == pytest.approx(getattr(expected, name), abs=1e-8)


def test_random_labels_are_fitted_up_to_alpha_2():
    worst, least = worst_at(1.5, 1, "random")[0], least_error_at(1.5, 1, "random")[0]
    assert (worst.gap, least.train_error, least.overlap, least.stable) == (0.5, 0, 0, True)


@pytest.mark.parametrize("channel", ["flips:0.2", "threshold:1"])
def test_many_examples_lead_least_error_to_the_best_perceptron(channel):
    marks = vs.landmarks(SPHERE, channel=channel).table.set_index("name")["value"]
    (point,), (worst,) = least_error_at(1e6, 0, channel), worst_at(1e6, 0, channel)
    assert point.train_error < marks["least-error-limit"] <= point.test_error
    assert point.gap < 5e-3
    assert 100 * worst.overlap == pytest.approx(marks["worst-overlap-limit-rs"], rel=1e-3)


def test_a_covariance_changes_no_extreme_and_binary_patterns_are_refused():
    students, asked = ["worst", "worst-consistent", "least-error"], {"channel": "flips:0.1"}
    asked |= {"alpha": [2.5, 5]}
    plain = vs.curve(SPHERE, students, **asked).table
    covariance = "gaussian:covariance=ar1,correlation=0.8"
    shaped = vs.curve(SPHERE, students, patterns=covariance, **asked).table
    assert ((plain["error"] - shaped["error"]).abs() < 1e-12).tolist() == [1, 1, 1, 0, 0, 1]
    assert shaped["status"].tolist() == ["ok", "ok", "ok", "empty", "ok", "ok"]
    profile = vs.profile(SPHERE, alpha=3, overlap=0.8, patterns=covariance).table
    assert profile["status"][0] == "ok"
    assert math.isnan(profile["entropy"][0])
    binary = vs.curve(SPHERE, students, patterns="binary", **asked).table
    assert set(binary["status"]) == {"unsupported"}


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["flips:0.3", "threshold:2"])
def test_no_point_fails_and_steps_only_add_mistakes(channel):
    alphas = np.geomspace(1e-3, 1e6, 10)
    for solve, name, sign in ((worst_at, "gap", -1), (least_error_at, "train_error", 1)):
        values = sign * np.array([column(solve(alphas, k, channel), name) for k in (0, 1, 3)])
        assert np.isfinite(values).all()
        assert np.all(np.diff(values, axis=0) >= -1e-13)
        assert np.all(np.diff(values, axis=1) >= 0)
