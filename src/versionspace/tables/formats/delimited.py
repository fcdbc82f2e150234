"""Text in columns. A few lines are split to find the layout, and pandas parses the table."""

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.numerics.arrays import Flags, Indices
from versionspace.tables.cells import (
    MISSING,
    clear_mark,
    decimal_evidence,
    is_word,
    may_be_thousands,
)
from versionspace.tables.formats.format import File, Format, explained, first_lines
from versionspace.tables.grid import Grid
from versionspace.tables.layout import table_in
from versionspace.tables.options import Reading
from versionspace.tables.rows import FileRows
from versionspace.tables.sizes import MOST_CELLS, check_extent
from versionspace.tables.table import Table

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_BLOCK = 2_000_000  # cells that pandas parses at a time, which bounds its memory
_STEP = 1 << 18  # bytes that are searched at a time, to stay in the cache
_NARROW = 100  # columns; in a wider table, telling pandas a type costs more than it saves
_GAP_SPELLINGS = sorted({*MISSING, *map(str.lower, MISSING)})
_NO_MARK = "\x01"  # as the decimal mark, it leaves every fraction as text


def read_text(file: File, data: bytes, options: Reading, kind: str = "") -> Table:
    """The table in ``data``, which is the UTF-8 of ``file`` with any other lines emptied."""
    if skipped := options.skip_rows:
        data = b"\n" * skipped + b"".join(data.split(b"\n", skipped)[skipped:])
    mark = options.delimiter
    if hint := re.match(rb'(?i)"?sep=([\t !#-~])"?\1* *\n', data):  # for Excel
        mark, data = mark or hint[1].decode(), data[hint.end() - 1 :]
    with explained("text in columns", pd.errors.ParserError):
        mark = mark or _find_delimiter(first_lines(data, 100), options.decimal)
        if mark == " ":
            data = b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
        rows = _DelimitedText(data, mark, options.decimal).rows()
        origin = kind or f"{file.encoding} text separated by {_NAMES.get(mark, repr(mark))}"
        return table_in(rows, options, origin, file.notes)


def split_line(line: str, mark: str) -> list[str]:
    """A line's cells, stripped."""
    try:
        return list(map(str.strip, next(csv.reader([line], delimiter=mark, skipinitialspace=True))))
    except csv.Error as error:
        raise InputError(
            f"The line {quoted(line)} cannot be split into cells ({error}). Shorten its longest "
            "cell, and check its quotation marks."
        ) from error


