"""Approximate message passing for any prior, and prediction from the mean of a posterior."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from versionspace.model.channels import REACH, LabelChannel, Step, Steps
from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import outcome_of, perceptron_outcome, vote_train_error
from versionspace.simulation.records import Cost, Instance, Method, Outcome, Setting
from versionspace.simulation.sources import Figures, TeacherSource, angles_between

# From the field B on each weight and its precision A: the posterior means, and their mean variance.
Denoiser = Callable[[Floats, float], tuple[Floats, float]]

LEAST_LIKELIHOOD = 1e-10
_LEAST_VARIANCE = 1e-10
_STEPS = 500
_DAMPINGS = (0.7, 0.3, 0.1)  # the share of a new message that is taken, in each attempt
_TOLERANCE = 1e-5

_UNSETTLED = (
    "A trial of amp is unmixed if its messages did not settle, even when damped. Its figures are "
    "those of the last step. This is common at small N: give a `dimension` of 1,000 or more."
)


def message_passing(
    setting: Setting,
    instance: Instance,
    denoise: Denoiser,
    likelihoods: tuple[Steps, Steps] | None = None,
    is_final: Callable[[Floats], bool] = lambda means: False,
) -> Outcome:
    """The outcome of AMP from no knowledge of the teacher. Its weights are the posterior means.

    ``likelihoods`` are those of the labels +1 and -1, by default the channel's. ``is_final`` knows
    the means at which the variance goes to 0, where the messages have no finite limit.
    """
    channel = setting.problem.channel
    for damping in _DAMPINGS:
        most = math.ceil(_STEPS * setting.effort / math.sqrt(damping))
        means, variance, is_settled = _pass_messages(
            instance, likelihoods or label_steps(channel), denoise, is_final, damping, most
        )
        if is_settled:
            break
    outcome = mean_outcome(means, variance, instance, channel, "exact")
    return outcome if is_settled else replace(outcome, status="unmixed", note=_UNSETTLED)


def cost(setting: Setting) -> Cost:
    steps = setting.problem.channel.steps
    terms = 130 if steps is None else len(steps.steps)
    step = 1e-4 + setting.examples * (1.2e-9 * setting.dimension + 4e-8 * terms)
    return Cost(100 * step, 20 + 1e-4 * setting.examples)


def _pass_messages(
    instance: Instance,
    likelihoods: tuple[Steps, Steps],
    denoise: Denoiser,
    is_final: Callable[[Floats], bool],
    damping: float,
    most: int,
) -> tuple[Floats, float, bool]:
    """The weights' posterior means m, their variance V, and whether they settled in ``most`` steps.

    Generalized AMP (Barbier, Krzakala, Macris, Miolane and Zdeborova 2019), for patterns X with
    independent entries and large N. Z is the label's likelihood at a normal field of the teacher.

        omega = X m/sqrt(N) - V g      g = d ln Z(y | omega, V)/d omega
        A = -sum(dg/d omega)/N         B = X^T g/sqrt(N) + A m         m, V = denoise(B, A)
    """
    patterns, labels = instance.patterns, instance.labels
    examples, dimension = patterns.shape
    root, classes = math.sqrt(dimension), (labels > 0, labels < 0)
    m, lagged, g, A = np.zeros(dimension), np.zeros(dimension), np.zeros(examples), 0.0
    V, variance, chances = 1.0, 1.0, np.empty((3, examples))
    for step in range(most):
        share = damping if step else 1.0
        V += share * (max(variance, _LEAST_VARIANCE) - V)
        omega = patterns @ m / root - V * g
        for steps, rows in zip(likelihoods, classes, strict=True):
            chances[:, rows] = smoothed(steps, omega[rows], V)
        new_g, bend = chances[1:] / (np.maximum(chances[0], 0) + LEAST_LIKELIHOOD)
        g += share * (new_g - g)
        A += share * (float(np.sum(new_g**2 - bend)) / dimension - A)
        # The reaction to be taken out of g is that of the same damped history of m.
        lagged += share * (m - lagged)
        (m, variance), before = denoise(g @ patterns / root + A * lagged, A), m
        change = math.sqrt(np.mean((m - before) ** 2) + np.mean((m - lagged) ** 2))
        if change <= _TOLERANCE * damping * math.sqrt(np.mean(m * m)):
            return m, variance, True
        if is_final(m):
            return m.round(), 0.0, True
    return m, variance, False


def mean_outcome(
    mean: Floats, variance: float, instance: Instance, channel: LabelChannel, method: Method
) -> Outcome:
    """The outcome of answering the likelier label, given the field of the posterior's mean."""
    if channel.flip_rate is not None and mean.any():
        return perceptron_outcome(mean, instance, method)
    figures = mean_rule_errors(mean, variance, instance.teacher, channel, instance.source.fresh)
    leads = _lead(channel, instance.patterns @ mean / math.sqrt(mean.size), variance)
    figures["train_error"] = vote_train_error(leads, instance)
    return outcome_of(figures, method, weights=mean)


