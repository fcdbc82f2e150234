"""The page, driven as a user would, against the verbs' own numbers."""

import gzip
import http.client
import io
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import versionspace as vs
from tests.explorer import driving
from tests.explorer.driving import answered, control, drop, find, slide, traces, visit
from versionspace.cli.app import main

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("explorer"),
    pytest.mark.skipif(not driving.CHROMIUM, reason="needs Chromium"),
]

PATIENTS = Path(__file__).parents[2] / "examples" / "patients.csv"
TABLE_BOX, SHEET_BOX = "[data-drop=source]", "[data-drop=labels]"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """At the end, the explorer must leave nothing behind."""
    scratch = tmp_path_factory.mktemp("explorer")
    with driving.explorer(scratch) as (process, printed):
        yield printed
    assert process.returncode == 130
    assert not [*scratch.iterdir()]


@pytest.fixture(scope="module")
def context():
    with driving.browser() as chromium:
        opened = chromium.new_context(
            viewport={"width": 1280, "height": 800}, reduced_motion="reduce"
        )
        opened.set_default_timeout(driving.PATIENCE)
        yield opened


@pytest.fixture
def page(context, address, tmp_path, monkeypatch):
    """It fails a test for any error of a script, and for any request to another address."""
    monkeypatch.chdir(tmp_path)
    opened, faults = context.new_page(), []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda said: said.type == "error" and faults.append(said.text))
    opened.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
    yield opened
    opened.close()
    assert not faults


def drawn(page, name, mode="lines"):
    found = (each for each in traces(page) if each["name"].startswith(name))
    return [each for each in found if each["mode"] == mode and each["x"][0] is not None]


def downloaded(page, ending):
    link = find(page, f"[id$=answer-{ending}]")
    expect(link).to_have_attribute("href", re.compile("download"))
    with page.expect_download() as download:
        link.click()
    return Path(download.value.path()).read_bytes()


def downloaded_table(page):
    return pd.read_csv(io.BytesIO(downloaded(page, "csv")))


