"""The forms that turn a view's settings into calls, and the workers that make those calls."""

import asyncio
import itertools
import json
import socket
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loky import wrap_non_picklable_objects

import versionspace as vs
from tests.verbs.test_every_machine import Abstaining
from versionspace import progress
from versionspace.bounds.series import BOUNDS
from versionspace.display.page import Notes, TextTable
from versionspace.explorer import launch, tasks
from versionspace.explorer.answers import page_html
from versionspace.explorer.bounds import BoundForm
from versionspace.explorer.controls import settings_from
from versionspace.explorer.curve_form import CurveForm
from versionspace.explorer.scenes import SCENES
from versionspace.explorer.words import VALUES
from versionspace.explorer.workers import Worker
from versionspace.model.channels import CHANNELS
from versionspace.model.machines import MACHINES
from versionspace.model.patterns import PATTERNS
from versionspace.model.students import KINDS
from versionspace.verbs.compare import CompareRequest
from versionspace.verbs.sweep import sweep_request


def requested(call):
    """The checked request, which computes nothing."""
    if call.over:
        return sweep_request(CompareRequest, call.options, call.over).base
    return CompareRequest(**call.options)


@pytest.mark.parametrize("machine", MACHINES)
def test_nothing_unsupported_can_be_asked_for(machine):
    everything = {"machine": machine, "student": [*KINDS], "series": [*BOUNDS], "rsb": "1"}
    forms = {}
    for patterns, channel in zip(PATTERNS, itertools.cycle(("flips", "wedge"))):
        form = CurveForm(everything | {"patterns": patterns, "channel": channel})
        forms[form.call.command()] = form
    for command, form in forms.items():
        ticked = [
            name for each in form.controls.values() if each.kind == "ticks" for name in each.value
        ]
        table = form.call.having(alpha="1").result().table
        answered = table["series"][table["status"] != "unsupported"].str.removesuffix("-gap")
        assert {*answered} == {*ticked}, command


@settings(max_examples=40, deadline=None)
@given(st.sampled_from([*SCENES]), st.data())
def test_any_use_of_the_controls_gives_a_sound_call_or_a_message(scene, data):
    state = {"scene": scene}
    for _ in range(4):
        control = data.draw(st.sampled_from([*CurveForm(state).controls.values()]))
        values = st.sampled_from([*control.options] or ["", "x", "-1", "0.3", "2", "inf", "1,500"])
        value = data.draw(st.lists(values, unique=True) if control.kind == "ticks" else values)
        state = {k: v for k, v in state.items() if k not in control.clears} | {control.name: value}
        form = CurveForm(state)
        if control.kind == "box":
            assert form.controls[control.name].value == value
    if not form.faults:
        try:
            whole = requested(form.call)
        except vs.InputError:  # the verb's own objection, such as to a rate that diverges
            return
        assert not form.quick or {*requested(form.quick).series_names} < {*whole.series_names}


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_has_the_controls_that_it_speaks_of_first(name):
    form = CurveForm({"scene": name})
    assert {k for k, each in form.controls.items() if each.place == "first"} == {*form.first}
    assert form.scene is SCENES[name]
    assert requested(form.simulation).simulation


def test_the_sentence_of_the_ising_scene_says_where_the_jump_is():
    *_, shown = tasks.answer(CurveForm({"scene": "ising", "student": ["gibbs"], "series": []}).call)
    assert "alpha = 1.245 for typical student (Gibbs)." in shown.page.blocks[1].text


def test_the_parity_scene_can_be_simulated_with_any_number_of_units():
    for units in range(1, 10):
        call = CurveForm({"scene": "parity", "hidden": str(units)}).simulation
        assert call.options["dimension"] % units == 0


@pytest.mark.slow
def test_along_another_number_the_curves_stay_whole_while_the_points_arrive(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    state = {"student": ["hebb"], "series": [], "sweep": "label_noise", "trials": "2"}
    steps = [*tasks.simulation(CurveForm(state).simulation)]
    tables = [each.result.table for each in steps]
    assert [table["value_se"].count() for table in tables] == [6, 11, 17, 22, 28, 33]
    assert {table["value_se"].isna().sum() for table in tables} == {33}
    assert tables[0]["value_se"].dropna().tolist() == tables[-1]["value_se"].dropna().tolist()[:6]


def test_a_new_channel_appears_by_itself(monkeypatch):
    monkeypatch.setitem(CHANNELS, "abstaining", Abstaining)
    form = CurveForm({"channel": "abstaining"})
    assert "--channel abstaining" in form.call.command()
    assert "abstaining" in form.controls["channel"].options


def test_slow_curves_are_left_out_of_the_first_answer():
    form = CurveForm({"student": ["worst", "ridge", "hebb"], "tuning": "best", "series": []})
    assert form.quick.options["student"] == "hebb"
    assert CurveForm({"student": ["ridge"]}).quick is None


@pytest.mark.parametrize("question", VALUES["question"])
@pytest.mark.parametrize("kind", VALUES["class"])
def test_every_class_of_rules_starts_with_an_answer(question, kind):
    form = BoundForm({"question": question, "class": kind})
    assert not form.faults
    assert "ok" in {*form.call.result().table["status"]}


def test_a_message_names_the_controls_and_a_user_s_text_stays():
    said = page_html([Notes(["Give `groups_from` for '`id`', or `header=False`."])])
    assert "Give “Subjects from the sample names” for " in said
    assert "or “First row has names: no”." in said
    assert "Column of sample names" not in said
    assert ">`id`<" in page_html([TextTable({"cell": ["`id`"]})])


@pytest.mark.parametrize("text", ["", "3", "[1]", '{"a": 1}', json.dumps({"hidden": None})])
def test_a_damaged_address_gives_the_defaults(text):
    assert settings_from(text) == {}


def test_the_example_table_is_the_manual_s():
    shipped = Path(launch.__file__).with_name("static") / "patients.csv"
    assert (
        shipped.read_bytes() == (Path(__file__).parents[2] / "examples/patients.csv").read_bytes()
    )


def test_without_the_extra_or_the_port_it_says_what_to_do(monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(vs.InputError, match="`port`"),
    ):
        vs.explore(port=taken.getsockname()[1])
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.raises(vs.InputError, match=r'pip install "\.\[explore\]"'):
        vs.explore()


@pytest.mark.slow
def test_a_stopped_job_s_answers_never_reach_the_next_one():
    @wrap_non_picklable_objects
    def endless(takes_steps):
        with progress.task("waiting", 1):
            while True:
                yield "old"
                time.sleep(0.01)
                if takes_steps:
                    progress.advance(0)

    @wrap_non_picklable_objects
    def refused():
        yield "new"
        raise vs.InputError("no")

    async def run():
        worker = Worker()
        try:
            for takes_steps in (True, False):  # the second must be killed
                messages = worker.run(partial(endless, takes_steps))
                assert await anext(messages) == ("found", "old")
                await messages.aclose()
                assert [m async for m in worker.run(refused)] == [("found", "new"), ("fault", "no")]
        finally:
            worker.close()

    asyncio.run(run())
