"""The sentences that open an audit, and the rows of the tests on which they rest.

One test decides, and it is fixed beforehand: that of the AUC. A test within batches, or without
columns that may be no measurements, can only take a signal away. One that parts replicates is only
reported.
"""

from dataclasses import dataclass

from versionspace.auditing.estimates import CrossValidation
from versionspace.auditing.findings import Findings
from versionspace.auditing.intervals import Estimate
from versionspace.auditing.permutation import PermutationTest
from versionspace.auditing.study import Study
from versionspace.auditing.training import NO_SHUFFLES
from versionspace.auditing.wording import auc_text, p_text, percent_range
from versionspace.text import joined

LEVEL = 0.05
_CLEAR = 0.01  # a larger p may cross the level with other folds
_METHOD = "permutation test"


@dataclass(frozen=True)
class Evidence:
    """What a verdict rests on. For classes without scores, ``auc`` is the balanced accuracy."""

    auc: Estimate
    test: PermutationTest | None
    validation: CrossValidation | None = None  # None for a model that was fitted elsewhere
    within_batches: PermutationTest | None = None
    without_doubtful: "Evidence | None" = None
    independent: "Evidence | None" = None  # with the replicates that were found taken apart
    has_scores: bool = True

    @property
    def is_significant(self) -> bool:
        return self.test is not None and self.test.p <= LEVEL

    @property
    def words(self) -> str:
        figure = f"AUC {auc_text(self.auc)}"
        if not self.has_scores:
            figure = f"balanced accuracy {percent_range(self.auc)}"
        return figure if self.test is None else f"{figure}, {p_text(self.test.p)}"

    def results(self, study: Study) -> str:
        """The figures for a paper, with the further tests: the first is never quoted alone."""
        parts = [self.words]
        if (within := self.within_batches) is not None:
            found = "no test is possible" if within.least_p == 1 else p_text(within.p)
            parts.append(f"within batches, {found}")
        if self.without_doubtful is not None:
            parts.append(f"without {_doubtful_names(study)}, {self.without_doubtful.words}")
        return "; ".join(parts)


def add_tests(study: Study, found: Findings, evidence: Evidence) -> None:
    """Add the p-values, the other readings, and the shuffles behind the verdict."""
    for ending, other, more in (
        ("independent", evidence.independent, ""),
        ("without-doubtful", evidence.without_doubtful, f": {_doubtful_names(study)}"),
    ):
        if other is not None and other.has_scores:
            found.add(f"auc-{ending}", other.auc, study.method, more)
        if other is not None and other.test is not None:
            found.add(f"auc-p-{ending}", other.test.p, _METHOD)
    if (test := evidence.test) is None:
        found.withhold(["auc-p"], NO_SHUFFLES)
        return
    ranked = "" if evidence.has_scores else "; the predicted classes stand for scores"
    found.add("auc-p", test.p, _METHOD, f"; {test.extent}, so at least {test.least_p:.2g}{ranked}")
    found.add("auc-statistic", test.aucs[0], _METHOD)
    found.details["permutations"] = [{"auc": auc} for auc in test.aucs[1:]]
    found.details["test"] = [{"statistic": "auc", "value": test.aucs[0], "p": test.p}]
    within = evidence.within_batches
    if within is not None and within.least_p == 1:
        found.withhold(["auc-p-within-batches"], "no batch has two classes to shuffle")
    elif within is not None:
        more = f"; {within.extent}, so at least {within.least_p:.2g}"
        found.add("auc-p-within-batches", within.p, _METHOD, more)


def verdict(study: Study, evidence: Evidence | None, warnings: int) -> list[str]:
    """The sentences of the opening paragraph. ``warnings`` counts those that follow it."""
    if evidence is not None:
        sentences = _weighed(study, evidence) + _both_readings(study, evidence)
    elif study.design.too_few:
        sentences = [f"No verdict: nothing can be measured, with {study.design.too_few}."]
    else:
        sentences = ["No verdict: the classifier could not be fitted. The warnings say why."]
    if warnings:
        which = "the warning" if warnings == 1 else f"the {warnings} warnings"
        sentences.append(f"Read {which} before you rely on this.")
    return sentences


