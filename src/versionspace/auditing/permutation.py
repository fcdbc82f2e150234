"""Exact permutation tests of the cross-validated AUC.

A test is exact if the real labels and the shuffles are exchangeable given the splits, and one rule
turns each into a number. So either the splits ignore the labels, or the shuffles keep what the
splits know of them. The whole pipeline, selection included, is fitted again for every labeling.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from versionspace import progress
from versionspace.auditing.auc import aucs_of_labelings
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.splits import (
    FOLDS,
    Labelings,
    Shuffles,
    Split,
    chunks,
    fold_splits,
)
from versionspace.numerics.arrays import Floats, Indices

_BLOCK_CELLS = 2**22  # scores that are held at once
_ALWAYS_ALL = 100  # so few labelings are all tried, however few were asked for
_TIE = 1e-12


@dataclass(frozen=True)
class PermutationTest:
    """The AUC under each labeling. The first is the real one, which counts too: p is never 0."""

    aucs: Floats
    is_complete: bool  # every labeling was tried
    least_p: float  # that any table of this design could have reached

    @property
    def p(self) -> float:
        return p_value(self.aucs)

    @property
    def extent(self) -> str:
        count = len(self.aucs)
        return f"all {count:,} labelings" if self.is_complete else f"{count - 1:,} shuffles"


def p_value(statistics: Floats) -> float:
    """The share of the statistics that are as large as the first. Ties count against it."""
    return float(np.mean(statistics >= statistics[0] - _TIE * max(1, abs(statistics[0]))))


def cross_validated_test(
    resampler: Resampler, folds: Indices, count: int, rng: Generator
) -> PermutationTest:
    """The test on the stratified ``folds`` or, if those leave few shuffles, on pairs left out."""
    design = resampler.design
    everyone = np.zeros_like(folds)
    if design.is_small:
        return within_batches_test(resampler, everyone, count, rng)
    labelings = design.shuffles(folds).draw(count, rng)
    found = _refitted_aucs(resampler, labelings, fold_splits(folds), everyone)
    return PermutationTest(found, is_complete=False, least_p=1 / (count + 1))


def within_batches_test(
    resampler: Resampler, batches: Indices, count: int, rng: Generator
) -> PermutationTest:
    """The test that shuffles and compares only within a batch. Its splits ignore the labels."""
    design = resampler.design
    strata = design.group_strata(batches)
    labelings, is_complete = _labelings(design.shuffles(batches), count, rng)
    if design.is_small:
        # A group that has several classes needs no partner from its own batch.
        splits = design.pairs(strata * (not design.is_mixed.any()), rng)
    else:
        splits = fold_splits(design.dealt(strata, FOLDS, rng))
    found = _refitted_aucs(resampler, labelings, splits, batches)
    # A learner fits a labeling as well as any that only renames its classes.
    renamed = _renamings(labelings) if is_complete else 1
    return PermutationTest(found, is_complete, renamed / len(labelings))


def fixed_scores_test(
    scores: Floats, shuffles: Shuffles, batches: Indices, count: int, rng: Generator
) -> PermutationTest:
    """The test of a model that never saw these labels, and so need not be fitted again."""
    labelings, is_complete = _labelings(shuffles, count, rng)
    everyone = [(np.arange(len(scores)), scores[None])]
    blocks = chunks(labelings, _BLOCK_CELLS // scores.size)
    aucs = [aucs_of_labelings(block, everyone, batches) for block in blocks]
    return PermutationTest(np.hstack(aucs), is_complete, 1 / len(labelings))


def _labelings(shuffles: Shuffles, count: int, rng: Generator) -> tuple[Labelings, bool]:
    if shuffles.log_count <= math.log(max(count + 1, _ALWAYS_ALL) + 0.5):
        return shuffles.every(), True
    return shuffles.draw(count, rng), False


def _renamings(labelings: Labelings) -> int:
    """How many of the labelings part the rows as the first does."""
    firsts = np.unique(labelings[0], return_index=True)[1]
    return int((labelings == labelings[:, firsts[labelings[0]]]).all(axis=1).sum())


def _refitted_aucs(
    resampler: Resampler, labelings: Labelings, splits: list[Split], batches: Indices
) -> Floats:
    """Each labeling's AUC over the pooled folds, which has more power than a mean over them.

    Pooling biases the AUC, but for the shuffles as for the real labels. The splits of a small
    design are pairs left out (Airola et al. 2011), whose rows are compared within each fit.
    """
    is_pooled, tests = not resampler.design.is_small, [test for _, test in splits]
    cells, found = sum(map(len, tests)) * (resampler.learner.class_count - 1), []
    with progress.task("permutation test", len(labelings) * len(splits)):
        for block in chunks(labelings, _BLOCK_CELLS // max(cells, 1)):
            fits = resampler.run(block, splits, needs_contrast=not is_pooled)
            scores = [each.scores for each in fits]
            tested = list(zip(tests, scores, strict=True))
            if is_pooled:
                tested = [(np.hstack(tests), np.hstack(scores))]
            found.append(aucs_of_labelings(block, tested, batches))
    return np.hstack(found)
