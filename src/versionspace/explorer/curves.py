"""The view of learning curves: scenes, pins, simulated points, and the students at one point."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from versionspace.display.figure import GREY, Figure, Layer, Line, Panel
from versionspace.explorer import answers, tasks
from versionspace.explorer.answers import Screen, answer_ui, button, details_ui, screen_of
from versionspace.explorer.controls import State, beside_controls, settings_from, show_controls
from versionspace.explorer.curve_form import CurveForm
from versionspace.explorer.jobs import Jobs
from versionspace.explorer.scenes import SCENES
from versionspace.explorer.words import label_of

_PIN_DASHES = (0, 1, 3)
_SERIES = ("machine", "student", "series")  # the options that choose the curves
_ERRORS = ("error", "test_error")  # which may share a panel
_FOLDED = {"problem": "Problem", "students": "Curves", "axes": "Axes", "size": "Simulation"}


@module.ui
def view() -> TagList:
    simulate = ui.input_action_button("simulate", "Add simulated points", class_="btn-primary")
    pins = ui.input_action_button("pin", "Pin these curves"), ui.output_ui("pins", inline=True)
    actions = tags.div(simulate, *pins, "Click a curve to look closer.", class_="actions")
    main = tags.div(answer_ui("answer"), actions, data_click=module.resolve_id("clicked"))
    view = beside_controls(_FOLDED, main, top=ui.output_ui("scene"))
    return TagList(ui.output_ui("scenes", class_="scenes"), view, details_ui("answer"))


@module.server
def server(input: Inputs, output: Outputs, session: Session, state: State, jobs: Jobs) -> None:
    follow = partial(jobs.follow, session)
    form = reactive.calc(lambda: CurveForm(state()))
    pin_texts = reactive.calc(lambda: [*state().get("pins", [])][-len(_PIN_DASHES) :])
    pinned = reactive.calc(lambda: [CurveForm(settings_from(text)) for text in pin_texts()])
    lit = reactive.value[Any](None)  # the scene, which a slider does not redraw
    latest: dict[str, Figure] = {}  # the last whole figure of each choice of series

    def unpinned() -> Screen:
        asked, worker = form(), jobs.slow if form().quick else jobs.quick
        if asked.faults:
            return Screen(fault=asked.faults[0])
        found = screen_of(follow("whole", tasks.answer, asked.call, worker))
        if job := jobs.started().get(repr(asked.simulation)):
            return Screen(job.found() or found.shown, job.fault() or found.fault, found.is_waiting)
        series = repr([asked.call.over, *map(asked.call.options.get, _SERIES)])
        if found.shown:
            latest[series] = found.shown.figure
        elif asked.quick and not found.fault:
            early = follow("quick", tasks.sketch, asked.quick, jobs.quick).found()
            if early and series in latest:
                early = replace(early, figure=_with_late_curves(early.figure, latest[series]))
            return found._replace(shown=early)
        return found

    @reactive.calc
    def screen() -> Screen:
        if (found := unpinned()).shown is None:
            return found
        panels, tables = found.shown.figure.panels, []
        for old, dash in zip(pinned(), _PIN_DASHES, strict=False):
            pin = follow(f"pin{dash}", tasks.answer, old.call, jobs.slow).found()
            if pin and pin.figure.panels[0].x.label == panels[0].x.label:
                tables.append(pin.result.table.assign(pinned=(words := _difference(old, form()))))
                panels = tuple(_with_pin(each, pin.figure, words, dash) for each in panels)
        panels = tuple(_scaled(each, form().yscale or each.y.scale) for each in panels)
        shown = replace(found.shown, figure=replace(found.shown.figure, panels=panels))
        return found._replace(shown=shown, pinned=tables)

    @reactive.effect(priority=1)
    def _() -> None:
        lit.set(form().scene)

    @render.ui
    def scenes() -> list[Tag]:
        is_lit = {name: str(each is lit()).lower() for name, each in SCENES.items()}
        return [button("open", k, each.title, aria_pressed=is_lit[k]) for k, each in SCENES.items()]

    @render.ui
    def scene() -> Tag:
        return tags.p(lit().words if lit() else f"The {form().problem.words()}.", class_="scene")

    @render.ui
    def pins() -> list[Tag]:
        words = (f"Unpin: {_difference(old, form())}" for old in pinned())
        return [button("unpin", *each) for each in zip(pin_texts(), words, strict=True)]

    @reactive.effect
    @reactive.event(input.open)
    def _() -> None:
        opened, pin = {"scene": input.open()}, SCENES[input.open()].pin
        kept = pin_texts() if state().get("scene", "vc") == input.open() else []
        state.set(opened | {"pins": kept or ([json.dumps(opened | pin)] if pin else [])})

    @reactive.effect
    @reactive.event(input.pin)
    def _() -> None:
        text = json.dumps({name: value for name, value in state().items() if name != "pins"})
        if text not in pin_texts() and not form().faults:
            state.set(state() | {"pins": [*pin_texts(), text]})

    @reactive.effect
    @reactive.event(input.unpin)
    def _() -> None:
        state.set(state() | {"pins": [text for text in pin_texts() if text != input.unpin()]})

    @reactive.effect
    @reactive.event(input.simulate)
    def _() -> None:
        if (call := form().simulation) is None:
            ui.notification_show("Infinitely many hidden units cannot be simulated.")
        elif not form().faults:
            jobs.start(tasks.simulation, call)

    @reactive.effect
    @reactive.event(input.clicked)
    def _() -> None:
        parts = answer_ui("point"), details_ui("point")
        ui.modal_show(ui.modal(*parts, title="At this point", size="l", easy_close=True))

    def point() -> Screen:
        return screen_of(follow("point", tasks.answer, form().at(input.clicked()), jobs.slow))

    show_controls(input, form, state)
    answers.answer_server("answer", screen)
    answers.answer_server("point", reactive.calc(point))


def _difference(old: CurveForm, new: CurveForm) -> str:
    """The pinned settings that differ from the present ones."""
    words = []
    for name, control in old.controls.items():
        now, value = new.controls.get(name), str(control.value)
        differs = now.value != control.value if now else control.slider
        if differs and control.kind != "ticks" and name not in ("dimension", "trials", "yscale"):
            words.append(f"{label_of(name)} = {control.options.get(value, value or 'automatic')}")
    return ", ".join(words) or "the same settings"


def _with_pin(panel: Panel, pin: Figure, words: str, dash: int) -> Panel:
    """The panel over the pinned curves that differ from its own, with axes that hold both."""
    own = {each.label: each for each in panel.layers if isinstance(each, Line)}
    columns = _ERRORS if panel.y.column in _ERRORS else (panel.y.column,)
    for old in (each for each in pin.panels if each.y.column in columns):
        look: dict[str, Any] = {"dash": dash, "is_faint": True}
        hidden: Any = look | {"in_legend": False, "caveat": "pinned"}
        layers = [
            replace(line, colour=own.get(line.label, line).colour, **hidden)
            for line in old.layers
            if isinstance(line, Line) and repr(line) != repr(own.get(line.label))
        ]
        words += f" (its {old.y.label})" * (old.y.label != panel.y.label)
        key = [Line((), (), label=f"pinned: {words}", colour=GREY, **look)] if layers else []
        (low, high), old_low = panel.y.limits, old.y.limits[0]
        y = replace(panel.y, limits=(low and old_low and min(low, old_low), high))
        return replace(panel, y=y, layers=(*layers, *panel.layers, *key))
    return panel


def _with_late_curves(early: Figure, before: Figure) -> Figure:
    """The last whole figure with the quick curves renewed, and the slow ones faint meanwhile."""
    fresh = {e.label: e for panel in early.panels for e in panel.layers if isinstance(e, Line)}

    def renewed(layer: Layer) -> Layer:
        if not isinstance(layer, Line):
            return layer
        if layer.label in fresh:
            return replace(fresh[layer.label], colour=layer.colour, dash=layer.dash)
        return replace(layer, is_faint=True, caveat="computing")

    return Figure(tuple(replace(p, layers=tuple(map(renewed, p.layers))) for p in before.panels))


def _scaled(panel: Panel, scale: Any) -> Panel:
    y = replace(panel.y, scale=scale, limits=(None, panel.y.limits[1]))
    return panel if scale == panel.y.scale else replace(panel, y=y)
