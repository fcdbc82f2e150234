"""The spherical students with the largest gap and with the fewest training errors.

Both are sought by annealing a smoothed training error, and then polished exactly. The figures are
recomputed from the weights found, so each is a bound on the extreme.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from versionspace.model.channels import REACH, RandomLabels
from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import perceptron_outcome, signed_patterns
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import TeacherSource, angles_between, unit
from versionspace.simulation.spherical import cone, descent, rules, sampling

_STEPS = 2000
_FEWEST_STEPS = 20
_LAST_WIDTH = 0.004  # as a share of the first
_TRADES = 8
_MISSES_TRIED = 4

Kept = NDArray[np.bool_]
# Alpha times the rate at which the smoothed test error falls with the overlap. It takes the
# overlaps, the loss's shift and width, and alpha.
Fall = Callable[[Floats, float, float, float], Floats]

_TIES = "Where students without a training error exist, least-error is the typical one of them."


def worst(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The best of several annealed starts, polished exactly. Needs Gaussian patterns."""
    white = descent.Whitened(instance)
    walls = white.walls(white.instance.teacher)
    teacher, normals = walls.teacher, walls.normals(slice(None))
    is_simple = setting.is_teacher_consistent
    gaps = _Gaps(teacher, normals, white.test_errors, is_simple)
    starts = _starts(teacher, len(normals), rng, spread=not is_simple)
    fall = _clean_fall if is_simple else _fall(cast(TeacherSource, instance.source))
    ends = _anneal(starts, teacher, normals, fall, setting.steps(_STEPS, _FEWEST_STEPS), rng)
    ranked = descent.finalists(ends, np.array([*map(gaps.of, ends)]), resolution=1 / len(normals))
    found = [gaps.refit(end, normals @ end > 0) for end in ranked]
    if len(normals) <= 4 * teacher.size + 20:
        # At small alpha the worst student often makes no training error at all.
        found.append(gaps.refit(ranked[0], np.ones(len(normals), dtype=bool)))
    found.sort(key=lambda student: -gaps.of(student))
    traded = [gaps.trade(student) for student in found[: max(1, len(found) // 3)]]
    best = max([*traded, ranked[0]], key=gaps.of)
    return perceptron_outcome(white.weights(best), instance, "search")


def least_error(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The search may start at the teacher: this is an extreme of the landscape, not a rule."""
    widest = None if setting.is_teacher_consistent else rules.max_margin(setting, instance, rng)
    if widest and widest.status == "failed":
        return widest
    if widest and widest.status == "ok" and setting.problem.channel.steps == RandomLabels().steps:
        return replace(widest, extras={"separable": 1.0})  # all err alike, so any one will do
    if widest is None or widest.status == "ok":
        return replace(sampling.gibbs(setting, instance, rng), note=_TIES)
    signed = signed_patterns(instance, setting.has_intercept)
    teacher = np.append(instance.teacher, 0.0) if setting.has_intercept else instance.teacher
    back = np.eye(teacher.size)
    if setting.problem.patterns.is_structured:  # descent is slow where there is little variance
        _, sizes, axes = np.linalg.svd(signed, full_matrices=False)
        is_spanned = sizes > 1e-10 * sizes[0]
        sizes, axes = sizes[is_spanned], axes[is_spanned]
        back = axes.T / sizes
        signed, teacher = signed @ back, sizes * (axes @ teacher)
    normals, teacher = unit(signed), unit(teacher)

    def hits(student: Floats) -> int:
        return int(np.sum(normals @ student > 0))

    starts = _starts(teacher, len(normals), rng, spread=True)
    steps = setting.steps(_STEPS, _FEWEST_STEPS)
    ends = np.vstack([_anneal(starts, teacher, normals, None, steps, rng), teacher, -teacher])
    ranked = descent.finalists(ends, np.array([*map(hits, ends)]), resolution=1 / len(normals))
    best = max((_win_misses(end, normals) for end in ranked[:3]), key=hits)
    weights = unit(back @ best) * math.sqrt(setting.dimension)
    return perceptron_outcome(weights, instance, "search", extras={"separable": 0.0})


def cost(setting: Setting) -> Cost:
    dimension, examples = setting.dimension, setting.examples
    starts = descent.starts_for(dimension, examples)
    step = 5e-5 + starts * (examples * (4e-9 + 1.3e-10 * dimension) + 2e-8 * dimension)
    polish = 3 * descent.finalists_of(starts) * cone.projection_seconds(dimension, examples)
    size = examples * (20 * dimension + 12 * starts + 50)
    size += 60 * dimension * min(dimension, examples)
    return Cost(setting.steps(_STEPS, _FEWEST_STEPS) * step + polish, size / 1e6)


def _starts(teacher: Floats, examples: int, rng: np.random.Generator, *, spread: bool) -> Floats:
    """``spread`` them over all overlaps, for a channel may have an extreme at several."""
    starts = rng.standard_normal((descent.starts_for(teacher.size, examples), teacher.size))
    if not spread:
        return starts
    angles = math.pi * (np.arange(len(starts)) % 8 + 0.5) / 8
    return np.asarray(np.outer(np.cos(angles), teacher) + np.sin(angles)[:, None] * unit(starts))


def _anneal(
    starts: Floats,
    teacher: Floats,
    normals: Floats,
    fall: Fall | None,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """Ascend the gap of a logistic loss of the margin, while its width shrinks and noise dies.

    The loss is centred on a slightly negative margin. Examples that are only just missed then
    pull as hard as they can, and those won need little room to spare. Without a ``fall`` the test
    error does not count.
    """
    examples, dimension = normals.shape
    alpha = examples / dimension
    rows = normals.astype(np.float32)
    columns = np.ascontiguousarray(rows.T)
    first_width = 0.6 * max(alpha, 1.0) ** -0.25
    chains = descent.Descent(starts, rng)
    for step in range(steps):
        progress = step / steps
        narrowing = _LAST_WIDTH**progress
        width = first_width * narrowing
        shift = min(3 * progress**0.4 * width, 0.55 / math.sqrt(alpha))
        points = chains.points

        # The slope of a logistic function is (1 - tanh^2)/4, taken at half the argument.
        slopes = (points * (math.sqrt(dimension) / (2 * width))).astype(np.float32) @ columns
        slopes += shift / (2 * width)
        np.square(np.tanh(slopes, out=slopes), out=slopes)
        forces = np.subtract(1, slopes, out=slopes) @ rows / (4 * width * math.sqrt(dimension))
        if fall:
            # The test error is smoothed as the training error is, or the difference between the
            # two would swamp a gap of order alpha^(-1/2). A logistic is close to a normal step.
            forces = forces - fall(points @ teacher, shift, 1.7 * width, alpha)[:, None] * teacher
        chains.step(forces / math.sqrt(alpha), 3 * width**1.5, 0.25 * narrowing * (1 - progress))
    return chains.points


def _clean_fall(overlaps: Floats, shift: float, width: float, alpha: float) -> Floats:
    variance = np.maximum(1 - overlaps**2, 0) + width**2
    return np.asarray(alpha / math.pi * np.exp(-(shift**2) / (2 * variance)) / np.sqrt(variance))


def _fall(source: TeacherSource) -> Fall:
    """By Price's theorem, each rise of p(u) + 1 - p(-u) adds a term like the clean teacher's."""
    channel, seen = source.channel, math.sqrt(source.visible)
    jumps = np.add.outer(np.outer([-1, 1], channel.discontinuities), [-1e-9, 1e-9]).ravel()
    grid = np.unique([*np.linspace(-5, 5, 100), *jumps.clip(-REACH, REACH)])
    places = (grid[1:] + grid[:-1]) / 2
    rises = np.diff(channel(grid) - channel(-grid)) * np.exp(-(places**2) / 2) / (2 * math.pi)
    places, rises = places[np.abs(rises) > 1e-6], rises[np.abs(rises) > 1e-6]

    def fall(overlaps: Floats, shift: float, width: float, alpha: float) -> Floats:
        variance = np.maximum(1 - (seen * overlaps) ** 2, 0) + width**2
        exponents = (np.outer(places, seen * overlaps) + shift) ** 2 / (2 * variance)
        return np.asarray(alpha * seen * rises @ np.exp(-exponents) / np.sqrt(variance))

    return fall


@dataclass(frozen=True)
class _Gaps:
    """The gaps on one instance, and the exact moves that widen them."""

    teacher: Floats
    normals: Floats
    test_errors: cone.Errors
    is_teacher_consistent: bool

    def of(self, student: Floats) -> float:
        test_error = float(self.test_errors(angles_between(student, self.teacher)))
        return test_error - float(np.mean(self.normals @ student <= 0))

    @cached_property
    def _away_from(self) -> list[Floats]:
        if cone.is_flat(self.test_errors):
            return []
        is_plain = cone.rises_with_angle(self.test_errors)
        return [self.teacher] if is_plain else [self.teacher, -self.teacher]

    def refit(self, student: Floats, kept: Kept) -> Floats:
        """The student with the largest test error among those that get ``kept`` right, if any."""
        if not kept.any():
            return student
        walls = self.normals[kept]
        inside = self.teacher if self.is_teacher_consistent else cone.interior_point(walls)
        if inside is None:
            return student
        ends = [cone.far_corner(student, each, walls, inside) for each in self._away_from]
        if len(ends) < 2:
            return ends[0] if ends else inside
        return cone.best_between([ends[0], inside, ends[1]], self.teacher, self.test_errors)

    def trade(self, student: Floats) -> Floats:
        """While it pays, win the example missed most narrowly, or give up the costliest."""
        teacher, normals = self.teacher, self.normals
        for _ in range(_TRADES):
            margins = normals @ student
            kept = margins > 0
            flips = [] if kept.all() else [np.argmax(np.where(kept, -np.inf, margins))]
            tight = np.flatnonzero(kept & (margins < 1e-7))
            if tight.size:
                pull = teacher - (teacher @ student) * student
                forces = np.linalg.lstsq(normals[tight].T, pull, rcond=None)[0]
                flips.append(tight[np.argmax(np.abs(forces) if self._away_from[1:] else forces)])
            others = (kept ^ (np.arange(len(kept)) == flip) for flip in flips)
            best = max([student, *(self.refit(student, other) for other in others)], key=self.of)
            if best is student:
                break
            student = best
        return student


def _win_misses(student: Floats, normals: Floats) -> Floats:
    """While one of the narrowest misses can be won at no loss, win it."""
    for _ in range(4 * _TRADES):
        margins = normals @ student
        kept = margins > 0
        misses = np.flatnonzero(~kept)
        tried = misses[np.argsort(-margins[misses])[:_MISSES_TRIED]]
        rivals = (cone.interior_point(np.vstack([normals[kept], normals[i]])) for i in tried)
        if (winner := next((rival for rival in rivals if rival is not None), None)) is None:
            break
        student = winner
    return student
