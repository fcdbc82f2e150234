"""bayes and amp for a sparse teacher, for examples chosen by the teacher's own field, or both.

Each weight T is seen as Y = sqrt(r) T + z, which gives the overlap q(r). The examples give
r = alpha I(q), where I = E sum_y Z_y'^2/Z_y and Z_y is the chance to be kept with the label y
(Barbier et al. 2019). So alpha(r) is explicit. Its rising stretches are the branches: amp follows
the first that reaches alpha, and bayes the one with the largest entropy.
"""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from versionspace.model.problem import Problem
from versionspace.model.selections import Selection
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.roots import NotConverged, bracketed_roots, root
from versionspace.numerics.rows import row_panels, sign_changes, totals
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.pointwise import in_batches, noted
from versionspace.theory.records import Curve, Jump, Landmark, Point, Request
from versionspace.theory.spherical.bayes import Teacher
from versionspace.theory.spherical.examples import Columns
from versionspace.theory.spherical.kept_examples import Fields, Weight, weight_of
from versionspace.theory.spherical.rules import points_of
from versionspace.theory.spherical.selected_rules import with_caveat

_ORDER = 20
_CERTAIN = 1e-13  # a label this unlikely has lost its digits, and does not count
_HALF_LINE = np.array([0, 2.8, 5.7, 8.6, 11.5, 14.5])
_LOG_ODDS = np.array([-38, -27, -18, -11, -6, -2.5, 0, 2.5, 6, 11, 18, 27, 38])
# ln(r/density). Before the place `_FIRST_FOLD`, rounding could pass for a fold.
_TABLE = np.concatenate(
    [[-70, -45, -30, -22], np.arange(-16, -6), np.arange(-6, 12, 0.125), np.arange(12, 72, 2)]
)
_FIRST_FOLD = 4

_NO_PERCEPTRON = Note(
    "bayes and amp know the channel, so here they are no perceptrons. Their overlap is that of the "
    "posterior mean."
)
_KNOWS_SELECTION = Note(
    "bayes and amp know which fields of the teacher are kept, so being kept tells them something "
    "besides the label. The other students use the labels alone."
)


class SparsePrior:
    """A weight is 0, or with probability ``rho`` normal with the variance 1/rho.

    With b = r/(rho + r), the log odds that it is present are x = x0 + b Y^2/2.
    """

    def __init__(self, rho: float) -> None:
        self.rho = rho

    def overlap(self, r: Floats) -> tuple[Floats, Floats]:
        """q and 1 - q, each with its own digits."""
        rho, b = self.rho, r / (self.rho + r)
        if rho == 1:
            return b, 1 / (1 + r)
        absent, present = (
            totals(at, mass * z * z, special.expit(x), len(r)) for at, z, mass, x in self._nodes(r)
        )
        return np.minimum(b * present, 1), np.minimum((rho + b * (1 - rho) * absent) / (rho + r), 1)

    def entropy(self, r: Floats, rest: Floats) -> Floats:
        """The weights' part of the entropy: ln(1 - rho) + E ln(1 + exp x) - r q/2."""
        rho = self.rho
        found = (r * rest - rho * np.log1p(r / rho)) / 2 - special.entr(rho) - special.entr(1 - rho)
        parts = self._nodes(r) if rho < 1 else ()
        for sign, share, (at, _, mass, x) in zip((1, -1), (1 - rho, rho), parts, strict=False):
            found += share * totals(at, mass, np.logaddexp(0, sign * x), len(r))
        return np.asarray(found)

    def rates(self, r: Floats) -> Columns:
        """Of calling a weight present where that is more likely than not."""
        if self.rho == 1:
            return {}
        least = np.sqrt(2 * np.maximum(-self._least_odds(r), 0) * (1 + self.rho / r))
        return {
            "true_positive_rate": 2 * tail(least / np.sqrt(1 + r / self.rho)),
            "false_positive_rate": 2 * tail(least),
        }

    def _least_odds(self, r: Floats) -> Floats:
        return np.asarray(special.logit(self.rho) - np.log1p(r / self.rho) / 2)

    def _nodes(self, r: Floats) -> Iterator[tuple[Indices, Floats, Floats, Floats]]:
        """For an absent and then a present weight: rows, |Y| in its own units, mass, and x."""
        x0 = self._least_odds(r)
        for growth in (r / (self.rho + r) / 2, r / self.rho / 2):
            corners = np.sqrt(np.maximum(_LOG_ODDS - x0[:, None], 0) / growth[:, None])
            at, _, z, lengths = row_panels(np.tile(_HALF_LINE, (len(r), 1)), corners)
            yield at, z, 2 * lengths * density(z), x0[at] + growth[at] * z * z


class BranchChange(NamedTuple):
    """From this alpha on, the student is on that branch."""

    alpha: float
    branch: int


