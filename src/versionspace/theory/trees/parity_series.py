"""The parity machine's entropy and error: Opper 1994, eqs 5 to 7.

    D = sum over l >= 1 of (1 - I_2l^K) / (2l (2l - 1)),        I_s = E |2 H(g t) - 1|^s.

The weights sum to ln 2. Eq 5 as printed starts at l = 2, and has 1/2 where eq 3 has q/2. The terms
fall only as 1/l^2, so the series is summed in full: 15 terms give the paper's transitions, 3.21
and 4.95, in place of 3.189 and 4.878.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.quadrature import panels
from versionspace.theory.trees.tree import TreeTheory, unit_error_at

_SMALLEST_G = 1e-8  # below this, D is ln 2 to rounding
_SATURATED = 12.0  # past this field, every power of 2H - 1 that carries weight is 1
_SUMMED_TERMS = 64


class _PowerSeries(NamedTuple):
    """Rows are fields x = g t, with their quadrature weights; columns are the powers s."""

    weights: Floats
    fields: Floats
    powers: Floats  # |2H(x) - 1|^s
    deficits: Floats  # 1 minus that
    growths: Floats  # its derivative by ln x


class Parity(TreeTheory):
    """K hidden units whose signs are multiplied. Valid for every K >= 1 and every g."""

    def label_entropy(self, g: Floats) -> Floats:
        return -np.expm1(self._log_terms(g)[0]) @ _series().weights

    def alpha(self, g: Floats) -> Floats:
        logs, growths = self._log_terms(g)
        q = self.order(g, vote=False)["q"]
        return np.asarray(q**2 / (np.exp(logs) * growths @ _series().weights))

    def error(self, g: Floats, *, vote: bool) -> Floats:
        """Eq 6. The vote is the parity of the units' own votes, so it obeys eq 6 too."""
        flips = 2 * unit_error_at(g, vote=vote)
        return np.asarray(-np.expm1(special.xlog1py(self.hidden, -flips)) / 2)

    def order(self, g: Floats, *, vote: bool) -> dict[str, Floats]:
        order = super().order(g, vote=vote)
        return order | {"lam": self.hidden * order["unit_error"]}

    def _log_terms(self, g: Floats) -> tuple[Floats, Floats]:
        """ln I_s^K, and its derivative by ln g."""
        series = _series()
        width = np.maximum(g, _SMALLEST_G)[:, None]
        measure = density(series.fields / width) / width
        deficit = measure @ series.deficits
        moment = np.maximum(measure @ series.powers + 2 * tail(_SATURATED / width), 1e-300)
        logs = np.where(deficit < 0.5, np.log1p(-np.minimum(deficit, 0.5)), np.log(moment))
        return self.hidden * logs, self.hidden * (measure @ series.growths) / moment


class ScaledParity(Parity):
    """The generalizing branch as K -> infinity at fixed lam = K delta (eq 7). Here g is g/K.

    Eq 7 as printed keeps a gamma inside H, which the scaling has absorbed into lam.
    """

    def entropy(self, g: Floats, alpha: Floats | float) -> Floats:
        """-ln K + ln lam - alpha D, plus ln(pi/sqrt 2) + 1/2, which eq 7 leaves out."""
        return np.full_like(g, -np.inf)

    def error(self, g: Floats, *, vote: bool) -> Floats:
        return np.asarray(-np.expm1(-2 * self.order(g, vote=vote)["lam"]) / 2)

    def order(self, g: Floats, *, vote: bool) -> dict[str, Floats]:
        lam = (1 if vote else math.sqrt(2)) / (math.pi * g)
        ones = np.ones_like(g)
        return {"overlap": ones, "q": ones, "unit_error": 0 * ones, "lam": lam}

    def _log_terms(self, g: Floats) -> tuple[Floats, Floats]:
        rates = density(0) * _series().deficits.sum(axis=0) / g[:, None]
        return -rates, rates


@cache
def _series() -> _PowerSeries:
    """One rule for all g: panels in x halve towards 0, so they resolve a normal of any width."""
    terms, weights = _terms()
    edges = [0, *2.0 ** np.arange(-28, -1), *np.arange(0.5, _SATURATED + 0.1, 0.5)]
    x, dx = panels(edges, 14)
    signs = special.erf(x / math.sqrt(2))
    log_signs = np.where(x < 1, np.log(signs), np.log1p(-2 * tail(x)))
    exponents = 2 * terms * log_signs[:, None]
    both_sides = 2 * dx[:, None]
    powers = both_sides * np.exp(np.maximum(exponents, -300))
    growths = powers * 2 * terms * (2 * x * density(x) / signs)[:, None]
    return _PowerSeries(weights, x, powers, -both_sides * np.expm1(exponents), growths)


def _terms() -> tuple[Floats, Floats]:
    """Values of l and their weights in the sum.

    The first terms are summed. The rest is an integral over ln l, with the midpoint form of the
    Euler-Maclaurin correction, whose derivatives are differences of the four nearest terms.
    """
    whole = np.arange(1.0, _SUMMED_TERMS + 3)
    counts = (whole <= _SUMMED_TERMS).astype(float)
    counts[-4:] += np.array([0, -1, 1, 0]) / 24 - np.array([-1, 3, -3, 1]) * 17 / 5760
    logs, widths = panels([0, 1.5, 4, 8, 13, 20, 28, 38], 10)
    rest = (_SUMMED_TERMS + 0.5) * np.exp(logs)
    terms = np.concatenate([whole, rest])
    return terms, np.concatenate([counts, widths * rest]) / (2 * terms * (2 * terms - 1))
