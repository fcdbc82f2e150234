"""A view's settings as Shiny's inputs.

A view reads its settings through a `Form`, and each reading makes a control. So a control shows
the value that is used, and exists only while it applies.
"""

import itertools
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import Inputs, module, reactive, ui

from versionspace.errors import InputError
from versionspace.explorer.words import as_labels, label_of, value_words
from versionspace.model.values import Number, text_of
from versionspace.options import Choice, NumberList, OptionField, Switch

Settings = dict[str, str | list[str]]  # what the user has changed
State = reactive.Value[Settings]

_MOST_LISTED = 200  # of a table's columns; the page adds the others when one types


@dataclass(frozen=True)
class Control:
    name: str
    value: str | list[str]
    place: str
    label: str
    kind: str = "box"  # or "menu", "ticks", "radio" or "columns"
    options: Mapping[str, str] = field(default_factory=dict)
    help: str = ""
    slider: Number | None = None
    clears: Collection[str] = ()  # the settings that mean nothing once this one has changed


class Form:
    """The controls named ``first`` go to that place, and the others to the current ``place``."""

    def __init__(self, settings: Settings, first: Collection[str] = ()) -> None:
        self.settings, self.first, self.place = settings, first, "first"
        self.controls: dict[str, Control] = {}
        self.faults: list[str] = []  # reading goes on after one, so that every control is made

    def choice(self, name: str, options: Iterable[str], default: str = "", **more: Any) -> str:
        """One of the options, which may come with their words."""
        words = options if isinstance(options, dict) else {k: value_words(name, k) for k in options}
        value = next(k for k in (str(self.settings.get(name)), default, *words) if k in words)
        if len(words) > 1:
            self._add(name, value, **{"kind": "menu", "options": words, **more})
        return value

    def several(self, name: str, words: dict[str, str], usual: Any = (), **more: Any) -> list[str]:
        values = {*self.settings.get(name, usual)} & words.keys()
        if words:
            self._add(name, sorted(values), **{"kind": "ticks", "options": words, **more})
        return [each for each in words if each in values]

    def text(self, name: str, default: str = "", **more: Any) -> str:
        """What is typed in a box. One that has a default may not be left empty."""
        self._add(name, value := str(self.settings.get(name, default)), **more)
        if default and not value.strip():
            self.faults.append(f"`{name}` is empty. Type a number.")
        return value.strip() or default

    def number(self, name: str, declared: Number, default: Any, **more: Any) -> Any:
        """A checked number, with a slider. If its default is None, it may be left out."""
        has_slider = default is not None and (declared.usual or declared.high <= 100)
        more = {"slider": declared if has_slider else None, **more}
        text = self.text(name, "" if default is None else text_of(default), **more)
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) and declared.is_whole:
            text = text.replace(",", "")
        try:
            return declared.checked(name, text) if text else None
        except InputError as error:
            self.faults.append(str(error))
            return default

    def option(self, declared: OptionField, start: Any = None, span: Any = None) -> Any:
        """An option of a verb's request, or None while it has the verb's default.

        ``start`` is the page's own default, and ``span`` that of a slider.
        """
        name, accepts, help = declared.name, declared.option.accepts, declared.option.help
        default = None if declared.is_required else declared.default
        automatic = [""] if default is None else []
        if isinstance(accepts, NumberList) and start is not None:
            accepts, help = accepts.each, ""
        if isinstance(accepts, Number):
            if span:
                accepts = replace(accepts, usual=span, is_logarithmic=span[1] > 100 * span[0] > 0)
            value = self.number(name, accepts, default if start is None else start, help=help)
        elif isinstance(accepts, Switch):
            word = self.choice(name, [*automatic, "no", "yes"], help=help)
            value = word == "yes" if word else None
        elif isinstance(accepts, Choice):
            value = self.choice(name, [*automatic, *accepts.words], default or "", help=help)
        else:
            value = self.text(name, start or "", help=help)
        return None if value == default else value

    def _add(self, name: str, value: str | list[str], label: str = "", **more: Any) -> None:
        place = "first" if name in self.first else self.place
        self.controls[name] = Control(name, value, place, label or label_of(name), **more)


