"""Checks of the columns for what misleads any classifier: copies, a leaked label, dates, codes."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from versionspace.auditing.splits import log_labelings
from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.tables import kinds
from versionspace.tables.features import Features
from versionspace.tables.levels import levels_of
from versionspace.text import counted

_BY_CHANCE = 0.01  # a column is named if chance would make any column look so this rarely
_MOST_CODED = 500  # more columns of whole numbers than this are counts or genotypes


def first_alike(values: Floats) -> Indices:
    """For each row, the first row with the same features."""
    firsts: dict[bytes, int] = {}
    canonical = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN and one zero
    return np.array([firsts.setdefault(row.tobytes(), i) for i, row in enumerate(canonical)])


def duplicates(
    features: Features, firsts: Indices, classes: Indices, groups: Indices
) -> Iterator[Note]:
    """A warning of copied rows. Those within a group never meet across a split, and earn none."""
    if len(repeats := np.flatnonzero(groups != groups[firsts])):
        clashes = int((classes[repeats] != classes[firsts[repeats]]).sum())
        yield Note(
            f"{counted(len(repeats), 'duplicate row')}, with the same features as an earlier "
            f"one: {features.table.rows_text(features.rows[repeats])}"
            + (f" ({clashes:,} with another label)" if clashes else "")
            + ". They were kept. If they are copies, not separate observations, remove them or "
            "join them with `groups`: copies make errors and bounds look too low.",
            "warning",
        )


def column_checks(features: Features, classes: Indices) -> Iterator[Note]:
    """Notes on the columns that may be codes, may leak the label, or may be no measurements."""
    if classes.any():
        for check in _codes, _leaks, _dates:
            yield from check(features, classes)
    for kind in dict.fromkeys(features.doubtful.values()):
        places = [place for place, own in features.doubtful.items() if own == kind]
        yield Note(
            f"The {features.table.columns_text(places)} may hold {kind}, or may be measured, and "
            "was kept. Settle it with `keep` or `ignore`, or give it as `groups` if it names "
            "subjects.",
            "warning",
        )


def _leaks(features: Features, classes: Indices) -> Iterator[Note]:
    """A warning of the columns that alone give the label away, wherever they have a value."""
    level = math.log(_BY_CHANCE / max(len(features.numeric) + len(features.categories), 1))
    places = [features.numeric[index] for index in _separating(features.numbers, classes, level)]
    places += [p for p, own in features.categories.items() if _decides(own.codes, classes, level)]
    if places:
        yield Note(
            f"The label can be read off {features.table.columns_text(sorted(places))} without a "
            "mistake. If that is a copy of the label, or was made from it, leave it out with "
            "`ignore`; if it names subjects, give it as `groups`.",
            "warning",
        )


def _dates(features: Features, classes: Indices) -> Iterator[Note]:
    """A warning if the classes were measured on different days."""
    places = []
    for place in (p for p, why in features.left_out.items() if why == kinds.DATES):
        column, level = features.table.cells[place].iloc[features.rows], math.log(_BY_CHANCE)
        try:
            is_numeric = column.dtype.kind in "fiu"
            days = column.to_numpy(float) if is_numeric else kinds.days_of(column, "")
        except InputError:  # their order is not known
            days = np.full(len(column), np.nan)
        is_apart = len(_separating(days[:, None], classes, level))
        if is_apart or _decides(levels_of(column).codes, classes, level):
            places.append(place)
    if places:
        yield Note(
            f"The date in {features.table.columns_text(places)} gives the class away. It is no "
            "feature, but whatever changed from day to day, such as a reagent or an instrument, "
            "cannot be told from the difference between the classes.",
            "warning",
        )


def _codes(features: Features, classes: Indices) -> Iterator[Note]:
    """Notes on numbers that may be codes: by their name, or since the class zigzags along them."""
    table, numbers, names = features.table, features.numbers, features.table.names
    whole = np.flatnonzero(((numbers == numbers.round()) | np.isnan(numbers)).all(axis=0))
    if len(whole) > _MOST_CODED:
        return
    open_places = {
        features.numeric[index]: numbers[:, index]
        for index in whole
        if features.names[index] not in table.roles and kinds.could_be_codes(numbers[:, index])
    }
    level = _BY_CHANCE / max(len(open_places), 1)
    uneven = [p for p, values in open_places.items() if _zigzag_p(values, classes) < level]
    named = [p for p in open_places if kinds.is_named_like_codes(names[p]) and p not in uneven]
    for places, evidence in (
        (uneven, "the class goes up and down along them, as no line can"),
        (named, "the name suggests it"),
    ):
        if places:
            option = ",".join(names[place] for place in places[:8])
            option = option if option.replace(",", "").isidentifier() else quoted(option)
            yield Note(
                f"The numbers in {table.columns_text(places)} may be codes: {evidence}. If "
                f"they name categories, give `categorical` {option}.",
                "warning" if places is uneven else "note",
            )


def _separating(numbers: Floats, classes: Indices, level: float) -> list[int]:
    """The columns in which no two classes overlap, if chance does that less often than e^level."""
    count = int(classes.max()) + 1
    lows = np.array([np.fmin.reduce(numbers[classes == code]) for code in range(count)])
    highs = np.array([np.fmax.reduce(numbers[classes == code]) for code in range(count)])
    apart = (np.sort(highs, axis=0)[:-1] < np.sort(lows, axis=0)[1:]).all(axis=0)
    found = []
    for index in np.flatnonzero(apart).tolist():
        known = classes[~np.isnan(numbers[:, index])]
        is_copy = len(np.unique(numbers[:, index])) == count and len(known) == len(classes)
        if is_copy or math.lgamma(count + 1) - log_labelings(known) < level:
            found.append(index)
    return found


def _decides(codes: Indices, classes: Indices, level: float) -> bool:
    """Whether each category has one class, if chance does that less often than e^level."""
    count, known = int(classes.max()) + 1, codes >= 0
    categories = len(np.unique(codes[known]))
    if not categories or len(np.unique(count * codes[known] + classes[known])) > categories:
        return False
    is_copy = categories == count and known.all()
    return bool(is_copy) or categories * math.log(count) - log_labelings(classes[known]) < level


def _zigzag_p(values: Floats, classes: Indices) -> float:
    """A cautious chi-square test that each class's share is monotone in ``values``."""
    known = ~np.isnan(values)
    _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    worst = 0.0
    for code in range(1, int(classes.max()) + 1):
        is_in = classes[known] == code
        shares, variance = np.bincount(codes, is_in) / sizes, is_in.var()
        fits = (isotonic_regression(shares, weights=sizes, increasing=up).x for up in (True, False))
        misfit = min(float(sizes @ (shares - fit) ** 2) for fit in fits)
        worst = max(worst, misfit / variance if variance else 0.0)
    return float(chdtrc(len(sizes) - 2, worst) * classes.max())
