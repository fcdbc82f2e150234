"""The options that say how a table is read. The verbs, the command and the page share them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.values import Number
from versionspace.options import FILE, Choice, Option, Options, Switch, Text
from versionspace.tables.censoring import RULES

Columns = str | int | Sequence[str | int]

_FOUND = "It is found from the file by default."
_SEVERAL = Text("COLUMNS", is_repeated=True)
_SPELT_OUT = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "point": ".",
}


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """How a file is split into rows and columns."""

    sheet: Annotated[
        str | int | None,
        Option("A workbook's sheet: its name, or its number from 1.", Text("SHEET")),
    ] = None
    delimiter: Annotated[
        str | None,
        Option(f"What separates the cells: one character, tab or space. {_FOUND}", Text("MARK")),
    ] = None
    decimal: Annotated[
        str | None,
        Option(f"The decimal mark: a point or a comma. {_FOUND}", Text("MARK", (".", ","))),
    ] = None
    header: Annotated[
        bool | None, Option(f"Whether the first row names the columns. {_FOUND}", Switch())
    ] = None
    encoding: Annotated[
        str | None,
        Option(
            "The encoding of text that is neither Unicode nor Windows-1252, such as cp1251.",
            Text("NAME"),
        ),
    ] = None
    skip_rows: Annotated[
        int | None,
        Option(
            f"The number of lines above the table. {_FOUND}",
            Number("lines", 0, 1_000_000, is_whole=True),
        ),
    ] = None

    def check(self) -> None:
        super().check()
        for name in ("delimiter", "decimal"):
            if (mark := getattr(self, name)) is not None:
                word = str(mark).lower().removesuffix("s")
                object.__setattr__(self, name, _SPELT_OUT.get(word, str(mark)))
        if self.delimiter is not None and (
            len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n\0'
        ):
            raise InputError(
                f"`delimiter` is {quoted(self.delimiter)}. Give one character such as ';', or tab "
                f"or space."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"`decimal` is {quoted(self.decimal)}. Give '.' or ','.")


@dataclass(frozen=True, kw_only=True)
class TableOptions(Options):
    """How the samples lie in a table, and what its columns and cells are."""

    label: Annotated[
        str | int | None, Option("The column, or the row, that holds the classes.", Text("COLUMN"))
    ] = None
    label_from: Annotated[
        str | None,
        Option(
            "Take the class from each sample's name by a regular expression: '(.*)_' takes case "
            "from case_07.",
            Text("PATTERN"),
        ),
    ] = None
    labels_sheet: Annotated[
        str | int | None,
        Option(
            "The sheet that describes the samples: in the workbook of `labels`, or else in the "
            "table's own.",
            Text("SHEET"),
        ),
    ] = None
    id: Annotated[
        str | int | None,
        Option(
            "The column that names the samples, in the table or in the sample sheet.",
            Text("COLUMN"),
        ),
    ] = None
    groups_from: Annotated[
        str | None,
        Option(
            "Take the subject from each sample's name by a regular expression: '(.*)_' takes P07 "
            "from P07_2.",
            Text("PATTERN"),
        ),
    ] = None
    transpose: Annotated[
        bool | None,
        Option(
            "Whether each column is a sample. By default it is if the label, or the samples' "
            "names, run along a row.",
            Switch(),
        ),
    ] = None
    long: Annotated[
        Columns | None,
        Option(
            "For a table with a row for each measurement: the columns of its name and of its "
            "value.",
            Text("NAME,VALUE"),
        ),
    ] = None
    categorical: Annotated[Columns | None, Option("Columns whose numbers are codes.", _SEVERAL)] = (
        None
    )
    keep: Annotated[
        Columns | None,
        Option(
            "Columns that are features as they stand, though they look like counters, identifiers"
            " or dates, or seem to hold codes for gaps.",
            _SEVERAL,
        ),
    ] = None
    missing: Annotated[
        str | float | Sequence[str | float] | None,
        Option(
            "Further codes for a gap, such as -1 or unknown, in any column.",
            Text("CODES", is_repeated=True),
        ),
    ] = None
    below_limit: Annotated[
        str | None,
        Option(
            "What a cell such as <1.0 becomes; by default half the limit. If it is given, empty "
            "cells count as below the limit too.",
            Choice(tuple(RULES)),
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(TableOptions, FileOptions):
    """All that `read_table` takes besides the file."""

    labels: Annotated[
        Any,
        Option(
            "A sample sheet, which is joined by identifier; in Python also a DataFrame. Its "
            "columns are no features unless `keep` says so.",
            FILE,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Reading(ReadingOptions):
    """The user's options, and what the reader has learnt from the sample sheet."""

    groups: Annotated[
        Any, Option("The column that `groups_from` reads, if not the identifiers.")
    ] = None
    samples: Annotated[frozenset[str], Option("The sample sheet's identifiers.")] = frozenset()
    taken_sheet: Annotated[str | None, Option("This workbook's sample sheet.")] = None
    is_sample_sheet: Annotated[bool, Option("Whether this file is the sample sheet.")] = False


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def items_of(value: Any) -> list[Any]:
    """The items of an option that takes a list, or text with commas, or both."""
    return [
        each
        for item in as_list(value)
        for each in (split(item) if isinstance(item, str) else [item])
    ]


def split(text: str) -> list[str]:
    """A list written with commas; double quotes protect an item that holds one."""
    try:
        items = next(csv.reader([text], skipinitialspace=True))
    except csv.Error:
        return [text]
    return [item for item in items if item.strip()]
