"""What the pages share: their frame, the marks on numbers, and what fits on a first screen."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from versionspace.display import names
from versionspace.display.figure import Figure, Panel
from versionspace.display.names import Series
from versionspace.display.page import (
    Alert,
    Block,
    Heading,
    Notes,
    Page,
    Paragraph,
    Picture,
    TextTable,
)
from versionspace.display.terminal import WIDTH
from versionspace.display.text import Cells, cell_text, limit_text, with_error
from versionspace.result_data import ResultData, sentences
from versionspace.text import joined, printable

MOST_ROWS = 12

_MARKS = {
    "*": "* vacuous.",
    "~": "~ approximate: the ansatz is inexact.",
    ">": "> search: lower bound.",
    "<": "< search: upper bound.",
    "!": "! unmixed: the chains disagree.",
    "(": "In (), standard errors.",
}
_SEARCH_MARKS = {"lower bound": ">", "upper bound": "<"}


def result_page(result: ResultData, blocks: Iterable[Block], details: bool) -> Page:
    """The blocks under the result's title, summary and warnings, and above its notes."""
    notes = Notes(notes_at(result, ["note", "detail"] if details else ["note"]))
    return Page(names.title(result), [*opening_blocks(result), *blocks, notes])


def opening_blocks(result: ResultData) -> list[Block]:
    """The summary and the warnings."""
    summary = " ".join(sentences(result, "summary"))
    lead = [Paragraph(summary, "lead")] if summary else []
    return [*lead, *map(Alert, notes_at(result, ["warning"]))]


class View(NamedTuple):
    """One picture of a verb that takes a table, with its words in the report."""

    panel: Callable[[ResultData], Panel]
    description: str  # for a reader who cannot see it
    caption: str


def table_report(
    result: ResultData, opening: Sequence[Block], views: Iterable[View], tables: Sequence[Block]
) -> list[Block]:
    """A report on a user's table: its answer and checksum, the pictures, numbers and notes."""
    answer, *rest = opening
    name, checksum = result.parameters.get("file"), result.parameters.get("sha256")
    source = [Paragraph(f"File: {name}. SHA-256: {checksum}", "key")] if checksum else []
    pictures = [Picture(Figure((v.panel(result),)), v.description, v.caption) for v in views]
    blocks = [answer, *source, *rest, *pictures, Heading("Figures"), *tables]
    if notes := notes_at(result, ["note", "detail"]):
        blocks += [Heading("How the table was read, and notes"), Notes(notes)]
    return blocks


def notes_at(result: ResultData, levels: Sequence[str]) -> list[str]:
    """The text of each note at one of those levels, once."""
    notes = result.details.get("notes", pd.DataFrame(columns=["text", "level"]))
    return list(notes["text"][notes["level"].isin(levels)].unique())


def key_block(words: Iterable[str], details: bool, shown: str = "") -> list[Block]:
    """The key under a table. A first screen says what it has ``shown``, and where the rest is."""
    rest = f"{shown}; `details` has all." if shown else "`details` has more."
    text = " ".join(words if details else [*words, rest])
    return [Paragraph(text, "key")] if text else []


def drop_unsupported(table: pd.DataFrame, key: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The rows of the names that have any, and one sentence in place of the others."""
    if key is None:
        return table, []
    is_absent = (table["status"] == "unsupported").groupby(table[key]).transform("all").astype(bool)
    absent = [printable(name) for name in table[key][is_absent].unique()]
    return table[~is_absent], [f"Unsupported here: {joined(absent)}."] if absent else []


def thin_rows(table: pd.DataFrame, keys: Sequence[str], most: int) -> pd.DataFrame:
    """The rows at a few values of each key, with at most that many combinations of them."""
    values = {key: table[key].dropna().unique().tolist() for key in keys}
    counts = {key: min(len(each), max(most, 1)) for key, each in values.items() if each}
    while math.prod(counts.values()) > max(most, 1):
        counts[max(counts, key=lambda key: counts[key])] -= 1
    for key, count in counts.items():
        table = table[
            table[key].isin(_spaced_values(sorted(values[key]), count)) | table[key].isna()
        ]
    return table


def _spaced_values(values: Sequence[float], count: int) -> list[float]:
    """That many of the values: both ends, and the roundest near each even step between them."""
    if len(values) <= count or count == 1:
        return list(values[-count:])
    step = (len(values) - 1) / (count - 1)
    inner = []
    for centre in step * np.arange(1, count - 1):
        near = range(math.ceil(centre - step / 2), math.ceil(centre + step / 2))
        roundness = [(len(cell_text(values[i], 6).strip("-0.")), abs(i - centre), i) for i in near]
        inner.append(values[min(roundness)[-1]])
    return [values[0], *inner, values[-1]]


def fit_columns(columns: Cells, optional: Sequence[str]) -> Cells:
    """The columns, less as many of the last ``optional`` ones as the screen has no room for."""
    widths = TextTable(columns).widths(WIDTH, 2)
    for name in reversed(optional):
        if sum(widths.values()) + 2 * (len(widths) - 1) > WIDTH:
            widths.pop(name, None)
    return {name: columns[name] for name in widths}


class MarkedCells:
    """Writes a result's numbers with their marks, and remembers the marks that need a key."""

    def __init__(self, result: ResultData, digits: int) -> None:
        self.result, self.digits, self.series = result, digits, names.series_of(result)
        self._name, self._used = names.name_column(result), set[str]()

    def records(self, rows: pd.DataFrame) -> list[dict[Any, Any]]:
        """The rows in the form that `column` takes."""
        return rows.assign(inexact=names.is_inexact(self.result, rows)).to_dict("records")

    def column(self, rows: Sequence[Mapping[Any, Any] | None], name: str) -> list[str]:
        """A cell for each row. One with no mark has a space in its place, so digits align."""
        cells = [self._cell(row, name) if row else " " for row in rows]
        return [cell[:-1] for cell in cells] if all(c.endswith(" ") for c in cells) else cells

    def key(self) -> list[str]:
        return [words for mark, words in _MARKS.items() if mark in self._used]

    def _cell(self, row: Mapping[Any, Any], name: str) -> str:
        series = self.series[row[self._name] if self._name else ""]
        error = row.get(f"{name}_se", math.nan)
        if pd.isna(row[name]):
            return f"{printable(row['status'])} " if name == "value" else " "
        if series.bound:
            text = limit_text(row[name], "upper", self.digits)
        elif pd.isna(error):
            text = cell_text(row[name], self.digits)
        else:
            text = with_error(row[name], error, self.digits - 2)
            self._used.add("(")
        quantity = series.quantity if name == "value" else name
        mark = " " if self._holds_anyway(row, name) else _mark(row, series, quantity)
        self._used.add(mark)
        return text + mark

    def _holds_anyway(self, row: Mapping[Any, Any], name: str) -> bool:
        """In a profile the overlap fixes the error, whatever the ansatz.

        On the sphere an approximate row that fits the examples is loose in its entropy alone.
        """
        if names.verb_of(self.result) != "profile":
            return False
        is_spherical = self.result.parameters.get("machine") == "spherical"
        fits = is_spherical and row["status"] == "approximate" and row["train_error"] == 0
        return name in ("error", "test_error") or (fits and name in ("train_error", "gap"))


def _mark(row: Mapping[Any, Any], series: Series, quantity: str) -> str:
    if row["status"] == "unmixed":
        return "!"
    if row["inexact"]:
        return "~"
    if row.get("vacuous") is True:
        return "*"
    side = series.search_gives(quantity) if cell_text(row["method"]) == "search" else None
    return _SEARCH_MARKS.get(side or "", " ")
