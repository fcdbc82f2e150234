"""Rows of any verb with a machine, as curves along one number.

The rows have the verb's columns, and ``name``, ``quantity``, ``value``, ``value_se`` and
``dimension``, which is missing in the theory's rows.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from versionspace.display import names
from versionspace.display.figure import (
    COLOURS,
    GREY,
    MARKERS,
    Layer,
    Line,
    LineBreak,
    Marker,
    Points,
)
from versionspace.display.names import Series
from versionspace.display.text import groups
from versionspace.result_data import ResultData

_MOST_NAMED = 8  # members of a family of curves in the legend
_RAMP = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (205, 190, 30))
_STATUS_MARKS: dict[str, tuple[Marker, str]] = {
    "unmixed": ("x", "unmixed: the chains disagree"),
    "approximate": ("plus", "approximate: the ansatz is inexact"),
}

Member = tuple[Any, ...]  # the values of the numbers that tell a family's curves apart


@dataclass(frozen=True)
class CurveLayout:
    """How one result's rows are laid out."""

    result: ResultData
    series: Mapping[str, Series]
    along: str  # the number that changes along a curve
    x: str  # the column on the axis: the same, or one that follows from it
    family: Sequence[str]  # the other numbers that vary
    jumps: pd.DataFrame | None = None  # name, alpha, before, after, and the family's columns

    def layers(self, rows: pd.DataFrame, column: str) -> list[Layer]:
        """The lines, points and keys for these rows, whose values are of that ``column``."""
        members = [member for member, _ in groups(rows, self.family)]
        shown = [str(name) for name in rows["name"][rows["value"].notna()].unique()]
        colours, tints = self._colours(), dict(zip(members, _tints(len(members)), strict=True))
        named = _named_members(members)
        student_dashes, bound_dashes = itertools.count(), itertools.count(1)
        is_tinted = len(members) > 1  # then a colour stands for a member, and not for a name
        dashes_tell_members = len(shown) == 1 and len(named) == len(members)
        # With too many curves to name each, the legend names the dashes and the colours instead.
        is_factored = is_tinted and len(shown) > 1 and len(shown) * len(members) > _MOST_NAMED
        layers: list[Layer] = []
        for index, name in enumerate(shown):
            series, own = self.series[name], rows[rows["name"] == name]
            dash = next(bound_dashes if series.bound else student_dashes)
            family = self.family if self._depends_on_family(own) else []
            drawn: list[Layer] = []
            for member, part in groups(own, family):
                setting = dict(zip(family, member, strict=True))
                words = [names.setting_words(key, value) for key, value in setting.items()]
                look: dict[str, Any] = {
                    "label": ", ".join(filter(None, [series.words, *words])),
                    "colour": tints.get(member, GREY) if is_tinted else colours[name],
                    "series": ", ".join([series.owner, *words]),
                    "in_legend": not family or member in named,
                }
                if family and dashes_tell_members:
                    dash = members.index(member)
                drawn += self._theory_layers(name, part, setting, look, dash)
                drawn += self._simulated_points(name, part, column, look, index)
                drawn += self._extrapolation_layers(name, setting, column, look)
            layers += _named_by_keys(drawn, series.words) if is_factored and family else drawn
        if is_factored:
            for member in named:
                label = ", ".join(map(names.setting_words, self.family, member))
                layers.append(Line((), (), label=label, colour=tints[member], width=4))
        marked = rows[~_is_on_approximate_line(rows)]
        return [*layers, *status_marks(marked, self.places(marked), marked["value"])]

    def _colours(self) -> dict[str, str]:
        """A colour for each name, in order. A student shares it with its bounds."""
        owners = dict.fromkeys(each.owner for each in self.series.values())
        given = dict(zip(owners, itertools.cycle(COLOURS)))
        return {name: given[each.owner] for name, each in self.series.items()}

    def _depends_on_family(self, rows: pd.DataFrame) -> bool:
        """Whether the members differ. A bound may be the same for all, and is then drawn once."""
        if not self.family or self.series[rows["name"].iloc[0]].bound is None:
            return True
        places = list(dict.fromkeys([self.along, "dimension"]))
        return bool(rows.groupby(places, dropna=False)["value"].nunique(dropna=False).max() > 1)

    def places(self, rows: pd.DataFrame) -> pd.Series:
        """Where the rows lie on the axis. A dimension lies at 1/N, and the theory at 0."""
        column = pd.Series(rows[self.x].to_numpy(float, na_value=np.nan), rows.index)
        return (1 / column).fillna(0) if self.x == "dimension" else column

    def _in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.drop_duplicates(self.along).sort_values(self.along)

    def _theory_layers(
        self, name: str, rows: pd.DataFrame, setting: Mapping[str, Any], look: Any, dash: int
    ) -> Iterator[Layer]:
        series, large = self.series[name], self._in_order(rows[rows["dimension"].isna()])
        width = 1.0 if series.bound else 1.9
        style: dict[str, Any]
        if np.isfinite(large["value"]).any():
            caveat, x = series.caveat(self.result, large), self.places(large)
            if self.x == "dimension":
                words = look | {"label": f"{look['label']}, theory"}
                yield Points(x, large["value"], marker="star", caveat=caveat, **words)
            else:
                jumps = self._jumps(name, setting, x.min(), x.max())
                style = {"dash": dash, "width": width, "jumps": jumps, "caveat": caveat}
                is_counted = large[self.x].dtype.kind == "i" and len(large) <= 30
                marker = MARKERS[dash % len(MARKERS)] if is_counted else None
                yield Line(x, large["value"], marker=marker, **style, **look)
        if series.bound and rows["dimension"].notna().any():
            sized = rows[rows["dimension"].notna() & rows["value"].notna()]
            for index, (size, part) in enumerate(groups(sized, self._sizes)):
                part = self._in_order(part)
                words = look | {"label": f"{look['label']}, {self._size_words(size)}"}
                style = {"dash": dash + index, "width": width, "is_faint": True}
                yield Line(self.places(part), part["value"], **style, **words)

    def _jumps(
        self, name: str, setting: Mapping[str, Any], low: float, high: float
    ) -> tuple[LineBreak, ...]:
        if self.jumps is None or self.jumps.empty or self.x != "alpha":
            return ()
        own = _matching_rows(self.jumps, {"name": name, **setting}).sort_values("alpha")
        found = own[["alpha", "before", "after"]].itertuples(index=False)
        return tuple(LineBreak(*map(float, jump)) for jump in found if low < jump[0] < high)

    @property
    def _sizes(self) -> list[str]:
        return [] if self.x == "dimension" else ["dimension"]

    def _size_words(self, size: Member) -> str:
        if size and self.result.parameters.get("per") == "input":
            return f"{size[0]} inputs"
        return names.setting_words("dimension", size[0]) if size else "finite N"

    def _simulated_points(
        self, name: str, rows: pd.DataFrame, column: str, look: Any, index: int
    ) -> Iterator[Layer]:
        series = self.series[name]
        if series.bound or rows["dimension"].isna().all():
            return
        sizes = sorted(self.result.table.get("dimension", pd.Series()).dropna().unique())
        sized = rows[rows["dimension"].notna() & rows["value"].notna()]
        has_theory = (rows["dimension"].isna() & rows["value"].notna()).any()
        for size, part in groups(sized, self._sizes):
            searched = (part["method"] == "search").any()
            caveat = ": ".join(filter(None, ["search", series.search_gives(column)]))
            by_size = size and (has_theory or len(sizes) > 1)
            marker = MARKERS[(sizes.index(size[0]) if by_size else index) % len(MARKERS)]
            words = filter(None, [look["label"], self._size_words(size) if size else ""])
            points = Points(
                self.places(part),
                part["value"],
                part["value_se"].fillna(0),
                marker=marker,
                is_filled=bool(searched),
                caveat=caveat if searched else "",
                **look | {"label": ", ".join(words)},
            )
            if has_theory and size:  # the line names the colour, and a key names the marker
                yield replace(points, in_legend=False)
                yield _legend_key(points, f"simulated, {self._size_words(size)}")
            else:
                yield points

    def _extrapolation_layers(
        self, name: str, setting: Mapping[str, Any], column: str, look: Any
    ) -> Iterator[Layer]:
        fits = self.result.details.get("extrapolation")
        if fits is None or self.x != "dimension":
            return
        student = self.series[name].student
        labels = [name, student.name] if student and student.quantity == "gap" else [name]
        own = fits[fits["student"].isin(labels) & fits["value"].notna()]
        inverse = np.linspace(0, 1 / self.result.table["dimension"].min(), 101)
        hidden = look | {"in_legend": False, "label": f"{look['label']}, extrapolated"}
        for fit in _matching_rows(own, {"quantity": column, **setting}).to_dict("records"):
            values = fit["value"] + fit["slope"] * inverse ** fit["power"]
            yield Line(inverse, values, width=0.9, dash=1, **hidden)
            limit = Points([0], [fit["value"]], [fit["value_se"]], marker="diamond", **hidden)
            marks = [(replace(limit, is_filled=True), "extrapolated to infinite N")]
            if names.verb_of(self.result) == "simulate" and not pd.isna(fit["theory"]):
                words = f"{look['label']}, theory"
                star = replace(limit, y=[fit["theory"]], errors=(), marker="star", label=words)
                marks.append((star, "theory"))
            for mark, key in marks:
                yield mark
                yield _legend_key(mark, key)


