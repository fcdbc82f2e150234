"""The page, report and figures of `measure`."""

import math
from typing import Any

import pandas as pd

from versionspace.display.figure import (
    COLOURS,
    GREY,
    Axis,
    Figure,
    Guide,
    Layer,
    Line,
    Panel,
    Points,
    Shade,
)
from versionspace.display.page import Block, Page, TextTable
from versionspace.display.screen import (
    View,
    key_block,
    opening_blocks,
    result_page,
    table_report,
    thin_rows,
)
from versionspace.display.text import cell_text, limit_text, with_error
from versionspace.result_data import ResultData

_BOUND, _NOISE, _REAL, _TRAINING = "#000000", COLOURS[1], COLOURS[0], COLOURS[2]
_EXAMPLES = Axis("examples", "log", column="examples")
_MOST_ROWS = 10  # on the first screen
_HEADINGS = {
    "noise_error": "error on\ncoin tosses",
    "effective_dimension": "effective\ndimension",
    "train_error": "training\nerror",
    "test_error": "test\nerror",
    "gap": "gap",
}
_MORE_HEADINGS = {
    "share_fitted": "share\nfitted",
    "vc_bound_floor": "VC bound,\nat the least",
    "trials": "trials on\ncoin tosses",
    "real_trials": "on your\nlabels",
    "failed_trials": "failed",
}
_MEANINGS = {
    "effective-dimension": "weights of a perceptron that fits coin tosses as well",
    "growth-exponent": "how that grows with the examples: 0 if it has a limit, 1 in proportion",
    "capacity": "examples at which half of all labelings are fitted",
    "vc-dim-floor": "the least VC dimension that the fits prove, with 99.9% confidence",
    "holdout-bound": "upper bound on the true error of a fit to 70% of the table",
}


def page(result: ResultData, details: bool) -> Page:
    """The answer in words and the curve; with ``details`` also the summary, counts and notes."""
    summary = [_summary(result)] if details else []
    return result_page(result, [*summary, *_curve(result, details)], details)


def report(result: ResultData) -> Page:
    """The page with every figure."""
    tables = [_summary(result), *_curve(result, details=True)]
    blocks = table_report(result, opening_blocks(result), FIGURES.values(), tables)
    return Page(f"A learner measured on {result.parameters.get('file') or 'a table'}", blocks)


def figure(result: ResultData, y: str | None) -> Figure:
    """The figure that ``y`` names: by default the bound, the worst and the real gap."""
    return Figure((FIGURES[y or "gap"].panel(result),))


def _summary(result: ResultData) -> TextTable:
    rows = list(result.details["summary"].itertuples())
    columns = {
        "name": [str(row.name) for row in rows],
        "value": list(map(_value, rows)),
        "95% interval": [_interval(row.lower, row.upper) for row in rows],
        "meaning": [_MEANINGS[str(row.name)] for row in rows],
    }
    return TextTable(columns, words=["name"], sentences=["meaning"])


def _value(row: Any) -> str:
    """The value. One that is its own upper limit is a bound, and so is rounded up."""
    if pd.isna(row.value):
        return "none"
    return limit_text(row.value, "upper", 3) if row.value == row.upper else cell_text(row.value, 3)


def _interval(lower: object, upper: object) -> str:
    if pd.isna(lower) or pd.isna(upper):
        return ""
    low = limit_text(lower, "lower", 3)
    return f"above {low}" if upper == math.inf else f"{low} to {limit_text(upper, 'upper', 3)}"


def _curve(result: ResultData, details: bool) -> list[Block]:
    table = result.table if details else thin_rows(result.table, ["examples"], _MOST_ROWS)
    sizes = {"examples": [f"{size:,}" for size in table["examples"]]}
    figures = {
        heading: [with_error(mean, se, 1) for mean, se in table[[name, f"{name}_se"]].to_numpy()]
        for name, heading in _HEADINGS.items()
        if table[name].notna().any()
    }
    tables, key = [figures], ["In (), standard errors."]
    if details:
        tables.append({h: [cell_text(v, 3) for v in table[n]] for n, h in _MORE_HEADINGS.items()})
    elif not math.isnan(rows := _values(result)["capacity"]):
        key.insert(0, f"Its capacity, where it fits half of all labelings, is {rows:,.0f} rows.")
    shown = [TextTable(sizes | columns, keys=["examples"]) for columns in tables]
    return [*shown, *key_block(key, details)]


def _values(result: ResultData) -> "pd.Series[float]":
    return result.details["summary"].set_index("name")["value"]


def _points(result: ResultData, column: str, label: str, colour: str) -> list[Layer]:
    rows = result.table.dropna(subset=column)
    if rows.empty:
        return []
    sizes, values = rows["examples"], rows[column]
    return [
        Points(sizes, values, rows[f"{column}_se"], label=label, colour=colour, is_filled=True),
        Line(sizes, values, colour=colour, width=0.8, in_legend=False),
    ]


def _gaps(result: ResultData) -> Panel:
    table, theory = result.table, result.details["theory"]
    values = _values(result)
    floor = f"VC bound, at the least (dimension {values['vc-dim-floor']:,.0f})"
    layers: list[Layer] = [
        Line(theory["examples"], theory["vc_bound_floor"], label=floor, colour=_BOUND, dash=1),
        Points(
            table["examples"],
            0.5 - table["noise_error"],
            table["noise_error_se"],
            label="worst found: coin tosses",
            colour=_NOISE,
            marker="square",
        ),
    ]
    if theory["noise_gap"].notna().any():
        weights = cell_text(values["effective-dimension"], 3)
        label = f"replica theory: {weights} weights"
        layers.append(Line(theory["examples"], theory["noise_gap"], label=label, colour=_NOISE))
    layers += _points(result, "gap", "typical: your labels", _REAL)
    limits = min(0, table["gap"].min()) - 0.02, 1.6  # with room for the legend
    vacuous = Shade(1, label="vacuous")
    return Panel(
        _EXAMPLES, Axis("gap: test error minus training error", limits=limits), (*layers, vacuous)
    )


def _errors(result: ResultData) -> Panel:
    layers = (
        *_points(result, "test_error", "your labels, test", _REAL),
        *_points(result, "train_error", "your labels, training", _TRAINING),
        *_points(result, "noise_error", "coin tosses, training", _NOISE),
        Guide("y", 0.5, label="coin tosses, test"),
    )
    return Panel(_EXAMPLES, Axis("error", limits=(-0.02, 0.72)), layers)


def _dimensions(result: ResultData) -> Panel:
    sizes = result.table["examples"]
    value = _values(result)["effective-dimension"]
    layers = _points(result, "effective_dimension", "measured", _NOISE)
    if not math.isnan(value):
        layers.append(Guide("y", value, label="pooled over the largest sizes", colour=_NOISE))
    label = "half the examples: every labeling fitted"
    layers.append(Line(sizes, sizes / 2, label=label, colour=GREY, dash=1, width=1))
    return Panel(_EXAMPLES, Axis("effective dimension", "log"), tuple(layers))


# What `y` may be.
FIGURES = {
    "gap": View(
        _gaps,
        "Test error minus training error against the number of examples",
        "The VC bound is drawn at the least dimension that the fits prove. The true bound lies at "
        "or above it, so that line guarantees nothing. Bars show one standard error.",
    ),
    "error": View(
        _errors,
        "Training and test error against the number of examples",
        "The learning curve. On coin tosses the test error is one half.",
    ),
    "effective_dimension": View(
        _dimensions,
        "The effective dimension against the number of examples",
        "A learner of finite dimension levels off. There is no point where most coin tosses are "
        "fitted without a mistake.",
    ),
}
