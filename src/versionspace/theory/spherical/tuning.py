"""The penalty with the least error: as N grows, and at the N of a simulation.

Each point is a problem of its own, and `convex_saddle` gives the error's exact derivative by the
penalty. So every point is scanned, and each dip is refined to a root of that derivative.
"""

import math
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from versionspace.model.students import Penalized
from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.numerics.roots import NotConverged, bracketed_roots
from versionspace.theory.records import Request
from versionspace.theory.spherical.convex_saddle import Batch, ConvexProblem
from versionspace.theory.spherical.fitted_loss import losses_of
from versionspace.theory.spherical.losses import NAMED_LOSSES, Loss
from versionspace.theory.spherical.rules import batch_of
from versionspace.theory.spherical.separability import hinge_collapse

USUAL_SPAN = (1e-6, 1e6)
_GRID = 10.0 ** np.arange(-17, 7)  # on a learnable teacher the best penalty falls as 1/alpha^2
_WORTH_A_CHANGE = 0.002  # of the error, for a simulation to depart from the theory's penalty

_TIE = 1e-12  # errors this close, relatively, count as equal
_CLEAR = 1e-9  # a difference that rounding does not explain, even at alpha 1e6
_SCAN, _ENDS, _FINE = 1e-2, 1e-5, 1e-6  # the last Newton step, which leaves about its square

# A penalty that was tried: a measure of its error with the derivative, and the saddle point.
_TRIAL = np.dtype(
    [("log", float), ("value", float), ("slope", float), ("x", float, 4), ("drift", float, 4)]
)
Trials = NDArray[Any]


def best_penalty(
    problem: ConvexProblem, loss: Loss, alpha: Floats, rows: Indices
) -> tuple[Floats, Floats]:
    """The penalty with the least error as N grows, and its saddle point.

    It is NaN where a point did not converge, and infinite where the penalty changes nothing. Where
    the error falls on into penalties that are too small to resolve, it is the least usual one.
    """
    search, penalty = _PenaltyScan(problem, loss, alpha, rows), np.full(len(alpha), np.nan)
    values, slopes = search.scan["value"], search.scan["slope"]
    is_usual, x = search.grid >= USUAL_SPAN[0], np.full((len(alpha), 4), np.nan)
    is_flat = (np.abs(slopes[:, is_usual]) <= _TIE).all(axis=1)
    is_flat &= np.ptp(values[:, is_usual], axis=1) <= _TIE
    points = np.flatnonzero(np.isfinite(values[:, is_usual]).all(axis=1) & ~is_flat)
    is_narrow = np.isin(search.grid, _narrow_dips(loss)) & np.isfinite(values[points])
    at, place = np.nonzero(_dips(values[points], slopes[points]) | is_narrow)
    if (at := points[at]).size:
        found, bottoms = search.refined(at, place)
        ranked = np.argsort(-bottoms["value"], kind="stable")  # each point's least is written last
        penalty[at[ranked]], x[at[ranked]] = found[ranked], bottoms["x"][ranked]
        penalty[at[np.isnan(bottoms["value"])]] = np.nan
    return np.where(is_flat, np.inf, np.minimum(penalty, USUAL_SPAN[1])), x


def least_penalty(alpha: Floats | float) -> Floats:
    """The penalty that stands for a best one of 0: a smaller one changes little but the norm."""
    return np.asarray(USUAL_SPAN[0] / np.maximum(alpha, 1) ** 2)


