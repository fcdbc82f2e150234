"""A whole audit: its parts, in the order in which their sentences are read."""

import numpy as np

from versionspace._version import __version__
from versionspace.auditing import external, geometry, training
from versionspace.auditing.confounding import confounding_checks
from versionspace.auditing.findings import Findings, Records
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.study import Study
from versionspace.auditing.validation import validation
from versionspace.auditing.verdict import Evidence, verdict
from versionspace.notes import Note
from versionspace.parallel.local import local_pool

_MOST_WARNINGS = 5  # of the classifier's own
# What a row rests on, and its sources.
_METHODS = {
    "auc": ("estimate", "newcombe2006,hanley1982"),
    "auc-p": ("exact test", ""),
    "error": ("estimate", "wilson1927"),
    "cover-probability": ("theorem", "cover1965"),
    "holdout-bound": ("theorem", "clopper1934,langford2005"),
    "vc-bound": ("theorem", "vapnik1971,mohri2018"),
    "hypergeometric-bound": ("theorem", "leboeuf2021"),
}


def examine(study: Study, workers: int) -> Findings:
    """All findings. The summary opens with the verdict, the counts and the rates."""
    data = study.data
    # Each part has a stream of its own, so that more permutations move no split.
    streams = np.random.default_rng(study.seed).spawn(5)
    for_training, for_folds, for_hold_out, for_gap, for_confounders = streams
    found = Findings(notes=data.notes) + geometry.counts(study)
    evidence: Evidence | None
    if study.is_fitted_elsewhere:
        judged, evidence = external.judge(study, for_folds)
        found += judged
    else:
        with local_pool(workers) as pool:
            resampler = Resampler(study.inputs, study.design, study.learner, pool)
            fitted = training.training(study, resampler, for_training)
            validated, evidence = validation(study, resampler, for_folds)
            found += validated.as_paragraph()
            found += training.hold_out(study, resampler, for_hold_out).as_paragraph()
        found += (geometry.planes(study, for_gap) + fitted).as_paragraph()
        name = study.learner.model.name
        found += Findings(notes=study.learner.notes)
        for text in sorted(resampler.warnings)[:_MOST_WARNINGS]:
            found += Findings(notes=[Note(f"{name} reports: {text}.", "warning")])
    found += confounding_checks(study, for_confounders)
    warnings = sum(note.level == "warning" for note in set(found.notes))
    closing = [f"The analysis used versionspace {__version__}, with seed {study.seed}."]
    if data.replicates:
        closing.insert(0, f"The groups were inferred from the table: {data.replicates.evidence}.")
    if evidence is not None:
        closing.append(f"Result: {evidence.results(study)}.")
    opening = Findings(summary=[verdict(study, evidence, warnings)])
    return opening + found + Findings(details={"methods": _methods(found)}, methods=closing)


def _methods(found: Findings) -> Records:
    answered = {row.name for row in found.rows if row.value is not None}
    return [
        {"name": name, "rigour": rigour, "references": references}
        for name, (rigour, references) in _METHODS.items()
        if name in answered
    ]
