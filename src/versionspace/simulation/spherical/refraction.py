"""The inner loop of the chains with soft walls: straight flights that refract or reflect.

It is `flight.fly` with a wall on either side of each example's field, which a chain may pass.
"""

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.jit import aligned_zeros, jit
from versionspace.simulation.spherical.flight import LANES, TINY, faster, tags_for
from versionspace.simulation.vectors import (
    WIDTH,
    Singles,
    by_sign,
    filled,
    larger,
    largest,
    load,
    store,
)

_FAR = 1e9  # stands for no wall
_MOST_ABREAST = 16
_CACHED_EXAMPLES = 1600  # the fields, speeds and walls of so many stay in the first-level cache


def deflections(
    gram: Singles,
    walls: Floats,
    rises: Floats,
    powers: Floats,
    leaps: Floats,
    count: int,
    fields: Floats,
    speeds: Floats,
) -> Singles:
    """How the walls change each chain's point and velocity, as multiples of the examples' rows.

    A chain makes ``count`` of its ``leaps`` in the prior's force. As example i's field passes
    walls[k] upwards, the energy rises by rises[i, k] times the chain's power, and a chain that
    cannot pay is reflected. A flight with far too many crossings gets NaN. Its reverse has as
    many, so detailed balance is kept. The result is 2 by chains by examples.
    """
    chains, examples = fields.shape
    state = aligned_zeros((6, chains, len(gram)), np.float32)
    state[0, :, :examples], state[1, :, :examples] = fields, speeds - leaps[:, None] / 2 * fields
    edges = np.array([-_FAR, *walls, _FAR], dtype=np.float32)
    _refract(gram, *tags_for(len(gram)), edges, rises.copy(), powers, leaps, count, state)
    return state[4:, :, :examples]


@jit(fastmath={"contract", "nsz"})
def _refract(
    gram: Singles,
    tags: Singles,
    mask: int,
    edges: Singles,
    rises: Floats,
    powers: Floats,
    leaps: Floats,
    count: int,
    state: Singles,
) -> None:
    """Update the ``state``, whose speeds have had their first half kick.

    Its six parts are the fields, their speeds, the edges below and above them, and the changes of
    point and of velocity. A field at level k lies between edges k and k + 1.
    """
    fields, speeds, lows, highs = state[0], state[1], state[2], state[3]
    shifts, boosts = state[4], state[5]
    chains, padded = fields.shape
    levels = np.empty((chains, padded), np.int32)
    queue, nexts, crossings, leaps_left = np.empty((4, chains), np.int64)
    times, kicks, remaining = np.empty((3, chains))
    for c in range(chains):
        queue[c], nexts[c], crossings[c], leaps_left[c] = c, 0, 0, count
        times[c], kicks[c], remaining[c] = 0.0, 0.0, leaps[c]
        for i in range(padded):
            levels[c, i], lows[c, i], highs[c, i] = 0, edges[0], edges[1]
        for wall in range(1, len(edges) - 1):
            below, above = edges[wall], edges[wall + 1]
            for i in range(padded):
                is_past = fields[c, i] > below
                levels[c, i] += is_past
                lows[c, i] = below if is_past else lows[c, i]
                highs[c, i] = above if is_past else highs[c, i]
    flying, zero, tiny = chains, filled(0.0), filled(TINY)
    while flying:
        abreast = min(flying, _MOST_ABREAST, 1 + _CACHED_EXAMPLES // padded)
        for turn in range(abreast):
            chain = np.uintp(queue[turn])
            own, row = queue[turn] * padded, nexts[chain] * padded
            time, kick, best = filled(times[chain]), filled(kicks[chain]), zero
            for group in range(padded // LANES):
                i, j = own + group * LANES, own + group * LANES + WIDTH
                u, v = load(speeds, i), load(speeds, j)
                f, g = load(fields, i) + time * u, load(fields, j) + time * v
                u, v = u + kick * load(gram, row - own + i), v + kick * load(gram, row - own + j)
                store(fields, i, f)
                store(fields, j, g)
                store(speeds, i, u)
                store(speeds, j, v)
                m = larger(by_sign(u, load(highs, i) - f, f - load(lows, i)), tiny)
                n = larger(by_sign(v, load(highs, j) - g, g - load(lows, j)), tiny)
                u, v = larger(u, zero - u), larger(v, zero - v)
                best = larger(faster(u, m, v, n, tags, group * LANES, mask), best)
            nexts[chain] = largest(best) & mask
        for turn in range(abreast):
            chain = np.uintp(queue[turn])
            times[chain] = _wait(state, chain, np.uintp(nexts[chain]))
        for turn in range(abreast - 1, -1, -1):
            chain = np.uintp(queue[turn])
            if crossings[chain] > 1000 + 100 * padded:
                shifts[chain, 0], leaps_left[chain] = np.nan, 0
            elif times[chain] >= remaining[chain]:
                leaps_left[chain] -= 1
                leap, left = filled(leaps[chain]), filled(remaining[chain])
                kick = filled(leaps[chain] if leaps_left[chain] else leaps[chain] / 2)
                onward = leap if leaps_left[chain] else zero
                for i in range(queue[turn] * padded, (queue[turn] + 1) * padded, WIDTH):
                    f = load(fields, i) + left * load(speeds, i)
                    boost = load(boosts, i) - kick * load(shifts, i)
                    store(fields, i, f)
                    store(speeds, i, load(speeds, i) - kick * f)
                    store(boosts, i, boost)
                    store(shifts, i, load(shifts, i) + onward * boost)
                times[chain], kicks[chain], remaining[chain] = 0.0, 0.0, leaps[chain]
            else:
                k = np.uintp(nexts[chain])
                speed, level, length = speeds[chain, k], levels[chain, k], gram[k, k]
                way = 2 * (speed > 0) - 1
                square = (
                    speed * speed - 2 * way * powers[chain] * rises[k, level - (way < 0)] * length
                )
                after = -speed
                if square > 0:
                    after, level = way * np.sqrt(square), level + way
                    levels[chain, k] = level
                    lows[chain, k], highs[chain, k] = edges[level], edges[level + 1]
                kicks[chain] = (after - speed) / length
                remaining[chain] -= times[chain]
                crossings[chain] += 1
                shifts[chain, k] += kicks[chain] * remaining[chain]
                boosts[chain, k] += kicks[chain]
            if not leaps_left[chain]:
                flying -= 1
                queue[turn] = queue[flying]


@jit(inner=True, fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def _wait(state: Singles, chain: np.uintp, example: np.uintp) -> np.float32:
    """The time until this example's field meets an edge."""
    field, speed = state[0, chain, example], state[1, chain, example]
    gap = state[2 + (speed > 0), chain, example] - field
    if speed == 0:
        return 1 / TINY
    return max(np.float32(gap / speed), np.float32(0))
