"""Each rule against another solver, or against the conditions that define its optimum."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, lsq_linear
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC

from tests.simulation.settings import setting_of
from versionspace import InputError, Penalized, SphericalPerceptron
from versionspace.simulation.instances import draw_instance
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.records import Instance
from versionspace.simulation.routes import route_of
from versionspace.simulation.sources import TeacherSource, angles_between
from versionspace.simulation.spherical import convex, rules

SHAPES = [(30, 12, 0.0), (30, 30, 0.0), (30, 120, 0.0), (30, 120, 0.2)]
PENALTIES = [1e-6, 1e-2, 1.0, 1e6]


def instance_of(teacher, patterns, labels):
    return Instance(teacher, patterns, labels, TeacherSource(teacher))


def solve(student, dimension, examples, noise=0.0, patterns="gaussian", trial=0):
    setting = setting_of(SphericalPerceptron(noise), student, dimension, examples, patterns)
    instance = draw_instance(setting, 0, trial)
    return route_of(setting).simulate(setting, instance, None), instance


def rows_of(instance):
    return signed_patterns(instance) / math.sqrt(instance.teacher.size)


def distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", PENALTIES)
def test_ridge_matches_scikit_learn(shape, penalty):
    outcome, instance = solve(Penalized("ridge", penalty), *shape)
    fit = Ridge(penalty, fit_intercept=False, solver="svd")
    fit.fit(instance.patterns / math.sqrt(shape[0]), instance.labels)
    assert distance(outcome.weights, fit.coef_) < 1e-8
    assert outcome.extras["penalty"] == penalty


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", [1e-2, 1.0])
def test_logistic_matches_scikit_learn(shape, penalty):
    outcome, instance = solve(Penalized("logistic", penalty), *shape)
    fit = LogisticRegression(fit_intercept=False, tol=1e-9, max_iter=10_000)
    weights = np.full(len(instance.labels), 1 / penalty)  # its own option has changed name
    fit.fit(instance.patterns / math.sqrt(shape[0]), instance.labels, sample_weight=weights)
    assert distance(outcome.weights, fit.coef_[0]) < 1e-5


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", [1e-6, 1e6])
def test_logistic_is_stationary_at_the_extreme_penalties(shape, penalty):
    outcome, instance = solve(Penalized("logistic", penalty), *shape)
    rows = rows_of(instance)
    pull = rows.T @ np.exp(-np.logaddexp(0, rows @ outcome.weights))
    assert distance(pull / penalty, outcome.weights) < 1e-7


@given(
    dimension=st.integers(2, 40),
    examples=st.integers(1, 200),
    noise=st.sampled_from([0.0, 0.3]),
    penalty=st.sampled_from(PENALTIES),
)
def test_hinge_closes_its_duality_gap(dimension, examples, noise, penalty):
    outcome, instance = solve(Penalized("hinge", penalty), dimension, examples, noise)
    rows, weights = rows_of(instance), outcome.weights
    margins = rows @ weights
    shares = (margins < 1).astype(float)
    if (on_kink := np.abs(margins - 1) < 1e-7).any():
        rest = penalty * weights - rows[~on_kink].T @ shares[~on_kink]
        fit = lsq_linear(rows[on_kink].T, rest / penalty, (0, 1 / penalty), method="bvls")
        shares[on_kink] = penalty * fit.x
    primal = np.maximum(0, 1 - margins).sum() + penalty * weights @ weights / 2
    dual = shares.sum() - np.sum((rows.T @ shares) ** 2) / (2 * penalty)
    assert primal - dual < 1e-7 * max(primal, 1)
    assert distance(rows.T @ shares / penalty, weights) < 1e-6


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", [1e-6, 1.0, 1e6])
@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("ridge", lambda z: (1 - z) ** 2 / 2),
        ("logistic", lambda z: np.log(1 + np.exp(-z))),
        ("hinge", lambda z: max(0, 1 - z)),
    ],
)
def test_an_own_loss_gives_what_its_name_gives(shape, penalty, name, loss):
    own, _ = solve(Penalized(loss, penalty), *shape)
    named, _ = solve(Penalized(name, penalty), *shape)
    assert distance(own.weights, named.weights) < 1e-5


def test_an_own_loss_with_two_kinks_matches_a_linear_program():
    pieces = [(-3.0, 1.0), (-1.0, 0.7), (0.5, -0.9)]
    student = Penalized(lambda z: np.max([a * z + b for a, b in pieces], axis=0), 1e-6)
    outcome, instance = solve(student, 10, 80, 0.1)
    rows = rows_of(instance)
    program = linprog(
        np.r_[np.zeros(10), np.ones(80)],
        A_ub=np.vstack([np.c_[a * rows, -np.eye(80)] for a, _ in pieces]),
        b_ub=np.repeat([-b for _, b in pieces], 80),
        bounds=(None, None),
    )
    assert distance(outcome.weights, program.x[:10]) < 1e-7


def test_an_own_loss_whose_minimum_lies_far_out():
    far, _ = solve(Penalized(lambda z: (2000 - z) ** 2 / 2), 20, 50)
    assert distance(far.weights, 2000 * solve(Penalized("ridge"), 20, 50)[0].weights) < 1e-7


@pytest.mark.parametrize("loss", [lambda z: np.maximum(0, -z), lambda z: z**2, lambda z: 1.0])
def test_a_minimum_at_zero_weights_fails(loss):
    outcome, _ = solve(Penalized(loss), 10, 30)
    assert outcome.status == "failed"
    assert "zero weights" in outcome.note


def test_a_loss_that_stops_being_convex_far_out_is_named():
    with pytest.raises(InputError, match="not convex"):
        solve(
            Penalized(lambda z: np.maximum(-z, -1000) - 1e-3 * np.maximum(z - 2e3, 0), 1e-3), 9, 30
        )


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_solver_that_is_cut_short_fails(loss, monkeypatch):
    monkeypatch.setattr(convex, "_MOST_STEPS", 1)
    outcome, _ = solve(Penalized(loss, 1e-3), 20, 60)
    assert outcome.status == "failed"
    assert math.isnan(outcome.error)


@pytest.mark.parametrize("examples", [12, 30, 200])
def test_max_margin_matches_libsvm(examples):
    outcome, instance = solve("max-margin", 30, examples)
    signed = signed_patterns(instance)
    # Each example and its mirror image, so that the best intercept is zero.
    fit = SVC(kernel="linear", C=1e6, tol=1e-8)
    fit.fit(np.vstack([signed, -signed]), np.repeat([1, -1], examples))
    assert angles_between(outcome.weights, fit.coef_[0]) < 1e-4
    assert outcome.extras["margin"] == pytest.approx(1 / np.linalg.norm(fit.coef_), rel=1e-4)
    assert outcome.train_error == 0


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
def test_max_margin_is_empty_exactly_where_no_plane_separates(patterns):
    statuses = []
    for trial in range(30):
        outcome, instance = solve("max-margin", 8, 24, 0.15, patterns, trial)
        signed = signed_patterns(instance)
        program = linprog(np.zeros(8), A_ub=-signed, b_ub=-np.ones(24), bounds=(None, None))
        assert outcome.status == ("ok" if program.status == 0 else "empty")
        statuses.append(outcome.status)
    assert set(statuses) == {"ok", "empty"}


@pytest.mark.parametrize("examples", [12, 90])
@pytest.mark.parametrize(
    ("limit", "student"),
    [
        ("pseudoinverse", Penalized("ridge", 1e-6)),
        ("max-margin", Penalized("hinge", 1e-6)),
        ("hebb", Penalized("logistic", 1e6)),
        ("hebb", Penalized("hinge", 1e6)),
    ],
)
def test_penalised_rules_reach_the_classic_ones(limit, student, examples):
    near, exact = solve(student, 30, examples)[0], solve(limit, 30, examples)[0]
    assert angles_between(near.weights, exact.weights) < 1e-4


def test_pseudoinverse_ignores_a_repeated_pattern():
    _, instance = solve("pseudoinverse", 12, 6, patterns="binary")
    doubled = instance_of(
        instance.teacher, np.tile(instance.patterns, (2, 1)), np.tile(instance.labels, 2)
    )
    setting = setting_of(SphericalPerceptron(), "pseudoinverse", 12, 12, "binary")
    expected = np.linalg.pinv(instance.patterns) @ instance.labels
    assert angles_between(rules.pseudoinverse(setting, doubled, None).weights, expected) < 1e-10


def test_a_zero_field_of_the_hebb_rule_is_a_miss():
    patterns = np.array([[1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [1.0, -1.0]])
    instance = instance_of(np.array([1.2, 0.7]), patterns, np.array([1.0, 1.0, 1.0, -1.0]))
    setting = setting_of(SphericalPerceptron(0.2), "hebb", 2, 4, "binary")
    assert rules.hebb(setting, instance, None).train_error == 0.5


@pytest.mark.parametrize("has_intercept", [False, True])
def test_unpenalised_logistic_is_empty_just_where_a_margin_can_grow_for_free(has_intercept):
    """Binary patterns repeat, so a plane can hold the conflicts and separate the rest."""
    student, seen = Penalized("logistic", 0, fit_intercept=has_intercept), set()
    for trial in range(16):
        outcome, instance = solve(student, 4, 14, 0.25, "binary", trial)
        rows = np.column_stack([rows_of(instance), has_intercept * instance.labels])
        gain = -linprog(-rows.sum(axis=0), -rows, np.zeros(14), bounds=(-1, 1)).fun
        assert outcome.status == ("empty" if gain > 1e-7 else "ok")
        seen.add((outcome.status, outcome.extras.get("separable")))
    assert seen >= {("ok", None), ("empty", None)}


@pytest.mark.parametrize("has_intercept", [False, True])
@pytest.mark.parametrize(("loss", "penalty"), [("logistic", 0), ("logistic", 1e-12), ("hinge", 0)])
def test_a_repeated_input_shares_its_weight_equally(loss, penalty, has_intercept):
    student = Penalized(loss, penalty, fit_intercept=has_intercept)
    single, instance = solve(student, 4, 40, 0.3)
    doubled = instance_of(
        np.tile(instance.teacher, 2), np.tile(instance.patterns, 2), instance.labels
    )
    setting = setting_of(SphericalPerceptron(0.3), student, 8, 40, "gaussian")
    found = rules.penalized(setting, doubled, None).weights[:8]
    assert distance(found, np.tile(single.weights[:4], 2) / math.sqrt(2)) < 1e-6


def test_a_weak_hinge_with_many_margins_on_the_kink_is_the_shortest_minimum_of_the_loss():
    """That minimum is also the one at every small enough penalty, as the loss is linear."""
    weak, instance = solve(Penalized("hinge", 1e-12, fit_intercept=True), 5, 25, 0.2, "binary", 1)
    firm, _ = solve(Penalized("hinge", 1e-3, fit_intercept=True), 5, 25, 0.2, "binary", 1)
    assert weak.status == "ok"
    assert distance(weak.weights, firm.weights) < 1e-7
    rows = np.column_stack([signed_patterns(instance), instance.labels]) / math.sqrt(5)
    costs, bounds = [0] * 6 + [1] * 25, [(None, None)] * 6 + [(0, None)] * 25
    least = linprog(costs, -np.hstack([rows, np.eye(25)]), -np.ones(25), bounds=bounds).fun
    assert np.maximum(1 - rows @ weak.weights, 0).sum() == pytest.approx(least, rel=1e-8)
