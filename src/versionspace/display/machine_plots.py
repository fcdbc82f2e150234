"""The figures of the five verbs that take a machine, swept or not: which rows go on which axes."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from versionspace.checks import one_of
from versionspace.display import names
from versionspace.display.curves import CurveLayout, with_keys_last
from versionspace.display.figure import (
    COLOURS,
    GREY,
    Axis,
    Figure,
    Guide,
    Layer,
    Line,
    Panel,
    Scale,
    Shade,
    cell_edges,
    scale_for,
    scale_of_grid,
)
from versionspace.display.maps import map_layers
from versionspace.display.names import Series
from versionspace.display.text import differ, groups
from versionspace.errors import InputError
from versionspace.result_data import ALONG, KEY_COLUMNS, Columns, ResultData, column_types

STAIRCASE = "order_parameter_function"

_BY_NAME = ("compare", "landmarks")  # each row has one value, so `y` chooses among their names
_NO_NUMBER = "No row has a number to draw: the notes say why."
_MOST_LANDMARKS = 3
_HIGHEST_SHOWN = {"log": 2.5, "linear": 1.25}
_FEW = 6  # values of a number, which are better curves than rows of a map
_MOST_STAIRCASES = 8


def check(
    verb: str,
    over: Collection[str],
    columns: Columns,
    series: Collection[str],
    y: str | None,
    x: str | None,
) -> None:
    """Refuse what cannot be drawn, from what is known before any row is computed."""
    if verb == "landmarks" and not over:
        raise InputError(
            "Landmarks have no plot unless they are swept. Read their table, or add a `sweep`."
        )
    numbers = [name for name, kind in columns.items() if kind in (float, int)]
    if verb in _BY_NAME:
        for name in _asked_names(y) if series else ():
            one_of("y", name, series)
    elif y is not None:
        one_of("y", y, numbers if verb == "simulate" else [*numbers, STAIRCASE])
    if x is not None and y == STAIRCASE:
        raise InputError(f"The {STAIRCASE} is drawn along q. Leave `x` out.")
    if x is not None:
        sized = [] if verb in ("profile", "landmarks") else ["dimension"]
        others = [] if verb in _BY_NAME else numbers
        swept = [key for key in over if key in numbers]
        one_of("x", x, dict.fromkeys([*swept, *_own_keys(verb), *sized, *others]))


def _asked_names(y: str | None) -> list[str]:
    """The names that ``y`` lists; none if it is a column."""
    is_column = y is None or y in ("value", "test_error")
    return [] if is_column else [name.strip() for name in str(y).split(",")]


def _own_keys(verb: str) -> list[str]:
    """The numbers that a user asks for, less the dimension. The first is usually the axis."""
    keys = [name for name, kind in KEY_COLUMNS[verb].items() if kind is float]
    return sorted(keys, key=lambda name: name != ALONG[verb])


def figure(result: ResultData, y: str | None, x: str | None) -> Figure:
    """The result as curves, as maps over two numbers, or as its order-parameter functions."""
    verb, table, every = names.verb_of(result), result.table, names.series_of(result)
    check(verb, names.swept_keys(result), column_types(table), every, y, x)
    if y == STAIRCASE:
        return Figure((_staircases(result, every),), _title(result))
    for option, column in (("y", y), ("x", x)):
        if column in table and column != "dimension" and table[column].isna().all():
            raise InputError(
                f"This result has no numbers in {column!r}. Choose another `{option}`."
            )

    rows, series, column = _rows_to_draw(result, every, y)
    keys = [*names.swept_keys(result), *_own_keys(verb)]
    # With numbers of examples those were asked for, and alpha follows from the swept levels.
    asked = rows.assign(alpha=rows["examples"]) if "examples" in result.parameters else rows
    varying = [key for key in keys if asked[key].nunique() > 1]
    # A swept selection is text, and so only tells curves apart.
    counts = {key: asked[key].nunique() for key in keys if rows[key].dtype.kind in "if"}
    if not counts:
        raise InputError(
            "A plot needs a number for its axis. Give a `sweep` over one, such as keep."
        )
    if x is None and {*varying} <= {*counts} and _is_map(result, {k: counts[k] for k in varying}):
        return Figure(tuple(_maps(result, rows, series, varying)), _title(result))
    along = x if x in (*keys, "dimension") else _axis_key(result, counts)
    if x is None and along == "alpha" and "examples" in result.parameters:
        x = "examples"
    family, jumps = [key for key in varying if key != along], _jumps(result, rows, column)
    curves = CurveLayout(result, series, str(along), x or str(along), family, jumps)
    return Figure(tuple(_panels(curves, rows)), _title(result))


def _rows_to_draw(
    result: ResultData, every: Mapping[str, Series], y: str | None
) -> tuple[pd.DataFrame, dict[str, Series], str]:
    """The rows as `curves` takes them, their series, and the column that gave their values."""
    verb, table, name_column = names.verb_of(result), result.table, names.name_column(result)
    rows = _chosen_rows(table.assign(name=table[name_column] if name_column else ""), verb, y)
    series = {name: every[name] for name in rows["name"].unique()}
    column = _value_column(result, series, y)
    if verb == "compare":
        rows, error = names.comparable_rows(result, rows, tested=y == "test_error")
        quantities = rows["name"].map(lambda name: series[name].quantity).replace("error", error)
    rows = rows.assign(
        value=rows[column].astype(float),
        value_se=rows.get(f"{column}_se", math.nan),
        dimension=rows.get("dimension", math.nan),
        quantity=quantities if verb == "compare" else column,
    )
    return rows, series, column


def _title(result: ResultData) -> str:
    """The problem, and the numbers that are the same in all rows but are not part of it."""
    words, parameters = [names.problem_words(result)], result.parameters
    if names.verb_of(result) == "landmarks":  # a student's legend has its own
        words += names.condition_words(result)
    if parameters.get("vc_ratio", 1) != 1 and "hidden" not in parameters:
        words.append(f"VC dimension {parameters['vc_ratio']:g} N")
    for name in names.swept_keys(result):
        if len(values := parameters["over"][name]) == 1 and name in parameters.keys() - {"hidden"}:
            words.append(names.setting_words(name, values[0]))
    return ", ".join(words)


def _chosen_rows(rows: pd.DataFrame, verb: str, y: str | None) -> pd.DataFrame:
    """The rows of the names asked for. Of landmarks, by default a few that the sweep moves."""
    if verb in _BY_NAME and (asked := _asked_names(y)):
        return rows[rows["name"].isin(asked)]
    if verb == "landmarks":
        finite = rows["name"][rows["value"].abs() < math.inf].unique()
        changing = [name for name in finite if rows["value"][rows["name"] == name].nunique() > 1]
        main = rows["name"][rows["is_alpha"] & rows["is_main"]].unique()
        usual = [name for name in changing if name in main][:_MOST_LANDMARKS]
        return rows[rows["name"].isin(usual or changing[:1] or finite[:1])]
    return rows


def _value_column(result: ResultData, series: Mapping[str, Series], y: str | None) -> str:
    verb = names.verb_of(result)
    if verb in _BY_NAME:
        return "value"
    if y is not None:
        return y
    if verb == "profile":
        return "train_error" if result.parameters["machine"] == "spherical" else "entropy"
    return "gap" if all(each.quantity == "gap" for each in series.values()) else "error"


def _axis_key(result: ResultData, counts: Mapping[str, int]) -> str:
    """The key along which the curves run. ``counts`` says how many values each key has."""
    if max(counts.values()) > 1:
        if result.kind == "sweep":
            return max(counts, key=lambda key: counts[key])
        return next(key for key, count in counts.items() if count > 1)
    has_sizes = "dimension" in result.table and result.table["dimension"].nunique() > 1
    return "dimension" if has_sizes else next(iter(counts))


def _is_map(result: ResultData, counts: Mapping[str, int]) -> bool:
    """Whether two keys vary, and each has too many values for a family of curves."""
    if result.kind != "sweep" or len(counts) != 2:
        return False
    fewer, more = sorted(counts.values())
    is_square = counts.keys() <= result.parameters["over"].keys() and fewer > 2 and more < 2 * fewer
    return fewer > _FEW or is_square


def _jumps(result: ResultData, rows: pd.DataFrame, column: str) -> pd.DataFrame | None:
    """The jumps, with the values on both sides where those are of the quantity drawn."""
    if (jumps := result.details.get("jumps")) is None:
        return None
    jumps = jumps.assign(name=jumps[names.name_column(result)])
    is_other = jumps["name"].isin(rows["name"][rows["quantity"] == "test_error"]) & (
        column == "value"
    )
    sides = {side: jumps.get(f"{column}_{side}", math.nan) for side in ("before", "after")}
    jumps = jumps.assign(**sides)
    jumps.loc[is_other, list(sides)] = math.nan
    return jumps


def _axis(result: ResultData, rows: pd.DataFrame, column: str) -> Axis:
    words = names.axis_words(result, column)
    if column == "dimension":  # the eye extrapolates to 0
        sizes = rows["dimension"].dropna()
        left = -0.04 * (1 / sizes.min()) if len(sizes) else None
        return Axis(words, limits=(left, None), column=column)
    is_whole = rows[column].dtype.kind == "i"
    return Axis(words, scale_of_grid(rows[column]), is_whole=is_whole, column=column)


def _value_words(result: ResultData, rows: pd.DataFrame) -> str:
    quantity = rows["quantity"].iloc[0]
    if quantity == "error" and "test_error" in rows and differ(rows["value"], rows["test_error"]):
        return "error against the clean label"
    if names.verb_of(result) != "landmarks":
        return names.axis_words(result, quantity)
    return names.axis_words(result, "alpha") if rows["is_alpha"].all() else "value"


def _fixed_alpha(result: ResultData, on_axes: Sequence[str], rows: pd.DataFrame) -> str:
    """The one alpha of all these rows, or the number of examples if that was asked for."""
    column = "examples" if "examples" in result.parameters else "alpha"
    is_fixed = column in rows and "alpha" not in on_axes and rows[column].nunique() == 1
    return names.setting_words(column, rows[column].iloc[0]) if is_fixed else ""


def _panels(curves: CurveLayout, rows: pd.DataFrame) -> Iterator[Panel]:
    """A panel of curves for each quantity that has numbers."""
    result = curves.result
    filled = {*rows["quantity"][rows["value"].abs() < math.inf]}
    x = _axis(result, rows, curves.x)
    fixed = _fixed_alpha(result, [curves.along], rows)
    if fixed and result.kind != "sweep":  # there it may be laid over another alpha
        curves, fixed = replace(curves, family=[*curves.family, "alpha"]), ""
    if result.kind == "sweep" and curves.family and len(curves.series) == 1:
        ((name, series),) = curves.series.items()  # named once, and not for every curve
        fixed = ", ".join(filter(None, [series.words, fixed]))
        curves = replace(curves, series={name: replace(series, words="")})
    if not filled:
        yield Panel(x, Axis(""), message=_NO_NUMBER)
    for quantity in sorted(filled, key=lambda name: (name != "gap", name == "kept_error")):
        yield _panel(curves, rows[rows["quantity"] == quantity], x, fixed)


def _panel(curves: CurveLayout, rows: pd.DataFrame, x: Axis, title: str) -> Panel:
    """The curves of one quantity, with the marks that help to read it."""
    result, verb, quantity = curves.result, names.verb_of(curves.result), rows["quantity"].iloc[0]
    layers = curves.layers(rows, quantity)
    is_vacuous = verb == "compare" and bool(rows["vacuous"].any())
    values = rows["value"].clip(upper=_HIGHEST_SHOWN["log"]) if is_vacuous else rows["value"]
    least_range = 1 if curves.x == "examples" else 8  # a scaling law is always log-log
    scale: Scale = scale_for(values, least_range) if x.scale == "log" else "linear"
    y = Axis(_value_words(result, rows), scale, column=quantity)
    if is_vacuous:
        bottom = 0.75 * min(values.min(), 1) if scale == "log" else -0.03
        y = replace(y, limits=(bottom, _HIGHEST_SHOWN[scale]))
        layers.append(Shade(1, label="vacuous"))
    if verb == "profile" and quantity == "entropy":
        if rows["beta"].isna().all():  # the row's method is that of its training error
            layers = [replace(layer, caveat="RS") for layer in layers]
        if result.parameters["machine"] == "ising":
            layers = _faint_below_zero(layers)
    if quantity == "separable_share" and "cover_probability" in rows and curves.x == "alpha":
        layers += _cover_lines(rows)
    return Panel(x, y, with_keys_last(layers), title)


def _cover_lines(rows: pd.DataFrame) -> Iterator[Line]:
    """Cover's theorem at each size, to set beside the share of separable trials."""
    known = rows[rows["cover_probability"].notna()]
    for dash, ((size,), part) in enumerate(groups(known, ["dimension"])):
        part = part.drop_duplicates("alpha").sort_values("alpha")
        label = f"Cover's theorem, {names.setting_words('dimension', size)}"
        yield Line(part["alpha"], part["cover_probability"], label=label, colour=GREY, dash=dash)


