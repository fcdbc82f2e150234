"""Drawing a result over what some Axes hold. Their scales, limits and labels are kept."""

from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from versionspace.display import drawing, names
from versionspace.display.drawing import history_of, plain_label
from versionspace.display.figure import GREY, Figure, Line, Panel, Points
from versionspace.display.plot_options import PlotOptions
from versionspace.result_data import ResultData

Drawn = list[tuple[str, Panel]]  # the earlier panels, each with its problem


def shared_column(result: ResultData, ax: Axes) -> str | None:
    """The column to take from the axes for `x`, so that points land on their curve."""
    if not ax.has_data() or "machine" not in result.parameters:
        return None
    along = next((panel.x.column for _, panel in history_of(ax).panels), "")
    if not along:  # the user drew what is there
        return "alpha" if result.kind == "simulate" else None
    keys = names.swept_keys(result)
    if names.verb_of(result) in ("compare", "curve", "simulate"):
        keys += ["alpha", "dimension"]
    return along if along in keys else None


def draw_over(figure: Figure, ax: Axes, options: PlotOptions) -> None:
    """Draw each panel on its own Axes if the canvas has the same panels, or else all on ``ax``."""
    frames, panels = drawing.own_axes(ax.figure), figure.panels
    fits = len(frames) == len(panels) and all(
        earlier.y.column == panel.y.column
        for frame, panel in zip(frames, panels, strict=True)
        for _, earlier in history_of(frame).panels[:1]
    )
    if fits:
        for frame, panel in zip(frames, panels, strict=True):
            _add_panels((panel,), figure.title, frame, options)
    else:
        _add_panels(panels[-1:] if panels[-1].map else panels, figure.title, ax, options)
    drawing.add_legends(frames if fits else [ax])


def _add_panels(panels: tuple[Panel, ...], title: str, ax: Axes, options: PlotOptions) -> None:
    earlier = list(history_of(ax).panels)
    if not (ax.has_data() or ax.get_title()):
        ax.set_title(plain_label(panels[-1].title), fontsize="medium")
    for panel in panels:
        if earlier and options.label is None:
            panel = _relabel_panel(panel, panel.under(title), earlier)
        if options.color is None:
            panel = _recolour_panel(panel, panel.under(title), earlier, ax)
        drawing.draw_panel(panel, title, ax)
    if not ax.get_xlabel():
        ax.set_xlabel(plain_label(panels[0].x.label))
    if ax.get_ylabel() in ("", _y_label(earlier)):
        ax.set_ylabel(_y_label(history_of(ax).panels))
    for which, scale in (("x", options.xscale), ("y", options.yscale)):
        if scale:
            drawing.set_scale(ax, which, panels[-1])
        drawing.set_limits(ax, which)


def _y_label(drawn: Drawn) -> str:
    axes = {panel.y.column: panel.y.label for _, panel in drawn}
    words = [column.replace("_", " ") for column in axes] if len(axes) > 1 else axes.values()
    return plain_label(" or ".join(filter(None, words)))


def _relabel_panel(panel: Panel, problem: str, earlier: Drawn) -> Panel:
    """The panel, with its problem and its quantity in each label if the axes show others."""
    words = [problem] if problem != earlier[0][0] else []
    if all(panel.y.column != old.y.column for _, old in earlier):
        words.append(panel.y.column.replace("_", " "))
    layers = [
        replace(layer, label="; ".join(filter(None, [layer.label, *words])))
        if isinstance(layer, Line | Points) and layer.x and layer.label
        else layer
        for layer in panel.layers
    ]
    return replace(panel, layers=tuple(layers))


def _recolour_panel(panel: Panel, problem: str, earlier: Drawn, ax: Axes) -> Panel:
    """The panel in the next colours of the Axes' cycle. Points and their curve share one."""
    same = [old for title, old in earlier if (title, old.y.column) == (problem, panel.y.column)]
    colours = {GREY: GREY}
    for layer in panel.layers:
        if layer.colour in colours or not isinstance(layer, Line | Points):
            continue
        same_series = [
            k for old in same for k in old.layers if layer.series and k.series == layer.series
        ]
        same_type = {each.legend for each in same_series if type(each) is type(layer)}
        if same_series and (not same_type or layer.legend in same_type):
            colours[layer.colour] = same_series[0].colour
        else:
            (sample,) = ax.plot([], [])
            colours[layer.colour] = to_hex(sample.get_color()).upper()
            sample.remove()
    layers = (replace(each, colour=colours.get(each.colour, each.colour)) for each in panel.layers)
    return replace(panel, layers=tuple(layers))
