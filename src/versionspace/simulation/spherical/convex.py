"""Minimising sum_i loss(row_i . w) + penalty |w|^2 / 2 until the conditions of optimality hold.

Each solver returns None, never its last guess, if they do not. With ``has_intercept`` the last
weight is not penalised.
"""

from collections.abc import Callable

import numpy as np
import scipy
from scipy.linalg import cho_factor, cho_solve

from versionspace.numerics.arrays import Floats
from versionspace.simulation.spherical.loss_slopes import Slopes

Derivatives = Callable[[Floats], tuple[Floats, Floats]]  # margins -> slopes, curvatures

_STEP_TOLERANCE = 1e-10
_MARGIN_TOLERANCE = 1e-9
_FORCE_TOLERANCE = 1e-6
_DUST = 1e-9  # margins this small are the rounding of zero weights
_MOST_STEPS = 300
_MOST_ROUNDS = 60


def minimise_smooth(
    rows: Floats,
    penalty: float,
    derivatives: Derivatives,
    start: Floats | None = None,
    shift: Floats | float = 0.0,
    *,
    has_intercept: bool = False,
) -> Floats | None:
    """Newton's method for a loss with a continuous slope, taken at the margins plus ``shift``.

    The line search reads slopes only. The objective itself stops changing, in double
    precision, long before the weights do when the penalty is weak.
    """
    weights = np.zeros(rows.shape[1]) if start is None else start
    penalties, lengths = _penalties(rows, penalty, has_intercept), np.linalg.norm(rows, axis=1)
    for _ in range(_MOST_STEPS):
        margins = rows @ weights + shift
        slopes, curvatures = derivatives(margins)
        gradient = rows.T @ slopes + penalties * weights
        tolerance = _STEP_TOLERANCE * np.linalg.norm(weights)
        # The penalty's curvature alone puts the minimum within |gradient| / penalty.
        allowed = (min(penalty, 1.0) if has_intercept else penalty) * tolerance
        if np.linalg.norm(gradient) <= allowed + _rounding(lengths, slopes, curvatures * margins):
            return weights
        curved = curvatures > 0
        scaled = rows[curved] * np.sqrt(curvatures[curved, None])
        hessian = scaled.T @ scaled
        least = max(1e-9 * min(penalty, 1.0), 1e-15 * np.trace(hessian))
        hessian[np.diag_indices_from(hessian)] += np.maximum(penalties, least)
        step = -cho_solve(cho_factor(hessian, overwrite_a=True), gradient)
        pull = (float(penalties * weights @ step), float(penalties * step @ step))
        length = _step_length(derivatives, margins, rows @ step, pull)
        previous, weights = weights, weights + length * step
        # A short step that the line search cuts has met a new curvature, and proves nothing.
        if np.linalg.norm(step) <= tolerance and (length == 1 or (weights == previous).all()):
            return np.asarray(weights)
    return None


def _penalties(rows: Floats, penalty: float, has_intercept: bool) -> Floats:
    return np.append(np.full(rows.shape[1] - 1, penalty), 0.0 if has_intercept else penalty)


def _rounding(lengths: Floats, slopes: Floats, swings: Floats | float = 0.0) -> float:
    """The noise in the gradient, where the pulls of rows with these lengths cancel.

    ``swings`` are the curvatures times the margins, whose own rounding moves the slopes.
    """
    sizes = lengths * np.hypot(slopes, swings)
    return 10 * float(np.finfo(float).eps * np.linalg.norm(sizes))


def _step_length(
    derivatives: Derivatives, margins: Floats, change: Floats, pull: tuple[float, float]
) -> float:
    def slope(length: float) -> float:
        losses = derivatives(margins + length * change)[0] @ change
        return float(losses + pull[0] + length * pull[1])

    first, last = slope(0.0), slope(1.0)
    if first >= 0 or last <= 1e-3 * -first:
        return 1.0
    return float(scipy.optimize.brentq(slope, 0.0, 1.0, xtol=1e-30, rtol=1e-6, disp=False))


def minimise_kinked(
    rows: Floats, penalty: float, loss: Slopes, *, has_intercept: bool = False
) -> Floats | None:
    """The method of multipliers: Newton's method on a softened loss that stiffens each round.

    Every round ends with slopes s for which penalty w = -rows' s, and s_i is a slope of the
    true loss at a margin (s_i - previous s_i) / stiffness away from row_i . w. Once that
    distance vanishes, these are the conditions of optimality.
    """
    weights: Floats | None = None
    slopes = np.zeros(len(rows))
    stiffness = min(penalty, 1.0)
    penalties = _penalties(rows, penalty, has_intercept)
    for _ in range(_MOST_ROUNDS):
        softened, shift = loss.softened(stiffness), slopes / stiffness
        weights = minimise_smooth(
            rows, penalty, softened, weights, shift, has_intercept=has_intercept
        )
        if weights is None:
            return None
        margins = rows @ weights
        previous, slopes = slopes, softened(margins + shift)[0]
        distance = np.abs(slopes - previous).max() / stiffness
        scale = np.abs(margins).max()
        if max(scale, distance) <= _DUST:
            return np.zeros_like(weights)
        if distance <= _MARGIN_TOLERANCE * scale:
            force = np.linalg.norm(rows.T @ slopes + penalties * weights)
            # A slope on a kink is stiffness times a difference of margins, and rounds as that.
            rounding = 30 * np.finfo(float).eps * stiffness * scale * np.sqrt(len(weights))
            rounding += _rounding(np.linalg.norm(rows, axis=1), slopes)
            if force <= _FORCE_TOLERANCE * penalty * np.linalg.norm(weights) + rounding:
                return weights
        else:
            stiffness = min(4 * stiffness, max(1e12 * penalty, 1e3))
    return None
