"""The bounds on a tree's worst students."""

import math

import pytest
from scipy import special

import versionspace as vs
from versionspace.bounds.growth import Growth

COUNTING, FIRST_MOMENT = "counting-bound-consistent", "first-moment-bound-consistent"


def bound(machine, name, alpha, **options):
    return vs.compare(machine, alpha=alpha, series=name, only=True, **options).table["value"].item()


# From a separate implementation.
@pytest.mark.parametrize(
    ("name", "hidden", "alpha", "value"),
    [
        (COUNTING, 2, 10, 0.316655403),
        (COUNTING, 10, 20, 0.170312541),
        (FIRST_MOMENT, 2, 6, 0.327036657),
        (FIRST_MOMENT, 3, 10, 0.191079414),
    ],
)
def test_reference_values(name, hidden, alpha, value):
    assert bound(vs.ParityMachine(hidden), name, alpha) == pytest.approx(value, abs=1e-7)


@pytest.mark.parametrize(
    ("hidden", "alpha", "value"),
    [(2, 2, 0.6107569975), (10, 20, 0.08629266677), (10**6, 100, 0.01539669214)],
)
def test_the_first_moment_takes_its_limit_of_small_c_where_that_is_least(hidden, alpha, value):
    """The values are from nested quadrature with 25 digits, in which the load rises with c."""
    assert bound(vs.ParityMachine(hidden), FIRST_MOMENT, alpha) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("hidden", [1, 5, 10**6])
def test_the_decay_does_not_depend_on_the_units(hidden):
    found = [1e6 * bound(vs.ParityMachine(hidden), name, 1e6) for name in (COUNTING, FIRST_MOMENT)]
    assert found == pytest.approx([3.3553, 1.5], abs=1e-4)


def test_only_what_is_proved_is_called_a_theorem():
    result = vs.compare("parity:3", alpha=10, series=[COUNTING, FIRST_MOMENT], only=True)
    assert result.details["series"]["kind"].tolist() == ["theorem", "conjecture"]


@pytest.mark.parametrize("machine", ["parity:3", "committee:3"])
def test_the_vc_bound_is_the_limit_of_the_units_counts(machine):
    inputs, examples = 10**5, 3 * 10**6
    count = 3 * -special.betaln(2 * examples - inputs + 1, inputs + 1)
    assert bound(machine, "vc-bound", 10) == pytest.approx(math.sqrt(count / examples), rel=1e-4)
    assert Growth("sauer", inputs, 3).log(2 * examples) == pytest.approx(count, rel=1e-4)


def test_a_given_vc_dimension_takes_the_count_s_place():
    given = {"name": "vc-bound", "alpha": 50, "vc_ratio": 6}
    assert (
        bound("parity:3", **given)
        == bound("spherical", **given)
        > bound("parity:3", "vc-bound", 50)
    )
