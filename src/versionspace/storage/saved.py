"""Saving a result, and opening a saved result or a store."""

from typing import Any

from versionspace.checks import one_of, quoted, unused
from versionspace.errors import InputError
from versionspace.files import PathLike, as_path, is_sqlite, write_text
from versionspace.result import Result
from versionspace.result_data import check_result
from versionspace.storage.formats import from_json, to_text

MOST_BYTES = 2**30
ENDINGS = {".json": "json", ".csv": "csv", ".tex": "latex", ".bib": "bibtex", ".pgf": "pgfplots"}


def save(result: Result, path: PathLike, *, format: str | None = None, **options: Any) -> None:
    """Write a result as JSON, which `load` reads back whole, or export it.

    Parameters
    ----------
    result : Result
        What a verb or `load` returned.
    path : str or path
        It is replaced in one step, so a failed write leaves the old file as it was.
    format : str, optional
        "json"; "csv", the table alone; "wide", CSV with a column for each curve; "latex", its
        tables; "bibtex", the works to cite; or "pgfplots", its figure. By default that of the
        path's ending: .json or none, .csv, .tex, .bib or .pgf.
    **options
        With "pgfplots", those of `plot`.

    Examples
    --------
    >>> result = vs.curve(vs.SphericalPerceptron(), "hebb", alpha=[1, 5])
    >>> vs.save(result, "hebb.json")
    >>> vs.save(result, "hebb.tex")
    >>> vs.load("hebb.json").table.equals(result.table)
    True
    """
    check_result(result)
    format = one_of("format", format or _format_of(path), [*ENDINGS.values(), "wide"])
    if format == "pgfplots":
        from versionspace.display.pgfplots import to_pgfplots
        from versionspace.display.plot import styled_figure
        from versionspace.display.plot_options import PlotOptions

        write_text(path, to_pgfplots(styled_figure(result, PlotOptions(**options))))
    elif options:
        raise unused(next(iter(options)), "the `format` pgfplots")
    else:
        write_text(path, to_text(result, format))


def _format_of(path: PathLike) -> str:
    ending = as_path(path).suffix.lower()
    if not ending[1:2].isalpha():  # "noise-0.1" has none
        return "json"
    if ending not in ENDINGS:
        raise InputError(
            f"Cannot tell a format from the ending {quoted(ending)}. Use {', '.join(ENDINGS)}, or "
            "give a `format`. Pictures are written by plot(), and HTML by report()."
        )
    return ENDINGS[ending]


def load(path: PathLike) -> Result:
    """Read a saved result, or the trials that a simulation's store holds so far.

    The file is never changed.

    Parameters
    ----------
    path : str or path
        A JSON file that `save` wrote, or a ``store``, also while a run is adding to it.

    Returns
    -------
    Result
        Of a store: the latest run's rows, and those of earlier runs on the same problem and seed.
        If that run was a sweep, all its settings.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = f"{folder}/run.sqlite"
    ...     _ = vs.simulate(vs.SphericalPerceptron(), "hebb", alpha=1, trials=5, store=store)
    ...     vs.load(store).table["trials"].tolist()
    [5]
    """
    source = as_path(path)
    if is_sqlite(source):
        from versionspace.storage.store_result import store_result  # loads the simulation

        return store_result(source)
    try:
        if source.stat().st_size > MOST_BYTES:
            raise InputError(f"{source} is over 1 GiB, the limit for a result. Check the path.")
        with source.open("rb") as file:
            text = file.read(MOST_BYTES)
    except OSError as error:
        raise InputError(
            f"Cannot read {quoted(str(source))}: {error.strerror or error}. Check the path."
        ) from error
    if source.suffix.lower() == ".csv" and not text.startswith(b"{"):
        raise InputError(
            f"{source} is CSV, an export that does not read back. Save the result as JSON."
        )
    return from_json(text, str(source))
