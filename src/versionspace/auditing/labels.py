"""What is known of each row besides its features: its class, its batch, and a model's answer."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.numerics.arrays import Floats, Indices
from versionspace.tables.cells import with_lists_as_text
from versionspace.tables.levels import Levels, key_of, levels_of
from versionspace.tables.options import as_list, split
from versionspace.tables.sample_sheet import is_in_another_order
from versionspace.tables.table import LABEL_ELSEWHERE, Table
from versionspace.text import counted, listed

MOST_CLASSES = 20  # a numeric label with more values than this is a measurement
_FEWEST_ROWS = 3  # a third class with fewer is more likely a slip of the pen

# The names, and the words within a name, of the class against which another is detected.
_BASELINE_NAMES = {"0", "-1", "n", "false"}
_BASELINE_WORDS = {
    *("no", "not", "non", "none", "without", "free", "negative", "neg", "absent", "control"),
    *("controls", "ctrl", "healthy", "normal", "benign", "untreated", "alive", "living"),
}
_NEGATION = re.compile(r"(?:no[nt]?|un|in|ab|without)[\W_]*(.+)")


@dataclass(frozen=True)
class RowValues:
    """One value for each row, from the table's column at ``place`` or from beside the table."""

    values: "pd.Series[Any]"
    place: int | None
    words: str  # how messages name it

    @property
    def aside(self) -> str:
        """What follows a noun that stands for it, as in "The batch, column 'plate', has"."""
        return "" if self.place is None else f", {self.words},"


class Batches(NamedTuple):
    """Each row's plate, site or run."""

    codes: Indices
    names: list[str]
    source: RowValues


def row_values(table: Table, option: str, given: Any) -> RowValues:
    """The values of an option that is a column's name or number, or has a value for each row."""
    if pd.api.types.is_scalar(given):
        place = table.find(option, given)
        name = table.names[place]
        # A header of numbers can make the name and the number of a column disagree.
        where = f" (number {place + 1})" if name.isdecimal() and name != str(place + 1) else ""
        return RowValues(table.column(place), place, f"column {quoted(name)}{where}")
    return RowValues(_beside(table, option, given), None, f"`{option}`")


def ask_for_label(table: Table) -> InputError:
    """The error for a missing label, which suggests the columns that could be one."""
    head = table.cells.iloc[:2000, :2000]
    pairs = [place for place in range(head.shape[1]) if len(levels_of(head[place]).keys) == 2]
    hint = f" Two values occur in {table.columns_text(pairs)}." if pairs else LABEL_ELSEWHERE
    return InputError(
        f"Say which column to predict: give `label` its name, or its number from 1.{hint} "
        f"The columns are {listed(table.names, 80)}."
    )


def classes_of(source: RowValues, classes: Any) -> tuple[Levels, list[int]]:
    """The label's levels, and those that the audit compares."""
    wanted = None if classes is None else _class_names(classes)
    levels = levels_of(source.values, [key_of(name) for name in wanted or ()])
    if wanted is None:
        _check_classes(source, levels)
        return levels, list(range(len(levels.keys)))
    for name in wanted:
        if key_of(name) not in levels.keys:
            raise InputError(
                f"`classes` names {quoted(name)}, which {source.words} does not hold. "
                f"Choose two or more of these, given with their rows: {levels.counts_text()}."
            )
    return levels, sorted(levels.keys.index(key_of(name)) for name in wanted)


def by_size(levels: Levels, chosen: list[int], rows: Indices) -> Levels:
    """The chosen classes of ``rows``, largest first: no result depends on how they are spelt."""
    sizes = np.bincount(levels.codes[rows], minlength=len(levels.keys))
    order = sorted(chosen, key=lambda code: -sizes[code])
    if not sizes[order[-1]]:
        raise InputError(
            f"No row of the class {quoted(levels.names[order[-1]])} has a group. Fill in `groups`."
        )
    return levels.taking(order, rows)


def batches_of(source: RowValues, rows: Indices, classes: Levels) -> Batches:
    """The batches, unless nothing can be tested within them. Rows with none form their own."""
    levels = levels_of(source.values.iloc[rows])
    names = levels.names if (levels.codes >= 0).all() else [*levels.names, "missing"]
    codes, count = levels.codes % len(names), len(classes.keys)
    if len(names) < 2:
        raise InputError(
            f"`batch`{source.aside} has one value in all rows. Give it a column that "
            "names each row's plate, site or run, or leave it out."
        )
    if len(names) == count == len(np.unique(codes * count + classes.codes)):
        raise InputError(
            f"`batch`{source.aside} is the label itself: each class is one batch. If they "
            "were measured so, no analysis can tell the class from the batch; measure some rows "
            "of each class together. Otherwise give `batch` another column."
        )
    return Batches(codes, names, source)


