"""The chains against rejection sampling, which is exact and shares no code with them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.simulation.kernels import rejection_sample, trial
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.mixing import effective_samples
from versionspace.simulation.spherical import flight
from versionspace.simulation.spherical.billiard import Billiard
from versionspace.simulation.spherical.walls import Walls


def chain_draws(instance, near=None, steps=1200, thinning=4):
    walls = Walls(instance.patterns, instance.labels, instance.teacher)
    billiard = Billiard(walls, near or len(walls), 16, np.random.default_rng(1))
    return np.array([billiard.step() for _ in range(steps)])[::thinning]


def agreement(draws, instance):
    """The least p-value among the overlap and each coordinate."""
    rows, teacher = signed_patterns(instance), instance.teacher
    exact = rejection_sample(lambda w: (w @ rows.T > 0).all(axis=1), teacher.shape, 5000)
    draws = draws.reshape(-1, teacher.size)
    return min(
        stats.ks_2samp(draws @ v, exact @ v).pvalue for v in [teacher, *np.eye(teacher.size)]
    )


@pytest.mark.parametrize(
    ("dimension", "examples", "patterns"),
    [
        (2, 1, "gaussian"),
        (2, 60, "gaussian"),
        (3, 20, "gaussian"),
        (6, 10, "gaussian"),
        (12, 5, "gaussian"),
        (2, 9, "binary"),
        (4, 100, "binary"),
        (7, 10, "binary"),
    ],
)
def test_draws_are_uniform(dimension, examples, patterns):
    instance = trial(dimension, examples, patterns=patterns)[1]
    assert agreement(chain_draws(instance), instance) > 1e-3


def test_a_wrong_target_is_rejected():
    instance = trial(6, 10)[1]
    kept = np.argsort(signed_patterns(instance) @ instance.teacher)[1:]  # one wall too few
    fewer = replace(instance, patterns=instance.patterns[kept], labels=instance.labels[kept])
    assert agreement(chain_draws(fewer), instance) < 1e-8


def test_far_walls_hold_although_nothing_bounces_off_them():
    instance = trial(3, 20)[1]
    assert agreement(chain_draws(instance, near=2, steps=9000, thinning=60), instance) > 1e-3


@pytest.mark.parametrize(("dimension", "examples"), [(40, 80), (30, 1500), (3, 2500)])
def test_every_draw_is_consistent_and_nearly_independent(dimension, examples):
    """The larger two span several of the kernel's blocks of walls."""
    instance = trial(dimension, examples)[1]
    draws = chain_draws(instance, steps=60, thinning=1)
    assert (draws @ signed_patterns(instance).T > 0).all()
    assert np.diff(draws, axis=0).any(axis=2).mean() > 0.99
    assert effective_samples((draws @ instance.teacher).T) > 0.6 * 16 * 60


def test_a_mean_of_draws_is_more_precise_than_of_independent_ones():
    draws = chain_draws(trial(60, 120)[1], steps=66, thinning=1)
    of_independent = draws.var(axis=(0, 1)).sum() / 66
    assert draws.mean(axis=0).var(axis=0, ddof=1).sum() < 0.7 * of_independent


@pytest.mark.parametrize("thickness", [1e-2, 1e-3])
def test_a_thin_wedge_is_sampled_although_rounding_grows_with_the_bounces(thickness):
    """Two walls that nearly face each other leave the angle between them uniform."""
    instance = trial(6, 2)[1]
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((6, 2)))[0].T
    normals = np.array([[thickness / 2, 1], [thickness / 2, -1]]) @ basis
    wedge = replace(instance, teacher=basis[0], patterns=normals, labels=np.ones(2))
    along, across = basis @ chain_draws(wedge, steps=120, thinning=3).reshape(-1, 6).T
    shares = across / along / thickness + 0.5
    assert 0 < shares.min() < shares.max() < 1
    assert stats.kstest(shares, "uniform").pvalue > 1e-3


def test_a_flight_with_too_many_bounces_is_given_up():
    signs = np.resize(np.float32([1, -1]), (1, flight.LANES))  # two parallel walls, 1 apart
    tags = flight.tags_for(flight.LANES)
    near = flight.NearWalls(signs, signs.T @ signs, *tags, np.ones(1), signs[0])
    margins, speeds = np.full((16, flight.LANES), 0.5, np.float32), np.repeat(signs, 16, axis=0)
    pushes, kicks = np.zeros((2, flight.LANES, 16), np.float32)
    motion = flight.Motion(margins, speeds, pushes, kicks, np.zeros(16, bool))
    durations = np.float32([200] + [2] * 15)
    assert flight.fly(near, motion, durations, 50) == 50 + 15 * 2
    assert motion.is_lost.tolist() == [True] + [False] * 15
    assert signs[0] @ pushes[:, 1] == pytest.approx((3 - 1) / 5**0.5, abs=1e-4)
    assert flight.fly(near, motion, np.float32([200] + [0] * 15), 50) == 0


@pytest.mark.parametrize(("rows", "depth", "columns"), [(8, 1, 16), (24, 300, 48)])
def test_the_kernels_product_is_numpys(rows, depth, columns):
    rng = np.random.default_rng(0)
    left, right, out = (
        rng.standard_normal(shape, dtype=np.float32)
        for shape in [(rows, depth), (depth, columns), (rows, columns)]
    )
    flight.multiply(left, right, out)
    assert out == pytest.approx(left @ right, abs=1e-4)
