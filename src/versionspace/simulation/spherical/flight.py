"""The billiard's inner loops: straight flights, followed in margins alone, and their ends.

The wall that comes next has the largest rate, its speed of approach over its margin.
"""

from typing import Any, NamedTuple

import numpy as np

from versionspace.numerics.arrays import Flags, Floats
from versionspace.simulation.jit import aligned_zeros, jit
from versionspace.simulation.vectors import (
    TILE_COLUMNS,
    TILE_ROWS,
    WIDTH,
    Singles,
    add_tile,
    by_sign,
    filled,
    larger,
    largest,
    load,
    prefetch,
    store,
    tagged,
)

LANES = 2 * WIDTH  # walls are padded to a multiple of this
TINY = np.float32(1e-18)  # stands for a margin of zero; its square is still a normal number
_CACHED_WALLS = 400  # eight chains with so many stay in the first-level cache
_DEPTH = 128  # terms of a product summed at a time, so that their factors stay in that cache too
_DOUBT_PER_ERROR = 16  # the doubt in a margin that was carried along, over the largest error seen


class NearWalls(NamedTuple):
    """The walls that chains bounce off, in a multiple of LANES. The last may be repeated."""

    normals: Singles  # a column for each wall
    gram: Singles
    tags: Singles
    mask: int
    teacher: Floats
    clearances: Singles  # the teacher's margins


class Motion(NamedTuple):
    """The chains as the walls see them.

    The walls have added to a chain's point and to its velocity the sums of pushes[i, chain] and of
    kicks[i, chain] times the normal of wall i.
    """

    margins: Singles  # chains by walls, and positive
    speeds: Singles  # of approach
    pushes: Singles
    kicks: Singles
    is_lost: Flags


