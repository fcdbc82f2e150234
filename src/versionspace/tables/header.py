"""Which row names the columns. Each row at the top is compared with what lies further down."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from versionspace.errors import InputError
from versionspace.tables.cells import any_number, is_gap, is_word
from versionspace.tables.options import Reading
from versionspace.tables.rows import COMMENT, FileRows, filled, reach
from versionspace.tables.sizes import no_data
from versionspace.text import counted

Verdict = Literal["names", "data", "unclear"]

_MOST_TITLE_ROWS = 200
_EDGE = 12  # of a wide table, this many columns at each end tell names from data
# k measurements rise or fall along a row by chance with probability 2/k!.
_SHORT_RUN, _LONG_RUN = 3, 13


class Header(NamedTuple):
    """``top`` is its row, or None; the data begin at ``start``, and fill ``extent`` columns."""

    top: int | None
    start: int
    extent: int
    names: list[str] | None = None
    has_row_names: bool = False


class _Body:
    """What the columns hold below the top of the table."""

    def __init__(self, rows: FileRows) -> None:
        regular = np.flatnonzero(rows.lengths == rows.width)
        later = rows.sample(regular[len(regular) // 2 :], 16)
        self.seen = rows.sample(regular[1:], 60)
        self.extent = max(map(reach, later))
        edges = sorted({*range(self.extent)[:_EDGE], *range(self.extent)[-_EDGE:]})
        self.solid = [p for p in edges if 2 * sum(bool(cells[p]) for cells in later) >= len(later)]
        self.numbers: dict[int, list[float]] = {}
        self.words: dict[int, Counter[str]] = {}
        for place in edges:
            own = [cells[place] for cells in later if not is_gap(cells[place])]
            if own and 2 * sum(map(is_word, own)) <= len(own):
                self.numbers[place] = [x for x in map(any_number, own) if x is not None]
            else:
                self.words[place] = Counter(cells[place].casefold() for cells in self.seen)
        few = (len(self.seen) + 1) / 2
        self.categories = {p for p in self.solid if p in self.words and len(self.words[p]) <= few}

    def is_full(self, cells: list[str]) -> bool:
        """Whether a row fills most of the table's columns."""
        count = sum(bool(cells[place]) for place in self.solid if place < len(cells))
        has_corner = len(self.solid) == 2 and not cells[0]  # pandas writes no name over the index
        return 2 * (count + has_corner) > len(self.solid)

    def familiar(self, cells: list[str]) -> set[int]:
        """The places of a row's words that their column has in other rows too."""
        own = any(cells[-_EDGE:] == other[-_EDGE:] for other in self.seen)
        places = (place for place in self.words if place < len(cells) and cells[place])
        return {place for place in places if self.words[place][cells[place].casefold()] > own}

    def is_units(self, cells: list[str]) -> bool:
        """Whether a row has words over the columns of numbers, and nothing that data have."""
        above = filled([cells[place] for place in self.numbers if place < len(cells)])
        is_wordy = bool(above) and all(is_word(cell) or cell == "-" for cell in above)
        return is_wordy and not self.familiar(cells)

    def verdict(self, cells: list[str]) -> Verdict:
        """What a row is: names have words over numbers, and words that no category has."""
        above = {p: cells[p] for p in self.numbers if p < len(cells) and cells[p]}
        words = len(set(filter(is_word, above.values())))
        familiar = self.familiar(cells)
        usual = len(familiar) + sum(not is_word(cell) for cell in above.values())
        new = sum(p < len(cells) and not is_gap(cells[p]) for p in self.categories - familiar)
        if words > usual or words + new > 2 * usual or (words and new and not familiar):
            return "names"
        if not self.numbers:
            return "data" if len(familiar) > new else "unclear"
        if familiar:
            return "data"
        # Numbers are names too: wavelengths, or the 0, 1, 2 that pandas writes.
        values = {p: x for p, cell in above.items() if (x := any_number(cell)) is not None}
        steps = np.diff(list(values.values()))
        run = len(values) if (steps > 0).all() or (steps < 0).all() else 0
        is_far = 2 * sum(_is_far(x, self.numbers[p]) for p, x in values.items()) > len(values)
        if is_far and run >= _SHORT_RUN:
            return "names" if words or new else "unclear"
        is_counting = filled(cells)[:_SHORT_RUN] == ["0", "1", "2"] and run > 0
        is_odd = words or (new and is_far) or is_counting or run >= _LONG_RUN
        return "unclear" if is_odd else "data"


