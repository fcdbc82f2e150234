"""The penalty with the least error, on chosen examples or for an L1 rule.

Unlike `tuning` it has no derivatives, and a solution costs more. So only a few of a curve's alphas
are scanned, and their neighbours start from the dips that those show.
"""

import math
from typing import cast

import numpy as np
from scipy.optimize import elementwise

from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.numerics.continuation import FINE, ROUGH, Roots
from versionspace.theory.spherical.isotropic_saddle import IsotropicProblem
from versionspace.theory.spherical.kept_examples import KeptExamples
from versionspace.theory.spherical.losses import Loss

_NEARLY_BEST = 1.05  # a dip of the scan that errs more than this times the least is not refined
_SPACING = 0.5  # in ln alpha, between two scans
_CLOSE = 1e-6  # the last step of a search, which leaves about a hundredth of itself
_LEVEL = 1e-6  # a rough scan cannot tell errors apart that differ by less than this share
_TIE = 1e-8  # errors that differ by less than this share count as equal


def best_penalty(
    problem: IsotropicProblem, alpha: Floats, usual: Floats, least: Floats, edge: float
) -> tuple[Floats, Floats]:
    """The penalties with the least error, and their roots. NaN marks a point that was lost.

    Alphas rise. Each has a falling row of ``usual`` penalties, which is continued to its ``least``.
    From the ``edge`` on, the loss no longer fits every example.
    """
    logs = _grid(cast(Loss, problem.response), usual, least)
    search = _SelectedPenaltyScan(problem, np.log(alpha), logs)
    scanned, scan_of = _scanned_rows(alpha, edge)
    dips, found_by, places = search.scan(scanned)
    search.descend(dips, scanned[found_by], places)  # so that the many have less far to go

    # A row tries the dips of its own scan, and any other kind that the scan on its other side has.
    other_scan = scan_of + np.sign(np.arange(len(alpha)) - scanned[scan_of])
    is_own, is_other = scan_of[:, None] == found_by, other_scan[:, None] == found_by
    is_other &= (alpha < edge)[:, None] == (alpha[scanned[found_by]] < edge)
    kinds = np.minimum(places, usual.shape[1])  # dips below the usual penalties count as one
    is_known = is_own @ (np.abs(kinds[:, None] - kinds) <= 2)
    rows, which = np.nonzero(is_own | (is_other & ~is_known))

    dips, places = dips.take(which), places[which]
    best = search.refine(dips, rows, places, search.descend(dips, rows, places))
    errors = search.errors(dips, rows, best, FINE)
    ranked = np.argsort(-errors)  # so that a row's least is written last
    penalty, x = np.full_like(alpha, np.nan), np.full((len(alpha), dips.x.shape[1]), np.nan)
    penalty[rows[ranked]], x[rows[ranked]] = np.exp(best[ranked]), dips.found[ranked]
    return penalty, x


