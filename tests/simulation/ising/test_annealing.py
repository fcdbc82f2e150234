import numpy as np
import pytest

from tests.simulation.ising.brute_force import KINDS, gap, problem, setting_of
from versionspace.simulation.ising.annealing import anneal
from versionspace.simulation.ising.plan import search_runs
from versionspace.simulation.ising.students import enumerate_students


def search(signed, teacher, most_error, effort=1.0):
    starts, sweeps = search_runs(setting_of(len(teacher), len(signed), effort=effort))
    rng = np.random.default_rng(0)
    return anneal(
        signed, teacher, rng, test_errors=np.array([0.0, most_error]), starts=starts, sweeps=sweeps
    )


def assert_finds_the_optima(signed, teacher):
    histogram = enumerate_students(signed, teacher)
    found = gap(search(signed, teacher, 1), signed, teacher)
    assert found == pytest.approx(gap(histogram.worst, signed, teacher), abs=1e-12)
    assert np.count_nonzero(signed @ search(signed, teacher, 0) <= 0) == histogram.fewest.errors


SIZES = [(24, 48), (25, 125), (25, 50), (25, 5)]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "size"), list(zip(KINDS, SIZES, strict=True)))
def test_the_search_finds_the_enumerated_optima(kind, size):
    assert_finds_the_optima(*problem(*size, *kind))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("trial", "examples"), [(1, 12), (2, 50), (3, 500)])
def test_the_search_finds_them_for_every_kind_of_problem(kind, trial, examples):
    assert_finds_the_optima(*problem(25, examples, *kind, trial))


@pytest.mark.slow
# Replica gaps from a separate implementation; at alpha = 80, its limit 0.528/sqrt(alpha).
@pytest.mark.parametrize(
    ("dimension", "alpha", "replica"), [(101, 1, 0.4870), (101, 5, 0.2327), (51, 80, 0.0590)]
)
def test_larger_networks_come_near_the_replica_gap(dimension, alpha, replica):
    gaps = []
    for trial in range(4):
        signed, teacher = problem(dimension, alpha * dimension, trial=trial)
        gaps.append(gap(search(signed, teacher, 1, effort=0.2), signed, teacher))
    assert 0.88 < np.mean(gaps) / replica < 1.08


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_tiny_networks(dimension):
    assert_finds_the_optima(*problem(dimension, 1, "spherical"))
