"""An audit's page, report and figures."""

from typing import Any

import numpy as np
import pandas as pd

from versionspace.display.figure import (
    COLOURS,
    DASHES,
    GREY,
    Axis,
    Figure,
    Guide,
    Histogram,
    Layer,
    Line,
    Map,
    Panel,
    Points,
)
from versionspace.display.page import Alert, Block, Heading, Notes, Page, Paragraph, TextTable
from versionspace.display.screen import View, notes_at, table_report
from versionspace.display.terminal import WIDTH, wrapped
from versionspace.display.text import cell_text, limit_text
from versionspace.result_data import ResultData, sentences
from versionspace.text import counted, joined

_SCREEN_LINES, _SCREEN_WIDTH = 40, 76  # the width leaves room for indents and longer flags
_OPENING = 3  # paragraphs of the summary: the verdict, the counts and the rates
_MOST_SHOWN_CLASSES = 7
_STATISTICS = {"auc": "AUC"}
_MOST_BARS = 40
_LONGEST_NAME = 24


def page(result: ResultData, details: bool) -> Page:
    """One screen for the terminal and a notebook or, with ``details``, everything."""
    if not details:
        return Page("audit", _one_screen(result))
    blocks = [*_opening(result), *_confusion_table(result), *_class_table(result), _figures(result)]
    return Page("audit", [*blocks, Notes(notes_at(result, ["note", "detail"]))])


def report(result: ResultData) -> Page:
    """The page for a colleague, with every figure and a methods paragraph."""
    views = [view for name, view in FIGURES.items() if _has(result, name)]
    blocks = table_report(
        result, _opening(result), views, [*_class_table(result), _figures(result)]
    )
    for text in sentences(result, "methods_paragraph"):
        blocks += [Heading("Methods"), Paragraph(text)]
    return Page(f"Audit of {result.parameters.get('file') or 'a table'}", blocks)


def figure(result: ResultData, y: str | None) -> Figure:
    """The figure that ``y`` names: by default the ROC curve, on which the verdict rests."""
    if y is None:
        y = next(
            (name for name in ("roc", "learning_curve", *FIGURES) if _has(result, name)), "roc"
        )
    if not _has(result, y):
        words = f"This audit has no {y.replace('_', ' ')}: its table says why."
        return Figure((Panel(Axis(""), Axis(""), message=words),))
    return Figure((FIGURES[y].panel(result),))


def _has(result: ResultData, detail: str) -> bool:
    return detail in result.details and not result.details[detail].empty


def _values(result: ResultData) -> "pd.Series[float]":
    return result.table.set_index("name")["value"].dropna()


def _opening(result: ResultData) -> list[Block]:
    """The verdict, the warnings, and the rest of the summary."""
    first, *rest = sentences(result, "summary")
    warnings = map(Alert, notes_at(result, ["warning"]))
    return [Paragraph(first, "verdict"), *warnings, *map(Paragraph, rest)]


def _one_screen(result: ResultData) -> list[Block]:
    """As much as fits: first the verdict and the warnings, and last what was left out."""
    verdict, *paragraphs = sentences(result, "summary")[:_OPENING]
    warnings, notes = notes_at(result, ["warning"]), notes_at(result, ["note"])
    # The title, the closing line and the gaps around the notes take the other lines.
    room = _SCREEN_LINES - 6 - _height(verdict)

    def fitting(texts: list[str], extra: int, prefix: str = "") -> list[str]:
        nonlocal room
        kept = []
        for text in texts:
            if (height := _height(prefix + text) + extra) <= room:
                kept.append(text)
                room -= height
        return kept

    alerts = fitting(warnings, 1, "Warning: ")
    count, table = len(result.details["classes"]), []
    if count <= _MOST_SHOWN_CLASSES and count + 4 <= room and (table := _confusion_table(result)):
        room -= count + 4
    paragraphs, shown = fitting(paragraphs, 1), fitting(notes, 0)
    more = {"more warning": len(warnings) - len(alerts), "more note": len(notes) - len(shown)}
    rest = [*(counted(n, noun) for noun, n in more.items() if n), "every figure"]
    return [
        Paragraph(verdict, "verdict"),
        *map(Alert, alerts),
        *map(Paragraph, paragraphs),
        *table,
        Notes([*shown, f"`details` and the report have {joined(rest)}."]),
    ]


