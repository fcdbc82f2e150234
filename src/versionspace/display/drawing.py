"""Drawing a described figure with Matplotlib."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle

from versionspace.display import figure as described
from versionspace.display.figure import (
    COLOURS,
    Figure,
    Guide,
    Histogram,
    Layer,
    Line,
    Map,
    Panel,
    Points,
    Shade,
)
from versionspace.display.names import ALPHA, BETA
from versionspace.text import printable

DASHES = tuple((0, dash) if dash else "solid" for dash in described.DASHES)

OWN = "versionspace"  # the id of a canvas that is ours to lay out
_MARKERS = dict(zip((*described.MARKERS, "x", "plus"), "os^Dv*x+", strict=True))
_SHADES = LinearSegmentedColormap.from_list(OWN, described.SHADES).with_extremes(bad="0.8")
_CORNER: dict[str, Any] = {"ha": "right", "va": "top", "color": "0.35", "fontsize": "small"}
_MOST_INSIDE = 4  # entries of a legend


@dataclass
class History:
    """What earlier plots drew on one Axes: each panel under its title, and the limits last set."""

    panels: list[tuple[str, Panel]] = field(default_factory=list)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)


def history_of(ax: Axes) -> History:
    """The Axes' history, which is kept on it so that it lives just as long."""
    if not (ax.has_data() and OWN in vars(ax)):
        vars(ax)[OWN] = History()
    history: History = vars(ax)[OWN]
    return history


def own_axes(canvas: Any) -> list[Axes]:
    """The panels' Axes, if we laid out the canvas."""
    is_own = canvas.get_gid() == OWN
    return [each for each in canvas.axes if is_own and each.get_label() != "<colorbar>"]


def plain_label(text: str) -> str:
    """Text that is neither typeset as a formula nor hidden from the legend."""
    label = printable(text).replace("$", r"\$")
    label = label.replace(ALPHA, r"$\alpha$").replace(BETA, r"$\beta$")
    return f" {label}" if label.startswith("_") else label


def picture(figure: Figure, format: str) -> bytes:
    """The figure as a file of that format: png, pdf or svg. The same figure gives the same SVG."""
    canvas: Any = draw_on_new_axes(figure).figure
    metadata = {"Date": None} if format == "svg" else None
    with rc_context({"svg.hashsalt": OWN}):
        canvas.savefig(file := io.BytesIO(), format=format, dpi=200, metadata=metadata)
    return file.getvalue()


def draw_on_new_axes(figure: Figure, canvas: Any = None) -> Axes:
    """Draw each panel on new Axes, and return the last. With no ``canvas``, none needs closing."""
    canvas, count = canvas or Canvas(), len(figure.panels)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    canvas.set(gid=OWN, layout_engine="constrained")
    canvas.set_size_inches(6.4 if count == 1 else 4.9 * columns, 4.4 * rows)
    frames: list[Axes] = [canvas.add_subplot(rows, columns, k + 1) for k in range(count)]
    for ax, panel in zip(frames, figure.panels, strict=True):
        ax.tick_params(which="both", direction="in", top=True, right=True)
        draw_panel(panel, figure.title, ax)
        used = {layer.colour for layer in panel.layers}  # last, so that an overlay looks different
        ax.set_prop_cycle(color=sorted(COLOURS, key=lambda colour: colour in used))
        title = ": ".join(filter(None, [figure.title if count == 1 else "", panel.title]))
        ax.set_title(plain_label(title), fontsize="medium", wrap=count == 1)
        ax.set(xlabel=plain_label(panel.x.label), ylabel=plain_label(panel.y.label))
        for which in "xy":
            set_scale(ax, which, panel)
            set_limits(ax, which)
    if count > 1:
        canvas.suptitle(plain_label(figure.title), fontsize="medium")
    add_legends(frames)
    return frames[-1]


def draw_panel(panel: Panel, title: str, ax: Axes) -> None:
    """Draw the layers, and name each in the legend unless that has its label already."""
    earlier = history_of(ax).panels
    for layer in panel.layers:
        if isinstance(layer, Shade) and any(layer in old.layers for _, old in earlier):
            continue
        artist, label = _draw_layer(layer, ax, panel), plain_label(layer.legend)
        is_named = layer.label and layer.in_legend and not isinstance(layer, Map | Shade)
        if is_named and label not in ax.get_legend_handles_labels()[1]:
            artist.set_label(label)
    if panel.message:
        ax.text(0.5, 0.5, plain_label(panel.message), ha="center", transform=ax.transAxes)
    earlier.append((panel.under(title), panel))


def set_scale(ax: Axes, which: str, panel: Panel) -> None:
    """Set the scale. A short logarithmic axis is numbered at 1, 2 and 5, and not in powers."""
    axis, own_axis = getattr(panel, which), getattr(ax, f"{which}axis")
    if axis.names:
        return
    getattr(ax, f"set_{which}scale")(axis.scale)
    if axis.scale == "linear" and axis.is_whole:
        own_axis.set_major_locator(ticker.MaxNLocator("auto", integer=True))
    elif axis.scale == "log":
        low, high = own_axis.get_view_interval()
        if high / low < 300:
            own_axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        if low > 1e-4 and high < 1e5:
            own_axis.set_major_formatter("{x:g}")
            own_axis.set_minor_formatter(ticker.NullFormatter())


