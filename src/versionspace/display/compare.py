"""The page of `compare`: a few alphas of each series on the first screen, or else every row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from versionspace.display import names
from versionspace.display.machine_pages import extrapolation_blocks, jump_blocks
from versionspace.display.page import Block, Notes, Page, Paragraph, TextTable
from versionspace.display.screen import (
    MOST_ROWS,
    MarkedCells,
    drop_unsupported,
    key_block,
    result_page,
    thin_rows,
)
from versionspace.display.terminal import height
from versionspace.display.text import Cells, break_heading, cell_text, differ, groups, key_texts
from versionspace.result_data import ResultData
from versionspace.text import printable

_FEW_LINES = 5  # so few fit side by side, with a row for each place
_MOST_LINES = 16  # of a table that says what its series mean
_MOST_PLACES = 5  # side by side
_HEADINGS = {
    "gap": "Gaps",
    "error": "Errors",
    "test_error": "Test errors",
    "kept_error": "On kept examples",
}

Place = tuple[Any, ...]  # the swept values and alpha


class _SeriesLine(NamedTuple):
    """A series for large N, or a student at its largest simulated ``size``."""

    name: str
    size: int | None
    rows: dict[Place, Any]


def page(result: ResultData, details: bool) -> Page:
    cells = MarkedCells(result, 4 if details else 3)
    table, error = result.table, "error"
    if not details:  # as in the opening sentences
        table, error = names.comparable_rows(result, table, tested=True)
    table, absent = drop_unsupported(table, "series")
    blocks: list[Block] = []
    if len(table):
        blocks += _full_tables(cells, table) if details else _short_table(cells, table, error)
    blocks += key_block([*cells.key(), *absent], details)
    if details:
        blocks += [*jump_blocks(result, "value", details), *extrapolation_blocks(result, details)]
        blocks.append(Notes([*_meanings(result, table)]))
    return result_page(result, blocks, details)


def _keys(result: ResultData) -> list[str]:
    return [key for key in names.number_keys(result) if key != "dimension"]


def _key_cells(keys: Sequence[str], places: Sequence[Place]) -> Cells:
    return {key: key_texts([place[i] for place in places]) for i, key in enumerate(keys)}


def _by_place(cells: MarkedCells, rows: pd.DataFrame) -> dict[Place, Any]:
    places = rows[_keys(cells.result)].round(12).itertuples(index=False, name=None)
    return dict(zip(places, cells.records(rows), strict=True))


def _lines(cells: MarkedCells, table: pd.DataFrame) -> list[_SeriesLine]:
    """The lines of the first screen, grouped by their quantity."""
    lines = []
    for (name,), rows in groups(table, ["series"]):
        if len(large := rows[rows["dimension"].isna()]):
            lines.append(_SeriesLine(name, None, _by_place(cells, large)))
        if rows["dimension"].notna().any() and not cells.series[name].bound:
            size = rows["dimension"].max()
            sized = rows[rows["dimension"].eq(size).fillna(False)]
            lines.append(_SeriesLine(name, size, _by_place(cells, sized)))
    return sorted(lines, key=lambda line: [*_HEADINGS].index(cells.series[line.name].quantity))


def _short_table(cells: MarkedCells, table: pd.DataFrame, error: str) -> list[Block]:
    """The table of the first screen. ``error`` says which error the values are."""
    lines = _lines(cells, table)
    quantities = (cells.series[line.name].quantity for line in lines)
    kinds = [error if quantity == "error" else quantity for quantity in quantities]
    keys = _keys(cells.result)
    every = pd.DataFrame(sorted({place for line in lines for place in line.rows}), columns=keys)
    needs_meanings = any(cells.series[line.name].bound for line in lines)
    is_long = len(lines) <= _FEW_LINES and len(every) > 3 and not needs_meanings
    most = MOST_ROWS if is_long else _MOST_PLACES
    places = _places(every, [line for line in lines if line.size], most)
    columns = _key_cells(keys, places)
    fixed = [key for key in keys if every[key].nunique() == 1] if len(every) > 1 else []
    caption = ", ".join(f"{key} = {columns.pop(key)[0]}" for key in fixed)
    layout = _row_for_each_place if is_long else _row_for_each_line
    short = layout(cells, lines, kinds, places, columns)
    return [Paragraph(caption, "caption"), short] if caption else [short]


def _places(every: pd.DataFrame, simulated: Sequence[_SeriesLine], most: int) -> list[Place]:
    """At most that many places, among which some are simulated if any is."""
    decades = every[every["alpha"].isin(10.0 ** np.arange(7))]
    if len(every) > most == _MOST_PLACES and len(every.columns) == 1 and len(decades) >= 3:
        every = decades
    chosen = list(thin_rows(every, list(every.columns), most).itertuples(index=False, name=None))
    sampled = sorted({place for line in simulated for place in line.rows})
    if sampled and len({*sampled} & {*chosen}) < min(2, len(sampled)):
        return sorted({*sampled[-(most - 1) :], chosen[-1]})
    return chosen


def _row_for_each_line(
    cells: MarkedCells, lines: list[_SeriesLine], kinds: list[str], places: list[Place], keys: Cells
) -> TextTable:
    """The lines under the name of their quantity. The first name is in the heading."""
    rows: list[tuple[str, dict[Place, Any], str]] = []
    for index, line in enumerate(lines):
        series = cells.series[line.name]
        if index and kinds[index] != kinds[index - 1]:
            rows.append((_HEADINGS[kinds[index]], {}, ""))
        words = series.words
        if series.bound and series.bound.rigour != "theorem":
            words += f" ({names.RIGOUR_WORDS[series.bound.rigour]})"
        if line.size is None:
            rows.append((f" {printable(line.name)}", line.rows, words))
            rows += _tuned_penalty(cells.result, line)
        elif index and lines[index - 1].name == line.name:
            rows.append((f"   N = {line.size}", line.rows, "  simulated"))
        else:
            rows.append((f" {printable(line.name)}, N = {line.size}", line.rows, "simulated"))
    first = _HEADINGS[kinds[0]]
    columns: Cells = {first: [row[0] for row in rows]}
    for index, place in enumerate(places):
        found = cells.column([row[1].get(place) for row in rows], "value")
        end = " " if any(cell.endswith(" ") for cell in found if cell.strip()) else ""
        heading = [texts[index] if index else f"{key} = {texts[0]}" for key, texts in keys.items()]
        columns["\n".join(line + end for line in heading)] = found
    meanings = {"meaning": [row[2] for row in rows]}
    explained = TextTable(columns | meanings, words=[first], sentences=["meaning"], overhangs=True)
    has_room = height(explained) <= min(len(rows) + 3, _MOST_LINES)
    return explained if has_room else TextTable(columns, keys=[first], words=[first])


def _tuned_penalty(
    result: ResultData, line: _SeriesLine
) -> list[tuple[str, dict[Place, Any], str]]:
    """A row of the student's penalties, if the best was asked for."""
    asked = result.parameters.get("penalty")
    tuned = {
        place: row | {"value": row["penalty"]}
        for place, row in line.rows.items()
        if not pd.isna(row["penalty"])
    }
    is_tuned = "best" in (asked if isinstance(asked, list) else [asked])
    return [("   penalty", tuned, "")] if tuned and is_tuned else []


