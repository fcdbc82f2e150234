"""Cells with no value or beyond a limit: the options that name them, and the account of them."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.tables.cells import any_number, is_gap, text_of
from versionspace.tables.censoring import RULES, rule_behind, substituted, with_gaps
from versionspace.tables.levels import key_of
from versionspace.tables.options import items_of
from versionspace.tables.table import Table
from versionspace.text import counted, joined, listed

# Numbers that often stand for no value.
_GAP_CODES = frozenset(
    [f"{sign}{digit * count}" for sign in ("", "-") for digit in "789" for count in range(2, 10)]
    + [
        f"{sign}{'9' * count}{end}"
        for sign in ("", "-")
        for count in range(1, 6)
        for end in ("7", "8", "9.9", "9.99")
    ]
    + ["-1", "-7", "-8", "-9", "-32768"]
) - {"77", "88", "99.9", "99.99"}
_CODES = np.array(list(map(float, _GAP_CODES)))
_MOST_WARNINGS = 3
_FEWEST_OTHERS = 8  # values, to tell how far a column spreads
_LONE = 5  # one large value may be a long tail, so it must lie this many ranges away


def without_declared(table: Table, missing: Any) -> Table:
    """With each cell empty that holds one of the codes in ``missing``. Identifiers stay."""
    texts = [text_of(code) for code in items_of(missing)]
    keys = set(map(key_of, texts))
    numeric, changed = table.numeric(), {}
    block = table.numbers(numeric)
    is_code = np.isin(block, [value for value in map(any_number, texts) if value is not None])
    found = {numeric[at]: is_code[:, at] for at in np.flatnonzero(is_code.any(axis=0))}
    for place in set(range(len(table.names))) - set(numeric):
        codes, values = pd.factorize(table.cells[place].astype(str))
        found[place] = np.isin(
            codes, [c for c, value in enumerate(values) if key_of(value) in keys]
        )
    count = 0
    for place in found.keys() - set(table.having("id")):
        if found[place].any():
            changed[place] = table.cells[place].mask(found[place]).array
            count += int(found[place].sum())
    unparsed = {}
    for name, cells in table.unparsed.items():
        unparsed[name] = {row: text for row, text in cells.items() if key_of(text) not in keys}
        count += len(cells) - len(unparsed[name])
    note = f"Took {counted(count, 'cell')} with {listed(texts, 5)} as missing, as asked."
    return replace(table.replacing(changed), unparsed=unparsed).noting(Note(note))


def without_far_codes(table: Table) -> Table:
    """With a gap for each code, such as -9999, that lies far outside the rest of its column."""
    numeric, changed, found = table.numeric(), {}, []
    block, unparsed = table.numbers(numeric), dict(table.unparsed)
    least, most = np.fmin.reduce(block), np.fmax.reduce(block)
    for at in np.flatnonzero(np.isin(least, _CODES) | np.isin(most, _CODES)).tolist():
        name, values = table.names[numeric[at]], block[:, at]
        # Among thousands of counts, some end at 99 just as others end at 95 or 103.
        near, equal = np.sum(abs(most - most[at]) < most[at] / 10), np.sum(most == most[at])
        is_chance = near - equal > equal + 1
        codes = [] if name in table.roles else _far_codes(values, may_be_large=not is_chance)
        if len(rows := np.flatnonzero(np.isin(values, codes))):
            changed[numeric[at]] = np.where(np.isin(values, codes), np.nan, values)
            texts = table.by_row({row: text_of(values[row]) for row in rows.tolist()})
            unparsed[name] = unparsed.get(name, {}) | texts
            found.append(f"{joined(list(map(text_of, codes)))} in {quoted(name)} ({len(rows):,})")
    if not found:
        return table
    note = (
        f"Took as missing, since they lie far outside their column: {joined(found, 4)}. If they "
        "were measured, give the column to `keep`."
    )
    return replace(table.replacing(changed), unparsed=unparsed).noting(Note(note))


def with_kept_codes(table: Table) -> Table:
    """With the codes that an earlier reading took as gaps put back in the columns under `keep`."""
    for place in sorted(set(table.having("kept")) & set(table.numeric())):
        name = table.names[place]
        cells = table.unparsed.get(name, {})
        if codes := {row: float(text) for row, text in cells.items() if text in _GAP_CODES}:
            table.check_index("keep")
            rest = {row: text for row, text in cells.items() if row not in codes}
            table = table.replacing({place: table.cells[place].fillna(codes).array})
            table = replace(table, unparsed=table.unparsed | {name: rest})
            table = table.noting(
                Note(f"Put the codes in {table.columns_text([place])} back, as asked.")
            )
    return table


def _far_codes(values: Floats, may_be_large: bool) -> list[float]:
    """The codes at a column's ends that are further from the rest than the rest is wide."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    is_plain = ~np.isin(distinct, _CODES)
    if is_plain.sum() < 2 or counts[is_plain].sum() < _FEWEST_OTHERS:
        return []
    low, high = distinct[is_plain][[0, -1]]
    below, above = distinct[distinct < low], distinct[distinct > high]
    # The rest takes in each code that is near it, such as a true -9 or 98.
    for code in below[::-1]:
        is_alone_negative = code < -1 and low >= 0 and (high - low) / len(distinct) < low - code
        if code >= 0 or not (low - code > high - low or is_alone_negative):
            low = code
    for code in above:
        factor = _LONE if (values > high).sum() == 1 else 1
        if code < 0 or not may_be_large or code - high <= factor * (high - low):
            high = code
    return [code for code in distinct.tolist() if not low <= code <= high]


