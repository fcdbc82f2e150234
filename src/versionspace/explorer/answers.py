"""What every view shows of a result: its sentences, charts and tables, its files and its code."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from htmltools import HTML, Tag, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, req, ui
from shiny.render.renderer import Renderer

from versionspace.display.exports import to_csv
from versionspace.display.page import Alert, Block, Page, Paragraph
from versionspace.display.report import html_blocks, html_page
from versionspace.explorer.charts import chart_of
from versionspace.explorer.jobs import Job
from versionspace.explorer.tasks import Shown
from versionspace.explorer.words import as_labels

_DOWNLOADS = {"csv": "Table (CSV)", "png": "Figure (PNG)", "pdf": "Figure (PDF)"}


class Screen(NamedTuple):
    """What a view has for its present settings. The downloads are made from this too."""

    shown: Shown | None = None
    fault: str = ""
    is_waiting: bool = False
    pinned: Sequence[pd.DataFrame] = ()


def screen_of(job: Job) -> Screen:
    return Screen(job.found(), job.fault(), job.is_running())


def page_html(blocks: Sequence[Block]) -> HTML:
    return HTML(html_blocks(Page("", blocks).respelt(as_labels).blocks))


def fault_box(text: str) -> Tag | None:
    return tags.div(page_html([Paragraph(text)]), class_="fault", role="alert") if text else None


def button(input_id: str, value: object, words: str, **attributes: Any) -> Tag:
    """One of several buttons that each give the same input their own value."""
    given: Any = {"data_input": module.resolve_id(input_id), "data_value": str(value)}
    return tags.button(words, given, attributes, type="button", class_="btn")


class Charts(Renderer[list[Any]]):
    """Plotly's data, which the browser draws."""

    async def transform(self, value: list[Any]) -> Any:
        return value


@module.ui
def answer_ui() -> TagList:
    opening = tags.div(ui.output_ui("opening"), class_="opening", aria_live="polite")
    return TagList(opening, tags.div(id=module.resolve_id("charts"), class_="charts"))


@module.ui
def details_ui() -> Tag:
    return ui.output_ui("details", class_="details")


@module.server
def answer_server(
    input: Inputs, output: Outputs, session: Session, screen: Callable[[], Screen]
) -> None:
    def whole() -> Any:
        """The answer with its page. Until it is there, the old is dimmed, or else cleared."""
        shown = screen().shown
        req(shown and shown.page, cancel_output="progress" if screen().is_waiting else False)
        return shown

    def sentences() -> list[Block]:
        """Those that the page opens with, which go above the charts."""
        opening = itertools.takewhile(lambda b: type(b) in (Paragraph, Alert), whole().page.blocks)
        return [each for each in opening if getattr(each, "role", "") not in ("caption", "key")]

    @render.ui
    def opening() -> Tag | TagList | None:
        fault = fault_box(screen().fault)
        if fault and not (screen().shown and whole()):
            return fault
        offer = ui.download_button("html", "Download the report") if whole().call.files else None
        return TagList(fault, offer, page_html(sentences()))

    @Charts
    def charts() -> list[Any]:
        shown = screen().shown
        req(shown or not screen().is_waiting, cancel_output="progress")
        panels = itertools.zip_longest(shown.figure.panels, shown.captions) if shown else ()
        return [chart_of(panel) | {"caption": caption} for panel, caption in panels]

    @render.ui
    def details() -> TagList:
        call, links = whole().call, map(ui.download_link, _DOWNLOADS, _DOWNLOADS.values())
        return TagList(
            tags.p("Download:", *links, class_="downloads"),
            page_html([block for block in whole().page.blocks if block not in sentences()]),
            tags.h2("The same result, from a terminal or Python"),
            tags.pre(call.command(), class_="command", tabindex=0),
            tags.pre(call.python(), class_="python", tabindex=0),
        )

    def offer(ending: str) -> None:
        @output(id=ending, suspend_when_hidden=False)
        @render.download_link(filename=f"versionspace.{ending}")
        async def _() -> AsyncIterator[bytes]:
            yield await asyncio.to_thread(_file, ending, whole(), screen().pinned)

    for ending in (*_DOWNLOADS, "html"):
        offer(ending)


def _file(ending: str, shown: Shown, pinned: Sequence[pd.DataFrame]) -> bytes:
    if ending == "html" and shown.page:
        return html_page(shown.result, shown.page).encode()
    if ending == "csv":
        return to_csv(pd.concat([shown.result.table, *pinned])).encode("utf-8-sig")
    from versionspace.display.drawing import picture

    return picture(shown.figure, ending)
