"""The options that say what a column is."""

import re
from collections.abc import Container
from typing import Any, Literal

import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.tables.kinds import is_named_like_identifier
from versionspace.tables.levels import levels_of
from versionspace.tables.options import Reading
from versionspace.tables.table import ROW_WORDS, Table
from versionspace.text import counted, joined, listed

_EXAMPLES = {
    "groups_from": "'(.*)_' takes the subject P07 from P07_2",
    "label_from": "'(.*)_' takes the class case from case_07",
}


def declared(table: Table, options: Reading) -> Table:
    """With the roles that the options give, and the columns that they take from identifiers."""
    if options.keep is not None:
        table = table.giving("kept", table.find_all("keep", options.keep))
    if options.categorical is not None:
        places = table.find_all("categorical", options.categorical)
        table = as_categories(table, sorted(places)).giving("categorical", places)
    if options.id is not None:
        table = table if table.named(options.id) else with_index(table, options.id)
        place = table.find("id", options.id)
        if options.label_from is None and options.groups_from is None:
            remedy = "If they name subjects, give the column as `groups` instead of `id`."
            check_distinct(table, place, "the table", remedy)
        table = table.giving("annotation", table.having("id")).giving("id", [place])
    if options.groups_from is not None:
        if options.groups is not None and not pd.api.types.is_scalar(options.groups):
            raise InputError("Both `groups_from` and values for `groups` are given. Give one.")
        table = _with_part(table, "groups", options.groups_from, options.groups, "subject")
    label = options.label
    if options.label_from is not None:
        is_source = label is not None and (table.named(label) or str(label).isdecimal())
        name = "class" if label is None or is_source else str(label)
        return _with_part(table, "label", options.label_from, label if is_source else None, name)
    if label is not None:
        table = table.giving("annotation", table.having("label"))
        table = table.giving("label", [table.find("label", label)])
    return table


def check_distinct(
    table: Table, place: int, words: str, remedy: str, among: Container[str] | None = None
) -> None:
    """Refuse a column in which an identifier comes twice; with ``among``, one of those keys."""
    levels = levels_of(table.column(place))
    repeats = [
        f"{quoted(name)} ({spellings.total()} times)"
        for key, name, spellings in zip(levels.keys, levels.names, levels.spellings, strict=True)
        if spellings.total() > 1 and (among is None or key in among)
    ]
    if repeats:
        raise InputError(
            f"Identifiers repeat in {table.columns_text([place])} of {words}: "
            f"{joined(repeats, 3)}. {remedy}"
        )


def as_categories(table: Table, places: list[int]) -> Table:
    levels = {place: levels_of(table.column(place)) for place in places}
    return table.replacing(
        {p: pd.Categorical.from_codes(own.codes, pd.Index(own.names)) for p, own in levels.items()}
    )


def is_counted(index: "pd.Index[Any]") -> bool:
    """Whether an index only numbers the rows. One of identifiers has words, or a name."""
    return index.dtype.kind in "iu" and index.name in (None, *ROW_WORDS)


def with_index(table: Table, name: Any = None) -> Table:
    """With the index as a column of identifiers, if it is one."""
    index = table.cells.index
    if is_counted(index) or table.having("id") or (name is not None and index.name != name):
        return table
    return table.appending(str(index.name or "index"), index.to_flat_index().to_numpy(), "id")


def compiled(option: str, pattern: Any) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError, OverflowError) as error:
        raise InputError(
            f"`{option}` is {quoted(pattern)}, not a regular expression ({error}). Put brackets "
            f"around the part that you want: {_EXAMPLES[option]}."
        ) from error


def part_of(pattern: re.Pattern[str], text: str) -> str:
    """What the pattern's brackets hold, or else all that it matches; empty if nothing does."""
    match = pattern.search(text)
    if match is None:
        return ""
    return " ".join(filter(None, match.groups())) if pattern.groups else match[0]


def _with_part(
    table: Table, role: Literal["groups", "label"], written: Any, source: Any, name: str
) -> Table:
    """With a column ``name`` that has a part of each identifier, or of each cell of ``source``."""
    option = f"{role}_from"
    pattern = compiled(option, written)
    table = with_index(table) if source is None else table
    place = _identifiers(table, option, pattern) if source is None else table.find(role, source)
    texts = table.texts(place)
    parts = [part_of(pattern, text) or None for text in texts]
    if unmatched := [text for text, part in zip(texts, parts, strict=True) if text and not part]:
        raise InputError(
            f"`{option}` is {quoted(written)}, which finds nothing in {listed(unmatched, 5)} of "
            f"{table.columns_text([place])}. Put brackets around the part that you want "
            f"({_EXAMPLES[option]}), or name the identifiers' column with `id`."
        )
    found = list(dict.fromkeys(filter(None, parts)))
    words = f"the classes {listed(found, 5)}" if role == "label" else counted(len(found), "subject")
    note = Note(f"Took {words} from {table.columns_text([place])}.")
    table = table.giving("annotation", table.having(role))
    table = table.giving("annotation" if set(table.having("id")) - {place} else "id", [place])
    return table.appending(name, pd.array(parts, dtype="string"), role).noting(note)


def _identifiers(table: Table, option: str, pattern: re.Pattern[str]) -> int:
    """The place of the one column of identifiers that the pattern fits."""
    numeric = set(table.numeric())
    places = table.having("id") or [
        place
        for place, name in enumerate(table.names)
        if is_named_like_identifier(name)
        or (place not in numeric and 2 * table.cells[place].map(str).nunique() > len(table.cells))
    ]
    fitting = [p for p in places if all(part_of(pattern, t) for t in table.texts(p) if t)]
    if len(fitting or places) != 1:
        found = f" It could be {table.columns_text(fitting or places)}." if places else ""
        raise InputError(f"`{option}` needs the column of identifiers. Name it with `id`.{found}")
    return (fitting or places)[0]
