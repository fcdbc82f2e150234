"""Running one verb: check the paths first, then compute, write, draw and set the exit status."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from versionspace.checks import one_of, unused
from versionspace.cli.messages import as_flags, tell
from versionspace.cli.options import Given, flag, flags
from versionspace.display.plot_options import AxisOptions, PlotOptions, plot_format
from versionspace.errors import ConvergenceError, InputError
from versionspace.files import WrittenElsewhere, as_path, check_unlocked, write_text
from versionspace.options import FILE, Choice, Option, Switch, options_of
from versionspace.text import joined

if TYPE_CHECKING:
    from versionspace.result import Result

_FORMATS = ("table", "csv", "wide", "json", "latex", "bibtex")
_ENDINGS = {".csv": "csv", ".json": "json", ".tex": "latex", ".bib": "bibtex"}
# Any other ending gets the table as text, but these promise what is not text.
_FOREIGN = (".xlsx", ".xls", ".ods", ".docx", ".parquet", ".html", ".pdf", ".png", ".svg", ".pgf")

OUTPUT = (
    flag("details", Option("Print every row, column and note.", Switch()), False),
    flag(
        "format",
        Option(
            "wide is CSV with a column for each curve, and bibtex the works to cite. By default by "
            "the ending of `output`, else table.",
            Choice(_FORMATS),
        ),
    ),
    flag("output", Option("Write the result here, not to standard output.", FILE)),
)
_PLOT = Option("Also draw the result: .png, .pdf or .svg; .pgf or .tex for pgfplots.", FILE)
PLOT = (flag("plot", _PLOT), *flags(AxisOptions))
CURVE_PLOT = (flag("plot", _PLOT), *flags(PlotOptions))  # in `audit`, --label is a column
REPORT = (flag("report", Option("Also write one HTML page, with the plots.", FILE)),)


class Expected(NamedTuple):
    """What is known of a result before it is computed, so that a plot can be refused at once."""

    verb: str
    over: Mapping[str, Sequence[float]] = {}
    columns: Mapping[str, type] = {}
    series: Sequence[str] = ()


def run(
    compute: Callable[[], Result],
    shown: Given,
    *,
    inputs: Iterable[Path | None] = (),
    expected: Expected | None = None,
) -> None:
    """Refuse what cannot be written or drawn; then compute, and lose nothing that was computed.

    ``inputs`` are files that the run reads or keeps: no output may overwrite one.
    """
    output, plot, report = map(shown.get, ("output", "plot", "report"))
    if output == Path("-"):
        output = None
    if output is None and sys.stdout is None:
        raise InputError("Standard output is closed. Use `output` with a file.")
    _check_paths({"output": output, "plot": plot, "report": report}, inputs)
    format = _format_of(shown.get("format"), output)
    writers = [(output, partial(_write, format, "details" in shown)), *_pictures(shown, expected)]

    failure = None
    try:
        result = compute()
    except ConvergenceError as error:
        result, failure = error.result, error
        if result is None:
            raise
    has_nothing = result.table["status"].isin(["failed", "unsupported"]).all()
    kept = [path for path, _ in writers if has_nothing and path and as_path(path).is_file()]
    refusals = _write_all(result, [each for each in writers if each[0] not in kept])
    if (format != "table" or (has_nothing and output)) and (output or not refusals):
        from versionspace.result_data import sentences

        for note in sentences(result, "summary") + _notes(result, details="details" in shown):
            tell(f"Note: {note}")
    if kept:
        left = f"No row has a number, so nothing replaced {joined([*map(str, kept)])}."
        if failure:
            tell(left)
        else:  # or a script would take the old file for the answer
            refusals.append(left)
    if failure:
        tell(f"Error: {failure}")
    if refusals:
        raise InputError(" ".join(refusals))
    if failure:
        raise typer.Exit(1)


def _write_all(result: Result, writers: Iterable[tuple[Path | None, Any]]) -> list[str]:
    """Write each file that can be written, and return the reasons why the others cannot."""
    refusals = []
    for path, write in writers:
        try:
            write(result, path)
        except InputError as error:
            refusals.append(str(error))
        else:
            if path:
                tell(f"Wrote {path}")
    return refusals


def _notes(result: Result, *, details: bool) -> list[str]:
    from versionspace.display.screen import notes_at

    return result.notes if details else notes_at(result, ["warning", "note"])


def _format_of(format: str | None, output: Path | None) -> str:
    ending = output.suffix.lower() if output else ""
    if format is None and ending in _FOREIGN:
        raise InputError(
            f"`output` cannot write {ending} files. End it in {', '.join(_ENDINGS)} or .txt; "
            "pictures are written by `plot`."
        )
    return one_of("format", _ENDINGS.get(ending, "table") if format is None else format, _FORMATS)


def _pictures(shown: Given, expected: Expected | None) -> Iterator[tuple[Path, Any]]:
    """The plot and the report, each with the function that writes it."""
    asked = {name: shown[name] for name in options_of(PlotOptions) if name in shown}
    if "plot" in shown:
        from versionspace.display.kinds import check_drawable
        from versionspace.display.plot import write_plot

        plot_format(shown["plot"])
        options = PlotOptions(**asked)
        if expected:
            verb, over, columns, series = expected
            check_drawable(verb, options.y, options.x, over=over, columns=columns, series=series)
        yield shown["plot"], partial(write_plot, options=options)
    elif asked:
        raise unused(next(iter(asked)), "`plot`")
    if "report" in shown:
        from versionspace.display.report import report

        yield shown["report"], report


def _check_paths(outputs: dict[str, Path | None], inputs: Iterable[Path | None]) -> None:
    named = {name: path for name, path in outputs.items() if path is not None}
    for (name, path), source in itertools.product(named.items(), filter(None, inputs)):
        if _is_same_file(path, source):
            raise InputError(f"`{name}` would overwrite {source}, which this run reads. Rename it.")
    for (name, path), (other, other_path) in itertools.combinations(named.items(), 2):
        if _is_same_file(path, other_path):
            raise InputError(f"`{name}` and `{other}` both name {path}. Give each its own file.")
    for path in named.values():
        check_unlocked(path)


def _is_same_file(first: Path, second: Path) -> bool:
    first, second = as_path(first), as_path(second)
    try:
        return first.samefile(second)
    except OSError:
        return first.parent.resolve() / first.name == second.parent.resolve() / second.name


def _write(format: str, details: bool, result: Result, output: Path | None) -> None:
    if format == "table":
        text = _table_text(result, details, to_terminal=output is None)
    else:
        from versionspace.storage.formats import to_text

        text = to_text(result, format)
    if output is None:
        _print(text, is_data=format != "table")
        return
    try:
        write_text(output, text)
    except InputError as error:
        if isinstance(error, WrittenElsewhere) or sys.stdout is None:
            raise
        _print(text, is_data=format != "table")
        raise InputError(f"{error} The result went to standard output instead.") from error


def _print(text: str, *, is_data: bool) -> None:
    """Print the text. A reader that stops early, such as `head`, does not cost the plot."""
    try:
        if is_data and hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
            # The bytes of a file: Windows would redirect them in its local code page.
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode("utf-8", "replace"))
            sys.stdout.buffer.flush()
        else:
            print(text, end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would retry
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. Use `output` with a file."
            ) from error


def _table_text(result: Result, details: bool, *, to_terminal: bool) -> str:
    from rich.console import Console

    from versionspace.display.kinds import page_of
    from versionspace.display.terminal import page_text

    page = page_of(result, details).respelt(as_flags)
    if not to_terminal:
        return page_text(page)
    screen = Console()
    # Windows' old console prints escape codes as they are.
    is_styled = sys.stdout.isatty() and bool(screen.color_system) and not screen.legacy_windows
    return page_text(page, max(screen.width, 60), is_styled=is_styled)
