"""The replica-symmetric equations of the rules, for any channel and patterns, many points at once.

The channel side (``examples``) gives M, P and K. With L = penalty V and G = o/(L + K o), the
spectral side (``spectrum``) closes the equations:

    1 = <G>,      m = M [G],      s^2 = P <G^2> + M^2 ([G^2] - [G]^2),

where clusters lack the last term. The squared norm per weight is W = P <G^2/o> + M^2 [G^2/o]. These
are the equations of Loureiro et al. 2021 for a teacher, and of Mignacco et al. 2020 for clusters.
The problem is convex, or for gibbs log-concave, so they have one solution.

The first equation loses digits where few examples hold a long student. The virial theorem,
L W = alpha E d (h + d), then takes its place, and always does for max-margin. For gibbs, whose
penalty is 1, it reads W = K.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from versionspace.model.problem import Problem
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.batches import falling_roots, newton
from versionspace.theory.spherical.clusters import ClusterExamples
from versionspace.theory.spherical.examples import Columns, Examples, TeacherExamples
from versionspace.theory.spherical.losses import HardMargin, Loss, Response, Wall
from versionspace.theory.spherical.spectrum import Spectra

_AT_ONCE = 50  # points whose nodes fit the processor's cache
_PILOTS_APART = 6
_TOLERANCE = 1e-7  # the size of the last Newton step, which leaves about its square
_SLACK = 1e-3  # forces this weak hold the norm too loosely for 1 = <G> to fix it
_EASY = (0.05, 1.0)  # an alpha and a penalty at which every start works


class Linear(NamedTuple):
    """A student in closed form."""

    m: Floats
    s: Floats
    b: Floats
    W: Floats
    L: Floats


class Saddles(NamedTuple):
    """One row a point. NaN marks a point that did not converge."""

    x: Floats  # arsinh(m/s), ln s, ln L, and b less its origin
    drift: Floats  # their derivatives by ln penalty
    W: Floats


class Batch:
    """The two sides of some problems, which all have clusters or all have one channel."""

    def __init__(
        self, problems: Sequence[Problem], has_intercept: bool = False, margin: float = 0.0
    ) -> None:
        self.problems, self.has_intercept = problems, has_intercept
        self.rows = np.arange(len(problems))
        self.spectra = Spectra([each.patterns for each in problems])
        self.has_teacher = self.spectra.has_teacher
        self.examples: Examples = (
            TeacherExamples(problems[0].channel, has_intercept, margin)
            if self.has_teacher
            else ClusterExamples(problems, has_intercept, margin)
        )

    def fields(self, x: Floats, rows: Indices) -> tuple[Floats, Floats, Floats]:
        """m, s and the intercept, from the unknowns."""
        s = np.exp(x[:, 1])
        m = s * np.sinh(x[:, 0])
        return m, s, self.examples.origin(m, rows) + x[:, 3]

    def of_each(self, value_of: Callable[[Problem], float]) -> Floats:
        """A value for each problem. A curve's points share one problem, which is asked once."""
        distinct = {id(each): each for each in self.problems}
        values = {key: value_of(each) for key, each in distinct.items()}
        return np.array([values[id(each)] for each in self.problems])

    def columns(
        self,
        rows: Indices,
        m: Floats,
        s: Floats,
        b: Floats,
        depth: Floats,
        support: Floats | None = None,
    ) -> Columns:
        """Those of `Examples.errors`, and the intercept. A lost point gets NaN.

        Only ``depth`` and ``support`` are in units of s.
        """
        is_lost = np.isnan(m)
        fields = np.where(is_lost, 0, [m / s, b / s, depth, 0 * m if support is None else support])
        columns = self.examples.errors(fields[0], fields[1], fields[2], fields[3], rows)
        if support is None:
            del columns["support_share"]
        if self.has_intercept or not self.has_teacher:
            columns["intercept"] = b + 0.0
        return {name: np.where(is_lost, np.nan, column) for name, column in columns.items()}

    def hebb(self, alpha: Floats) -> Linear:
        """d = 1, so that K = 0 and G = o. It has no intercept."""
        one = np.ones_like(alpha)
        sums, _ = self.spectra.sums(one, 0 * one, self.rows)
        M = alpha * self.examples.moments(self.rows)[0]
        s = np.sqrt(alpha * sums.noise + M * M * sums.skew)
        return Linear(M * sums.signal, s, 0 * one, np.nan * one, one)

    def ridge(self, alpha: Floats, penalty: Floats, rows: Indices) -> Linear:
        """d = j (1 - h) with j = V/(1 + V), so that K = alpha j, and only L needs a search."""

        def misfit(log_L: Floats, at: Indices) -> tuple[Floats, Floats]:
            L = np.exp(log_L)
            j = L / (L + penalty[at])
            o, a, _ = self.spectra.rows(rows[at])
            scale = 1 / (L[:, None] + (alpha[at] * j)[:, None] * o)
            growth = L[:, None] + (alpha[at] * j * (1 - j))[:, None] * o  # of L + K o, with ln L
            G = (a * o * scale).sum(axis=1)
            return np.log(G), -(a * o * scale**2 * growth).sum(axis=1) / G

        excess = penalty + alpha - 1  # the start is exact for isotropic patterns
        wide = np.abs(excess) + np.sqrt(excess**2 + 4 * penalty)
        start = np.where(excess > 0, 2 * penalty / wide, wide / 2)
        L = np.exp(falling_roots(misfit, np.log(start), 2.0, 1e-9))
        return self._least_squares(alpha, L, L / (L + penalty), penalty / (L + penalty), rows)

    def pseudoinverse(self, alpha: Floats) -> Linear:
        """Ridge without penalty: j = 1 while it can fit every label, and L = 0 beyond."""
        rank = self.spectra.rank
        fitting = np.flatnonzero(alpha < rank)

        def misfit(log_L: Floats, at: Indices) -> tuple[Floats, Floats]:
            """<G> = 1, in the form <L/(L + K o)> = <1> - K, which keeps its digits at the peak."""
            rows = fitting[at]
            o, a, _ = self.spectra.rows(rows)
            free = 1 / (1 + (alpha[rows] * np.exp(-log_L))[:, None] * o)
            total = (a * free).sum(axis=1)
            return np.log((rank - alpha)[rows] / total), (a * free**2).sum(axis=1) / total - 1

        L = np.zeros_like(alpha)
        L[fitting] = np.exp(falling_roots(misfit, np.log((rank - alpha)[fitting]), 2.0, 1e-11))
        slack = np.maximum(alpha - rank, 0) / alpha
        with np.errstate(divide="ignore"):  # at the peak, s is infinite
            return self._least_squares(alpha, L, np.minimum(rank / alpha, 1), slack, self.rows)

    def _least_squares(
        self, alpha: Floats, L: Floats, j: Floats, slack: Floats, rows: Indices
    ) -> Linear:
        """``slack`` is 1 - j."""
        K, (B, y, k) = alpha * j, self.examples.moments(rows)
        sums, _ = self.spectra.sums(L, K, rows)
        # A teacher's M has no part in m, since the spectral side counts m^2 out of s^2.
        recoil = 0.0 if self.has_teacher else 1 - k * k
        M = K * (B - y * k) / (1 + K * recoil * sums.signal)
        m = M * sums.signal
        b = y - m * k
        residue = 1 - 2 * B * m + m * m - b * b
        room = slack + j * L * sums.norm_noise  # 1 - K j <G^2>, which would cancel at the peak
        variance = (K * j * residue * sums.noise + M * M * sums.skew) / room
        W = K * j * (residue + variance) * sums.norm_noise + M * M * sums.norm_signal
        return Linear(m, np.sqrt(variance), b, W, L)


