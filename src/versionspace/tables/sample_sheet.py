"""Joining a table to the sheet that describes its samples: by identifier, never by order."""

from dataclasses import replace
from itertools import compress, islice, product
from typing import Any

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.tables.kinds import is_named_like_identifier
from versionspace.tables.levels import key_of
from versionspace.tables.long_form import long_form_hint
from versionspace.tables.roles import check_distinct, is_counted, with_index
from versionspace.tables.table import CellTexts, Table, folded
from versionspace.text import counted, listed

_MOST_CANDIDATES = 200
_LEADING = 3  # among the first columns, whole numbers may be identifiers under any name


def identifiers(sheet: Table, id: Any) -> frozenset[str]:
    """Whatever in the sheet may name a sample."""
    sheet = with_index(sheet)
    places = _candidates(sheet, id) or [0]
    return frozenset(key for place in places for key in _keys(sheet, place) if key)


def with_sheet(table: Table, sheet: Table, id: Any, words: str = "the sample sheet") -> Table:
    """The table with the sheet's other columns after its own, as annotations."""
    table, sheet = with_index(table), with_index(sheet)
    own, theirs = _matching_columns(table, sheet, id)
    rows = {key: row for row, key in enumerate(_keys(sheet, theirs)) if key}
    advice = long_form_hint(table.giving("id", [own])) or "Give each sample its own identifier."
    check_distinct(table, own, "the table", advice, among=rows)
    check_distinct(sheet, theirs, words, "Keep one row for each sample.")
    found = np.array([rows.get(key, -1) for key in _keys(table, own)])
    strangers = list(dict.fromkeys(compress(table.texts(own), found < 0)))
    unused = sorted(set(rows.values()) - set(found.tolist()))
    absent = np.array(sheet.texts(theirs), object)[unused].tolist()
    if (strangers and absent) or not rows:
        raise _mismatch(table, strangers, absent, is_total=bool((found < 0).all()))

    kept = np.flatnonzero(found >= 0)
    others = [place for place in range(len(sheet.names)) if place != theirs]
    added = [sheet.names[place] for place in others]
    cells = table.cells.iloc[kept] if strangers else table.cells
    described = sheet.cells.iloc[found[kept], others]
    lines = dict(zip(described.index, cells.index, strict=True))
    cells = pd.concat([cells, described.set_axis(cells.index)], axis="columns", ignore_index=True)
    # Where both have a column of one name, the name goes to the sheet's.
    taken = set(map(folded, added))
    renamed = {name: f"{name} (table)" for name in table.names if folded(name) in taken}

    def merged(ours: CellTexts, of_sheet: CellTexts) -> CellTexts:
        return {renamed.get(name, name): texts for name, texts in ours.items()} | {
            name: {lines[line]: text for line, text in of_sheet[name].items() if line in lines}
            for name in added
            if name in of_sheet
        }

    named = f" {quoted(sheet.file['name'])}" if sheet.file.get("name") else ""
    by = sheet.columns_text([theirs])
    opening = f"Joined {counted(len(kept), 'sample')} to {words}{named} by its {by}."
    notes = [Note(opening + (f" It adds {listed(added, 12)}." if added else ""), "detail")]
    notes += [Note(f"{n.text} (In {words}.)", n.level) for n in sheet.notes if n.level != "detail"]
    if strangers:
        lost = f"{counted(len(found) - len(kept), 'sample')} that {words} does not have"
        notes.append(Note(f"Left out {lost}: {listed(strangers, 8)}.", "warning"))
    if absent:
        lost = f"{counted(len(absent), 'sample')} of {words}"
        notes.append(Note(f"The table lacks {lost}: {listed(absent, 8)}.", "warning"))
    names = [renamed.get(name, name) for name in table.names] + added
    both = replace(
        table,
        cells=cells,
        names=names,
        unparsed=merged(table.unparsed, sheet.unparsed),
        censored=merged(table.censored, sheet.censored),
        substitutes={renamed.get(name, name): put for name, put in table.substitutes.items()}
        | {name: put for name, put in sheet.substitutes.items() if name in added},
        roles={name: role for name, role in table.roles.items() if name not in renamed},
    ).noting(*notes)
    aside = [p for p, name in enumerate(names) if p >= len(table.names) or name != table.names[p]]
    aside += both.having("label") + both.having("id")
    both = both.giving("annotation", aside).giving("id", [own])
    return both.giving("label", [-1]) if len(added) == 1 else both


