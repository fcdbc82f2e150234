"""A result as the text of a file that does not read back: CSV, wide CSV, LaTeX or BibTeX."""

import csv
import re
from types import SimpleNamespace

import pandas as pd

from versionspace.display import names
from versionspace.display.bibliography import bibtex
from versionspace.display.text import differ, key_texts
from versionspace.result_data import ALONG, KEY_COLUMNS, ResultData, column_types, plain
from versionspace.text import printable

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")

# The numbers of the wide table. Other verbs' tables have one row a name, and are wide already.
_ERRORS = ("error", "train_error", "gap", "overlap", "test_error")
_OF_SOME_STUDENTS = ("kept_error", "true_positive_rate", "false_positive_rate", "norm")
_WIDE = {
    "compare": ("value",),
    "curve": (*_ERRORS, *_OF_SOME_STUDENTS),
    "simulate": (*_ERRORS, *_OF_SOME_STUDENTS),
    "profile": ("train_error", "gap", "entropy", "free_energy"),
    "landmarks": ("value",),
    "bound": ("upper", "lower"),
}
_SUFFIXES = {"value": "", "value_se": "_se"}  # any other number's is its name


def export(result: ResultData, format: str) -> str:
    """The text in that ``format``: csv, wide, latex or bibtex."""
    if format == "latex":
        from versionspace.display.kinds import page_of
        from versionspace.display.latex import to_latex

        return to_latex(page_of(result, details=True))
    if format == "bibtex":
        return bibtex(result)
    return to_csv(wide_table(result) if format == "wide" else result.table)


def wide_table(result: ResultData) -> pd.DataFrame:
    """A row for each place along the axis, and a column for each curve, as plotters want it."""
    if (verb := names.verb_of(result)) not in _WIDE:
        return result.table
    along = [ALONG[verb]] if verb in ALONG else []
    keys = [*names.swept_keys(result), *along]
    across = [name for name in KEY_COLUMNS[verb] if name not in along]
    prefixes = {name: name for name in names.number_keys(result)} | {"dimension": "N"}
    table = result.table.drop_duplicates([*keys, *across])
    places = table.groupby(keys, sort=False).ngroup() if keys else pd.Series(0, table.index)
    headings = [
        [prefixes.get(name, "") + text if text else "" for text in key_texts(table[name].tolist())]
        for name in across
    ]
    table = table.assign(heading=["_".join(filter(None, h)) for h in zip(*headings, strict=True)])
    table = table.set_index(places.to_numpy())
    columns = {key: table[key][~table.index.duplicated()] for key in keys}
    for heading, rows in table.groupby("heading", sort=False):
        # A comparison's bounds are on the test error, so a student has that too where it differs.
        is_noisy = verb == "compare" and _has_own_test_error(result, rows)
        numbers = (*_WIDE[verb], "test_error") if is_noisy else _WIDE[verb]
        for name in (each for number in numbers for each in (number, f"{number}_se")):
            if name in rows and rows[name].notna().any():
                columns[f"{heading}{_SUFFIXES.get(name, f'_{name}')}"] = rows[name]
        if (rows["status"] != "ok").any():  # an unmixed or approximate row has numbers too
            columns[f"{heading}_status"] = rows["status"]
        if "stable" in rows and rows["stable"].eq(False).any():
            columns[f"{heading}_stable"] = rows["stable"]
    wide = pd.DataFrame(columns).sort_index()
    return wide.sort_values(keys) if keys else wide


def _has_own_test_error(result: ResultData, rows: pd.DataFrame) -> bool:
    series = result.details["series"].set_index("series")["quantity"]
    return series[rows["series"].iloc[0]] == "error" and differ(rows["value"], rows["test_error"])


def to_csv(table: pd.DataFrame) -> str:
    """The table in full precision. Text that a spreadsheet would run gets a leading apostrophe.

    Control characters are spelt out, since the text may go to a terminal.
    """
    lines: list[str] = []
    # Written with both line ends, so that a cell that holds either one is quoted.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(_escape_cell(str(name)) for name in table.columns)
    is_text = [kind is str for kind in column_types(table).values()]
    for row in zip(*(plain(table[name].tolist()) for name in table.columns), strict=True):
        writer.writerow(
            _escape_cell(cell) if textual and isinstance(cell, str) else cell
            for cell, textual in zip(row, is_text, strict=True)
        )
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _escape_cell(text: str) -> str:
    text = "".join(
        part if part in "\t\r\n" else printable(part) for part in re.split("([\t\r\n])", text)
    )
    return f"'{text}" if _FORMULA_START.match(text) else text
