"""The k-step ansatz, in units that stay regular as the overlap R tends to -1 or 1.

The symbols are those of Engel & Fink's eq 35, with every field divided by sqrt(1 - R^2). With
q_k = 1, and steps counted from the smallest overlap up:

    tau   = artanh R
    a^2   = 2 x / (alpha (1 - R^2))      an example whose field is below -a is given up
    dq_i  = (q_(i+1) - q_i) / (1 - R^2)
    c_i   = (1 - R^2) times the paper's c, so that y_i = c_i a^2 / 2
    D_i   = 1 + the sum of c_j dq_j over j >= i, which for one step is 1 + c (1 - q0)

Derivatives are taken with respect to (log a^2, log dq, log c, tau).
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

import numpy as np

from versionspace.numerics.arrays import Floats

# The a at which no mistake is allowed: so far out that no field reaches it in double precision.
NO_CUTOFF = 1e12


def cosine_and_sine(tau: float) -> tuple[float, float]:
    """R and sqrt(1 - R^2), as the field law takes them."""
    return math.tanh(tau), 1 / math.cosh(tau)


@dataclass(frozen=True)
class Ansatz:
    """Order parameters. With no steps, it is the replica-symmetric ansatz."""

    tau: float
    a: float
    dq: tuple[float, ...] = ()
    c: tuple[float, ...] = ()

    @property
    def steps(self) -> int:
        return len(self.dq)

    @property
    def size(self) -> int:
        return 2 * self.steps + 2

    @property
    def allows_mistakes(self) -> bool:
        return self.a != NO_CUTOFF

    def one_minus_q(self, level: int = 0) -> float:
        return sum(self.dq[level:])

    def D(self, level: int = 0) -> float:
        return self.every_D[level]

    @cached_property
    def every_D(self) -> list[float]:
        """D at each level from the lowest up, ending with 1."""
        added = [c * dq for c, dq in zip(self.c, self.dq, strict=True)]
        return [*accumulate(reversed(added), initial=1.0)][::-1]

    def places(self, step: int) -> tuple[int, int]:
        """Where a step's dq and c stand in a gradient."""
        return 1 + step, 1 + self.steps + step


@dataclass(frozen=True)
class Solution:
    """A solved ansatz. ``value`` is what its problem minimizes over the replicas' parameters."""

    ansatz: Ansatz
    value: float
    gap: float
    train_error: float

    @property
    def steps(self) -> int:
        return self.ansatz.steps

    @property
    def tau(self) -> float:
        return self.ansatz.tau

    @property
    def is_consistent(self) -> bool:
        return not self.ansatz.allows_mistakes


class Parabolas:
    """-(h^2 / D + offset) / 2: what the steps above each level make of the potential -h^2 / 2.

    The offset is the sum of log(D_i / D_(i+1)) / c_i over those steps. Arrays have one entry or
    row a level, and the gradients of log D and of the offset have the ansatz's size.
    """

    def __init__(self, ansatz: Ansatz) -> None:
        self._above, self._pairs, self._of_c = _patterns(ansatz.steps)
        self._c, D = np.array(ansatz.c), np.array(ansatz.every_D)
        self._added, self.D = self._c * ansatz.dq, D[:-1]
        self.log_D_gradient = (self._above * self._added / self.D[:, None]) @ self._pairs
        self._terms = np.log1p(self._added / D[1:]) / self._c
        self._ratio_gradient = self.log_D_gradient.copy()  # of log(D_i / D_(i+1)), over c_i
        self._ratio_gradient[:-1] -= self.log_D_gradient[1:]
        self._ratio_gradient /= self._c[:, None]
        self.offset = self._above @ self._terms
        self.offset_gradient = self._above @ (
            self._ratio_gradient - self._of_c * self._terms[:, None]
        )

    def hessian(self, of_inverse_D: Floats, of_offset: Floats) -> Floats:
        """That of the sum over the levels of 1/D and of the offset, with these weights."""
        of_terms, of_inverse = of_offset.cumsum(), of_inverse_D / self.D
        of_log_D = of_terms / self._c
        of_log_D[1:] -= of_log_D[:-1].copy()
        of_log_D -= of_inverse
        own, g = self._added * (of_log_D / self.D).cumsum(), self.log_D_gradient
        half = (self._of_c.T * of_terms) @ (
            self._of_c * (self._terms / 2)[:, None] - self._ratio_gradient
        )
        bends = (self._pairs.T * own) @ self._pairs + (g.T * (of_inverse - of_log_D)) @ g
        return np.asarray(bends + half + half.T)


@cache
def _patterns(steps: int) -> tuple[Floats, Floats, Floats]:
    """Which steps lie above each level, and each step's gradients of log(c dq) and of log c."""
    of_dq, of_c = (np.eye(steps, 2 * steps + 2, first) for first in (1, 1 + steps))
    return np.triu(np.ones((steps, steps))), of_dq + of_c, of_c
