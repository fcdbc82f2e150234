"""The rules with an L1 penalty, solved exactly on one instance, so that zero weights are zero."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from scipy import optimize, special

from versionspace.model.students import L1Penalized
from versionspace.numerics.arrays import Flags, Floats
from versionspace.numerics.nonnegative import nonnegative_fit
from versionspace.simulation.measure import (
    GUESSING,
    outcome_of,
    perceptron_outcome,
    signed_patterns,
)
from versionspace.simulation.records import Cost, Instance, Outcome, Setting
from versionspace.simulation.sources import Figures
from versionspace.simulation.spherical.rules import constant_answer

# At these margins: the losses, minus their slopes, and their curvatures.
SmoothLoss = Callable[[Floats], tuple[Floats, Floats, Floats]]

_MOST_STEPS = 200
_TOLERANCE = 1e-7  # by this share of the penalty may a gradient miss it
_FEWEST_CANDIDATES = 30

_UNREACHED = Outcome("failed", "exact", note="The minimum was not reached. Try a larger `penalty`.")
_NO_WEIGHTS = (
    "In some trials the penalty leaves no weight. The student then tosses a coin, or its intercept "
    "answers the larger class."
)


def l1_penalized(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The minimum of the sum of the losses plus penalty times the sum of |w|."""
    student, root = cast(L1Penalized, setting.student), math.sqrt(setting.dimension)
    penalty, has_intercept = float(student.penalty), setting.has_intercept
    if has_intercept and not np.ptp(instance.labels):
        return constant_answer(instance, {"penalty": penalty})
    rows = signed_patterns(instance) / root
    free = instance.labels[:, None] if has_intercept else np.empty((len(rows), 0))
    if student.loss == "hinge":
        found = _hinge(rows, free, penalty)
    else:
        found = _smooth(rows, free, penalty, _logistic if student.loss == "logistic" else _squared)
    if found is None:
        return _UNREACHED
    weights, intercept = found
    extras = {"penalty": penalty, "nonzero_share": float(np.mean(weights != 0))}
    extras |= support_rates(weights != 0, instance.teacher)
    weights, note = np.append(weights, root * intercept), None if weights.any() else _NO_WEIGHTS
    if weights.any():
        return perceptron_outcome(weights, instance, "exact", extras=extras, note=note)
    return outcome_of(GUESSING | {"train_error": 0.5} | extras, "exact", weights=weights, note=note)


def support_rates(is_chosen: Flags, teacher: Floats) -> Figures:
    """The shares chosen of the teacher's nonzero weights, and of its zero ones if it has any."""
    groups = {"true_positive_rate": teacher != 0, "false_positive_rate": teacher == 0}
    return {name: float(is_chosen[each].mean()) for name, each in groups.items() if each.any()}


def cost(setting: Setting) -> Cost:
    cells = setting.examples * setting.dimension
    pivots = min(setting.examples, setting.dimension)
    return Cost(5e-3 + cells * (5e-7 + 1e-8 * pivots), 20 + 3e-4 * cells)


def _hinge(rows: Floats, free: Floats, penalty: float) -> tuple[Floats, Floats] | None:
    """The dual linear program, in forces per unit of penalty. The weights are its multipliers."""
    found = optimize.linprog(
        -np.ones(len(rows)),
        np.vstack([rows.T, -rows.T]),
        np.ones(2 * rows.shape[1]),
        free.T,
        np.zeros(free.shape[1]),
        bounds=(0, 1 / penalty),
        options={"presolve": False},
    )
    if not found.success:
        return None
    up, down = -found.ineqlin.marginals.reshape(2, -1)
    return np.where(np.abs(up - down) > 1e-10, up - down, 0.0), -found.eqlin.marginals


def _smooth(
    rows: Floats, free: Floats, penalty: float, loss: SmoothLoss
) -> tuple[Floats, Floats] | None:
    """Newton's method, each step a lasso on the weights in use and the likeliest newcomers."""
    weights, intercept = np.zeros(rows.shape[1]), np.zeros(free.shape[1])

    def objective(weights: Floats, intercept: Floats) -> float:
        losses = loss(rows @ weights + free @ intercept)[0]
        return float(losses.sum() + penalty * np.abs(weights).sum())

    for _ in range(_MOST_STEPS):
        margins = rows @ weights + free @ intercept
        _, force, curvature = loss(margins)
        pull, is_used = force @ rows, weights != 0
        excess = np.where(
            is_used, np.abs(pull - penalty * np.sign(weights)), np.abs(pull) - penalty
        )
        allowed = _TOLERANCE * penalty + 1e-11 * np.abs(force).sum()
        if np.append(excess, np.abs(force @ free)).max() < allowed:
            return weights, intercept
        newcomers = np.argsort(np.where(is_used, np.inf, -excess))
        newcomers = newcomers[: max(_FEWEST_CANDIDATES, is_used.sum())]
        is_used[newcomers[excess[newcomers] > 0]] = True

        scale = np.sqrt(np.maximum(curvature, 1e-3 * np.abs(force) + 1e-100))
        design, unpenalised = scale[:, None] * rows[:, is_used], scale[:, None] * free
        target, inverse = scale * margins + force / scale, np.linalg.pinv(unpenalised)
        goal = np.zeros_like(weights)
        centred = [each - unpenalised @ (inverse @ each) for each in (design, target)]
        goal[is_used] = _lasso(centred[0], centred[1], penalty)
        step, shift = goal - weights, inverse @ (target - design @ goal[is_used]) - intercept
        ceiling, share = objective(weights, intercept) * (1 + 1e-12), 1.0
        while (
            objective(weights + share * step, intercept + share * shift) > ceiling and share > 1e-6
        ):
            share /= 2
        weights, intercept = weights + share * step, intercept + share * shift
    return None


def _lasso(design: Floats, target: Floats, penalty: float) -> Floats:
    """The w with the least |design w - target|^2/2 + penalty sum |w|.

    Its residual is the point of a polytope that is nearest to the target. One non-negative fit
    finds that (Lawson and Hanson's least distance programming).
    """
    if not design.size:
        return np.zeros(design.shape[1])
    triangle = np.asarray(np.linalg.qr(np.column_stack([design, target]), mode="r"))
    triangle = triangle[: design.shape[1]]
    wide, long = np.linalg.norm(design, axis=0).max(), np.linalg.norm(triangle[:, -1])
    signed = np.hstack([triangle[:, :-1], -triangle[:, :-1]]) / wide
    gains = triangle[:, -1] @ signed / long - penalty / (wide * long)
    shares = nonnegative_fit(np.vstack([signed, gains]), np.append(np.zeros(len(signed)), 1.0))
    up, down = shares.reshape(2, -1) / (1 - gains @ shares)
    return np.asarray((up - down) * long / wide)


def _squared(margins: Floats) -> tuple[Floats, Floats, Floats]:
    return (1 - margins) ** 2 / 2, 1 - margins, np.ones_like(margins)


def _logistic(margins: Floats) -> tuple[Floats, Floats, Floats]:
    miss = special.expit(-margins)
    return np.logaddexp(0, -margins), miss, miss * special.expit(margins)
