"""The rows of an audit that need no training: rank, separability and what chance can fit."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from versionspace import progress
from versionspace.auditing.dataset import Dataset
from versionspace.auditing.findings import Findings
from versionspace.auditing.scaling import unit_columns, whiten
from versionspace.auditing.separability import CommonPoint, Plane, hard_margin, separate
from versionspace.auditing.study import Study
from versionspace.auditing.worst_gap import worst_gap
from versionspace.bounds.growth import Growth, separable_probability
from versionspace.numerics.arrays import Floats

_LEAST_CHANCE = 1e-300  # smaller chances are given as this, which still bounds them from above
_UNLIKELY = 0.05
_LEAST_EXPONENT = -800  # of a column beside the widest, before its weight would overflow
_OF_PLANES = ["separable", "margin", "cover-probability", "shuffled-separable-bound", "worst-gap"]
NEEDS_TWO = "needs two classes: pick them with `classes`"


def planes(study: Study, found: Findings, rng: Generator) -> None:
    """Add the rank and, for a linear learner, what planes can do on these rows."""
    data, design = study.data, study.design
    with progress.task("separability", 2):
        points, exponents = data.points(), data.exponents
        if study.learner.has_logarithms:
            points, exponents = unit_columns(points)
        whitening = whiten(points, exponents)
        progress.advance()
        capacity = f"; Cover's capacity is 2 per weight, here {2 * (whitening.rank + 1):,} rows"
        found.add("rank", whitening.rank)
        found.add("rows-per-feature", len(points) / data.features.count, more=capacity)
        if not study.learner.model.is_linear:
            return
        if len(design.class_sizes) > 2:
            found.withhold(_OF_PLANES, NEEDS_TWO)
            return
        evidence = separate(points, design.labels == 1, whitening)
        _add_separability(data, found, evidence)
        if isinstance(evidence, Plane):
            _add_margin(study, found, points, exponents, evidence)
    _add_chances(study, found, whitening.rank, is_separable=isinstance(evidence, Plane))
    if design.too_few:
        found.withhold(["worst-gap"], design.too_few)
    else:
        found.add("worst-gap", worst_gap(whitening.rows, design, rng), "search")


def _add_separability(data: Dataset, found: Findings, evidence: Plane | CommonPoint | None) -> None:
    filled = ", with the missing values filled in" if np.isnan(data.values).any() else ""
    if isinstance(evidence, Plane):
        found.add("separable", 1, "linear program", f"{filled}; checked on every row")
    elif evidence is None:
        found.withhold(["separable", "margin"], "neither answer could be verified", "failed")
        found.warn(
            "Neither a separating plane nor a point common to the classes held up on the rows. "
            "If columns span many orders of magnitude, take their logarithms."
        )
    else:
        proof = f"; {len(evidence.rows):,} rows give the classes a point in common"
        found.add("separable", 0, "linear program", filled + proof)
        found.withhold(["margin"], "there is no such plane", "empty")
        found.say("No plane separates the classes.")
        names, codes = data.classes.names, data.classes.codes
        found.details["common_point"] = [
            {"row": data.row_names[place], "class": names[codes[place]], "weight": weight}
            for place, weight in zip(evidence.rows, evidence.weights, strict=True)
        ]


def _add_margin(
    study: Study, found: Findings, points: Floats, exponents: NDArray[np.int32], start: Plane
) -> None:
    """Add the widest plane in the table's units: its entries are ``points * 2**exponents``."""
    unit = int(exponents.max())
    if (exponents - unit).min() < _LEAST_EXPONENT:
        found.withhold(["margin"], "the columns differ too much in size")
        return
    factors = np.ldexp(1.0, exponents - unit)
    start = Plane(start.weights / factors, start.centre * factors, start.offset)
    margin = hard_margin(points * factors, study.design.labels == 1, start)
    intercept = math.ldexp(margin.plane.offset - margin.plane.centre @ margin.plane.weights, unit)
    names, weights = [*study.data.features.names, "(intercept)"], [*margin.plane.weights, intercept]
    found.details["plane"] = [
        {"feature": name, "weight": weight} for name, weight in zip(names, weights, strict=True)
    ]
    more = ", after taking logarithms" if study.learner.has_logarithms else ""
    if not margin.is_widest:
        more += "; at least this, since the columns differ too much in size to find the widest"
    status = "ok" if margin.is_widest else "approximate"
    found.add("margin", math.ldexp(margin.width, unit), "hull solver", more, status)


def _add_chances(study: Study, found: Findings, rank: int, *, is_separable: bool) -> None:
    """Add Cover's count at the table's rank: exact in general position, and else too high.

    Shuffled labels are uniform over fewer labelings than 2^rows, and at most that count of them
    is separable.
    """
    rows = len(study.design.labels)
    coin = max(separable_probability(rows, rank + 1), _LEAST_CHANCE)
    more = "at most" if coin == _LEAST_CHANCE else "exact in general position, else at most"
    excess = Growth("cover", rank + 1).log(rows) - study.design.shuffles().log_count
    shuffled = min(max(math.exp(min(excess, 0)) * (1 + 1e-9), _LEAST_CHANCE), 1)
    found.add("cover-probability", coin, "Cover", f"; {more}")
    found.add_bound("shuffled-separable-bound", shuffled, "Cover", ", capped at 1")
    if is_separable:
        found.say(_meaning(study, coin, shuffled))


def _meaning(study: Study, coin: float, shuffled: float) -> str:
    if coin >= _UNLIKELY:
        chance = "almost always" if coin > 0.995 else f"with probability up to {coin:.2g}"
        return (
            "A plane separates the classes, but that alone means nothing: with so many features, "
            f"one would separate coin-toss labels {chance}."
        )
    if study.design.is_grouped and shuffled >= _UNLIKELY:
        return "A plane separates the classes, but with so few groups that may be chance."
    size = f"below {coin:g}" if coin <= _LEAST_CHANCE else f"about {coin:.2g} at most"
    found = (
        f"A plane separates the classes, which coin-toss labels would allow with probability {size}"
    )
    if shuffled < _UNLIKELY:
        return f"{found}."
    larger, smaller = study.design.class_sizes
    if larger >= 1.5 * smaller:
        return f"{found}. Classes this unequal are easier to separate, so it may still be chance."
    return f"{found}. For shuffles of these labels the bound is only {shuffled:.2g}."