def with_rule(table: Table, rule: str) -> Table:
    """With ``rule`` applied afresh to the cells beyond a limit, and to those with no value."""
    numeric, columns, limits = table.numeric(), {}, {}
    block = table.numbers(numeric)
    for at, is_gapped in enumerate(np.isnan(block).sum(axis=0)):
        place, name = numeric[at], table.names[numeric[at]]
        if name not in table.censored and not (is_gapped and table.may_be_feature(place)):
            continue
        values, earlier = block[:, at].copy(), table.limits(place)
        values[[row for row, text in earlier.items() if not text]] = np.nan  # gaps once more
        own = with_gaps(values, {row: text for row, text in earlier.items() if text}, rule)
        if own or earlier:
            columns[place], limits[place] = substituted(values, own, rule), own
    table = table.replacing(columns).with_limits(limits)
    return replace(table, options=table.options | {"below_limit": rule})


def account(table: Table) -> list[Note]:
    """How the table was read, and what became of the cells that are no plain numbers."""
    return list(dict.fromkeys([*table.notes, *_limit_notes(table), *_stray_warnings(table)]))


def _described(table: Table, texts: Container[str]) -> list[int]:
    """The places of the columns that have such cells, and that may be features."""
    return [p for p, name in enumerate(table.names) if name in texts and table.may_be_feature(p)]


def substitutions(table: Table) -> dict[str, list[tuple[int, str]]]:
    """The column and text of each cell beyond a limit, by the words for what became of it."""
    rule = table.options.get("below_limit")
    found: dict[str, list[tuple[int, str]]] = {}
    for place in _described(table, table.substitutes):
        name = table.names[place]
        limits = table.censored[name] if table.has_lost_index else table.limits(place)
        own = rule or rule_behind(table.substitutes[name])
        low, high = RULES[own][1], "missing" if rule == "missing" else "the limit"
        sides = {"<": f"below a limit as {low}", ">": f"above a limit as {high}"}
        for text in limits.values():
            words = sides.get(text[:1], f"with no value as {low}, by the column's least value")
            found.setdefault(words, []).append((place, text))
    return found


def _limit_notes(table: Table) -> list[Note]:
    return [
        Note(
            f"Took {counted(len(cells), 'cell')} {words}, in "
            + listed((table.names[place] for place in dict(cells)), 5)
            + (f", such as {quoted(cells[0][1])}." if cells[0][1] else ".")
            + ("" if table.options.get("below_limit") else " `below_limit` chooses the rule."),
        )
        for words, cells in substitutions(table).items()
    ]


def _stray_warnings(table: Table) -> list[Note]:
    word, warnings = table.row_word, {}
    for place in _described(table, table.unparsed):
        cells = table.unparsed[table.names[place]]
        if strays := {text for text in set(cells.values()) - _GAP_CODES if not is_gap(text)}:
            found = [f"{quoted(t)} in {word} {row}" for row, t in cells.items() if t in strays]
            warnings[place] = (
                f"The numeric {table.columns_text([place])} holds {joined(found, 3)}, taken as "
                "missing. Correct the cell, or declare it with `missing`."
            )
    texts = list(warnings.values())[:_MOST_WARNINGS]
    if rest := list(warnings)[_MOST_WARNINGS:]:
        texts.append(
            f"Words among numbers were taken as missing in {table.columns_text(rest)} too."
        )
    return [Note(text, "warning") for text in texts]
