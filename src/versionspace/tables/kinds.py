"""Columns that look like measurements and are not: counters, identifiers, dates and codes.

The label plays no part here, and a name alone never leaves numbers out. A column goes only if
its values show what it is. With less evidence it stays, as doubtful.
"""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.numerics.arrays import Floats

COUNTER, IDENTIFIERS, DATES = "row numbers", "identifiers", "dates or times"

_IDENTIFIER = re.compile(
    r"(?!id \d)((.* )?(id|identifier)|id .*[a-z])"
    r"|(subject|patient|participant|sample|specimen|animal|mouse|donor|name)"
    r"( (no|nr|number|code|name))?"
)
_SAVED_INDEX = re.compile(r"index|idx|row|line|column( 1)?|(unnamed|level) 0")
_ROW_NUMBER = re.compile(rf"|(s )?(no|nr|num|number)|obs|(run )?order|{_SAVED_INDEX.pattern}")
_DATE_NAME = re.compile(r"\b(date|datum|dob|timestamp|visit)\b")
_CODE_NAME = re.compile(
    r"\b(site|cent(re|er)|hospital|batch|plate|code|type|region|country|race)\b"
)

_CLOCK = r"\d\d?:\d\d:\d\d\S*"
_DATE = re.compile(  # the shapes that pandas is asked about; 1:40 is a titre, and 1.5 a number
    rf"{_CLOCK}|\d{{4}}-\d\d|(\d{{1,4}}([-/.]) ?\d\d?\2 ?\d{{1,4}}\b|(?=.*\d).*[A-Za-z]{{3}}).*"
)
_MONTH = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_SHARE_OF_DATES = 0.8  # the rest may be "unknown" and the like
_SERIALS = (32_874, 54_789)  # a spreadsheet's numbers for the years 1990 to 2049
_MOST_CODES = 12
_FEWEST_ROWS = 5  # for a run of numbers to be no accident
_MANY_WHOLE = 20  # with more columns of whole numbers than this, the table is one of counts


class Suspicion(NamedTuple):
    kind: str
    is_sure: bool


def is_named_like_identifier(name: str) -> bool:
    """Whether it is such as "ID", "PatientID" or "sample no.", but not "patient age" or "ID2"."""
    return _IDENTIFIER.fullmatch(_words(name)) is not None


def is_named_like_codes(name: str) -> bool:
    """Whether it is such as "site" or "batch"."""
    return _CODE_NAME.search(_words(name)) is not None


def could_be_codes(values: Floats) -> bool:
    """Whether it has a few whole numbers. Two need no encoding, and many may be counts."""
    known = np.unique(values[~np.isnan(values)])
    return 2 < len(known) <= min(_MOST_CODES, len(values) / 3) and bool((known % 1 == 0).all())


def suspicions(
    numbers: Floats, names: Sequence[str], places: Sequence[int]
) -> dict[int, Suspicion]:
    """By index, the columns of ``numbers`` that may be no measurements. They are at ``places``."""
    least, most = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    is_whole = ((numbers == numbers.round()) | np.isnan(numbers)).all(axis=0)
    is_whole &= (least >= 0) & (least < most) & np.isfinite(most)
    long = np.flatnonzero(is_whole & (least >= 1000)).tolist()
    is_counts, found = is_whole.sum() > _MANY_WHOLE, {}
    for index in np.flatnonzero(is_whole).tolist():
        values, name = numbers[:, index], names[index]
        values = values[~np.isnan(values)]
        # Among thousands of counts, some look like anything.
        is_inner = is_counts and 2 < index < len(names) - 3
        if is_inner and not is_named_like_identifier(name) and (np.diff(values) != 1).any():
            continue
        stands_out = places[index] == 0 or long == [index]
        if suspicion := _as_dates(name, values) or _as_numbering(name, values, stands_out):
            found[index] = suspicion
    if len(names) and least[0] < most[0] and is_named_like_identifier(names[0]):
        found.setdefault(0, Suspicion(IDENTIFIERS, False))  # such as 7.1 and 7.2 for subject 7
    return found


