"""The pages of `curve`, `profile`, `landmarks` and `simulate`, and of any table."""

from collections.abc import Iterator

import pandas as pd

from versionspace.display import names
from versionspace.display.page import Block, Page, Paragraph, TextTable
from versionspace.display.screen import (
    MOST_ROWS,
    MarkedCells,
    drop_unsupported,
    fit_columns,
    key_block,
    result_page,
    thin_rows,
)
from versionspace.display.terminal import height
from versionspace.display.text import (
    Cells,
    break_heading,
    cell_text,
    differ,
    groups,
    key_texts,
    or_status,
    pop_shared,
    texts,
    with_error,
)
from versionspace.result_data import ResultData
from versionspace.text import joined, printable

_PROSE = ("description", "conditions", "claim", "reason", "source")
_SAID_ONCE = ("trials", "penalty", "branch", "method", "stable", "status")
_HEADINGS = {
    "dimension": "N",
    "examples": "p",
    "true_positive_rate": "TPR",
    "false_positive_rate": "FPR",
}
_MAIN = ("error", "test_error", "train_error", "gap")
_ODD_TRIALS = ("empty_trials", "unmixed_trials")
_LESSER = ("overlap", "entropy", "margin", "penalty")  # the first to give way on a full screen
_DIAGNOSTICS = ("uncertainty", "effective_samples", "r_hat")
_LANDMARK_LINES = 17  # on a first screen


def plain(result: ResultData, details: bool) -> Page:
    """The page of a table about which nothing more is known."""
    table = result.table if details else result.table.head(MOST_ROWS)
    columns = texts(table)
    prose = [name for name in columns if name in _PROSE]
    key = key_block([], details, _shown_words(table, result.table))
    return result_page(result, [TextTable(columns, sentences=prose), *key], details)