def assert_code_gives_the_download(page, capsys):
    with pytest.raises(SystemExit):
        main([*shlex.split(answered(page))[1:], "--format", "csv"])
    exec(find(page, ".python").inner_text(), names := {})
    vs.save(names["result"], "python.csv")
    for source in (io.StringIO(capsys.readouterr().out), "python.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(source), downloaded_table(page))


def open_view(page, name):
    page.click(f"#view [data-value={name}]")
    page.wait_for_url(f"**%22{name}%22**")


def pick_by_typing(page, name, text):
    box = control(page, name, ".selectize-input")
    box.click()
    page.keyboard.press("Backspace")
    page.keyboard.insert_text(text)
    page.keyboard.press("End")
    find(page, f"[data-control={name}] .option").filter(has_text=text).first.click()


def test_a_first_visit_has_the_answer_above_the_chart_and_the_last_move_wins(page, address):
    page.goto(address)
    answered(page)
    expect(page.locator("header")).to_contain_text("a student learn", use_inner_text=True)
    page.hover("dfn:text('teacher')")
    expect(page.locator(".tooltip")).to_contain_text("labels the examples")
    sentence, chart = find(page, ".lead").bounding_box(), find(page, ".charts").bounding_box()
    assert sentence["y"] < chart["y"] < chart["y"] + chart["height"] < 800
    expect(find(page, ".scene")).to_contain_text("tight up to a logarithm")

    slide(page, "label_noise", 0.4, 0.3, 0.2)
    slide(page, "label_noise", 0.1)
    answered(page, "flips:0.1 ")
    [trace] = drawn(page, "worst student")
    gaps = vs.curve("spherical", "worst", alpha=trace["x"][::13], label_noise=0.1).table["gap"]
    assert trace["y"][::13] == pytest.approx(gaps.tolist(), rel=1e-4)

    control(page, "machine").select_option("ising")
    expect(control(page, "dimension")).to_have_value(str(vs.IsingPerceptron().default_dimension))
    expect(find(page, "[aria-pressed=true]")).to_have_count(0)


def test_pins_and_points_survive_a_reload_back_and_another_view(page, address, capsys):
    visit(page, address, student=["ridge"], series=[], dimension="20", trials="3")
    answered(page)
    find(page, "#curves-pin").click()
    control(page, "penalty").fill("30")
    answered(page, "--penalty 30")
    find(page, "#curves-simulate").click()
    answered(page, ",10")
    [points] = drawn(page, "ridge", "markers")
    means = vs.simulate("spherical", "ridge:30", alpha=points["x"], dimension=20, trials=3).table
    assert points["y"] == pytest.approx(means["error"].tolist())
    before = traces(page)

    open_view(page, "bounds")
    page.go_back()
    page.click(".scenes [data-value=pruning]")
    answered(page, "--selection")
    page.go_back()
    answered(page, "--dimension 20")
    page.reload()
    answered(page, "--dimension 20")
    assert traces(page) == before
    expect(find(page, ".charts")).to_contain_text("pinned: Penalty = 1")
    table = downloaded_table(page)
    assert table["value"][table["pinned"].notna()].tolist() == pytest.approx(before[0]["y"])
    with_pin = downloaded(page, "png")
    find(page, "[data-input=curves-unpin]").click()
    expect(find(page, ".charts")).not_to_contain_text("pinned")
    assert downloaded(page, "png") != with_pin
    assert_code_gives_the_download(page, capsys)


def test_a_job_goes_on_until_it_is_stopped_and_leaves_what_it_finished(page, address, context):
    visit(page, address, student=["hebb"], series=[], dimension="1000", trials="200")
    answered(page)
    find(page, "#curves-simulate").click()
    answered(page, "--simulated-alpha")
    page.reload()
    find(page, ".js-line").first.wait_for(state="attached")
    line = find(page, ".js-line").first.bounding_box()
    page.mouse.move(line["x"] + 1, line["y"] + 1)
    page.wait_for_selector(".hovertext")
    page.mouse.click(line["x"] + 1, line["y"] + 1)
    expect(page.locator(".modal .command")).to_have_text(
        "versionspace profile --machine spherical --alpha 0.1"
    )
    expect(page.locator(".modal .plot")).to_be_in_viewport()
    page.click(".modal-footer button")

    with context.new_page() as second:
        visit(second, address, "bounds")
        answered(second)
        second.click("#running button")
    expect(page.locator("#running button")).to_have_count(0)
    places = shlex.split(answered(page))[-1].split(",")
    assert drawn(page, "Hebb", "markers")[0]["x"] == [*map(float, places)]
    assert downloaded_table(page)["value_se"].count() == len(places) < 6


_FITS = """width => {
    const box = part => document.querySelector(part).getBoundingClientRect();
    const [title, plot] = [box(".ytitle"), box(".plot")];
    const isWhole = plot.top <= title.top && title.bottom <= plot.bottom && plot.left <= title.left;
    return isWhole && document.documentElement.scrollWidth <= width;
}"""


def test_the_scenes_draw_and_fit_a_projector_and_a_phone(page, address):
    visit(page, address, scene="descent")
    answered(page, "--sweep")
    find(page, ".plot").evaluate("plot => plot.emit('plotly_click', {points: [{x: 3}]})")
    expect(page.locator(".modal .command")).to_contain_text("width=3,")
    page.click(".modal-footer button")
    scenes = {"ising": "amp", "parity": "--hidden 3", "online": "online", "vc": "spherical --alpha"}
    for name, words in scenes.items():
        page.click(f".scenes [data-value={name}]")
        answered(page, words)
        assert len(traces(page)) >= 2
    for width, height in ((1024, 768), (390, 800)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(_FITS, arg=width)
    sidebar, charts = find(page, ".sidebar").bounding_box(), find(page, ".charts").bounding_box()
    assert sidebar["y"] > charts["y"] + charts["height"]


def test_the_calculator_asks_for_a_number_and_the_planner_plans(page, address, capsys):
    visit(page, address, "bounds")
    control(page, "examples").fill("1,500")
    answered(page, "--examples 1500")
    expect(find(page, ".lead")).to_contain_text("on 1,500 examples")
    assert_code_gives_the_download(page, capsys)
    control(page, "mistakes").fill("")
    expect(find(page, ".fault")).to_have_text("“Mistakes” is empty. Type a number.")
    expect(find(page, ".plot, .downloads")).to_have_count(0)
    control(page, "mistakes", "[type=range]").press("End")
    answered(page, "--mistakes 200")

    control(page, "question", "[value=sample_size]").check()
    control(page, "class").select_option("test_set")
    control(page, "true_error").fill("0.15")
    control(page, "target_error").fill("0.2")
    expect(find(page, ".lead")).to_contain_text("365")


def test_an_audit_outlives_the_page_and_a_user_s_names_stay_text(page, address, capsys, tmp_path):
    markup, path = "<img src=x onerror=alert(1)> $a$", tmp_path / "Ann's #1 & 2.csv"
    table = pd.read_csv(PATIENTS).iloc[:, :8].rename(columns={"diagnosis": markup})
    table[markup] = "<b>, " + table[markup].where(table.index >= 8, "other")
    table.drop(columns="sex").to_csv(path, sep=";", index=False)
    visit(page, address, "audit")
    drop(page, ".purpose", path)
    expect(find(page, ".preview")).to_contain_text("semicolon")
    control(page, "classes", "[value$=other]").uncheck()
    control(page, "permutations").fill("19")
    find(page, "#audit-start").click()
    page.wait_for_selector("#running button")
    open_view(page, "curves")
    page.go_back()
    page.reload()
    answered(page)
    classes = ["<b>, ill", "<b>, healthy"]
    result = vs.audit(vs.read_table(path), label=markup, classes=classes, permutations=19)
    expect(find(page, ".verdict")).to_have_text(result.details["summary"]["text"][0])
    assert not find(page, ":is(img, .plot b, .charts li b, .plot tspan[style*=bold])").count()
    assert b"Ann&#39;s #1 &amp; 2.csv" in downloaded(page, "html")
    assert_code_gives_the_download(page, capsys)

    (bad := tmp_path / "cut.csv.gz").write_bytes(gzip.compress(PATIENTS.read_bytes())[:900])
    drop(page, f"{TABLE_BOX} .input-group", bad)
    expect(find(page, ".fault")).to_contain_text("damaged")
    expect(find(page, ":is(.verdict, .plot, [data-control=classes])")).to_have_count(0)


def test_a_sheet_may_come_first_and_a_wide_or_turned_table_is_no_dead_end(page, address, tmp_path):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 1000)).round(2)).add_prefix("g")
    genes.index, genes["g500"] = pd.Index([f"S{k}" for k in range(12)], name="id"), [0, 1] * 6
    genes.to_csv(wide := tmp_path / "wide.csv")
    sheet = pd.DataFrame({"state": ["a", "b", "c"] * 4}, genes.index)
    sheet.to_csv(tmp_path / "sheet.csv")
    visit(page, address, "audit")
    drop(page, f"{SHEET_BOX} .input-group", tmp_path / "sheet.csv")
    expect(find(page, SHEET_BOX)).to_contain_text("Remove")
    drop(page, TABLE_BOX, wide)
    expect(control(page, "label", "select")).to_have_value("state")
    control(page, "classes", "[value=c]").uncheck()
    pick_by_typing(page, "label", "g501")
    page.wait_for_url("**g501**")
    assert "classes" not in page.url
    find(page, "[data-value=labels]").click()
    expect(find(page, ".preview")).to_contain_text("1,001 columns")

    sheet.join(genes.iloc[:, :5]).T.to_csv(turned := tmp_path / "turned.csv")
    drop(page, TABLE_BOX, turned)
    expect(control(page, "label", "select")).to_have_value("state")
    switch = control(page, "transpose", "[value=yes]")
    expect(switch).to_be_checked()
    expect(switch).to_be_in_viewport()
    (bad := tmp_path / "cut.gz").write_bytes(gzip.compress(PATIENTS.read_bytes())[:900])
    drop(page, SHEET_BOX, bad)
    expect(find(page, ".fault")).to_contain_text(re.compile("sample sheet.*damaged"))


