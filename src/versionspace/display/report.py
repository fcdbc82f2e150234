"""A page as HTML: a part for a notebook, or a report that needs no file, script or network."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from versionspace.display.figure import Figure
from versionspace.display.kinds import report_of
from versionspace.display.page import Block, Page, Picture, TextTable, one_line
from versionspace.files import PathLike, check_writable, write_text
from versionspace.result_data import ResultData, check_result
from versionspace.text import printable

# In the cells themselves, since a notebook has its own style sheet and sets everything right.
_LOOKS = {
    "number": "text-align:right;white-space:pre",
    "word": "text-align:left;white-space:pre",
    "sentence": "text-align:left",
}


def report(result: ResultData, path: PathLike) -> None:
    """Write a result as one self-contained HTML page, with its tables, plots and notes.

    Parameters
    ----------
    result : Result
        What any verb or `load` returned.
    path : str or path
        The file to write. It is replaced only once the whole page is ready.

    Examples
    --------
    >>> vs.report(vs.curve(vs.SphericalPerceptron(), "hebb"), "hebb.html")
    """
    check_result(result)
    check_writable(path)
    write_text(path, html_page(result, report_of(result)))


def html_page(result: ResultData, page: Page) -> str:
    template = _environment().get_template("report.html")
    return template.render(result=result, title=page.title, blocks=page.blocks)


def html_blocks(blocks: Sequence[Block]) -> str:
    """A part of a page, without the pictures."""
    shown = [block for block in blocks if not isinstance(block, Picture)]
    return _environment().get_template("blocks.html").render(blocks=shown)


def notebook_html(page: Page) -> str:
    """The page as a notebook shows it."""
    # The classes keep a notebook from typesetting a user's dollar signs.
    title = f"<p><b>{html.escape(printable(page.title))}</b></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{html_blocks(page.blocks)}</div>'


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("versionspace.display"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": printable,
        "prose": _prose,
        "one_line": one_line,
        "kind": lambda block: type(block).__name__,
        "roles": _roles,
        "look": lambda role: Markup(f'class="{role}" style="{_LOOKS[role]}"'),
        "source": _source,
    }
    return environment


def _prose(text: str) -> Markup:
    """A sentence, with the options that it names in backticks set as code."""
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", html.escape(printable(text))))


def _roles(table: TextTable) -> list[str]:
    return list(map(table.role, table.columns))


def _source(shown: Figure | bytes) -> str:
    """The picture as the source of an ``img``, where a browser runs nothing that it holds."""
    if isinstance(shown, bytes):
        return f"data:image/png;base64,{base64.b64encode(shown).decode()}"
    from versionspace.display.drawing import picture

    return f"data:image/svg+xml;base64,{base64.b64encode(picture(shown, 'svg')).decode()}"