def gram_matrix(columns: Singles) -> Singles:
    """The products of all pairs of columns, padded with zeros to a multiple of LANES."""
    size = columns.shape[1]
    gram = aligned_zeros((-(-size // LANES) * LANES,) * 2, np.float32)
    np.matmul(columns.T, columns, out=gram[:size, :size])
    return gram


def tags_for(padded: int) -> tuple[Singles, int]:
    """The number of each wall, as bits for `tagged`, and the mask that holds them all."""
    tags = aligned_zeros((padded,), np.int32)
    tags[:] = np.arange(padded)
    return tags.view(np.float32), (1 << (padded - 1).bit_length()) - 1


@jit
def multiply(left: Singles, right: Singles, out: Singles) -> None:
    """Write the matrix product to ``out``, which has a whole number of tiles.

    Rows of ``right`` beyond the width of ``left`` are padding. With one side as short as a few
    chains, BLAS spends much of its time rearranging the other.
    """
    for i in range(0, out.size, WIDTH):
        store(out, i, filled(0.0))
    depth = left.shape[1]
    for first in range(0, depth, _DEPTH):
        for column in range(0, out.shape[1], TILE_COLUMNS):
            for row in range(0, len(out), TILE_ROWS):
                add_tile(left, right, out, row, column, first, min(first + _DEPTH, depth))


@jit(inner=True, forceinline=True)
def faster(u: Any, m: Any, v: Any, n: Any, tags: Singles, start: int, mask: int) -> Any:
    """In each lane, the larger of the rates u/m and v/n of the walls from ``start`` on, tagged."""
    first, second = load(tags, start), load(tags, start + WIDTH)
    if WIDTH < 16:
        return larger(tagged(u / m, first, mask), tagged(v / n, second, mask))
    # AVX-512 multiplies twice as fast as AVX2 but divides no faster, so one division serves both.
    return tagged(larger(u * n, v * m) / (m * n), by_sign(u * n - v * m, first, second), mask)


@jit(fastmath={"contract", "nnan", "nsz"})
def fly(near: NearWalls, motion: Motion, durations: Singles, most_bounces: int) -> int:
    """Fly each chain through the angle atan(duration), and return the number of bounces.

    A chain that needs ``most_bounces`` is lost, and flies no more. The reverse flight has as many,
    so that keeps detailed balance.

    Several chains go abreast, a stage at a time, since each stage of one waits for the last.
    """
    gram, tags, mask = near.gram, near.tags, near.mask
    margins, speeds, pushes, kicks, is_lost = motion
    chains, padded = margins.shape
    walls = np.empty(chains, np.intp)
    waits, jolts, remaining = np.empty((3, chains), np.float32)
    # A bounce comes early by as much as a tag can blur its rate, so that no margin reaches zero.
    early = np.float32(1 - (mask + 5) * 2.0**-23)
    for chain in range(chains):
        walls[chain], waits[chain], jolts[chain] = 0, 0, 0
        remaining[chain] = 0 if is_lost[chain] else durations[chain]
    for first in range(0, chains, WIDTH):  # earlier kicks act for the whole flight
        for i in range(first, pushes.size, chains):
            store(pushes, i, load(pushes, i) + load(durations, first) * load(kicks, i))
    bounces, abreast = 0, 8 if padded <= _CACHED_WALLS else 4
    for first in range(0, chains, abreast):
        stop = first + abreast
        for _ in range(most_bounces):
            flying = 0
            for chain in range(first, stop):
                c = np.uintp(chain)  # an unsigned index needs no test of its sign
                if remaining[c] <= 0:
                    continue
                own, row = chain * padded, walls[c] * padded
                next_row = walls[np.uintp(chain + 1 if chain + 1 < stop else first)] * padded
                wait, jolt, best = filled(waits[c]), filled(jolts[c]), filled(0.0)
                for i in range(0, padded, LANES):
                    j = i + WIDTH
                    prefetch(gram, next_row + i)
                    u, v = load(speeds, own + i), load(speeds, own + j)
                    m, n = load(margins, own + i) - wait * u, load(margins, own + j) - wait * v
                    u, v = u - jolt * load(gram, row + i), v - jolt * load(gram, row + j)
                    store(margins, own + i, m)
                    store(margins, own + j, n)
                    store(speeds, own + i, u)
                    store(speeds, own + j, v)
                    best = larger(faster(u, m, v, n, tags, i, mask), best)
                walls[c] = largest(best) & mask
            for chain in range(first, stop):
                c = np.uintp(chain)
                if remaining[c] <= 0:
                    continue
                wall = np.uintp(walls[c])
                margin, speed = margins[c, wall], speeds[c, wall]
                waits[c] = min(early * margin / speed, remaining[c]) if speed > 0 else remaining[c]
                remaining[c] -= waits[c]
                if remaining[c] > 0:
                    flying += 1
                    jolts[c] = speed + speed
                    kicks[wall, c] += jolts[c]
                    pushes[wall, c] += jolts[c] * remaining[c]
            bounces += flying
            if not flying:
                break
    for chain in range(chains):
        is_lost[chain] |= remaining[chain] > 0
    _return_to_sphere(motion, durations, waits)
    return bounces


@jit(inner=True)
def _return_to_sphere(motion: Motion, durations: Singles, waits: Singles) -> None:
    """Fly the last ``waits``, then turn each point to a unit vector, and its velocity to match."""
    margins, speeds, pushes, kicks, _ = motion
    chains, padded = margins.shape
    secants = np.empty(chains, np.float32)
    for c in range(chains):
        secants[c] = np.sqrt(1 + durations[c] * durations[c])
        tangent, secant, cosine = filled(durations[c]), filled(secants[c]), filled(1 / secants[c])
        wait = filled(waits[c])
        for i in range(c * padded, (c + 1) * padded, WIDTH):
            margin = cosine * (load(margins, i) - wait * load(speeds, i))
            store(margins, i, margin)
            store(speeds, i, secant * load(speeds, i) + tangent * margin)
    for c in range(0, chains, WIDTH):
        tangent, secant = load(durations, c), load(secants, c)
        cosine = filled(1.0) / secant
        for i in range(c, pushes.size, chains):
            push = cosine * load(pushes, i)
            store(pushes, i, push)
            store(kicks, i, secant * load(kicks, i) - tangent * push)


@jit(fastmath={"contract", "reassoc"})
def set_out(near: NearWalls, motion: Motion, points: Floats, velocities: Floats) -> None:
    """Make the ``velocities`` unit tangents at the ``points``, and start to move against them."""
    margins, speeds, pushes, kicks, is_lost = motion
    chains, dimension = points.shape
    offsets, tangents = np.empty(points.shape, np.float32), np.empty(points.shape, np.float32)
    for c in range(chains):
        along = square = 0.0
        for i in range(dimension):
            along += velocities[c, i] * points[c, i]
        for i in range(dimension):
            velocities[c, i] -= along * points[c, i]
            square += velocities[c, i] * velocities[c, i]
        for i in range(dimension):
            velocities[c, i] /= np.sqrt(square)
            offsets[c, i], tangents[c, i] = points[c, i] - near.teacher[i], velocities[c, i]
    multiply(offsets, near.normals, margins)
    multiply(tangents, near.normals, speeds)
    for c in range(chains):
        is_lost[c] = False
        for wall in range(len(pushes)):
            margins[c, wall] = max(margins[c, wall] + near.clearances[wall], TINY)
    for i in range(0, pushes.size, WIDTH):
        store(pushes, i, filled(0.0))
        store(kicks, i, filled(0.0))


@jit(inner=True, fastmath={"contract", "reassoc"})
def _land(
    durations: Singles, points: Floats, velocities: Floats, shifts: Singles, ends: Floats
) -> None:
    """Fly the ``points`` as if there were no walls, and write the unit vectors at the real ends.

    The flights are against ``velocities``. The walls' ``shifts`` have a column for each chain.
    """
    for chain in range(len(ends)):
        tangent, square = np.float64(durations[chain]), 0.0
        cosine = 1 / np.sqrt(1 + tangent * tangent)
        for i in range(ends.shape[1]):
            ends[chain, i] = shifts[i, chain]
        for i in range(ends.shape[1]):
            point, velocity = points[chain, i], velocities[chain, i]
            points[chain, i] = cosine * (point - tangent * velocity)
            velocities[chain, i] = cosine * (velocity + tangent * point)
        for i in range(ends.shape[1]):
            ends[chain, i] += points[chain, i]
            square += ends[chain, i] * ends[chain, i]
        scale = 1 / np.sqrt(square)
        for i in range(ends.shape[1]):
            ends[chain, i] *= scale


@jit(inner=True, fastmath={"contract", "reassoc"})
def _has_room(
    near: NearWalls, end: Floats, margins: Singles, safety: float, doubt: float
) -> tuple[bool, float]:
    """Whether each margin exceeds ``safety`` times the distance to the teacher, and the new doubt.

    The ``margins`` that were carried along are trusted if they exceed that by ``doubt``. The
    others are computed afresh.
    """
    teacher, square = near.teacher, 0.0
    for i in range(len(end)):
        square += (end[i] - teacher[i]) ** 2
    room = safety * np.sqrt(square)
    trusted, doubtful = np.float32(room + doubt), np.int32(0)
    for wall in range(len(margins)):  # this loop is vectorised, and mostly spares the next
        doubtful = np.int32(doubtful + (not margins[wall] > trusted))
    for wall in range(len(margins) if doubtful else 0):
        if not margins[wall] > trusted:
            fresh = np.float64(near.clearances[wall])
            for i in range(len(end)):
                fresh += (end[i] - teacher[i]) * near.normals[i, wall]
            doubt = max(doubt, _DOUBT_PER_ERROR * abs(fresh - margins[wall]))
            if not fresh > room:
                return False, doubt
    return True, doubt


@jit
def travel(
    near: NearWalls,
    motion: Motion,
    points: Floats,
    velocities: Floats,
    durations: Singles,
    safety: float,
    doubt: float,
) -> tuple[Floats, Flags, int, int, float]:
    """Make one flight after another. The ``durations`` are steps by chains; all else is used up.

    Returns the ends, which of them are refused, the number that lacked room at a wall, the number
    of bounces, and the new ``doubt`` in the margins.
    """
    steps, chains = durations.shape
    ends, is_refused = np.empty((steps, *points.shape)), np.empty((steps, chains), np.bool_)
    shifts = np.empty((len(near.normals), chains), np.float32)
    cramped = bounces = 0
    for step in range(steps):
        bounces += fly(near, motion, durations[step], 1000 + 200 * len(near.teacher))
        multiply(near.normals, motion.pushes, shifts)
        _land(durations[step], points, velocities, shifts, ends[step])
        for c in range(chains):
            has_room = True
            if not motion.is_lost[c]:
                has_room, doubt = _has_room(near, ends[step, c], motion.margins[c], safety, doubt)
            is_refused[step, c] = motion.is_lost[c] or not has_room
            cramped += not has_room
    return ends, is_refused, cramped, bounces, doubt
