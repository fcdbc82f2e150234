import inspect
import io
import json
import re
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from tests.auditing.tables import clinic, subjects

QUICK = "audit table.csv --label status --permutations 19 --repeats 1"


@pytest.fixture
def table(command):
    clinic().to_csv("table.csv", index=False)
    return Path("table.csv")


def values(run):
    assert run.status == 0, run.err
    return {row["name"]: row["value"] for row in json.loads(run.out)["rows"]}


@pytest.mark.parametrize("verb", ["audit", "measure"])
def test_the_flags_are_the_functions_options(command, verb):
    flags = {
        flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", command(f"{verb} --help").out)
    }
    options = {
        *inspect.signature(getattr(vs, verb)).parameters,
        *inspect.signature(vs.read_table).parameters,
    }
    assert options - flags == {"features", "raw", "classifier", "on_failure", "source"}


def test_the_first_screen_has_the_answer_and_details_the_rest(command, table):
    reading = vs.read_table(table).attrs["reading"][0]
    out, everything = command(QUICK).out, command(f"{QUICK} --details").out
    assert out.index("signal") < out.index("The audit has 40 rows") < out.index("true class")
    assert "holdout-bound" in everything
    assert "holdout-bound" not in out
    assert max(map(len, everything.splitlines())) <= 80
    assert reading in " ".join(everything.split())


@pytest.mark.parametrize("classes", [2, 5, 12])
def test_a_table_with_every_trouble_still_fits_one_screen(command, classes):
    labels = np.arange(96) * classes // 96
    frame = clinic(96).assign(status=[f"a rather long name of class {c}" for c in labels])
    frame = frame.assign(copy=labels, day=pd.Timestamp("2024-01-01") + pd.to_timedelta(labels, "D"))
    frame = frame.assign(name=[f"s{row}" for row in range(96)], drift=frame["a"] + np.arange(96))
    frame.loc[:30, "b"], frame.loc[[50, 51], "status"] = np.nan, None
    pd.concat([frame, frame[-1:]]).to_csv("table.csv", index=False)
    out = command(QUICK).out
    assert out.count("Warning:") >= 4
    assert len(out.splitlines()) <= 40


def test_measure_prints_draws_and_reports_without_a_label(command, table):
    run = command("measure table.csv --ignore status --trials 20 --plot m.svg --report m.html")
    assert run.status == 0, run.err
    assert "like a perceptron with about" in " ".join(run.out.split())
    assert "your labels" not in run.out
    assert "coin tosses" in Path("m.svg").read_text()
    assert "vc-dim-floor" in Path("m.html").read_text()
    assert "<NA>" not in command("measure table.csv --trials 2 --format csv").err
    refused = command("measure table.csv --examples 41")
    assert (refused.status, "only 40 rows" in refused.err) == (2, True)


def test_a_file_as_people_save_it_gives_the_same_audit(command, table, monkeypatch):
    clean = values(command(f"{QUICK} --format json"))
    saved = clinic().to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    saved = f"Clinic, 2024\r\n\r\n{saved.replace('ill', 'ILL ', 1)}\r\n".encode("utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert values(command(f"{QUICK.replace('table.csv', '-')} --format json")) == clean


def test_groups_and_ignore(command):
    features, labels, groups = subjects(12, 3, 4)
    frame = pd.DataFrame(features, columns=list("abcd")).assign(status=labels, who=groups)
    frame.to_csv("table.csv", index=False)
    found = values(command(f"{QUICK} --groups who --ignore a,2 --ignore c --format json"))
    assert (found["groups"], found["features"], found["vc-bound"]) == (12, 1, None)


def test_warnings_name_flags(command):
    clinic().assign(age=range(20, 60)).to_csv("table.csv", index=False)
    assert "--ignore" in command(QUICK).out


def test_labels_are_not_markup(command):
    clinic().assign(status=["[red]a[/b]", "b\x1b[2J"] * 20).to_csv("table.csv", index=False)
    out = command(QUICK).out
    assert "[red]a[/b]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("flag", ["--output", "--plot", "--report"])
def test_the_input_is_never_overwritten(command, table, flag):
    before = table.read_bytes()
    Path("link.png").symlink_to(table)
    for target in "./table.csv", "link.png":
        run = command(f"{QUICK} {flag} {target}")
        assert (run.status, table.read_bytes()) == (2, before)
        assert "would overwrite" in run.err


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("", "give --label"),
        ("--label state", "'a', 'b', 'c' and 'status'"),
        ("--label a", "continuous"),
        ("--label status --ignore 1,2,3", "No column is usable"),
        ("--label status --permutations many", "--permutations"),
        ("--label status --plot p.png --y margin", "learning_curve"),
    ],
)
def test_bad_input_ends_with_status_2(command, table, options, remedy):
    run = command(f"audit table.csv {options}")
    assert (run.status, run.out) == (2, "")
    assert remedy in run.err


def test_one_run_writes_result_plot_and_report(command, table):
    run = command(f"{QUICK} --output a.json --plot a.svg --y permutations --report a.html")
    assert run.status == 0
    assert "<svg" in Path("a.svg").read_text()
    assert command("show a.json --report again.html").status == 0
    assert Path("again.html").read_text() == Path("a.html").read_text()


def test_a_terminal_without_unicode_gets_a_user_s_text_escaped(command):
    rows = "".join(f"{i},{i % 7},{'süß' if i % 2 else '酸'}\n" for i in range(24))
    Path("table.csv").write_text(f"a,b,größe\n{rows}", encoding="utf-8")
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="ascii")) as terminal:
        assert command("audit table.csv --label 3 --permutations 19 --repeats 1").status == 0
    assert rb"\u9178" in terminal.buffer.getvalue()
