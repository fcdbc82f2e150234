"""A rectangle of cells, whatever held it, and the typed table that it becomes."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note, NoteLevel
from versionspace.numerics.arrays import Floats, Indices
from versionspace.tables.cells import Column, decimal_evidence, is_gap, text_of, type_column
from versionspace.tables.censoring import substituted
from versionspace.tables.sizes import no_data
from versionspace.tables.table import Table
from versionspace.text import counted, joined, listed

_EVIDENCE_CELLS = 200
_HAS_MARK = re.compile("[.,]")
_REMARKS: dict[str, tuple[str, NoteLevel]] = {
    "commas": ("Read commas as decimal marks in {}.", "detail"),
    "thousands": ("Read thousands marks in {}. If they are decimal, give `decimal`.", "note"),
    "unit": ("Dropped the unit beside each number in {}.", "detail"),
    "mixed": (
        "Read {} as words, though most cells hold a number. To read numbers, give all one unit, "
        "and declare the other words with `missing`.",
        "warning",
    ),
}


@dataclass(frozen=True)
class Grid:
    """Plain ``numbers``, which are NaN where ``texts`` lie, at ``rows`` and ``columns``."""

    numbers: Floats
    rows: Indices
    columns: Indices
    texts: NDArray[Any]
    evidence: Counter[str] = field(default_factory=Counter)  # of the numbers' decimal mark

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Grid":
        """The cells of a frame, which may mix numbers and text in a column. It is used up."""
        others = np.flatnonzero([dtype.kind not in "fiu" for dtype in frame.dtypes])
        cells = frame.iloc[:, others].to_numpy(object).T
        if len(others) == frame.shape[1]:
            numbers = np.full(frame.shape, np.nan, order="F")
        else:
            for place in others.tolist():  # far quicker than picking the rest out of a wide frame
                frame.isetitem(place, np.nan)
            numbers = frame.to_numpy(float, copy=True)
        texts, count = cells.ravel(), len(frame)
        rows, columns = np.tile(np.arange(count), len(others)), np.repeat(others, count)
        if pd.api.types.infer_dtype(texts, skipna=False) == "string":
            return cls(numbers, rows, columns, texts)
        is_filled = ~pd.isna(texts)
        rows, columns, texts = rows[is_filled], columns[is_filled], texts[is_filled]
        is_text = np.array([type(cell) not in (float, int) for cell in texts], bool)
        numbers[rows[~is_text], columns[~is_text]] = texts[~is_text]
        texts = np.array(list(map(cell_text, texts[is_text])), object)
        return cls(numbers, rows[is_text], columns[is_text], texts)

    @classmethod
    def stacked(cls, grids: Sequence["Grid"]) -> "Grid":
        if len(grids) == 1:
            return grids[0]
        tops = np.cumsum([0, *(len(grid.numbers) for grid in grids[:-1])])
        return cls(
            np.vstack([grid.numbers for grid in grids]),
            np.concatenate([grid.rows + top for grid, top in zip(grids, tops, strict=True)]),
            np.concatenate([grid.columns for grid in grids]),
            np.concatenate([grid.texts for grid in grids]),
        )

    def transposed(self) -> "Grid":
        return replace(self, numbers=self.numbers.T, rows=self.columns, columns=self.rows)

    def with_rows(self, kept: Indices) -> "Grid":
        """Only these rows."""
        places = np.full(len(self.numbers), -1)
        places[kept] = np.arange(len(kept))
        stays = places[self.rows] >= 0
        rows, columns = places[self.rows[stays]], self.columns[stays]
        return Grid(self.numbers[kept], rows, columns, self.texts[stays], self.evidence)


def cell_text(value: object) -> str:
    """A value as a spreadsheet shows it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return text_of(value)


def typed_columns(grid: Grid, names: Sequence[str], decimal: str | None) -> dict[int, Column]:
    """Each column that holds any text, as numbers or as words."""
    step = len(grid.texts) // _EVIDENCE_CELLS | 1
    mark = decimal or grid.evidence | decimal_evidence(filter(_HAS_MARK.search, grid.texts[::step]))
    rows, places, texts = grid.rows, grid.columns, grid.texts
    if (places[1:] < places[:-1]).any():
        order = np.argsort(places, kind="stable")
        rows, places, texts = rows[order], places[order], texts[order]
    bounds = places.searchsorted(np.arange(len(names) + 1))
    columns = {}
    for at in np.flatnonzero(np.diff(bounds)).tolist():
        own = slice(bounds[at], bounds[at + 1])
        try:
            columns[at] = type_column(grid.numbers[:, at], rows[own], texts[own], mark)
        except InputError as error:
            raise InputError(
                f"Column {quoted(names[at])} {error}. Read the file with `decimal` as '.' or ','."
            ) from None
    return columns


