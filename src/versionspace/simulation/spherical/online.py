"""Rules that see each example once: one trajectory a trial, in memory that does not grow."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
from scipy.integrate import cumulative_simpson

from versionspace.model.channels import LabelChannel
from versionspace.model.students import ONLINE_RULES, Online
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import graded_rule, sharpest
from versionspace.simulation.measure import GUESSING, outcome_of
from versionspace.simulation.message_passing import label_steps, mean_rule_errors, smoothed
from versionspace.simulation.records import Cost, Outcome, Setting
from versionspace.simulation.sources import ExampleSource, TeacherSource

_LONGEST_BLOCK = 8192
_CELLS_AT_ONCE = 1 << 17
_ALPHA_A_BLOCK = 32  # in which adatron's length cannot leave the range of floats

_DIVERGED = Outcome("failed", "exact", note="The weights diverged. Lower `rate`.")


def follow(
    setting: Setting, checkpoints: Sequence[int], source: ExampleSource, rng: np.random.Generator
) -> Iterator[Outcome]:
    """The student after each of these numbers of examples.

    Isotropic Gaussian inputs look alike from every direction. So the two fields of an example,
    and the length of its rest, give the exact law at this N, at a cost that does not grow with it.
    The weights are then those in the plane of teacher and student.
    """
    from versionspace.simulation.spherical import kernels  # loads Numba

    student, size = cast(Online, setting.student), setting.dimension
    channel, is_plane = setting.problem.channel, _keeps_to_a_plane(setting)
    weights = rng.standard_normal(size)
    weights *= student.starts_at_random * math.sqrt(size) / np.linalg.norm(weights)
    if is_plane:
        along = weights @ source.teacher / np.linalg.norm(source.teacher)
        weights = np.array([along, math.sqrt(max(weights @ weights - along**2, 0))])
        source = TeacherSource(np.array([1.0, 0.0]), channel, fresh=source.fresh)
    block = min(_LONGEST_BLOCK if is_plane else _CELLS_AT_ONCE // size + 1, _ALPHA_A_BLOCK * size)
    steps = label_steps(channel)[0] if student.rule == "optimal" else None
    rule = kernels.OnlineRule(
        ONLINE_RULES.index(student.rule),
        size,
        student.decay,
        steps.base if steps else 0.0,
        np.array(steps.steps if steps else (), dtype=float).reshape(-1, 3),
    )
    seen, log_scale = 0, 0.0
    for checkpoint in checkpoints:
        while seen < checkpoint:
            if not (first := seen % block):
                patterns, labels = source.examples(block, rng)
                rests = 2 * rng.standard_gamma(size / 2 - 1, block) if is_plane else np.empty(0)
                rates = _rates(student, channel, (seen + np.arange(block)) / size)
                if student.rule == "adatron" and weights.any():  # whose length does not matter
                    log_scale += math.log(length := np.linalg.norm(weights) / math.sqrt(size))
                    weights /= length
            part = slice(first, min(block, first + checkpoint - seen))
            kernels.learn_online(
                rule, weights, patterns[part], labels[part], rests[part], rates[part]
            )
            seen += part.stop - first
        yield _outcome(setting, weights, log_scale, source, seen / size)


def cost(setting: Setting) -> Cost:
    """Of the whole trajectory."""
    each = 1e-7 if _keeps_to_a_plane(setting) else 1e-7 + 1.5e-8 * setting.dimension
    if setting.inputs is not None:
        each += setting.inputs * (1.5e-8 + 4e-11 * setting.dimension)
    if cast(Online, setting.student).rule == "optimal":
        each += 4e-8 * len(label_steps(setting.problem.channel)[0].steps)
    return Cost(1e-3 + setting.examples * each, 10 + 5e-5 * setting.dimension)


def _keeps_to_a_plane(setting: Setting) -> bool:
    problem = setting.problem
    return problem.patterns.family == "isotropic" and not problem.keeps_a_share


def _rates(student: Online, channel: LabelChannel, alpha: Floats) -> Floats:
    """The learning rate. That of the optimal rule is its variance 1 - q."""
    if student.rule == "optimal":
        alphas, r = _optimal_schedule(channel)
        return np.asarray(1 / (1 + np.interp(alpha, alphas, r)))
    return student.rate / (1 + alpha / (student.anneal or math.inf))


@functools.lru_cache(maxsize=8)
def _optimal_schedule(channel: LabelChannel) -> tuple[Floats, Floats]:
    """alpha, and the precision r = q/(1 - q) that it gives: each example adds its information.

    The rule is told this, since its own length is a poor guide to its overlap.
    """
    steps, log_r = label_steps(channel)[0], np.arange(-30, 32, 0.25)
    slowness = []
    for r in np.exp(log_r).tolist():
        length, variance = math.sqrt(r / (1 + r)), 1 / (1 + r)
        features = [(at / length, math.sqrt(variance + w * w) / length) for _, at, w in steps.steps]
        t, weights = graded_rule(-8, 8, sharpest(features), 2.0, 8)
        Z, slope, _ = smoothed(steps, length * t, variance)
        information = (weights * density(t)) @ (slope**2 / np.maximum(Z * (1 - Z), 1e-13))
        slowness.append(r / max(information, 1e-40))
    fine = np.arange(log_r[0], log_r[-1], 0.02)
    rises = np.exp(np.interp(fine, log_r, np.log(slowness)))
    return slowness[0] + cumulative_simpson(rises, x=fine, initial=0), np.exp(fine)


def _outcome(
    setting: Setting, weights: Floats, log_scale: float, source: ExampleSource, alpha: float
) -> Outcome:
    student, channel = cast(Online, setting.student), setting.problem.channel
    with np.errstate(over="ignore", invalid="ignore"):
        length = float(np.linalg.norm(weights)) / math.sqrt(setting.dimension)
        norm = length * float(np.exp(log_scale))
    if not math.isfinite(length):
        return _DIVERGED
    if student.rule == "optimal" and channel.flip_rate is None:
        mean = weights * math.sqrt(weights.size / setting.dimension)
        variance = float(_rates(student, channel, np.array(alpha)))
        figures = mean_rule_errors(mean, variance, source.teacher, channel, source.fresh)
    else:
        figures = source.measure(weights) if length else GUESSING
    kept = None if _keeps_to_a_plane(setting) else weights * (norm / length if length else 1)
    return outcome_of(figures | {"norm": norm}, "exact", weights=kept)
