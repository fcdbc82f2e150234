"""How the teacher labels: p(u), the probability of the label +1 at the teacher's field u.

The field u is standard normal. A new channel is one class, and its entry in `CHANNELS`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from versionspace.checks import quoted, real
from versionspace.errors import InputError
from versionspace.model.values import (
    Number,
    Value,
    fingerprint,
    function_name,
    number,
    sampled,
    value_from,
)

if TYPE_CHECKING:
    from versionspace.numerics.arrays import Floats

REACH = 12.0  # the teacher's field is beyond this with probability 4e-33
MOST_BREAKS = 32
LABEL_NOISE = Number("the probability that a label is flipped", 0, 0.5, "[)", usual=(0, 0.45))


class Step(NamedTuple):
    """height * Phi((u - place)/width), which at width 0 is a sharp step."""

    height: float
    place: float
    width: float = 0.0


class Steps(NamedTuple):
    """p(u) as a constant plus steps. Gaussian averages of it then have a closed form."""

    base: float
    steps: tuple[Step, ...] = ()

    def __call__(self, u: Floats) -> Floats:
        total = np.full(np.shape(u), self.base)
        for height, place, width in self.steps:
            total += height * (ndtr((u - place) / width) if width else np.greater(u, place))
        return total


@dataclass(frozen=True)
class LabelChannel(Value):
    """A subclass gives `words`, and either `steps` or `__call__`. The rest follows."""

    @property
    def steps(self) -> Steps | None:
        return None

    def __call__(self, u: Floats) -> Floats:
        """p(u)."""
        assert self.steps is not None
        return self.steps(u)

    @cached_property
    def flip_rate(self) -> float | None:
        """n, if the labels are sign(u) flipped with probability n < 1/2. Otherwise None."""
        match self.steps:
            case Steps(base, (Step(height, 0, 0),)) if base < 0.5 and height == 1 - 2 * base:
                return base
        return None

    @cached_property
    def positive_share(self) -> float:
        """The probability of the label +1."""
        if self.steps is not None:
            base, steps = self.steps
            shares = (h * math.erfc(at / math.hypot(1, w) / math.sqrt(2)) / 2 for h, at, w in steps)
            return base + math.fsum(shares)
        # Panels that mirror each other about 0, so that equal classes come out as exactly equal.
        places = [*self.discontinuities, *(step.place for step in self.clean.steps), 0.0]
        near = np.add.outer(places, np.outer([-1, 0, 1], 2.0 ** -np.arange(2, 14))).ravel()
        edges = np.union1d(np.abs(near).clip(0, REACH), np.linspace(0, REACH, 97))
        nodes, weights = np.polynomial.legendre.leggauss(8)
        half = np.diff(edges)[:, None] / 2
        u = edges[:-1, None] + half * (1 + nodes)
        mass = half * weights * np.exp(-u * u / 2)
        return float((mass * (self(u) + self(-u))).sum() / (2 * mass.sum()))

    @property
    def has_unequal_classes(self) -> bool:
        return abs(self.positive_share - 0.5) > 1e-9

    @cached_property
    def discontinuities(self) -> tuple[float, ...]:
        """The fields, rising, at which p may jump or bend."""
        if self.steps is not None:
            return tuple(sorted({step.place for step in self.steps.steps if not step.width}))
        return tuple(_jumps(self))

    @cached_property
    def clean(self) -> Steps:
        """The likelier label, against which `error` is counted: 1, 0, or 1/2 where none is."""
        if self.flip_rate is not None:  # the search below would take much of a sweep's time
            return CLEAN.steps

        def likelier(u: Floats) -> Floats:
            return np.asarray((1 + np.sign(self(u) - 0.5)) / 2)

        places = _jumps(likelier, self.discontinuities)
        edges = np.array([-REACH, *places, REACH])
        levels = likelier((edges[1:] + edges[:-1]) / 2).tolist()
        rises = zip(np.diff(levels).tolist(), places, strict=True)
        return Steps(levels[0], tuple(Step(height, place) for height, place in rises if height))


@dataclass(frozen=True)
class Flips(LabelChannel):
    """The teacher's label, flipped at random. Written "flips:0.1".

    Parameters
    ----------
    label_noise : float
        The probability of a flip, below 1/2.

    Examples
    --------
    >>> vs.Flips(0.1)
    Flips(label_noise=0.1)
    """

    label_noise: float = number(LABEL_NOISE)
    name: ClassVar[str] = "flips"

    @property
    def steps(self) -> Steps:
        return Steps(self.label_noise, (Step(1 - 2 * self.label_noise, 0.0),))

    def words(self) -> str:
        return f"label noise {self.label_noise:g}" if self.label_noise else ""


CLEAN = Flips(0.0)


@dataclass(frozen=True)
class Probit(LabelChannel):
    """The sign of the teacher's field plus Gaussian noise: p = Phi(u/sigma). Written "probit:0.5".

    Parameters
    ----------
    sigma : float
        The standard deviation of the noise, from 0 to 1e3. That of the field is 1.

    Examples
    --------
    >>> vs.Probit(0.5)
    Probit(sigma=0.5)
    """

    sigma: float = number(Number("the noise on the teacher's field", 0, 1e3, usual=(0, 2)))
    name: ClassVar[str] = "probit"

    @property
    def steps(self) -> Steps:
        return Steps(0.0, (Step(1.0, 0.0, self.sigma),))

    def words(self) -> str:
        return f"field noise {self.sigma:g}"


@dataclass(frozen=True)
class Logit(LabelChannel):
    """The logistic model: p = 1/(1 + exp(-offset - strength u)). Written "logit:3".

    Parameters
    ----------
    strength : float
        The standard deviation of the log odds, from 0 to 1e3.
    offset : float, optional
        The mean of the log odds, from -10 to 10. Left out, it is 0.

    Examples
    --------
    >>> vs.Logit(3)
    Logit(strength=3.0, offset=0.0)
    """

    strength: float = number(Number("the spread of the log odds", 0, 1e3, usual=(0, 12)))
    offset: float = number(Number("the mean of the log odds", -10, 10, usual=(-3, 3)), 0.0)
    name: ClassVar[str] = "logit"

    def __call__(self, u: Floats) -> Floats:
        return expit(self.offset + self.strength * u)

    def record(self) -> str:
        return super().record() if self.offset else f"logit:{self._text_of('strength')}"

    def words(self) -> str:
        offset = f", offset {self.offset:g}" if self.offset else ""
        return f"logistic labels of strength {self.strength:g}{offset}"


@dataclass(frozen=True)
class Threshold(LabelChannel):
    """A teacher with a bias: sign(u - offset). Written "threshold:0.5".

    Parameters
    ----------
    offset : float
        The threshold, from -5 to 5, in standard deviations of the field.

    Examples
    --------
    >>> vs.Threshold(0.5)
    Threshold(offset=0.5)
    """

    offset: float = number(Number("the teacher's threshold", -5, 5, usual=(0, 2)))
    name: ClassVar[str] = "threshold"

    @property
    def steps(self) -> Steps:
        return Steps(0.0, (Step(1.0, self.offset),))

    def words(self) -> str:
        return f"teacher's threshold {self.offset:g}"


@dataclass(frozen=True)
class Wedge(LabelChannel):
    """The reversed wedge: the sign of (u - gamma) u (u + gamma). Written "wedge:0.8".

    Parameters
    ----------
    gamma : float
        The half width, from 0 to 5, of the band in which the label is reversed.

    Examples
    --------
    >>> vs.Wedge(0.8)
    Wedge(gamma=0.8)
    """

    gamma: float = number(Number("the half width of the reversed band", 0, 5, usual=(0, 3)))
    name: ClassVar[str] = "wedge"

    @property
    def steps(self) -> Steps:
        if not self.gamma:
            return CLEAN.steps
        return Steps(0.0, (Step(1.0, -self.gamma), Step(-1.0, 0.0), Step(1.0, self.gamma)))

    def words(self) -> str:
        return f"reversed wedge {self.gamma:g}"


@dataclass(frozen=True)
class RandomLabels(LabelChannel):
    """Labels that ignore the teacher: the storage problem. Written "random".

    Examples
    --------
    >>> vs.RandomLabels()
    RandomLabels()
    """

    name: ClassVar[str] = "random"

    @property
    def steps(self) -> Steps:
        return Steps(0.5)

    def words(self) -> str:
        return "random labels"


@dataclass(frozen=True)
class Channel(LabelChannel):
    """Your own teacher.

    Parameters
    ----------
    probability : callable
        The probability of the label +1 at the teacher's field, which is standard normal. It
        takes a NumPy array or one number. ``error`` is counted against the likelier label.
    breaks : sequence of float, optional
        Up to 32 fields at which the function jumps or bends. Jumps more than 0.01 apart are
        found without this.

    Examples
    --------
    >>> outliers = vs.Channel(lambda u: (u > 0) != (abs(u) > 2), breaks=(-2, 0, 2))
    >>> outliers.breaks
    (-2.0, 0.0, 2.0)
    """

    probability: Callable[[Any], Any]
    breaks: Iterable[float] = ()
    _fingerprint: str = field(init=False, repr=False, compare=False)
    name: ClassVar[str] = "custom"

    def __post_init__(self) -> None:
        if not callable(self.probability):
            raise InputError(
                f"`probability` is {quoted(self.probability)}. Give a function of the teacher's "
                "field that returns the probability of the label +1."
            )
        is_list = isinstance(self.breaks, Iterable) and not isinstance(self.breaks, str)
        given = self.breaks if is_list else [self.breaks]
        self._settle("breaks", tuple(sorted({real("breaks", b, -REACH, REACH) for b in given})))
        if len(self.discontinuities) > MOST_BREAKS:
            raise InputError(
                f"The channel jumps or bends in {len(self.discontinuities):,} places; the limit "
                f"is {MOST_BREAKS}. Give a smoother function, with no random draw in it."
            )
        self._settle("_fingerprint", fingerprint([*self(_grid()), *self.discontinuities]))

    def __call__(self, u: Floats) -> Floats:
        subject = f"The channel {function_name(self.probability)!r}"
        fields = np.clip(u, -REACH, REACH)  # so a formula need not survive larger ones
        values = sampled(self.probability, fields, subject)
        if (outside := ~((values >= -1e-12) & (values <= 1 + 1e-12))).any():
            raise InputError(
                f"{subject} returns {values[outside].flat[0]:g} at the field "
                f"{np.asarray(fields)[outside].flat[0]:.3g}. Give the probability of the label "
                "+1, from 0 to 1."
            )
        return np.asarray(np.clip(values, 0, 1))

    @cached_property
    def discontinuities(self) -> tuple[float, ...]:
        return tuple(sorted({*self.breaks, *_jumps(self, self.breaks)}))

    def record(self) -> str:
        return f"custom:{self._fingerprint}"

    def words(self) -> str:
        return f"channel {function_name(self.probability)}"


CHANNELS: dict[str, type[LabelChannel]] = {
    kind.name: kind for kind in (Flips, Probit, Logit, Threshold, Wedge, RandomLabels)
}

ChannelLike = str | LabelChannel | Callable[[Any], Any]


def channel_from(value: object) -> LabelChannel:
    return value_from("channel", value, LabelChannel, CHANNELS, Channel, "gives the chance of +1")


def _grid() -> Floats:
    return np.linspace(-REACH, REACH, 4096)  # an even count keeps 0 off the grid


def _jumps(function: Callable[[Floats], Floats], known: Iterable[float] = ()) -> list[float]:
    """Where a function jumps. Each cell of a grid is halved for as long as it still rises."""
    marks = np.array([*known], dtype=float)
    grid = np.unique(np.concatenate([_grid(), marks - 1e-11, marks + 1e-11]))
    values = function(grid)
    cells = np.array([grid[:-1], grid[1:], values[:-1], values[1:]])
    for _ in range(46):
        low, high, left, right = cells = cells[:, np.abs(cells[3] - cells[2]) > 1e-7]
        if not low.size:
            return []
        middle = (low + high) / 2
        centre = function(middle)
        is_left = np.abs(centre - left) >= np.abs(right - centre)
        cells = np.where(is_left, [low, middle, left, centre], [middle, high, centre, right])
    found = (round(place, 12) + 0.0 for place in cells[0].tolist())
    return sorted({next((m for m in marks.tolist() if abs(m - x) < 1e-10), x) for x in found})
