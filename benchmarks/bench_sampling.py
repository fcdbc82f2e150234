"""Sampling the spherical version space

The peer is hopsy's BilliardMALA on a standard normal in the same cone, at the best of several step
sizes. A draw is worth what it tells about the overlap with the teacher. Set-up is left out for
both.

For each wall a bounce takes two multiply-adds, a division (half of one with AVX-512) and three
integer operations. It reads 16 bytes, 4 of them from the Gram matrix, and writes 8. The core's
limit is the time of those divisions alone, or of that traffic alone if it is longer.
"""

import time
import tracemalloc
import warnings
from collections.abc import Iterator
from unittest import mock

import numpy as np

from benchmarks.harness import Figure, seconds
from tests.simulation.settings import setting_of
from versionspace.model.machines import SphericalPerceptron
from versionspace.simulation.instances import draw_instance
from versionspace.simulation.jit import aligned_zeros, jit
from versionspace.simulation.mixing import effective_samples
from versionspace.simulation.records import Instance, Setting
from versionspace.simulation.sources import unit
from versionspace.simulation.spherical import flight
from versionspace.simulation.spherical.billiard import Billiard
from versionspace.simulation.spherical.sampling import CHAINS, gibbs, near_walls
from versionspace.simulation.spherical.walls import Walls
from versionspace.simulation.vectors import WIDTH, filled, load, store

# By dimension: our steps and hopsy's in one round, and hopsy's step sizes. Its speed grows with
# the step until, just past the largest here, it accepts no move.
RACES = {100: (1500, 800, (8, 10, 12, 13)), 400: (250, 50, (18, 24, 26))}
TARGETS = {100: 150, 400: 600}
ROUNDS = 3


def figures(unit: float) -> Iterator[Figure]:
    for dimension, lengths in RACES.items():
        ours, theirs = race(instance_of(dimension, 2)[1], *lengths)
        work = f"Effective samples a second, alpha = 2, N = {dimension}"
        yield Figure(work, ours, "a second")
        yield Figure(f"{work}, hopsy", theirs, "a second")
        yield Figure(work, ours / theirs, "times hopsy", at_least=TARGETS[dimension])
        taken, share = bounce_seconds(instance_of(dimension, 2)[1], lengths[0] // 4)
        work = f"One bounce among {2 * dimension} walls"
        yield Figure(work, taken * 1e9, "ns")
        yield Figure(work, 100 * limit_seconds(2 * dimension) / taken, "% of the core's limit")
        yield Figure(f"Bounces, N = {dimension}", 100 * share, "% of the sampler's time")
    for dimension, alpha in ((1000, 4), (400, 100)):
        work = f"Peak memory of a Gibbs trial beyond its examples, alpha = {alpha}, N = {dimension}"
        yield Figure(work, memory_ratio(dimension, alpha), "times its Gram matrix", at_most=1.5)


def instance_of(dimension: int, alpha: int) -> tuple[Setting, Instance]:
    setting = setting_of(SphericalPerceptron(), "gibbs", dimension, alpha * dimension, "gaussian")
    return setting, draw_instance(setting, 0, 0)


def race(
    instance: Instance, our_steps: int, their_steps: int, step_sizes: tuple[int, ...]
) -> tuple[float, float]:
    """The two take turns, so that a busy machine slows both alike."""
    walls = Walls(instance.patterns, instance.labels, instance.teacher)
    near = near_walls(walls.teacher.size, len(walls))
    billiard = Billiard(walls, near, CHAINS, np.random.default_rng(0))

    def ours():
        return np.transpose([billiard.step() @ walls.teacher for _ in range(our_steps)])

    runs = [ours, *(hopsy_run(instance, size, their_steps) for size in step_sizes)]
    overlaps, times = [[] for _ in runs], np.zeros(len(runs))
    for _ in range(ROUNDS):
        for index, run in enumerate(runs):
            start = time.process_time()
            overlaps[index].append(run())
            times[index] += time.process_time() - start
    draws = [np.hstack(own) for own in overlaps]
    rates = [effective_samples(own) if np.ptp(own) else 0 for own in draws] / times
    return float(rates[0]), float(rates[1:].max())


def bounce_seconds(instance: Instance, steps: int) -> tuple[float, float]:
    """The time of one bounce, and the share of a step that bounces take."""
    walls = Walls(instance.patterns, instance.labels, instance.teacher)
    with mock.patch.object(flight, "travel", wraps=flight.travel) as travel:
        billiard = Billiard(walls, len(walls), CHAINS, np.random.default_rng(0))
    near, motion, _, _, [durations], *_ = travel.call_args.args
    billiard.bounces = 0
    whole = seconds(lambda: [billiard.step() for _ in range(steps)], repeats=1)
    flight.fly(near, motion, durations, 10**6)  # loads the kernel
    start = time.process_time()
    bounces = sum(flight.fly(near, motion, durations, 10**6) for _ in range(steps))
    each = (time.process_time() - start) / bounces
    return each, each * billiard.bounces / whole


def limit_seconds(walls: int, bounces: int = 100_000) -> float:
    """The least that a bounce could take, if the next wall were known and nothing else waited."""
    gram = flight.gram_matrix(np.full((1, walls), 1e-3, dtype=np.float32))
    rows = np.random.default_rng(0).integers(walls, size=bounces)
    state = aligned_zeros((2, len(gram)), np.float32)
    divisions = bounces * walls // (32 if WIDTH == 16 else 8)
    traffic = seconds(lambda: _update(gram, rows, state[0], state[1]))
    return max(traffic, seconds(lambda: _divide(gram[0], divisions, state[0]))) / bounces


@jit
def _update(gram, rows, margins, speeds):
    step = filled(1e-3)
    for row in rows:
        for i in range(0, len(gram), WIDTH):
            store(margins, i, load(margins, i) - step * load(speeds, i))
            store(speeds, i, load(speeds, i) - step * load(gram, row * len(gram) + i))


@jit
def _divide(numbers, count, out):
    for i in range(count):
        store(out, (i & 7) * WIDTH, filled(3.0) / load(numbers, (i & 7) * WIDTH))


def hopsy_run(instance: Instance, step_size: float, steps: int):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its dependencies announce their plans on import
        import hopsy

    walls, start = Walls(instance.patterns, instance.labels, instance.teacher), instance.teacher
    normal = hopsy.Gaussian(np.zeros(start.size), np.eye(start.size))
    problem = hopsy.Problem(-walls.normals(slice(None)), np.zeros(len(walls)), normal)
    proposal = hopsy.BilliardMALAProposal(problem, start, step_size, max_reflections=100_000)
    chain = hopsy.MarkovChain(problem, proposal, starting_point=start)
    rng = hopsy.RandomNumberGenerator(0)
    return lambda: unit(hopsy.sample(chain, rng, n_samples=steps)[1]) @ walls.teacher


def memory_ratio(dimension: int, alpha: int) -> float:
    """All that NumPy allocates, over the single-precision Gram matrix of the near walls."""
    setting, instance = instance_of(dimension, alpha)
    tracemalloc.start()
    gibbs(setting, instance, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (4 * near_walls(dimension, setting.examples) ** 2)