def _height(text: str) -> int:
    return len(wrapped(text, _SCREEN_WIDTH))


def _figures(result: ResultData) -> TextTable:
    rows = list(result.table.itertuples())
    heading = "description [method]"
    columns = {"name": [cell_text(row.name) for row in rows], "value": list(map(_value, rows))}
    if result.table["lower"].notna().any():
        columns["95% interval"] = [_interval(row.lower, row.upper) for row in rows]
    columns[heading] = list(map(_described, rows))
    return TextTable(columns, words=["name"], sentences=[heading])


def _value(row: Any) -> str:
    """The value with no more digits than it deserves. An upper bound is rounded up."""
    if pd.isna(row.value):
        return cell_text(row.status)
    if row.name == "separable":
        return cell_text(bool(row.value))
    if not pd.isna(row.vacuous):  # which only a bound can be, or not be
        return limit_text(row.value, "upper", 4)
    return cell_text(row.value, 7 if row.name == "margin" else 4)


def _interval(lower: Any, upper: Any) -> str:
    if pd.isna(lower):
        return ""
    digits = 3 if lower > 0.9 else 2
    return f"{limit_text(lower, 'lower', digits)} to {limit_text(upper, 'upper', digits)}"


def _described(row: Any) -> str:
    method = cell_text(row.method)
    return cell_text(row.description) + (f" [{method}]" if method not in ("", "exact") else "")


def _counts(result: ResultData) -> tuple[list[str], np.ndarray]:
    confusion = result.details["confusion"]
    names = [cell_text(name) for name in confusion["class"].unique()]
    return names, confusion["rows"].to_numpy(int).reshape(len(names), -1)


def _confusion_table(result: ResultData) -> list[Block]:
    if not _has(result, "confusion"):
        return []
    names, counts = _counts(result)
    headings = [f"predicted\n{name}" for name in names]
    if (len(names) + 1) * (max(len("true class"), *map(len, names)) + 2) > WIDTH:
        headings = [f"taken\nfor {place}" for place in range(1, len(names) + 1)]
        names = [f"{place}: {_short(name)}" for place, name in enumerate(names, 1)]
    columns = {heading: list(map(str, c)) for heading, c in zip(headings, counts.T, strict=True)}
    return [TextTable({"true class": names, **columns}, keys=["true class"], words=["true class"])]


def _class_table(result: ResultData) -> list[Block]:
    """Each class's own figures. Two classes need none, since they only exchange theirs."""
    classes = result.details["classes"]
    shown = [n for n in ("sensitivity", "specificity", "auc") if n in classes]
    shown = [name for name in shown if classes[name].notna().any()]
    if len(classes) == 2 or not shown:
        return []
    columns = {name: list(map(cell_text, classes[name])) for name in ("class", "rows")}
    for name in shown:
        ends = zip(classes[name], classes[f"{name}_lower"], classes[f"{name}_upper"], strict=True)
        columns[name] = [f"{cell_text(v, 2)} ({_interval(low, high)})" for v, low, high in ends]
    return [
        Paragraph("Each class against the rest, with 95% intervals:", "caption"),
        TextTable(columns, keys=["class"], words=["class"]),
    ]