def positive_class(positive: Any, classes: Levels) -> int | None:
    """The user's choice. Else, of two classes, the one that is no baseline, or the smaller."""
    keys, names = classes.keys, classes.names
    if positive is None:
        return None if len(names) != 2 else int(_is_baseline(*names) >= _is_baseline(*names[::-1]))
    if not pd.api.types.is_scalar(positive) or key_of(positive) not in keys:
        raise InputError(
            f"`positive` is {quoted(positive)}, which is not among the classes. "
            f"Give one of {listed(names)}."
        )
    return keys.index(key_of(positive))


def predicted_classes(table: Table, source: RowValues, rows: Indices, classes: Levels) -> Indices:
    """The class that a model fitted elsewhere gave each of ``rows``."""
    keys = classes.keys
    levels = levels_of(source.values.iloc[rows], keys)
    _refuse_gaps(table, "predictions", source, rows[levels.codes < 0], "class")
    strangers = [n for n, key in zip(levels.names, levels.keys, strict=True) if key not in keys]
    if strangers:
        raise InputError(
            f"The predictions{source.aside} hold {listed(strangers, 5)}, not among the classes "
            f"{listed(classes.names)}. Spell them as the label does; give probabilities as "
            "`scores`."
        )
    return np.array([keys.index(key) for key in levels.keys])[levels.codes]


def scores_of(table: Table, source: RowValues, rows: Indices) -> Floats:
    """The score that a model fitted elsewhere gave each of ``rows``."""
    values = source.values.iloc[rows]
    scores = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    _refuse_gaps(table, "scores", source, rows[~np.isfinite(scores)], "finite number")
    return np.asarray(scores)


def _is_baseline(name: str, other: str) -> bool:
    """Whether a class is a control, or negates the other: "HIV-", "notckd", but not "unhealthy"."""
    name, other = name.strip().casefold(), other.strip().casefold()
    if (negated := _NEGATION.fullmatch(name)) and negated[1] == other:
        return not _is_baseline(other, "")
    has_word = not _BASELINE_WORDS.isdisjoint(re.findall(r"[a-z]+", name))
    has_minus = name.rstrip(")").endswith(("-", "\N{MINUS SIGN}", "\N{EN DASH}", "-ve", "neg"))
    return has_word or has_minus or name in _BASELINE_NAMES


def _refuse_gaps(table: Table, option: str, source: RowValues, rows: Indices, noun: str) -> None:
    if len(rows):
        raise InputError(
            f"The {option}{source.aside} have no {noun} in {table.rows_text(rows)}. Give "
            f"`{option}` one for every row: leaving out the hard rows would flatter the model."
        )


def _check_classes(source: RowValues, levels: Levels) -> None:
    count = len(levels.keys)
    if count < 2:
        held = f"only one class, {levels.counts_text()}" if count else "no values"
        raise InputError(f"The label{source.aside} has {held}. Give a `label` with two classes.")
    numbers = pd.to_numeric(pd.Series(levels.names), errors="coerce")
    if numbers.notna().mean() > 0.9 and count > (MOST_CLASSES if (numbers % 1 == 0).all() else 5):
        raise InputError(
            f"The label{source.aside} is continuous: it has {count:,} different numbers. "
            "Give a `label` with two classes, or cut this one in two at a threshold."
        )
    is_rare = count > 2 and min(map(Counter.total, levels.spellings)) < _FEWEST_ROWS
    if is_rare or count > MOST_CLASSES:
        raise InputError(
            f"The label{source.aside} has {count:,} classes, given here with their rows: "
            f"{levels.counts_text()}. An audit takes up to {MOST_CLASSES}, of {_FEWEST_ROWS} rows "
            "or more each. Pick some with `classes` A,B, or correct the misspelt ones."
        )


def _class_names(classes: Any) -> list[Any]:
    names = split(classes) if isinstance(classes, str) else as_list(classes)
    if not 2 <= len(set(map(key_of, names))) == len(names) <= MOST_CLASSES:
        raise InputError(
            f"`classes` is {quoted(classes)}. Name two different classes, as in A,B, or up to "
            f"{MOST_CLASSES}."
        )
    return names


def _beside(table: Table, option: str, given: Any) -> "pd.Series[Any]":
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    rows, is_labelled = table.cells.index, isinstance(given, pd.Series)
    if not is_labelled:
        try:
            array: Any = np.ma.asarray(given, dtype=object)
        except (TypeError, ValueError):
            array = np.ma.asarray(None)
        if array.shape[1:] not in ((), (1,)) or not array.ndim:
            raise InputError(f"`{option}` is not a flat list. Give one value for each row.")
        given = pd.Series(array.ravel().tolist(), dtype=object)
    if len(given) != len(rows):
        raise InputError(
            f"`{option}` has {counted(len(given), 'value')}, and the table "
            f"{counted(len(rows), 'row')}. Give one value for each row."
        )
    values: pd.Series[Any] = with_lists_as_text(given)
    if is_labelled and is_in_another_order(table, values):
        raise InputError(
            f"`{option}` has other rows than the table, or has them in another order. Order it "
            "like the table, give the name of a column, or pass an array to pair rows by position."
        )
    return values
