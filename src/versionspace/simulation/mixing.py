"""Do several Markov chains agree, and how many independent draws are they worth?

The figures take draws as an array of chains by steps, and cut each chain in two, so that a
drift which all chains share also counts as disagreement.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.records import Outcome

# Draws of order 1 that differ by less than this differ by rounding alone.
_ROUNDING = 1e-15

NO_DRAWS = Outcome("unmixed", "sampled", extras={"effective_samples": 0, "r_hat": math.inf})


@dataclass(frozen=True)
class Mixing:
    """How far the chains of one run agree. They count as mixed if ``r_hat`` is below ``limit``.

    ``watched`` has the draws of the figures whose effective number is reported.
    """

    watched: Sequence[Floats]
    r_hat: float
    limit: float

    @property
    def is_mixed(self) -> bool:
        return self.r_hat < self.limit

    def judge(self, outcome: Outcome) -> Outcome:
        """The outcome with its diagnostics, marked unmixed unless the chains agree."""
        if outcome.status == "ok" and not self.is_mixed:
            outcome = replace(outcome, status="unmixed")
        effective = min(map(effective_samples, self.watched), default=0.0)
        return outcome.having(effective_samples=effective, r_hat=self.r_hat)


_Run = TypeVar("_Run", bound=Mixing)


def r_hat(draws: Floats) -> float:
    """The spread of all draws over the spread within a half chain: near 1 once chains mix."""
    within, pooled = _variances(_halves(draws))
    if pooled <= _ROUNDING**2:
        return 1.0
    return math.sqrt(pooled / within) if within > 0 else math.inf


def disagreement(moving: Floats, *others: Floats) -> float:
    """The largest `r_hat` of several figures, or infinity if a chain's first figure never moved.

    Chains that never left their start agree with each other, and prove nothing.
    """
    return max(map(r_hat, (moving, *others))) if np.ptp(moving, axis=1).all() else math.inf


def effective_samples(draws: Floats) -> float:
    """The number of independent draws whose mean would be as precise; at most the number made.

    Autocorrelations are summed in adjacent pairs for as long as these stay positive, each pair
    being cut down to the one before, since a reversible chain's pairs can only fall.
    """
    halves = _halves(draws)
    steps = halves.shape[1]
    within, pooled = _variances(halves)
    if pooled <= _ROUNDING**2:
        return float(halves.size)
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * steps)
    covariance = np.fft.irfft(np.mean(np.abs(spectrum) ** 2, axis=0))[:steps] / steps
    correlation = 1 - (within - covariance) / pooled
    correlation[0] = 1
    pairs = correlation[: steps // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * float(np.minimum.accumulate(pairs).clip(min=0).sum()) - 1
    return halves.size / max(time, 1.0)


def _halves(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _variances(chains: Floats) -> tuple[float, float]:
    """The mean variance within a chain, and the estimate that counts the chains' offsets too."""
    steps = chains.shape[1]
    within = float(chains.var(axis=1, ddof=1).mean())
    return within, within * (steps - 1) / steps + float(chains.mean(axis=1).var(ddof=1))


def until_mixed(run: Callable[[int], _Run], doublings: int, hope: float = math.inf) -> _Run:
    """``run(1)``, ``run(2)``, ``run(4)``, ... until the chains agree, or the doublings are spent.

    The argument multiplies the length. Running on keeps bad luck alone from raising an alarm. A
    doubling about halves the excess of variance, r_hat^2 - 1. The runs also end once dividing it by
    ``hope``, for each doubling that is left, would not be enough.
    """
    for doubling in range(doublings + 1):
        chains = run(1 << doubling)
        is_hopeless = chains.r_hat**2 - 1 > (chains.limit**2 - 1) * hope ** (doublings - doubling)
        if chains.is_mixed or is_hopeless:
            break
    return chains
