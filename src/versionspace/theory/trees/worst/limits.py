"""The worst gap at large alpha, g/sqrt(alpha), with full replica symmetry breaking.

The gaps of all students then form a Gaussian field. Its covariance xi(q) is a quarter of the
correlation of two students' outputs, whose units agree with the correlation rho = (2/pi) arcsin q.
So g is the ground state of a spherical spin glass, by the Crisanti-Sommers functional. Its order
parameter is continuous above some q, which gives the term J(q), the integral of sqrt(xi'') up to 1.
Here q = cos(angle), since 1 - q is of the order 1/K^2.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from versionspace.numerics.quadrature import panels
from versionspace.numerics.roots import root
from versionspace.theory.trees import majority

# From ln(rho): the outputs' correlation, and its first two derivatives with rho.
Correlation = Callable[[float], tuple[float, float, float]]


@lru_cache
def parity_gap_limit(hidden: float) -> float:
    """g for xi = rho^K/4. Its square grows as (ln K)/2.

    K = 2 has g = J(0). From K = 3, one step reaches from 0 to the q at which, with
    z = q xi''/xi' - 1,  xi/(q xi') = (1 + z) ln(1 + z)/z^2 - 1/z.  Then
    g = (xi' + z xi/q)/sqrt(xi'') + J(q).
    """
    if hidden == 1:
        return committee_gap_limit(1)
    if math.isinf(hidden):
        return math.inf

    def correlation(log_rho: float) -> tuple[float, float, float]:
        value, slope, bend = (math.exp((hidden - order) * log_rho) for order in range(3))
        return value, hidden * slope, hidden * (hidden - 1) * bend

    def misfit(log_angle: float) -> float:
        q, xi, slope, bend = _covariance(correlation, math.exp(log_angle))
        z = q * bend / slope - 1
        return xi / (q * slope) * z - (1 + z) * math.log1p(z) / z + 1

    if hidden == 2:
        return _continuous_part(correlation, math.pi / 2)
    angle = math.exp(root(misfit, math.log(1e-4 / hidden), math.log(3.5 / hidden)))
    q, xi, slope, bend = _covariance(correlation, angle)
    step = (slope + (q * bend / slope - 1) * xi / q) / math.sqrt(bend)
    return step + _continuous_part(correlation, angle)


@lru_cache
def committee_gap_limit(hidden: float) -> float:
    """g = q sqrt(xi'') + J(q), where xi' = q xi''. It stays finite as K grows.

    The order parameter that gives this is not quite monotonic, which costs less than 2e-6.
    """
    correlation = _wide_majority if math.isinf(hidden) else _majority(int(hidden))

    def misfit(angle: float) -> float:
        q, _, slope, bend = _covariance(correlation, angle)
        return q * bend - slope

    angle = root(misfit, 0.1, 1.4)
    q, *_, bend = _covariance(correlation, angle)
    return q * math.sqrt(bend) + _continuous_part(correlation, angle)


def _covariance(correlation: Correlation, angle: float) -> tuple[float, float, float, float]:
    """q, xi, xi' and xi''."""
    value, slope, bend = correlation(math.log1p(-2 * angle / math.pi))
    q, rate = math.cos(angle), 2 / (math.pi * math.sin(angle))
    second = bend * rate**2 + slope * rate * q / math.sin(angle) ** 2
    return q, value / 4, slope * rate / 4, second / 4


def _continuous_part(correlation: Correlation, angle: float) -> float:
    """J. The angle runs as u^4, which removes the singularity at q = 1."""
    u, du = panels(angle**0.25 * np.append(0, np.geomspace(0.02, 1, 8)), 10)
    bends = np.array([_covariance(correlation, each)[3] for each in (u**4).tolist()])
    return float(du @ (4 * u**3 * np.sin(u**4) * np.sqrt(bends)))


def _majority(hidden: int) -> Correlation:
    """The sum of rho^k times the majority's Fourier weight of each odd degree k."""
    degrees, weights = majority.spectrum(hidden)

    def correlation(log_rho: float) -> tuple[float, float, float]:
        k = degrees[: degrees.searchsorted(40 / -log_rho) + 2]
        terms, rho = weights[: len(k)] * np.exp(k * log_rho), math.exp(log_rho)
        return terms.sum(), float(terms @ k) / rho, float(terms @ (k * (k - 1))) / rho**2

    return correlation


def _wide_majority(log_rho: float) -> tuple[float, float, float]:
    rho, rest = math.exp(log_rho), -math.expm1(2 * log_rho)
    return 2 / math.pi * math.asin(rho), 2 / math.pi / rest**0.5, 2 / math.pi * rho / rest**1.5
