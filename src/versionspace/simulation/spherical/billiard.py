"""Markov chains that are uniform on a perceptron's version space: the Gram-matrix billiard.

A chain moves along great circles and bounces off the walls. The point w cos t + v sin t lies the
same way as w + v tan t, and bounces the same way, so each step is a straight flight. It is about a
quarter of a swing across the cone. A velocity is kept for several steps, and so a draw tends to lie
opposite the one before last: the mean of such draws is more precise than that of independent ones.

A bounce changes the speed towards every wall by a multiple of one row of the normals' Gram
matrix. Only the near walls take part. Each end is a Metropolis proposal from the point at which the
velocity was drawn, and is refused unless it is strictly inside all walls, near and far.

Matrices are in single precision. Positions are in double precision, and margins are taken from the
offset to the teacher, so that rounding shrinks with the cone.
"""

import math

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.jit import aligned_zeros
from versionspace.simulation.spherical import flight
from versionspace.simulation.spherical.flight import LANES, Motion, NearWalls
from versionspace.simulation.spherical.walls import Walls
from versionspace.simulation.vectors import TILE_COLUMNS, TILE_ROWS

_FLIGHT_PER_WIDTH = 2.3
# The steps for which a velocity is kept. After an odd number, a chain has forgotten its start. The
# walls of a wide cone are too few to stir a velocity, so its chains would soon repeat themselves.
_STEPS_IF_NARROW, _STEPS_IF_WIDE = 11, 3
_WIDE = 0.9  # the distance between two draws near alpha = 1.3
_TUNING_ROUNDS = 4
_STEPS_PER_ROUND = 3
_ROWS_AT_ONCE = 256
# A margin must exceed this share of its typical change, which is well above its rounding error.
_SAFETY = 3e-6
# Below this share of its change in a step, a margin that was carried along is never trusted.
_LEAST_DOUBT = 3e-4
_MOST_REFUSED = 0.05
_MOST_SPOILT = 0.25


class Billiard:
    """Chains that bounce off the ``near`` nearest walls, and are ready to sample once built.

    They start at the walls' teacher, which may be any point inside, and forget it while the length
    of a flight is tuned. The number of ``chains`` is a multiple of 16. ``bounces`` counts theirs.
    """

    def __init__(self, walls: Walls, near: int, chains: int, rng: np.random.Generator) -> None:
        assert chains % TILE_COLUMNS == 0
        self._walls, self._near, self._rng = walls, near, rng
        self._near_walls = _nearest(walls, near)
        padded = len(self._near_walls.gram)
        margins, speeds = aligned_zeros((2, chains, padded), np.float32)
        pushes, kicks = aligned_zeros((2, padded, chains), np.float32)
        self._motion = Motion(margins, speeds, pushes, kicks, np.zeros(chains, dtype=bool))
        self._points = np.tile(walls.teacher, (chains, 1))
        self._flight = _flight_for(min(2 * walls.teacher.size / len(walls), math.sqrt(2)))
        for _ in range(_TUNING_ROUNDS):
            self._tune()
        is_wide = self._flight > _flight_for(_WIDE)
        self._steps_per_launch = _STEPS_IF_WIDE if is_wide else _STEPS_IF_NARROW
        self._waiting: list[Floats] = []

    @property
    def is_precise(self) -> bool:
        """Whether rounding has spoilt few flights. If it spoils many, it has narrowed the cone."""
        return self._spoilt <= _MOST_SPOILT * self._flights

    def step(self) -> Floats:
        """Move every chain once, and return their unit weight vectors, chains by N."""
        if not self._waiting:
            # Rounding grows with the steps of a launch, and a refusal undoes them all.
            if self._refused > _MOST_REFUSED * self._flights:
                self._steps_per_launch = 1
            self._waiting = list(self._launch(self._steps_per_launch))
        return self._waiting.pop(0)

    def _tune(self) -> None:
        self.bounces = self._flights = self._spoilt = self._refused = 0
        self._doubt = _LEAST_DOUBT * math.atan(self._flight) / math.sqrt(self._walls.teacher.size)
        for _ in range(_STEPS_PER_ROUND):
            [points] = self._launch(1)
        width = math.sqrt(2 * points.var(axis=0, ddof=1).sum())
        # Chains that could not move at all met too many walls: the flight was far too long.
        self._flight = max(_flight_for(width), self._flight / 100)

    def _launch(self, steps: int) -> Floats:
        """Draw new velocities, and return the points after each of so many ``steps``."""
        starts, near, rng = self._points, self._near_walls, self._rng
        chains, dimension = starts.shape
        velocities, spread = rng.standard_normal(starts.shape), 1 / math.sqrt(dimension)
        flight.set_out(near, self._motion, starts, velocities)
        # Flights of one length could fall into a cycle where there are few dimensions.
        durations = self._flight * rng.uniform(1 - spread, 1 + spread, (steps, chains))
        draws, is_refused, spoilt, bounces, self._doubt = flight.travel(
            near,
            self._motion,
            starts.copy(),
            velocities,
            durations.astype(np.float32),
            _SAFETY * spread,
            self._doubt,
        )
        if self._near < len(self._walls):
            is_clear = self._walls.cleared(draws.reshape(-1, dimension), self._near)
            is_refused |= ~is_clear.reshape(steps, chains)
        if refused := int(np.count_nonzero(is_refused)):
            step, chain = is_refused.nonzero()
            draws[step, chain] = starts[chain]
        self.bounces += bounces
        self._flights += is_refused.size
        self._refused += refused
        self._spoilt += spoilt
        self._points = draws[-1].copy()
        return draws


def _nearest(walls: Walls, count: int) -> NearWalls:
    """So many of the walls, laid out for the kernels."""
    dimension = walls.teacher.size
    rows, padded = -(-dimension // TILE_ROWS) * TILE_ROWS, -(-count // LANES) * LANES
    ranks = np.arange(padded).clip(max=count - 1)
    normals = aligned_zeros((rows, padded), np.float32)
    for start in range(0, padded, _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        normals[:dimension, block] = walls.normals(ranks[block]).T
    gram, clearances = flight.gram_matrix(normals), walls.clearances[ranks].astype(np.float32)
    return NearWalls(normals, gram, *flight.tags_for(padded), walls.teacher, clearances)


def _flight_for(width: float) -> float:
    """The flight that forgets its start at the least cost, if two draws lie ``width`` apart.

    A flight is the tangent of the angle flown, so a wide cone needs one that is longer than that.
    """
    return _FLIGHT_PER_WIDTH * width * (1 + 2 * width**2)
