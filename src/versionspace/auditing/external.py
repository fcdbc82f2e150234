"""Judging a model that was fitted elsewhere, by its answers on rows that it never saw."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from versionspace.auditing import intervals, performance
from versionspace.auditing.auc import compare
from versionspace.auditing.findings import Findings
from versionspace.auditing.learners import scored_classes
from versionspace.auditing.permutation import PermutationTest, fixed_scores_test
from versionspace.auditing.splits import Design
from versionspace.auditing.study import Study
from versionspace.auditing.training import HELD_OUT, certify
from versionspace.auditing.verdict import Evidence, add_tests
from versionspace.numerics.arrays import Floats, Indices


def judge(study: Study, found: Findings, rng: Generator) -> Evidence:
    """Add the model's rates, AUC, tests and bound, and return what the verdict rests on."""
    data, design = study.data, study.design
    for_test, for_batches, for_bound, for_rows = rng.spawn(4)
    classes, scores = data.predictions, None
    if data.scores is not None:  # they are for the positive class, and a learner's for class 1
        scores = data.scores[:, None] * (1 if data.positive == 1 else -1)

    evidence = _evidence(study, design, scores, for_test)
    if data.batches:
        within = _test(study, design, scores, data.batches.codes, for_batches)
        evidence = replace(evidence, within_batches=within)
    if data.replicates:
        independent = _evidence(study, design.ungrouped(), scores, for_rows)
        evidence = replace(evidence, independent=independent)
    add_tests(study, found, evidence)
    _check_direction(study, found, evidence)

    performance.add_predictions(study, found, classes, scores)
    if scores is None:
        found.withhold(["auc"], "needs `scores`")
    else:
        performance.add_aucs(study, found, scores, [evidence.auc])
    if classes is None:
        found.withhold([*performance.RATES, *HELD_OUT], "needs `predictions`")
    else:
        performance.add_rates(study, found, classes, inflation=1)
    found.say(
        "All of this holds only if these rows had no part in fitting the model, or in choosing "
        "its features, settings or threshold."
    )
    if classes is not None:
        rows = design.one_of_each(for_bound)
        found.new_paragraph()
        certify(study, found, classes[rows] != design.labels[rows])
    return evidence


def _evidence(study: Study, design: Design, scores: Floats | None, rng: Generator) -> Evidence:
    """The AUC and its test. Without scores, the balanced accuracy stands for the AUC."""
    if scores is None:
        right = np.asarray(study.data.predictions) == design.labels
        figure = intervals.balanced_share(right, design, 1)
    else:
        figure = intervals.aucs(compare(design, [(np.arange(len(scores)), scores)]), design, 1)[0]
    test = _test(study, design, scores, np.zeros_like(design.labels), rng)
    return Evidence(figure, test, has_scores=scores is not None)


def _test(
    study: Study, design: Design, scores: Floats | None, batches: Indices, rng: Generator
) -> PermutationTest | None:
    if not study.permutations:
        return None
    if scores is None:  # classes rank the rows too; of two, their AUC is the balanced accuracy
        answers = np.asarray(study.data.predictions)[:, None]
        scores = (answers == scored_classes(len(design.class_sizes))).astype(float)
    return fixed_scores_test(scores, design.shuffles(batches), batches, study.permutations, rng)


def _check_direction(study: Study, found: Findings, evidence: Evidence) -> None:
    """Warn of a model of two classes that does clearly worse than guessing."""
    positive = study.data.positive
    if positive is None or len(study.design.class_sizes) > 2 or evidence.auc.upper >= 0.5:
        return
    taken, other = study.class_words(positive), study.class_words(1 - positive)
    if evidence.has_scores:
        found.warn(
            f"High scores were taken to mean {taken}, but they go with {other}. If that is the "
            "class they are for, name it as `positive`."
        )
    else:
        found.warn(
            f"The prediction {taken} goes with the class {other}. Check that `predictions` codes "
            "the classes as the label does."
        )
