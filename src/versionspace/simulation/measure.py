"""A perceptron's figures, computed from its weights and from nothing a kernel reported."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.simulation.records import Instance, Method, Outcome
from versionspace.simulation.sources import Figures

GUESSING: Figures = {"error": 0.5, "test_error": 0.5, "overlap": 0.0}  # as zero weights do


def signed_patterns(instance: Instance, has_intercept: bool = False) -> Floats:
    """Each pattern times its label: weights w get example i right if row i . w > 0.

    An intercept is the weight of a last input, which is always 1.
    """
    signed = instance.patterns * instance.labels[:, None]
    return np.column_stack([signed, instance.labels]) if has_intercept else signed


def fields_of(weights: Floats, patterns: Floats) -> Floats:
    """A perceptron's field on each pattern. An intercept is the last of the weights."""
    size = patterns.shape[1]
    return np.asarray(patterns @ weights[:size] + weights[size:].sum())


def train_error(answers: Floats, instance: Instance) -> float:
    """The share of the given labels that these answers miss by their sign. A zero is a miss."""
    return float(np.mean(~(instance.labels * answers > 0)))


def vote_train_error(leads: Floats, instance: Instance) -> float:
    """The same for a vote, in which a tie is the toss of a coin."""
    return float(np.mean(1 - np.sign(leads) * instance.labels)) / 2


def perceptron_outcome(
    weights: Floats,
    instance: Instance,
    method: Method,
    *,
    extras: Mapping[str, float] | None = None,
    note: str | None = None,
) -> Outcome:
    """The outcome of one student, whose weights are not rescaled. An intercept comes last.

    Weights that are zero or not finite have no direction, and give a failed outcome.
    """
    weights = np.asarray(weights, dtype=float)
    if not (np.isfinite(weights).all() and weights.any()):
        return Outcome("failed", method, note="The weights found are zero or not finite.")
    figures = instance.source.measure(weights)
    figures["train_error"] = train_error(fields_of(weights, instance.patterns), instance)
    return outcome_of({**figures, **(extras or {})}, method, weights=weights, note=note)


def predictor_outcome(
    predict: Callable[[Floats], Floats], instance: Instance, *, note: str | None = None
) -> Outcome:
    """The outcome of any student, from its answers on fresh examples. It has no overlap."""
    missed = train_error(predict(instance.patterns), instance)
    figures = instance.source.count(predict) | {"train_error": missed}
    return outcome_of(figures, "sampled", note=note)


def outcome_of(
    figures: Figures, method: Method, *, weights: Floats | None = None, note: str | None = None
) -> Outcome:
    """Figures for which an outcome has no field become its extras."""
    extras = dict(figures)
    error, test_error, train, overlap = (
        extras.pop(name, math.nan) for name in ("error", "test_error", "train_error", "overlap")
    )
    return Outcome("ok", method, error, train, overlap, extras, weights, None, note, test_error)
