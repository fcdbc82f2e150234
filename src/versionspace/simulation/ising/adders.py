"""The inner loops of bit-sliced enumeration, each of which treats 256 students at once.

They work on a run of up to RUN vectors. In ``sums``, plane b holds binary digit b of each
student's number of errors, one vector after another. Positions are counted in 64-bit words.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from versionspace.simulation.ising.histogram import Integers
from versionspace.simulation.jit import jit
from versionspace.simulation.vectors import (
    WORDS,
    add_bits,
    add_counts,
    any_set,
    filled,
    load,
    store,
)

LANES = 64 * WORDS
LOW_BITS = 15
LEVELS = LOW_BITS + 2  # thresholds, from 0, which every lane reaches, to one that none does
TABLE_ROW = LEVELS * WORDS
RANK_ROW = (LANES + 1) * WORDS  # for real fields, any number of the lanes can miss
MOST_MIDDLES = 1 << 12  # middle codes of real patterns
LOOK_ROW = MOST_MIDDLES + 32  # padded, so that the rows of a round do not share sets of the cache
ROUND = 16  # patterns summed in registers
RUN = 64  # so many vectors of sums stay in the first-level cache
PLANE = RUN * WORDS

# Where each pattern of a round looks in its row of the table. Binary patterns have a flat array of
# codes by patterns, and real ones of patterns by LOOK_ROW codes, as each is quickest to write.
Offsets = NDArray[np.int8] | NDArray[np.int16]


@jit(inner=True)
def tabulate(patterns: Integers, bits: Integers, table: Integers) -> None:
    """For each pattern and threshold, the lanes with at least that many low mismatches.

    ``bits`` has a vector for each low bit, of the lanes in which it is set.
    """
    for example in range(len(patterns)):
        row = example * TABLE_ROW
        store(table, row, filled(-1))
        for bit in range(len(bits)):
            differs = load(bits, bit * WORDS) ^ filled(-(patterns[example] >> bit & 1))
            above = filled(0)
            for level in range(bit, -1, -1):
                below = load(table, row + level * WORDS)
                store(table, row + (level + 1) * WORDS, above | (below & differs))
                above = below


@jit(inner=True)
def sum_misses(
    table: Integers, offsets: NDArray[np.int8], first: int, size: int, sums: Integers
) -> None:
    """Sum the misses of ``size`` middle codes from ``first`` on, by carry-save addition.

    ``offsets[r, code * ROUND + i]`` says where in its row of the table pattern i of round r looks.
    """
    planes = len(sums) // PLANE
    for plane in range(planes):
        for out in range(0, size * WORDS, WORDS):
            store(sums, plane * PLANE + out, filled(0))
    for turn in range(len(offsets)):
        looks = offsets[turn, first * ROUND :]
        add_round(table[turn * ROUND * TABLE_ROW :], looks, turn, size, sums)


@jit(inner=True, forceinline=True)
def add_round(rows: Integers, looks: Offsets, turn: int, size: int, sums: Integers) -> None:
    """Add the misses of one round of patterns, after ``turn`` earlier ones."""
    reached = 4  # the digits that the sums can have so far
    while (turn + 1) * ROUND >> reached and reached < len(sums) // PLANE:
        reached += 1
    for code in range(size):
        out = code * WORDS
        ones, twos = load(sums, out), load(sums, out + PLANE)
        fours, eights = load(sums, out + 2 * PLANE), load(sums, out + 3 * PLANE)
        early = late = filled(0)
        for i in range(0, ROUND, 8):
            a, twos, ones = _add_four(rows, looks, code, i, twos, ones)
            b, twos, ones = _add_four(rows, looks, code, i + 4, twos, ones)
            early = late
            late, fours = add_bits(fours, a, b)
        carry, eights = add_bits(eights, early, late)
        store(sums, out, ones)
        store(sums, out + PLANE, twos)
        store(sums, out + 2 * PLANE, fours)
        store(sums, out + 3 * PLANE, eights)
        for plane in range(4, reached):
            digit = load(sums, out + plane * PLANE)
            store(sums, out + plane * PLANE, digit ^ carry)
            carry = digit & carry


@jit(inner=True, forceinline=True)
def _misses(rows: Integers, looks: Offsets, code: int, i: int) -> Any:
    """The lanes that miss pattern i. The layout follows from the type, and so is a constant."""
    if np.iinfo(looks.dtype).bits == 8:
        return load(rows, i * TABLE_ROW + looks[np.uintp(code * ROUND + i)])
    return load(rows, i * RANK_ROW + looks[np.uintp(i * LOOK_ROW + code)])


@jit(inner=True, forceinline=True)
def _add_four(
    rows: Integers, looks: Offsets, code: int, i: int, twos: Any, ones: Any
) -> tuple[Any, Any, Any]:
    """Add the misses of patterns i to i + 3. Returns the carry into the fours, twos and ones."""
    early, ones = add_bits(ones, _misses(rows, looks, code, i), _misses(rows, looks, code, i + 1))
    a, b = _misses(rows, looks, code, i + 2), _misses(rows, looks, code, i + 3)
    late, ones = add_bits(ones, a, b)
    carry, twos = add_bits(twos, early, late)
    return carry, twos, ones


@jit(inner=True)
def select(
    sums: Integers, size: int, lowest: int, value: int, masks: Integers, out: Integers
) -> None:
    """Write the lanes of ``masks`` whose digits from ``lowest`` up are those of ``value``."""
    for at in range(0, size * WORDS, WORDS):
        store(out, at, load(masks, at))
    for plane in range(lowest, len(sums) // PLANE):
        flip = filled((value >> plane & 1) - 1)
        for at in range(0, size * WORDS, WORDS):
            store(out, at, load(out, at) & (load(sums, plane * PLANE + at) ^ flip))


@jit(inner=True)
def count_eight(
    sums: Integers, size: int, selected: Integers, busy: Integers, totals: Integers
) -> None:
    """Count the selected lanes by their three lowest digits, into eight vectors of ``totals``."""
    # Listing the vectors that are not empty costs less than the mispredicted branch it avoids.
    listed = 0
    for at in range(0, size * WORDS, WORDS):
        busy[np.uintp(listed)] = at
        listed += any_set(load(selected, at))
    t0 = t1 = t2 = t3 = t4 = t5 = t6 = t7 = filled(0)
    for index in range(listed):
        at = busy[index]
        inside, ones, twos = load(selected, at), load(sums, at), load(sums, at + PLANE)
        upper = inside & load(sums, at + 2 * PLANE)
        t0, t1, t2, t3 = _count_four(inside ^ upper, twos, ones, t0, t1, t2, t3)
        t4, t5, t6, t7 = _count_four(upper, twos, ones, t4, t5, t6, t7)
    for digits, total in enumerate((t0, t1, t2, t3, t4, t5, t6, t7)):
        store(totals, digits * WORDS, total)


@jit(inner=True, forceinline=True)
def _count_four(
    inside: Any, twos: Any, ones: Any, t0: Any, t1: Any, t2: Any, t3: Any
) -> tuple[Any, Any, Any, Any]:
    upper = inside & twos
    lower = inside ^ upper
    one, three = lower & ones, upper & ones
    return (
        add_counts(t0, lower ^ one),
        add_counts(t1, one),
        add_counts(t2, upper ^ three),
        add_counts(t3, three),
    )
