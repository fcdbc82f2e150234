"""Turning columns into numbers: measurements stay, categories are encoded, and the rest goes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.tables import kinds
from versionspace.tables.levels import Levels, levels_of
from versionspace.tables.sizes import check_size
from versionspace.tables.table import Table
from versionspace.text import counted

MOST_CATEGORIES = 100
ANNOTATIONS, NO_VALUES = "annotations", "no values"


@dataclass
class Features:
    """Some ``rows`` of a table: its ``numeric`` columns, with NaN for gaps, and its categories."""

    table: Table  # with the dates that are features as days
    rows: Indices
    numeric: list[int] = field(default_factory=list)
    numbers: Floats = field(default_factory=lambda: np.empty((0, 0)))
    categories: dict[int, Levels] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)  # place: what the column holds
    doubtful: dict[int, str] = field(default_factory=dict)  # place: what it may hold
    notes: list[Note] = field(default_factory=list)

    @property
    def count(self) -> int:
        """The weights that a linear rule can use: k categories need k - 1."""
        return len(self.numeric) + sum(len(_codes(each)) - 1 for each in self.categories.values())

    @property
    def doubtful_columns(self) -> list[int]:
        """Where the doubtful columns are in `matrix`."""
        return [self.numeric.index(place) for place in self.doubtful]

    def matrix(self) -> Floats:
        """The numbers, then an indicator for each category, a missing value being one."""
        indicators = [each.codes[:, None] == _codes(each) for each in self.categories.values()]
        return np.hstack([self.numbers, *indicators]) if indicators else self.numbers

    def roles(self) -> dict[int, str]:
        roles = {place: f"left out: {why}" for place, why in self.left_out.items()}
        roles |= dict.fromkeys(self.numeric, "numbers")
        return roles | dict.fromkeys(self.categories, "categories")

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns of `matrix`."""
        names = [self.table.names[place] for place in self.numeric]
        for place, levels in self.categories.items():
            words = [*levels.names, "missing"]
            names += [f"{self.table.names[place]} = {words[code]}" for code in _codes(levels)]
        return names


def features_of(table: Table, places: list[int], rows: Indices) -> Features:
    """Sort the columns at ``places`` by what they hold, and take their ``rows``.

    A column of numbers is judged by all of its rows, so that picking classes does not change it.
    """
    check_size(len(rows), len(places))
    features = Features(table, rows)
    dtypes, numeric, dates = table.cells.dtypes.tolist(), [], {}
    for place in places:
        role = table.roles.get(table.names[place])
        if role not in (None, "kept", "categorical"):
            features.left_out[place] = kinds.IDENTIFIERS if role == "id" else ANNOTATIONS
        elif dtypes[place].kind in "fiub":
            numeric.append(place)
        elif (days := _add_other(features, place)) is not None:
            dates[place] = days
    numeric = sorted([*numeric, *dates])
    features.table = table.replacing(dates)
    block, names = features.table.numbers(numeric), [table.names[place] for place in numeric]
    is_empty = np.asarray(np.isnan(block)[rows].all(axis=0))
    for index, (kind, is_sure) in kinds.suspicions(block, names, numeric).items():
        is_open = names[index] not in table.roles and not is_empty[index]
        if is_open and not any(table.limits(numeric[index]).values()):
            (features.left_out if is_sure else features.doubtful)[numeric[index]] = kind
    features.left_out |= {numeric[index]: NO_VALUES for index in np.flatnonzero(is_empty)}
    used = [index for index, place in enumerate(numeric) if place not in features.left_out]
    features.numeric = [numeric[index] for index in used]
    features.numbers = block[np.ix_(rows, np.array(used, int))]
    _refuse_infinite(features)
    check_size(len(rows), features.count)
    return features


def _codes(levels: Levels) -> Indices:
    return np.unique(levels.codes)


def _add_other(features: Features, place: int) -> Floats | None:
    """File a column that holds no numbers. Dates that the user keeps are returned, as days."""
    table = features.table
    column, name = table.cells[place], table.names[place]
    role = table.roles.get(name)
    if column.dtype.kind == "c":
        raise InputError(
            f"The {table.columns_text([place])} is complex. Split it into its real and "
            "imaginary parts, or `ignore` it."
        )
    is_time = column.dtype.kind in "mM"
    levels = levels_of(column.iloc[features.rows])
    count, filled = len(levels.keys), int((levels.codes >= 0).sum())
    if not count:
        features.left_out[place] = NO_VALUES
    elif role != "categorical" and (is_time or kinds.are_dates(levels.names)):
        if role == "kept":
            features.notes.append(
                Note(f"Took {table.columns_text([place])} as a number of days.", "detail")
            )
            return kinds.days_of(column, name)
        features.left_out[place] = kinds.DATES
    elif not role and count > (2 if kinds.is_named_like_identifier(name) else max(2, filled / 2)):
        features.left_out[place] = kinds.IDENTIFIERS
    elif count > MOST_CATEGORIES and role:
        raise InputError(
            f"The {table.columns_text([place])} has {count:,} different values, and a feature may "
            f"have {MOST_CATEGORIES} categories. Merge some, or leave the column out of "
            f"`{'keep' if role == 'kept' else role}`."
        )
    elif count > MOST_CATEGORIES:
        features.left_out[place] = f"more than {MOST_CATEGORIES} categories"
    else:
        features.categories[place] = levels
        if merges := levels.merges_text():
            features.notes.append(Note(f"In {table.columns_text([place])}, took as one: {merges}."))
    return None


def _refuse_infinite(features: Features) -> None:
    table, infinite = features.table, np.isinf(features.numbers)
    if infinite.any():
        index = int(infinite.any(axis=0).argmax())
        raise InputError(
            f"The table has {counted(int(infinite.sum()), 'infinite value')}, first in "
            f"{table.columns_text([features.numeric[index]])}, "
            f"{table.rows_text(features.rows[infinite[:, index]])}. Replace each with a number or "
            "an empty cell, or `ignore` the column."
        )
