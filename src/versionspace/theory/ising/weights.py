"""The weights' term of Engel & Fink's eqs 47 and 51, as a function of the conjugates F and G.

Each weight feels the field h = G + sqrt(F) z with an Ising teacher (eq A13), and
h = sqrt(F + G^2) z with a spherical one (eq A14). The F of eq 51 is this F + G^2; the G printed
inside its cosh does not belong there, having been eliminated. Deriving R and q from F and G
keeps them in their allowed ranges.
"""

import math
from dataclasses import dataclass

import numpy as np

from versionspace.model.machines import Machine
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import SQRT_2PI, density, tail
from versionspace.numerics.quadrature import graded_edges, panels
from versionspace.numerics.roots import state_at_root
from versionspace.theory.error_counting import ORDER, REACH

# The overlap of the teacher with the signs of its own weights.
LARGEST_OVERLAP = {"ising": 1.0, "spherical": math.sqrt(2 / math.pi)}

_FROZEN_FIELD = 22.0  # beyond this h, sech^2 h is below rounding


@dataclass(frozen=True, slots=True)
class Weights:
    teacher: str
    f: float
    g: float
    r_deficit: float  # R_max - |R|, free of cancellation
    one_minus_q: float  # E sech^2 h
    sech_fourth: float  # E sech^4 h
    entropy: float  # the mean entropy of one weight in its field

    @property
    def overlap(self) -> float:
        return math.copysign(LARGEST_OVERLAP[self.teacher] - self.r_deficit, self.g)

    @property
    def q(self) -> float:
        return self.overlap**2 + self.variance

    @property
    def sine_squared(self) -> float:
        """1 - R^2."""
        distance = 1 - LARGEST_OVERLAP[self.teacher] + self.r_deficit
        return distance * (2 - distance)

    @property
    def error(self) -> float:
        """Eq 13."""
        return math.atan2(math.sqrt(self.sine_squared), self.overlap) / math.pi

    @property
    def variance(self) -> float:
        """q - R^2, which is never below F (1 - q)^2 but for rounding."""
        return max(self.sine_squared - self.one_minus_q, self.f * self.one_minus_q**2)

    def excess_over(self, overlap: float) -> float:
        """By how much R exceeds an overlap, on a scale that keeps the digits near both ends."""
        largest = LARGEST_OVERLAP[self.teacher]

        def stretched(r_deficit: float, sign: float) -> float:
            odds = 2 * largest / max(r_deficit, 1e-300) - 1
            return math.copysign(math.asinh(math.log(odds) / 2), sign)

        return stretched(self.r_deficit, self.g) - stretched(largest - abs(overlap), overlap)


def teacher_of(machine: Machine) -> str:
    return machine.teacher_prior.family


def weights(teacher: str, f: float, g: float) -> Weights:
    mean, variance = (abs(g), f) if teacher == "ising" else (0.0, f + g * g)
    deviation = math.sqrt(variance)
    h, lengths, z = _field_rule(mean, variance)
    mass = lengths * density(z) / deviation
    decay = np.exp(-2 * np.abs(h))
    flipped = decay / (1 + decay)  # the probability that a weight opposes its field
    sech_squared = 4 * flipped / (1 + decay)
    one_minus_q = float(mass @ sech_squared)
    if teacher == "ising":
        r_deficit = 2 * float(tail(mean / deviation) + mass @ np.copysign(flipped, h))
    else:
        # R = G (1 - q) is the product of G/sqrt(F + G^2) and a factor that tends to sqrt(2/pi).
        largest = LARGEST_OVERLAP[teacher]
        shortfall = (
            -float(lengths @ (sech_squared * np.expm1(-z * z / 2))) / SQRT_2PI
            if REACH * deviation > _FROZEN_FIELD
            else largest - deviation * one_minus_q
        )
        r_deficit = (largest * f / (deviation + abs(g)) + abs(g) * shortfall) / deviation
    entropy = float(mass @ (np.log1p(decay) + 2 * np.abs(h) * flipped))
    return Weights(teacher, f, g, r_deficit, one_minus_q, float(mass @ sech_squared**2), entropy)


def weights_at(teacher: str, overlap: float, f: float, near: Weights | None = None) -> Weights:
    """The weights whose G gives this overlap, which must lie inside the allowed range."""
    scale = math.sqrt(1 + f)

    def trial(t: float) -> Weights:
        return weights(teacher, f, scale * math.sinh(t))

    if not overlap:
        return trial(0.0)
    start = math.asinh(near.g / math.sqrt(1 + near.f)) if near else 2 * overlap
    return state_at_root(trial, lambda at: at.excess_over(overlap), start, (-25.0, 25.0), 1e-14)


def _field_rule(mean: float, variance: float) -> tuple[Floats, Floats, Floats]:
    """Nodes h, their weights, and z, for integrands that fall like exp(-2|h|) or faster."""
    deviation = math.sqrt(variance)
    # Nodes are counted from the integrand's peak, so neither h nor z loses digits.
    pull = min(mean, 2 * variance)
    peak = mean - pull
    low = max(-min(peak, 2 * variance) - REACH * deviation, -peak - _FROZEN_FIELD)
    high = REACH * deviation
    if mean < 1.5 * variance:
        high = min(high, _FROZEN_FIELD / (1 - mean / (2 * variance)))
    widest = min(2 * deviation, high)
    offsets, lengths = panels(graded_edges(low, high, [(-peak, 1.0)], widest), ORDER)
    return peak + offsets, lengths, (offsets - pull) / deviation
