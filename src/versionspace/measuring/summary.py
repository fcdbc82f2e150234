"""A measurement in words: its summary, its notes and the perceptron's theory to draw beside it."""

import math
import statistics
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np

from versionspace.auditing.intervals import Estimate
from versionspace.auditing.learners import MODELS
from versionspace.auditing.study import Study
from versionspace.auditing.wording import confidence, percent, percent_above
from versionspace.measuring.dimension import CAPACITY, perceptron_gap
from versionspace.measuring.experiment import Measurement, vc_gap
from versionspace.measuring.trials import fit_count
from versionspace.notes import Note
from versionspace.text import counted

METHODS = [
    {"name": "effective-dimension", "rigour": "replica", "references": "aubin2020,abbaras2020"},
    {"name": "capacity", "rigour": "simulation", "references": "cover1965"},
    {"name": "vc-dim-floor", "rigour": "theorem", "references": "sauer1972,opper1994"},
    {"name": "vc_bound_floor", "rigour": "theorem", "references": "parrondo1993,engel1993"},
    {"name": "holdout-bound", "rigour": "theorem", "references": "clopper1934,langford2005"},
]
_MISSING = Estimate(math.nan, math.nan, math.nan)


def summary_rows(study: Study, found: Measurement) -> list[dict[str, Any]]:
    """The five figures. Those that the opening speaks of have their sentence as ``text``."""
    last, limit = found.rows[-1], found.dimension.limit
    if limit is None and last["trials"]:
        seen = last["effective_dimension"] - 2 * np.nan_to_num(last["effective_dimension_se"])
        least = _fewest_weights(found) if math.isnan(seen) else max(seen, 0)
        limit = Estimate(math.nan, least, math.inf)
    bound = math.nan if found.holdout is None else found.holdout.bound
    figures = {
        "effective-dimension": (limit, _dimension_text(study, found)),
        "growth-exponent": (found.dimension.exponent, None),
        "capacity": (found.capacity if last["trials"] else None, None),
        "vc-dim-floor": (Estimate(found.floor, found.floor, math.nan), _gaps_text(found)),
        "holdout-bound": (Estimate(bound, math.nan, bound), _holdout_text(study, found)),
    }
    return [
        {"name": name, **asdict(figure or _MISSING), "text": text}
        for name, (figure, text) in figures.items()
    ]


def theory_rows(study: Study, found: Measurement) -> list[dict[str, Any]]:
    """The VC bound at the floor and the perceptron's gap on coin tosses, on a fine grid."""
    ends = found.rows[0]["examples"] / 1.3, found.rows[-1]["examples"] * 1.3
    sizes, limit = np.unique(np.geomspace(*ends, 80).round()), found.dimension.limit
    gaps = np.full(len(sizes), math.nan)
    if limit is not None:
        gaps = perceptron_gap(sizes / found.design_effect, limit.value)
    return [
        {
            "examples": size,
            "noise_gap": gap,
            "vc_bound_floor": vc_gap(size, found.floor, study.delta),
        }
        for size, gap in zip(sizes.astype(int).tolist(), gaps, strict=True)
    ]


def notes(study: Study, found: Measurement) -> list[Note]:
    """What bears on the numbers: fits that failed or warned, and rows that share a coin."""
    listed = list(study.learner.notes)
    if failed := sum(row["failed_trials"] for row in found.rows):
        last = [each.failure for each in found.fits if each.failure][-1]
        text = f"{counted(failed, 'fit')} failed, each losing its trial. The last: {last}."
        listed.append(Note(text, "warning"))
    if warned := [sorted(each.warnings) for each in found.fits if each.warnings]:
        text = (
            f"{len(warned):,} of {fit_count(found.fits):,} fits warned, most often: "
            f"{statistics.mode(chain(*warned))}. Where a fit stops early, the figures measure the "
            "optimiser as much as the model."
        )
        listed.append(Note(text, "warning"))
    if replicates := study.data.replicates:
        text = (
            f"The rows of {replicates.count:,} apparent subjects were kept together, since "
            f"{replicates.evidence}. If they are not replicates, give `independent`."
        )
        listed.append(Note(text))
    if found.design_effect > 1.05:
        text = (
            f"Copies, and the rows of a subject, share one coin. So {found.design_effect:.2g} rows "
            "count as one example of the perceptron's, while sizes and the capacity count rows."
        )
        listed.append(Note(text))
    if len(study.data.classes.names) > 1 and not all(row["real_trials"] for row in found.rows):
        listed.append(
            Note("Where no row is left to test, or every fit failed, the real errors are missing.")
        )
    return listed


