import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import versionspace as vs
from tests.theory.curves import column
from tests.theory.spherical import worst_values
from tests.theory.spherical.worst_routes import (
    consistent_at,
    eq35,
    steps_on_a_uniform_grid,
    worst_at,
)
from versionspace.theory import hierarchy
from versionspace.theory.records import MOST_RSB_STEPS

any_alpha = st.floats(-3, 6).map(lambda power: 10**power)


@pytest.mark.parametrize("row", worst_values.WORST_RS)
def test_symmetric_values(row):
    (point,) = worst_at(row[0], 0)
    found = (point.gap, point.overlap, point.order["x"], point.train_error)
    assert found == pytest.approx(row[1:], rel=1e-10, abs=0)
    assert (point.method, point.stable, set(point.order)) == ("RS", False, {"x"})


@pytest.mark.parametrize("alpha", [0.03, 0.7, 3e5])
def test_symmetric_solution_solves_the_printed_equations(alpha):
    (point,) = worst_at(alpha, 0)

    def eq27(overlap, x):
        lean = overlap / mpmath.sqrt(1 - overlap**2)
        return (1 - overlap**2) / (2 * x) + mpmath.quad(
            lambda t: mpmath.npdf(t) * (2 - alpha * t * t / x) * mpmath.ncdf(-lean * t),
            mpmath.linspace(0, mpmath.sqrt(2 * x / alpha), 4),
        )

    with mpmath.workdps(25):
        overlap, x, step = mpmath.mpf(point.overlap), mpmath.mpf(point.order["x"]), 1e-9
        assert point.gap == pytest.approx(float(eq27(overlap, x)), rel=1e-12, abs=0)
        assert abs(eq27(overlap + step, x) - eq27(overlap - step, x)) < 1e-11 * step
        assert abs(eq27(overlap, x + step) - eq27(overlap, x - step)) < 1e-11 * step


@pytest.mark.parametrize("row", worst_values.WORST_1RSB)
def test_one_step_values(row):
    (point,) = worst_at(row[0])
    assert point.gap == pytest.approx(row[1], rel=1e-10, abs=0)
    order = [point.order[name] for name in ("q0", "c", "x", "y")]
    assert [point.overlap, *order] == pytest.approx(row[2:], rel=5e-5)
    assert (point.method, point.stable) == ("1RSB", False)
    assert point.q_and_y == ([order[0]], [order[3]])
    assert math.isnan(point.uncertainty)


@pytest.mark.parametrize("alpha", [0.83, 7.7, 4321])
def test_one_step_is_the_saddle_of_eq_35_by_adaptive_quadrature(alpha):
    (point,) = worst_at(alpha)
    at = np.array([point.overlap, *(point.order[name] for name in ("q0", "c", "x"))])
    assert eq35(alpha, *at) == pytest.approx(point.gap, rel=1e-9)
    for index, step in enumerate(np.diag(3e-4 * np.array([1, 1 - at[1], at[2], at[3]]))):
        up, down = (eq35(alpha, *(at + sign * step)) - point.gap for sign in (1, -1))
        assert abs(up - down) < 0.01 * abs(up + down)
        assert index == 0 or min(up, down) > 0


@pytest.mark.parametrize(("alpha", "steps", "gap"), worst_values.WORST_STEPS)
def test_values_with_more_steps(alpha, steps, gap):
    (point,) = worst_at(alpha, steps)
    assert point.gap == pytest.approx(gap, rel=1e-9)
    assert (point.method, set(point.order)) == (f"{steps}RSB", {"q0", "x"})


@pytest.mark.parametrize(("alpha", "steps"), [(1.3, 2), (3.3, 3)])
def test_more_steps_agree_with_a_uniform_grid(alpha, steps):
    (point,) = worst_at(alpha, steps)
    other = steps_on_a_uniform_grid(alpha, point.overlap, point.order["x"], *point.q_and_y)
    assert point.gap == pytest.approx(other, rel=1e-10)


@pytest.mark.parametrize("rsb", [1, 3, "full"])
def test_a_step_that_changes_nothing_is_left_out(rsb):
    for point, symmetric in zip(worst_at([1e-3, 0.2], rsb), worst_at([1e-3, 0.2], 0), strict=True):
        assert (point.method, point.gap, point.order) == ("RS", symmetric.gap, symmetric.order)
        assert point.q_and_y is None
    assert worst_at(0.25, rsb)[0].method == "1RSB"


