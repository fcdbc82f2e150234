"""A page as text for a terminal. Users' text is never read as markup."""

import io
from collections.abc import Callable, Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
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
from versionspace.display.screen import WIDTH
from versionspace.text import printable

_GAP = "  "
_RULES = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)

Respell = Callable[[str], str]  # rewrites the options that a sentence names


def page_text(
    page: Page, width: int = WIDTH, respell: Respell = str, *, is_styled: bool = False
) -> str:
    text = io.StringIO()
    console = Console(
        file=text,
        width=width,
        color_system="standard" if is_styled else None,
        force_terminal=is_styled,
        force_jupyter=False,
        legacy_windows=False,
    )
    _print(page, console, respell)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())


def _print(page: Page, console: Console, respell: Respell) -> None:
    console.print(Text(printable(page.title), style="bold"))
    previous: Block | None = None
    for block in page.blocks:
        if isinstance(block, Picture) or (isinstance(block, Notes) and not block.items):
            continue
        is_attached = isinstance(block, Paragraph) and block.role in ("key", "lead")
        has_caption = isinstance(previous, Paragraph) and previous.role == "caption"
        if not (is_attached or has_caption or isinstance(previous, Heading)):
            console.print()
        console.print(_renderable(block, respell, console.width), crop=False)
        previous = block


def _renderable(
    block: Heading | Paragraph | Alert | TextTable | Notes, respell: Respell, room: int
) -> RenderableType:
    match block:
        case Heading():
            return Text(printable(block.text), style="bold")
        case Paragraph():
            style = "bold" if block.role == "verdict" else ""
            return Text(printable(respell(block.text)), style=style)
        case Alert():
            return Text.assemble(("Warning: ", "bold"), printable(respell(block.text)))
        case Notes():
            bullets = rich.table.Table.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for item in block.items:
                bullets.add_row("-", Text(printable(respell(item))))
            return bullets
        case TextTable():
            return _prose_table(block, respell, room) if block.sentences else _AlignedColumns(block)


def _prose_table(table: TextTable, respell: Respell, room: int) -> rich.table.Table:
    drawn = rich.table.Table(box=_RULES, show_edge=False, pad_edge=False, padding=0)
    columns = []
    for name, cells in table.columns.items():
        is_prose = name in table.sentences
        shown = [printable(respell(cell) if is_prose else cell) for cell in cells]
        heading = "\n".join(map(printable, name.split("\n")))
        if table.role(name) == "number":  # Rich would strip a space that aligns marks
            width = max(map(cell_len, [*heading.split("\n"), *shown]))
            heading = "\n".join(line.rjust(width) for line in heading.split("\n"))
            shown = [cell.rjust(width) for cell in shown]
        drawn.add_column(Text(heading), no_wrap=not is_prose, overflow="fold")
        columns.append(shown)
    # Columns stand two spaces apart, or one if that saves the sentences from wrapping.
    tight = sum(1 + max(map(cell_len, [n, *c])) for n, c in table.columns.items()) - 1
    if not tight <= room < tight + len(columns) - 1:
        drawn.padding = (0, 1, 0, 0)
    for row in zip(*columns, strict=True):
        drawn.add_row(*map(Text, row))
    return drawn


class _AlignedColumns:
    """Columns of short cells. What does not fit goes into further blocks, which repeat the keys.

    Rich's own table would cut digits off instead, and takes a minute over 100,000 rows.
    """

    def __init__(self, table: TextTable) -> None:
        self._table = table
        self._widths = {
            name: max(map(cell_len, [*name.split("\n"), *cells]))
            for name, cells in table.columns.items()
        }

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        spaced = {name: width + len(_GAP) for name, width in self._widths.items()}
        for number, part in enumerate(self._table.split(spaced, options.max_width + len(_GAP))):
            names = list(part.columns)
            headings = [name.split("\n") for name in names]
            depth = max(map(len, headings), default=0)
            if number:
                yield Segment.line()
            for words in zip(*([""] * (depth - len(h)) + h for h in headings), strict=True):
                yield Segment(self._line(names, words), Style(bold=True))
                yield Segment.line()
            for cells in (tuple("-" * self._widths[name] for name in names), *part.rows):
                yield Segment(self._line(names, cells))
                yield Segment.line()

    def _line(self, names: list[str], cells: tuple[str, ...]) -> str:
        padded = []
        for name, cell in zip(names, cells, strict=True):
            spaces = " " * (self._widths[name] - cell_len(cell))
            padded.append(cell + spaces if name in self._table.words else spaces + cell)
        return printable(_GAP.join(padded).rstrip())