def measurements(result: ResultData, details: bool) -> Page:
    """The page of `curve`, `profile` or `simulate`, whose rows each hold several numbers."""
    table, absent = drop_unsupported(result.table, names.name_column(result))
    cells = MarkedCells(result, 6 if details and "seed" not in result.parameters else 4)
    shown = table
    if details:  # apart, since each student has its own order parameters
        by = [names.name_column(result) or "alpha"]
        blocks = [b for _, rows in groups(table, by) for b in _table(cells, rows, details)]
    else:
        students = table["student"].nunique() if "student" in table else 1
        shown = thin_rows(table, names.number_keys(result), MOST_ROWS // max(students, 1))
        if students > 1:
            shown = pd.concat(rows for _, rows in groups(shown, ["student"]))
        blocks = _table(cells, shown, details) if len(shown) else []
    blocks += key_block([*cells.key(), *absent], details, _shown_words(shown, table))
    blocks += [*jump_blocks(result, "error", details), *extrapolation_blocks(result, details)]
    return result_page(result, blocks, details)


def _shown_words(shown: pd.DataFrame, table: pd.DataFrame) -> str:
    return f"{len(shown)} of {len(table):,} rows" if len(shown) < len(table) else ""


def _table(cells: MarkedCells, rows: pd.DataFrame, details: bool) -> list[Block]:
    """A table under a caption, which says once whatever all rows share."""
    result = cells.result
    keys = [*filter(None, [names.name_column(result)]), *names.number_keys(result)]
    keys = [key for key in keys if rows[key].notna().any()]
    columns = {key: key_texts(rows[key].tolist(), 6 if details else 4) for key in keys}
    records = cells.records(rows)
    marked = (*_MAIN, "entropy", "free_energy") if names.verb_of(result) == "profile" else _MAIN
    for name in _columns(rows.drop(columns=keys).dropna(axis="columns", how="all"), details):
        is_measured = name in marked or f"{name}_se" in rows
        columns[name] = (
            cells.column(records, name)
            if is_measured
            else [cell_text(value, cells.digits) for value in rows[name].tolist()]
        )
    if not details and rows["status"].isin(["ok", "approximate", "unmixed"]).all():
        del columns["status"]  # the marks say it
    along = max(names.number_keys(result), key=lambda key: (rows[key].nunique(), key == "alpha"))
    caption = pop_shared(columns, [key for key in (*keys, *_SAID_ONCE) if key != along])
    if "seed" in result.parameters:
        caption = ", ".join(filter(None, [caption, f"seed: {result.parameters['seed']}"]))
    kept = (*keys, *_MAIN, *_ODD_TRIALS, "status")
    headings = {
        n: _HEADINGS.get(n, n if n in (*keys, *_MAIN) else break_heading(n)) for n in columns
    }
    optional = [] if details else [headings[name] for name in columns if name not in kept]
    table = TextTable(
        fit_columns({headings[name]: column for name, column in columns.items()}, optional),
        keys=[headings[key] for key in keys if key in headings],
        words=["student"],
    )
    return [Paragraph(caption, "caption"), table] if caption else [table]


def _columns(rows: pd.DataFrame, details: bool) -> list[str]:
    """The columns to print, the most wanted first. None repeats another."""
    hidden = {f"{name}_se" for name in rows}
    hidden |= {name for name in _ODD_TRIALS if name in rows and not rows[name].any()}
    if {"error", "test_error"} <= {*rows} and not differ(rows["error"], rows["test_error"]):
        hidden.add("test_error")
    shown = [name for name in rows.columns if name not in hidden]
    if details:
        return shown
    # In the theory, what follows the status is an order parameter.
    every = list(rows.columns)
    usual = every if "trials" in rows else every[: every.index("status")]
    numbers = [n for n in usual if rows[n].dtype.kind == "f" and n not in _DIAGNOSTICS]
    numbers.sort(key=lambda name: name in _LESSER)
    is_fitted = "train_error" in rows and rows["train_error"].dropna().eq(0).all()
    if is_fitted or {"false_positive_rate", "scaling_exponent"} & {*rows}:  # these need the room
        shown = [name for name in shown if name != "gap"]
    if "branch" in rows and rows["branch"].eq("metastable").any():
        numbers.insert(0, "branch")
    if "penalty" in rows and rows["penalty"].nunique() > 1:  # it was tuned
        numbers.insert(0, "penalty")
    wanted = [*_MAIN, *_ODD_TRIALS, *numbers, "penalty", "trials", "method", "status"]
    return [name for name in dict.fromkeys(wanted) if name in shown]


def jump_blocks(result: ResultData, quantity: str, details: bool) -> list[Block]:
    """The jumps inside the range of alpha: a few as sentences, and more as a table of details."""
    if "jumps" not in result.details:
        return []
    jumps, alphas, key = result.details["jumps"], result.table["alpha"], names.name_column(result)
    inside = jumps[jumps["alpha"].between(alphas.min(), alphas.max())]
    over, sides = names.swept_keys(result), [f"{quantity}_before", f"{quantity}_after"]
    series = names.series_of(result)
    alike: dict[tuple[str, ...], list[str]] = {}
    for jump in inside.to_dict("records"):
        where = "".join(f", {name} = {cell_text(jump[name])}" for name in over)
        place = f"at alpha = {cell_text(jump['alpha'], 7)}{where}"
        of = series[jump[key]].quantity if quantity == "value" else quantity
        told = (of, cell_text(jump[sides[0]]), cell_text(jump[sides[1]]), place)
        alike.setdefault(told, []).append(jump[key])
    if len(alike) > (6 if details else 2):
        columns = texts(inside[[*over, key, "alpha", *sides]])
        return [Paragraph("Jumps", "caption"), TextTable(columns)] if details else []
    sentences = [_jump_sentence(who, *told) for told, who in alike.items()]
    return [Paragraph(" ".join(sentences), "key")] if sentences else []


def _jump_sentence(who: list[str], quantity: str, before: str, after: str, place: str) -> str:
    """Such as "gibbs jumps from error 0.25 to 0 at alpha = 1.245." A missing side is empty."""
    ending = "s" if len(who) == 1 else ""
    if not after:
        return f"{joined(who)} end{ending}, with {quantity} {before}, {place}."
    if not before:
        return f"{joined(who)} begin{ending}, with {quantity} {after}, {place}."
    return f"{joined(who)} jump{ending} from {quantity} {before} to {after} {place}."


def landmarks(result: ResultData, details: bool) -> Page:
    """Each landmark with enough digits to quote. In a sweep, those that move get a column."""
    table, over = result.table, names.swept_keys(result)
    table = table.assign(cell=or_status(table, [cell_text(v, 8) for v in table["value"].tolist()]))
    if not details:
        table = thin_rows(table[table["is_main"]], over, MOST_ROWS)
    settings = table[over].drop_duplicates()
    moving: Cells = {key: key_texts(settings[key].tolist()) for key in over}
    heading = "description [method]"
    listed: Cells = {"name": [], "value": [], heading: []}
    for (name,), rows in groups(table, ["name"]):
        is_fixed = not over or (rows["cell"].nunique() == 1 and len(rows) == len(settings))
        if not is_fixed:
            cells = settings.merge(rows, how="left", on=over)["cell"].fillna("")
            moving[break_heading(printable(name))] = list(cells)
        methods = ", ".join(rows["method"].dropna().unique())
        listed["name"].append(printable(name))
        listed["value"].append(rows["cell"].iloc[0] if is_fixed else "above")
        words = cell_text(rows["description"].iloc[-1])
        if rows["description"].nunique() > 1:
            words += "".join(f", at {key} = {cell_text(rows[key].iloc[-1])}" for key in over)
        listed[heading].append(printable(f"{words} [{methods}]" if methods else words))
    listing = TextTable(listed, words=["name", "value"], sentences=[heading])
    if details:
        grid = [TextTable(moving, keys=over)] if len(moving) > len(over) else []
        return result_page(result, [*grid, listing], details)
    if len(moving) > len(over):
        short = TextTable(fit_columns(moving, list(moving)[len(over) + 1 :]), keys=over)
        return result_page(result, [short, *key_block([], details)], details)
    short = listing
    while height(short) > _LANDMARK_LINES:
        short = short.with_rows(range(len(short.rows) - 1))
    count = result.table["name"].nunique()
    shown = f"{len(short.rows)} of {count} landmarks" if len(short.rows) < count else ""
    return result_page(result, [short, *key_block([], details, shown)], details)


def extrapolation_blocks(result: ResultData, details: bool) -> Iterator[Block]:
    """The limits of infinite N. That of a search estimates no extreme, so it is a detail."""
    fits = result.details.get("extrapolation")
    if fits is None:
        return
    keys = [*names.swept_keys(result), "student", "alpha"]
    if not details:
        fits = fits[fits["method"] != "search"]
        fits = thin_rows(
            fits, [*names.swept_keys(result), "alpha"], 4 // max(fits["student"].nunique(), 1)
        )
    if fits.empty:
        return
    columns = texts(fits[[*keys, "quantity"]])
    limits = list(map(with_error, fits["value"].tolist(), fits["value_se"].tolist()))
    columns["limit"] = or_status(fits, limits)
    columns |= texts(fits[["theory"]], 4) | texts(fits[["distance"]].round(1))
    unit = "; the distance from the theory is in standard errors" if "distance" in columns else ""
    yield Paragraph(f"Extrapolated to infinite N{unit}", "caption")
    yield TextTable(columns, keys=keys)
