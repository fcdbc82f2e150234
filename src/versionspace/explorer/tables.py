"""The views of a user's table, `audit` and `measure`. They share their files and settings."""

import json
import secrets
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from versionspace.auditing.learners import MODELS
from versionspace.explorer import answers, controls, tasks
from versionspace.explorer.answers import Screen, button
from versionspace.explorer.calls import Call, Upload
from versionspace.explorer.controls import Form, Settings, State, place
from versionspace.explorer.jobs import Job, Jobs
from versionspace.options import OptionField, options_of
from versionspace.tables.options import ReadingOptions
from versionspace.verbs.audit import AuditRequest
from versionspace.verbs.measure import MeasureRequest

_UPLOADS = {"example": Upload("patients.csv", Path(__file__).with_name("static") / "patients.csv")}
_REQUESTS = {"audit": AuditRequest, "measure": MeasureRequest}
_BOXES = {"source": "Table", "labels": "Sample sheet, if the labels are in a second file"}
_FOLDED = {"columns": "What the columns are", "fitting": "Fitting", "reading": "Reading the file"}
_COLUMN, _COLUMNS = ("groups", "batch", "predictions", "scores"), ("ignore", "categorical", "keep")
_OWN = {"labels", "transpose", "model", "classes", "positive", "workers", *_COLUMN, *_COLUMNS}
_AFTER_READING = {"label", "groups_from", "below_limit"}  # no preview needs these
_PRIVACY = "Nothing leaves this machine, and the explorer deletes its copy when it ends."


class TableForm(Form):
    """The controls of the columns come once ``read`` has answered. So does ``call``."""

    def __init__(self, verb: str, settings: Settings, read: Callable[[Call], Job]) -> None:
        super().__init__(settings)
        self.files = {n: _UPLOADS[key] for n in _BOXES if (key := str(settings.get(n))) in _UPLOADS}
        self.call: Call | None = None
        self.preview: tasks.Preview | None = None
        model = self.choice("model", {name: each.name for name, each in MODELS.items()})
        if "source" not in self.files:
            return
        reading = self._options("reading", options_of(ReadingOptions), _AFTER_READING)
        reading["transpose"] = {"yes": True, "no": False}.get(str(settings.get("transpose")))
        job = read(Call("read_table", reading, files=self.files))
        self.preview, self.place = None if self.faults else job.found(), "layout"
        self.faults += filter(None, [job.fault()])
        found = "yes" if self.preview and self.preview.is_transposed else "no"
        self.choice("transpose", ["no", "yes"], found, kind="radio", clears=["label"])
        if self.preview:
            declared = options_of(_REQUESTS[verb])
            options = self._columns(self.preview, declared) | {"model": model}
            options |= self._options("fitting", declared, {"label", *reading})
            self.call = Call(verb, {**options, **self.preview.call.options}, files=self.files)

    def _options(self, place: str, declared: dict[str, OptionField], done: set[str]) -> Any:
        """A control for each option that has none of its own."""
        self.place, rest = place, (v for k, v in declared.items() if k not in done | _OWN)
        return {each.name: self.option(each) for each in rest if not each.option.is_python_only}

    def _columns(self, found: tasks.Preview, declared: dict[str, OptionField]) -> dict[str, Any]:
        names = {name: name for name in ("", *found.classes, *found.columns)}
        self.place, chosen = "run", dict[str, Any]()
        if "label_from" not in found.call.options:
            likeliest, clears = next(iter(found.classes), ""), ("classes", "positive")
            chosen["label"] = self.choice("label", names, likeliest, kind="columns", clears=clears)
        self.place = "columns"
        classes = {name: name for name in found.classes.get(chosen.get("label", ""), [])}
        if len(classes) > 2 and (picked := self.several("classes", classes, classes)) != [*classes]:
            quoted = ('"{}"'.format(name.replace('"', '""')) for name in picked)
            chosen["classes"], classes = ",".join(quoted), {name: name for name in picked}
            self.faults += ["Tick at least two `classes`."] * (len(picked) < 2)
        if len(classes) == 2 and "positive" in declared:
            either = {"": "automatic"} | classes
            chosen["positive"] = self.choice("positive", either, label="Positive class")
        for name in (name for name in (*_COLUMN, *_COLUMNS) if name in declared):
            pick = self.choice if name in _COLUMN else self.several
            chosen[name] = pick(name, names, kind="columns", help=declared[name].option.help)
        return chosen


