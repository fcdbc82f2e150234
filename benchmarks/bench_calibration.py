"""The audit's verdict on seeded tables whose truth is known"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import Figure
from versionspace.auditing import intervals
from versionspace.auditing.auc import midranks
from versionspace.auditing.estimates import cross_validate, default_repeats, thresholds
from versionspace.auditing.learners import Learner
from versionspace.auditing.permutation import cross_validated_test
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.splits import Design

FRESH = 500  # rows of each class, on which the truth is measured
PERMUTATIONS = 39
FIGURES = ("auc", "error", "sensitivity")


@dataclass(frozen=True)
class Tables:
    """Normal features, some shifted in the smaller class. A group shares half the variance."""

    larger: int
    smaller: int
    features: int
    visits: int = 1  # rows of a group

    def __str__(self) -> str:
        units = f" groups of {self.visits}" if self.visits > 1 else ""
        return f"{self.larger} + {self.smaller}{units} x {self.features:,}"

    def draw(self, shift: np.ndarray, rng: np.random.Generator) -> Resampler:
        groups = np.repeat(np.arange(self.larger + self.smaller), self.visits)
        labels = (groups >= self.larger).astype(int)
        values = rng.normal(size=(len(groups), self.features))
        if self.visits > 1:
            values = (values + rng.normal(size=values.shape)[groups]) / 2**0.5
        return Resampler(values + np.outer(labels, shift), Design(labels, groups), Learner())

    def shift(self, separation: float) -> np.ndarray:
        """One at which the learnt scores of the classes lie about so many deviations apart."""
        noise = self.features * (1 / self.larger + 1 / self.smaller)
        square = separation**2 / 2 + separation * (separation**2 / 4 + noise) ** 0.5
        count = min(self.features, 50)
        return (np.arange(self.features) < count) * (square / count) ** 0.5


DESIGNS = [
    *(Tables(6, 6, 5), Tables(10, 10, 200), Tables(16, 4, 20), Tables(15, 15, 50)),
    *(Tables(48, 12, 5), Tables(24, 6, 2000), Tables(100, 100, 20), Tables(160, 40, 5)),
    *(Tables(8, 8, 20, visits=3), Tables(24, 6, 20, visits=4)),
]


def figures(unit: float) -> Iterator[Figure]:
    seeds = 100
    rejected = [
        np.mean([p_value(t, t.shift(0), seed) <= 0.05 for seed in range(seeds)]) for t in DESIGNS
    ]
    for work, share, count in (
        (f"all {len(DESIGNS)} designs", np.mean(rejected), seeds * len(DESIGNS)),
        (f"the worst design, {DESIGNS[int(np.argmax(rejected))]}", max(rejected), seeds),
    ):
        allowed = round(5 + 300 * (0.05 * 0.95 / count) ** 0.5, 1)  # three standard errors
        yield Figure(f"noise with p <= 0.05: {work}, {count:,} tables", 100 * share, "%", allowed)

    lopsided, shift = Tables(48, 12, 2000), (np.arange(2000) < 50) * 1.0
    found = np.mean([p_value(lopsided, shift, seed) <= 0.05 for seed in range(seeds)])
    work = f"signal found: {lopsided}, 50 features shifted by 1, {seeds} tables"
    yield Figure(work, 100 * found, "%", at_least=95)

    seeds = 60
    covered = np.array([[covers(t, seed % 3, seed) for seed in range(seeds)] for t in DESIGNS])
    for name, share in zip(FIGURES, covered.mean(axis=(0, 1)), strict=True):
        work = f"95% interval of `{name}` covers the truth: {seeds * len(DESIGNS)} tables"
        yield Figure(work, 100 * share, "%", at_least=90)
    by_design = covered.mean(axis=(1, 2))
    work = f"95% intervals cover the truth: the worst design, {DESIGNS[by_design.argmin()]}"
    yield Figure(work, 100 * by_design.min(), "%", at_least=90)


def p_value(tables: Tables, shift: np.ndarray, seed: int) -> float:
    rng = np.random.default_rng([seed, tables.larger, tables.features])
    resampler = tables.draw(shift, rng)
    return cross_validated_test(resampler, resampler.design.folds(rng), PERMUTATIONS, rng).p


def covers(tables: Tables, separation: float, seed: int) -> list[bool]:
    estimates, truths = estimated(tables, separation, seed, [intervals.INFLATION])
    return [e.lower <= truth <= e.upper for e, truth in zip(estimates[0], truths, strict=True)]


def estimated(
    tables: Tables, separation: float, seed: int, inflations: list[float]
) -> tuple[list[list[intervals.Estimate]], list[float]]:
    """The `FIGURES` at each inflation, and their true values for the fit to the whole table."""
    rng = np.random.default_rng([seed, tables.larger, tables.features, 1])
    shift = tables.shift(separation)
    resampler = tables.draw(shift, rng)
    design, rows = resampler.design, len(resampler.inputs)
    partitions = [design.folds(rng) for _ in range(default_repeats(rows, tables.features))]
    found = cross_validate(resampler, partitions, rng)
    wrong, smaller = found.guesses.classes != design.labels, design.labels == 1
    estimates = [
        [
            intervals.aucs(found.comparisons, design, inflation)[0],
            intervals.share(wrong, design.groups, inflation),
            intervals.share(~wrong[smaller], design.groups[smaller], inflation),
        ]
        for inflation in inflations
    ]

    labels = np.repeat([0, 1], FRESH)
    fresh = rng.normal(size=(2 * FRESH, tables.features)) + np.outer(labels, shift)
    everyone = Design(
        np.append(design.labels, labels), np.append(design.groups, rows + np.arange(2 * FRESH))
    )
    both = Resampler(np.vstack([resampler.inputs, fresh]), everyone, resampler.learner)
    split = np.arange(rows), rows + np.arange(2 * FRESH)
    scores = both.real([split])[0].scores[:, 0]
    if found.has_moved:
        scores -= thresholds(both, [split], rng)[0]
    auc = (midranks(scores)[FRESH:].mean() - (FRESH + 1) / 2) / FRESH
    alarms, hits = (scores > 0).reshape(2, -1).mean(axis=1)
    return estimates, [auc, np.where(smaller, 1 - hits, alarms).mean(), hits]
