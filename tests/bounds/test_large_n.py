import math

import pytest

import versionspace as vs
from versionspace.bounds import large_n


@pytest.mark.parametrize("alpha", [1, 1.5, 10, 1000])
def test_eqs_9_39_and_50_as_the_paper_writes_them(alpha):
    rate = 2 * math.log(2 * alpha) - (2 - 1 / alpha) * math.log(2 * alpha - 1)
    assert large_n.vc_gap(alpha, 1) == pytest.approx(math.sqrt(rate), rel=1e-11)
    assert large_n.vc_consistent_error(alpha, 1) == pytest.approx(rate / math.log(2), rel=1e-11)
    half = 2 * math.log(2 * alpha) + math.log(2) / (2 * alpha)
    half -= (2 - 1 / (2 * alpha)) * math.log(2 * alpha - 0.5)
    assert large_n.vc_gap(alpha, 0.5) == pytest.approx(math.sqrt(half), rel=1e-11)


@pytest.mark.parametrize("alpha", [0.1, 0.3, 0.4, 0.5, 0.8, 3])
def test_the_limit_of_sauer_s_sum_on_both_branches(alpha):
    examples, dimension = round(alpha * 4000), 2000
    total, choices = 0, 1
    for i in range(dimension + 1):  # choices is C(2 examples, i)
        total, choices = total + choices, choices * (2 * examples - i) // (i + 1)
    assert large_n.vc_gap(alpha, 0.5) ** 2 == pytest.approx(math.log(total) / examples, abs=2e-3)


@pytest.mark.parametrize("alpha", [3, 50])
def test_the_finite_size_theorems_tend_to_them(alpha):
    table = vs.bound(examples=alpha * 10**9, vc_dim=10**9).table.set_index("name")["upper"]
    assert table["parrondo-van-den-broeck"] == pytest.approx(large_n.vc_gap(alpha, 1), rel=1e-7)
    assert table["engel-fink"] == pytest.approx(large_n.vc_consistent_error(alpha, 1), rel=1e-7)


# From a separate implementation.
@pytest.mark.parametrize(
    ("hidden", "expected"), [(1, 2), (2, 4.54430341398), (3, 5.420894), (10**6, 26.079084926)]
)
def test_mitchison_durbin(hidden, expected):
    assert large_n.mitchison_durbin(hidden) == pytest.approx(expected, rel=1e-7)
