"""A search for the student with the largest gap, or with the fewest errors.

Single flips are accepted by the Metropolis rule. The count of errors is a rough landscape on which
annealing stalls as N grows, so each error is smoothed into a ramp in the field, which narrows as
the temperature falls. The student kept is the best one proposed, judged by its true errors.
"""

import math

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising.histogram import is_binary
from versionspace.simulation.jit import jit
from versionspace.simulation.vectors import Singles

_WORK_PER_CALL = 1 << 28  # flips times examples, between chances to notice Ctrl-C
_FLIPS_PER_CALL = 1 << 18


def anneal(
    signed: Floats,
    teacher: Floats,
    rng: np.random.Generator,
    *,
    test_errors: Floats,
    starts: int,
    sweeps: int,
) -> Floats:
    """The weights found with the largest test error minus training error.

    ``test_errors`` are at evenly spaced angles to the teacher, from 0 to pi. Where they are all
    equal, this is a search for the fewest training errors.
    """
    examples, dimension = signed.shape
    alpha = examples / dimension
    columns = np.ascontiguousarray(signed.T, dtype=np.float32)
    # Even binary fields miss at 0 and hit at 2, so the ramp belongs halfway between.
    centre = 1 if dimension % 2 == 0 and is_binary(signed) else 0
    # Small networks do best in runs that end hotter, and on a sharper ramp.
    size = min((dimension / 200) ** 0.25, 1)
    last_width = 2 * size * min(max(math.sqrt(alpha), 0.5), 1)
    # A flip moves the errors by about sqrt(alpha), and the reward by about alpha.
    coldness = alpha**-0.5 + 0.7 / alpha
    last_beta = 6 * size * coldness
    stretch = max(1, min(_WORK_PER_CALL // signed.size, _FLIPS_PER_CALL // dimension))
    best, record = np.ones(dimension), math.inf
    for start in range(starts):
        # With few examples, runs that begin alike all give up the same ones. A small network
        # has runs to spare, and begins some of them hotter and on a narrower ramp.
        share = min(alpha, 1) ** (start // 8 % 4 / 2)
        first_width, first_beta = share * math.sqrt(dimension), share * 2 * coldness
        weights = rng.choice([-1.0, 1.0], dimension)
        for first in range(0, sweeps, stretch):
            progress = np.arange(first, min(first + stretch, sweeps)) / sweeps
            widths = first_width * (last_width / first_width) ** progress
            betas = first_beta * (last_beta / first_beta) ** progress
            tolerances = rng.standard_exponential((len(progress), dimension)) / betas[:, None]
            # Afresh for each stretch, so that rounding cannot build up.
            fields = (signed @ weights - centre).astype(np.float32)
            record = _sweep(
                columns, teacher, test_errors, widths, tolerances, weights, fields, best, record
            )
    return best


@jit(fastmath={"reassoc", "contract", "nsz", "nnan"})  # not "ninf": the first record is inf
def _sweep(
    columns: Singles,
    teacher: Floats,
    test_errors: Floats,
    widths: Floats,
    tolerances: Floats,
    weights: Floats,
    fields: Singles,
    best: Floats,
    record: float,
) -> float:
    """Offer each weight a flip, once for each ramp width. Returns the score of ``best``."""
    dimension, examples = columns.shape
    reward, product = float(examples), 0.0
    for i in range(dimension):
        product += weights[i] * teacher[i]
    for sweep in range(len(widths)):
        half = np.float32(widths[sweep])
        # Smoothing flattens the mean training error as a function of the overlap. The reward must
        # flatten alike, or at large alpha the search runs to the teacher's opposite.
        scaled = widths[sweep] / math.sqrt(2 * dimension)
        shrink = math.erf(scaled) * math.sqrt(math.pi) / (2 * scaled * dimension)
        prize = reward * _test_error(shrink * product, test_errors)
        # The most that this can take off the reward, on any channel.
        spread = reward * math.acos(min(shrink * dimension, 1.0)) / math.pi
        level = np.float32(0)
        for example in range(examples):
            level += min(max(fields[example], -half), half)
        for i in range(dimension):
            change = np.float32(-2 * weights[i])
            trial, errors = np.float32(0), np.int32(0)
            for example in range(examples):
                field = fields[example] + change * columns[i, example]
                trial += min(max(field, -half), half)
                errors = np.int32(errors + (field <= 0))
            moved = product + change * teacher[i]
            offered = reward * _test_error(shrink * moved, test_errors)
            if errors - offered - spread < record:
                score = errors - reward * _test_error(moved / dimension, test_errors)
                if score < record:
                    record = score
                    for j in range(dimension):
                        best[j] = -weights[j] if j == i else weights[j]
            if (level - trial) / (2 * half) + prize - offered < tolerances[sweep, i]:
                weights[i], product, prize, level = -weights[i], moved, offered, trial
                for example in range(examples):
                    fields[example] += change * columns[i, example]
    return record


@jit(inner=True)
def _test_error(overlap: float, test_errors: Floats) -> float:
    cells = len(test_errors) - 1
    place = cells * (math.acos(min(max(overlap, -1.0), 1.0)) / math.pi)
    cell = min(int(place), cells - 1)
    return float(test_errors[cell] + (place - cell) * (test_errors[cell + 1] - test_errors[cell]))