def _faint_below_zero(layers: list[Layer]) -> list[Layer]:
    """The layers, faint where the entropy is negative, as that of discrete students cannot be."""
    marked: list[Layer] = []
    for layer in layers:
        if not isinstance(layer, Line) or not any(value < 0 for value in layer.y):
            marked.append(layer)
            continue
        x: list[float] = []
        y: list[float] = []
        for at, value in zip(layer.x, layer.y, strict=True):
            if y and -math.inf < value * y[-1] < 0:
                x.append(x[-1] + (at - x[-1]) * y[-1] / (y[-1] - value))
                y.append(0.0)
            x.append(at)
            y.append(value)
        counted = [value if value >= 0 else math.nan for value in y]
        marked += [replace(layer, is_faint=True, in_legend=False), replace(layer, x=x, y=counted)]
    if len(marked) == len(layers):
        return layers
    words = "negative: no such student, and RS does not hold"
    return [*marked, Guide("y", 0), Line((), (), label=words, colour=GREY, is_faint=True)]


def _maps(
    result: ResultData, rows: pd.DataFrame, series: Mapping[str, Series], keys: list[str]
) -> Iterator[Panel]:
    """A panel for each student, and for the bounds only if there is no student."""
    axes = []
    for key in sorted(keys, key=lambda key: key in names.swept_keys(result)):
        axis = _axis(result, rows, key)
        edges = cell_edges(sorted(rows[key].unique()), axis.scale)
        low = edges[0] if axis.is_whole or edges[0] * rows[key].min() > 0 else rows[key].min()
        axes.append(replace(axis, limits=(float(low), edges[-1])))
    filled = [name for name in series if rows["value"][rows["name"] == name].notna().any()]
    if not filled:
        yield Panel(axes[0], axes[1], message=_NO_NUMBER)
    for name in [name for name in filled if not series[name].bound] or filled:
        own, words = rows[rows["name"] == name], [series[name].words]
        if (own["dimension"].isna() & own["value"].notna()).any():
            own = own[own["dimension"].isna()]
            words.append(series[name].caveat(result, own))
        else:
            own = own[own["dimension"] == own["dimension"].max()]
            words.append(names.setting_words("dimension", own["dimension"].iloc[0]))
        label = _value_words(result, own)
        title = ", ".join(filter(None, [*words, _fixed_alpha(result, keys, own)]))
        layers = map_layers(result, own, axes[0], axes[1], label)
        yield Panel(axes[0], axes[1], tuple(layers), title)


