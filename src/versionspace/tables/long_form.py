"""A long table, with a row for each measurement, as one with a row for each sample."""

import itertools

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Flags, Indices
from versionspace.tables.grid import Grid, table_of_grid
from versionspace.tables.levels import levels_of
from versionspace.tables.options import Reading, items_of
from versionspace.tables.sizes import check_extent
from versionspace.tables.table import Table


def pivoted(table: Table, options: Reading) -> Table:
    """The wide table. Other columns stay as annotations, if each sample has one value there."""
    pair = [table.find("long", each) for each in items_of(options.long)]
    if not len(pair) == len(set(pair)) == 2 < len(table.names):
        raise InputError(
            f"`long` is {quoted(options.long)}. Give two columns: that of the measurements' "
            "names, and that of their values. A third must name the samples."
        )
    names = levels_of(table.column(pair[0]))
    others = {p: levels_of(table.column(p)).codes for p in range(len(table.names)) if p not in pair}
    # The samples' column has each measurement once, and the fewest values that can do so.
    own = min(others, key=lambda p: (_repeats(others[p], names.codes).sum(), others[p].max()))
    own = next((place for place in table.named(options.id) if place in others), own)
    samples = others[own]
    if (is_bad := _repeats(samples, names.codes) | (samples < 0) | (names.codes < 0)).any():
        raise InputError(
            f"In {table.rows_text(np.flatnonzero(is_bad))}, {table.columns_text([own, pair[0]])} "
            "are empty or repeat an earlier pair. Keep one row for each sample and measurement, "
            "or name the samples' column with `id`."
        )
    firsts = np.unique(samples, return_index=True)[1]
    check_extent(columns=len(names.keys), cells=len(firsts) * len(names.keys))
    lost = [place for place, codes in others.items() if (codes[firsts][samples] != codes).any()]
    kept = [own, *sorted(others.keys() - {own, *lost})]
    values = pd.Series(table.column(pair[1]).to_numpy(), [samples, names.codes]).unstack()
    described = pd.DataFrame({place: table.column(place).to_numpy()[firsts] for place in kept})
    wide = table_of_grid(
        Grid.of(pd.concat([described, values], axis="columns", ignore_index=True)),
        [*(table.names[place] for place in kept), *names.names],
        table.cells.index[firsts],
        f"that long table, with a sample for each {quoted(table.names[own])}",
        [Note(f"Left out {table.columns_text(lost)}, varying within a sample.")] if lost else [],
    )
    return wide.giving("annotation", range(len(kept))).giving("id", [0]).following(table)


def long_form_hint(table: Table) -> str:
    """Advice if two columns of words cross, as a long table's samples and measurements do."""
    numeric = table.numeric()
    if not numeric or len(table.names) > 12:
        return ""
    codes = {
        p: pd.factorize(table.cells[p])[0] for p in range(len(table.names)) if p not in numeric
    }
    for first, second in itertools.combinations(sorted(codes, key=lambda p: codes[p].max()), 2):
        counts = codes[first].max() + 1, codes[second].max() + 1
        is_crossed = min(counts) > 1 and counts[0] * counts[1] < 1.5 * len(table.cells)
        if is_crossed and not _repeats(codes[first], codes[second]).any():
            name = second if first in table.having("id") else first
            pair = quoted(f"{table.names[name]},{table.names[numeric[-1]]}")
            return (
                "The table seems to be in long form, with a row for each measurement. If so, give "
                f"`long` the columns of the measurements' names and values, such as {pair}."
            )
    return ""


def _repeats(first: Indices, second: Indices) -> Flags:
    return pd.MultiIndex.from_arrays([first, second]).duplicated()
