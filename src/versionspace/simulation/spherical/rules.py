"""The learning rules of the spherical perceptron, each solved on one instance.

Weights are in the convention of `Penalized`: a margin is label * pattern . weights / sqrt(N).
Where the student has an intercept, it comes last, and is not penalised.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy.linalg import lstsq, qr
from scipy.special import expit, logit

from versionspace.model.students import Penalized
from versionspace.numerics.arrays import Floats
from versionspace.numerics.nonnegative import nonnegative_fit
from versionspace.simulation.measure import perceptron_outcome, signed_patterns
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import ClusterSource
from versionspace.simulation.spherical.convex import minimise_kinked, minimise_smooth
from versionspace.simulation.spherical.loss_slopes import HINGE, tabulate
from versionspace.simulation.spherical.widest_margin import NO_MARGIN, widest_margin

# An intercept is a weight on an input so large that it adds under 1e-6 to the squared norm.
_FREE_INPUT = 1e3
_COLLAPSED = 1e-7  # fields this small beside the intercept are the rounding of zero weights
_REACHES = (5e2, 1e6, 1e13)  # of the margins at which a user's loss is tabulated
_VANISHING = 1e-7  # the method of multipliers needs some penalty; this one stands for 0
_WEAK = 1e-4  # a smaller penalty lets rounding move the weights where no pattern holds them

_EMPTY = Outcome("empty", "exact")
_NO_DIRECTION = Outcome(
    "failed",
    "exact",
    note="The loss is least at zero weights, which have no direction. That happens if it has its "
    "minimum or a kink at margin 0, or if a few binary examples cancel.",
)
_NO_MINIMUM = Outcome(
    "empty",
    "exact",
    extras={"separable": 1.0},
    note="On separable examples this loss has no single minimum without a penalty. Give a "
    "`penalty` above 0, or use max-margin.",
)
_PARTLY_SEPARABLE = Outcome(
    "empty",
    "exact",
    note="In some trials a plane separates part of the examples and contains the others. This loss "
    "then has no single minimum without a penalty. Give a `penalty` above 0.",
)
_UNDECIDED = Outcome("failed", "exact", note="The widest margin could not be certified.")


def hebb(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The plain sum, unscaled, so that a zero field on binary patterns is exactly zero."""
    return perceptron_outcome(instance.labels @ instance.patterns, instance, "exact")


