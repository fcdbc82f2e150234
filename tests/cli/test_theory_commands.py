import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import versionspace as vs
from tests.faults import break_gibbs_at


@pytest.mark.parametrize(
    "line",
    [
        "compare",
        "compare --alpha 1e-3,1e6 --rsb 0 --student logistic,max-margin",
        "compare --machine ising --teacher spherical --alpha 0.5,2",
        "compare --machine parity --hidden inf --alpha 2,5",
        "compare --label-noise 0.1 --alpha 1,20",
        "curve --student worst,worst-consistent,gibbs,hinge --alpha 1e-3,3,1e6",
        "curve --machine parity --hidden 3 --alpha 1:5:5 --branch metastable",
        "profile --alpha 5 --overlap -1:1:5",
        "profile --machine ising --alpha 2 --overlap -0.3,0.4 --beta 1,3",
        "landmarks --machine ising",
        "landmarks --machine committee --hidden 3",
    ],
)
def test_tables_read_at_80_columns_in_plain_ascii(command, line):
    run = command(line)
    assert (run.status, run.err) == (0, "")
    assert max(map(len, run.out.splitlines())) <= 80
    assert run.out.isascii()
    assert "nan" not in run.out.lower().split()
    assert "`" not in run.out


def test_a_comparison_reports_the_best_penalty(command):
    best = vs.curve(vs.SphericalPerceptron(), "ridge", alpha=2, penalty="best").table["penalty"][0]
    assert f"{best:.3g}" in command("compare --alpha 2 --student ridge --penalty best").out.split()


@pytest.mark.parametrize("format", ["table", "csv"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("simulate --student hebb --patterns random-features --dimension 8 --trials 2", "fewer"),
        ("bound --examples 100 --test-set --delta 0.95", "often"),
    ],
)
def test_a_warning_is_printed_once(command, line, words, format):
    run = command(f"{line} --format {format}")
    assert (run.out + run.err).split().count(words) == 1


def test_an_opening_gives_a_student_s_error_once():
    result = vs.compare(student="gibbs,hebb", alpha=5)
    words = " ".join(result.details["summary"]["text"]).replace(".", " ").split()
    assert (words.count("118"), words.count("163")) == (1, 1)


def test_the_comparison_explains_itself(command):
    words = " ".join(command("compare --alpha 1,5 --rsb 1 --details").out.split())
    assert "1.178*" in words
    assert "0.4024~" in words
    for phrase in ("vacuous", "[theorem]", "[replica result: 1RSB]", "unstable", "--rsb asks"):
        assert phrase in words


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("curve --alpha -1", "out of range"),
        ("curve --alpha nan", "not a number"),
        ("curve --alpha 1e7", "1000000"),
        ("curve --alpha 1:2", "0.1:5:50"),
        ("curve --alpha 1,,2", "not a list"),
        ("curve --alpha 1:2:100001", "100,000"),
        ("profile --alpha 1:2:1000 --overlap 0:1:1000", "100,000"),
        ("profile --overlap 1.5", "[-1, 1]"),
        ("profile --machine ising --teacher spherical --overlap 0.9", "0.797884"),
        ("profile --beta -1", "--beta"),
        ("profile --beta 1 --rsb full", "Leave --beta out"),
        ("profile --machine parity --hidden 3 --beta 1", "Nothing requested uses --beta"),
        ("curve --hidden 3", "no option --hidden"),
        ("curve --machine parity", "Add --hidden"),
        ("curve --machine parity --hidden 2.5", "whole number"),
        ("curve --machine committee --hidden 4", "odd"),
        ("curve --machine isng", "Did you mean 'ising'"),
        ("curve --student gibs", "Did you mean 'gibbs'"),
        ("curve --machine parity --hidden 3 --student hebb", "gibbs, bayes"),
        ("curve --student hebb --rsb 2", "Nothing requested uses --rsb"),
        ("curve --student worst --rsb 99", "or full"),
        ("curve --student gibbs --penalty 2", "Nothing requested uses --penalty"),
        ("curve --student ridge --penalty -1", "or best"),
        ("curve --branch metastable", "Nothing requested uses --branch"),
        ("curve --label-noise 0.5", "[0, 0.5)"),
        ("compare --vc-ratio 0", "--vc-ratio"),
        ("compare --trials 5", "--dimension"),
        ("landmarks --machine ising --margin 1", "Nothing requested uses --margin"),
        ("compare --format xml", "csv"),
        ("compare --output missing/out.json", "does not exist"),
        ("compare --output .", "folder"),
        ("compare --plot out.gif", ".svg"),
        ("compare --plot same.svg --output same.svg", "its own file"),
        ("curve --y gap", "--plot"),
        ("show absent.json", "Check the path"),
    ],
)
def test_bad_input_gets_one_message_with_its_remedy(command, line, phrase):
    run = command(line)
    assert (run.status, run.out) == (2, "")
    assert run.err.count("\n") == 1
    assert phrase in run.err