def _row_for_each_place(
    cells: MarkedCells, lines: list[_SeriesLine], kinds: list[str], places: list[Place], keys: Cells
) -> TextTable:
    columns = dict(keys)
    for line, kind in zip(lines, kinds, strict=True):
        below = f"{kind}, N = {line.size}" if line.size else kind
        found = [line.rows.get(place) for place in places]
        columns[f"{printable(line.name)}\n{below}"] = cells.column(found, "value")
    return TextTable(columns, keys=list(keys))


def _full_tables(cells: MarkedCells, table: pd.DataFrame) -> Iterator[Block]:
    parameters = cells.result.parameters
    for (dimension,), rows in groups(table, ["dimension"]):
        if pd.isna(dimension):
            parts = {f"For many weights N, at alpha = examples per {parameters['per']}": rows}
        else:
            is_bound = np.array([cells.series[name].bound is not None for name in rows["series"]])
            delta = cell_text(parameters.get("delta"))
            parts = {
                f"Bounds at N = {dimension}, each with delta = {delta}": rows[is_bound],
                f"Simulated at N = {dimension}": rows[~is_bound],
            }
        for caption, part in parts.items():
            if len(part):
                yield Paragraph(caption, "caption")
                yield _wide_table(cells, part)


def _wide_table(cells: MarkedCells, rows: pd.DataFrame) -> TextTable:
    """A column for each series, and for its test error and its penalty where they tell more."""
    keys, places = _keys(cells.result), list(_by_place(cells, rows))
    columns = _key_cells(keys, places)
    for (name,), own in groups(rows, ["series"]):
        found = list(map(_by_place(cells, own).get, places))
        heading = break_heading(printable(name))
        columns[heading] = cells.column(found, "value")
        if cells.series[name].quantity == "error" and differ(own["value"], own["test_error"]):
            columns[f"{heading}\ntest_error"] = cells.column(found, "test_error")
        if "penalty" not in keys and own["penalty"].notna().any():
            penalties = [cell_text(row["penalty"], cells.digits) if row else "" for row in found]
            columns[f"{heading}\npenalty"] = penalties
    return TextTable(columns, keys=keys)


def _meanings(result: ResultData, table: pd.DataFrame) -> Iterator[str]:
    """What each series is, how rigorous, and by which methods."""
    rigours: Mapping[Any, Any] = result.details["methods"].set_index("name")["rigour"].to_dict()
    for series in result.details["series"].to_dict("records"):
        rows = table[table["series"] == series["series"]]
        rigour = rigours.get(series["series"], series["kind"])
        methods = ", ".join(rows["method"][rows["dimension"].isna()].dropna().unique())
        words = names.RIGOUR_WORDS.get(rigour)
        origin = f"{words}: {methods}" if words and methods else rigour
        if len(rows):
            yield f"{series['series']}: {series['description']} [{origin}]"