def penalty_to_simulate(request: Request, alpha: float, dimension: int) -> float:
    """The best penalty for ``dimension`` weights and alpha examples per weight, or else NaN.

    It is that of large N, unless the noise in a fitted intercept would swamp the small weights
    of a large penalty. No trial's own test error is looked at: that would flatter the rule.
    """
    loss = losses_of(cast(Penalized, request.student))[0]
    batch = batch_of([request], loss.support or 0.0)
    try:
        problem = ConvexProblem(loss, batch, collapse_of(batch, loss))
        if alpha >= problem.ends[0]:
            return 1.0
        best = float(best_penalty(problem, loss, np.array([alpha]), batch.rows)[0][0])
    except NotConverged:
        return math.nan
    if not math.isfinite(best):
        return best if math.isnan(best) else 1.0
    best = max(best, float(least_penalty(alpha)))
    if not batch.has_intercept:
        return best
    penalties = best * np.geomspace(1, 1e-8, 33)
    penalties = penalties[penalties >= min(best, USUAL_SPAN[0])]
    alphas, rows = np.full_like(penalties, alpha), batch.rows.repeat(len(penalties))
    x = problem.solve(alphas, penalties, rows).x
    errors = np.nan_to_num(error_at_size(problem, x, alphas, penalties, rows, dimension), nan=1)
    return float(penalties[errors.argmin()]) if errors.min() < errors[0] - _WORTH_A_CHANGE else best


def error_at_size(
    problem: ConvexProblem,
    x: Floats,
    alpha: Floats,
    penalty: Floats,
    rows: Indices,
    dimension: Floats | float,
) -> Floats:
    """The mean error of the saddle points x, once their intercept scatters as at a finite N."""
    m, s, b = problem.batch.fields(x, rows)
    s = s * np.hypot(1, problem.intercept_spread(x, alpha, penalty, rows) / np.sqrt(dimension))
    return problem.batch.columns(rows, m, s, b, 0 * s)["error"]


def collapse_of(batch: Batch, loss: Loss) -> Floats:
    """For each problem, the alpha from which the weights are 0 at every penalty."""
    if loss is NAMED_LOSSES["hinge"] and batch.has_intercept:
        return batch.of_each(hinge_collapse)
    return np.full(len(batch.rows), np.inf)