def _legend_key(layer: Line | Points, label: str) -> Layer:
    """An entry of the legend that looks like the layer, and draws nothing."""
    bare = replace(layer, jumps=()) if isinstance(layer, Line) else replace(layer, errors=())
    return replace(bare, x=(), y=(), label=label, in_legend=True)


def _named_by_keys(layers: Sequence[Layer], words: str) -> Iterator[Layer]:
    """The layers of one series out of the legend, each with a key that has only these words."""
    for layer in layers:
        if isinstance(layer, Line | Points) and layer.x and layer.in_legend:
            yield from (replace(layer, in_legend=False), _legend_key(layer, words))
        else:
            yield layer


def _is_on_approximate_line(rows: pd.DataFrame) -> pd.Series:
    """Which rows are of a theory that is approximate throughout, as its legend then says.

    A mark on each would pass for simulated points.
    """
    is_theory = rows["dimension"].isna() & rows["value"].notna()
    is_ok = is_theory & rows["status"].eq("ok")
    return is_theory & ~is_ok.groupby(rows["name"]).transform("any").astype(bool)


def status_marks(rows: pd.DataFrame, x: pd.Series, y: pd.Series) -> Iterator[Layer]:
    """A mark on each number whose status is not ok."""
    for status, (marker, words) in _STATUS_MARKS.items():
        if (is_odd := rows["status"].eq(status) & rows["value"].notna()).any():
            yield Points(x[is_odd], y[is_odd], marker=marker, colour=GREY, label=words)


