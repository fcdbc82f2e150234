"""The field law against adaptive quadrature of its definition."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from tests.theory.curves import field_rule
from versionspace.model.channels import Channel, channel_from
from versionspace.numerics.smoothing import logistic_mixture
from versionspace.theory.field_law import law_of

BUILT_IN = [
    *("flips:0", "flips:0.1", "probit:0.5", "probit:0.003", "logit:3", "logit:400"),
    *("logit:strength=2,offset=1", "threshold:0.5", "wedge:0.8", "random"),
]
RAMP = Channel(lambda u: np.clip(0.4 + 0.7 * u, 0.1, 1))  # its bends are not declared
MIXED = Channel(lambda u: 0.3 * (u > 0.4) + 0.3 + 0.25 * np.sin(5 * u))
CHANNELS = [*map(channel_from, BUILT_IN), RAMP, MIXED]


def average(channel, function):
    """The mean of function(v) over label times teacher's field."""
    breaks = [*channel.discontinuities, 0, 1e-2, 3e-2, 3 / 7, 6 / 7]

    def integrand(v):
        p, q = channel(np.array([v, -v]))
        return math.exp(-v * v / 2) / math.sqrt(2 * math.pi) * (p + 1 - q) * function(v)

    points = sorted({*breaks, *np.negative(breaks)})
    return integrate.quad(integrand, -9, 9, points=points, epsabs=1e-12, limit=200)[0]


def test_the_logistic_function_is_a_mixture_of_probits():
    weights, widths = logistic_mixture()
    x = np.linspace(-40, 40, 2001)
    assert special.ndtr(x[:, None] / widths) @ weights == pytest.approx(special.expit(x), abs=2e-12)


@pytest.mark.parametrize("channel", CHANNELS, ids=lambda channel: channel.record())
def test_the_law_is_its_definition(channel):
    law, r, s, t = law_of(channel), -0.6, 0.8, 0.7
    peak = stats.norm.pdf(0, scale=s)
    found = [law.signal, law.test_error(r), law.distribution(t, r), law.density(t, r)]
    kernels = [
        lambda v: v,
        lambda v: special.ndtr(-r * v / s),
        lambda v: special.ndtr((t - r * v) / s),
        lambda v: peak * math.exp(-(((t - r * v) / s) ** 2) / 2),
    ]
    assert found == pytest.approx([average(channel, kernel) for kernel in kernels], abs=1e-10)


@pytest.mark.parametrize("channel", CHANNELS, ids=lambda channel: channel.record())
@pytest.mark.parametrize("angle", [0, 1e-7, 1e-3, 0.2, math.pi / 2, 3.1])
def test_the_rule_has_the_moments_of_the_law_at_every_angle(channel, angle):
    law, r, s = law_of(channel), math.cos(angle), math.sin(angle)
    t, mass = field_rule(law, r, s)
    moments = [mass.sum(), mass @ t, mass @ t**2, mass @ (t < 0)]
    assert moments == pytest.approx([1, r * law.signal, 1, law.test_error(r, s)], abs=1e-10)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_function_equal_to_a_built_in_channel_has_its_law(name):
    built_in = channel_from(name)
    law, own = law_of(built_in), law_of(Channel(built_in.__call__))
    for spread, part in itertools.product([1e-4, 0.02, 0.7], ["plus", "minus", "f"]):
        mean = np.concatenate([np.linspace(-4, 4, 41), spread * np.linspace(-3, 3, 7)])
        scales = spread ** np.arange(5)[:, None]
        expected, found = (getattr(each, part).derivatives(mean, spread, 4) for each in (law, own))
        assert np.abs((found - expected) * scales).max() < 1e-8
    assert own.error(0.3) == pytest.approx(law.error(0.3), abs=1e-10)
    assert (own.is_blind, own.is_monotone) == (name == "random", not name.startswith("wedge"))


@pytest.mark.parametrize("channel", CHANNELS, ids=lambda channel: channel.record())
def test_the_derivatives_are_those_of_the_values(channel):
    law, r, d = law_of(channel), 0.7, 1e-4
    low, middle, high = (law.test_error(math.cos(math.acos(r) + k * d)) for k in (-1, 0, 1))
    differences = (high - low) / (2 * d), (high - 2 * middle + low) / d**2
    assert law.test_error_slopes(r) == pytest.approx(differences, abs=1e-6)


def test_small_errors_keep_their_digits_and_error_is_against_the_likelier_label():
    assert law_of(channel_from("flips:0")).test_error(1.0, 1e-12) * math.pi / 1e-12 == (
        pytest.approx(1, rel=1e-14)
    )
    assert law_of(channel_from("logit:3")).error(0.5) == pytest.approx(1 / 3)
    wedge = law_of(channel_from("wedge:0.8"))
    assert wedge.error(1.0) == pytest.approx(special.erf(0.8 / math.sqrt(2)))
