"""The share of a shell of spherical students that fits the examples, in replica symmetry.

A shell holds the students at one overlap R with the teacher. Its volume (Engel & Fink, eq 43) is
the unit throughout, so entropies are zero without examples and negative with them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from versionspace.numerics.roots import NoRootError, state_at_root
from versionspace.theory.branches import log
from versionspace.theory.error_counting import ExampleAverages, averages, clamped
from versionspace.theory.field_law import FieldLaw

_LOG_VARIANCE_RANGE = (-600.0, 70.0)
_AT_THE_EDGE = 1e13  # 1/variance is about the relative distance in alpha, here mere rounding


@dataclass(frozen=True, slots=True)
class ShellVolume:
    """The minimum over q of eq 23, less the logarithm of eq 43, at its own `alpha`."""

    law: FieldLaw
    overlap: float
    sine: float  # sqrt(1 - R^2), which has the digits that R loses near 1
    cost: float  # b = beta/alpha
    variance: float  # sigma^2 = (q - R^2)/(1 - q)
    examples: ExampleAverages

    @classmethod
    def of(cls, law: FieldLaw, overlap: float, sine: float, cost: float, variance: float) -> Self:
        mu = overlap / sine * math.sqrt(1 + variance)
        return cls(law, overlap, sine, cost, variance, averages(law, mu, math.sqrt(variance), cost))

    @property
    def alpha(self) -> float:
        """From stationarity in q: sigma^2 = alpha <rho^2>. At a fixed R it rises with sigma."""
        return self.variance / self.examples.rho_squared

    @property
    def tau(self) -> float:
        """artanh R."""
        return math.asinh(self.overlap / self.sine)

    @property
    def q(self) -> float:
        return (self.overlap**2 + self.variance) / (1 + self.variance)

    @property
    def entropy(self) -> float:
        return -math.log1p(self.variance) / 2 - self.alpha * self.examples.entropy_loss

    @property
    def log_volume(self) -> float:
        """-beta f, at a finite cost."""
        return self.entropy - self.alpha * self.cost * self.examples.train_error

    @property
    def at_ratio(self) -> float:
        """The de Almeida-Thouless ratio: RS is locally stable where it is below 1."""
        return self.alpha * self.examples.curvature_squared


def shell_at(
    law: FieldLaw,
    alpha: float,
    overlap: float,
    cost: float,
    sine: float | None = None,
    near: ShellVolume | None = None,
) -> ShellVolume:
    """The shell at this alpha > 0, for |R| < 1. The search starts from one that is ``near``.

    Raises NoRootError where an infinite cost drives q to 1: outside the version space (eq 30).
    """
    sine = sine or math.sqrt((1 - overlap) * (1 + overlap))
    rough = alpha * math.expm1(-clamped(cost)) ** 2 * math.atan2(sine, overlap) / 2
    return state_at_root(
        lambda log_variance: ShellVolume.of(law, overlap, sine, cost, math.exp(log_variance)),
        lambda shell: log(shell.alpha / alpha),
        math.log(near.variance if near else rough),
        _LOG_VARIANCE_RANGE,
    )


class Volume(NamedTuple):
    entropy: float
    is_stable: bool = True


def consistent_volume(law: FieldLaw, alpha: float, overlap: float) -> Volume:
    """The logarithm, per weight, of the share of a shell in the version space (eqs 42, 43).

    It is -inf where RS leaves no volume, and NaN where the solver failed.
    """
    if alpha == 0:
        return Volume(0.0)
    if abs(overlap) == 1:  # the shell is one student
        return Volume(-math.inf if law.test_error(overlap) > 1e-15 else 0.0)
    try:
        shell = shell_at(law, alpha, overlap, math.inf)
    except NoRootError:
        return Volume(-math.inf)
    except ArithmeticError:
        return Volume(math.nan)
    if shell.variance > _AT_THE_EDGE:
        return Volume(-math.inf)
    return Volume(shell.entropy, shell.at_ratio <= 1)
