import numpy as np
import pytest

from tests.theory.spherical.worst_routes import edge_problem, theory_of, worst_problem
from versionspace.numerics.newton import OutOfDomain
from versionspace.theory.hierarchy import Continuation
from versionspace.theory.spherical.rsb.ansatz import NO_CUTOFF, Ansatz
from versionspace.theory.spherical.rsb.functional import Capacity, Gap


def kinked(u):
    return np.clip(0.4 + 0.7 * u, 0.1, 1)


@pytest.mark.parametrize("channel", ["flips:0", "wedge:0.8", kinked])
@pytest.mark.parametrize(
    ("form", "alpha", "ansatz"),
    [
        (Gap, 2, Ansatz(-0.4, 1.0, (0.2,), (10.0,))),
        (Gap, 2, Ansatz(0.4, 1.0, (0.15, 0.04, 0.01), (10.0, 14.0, 24.0))),
        (Gap, 0.3, Ansatz(-1.2, 6.0, (1e-3, 1e-4), (10.0, 18.0))),
        (Gap, 1e3, Ansatz(0.0, 0.005, (0.2, 1e-3), (2e4, 8e4))),
        (Capacity, 3, Ansatz(0.3, NO_CUTOFF, (0.04,), (50.0,))),
        (Capacity, 1e4, Ansatz(8.0, NO_CUTOFF, (0.1, 0.02), (20.0, 60.0))),
    ],
)
def test_derivatives_agree_with_differences(channel, form, alpha, ansatz):
    functional = form(theory_of(channel).law, alpha)
    x = functional.coordinates(ansatz)
    jet = functional(x)
    for index, step in enumerate(3e-5 * np.eye(len(x))):
        up, down = functional(x + step), functional(x - step)
        assert (up.value - down.value) / 6e-5 == pytest.approx(jet.gradient[index], abs=1e-9)
        assert (up.gradient - down.gradient) / 6e-5 == pytest.approx(jet.hessian[index], abs=1e-9)


@pytest.mark.parametrize(
    ("make", "alpha", "channel"),
    [
        *((worst_problem, alpha, "flips:0") for alpha in (0.4, 3, 1e6)),
        *((edge_problem, alpha, "flips:0") for alpha in (2.1, 1e6)),
        (worst_problem, 1.5, "wedge:1.5"),
        (edge_problem, 100, "threshold:0.01"),
    ],
)
def test_twice_the_nodes_change_nothing(make, alpha, channel):
    problem = make(alpha, channel)
    solutions = Continuation().solve(problem, 3).solutions[1:]
    assert solutions
    for x in map(problem.coordinates, solutions):
        finer = pytest.approx(problem.form(x, order=24).value, abs=2e-13)
        assert problem.functional(x).value == finer
        hasty = pytest.approx(finer.expected, abs=200 * problem.noise(solutions[-1]))
        assert problem.hasty_functional(x).value == hasty


def test_two_equal_steps_are_one():
    gap = Gap(theory_of().law, 2)
    one = gap(gap.coordinates(Ansatz(-0.4, 1.0, (0.2,), (10.0,))))
    two = gap(gap.coordinates(Ansatz(-0.4, 1.0, (0.15, 0.05), (10.0, 10.0 + 2e-11))))
    assert two.value == pytest.approx(one.value, abs=1e-12)


@pytest.mark.parametrize(
    "ansatz", [Ansatz(0, 1.0, (1.2,), (5.0,)), Ansatz(0, 1.0, (0.1, 0.1), (5.0, 4.0))]
)
def test_overlaps_below_r_squared_and_falling_exponents_are_refused(ansatz):
    with pytest.raises(OutOfDomain):
        Gap(theory_of().law, 2)(Gap.coordinates(ansatz))
