"""What a worker makes of a call. Each task yields what the page can show, as soon as it has it."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import versionspace as vs
from versionspace import progress
from versionspace.display import kinds, names
from versionspace.display.figure import Figure
from versionspace.display.page import Alert, Block, Notes, Page, Paragraph, Picture, TextTable
from versionspace.display.text import cell_text
from versionspace.explorer.calls import Call
from versionspace.number_lists import real_list
from versionspace.text import joined

_SIMULATION_STEPS = 6
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Shown:
    """A call's figure and, a moment later, its page."""

    call: Call
    result: vs.Result
    figure: Figure
    page: Page | None = None
    captions: Sequence[str] = ()  # of the panels


def sketch(call: Call) -> Iterator[Shown]:
    """The figure alone."""
    result = call.result()
    yield Shown(call, result, kinds.figure_of(result))


def answer(call: Call) -> Iterator[Shown]:
    yield (shown := next(sketch(call)))
    yield replace(shown, page=_page(shown.result))


def report(call: Call) -> Iterator[Shown]:
    """What a verb found in a table, with all the figures of its report."""
    page = kinds.report_of(result := call.result())
    pictures: list[Any] = [block for block in page.blocks if isinstance(block, Picture)]
    panels = tuple(each.figure.panels[-1] for each in pictures)
    yield Shown(call, result, Figure(panels, page.title), page, [p.caption for p in pictures])


def simulation(call: Call) -> Iterator[Shown]:
    """The comparison with ever more of its simulated points. A store keeps those that are done."""
    [(along, span)] = call.over.items() or [("alpha", call.options["simulated_alpha"])]
    places = real_list(along, span, -math.inf, math.inf)
    ends = {math.ceil(len(places) * (k + 1) / _SIMULATION_STEPS) for k in range(_SIMULATION_STEPS)}
    with progress.task("simulated points", len(ends)):
        theory = call.over and call.having(dimension=None, trials=None).result().table
        for end in sorted(ends):
            done = span if end == len(places) else ",".join(f"{x:.12g}" for x in places[:end])
            swept = replace(call, over={along: done})
            step = swept if call.over else call.having(simulated_alpha=done)
            result = step.having(store=Path(tempfile.gettempdir(), "trials.sqlite")).result()
            if isinstance(theory, pd.DataFrame):  # the curves go on past the points
                ahead = theory[theory[along] > places[end - 1] + 1e-9]
                result = replace(result, table=pd.concat([result.table, ahead], ignore_index=True))
            progress.advance()
            yield Shown(step, result, kinds.figure_of(result, x=along), _page(result))


def _page(result: vs.Result) -> Page:
    """All the bounds, or a first screen. That of a comparison also says where its curves jump."""
    page = kinds.page_of(result, details=result.kind in ("bound", "sample-size"))
    if (
        result.kind != "compare"
        or (jumps := result.details["jumps"].dropna().sort_values("alpha")).empty
    ):
        return page
    series = names.series_of(result)
    alike = jumps["series"].groupby(jumps["alpha"].map("{:.4g}".format), sort=False)
    places = [f"{alpha} for {joined([series[n].words for n in who])}" for alpha, who in alike]
    lead, *rest = page.blocks
    said = Paragraph(f"Jumps come at alpha = {'; '.join(places)}.", "lead")
    return replace(page, blocks=[lead, said, *rest])


class Preview(NamedTuple):
    """A first look at a table. ``call`` reads it so."""

    call: Call
    is_transposed: bool
    columns: list[str]
    classes: dict[str, list[str]]  # of each column that could be a label, the likeliest first
    blocks: list[Block]


def preview(call: Call) -> Iterator[Preview]:
    """With no label yet to go by, the table is turned if only then a column has classes."""
    found = _preview(call)
    if not found.classes and "transpose" not in call.options:
        with suppress(vs.InputError):
            turned = _preview(call.having(transpose=True))
            found = turned if turned.classes else found
    yield found


def _preview(call: Call) -> Preview:
    table = call.table()
    counts, roles, notes = table.nunique(), table.attrs["roles"], table.attrs["notes"]
    few = [*counts.index[counts.between(2, min(_MOST_CLASSES, len(table) // 2))]]
    few.sort(key=lambda name: (name not in roles, table[name].dtype == "float64", counts[name]))
    classes = {name: [cell_text(v, 15) for v in table[name].dropna().unique()] for name in few}
    corner = {str(name): [*map(cell_text, cells)] for name, cells in table.iloc[:5, :12].items()}
    alerts = [Alert(text) for text, level in notes if level == "warning"]
    others = Notes([text for text, level in notes if level != "warning"])
    blocks: list[Block] = [TextTable(corner), *alerts, others]
    return Preview(call, table.index.name == "column", [*table.columns], classes, blocks)