def set_limits(ax: Axes, which: str) -> None:
    """Set the limits that the panels ask for, wide enough for all. A user's own are kept."""
    history, current = history_of(ax), getattr(ax, f"get_{which}lim")
    panels = [panel for _, panel in history.panels]
    is_ours = getattr(ax, f"get_autoscale{which}_on")() or history.limits.get(which) == current()
    if not is_ours or all(getattr(panel, which).limits == (None, None) for panel in panels):
        return
    floor = 0 if getattr(ax, f"get_{which}scale")() == "log" else -math.inf
    ax.autoscale(axis=which)  # type: ignore[arg-type]
    ends = list(current())
    for side, outermost in enumerate((min, max)):
        asked = [getattr(panel, which).limits[side] for panel in panels]
        if fixed := [limit for limit in asked if limit is not None and limit > floor]:
            loose = [panel for panel, limit in zip(panels, asked, strict=True) if limit is None]
            data = [v for panel in loose for each in panel.layers for v in getattr(each, which, ())]
            ends[side] = outermost(fixed + [v for v in data if floor < v < math.inf])
    getattr(ax, f"set_{which}lim")(*ends)
    history.limits[which] = current()


def _draw_layer(layer: Layer, ax: Any, panel: Panel) -> Any:
    """The artist that stands for the layer in a legend."""
    colour = layer.colour
    match layer:
        case Line():
            return _draw_line(layer, ax)
        case Points():
            look: dict[str, Any] = {
                "color": colour,
                "marker": _MARKERS[layer.marker],
                "markersize": {"x": 9, "star": 10, "plus": 7}.get(layer.marker, 4.5),
                "markerfacecolor": colour if layer.is_filled else "white",
                "linestyle": "none",
                "zorder": 3,
            }
            if panel.y.names:  # as categories, which keep their places in an overlay
                ax.grid(axis="y", color="0.9")
                ax.yaxis.set_inverted(True)
                names = [plain_label(panel.y.names[round(place)]) for place in layer.y]
                return ax.plot(layer.x, names, **look)[0]
            if not layer.errors:
                return ax.plot(layer.x, layer.y, **look)[0]
            return ax.errorbar(layer.x, layer.y, layer.errors, elinewidth=1, capsize=2, **look)
        case Histogram():
            edges = np.array(layer.edges)
            return ax.bar(edges[:-1], layer.counts, np.diff(edges), align="edge", color=colour)
        case Guide():
            rule = ax.axvline if layer.axis == "x" else ax.axhline
            return rule(layer.at, color=colour, ls=DASHES[layer.dash % len(DASHES)], lw=layer.width)
        case Shade():
            ax.text(0.98, 0.975, plain_label(layer.label), transform=ax.transAxes, **_CORNER)
            area = Rectangle((0, layer.above), 1, 1e3, transform=ax.get_yaxis_transform())
            area.set(color="0.93", linewidth=0, zorder=0)
            return ax.add_artist(area)
        case Map():
            return _draw_map(layer, ax, panel)


def _draw_line(line: Line, ax: Axes) -> Any:
    x, y = line.path()
    look: dict[str, Any] = {"color": line.colour, "alpha": 0.4 if line.is_faint else None}
    for at, before, after in line.jumps:
        ax.plot([at, at], [before, after], linewidth=0.7, linestyle=":", **look)
    shown = np.concatenate([[False], np.isfinite(y), [False]])
    alone = np.flatnonzero(shown[1:-1] & ~shown[:-2] & ~shown[2:]).tolist()
    if line.marker:
        look |= {"marker": _MARKERS[line.marker], "markersize": 4.5}
    elif alone:  # a line would not show these
        look |= {"marker": "o", "markersize": 3.5, "markevery": alone}
    look |= {"linewidth": line.width, "linestyle": DASHES[line.dash % len(DASHES)]}
    look["drawstyle"] = "steps-post" if line.steps else "default"
    return ax.plot(x, y, gid="curve" if x and not line.is_faint else None, **look)[0]


def _draw_map(cells: Map, ax: Axes, panel: Panel) -> Any:
    values = np.ma.masked_invalid(np.array(cells.values))
    edges = (
        described.cell_edges(cells.x, panel.x.scale),
        described.cell_edges(cells.y, panel.y.scale),
    )
    low, high = cells.limits or (None, None)
    mesh = ax.pcolormesh(
        *edges, values, cmap=_SHADES, norm=cells.scale, vmin=low, vmax=high, rasterized=True
    )
    for own_axis, axis in ((ax.xaxis, panel.x), (ax.yaxis, panel.y)):
        if axis.names:
            own_axis.set_ticks(range(len(axis.names)), list(map(plain_label, axis.names)))
    ax.yaxis.set_inverted(bool(panel.y.names))
    for y, row in zip(cells.y, cells.texts, strict=False):
        for x, text in zip(cells.x, row, strict=True):
            ax.text(x, y, plain_label(text), ha="center", va="center")
    if not cells.texts:
        ax.figure.colorbar(mesh, ax=ax, label=plain_label(cells.label))
    return mesh


def add_legends(frames: Sequence[Axes]) -> None:
    """Add Matplotlib's legend to each. Long ones go outside our own axes, and the canvas grows."""
    canvas: Any = frames[0].figure
    counts = [len(ax.get_legend_handles_labels()[1]) for ax in own_axes(canvas)]
    is_outside = max(counts, default=0) > _MOST_INSIDE
    for ax in frames:
        labels = ax.get_legend_handles_labels()[1]
        place: dict[str, Any] = {"loc": "best", "frameon": False}
        if any(panel.map for _, panel in history_of(ax).panels):
            place |= {"frameon": True, "edgecolor": "none"}
        elif is_outside and len(canvas.axes) == 1:
            columns = 1 + len(labels) // 25
            canvas.set_figwidth(6 + columns * (0.8 + 0.062 * max(map(len, labels))))
            place |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": columns}
        elif is_outside:
            canvas.set_figheight(max(canvas.get_figheight(), 4.4 + 0.19 * len(labels)))
            place |= {"loc": "upper left", "bbox_to_anchor": (0, -0.14)}
        if labels:
            ax.legend(fontsize="small", handlelength=2.4, **place)