def test_the_example_table_serves_the_measurement_too(page, address, capsys):
    Path("patients.csv").write_bytes(PATIENTS.read_bytes())
    visit(page, address, "audit")
    find(page, "[data-value=example]").click()
    open_view(page, "measure")
    control(page, "examples").fill("20,40")
    control(page, "trials").fill("4")
    find(page, "#measure-start").click()
    assert "measure patients.csv --label diagnosis" in answered(page)
    expect(find(page, ".lead")).to_contain_text("fits noise")
    assert_code_gives_the_download(page, capsys)

    visit(page, address, "audit", source=str(PATIENTS))
    expect(find(page, TABLE_BOX)).to_contain_text("No table at hand?")


def test_only_its_own_page_with_the_token_is_answered(address):
    parts = urlsplit(address)
    assert parts.hostname == "127.0.0.1"
    own = f"http://{parts.netloc}"
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection(parts.netloc, timeout=60)
        try:
            connection.request(method, path, headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()

    socket = f"{parts.path}websocket/"
    assert status(parts.path) == 200
    assert status(socket, Origin=own, **upgrade) == 101
    refused = [
        status("/"),
        status("/wrong/"),
        status(parts.path, Host="other.example"),
        status(parts.path, Origin="http://other.example"),
        status(f"{parts.path}session/0/upload/0", "POST"),
        status(socket, **upgrade),
        status(socket, Origin="http://other.example", **upgrade),
        status(socket, Origin=own, Host="other.example", **upgrade),
        status("/websocket/", Origin=own, **upgrade),
    ]
    assert refused == [403] * len(refused)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


_IN_A_TERMINAL_AND_AN_EVENT_LOOP = """
import asyncio, os, signal, sys, versionspace as vs
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # which the tests may have inherited from nohup
os.login_tty(int(sys.argv[1]))
async def cell():
    vs.explore(browser=False)
asyncio.run(cell())
"""


@pytest.mark.skipif(not hasattr(os, "login_tty"), reason="needs a POSIX terminal")
def test_closing_the_terminal_deletes_the_uploads_and_a_start_those_of_a_killed_run(
    context, tmp_path
):
    killed, living = (tmp_path / f"versionspace-explorer-{pid}-x" for pid in (2**30, os.getpid()))
    for folder in (killed, living):
        folder.mkdir()
    window, terminal = os.openpty()
    command = [sys.executable, "-c", _IN_A_TERMINAL_AND_AN_EVENT_LOOP, str(terminal)]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, pass_fds=[terminal], env=environment) as process:
        os.close(terminal)
        with os.fdopen(window) as screen, context.new_page() as page:
            visit(page, screen.readline().strip(), "audit")
            drop(page, TABLE_BOX, PATIENTS)
            expect(find(page, TABLE_BOX)).to_contain_text("Remove")
            assert not killed.exists()
            assert PATIENTS.read_bytes() in [
                p.read_bytes() for p in tmp_path.glob("*/*") if p.is_file()
            ]
            family = psutil.Process(process.pid).children(recursive=True)
            screen.close()
            deadline = time.monotonic() + 60
            while any(map(is_alive, family)):
                assert time.monotonic() < deadline
                time.sleep(0.1)
    assert [*tmp_path.iterdir()] == [living]
