"""The law of one trial's examples: it draws them, and measures a student against them.

A perceptron is given as N weights, or as N + 1 whose last is added to pattern . weights.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr

from versionspace.model.channels import CLEAN, REACH, LabelChannel
from versionspace.model.machines import Machine
from versionspace.model.patterns import RandomFeatures
from versionspace.numerics.arrays import Floats
from versionspace.simulation.angle_errors import errors_at, errors_with_intercept
from versionspace.simulation.covariance import Covariance

# Counting errors on this many adds at most 0.005 to the spread of a trial.
FRESH_EXAMPLES = 10_000
_CELLS_AT_ONCE = 500_000

Figures = dict[str, float]


@dataclass(frozen=True)
class Belief:
    """What a Bayes student knows: the teacher's field is theta . features + ``noise`` z.

    The prior of theta is standard normal, and ``truth`` is the theta that gave the labels.
    ``pull`` turns a theta into the weights that give the same field on a pattern.
    """

    features: Callable[[Floats], Floats]
    pull: Callable[[Floats], Floats]
    truth: Floats
    noise: float


class ExampleSource:
    """Draws examples, and measures students against their law.

    ``fresh`` seeds the examples on which errors are counted, alike for all students.
    """

    teacher: Floats
    channel: LabelChannel
    fresh: int

    def seeded_from(self, rng: np.random.Generator) -> Self:
        """The source with its own fresh examples."""
        return replace(self, fresh=int(rng.integers(2**63)))  # type: ignore[type-var]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Patterns, and for each the field that the channel turns into a label."""
        raise NotImplementedError

    def examples(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Patterns and their labels."""
        patterns, field = self.draw(count, rng)
        return patterns, np.where(rng.random(count) < self.channel(field), 1.0, -1.0)

    def measure(self, weights: Floats) -> Figures:
        """The errors and the overlap of a perceptron. Of several, one to a row: their means."""
        raise NotImplementedError

    def belief(self) -> Belief:
        """What a Bayes student knows of the teacher."""
        raise NotImplementedError

    def count(self, predict: Callable[[Floats], Floats]) -> Figures:
        """The errors of any predictor, whose answers count by their sign, on fresh examples."""
        return self._counted([(field, _yes(predict(x))) for x, field in self._fresh_examples()])

    @property
    def _width(self) -> int:
        """How many numbers an example takes while it is drawn."""
        return self.teacher.size

    def _fresh_examples(self) -> Iterator[tuple[Floats, Floats]]:
        rng = np.random.default_rng(self.fresh)
        block = max(1, _CELLS_AT_ONCE // self._width)
        for start in range(0, FRESH_EXAMPLES, block):
            yield self.draw(min(block, FRESH_EXAMPLES - start), rng)

    def _counted(self, blocks: list[tuple[Floats, Floats]]) -> Figures:
        """Each example enters with the probability of its label, which adds no noise of its own."""
        field, yes = np.concatenate(blocks, axis=1)
        laws = {"error": self.channel.clean(field), "test_error": self.channel(field)}
        return {name: float(np.mean(p + yes - 2 * p * yes)) for name, p in laws.items()}


@dataclass(frozen=True, eq=False)
class TeacherSource(ExampleSource):
    """Inputs with a ``covariance``, by default the identity, and a perceptron that labels them.

    They carry the share ``visible`` of its field's variance. Errors are exact for Gaussian
    inputs. For ``binary`` ones they are those of Gaussian inputs, which they near as N grows.
    """

    teacher: Floats
    channel: LabelChannel = CLEAN
    covariance: Covariance | None = None
    visible: float = 1.0
    binary: bool = False
    fresh: int = 0

    def whiten(self, weights: Floats) -> Floats:
        """The weights that give the same fields on inputs of variance 1."""
        return weights if self.covariance is None else self.covariance.white_weights(weights)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        white, fields = _draw_decided(self.whiten(self.teacher)[None], count, rng, self.binary)
        field = fields[:, 0]
        if self.visible < 1:
            unseen = math.sqrt(1 - self.visible) * rng.standard_normal(count)
            field = math.sqrt(self.visible) * field + unseen
        return white if self.covariance is None else self.covariance.colour(white), field

    def angles(self, weights: Floats) -> Floats:
        """The arccosine of the correlation between each student's field and the teacher's."""
        return self.with_unseen(angles_between(self.whiten(weights), self.whiten(self.teacher)))

    def with_unseen(self, seen: Floats) -> Floats:
        """From the angles to the teacher's visible part, those to all of it."""
        return seen if self.visible == 1 else np.arccos(math.sqrt(self.visible) * np.cos(seen))

    def measure(self, weights: Floats) -> Figures:
        size = self.teacher.size
        students = np.atleast_2d(weights)
        if weights.size == size + 1 and weights[-1]:
            return self._with_intercept(weights[:size], float(weights[-1]))
        angles = self.angles(students[:, :size])
        error, test_error = self.errors(angles)
        figures = {"error": error, "test_error": test_error, "overlap": np.cos(angles)}
        return {name: float(values.mean()) for name, values in figures.items()}

    def errors(self, angles: Floats) -> tuple[Floats, Floats]:
        """Error and test error of the perceptrons at these angles to the teacher."""
        return errors_at(self.channel, angles)

    def belief(self) -> Belief:
        """With a covariance it knows the teacher's typical size along each eigenvector."""
        noise, covariance = math.sqrt(1 - self.visible), self.covariance
        if covariance is None:
            size = math.sqrt(self.visible / self.teacher.size)
            return Belief(lambda x: x * size, lambda theta: theta * size, self.teacher, noise)
        sizes = covariance.signal / np.linalg.norm(covariance.signal * covariance.scales)
        components = covariance.along_axes(self.teacher) / np.linalg.norm(self.whiten(self.teacher))
        truth, sizes = components / sizes, sizes * math.sqrt(self.visible)
        return Belief(
            lambda x: covariance.along_axes(x) * sizes,
            lambda theta: covariance.from_axes(theta * sizes),
            truth,
            noise,
        )

    def _with_intercept(self, weights: Floats, intercept: float) -> Figures:
        length = float(np.linalg.norm(self.whiten(weights)))
        angle = float(self.angles(weights)) if length else math.pi / 2
        bias = intercept / length if length else math.copysign(math.inf, intercept)
        error, test_error = errors_with_intercept(self.channel, angle, bias)
        return {"error": error, "test_error": test_error, "overlap": math.cos(angle)}


@dataclass(frozen=True, eq=False)
class TreeSource(ExampleSource):
    """A tree machine's examples, with its output in the place of a teacher's field."""

    machine: Machine
    teacher: Floats
    channel: LabelChannel
    binary: bool
    fresh: int = 0

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        units = self.teacher.reshape(int(self.machine.units), -1)
        patterns, fields = _draw_decided(units, count, rng, self.binary)
        return patterns, self.machine.output(np.sign(fields))


@dataclass(frozen=True, eq=False)
class FeatureSource(ExampleSource):
    """The true random features, whose errors are counted: no Gaussian equivalence is assumed."""

    patterns: RandomFeatures
    projections: Floats  # N unit rows of D
    hidden: Floats  # the teacher, a unit vector of D
    channel: LabelChannel
    fresh: int = 0

    @property
    def _width(self) -> int:
        return max(*self.projections.shape, 256)  # a sampler measures hundreds of students at once

    @cached_property
    def _moments(self) -> tuple[float, float, float]:
        """The activation's mean and spread, and its correlation with its argument."""
        u = (np.arange(-6000, 6000) + 0.5) * (REACH / 6000)
        masses = np.exp(-u * u / 2)
        masses /= masses.sum()
        values = self.patterns.activate(u)
        mean = float(masses @ values)
        spread = math.sqrt(masses @ (values - mean) ** 2)
        return mean, spread, float(masses @ (u * values)) / spread

    @cached_property
    def teacher(self) -> Floats:  # type: ignore[override]
        return unit(self.projections @ self.hidden) * math.sqrt(len(self.projections))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        mean, spread, _ = self._moments
        inputs = rng.standard_normal((count, self.hidden.size))
        features = self.patterns.activate(inputs @ self.projections.T)
        return (features - mean) / spread, inputs @ self.hidden

    def measure(self, weights: Floats) -> Figures:
        students = np.atleast_2d(weights)
        blocks, products, squares, total = [], np.zeros(len(students)), np.zeros(len(students)), 0.0
        for patterns, field in self._fresh_examples():
            linear = students[:, : patterns.shape[1]] @ patterns.T
            fields = linear + students[:, patterns.shape[1] :].sum(axis=1, keepdims=True)
            blocks.append((field, _yes(fields).mean(axis=0)))
            products += linear @ field
            squares += np.vecdot(linear, linear)
            total += float(field @ field)
        overlaps = products / np.sqrt(np.maximum(squares * total, 1e-300))
        return self._counted(blocks) | {"overlap": float(np.clip(overlaps.mean(), -1, 1))}

    def belief(self) -> Belief:
        """That of the equivalent Gaussian model, x = c F z + sqrt(1 - c^2) noise."""
        c, rows, inputs = self._moments[2], self.projections, self.hidden.size
        left, values, right = np.linalg.svd(rows, full_matrices=False)
        gains = c * values / (c * c * values**2 + max(1 - c * c, 1e-12))
        estimate = left * (gains / math.sqrt(inputs))  # E[z | x], along the rows of `right`
        visible = float(c * values @ gains) / inputs
        return Belief(
            lambda x: x @ estimate,
            lambda theta: estimate @ theta,
            right @ self.hidden * math.sqrt(inputs),
            math.sqrt(max(1 - visible, 0.0)),
        )


@dataclass(frozen=True, eq=False)
class ClusterSource(ExampleSource):
    """x = k centre + noise, with the class k = +1 or -1 in the place of a teacher's field."""

    centre: Floats
    covariance: Covariance
    positive: float
    channel: LabelChannel
    fresh: int = 0

    @cached_property
    def teacher(self) -> Floats:  # type: ignore[override]
        best = self.covariance.weights_from_white(self._white_centre)
        return unit(best) * math.sqrt(self.centre.size)

    @cached_property
    def _white_centre(self) -> Floats:
        return self.covariance.white_patterns(self.centre)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        classes = rng.permutation(np.where(np.arange(count) < round(self.positive * count), 1, -1))
        return self._around(classes, rng), classes.astype(float)

    def measure(self, weights: Floats) -> Figures:
        students, size = np.atleast_2d(weights), self.centre.size
        m, b = students[:, :size] @ self.centre, students[:, size:].sum(axis=1)
        white = self.covariance.white_weights(students[:, :size])
        s = np.maximum(np.linalg.norm(white, axis=1), 1e-150)
        overlap = np.mean(m / s) / np.linalg.norm(self._white_centre)
        figures = self._figures(ndtr(-(m + b) / s).mean(), ndtr(-(m - b) / s).mean())
        return figures | {"overlap": float(np.clip(overlap, -1, 1))}

    def count(self, predict: Callable[[Floats], Floats]) -> Figures:
        """Half of the fresh examples are of each class, so that a rare one is measured too."""
        rng = np.random.default_rng(self.fresh)
        blocks = math.ceil(FRESH_EXAMPLES * self.centre.size / _CELLS_AT_ONCE)
        classes = np.tile([1.0, -1.0], FRESH_EXAMPLES // 2)
        parts = np.array_split(classes, min(blocks, FRESH_EXAMPLES))
        yes = np.concatenate([_yes(predict(self._around(part, rng))) for part in parts])
        return self._figures(1 - yes[::2].mean(), yes[1::2].mean())

    def _around(self, classes: Floats, rng: np.random.Generator) -> Floats:
        noise = self.covariance.colour(rng.standard_normal((len(classes), self.centre.size)))
        return np.asarray(np.outer(classes, self.centre) + noise)

    def _figures(self, positive: float, negative: float) -> Figures:
        error = float(self.positive * positive + (1 - self.positive) * negative)
        rate = self.channel.flip_rate or 0.0
        return {
            "error": error,
            "test_error": rate + (1 - 2 * rate) * error,
            "error_positive": float(positive),
            "error_negative": float(negative),
        }


def _draw_decided(
    units: Floats, count: int, rng: np.random.Generator, binary: bool
) -> tuple[Floats, Floats]:
    """White patterns, and the field of variance 1 that each row of ``units`` has on its block.

    At even N an Ising teacher has the field 0 on some binary patterns. Those are drawn again.
    """
    patterns = entries(rng, (count, *units.shape), binary=binary)
    fields = np.vecdot(patterns, units)
    while (undecided := np.flatnonzero((fields == 0).any(axis=1))).size:
        patterns[undecided] = entries(rng, (undecided.size, *units.shape), binary=binary)
        fields[undecided] = np.vecdot(patterns[undecided], units)
    return patterns.reshape(count, units.size), fields / np.linalg.norm(units, axis=1)


def entries(rng: np.random.Generator, shape: tuple[int, ...], *, binary: bool) -> Floats:
    """Independent numbers of mean 0 and variance 1: +1 or -1, or else normal."""
    if binary:
        return (2 * rng.integers(0, 2, shape, dtype=np.int8) - 1).astype(np.float64)
    return rng.standard_normal(shape)


def unit(vectors: Floats) -> Floats:
    """Each vector along the last axis, scaled to length 1."""
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None])


def angles_between(first: Floats, second: Floats) -> Floats:
    """Along the last axis. Unlike arccos, this keeps its digits near 0 and pi."""
    a, b = unit(first), unit(second)
    apart, together = np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1)
    return np.asarray(2 * np.arctan2(apart, together))


def _yes(answers: Floats) -> Floats:
    """The probability of answering +1. An answer of 0 is the toss of a coin."""
    return np.asarray((1 + np.sign(answers)) / 2)
