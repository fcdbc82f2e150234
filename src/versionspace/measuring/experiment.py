"""A whole measurement: the search for the capacity, both learning curves, and the hold-out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from versionspace import progress
from versionspace.auditing.intervals import Estimate
from versionspace.auditing.leakage import first_alike
from versionspace.auditing.scaling import standardized
from versionspace.auditing.study import Study
from versionspace.auditing.training import holdout_bound
from versionspace.bounds.growth import Growth
from versionspace.bounds.records import Premises
from versionspace.bounds.uniform import parrondo_van_den_broeck
from versionspace.errors import InputError
from versionspace.measuring import dimension
from versionspace.measuring.capacity import ROUNDS, Tosses, find_capacity, vc_dimension_floor
from versionspace.measuring.dimension import Dimension, DimensionAtSize
from versionspace.measuring.trials import Fits, Sampler, Trainer, fit_count
from versionspace.numerics.arrays import Floats
from versionspace.parallel.local import free_cores

MOST_FITS = 400  # by default, of a learner that takes one labeling at a time
FEWEST_ROWS, FEWEST_GROUPS = 20, 5
_SIZES = 7
_TRAINING_SHARE = 0.8  # of the rows, at the largest size; the others test
_LARGEST_SIZE, _LARGEST_PER_FEATURE = 5000, 20  # by default, the larger of the two
_FIRST_TRIALS = 6  # of each kind, at each size
# A learner that fits labelings together gets up to so many times more, as its table's cells allow.
_MOST_EFFORT, _SEARCH_EFFORT, _EFFORT_CELLS = 50, 4, 5e6
_SAMPLES, _SEARCH_SAMPLES = 12, 3  # of rows, among which it shares the labelings of a size
_FEWEST_CONTROLLED = 20  # trials, from which a control variate's slope is fitted
_MOST_COLUMNS = 500  # from which the likeness of rows that share a coin is taken


class HoldOut(NamedTuple):
    """The number of test rows, and the upper bound on the error that they give."""

    tests: int
    bound: float


@dataclass(frozen=True)
class Measurement:
    """What was found. ``rows`` has a record for each size."""

    rows: list[dict[str, Any]]
    dimension: Dimension
    capacity: Estimate
    floor: int
    holdout: HoldOut | None
    design_effect: float  # the rows that are worth one independent example
    fits: list[Fits]  # all of them, in order


def vc_gap(examples: int, vc_dimension: int, delta: float) -> float:
    """The gap that the VC bound allows, in the form that Engel & Fink (1993, eq 5) compare with."""
    setting = Premises("growth", math.log(delta), growth=Growth("sauer", vc_dimension))
    return float(parrondo_van_den_broeck(setting, examples, 0).upper)


def measure_learner(
    study: Study, sizes: Sequence[int] | None, trials: int | None, workers: int | None
) -> Measurement:
    """Run every fit. What is None is chosen here."""
    _check(study, sizes)
    if classifier := study.learner.classifier:
        classifier = replace(classifier, needs_scores=False)
        study = replace(study, learner=replace(study.learner, classifier=classifier))
    most, sampler = _largest_size(study), _sampler(study)
    cells = most * min(study.data.values.shape[1], most)
    effort = int(np.clip(_EFFORT_CELLS / cells, 2, _MOST_EFFORT)) if sampler.is_batched else 1
    search_effort = min(effort, _SEARCH_EFFORT)
    on_curves = (MOST_FITS - sum(ROUNDS)) * effort
    if trials is not None:
        on_curves = 2 * trials * (len(sizes) if sizes else _SIZES)
    planned = sum(ROUNDS) * search_effort + on_curves
    with ExitStack() as stack, progress.task("fits", planned):
        trainer = Trainer(study, workers or free_cores(), planned, workers is not None, stack)
        experiment = _FitsSoFar(study, sampler, trainer)
        capacity = find_capacity(experiment.toss, max([most, *(sizes or ())]), search_effort)
        sizes = sorted(set(sizes or _default_sizes(capacity.value, most)))
        holdout = experiment.hold_out()
        experiment.learn(sizes, trials, effort)
    floor = vc_dimension_floor(experiment.batches)
    readings = [experiment.reading(size) for size in sizes]
    return Measurement(
        rows=[experiment.row(each, floor) for each in readings],
        dimension=dimension.summarize(readings, capacity.value),
        capacity=capacity,
        floor=floor,
        holdout=holdout,
        design_effect=experiment.design_effect(sizes[-1]),
        fits=trainer.done,
    )


@dataclass
class _FitsSoFar:
    study: Study
    sampler: Sampler
    trainer: Trainer
    batches: list[Tosses] = field(default_factory=list)  # of coin tosses, those of the search too
    noise: dict[int, list[Fits]] = field(default_factory=lambda: defaultdict(list))
    real: dict[int, list[Fits]] = field(default_factory=lambda: defaultdict(list))

    @property
    def has_label(self) -> bool:
        return len(self.study.data.classes.names) > 1

    def toss(self, size: int, trials: int, kept: list[Fits] | None = None) -> Tosses:
        """Fit coin tosses at one size, and add the fits to ``kept``."""
        samples = _SEARCH_SAMPLES if kept is None else _SAMPLES
        fits = self.trainer.run(list(self.sampler.coin_tosses(size, trials, samples)))
        coins = min(len(np.unique(self.sampler.coins[each.sample.rows])) for each in fits)
        self.batches.append(
            Tosses(coins, np.hstack([each.train_mistakes for each in fits]), trials)
        )
        if kept is not None:
            kept += fits
        return self.batches[-1]

    def hold_out(self) -> HoldOut | None:
        if not self.has_label:
            return None
        train, test = self.study.design.hold_out(self.sampler.rng)
        (fits,) = self.trainer.run([self.sampler.labelled(train, test)])
        if not len(fits.test_errors):
            return None
        mistakes = round(fits.test_errors[0] * len(test))
        return HoldOut(len(test), holdout_bound(mistakes, len(test), self.study.delta))

    def learn(self, sizes: list[int], trials: int | None, effort: int) -> None:
        """Both curves. By default, the fits left over go to the sizes that fix the dimension."""
        left = MOST_FITS - sum(ROUNDS) - 1
        usual = max(2, min(_FIRST_TRIALS, left // (2 * len(sizes))))
        for size in sizes:
            self.toss(size, trials or usual * effort, self.noise[size])
            if self.has_label:
                count = min(trials or _SAMPLES, _SAMPLES) if effort > 1 else trials or usual
                self.real[size] += self.trainer.run(list(self.sampler.real_labels(size, count)))
        left -= usual * len(sizes) * (1 + self.has_label)
        large = [self.reading(size) for size in sizes if size * dimension.SPAN >= sizes[-1]]
        if trials or math.isnan(large[-1].value):
            return
        telling = [each for each in large if each.is_clear] or large[-1:]
        if (more := left // len(telling)) > 0:
            for each in telling:
                self.toss(each.examples, more * effort, self.noise[each.examples])

    def reading(self, size: int) -> DimensionAtSize:
        """The effective dimension at a size, unless most labelings are fitted there."""
        fitted = [each for each in self.noise[size] if len(each.train_mistakes)]
        if not fitted or self._share_fitted(size) > 0.5:
            return DimensionAtSize(size, math.nan, math.nan, math.nan, len(fitted))
        error, se = self._noise_error(size)
        return dimension.read_dimension(
            size, size / self.design_effect(size), 0.5 - error, se, len(fitted)
        )

    def design_effect(self, size: int) -> float:
        """How many rows are worth one independent example at this size."""
        samples = [each.sample for each in self.noise[size][:10]]
        return float(np.mean([self.sampler.design_effect(each.rows) for each in samples]))

    def row(self, reading: DimensionAtSize, floor: int) -> dict[str, Any]:
        """The record of one size, with the VC bound at the ``floor`` of the VC dimension."""
        size = reading.examples
        noise, real = self.noise[size], self.real[size]
        figures = {
            "noise_error": self._noise_error(size),
            "effective_dimension": (reading.value, reading.se),
            "train_error": _mean([each.train_mistakes / size for each in real]),
            "test_error": _mean([each.test_errors for each in real]),
            "gap": _mean([each.test_errors - each.train_mistakes / size for each in real]),
        }
        row: dict[str, Any] = {"examples": size, "share_fitted": self._share_fitted(size)}
        for name, (value, se) in figures.items():
            row |= {name: value, f"{name}_se": se}
        row["vc_bound_floor"] = vc_gap(size, floor, self.study.delta)
        row["trials"] = sum(len(each.train_mistakes) for each in noise)
        row["real_trials"] = sum(len(each.train_mistakes) for each in real)
        row["failed_trials"] = fit_count([*noise, *real]) - row["trials"] - row["real_trials"]
        return row | {"status": "ok" if row["trials"] else "failed"}

    def _share_fitted(self, size: int) -> float:
        return _mean([(each.train_mistakes == 0) * 1.0 for each in self.noise[size]])[0]

    def _noise_error(self, size: int) -> tuple[float, float]:
        """The mean training error on coin tosses, less the luck that the samples' controls show."""
        fitted = [each for each in self.noise[size] if len(each.train_mistakes)]
        errors = [each.train_mistakes / size for each in fitted]
        controls = np.array([each.sample.control for each in fitted])
        if len(fitted) >= _FEWEST_CONTROLLED and np.ptp(controls):
            slope = np.polyfit(controls, np.hstack(errors), 1)[0].clip(0, 1.5)
            errors = [error - slope * luck for error, luck in zip(errors, controls, strict=True)]
        mean, se = _mean(errors)
        return float(np.maximum(mean, 0)), se


