"""The page and the report of `reproduce`."""

from collections.abc import Iterator, Mapping

from versionspace.display.page import Block, Heading, Notes, Page, Paragraph, Picture, TextTable
from versionspace.display.screen import result_page
from versionspace.display.text import cell_text, groups
from versionspace.result_data import ResultData
from versionspace.text import counted


def page(result: ResultData, details: bool) -> Page:
    folder = cell_text(result.parameters["folder"])
    where = Paragraph(f"The figures, their data and report.html are in {folder}")
    return result_page(result, [*_claims(result), where], details)


def report(result: ResultData, pictures: Mapping[str, bytes] | None = None) -> Page:
    """The claims, and the ``pictures``: PNGs by name, which the result's tables cannot give."""
    blocks = list(_claims(result))
    if pictures:
        words = "The ranges of the axes are our choice. The data is in the CSV file of each name."
        blocks += [Heading("The figures"), Paragraph(words)]
        for row in result.details["figures"].to_dict("records"):
            caption = f"{row['title']} ({row['name']}). {row['caption']}"
            blocks.append(Picture(pictures[row["name"]], row["title"], caption))
    title = "Engel & Fink 1993 and Opper 1994, computed again"
    return Page(title, [*blocks, Heading("Notes"), Notes(result.notes)])


def _claims(result: ResultData) -> Iterator[Block]:
    """The claims of each paper, then the reason for each disagreement."""
    table = result.table
    verdicts = table["verdict"].value_counts()
    yield Paragraph(
        f"Of {counted(len(table), 'printed number')}, {verdicts.get('agrees', 0)} agree, "
        f"{verdicts.get('last-digit', 0)} are off in the last digit, and "
        f"{verdicts.get('disagrees', 0)} disagree. Of those, {table['cause'].eq('scan').sum()} "
        "may be slips of the scanned text.",
        "lead",
    )
    for (paper,), rows in groups(table, ["paper"]):
        columns = {
            "claim": rows["claim"] + " (" + rows["where"] + ")",
            "printed": rows["printed_as"],
            "computed": rows["computed"],
            "verdict": rows["verdict"].fillna(rows["status"]),
        }
        cells = {name: [cell_text(cell) for cell in each] for name, each in columns.items()}
        wrong = rows[rows["verdict"] == "disagrees"]
        reasons = wrong["claim"] + " [" + wrong["cause"] + "]: " + wrong["reason"]
        yield Heading(cell_text(paper))
        yield TextTable(cells, words=["verdict"], sentences=["claim"])
        yield Notes([cell_text(text) for text in reasons])
