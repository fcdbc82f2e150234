"""What a cell of text holds, and whether its column is one of numbers or of words.

Every text cell comes this way, from a file of text, a workbook or a DataFrame.
"""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_hashable

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.numerics.arrays import Floats, Indices

MISSING = ("", "?", ".", "NA", "N/A", "n.a.", "NaN", "NULL", "<NA>", "#N/A", "\\N")
_MISSING = frozenset(map(str.lower, MISSING))
# Among words these are classes, such as "-" against "+"; among numbers they are gaps.
_GAPS = _MISSING | {"none", "missing", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}

_OTHER = {".": ",", ",": "."}
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\u2019": "'"})
_NUMBER = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[{other} '])(?:\d{{3}}(?P=group))*\d{{3}})"
        rf"(?:[{mark}](?P<part>\d*))?(?P<power>[eE][+-]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_DIGIT = re.compile(r"\d")
_FRACTION = re.compile(r"-?\d+([.,])\d+")
_EITHER = re.compile(r"\D?[1-9]\d{0,2}([.,])\d{3}\D?")  # the mark may be decimal, or group
# A lone letter right after a number is no unit: 1a and 2b are stages.
_WITH_UNIT = re.compile(
    r"(?P<sign>-?)(?P<before>[$€£¥₹]?) ?(?P<digits>[-+\u2212]?[\d.,' \xa0\u202f]*\d)"
    r"(?P<after>[ \xa0\u202f]?[%‰°$€£¥₹]\w?|(?:[ \xa0]|(?=\w\D))[^\W\d_][\w/^·]{0,9}|)"
)
_BEYOND = re.compile(r"([<>≤≥])=? ?(.+)")
_LIMIT_WORD = re.compile(r"(?i)[lu]?l?o[dq]|[lm]?dl|(detection )?limit")
_BELOW_WORD = re.compile(r"(?i)b(lq|ql|dl|l?lo[dq])|l?lo[dq]|below[ _].*|not detected|undetect\w+")

_CLEAR_MAJORITY, _LEAST_EVIDENCE = 0.8, 3
_STRAY_SHARE, _FEW_VALUES = 0.2, 10
_PROBE = 50  # so many different words and no number make a column of words


@dataclass(frozen=True)
class Column:
    """A typed column. The dictionaries hold cells by position, and are NaN in ``values``."""

    values: Any  # floats, or an array of strings
    unparsed: dict[int, str] = field(default_factory=dict)  # missing, though not empty
    limits: dict[int, str] = field(default_factory=dict)  # beyond a limit, such as "<0.5"
    remarks: frozenset[str] = frozenset()  # "commas", "thousands", "unit" or "mixed"

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.values, np.ndarray)


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def is_gap(text: str) -> bool:
    """Whether the cell stands for no value, in a column of numbers."""
    return text.strip().lower() in _GAPS


def is_word(text: str) -> bool:
    """Whether the cell is neither a gap nor a measurement."""
    return not is_gap(text) and any_number(text) is None and not _has_number(_parts(text)[1])


def text_of(value: object) -> str:
    """A value as a cell would show it."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.removesuffix(".0") if isinstance(value, numbers.Real) else text.strip()


def with_lists_as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The column with its lists and the like as text, without which they cannot be compared."""
    if column.dtype != object or all(map(is_hashable, column)):
        return column
    return column.map(lambda cell: cell if is_hashable(cell) else str(cell))


def any_number(text: str) -> float | None:
    """The number with a decimal point or, failing that, with a decimal comma."""
    value = number(text, ".")
    return number(text, ",") if value is None else value


def number(text: str, decimal: str) -> float | None:
    """The number in a cell, which may have thousands marks, or a typographic or trailing sign."""
    try:
        if "_" not in text and _OTHER[decimal] not in text:  # float() reads 1_2 as twelve
            return float(text.replace(decimal, "."))
    except ValueError:
        pass
    # Superscripts and fractions would be flattened into other numbers.
    if len(text) > 60 or not _DIGIT.search(text):
        return None
    if not text.isascii() and any(unicodedata.category(letter) == "No" for letter in text):
        return None
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    signed = re.fullmatch(r"\((.+)\)|-(.+)|(.+)-", text)
    match = _NUMBER[decimal].fullmatch("".join(signed.groups("")) if signed else text)
    if not match or not (match["whole"] or match["part"]):
        return None
    whole = re.sub(r"\D", "", match["whole"])
    return float(f"{'-' if signed else ''}{whole}.{match['part'] or 0}{match['power'] or ''}")


