"""Finding replicates in seeded tables whose truth is known"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from versionspace.auditing.dataset import prepare
from versionspace.auditing.learners import Learner
from versionspace.auditing.permutation import cross_validated_test
from versionspace.auditing.resampling import Resampler

MARKS = ("stems", "counter", "runs", "clumps")
ORDINARY = (
    *("shuffled", "sorted by class", "sorted by a feature", "numbered in each class", "wells"),
    *("cycling dose", "counts", "gaps", "subtypes"),
)
# Subjects, the rows of each, and features.
DESIGNS = (20, 4, 20), (16, 5, 50), (30, 2, 10), (24, 3, 200), (40, 3, 8)
SHAPES = (20, 5), (24, 300), (48, 3), (60, 20), (96, 100), (240, 10)


def replicated(mark: str, seed: int) -> pd.DataFrame:
    """Subjects whose label is a coin toss. Marked rows may be far less alike than a tight clump."""
    rng = np.random.default_rng([seed, MARKS.index(mark)])
    count, repeats, features = DESIGNS[seed % len(DESIGNS)]
    subjects, visits = np.divmod(np.arange(count * repeats), repeats)
    spread = rng.uniform(0.1, 0.4 if mark in ("runs", "clumps") else 1.2)
    values = rng.normal(size=(count, features))[subjects]
    table = pd.DataFrame(values + spread * rng.normal(size=values.shape)).add_prefix("m")
    table["label"] = rng.permutation(np.arange(count) % 2)[subjects]
    if mark == "stems":
        form = ("P{:02}_{}", "{}-rep{}", "m{}v{}", "{1}.s{0}")[seed % 4]
        table.insert(0, "name", list(map(form.format, subjects + 1, visits + 1)))
    if mark == "counter":
        table.insert(0, "take", visits + 1)
    if mark == "runs":
        return table
    # Some rows are lost, so that the subjects are of unequal size.
    table = table[(visits < 2) | (rng.random(len(table)) < 0.8)]
    return table if mark == "counter" else table.sample(frac=1, random_state=rng, ignore_index=True)


def ordinary(kind: str, seed: int) -> pd.DataFrame:
    """Independent rows with correlated features, and no signal, a weak one or a strong one."""
    rng = np.random.default_rng([seed, ORDINARY.index(kind), 1])
    rows, features = SHAPES[seed % len(SHAPES)]
    labels, places = np.divmod(np.arange(rows), rows // 2)
    values = rng.normal(size=(rows, features))
    values += rng.normal(size=(rows, 2)) @ rng.normal(size=(2, features)) * rng.random()
    values[:, :10] += rng.choice([0, 0.7, 3]) * labels[:, None]
    if kind == "counts":
        values = rng.poisson(np.exp(values.clip(max=6) - 1))
    if kind == "gaps":
        values[rng.random(rows) < 0.3, 2:] = np.nan
    if kind == "subtypes":
        values += rng.normal(size=(4, features))[2 * labels + rng.integers(2, size=rows)]
    table = pd.DataFrame(values).add_prefix("m").assign(label=labels)
    if kind == "shuffled":
        table = table.sample(frac=1, random_state=rng, ignore_index=True)
    if kind == "sorted by a feature":
        table = table.sort_values(["label", "m0"], ignore_index=True)
    if kind == "cycling dose":
        table["dose"] = np.arange(rows) % 4 + 1
    names = [f"S-{row + 1:03}" for row in range(rows)]
    if kind == "numbered in each class":
        names = [f"{('ctrl', 'case')[c]}_{n + 1}" for c, n in zip(labels, places, strict=True)]
    if kind == "wells":
        names = [
            f"plate{row // 96}_{'ABCDEFGH'[row // 12 % 8]}{row % 12 + 1}" for row in range(rows)
        ]
    return table.assign(sample=names)


def has_signal(table: pd.DataFrame, seed: int, *, independent: bool = False) -> bool:
    """The verdict's test, on the groups that an audit takes."""
    data, rng = prepare(table, label="label", independent=independent), np.random.default_rng(seed)
    resampler = Resampler(data.values, data.design, Learner())
    return cross_validated_test(resampler, resampler.design.folds(rng), 19, rng).p <= 0.05


def is_grouped(table: pd.DataFrame) -> bool:
    return prepare(table, label="label").replicates is not None


def figures(unit: float) -> Iterator[Figure]:
    seeds = 100
    for mark in MARKS:
        share = np.mean([has_signal(replicated(mark, seed), seed) for seed in range(seeds)])
        work = f"noise with replicates, shown by {mark}, gets a signal: {seeds} tables"
        yield Figure(work, 100 * share, "%", at_most=10)
    share = np.mean([has_signal(replicated("clumps", s), s, independent=True) for s in range(30)])
    yield Figure("the same with `independent`: 30 tables", 100 * share, "%")
    seeds = 60
    shares = {k: np.mean([is_grouped(ordinary(k, s)) for s in range(seeds)]) for k in ORDINARY}
    work = f"ordinary tables wrongly grouped: {len(shares)} kinds, {seeds * len(shares):,} tables"
    yield Figure(work, 100 * np.mean(list(shares.values())), "%", at_most=2)
    worst = max(shares, key=shares.__getitem__)
    yield Figure(f"the worst kind, {worst}: {seeds} tables", 100 * shares[worst], "%")
