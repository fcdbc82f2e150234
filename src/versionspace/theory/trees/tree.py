"""What all tree machines share: the entropy of Opper 1994, eq 3, and the students at its maxima.

    S(q) = ln(1 - q)/2 + q/2 - alpha D(q),        D = E h(P).

q is the overlap per hidden unit, h the binary entropy, and P the probability of the output +1 when
unit i says +1 with probability H(g t_i), for independent normals t_i. The condition dS/dq = 0
gives alpha outright: alpha = q^2 / (-dD/d ln g). The state is held as g = sqrt(q/(1 - q)), the
paper's gamma, because 1 - q falls far below the rounding error of q.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import bracketed_roots
from versionspace.theory.pointwise import in_batches
from versionspace.theory.records import Point

_PROFILE = (
    "The entropy is Opper's S(q), with q set to the overlap per hidden unit. "
    "Its maxima are the states that a Gibbs student can be in."
)
_NEGATIVE = "This machine's entropy is offered for overlaps from 0 to 1."


def overlap_at(g: Floats, *, vote: bool = False) -> Floats:
    """q, or for the vote sqrt(q): the overlap of a unit's mean weights with the teacher's."""
    return np.asarray((g / np.hypot(1, g)) ** (1 if vote else 2))


def unit_error_at(g: Floats, *, vote: bool = False) -> Floats:
    """The paper's delta: the arccos of the overlap, over pi."""
    return np.asarray(
        (np.arctan2(1, g) if vote else np.arctan2(np.sqrt(1 + 2 * g**2), g**2)) / np.pi
    )


@dataclass(frozen=True)
class TreeTheory(ABC):
    """One architecture. Every method takes a 1-D array."""

    hidden: float

    @abstractmethod
    def label_entropy(self, g: Floats) -> Floats:
        """D: what a new label is still worth, in nats."""

    @abstractmethod
    def alpha(self, g: Floats) -> Floats:
        """The alpha at which S is stationary at g."""

    @abstractmethod
    def error(self, g: Floats, *, vote: bool) -> Floats:
        """The generalization error of a Gibbs student, or of the vote of them all."""

    def entropy(self, g: Floats, alpha: Floats | float) -> Floats:
        return (overlap_at(g) - np.log1p(g**2)) / 2 - alpha * self.label_entropy(g)

    def order(self, g: Floats, *, vote: bool) -> dict[str, Floats]:
        """The overlap, and the machine's further columns."""
        return {
            "overlap": overlap_at(g, vote=vote),
            "q": overlap_at(g),
            "unit_error": unit_error_at(g, vote=vote),
        }

    def solve(self, alphas: Floats, low: float, high: Floats) -> Floats:
        """g at each alpha, on a branch along which alpha rises from g = ``low`` on."""

        def misfit(log_g: Floats, alpha: Floats) -> Floats:
            return np.asarray(np.log(self.alpha(np.exp(log_g)) / alpha))

        log_g = bracketed_roots(misfit, math.log(low), np.log(high), alphas)
        at_start = np.isclose(alphas, self.alpha(np.array([low])), rtol=1e-14, atol=0)
        return np.where(at_start, low, np.exp(log_g))

    def points(self, g: Floats, alphas: Floats, *, vote: bool) -> Iterator[Point]:
        errors, entropies = self.error(g, vote=vote), self.entropy(g, alphas)
        order = self.order(g, vote=vote)
        overlaps = order.pop("overlap")
        for i, error in enumerate(errors.tolist()):
            yield Point(
                method="RS",
                stable=True if self.hidden == 1 else None,
                error=error,
                train_error=0.0,
                gap=error,
                overlap=float(overlaps[i]),
                entropy=float(entropies[i]),
                order={name: float(values[i]) for name, values in order.items()},
            )

    def profile(self, alpha: float, overlaps: Floats) -> list[Point]:
        """S(q) and the error at each overlap. Whether any student fits there is not known."""

        def solve(batch: Floats) -> Iterator[Point]:
            q = np.where((batch < 0) | (batch == 1), 0, batch)
            g = np.sqrt(q / (1 - q))
            errors = np.where(batch == 1, 0, self.error(g, vote=False))
            entropies = np.where(batch == 1, -np.inf, self.entropy(g, alpha))
            for overlap, error, entropy in zip(batch, errors, entropies, strict=True):
                if overlap < 0:
                    yield Point(status="unsupported", note=_NEGATIVE)
                    continue
                yield Point(
                    method="RS",
                    error=float(error),
                    overlap=float(overlap),
                    entropy=float(entropy),
                    note=_PROFILE,
                )

        return in_batches(solve, overlaps)