def decimal_evidence(cells: Iterable[str]) -> Counter[str]:
    """For the point and the comma, how many cells are a number only with that decimal mark."""
    evidence: Counter[str] = Counter()
    for cell in cells:
        if plain := _FRACTION.fullmatch(cell):
            evidence[plain[1]] += not _EITHER.fullmatch(cell)
            continue
        marks = [mark for mark in _OTHER if number(cell, mark) is not None]
        if len(marks) == 1:  # a cell that shows both marks, or one twice, is no slip
            evidence[marks[0]] += _LEAST_EVIDENCE if _OTHER[marks[0]] in cell else 1
    return +evidence


def clear_mark(evidence: Counter[str]) -> str | None:
    """The decimal mark that nearly all of the evidence speaks for."""
    mark = max(_OTHER, key=evidence.__getitem__)
    return mark if evidence[mark] >= max(1, _CLEAR_MAJORITY * evidence.total()) else None


def may_be_thousands(cells: Iterable[str]) -> bool:
    """Whether a column is like 914 and 2.287, whose point may well group thousands."""
    shapes = {"grouped" if _EITHER.fullmatch(c) else c.isdecimal() and len(c) for c in cells}
    return {"grouped", 3} <= shapes and shapes <= {"grouped", False, 1, 2, 3}


