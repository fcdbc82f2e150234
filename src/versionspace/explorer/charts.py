"""A panel of a figure as Plotly's data."""

import html
import itertools
import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from versionspace.display import figure as layers
from versionspace.display.figure import DASHES, GREY, Axis, Guide, Layer, Line, Panel, Shade
from versionspace.text import printable

Json = dict[str, Any]

_PIXELS = 1.5  # to a point: a projector needs thicker lines than a page


def chart_of(panel: Panel) -> Json:
    marks = [layer for layer in panel.layers if isinstance(layer, Guide | Shade)]
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "showarrow": False}
    layout = {
        "xaxis": _axis(panel.x, 38),
        "yaxis": _axis(panel.y, 26) | ({"autorange": "reversed"} if panel.y.names else {}),
        "shapes": [_shape(layer) for layer in marks],
        "annotations": [corner | {"text": _text(m.label)} for m in marks if isinstance(m, Shade)],
    }
    return {
        "title": panel.message or panel.title,
        "description": f"Chart of {panel.y.label} against {panel.x.label}. See the table.",
        "rows": 0 if panel.x.names else len(panel.y.names),  # of a ranking, which needs few lines
        "data": [trace for layer in panel.layers for trace in _traces(layer)],
        "layout": layout,
    }


def _traces(layer: Layer) -> Iterator[Json]:
    common = {
        "name": _text(layer.legend),
        "showlegend": layer.in_legend and bool(layer.label),
        "hovertemplate": "%{x:.4g}: %{y:.6g}<extra>%{fullData.name}</extra>",
    }
    unlisted = common | {"showlegend": False, "hoverinfo": "skip", "hovertemplate": None}
    match layer:
        case Line():
            stroke = _stroke(layer) | {"shape": "hv" if layer.steps else "linear"}
            mode = "lines+markers" if layer.marker else "lines"
            look = {"mode": mode, "line": stroke, "marker": {"symbol": layer.marker}}
            yield common | _places(*layer.path()) | look | {"opacity": 0.4 if layer.is_faint else 1}
            dotted = {"mode": "lines", "line": {"color": layer.colour, "dash": "dot", "width": 1.5}}
            for at, before, after in layer.jumps:
                yield unlisted | _places([at, at], [before, after]) | dotted
        case layers.Points():
            symbol = layer.marker if layer.is_filled else f"{layer.marker}-open"
            size = 5 if layer.marker == "plus" else 9  # it may mark a whole curve
            symbol = {"plus": "cross-thin-open", "x": "x-thin-open"}.get(layer.marker, symbol)
            marker = {"symbol": symbol, "color": layer.colour, "size": size, "line": {"width": 1}}
            errors = {"array": _finite(layer.errors), "color": layer.colour, "width": 3}
            look = {"mode": "markers", "marker": marker, "error_y": errors}
            yield common | _places(layer.x or [math.nan], layer.y or [math.nan]) | look
        case layers.Histogram():
            edges = [*layer.edges]
            widths = [right - left for left, right in itertools.pairwise(edges)]
            bars = {"type": "bar", "width": widths, "offset": 0, "marker": {"color": layer.colour}}
            yield common | _places(edges[:-1], layer.counts) | bars
        case layers.Map():
            yield _places(layer.x, layer.y) | {
                "type": "heatmap",
                "z": [_finite(row) for row in layer.values],
                "text": [[_text(cell) for cell in row] for row in layer.texts] or None,
                "texttemplate": "%{text}" if layer.texts else None,
                "colorscale": [[0, "#ffffff"], [1, layer.colour]],
                "showscale": not layer.texts,
                **dict(zip(("zmin", "zmax"), layer.limits or (), strict=False)),
            }
        case Guide() if common["showlegend"]:
            yield common | {"x": [None], "y": [None], "mode": "lines", "line": _stroke(layer)}


def _shape(layer: Guide | Shade) -> Json:
    if isinstance(layer, Shade):
        box = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": layer.above, "y1": 1e6}
        return box | {"fillcolor": GREY, "opacity": 0.12, "line": {"width": 0}, "layer": "below"}
    along, across = layer.axis, "y" if layer.axis == "x" else "x"
    ends = {f"{along}0": layer.at, f"{along}1": layer.at, f"{across}0": 0, f"{across}1": 1}
    return {"type": "line", f"{across}ref": "paper", **ends, "line": _stroke(layer)}


def _axis(axis: Axis, width: int) -> Json:
    title = "<br>".join(map(_text, textwrap.wrap(axis.label, width)))
    described: Json = {"title": {"text": title, "font": {"size": 15}}, "type": axis.scale}
    if axis.names:
        ticks = {"tickvals": [*range(len(axis.names))], "ticktext": [*map(_text, axis.names)]}
        return described | ticks | {"tickfont": {"size": 12}}
    return described | {"limits": axis.limits}  # the page fills in an open end from the data


def _stroke(layer: Line | Guide) -> Json:
    width = layer.width * _PIXELS
    pattern = ",".join(f"{length * width:g}px" for length in DASHES[layer.dash % len(DASHES)])
    return {"color": layer.colour, "width": width, "dash": pattern or "solid"}


def _places(x: Iterable[float], y: Iterable[float]) -> Json:
    return {"x": _finite(x), "y": _finite(y)}


def _finite(values: Iterable[float]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values]


def _text(text: str) -> str:
    """Plotly reads a subset of HTML, and dollar signs as TeX."""
    return html.escape(printable(text), quote=False).replace("$", "&#36;")
