"""The rows of an audit that come from cross-validation: estimates, tests and the learning curve."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from versionspace import progress
from versionspace.auditing import intervals, performance
from versionspace.auditing.dataset import Dataset
from versionspace.auditing.estimates import CrossValidation, cross_validate
from versionspace.auditing.findings import Findings
from versionspace.auditing.intervals import INFLATION
from versionspace.auditing.logistic import NoFit
from versionspace.auditing.permutation import cross_validated_test, within_batches_test
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.splits import Split, fold_splits
from versionspace.auditing.study import Study
from versionspace.auditing.training import fail
from versionspace.auditing.verdict import Evidence, add_tests
from versionspace.auditing.wording import percent
from versionspace.numerics.arrays import Indices
from versionspace.text import counted

_SHARES = [0.1, 0.2, 0.35, 0.5, 0.75, 1.0]  # of the training rows, along the learning curve
_NAMES = ["auc", "auc-p", *performance.RATES]


def validate(
    study: Study, found: Findings, resampler: Resampler, rng: Generator
) -> Evidence | None:
    """Add these rows, and return what the verdict rests on; None if there is no estimate."""
    data, design = study.data, study.design
    if design.too_few:
        found.withhold(_NAMES, design.too_few)
        return None
    for_folds, for_shuffles, for_curve, for_thresholds, for_batches, for_others = rng.spawn(6)
    partitions = [design.folds(for_folds) for _ in range(study.repeats)]
    try:
        evidence = _evidence(study, resampler, partitions, for_shuffles, for_thresholds)
        if data.batches and study.permutations:
            within = within_batches_test(
                resampler, data.batches.codes, study.permutations, for_batches
            )
            evidence = replace(evidence, within_batches=within)
        if data.features.doubtful and _do_others_vary(data):
            rest = replace(resampler, inputs=study.inputs_without_doubtful())
            without = _evidence(study, rest, partitions, for_others)
            evidence = replace(evidence, without_doubtful=without)
        if data.replicates:
            alone = replace(resampler, design=design.ungrouped())
            folds = [alone.design.folds(for_others) for _ in partitions]
            evidence = replace(evidence, independent=_evidence(study, alone, folds, for_others))
    except NoFit as failure:
        fail(found, _NAMES, failure)
        return None
    assert evidence.validation is not None
    _add_estimates(study, found, evidence.validation)
    add_tests(study, found, evidence)
    _add_learning_curve(found, resampler, partitions[0], for_curve)
    return evidence


def _evidence(
    study: Study,
    resampler: Resampler,
    partitions: list[Indices],
    for_shuffles: Generator,
    for_thresholds: Generator | None = None,
) -> Evidence:
    """The AUC and its test, for one reading of the table."""
    validation, test = cross_validate(resampler, partitions, for_thresholds), None
    if study.permutations:
        test = cross_validated_test(resampler, partitions[0], study.permutations, for_shuffles)
    auc = intervals.aucs(validation.comparisons, resampler.design, INFLATION)[0]
    return Evidence(auc, test, validation)


def _do_others_vary(data: Dataset) -> bool:
    """Whether any feature varies besides the doubtful ones."""
    varies = np.fmax.reduce(data.values) > np.fmin.reduce(data.values)
    return bool(np.delete(varies, data.features.doubtful_columns).any())


def _add_estimates(study: Study, found: Findings, validation: CrossValidation) -> None:
    classes, scores = validation.guesses.classes.astype(np.intp), validation.guesses.scores
    if validation.neglected is not None:
        found.say(_neglect(study, validation, validation.neglected))
    aucs = intervals.aucs(validation.comparisons, study.design, INFLATION)
    performance.add_predictions(study, found, classes, scores)
    performance.add_aucs(study, found, scores, aucs)
    performance.add_rates(study, found, classes, INFLATION)
    found.say(
        "None of this holds if the features were picked by looking at these labels: give them "
        "all, and let `select` pick inside the folds."
    )


def _neglect(study: Study, validation: CrossValidation, code: int) -> str:
    """A sentence on a classifier that seldom answers this class."""
    given = np.unique(validation.own)
    if len(given) == 1:
        habit = f"always answers {study.class_words(int(given[0]))}"
    else:
        share, due = (
            percent(np.mean(each == code)) for each in (validation.own, study.design.labels)
        )
        habit = (
            f"answers {study.class_words(code)} for only {share} of the rows, where {due} are due"
        )
    sentence = f"At its own threshold the classifier {habit}"
    if validation.has_moved:
        return f"{sentence}, so the next figures use a threshold that was chosen inside the folds."
    return f"{sentence}, and there are too few {study.units} to choose a better one."


def _add_learning_curve(
    found: Findings, resampler: Resampler, folds: Indices, rng: Generator
) -> None:
    """Cross-validate on growing parts of each fold's training rows, the last being all."""
    trains, tests = zip(*fold_splits(folds), strict=True)
    subsets = [resampler.design.nested(train, _SHARES, rng) for train in trains]
    points, refusals = {}, []
    with progress.task("learning curve", len(_SHARES) * len(tests)):
        for parts in zip(*subsets, strict=True):
            try:
                point = _curve_point(resampler, list(zip(parts, tests, strict=True)))
            except (NoFit, IndexError, ValueError) as refusal:  # it did fit all the training rows
                refusals.append(refusal)
            else:
                points[point["examples"]] = point
    found.details["learning_curve"] = list(points.values())
    if refusals:
        lacking, why = counted(len(refusals), "size"), refusals[-1]
        found.remark(f"The learning curve lacks {lacking}, too small to fit: {why}.")


def _curve_point(resampler: Resampler, splits: list[Split]) -> dict[str, Any]:
    both = [(train, np.append(train, test)) for train, test in splits]
    own, new = [], []
    for (train, rows), guesses in zip(both, resampler.real(both), strict=True):
        wrong = guesses.classes != resampler.design.labels[rows]
        own.append(wrong[: len(train)])
        new.append(wrong[len(train) :])
    return {
        "examples": float(np.mean([len(train) for train, _ in splits])),
        "train_error": float(np.concatenate(own).mean()),
        "cv_error": float(np.concatenate(new).mean()),
        "cv_error_se": float(np.std([each.mean() for each in new], ddof=1) / len(new) ** 0.5),
    }
