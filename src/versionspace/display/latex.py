"""A page's tables as LaTeX, for the booktabs package."""

import math
import re
import unicodedata
from collections.abc import Iterator

import pandas as pd

from versionspace.display.page import Alert, Heading, Notes, Page, Paragraph, TextTable, one_line
from versionspace.text import printable


def _greek() -> Iterator[tuple[str, str]]:
    """Each Greek letter with its command, or with the Latin letter that looks the same."""
    capitals = filter(str.isupper, map(chr, range(0x391, 0x3AA)))
    for capital, twin in zip(capitals, "AB..EZH.IK.MN.O.P.T..X..", strict=True):
        name = unicodedata.name(capital).split()[-1].lower().replace("lamda", "lambda")
        yield capital, f"$\\{name.title()}$" if twin == "." else twin
        yield capital.lower(), "o" if name == "omicron" else f"$\\{name}$"


_SPECIAL = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"$\sim$",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "`": "",
    '"': "''",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{MINUS SIGN}": "$-$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{ALMOST EQUAL TO}": r"$\approx$",
    **dict(_greek()),
}
_BEYOND_PDFLATEX = re.compile(r"^[^%\n].*[^\x00-\u017f\u2013\u2014\u2018-\u201e]", re.MULTILINE)
_NUMBER = re.compile(r"(-?)(inf|\d[\d.]*(?:\(\d[\d.]*\))?)(?:e([-+]\d+))?([*~<>!]?)")

# The text of the class article, in characters and lines of \footnotesize.
_PAGE_WIDTH, _PAGE_LINES = 80, 52
_LEAST_PROSE = 24  # characters


def escape(text: str) -> str:
    """Text that LaTeX prints as it is, whatever it holds."""
    return "".join(_SPECIAL.get(mark, mark) for mark in printable(text))


def with_engine_note(code: str) -> str:
    """The code, under a comment if it has letters that pdfLaTeX does not know."""
    if not _BEYOND_PDFLATEX.search(code):
        return code
    return f"% Some letters here need LuaLaTeX or XeLaTeX, and a font that has them.\n{code}"


def to_latex(page: Page) -> str:
    """The tables under their headings, each part no larger than a page. Prose becomes comments."""
    lines, length = [], 0
    for block in page.blocks:
        match block:
            case TextTable():
                for part in _parts(block):
                    lines.append(rf"\noindent{_tabular(part)}\par\smallskip")
                    length += sum(_heights(part)) + 4
            case Heading():
                lines.append(rf"\medskip\noindent\textbf{{{escape(block.text)}}}\par\nobreak")
                length += 2
            case Paragraph(role="caption" | "key"):
                glue = r"\nobreak" if block.role == "caption" else ""
                lines.append(rf"\smallskip\noindent {escape(block.text)}\par{glue}\smallskip")
                length += 1 + math.ceil(len(block.text) / _PAGE_WIDTH)
            case Paragraph() | Alert():
                lines.append(f"% {printable(block.text)}")
            case Notes():
                lines += [f"% {printable(item)}" for item in block.items]
    opening = [f"% {printable(page.title)}", r"% Needs \usepackage{booktabs}."]
    if length > _PAGE_LINES + 4:
        opening.append(
            r"% Too long for a float: \input it in the text, where it breaks into pages."
        )
    opening.append(r"\begingroup\footnotesize\raggedright\setlength{\tabcolsep}{3pt}")
    return with_engine_note("\n".join([*opening, *lines, r"\endgroup", ""]))


def _widths(table: TextTable) -> dict[str, int]:
    """Each column's width in characters, with its margin."""
    return table.widths(_PAGE_WIDTH, 0, lambda text: 1 + _length(text), _LEAST_PROSE)


def _length(text: str) -> int:
    """About how many digits wide the text is typeset. A power of ten takes more than its text."""
    length = len(text.strip())
    if number := _NUMBER.fullmatch(text.strip()):
        sign, _, power, _ = number.groups()
        length += len(sign) + (2 if power else 0)
    return length


def _heights(table: TextTable) -> list[int]:
    """The lines that each row takes."""
    widths = _widths(table).values()
    return [
        max(math.ceil(len(cell) / width) for cell, width in zip(row, widths, strict=True)) or 1
        for row in table.rows
    ]


def _parts(table: TextTable) -> Iterator[TextTable]:
    """The table in parts that fit a page. Each repeats the headings and the keys."""
    for narrow in table.split(_widths(table), _PAGE_WIDTH, 0):
        pages = pd.Series(_heights(narrow), dtype=int).cumsum() // (_PAGE_LINES - 4)
        for _, rows in pages.groupby(pages):
            yield narrow.with_rows(list(rows.index))


def _tabular(table: TextTable) -> str:
    formats, columns = [], []
    for name, width in _widths(table).items():
        texts = [_cell(cell.strip()) for cell in table.columns[name]]
        if table.role(name) == "sentence":
            formats.append(rf"p{{\dimexpr{width / _PAGE_WIDTH:.2f}\linewidth-2\tabcolsep}}")
            texts = [rf"\raggedright\let\\\tabularnewline {text}" for text in texts]
        else:
            formats.append("l" if table.role(name) == "word" else "r")
        columns.append(texts)
    headings = [_heading(one_line(n) if n in table.sentences else n) for n in table.columns]
    cells = pd.DataFrame(zip(*columns, strict=True), columns=headings)
    styled = cells.style.hide(axis="index")
    return str(styled.to_latex(column_format="".join(formats), hrules=True)).rstrip()


def _heading(name: str) -> str:
    lines = [escape(line.strip()) for line in name.split("\n")]
    if len(lines) > 1:
        return r"\shortstack[r]{" + r"\strut\\".join(lines) + "}"
    return f"$\\{name}$" if name in ("alpha", "beta") else lines[0]


def _cell(text: str) -> str:
    if not (number := _NUMBER.fullmatch(text)):
        return escape(text)
    sign, digits, power, mark = number.groups()
    exponent = rf"\times10^{{{int(power)}}}" if power else ""
    raised = "^{" + mark.replace("~", r"\sim") + "}" if mark else ""
    figures = sign + digits.replace("inf", r"\infty") + exponent
    return f"${{{figures}}}{raised}$" if raised else f"${figures}$"
