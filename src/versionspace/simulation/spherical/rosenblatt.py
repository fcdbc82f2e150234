"""Rosenblatt's perceptron rule, run from zero over the examples in their order until it fits."""

import math

import numpy as np

from versionspace.simulation.measure import perceptron_outcome, signed_patterns
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.spherical import rules

_MOST_PRODUCTS = 2e10  # of a weight and an input, at effort 1: some seconds
_MOST_PASSES = 1e6

_UNFINISHED = Outcome(
    "failed",
    "exact",
    note="The perceptron rule had not fitted the examples when its passes ran out: their margin is "
    "very narrow. Raise `effort`, or try max-margin.",
)


def perceptron(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """An intercept is the weight of a constant input 1. Examples that no plane fits are empty."""
    from versionspace.simulation.spherical.kernels import rosenblatt  # loads Numba

    rows, extras = signed_patterns(instance, setting.has_intercept), {}
    if not setting.is_teacher_consistent:
        widest = rules.max_margin(setting, instance, rng)
        if widest.weights is None:
            return widest
        extras["separable"] = 1.0
    weights = np.zeros(rows.shape[1])
    passes = math.ceil(setting.effort * min(_MOST_PRODUCTS / rows.size, _MOST_PASSES))
    if not rosenblatt(weights, np.ascontiguousarray(rows), passes):
        return _UNFINISHED
    length = float(np.linalg.norm(weights[: setting.dimension]))
    extras["margin"] = float((rows @ weights).min()) / length if length else math.inf
    return perceptron_outcome(weights, instance, "exact", extras=extras)


def cost(setting: Setting) -> Cost:
    """The passes grow about as alpha^2."""
    cells = setting.examples * setting.dimension
    products = cells * (20 + 5 * (setting.examples / setting.dimension) ** 2)
    widest = 0.0 if setting.is_teacher_consistent else rules.cost(setting).seconds
    return Cost(widest + 2e-10 * min(products, setting.effort * _MOST_PRODUCTS), 48e-6 * cells)
