import math

import numpy as np
import pytest

from tests.theory.curves import column, posed, rule
from versionspace.errors import InputError
from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import problem_from
from versionspace.model.students import Penalized
from versionspace.theory.spherical.convex_saddle import Batch, ConvexProblem
from versionspace.theory.spherical.fitted_loss import fitted_loss
from versionspace.theory.spherical.losses import Loss

ALPHAS = np.array([1e-3, 0.7, 2.5, 40, 1e6])


def assert_same(points, expected, rel=1e-7):
    for name in ("error", "train_error", "gap"):
        assert column(points, name) == pytest.approx(column(expected, name), rel=rel, abs=1e-13)


@pytest.mark.parametrize(("penalty", "noise"), [(1e-6, 0), (0.1, 0.1), (1e6, 0)])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("ridge", lambda z: (1 - z) ** 2 / 2),
        ("hinge", lambda z: max(0, 1 - z)),
        ("logistic", lambda z: np.log(1 + np.exp(-z))),
    ],
)
def test_a_named_loss_given_as_a_function(name, function, penalty, noise):
    own = rule(Penalized(function, penalty), ALPHAS, noise)
    assert_same(own, rule(Penalized(name, penalty), ALPHAS, noise))


def test_a_kink_anywhere_is_a_rescaled_hinge():
    own = rule(Penalized(lambda z: 7 * np.maximum(0, 0.3 - z) + 2, 0.05), ALPHAS, 0.02)
    assert_same(own, rule(Penalized("hinge", 0.05 * 0.3 / 7), ALPHAS, 0.02), rel=1e-9)


def test_a_linear_loss_gives_the_hebb_rule():
    assert_same(rule(Penalized(lambda z: -z), ALPHAS, 0.2), rule("hebb", ALPHAS, 0.2), rel=1e-10)


@pytest.mark.parametrize("penalty", [1e-6, 1])
def test_a_jump_in_curvature_against_the_exact_force(penalty):
    def force(margins, pieces):
        active = np.broadcast_to(pieces < 2, margins.shape)
        return 2 * (0.7 - margins) * active, 2.0 * active

    fitted = fitted_loss(Penalized(lambda z: np.maximum(0, 0.7 - z) ** 2), 2e-15)
    batch = Batch([problem_from(SphericalPerceptron())] * 5)
    found, exact = (
        ConvexProblem(loss, batch).solve(ALPHAS, np.full(5, penalty), batch.rows).x
        for loss in (fitted, Loss(np.array([0, 0.7]), force))
    )
    assert found == pytest.approx(exact, abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [lambda z: math.exp(-z), lambda z: np.maximum(0, 1 - z) ** 1.5, lambda z: abs(1 - z)],
)
def test_other_losses_converge_and_do_not_beat_bayes(function):
    errors = column(rule(Penalized(function, 1e-3), ALPHAS, 0.05))
    assert (errors > column(rule("bayes", ALPHAS, 0.05))).all()


@pytest.mark.slow
def test_a_fractional_power_is_solved_where_few_examples_hold_a_long_student():
    """Moving the kink from 1 to 1/4 is the same as halving the penalty."""
    points = rule(Penalized(lambda z: np.maximum(0, 1 - z) ** 1.5, 1e-6), [1e5, 1e6])
    assert_same(points, rule(Penalized(lambda z: np.maximum(0, 0.25 - z) ** 1.5, 2e-6), [1e5, 1e6]))


def test_a_users_exception_in_a_far_corner_reaches_the_user():
    def loss(z):
        if isinstance(z, np.float64):  # only the probe for an overflow passes this type
            raise KeyError("mine")
        return np.where(z < -5, np.inf, np.maximum(0, 1 - z))

    with pytest.raises(KeyError, match="mine"):
        rule(Penalized(loss), 1)


def test_an_intercept_that_runs_away_is_not_ok():
    (point,) = posed(Penalized(lambda z: -z), 2, patterns="clusters:positive=0.2").points
    assert point.status == "failed"
    assert "intercept run away" in point.note


def test_an_infinite_loss_is_a_wall_and_not_an_overflow():
    def walled(slope):
        return Penalized(lambda z: np.where(z < -5, slope * (-5 - z), 0) + np.maximum(0, 9 - z))

    hard = rule(walled(np.inf), 10, 0.2)
    assert_same(hard, rule(walled(1e4), 10, 0.2))
    assert abs(hard[0].error - rule(walled(0), 10, 0.2)[0].error) > 1e-3


def test_best_penalty_of_an_own_loss():
    (own,) = rule(Penalized(lambda z: np.maximum(0, 2 - z), "best"), 1e-3)
    (hinge,) = rule(Penalized("hinge", "best"), 1e-3)
    assert own.order["penalty"] == pytest.approx(hinge.order["penalty"] / 2, rel=1e-6)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda z: np.maximum(0, -z), "does not fall"),
        (lambda z: z**2, "does not fall"),
        (lambda z: (1 + z) ** 2, "does not fall"),
        (lambda z: 0 * z, "does not fall"),
        (lambda z: np.where(z > 1e4, np.nan, np.maximum(0, 1 - z)), "NaN"),
        (lambda z: np.where(z < -700, 701 - (z + 700) / 2, np.maximum(0, 1 - z)), "not convex"),
        (lambda z: (1 - z) ** 2 + 1e-9 * np.sin(1e9 * z), "rounding noise"),
    ],
)
def test_a_loss_that_cannot_work_is_named_as_the_cause(function, cause):
    with pytest.raises(InputError, match=cause):
        rule(Penalized(function), 1)


def test_weights_held_at_zero_by_a_kink_are_not_ok():
    few, many = rule(Penalized(lambda z: np.maximum(-2 * z, -z)), [1, 1000], 0.45)
    assert (few.status, many.status) == ("ok", "failed")
    assert "kink at margin 0" in many.note


def test_a_point_fails_when_the_two_fits_disagree(monkeypatch):
    monkeypatch.setattr("versionspace.theory.spherical.fitted_loss._VALUE_ROUNDING", 1e-6)
    (point,) = rule(Penalized(lambda z: np.logaddexp(0, -z), 1e-6), 1)
    assert point.status == "failed"
    assert "rounding errors" in point.note