def test_few_examples_leave_the_worst_student_opposite_the_teacher():
    (point,) = worst_at(1e-3)
    assert math.pi * (1 - point.gap) == pytest.approx(math.sqrt(1e-3), rel=1e-3)
    assert 0 < point.train_error < 1e-40


def test_the_gap_falls_and_one_step_respects_the_vc_bound():
    alphas = np.geomspace(1e-3, 1e6, 200)
    symmetric, broken = column(worst_at(alphas, 0), "gap"), column(worst_at(alphas), "gap")
    z = np.minimum(1 / (2 * alphas), 0.5)
    bound = np.sqrt(-2 * (z * np.log(z) + (1 - z) * np.log1p(-z)))  # eq 9
    assert np.all(np.diff(broken) < 0)
    assert np.all(broken <= symmetric)
    assert np.all(broken < bound)
    assert np.array_equal(symmetric > bound, alphas > 4557)


@settings(max_examples=8)
@given(any_alpha)
def test_more_steps_never_raise_the_gap(alpha):
    points = [worst_at(alpha, rsb)[0] for rsb in range(4)]
    assert np.all(np.diff(column(points, "gap")) <= 0)
    for point in points:
        assert point.gap == pytest.approx(point.error - point.train_error, abs=1e-15)
        assert point.gap > consistent_at(alpha, 0)[0].error - 1e-15


@settings(max_examples=8)
@given(any_alpha, st.floats(1e-12, 1), st.sampled_from([1, 2]))
def test_a_point_does_not_depend_on_the_others(alpha, spacing, rsb):
    alphas = np.unique(np.maximum(alpha * np.exp(-spacing * np.arange(6)), 1e-3))
    alone, last = worst_at(alphas[-1], rsb)[0], worst_at(alphas, rsb)[-1]
    assert last.gap == pytest.approx(alone.gap, abs=1e-12)
    assert last.overlap == pytest.approx(alone.overlap, abs=1e-9)
    assert last.order == pytest.approx(alone.order, rel=1e-7)


@pytest.mark.parametrize(("solve", "first"), [(worst_at, 1.2), (consistent_at, 2.5)])
def test_with_full_breaking_the_others_move_it_far_less_than_its_uncertainty(solve, first):
    alphas = first * 1.2 ** np.arange(9)  # the worst student's levels change among these
    for alpha, point in zip(alphas[2::3], solve(alphas, "full")[2::3], strict=True):
        (alone,) = solve(alpha, "full")
        assert abs(point.gap - alone.gap) < alone.uncertainty / 10
        assert point.order == pytest.approx(alone.order, abs=2e-4)


def test_a_point_without_a_minimum_fails_alone(monkeypatch):
    minimize = hierarchy.minimize
    monkeypatch.setattr(
        hierarchy,
        "minimize",
        lambda gap, *rest: None if gap.__self__.alpha == 2 else minimize(gap, *rest),
    )
    first, second, third = worst_at([1, 2, 3])
    assert (first.status, second.status, third.status) == ("ok", "failed", "ok")
    assert math.isnan(second.gap)
    assert second.note


def test_full_breaking_reaches_the_large_alpha_limit():
    (point,) = worst_at(1e6, "full")
    assert 1e3 * point.gap == pytest.approx(1.0906866, rel=1e-3)
    assert point.order == pytest.approx({"q0": math.sqrt(0.5)}, abs=2e-3)
    assert (point.method, point.stable) == ("full-RSB", None)
    assert point.gap < worst_at(1e6, MOST_RSB_STEPS)[0].gap
    assert all(np.all(np.diff(values) > 0) for values in point.q_and_y)


@pytest.mark.slow
@pytest.mark.parametrize("solve", [worst_at, consistent_at])
def test_no_point_fails_over_the_whole_range(solve):
    alphas = np.geomspace(1e-3, 1e6, 40)
    full = solve(alphas, "full")
    assert np.all(np.diff(column(full, "gap")) < 0)
    assert np.all(column(full, "uncertainty") < 1e-3 * column(full, "gap"))
    alone = [solve(alpha, 2)[0] for alpha in np.geomspace(1e-3, 1e6, 150)]
    assert {point.status for point in alone} == {"ok"}


@pytest.mark.parametrize("tau", [-9.25, -10])
def test_a_wedge_has_a_profile_where_breaking_gains_less_than_is_resolved(tau):
    asked = {"alpha": 10.9, "overlap": math.tanh(tau), "channel": "wedge:0.8"}
    one, none = (vs.profile(vs.SphericalPerceptron(), rsb=n, **asked).table for n in (1, 0))
    assert 0 <= none["gap"].item() - one["gap"].item() < 3e-12
