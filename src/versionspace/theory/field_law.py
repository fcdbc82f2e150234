"""The law of label times field, through which a channel enters every theory of a perceptron.

The teacher's field u is standard normal, and the label is +1 with probability p(u). Label times
u then has the density phi(v) f(v), with f(v) = p(v) + 1 - p(-v). A student's unit field with
correlation r to the teacher's, times the label, has the density

    phi(t) F(t, r),      F(t, r) = E f(r t + sqrt(1 - r^2) z).

For the clean teacher F = 2 H(-r t / sqrt(1 - r^2)), the weight of Engel & Fink's eqs 25 to 45.
Wherever r is taken, ``spread`` = sqrt(1 - r^2) may be given too: near |r| = 1 it has the digits
that r has lost.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from versionspace.model.channels import REACH, LabelChannel, Logit, Step, Steps
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import SQRT_2PI, density
from versionspace.numerics.quadrature import Feature, graded_edges, graded_rule, panels
from versionspace.numerics.smoothing import Smoothable, logistic_mixture

ORDER = 14  # Gauss-Legendre nodes a panel
PANEL = 2.0  # widths of a feature, or standard deviations, that one panel spans


class FieldLaw:
    """The law of one channel. Take it from `law_of`, so that equal channels share their work.

    ``plus``, ``minus`` and ``f`` are p(v), 1 - p(-v) and their sum. Each gives its Gaussian
    average when called with a mean and a spread, and has `derivatives` and `features`.
    """

    def __init__(self, channel: LabelChannel) -> None:
        self.channel = channel
        self.plus, self.minus, self.f = _parts(channel)

    def density(self, t: ArrayLike, r: float, spread: float | None = None) -> Floats:
        """phi(t) F(t, r)."""
        return density(t) * self.f(r * np.asarray(t), _spread(r, spread))

    def features(self, r: float, spread: float | None = None) -> list[Feature]:
        """The t at which F changes faster than phi does, each with the width of the change."""
        return [
            (place / r, width / abs(r))
            for place, width in self.f.features(_spread(r, spread))
            if width < abs(r)
        ]

    def distribution(self, t: float, r: float, spread: float | None = None) -> float:
        """The probability of a field below t. That of one above t is the same at -t and -r."""
        features = [(place, PANEL * width) for place, width in self.features(r, spread)]
        nodes, weights = graded_rule(-REACH, min(max(t, -REACH), REACH), features, PANEL, ORDER)
        return float(weights @ self.density(nodes, r, spread))

    def test_error(self, r: float, spread: float | None = None) -> float:
        """The probability of a negative field. Without noise it is arccos(r)/pi (eq 13)."""
        s = _spread(r, spread)
        total = self.f.base / 2
        for height, place, width in self.f.steps:
            across = math.hypot(s, width)
            if place:
                depth = place / math.hypot(1, width)
                slope = r / across if across else math.copysign(math.inf, r)
                total += height * (special.ndtr(-depth) / 2 - special.owens_t(depth, slope))
            else:
                total += height * math.atan2(across, r) / (2 * math.pi)
        if self.f.rest is not None:
            edges = np.union1d(graded_edges(-REACH, REACH, [(0.0, s)], PANEL), self.f.rest.edges)
            v, weights = panels(edges, ORDER)
            mass = weights * density(v) * self.f.rest(v)
            total += float(mass @ special.ndtr(-r * v / max(s, 1e-150)))
        return float(total)

    def test_error_slopes(self, r: float, spread: float | None = None) -> tuple[float, float]:
        """The first and second derivative of the test error in the angle arccos(r), for |r| < 1."""
        s = _spread(r, spread)
        _, first, _, third = self.f.derivatives(0.0, s, 3).tolist()
        return s * first / SQRT_2PI, r * (first + s * s * third) / SQRT_2PI

    @cached_property
    def clean(self) -> FieldLaw:
        """The law of the channel's likelier label."""
        return law_of(_Staircase(self.channel.clean))

    def error(self, r: float, spread: float | None = None) -> float:
        """The error against the likelier label; `clean` has its derivatives."""
        return self.clean.test_error(r, spread)

    @cached_property
    def signal(self) -> float:
        """B, the mean of label times the teacher's field."""
        return float(self.f.derivatives(0.0, 1.0, 1)[1])

    @cached_property
    def is_blind(self) -> bool:
        """Whether f = 1, so that to a student without intercept the labels are random."""
        return bool(np.abs(self.f(self._grid) - 1).max() < 1e-13)

    @cached_property
    def is_odd(self) -> bool:
        """Whether p(-u) = 1 - p(u), so that an intercept can gain nothing."""
        if self.channel.flip_rate is not None:
            return True
        return bool(np.abs(self.plus(self._grid) - self.minus(self._grid)).max() < 1e-11)

    @cached_property
    def is_monotone(self) -> bool:
        """Whether f never falls, so that the test error falls as the overlap rises."""
        return bool(np.diff(self.f(self._grid)).min() > -1e-11)

    @cached_property
    def _grid(self) -> Floats:
        return graded_rule(-REACH, REACH, self.f.features(), 0.5, 4)[0]


def law_of(channel: LabelChannel) -> FieldLaw:
    """One and the same law for equal channels, which other caches can then take as their key."""
    return _shared_law(channel, channel.record())


@lru_cache(maxsize=64)
def _shared_law(channel: LabelChannel, record: str) -> FieldLaw:
    """The record tells apart a user's function that has changed."""
    return FieldLaw(channel)


class _Staircase(LabelChannel):
    def __init__(self, steps: Steps) -> None:
        self._settle("_steps", steps)

    _steps: Steps

    @property
    def steps(self) -> Steps:
        return self._steps

    def record(self) -> str:
        return repr(self._steps)

    def words(self) -> str:
        return "the likelier label"


def _spread(r: float, spread: float | None) -> float:
    return math.sqrt(max((1 - r) * (1 + r), 0.0)) if spread is None else spread


def _parts(channel: LabelChannel) -> tuple[Smoothable, Smoothable, Smoothable]:
    """p(v), 1 - p(-v) and f(v)."""
    steps = _logistic_steps(channel) if isinstance(channel, Logit) else channel.steps
    if steps is None:
        breaks = channel.discontinuities
        mirrored = [-place for place in breaks]
        return (
            Smoothable.of(channel, breaks, REACH),
            Smoothable.of(lambda v: 1 - channel(-v), mirrored, REACH),
            Smoothable.of(lambda v: channel(v) + (1 - channel(-v)), [*breaks, *mirrored], REACH),
        )
    floor = 1 - steps.base - math.fsum(step.height for step in steps.steps)
    if abs(floor - steps.base) < 1e-15:  # a small rate of flips keeps its digits
        floor = steps.base
    opposite = [(height, -place, width) for height, place, width in steps.steps]
    return (
        Smoothable(steps.base, steps.steps),
        Smoothable(floor, opposite),
        Smoothable(steps.base + floor, [*steps.steps, *opposite]),
    )


def _logistic_steps(channel: Logit) -> Steps:
    strength, offset = channel.strength, channel.offset
    if strength < 1e-100:
        return Steps(float(special.expit(offset)))
    pairs = np.transpose(logistic_mixture()).tolist()
    return Steps(0.0, tuple(Step(w, -offset / strength, width / strength) for w, width in pairs))