def settings_from(text: str) -> Settings:
    """Those that an address holds as JSON. Anyone may have edited it."""
    try:
        return {k: v if isinstance(v, str) else [*map(str, v)] for k, v in json.loads(text).items()}
    except (AttributeError, TypeError, ValueError):
        return {}


def place(name: str) -> Tag:
    """Where the controls of that place go."""
    return tags.div(id=module.resolve_id(name), class_="place")


def beside_controls(folded: Mapping[str, str], *main: Any, top: Tag | None = None) -> Any:
    """A view's layout. Below the first controls are the places that are folded, with titles."""
    panels = (ui.accordion_panel(title, place(name)) for name, title in folded.items())
    controls = top, place("first"), ui.accordion(*panels, open=False)
    sidebar = ui.sidebar(*controls, open="always", resizable=False)
    return ui.layout_sidebar(sidebar, *main, fillable=False)


def show_controls(input: Inputs, form: Callable[[], Form], settings: State) -> None:
    """Keep the page's inputs equal to the form's controls, and the settings to the inputs.

    An input stays while its control is unchanged, so a slider survives its own drag. A new one has
    a new id, so that nothing still on its way from the old one is taken for it.
    """
    shown: dict[str, Control] = {}  # by id
    counter = itertools.count()

    def listen(id: str) -> None:
        @reactive.effect(priority=1)
        @reactive.event(input[id], ignore_none=False)
        def _() -> None:
            if control := shown.get(id):
                given = input[id]() or ""
                value = sorted(given) if isinstance(control.value, list) else given
                if value != control.value:
                    shown[id] = replace(control, value=value)
                    kept = {k: v for k, v in settings().items() if k not in control.clears}
                    settings.set(kept | {control.name: value})

    @reactive.effect
    def _() -> None:
        controls, above = form().controls, dict[str, str]()
        for id in [id for id, each in shown.items() if each != controls.get(each.name)]:
            ui.remove_ui(f"#{module.resolve_id(id)}-control")
            del shown[id]
        ids = {each.name: id for id, each in shown.items()}
        for name, control in controls.items():
            id = ids.get(name) or f"{name}{next(counter)}"
            box_id = f"{module.resolve_id(id)}-control"
            if name not in ids:
                box = tags.div(_input(id, control), id=box_id, data_control=name)
                if control.place in above:
                    ui.insert_ui(box, f"#{above[control.place]}", "afterEnd")
                else:
                    ui.insert_ui(box, f"#{module.resolve_id(control.place)}", "afterBegin")
                shown[id] = control
                listen(id)
            above[control.place] = box_id


def _input(id: str, control: Control) -> Tag | TagList:
    label, options, value = TagList(control.label), dict(control.options), control.value
    if control.help:
        label.append(ui.tooltip(tags.span("?", class_="help", tabindex=0), as_labels(control.help)))
    if control.kind == "box":
        return TagList(ui.input_text(id, label, str(value)), _slider(control))
    if control.kind == "columns":
        is_list = isinstance(value, list)
        listed = [*options][:_MOST_LISTED] + (value if isinstance(value, list) else [value])
        return ui.input_selectize(id, label, listed, selected=value, multiple=is_list)
    kinds: Any = {"ticks": ui.input_checkbox_group, "radio": ui.input_radio_buttons}
    return TagList(kinds.get(control.kind, ui.input_select)(id, label, options, selected=value))


def _slider(control: Control) -> Tag | None:
    """It types into its box. Shiny's own waits a quarter of a second, and has no log scale."""
    if (declared := control.slider) is None:
        return None
    low, high = declared.usual or (declared.low, declared.high)
    step = 1 if declared.is_whole else 10.0 ** math.floor(math.log10((high - low) / 40))
    if declared.is_logarithmic:
        low, high, step = math.log10(low), math.log10(high), 0.05
    marks: Any = {"data_logarithmic": declared.is_logarithmic, "data_whole": declared.is_whole}
    return tags.input(marks, type="range", min=low, max=high, step=step, aria_label=control.label)