class _PenaltyScan:
    """A rough scan of each point's penalties, and the root of the derivative in its dips."""

    def __init__(self, problem: ConvexProblem, loss: Loss, alpha: Floats, rows: Indices) -> None:
        self.problem, self.loss, self.alpha, self.rows = problem, loss, alpha, rows
        narrow = _narrow_dips(loss)
        self.grid = np.union1d(_GRID, narrow[(narrow > _GRID[0]) & (narrow < _GRID[-1])])
        self.scan = self._scanned()

    def refined(self, at: Indices, place: Indices) -> tuple[Floats, Trials]:
        """The penalty and the trial at the bottom of each dip, given by its point and its stage."""
        rough = self.scan[at, place]
        near, far, place = self._brackets(at, place)
        latest = near.copy()

        def uphill(log: Floats, numbers: Floats) -> Floats:
            """The derivative, kept from vanishing on a plateau that lies above the start."""
            dip = numbers.astype(int)
            found: Trials = np.where(log == near["log"][dip], near[dip], far[dip])
            if (is_new := log != found["log"]).any():
                new = dip[is_new]
                found[is_new] = latest[new] = self._tried(log[is_new], at[new], latest[new], _FINE)
            rise = found["value"] - near["value"][dip]
            away = np.copysign(np.maximum(np.abs(found["slope"]), rise), log - near["log"][dip])
            return np.where(rise > _CLEAR, away, found["slope"])

        low, high = np.sort([near["log"], far["log"]], axis=0)
        roots = bracketed_roots(uphill, low, high, np.arange(len(at), dtype=float), tolerance=1e-7)
        is_inside = np.isfinite(roots) & (low < high)
        bottoms: Trials = np.where(is_inside | np.isnan(latest["value"]), latest, near)
        penalty = np.where(is_inside, np.exp(roots), self.grid[place])
        too_small = np.isnan(far["value"] + latest["value"]) & (penalty <= USUAL_SPAN[0])
        penalty[too_small], bottoms["x"][too_small] = USUAL_SPAN[0], np.nan
        bottoms["value"][too_small] = rough["value"][too_small]
        return penalty, bottoms

    def _scanned(self) -> Trials:
        """Down from the Hebb rule. Below the usual span a point goes on only while it may gain."""
        scan = np.full((len(self.alpha), len(self.grid)), np.nan, _TRIAL)
        busy, previous = np.arange(len(self.alpha)), None
        for stage in reversed(range(len(self.grid))):
            log = np.full(len(busy), np.log(self.grid[stage]))
            scan[busy, stage] = previous = self._tried(log, busy, previous, _SCAN)
            if self.grid[stage] <= USUAL_SPAN[0]:
                least = np.fmin.reduce(scan["value"][busy], axis=1)
                is_best = previous["value"] <= least + _TIE
                may_gain = previous["slope"] >= np.where(is_best, 0, _CLEAR)
                busy, previous = busy[may_gain], previous[may_gain]
            if not busy.size:
                break
        return scan

    def _brackets(self, at: Indices, place: Indices) -> tuple[Trials, Trials, Indices]:
        """Two neighbouring stages around each dip, and the place of the first."""
        logs, last = np.log(self.grid), len(self.grid) - 1
        near = self._tried(logs[place], at, self.scan[at, place], _ENDS)
        side, place = np.where(near["slope"] < 0, 1, -1), place.copy()
        far, busy = near.copy(), np.flatnonzero((place + side >= 0) & (place + side <= last))
        while busy.size:  # the scan is rough, so on a plateau the dip may lie further on
            beyond = (place + side).clip(0, last)
            rough = self.scan[at[busy], beyond[busy]]
            far[busy] = self._tried(logs[beyond[busy]], at[busy], rough, _ENDS)
            goes_on = (far["slope"] * side < 0) & (far["value"] < near["value"] + _CLEAR)
            busy = busy[(goes_on & (beyond != place))[busy]]
            near[busy], place[busy] = far[busy], beyond[busy]
        return near, far, place

    def _tried(self, log: Floats, at: Indices, near: Trials | None, tolerance: float) -> Trials:
        """The trials of these points at these penalties, started from trials ``near`` them."""
        start, rows = None, self.rows[at]  # no start is, for ridge, its closed form
        if near is not None and self.loss is not NAMED_LOSSES["ridge"]:
            start = near["x"] + near["drift"] * (log - near["log"])[:, None]
        found = np.empty(len(at), _TRIAL)
        x, drift, _ = self.problem.solve(self.alpha[at], np.exp(log), rows, start, tolerance)
        found["value"], gradient = self.problem.batch.examples.loss_of(x, rows)
        # Where L = 1 the student is exactly Hebb's, and any dip lies at a lower penalty.
        found["slope"] = np.where(np.abs(x[:, 2]) < 10 * _TIE, _TIE, (gradient * drift).sum(axis=1))
        found["log"], found["x"], found["drift"] = log, x, drift
        return found


def _dips(values: Floats, slopes: Floats) -> Flags:
    """The grid's best, and whatever else lies beside a minimum: a covariance can give several."""
    # Among ties, the derivative still shows where the minimum is: at its first rise.
    ties = values <= np.nanmin(values, axis=1, keepdims=True) + _TIE
    rising = ties & (slopes >= 0)
    last_tie = ties.shape[1] - 1 - ties[:, ::-1].argmax(axis=1)
    dips = np.zeros_like(ties)
    dips[range(len(dips)), np.where(rising.any(axis=1), rising.argmax(axis=1), last_tie)] = True

    falls, rises = slopes < -_CLEAR, slopes > _CLEAR
    is_least_tried = np.isnan(np.pad(values[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan))
    dips |= rises & is_least_tried
    dips[:, -1] |= falls[:, -1]
    turns_up = falls[:, :-1] & ~falls[:, 1:] & (rises[:, 1:] | (np.diff(values) > _CLEAR))
    dips[:, :-1] |= turns_up & ~dips[:, 1:]
    return np.asarray(dips)


def _narrow_dips(loss: Loss) -> Floats:
    """The penalties at which a lone example's field just reaches a kink.

    At small alpha the error has a dip there that is too narrow and shallow for the scan.
    """
    before, after = loss.sides[::2], loss.sides[1::2]
    kinks = loss.kinks & (loss.knots > 0)
    return np.asarray(np.append(before[kinks], after[kinks]) / np.tile(loss.knots[kinks], 2))
