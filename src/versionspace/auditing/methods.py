"""How an audit was done, as a paragraph for a paper, and the sources of its figures."""

from collections.abc import Iterator

import numpy as np

from versionspace._version import __version__
from versionspace.auditing.estimates import INNER_FOLDS, TUNED_REPEATS, CrossValidation
from versionspace.auditing.findings import Findings, Records
from versionspace.auditing.intervals import INFLATION
from versionspace.auditing.study import Study
from versionspace.auditing.verdict import Evidence
from versionspace.tables.gaps import substitutions
from versionspace.text import counted, joined

# What a row rests on, and its sources.
_REFERENCES = {
    "auc": ("estimate", "newcombe2006,hanley1982"),
    "auc-p": ("exact test", ""),
    "error": ("estimate", "wilson1927"),
    "cover-probability": ("theorem", "cover1965"),
    "holdout-bound": ("theorem", "clopper1934,langford2005"),
    "vc-bound": ("theorem", "vapnik1971,mohri2018"),
    "hypergeometric-bound": ("theorem", "leboeuf2021"),
}


def references(found: Findings) -> Records:
    """The rigour and the sources of the rows that have a value."""
    return [
        {"name": name, "rigour": rigour, "references": sources}
        for name, (rigour, sources) in _REFERENCES.items()
        if "value" in found.rows.get(name, ())
    ]


def paragraph(study: Study, evidence: Evidence | None) -> str:
    """The data, what was done with them, and the result if there is one."""
    sentences = [f"The data had {size_text(study)}, in the classes {classes_text(study)}."]
    for words, cells in substitutions(study.data.features.table).items():
        sentences.append(f"The analysis took {counted(len(cells), 'cell')} {words}.")
    if evidence is not None:
        validation = evidence.validation
        sentences += _cross_validation(study, validation) if validation else _given_answers(study)
        sentences += _tests(study, evidence)
    if replicates := study.data.replicates:
        sentences.append(f"The groups were inferred from the table: {replicates.evidence}.")
    sentences.append(f"The analysis used versionspace {__version__}, with seed {study.seed}.")
    if evidence is not None:
        sentences.append(f"Result: {evidence.results(study)}.")
    return " ".join(sentences)


def size_text(study: Study) -> str:
    """Such as "80 rows in 20 groups and 38 features"."""
    size = f"{len(study.design.labels):,} rows"
    if study.design.is_grouped:
        size += f" in {len(study.design.sizes):,} groups"
    if not study.is_fitted_elsewhere:
        size += f" and {counted(study.data.features.count, 'feature')}"
    return size


def classes_text(study: Study) -> str:
    """Such as "'well' (45 rows) and 'ill' (35 rows); 'ill' counts as positive"."""
    sizes, positive = enumerate(study.design.class_sizes.tolist()), study.data.positive
    text = joined([f"{study.class_words(code)} ({counted(size, 'row')})" for code, size in sizes])
    return text if positive is None else f"{text}; {study.class_words(positive)} counts as positive"


def _cross_validation(study: Study, validation: CrossValidation) -> Iterator[str]:
    learner, design = study.learner, study.design
    is_many = len(design.class_sizes) > 2
    settings = learner.model.settings
    if is_many and learner.classifier is None:
        settings += "; each class against the rest"
    yield f"The classifier was {learner.model.name} ({settings})."
    yield _preprocessing(study)
    scheme = f"{validation.fold_count} stratified folds" + " of whole groups" * design.is_grouped
    scheme += f", drawn {study.repeats} times" * (study.repeats > 1)
    yield (
        f"Performance was estimated by cross-validation with {scheme}. The area under the ROC "
        f"curve (AUC) was {validation.auc_scheme}"
        + (", for each class against the rest and then over the classes." if is_many else ".")
    )
    if study.repeats > 1:
        yield "The rates are those of the draw whose errors were nearest to the mean."
    if validation.has_moved:
        yield (
            "Since the classifier seldom predicted one class, the threshold was set midway "
            f"between the classes' mean scores in an inner cross-validation (up to {INNER_FOLDS} "
            "folds) of each training set, in "
            f"{counted(min(study.repeats, TUNED_REPEATS), 'repeat')}."
        )
    grouping = ", and by the design effect of the groups" if design.is_grouped else ""
    yield (
        "The 95% intervals are score intervals (Wilson's for proportions, Newcombe's for the "
        f"AUC), with the variance multiplied by {INFLATION:g} to allow for the dependence between "
        f"folds{grouping}."
    )


def _preprocessing(study: Study) -> str:
    learner, values = study.learner, study.data.values
    if learner.is_raw:
        return "It received the columns as they were, and was fitted on the training rows alone."
    steps = []
    if learner.has_logarithms:
        zeros = " (zeros as half the least positive value)" if np.isneginf(values).any() else ""
        steps.append(f"log-transformed{zeros}")
    if study.data.features.categories:
        steps.append("one-hot encoded where categorical")
    if np.isnan(values).any():
        steps.append("mean-imputed")
    steps.append("standardized")
    selection = ""
    if learner.select is not None:
        selection = f", and the {learner.select:,} with the largest F statistic were kept"
    return f"Features were {joined(steps)}{selection}, using the training rows of each fold alone."


def _given_answers(study: Study) -> Iterator[str]:
    given = [name for name in ("predictions", "scores") if getattr(study.data, name) is not None]
    yield f"A model that had been fitted elsewhere was judged by its {joined(given)} on these rows."
    grouping = ", widened by the design effect of the groups" if study.design.is_grouped else ""
    if "predictions" in given:
        kind = "Wilson's score intervals" if grouping else "exact (Clopper-Pearson)"
        yield f"The 95% intervals of proportions are {kind}{grouping}."
        yield "The balanced accuracy has a score interval."
    if "scores" in given:
        yield f"The area under the ROC curve (AUC) has Newcombe's 95% score interval{grouping}."


def _tests(study: Study, evidence: Evidence) -> Iterator[str]:
    if evidence.test is None:
        return
    if study.is_fitted_elsewhere:
        statistic = "AUC" if evidence.has_scores else "AUC of the predicted classes"
    elif study.design.is_small:
        left_out = "each group" if len(study.design.sizes) == 2 else f"pairs of {study.units}"
        statistic = f"AUC on {left_out} left out in turn"
    else:
        statistic = "AUC pooled over one set of folds, within which labels were permuted"
    whole = ", keeping each group together" if study.design.is_grouped else ""
    again = "" if study.is_fitted_elsewhere else "; every step was fitted again for each labeling"
    yield (
        f"Significance was assessed by a one-sided permutation test of the {statistic}{whole}"
        f"{again} ({evidence.test.extent})."
    )
    within = evidence.within_batches
    if (batches := study.data.batches) and within is not None and within.least_p < 1:
        yield f"The test was repeated within the {len(batches.names):,} batches."
