"""The pages and figures of `bound` and `sample-size`."""

import itertools

import pandas as pd

from versionspace.display.figure import (
    COLOURS,
    Axis,
    Figure,
    Guide,
    Layer,
    Line,
    Panel,
    Points,
    Shade,
    scale_for,
    scale_of_grid,
)
from versionspace.display.page import Block, Page, Paragraph, TextTable
from versionspace.display.screen import MOST_ROWS, fit_columns, key_block, result_page, thin_rows
from versionspace.display.text import Cells, cell_text, limit_text, or_status
from versionspace.errors import InputError
from versionspace.result_data import ResultData

LIMITS = {"upper": "upper bound on the error", "lower": "lower bound on the error"}
SIZES = {"examples": "examples needed", "mistakes": "mistakes allowed"}

_MOST_BOUNDS = 4  # on a first screen

_QUESTION = {
    "test_set": "a test set",
    "features": "linear rules in {} features",
    "vc_dim": "VC dimension {}",
    "growth": "{} growth",
    "ghost_size": "ghost size {}",
    "class_size": "{} rules",
    "compression_size": "compression size {}",
    "kl": "divergence {}",
    "mistakes": "mistakes {}",
    "target_error": "target {}",
    "train_error": "training error {}",
    "true_error": "true error {}",
    "power": "power {}",
    "chance": "chance {}",
    "delta": "delta {}",
}


def question_words(result: ResultData) -> str:
    """The question, such as "VC dimension 10, sauer growth, mistakes 0, delta 0.05"."""
    return ", ".join(
        words.format(cell_text(result.parameters[key], 12))
        for key, words in _QUESTION.items()
        if result.parameters.get(key) is not None and result.parameters[key] is not False
    )


def bound_page(result: ResultData, details: bool) -> Page:
    """The page of `bound`: a row for each bound, or with several sizes a row for each size."""
    every = table = result.table.drop_duplicates(["name", "examples"])
    last = every[every["examples"] == every["examples"].max()]
    if not details:
        tightest = every[every["name"].isin(_first_names(result, last))]
        table = thin_rows(tightest, ["examples"], MOST_ROWS)
    asked, has_one_size = question_words(result), table["examples"].nunique() == 1
    if has_one_size:
        asked += f", examples {table['examples'].iloc[0]:,}"
        shown = _listing(table, _limits(result, table, 7))
    else:
        columns = _column_for_each_bound(result, table, last["name"])
        optional = [] if details else [*columns][2:]
        shown = TextTable(fit_columns(columns, optional), keys=["examples"])
    marks = ["* vacuous: 1 or more."] if table["vacuous"].any() else []
    key = key_block(marks, details, _shown_words(table, every))
    blocks = [Paragraph(asked, "caption"), shown, *key]
    if details:
        blocks += [_conditions(last)] if has_one_size else [_listing(last, {}), _conditions(last)]
    return result_page(result, blocks, details)


def _column_for_each_bound(result: ResultData, table: pd.DataFrame, order: pd.Series) -> Cells:
    limits = _limits(result, table, 5)
    lowers = limits.get("lower", [""] * len(table))
    spans = [f"{a} to {b}" if a else b for a, b in zip(lowers, limits["upper"], strict=True)]
    cells = table.assign(cell=spans, p=limits.get("p_value", ""))
    columns = {"examples": [f"{size:,}" for size in table["examples"].unique()]}
    for name in order[order.isin(table["name"])]:
        rows, heading = cells[cells["name"] == name], cell_text(name).replace("-", "-\n")
        columns[heading] = list(rows["cell"])
        if any(rows["p"]):
            columns[f"{heading}\np_value"] = list(rows["p"])
    return columns


def _first_names(result: ResultData, rows: pd.DataFrame) -> list[str]:
    """The tightest few bounds, or all that the user named."""
    return list(result.parameters.get("name") or rows["name"][:_MOST_BOUNDS])


def _shown_words(shown: pd.DataFrame, table: pd.DataFrame) -> str:
    counts = shown["name"].nunique(), table["name"].nunique()
    return "The tightest {} of {} bounds".format(*counts) if counts[0] < counts[1] else ""


def _limits(result: ResultData, table: pd.DataFrame, digits: int) -> Cells:
    cells = {}
    if result.parameters.get("two_sided"):
        cells["lower"] = [limit_text(value, "lower", digits) for value in table["lower"]]
    uppers = [
        limit_text(value, "upper", digits) + ("*" if is_vacuous else "")
        for value, is_vacuous in zip(table["upper"], table["vacuous"].fillna(False), strict=True)
    ]
    cells["upper"] = or_status(table, uppers)
    if table["p_value"].notna().any():
        cells["p_value"] = [limit_text(value, "upper", 3) for value in table["p_value"]]
    return cells