def mean_rule_errors(
    mean: Floats, variance: float, teacher: Floats, channel: LabelChannel, fresh: int
) -> Figures:
    """Its errors and overlap. It reads one direction of the input, so fresh examples need two."""
    angle = float(angles_between(mean, teacher)) if mean.any() else math.pi / 2
    length = math.sqrt(mean @ mean / mean.size)
    plane = TeacherSource(np.array([math.cos(angle), math.sin(angle)]), channel, fresh=fresh)
    figures = plane.count(lambda inputs: _lead(channel, length * inputs[:, 0], variance))
    return figures | {"overlap": math.cos(angle) if mean.any() else 0.0}


def _lead(channel: LabelChannel, omega: Floats, variance: float) -> Floats:
    """How far the chance of +1 exceeds 1/2. A tie is 0."""
    plus = smoothed(label_steps(channel)[0], omega, max(variance, _LEAST_VARIANCE))[0]
    return np.asarray(np.round(plus - 0.5, 14))


def smoothed(steps: Steps, omega: Floats, variance: float | Floats) -> Floats:
    """The mean of the steps at a normal field, and its two derivatives in the mean omega."""
    rows = np.zeros((3, *omega.shape))
    rows[0] = steps.base
    for height, place, width in steps.steps:
        spread = np.sqrt(variance + width**2)
        x = (omega - place) / spread
        slope = height * np.exp(-x * x / 2) / (spread * math.sqrt(2 * math.pi))
        rows += height * ndtr(x), slope, -x / spread * slope
    return rows


@functools.lru_cache(maxsize=8)
def label_steps(channel: LabelChannel) -> tuple[Steps, Steps]:
    """The chances of the labels +1 and -1, as steps in the teacher's field."""
    plus = channel.steps or staircase(channel, channel.discontinuities)
    return plus, Steps(1 - plus.base, tuple(s._replace(height=-s.height) for s in plus.steps))


def staircase(function: Callable[[Floats], Floats], jumps: Sequence[float]) -> Steps:
    """Any chance as smooth steps, with the height, mean and spread of each stretch of its rise."""
    marks = np.array(jumps)
    grid = np.unique([*np.linspace(-REACH, REACH, 1 << 14), *(marks - 1e-9), *(marks + 1e-9)])
    values = function(grid)
    rises, places = np.diff(values), (grid[1:] + grid[:-1]) / 2
    # A stretch is short, rises little and does not turn. A jump is a stretch of its own.
    is_large = np.abs(rises) > 1 / 32
    cells = [np.floor(32 * values[1:]), np.floor(4 * places), np.sign(rises), is_large]
    starts = 1 + np.flatnonzero(np.diff(cells).any(axis=0) | is_large[1:])
    steps = []
    for rise, place in zip(np.split(rises, starts), np.split(places, starts), strict=True):
        if abs(height := float(rise.sum())) > 1e-12:
            mean = float(rise @ place) / height
            steps.append(Step(height, mean, math.sqrt(rise @ (place - mean) ** 2 / height)))
    return Steps(float(values[0]), tuple(steps))
