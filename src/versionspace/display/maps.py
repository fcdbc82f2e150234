"""Rows of any verb with a machine as a map over two numbers. They are as `curves` takes them."""

import itertools
import math

import numpy as np
import pandas as pd

from versionspace.display.curves import status_marks
from versionspace.display.figure import COLOURS, Axis, Layer, Line, Map, floats, scale_for
from versionspace.display.text import groups
from versionspace.result_data import ResultData

_BOUNDARY_COLOURS = (COLOURS[4], COLOURS[1], COLOURS[7])  # dark enough to show on a map


def map_layers(result: ResultData, rows: pd.DataFrame, x: Axis, y: Axis, label: str) -> list[Layer]:
    """One name's values over two numbers, under the lines where the problem changes phase."""
    cells = rows.drop_duplicates([x.column, y.column])
    grid = cells.pivot(index=y.column, columns=x.column, values="value")
    grid = grid.reindex(
        index=sorted(result.table[y.column].unique()),
        columns=sorted(result.table[x.column].unique()),
    )
    values = grid.to_numpy(float, na_value=np.nan)
    scale = scale_for(values.ravel(), 100)
    layers: list[Layer] = [Map(floats(grid.columns), grid.index, values, label=label, scale=scale)]
    found = result.details.get("boundaries", pd.DataFrame({"name": []}))
    for index, (name, line) in enumerate(found.groupby("name", sort=False)):
        if "alpha" in (x.column, y.column):
            line = line.sort_values(y.column if x.column == "alpha" else x.column)
            points = list(zip(line[x.column], line[y.column], strict=True))
        else:
            points = _crossings(line, x, y, rows["alpha"].iloc[0])
        if any(_is_within(x, at) and _is_within(y, height) for at, height in points):
            colour = _BOUNDARY_COLOURS[index % len(_BOUNDARY_COLOURS)]
            xs, ys = zip(*points, strict=True)
            layers.append(Line(xs, ys, label=str(name), colour=colour, dash=index))
    return [*layers, *status_marks(cells, cells[x.column], cells[y.column])]


def _is_within(axis: Axis, value: float) -> bool:
    low, high = axis.limits
    return (low is None or low <= value) and (high is None or value <= high)


def _crossings(line: pd.DataFrame, x: Axis, y: Axis, alpha: float) -> list[tuple[float, float]]:
    """Where a boundary's own alpha passes that of the map, interpolated between the cells."""
    found = []
    for scanned, fixed in ((x, y), (y, x)):
        points = []
        ordered = line.sort_values([fixed.column, scanned.column])
        for (level,), cut in groups(ordered, [fixed.column]):
            # In 1/alpha, since a boundary may lie at infinity.
            excess = 1 / cut["alpha"] - 1 / (alpha or math.nan)
            pairs = zip(cut[scanned.column], excess, strict=True)
            for (a, before), (b, after) in itertools.pairwise(pairs):
                if before * after <= 0 and before != after:
                    share = before / (before - after)
                    at = a * (b / a) ** share if scanned.scale == "log" else a + share * (b - a)
                    points.append((at, level) if scanned is x else (level, at))
                    break
        found.append(points)
    return max(found, key=len)
