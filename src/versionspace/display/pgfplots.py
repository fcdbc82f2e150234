"""A described figure as pgfplots code, with its numbers inline. Writing it needs no LaTeX."""

import math
import warnings
from collections.abc import Iterable, Iterator

from versionspace.display.figure import (
    DASHES,
    SHADES,
    Axis,
    Figure,
    Guide,
    Histogram,
    Layer,
    Line,
    Map,
    Panel,
    Points,
    Shade,
    cell_edges,
    floats,
)
from versionspace.display.latex import escape, with_engine_note
from versionspace.errors import VersionspaceWarning
from versionspace.text import printable

_MARKS = {
    "circle": "*",
    "square": "square*",
    "triangle-up": "triangle*",
    "diamond": "diamond*",
    "triangle-down": "pentagon*",
    "star": "star",
    "x": "x",
    "plus": "+",
}
_LARGEST = 1e30  # TeX's arithmetic overflows on what lies far outside the axes
_MOST_CELLS = 1700  # of all maps together; more exhaust pdfLaTeX's memory
_MOST_PANELS = 4  # one below the other on a page


def to_pgfplots(figure: Figure) -> str:
    """One ``tikzpicture`` no wider than the line, with the panels one below the other."""
    colours = {layer.colour for panel in figure.panels for layer in panel.layers} | {*SHADES}
    lines = [
        f"% {printable(figure.title)}",
        r"% Needs \usepackage{pgfplots} and \pgfplotsset{compat=1.16}.",
        *(f"% {words}" for words in _warnings(figure)),
        r"\noindent\begin{tikzpicture}",
        *(rf"\definecolor{{{_colour(c)}}}{{HTML}}{{{c[1:].upper()}}}" for c in sorted(colours)),
    ]
    for index, panel in enumerate(figure.panels):
        lines += _panel(panel, index, len(figure.panels))
    return with_engine_note("\n".join([*lines, r"\end{tikzpicture}%", ""]))


def _warnings(figure: Figure) -> Iterator[str]:
    """Warn of what LaTeX cannot hold, and yield the same words for a comment."""
    maps = [panel.map for panel in figure.panels if panel.map]
    cells = sum(len(floats(each.x)) * len(floats(each.y)) for each in maps)
    found = []
    if cells > _MOST_CELLS:
        found.append(
            f"This map has {cells:,} cells, and pdfLaTeX runs out of memory above about "
            f"{_MOST_CELLS:,}. Typeset it with LuaLaTeX, or plot to a .pdf file."
        )
    if len(figure.panels) > _MOST_PANELS:
        found.append(f"{len(figure.panels)} panels do not fit on a page. Ask for fewer students.")
    for words in found:
        warnings.warn(words, VersionspaceWarning, stacklevel=2)
        yield words


def _colour(colour: str) -> str:
    return f"vs{colour[1:].upper()}"


def _panel(panel: Panel, index: int, count: int) -> Iterator[str]:
    cells = panel.map
    is_beside = cells is None and any(layer.label and layer.in_legend for layer in panel.layers)
    # Room is left for the legend or the colour bar, and for the names of categories.
    width = 0.47 if is_beside or panel.y.names else 0.62
    options = [f"name=panel{index}", "axis on top", "unbounded coords=jump", "clip mode=individual"]
    height = min(0.25, 0.92 / min(count, _MOST_PANELS) - 0.11)
    options.append(rf"scale only axis, width={width}\linewidth, height={height:.2f}\textheight")
    if index:
        options.append(f"at={{(panel{index - 1}.below south west)}}, anchor=above north west")
    options += [*_axis("x", panel.x), *_axis("y", panel.y), f"title={{{escape(panel.title)}}}"]
    options += [
        r"label style={font=\footnotesize}, tick label style={font=\footnotesize}",
        rf"title style={{font=\footnotesize, align=center, text width={width}\linewidth}}",
        r"legend cell align=left, legend style={font=\scriptsize, draw=none}",
        r"legend style={at={(1.01,1)}, anchor=north west, cells={align=flush left}, "
        r"nodes={text width=0.27\linewidth, text depth=}}"
        if is_beside
        else "legend pos=north east",
    ]
    if cells:
        ramp = " ".join(f"color=({_colour(shade)})" for shade in SHADES)
        label = escape(cells.label)
        label = rf"$\log_{{10}}$ of {label}" if cells.scale == "log" else label
        options += [f"colormap={{shades}}{{{ramp}}}", "enlargelimits=false"]
        options += [] if cells.texts else [f"colorbar, colorbar style={{ylabel={{{label}}}}}"]
    yield r"\begin{axis}["
    yield from (f"  {option}," for option in options)
    yield "]"
    for layer in sorted(panel.layers, key=lambda layer: not isinstance(layer, Shade)):
        yield from _layer(layer, panel)
    if panel.message:
        yield rf"\node at (rel axis cs:0.5,0.5) {{{escape(panel.message)}}};"
    yield r"\end{axis}"


def _axis(which: str, axis: Axis) -> Iterator[str]:
    yield f"{which}label={{{escape(axis.label)}}}"
    if axis.scale == "log":
        yield f"{which}mode=log"
    for end, limit in zip(("min", "max"), axis.limits, strict=True):
        if limit is not None:
            yield f"{which}{end}={limit:.10g}"
    if axis.names:
        yield f"{which}tick={{{','.join(map(str, range(len(axis.names))))}}}"
        yield f"{which}ticklabels={{{','.join(f'{{{escape(name)}}}' for name in axis.names)}}}"
        if which == "y":
            yield "y dir=reverse"