def _scanned_rows(alpha: Floats, edge: float) -> tuple[Indices, Indices]:
    """The middle row of each stretch of alphas, short near the edge, and each row's stretch."""
    way = np.log(alpha)
    if math.isfinite(edge):
        way = np.log(alpha / edge) + 0.13 * np.arcsinh(1e3 * np.log(alpha / edge))
    _, firsts, stretches = np.unique(way // _SPACING, return_index=True, return_inverse=True)
    return (firsts + np.append(firsts[1:], len(alpha))) // 2, stretches


def _grid(loss: Loss, usual: Floats, least: Floats) -> Floats:
    """The logarithms of each alpha's penalties. A row that reaches its least early repeats it."""
    # A loss with a kink has a second, narrow dip, where it is about to fit all the examples.
    step = 0.75 if loss.kinks.any() else 1.5
    logs, floor = np.log(usual), np.log(np.minimum(least, usual[:, -1] / 10))[:, None]
    falls = step * np.arange(1, math.ceil((logs[:, -1:] - floor).max() / step) + 1)
    return np.hstack([logs, np.maximum(logs[:, -1:] - falls, floor)])


class _SelectedPenaltyScan:
    """Penalties are given as logarithms, or as places in a row of ``logs``."""

    def __init__(self, problem: IsotropicProblem, log_alpha: Floats, logs: Floats) -> None:
        self.problem, self.log_alpha, self.logs = problem, log_alpha, logs
        examples = problem.examples
        self.tests = KeptExamples(examples.law.clean, has_intercept=examples.has_intercept)

    def errors(
        self, roots: Roots, rows: Indices, logs: Floats, tolerance: float = _CLOSE
    ) -> Floats:
        """Move the roots to these penalties. One that is lost gets an infinite error."""
        x = roots.move(np.transpose([self.log_alpha[rows], logs]), tolerance)
        found = self.tests.share_below(self.problem.student(np.nan_to_num(x))[0])
        return np.where(np.isnan(x[:, 0]), np.inf, found)

    def scan(self, rows: Indices) -> tuple[Roots, Indices, Indices]:
        """The two deepest dips of each row: their roots, their row's number, and their place."""
        logs, at = self.logs[rows], np.tile(np.arange(len(rows)), 2)
        count, last, errors = logs.shape[1], logs.argmin(axis=1), np.full_like(logs, np.inf)
        middle = int(np.abs(logs[0] - self.problem.easy_parameters[1]).argmin())
        start = self.problem.solve(*np.exp([self.log_alpha[rows], logs[:, middle]]))
        passed = start.take(np.arange(len(rows)).repeat(count))
        # Each row is walked both ways at once.
        roots, sides = start.take(at), np.repeat([-1, 1], len(rows))
        places = middle + (sides > 0)
        while at.size:
            errors[at, places] = self.errors(roots, rows[at], logs[at, places], ROUGH)
            passed.put(at * count + places, roots)
            places += sides
            busy = np.flatnonzero((places >= 0) & (places <= last[at]))
            roots, at, sides, places = roots.take(busy), at[busy], sides[busy], places[busy]
        at, places = np.nonzero([_deepest_dips(row) for row in errors])
        return passed.take(at * count + places), at, places

    def descend(self, dips: Roots, rows: Indices, places: Indices) -> Floats:
        """Move each dip along its row while the error falls. Return the errors that were met."""
        logs = self.logs[rows]
        errors, last = np.full(logs.shape, np.nan), logs.argmin(axis=1)  # the least is repeated
        np.minimum(places, last, out=places)
        errors[range(len(rows)), places] = self.errors(dips, rows, self.logs[rows, places])
        for side in (1, -1):
            busy = np.arange(len(rows))
            while True:
                goal = (places[busy] + side).clip(0, last[busy])
                is_new = np.isnan(errors[busy, goal])
                if not is_new.any():
                    break
                busy, goal, tried = busy[is_new], goal[is_new], dips.take(busy[is_new])
                errors[busy, goal] = self.errors(tried, rows[busy], logs[busy, goal])
                lower = np.flatnonzero(errors[busy, goal] < errors[busy, goal - side] * (1 - _TIE))
                dips.put(busy := busy[lower], tried.take(lower))
                places[busy] = goal[lower]
        return errors

    def refine(self, dips: Roots, rows: Indices, places: Indices, errors: Floats) -> Floats:
        """The best penalty of each dip. One on a plateau, or at an end of its row, stays there."""
        logs = self.logs[rows]

        def error(tried: Floats, numbers: Floats) -> Floats:
            at = numbers.astype(int)
            known = logs[at] == tried[:, None]
            if known.any(axis=1).all():
                return np.asarray(errors[at, known.argmax(axis=1)])
            found = self.errors(some := dips.take(at), rows[at], tried)
            dips.put(at, some)
            return found

        best = logs[range(len(rows)), places]
        if (inside := np.flatnonzero((best < logs[:, 0]) & (best > logs[:, -1]))).size:
            low, middle, high = (logs[inside, places[inside] + side] for side in (1, 0, -1))
            with np.errstate(all="ignore"):
                found = elementwise.find_minimum(
                    error,
                    (low, middle, high),
                    args=(inside.astype(float),),
                    tolerances={"xatol": 1e-4, "frtol": _TIE},
                )
            best[inside] = np.where(found.success, found.x, middle)
        return np.asarray(best)


def _deepest_dips(errors: Floats) -> Flags:
    """A scan's two least minima. A plateau counts at its start, and a terrace not at all."""
    tilted = errors * (1 + _LEVEL * np.arange(len(errors)))
    beside = np.pad(tilted, 1, constant_values=np.inf)
    is_dip = tilted <= np.minimum(beside[:-2], beside[2:])
    is_dip &= tilted <= _NEARLY_BEST * tilted.min()
    best = tilted.argmin()
    for place in np.flatnonzero(is_dip[:best]):
        is_dip[place] = errors[place:best].max() > errors[place] * (1 + _LEVEL)
    return np.asarray(is_dip & (np.where(is_dip, tilted, np.inf).argsort().argsort() < 2))