def type_column(
    plain: Floats, rows: Indices, texts: NDArray[Any], decimal: str | Counter[str]
) -> Column:
    """Type a column that has the numbers ``plain``, and ``texts`` at ``rows``.

    It is numeric unless its words are too many to be slips. ``decimal`` is the user's mark, or
    else the evidence of the whole table.
    """
    codes, written = pd.factorize(texts)
    cells = list(map(str.strip, written))
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    if all(map(is_missing, cells)):
        return Column(plain, _by_row(rows, codes, cells))
    is_long_codes = all(len(cell) > 15 and cell.isdecimal() for cell in cells)  # floats merge them
    if len(rows) > np.isfinite(plain).sum() and (
        is_long_codes or (len(cells) > _PROBE and all(map(is_word, cells[:: len(cells) // _PROBE])))
    ):
        return _words(plain, rows, codes, cells)

    signs, digits, units = (
        np.array(each, object) for each in zip(*map(_parts, cells), strict=True)
    )
    has_number, is_limit = np.array(list(map(_has_number, digits))), signs != ""
    known = plain[~np.isnan(plain)]
    # A unit is dropped only if every measurement has it. A limit need not repeat it.
    used = {*units[has_number & ~is_limit], *([""] if len(known) else [])}
    unit = used.pop() if len(used) == 1 else ""
    is_read = has_number & ((units == unit) | (is_limit & (units == "")))
    is_stray = ~is_read & [not is_gap(cell) for cell in cells]
    distinct = len(np.unique(known)) + int((is_read & ~is_limit).sum())
    if not _are_slips(codes[is_stray[codes]], len(known) + int(is_read[codes].sum()), distinct):
        is_mixed = 2 * (len(known) + (has_number & ~is_limit)[codes].sum()) > len(plain)
        remarks = frozenset(["mixed"] if is_mixed else [])
        return replace(_words(plain, rows, codes, cells), remarks=remarks)

    stated = np.where(is_read, digits, "")
    mark = decimal if isinstance(decimal, str) else _column_mark(stated.tolist(), decimal)
    parsed = np.array([number(each, mark) for each in stated], float)
    limits, unread = [""] * len(cells), [""] * len(cells)
    for at in np.flatnonzero(is_limit | np.isnan(parsed)).tolist():
        if stated[at] == "LOD":
            limits[at] = f"{signs[at]}LOD"
        elif np.isnan(parsed[at]):
            unread[at] = cells[at]
        else:
            is_plain = mark == "." and "," not in stated[at]
            limits[at] = signs[at] + (stated[at] if is_plain else text_of(parsed[at]))
    values, seen = plain.copy(), "".join(stated[~np.isnan(parsed)])
    values[rows] = np.where(is_limit, np.nan, parsed)[codes]
    found = {"unit": unit, "commas": mark == "," and "," in seen, "thousands": _OTHER[mark] in seen}
    remarks = frozenset(filter(found.get, found))
    return Column(values, _by_row(rows, codes, unread), _by_row(rows, codes, limits), remarks)


def _parts(cell: str) -> tuple[str, str, str]:
    """A cell's sign of a limit, its digits and its unit: "<", "0.5" and "mg". "LOD" states none."""
    sign = ""
    if _BELOW_WORD.fullmatch(cell):
        return "<", "LOD", ""
    if beyond := _BEYOND.fullmatch(cell):
        sign, cell = "<" if beyond[1] in "<≤" else ">", beyond[2]
    if _LIMIT_WORD.fullmatch(cell):
        return sign, "LOD" if sign else "", ""
    if len(cell) > 60 or any_number(cell) is not None or not (match := _WITH_UNIT.fullmatch(cell)):
        return sign, cell, ""
    return sign, match["sign"] + match["digits"], match["before"] + match["after"].strip()


def _has_number(digits: str) -> bool:
    return digits == "LOD" or (any_number(digits) is not None and not is_gap(digits))


def _are_slips(strays: Indices, count: int, distinct: int) -> bool:
    """Whether the words are slips among ``count`` numbers, of which ``distinct`` differ."""
    if len(strays) <= min(count, max(1, _STRAY_SHARE * (count + len(strays)))):
        return distinct > 0  # "<50" and ">=50" alone are two categories
    # Many different numbers are measurements, however often a word such as "n.d." interrupts.
    return distinct > _FEW_VALUES and (len(strays) < count or len(np.unique(strays)) <= 3)


def _column_mark(cells: list[str], table: Counter[str]) -> str:
    """The decimal mark by the column's own cells, or else by the table's."""
    own = decimal_evidence(cells)
    doubtful = {match[1]: cell for cell in cells if (match := _EITHER.fullmatch(cell))}
    is_slip = min(own.values(), default=0) == 1 < max(own.values(), default=0)
    if len(own) == 2 and not clear_mark(own) and not is_slip:
        point, comma = (next(c for c in cells if decimal_evidence([c])[mark]) for mark in _OTHER)
        raise InputError(f"has both decimal marks, in {quoted(point)} and {quoted(comma)}")
    if not doubtful:
        return max(_OTHER, key=own.__getitem__)
    for evidence in (own, own | table):
        # It takes more evidence to call a mark a thousands mark than a decimal one.
        mark = clear_mark(evidence)
        if mark and (_OTHER[mark] not in doubtful or evidence[mark] >= _LEAST_EVIDENCE):
            return mark
    if "," not in doubtful and not (own | table)[","] and not may_be_thousands(cells):
        return "."
    cell = quoted(next(iter(doubtful.values())))
    raise InputError(f"has {cell}, where the mark may be decimal or may group thousands")


def _words(plain: Floats, rows: Indices, codes: Indices, cells: list[str]) -> Column:
    """The column as strings, with its plain numbers among them."""
    numbered = np.flatnonzero(~np.isnan(plain))
    is_gapped = np.array([cell.lower() in _MISSING for cell in cells])[codes]
    words = np.array([*cells, *map(text_of, plain[numbered])], object)
    places = np.full(len(plain), -1)
    places[rows] = np.where(is_gapped, -1, codes)
    places[numbered] = len(cells) + np.arange(len(numbered))
    values = pd.array(words, dtype="string").take(places, allow_fill=True)
    return Column(values, _by_row(rows[is_gapped], codes[is_gapped], cells))


def _by_row(rows: Indices, codes: Indices, texts: list[str]) -> dict[int, str]:
    """For each row, the text that its code stands for, unless that is empty."""
    pairs = zip(rows.tolist(), codes.tolist(), strict=True) if any(texts) else ()
    return {row: texts[code] for row, code in pairs if texts[code]}