def _mean(samples: list[Floats]) -> tuple[float, float]:
    """The mean over all trials, and its standard error. The trials of a sample share their rows."""
    sizes = np.array([len(each) for each in samples if len(each)])
    if not len(sizes):
        return math.nan, math.nan
    sums = np.array([each.sum() for each in samples if len(each)])
    mean, count = float(sums.sum() / sizes.sum()), len(sizes)
    spread = float(np.linalg.norm(sums - mean * sizes) / sizes.sum())
    return mean, spread * math.sqrt(count / (count - 1)) if count > 1 else math.nan


def _largest_size(study: Study) -> int:
    """The most training rows by default. With a label, some rows are kept to test."""
    rows = len(study.data.values)
    most = rows if len(study.data.classes.names) < 2 else int(_TRAINING_SHARE * rows)
    return min(most, max(_LARGEST_SIZE, _LARGEST_PER_FEATURE * study.data.features.count))


def _sampler(study: Study) -> Sampler:
    """The sampler, in which rows share a coin if they are of one group, or are copies."""
    groups = study.design.groups
    copies = groups, groups[first_alike(study.data.values)]
    links = coo_array((np.ones(len(groups)), copies), (len(groups),) * 2)
    coins = connected_components(links, directed=False)[1][groups].astype(np.intp)
    points = study.data.points()[:, :: 1 + study.data.values.shape[1] // _MOST_COLUMNS]
    rng, is_batched = np.random.default_rng(study.seed), study.learner.classifier is None
    return Sampler(study.design, coins, standardized(points), rng, is_batched)


def _default_sizes(capacity: float, most: int) -> list[int]:
    """Evenly spread in the logarithm, from a little below the capacity."""
    least = most / 30 if math.isnan(capacity) else np.clip(0.7 * capacity, most / 100, most / 8)
    return [round(size) for size in np.geomspace(max(least, 8), most, _SIZES)]


def _check(study: Study, sizes: Sequence[int] | None) -> None:
    rows, classes = len(study.data.values), study.data.classes.names
    if len(classes) > 2:
        raise InputError(
            f"The label has {len(classes)} classes, and coin tosses stand for two. Pick two with "
            f"`classes`, as in {classes[0]},{classes[1]}, or leave the label out with `ignore`."
        )
    if rows < FEWEST_ROWS or len(study.design.sizes) < FEWEST_GROUPS:
        count = rows if rows < FEWEST_ROWS else len(study.design.sizes)
        raise InputError(
            f"The table has only {count} {'rows' if rows < FEWEST_ROWS else 'groups'}, too few to "
            f"measure a learner. Give it at least {FEWEST_ROWS} rows, of {FEWEST_GROUPS} subjects."
        )
    if sizes and max(sizes) > rows:
        raise InputError(
            f"`examples` goes up to {max(sizes):,}, but the table has only {rows:,} rows. Give "
            "fewer, or leave it out."
        )
