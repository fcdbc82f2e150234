"""Exact errors against counted ones, and simulations against the theory, on every problem."""

import numpy as np
import pytest

import versionspace as vs
from versionspace.model.problem import problem_from
from versionspace.model.students import student_named
from versionspace.simulation.instances import draw_instance
from versionspace.simulation.records import Setting

MACHINE = vs.SphericalPerceptron()
SKEWED = "gaussian:covariance=two-level,share=0.3,alignment=1"
CLUSTERS = "clusters:separation=2,positive=0.25,covariance=ar1"
RULES = ["hebb", "pseudoinverse", "ridge", "logistic", "hinge"]


def instance_of(channel, patterns, dimension=10, examples=40_000):
    problem = problem_from(MACHINE, channel, patterns)
    return draw_instance(Setting(problem, student_named("hebb"), dimension, examples), 0, 0)


@pytest.mark.parametrize("intercept", [0.0, 1.5])
@pytest.mark.parametrize(
    ("channel", "patterns"),
    [
        ("flips:0.2", SKEWED),
        ("logit:strength=3,offset=1", "gaussian:visible=0.6"),
        ("threshold:0.5", "gaussian"),
        ("wedge:0.8", SKEWED),
        (lambda u: np.where(abs(u) > 1.5, 0.3, 0.9 * (u > 0)), "gaussian"),
        ("flips:0.1", CLUSTERS),
    ],
)
def test_exact_errors_are_those_of_the_examples(channel, patterns, intercept):
    instance = instance_of(channel, patterns)
    weights = instance.teacher + np.random.default_rng(0).standard_normal(10)
    exact = instance.source.measure(np.append(weights, intercept))
    missed = np.mean(instance.labels * (instance.patterns @ weights + intercept) <= 0)
    assert exact["test_error"] == pytest.approx(missed, abs=0.008)
    counted = instance.source.count(lambda x: x @ weights + intercept)
    assert counted == pytest.approx({name: exact[name] for name in counted}, abs=0.022)


@pytest.mark.parametrize("angle", [1e-7, 0.3, 2.0, np.pi - 1e-7])
def test_the_quadrature_gives_the_closed_form_of_field_noise(angle):
    error, test_error = instance_of("probit:0.01", "gaussian", examples=1).source.errors(
        np.array(angle)
    )
    assert error == pytest.approx(angle / np.pi, rel=1e-6)
    assert test_error == pytest.approx(
        np.arccos(np.cos(angle) / np.hypot(1, 0.01)) / np.pi, rel=1e-8
    )


@pytest.mark.filterwarnings("ignore::versionspace.VersionspaceWarning")
@pytest.mark.parametrize(
    ("students", "options"),
    [
        ([*RULES, "max-margin"], {"patterns": SKEWED}),
        ([*RULES, "max-margin", "bayes", "gibbs"], {"patterns": CLUSTERS, "effort": 0.25}),
        (["ridge:best", vs.Penalized(lambda z: abs(1 - z))], {"channel": "flips:0.2"}),
        (["hebb", "logistic"], {"channel": "wedge:0.5", "patterns": "gaussian:visible=0.8"}),
        (["ridge"], {"patterns": vs.RandomFeatures(0.7, np.tanh)}),
        pytest.param(
            ["gibbs", "bayes"], {"patterns": SKEWED, "effort": 0.25}, marks=pytest.mark.slow
        ),
        pytest.param(
            ["gibbs", "bayes"],
            {"patterns": "random-features:0.7", "effort": 0.25},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_simulation_agrees_with_the_theory(students, options):
    table = vs.simulate(MACHINE, students, alpha=1.5, dimension=48, trials=12, **options).table
    problem = {name: value for name, value in options.items() if name != "effort"}
    theory = vs.curve(MACHINE, students, alpha=1.5, **problem).table
    for name in ("error", "test_error", "train_error", "overlap"):
        assert ((table[name] - theory[name]).abs() <= 3 * table[f"{name}_se"] + 0.5 / 48).all(), (
            name
        )


@pytest.mark.parametrize("examples", [8, 60])
def test_the_intercept_is_free_as_in_scikit_learn(examples):
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.svm import SVC

    theirs = [
        Ridge(alpha=12),
        LogisticRegression(C=1 / 12, tol=1e-10),
        SVC(kernel="linear", C=1 / 12, tol=1e-9),
        SVC(kernel="linear", C=1e6, tol=1e-9),
    ]
    options = {"patterns": "clusters:separation=5,positive=0.3", "dimension": 12, "trials": 2}
    ours = ["ridge", "logistic", "hinge", "max-margin"]
    table = vs.simulate(MACHINE, [*ours, *theirs], alpha=examples / 12, **options).table
    errors = table[["error_positive", "error_negative"]].to_numpy().reshape(2, -1)
    assert np.isfinite(errors).all()
    np.testing.assert_allclose(*errors, atol=1e-5)


def test_a_collapsed_hinge_answers_the_larger_class():
    patterns = "clusters:separation=0.5,positive=0.2"
    row = vs.simulate(MACHINE, "hinge", patterns=patterns, alpha=30, dimension=8, trials=2).table
    assert row[["error_positive", "error_negative", "overlap"]].values.tolist() == [[1, 0, 0]]