def is_in_another_order(table: Table, given: "pd.Series[Any]") -> bool:
    """Whether a Series shows that its values are not those of the table's rows, one by one."""
    for place in table.named(given.name)[:1]:  # as a sample sheet's own column is, after the join
        own, theirs = _keys(table, place), _keys_of(given)
        if own != theirs and sorted(own) == sorted(theirs) and place not in table.having("label"):
            return True
    rows, index = table.cells.index, given.index
    if table.is_indexed and set(rows) == set(index):
        return not rows.equals(index)
    if is_counted(index):  # a fresh count from 0 says nothing of where its rows came from
        is_fresh = any(each.equals(pd.RangeIndex(len(each))) for each in (rows, index))
        return table.is_indexed and is_counted(rows) and rows.name == index.name and not is_fresh
    table, names = with_index(table), _keys_of(index.to_flat_index().to_series())
    columns = [_keys(table, place) for place in {*table.having("id"), *_candidates(table, None)}]
    shared = max((len(set(names) & set(keys)) for keys in columns), default=0)
    return names not in columns and 2 * shared > len(set(names))


def _matching_columns(table: Table, sheet: Table, id: Any) -> tuple[int, int]:
    """The table's column and the sheet's that share the most identifiers."""
    if id is not None and not sheet.named(id) and not table.named(id):
        id = sheet.names[sheet.find("id", id)]
    ours, theirs = _candidates(table, id), _candidates(sheet, id)
    if not ours or not theirs:
        raise InputError(
            f"No column of {'the sample sheet' if ours else 'the table'} names the samples, and "
            "rows are never paired by their order. Give both a column of identifiers, and name "
            "it with `id`. If each column of the table is a sample, give `transpose`."
        )
    in_table = {place: set(_keys(table, place)) for place in ours}
    in_sheet = {place: set(_keys(sheet, place)) - {""} for place in theirs}
    return max(product(ours, theirs), key=lambda pair: len(in_table[pair[0]] & in_sheet[pair[1]]))


def _candidates(table: Table, id: Any) -> list[int]:
    """The columns that may name the samples. Unnamed row numbers would join by order."""
    if id is not None and (named := table.named(id)):
        return named[:1]
    numeric = set(table.numeric())

    def is_fit(place: int) -> bool:
        if is_named_like_identifier(table.names[place]):
            return True
        if place not in numeric:
            return place < _LEADING or 2 * table.cells[place].nunique() > table.cells[place].count()
        if place >= _LEADING:
            return False
        values = table.cells[place].dropna()
        is_counter = (np.diff(values) == 1).all() and values.min() <= 1
        return bool(values.is_unique and (values % 1 == 0).all() and not is_counter)

    return list(islice(filter(is_fit, range(len(table.names))), _MOST_CANDIDATES))


def _keys(table: Table, place: int) -> list[str]:
    return _keys_of(table.column(place))


def _keys_of(column: "pd.Series[Any]") -> list[str]:
    codes, values = pd.factorize(column)
    keys = [*map(key_of, values), ""]
    return [keys[code] for code in codes]


def _mismatch(table: Table, strangers: list[str], absent: list[str], is_total: bool) -> InputError:
    remedy = "Spell them alike, or delete from the sheet the samples that were not measured."
    if is_total:
        remedy = (
            "No identifier is in both. Spell them alike, or name their column with `id`. If the "
            f"samples are the table's columns, {listed(table.names[1:], 3)}, give `transpose`."
        )
    return InputError(
        f"The identifiers do not match. Only the table has {listed(strangers, 5)}, and only the "
        f"sample sheet has {listed(absent, 5) or 'none'}. {remedy}"
    )
