"""The table of the kinds of result: what each prints and draws."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from versionspace.checks import one_of
from versionspace.display import (
    audit,
    bounds,
    compare,
    machine_pages,
    machine_plots,
    measure,
    names,
    reproduce,
)
from versionspace.display.figure import Figure
from versionspace.display.page import Page, Paragraph, Picture
from versionspace.errors import InputError
from versionspace.result_data import Columns, ResultData


@dataclass(frozen=True)
class Kind:
    page: Callable[[ResultData, bool], Page] = machine_pages.plain
    report: Callable[[ResultData], Page] | None = None  # if not the page with its figure
    has_machine: bool = False  # then `machine_plots` draws it, along any `x`
    figure: Callable[[ResultData, str | None], Figure] | None = None
    figures: Collection[str] = ()  # what `y` may be


KINDS = {
    "compare": Kind(compare.page, has_machine=True),
    "curve": Kind(machine_pages.measurements, has_machine=True),
    "profile": Kind(machine_pages.measurements, has_machine=True),
    "landmarks": Kind(machine_pages.landmarks, has_machine=True),
    "simulate": Kind(machine_pages.measurements, has_machine=True),
    "bound": Kind(bounds.bound_page, figure=bounds.bound_figure, figures=bounds.LIMITS),
    "sample-size": Kind(bounds.size_page, figure=bounds.size_figure, figures=bounds.SIZES),
    "audit": Kind(audit.page, audit.report, figure=audit.figure, figures=audit.FIGURES),
    "measure": Kind(measure.page, measure.report, figure=measure.figure, figures=measure.FIGURES),
    "reproduce": Kind(reproduce.page, reproduce.report),
}


def _kind(result: ResultData) -> Kind:
    """How the result is shown. A sweep is shown as its verb is, with further keys."""
    return KINDS.get(names.verb_of(result), Kind())


def page_of(result: ResultData, details: bool = False) -> Page:
    """The first screen, or with ``details`` every row, column and note."""
    return _kind(result).page(result, details)


def any_page_of(result: ResultData, details: bool = False) -> Page:
    """`page_of`, or the plain table of a result that a user has made or cut down."""
    try:
        return page_of(result, details)
    except LookupError:
        return machine_pages.plain(
            replace(result, parameters={}, kind="table", details={}), details
        )


def report_of(result: ResultData) -> Page:
    """The page of the HTML report: every detail, with the figures."""
    kind = _kind(result)
    if kind.report:
        return kind.report(result)
    page = page_of(result, details=True)
    blocks = list(page.blocks)
    if kind.figure or (kind.has_machine and result.kind != "landmarks"):
        has_lead = isinstance(blocks[0], Paragraph) and blocks[0].role == "lead"
        blocks.insert(1 if has_lead else 0, Picture(figure_of(result), "A plot of the table below"))
    return Page(f"versionspace {page.title}", blocks)


def figure_of(result: ResultData, y: str | None = None, x: str | None = None) -> Figure:
    kind = _kind(result)
    if kind.has_machine:
        return machine_plots.figure(result, y, x)
    check_drawable(result.kind, y, x)
    assert kind.figure
    return kind.figure(result, y)


def check_drawable(
    verb: str,
    y: str | None,
    x: str | None,
    *,
    over: Collection[str] = (),
    columns: Columns | None = None,
    series: Collection[str] = (),
) -> None:
    """Refuse a figure before its result is computed.

    A verb with a machine gives the names that it sweeps, its columns, and any series by name.
    """
    kind = KINDS.get(verb, Kind())
    if kind.has_machine:
        machine_plots.check(
            verb, [name for name in over if name != "alpha"], columns or {}, series, y, x
        )
    elif kind.figure is None:
        raise InputError(f"A result of kind {verb!r} has no plot. Read its table instead.")
    elif x is not None:
        raise InputError(f"The plot of {verb} has no choice of `x`. Leave it out.")
    elif y is not None:
        one_of("y", y, kind.figures)


@contextmanager
def explaining_missing_parts(source: str) -> Iterator[None]:
    """Turn the errors of a result that was edited in its file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{source} lacks parts that such a result needs ({type(error).__name__}: {error}). "
            "Compute it again, or read its rows with `format` csv."
        ) from error