def _doubtful_names(study: Study) -> str:
    features = study.data.features
    return joined([features.table.columns_text([place]) for place in features.doubtful], 5)


def _both_readings(study: Study, evidence: Evidence) -> list[str]:
    """Why rows were kept together, and what they would give otherwise."""
    found, other = study.data.replicates, evidence.independent
    if found is None or other is None:
        return []
    return [
        f"This keeps together the rows of {found.count:,} apparent subjects, since "
        f"{found.evidence}. If they are not replicates, give `independent`: {other.words}."
    ]


def _weighed(study: Study, evidence: Evidence) -> list[str]:
    test = evidence.test
    doubtful = _doubtful_names(study) if not study.is_fitted_elsewhere else ""
    both_ways = [_without(doubtful, evidence.without_doubtful)] if doubtful else []
    if test is None:
        return [f"No test was run, so there is no verdict: {evidence.words}.", *both_ways]
    if test.least_p > LEVEL:
        return [_powerless(study, evidence, test), *both_ways]
    if not evidence.is_significant:
        return [_no_evidence(study, evidence), *both_ways]
    within, rest = evidence.within_batches, evidence.without_doubtful
    rivals = []
    if study.data.batches and within is not None and within.p > LEVEL:
        rivals.append(f"the batch{study.data.batches.source.aside}".removesuffix(","))
    if doubtful and (rest is None or not rest.is_significant):
        rivals.append(doubtful)
    p = test.p
    is_slight = evidence.has_scores and evidence.auc.lower < 0.5
    is_weak = is_slight and p > _CLEAR and p > test.least_p
    if rivals:
        opening = f"What looks like a signal may be only {' or '.join(rivals)}"
    elif is_weak:
        opening = "Weak evidence of a signal"
    else:
        carriers = "The model's answers" if study.is_fitted_elsewhere else "The features"
        opening = f"{carriers} carry a signal"
    sentences = [f"{opening}: {evidence.words}."]
    if within is not None:
        sentences.append(_within(within))
    if test.least_p > _CLEAR and test.is_complete:
        sentences.append(
            f"That is little to go on: so few {study.units} have only {len(test.aucs):,} "
            f"labelings, and cannot give less than {p_text(test.least_p)}."
        )
    elif is_weak:
        sentences.append(
            f"Pure noise does as well in one table of {1 / p:.0f}, the interval includes guessing, "
            "and other folds may not show it. Confirm it on new rows."
        )
    elif is_slight:
        sentences.append("The interval is cautious, and leaves open that the signal is slight.")
    return sentences + both_ways


def _powerless(study: Study, evidence: Evidence, test: PermutationTest) -> str:
    if not test.is_complete:
        return f"Too few permutations to tell: {evidence.words}. Give `permutations` 19 or more."
    return (
        f"Too few {study.units} to tell: {evidence.words}. They have only {len(test.aucs):,} "
        f"labelings, so even a perfect classifier would get {p_text(test.least_p)}, and none can "
        f"reach {LEVEL}."
    )


def _no_evidence(study: Study, evidence: Evidence) -> str:
    """The verdict, with how much of a signal the interval says may have been missed."""
    missed = "This classifier does little better than guessing, if at all; another might."
    if not evidence.has_scores or evidence.auc.upper > 0.6:
        missed = f"That does not show that there is none: more {study.units} might find one."
    return f"No evidence of a signal: {evidence.words}. {missed}"


def _within(test: PermutationTest) -> str:
    p = test.p
    if test.least_p == 1:
        return "No batch holds two classes, so this table cannot tell class from batch."
    if test.least_p > LEVEL:
        return f"The batches are too seldom mixed for a test within them to tell ({p_text(p)})."
    if p <= LEVEL:
        return f"It holds within batches too ({p_text(p)})."
    return f"Within batches there is no evidence of it ({p_text(p)})."


def _without(doubtful: str, rest: Evidence | None) -> str:
    found = "no feature is left" if rest is None else rest.words
    return f"Without {doubtful}, which may be no measurement: {found}."
