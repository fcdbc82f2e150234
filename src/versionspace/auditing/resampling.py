"""Running a learner over splits and labelings, here or on workers."""

from dataclasses import dataclass, field

import numpy as np

from versionspace import progress
from versionspace.auditing.learners import Guesses, Inputs, Learner, scored_classes
from versionspace.auditing.splits import Design, Labelings, Split, chunks
from versionspace.numerics.arrays import Indices
from versionspace.parallel.jobs import Pool, run_jobs

_JOB_FITS = 10  # labelings in one job of a scikit-learn classifier


@dataclass(frozen=True)
class _FoldJob:
    place: int  # of the split
    chosen: Indices  # of the labelings
    learner: Learner
    inputs: Inputs
    groups: Indices
    labelings: Labelings
    split: Split


@dataclass(frozen=True)
class Resampler:
    """One table and one learner. Chance enters before this, and never in a worker."""

    inputs: Inputs
    design: Design
    learner: Learner
    pool: Pool | None = None
    warnings: set[str] = field(default_factory=set)  # that the classifier has given

    def real(self, splits: list[Split]) -> list[Guesses]:
        """For each split, the classes and scores of its test rows under the real labels."""
        found = self.run(self.design.labels[None].astype(np.int8), splits)
        return [Guesses(each.classes[0], each.scores[0]) for each in found]

    def run(
        self, labelings: Labelings, splits: list[Split], *, needs_contrast: bool = False
    ) -> list[Guesses]:
        """For each split, the guesses under each labeling. Each fit is one step of progress.

        With ``needs_contrast``, a labeling under which the test rows are of one class is skipped.
        """
        scored = len(scored_classes(self.learner.class_count))
        shapes = [(len(labelings), len(test)) for _, test in splits]
        found = [Guesses(np.zeros(s, dtype=np.int8), np.zeros((*s, scored))) for s in shapes]
        size = len(labelings) if self.learner.classifier is None else _JOB_FITS
        shared = self.learner, self.inputs, self.design.groups
        wanted = [
            np.flatnonzero(np.ptp(labelings[:, test], axis=1) >= needs_contrast)
            for _, test in splits
        ]
        progress.advance(sum(len(labelings) - len(each) for each in wanted))
        jobs = (
            _FoldJob(place, chosen, *shared, labelings[chosen], splits[place])
            for place, each in enumerate(wanted)
            for chosen in chunks(each, size)
        )

        def keep(job: _FoldJob, answer: tuple[Guesses, set[str]]) -> None:
            guesses, warnings = answer
            self.warnings.update(warnings)
            classes, scores = found[job.place]
            classes[job.chosen], scores[job.chosen] = guesses
            progress.advance(len(job.chosen))

        run_jobs(_do, jobs, keep, self.pool)
        return found


def _do(job: _FoldJob) -> tuple[Guesses, set[str]]:
    warned: set[str] = set()
    return job.learner.predict(job.inputs, job.groups, job.labelings, job.split, warned), warned
