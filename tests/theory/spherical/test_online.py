"""The theory of rules that see each example once."""

import math

import numpy as np
import pytest

import versionspace as vs

# Both from a separate integrator. The last numbers are the error, and the norm.
GRADIENT_RULES = [
    ("hebb:decay=0.1,start=random", None, 5, 0.17163044, 3.6584847),
    ("perceptron", None, 0.001, 0.49429996, 0.022013759),
    ("perceptron", None, 5, 0.18222178, 0.79042048),
    ("perceptron:rate=0.5,start=random", None, 5, 0.22014396, 0.71543836),
    ("perceptron:anneal=10", None, 10000.0, 0.00020289194, 0.77633423),
    ("perceptron:anneal=3", "flips:0.1", 20, 0.13045744, 0.2699359),
    ("adatron:rate=1.5", None, 5, 0.18569334, 0.73403151),
    ("adatron:rate=1.5", None, 1000000.0, 1.3333309e-06, 0.69402512),
    ("adatron", "probit:0.5", 20, 0.11506308, 0.35256285),
    ("logistic:rate=0.5", None, 1000000.0, 0.0010165101, 100.46887),
    ("logistic:rate=2,decay=0.02", "logit:3", 20, 0.13112397, 2.3852052),
    ("hinge:rate=0.5", None, 1000.0, 0.017892595, 9.052099),
    ("hinge:anneal=2", "threshold:0.5", 5, 0.23247595, 1.2155938),
    ("squared:rate=0.5,start=random", "flips:0.1", 5, 0.21601272, 0.75267747),
]
OPTIMAL_RULE = [
    (None, 0.001, 0.49196951),
    (None, 1, 0.271147),
    (None, 1000000.0, 8.8339792e-07),
    ("flips:0.1", 5, 0.17162086),
    ("flips:0.1", 10000.0, 0.00018324036),
    ("probit:0.5", 10000.0, 0.0028375129),
    ("threshold:0.5", 5, 0.11302542),
    ("wedge:0.8", 10, 0.3885508),
]


def curve(student, alpha, channel=None):
    return vs.curve(vs.SphericalPerceptron(), student, alpha=alpha, channel=channel).table


def errors(student, alpha, channel=None):
    return curve(student, alpha, channel)["error"].to_numpy(float)


@pytest.mark.parametrize(("rule", "channel", "alpha", "error", "norm"), GRADIENT_RULES)
def test_a_rule_has_the_values_of_a_separate_integrator(rule, channel, alpha, error, norm):
    found = curve(f"online-{rule}", alpha, channel)[["error", "norm"]].iloc[0].tolist()
    assert found == pytest.approx([error, norm], rel=1e-6)


@pytest.mark.parametrize(("channel", "alpha", "error"), OPTIMAL_RULE)
def test_the_optimal_rule_has_the_values_of_a_separate_integrator(channel, alpha, error):
    assert errors("online-optimal", alpha, channel) == pytest.approx([error], rel=1e-6)


@pytest.mark.parametrize(
    ("rule", "exponent"),
    [
        # The abstract of Biehl and Riegler 1994.
        ("hebb", 1 / 2),
        ("perceptron", 1 / 3),
        ("adatron", 1),
        # That of Barkai, Seung and Sompolinsky 1994.
        ("perceptron:anneal=10", 1),
    ],
)
def test_the_error_falls_with_the_published_exponent(rule, exponent):
    early, late = errors(f"online-{rule}", [1e5, 1e6])
    assert math.log10(early / late) == pytest.approx(exponent, abs=2e-3)


@pytest.mark.parametrize(("channel", "ratio"), [(None, 2), ("flips:0.1", 2), ("probit:0.5", 1)])
def test_one_pass_doubles_the_error_of_bayes_where_the_labels_have_a_step(channel, ratio):
    once, bayes = errors(["online-optimal", "bayes"], 1e6, channel)
    assert once / bayes == pytest.approx(ratio, rel=1e-3)


def test_one_pass_of_hebb_is_the_batch_rule():
    alphas = [1e-3, 1, 1e6]
    batch = errors("hebb", alphas, "logit:3")
    assert errors("online-hebb", alphas, "logit:3") == pytest.approx(batch, rel=1e-7)


@pytest.mark.parametrize("rate", [0.05, 0.4, 1, 1.9])
def test_the_squared_loss_ends_on_its_plateau(rate):
    signal = math.sqrt(2 / math.pi)
    spread = math.sqrt(rate * (1 - signal**2) / (2 - rate))
    found = errors(f"online-squared:{rate}", 1e4)
    assert found == pytest.approx([np.arctan(spread / signal) / math.pi], rel=1e-6)


@pytest.mark.parametrize(
    ("student", "remedy"),
    [
        ("online-squared:2", "a rate below 2"),
        ("online-squared:rate=3.5,decay=0.5", "a rate below 3"),
        ("online-adatron:3", "a rate below 3"),
        ("online-adatron:start=zero", "Give random"),
    ],
)
@pytest.mark.parametrize(("verb", "options"), [(vs.curve, {}), (vs.simulate, {"dimension": 10})])
def test_a_rule_that_cannot_learn_is_refused(verb, options, student, remedy):
    with pytest.raises(vs.InputError, match=remedy):
        verb(vs.SphericalPerceptron(), student, alpha=1, **options)
