"""A result's figure with a user's options: on Matplotlib's axes, or in a file."""

from __future__ import annotations

import itertools
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from versionspace.display.figure import (
    MARKERS,
    Axis,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    Scale,
    cell_edges,
)
from versionspace.display.kinds import figure_of
from versionspace.display.machine_plots import STAIRCASE
from versionspace.display.pgfplots import to_pgfplots
from versionspace.display.plot_options import PGFPLOTS, PlotOptions, plot_format
from versionspace.errors import InputError, VersionspaceWarning
from versionspace.files import PathLike, atomic_path, write_text
from versionspace.result_data import ResultData, check_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    result: ResultData,
    y: str | None = None,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    label: str | None = None,
    color: Any = None,
    xscale: Scale | None = None,
    yscale: Scale | None = None,
) -> Axes:
    """Draw a result and return one Axes. Matplotlib's settings are left alone.

    Parameters
    ----------
    result : Result
        What a verb or `load` returned.
    y : str, optional
        The column to draw, if not the usual one. For `compare` and swept `landmarks`, the names
        to keep, with commas. For `curve` and `profile`, also "order_parameter_function".
    ax : matplotlib.axes.Axes, optional
        Draw on these axes, over what they hold. Their scales, limits and labels are kept.
    x : str, optional
        The column along the axis. "dimension" draws against 1/N. A sweep over two numbers is a
        map without it, and a family of curves with it.
    label : str, optional
        The name in the legend; with several series, it goes before each of their names.
    color : optional
        One Matplotlib colour for all of this result's curves and points.
    xscale, yscale : "linear" or "log", optional
        By default an axis is logarithmic if the numbers asked for are spaced that way.

    Returns
    -------
    matplotlib.axes.Axes
        ``ax`` if given. Otherwise a comparison gets two panels, gaps and errors, and this is that
        of the errors; ``ax.figure.axes`` has both.

    Examples
    --------
    >>> machine = vs.SphericalPerceptron()
    >>> ax = vs.plot(vs.curve(machine, "gibbs"))
    >>> ax = vs.plot(vs.curve(machine, "hebb"), ax=ax, label="mine", color="black")
    >>> ax.get_legend_handles_labels()[1]
    ['typical student (Gibbs)', 'mine']
    """
    check_result(result)
    options = PlotOptions(y=y, x=x, label=label, color=color, xscale=xscale, yscale=yscale)
    from matplotlib.axes import Axes

    from versionspace.display.drawing import draw_on_new_axes
    from versionspace.display.overlay import draw_over, shared_column

    if ax is None:
        from matplotlib import pyplot

        return draw_on_new_axes(styled_figure(result, options), pyplot.figure())
    if not isinstance(ax, Axes):
        raise InputError(f"`ax` is a {type(ax).__name__}. Pass one Matplotlib Axes.")
    if x is None and y != STAIRCASE:
        options = replace(options, x=shared_column(result, ax))
    draw_over(styled_figure(result, options), ax, options)
    return ax


def styled_figure(result: ResultData, options: PlotOptions) -> Figure:
    """The result's figure, with the user's label, colour and scales."""
    figure = figure_of(result, options.y, options.x)
    named = {
        layer.label
        for panel in figure.panels
        for layer in panel.layers
        if _is_series(layer) and layer.in_legend
    }
    return replace(
        figure, panels=tuple(_styled_panel(p, options, len(named)) for p in figure.panels)
    )


def _is_series(layer: Layer) -> bool:
    return isinstance(layer, Line | Points) and bool(layer.x)


def _styled_panel(panel: Panel, options: PlotOptions, count: int) -> Panel:
    layers = []
    dashes, markers = itertools.count(), itertools.cycle(MARKERS)
    for layer in panel.layers:
        if options.label is not None and _is_series(layer):
            if count == 1:
                layer = replace(layer, label=options.label, caveat="")
            elif layer.label:
                layer = replace(layer, label=f"{options.label}, {layer.label}")
        if options.color is not None and isinstance(layer, Line | Points):
            layer = replace(layer, colour=options.color)
            if isinstance(layer, Line) and layer.in_legend and layer.label:
                layer = replace(layer, dash=next(dashes))  # all that still tells them apart
            elif isinstance(layer, Points) and _is_series(layer) and layer.in_legend:
                is_mark = layer.marker not in MARKERS  # of a status, and not of a series
                layer = layer if is_mark else replace(layer, marker=next(markers))
        layers.append(layer)
    x, y = _scaled_axis(panel, "x", options.xscale), _scaled_axis(panel, "y", options.yscale)
    return replace(panel, x=x, y=y, layers=tuple(layers))


def _scaled_axis(panel: Panel, which: str, scale: Any) -> Axis:
    axis: Axis = getattr(panel, which)
    if scale is None or scale == axis.scale or axis.names:
        return axis
    values = [value for layer in panel.layers for value in getattr(layer, which, ())]
    cells = getattr(panel.map, which, None)
    if scale == "log" and (min(cells) <= 0 if cells else not any(value > 0 for value in values)):
        words = f"The {which} axis stays linear: a logarithmic one cannot show its zeros."
        warnings.warn(words, VersionspaceWarning, stacklevel=2)
        return axis
    if cells:
        edges = cell_edges(cells, scale)
        return replace(axis, scale=scale, limits=(edges[0], edges[-1]))
    low, high = axis.limits
    return replace(axis, scale=scale, limits=(None if (low or 0) <= 0 else low, high))


def write_plot(result: ResultData, path: PathLike, options: PlotOptions) -> None:
    """Write all panels, in the format of the path's ending."""
    figure, format = styled_figure(result, options), plot_format(path)
    if format in PGFPLOTS:
        write_text(path, to_pgfplots(figure))
    else:
        from versionspace.display.drawing import picture

        with atomic_path(path) as scratch:
            scratch.write_bytes(picture(figure, format))
