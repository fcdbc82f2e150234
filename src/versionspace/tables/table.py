"""A table with the account of how it was read, and finding its columns by name or number."""

import csv
import numbers
import os
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.tables.cells import is_gap, text_of
from versionspace.tables.censoring import RULES, substituted, usual_rule
from versionspace.tables.sizes import check_size
from versionspace.text import counted, joined, listed

# What the file or an option says that a column is. An annotation describes the samples, as a
# sample sheet does; a kept column is a feature whatever it looks like.
Role = Literal["id", "label", "groups", "annotation", "kept", "categorical"]
CellTexts = dict[str, dict[Any, str]]  # {column: {row: text}}

_ATTRS = ("unparsed", "censored", "roles", "file", "options")
_ROW_WORDS = {"line": "line", "column": "file column"}
_MOST_WARNINGS, _FEW_COLUMNS = 3, 10
# Numbers that often stand for no value.
GAP_CODES = frozenset(
    [f"{sign}{digit * count}" for sign in ("", "-") for digit in "789" for count in range(2, 10)]
    + [
        f"{sign}{'9' * count}{end}"
        for sign in ("", "-")
        for count in range(1, 6)
        for end in ("7", "8", "9.9", "9.99")
    ]
    + ["-1", "-7", "-8", "-9", "-32768"]
) - {"77", "88", "99.9", "99.99"}
LABEL_ELSEWHERE = (
    " If the classes are in a sample sheet, give it as `labels`. If they are part of the samples' "
    "names, give `label_from`: '(.*)_' takes case from case_07."
)


@dataclass(frozen=True)
class Table:
    """``cells`` has its columns numbered from 0. `read_table` describes the fields of `_ATTRS`.

    pandas copies a frame's ``attrs`` at every step, so they are held apart until the end.
    """

    cells: pd.DataFrame
    names: list[str]
    notes: list[Note] = field(default_factory=list)
    unparsed: CellTexts = field(default_factory=dict)
    censored: CellTexts = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    file: dict[str, str | None] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    is_indexed: bool = True  # whether the row index is the user's own

    def frame(self) -> pd.DataFrame:
        """The table as `read_table` returns it."""
        frame = self.cells.set_axis(self.names, axis="columns")
        said = [f"{'Warning: ' * (note.level == 'warning')}{note.text}" for note in self.account()]
        frame.attrs = {name: getattr(self, name) for name in _ATTRS}
        frame.attrs |= {"reading": said, "notes": [[each.text, each.level] for each in self.notes]}
        return frame

    def account(self) -> list[Note]:
        """How the table was read, and what became of the cells that are no plain numbers."""
        return list(dict.fromkeys([*self.notes, *self._limit_notes(), *self._stray_warnings()]))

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
        texts = self.censored.get(self.names[place])
        if not texts or (column := self.cells[place]).dtype.kind != "f":
            return {}
        limits = {at: texts[row] for at, row in enumerate(column.index) if row in texts}
        values = column.to_numpy(float, na_value=np.nan)
        put = substituted(values, limits, self.options.get("below_limit"))
        is_same = (put == values) | (np.isnan(put) & np.isnan(values))
        return {at: text for at, text in limits.items() if is_same[at]}

    def rows_text(self, rows: Iterable[int]) -> str:
        """Such as "lines 4, 9 and 12", in the file's own numbering."""
        index = self.cells.index[list(rows)]
        word = _ROW_WORDS.get(str(index.name), "row")
        return places_text(word, index.tolist())

    def columns_text(self, places: Iterable[int]) -> str:
        return places_text("column", [self.names[place] for place in places], 8)

    def named(self, wanted: object) -> list[int]:
        text = str(wanted)
        exact = [place for place, name in enumerate(self.names) if name == text]
        key = folded(text)
        return exact or [place for place, name in enumerate(self.names) if folded(name) == key]

    def _described(self, texts: CellTexts) -> list[int]:
        """The places of the columns that have such cells, and that may be features."""
        return [
            place
            for place, name in enumerate(self.names if texts else ())
            if name in texts and self.roles.get(name) in (None, "kept")
        ]

    def _limit_notes(self) -> list[Note]:
        rule = self.options.get("below_limit")
        found: dict[str, list[tuple[int, str]]] = {}
        for place in self._described(self.censored):
            limits = self.limits(place)
            if not limits:
                continue
            own = rule or usual_rule(self.cells[place].to_numpy(float), limits)
            low, high = RULES[own][1], "missing" if rule == "missing" else "the limit"
            sides = {"<": f"below a limit as {low}", ">": f"above a limit as {high}"}
            for text in limits.values():
                words = sides.get(text[:1], f"with no value as {low}, by the column's least value")
                found.setdefault(words, []).append((place, text))
        return [
            Note(
                f"Took {counted(len(cells), 'cell')} {words}, in "
                + listed((self.names[place] for place in dict(cells)), 5)
                + (f", such as {quoted(cells[0][1])}." if cells[0][1] else ".")
                + (" `below_limit` chooses the rule." if rule is None else ""),
            )
            for words, cells in found.items()
        ]

    def _stray_warnings(self) -> list[Note]:
        word, warnings = _ROW_WORDS.get(str(self.cells.index.name), "row"), {}
        for place in self._described(self.unparsed):
            cells = self.unparsed[self.names[place]]
            if strays := {text for text in set(cells.values()) - GAP_CODES if not is_gap(text)}:
                found = [f"{quoted(t)} in {word} {row}" for row, t in cells.items() if t in strays]
                warnings[place] = (
                    f"The numeric {self.columns_text([place])} holds {joined(found, 3)}, taken as "
                    "missing. Correct the cell, or declare it with `missing`."
                )
        texts = list(warnings.values())[:_MOST_WARNINGS]
        if rest := list(warnings)[_MOST_WARNINGS:]:
            texts.append(
                f"Words among numbers were taken as missing in {self.columns_text(rest)} too."
            )
        return [Note(text, "warning") for text in texts]

    def _numbered(self, wanted: object) -> int | None:
        text = str(wanted).strip() if isinstance(wanted, str | numbers.Integral) else ""
        is_number = text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(self.names)
        return int(text) - 1 if is_number else None


