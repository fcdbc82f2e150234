"""Repeated cross-validation on the real labels: each row's out-of-fold guess, and the AUC."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from versionspace import progress
from versionspace.auditing.auc import Comparisons, Tested, compare
from versionspace.auditing.learners import Guesses, decide, scored_classes
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.splits import Design, Split, fold_splits
from versionspace.numerics.arrays import Floats, Indices

INNER_FOLDS = 4
TUNED_REPEATS = 3  # in which thresholds are chosen, since that takes several fits a fold
_MOST_REPEATS = 10
_REPEATED_ROWS = 3000  # rows times repeats, by default
_REPEATED_CELLS = 2e7


@dataclass(frozen=True)
class CrossValidation:
    """``own`` holds the classes that the learner itself answered, one row for each repeat.

    ``guesses`` are those of the most typical repeat. If the learner neglects a class, they are
    taken at thresholds that were chosen inside the folds.
    """

    own: Indices
    guesses: Guesses
    comparisons: Comparisons
    auc_scheme: str  # how the rows were compared, in words
    fold_count: int
    neglected: int | None
    has_moved: bool


def default_repeats(rows: int, columns: int) -> int:
    """The rounds of cross-validation: fewer for a large table, which depends less on its folds."""
    most = min(_REPEATED_ROWS // rows, int(_REPEATED_CELLS // (rows * columns)), _MOST_REPEATS)
    return max(most, 1 if rows > _REPEATED_ROWS // 2 else 2)


def cross_validate(
    resampler: Resampler, partitions: list[Indices], rng: Generator | None
) -> CrossValidation:
    """One round on each partition. Without ``rng``, which draws inner folds, no threshold moves."""
    design = resampler.design
    splits = [split for folds in partitions for split in fold_splits(folds)]
    with progress.task("cross-validation", len(splits)):
        found = resampler.real(splits)
    own, scores = _by_repeat(found, splits, len(partitions))
    tested, auc_scheme = _comparable(resampler, splits, found, scores[0])
    shares = np.bincount(own.ravel(), minlength=len(design.class_sizes)) / design.class_sizes
    neglected = int(shares.argmin()) if shares.min() < len(partitions) / 2 else None
    classes, fold_count = own, len(splits) // len(partitions)
    if rng is not None and neglected is not None and design.fewest_groups > 2:
        repeats = min(len(partitions), TUNED_REPEATS)
        tuned = splits[: repeats * fold_count]
        limits = thresholds(resampler, tuned, rng)
        moved = [each.scores - limit for each, limit in zip(found, limits, strict=False)]
        classes, _ = _by_repeat([Guesses(decide(s), s) for s in moved], tuned, repeats)
    typical = _most_typical(classes, design)
    guesses = Guesses(classes[typical].astype(np.int8), scores[typical])
    comparisons, has_moved = compare(design, tested), classes is not own
    return CrossValidation(own, guesses, comparisons, auc_scheme, fold_count, neglected, has_moved)


def _most_typical(classes: Indices, design: Design) -> int:
    """The repeat whose mistakes, in all and in each class, are nearest to their mean.

    A vote over the repeats would be biased: together they train on every row of the other class,
    and on one fewer of a row's own. On 9 + 9 rows of noise it errs 53% of the time.
    """
    mistakes = np.array([np.bincount(design.labels, each != design.labels) for each in classes])
    excess = mistakes - mistakes.mean(axis=0)
    return int(((excess**2).sum(axis=1) + excess.sum(axis=1) ** 2).round(9).argmin())


def _comparable(
    resampler: Resampler, splits: list[Split], found: list[Guesses], pooled: Floats
) -> tuple[list[Tested], str]:
    """The sets of rows within which the AUC compares scores, and that scheme in words.

    In a paired study of few subjects a fold is one subject, and has no other to rank against.
    Then two subjects are left out at a time. Two alone can only be ranked across their fits.
    """
    design = resampler.design
    if len(design.sizes) == 2:
        everyone = np.arange(len(pooled))
        return [(everyone, pooled)], "computed from the pooled scores of the two groups"
    scheme = "computed within folds and averaged"
    if not all(np.ptp(design.groups[test]) for _, test in splits):
        scheme = "computed on pairs of groups left out in turn, and averaged"
        splits = design.pairs(np.zeros_like(design.sizes), np.random.default_rng(0))
        with progress.task("pairs of groups", len(splits)):
            found = resampler.real(splits)
    return [(test, each.scores) for (_, test), each in zip(splits, found, strict=True)], scheme


def _by_repeat(found: list[Guesses], splits: list[Split], repeats: int) -> tuple[Indices, Floats]:
    """The classes and scores, by repeat and row."""
    order = np.concatenate([test for _, test in splits]).reshape(repeats, -1).argsort(axis=1)
    classes = np.concatenate([each.classes for each in found]).reshape(order.shape)
    scores = np.concatenate([each.scores for each in found]).reshape(*order.shape, -1)
    places = np.arange(repeats)[:, None], order
    return classes[places].astype(np.intp), scores[places]


def thresholds(resampler: Resampler, splits: list[Split], rng: Generator) -> list[Floats]:
    """For each split and scored class: midway between its mean score and that of the rest.

    The scores come from a cross-validation of the split's training rows. Their own fitted scores
    would not do: in a wide table those are all far from any threshold.
    """
    design = resampler.design
    scored = scored_classes(len(design.class_sizes))
    inner = []
    for train, _ in splits:
        part = design.part(train)
        folds = part.dealt(part.strata, min(INNER_FOLDS, max(part.fewest_groups, 2)), rng)
        inner.append([(train[known], train[new]) for known, new in fold_splits(folds)])
    with progress.task("thresholds", sum(map(len, inner))):
        found = iter(resampler.real([split for each in inner for split in each]))
    limits = []
    for each in inner:
        scores = np.concatenate([next(found).scores for _ in each])
        inside = design.labels[np.concatenate([test for _, test in each])][:, None] == scored
        means = [(scores * s).sum(axis=0) / np.maximum(s.sum(axis=0), 1) for s in (inside, ~inside)]
        limits.append((means[0] + means[1]) / 2)
    return limits