def size_page(result: ResultData, details: bool) -> Page:
    """A row for each bound, with the examples that it needs."""
    every = result.table
    table = every if details else every[every["name"].isin(_first_names(result, every))]
    columns = {"examples": or_status(table, [cell_text(n) for n in table["examples"]])}
    if has_power := "power" in result.parameters:
        columns["examples_stable"] = [cell_text(count) for count in table["examples_stable"]]
        columns["power"] = [limit_text(power, "lower", 3) for power in table["power"]]
    if has_power or result.parameters.get("train_error"):
        columns["mistakes"] = [cell_text(count) for count in table["mistakes"]]
    blocks: list[Block] = [Paragraph(question_words(result), "caption"), _listing(table, columns)]
    blocks += (
        [_conditions(table)] if details else key_block([], details, _shown_words(table, every))
    )
    return result_page(result, blocks, details)


def _listing(table: pd.DataFrame, numbers: Cells) -> TextTable:
    """A row for each bound with its numbers, sides and source."""
    words = {
        name: [cell_text(cell) for cell in table[name]] for name in ("name", "sides", "source")
    }
    columns = {"name": words.pop("name"), **numbers, **words}
    return TextTable(columns, words=["name", "sides"], sentences=["source"])


def _conditions(table: pd.DataFrame) -> TextTable:
    """Each condition once, beside the bounds that have it."""
    alike = sorted(table.groupby("conditions", sort=False)["name"], key=lambda g: len(g[1]))
    listed = [cell_text(", ".join(group)) for _, group in alike]
    if len(alike[-1][1]) > 2:
        listed[-1] = "the others" if len(alike) > 1 else "all"
    conditions = {"bounds": listed, "hold for": [cell_text(text) for text, _ in alike]}
    return TextTable(conditions, sentences=list(conditions))


def bound_figure(result: ResultData, y: str | None) -> Figure:
    """Each bound against the number of examples; at a single size, the bounds side by side."""
    y = y or "upper"
    table = _with_numbers(result.table, y)
    is_vacuous = bool((table[y] >= 1).any())
    if table["examples"].nunique() == 1:
        limit = [Guide("x", 1, dash=0, width=0.7)] if is_vacuous else []
        return _ranking(result, table, y, LIMITS[y], limit)
    two_sides = y == "upper" and result.parameters.get("two_sided")
    x = Axis("examples", scale_of_grid(table["examples"]), column="examples")
    scale = scale_for(table[y]) if x.scale == "log" else "linear"
    layers: list[Layer] = []
    # The legend lists the curves as they lie at the right edge, from the top down.
    table = table.sort_values("examples")
    order = table.drop_duplicates("name", keep="last").sort_values(y, ascending=False)["name"]
    for dash, (name, colour) in enumerate(zip(order, itertools.cycle(COLOURS))):
        rows = table[table["name"] == name]
        layers.append(Line(rows["examples"], rows[y], label=name, colour=colour, dash=dash))
        if two_sides:
            lower = rows["lower"].mask(rows["lower"].eq(0) & (scale == "log"))
            layers.append(Line(rows["examples"], lower, colour=colour, dash=dash))
    if is_vacuous:
        layers.append(Shade(1, label="vacuous"))
    values = Axis("limits on the error" if two_sides else LIMITS[y], scale, column=y)
    return Figure((Panel(x, values, tuple(layers)),), question_words(result))


def size_figure(result: ResultData, y: str | None) -> Figure:
    y = y or "examples"
    return _ranking(result, _with_numbers(result.table, y), y, SIZES[y], [])


def _with_numbers(table: pd.DataFrame, y: str) -> pd.DataFrame:
    if y not in ("upper", "examples") and table[y].isna().all():
        raise InputError(f"This result has no numbers in {y!r}. Choose another `y`.")
    return table[table[y].notna()]


def _ranking(
    result: ResultData, table: pd.DataFrame, column: str, label: str, guides: list[Guide]
) -> Figure:
    """Named values as dots, one under another."""
    dots = Points(table[column], range(len(table)), is_filled=True)
    panel = Panel(
        Axis(label, scale_for(table[column]), column=column),
        Axis("", names=tuple(table["name"])),
        (dots, *guides),
        message="" if len(table) else "No bound applies: the table says why.",
    )
    return Figure((panel,), question_words(result))