def are_dates(texts: Sequence[str]) -> bool:
    """Whether a column's different values are dates, or times of day."""
    seen = texts[:50]
    shaped = [t for t in seen if _DATE.fullmatch(t) and (_MONTH.search(t) or t[0].isdecimal())]
    count = int(_moments(pd.Series(shaped, dtype="string"), False).notna().sum()) if shaped else 0
    return count > 0 and count >= min(_SHARE_OF_DATES * len(seen), max(len(seen) - 1, 2))


def days_of(column: "pd.Series[Any]", name: str) -> Floats:
    """Dates as days since 1970, and durations as days."""
    if column.dtype.kind == "m":
        return np.asarray(column.to_numpy() / np.timedelta64(1, "D"), float)
    if column.dtype.kind != "M":
        texts = column.map(str, na_action="ignore").astype("string")
        parts = texts.str.extract(r"^(\d\d?)([-/.]) ?(\d\d?)[-/.]").dropna()
        is_day_first = bool((parts[0].astype(int) > 12).any() or (parts[1] == ".").any())
        if len(parts) and not is_day_first and not (parts[2].astype(int) > 12).any():
            raise InputError(
                f"Column {quoted(name)} has dates such as {quoted(texts.dropna().iloc[0])}, where "
                "the day or the month may come first. To `keep` it, write them as 2024-03-04."
            )
        column = _moments(texts, is_day_first)
    # NumPy keeps the dates' own unit, where nanoseconds would end in the year 2262.
    moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"), float)


def _words(name: str) -> str:
    """A name in lower case, with a space between its words: "patient id" for "PatientID"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def _moments(texts: "pd.Series[str]", is_day_first: bool) -> "pd.Series[pd.Timestamp]":
    with warnings.catch_warnings(action="ignore"):  # that each cell is parsed on its own
        return pd.to_datetime(
            texts, errors="coerce", format="mixed", dayfirst=is_day_first, utc=True
        )


def _as_numbering(name: str, values: Floats, stands_out: bool) -> Suspicion | None:
    """Whole numbers as a counter or as identifiers, if their order or spacing suggests it."""
    steps, distinct, count = np.diff(values), len(np.unique(values)), len(values)
    counts = count >= _FEWEST_ROWS and abs(steps[0]) == 1 and bool((steps == steps[0]).all())
    is_rare = count >= 10 and distinct >= 0.9 * count
    is_dense = distinct >= _FEWEST_ROWS and np.ptp(values) < 1.5 * distinct
    # Numbered afresh in each class, or sorted by class after being numbered.
    is_sorted = is_rare and min((steps <= 0).sum(), (steps >= 0).sum()) <= count // 16
    is_ordered = bool(
        counts or is_sorted or (is_rare and is_dense) or (count >= 10 and (steps == 1).mean() > 0.8)
    )
    if is_named_like_identifier(name) and distinct > 2:
        is_in_runs = count >= max(10, 2 * distinct) and (steps != 0).sum() == distinct - 1
        return Suspicion(IDENTIFIERS, bool(is_ordered or is_dense or is_in_runs))
    if is_ordered:
        is_named = _ROW_NUMBER.fullmatch(_words(name)) is not None
        return Suspicion(COUNTER, is_named or bool(counts and values.min() <= 1))
    if is_rare and _SAVED_INDEX.fullmatch(_words(name)):  # of rows that were picked and shuffled
        return Suspicion(COUNTER, False)
    is_long = stands_out and is_rare and values.min() >= 1000
    return Suspicion(IDENTIFIERS, False) if is_long else None


def _as_dates(name: str, values: Floats) -> Suspicion | None:
    """Dates such as 20240304, a spreadsheet's serial numbers, or seconds since 1970."""
    low, high, is_named = values.min(), values.max(), _DATE_NAME.search(_words(name)) is not None
    if low >= 19_000_101 and high <= 20_991_231 and len(values) >= _FEWEST_ROWS:
        month, day = values // 100 % 100, values % 100
        if ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return Suspicion(DATES, True)
    is_serial = _SERIALS[0] <= low and high <= _SERIALS[1]
    is_epoch = any(6.3e8 * unit <= low and high <= 2.5e9 * unit for unit in (1, 1000))
    if is_named and (is_serial or is_epoch):
        return Suspicion(DATES, True)
    is_narrow = high - low < 3653 and len(values) >= _FEWEST_ROWS  # ten years
    return Suspicion(DATES, False) if is_serial and is_narrow else None