def as_table(features: Any) -> Table:
    """The table in a DataFrame or an array, whose rows and columns are numbered from 1."""
    from scipy.sparse import coo_array, issparse

    if isinstance(features, str | bytes | os.PathLike):
        raise InputError(
            f"`features` is {quoted(features)}, not a table. Read a file with read_table first."
        )
    if isinstance(features, np.ndarray) and features.ndim == 2:
        check_size(*features.shape)  # before anything copies it
    if issparse(features):
        sparse = coo_array(cast(Any, features))
        check_size(sparse.shape[0], sparse.shape[-1])
        features = sparse.toarray()
    try:
        frame = _as_frame(features)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`features` is no table ({quoted(error)}). Pass a DataFrame, or an array with one "
            "row for each example."
        ) from error
    if frame.empty:
        raise InputError("The table has no rows or no columns. Pass one row for each example.")
    cells = frame.copy(deep=False)
    cells.columns = pd.RangeIndex(frame.shape[1])
    cells.attrs = {}  # pandas would copy them at every step
    names = [str(name) for name in frame.columns]
    own = _ATTRS if "reading" in frame.attrs else ("unparsed",)  # others may use the same words
    account = {name: frame.attrs[name] for name in own if name in frame.attrs}
    notes = [Note(*each) for each in frame.attrs.get("notes", ())] if "file" in account else []
    table = Table(cells, names, notes, **account, is_indexed=frame is features)
    objects = {place: cells[place] for place, kind in enumerate(cells.dtypes) if kind == "object"}
    return table.replacing(
        {  # a list, say, can be told from another only as text
            place: [cell if pd.api.types.is_hashable(cell) else str(cell) for cell in column]
            for place, column in objects.items()
            if not all(map(pd.api.types.is_hashable, column))
        }
    )


def places_text(word: str, places: list[Any], most: int = 5) -> str:
    """Such as "line 4" or "lines 4, 9 and 12"."""
    return f"{word}{'s' * (len(places) != 1)} {listed(places, most)}"


def folded(text: str) -> str:
    """What is left of a name or a label when letter case and spacing do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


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


def _as_frame(features: Any) -> pd.DataFrame:
    if isinstance(features, pd.DataFrame):
        return features
    has_fields = isinstance(features, np.ndarray) and features.dtype.names
    if isinstance(features, Mapping | pd.Series) or has_fields:
        return pd.DataFrame(features)
    array = np.asanyarray(features)
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {array.ndim} dimensions")
    frame = pd.DataFrame(array if isinstance(array, np.ma.MaskedArray) else np.asarray(array))
    frame.index, frame.columns = frame.index + 1, pd.RangeIndex(1, frame.shape[1] + 1)
    return frame
