"""The options of a plot, and the formats of its file. The command line reads them too."""

from dataclasses import dataclass
from typing import Annotated, Any

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.files import PathLike, as_path
from versionspace.options import Choice, Option, Options, Text

PICTURES = ("png", "pdf", "svg")
PGFPLOTS = ("pgf", "tex")

_SCALE = Choice(("linear", "log"))


@dataclass(frozen=True, kw_only=True)
class AxisOptions(Options):
    """Those that every verb's command has."""

    y: Annotated[
        str | None,
        Option(
            "What `plot` draws, if not the usual: a column, or the series to keep.", Text("NAME")
        ),
    ] = None
    xscale: Annotated[str | None, Option("The plot's horizontal axis.", _SCALE)] = None
    yscale: Annotated[str | None, Option("The plot's vertical axis.", _SCALE)] = None


@dataclass(frozen=True, kw_only=True)
class PlotOptions(AxisOptions):
    """All the options of `plot`. What can be checked without a result is checked here."""

    x: Annotated[
        str | None,
        Option("The column along the plot's axis. It turns a map into curves.", Text("NAME")),
    ] = None
    label: Annotated[str | None, Option("The name in the plot's legend.")] = None
    color: Annotated[
        Any, Option("One colour for the plot's curves, such as black or #0072B2.", Text("COLOUR"))
    ] = None

    def check(self) -> None:
        for name in ("y", "x", "label"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"`{name}` is {quoted(value)}, not text. Give one string.")
        if self.color is not None:
            object.__setattr__(self, "color", _hex(self.color))


def _hex(color: Any) -> str:
    from matplotlib.colors import to_hex

    try:
        return to_hex(color).upper()
    except (TypeError, ValueError):
        raise InputError(
            f"`color` is {quoted(color)}, not a colour. Give a name such as black, or #0072B2."
        ) from None


def plot_format(path: PathLike) -> str:
    ending = as_path(path).suffix.lower().removeprefix(".")
    if ending not in (*PICTURES, *PGFPLOTS):
        raise InputError(
            f"Cannot tell a picture format from {path}. End it in .png, .pdf or .svg, or in .pgf "
            "or .tex for pgfplots."
        )
    return ending
