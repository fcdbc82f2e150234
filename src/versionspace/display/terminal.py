"""A page as text for a terminal. Users' text is never read as markup."""

import io
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text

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
from versionspace.text import printable

WIDTH = 80

_CONSOLE = Console(file=io.StringIO())  # which only wraps

Bold = Callable[[str], str]


def page_text(page: Page, width: int = WIDTH, *, is_styled: bool = False) -> str:
    """The page in lines of that width. ``is_styled`` adds a terminal's codes for bold type."""
    bold: Bold = Style(bold=True).render if is_styled else str
    lines = [*map(bold, wrapped(page.title, width))]
    previous: Block | None = None
    for block in page.blocks:
        if isinstance(block, Picture) or (isinstance(block, Notes) and not block.items):
            continue
        is_attached = isinstance(block, Paragraph) and block.role in ("key", "lead")
        has_caption = isinstance(previous, Paragraph) and previous.role == "caption"
        if not (is_attached or has_caption or isinstance(previous, Heading)):
            lines.append("")
        lines += _block_lines(block, width, bold)
        previous = block
    return "".join(f"{line}\n" for line in lines)


def wrapped(text: str, width: int) -> list[str]:
    """The text's lines in that width, where a character may take two places."""
    return [line.plain.rstrip() for line in Text(printable(text)).wrap(_CONSOLE, width)]


def height(table: TextTable) -> int:
    """The lines that the table takes on a usual screen, without those of its first heading."""
    depth = max(name.count("\n") for name in table.columns) + 2
    return len([*_table_lines(table, WIDTH, str)]) - depth


def _block_lines(block: Block, width: int, bold: Bold) -> Iterator[str]:
    match block:
        case Heading() | Paragraph(role="verdict"):
            yield from map(bold, wrapped(block.text, width))
        case Paragraph():
            yield from wrapped(block.text, width)
        case Alert():
            first, *rest = wrapped(f"Warning: {block.text}", width)
            yield from (first.replace("Warning:", bold("Warning:"), 1), *rest)
        case Notes():
            for item in block.items:
                yield "- " + "\n  ".join(wrapped(item, width - 2))
        case TextTable():
            yield from _table_lines(block, width, bold)


def _table_lines(table: TextTable, room: int, bold: Bold) -> Iterator[str]:
    """The table, whose columns go on in further blocks if they do not fit side by side.

    Rich's own table would cut digits off instead, and takes a minute over 100,000 rows.
    """
    gap = 1 if 2 * _too_long(table, room, 1) < _too_long(table, room, 2) else 2
    widths = _widths(table, room, gap)
    for number, part in enumerate(table.split(widths, room, gap)):
        own = {name: widths[name] for name in part.columns}
        headings = [name.split("\n") for name in own]
        depth = max(map(len, headings), default=0)
        if number:
            yield ""
        for words in zip(*([""] * (depth - len(h)) + h for h in headings), strict=True):
            yield bold(_line(part, own, gap, words))
        yield (" " * gap).join("-" * width for width in own.values())
        for row in part.rows:
            cells = [
                wrapped(cell, own[name]) if name in part.sentences else [cell]
                for name, cell in zip(own, row, strict=True)
            ]
            for words in itertools.zip_longest(*cells, fillvalue=""):
                yield _line(part, own, gap, words)


def _widths(table: TextTable, room: int, gap: int) -> dict[str, int]:
    """The columns' widths. What a heading saves by its overhang goes to the sentences."""
    widths = table.widths(room, gap)
    if not table.overhangs:
        return widths
    first, second, *_ = table.columns
    excess = widths[second] - max(map(cell_len, table.columns[second]), default=0)
    saved = min(excess, widths[first] - cell_len(first))
    return table.widths(room + saved, gap) | {second: widths[second] - saved}


def _too_long(table: TextTable, room: int, gap: int) -> int:
    """How many sentences wrap if the columns stand that far apart."""
    widths = _widths(table, room, gap) if table.sentences else {}
    return sum(cell_len(cell) > widths[n] for n in table.sentences for cell in table.columns[n])


def _line(table: TextTable, widths: Mapping[str, int], gap: int, cells: Sequence[str]) -> str:
    """The cells in their columns. A number's heading may reach to the left of its column."""
    line, start, end = "", 0, 0
    for (name, width), cell in zip(widths.items(), cells, strict=True):
        length = cell_len(cell)
        place = start + width - length if table.role(name) == "number" else start
        line += " " * (place - end) + cell
        start, end = start + width + gap, place + length
    return printable(line.rstrip())