def _find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The mark that splits the later lines, leaves no rival in a cell, and finds most numbers."""
    lines = [re.sub(r'"[^"]*"', "q", line).strip(" ") for line in lines]
    later = [line[:300] for line in lines[len(lines) // 2 :][:20]]
    marks = [mark for mark in _NAMES if 2 * sum(mark in line for line in later) >= len(later) > 0]

    def split(line: str, mark: str) -> list[str]:
        return line.split() if mark == " " else line.split(mark)

    @cache
    def regular(mark: str) -> int:
        widths = Counter(len(split(line, mark)) for line in lines)
        return max((count for width, count in widths.items() if width > 1), default=0)

    def faults(mark: str) -> tuple[bool, int, int]:
        cells = [cell.strip() for line in later for cell in split(line, mark)]
        numbers = {cell for cell in cells if not is_word(cell) and not cell.endswith(",")}
        words = "".join(cell for cell in cells if cell not in numbers)
        has_rival = any(2 * words.count(rival) >= len(later) for rival in marks if rival != " ")
        return has_rival, -sum(len(cell) for cell in cells if cell in numbers), -regular(mark)

    if "\t" in marks:  # uneven tabs may only line up what spaces would separate
        differs = any(line.split() != line.split("\t") for line in lines if "\t" in line)
        is_uneven = differs and regular(" ") > regular("\t")
        is_flush = all(line == line.strip("\t") for line in later)
        marks = [" " if is_uneven and is_flush else "\t", *(m for m in marks if not m.isspace())]
    if marks == [","] and _is_one_column_of_fractions(lines, decimal):
        return ";"
    if len(marks) < 2:
        return marks[0] if marks else ","
    best, rival = sorted(marks, key=faults)[:2]
    if faults(best)[0] and faults(best) == faults(rival) and rival != " ":
        raise InputError(
            f"Both {_NAMES[best]} and {_NAMES[rival]} split these lines into a table. "
            f"Give `delimiter` as {best!r} or {rival!r}."
        )
    return best


def _is_one_column_of_fractions(lines: list[str], decimal: str | None) -> bool:
    """Whether the commas in lines such as 2,5 are decimal. Without a header of two, it asks."""
    if decimal == "." or not all(re.fullmatch(r"[-+]?\d+(,\d+)?", line) for line in lines[1:]):
        return False
    if decimal is None and "," not in lines[0]:
        raise InputError(
            f"Below {quoted(lines[0])} stands one column with decimal commas, or two of whole "
            "numbers. Give `decimal` as ',' for the one, or `delimiter` as ',' for the two."
        )
    return decimal == ","


def _edges(codes: NDArray[np.uint8], mark: str) -> tuple[Indices, Flags]:
    """The places of the marks and of the lines' ends, from -1 on, and which are lines' ends."""
    edges, is_break = [np.array([-1], np.int32)], [np.array([True])]
    for start in range(0, len(codes), _STEP):
        part = codes[start : start + _STEP]
        places = np.flatnonzero((part == ord(mark)) | (part == ord("\n")))
        edges.append(places.astype(np.int32) + start)
        is_break.append(part.take(places) == ord("\n"))
    return np.concatenate(edges), np.concatenate(is_break)


def _outside_quotes(data: bytes, mark: str, edges: Indices, is_break: Flags) -> Flags:
    """For each edge, whether it lies in no quoted cell."""
    codes, before = np.frombuffer(data, np.uint8), f"{mark}\n".encode()
    quotes = np.flatnonzero(codes == ord('"'))
    if not np.isin(codes[quotes[::2] - 1], list(before + b'"')).all():  # some are inches
        cell = rb'(?<![^%s]) *"(?:[^"]|"")*+"?' % re.escape(before)
        quotes = np.array([each.span() for each in re.finditer(cell, data)], int).ravel()
    next_edges = edges.searchsorted(quotes.astype(np.int32))
    passed = np.bincount(next_edges, minlength=len(edges))[: len(edges)].cumsum()
    is_inside, width = passed % 2 == 1, len(edges) / is_break.sum()
    # A cell may go on in the next line, but not take in whole rows, or the file's end.
    for count, breaks in Counter(passed[is_inside & is_break].tolist()).items():
        first, end = passed.searchsorted([count, count + 1])
        if end == len(passed) or end - first >= 0.8 * breaks * width > breaks:
            line = data.count(b"\n", 0, edges[first]) + 1
            raise InputError(
                f"A quotation mark in line {line} opens a cell that takes in the rows below it. "
                "Close it, or delete it."
            )
    return np.asarray(~is_inside)


class _DelimitedText:
    """A text's rows, measured by where their cells end: pandas pads a short row in silence."""

    def __init__(self, data: bytes, mark: str, decimal: str | None) -> None:
        self.mark, self.decimal = mark, decimal
        self.data = data = data if data.endswith(b"\n") else data + b"\n"
        if len(data) > MOST_CELLS:
            check_extent(cells=data.count(mark.encode()))
        codes = np.frombuffer(data, np.uint8)
        self.edges, is_break = _edges(codes, mark)
        # A row's cells lie between the edges from its first to the next row's first.
        firsts = np.flatnonzero(is_break)
        lines = np.arange(1, len(firsts) + 1)
        if b'"' in data:
            is_outside = _outside_quotes(data, mark, self.edges, is_break)
            self.edges, lines = self.edges[is_outside], lines[is_outside[firsts]]
            firsts = np.flatnonzero(is_break[is_outside])
        lengths, starts = np.diff(firsts), self.edges[firsts].astype(int) + 1
        check_extent(len(lengths), lengths.max(), lengths.sum(), line=np.diff(starts).max())
        blank = f'{mark}" \t\n'.encode()
        is_blank = np.isin(np.arange(256), list(blank))
        may_be_blank = is_blank.take(codes[starts[:-1]]) & is_blank.take(codes[starts[1:] - 2])
        is_filled = np.diff(starts) > lengths
        for row in np.flatnonzero(is_filled & may_be_blank).tolist():
            is_filled[row] = bool(data[starts[row] : starts[row + 1]].strip(blank))
        self.places = np.flatnonzero(is_filled)  # of the rows that `rows` counts
        self.firsts, self.starts, self.lines, self.lengths = firsts, starts, lines, lengths

    def rows(self) -> FileRows:
        places = self.places
        return FileRows(self.lines[places], self.lengths[places], cache(self._cells), self._grid)

    def _cells(self, row: int) -> list[str]:
        start, end = self.starts[self.places[row] :][:2]
        return split_line(self.data[start : end - 1].decode(), self.mark)

    def _grid(self, body: Indices, width: int) -> Grid:
        seen = [cells[:-15][:15] + cells[-15:] for cells in self.rows().sample(body, 16)]
        evidence = decimal_evidence(cell for cells in seen for cell in cells)
        is_doubtful = evidence or any(map(may_be_thousands, zip(*seen, strict=False)))
        point = self.decimal or clear_mark(evidence) or (_NO_MARK if is_doubtful else ".")
        # Rows of words at the top, such as a matrix's classes, would turn each column to text.
        tops = map(self._cells, body[:30] if width > 20 else ())
        top = len(list(itertools.takewhile(lambda cells: is_word(cells[len(cells) // 2]), tops)))
        blocks: list[Grid] = []
        for part in filter(len, np.split(body, range(top, len(body), _BLOCK // width + 1))):
            blocks.append(self._parsed(part, width, _NO_MARK if point == self.mark else point))
            check_extent(texts=sum(len(block.texts) for block in blocks))
        return replace(Grid.stacked(blocks), evidence=evidence)

    def _parsed(self, part: Indices, width: int, point: str) -> Grid:
        """The cells of these rows."""
        places = self.places[part]
        stream, longest = io.BytesIO(self.data), max(width, self.lengths[places].max())
        stream.seek(self.starts[places[0]])
        skipped = np.delete(np.arange(places[-1] - places[0] + 1), places - places[0])
        middle = list(enumerate(self._cells(part[len(part) // 2])))
        codes = {p: str for p, cell in middle if len(cell) > 15 and cell.isdecimal()}
        words = {p: object for p, cell in middle if is_word(cell)} if width < _NARROW else {}
        frame = pd.read_csv(
            stream,
            nrows=len(part),
            skiprows=skipped.tolist() or None,
            sep=self.mark,
            decimal=point,
            header=None,
            names=None if self.lengths[places[0]] == longest else range(longest),
            dtype=words or None,
            converters=codes,  # a float would round a long identifier
            na_values=_GAP_SPELLINGS,
            keep_default_na=False,
            skipinitialspace=b" " in self.data,  # which slows the parser
            skip_blank_lines=False,
            low_memory=False,
        )
        grid = Grid.of(frame if longest == width else frame.iloc[:, :width])
        return self._with_gaps(grid, places)

    def _with_gaps(self, grid: Grid, places: Indices) -> Grid:
        """With the text, such as NA, of each cell that pandas took as missing."""
        is_gap = np.isnan(grid.numbers)
        if np.count_nonzero(is_gap) == len(grid.texts):
            return grid
        is_gap[grid.rows, grid.columns] = False
        is_gap &= np.arange(is_gap.shape[1]) < self.lengths[places, None]
        rows, columns = np.nonzero(is_gap)
        firsts = self.firsts[places[rows]] + columns
        left, right = self.edges[firsts], self.edges[firsts + 1]
        written = np.flatnonzero(right > left + 1)
        spans = zip(left[written].tolist(), right[written].tolist(), strict=True)
        texts = np.array([self.data[a + 1 : b].decode().strip(' "') for a, b in spans], object)
        written, texts = written[texts != ""], texts[texts != ""]
        return Grid(
            grid.numbers,
            np.r_[grid.rows, rows[written]],
            np.r_[grid.columns, columns[written]],
            np.r_[grid.texts, texts],
        )


DELIMITED = Format(
    "text in columns",
    lambda file: True,
    lambda file: read_text(file, file.utf8, file.options),
    ("delimiter", "decimal", "header", "encoding", "skip_rows", "transpose"),
)
