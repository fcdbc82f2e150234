"""Bit-sliced enumeration, for either teacher.

A student is coded as a whole number, whose bits are split in three. The low ones pick a lane of a
vector, the middle ones a turn of the kernel's loop, and the top ones a turn of Python's. The
middle and top bits only set the number of low mismatches from which a pattern is missed. So one
table look-up marks the misses of 256 students, and full adders sum them over the patterns.
Real patterns differ only in the sums, which `ranks` makes.

Low and middle codes are sorted by their product with the teacher. The students of one vector that
fall in one bin of overlap are then a range of middle codes, each with a range of lanes: a piece.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from versionspace.model.channels import CLEAN, LabelChannel
from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising import adders, ranks
from versionspace.simulation.ising.adders import (
    LANES,
    LEVELS,
    LOW_BITS,
    MOST_MIDDLES,
    PLANE,
    RANK_ROW,
    ROUND,
    RUN,
    TABLE_ROW,
)
from versionspace.simulation.ising.histogram import (
    CANDIDATE_BATCH,
    Candidates,
    Integers,
    StudentHistogram,
    all_products,
    spins,
)
from versionspace.simulation.jit import aligned_zeros, jit
from versionspace.simulation.vectors import WORDS, load, store, trailing_zeros

_MIDDLE_BITS = 11
_MOST_OFFSETS = 1 << 22  # middle codes times examples, which bounds the memory
_REAL_BITS = (13, MOST_MIDDLES.bit_length() - 1)  # low and middle
_MOST_FIELDS = 1 << 20  # of either kind, times examples
_UPPER_DIGITS = 3  # the first binary digit of the errors that `count_eight` does not tell apart


class _Part(NamedTuple):
    """The values of some bits of the code, in the order of their product with the teacher."""

    codes: Integers
    products: Floats


class _Scratch(NamedTuple):
    table: Integers
    sums: Integers  # a row for each run that is held
    masks: Integers  # the lanes in the current bin, for each vector of a run
    selected: Integers
    busy: Integers
    totals: Integers
    first_lanes: Integers  # for each n, the vector with lanes below n set


def count_sliced(
    signed: Floats, teacher: Floats, channel: LabelChannel = CLEAN
) -> StudentHistogram:
    """Enumerate all students, given each binary pattern times its label."""
    examples, dimension = signed.shape
    histogram = StudentHistogram(signed, teacher, channel)
    low = min(LOW_BITS, (histogram.free + 4) // 2, histogram.free)
    inner = min(
        low + min(_MIDDLE_BITS, (_MOST_OFFSETS // examples).bit_length() - 1), histogram.free
    )
    lows, middles = _sorted_part(teacher[:low]), _sorted_part(teacher[low:inner])
    bits = _pack(np.resize(lows.codes, max(1 << low, LANES)).astype(np.uint16), low)

    # Patterns repeat to fill the last round, but the table has only zeros for the repeats.
    patterns = (signed < 0) @ (1 << np.arange(dimension))
    rounds = np.resize(patterns, (-(-examples // ROUND), 1, ROUND))
    middle_parts = ((rounds & (1 << inner) - 1) >> low).astype(np.uint16)
    mismatches = np.bitwise_count(middles.codes.astype(np.uint16)[:, None] ^ middle_parts)
    scratch = _scratch(rounds.size * TABLE_ROW, planes=max(4, examples.bit_length()))
    candidates = histogram.candidates(CANDIDATE_BATCH + LANES * len(middles.codes))

    limit = (dimension + 1) // 2  # this many mismatches give a field of zero or less
    for top in range(1 << (histogram.free - inner)):
        left = limit - np.bitwise_count(rounds >> inner ^ top).astype(np.int8)
        offsets = left - mismatches.view(np.int8)
        offsets.clip(np.int8(0), np.int8(LEVELS - 1), out=offsets)
        offsets *= WORDS
        offsets = offsets.reshape(len(rounds), -1)
        shift = spins(top, dimension - inner) @ teacher[inner:]
        highs = _Part(middles.codes << low | top << inner, middles.products + shift)
        pieces = _pieces(lows.products, highs.products, dimension)
        _count(pieces, (patterns, bits, offsets), lows, highs, histogram, candidates, scratch)
    return histogram.finish()


def count_real(signed: Floats, teacher: Floats, channel: LabelChannel = CLEAN) -> StudentHistogram:
    """The same for any patterns, given at least 9 weights and at most 4,096 examples."""
    examples, dimension = signed.shape
    histogram = StudentHistogram(signed, teacher, channel)
    fitting = (_MOST_FIELDS // examples).bit_length() - 1
    low = max(8, min(_REAL_BITS[0], fitting, histogram.free // 2 + 1))
    inner = min(low + min(_REAL_BITS[1], fitting), histogram.free)
    lows, middles = _sorted_part(teacher[:low]), _sorted_part(teacher[low:inner])
    low_fields, slots = _sorted_fields(signed[:, :low], lows.codes)
    high_fields, order = _sorted_fields(signed[:, low:inner], middles.codes)
    lanes, cuts = np.empty_like(slots), np.empty_like(slots)
    ranks.deal_lanes(slots, lanes)

    runs, planes = -(-len(middles.codes) // RUN), max(4, examples.bit_length())
    scratch = _scratch(ROUND * RANK_ROW, planes, runs)
    candidates = histogram.candidates(CANDIDATE_BATCH + LANES * len(middles.codes))
    for top in range(1 << (histogram.free - inner)):
        signs = spins(top, dimension - inner)
        ranks.find_cuts(low_fields, high_fields, signed[:, inner:] @ signs, slots, cuts)
        highs = _Part(
            middles.codes << low | top << inner, middles.products + signs @ teacher[inner:]
        )
        every = _pieces(lows.products, highs.products, dimension)
        every[:, 2] -= every[:, 2] % RUN  # a code outside its piece has no lane in the bin
        for pieces in np.split(every, 1 + np.flatnonzero(np.diff(every[:, 0]))):
            ranks.sum_vector(pieces[0, 0], lanes, cuts, order, scratch.table, scratch.sums)
            _count(pieces, (None, None, None), lows, highs, histogram, candidates, scratch)
    return histogram.finish()


def _count(
    pieces: Integers,
    binary: tuple[Integers | None, Integers | None, NDArray[np.int8] | None],
    lows: _Part,
    highs: _Part,
    histogram: StudentHistogram,
    candidates: Candidates,
    scratch: _Scratch,
) -> None:
    """Count the pieces into the histogram, a batch of candidates at a time."""
    while len(pieces):
        done, size = _count_pieces(
            pieces, *binary, lows, highs, histogram.counts, candidates, scratch
        )
        histogram.take(candidates, size)
        pieces = pieces[done:]


def _sorted_fields(signed: Floats, codes: Integers) -> tuple[Floats, ranks.Shorts]:
    """Each pattern's fields over these codes, rising from -inf to inf, and the codes' places."""
    fields = np.empty((len(signed), len(codes) + 2))
    fields[:, 0], fields[:, -1] = -np.inf, np.inf
    order, places = np.empty((len(signed), len(codes)), dtype=np.uint16), codes.argsort()
    for first in range(0, len(signed), ranks.ABREAST):
        rows = slice(first, first + ranks.ABREAST)
        ranks.sort_fields(signed[rows].copy(), places, fields[rows], order[rows])
    return fields, order


def _sorted_part(teacher: Floats) -> _Part:
    products = all_products(teacher)
    codes = np.argsort(products, kind="stable")
    return _Part(codes, products[codes])


def _pack(codes: NDArray[np.uint16], length: int) -> Integers:
    """For each vector of codes and each bit, the lanes in which that bit is set."""
    is_set = codes.reshape(-1, 1, LANES) & (1 << np.arange(length, dtype=np.uint16))[:, None]
    return _words(is_set != 0)


def _words(lanes: NDArray[np.bool_]) -> Integers:
    return np.packbits(lanes, axis=-1, bitorder="little").view("<i8").astype(np.int64)


def _scratch(table_words: int, planes: int, runs: int = 1) -> _Scratch:
    return _Scratch(
        table=aligned_zeros((table_words,), np.int64),
        sums=aligned_zeros((runs, planes * PLANE), np.int64),
        masks=aligned_zeros((PLANE,), np.int64),
        selected=aligned_zeros((PLANE,), np.int64),
        busy=aligned_zeros((RUN,), np.int64),
        totals=aligned_zeros((8 * WORDS,), np.int64),
        first_lanes=_words(np.tri(LANES + 1, LANES, -1, bool)).ravel(),
    )


def _pieces(low_products: Floats, high_products: Floats, dimension: int) -> Integers:
    """Vector, bin, first middle code and end. A bin's lower edge is at product 2 bin - N - 1."""
    vectors = low_products.reshape(-1, min(LANES, len(low_products)))
    edges = np.arange(-dimension - 1, dimension + 2, 2.0)
    starts = np.searchsorted(high_products, edges[:-1] - vectors[:, -1:])
    stops = np.searchsorted(high_products, edges[1:] - vectors[:, :1])
    used = starts < stops
    return np.column_stack([*np.nonzero(used), starts[used], stops[used]]).astype(np.int64)


