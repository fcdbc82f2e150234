"""The rows of an audit that come from single fits: the training error and the bounds."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from versionspace import progress
from versionspace.auditing.findings import Findings
from versionspace.auditing.geometry import NEEDS_TWO
from versionspace.auditing.intervals import exact_share
from versionspace.auditing.logistic import NoFit
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.study import Study
from versionspace.auditing.wording import confidence, percent, percent_above
from versionspace.bounds.binomial import exact_binomial
from versionspace.bounds.growth import Growth
from versionspace.bounds.hypergeometric import hypergeometric
from versionspace.bounds.records import Premises
from versionspace.bounds.uniform import vapnik_chervonenkis
from versionspace.numerics.arrays import Flags

_TRAINING_SHUFFLES = 100
HELD_OUT = ["holdout-error", "holdout-bound"]
_THEOREMS = {
    "vc-bound": ("vapnik-chervonenkis", vapnik_chervonenkis),
    "hypergeometric-bound": ("hypergeometric", hypergeometric),
}
NO_SHUFFLES = "`permutations` is 0"


def fail(found: Findings, names: Sequence[str], failure: NoFit) -> None:
    """Add these rows, marked as failed."""
    found.withhold(names, "a fit failed", "failed")
    remedy = "Change the `model` or `classifier`, or its settings."
    found.warn(f"A fit failed: {failure}. {remedy}")


def training_errors(study: Study, found: Findings, resampler: Resampler, rng: Generator) -> None:
    """Add the training error on the real and on shuffled labels, and the bounds that rest on it."""
    design, model = study.design, study.learner.model
    count = 0 if design.too_few else min(study.permutations, _TRAINING_SHUFFLES)
    labelings, everyone = design.shuffles().draw(count, rng), np.arange(len(design.labels))
    try:
        with progress.task("training", len(labelings)):
            (guesses,) = resampler.run(labelings, [(everyone, everyone)])
    except NoFit as failure:
        bounds = list(_THEOREMS) if model.is_linear else []
        fail(found, ["train-error", "shuffled-train-error", *bounds], failure)
        return
    mistakes = (guesses.classes != labelings).sum(axis=1)
    errors = mistakes / len(everyone)
    found.add("train-error", errors[0], model.name)
    sentence = f"The training accuracy of {model.name} is {percent(1 - errors[0])}"
    if count:
        found.add("shuffled-train-error", errors[1:].mean(), "sampled", f", the mean of {count}")
        sentence += f", and {percent(1 - errors[1:].mean())} on shuffled labels"
    else:
        found.withhold(["shuffled-train-error"], design.too_few or NO_SHUFFLES)
    found.say(f"{sentence}.")
    if model.is_linear:
        _add_uniform_bounds(study, found, int(mistakes[0]))


def hold_out(study: Study, found: Findings, resampler: Resampler, rng: Generator) -> None:
    """Add the error on rows that are held out at random, and the bound that it gives."""
    design = study.design
    if design.too_few:
        found.withhold(HELD_OUT, design.too_few)
        return
    train, test = design.hold_out(rng)
    try:
        with progress.task("hold-out", 1):
            (guesses,) = resampler.real([(train, test)])
    except NoFit as failure:
        fail(found, HELD_OUT, failure)
        return
    certify(study, found, guesses.classes != design.labels[test])


def certify(study: Study, found: Findings, is_wrong: Flags) -> None:
    """Add the test-set bound, from the mistakes on independent rows that the rule never saw."""
    design, mistakes, tests = study.design, int(is_wrong.sum()), len(is_wrong)
    upper = holdout_bound(mistakes, tests, study.delta)
    which = ", one from each group held out" if design.is_grouped else ""
    more = f"{which}: {mistakes:,} of {tests:,}"
    found.add("holdout-error", exact_share(mistakes, tests), "hold-out", more)
    found.add_bound("holdout-bound", upper, "binomial", _at_delta(study))
    if upper >= 1:
        found.say("The hold-out test certifies nothing.")
        return
    is_idle = upper >= 1 - design.class_sizes[0] / len(design.labels)
    found.say(
        f"If the {study.units} are independent draws, a hold-out test certifies an error of at "
        f"most {percent_above(upper)}, with {confidence(study.delta)}"
        + (": no better than guessing." if is_idle else ".")
    )


def holdout_bound(mistakes: int, tests: int, delta: float) -> float:
    """The exact binomial upper bound on the error of one rule."""
    return float(exact_binomial(Premises("test-set", math.log(delta)), tests, mistakes).upper)


def _add_uniform_bounds(study: Study, found: Findings, mistakes: int) -> None:
    """Add the bounds for planes. They count all features, since the rank depends on the sample."""
    if len(study.design.class_sizes) > 2:
        found.withhold(_THEOREMS, NEEDS_TWO)
        return
    if study.design.is_grouped:
        found.withhold(_THEOREMS, "withheld, since a group's rows are not independent")
        found.remark(
            "The VC and hypergeometric bounds need independent rows, so with groups they are "
            "withheld. The hold-out bound is taken over groups: it is for a row of a new group."
        )
        return
    # A filled gap scores as a further weight would on an indicator of that gap. So does a zero
    # whose logarithm is filled in.
    values = study.data.values
    filled = sum(int(test(values).any(axis=0).sum()) for test in (np.isnan, np.isneginf))
    if filled:
        found.remark(
            "The VC and hypergeometric bounds count a further feature for each column with "
            "missing values, or with zeros under a logarithm."
        )
    growth = Growth("cover", study.data.features.count + filled + 1)
    setting, uppers = Premises("growth", math.log(study.delta), growth=growth), []
    for name, (method, theorem) in _THEOREMS.items():
        uppers.append(theorem(setting, len(values), mistakes).upper)
        found.add_bound(name, uppers[-1], method, _at_delta(study))
    if min(uppers) >= 1:
        found.say("The VC and hypergeometric bounds are vacuous at this size.")
        return
    first, second = ("is vacuous" if u >= 1 else f"gives {percent_above(u)}" for u in uppers)
    found.say(
        f"From the training error alone, the VC bound {first} and the hypergeometric {second}."
    )


def _at_delta(study: Study) -> str:
    return f", at delta = {study.delta:.10g}"