def with_keys_last(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """Each key of the legend once, and grey if it stands for several colours."""
    keys: dict[str, Layer] = {}
    drawn: list[Layer] = []
    for layer in layers:
        if not isinstance(layer, Line | Points) or layer.x:
            drawn.append(layer)
        elif keys.setdefault(layer.legend, layer).colour != layer.colour:
            keys[layer.legend] = replace(keys[layer.legend], colour=GREY)
    return (*drawn, *sorted(keys.values(), key=lambda key: isinstance(key, Points)))


def _matching_rows(rows: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    for column in values.keys() & set(rows.columns):
        rows = rows[rows[column] == values[column]]
    return rows


def _named_members(members: Sequence[Member]) -> list[Member]:
    """The members that the legend names. Along one number, the others lie between them."""
    if len(members) <= _MOST_NAMED or (len(members[0]) > 1 and len(members) <= 3 * _MOST_NAMED):
        return list(members)
    return [members[round(index)] for index in np.linspace(0, len(members) - 1, 6)]


def _tints(count: int) -> list[str]:
    """Distinct colours for a few curves. Many get a ramp, which shows their order."""
    if count <= 6:
        return list(COLOURS[:count])
    places = np.linspace(0, len(_RAMP) - 1, count)
    channels = [np.interp(places, range(len(_RAMP)), part) for part in zip(*_RAMP, strict=True)]
    return ["#{:02X}{:02X}{:02X}".format(*map(round, rgb)) for rgb in zip(*channels, strict=True)]
