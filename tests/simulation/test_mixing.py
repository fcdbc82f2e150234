import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from versionspace.simulation.mixing import Mixing, effective_samples, r_hat, until_mixed


def autoregressive(memory, seed=0):
    noise = np.random.default_rng(seed).standard_normal((8, 5200))
    return lfilter([1], [1, -memory], noise)[:, 200:]


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_effective_samples_of_a_known_process(memory):
    draws = autoregressive(memory)
    expected = draws.size * (1 - memory) / (1 + memory)
    assert effective_samples(draws) == pytest.approx(expected, rel=0.12)
    assert r_hat(draws) == pytest.approx(1, abs=0.01)


def test_one_chain_elsewhere_is_noticed():
    draws = autoregressive(0)
    draws[0] += 3
    assert r_hat(draws) > 1.3
    assert effective_samples(draws) < 50


def test_a_drift_that_all_chains_share_is_noticed():
    assert r_hat(autoregressive(0) + np.linspace(0, 4, 5000)) > 1.2


@pytest.mark.parametrize(
    ("excess", "hope", "lengths"),
    [(0.1, 4, [1]), (0.8, 4, [1, 2, 4]), (5, 4, [1, 2]), (5, math.inf, [1, 2, 4, 8])],
)
def test_runs_double_until_they_agree_or_cannot(excess, hope, lengths):
    def run(length):
        runs.append(length)
        return Mixing([], math.sqrt(1 + excess / length ** (excess < 1)), 1.1)

    runs = []
    until_mixed(run, 3, hope)
    assert runs == lengths


def test_constant_chains_agree_only_on_one_value():
    assert r_hat(np.ones((4, 10))) == 1
    assert effective_samples(np.ones((4, 10))) == 40
    assert r_hat(np.arange(4.0)[:, None] * np.ones(10)) == math.inf


@given(st.floats(1e-6, 1e3), st.floats(-1, 1), st.integers(0, 99))
def test_units_do_not_matter(scale, offset, seed):
    draws = autoregressive(0.5, seed)[:, :101]
    assert r_hat(scale * draws + offset) == pytest.approx(r_hat(draws))
    assert effective_samples(scale * draws + offset) == pytest.approx(effective_samples(draws))
