"""`curve` against the number of examples, on a power-law covariance."""

import pytest

import versionspace as vs

SPHERE = vs.SphericalPerceptron()


def law(student, exponent, examples, **options):
    patterns = f"gaussian:covariance=power-law,exponent={exponent}"
    return vs.curve(SPHERE, student, patterns=patterns, examples=examples, **options)


def test_it_is_the_curve_of_many_levels_with_its_slope():
    table = law("logistic", 1.5, [99, 100, 101]).table
    patterns = "gaussian:covariance=power-law,exponent=1.5,levels=10000"
    by_hand = vs.curve(SPHERE, "logistic", patterns=patterns, alpha=0.01).table["error"][0]
    before, error, after = table["error"]
    assert error == pytest.approx(by_hand, rel=1e-9)
    assert table["scaling_exponent"][1] == pytest.approx(50 * (before - after) / error, rel=1e-3)


@pytest.mark.parametrize("exponent", [2, 3])
def test_the_exponents_are_those_of_an_endless_spectrum(exponent):
    """The teacher's signal beyond the k-th direction falls as k^-2b, with b = (exponent - 1)/2."""
    b = (exponent - 1) / 2
    margin, ridge = law(["max-margin", "ridge:best"], exponent, 1000).table["scaling_exponent"]
    assert margin == pytest.approx(b / (1 + b), abs=0.02)
    assert ridge == pytest.approx(b / (1 + 2 * b), abs=0.02)


def test_an_exponent_that_drifts_is_called_no_power_law():
    steady, drifting = (law("ridge:best", each, [10, 1000]).details["summary"] for each in (2, 1))
    assert steady["text"].tolist() == [
        "From p = 10 to 1,000 examples, the error goes as p^-0.27 for ridge."
    ]
    assert "no power law" in drifting["text"][1]


def test_examples_need_a_power_law_and_no_alpha():
    with pytest.raises(vs.InputError, match="power-law"):
        vs.curve(SPHERE, "ridge", examples=100)
    with pytest.raises(vs.InputError, match="Give one of them"):
        law("ridge", 2, 100, alpha=1)


def test_the_exponent_beside_a_jump_is_that_of_its_own_side():
    options = {"channel": "wedge:1.1774"}
    jump = 1e4 * law("bayes", 1, 1000, **options).details["jumps"]["alpha"][0]
    examples = [round(jump) + step for step in (-4, -1, 1, 4)]
    exponents = law("bayes", 1, examples, **options).table["scaling_exponent"].to_numpy()
    assert exponents[[1, 2]] == pytest.approx(exponents[[0, 3]], rel=0.2, abs=1e-3)