def with_texts(table: Table, columns: dict[int, Column]) -> Table:
    """With the account of these columns' text, and the cells that were taken as gaps or limits."""
    named = {table.names[place]: column for place, column in columns.items()}
    notes = [
        Note(words.format(listed(names, 3)), level)
        for remark, (words, level) in _REMARKS.items()
        if (names := [name for name, column in named.items() if remark in column.remarks])
    ]
    unparsed = {name: table.by_row(own.unparsed) for name, own in named.items() if own.unparsed}
    table = table.with_limits({place: own.limits for place, own in columns.items() if own.limits})
    return replace(table, unparsed=table.unparsed | unparsed).noting(*notes)


def values_of(column: Column, rule: str | None = None) -> Any:
    """A column's values, with a number for each cell beyond a limit."""
    return substituted(column.values, column.limits, rule) if column.limits else column.values


def table_of_grid(
    grid: Grid,
    header: Sequence[str] | None,
    index: "pd.Index[int]",
    origin: str,
    notes: Sequence[Note] = (),
    decimal: str | None = None,
) -> Table:
    """The table of a grid that has a row for each sample. It takes over the grid's numbers."""
    notes, block = [_opening(grid.numbers.shape, origin), *notes], grid.numbers
    names = _unique_names(header, block.shape[1], notes)
    columns = typed_columns(grid, names, decimal)
    if grid.evidence[","] > grid.evidence["."] and decimal is None:
        pointed = np.flatnonzero((block > np.floor(block)).any(axis=0))
        if commas := listed((names[place] for place in pointed), 3):
            notes.append(Note(f"Read commas as decimal marks in {commas}.", "detail"))
    marks = Counter(text for column in columns.values() for text in column.unparsed.values())
    gaps = [f"{quoted(text)} ({count:,})" for text, count in marks.most_common() if is_gap(text)]
    if empty := int(np.count_nonzero(np.isnan(block))) - len(grid.texts):
        gaps.append(counted(empty, "empty cell"))
    if gaps:
        notes.append(Note(f"Took as missing: {joined(gaps, 8)}.", "detail"))
    words = {p: c.values for p, c in columns.items() if not c.is_numeric}
    for place in columns.keys() - words.keys():
        block[:, place] = values_of(columns[place])
    table = Table(pd.DataFrame(block, index, copy=False), names, notes).replacing(words)
    return with_texts(table, columns)


def table_of_frame(frame: pd.DataFrame, origin: str, notes: Sequence[Note] = ()) -> Table:
    """The table of a format that declares each column's type. Rows are numbered from 1."""
    if frame.empty:
        raise no_data()
    notes = [_opening(frame.shape, origin), *notes]
    names = _unique_names([str(name) for name in frame.columns], frame.shape[1], notes)
    index = pd.RangeIndex(1, len(frame) + 1, name="row")
    is_numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
    block = np.empty(frame.shape, order="F")
    block[:, is_numeric] = frame.loc[:, is_numeric].to_numpy(float, na_value=np.nan)
    others = {}
    for place in np.flatnonzero(~is_numeric).tolist():
        column = frame.iloc[:, place]
        if not isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.kind not in "mMb":
            column = column.map(text_of, na_action="ignore").astype("string")
            column = column.mask(column == "")
        others[place] = column.array
    return Table(pd.DataFrame(block, index, copy=False), names, notes).replacing(others)


def _opening(shape: tuple[int, ...], origin: str) -> Note:
    size = f"{counted(shape[0], 'row')} and {counted(shape[1], 'column')}"
    return Note(f"Read {size} from {origin}.", "detail")


def _unique_names(header: Sequence[str] | None, width: int, notes: list[Note]) -> list[str]:
    if header is None:
        return [str(number) for number in range(1, width + 1)]
    written = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in header]
    taken, names, changed = set(written), {}, []
    for number, name in enumerate(written, 1):
        if not name or name in names:
            name = f"{name} (column {number})" if name else f"column {number}"
            while name in taken:
                name += "'"
            changed.append(name)
        names[name] = number
    if changed:
        words = f"Columns with no name, or a repeated one, are called {listed(changed, 5)}."
        notes.append(Note(words, "detail"))
    return list(names)