def _staircases(result: ResultData, series: Mapping[str, Series]) -> Panel:
    """The order-parameter function of each broken solution; of many, an evenly spread few."""
    steps = result.details[STAIRCASE]
    if steps.empty:
        raise InputError(
            "No row of this result breaks replica symmetry, so there is no such function. "
            "Ask for a spherical worst student with `rsb` 1 or more."
        )
    keys = [
        key for key in steps.columns if key not in ("step", "q", "y") and steps[key].notna().any()
    ]
    found = list(groups(steps, keys))
    lines = []
    stride = math.ceil(len(found) / _MOST_STAIRCASES)
    for index, (values, rows) in enumerate(found[::stride]):
        setting, caveat = dict(zip(keys, values, strict=True)), ""
        words = [names.setting_words(key, v) for key, v in setting.items() if key != "student"]
        if "student" in setting:
            words.insert(0, series[setting["student"]].words)
            own = result.table[result.table["student"] == setting["student"]]
            if own["train_error"].dropna().eq(0).all():
                caveat = "c, since y is infinite"
        x, y = [*rows["q"], 1], [*rows["y"], rows["y"].iloc[-1]]
        look: dict[str, Any] = {"colour": COLOURS[index], "dash": index, "caveat": caveat}
        lines.append(Line(x, y, steps=True, label=", ".join(words), **look))
    return Panel(
        Axis("overlap between two students, q", column="q"),
        Axis("order-parameter function, y(q)", scale_for(steps["y"]), column="y"),
        tuple(lines),
    )