def find_header(rows: FileRows, options: Reading) -> Header:
    """The table's header. No row of numbers is passed over on the way to it."""
    body, is_at_top = _Body(rows), options.skip_rows is not None
    told = True if options.is_sample_sheet and not body.numbers else options.header
    verdicts = {0: body.verdict(rows.cells(0))} if is_at_top else _verdicts(rows, body)
    named = [place for place, verdict in verdicts.items() if verdict == "names"]
    first = next((place for place in verdicts if rows.lengths[place] == rows.width), 0)
    if told is None and len(rows.lines) == 1 and not body.numbers:
        raise no_data()
    if told is None and not named and verdicts.get(first) == "unclear":
        raise InputError(
            f"Line {rows.lines[first]} could be the names of the columns or a row of data: "
            f"{rows.text(first)}. Give `header` if it is the names, or `header=False` "
            "if it is data."
        )
    if told or (named and told is None):
        top = _best(rows, named, told) if named else first
        start = top + 1
        while not is_at_top and start < len(rows.lines) - 1 and body.is_units(rows.cells(start)):
            start += 1
        header = _with_names(rows, top, start, body.extent)
    else:
        # A row of data that is mostly empty must not pass for a title.
        while first and rows.lengths[first - 1] == rows.width:
            cells = rows.cells(first - 1)
            if is_word("".join(filled(cells)[:1])) and not body.familiar(cells):
                break
            first -= 1
        header = Header(None, first, body.extent)
    for place in range(header.start):
        if place != header.top and _is_mostly_numbers(rows.cells(place)):
            below = rows.lines[header.start if header.top is None else header.top]
            raise InputError(
                f"Line {rows.lines[place]} holds numbers, but does not fit the table from line "
                f"{below} on: {rows.text(place)}. Complete it, or keep one table in the file, or "
                f"give `skip_rows` {below - 1}."
            )
    return header


def _verdicts(rows: FileRows, body: _Body) -> dict[int, Verdict]:
    """The verdict on each full row at the top, until it is clear that the data have begun."""
    verdicts: dict[int, Verdict] = {}
    for place in range(min(len(rows.lines), _MOST_TITLE_ROWS)):
        cells = _unmarked(rows.cells(place), rows.width)
        has_width = reach(cells) <= rows.width <= len(cells)
        is_title = rows.cells(place)[0].startswith(COMMENT) or rows.is_apart(place + 1)
        if body.is_full(cells) and (has_width or not is_title):
            verdicts[place] = body.verdict(cells)
            found = list(verdicts.values())
            # Among words alone, a rare category further down would look like a name.
            is_enough = "names" in found or not body.numbers or found[-4:] == ["data"] * 4
            if (found[-1] == "data" and is_enough) or (found[-1] == "names" and not body.numbers):
                break
    return verdicts


def _best(rows: FileRows, named: list[int], told: bool | None) -> int:
    """Of several rows of words, the one with the most different names: no title, and no units."""

    def merit(place: int) -> tuple[int, ...]:
        cells = _unmarked(rows.cells(place), rows.width)
        names = {cell for cell in cells if cell[:1] not in "([-"}
        is_remark = place + 1 in named and rows.cells(place)[0].startswith(COMMENT)
        return reach(cells) <= rows.width, len(names), not (is_remark or rows.is_apart(place + 1))

    top, *others = sorted(named, key=merit, reverse=True)
    if others and merit(others[0]) == merit(top) and told is None:
        first, second = rows.lines[[top, others[0]]]
        raise InputError(
            f"Lines {first} and {second} both look like the names of the columns. Give `header` "
            f"to take line {first}, or `skip_rows` {second - 1} to take line {second}."
        )
    return top


def _with_names(rows: FileRows, top: int, start: int, extent: int) -> Header:
    """The header in row ``top``, with a name for each column. R writes none over the rows'."""
    names, has_row_names = _unmarked(rows.cells(top), rows.width), False
    if len(names) == extent - 1:
        firsts = [cells[0] for cells in rows.sample(np.arange(start, len(rows.lines)))]
        is_plain = all(map(is_word, firsts)) or all(map(str.isdecimal, firsts))
        has_row_names = is_plain and len(set(firsts)) == len(firsts)
        names = ["row", *names] if has_row_names else names
    if len(names) < extent or reach(names) > rows.width:
        raise InputError(
            f"Line {rows.lines[top]} has {counted(reach(names), 'name')}, but the rows below it "
            f"have {counted(rows.width, 'cell')}. Put quotation marks around any name or number "
            f"that holds the delimiter. If the line is a title, give `skip_rows` {rows.lines[top]}."
        )
    padded = [*names, *[""] * rows.width][: rows.width]
    return Header(top, start, max(extent, reach(names)), padded, has_row_names)


def _unmarked(cells: list[str], width: int) -> list[str]:
    """A row without the "# " that NumPy writes before a header."""
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _is_mostly_numbers(cells: list[str]) -> bool:
    seen = filled(cells)[:_EDGE]
    count = sum(any_number(cell) is not None for cell in seen)
    return 2 * count > len(seen) > 1 and not cells[0].startswith(COMMENT)


def _is_far(value: float, others: list[float]) -> bool:
    """Whether a number lies far outside the others, or is whole where they are not."""
    if len(others) < 3:
        return False
    if value.is_integer() and not any(other.is_integer() for other in others):
        return True
    low, high = min(others), max(others)
    return not low - 2 * (high - low) <= value <= high + 2 * (high - low)
