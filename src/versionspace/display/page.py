"""The description of a page, from which the terminal, a notebook and the report all print.

Every text is plain and may be a user's own, so each renderer escapes it. In a sentence, an option
is named in backticks, and each front end respells it in its own way. Cells are already rounded.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from rich.cells import cell_len

from versionspace.display.figure import Figure

Length = Callable[[str], int]  # of a text, in digits' widths


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    """A "lead" says what was found, and a "verdict" stands out above all else.

    A "caption" belongs to the block below it, and a "key" to the one above.
    """

    text: str
    role: Literal["plain", "lead", "verdict", "caption", "key"] = "plain"


@dataclass(frozen=True)
class Alert:
    """A warning. The renderer adds that word."""

    text: str


@dataclass(frozen=True)
class TextTable:
    """Cells by their heading, in which a newline allows a break.

    Columns are set flush right, but for the ``words``, and the ``sentences``, which also wrap. A
    table that is too wide goes on below, and repeats its ``keys`` there.
    """

    columns: Mapping[str, Sequence[str]]
    _: KW_ONLY
    keys: Sequence[str] = ()
    words: Sequence[str] = ()
    sentences: Sequence[str] = ()
    overhangs: bool = False  # the second heading may reach over the end of the first column

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    def role(self, name: str) -> Literal["number", "word", "sentence"]:
        """What that column holds."""
        if name in self.sentences:
            return "sentence"
        return "word" if name in self.words else "number"

    def with_rows(self, places: Sequence[int]) -> "TextTable":
        """The table with only the rows at those places."""
        columns = {name: [cells[i] for i in places] for name, cells in self.columns.items()}
        return replace(self, columns=columns)

    def widths(
        self, room: int, gap: int, length: Length = cell_len, least: int = 12
    ) -> dict[str, int]:
        """Each column's width. Sentences share what the others leave, but get the ``least``."""
        widths = {
            name: max(map(length, [*name.split("\n"), *cells]))
            for name, cells in self.columns.items()
        }
        prose = sorted(self.sentences, key=lambda name: widths[name])
        spare = room + gap - sum(gap + widths[n] * (n not in prose) for n in widths)
        for place, name in enumerate(prose):
            widths[name] = min(widths[name], max(spare // (len(prose) - place), least))
            spare -= widths[name]
        return widths

    def split(self, widths: Mapping[str, int], room: int, gap: int) -> list["TextTable"]:
        """The table in parts no wider than ``room``, each with the keys and some other columns."""
        keys = [key for key in self.keys if key in self.columns] or [*self.columns][:1]
        parts = [list(keys)]
        for name in (name for name in self.columns if name not in keys):
            used = sum(widths[each] + gap for each in parts[-1])
            if used + widths[name] > room and parts[-1] != keys:
                parts.append(list(keys))
            parts[-1].append(name)
        if len(parts) == 1:
            return [self]
        return [replace(self, columns={n: self.columns[n] for n in part}) for part in parts]


@dataclass(frozen=True)
class Notes:
    items: Sequence[str]


@dataclass(frozen=True)
class Picture:
    """Only a report shows it. Bytes are a PNG that was drawn elsewhere."""

    figure: Figure | bytes
    description: str  # for a reader who cannot see it
    caption: str = ""


Block = Heading | Paragraph | Alert | TextTable | Notes | Picture


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[Block]

    def respelt(self, respell: Callable[[str], str]) -> "Page":
        """The page with each sentence rewritten. Names and numbers stay as they are."""
        return replace(self, blocks=[_respelt(block, respell) for block in self.blocks])


def _respelt(block: Block, respell: Callable[[str], str]) -> Block:
    match block:
        case Paragraph() | Alert():
            return replace(block, text=respell(block.text))
        case Notes():
            return Notes([*map(respell, block.items)])
        case TextTable():
            prose = {name: [*map(respell, block.columns[name])] for name in block.sentences}
            return replace(block, columns={**block.columns, **prose})
    return block


def one_line(heading: str) -> str:
    """A table's heading on one line."""
    return heading.replace("-\n", "-").replace("_\n", "_").replace("\n", " ").strip()