@jit
def _count_pieces(
    pieces: Integers,
    patterns: Integers | None,
    bits: Integers | None,
    offsets: NDArray[np.int8] | None,
    lows: _Part,
    highs: _Part,
    counts: Integers,
    candidates: Candidates,
    scratch: _Scratch,
) -> tuple[int, int]:
    """Count until a batch is full. Returns the numbers of pieces done and of candidates listed.

    Without ``patterns``, ``bits`` and ``offsets``, the pieces are of one vector, already summed.
    """
    table, runs, masks, selected, busy, totals, first_lanes = scratch
    sums = runs[0]
    done = written = 0
    while done < len(pieces) and written < CANDIDATE_BATCH:
        vector, overlap = pieces[done, 0], pieces[done, 1]
        start, stop = pieces[done, 2], pieces[done, 3]
        if bits is not None and (done == 0 or vector != pieces[done - 1, 0]):
            adders.tabulate(patterns, bits[vector], table)  # type: ignore[arg-type]
        products = lows.products[vector * LANES : (vector + 1) * LANES]
        edge = 2.0 * overlap - len(counts)
        lower = upper = len(products)
        for first in range(start, stop, RUN):
            size = min(RUN, stop - first)
            left = 0
            for code in range(size):
                while lower and highs.products[first + code] >= edge - products[lower - 1]:
                    lower -= 1
                while upper and highs.products[first + code] >= edge + 2 - products[upper - 1]:
                    upper -= 1
                lanes = load(first_lanes, lower * WORDS) ^ load(first_lanes, upper * WORDS)
                store(masks, code * WORDS, lanes)
                left += upper - lower
            if offsets is None:
                sums = runs[first // RUN]
            else:
                adders.sum_misses(table, offsets, first, size, sums)
            # The errors of a run are close together: go outwards from one student's, by eights,
            # until every student is accounted for.
            base = stride = 0
            for plane in range(_UPPER_DIGITS, len(sums) // PLANE):
                base |= (sums[plane * PLANE] & 1) << plane
            while left:
                if 0 <= base < counts.shape[1]:
                    adders.select(sums, size, _UPPER_DIGITS, base, masks, selected)
                    adders.count_eight(sums, size, selected, busy, totals)
                    for errors in range(base, min(base + 8, counts.shape[1])):
                        found = 0
                        for word in range(WORDS):
                            found += totals[(errors - base) * WORDS + word]
                        counts[overlap, errors] += found
                        left -= found
                        if (
                            found
                            and not candidates.up_to[overlap] < errors < candidates.down_to[overlap]
                        ):
                            adders.select(sums, size, 0, errors, masks, selected)
                            written = _list_candidates(
                                selected[: size * WORDS], vector, first, errors,
                                lows, highs, candidates, written,
                            )  # fmt: skip
                stride = 8 - stride if stride <= 0 else -8 - stride
                base += stride
        done += 1
    return done, written


@jit(inner=True)
def _list_candidates(
    selected: Integers,
    vector: int,
    first: int,
    errors: int,
    lows: _Part,
    highs: _Part,
    candidates: Candidates,
    written: int,
) -> int:
    """Append the selected students of a run. Returns the new number of candidates."""
    for word in range(len(selected)):
        lanes, high = selected[word], first + word // WORDS
        while lanes:
            low = vector * LANES + word % WORDS * 64 + trailing_zeros(lanes)
            candidates.codes[written] = lows.codes[low] | highs.codes[high]
            candidates.errors[written] = errors
            candidates.products[written] = lows.products[low] + highs.products[high]
            written += 1
            lanes ^= 1 << low % 64
    return written