@module.ui
def view(purpose: str, action: str) -> TagList:
    def box(name: str, words: str) -> Tag:
        file = ui.input_file(name, words, button_label="Choose")
        return tags.div(file, ui.output_ui(f"{name}_file"), data_drop=name)

    start = ui.input_action_button("start", action, class_="btn-primary")
    main = [
        tags.p(purpose, class_="purpose"),
        tags.div(*map(box, _BOXES, _BOXES.values()), class_="drops"),
        ui.output_ui("reading_fault"),
        tags.div(place("run"), start, class_="run"),
        answers.answer_ui("answer"),
        tags.div(place("layout"), ui.output_ui("preview"), class_="preview"),
    ]
    return TagList(controls.beside_controls(_FOLDED, *main), answers.details_ui("answer"))


@module.server
def server(input: Inputs, output: Outputs, session: Session, state: State, jobs: Jobs) -> None:
    verb = str(session.ns)  # the module's id

    def read(call: Call) -> Job:
        return jobs.follow(session, verb, tasks.preview, call, jobs.reader)

    form = reactive.calc(lambda: TableForm(verb, state(), read))

    @reactive.calc
    def screen() -> Screen:
        if form().call and form().faults:
            return Screen(fault=form().faults[0])
        job = jobs.started().get(repr(form().call))
        return Screen(job.found(), job.fault()) if job else Screen()

    def set_files(**keys: str) -> None:
        """What was said of another table's columns and layout is forgotten."""
        kept = [*_BOXES, "model"] if "source" in keys else state()
        state.set({name: value for name, value in state().items() if name in kept} | keys)

    def receive(name: str) -> None:
        @reactive.effect
        @reactive.event(input[name])
        def _() -> None:
            file, key = input[name]()[0], secrets.token_hex(6)
            path = Path(tempfile.gettempdir(), key)  # Shiny deletes its own with the page
            _UPLOADS[key] = Upload(file["name"], Path(shutil.move(file["datapath"], path)))
            set_files(**{name: key})

    @reactive.effect
    @reactive.event(input.files)
    def _() -> None:
        table, sheet = (str(state().get(name, "")) for name in _BOXES)
        moves = {"example": {"source": "example"}, "swap": {"source": sheet, "labels": table}}
        set_files(**moves.get(input.files(), {input.files(): ""}))

    @reactive.effect
    @reactive.event(input.start)
    def _() -> None:
        if (call := form().call) and not form().faults:
            jobs.start(tasks.report, call)

    def named(name: str, *more: Tag) -> TagList | None:
        """The file in that box, with its buttons."""
        file = form().files.get(name)
        return file and TagList(tags.b(file.name), button("files", name, "Remove"), *more)

    @render.ui
    def reading_fault() -> Tag | None:
        return answers.fault_box(form().faults[0]) if form().faults and not form().call else None

    @render.ui
    def source_file() -> TagList:
        example = TagList("No table at hand?", button("files", "example", "Try an example"))
        return named("source") or example

    @render.ui
    def labels_file() -> TagList | None:
        return named("labels", button("files", "swap", "Swap with the table"))

    @render.ui
    def preview() -> Tag | str:
        if found := form().preview:
            names = json.dumps(found.columns)
            return tags.div(answers.page_html(found.blocks), data_columns=names)
        is_reading = "source" in form().files and not form().faults
        return "Reading the file…" if is_reading else _PRIVACY

    for name in _BOXES:
        receive(name)
    controls.show_controls(input, form, state)
    answers.answer_server("answer", screen)
