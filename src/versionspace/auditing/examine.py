"""A whole audit: its parts, in the order in which their paragraphs are read."""

import numpy as np

from versionspace.auditing import external, geometry, methods, training
from versionspace.auditing.confounding import check_confounders
from versionspace.auditing.findings import Findings
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.study import Study
from versionspace.auditing.validation import validate
from versionspace.auditing.verdict import Evidence, verdict
from versionspace.parallel.local import local_pool

_MOST_WARNINGS = 5  # of the classifier's own


def examine(study: Study, workers: int) -> Findings:
    """All findings. The summary opens with the verdict, the counts and the rates."""
    # Each part has a stream of its own, so that more permutations move no split.
    streams = np.random.default_rng(study.seed).spawn(5)
    for_training, for_folds, for_hold_out, for_gap, for_confounders = streams
    found = Findings(list(study.data.notes))
    _count(study, found)
    found.new_paragraph()
    evidence: Evidence | None
    if study.is_fitted_elsewhere:
        evidence = external.judge(study, found, for_folds)
    else:
        with local_pool(workers) as pool:
            resampler = Resampler(study.inputs(), study.design, study.learner, pool)
            evidence = validate(study, found, resampler, for_folds)
            found.new_paragraph()
            training.hold_out(study, found, resampler, for_hold_out)
            found.new_paragraph()
            geometry.planes(study, found, for_gap)
            training.training_errors(study, found, resampler, for_training)
        found.notes += study.learner.notes
        for text in sorted(resampler.warnings)[:_MOST_WARNINGS]:
            found.warn(f"{study.learner.model.name} reports: {text}.")
    check_confounders(study, found, for_confounders)
    warnings = sum(note.level == "warning" for note in set(found.notes))
    found.paragraphs.insert(0, verdict(study, evidence, warnings))
    found.details["methods"] = methods.references(found)
    found.details["methods_paragraph"] = [{"text": methods.paragraph(study, evidence)}]
    return found


def _count(study: Study, found: Findings) -> None:
    """Add the rows and the sentence that say what was audited."""
    data, design = study.data, study.design
    rows, sizes = len(design.labels), design.class_sizes.tolist()
    found.add("rows", rows)
    found.add("majority-rows", sizes[0], more=f", {study.class_words(0)}")
    found.add("minority-rows", sizes[-1], more=f", {study.class_words(-1)}")
    found.add("unlabelled-rows", data.unlabelled_rows)
    found.add("duplicate-rows", data.duplicate_rows)
    found.add("majority-error", (rows - sizes[0]) / rows)
    if design.is_grouped:
        found.add("groups", len(design.sizes))
    if not study.is_fitted_elsewhere:
        found.add("features", data.features.count)
    classes = zip(data.classes.names, sizes, strict=True)
    found.details["classes"] = [{"class": name, "rows": size} for name, size in classes]
    found.details["columns"] = [{"column": name, "role": role} for name, role in data.roles]
    size, names = methods.size_text(study), methods.classes_text(study)
    found.say(f"The audit has {size}. By {data.label_words}, the classes are {names}.")