class Posterior:
    """The branches of one problem. Places on them are given as ln r."""

    def __init__(self, law: FieldLaw, rho: float, selection: Selection | None) -> None:
        self.prior, self.teacher, self.selection = SparsePrior(rho), Teacher(law.channel), selection
        self.keep = selection.keep if selection else 1.0
        # Each is a function of the label times the field. Where they are equal, one counts twice.
        plus, minus = law.plus, law.minus
        is_even = plus.rest is None and (plus.base, plus.steps) == (minus.base, minus.steps)
        self.labels = [weight_of(g, selection) for g in (plus, minus)[: 2 - is_even]]

    def information(self, q: Floats, rest: Floats) -> Floats:
        """I, and the examples' part of the entropy per example."""
        if not self.selection:
            Psi, D = self.teacher.information(q, rest)
            return np.array([Psi, -D])
        mean, found = Fields(np.sqrt(q), 0 * q, np.sqrt(rest), 0 * q), np.zeros((2, len(q)))
        for g in self.labels:
            at, _, t, lengths = row_panels(g.edges(mean), order=_ORDER)
            Z, slope, _ = g(t, at, mean) * self.keep
            for row, each in enumerate([slope**2 / np.maximum(Z, _CERTAIN), -special.entr(Z)]):
                found[row] += totals(at, lengths * density(t) / self.keep, each, len(q))
        found *= 2 / len(self.labels)
        found[0] = np.maximum(found[0], 1e-40)
        return found

    def log_alpha(self, log_r: Floats) -> Floats:
        return np.asarray(log_r - np.log(self.information(*self.prior.overlap(np.exp(log_r)))[0]))

    def entropy(self, log_r: Floats, alpha: Floats | float) -> Floats:
        q, rest = self.prior.overlap(r := np.exp(log_r))
        return np.asarray(self.prior.entropy(r, rest) + alpha * self.information(q, rest)[1])

    @cached_property
    def branches(self) -> list[Floats]:
        """For each rising stretch, a table of ln r and ln alpha that ends at its folds."""
        places = _TABLE + math.log(self.prior.rho)
        values = self.log_alpha(places)
        rises = np.diff(values) > -1e-7
        rises[:_FIRST_FOLD] = True
        turns = np.flatnonzero(rises[1:] != rises[:-1]) + 1
        for turn in turns[turns > _FIRST_FOLD]:
            sign = 1 if rises[turn] else -1
            fold = optimize.minimize_scalar(
                lambda x, sign=sign: sign * self.log_alpha(np.array([x]))[0],
                bounds=places[[turn - 1, turn + 1]],
                options={"xatol": 1e-6},
            )
            places[turn], values[turn] = fold.x, sign * fold.fun
        ends = [0, *turns.tolist(), len(places) - 1]
        stretches = [slice(first, last + 1) for first, last in pairwise(ends)][::2]
        return [np.array([places[each], np.maximum.accumulate(values[each])]) for each in stretches]

    def on_branch(self, branch: int, alpha: Floats) -> Floats:
        """ln r at these alphas, or the branch's end for those that it does not reach."""
        (places, values), goal = self.branches[branch], np.log(alpha)
        above = values.searchsorted(goal).clip(1, len(values) - 1)
        found = np.where(goal <= values[0], places[0], places[-1])
        inside = (values[0] < goal) & (goal < values[-1])
        found[inside] = bracketed_roots(
            lambda log_r, goal: self.log_alpha(log_r) - goal,
            places[above - 1][inside],
            places[above][inside],
            goal[inside],
            tolerance=1e-10,
        )
        if np.isnan(found).any():
            raise NotConverged("the overlap was not found")
        return np.asarray(found)

    @cached_property
    def spinodals(self) -> list[BranchChange]:
        """amp leaves a branch where it ends, for the next that goes further."""
        found, current = [], 0
        for later, (_, values) in enumerate(self.branches):
            if values[-1] > (end := self.branches[current][1, -1]):
                found.append(BranchChange(math.exp(end), current := later))
        return found

    @cached_property
    def transitions(self) -> list[BranchChange]:
        """bayes leaves a branch where a later one first has the larger entropy."""
        found, current = [], 0
        while current < len(self.branches) - 1:
            rivals = range(current + 1, len(self.branches))
            found.append(min(BranchChange(self._crossing(current, each), each) for each in rivals))
            current = found[-1].branch
        return found

    def _crossing(self, first: int, second: int) -> float:
        def gain(log_alpha: float) -> float:
            alpha = np.exp([log_alpha])
            log_r = np.concatenate([self.on_branch(each, alpha) for each in (first, second)])
            return float(np.diff(self.entropy(log_r, alpha))[0])

        low, high = self.branches[second][1, 0], min(self.branches[first][1, -1], 25.0)
        if low >= high or gain(high) < 0:
            return math.inf
        return math.exp(low if gain(low) > 0 else root(gain, low, high, 1e-10))

    def curve(self, alphas: Floats, switches: list[BranchChange]) -> Curve:
        path = np.array([0, *(each.branch for each in switches)])
        passed = np.array([each.alpha for each in switches])

        def points(alpha: Floats) -> list[Point]:
            branch, log_r = path[passed.searchsorted(alpha)], np.empty_like(alpha)
            for each in np.unique(branch):
                log_r[branch == each] = self.on_branch(each, alpha[branch == each])
            return self.points(log_r, alpha)

        jumps = []
        for alpha, sides in zip(passed.tolist(), pairwise(path), strict=True):
            if alpha < 1e6:
                log_r = np.concatenate([self.on_branch(each, np.array([alpha])) for each in sides])
                jumps.append(Jump(alpha, *self.points(log_r, np.full(2, alpha))))
        curve = Curve(in_batches(points, alphas), jumps)
        return with_caveat(curve) if self.selection else curve

    def points(self, log_r: Floats, alpha: Floats) -> list[Point]:
        q, rest = self.prior.overlap(np.exp(log_r))
        q = np.where(q > 1e-24, q, 0)  # the labels' signal is mere rounding
        error, test_error, train_error = self.teacher.errors(q, rest, 0 * q)
        columns = {"error": error, "test_error": test_error, "overlap": np.sqrt(q), "q": q}
        if self.selection:
            columns["kept_error"], train_error = self._kept_errors(q, rest)
            if not self.teacher.is_perceptron:  # the vote then does not follow from the mean
                train_error[:] = np.nan
        train_error = np.where(train_error < 1e-12, 0, train_error)  # a difference of two tails
        columns |= {"train_error": train_error, "gap": test_error - train_error}
        columns |= {"entropy": self.entropy(log_r, alpha)} | self.prior.rates(np.exp(log_r))
        vote = None if self.teacher.is_perceptron else _NO_PERCEPTRON
        knows = _KNOWS_SELECTION if self.selection else None
        return [noted(point, vote, knows) for point in points_of(columns)]

    def _kept_errors(self, q: Floats, rest: Floats) -> Floats:
        """The errors on fresh kept examples, and on those that have moved the mean field."""
        r, spread, found = np.sqrt(q), np.sqrt(rest), np.zeros((2, len(q)))
        mean = Fields(r, 0 * q, spread, 0 * q)
        for y, g in zip((1, -1), self.labels, strict=False):

            def votes(t: Floats, at: Indices, y: int = y, g: Weight = g) -> Floats:
                Z, slope, _ = g(t, at, mean) * self.keep
                shift = rest[at] * slope / np.maximum(Z, _CERTAIN)
                fields = r[at] * t + np.multiply.outer([0, 1], shift)
                lead = y * (2 * self.teacher.p.derivatives(y * fields, spread, at, 0)[0] - 1)
                return np.where((np.abs(lead) > 1e-15) & (Z > _CERTAIN), lead, 0)

            edges = np.hstack([g.edges(mean), y * self.teacher.p.edges(r, spread)])
            at, _, t, lengths = row_panels(edges, sign_changes(votes, edges), _ORDER)
            Z = g(t, at, mean)[0] * self.keep
            mass = lengths * density(t) * np.where(Z > 10 * _CERTAIN, Z, 0) / self.keep
            for row, vote in enumerate(np.sign(votes(t.mean(axis=0), at))):
                found[row] += np.bincount(at, mass.sum(axis=0) * (1 - vote) / 2, len(q))
        return found * 2 / len(self.labels)


def posterior_of(problem: Problem) -> Posterior:
    selection = problem.selection if problem.keeps_a_share else None
    return _posterior(law_of(problem.channel), problem.teacher.nonzero_share, selection)


_posterior = lru_cache(maxsize=16)(Posterior)


def bayes(request: Request, alphas: Floats) -> Curve:
    posterior = posterior_of(request.problem)
    return posterior.curve(alphas, posterior.transitions)


def amp(request: Request, alphas: Floats) -> Curve:
    posterior = posterior_of(request.problem)
    return posterior.curve(alphas, posterior.spinodals)


def hard_phase(request: Request) -> list[Landmark]:
    """Where bayes has jumped and amp has not. There is no row if the curve has no jump."""
    posterior = posterior_of(request.problem)
    if not posterior.transitions:
        return []
    start, end = posterior.transitions[0].alpha, posterior.spinodals[-1].alpha
    rows = {
        "hard-phase-start": (start, "alpha at which bayes jumps, and amp is left behind"),
        "hard-phase-end": (end if end < 1e6 else math.inf, "alpha at which amp catches up"),
    }
    return [Landmark(name, at, "RS", words, is_alpha=True) for name, (at, words) in rows.items()]
