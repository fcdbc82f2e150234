"""The description of a figure: frozen data, which Matplotlib, pgfplots or a browser can draw.

Every text is plain Unicode and may be a user's own, so each renderer escapes it. Any sequence of
numbers may be given, and is kept as a tuple of floats; NaN is a missing value.
"""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

Scale = Literal["linear", "log"]
Values = Iterable[float]

# Okabe and Ito's palette without its yellow, then Paul Tol's muted colours: both are safe for
# colour-blind readers.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9"),
    *("#882255", "#332288", "#999933", "#44AA99", "#CC6677", "#AA4499", "#117733"),
)
GREY = "#666666"
# From a map's least value to its largest: light enough throughout for black lines to show.
SHADES = ("#FFFFF0", "#DDF1C8", "#9FD8C0", "#5DBBCB", "#3A8FC4", "#3F63B0")
# Lengths of ink and of space by turns, in line widths. The first is solid.
DASHES: tuple[tuple[float, ...], ...] = (
    (),
    (5, 2),
    (6, 1.5, 1, 1.5),
    (1, 1.3),
    (11, 2),
    (5, 1.3, 1, 1.3, 1, 1.3),
    (2.5, 1.3),
    (9, 1.5, 3, 1.5),
)
Marker = Literal["circle", "square", "triangle-up", "diamond", "triangle-down", "star", "x", "plus"]
MARKERS: tuple[Marker, ...] = get_args(Marker)[:-2]  # the last two mark a status


def floats(values: Any) -> tuple[float, ...]:
    if isinstance(values, pd.Series):
        return tuple(values.to_numpy(float, na_value=np.nan).tolist())
    return tuple(math.nan if pd.isna(value) else float(value) for value in values)


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Scale = "linear"
    limits: tuple[float | None, float | None] = (None, None)  # None follows the data
    names: tuple[str, ...] = ()  # of categories, at 0, 1, 2, ...: left to right, or top down
    is_whole: bool = False  # so that no tick falls between two counts
    column: str = ""  # of the result's table, if it shows one


@dataclass(frozen=True)
class _Layer:
    _: KW_ONLY
    label: str = ""
    colour: str = COLOURS[0]
    caveat: str = ""  # how far to trust it, such as "1RSB, unstable"
    in_legend: bool = True  # or else the label is only for hovering
    series: str = ""  # whose colour it has: a student shares it with its points and its bounds

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.type is Values:
                object.__setattr__(self, each.name, floats(getattr(self, each.name)))

    @property
    def legend(self) -> str:
        return f"{self.label} ({self.caveat})" if self.caveat else self.label


class LineBreak(NamedTuple):
    at: float
    before: float
    after: float


@dataclass(frozen=True)
class Line(_Layer):
    """Through the points in the order given. With ``jumps``, x must rise: draw its `path`."""

    x: Values
    y: Values
    _: KW_ONLY
    dash: int = 0  # of DASHES
    width: float = 1.7  # in points
    marker: Marker | None = None
    steps: bool = False  # each y holds up to the next x
    jumps: tuple[LineBreak, ...] = ()
    is_faint: bool = False

    def path(self) -> tuple[list[float], list[float]]:
        """The points, with NaN where the line breaks. A dotted stroke should bridge each jump."""
        points = list(zip(self.x, self.y, strict=True))
        for at, before, after in self.jumps:
            left = [point for point in points if point[0] < at]
            right = [point for point in points if point[0] > at]
            points = [*left, (at, before), (at, math.nan), (at, after), *right]
        return [x for x, _ in points], [y if math.isfinite(y) else math.nan for _, y in points]


@dataclass(frozen=True)
class Points(_Layer):
    """With no x and y, it is only an entry of the legend, which explains a marker."""

    x: Values
    y: Values
    errors: Values = ()  # half the length of each bar
    _: KW_ONLY
    marker: Marker = "circle"
    is_filled: bool = False


@dataclass(frozen=True)
class Histogram(_Layer):
    edges: Values  # one more than the counts
    counts: Values


@dataclass(frozen=True)
class Guide(_Layer):
    """A line across the whole panel, where that coordinate is ``at``."""

    axis: Literal["x", "y"]
    at: float
    _: KW_ONLY
    colour: str = GREY
    dash: int = 3
    width: float = 1.0


@dataclass(frozen=True)
class Shade(_Layer):
    """All of the panel above y = ``above``, with the label written in it."""

    above: float


@dataclass(frozen=True)
class Map(_Layer):
    """A colour for each cell: ``values[i][j]`` is centred on y[i] and x[j], which both rise.

    The label names the colour bar. A map with ``texts`` has them in its cells, and no bar.
    """

    x: Values
    y: Values
    values: Iterable[Values]
    _: KW_ONLY
    scale: Scale = "linear"
    limits: tuple[float, float] | None = None
    texts: Iterable[Iterable[str]] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "values", tuple(map(floats, self.values)))
        object.__setattr__(self, "texts", tuple(map(tuple, self.texts)))


Layer = Line | Points | Histogram | Guide | Shade | Map


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    layers: tuple[Layer, ...] = ()  # in the order of the legend
    title: str = ""
    message: str = ""  # written across a panel that has nothing to show

    @property
    def map(self) -> Map | None:
        return next((layer for layer in self.layers if isinstance(layer, Map)), None)

    def under(self, title: str) -> str:
        """What it shows, as part of a figure with that title."""
        return ", ".join(filter(None, [title, self.title]))


@dataclass(frozen=True)
class Figure:
    panels: tuple[Panel, ...]  # side by side; if there is room for one, the last matters most
    title: str = ""  # the problem, which tells this result from another on the same axes


def scale_for(values: Any, ratio: float = 30) -> Scale:
    """Logarithmic if the values are all positive, and span enough for that to help."""
    finite = [value for value in floats(values) if math.isfinite(value)]
    return "log" if finite and 0 < ratio * min(finite) < max(finite) else "linear"


def scale_of_grid(values: Any) -> Scale:
    """The scale on which a user's own list of numbers is the more evenly spread."""
    grid = np.unique([value for value in floats(values) if math.isfinite(value)])
    if len(grid) < 3 or scale_for(grid, 8) == "linear":
        return "linear"
    unevenness = [np.diff(each).max() / np.ptp(each) for each in (grid, np.log(grid))]
    return "log" if unevenness[1] < unevenness[0] else "linear"


def cell_edges(centres: Values, scale: Scale) -> list[float]:
    """The borders of a map's cells: halfway between the centres, on the axis's scale."""
    places = np.log(floats(centres)) if scale == "log" else np.array(floats(centres))
    if len(places) == 1:
        edges = places + np.array([-0.5, 0.5])
    else:
        middles = (places[1:] + places[:-1]) / 2
        edges = np.concatenate(
            [2 * places[:1] - middles[0], middles, 2 * places[-1:] - middles[-1]]
        )
    return list(floats(np.exp(edges) if scale == "log" else edges))