def test_json_and_csv_hold_the_library_s_numbers_in_full(command):
    expected = vs.curve(vs.SphericalPerceptron(), "worst", alpha=[5, 2]).table["gap"].tolist()
    document = json.loads(command("curve --student worst --alpha 5,2 --format json").out)
    assert (document["format"], document["kind"]) == (2, "curve")
    assert [row["gap"] for row in document["rows"]] == expected
    run = command("curve --student worst --alpha 5,2 --format csv")
    assert [float(row["gap"]) for row in csv.DictReader(io.StringIO(run.out))] == expected
    assert "not theorems" in run.err


def test_show_prints_a_saved_result_as_the_verb_did(command):
    assert command("compare --alpha 1,5 --output saved.json").out == ""
    assert command("show saved.json").out == command("compare --alpha 1,5").out
    assert "would overwrite" in command("show saved.json --output saved.json").err


@pytest.mark.parametrize(
    ("ending", "mark"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_the_plot_s_format_follows_its_ending(command, ending, mark):
    assert command(f"curve --alpha 1,2 --plot curve.{ending}").status == 0
    assert Path(f"curve.{ending}").read_bytes().startswith(mark)


def test_a_failed_point_is_flagged_and_the_others_are_written(command, monkeypatch):
    break_gibbs_at(monkeypatch, 2)
    run = command("curve --alpha 1,2,3 --output out.csv")
    table = pd.read_csv("out.csv")
    assert run.status == 1
    assert "It broke." in run.err
    assert table["status"].tolist() == ["ok", "failed", "ok"]
    assert table["error"].isna().tolist() == [False, True, False]


def test_an_existing_output_survives_a_failed_run(command):
    Path("out.json").write_text("precious")
    assert command("curve --alpha -1 --output out.json").status == 2
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("out.json", "precious")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda d: d["details"].pop("series"),
        lambda d: d["rows"][0].update(value="much"),
        lambda d: d.update(kind="profile"),
        lambda d: d.update(rows=3),
    ],
)
def test_show_explains_an_edited_file(command, damage):
    document = json.loads(command("compare --alpha 1 --format json").out)
    damage(document)
    Path("edited.json").write_text(json.dumps(document))
    run = command("show edited.json")
    assert run.status == 2
    assert "Compute it again" in run.err


def test_a_user_s_text_is_never_respelt_as_a_flag(command):
    message = command(["curve", "--student", "`alpha`"]).err
    assert "Unknown --student '`alpha`'" in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("curve --channel logit:1 --label-noise 0.1", "--channel and --label-noise both say"),
        ("curve --sweep penalty", "Write each name once"),
        ("curve --student ridge --sweep penalty=1 --sweep penalty=2", "Write each name once"),
        ("compare --only", "Name a --student or a --series"),
    ],
)
def test_a_bad_problem_or_sweep_ends_with_status_2(command, line, cause):
    done = command(line)
    assert done.status == 2
    assert cause in done.err


def test_a_sweep_of_hidden_needs_no_hidden(command):
    done = command("curve --machine parity --alpha 9 --sweep hidden=2,3 --format csv")
    assert [line[:7] for line in done.out.splitlines()] == ["hidden,", "2,gibbs", "3,gibbs"]


@pytest.mark.parametrize("value", ["--patterns clusters:positive=2", "--channel flips:0.7"])
def test_a_bad_key_is_not_mistaken_for_the_option_of_its_name(command, value):
    done = command(f"curve {value}")
    assert done.status == 2
    assert done.err.count("--") == 1
    assert value.partition(":")[0] in done.err
