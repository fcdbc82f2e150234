"""The examples' term of the RS free energy when the energy counts errors.

It is the same for spherical and for Ising weights: the last term of Engel & Fink's eqs 23, 47
and 51. One error costs b = beta/alpha, so an example weighs (eq A9)

    Z(x) = exp(-b) + (1 - exp(-b)) H(x),     x = -(mu v + sigma z),
    mu = R/sqrt(1 - q),                      sigma^2 = (q - R^2)/(1 - q).

z is normal, and v is label times the teacher's field, which is half-normal in the paper and has
the channel's law here. Eq 23 prints sqrt(1 - R^2) in the law of x, where eq A10 has
sqrt(q - R^2); this module follows eq A10. Valid for every b from 0 to infinity.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, hazard, log_tail, tail
from versionspace.numerics.quadrature import Feature, graded_rule
from versionspace.theory.field_law import FieldLaw

ORDER = 12
REACH = 9.0  # standard deviations beyond which a Gaussian is dropped
_UNDERFLOW = 38.0  # and beyond which it is zero in double precision


@dataclass(frozen=True, slots=True)
class Example:
    """What one example contributes, at each x."""

    log_z: Floats
    missed: Floats  # the thermal probability of an error
    rho: Floats  # -d log Z/dx
    curvature: Floats  # -d^2 log Z/dx^2 = rho (rho - x)
    # The relative entropy that the example imposes on its field, less rho^2/2. On the saddle
    # point this gives the entropy without the cancellation in -beta f + beta nu.
    entropy_loss: Floats


@dataclass(frozen=True, slots=True)
class ExampleAverages:
    """Averages over x."""

    log_z: float
    train_error: float
    rho_squared: float
    curvature_squared: float
    entropy_loss: float
    mu_slope: float  # of log_z at fixed q, which draws the student to the teacher


class CavityField:
    """The law of x."""

    def __init__(self, law: FieldLaw, mu: float, sigma: float) -> None:
        # Kept from zero by an amount whose square is below rounding.
        self.sigma = max(sigma, 1e-9 * min(abs(mu), 1.0), 1e-100)
        self.law, self.width = law, math.hypot(mu, self.sigma)
        self._r, self._spread = mu / self.width, self.sigma / self.width
        # The scales on which the density falls to the left and to the right.
        self.left = self.right = self.width
        if law.f.steps == [(2, 0, 0)] and law.f.rest is None:  # v is never negative
            self.left, self.right = (self.width, self.sigma) if mu > 0 else (self.sigma, self.width)

    def features(self) -> list[Feature]:
        found = self.law.features(self._r, self._spread)
        return [(-place * self.width, 1.5 * width * self.width) for place, width in found]

    def densities(self, x: Floats) -> Floats:
        """The density of x, and the same with the derivative of the channel's f in place of f."""
        t = x / -self.width
        return self.law.f.derivatives(self._r * t, self._spread, 1) * (density(t) / self.width)

    def share_above(self, x: float) -> float:
        return self.law.distribution(-x / self.width, self._r, self._spread)


def cost_at(temperature: float) -> float:
    return 1 / temperature if temperature > 1e-300 else math.inf


def clamped(cost: float) -> float:
    """A cost for which the formulas need no special case, and that stands in for 0 or infinity."""
    return min(max(cost, 1e-100), 1e300)


def crossover(cost: float) -> float:
    """The x at which H(x) = exp(-b): beyond it an error is cheaper than the fit. At least 1."""
    return max(-float(special.ndtri_exp(-clamped(cost))), 1.0)


def example(x: Floats, cost: float) -> Example:
    b = clamped(cost)
    log_right = log_tail(x)
    log_reward = math.log(-math.expm1(-b)) + log_right
    lead = b + log_reward  # log of the ratio between the two terms of Z
    odds = b + log_right - log_tail(-x)
    missed = special.expit(-odds)
    correction = np.log1p(np.exp(-np.abs(lead)))
    rho = hazard(x) * special.expit(lead)
    if b < 1e-5:  # by cumulants, since the terms of first order in the cost cancel
        right, wrong = tail(x), tail(-x)
        divergence = b**2 * right * wrong * (1 / 2 - b * (right - wrong) / 3)
    else:
        fitted = -log_reward - b * missed
        divergence = np.where(lead > 0, fitted, b * special.expit(odds)) - correction
    return Example(
        log_z=np.maximum(log_reward, -b) + correction,
        missed=missed,
        rho=rho,
        curvature=rho * (rho - x),
        entropy_loss=divergence - rho**2 / 2,
    )


def averages(law: FieldLaw, mu: float, sigma: float, cost: float) -> ExampleAverages:
    field, x_c = CavityField(law, mu, sigma), crossover(cost)
    left, right = min(1.0, field.left), field.right
    # Errors are made near the crossover, so a tiny training error needs the range to include it.
    high = max(REACH * right, x_c + 4 * right if x_c < _UNDERFLOW * right else 0.0)
    features = [(0.0, 1.0), *field.features()]
    if 2 < x_c < high:
        features.append((x_c, 2 / x_c))
    x, weights = graded_rule(-REACH * left, high, features, 2 * max(right, left), ORDER)
    terms = example(x, cost)
    mass, mass_slope = weights * field.densities(x)
    return ExampleAverages(
        log_z=float(mass @ terms.log_z),
        train_error=float(mass @ terms.missed),
        rho_squared=float(mass @ terms.rho**2),
        curvature_squared=float(mass @ terms.curvature**2),
        entropy_loss=float(mass @ terms.entropy_loss),
        mu_slope=float(mass_slope @ terms.rho),  # by Stein's lemma
    )