class ConvexProblem:
    """``ends`` is the alpha at which each problem's solution ends, if it does."""

    def __init__(self, response: Response, batch: Batch, ends: Floats | None = None) -> None:
        self.response, self.batch = response, batch
        self.ends = np.full(len(batch.rows), np.inf) if ends is None else ends

    def solve(
        self,
        alpha: Floats,
        penalty: Floats,
        rows: Indices,
        start: Floats | None = None,
        tolerance: float = _TOLERANCE,
    ) -> Saddles:
        """Newton's method from the start; failing that, from ridge; and then by continuation."""
        if start is None and len(rows) > 4 * _PILOTS_APART:
            start = self._between_pilots(alpha, penalty, rows)
        if start is None:
            found, retries = self._from_ridge(alpha, penalty, rows, tolerance), [self._walk]
        else:
            found = self._newton(start, alpha, penalty, rows, tolerance, most_steps=12)
            retries = [self._from_ridge, self._walk]
        for retry in retries:
            if (lost := np.isnan(found.W) & np.isfinite(penalty)).any():
                again = retry(alpha[lost], penalty[lost], rows[lost])
                for whole, part in zip(found, again, strict=True):
                    whole[lost] = part
        return found

    def equations(self, x: Floats, alpha: Floats, penalty: Floats, rows: Indices) -> Floats:
        """The residuals at x, as an array of shape (points, 5, 6).

        x has the shape (points, 4), as in `Saddles`, and the other arguments (points,).
        The result's middle axis holds the equations of m, of s, of L and of b, and then ln W. Its
        last axis is a jet: the value, the derivatives by the four columns of x, and that by
        ln penalty at a fixed V. Inside, each quantity is such a jet, of shape (6, points).
        """
        s, L = np.exp(x[:, 1:3]).T
        is_hard, is_wall = isinstance(self.response, HardMargin), isinstance(self.response, Wall)
        virial = is_hard or (self.batch.has_teacher and not is_wall and L.min() < _SLACK)
        averages = np.array(
            self.batch.examples.averages(self.response, x, L / penalty, rows, virial=virial)
        )
        # (averages, 5, points) becomes (averages, 6, points): at a fixed V they ignore the penalty.
        jets = np.concatenate([averages, np.zeros_like(averages[:, :1])], axis=1)
        M, P, K, _, outward, inward = alpha * jets
        sums, slopes = self.batch.spectra.sums(L, K[0], rows)
        # An unknown's jet is its value over a unit vector. L = penalty V also follows the penalty.
        mu, log_s, log_L = (np.vstack([x[:, i], np.eye(5)[:, i, None] + 0 * s]) for i in range(3))
        log_L[-1] = 1
        # The sums depend on L and K through one combination, whose derivatives are (5, points).
        eta = sums.G * (K - K[0] * log_L)[1:]
        _, signal, noise, skew, norm_noise, norm_signal = (
            np.vstack([value, slope * eta]) for value, slope in zip(sums, slopes, strict=True)
        )
        square = _times(M, M)
        log_W = _log(_times(P, norm_noise) + _times(square, norm_signal))
        m = _times(M, signal)
        angle = np.vstack([np.arcsinh(m[0] / s), (m - m[0] * log_s)[1:] / np.hypot(m[0], s)])
        closure = np.vstack([np.log(sums.G), slopes.G * eta - log_L[1:]])
        if is_wall:
            closure = log_W - _log(K)
        elif virial:
            spring = L * np.exp(log_W[0]) * np.vstack([np.ones_like(s), (log_W + log_L)[1:]])
            is_slack = (L < _SLACK) & (outward[0] + inward[0] < _SLACK * (s * s + m[0] ** 2))
            closure = np.where(is_hard | is_slack, _log(outward) - _log(spring + inward), closure)
        across = _log(_times(P, noise) + _times(square, skew)) / 2 - log_s
        return np.array([angle - mu, across, closure, jets[3], log_W]).transpose(2, 0, 1)

    def intercept_spread(self, x: Floats, alpha: Floats, penalty: Floats, rows: Indices) -> Floats:
        """sqrt(N) times the standard deviation of a fitted intercept, over s.

        The random force on the intercept has the variance N P, and its stiffness is N K.
        """
        found = np.full(len(x), np.nan)
        if (ok := np.isfinite(x).all(axis=1)).any():
            s, L = np.exp(x[ok, 1:3]).T
            with np.errstate(all="ignore"):
                _, P, K, *_ = self.batch.examples.averages(
                    self.response, x[ok], L / penalty[ok], rows[ok], virial=False
                )
            found[ok] = np.sqrt(P[0] / alpha[ok]) / (np.maximum(K[0], 1e-100) * s)
        return found

    def _newton(
        self,
        start: Floats,
        alpha: Floats,
        penalty: Floats,
        rows: Indices,
        tolerance: float = _TOLERANCE,
        most_steps: int = 40,
    ) -> Saddles:
        last, jets = start.copy(), np.zeros((len(rows), 5, 6))

        def equations(x: Floats, at: Indices) -> tuple[Floats, Floats]:
            for first in range(0, len(at), _AT_ONCE):
                part, some = x[first : first + _AT_ONCE], at[first : first + _AT_ONCE]
                np.clip(part[:, :3], -80, 80, out=part[:, :3])
                jets[some] = self.equations(part, alpha[some], penalty[some], rows[some])
            last[at] = x
            return jets[at, :4, 0], jets[at, :4, 1:5]

        x, inverse = newton(equations, start, scaled=3, tolerance=tolerance, most_steps=most_steps)
        log_W = jets[:, 4, 0] + np.einsum("pi,pi->p", jets[:, 4, 1:5], x - last)
        drift = -np.einsum("pij,pj->pi", inverse, jets[:, :4, 5])
        drift[:, 2] += 1  # from ln V to ln L
        return Saddles(x, drift, np.exp(log_W))

    def _start(self, alpha: Floats, penalty: Floats, rows: Indices) -> Floats:
        """Ridge with the same force at 0, which has the peak at alpha = 1 already."""
        force = self.response.force_at_zero if isinstance(self.response, Loss) else 1.0
        m, s, b, W, L = self.batch.ridge(alpha, penalty / force, rows)
        scale = np.ones_like(alpha)
        # On a learnable teacher a consistent student's angle falls as 1/alpha, ridge's as its root.
        is_learnable = np.isinf(self.ends[rows]) & self.batch.has_teacher
        narrowing = np.sqrt(1 + is_learnable * alpha / 3.5)
        if isinstance(self.response, Wall):
            scale = np.sqrt(alpha / (1 + alpha) / W)
            s, L = s / narrowing, L * (1 - alpha / self.ends[rows]) / narrowing**2
        elif isinstance(self.response, HardMargin):
            scale = 2 / (1 - alpha / self.ends[rows]) * narrowing**2
            s, L = s / narrowing, L / scale
        b = b * scale - self.batch.examples.origin(m * scale, rows)
        if isinstance(self.response, HardMargin):
            b = np.where(is_learnable, b / narrowing**2, b)
        return np.transpose([np.arcsinh(m / s), np.log(s * scale), np.log(L), b])

    def _from_ridge(
        self, alpha: Floats, penalty: Floats, rows: Indices, tolerance: float = _TOLERANCE
    ) -> Saddles:
        return self._newton(self._start(alpha, penalty, rows), alpha, penalty, rows, tolerance)

    def _between_pilots(self, alpha: Floats, penalty: Floats, rows: Indices) -> Floats | None:
        """Ridge, plus what it lacks at a few points that are solved roughly, interpolated."""
        places, start = np.arange(len(rows)), self._start(alpha, penalty, rows)
        pilots = np.union1d(places[::_PILOTS_APART], places[-1])
        found = self._newton(start[pilots], alpha[pilots], penalty[pilots], rows[pilots], 0.03, 16)
        if not (known := np.isfinite(found.W)).any():
            return None
        lacks = (found.x - start[pilots])[known].T
        start += np.transpose([np.interp(places, pilots[known], each) for each in lacks])
        return start

    def _walk(self, alpha: Floats, penalty: Floats, rows: Indices) -> Saddles:
        """From an easy point, first in ln(alpha/(1 - alpha/end)) and then in ln penalty.

        At a small penalty the student changes abruptly with alpha, near the separability.
        """
        ends = self.ends[rows]
        goal = np.log([alpha / (1 - alpha / ends), penalty])
        o, a, t = self.batch.spectra.rows(rows)
        # Distant clusters and a few strong directions are learnt early, so they start earlier.
        haste = np.maximum(t.sum(axis=1), 1) * (a * o * o).sum(axis=1)
        easy = np.log([_EASY[0] / haste, _EASY[1] + 0 * alpha])

        def at(share: Floats, some: Indices) -> tuple[Floats, Floats, Indices]:
            left = np.clip([1 - 2 * share, 2 - 2 * share], 0, 1)
            load, weight = np.exp(goal[:, some] + left * (easy - goal)[:, some])
            return load / (1 + load / ends[some]), weight, rows[some]

        done, step, busy = np.zeros_like(alpha), np.full_like(alpha, 0.05), np.arange(len(rows))
        found = self._from_ridge(*at(done, busy))
        slope = np.zeros_like(found.x)
        for _ in range(200):
            busy = np.flatnonzero((done < 1) & (step > 1e-4) & np.isfinite(found.W))
            if not busy.size:
                break
            share = np.minimum(done + step, 1)[busy]
            stride = (share - done[busy])[:, None]
            trial = self._newton(
                found.x[busy] + stride * slope[busy], *at(share, busy), most_steps=12
            )
            moved = np.isfinite(trial.W)
            slope[busy[moved]] = ((trial.x - found.x[busy]) / stride)[moved]
            for whole, part in zip((*found, done), (*trial, share), strict=True):
                whole[busy[moved]] = part[moved]
            step[busy] *= np.where(moved, 1.5, 0.3)
        for whole in found:
            whole[done < 1] = np.nan
        return found


def _times(first: Floats, second: Floats) -> Floats:
    """The product of two values, each followed by its derivatives."""
    product = first[0] * second + first * second[0]
    product[0] /= 2
    return np.asarray(product)


def _log(jet: Floats) -> Floats:
    return np.vstack([np.log(jet[0]), jet[1:] / jet[0]])
