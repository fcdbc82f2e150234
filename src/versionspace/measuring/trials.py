"""Fitting a learner to random samples of a table's rows, with coin tosses or the real labels."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from versionspace import progress
from versionspace.auditing.learners import Inputs, Learner
from versionspace.auditing.splits import Design, Labelings
from versionspace.auditing.study import Study
from versionspace.errors import InputError
from versionspace.numerics.arrays import Floats, Indices
from versionspace.parallel.jobs import Pool, run_jobs
from versionspace.parallel.local import SECONDS_PER_WORKER, local_pool

_MOST_TEST_ROWS = 2000
_FEW_FEATURES, _CONTROLS = 30, 40  # with so few, one fit varies enough to need a control variate


class Sample(NamedTuple):
    """Rows to train on and then to test, and the labelings of them that are fitted."""

    rows: Indices
    examples: int  # so many of the rows are for training
    labelings: Labelings
    control: float = 0.0  # a figure of the labeling with mean 0, which may explain a fit's luck


class Fits(NamedTuple):
    """The mistakes on a sample under each labeling. A fit that failed has none."""

    sample: Sample
    train_mistakes: Indices
    test_errors: Floats
    warnings: set[str]
    failure: str = ""


@dataclass(frozen=True)
class Sampler:
    """Draws samples of whole groups. The rows of one of the ``coins`` share a toss."""

    design: Design
    coins: Indices
    points: Floats  # the rows, standardized; some of their columns if there are many
    rng: Generator
    is_batched: bool  # the learner fits many labelings of the same rows at once

    def coin_tosses(self, examples: int, trials: int, samples: int) -> Iterator[Sample]:
        """Samples with ``trials`` random labelings among them: so many samples, if batched."""
        count = min(trials, samples) if self.is_batched else trials
        for share in np.array_split(range(trials), count):
            rows = self._shuffled()[:examples]
            coins, owners = np.unique(self.coins[rows], return_inverse=True)
            has_control = not self.is_batched and self.points.shape[1] <= _FEW_FEATURES
            shape = len(share) + _CONTROLS * has_control, len(coins)
            tosses = self.rng.integers(2, size=shape, dtype=np.int8)[:, owners]
            control = _least_squares_excess(self.points[rows], tosses) if has_control else 0.0
            yield Sample(rows, examples, tosses[: len(share)].copy(), control)

    def design_effect(self, rows: Indices) -> float:
        """How many of these rows are worth one: like rows that share a coin pull together."""
        coins, owners = np.unique(self.coins[rows], return_inverse=True)
        points, sums = self.points[rows], np.zeros((len(coins), self.points.shape[1]))
        np.add.at(sums, owners, points)
        return max(float(np.vdot(sums, sums)) / max(float(np.vdot(points, points)), 1e-300), 1.0)

    def real_labels(self, examples: int, trials: int) -> Iterator[Sample]:
        """Samples that are tested on the groups they leave out. None, if they leave out none."""
        for _ in range(trials):
            order = self._shuffled()
            rest = order[examples:]
            test = rest[self.design.groups[rest] != self.design.groups[order[examples - 1]]]
            if len(test):
                yield self.labelled(order[:examples], test[:_MOST_TEST_ROWS])

    def labelled(self, train: Indices, test: Indices) -> Sample:
        """These rows with their real labels."""
        rows = np.append(train, test)
        return Sample(rows, len(train), self.design.labels[None, rows].astype(np.int8))

    def _shuffled(self) -> Indices:
        places = self.rng.permutation(len(self.design.sizes))[self.design.groups]
        return np.argsort(places + self.rng.random(len(places)))


def _least_squares_excess(points: Floats, tosses: Labelings) -> float:
    """The training error of least squares on the first labeling, less its mean on the others."""
    basis = np.linalg.qr(np.column_stack([points, np.ones(len(points))]))[0]
    errors = ((((tosses - 0.5) @ basis) @ basis.T > 0) != tosses).mean(axis=1)
    return float(errors[0] - errors[1:].mean())


class _SampleJob(NamedTuple):
    place: int
    learner: Learner
    inputs: Inputs  # of the sample's rows alone
    groups: Indices
    sample: Sample


@dataclass
class Trainer:
    """Fits samples in this process, and on ``workers`` more once the fits prove slow enough.

    Chance enters before this, so no result depends on the workers.
    """

    study: Study
    workers: int
    expected_fits: int
    is_eager: bool  # the user asked for the workers
    stack: ExitStack  # which ends the workers
    done: list[Fits] = field(default_factory=list)
    _seconds: float = 0.0
    _pool: Pool | None = None

    @cached_property
    def _rows(self) -> Any:
        """The table, indexed by the places of its rows."""
        inputs = self.study.inputs()
        return inputs.iloc if isinstance(inputs, pd.DataFrame) else inputs

    def run(self, samples: list[Sample]) -> list[Fits]:
        """The fits to each sample. Each labeling is one step of progress."""
        if self._pool is None and (self.is_eager or self._do_workers_pay()):
            self._pool = self.stack.enter_context(local_pool(self.workers))
        learner, groups = self.study.learner, self.study.design.groups
        jobs = (
            _SampleJob(place, learner, self._rows[each.rows], groups[each.rows], each)
            for place, each in enumerate(samples)
        )
        replies: dict[int, Fits] = {}

        def keep(job: _SampleJob, reply: Fits) -> None:
            replies[job.place] = reply
            progress.advance(len(job.sample.labelings))

        start = time.perf_counter()
        run_jobs(_fit, jobs, keep, self._pool)
        if self.done:  # the first fits also load libraries
            self._seconds += time.perf_counter() - start
        ordered = [replies[place] for place in range(len(samples))]
        self.done += ordered
        return ordered

    def _do_workers_pay(self) -> bool:
        to_come = self._seconds * (self.expected_fits / max(fit_count(self.done), 1) - 1)
        return to_come > 2 * SECONDS_PER_WORKER * min(self.workers, 4)


def fit_count(fits: list[Fits]) -> int:
    """The labelings that were tried."""
    return sum(len(each.sample.labelings) for each in fits)


def _fit(job: _SampleJob) -> Fits:
    sample, warnings = job.sample, set[str]()
    split = np.arange(sample.examples), np.arange(len(sample.rows))
    try:
        guesses = job.learner.predict(job.inputs, job.groups, sample.labelings, split, warnings)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the user's own code too: it costs this trial alone
        reason = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        return Fits(sample, np.zeros(0, np.intp), np.zeros(0), warnings, reason)
    wrong, tests = guesses.classes != sample.labelings, len(sample.rows) - sample.examples
    train, test = (part.sum(axis=1) for part in np.hsplit(wrong, [sample.examples]))
    return Fits(sample, train, test / max(tests, 1), warnings)
