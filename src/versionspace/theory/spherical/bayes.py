"""The optimal prediction, which knows the channel and the covariance.

Given the examples, the teacher's field on a new one is normal with a mean omega = sqrt(q) t and the
variance 1 - q, so its label is +1 with the probability Z = E p(omega + sqrt(1 - q) z). Let tau be
the signal per direction, t/a in the notation of ``spectrum``, and v = [1]. Then

    q = [r tau/(1 + r tau)],      r = alpha Psi(q),      Psi = E Z'^2/(Z (1 - Z)).

These make the entropy S = (r (v - q) - <ln(1 + r tau)>)/2 - alpha D stationary, where D is the mean
binary entropy of Z (Barbier et al. 2019; for clean labels, eq 3 of Opper 1994 at K = 1). Of several
solutions, that with the largest S holds. The prediction is the likelier label under Z.

Where that is the sign of omega, bayes is the perceptron at the posterior's mean, and both errors
are that perceptron's. Elsewhere both are those of the posterior's vote.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import optimize, special
from scipy.interpolate import CubicSpline

from versionspace.model.channels import REACH, LabelChannel
from versionspace.model.patterns import Patterns
from versionspace.model.problem import Problem
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.numerics.batches import falling_roots
from versionspace.numerics.gaussian import density
from versionspace.numerics.roots import NotConverged
from versionspace.numerics.rows import Smoothed, row_panels, sign_changes
from versionspace.numerics.smoothing import Smoothable
from versionspace.theory.field_law import law_of
from versionspace.theory.pointwise import noted
from versionspace.theory.records import Curve, Jump, Point, Request
from versionspace.theory.spherical.clusters import ClusterExamples
from versionspace.theory.spherical.rules import Jobs, has_intercept, in_groups, points_of
from versionspace.theory.spherical.spectrum import Spectra

_ORDER = 20
_CERTAIN = 1e-13  # a label this unlikely has lost its digits, and does not count
_LOGITS = np.concatenate(
    [np.arange(-80, -20, 6), np.arange(-20, -6), np.arange(-6, 32, 0.4), np.arange(32, 41, 2)]
)
_LOG_R = np.arange(-30, 36, 0.05)

_VOTE = Note(
    "bayes knows the channel, so here it is no plane but the vote of its posterior, and can beat "
    "the landmark error-floor. Its overlap is that of the posterior mean.",
    "detail",
)
_FEATURES = Note(
    "On random features bayes is the optimum of the equivalent Gaussian model: a floor for the "
    "rules, but not for a learner that inverts the features."
)
_MIDPOINT = Note(
    "On clusters bayes knows the classes' shares and their midpoint, which rules must learn.",
    "detail",
)


def bayes(jobs: Jobs) -> list[Curve]:
    teachers: dict[str, Teacher] = {}

    def teacher_of(problem: Problem) -> Teacher:
        if (key := problem.channel.record()) not in teachers:
            teachers[key] = Teacher(problem.channel)
        return teachers[key]

    def solve(requests: Sequence[Request], alpha: Floats) -> list[Point]:
        teacher = teacher_of(requests[0].problem)
        patterns = [request.problem.patterns for request in requests]
        return teacher.points(patterns, alpha, teacher.equilibrium(patterns, alpha))

    def with_jumps(problem: Problem, curve: Curve) -> Curve:
        return Curve(curve.points, teacher_of(problem).jumps(problem.patterns))

    problems = [request.problem for request, _ in jobs]
    return [*map(with_jumps, problems, in_groups(jobs, solve, 256))]


def bayes_on_clusters(jobs: Jobs) -> list[Curve]:
    """The posterior mean of the centre, with clean labels: m = s^2 = [alpha tau/(1 + alpha tau)].

    The intercept is half the classes' log odds. An example adds <tau/(1 + alpha tau)> to its field.
    """

    def solve(requests: Sequence[Request], alpha: Floats) -> list[Point]:
        problems, rows = [request.problem for request in requests], np.arange(len(alpha))
        examples = ClusterExamples(problems, has_intercept(requests[0]))
        tau, a, t = Spectra([each.patterns for each in problems], prior=True).rows(rows)
        gain = tau / (1 + alpha[:, None] * tau)
        s, b = np.sqrt(alpha * (t * gain).sum(axis=1)), examples.optimal_intercept()
        columns = examples.errors(s, b / s, (a * gain).sum(axis=1) / s, s, rows)
        del columns["support_share"]
        points = points_of(columns | {"intercept": b})
        return [noted(point, _MIDPOINT) for point in points]

    return in_groups(jobs, solve)


class Teacher:
    """What the labels of one channel tell of the teacher, and the errors that follow."""

    def __init__(self, channel: LabelChannel) -> None:
        law = law_of(channel)
        self.p, self.clean = Smoothed(law.plus), Smoothed(law.clean.plus)
        clean = law.clean.plus  # a perceptron's answer is odd, and changes only at 0
        self.is_perceptron = not clean.places.any() and clean(0.0, 1.0) == 0.5
        self._squares: dict[float, Smoothed] = {}
        self._folds: dict[str, list[Floats]] = {}

    def information(self, q: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """Psi and D. ``rest`` is 1 - q, which falls to 1e-13."""
        r, spread = np.sqrt(q), np.sqrt(rest)
        at, _, t, weights = row_panels(self.p.edges(r, spread), order=_ORDER)
        Z, slope = self.p.derivatives(r[at] * t, spread, at, 1)
        Z, mass = Z.clip(0, 1), weights * density(t)
        fisher = slope**2 / np.maximum(Z * (1 - Z), _CERTAIN)
        entropy = special.entr(Z) + special.entr(1 - Z)
        Psi, D = (np.bincount(at, (mass * each).sum(axis=0), len(q)) for each in (fisher, entropy))
        return np.maximum(Psi, 1e-40), np.asarray(D, dtype=float)

    @cached_property
    def _sketch(self) -> CubicSpline:
        """ln Psi against ln(q/(1 - q)), to about 1e-5: for starts, slopes and finding the folds."""
        Psi, _ = self.information(1 / (1 + np.exp(-_LOGITS)), 1 / (1 + np.exp(_LOGITS)))
        return CubicSpline(_LOGITS, np.log(Psi))

    def equilibrium(self, patterns: Sequence[Patterns], alpha: Floats) -> Floats:
        """ln r at the entropy's global maximum."""
        spectra, rows = Spectra(patterns, prior=True), np.arange(len(alpha))
        start = np.log(alpha)
        for row, each in enumerate(patterns if self._can_fold else ()):
            if folds := self._folds_of(each):  # start on the right side of every jump
                passed = [fold[2] for fold in folds if fold[0] < alpha[row]]
                start[row] = passed[-1] if passed else folds[0][1]
        rough = self._solve(spectra, rows, alpha, start, exactly=False)
        return self._solve(spectra, rows, alpha, rough, exactly=True)

    def _solve(
        self, spectra: Spectra, rows: Indices, alpha: Floats, start: Floats, *, exactly: bool
    ) -> Floats:
        def misfit(log_r: Floats, at: Indices) -> tuple[Floats, Floats]:
            q, rest, growth = _overlaps(spectra, log_r, rows[at])
            logit = np.log(q / rest).clip(*_LOGITS[[0, -1]])
            log_Psi = np.log(self.information(q, rest)[0]) if exactly else self._sketch(logit)
            return np.log(alpha[at]) + log_Psi - log_r, self._sketch(logit, 1) * growth - 1

        return falling_roots(
            misfit, start, 0.05 if self._can_fold else 10, 1e-11 if exactly else 1e-5
        )

    @cached_property
    def _can_fold(self) -> bool:
        """ln(q/(1 - q)) grows no faster than ln r, so no patterns fold if the isotropic do not."""
        return bool(self._sketch(_LOG_R, 1).max() > 1 + 1e-4)

    def _folds_of(self, patterns: Patterns) -> list[Floats]:
        """For each jump, its alpha and ln r on both sides."""
        if (key := patterns.record()) not in self._folds:
            self._folds[key] = [*self._maxwell(Spectra([patterns], prior=True))]
        return self._folds[key]

    def _maxwell(self, spectra: Spectra) -> Iterator[Floats]:
        """dS = Psi (alpha - r/Psi) dq/2, so equal areas are a monotone regression of r/Psi."""
        q, rest, growth = _overlaps(spectra, _LOG_R, np.zeros(len(_LOG_R), dtype=int))
        Psi = np.exp(self._sketch(np.log(q / rest).clip(*_LOGITS[[0, -1]])))
        alphas, weights = np.exp(_LOG_R) / Psi, np.maximum(Psi * q * rest * growth, 1e-300)
        blocks = optimize.isotonic_regression(alphas, weights=weights)
        for first, stop in zip(blocks.blocks[:-1], blocks.blocks[1:], strict=True):
            alpha, both = blocks.x[first], np.zeros(2, dtype=int)
            if np.ptp(alphas[first:stop]) < 3e-4 * alpha or alpha > 1e9:
                continue
            log_r = _LOG_R[[first, stop - 1]] + [-0.05, 0.05]
            for _ in range(20):  # Newton's method, as dS/dalpha = -D
                log_r = self._solve(spectra, both, np.full(2, alpha), log_r, exactly=True)
                if not log_r[1] - log_r[0] > 1e-3:
                    raise NotConverged("the two sides of a jump were not told apart")
                S, D = self._entropy(spectra, both, np.full(2, alpha), log_r)
                alpha += (step := (S[1] - S[0]) / (D[1] - D[0]))
                if abs(step) < 1e-10 * alpha:
                    break
            yield np.array([alpha, *log_r])

    def jumps(self, patterns: Patterns) -> list[Jump]:
        return [
            Jump(float(fold[0]), *self.points([patterns] * 2, fold[[0, 0]], fold[1:]))
            for fold in (self._folds_of(patterns) if self._can_fold else ())
        ]

    def _entropy(
        self, spectra: Spectra, rows: Indices, alpha: Floats, log_r: Floats
    ) -> tuple[Floats, Floats]:
        """S and D."""
        tau, a, _ = spectra.rows(rows)
        gain = np.exp(log_r)[:, None] * tau
        _, D = self.information(*_overlaps(spectra, log_r, rows)[:2])
        return (a * (gain / (1 + gain) - np.log1p(gain))).sum(axis=1) / 2 - alpha * D, D

    def points(self, patterns: Sequence[Patterns], alpha: Floats, log_r: Floats) -> list[Point]:
        if np.isnan(log_r).any():
            raise NotConverged("the overlap of bayes was not found")
        spectra, rows = Spectra(patterns, prior=True), np.arange(len(alpha))
        q, rest, _ = _overlaps(spectra, log_r, rows)
        q = np.where(q > 1e-26, q, 0)  # the labels' signal is mere rounding
        error, test_error, train_error = self.errors(q, rest, spectra.hidden)
        train_error = np.where(train_error > 1e-12, train_error, 0)  # a difference of two tails
        columns = {
            "error": error,
            "test_error": test_error,
            "train_error": train_error,
            "gap": test_error - train_error,
            "overlap": np.sqrt(q),
            "entropy": self._entropy(spectra, rows, alpha, log_r)[0],
            "q": q,
        }
        vote = None if self.is_perceptron else _VOTE
        return [
            noted(point, vote, _FEATURES if each.family == "random-features" else None)
            for point, each in zip(points_of(columns), patterns, strict=True)
        ]

    def _square(self, hidden: float) -> Smoothed:
        """The square of p(u) averaged over the hidden part of the field."""
        if hidden not in self._squares:
            p, spread = self.p.g, math.sqrt(hidden)
            breaks = [place for place, width in p.features(spread) if width < 0.01]
            self._squares[hidden] = Smoothed(
                Smoothable.of(lambda u: p(u, spread) ** 2, breaks, REACH)
            )
        return self._squares[hidden]

    def _twice_positive(
        self, mean: Floats, learnable: Floats, hidden: Floats, at: Indices
    ) -> Floats:
        """The chance that a pattern, shown twice, is labelled +1 both times."""
        found, spread = np.empty_like(mean), np.sqrt(np.maximum(learnable, 1e-30))
        for each in np.unique(hidden).tolist():
            some, square = hidden[at] == each, self._square(each)
            found[..., some] = square.derivatives(mean[..., some], spread, at[some], 0)[0]
        return found

    def errors(self, q: Floats, rest: Floats, hidden: Floats) -> Floats:
        """The error, the test error and the training error.

        A label y moves the posterior's mean field by (v - q) d ln Z_y/d omega. The vote on a
        training example is the chance of +1 at a second showing, given the label of the first.
        """
        r, spread, learnable = np.sqrt(q), np.sqrt(rest), rest - hidden

        def votes(t: Floats, at: Indices) -> Floats:
            """2 Z - 1 on a fresh example, and after training on the labels +1 and -1."""
            Z, slope = self.p.derivatives(r[at] * t, spread, at, 1)
            chances = np.maximum([Z, 1 - Z], _CERTAIN)
            if self.is_perceptron:
                moved = r[at] * t + learnable[at] * np.array([slope, -slope]) / chances
                trained = self.p.derivatives(moved, spread, at, 0)[0]
            else:
                twice = self._twice_positive(r[at] * t, learnable, hidden, at)
                trained = np.array([twice, Z - twice]) / chances
            found = 2 * np.array([Z, *trained]) - 1
            found[1:][chances <= _CERTAIN] = 0
            return np.where(np.abs(found) > 1e-15, found, 0)

        edges = np.hstack([self.p.edges(r, spread), self.clean.edges(r, spread)])
        at, _, t, weights = row_panels(edges, sign_changes(votes, edges), _ORDER)
        fresh, if_plus, if_minus = np.sign(votes(t.mean(axis=0), at))
        Z, clean = (
            g.derivatives(r[at] * t, spread, at, 0)[0].clip(0, 1) for g in (self.p, self.clean)
        )
        plus, minus = (np.where(chance > 10 * _CERTAIN, chance, 0) for chance in (Z, 1 - Z))
        misses = [
            (1 - fresh) * clean + (1 + fresh) * (1 - clean),
            (1 - fresh) * Z + (1 + fresh) * (1 - Z),
            (1 - if_plus) * plus + (1 + if_minus) * minus,
        ]
        mass = weights * density(t) / 2  # a tie is half a miss
        return np.array([np.bincount(at, (mass * each).sum(axis=0), len(q)) for each in misses])


def _overlaps(spectra: Spectra, log_r: Floats, rows: Indices) -> tuple[Floats, Floats, Floats]:
    """q, 1 - q, and the derivative of ln(q/(1 - q)) by ln r."""
    tau, _, t = spectra.rows(rows)
    gain = np.exp(log_r.clip(-200, 60))[:, None] * tau
    left = t / (1 + gain)
    q, rest = np.maximum((left * gain).sum(axis=1), 1e-200), spectra.hidden[rows] + left.sum(axis=1)
    return np.minimum(q, 1), rest, (left * gain / (1 + gain)).sum(axis=1) / (q * rest)
