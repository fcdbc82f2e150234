"""A table with the account of how it was read, and finding its columns by name or number."""

import numbers
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.tables.cells import text_of
from versionspace.tables.options import as_list, split
from versionspace.text import listed

# What the file or an option says that a column is. An annotation describes the samples, as a
# sample sheet does; a kept column is a feature whatever it looks like.
Role = Literal["id", "label", "groups", "annotation", "kept", "categorical"]
CellTexts = dict[str, dict[Any, str]]  # {column: {row: text}}

ROW_WORDS = {"line": "line", "column": "file column", "row": "row"}  # by the reader's index
_FEW_COLUMNS = 10
LABEL_ELSEWHERE = (
    " If the classes are in a sample sheet, give it as `labels`. If they are part of the samples' "
    "names, give `label_from`: '(.*)_' takes case from case_07."
)


@dataclass(frozen=True)
class Table:
    """``cells`` has its columns numbered from 0. `read_table` describes the other fields.

    pandas copies a frame's ``attrs`` at every step, so they are held apart until the end.
    """

    cells: pd.DataFrame
    names: list[str]
    notes: list[Note] = field(default_factory=list)
    unparsed: CellTexts = field(default_factory=dict)
    censored: CellTexts = field(default_factory=dict)
    substitutes: dict[str, dict[str, float | None]] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    file: dict[str, str | None] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    is_indexed: bool = True  # whether the row index is the user's own

    @property
    def row_word(self) -> str:
        return ROW_WORDS.get(str(self.cells.index.name), "row")

    @property
    def has_lost_index(self) -> bool:
        return bool(self.file) and self.cells.index.name not in ROW_WORDS

    def may_be_feature(self, place: int) -> bool:
        return self.roles.get(self.names[place]) in (None, "kept")

    def noting(self, *notes: Note) -> "Table":
        return replace(self, notes=[*self.notes, *notes])

    def following(self, earlier: "Table") -> "Table":
        """With the file and the account of the table that it was made from."""
        notes = [*earlier.notes, *self.notes]
        return replace(self, notes=notes, file=earlier.file, options=earlier.options)

    def replacing(self, columns: dict[int, Any]) -> "Table":
        """With other values in these columns."""
        if not columns:
            return self
        changed = pd.DataFrame(columns, pd.RangeIndex(len(self.cells))).set_axis(self.cells.index)
        if len(columns) > _FEW_COLUMNS:
            cells = pd.concat([self.cells.drop(columns=list(columns)), changed], axis="columns")
            return replace(self, cells=cells.sort_index(axis="columns"))
        cells = self.cells.copy(deep=False)  # which leaves the other columns where they are
        for place in columns:
            cells.isetitem(place, changed[place])  # type: ignore[arg-type]
        return replace(self, cells=cells)

    def by_row(self, texts: Mapping[int, str]) -> dict[Any, str]:
        """Cells that are held by position, under the rows' names instead."""
        return dict(zip(self.cells.index[list(texts)].tolist(), texts.values(), strict=True))

    def with_limits(self, columns: Mapping[int, Mapping[int, str]]) -> "Table":
        """With a record of these cells beyond a limit, and of the values that they now hold."""
        censored, substitutes = dict(self.censored), dict(self.substitutes)
        for place, limits in columns.items():
            name, values = self.names[place], self._plain_values(place)
            censored[name] = self.by_row(limits)
            substitutes[name] = {text: values[at] for at, text in limits.items()}
        return replace(self, censored=censored, substitutes=substitutes)

    def check_index(self, option: str) -> None:
        """Refuse an option that must find a file's cells again, if their rows were renamed."""
        if self.has_lost_index:
            raise InputError(
                f"`{option}` needs the cells as the file had them, but the table has lost the "
                f"index that read_table gave it. Give `{option}` to read_table instead."
            )

    def numeric(self) -> list[int]:
        """The places of the columns of numbers."""
        return [place for place, dtype in enumerate(self.cells.dtypes) if dtype.kind in "fiu"]

    def numbers(self, places: list[int]) -> Floats:
        return self.cells.iloc[:, places].to_numpy(float, na_value=np.nan)

    def giving(self, role: Role, places: Iterable[int]) -> "Table":
        return replace(self, roles=self.roles | {self.names[place]: role for place in places})

    def having(self, role: Role) -> list[int]:
        return [place for place, name in enumerate(self.names) if self.roles.get(name) == role]

    def appending(self, name: str, values: Any, role: Role) -> "Table":
        """With one more column, at the end so that no other changes its number."""
        while name in self.names:
            name += "'"
        cells = self.cells.copy(deep=False)
        cells[len(self.names)] = values
        return replace(self, cells=cells, names=[*self.names, name]).giving(role, [-1])

    def find(self, option: str, wanted: object) -> int:
        """The place of the column with this name or, failing that, this number from 1."""
        places = self.named(wanted)
        if len(places) > 1:
            raise InputError(
                f"`{option}` is {quoted(wanted)}, the name of columns "
                f"{listed(place + 1 for place in places)}. Give the number of one."
            )
        place = places[0] if places else self._numbered(wanted)
        if place is None:
            is_row = isinstance(wanted, str) and wanted in map(str, self.cells[0])
            named = self.names != [str(place + 1) for place in range(len(self.names))]
            raise InputError(
                f"`{option}` is {quoted(wanted)}, but the table has no such column. "
                f"Give a number from 1 to {len(self.names):,}"
                + (f", or one of: {listed(self.names, 80)}." if named else ": it has no header.")
                + (" If it names a row, give `transpose`." if is_row else "")
                + (LABEL_ELSEWHERE if option == "label" and not is_row else "")
            )
        return place

    def find_all(self, option: str, wanted: object) -> set[int]:
        """Takes one column or several. Text that is no column's name is split at its commas."""
        places = set()
        for item in as_list(wanted):
            is_list = isinstance(item, str) and not self.named(item)
            places |= {self.find(option, each) for each in (split(item) if is_list else [item])}
        return places

    def column(self, place: int) -> "pd.Series[Any]":
        """As it was written: with the words put back that the reader replaced."""
        column, name = self.cells[place], self.names[place]
        if words := self.unparsed.get(name):
            restored = pd.Series([words.get(row) for row in column.index], column.index, object)
            column = column.astype(object).where(column.notna().to_numpy(), restored.to_numpy())
        if limits := self.limits(place):
            column = column.astype(object)
            column.iloc[list(limits)] = [text or None for text in limits.values()]
        return column

    def texts(self, place: int) -> list[str]:
        """A column's cells as text, empty where they have no value."""
        return ["" if pd.isna(value) else text_of(value) for value in self.column(place)]

    def limits(self, place: int) -> dict[int, str]:
        """By position, the cells that still hold what the reader put for a value beyond a limit."""
        name = self.names[place]
        if not (put := self.substitutes.get(name)) or self.has_lost_index:
            return {}
        texts, values = self.censored[name], self._plain_values(place)
        by_value = {value: text for text, value in put.items()}  # for rows that share a name
        return {
            at: texts[row] if put[texts[row]] == value else by_value[value]
            for at, (row, value) in enumerate(zip(self.cells.index, values, strict=True))
            if row in texts and value in by_value
        }

    def rows_text(self, rows: Iterable[int]) -> str:
        """Such as "lines 4, 9 and 12", in the file's own numbering."""
        return places_text(self.row_word, self.cells.index[list(rows)].tolist())

    def columns_text(self, places: Iterable[int]) -> str:
        return places_text("column", [self.names[place] for place in places], 8)

    def named(self, wanted: object) -> list[int]:
        text = str(wanted)
        exact = [place for place, name in enumerate(self.names) if name == text]
        key = folded(text)
        return exact or [place for place, name in enumerate(self.names) if folded(name) == key]

    def _plain_values(self, place: int) -> list[Any]:
        """With None for a gap, since NaN does not equal itself."""
        column = self.cells[place]
        return column.astype(object).where(column.notna(), None).tolist()

    def _numbered(self, wanted: object) -> int | None:
        text = str(wanted).strip() if isinstance(wanted, str | numbers.Integral) else ""
        is_number = text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(self.names)
        return int(text) - 1 if is_number else None


def places_text(word: str, places: list[Any], most: int = 5) -> str:
    """Such as "line 4" or "lines 4, 9 and 12"."""
    return f"{word}{'s' * (len(places) != 1)} {listed(places, most)}"


def folded(text: str) -> str:
    """What is left of a name or a label when letter case and spacing do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
