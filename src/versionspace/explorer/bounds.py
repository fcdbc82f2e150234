"""The view of finite-sample bounds: what a sample certifies, and how large it must be."""

from typing import Any

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module, reactive

from versionspace.explorer.answers import Screen, answer_server, answer_ui, details_ui, screen_of
from versionspace.explorer.calls import Call
from versionspace.explorer.controls import Form, Settings, State, beside_controls, show_controls
from versionspace.explorer.jobs import Jobs
from versionspace.explorer.tasks import answer
from versionspace.explorer.words import VALUES
from versionspace.options import options_of
from versionspace.verbs.bound import BoundRequest
from versionspace.verbs.sample_size import SampleSizeRequest

_OPTIONS = options_of(BoundRequest) | options_of(SampleSizeRequest)
# Where each number starts, and the span of its slider.
_SLIDERS: dict[str, tuple[Any, Any]] = {
    "features": (10, (1, 1e4)),
    "vc_dim": (10, (1, 1e4)),
    "class_size": ("1000", None),
    "compression_size": (10, (1, 1e3)),
    "kl": (10, (0, 100)),
    "examples": (1000, (10, 1e7)),
    "mistakes": (20, (0, 200)),
    "target_error": (0.1, (0.001, 0.5)),
    "train_error": (0, (0, 0.5)),
    "true_error": (0.05, (0, 0.5)),
    "power": (0.8, (0.5, 0.99)),
    "delta": (0.05, (1e-4, 0.5)),
}


class BoundForm(Form):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        verb = self.choice("question", [*VALUES["question"]], kind="radio")
        kind = self.choice("class", [*VALUES["class"]], "features")
        is_test, is_bound = kind == "test_set", verb == "bound"
        plan = ["target_error", *(["true_error", "power"] if is_test else ["train_error"])]
        first = [kind] * (not is_test) + (["examples", "mistakes"] if is_bound else plan)
        options = {name: self.option(_OPTIONS[name], *_SLIDERS[name]) for name in [*first, "delta"]}
        self.place = "more"
        more = {"two_sided": True, "growth": kind == "vc_dim", "chance": is_test and is_bound}
        options |= {name: self.option(_OPTIONS[name]) for name, applies in more.items() if applies}
        self.call = Call(verb, {"test_set": is_test or None} | options)


@module.ui
def view() -> TagList:
    return TagList(beside_controls({"more": "More"}, answer_ui("answer")), details_ui("answer"))


@module.server
def server(input: Inputs, output: Outputs, session: Session, state: State, jobs: Jobs) -> None:
    form = reactive.calc(lambda: BoundForm(state()))

    def screen() -> Screen:
        if form().faults:
            return Screen(fault=form().faults[0])
        return screen_of(jobs.follow(session, "bound", answer, form().call, jobs.quick))

    show_controls(input, form, state)
    answer_server("answer", reactive.calc(screen))
