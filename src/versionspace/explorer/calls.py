"""One call of a public verb, as a command and as Python, and what a worker makes of it."""

import io
import math
import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import versionspace as vs
from versionspace import progress
from versionspace.display import kinds, names
from versionspace.display.figure import Figure
from versionspace.display.page import Alert, Block, Notes, Page, Picture, TextTable
from versionspace.display.text import cell_text
from versionspace.number_lists import real_list
from versionspace.options import options_of
from versionspace.tables.options import ReadingOptions

AFTER_READING = {"label", "groups_from", "below_limit"}  # the verb takes these itself
_SIMULATION_STEPS = 6
_MOST_CLASSES = 20


class Upload(NamedTuple):
    name: str  # as the user knows it; never used as a path
    path: Path


@dataclass
class Call:
    """``over`` is a sweep's one number, and ``files`` has the "source" and perhaps its "labels"."""

    verb: str
    options: Mapping[str, Any]
    over: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Upload] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.options = {k: v for k, v in self.options.items() if v not in (None, "", [])}

    def having(self, **options: Any) -> "Call":
        return replace(self, options={**self.options, **options})

    def table(self) -> pd.DataFrame:
        files: dict[str, Any] = {k: io.BytesIO(v.path.read_bytes()) for k, v in self.files.items()}
        for name, file in files.items():
            file.name = self.files[name].name
        return vs.read_table(**files, **self._split()[0])

    def result(self) -> Any:
        verb, options = getattr(vs, self.verb), self._split()[1] | {"on_failure": "flag"}
        if self.over:
            return vs.sweep(verb, over=self.over, **options)
        return verb(self.table(), **options) if self.files else verb(**options)

    def command(self) -> str:
        words = ["versionspace", self.verb.replace("_", "-")]
        files = {name: re.sub("^-", "./-", each.name) for name, each in self.files.items()}
        sweeps = {"sweep": [f"{name}={values}" for name, values in self.over.items()]}
        for name, value in {**files, **self.options, **sweeps}.items():
            flag = [] if name == "source" else [f"--{name.replace('_', '-')}"]
            for item in value if isinstance(value, list) else [value]:
                switch = [f"--{'no-' * (not item)}{name.replace('_', '-')}"]
                words += switch if isinstance(item, bool) else [*flag, str(item)]
        return shlex.join(words)

    def python(self) -> str:
        def written(function: str, *first: str, **options: Any) -> str:
            arguments = [*first, *(f"{name}={value!r}" for name, value in options.items())]
            return f"vs.{function}({', '.join(arguments)})"

        (reading, own), files = self._split(), {k: v.name for k, v in self.files.items()}
        code = written(self.verb, *[written("read_table", **files, **reading)] * bool(files), **own)
        if self.over:
            code = written("sweep", f"vs.{self.verb}", over=self.over, **own)
        return f"import versionspace as vs\n\nresult = {code}"

    def _split(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options of `read_table`, and those of the verb."""
        read = options_of(ReadingOptions).keys() - AFTER_READING if self.files else set()
        reading = {k: v for k, v in self.options.items() if k in read or k == "label"}
        return reading, {k: v for k, v in self.options.items() if k not in read}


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
    """All the bounds; or a first screen, whose sentences name each student as the legend does."""
    if names.verb_of(result) != "compare":
        return kinds.page_of(result, details=result.kind != "profile")
    page: Any = kinds.page_of(result)
    words = {name: f"the {each.words}" for name, each in names.series_of(result).items()}
    text = re.sub(r"(?<=for )[\w-]+", lambda name: words.get(name[0], name[0]), page.blocks[0].text)
    if result.kind == "compare" and len(jumps := result.details["jumps"].dropna()):
        places = zip(jumps["alpha"], jumps["series"].map(words), strict=True)
        text += f" Jumps come at alpha = {'; '.join(f'{a:.4g} for {who}' for a, who in places)}."
    return Page(page.title, [replace(page.blocks[0], text=text), *page.blocks[1:]])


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
