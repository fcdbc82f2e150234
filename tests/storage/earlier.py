"""The simulations in the stores of earlier releases, asked through public names alone.

Each release wrote its own files in tests/fixtures. Never write them again with a later one.
"""

from functools import partial
from pathlib import Path

import numpy as np

import versionspace as vs

FIXTURES = Path(__file__).parent.parent / "fixtures"

SPHERICAL, NOISY = vs.SphericalPerceptron(), vs.SphericalPerceptron(label_noise=0.1)
ISING, UNLEARNABLE = vs.IsingPerceptron(), vs.IsingPerceptron(teacher="spherical")
RULES = ["hebb", "pseudoinverse", "max-margin", "ridge", "logistic", "hinge"]
EXTREMES = ["worst", "worst-consistent"]
ISING_STUDENTS = [*EXTREMES, "best-consistent", "gibbs", "least-error"]


def squared_hinge(margin):
    return np.maximum(1 - margin, 0) ** 2


def clipped(patterns, labels):
    return (labels @ patterns > 0) - 0.5


def soft_step(field):
    return 0.5 + 0.4 * np.tanh(field)


def simulation(machine, students, dimension, **options):
    options = {"alpha": [0.8, 2], "trials": 2, "seed": 7, **options}
    return partial(vs.simulate, machine, students, dimension=dimension, **options)


def short(machine, students, dimension=10, **options):
    return simulation(machine, students, dimension, alpha=2, **options)


FIRST = {
    "rules": simulation(SPHERICAL, RULES, 10, keep_weights=True),
    "rules-binary": simulation(SPHERICAL, RULES, 11, patterns="binary"),
    "rules-noisy": simulation(NOISY, RULES, 10),
    "best-penalty": simulation(NOISY, "logistic", 10, penalty="best"),
    "own-loss": simulation(SPHERICAL, vs.Penalized(squared_hinge, 0.5), 10),
    "samplers": simulation(SPHERICAL, ["gibbs", "bayes"], 8),
    "searches": simulation(SPHERICAL, EXTREMES, 8, effort=0.1),
    "ising": simulation(ISING, ISING_STUDENTS, 9),
    "ising-gaussian": simulation(ISING, ISING_STUDENTS, 8, patterns="gaussian"),
    "unlearnable": simulation(UNLEARNABLE, ISING_STUDENTS, 9),
    "parity": simulation(vs.ParityMachine(3), "gibbs", 6),
    "committee": simulation(vs.CommitteeMachine(3), "gibbs", 6),
}

SECOND = {
    "probit": short(SPHERICAL, "hebb,logistic", channel="probit:0.5"),
    "threshold": short(SPHERICAL, "hebb,logistic", channel="threshold:1"),
    "random-labels": short(SPHERICAL, "hebb,max-margin", channel="random"),
    "own-channel": short(SPHERICAL, "hebb", channel=soft_step),
    "clusters": short(SPHERICAL, "ridge", patterns="clusters:3", channel="flips:0.1"),
    "covariance": short(SPHERICAL, "ridge", 40, patterns="gaussian:covariance=two-level"),
    "features": short(SPHERICAL, "ridge", 100, patterns="random-features:0.5", per="input"),
    "temperature": short(ISING, "gibbs", 7, temperature=0.5, channel="flips:0.1"),
    "own-rule": short(SPHERICAL, clipped),
    "own-rule-revision": short(SPHERICAL, vs.Rule(clipped, name="mine", revision="3")),
    "own-loss": short(SPHERICAL, vs.Penalized(squared_hinge, 0.5)),
    "best-penalty": short(NOISY, "ridge", penalty="best"),
}


def curved(patterns, labels, rng):
    weights = labels @ patterns + rng.standard_normal(patterns.shape[1])
    return lambda fresh: np.tanh(fresh) @ weights


OWN = [curved, vs.Rule(clipped, name="mine (clipped)", revision=2)]
MATRIX = 0.9 ** np.abs(np.subtract.outer(range(10), range(10)))
NAMELESS = [lambda patterns, labels: labels @ patterns, lambda patterns, labels: -labels @ patterns]
EDITED = [vs.Rule(fit, name="edited", revision=1) for fit in NAMELESS]

# Written in this order. The store also holds three trials of EDITED[0], from a first run.
THIRD = {
    "edited": short(SPHERICAL, EDITED[1]),
    "noisy": short(NOISY, [*OWN, "bayes"]),
    "noisy-best": short(NOISY, vs.Penalized(squared_hinge, "best")),
    "visible": short(SPHERICAL, OWN, patterns="gaussian:visible=0.5"),
    "unequal": short(SPHERICAL, [*OWN, "ridge"], patterns="clusters:separation=3,positive=0.3"),
    "matrix": short(SPHERICAL, [OWN[1], "ridge"], patterns=vs.GaussianPatterns(covariance=MATRIX)),
    "ar1": short(SPHERICAL, [OWN[1], "ridge"], patterns="gaussian:covariance=ar1"),
    "vote": short(SPHERICAL, "hebb,bayes", channel="threshold:1"),
    "best-on-clusters": short(NOISY, "logistic", penalty="best", patterns="clusters:3"),
    "nameless": short(SPHERICAL, ["hebb", *NAMELESS]),
}

SWEEP = partial(
    vs.sweep,
    vs.simulate,
    SPHERICAL,
    "hebb,ridge",
    over={"label_noise": [0, 0.2], "penalty": [0.1, 1]},
    alpha=2,
    dimension=10,
    trials=2,
)


def two_inputs(patterns, labels):
    return np.append(labels @ patterns[:, :2], np.zeros(patterns.shape[1] - 2))


def swept(over, **options):
    options = {"alpha": 2, "dimension": 10, "trials": 2, **options}
    return partial(vs.sweep, vs.simulate, SPHERICAL, "hebb", over=over, **options)


# The first setting of these sweeps was recorded without the swept number.
FOURTH = {
    "binary": short(SPHERICAL, vs.Rule(two_inputs, revision=1), 30, patterns="binary"),
    "equal": short(SPHERICAL, ["hebb", "bayes", clipped], patterns="clusters:3"),
    "from-zero": swept({"sigma": [0, 0.5]}, channel="probit"),
}
OWN_CHANNEL_SWEEP = swept({"visible": [1, 0.5]}, channel=soft_step)