def _layer(layer: Layer, panel: Panel) -> Iterator[str]:
    colour = f"color={_colour(layer.colour)}"
    match layer:
        case Line():
            style = f"{colour}, {_stroke(layer.dash, layer.width)}"
            style += ", opacity=0.4" if layer.is_faint else ""
            x, y = layer.path()
            is_alone = sum(map(math.isfinite, y)) == 1
            style += f", {_mark(layer.marker or 'circle')}" if layer.marker or is_alone else ""
            yield from _plot(f"{style}, const plot" if layer.steps else style, panel, x, y)
            for at, before, after in layer.jumps:
                if math.isfinite(before + after):
                    yield from _plot(f"{colour}, dotted", panel, [at, at], [before, after])
        case Points():
            fill = _colour(layer.colour) if layer.is_filled else "white"
            style = f"{colour}, only marks, {_mark(layer.marker, fill)}"
            bars = ", error bars/y dir=both, error bars/y explicit" if layer.errors else ""
            yield from _plot(style + bars, panel, layer.x, layer.y, layer.errors)
        case Histogram():
            style = f"ybar interval, fill={_colour(layer.colour)}, draw=none, area legend"
            yield from _plot(style, panel, layer.edges, [*layer.counts, 0])
        case Guide():
            style = f"{colour}, {_stroke(layer.dash, layer.width)}"
            ends = (_edge_point(layer.axis, layer.at, end) for end in (0, 1))
            yield rf"\draw[{style}] {' -- '.join(ends)};"
            yield from _guide_anchor(layer, panel)
        case Shade():
            corner = "(rel axis cs:1,1)"
            yield rf"\fill[black!7] {_edge_point('y', layer.above, 0)} rectangle {corner};"
            words = escape(layer.label)
            yield rf"\node[anchor=north east, gray, font=\footnotesize] at {corner} {{{words}}};"
            return
        case Map():
            yield from _map(layer, panel)
            return
    if layer.label and layer.in_legend:
        yield rf"\addlegendimage{{{style}}}\addlegendentry{{{escape(layer.legend)}}}"


def _guide_anchor(guide: Guide, panel: Panel) -> Iterator[str]:
    """An unseen point on the guide, since only what is plotted widens the axes."""
    other = "y" if guide.axis == "x" else "x"
    known = (
        value
        for layer in panel.layers
        for value in getattr(layer, other, getattr(layer, "counts", ()))
        if math.isfinite(value)
    )
    point = {guide.axis: [guide.at], other: [next(known, 1.0)]}
    yield from _plot("draw=none", panel, point["x"], point["y"])


def _edge_point(axis: str, at: float, end: int) -> str:
    """The point on the panel's edge where that coordinate is ``at``."""
    if axis == "x":
        return f"({{axis cs:{at:.10g},1}} |- {{rel axis cs:0,{end}}})"
    return f"({{axis cs:1,{at:.10g}}} -| {{rel axis cs:{end},0}})"


def _stroke(dash: int, width: float) -> str:
    lengths = enumerate(DASHES[dash % len(DASHES)])
    pattern = " ".join(f"{('on', 'off')[i % 2]} {0.7 * width * each:.2f}pt" for i, each in lengths)
    return f"line width={0.7 * width:.2f}pt" + (f", dash pattern={pattern}" if pattern else "")


def _mark(marker: str, fill: str = ".") -> str:
    return f"mark={_MARKS[marker]}, mark size=1.8pt, mark options={{solid, fill={fill}}}"


def _plot(
    style: str, panel: Panel, x: Iterable[float], y: Iterable[float], errors: Iterable[float] = ()
) -> Iterator[str]:
    points = [(_number(a, panel.x), _number(b, panel.y)) for a, b in zip(x, y, strict=True)]
    if all("nan" in point for point in points):
        return
    bars = [f" +- (0,{error:.6g})" if math.isfinite(error) else "" for error in errors]
    yield rf"\addplot[forget plot, {style}] coordinates {{"
    for (a, b), bar in zip(points, bars or [""] * len(points), strict=True):
        yield f"  ({a},{b}){bar}"
    yield "};"


def _number(value: float, axis: Axis) -> str:
    """A coordinate; "nan" if it lies so far outside the axis that TeX would overflow."""
    farthest = math.inf
    if (high := axis.limits[1]) is not None:
        farthest = high * 1e3 if axis.scale == "log" else 30 * abs(high) + 1
    if value > farthest or not abs(value) < _LARGEST or (axis.scale == "log" and value <= 0):
        return "nan"
    return f"{value:.10g}"


def _map(cells: Map, panel: Panel) -> Iterator[str]:
    """A patch for each cell, since their sizes may differ and some may have no value."""
    xs, ys = cell_edges(cells.x, panel.x.scale), cell_edges(cells.y, panel.y.scale)
    style = "patch, patch type=rectangle, shader=flat, point meta=explicit"
    yield rf"\addplot[forget plot, {style}] coordinates {{"
    for i, row in enumerate(cells.values):
        for j, value in enumerate(row):
            if math.isfinite(value):
                meta = math.log10(value) if cells.scale == "log" else value
                corners = ((j, i), (j + 1, i), (j + 1, i + 1), (j, i + 1))
                yield "  " + " ".join(f"({xs[a]:.6g},{ys[b]:.6g}) [{meta:.6g}]" for a, b in corners)
    yield "};"
    for y, texts in zip(cells.y, cells.texts, strict=False):
        for x, text in zip(cells.x, texts, strict=True):
            yield rf"\node at (axis cs:{x:g},{y:g}) {{{escape(text)}}};"