def _short(name: str) -> str:
    """The name, or its two ends: long names often differ only at one of them."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:12]}...{name[15 - _LONGEST_NAME :]}"


def _roc(result: ResultData) -> Panel:
    aucs, values = result.details["classes"].set_index("class")["auc"], _values(result)
    layers: list[Layer] = [
        Line(
            1 - curve["specificity"],
            curve["sensitivity"],
            label=f"{_short(cell_text(name))}, AUC {cell_text(aucs[str(name)], 2)}",
            colour=COLOURS[place % len(COLOURS)],
            dash=place % len(DASHES),
        )
        for place, (name, curve) in enumerate(result.details["roc"].groupby("class", sort=False))
    ]
    if "sensitivity" in values:
        point = [1 - values["specificity"]], [values["sensitivity"]]
        layers.append(Points(*point, label="the confusion table", colour="#000000"))
    layers.append(Line([0, 1], [0, 1], label="guessing", colour=GREY, dash=3, width=1))
    across, up, limits = "1 - specificity", "sensitivity", (-0.02, 1.02)
    if len(aucs) == 2:
        positive = result.details["roc"]["class"].iloc[0]
        names = positive, aucs.index.drop(positive)[0]
        found, other = (_short(cell_text(name)) for name in names)
        across += f": share of {other} taken for {found}"
        up += f": share of {found} recognised"
    return Panel(Axis(across, limits=limits), Axis(up, limits=limits), tuple(layers))


def _confusion(result: ResultData) -> Panel:
    names, counts = _counts(result)
    places, short = range(len(names)), tuple(map(_short, names))
    shares = counts / counts.sum(axis=1, keepdims=True)
    texts = [[f"{count:,}" for count in line] for line in counts]
    cells = Map(places, places, shares, label="share of the true class", limits=(0, 1), texts=texts)
    return Panel(Axis("predicted class", names=short), Axis("true class", names=short), (cells,))


def _learning_curve(result: ResultData) -> Panel:
    curve, majority = result.details["learning_curve"], _values(result)["majority-error"]
    rows, trained = curve["examples"], curve["train_error"]
    layers = (
        Line(rows, curve["cv_error"], label="new rows (cross-validated)"),
        Points(rows, curve["cv_error"], curve["cv_error_se"]),
        Line(rows, trained, label="training rows", colour=COLOURS[1], dash=1, marker="square"),
        Guide("y", majority, label="always guessing the largest class"),
    )
    top = 1.35 * max(majority, (curve["cv_error"] + curve["cv_error_se"]).max())  # legend's room
    return Panel(
        Axis("training rows", limits=(0, None), is_whole=True),
        Axis("share of rows misclassified", limits=(-0.02 * top, top)),
        layers,
    )


def _permutations(result: ResultData) -> Panel:
    """The histogram of the statistic on which the verdict rests."""
    column, real, p = result.details["test"].iloc[0][["statistic", "value", "p"]]
    axis = _STATISTICS.get(column, column.replace("_", " "))
    statistics = result.details["permutations"][column].to_numpy()
    # They are ratios of small counts, so narrow bars would be empty by turns.
    bars = int(np.clip(np.sqrt(len(np.unique(statistics.round(12)))), 5, _MOST_BARS))
    counts, edges = np.histogram(statistics, bars)
    layers = (
        Histogram(edges, counts, label=f"{len(statistics):,} shuffles", colour="#BFBFBF"),
        Guide("x", real, label=f"real labels, p = {p:.3g}", colour=COLOURS[1], dash=0, width=2),
    )
    return Panel(
        Axis(axis), Axis("shuffles", limits=(0, 1.3 * counts.max()), is_whole=True), layers
    )


# What `y` may be, each named after the detail that it shows.
FIGURES = {
    "roc": View(
        _roc,
        "Sensitivity against one minus specificity",
        "The ROC curve, from each row's score by a fit that never saw it. A cross-validated AUC is "
        "taken within folds and over all repeats, so it may differ a little from the area under "
        "this curve.",
    ),
    "confusion": View(
        _confusion,
        "A table of the rows by their true and their predicted class",
        "The confusion table. The shade is the share of the true class.",
    ),
    "permutations": View(
        _permutations,
        "A histogram of the test's statistic on shuffled labels, and a line at the real labels'",
        "The permutation test. The real labels mean something if they do better than nearly all "
        "shuffles.",
    ),
    "learning_curve": View(
        _learning_curve,
        "Training and cross-validated error against the number of training rows",
        "The measured learning curve, at the classifier's own threshold. Bars show one standard "
        "error over the folds, a rough guide. It forecasts nothing about larger tables.",
    ),
}