def pseudoinverse(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Least squares on the labels, and of several fits the shortest."""
    patterns, targets = instance.patterns, instance.labels * math.sqrt(setting.dimension)
    if has_intercept := setting.has_intercept:
        patterns, targets = patterns - patterns.mean(axis=0), targets - targets.mean()
    elif not _has_direction(instance):
        return _NO_DIRECTION
    weights = lstsq(patterns, targets, cond=_rank_cutoff(patterns))[0]
    extras = {"margin": _unit_margin(weights)}
    if has_intercept:
        rest = instance.labels * math.sqrt(setting.dimension) - instance.patterns @ weights
        weights = np.append(weights, rest.mean())
    return perceptron_outcome(weights, instance, "exact", extras=extras)


def max_margin(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The margin is the least label * field / |weights|: Gardner's kappa."""
    signed, size = signed_patterns(instance), setting.dimension
    extras = {} if setting.is_teacher_consistent else {"separable": 1.0}
    if has_intercept := setting.has_intercept:
        if not np.ptp(instance.labels):
            return constant_answer(instance, extras)
        signed = np.column_stack([signed, _FREE_INPUT * instance.labels])
    found = widest_margin(signed)
    if found.ceiling < NO_MARGIN:
        return _EMPTY
    if not found.margin >= found.ceiling * (1 - 1e-7) - 1e-13:
        return _UNDECIDED
    weights, margin = found.weights, found.margin
    if has_intercept:
        margin *= float(np.linalg.norm(weights) / np.linalg.norm(weights[:size]))
        weights = np.append(weights[:size], _FREE_INPUT * weights[size])
    return perceptron_outcome(weights, instance, "exact", extras=extras | {"margin": margin})


def penalized(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The minimum of the loss plus the penalty. At penalty 0, of several minima the shortest."""
    student, root = cast(Penalized, setting.student), math.sqrt(setting.dimension)
    penalty, has_intercept = float(student.penalty), setting.has_intercept
    if has_intercept and not np.ptp(instance.labels):
        return constant_answer(instance, {"penalty": penalty})
    if not (has_intercept or _has_direction(instance)):
        return _NO_DIRECTION
    if not penalty and (fit := _unpenalized(setting, instance, rng)):
        return fit.having(penalty=0.0) if fit.status == "ok" else fit
    rows: Floats = signed_patterns(instance) / root
    basis = None
    if setting.examples < setting.dimension or penalty < _WEAK:  # the minimum lies in their span
        basis = _span(instance.patterns - has_intercept * instance.patterns.mean(axis=0))
        rows = rows @ basis
    size = rows.shape[1]
    if has_intercept:
        rows = np.column_stack([rows, instance.labels])
    found = _minimise(rows, penalty, student.loss, has_intercept)
    if found is None:
        note = "The minimum of the penalised loss was not reached. Try a larger `penalty`."
        return Outcome("failed", "exact", note=note)
    if not found.any():
        return _NO_DIRECTION
    weights, intercept = found[:size] if basis is None else basis @ found[:size], found[size:]
    largest_field = np.abs(rows[:, :size] @ found[:size]).max()
    if largest_field < _COLLAPSED * np.abs(intercept).sum() / max(penalty, 1):
        weights = np.zeros_like(weights)
    extras = {"penalty": penalty, "margin": _unit_margin(weights)}
    weights = np.append(weights, root * intercept)
    return perceptron_outcome(weights, instance, "exact", extras=extras)


def _unpenalized(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome | None:
    """The outcome at penalty 0, or None where the loss has one minimum for the usual solver."""
    loss = cast(Penalized, setting.student).loss
    if loss == "ridge":
        return pseudoinverse(setting, instance, rng)
    if callable(loss) and tabulate(loss, _REACHES[0]).slopes[-1] > 0:  # no margin grows for free
        return None
    widest = max_margin(setting, instance, rng)
    if widest.status != "empty":
        if loss == "hinge" or widest.status == "failed":
            return replace(widest, extras={"margin": widest.extras.get("margin", math.nan)})
        return _NO_MINIMUM
    signed = signed_patterns(instance, setting.has_intercept)
    return _PARTLY_SEPARABLE if loss != "hinge" and _is_partly_separable(signed) else None


def _is_partly_separable(signed: Floats) -> bool:
    """Whether some weights raise a margin and lower none, as repeated or binary patterns allow.

    By Stiemke's lemma none do just if the rows cancel in a sum that gives each a positive share.
    """
    shares = 1 + nonnegative_fit(signed.T, -signed.sum(axis=0))
    return bool(np.linalg.norm(shares @ signed) > NO_MARGIN * shares.sum())


def cluster_bayes(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The posterior of the centre is normal, given its typical size along each eigenvector."""
    source = cast(ClusterSource, instance.source)
    covariance = source.covariance
    prior, noise = covariance.signal**2, covariance.scales**2
    prior *= np.sum(covariance.white_patterns(source.centre) ** 2) / np.sum(prior / noise)
    mean = covariance.along_axes(instance.labels @ instance.patterns / setting.examples)
    weights = covariance.from_axes(mean * prior / (noise * (prior + noise / setting.examples)))
    if setting.has_intercept:
        weights = np.append(weights, logit(source.positive) / 2)
    note = "On clusters the Bayes student knows the covariance, the classes' shares and midpoint."
    return perceptron_outcome(weights, instance, "exact", note=note)


def constant_answer(instance: Instance, extras: Mapping[str, float]) -> Outcome:
    """With one class in the examples, the intercept alone fits them, and answers that class."""
    weights = np.append(np.zeros(instance.teacher.size), instance.labels[0])
    return perceptron_outcome(weights, instance, "exact", extras=extras)


def _unit_margin(weights: Floats) -> float:
    """The distance from the plane at which a loss's argument is 1."""
    length = float(np.linalg.norm(weights))
    return math.sqrt(len(weights)) / length if length else math.inf


def _span(patterns: Floats) -> Floats:
    """Orthonormal columns that span the patterns."""
    basis, triangle, _ = qr(patterns.T, mode="economic", pivoting=True)
    sizes = np.abs(np.diag(triangle))
    return np.asarray(basis[:, sizes > _rank_cutoff(patterns) * sizes[0]], dtype=float)


def _rank_cutoff(patterns: Floats) -> float:
    """Binary patterns can be exactly dependent: rounding must not pass for a direction."""
    return float(100 * max(patterns.shape) * np.finfo(float).eps)


def _has_direction(instance: Instance) -> bool:
    """A few binary examples can cancel exactly, and then every rule gives zero weights."""
    return bool((instance.labels @ instance.patterns).any())


def _minimise(
    rows: Floats, penalty: float, loss: str | Callable[[Any], Any], has_intercept: bool = False
) -> Floats | None:
    if callable(loss):
        return _minimise_own(rows, penalty or _VANISHING, loss, has_intercept)
    if loss == "hinge":
        return minimise_kinked(rows, penalty or _VANISHING, HINGE, has_intercept=has_intercept)
    derivatives = _ridge if loss == "ridge" else _logistic
    return minimise_smooth(rows, penalty, derivatives, has_intercept=has_intercept)


def _ridge(margins: Floats) -> tuple[Floats, Floats]:
    return margins - 1, np.ones_like(margins)


def _logistic(margins: Floats) -> tuple[Floats, Floats]:
    miss = expit(-margins)
    return -miss, miss * expit(margins)


def _minimise_own(
    rows: Floats, penalty: float, loss: Callable[[Any], Any], has_intercept: bool
) -> Floats | None:
    """The table of slopes is widened until it covers every margin of the minimum."""
    for reach in _REACHES:
        slopes = tabulate(loss, reach)
        weights = minimise_kinked(rows, penalty, slopes, has_intercept=has_intercept)
        if weights is None:
            return None
        margins = rows @ weights
        if slopes.margins[0] <= margins.min() and margins.max() <= slopes.margins[-1]:
            return weights
    return None


def cost(setting: Setting) -> Cost:
    """In units of one factorisation, fitted to timings for N from 20 to 1000."""
    cells = setting.examples * setting.dimension
    factorisation = 1e-4 + 4e-9 * cells + 4e-11 * cells * min(setting.examples, setting.dimension)
    name = setting.student.kind.name
    if name == "hebb":
        return Cost(1e-4, 0.0)
    factorisations = {"pseudoinverse": 8, "ridge": 3, "logistic": 15, "hinge": 100}
    own_loss = 0.03 if name == "penalized" else 0.0
    return Cost(own_loss + factorisations.get(name, 60) * factorisation, 48e-6 * cells)
