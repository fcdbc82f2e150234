"""Do the papers' figures and numbers hold?"""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from versionspace import progress
from versionspace.answer import Answer
from versionspace.display.drawing import draw_on_new_axes
from versionspace.display.exports import to_csv
from versionspace.display.report import html_page
from versionspace.display.reproduce import report as reproduce_report
from versionspace.errors import InputError
from versionspace.files import OutputFolder, PathLike, as_path
from versionspace.notes import Note
from versionspace.options import Option, Text
from versionspace.papers import engel_fink_claims, opper_claims
from versionspace.papers.claims import COLUMNS
from versionspace.papers.figures import FIGURES
from versionspace.papers.sheet import Sheet
from versionspace.result import Result
from versionspace.result_data import METHOD_COLUMNS, frame
from versionspace.verbs.request import OnFailureOption, VerbRequest, function_of

_NOTES = (
    "A number agrees if the computed one rounds to the printed digits, and is last-digit if it "
    "is off by less than one in the last place.",
    "The papers were read as scanned text. A cause of 'scan' means that a slip of that text would "
    "explain the disagreement, so the journal may be right; 'paper' means that it would not.",
    "The computed numbers are replica results for infinitely many weights, not theorems.",
)


@dataclass(frozen=True, kw_only=True)
class ReproduceRequest(VerbRequest):
    """Redraw Engel & Fink 1993 and Opper 1994, and check each number that they print.

    Returns
    -------
    Result
        A row for each printed number, with the columns ``paper``, ``where``, ``claim``,
        ``printed``, ``printed_as``, ``computed``, ``verdict`` ("agrees", "last-digit" or
        "disagrees"), ``cause``, ``reason`` and ``status``. Details ``figures``.

    Raises
    ------
    InputError
        If the folder cannot be written.
    ConvergenceError
        If some number could not be computed. Its ``result`` holds all rows.

    Examples
    --------
    >>> claims = vs.reproduce(folder="papers").table
    >>> print(claims.set_index("claim")["verdict"]["exact transition, K = 3"])
    disagrees
    """

    verb: ClassVar[str] = "reproduce"

    folder: Annotated[
        PathLike,
        Option(
            "Gets each figure as PNG with its data as CSV, claims.csv, and report.html. Only files "
            "from an earlier call are replaced.",
            Text("FOLDER", is_path=True),
        ),
    ] = "reproduction"
    on_failure: OnFailureOption = "raise"

    def run(self) -> Result:
        home = _made(as_path(self.folder))
        files = OutputFolder(home)
        files.check("report.html")
        files.check("claims.csv")
        papers = (engel_fink_claims, opper_claims)
        rows, figures, pictures = [], [], {}
        with progress.task("reproduce", len(papers) + len(FIGURES)):
            for paper in papers:
                rows += [claim.row(paper.PAPER) for claim in paper.claims()]
                progress.advance()
            for make in FIGURES:
                sheet = make()
                pictures[sheet.name] = _png(sheet)
                files.write(f"{sheet.name}.png", pictures[sheet.name])
                files.write(f"{sheet.name}.csv", to_csv(sheet.data()).encode())
                figures.append({"name": sheet.name, "title": sheet.title, "caption": sheet.caption})
                progress.advance()
        table = frame(rows, COLUMNS)
        methods = [{"name": key, "references": key} for key in ("engel1993", "opper1994")]
        details = {
            "figures": frame(figures, {"name": str, "title": str, "caption": str}),
            "methods": frame(methods, METHOD_COLUMNS),
        }
        files.write("claims.csv", to_csv(table).encode())
        answer = Answer({"folder": home}, table, details, [Note(text) for text in _NOTES])
        # The page leaves the folder out: it is passed on, and the path is the user's own affair.
        shared = replace(answer.result("reproduce", "flag"), parameters={})
        files.write("report.html", html_page(shared, reproduce_report(shared, pictures)).encode())
        return answer.result(self.verb, self.on_failure)


def _png(sheet: Sheet) -> bytes:
    draw_on_new_axes(sheet.figure(), canvas=(canvas := Figure(dpi=200)))
    # In one pass, where `savefig` would go through the figure twice.
    FigureCanvasAgg(canvas).print_png(picture := io.BytesIO())  # type: ignore[no-untyped-call]
    return picture.getvalue()


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another `folder`."
        ) from error
    return folder


reproduce = function_of(ReproduceRequest)