def _dimension_text(study: Study, found: Measurement) -> str:
    model, last = study.learner.model.name, found.rows[-1]
    if study.learner.model in MODELS.values():
        model += f" ({study.learner.model.settings})"
    model, size = model[0].upper() + model[1:], f"{last['examples']:,}"
    limit, exponent = found.dimension.limit, found.dimension.exponent
    if not last["trials"]:
        return f"{model} could not be fitted to {size} examples."
    if limit is not None:
        sizes = " to ".join(f"{each:,}" for each in dict.fromkeys(found.dimension.examples))
        rising = ", and that number is still rising" if found.dimension.is_rising else ""
        return (
            f"{model} fits noise like a perceptron with about {_rounded(limit.value)} weights "
            f"(95% interval {_rounded(limit.lower)} to {_rounded(limit.upper)}) at {sizes} "
            f"examples{rising}."
        )
    unsettled = f"{model} shows no finite dimension up to {size} examples"
    if study.learner.model.is_linear:
        weights = study.data.features.count + 1
        unsettled = f"{model} has {weights:,} weights, more than {size} examples bring out"
    if exponent is not None:
        return (
            f"{unsettled}: it fits noise like a perceptron whose weights grow as the power "
            f"{exponent.value:.2f} of the examples, to about "
            f"{_rounded(last['effective_dimension'])}."
        )
    if last["effective_dimension"] == 0:
        return (
            f"{model} fits noise no better than guessing does, so it has no dimension to measure."
        )
    return (
        f"{unsettled}: it fits most coin tosses without a mistake, as a perceptron with at least "
        f"{math.floor(_fewest_weights(found)):,} weights would. Only more rows could show a limit."
    )


def _fewest_weights(found: Measurement) -> float:
    """The weights of a perceptron whose capacity is the largest size."""
    return float(found.rows[-1]["examples"] / found.design_effect / CAPACITY)


def _gaps_text(found: Measurement) -> str | None:
    tested = [row for row in found.rows if row["real_trials"]]
    last = (tested or found.rows)[-1]
    if not last["trials"]:
        return None
    promise = "anything about the gap"
    if last["vc_bound_floor"] < 1:
        promise = f"a gap below {math.floor(100 * last['vc_bound_floor'])}%"
    real = f", and on your labels {_share(last['gap'])}" if tested else ""
    return (
        f"Its VC dimension is at least {found.floor:,}, so at {last['examples']:,} examples the VC "
        f"bound could not promise {promise} between test and training error; on coin tosses its "
        f"gap is {_share(0.5 - last['noise_error'])}{real}."
    )


def _holdout_text(study: Study, found: Measurement) -> str | None:
    if found.holdout is None:
        return None
    tests, bound = found.holdout
    return (
        f"The one guarantee is a hold-out test on {tests:,} {study.units}: if they are independent "
        f"draws, the fit to the others has an error of at most {percent_above(bound)}, with "
        f"{confidence(study.delta)}."
    )


def _share(gap: float) -> str:
    return "-" * (gap < 0) + percent(round(abs(gap), 6))


def _rounded(weights: float) -> str:
    return f"{weights:.1f}" if weights < 10 else f"{float(f'{weights:.3g}'):,.0f}"
