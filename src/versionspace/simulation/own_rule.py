"""Running a user's rule on one instance, and measuring what it returns."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.machines import MACHINES, Machine, Tree
from versionspace.model.routes import ANY_PROBLEM, Support
from versionspace.model.rules import Rule
from versionspace.numerics.arrays import Floats
from versionspace.simulation.measure import fields_of, perceptron_outcome, predictor_outcome
from versionspace.simulation.records import Instance, Outcome, Setting, TrialRoute
from versionspace.simulation.sources import FRESH_EXAMPLES
from versionspace.simulation.trees.measure import tree_outputs

_PROBES = 256
_SPREAD_INPUTS = 20  # a sum of this many signs is close to normal

_COUNTED = (
    f"Your rule's errors are counted on {FRESH_EXAMPLES:,} fresh examples, new in each trial, so "
    "its standard errors include the error of that count."
)


def own_rule(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The outcome of a user's function or estimator. Its own exceptions pass through."""
    rule, units = cast(Rule, setting.student), int(setting.machine.units)
    # The rule gets copies, since it may change them in place.
    examples = instance.patterns.copy(), instance.labels.copy()
    if rule.is_estimator:
        fitted = _fitted_estimator(rule, *examples, rng)
    else:
        teacher = instance.teacher.reshape(units, -1) if units > 1 else instance.teacher
        fitted = rule.call(*examples, {"rng": rng, "teacher": teacher.copy()})
    if not (hasattr(fitted, "predict") or callable(fitted)):
        return _weights_outcome(_checked_weights(rule, fitted, setting), setting, instance)
    predict = _checked_predictor(rule, getattr(fitted, "predict", fitted))
    if (linear := _linear_weights(fitted, predict, instance, rng)) is not None:
        return _weights_outcome(linear, setting, instance)
    return predictor_outcome(predict, instance, note=_COUNTED)


def _weights_outcome(weights: Floats, setting: Setting, instance: Instance) -> Outcome:
    """The weights' outcome: exact where the angle to the teacher decides it, else counted."""
    if not weights.any():
        note = f"The rule {setting.student.label} returned zero weights, which have no direction."
        return Outcome("failed", "exact", note=note)
    # Scaled by a power of two, huge and tiny weights keep their digits and can be squared.
    scale = np.frexp(np.abs(weights).max())[1]
    weights = np.ldexp(weights, -scale) if abs(scale) > 50 else weights
    is_tree, is_binary = setting.machine.units > 1, setting.problem.patterns.family == "binary"
    if not (is_tree or (is_binary and _rest_on_few(weights[: setting.dimension]))):
        return perceptron_outcome(weights, instance, "exact")

    def answers(patterns: Floats) -> Floats:
        if weights.ndim == 1:
            return fields_of(weights, patterns)
        return np.ravel(tree_outputs(setting.machine, weights[None], patterns))

    counted = predictor_outcome(answers, instance, note=_COUNTED)
    overlap = math.nan if is_tree else instance.source.measure(weights)["overlap"]
    return replace(counted, weights=weights.ravel(), overlap=overlap)


def _rest_on_few(weights: Floats) -> bool:
    """Whether their participation ratio is too small for a normal field on binary patterns."""
    fewest = min(_SPREAD_INPUTS, len(weights) / 6)  # normal weights have N/3
    return bool((weights @ weights) ** 2 < fewest * np.sum(weights**4))


def _fitted_estimator(
    rule: Rule, patterns: Floats, labels: Floats, rng: np.random.Generator
) -> Any:
    """A fresh copy, with every random_state that was left open set from the trial's stream."""
    estimator: Any = rule.fit
    if not hasattr(estimator, "get_params"):
        estimator = copy.deepcopy(estimator)
    else:
        from sklearn.base import clone

        if not np.ptp(labels):  # classifiers refuse a single class, which is all there is to learn
            return lambda fresh: np.full(len(fresh), labels[0])
        estimator = clone(estimator)
        seeds = {
            name: int(rng.integers(2**31))
            for name, value in sorted(estimator.get_params().items())
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        if changes := seeds | rule.parameters():
            estimator.set_params(**changes)
    estimator.fit(patterns, labels)
    return estimator


def _numbers(rule: Rule, value: object, what: str) -> Floats:
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"The rule {quoted(rule.label)} returned {quoted(value)} in place of {what}. Return "
            "an array of real weights, or a function from patterns to +1 or -1."
        )
    if not np.isfinite(array).all():
        raise InputError(
            f"The rule {quoted(rule.label)} returned {'NaN' if np.isnan(array).any() else 'inf'} "
            f"among its {what}. Return finite numbers: look for a division by zero, or too long "
            "a step."
        )
    return np.where(array, 1.0, -1.0) if array.dtype == bool else array.astype(float)


def _checked_weights(rule: Rule, value: object, setting: Setting) -> Floats:
    weights, size = _numbers(rule, value, "weights"), setting.dimension
    units = int(setting.machine.units)
    if units > 1 and weights.shape == (units, size // units):
        return weights
    if weights.size not in (size, size + 1) or weights.size not in weights.shape:
        tree = f"; an array of shape {(units, size // units)} for a tree" if units > 1 else ""
        raise InputError(
            f"The rule {quoted(rule.label)} returned an array of shape {weights.shape}. Return "
            f"{size} weights, one for each column of the patterns, and then an intercept if it "
            f"has one{tree}; or a function that predicts."
        )
    return weights.ravel()


def _checked_predictor(rule: Rule, predict: Callable[..., Any]) -> Callable[[Floats], Floats]:
    def checked(patterns: Floats) -> Floats:
        answers = _numbers(rule, predict(patterns.copy()), "predictions")
        if answers.shape not in ((len(patterns),), (len(patterns), 1)):
            raise InputError(
                f"The rule {quoted(rule.label)} predicted an array of shape {answers.shape} for "
                f"{len(patterns)} patterns. Return one number for each row."
            )
        is_chance = 0 <= answers.min() < 0.5 < answers.max() <= 1
        if is_chance and len(answers) >= 100 and not rule.is_estimator:
            raise InputError(
                f"The predictions of the rule {quoted(rule.label)} all lie from 0 to 1, but only "
                "their sign counts. Return +1 or -1, or subtract 1/2 from a probability."
            )
        return answers.ravel()

    return checked


def _linear_weights(
    fitted: Any, predict: Callable[[Floats], Floats], instance: Instance, rng: np.random.Generator
) -> Floats | None:
    """A linear model's coefficients and intercept, if they give its answers on trial patterns."""
    slopes, intercept = getattr(fitted, "coef_", None), getattr(fitted, "intercept_", 0.0)
    if not isinstance(slopes, np.ndarray) or slopes.size != instance.teacher.size:
        return None
    if np.size(intercept) != 1:
        return None
    weights = np.append(slopes, intercept).astype(float)
    probes = np.vstack([instance.patterns, instance.source.draw(_PROBES, rng)[0]])
    signs = np.sign(fields_of(weights, probes))
    return weights if weights.any() and (signs == np.sign(predict(probes))).all() else None


def _route(machine: type[Machine]) -> TrialRoute:
    """A machine's route. A tree takes no channel but flips, and only one machine has structure."""
    if machine.name == "spherical":
        supports = ANY_PROBLEM
    else:
        supports = Support("flips" if issubclass(machine, Tree) else "any")
    return TrialRoute(machine.name, "rule", own_rule, supports=supports, is_users=True)


ROUTES = tuple(map(_route, MACHINES.values()))
