import inspect
import json

import pytest
from matplotlib.figure import Figure

import versionspace as vs
from versionspace.cli import commands


@pytest.mark.parametrize("verb", ["bound", "sample_size"])
def test_the_flags_are_the_functions_options(verb):
    flags = {each.name for each in getattr(commands, verb)().own}
    options = set(inspect.signature(getattr(vs, verb)).parameters)
    assert flags == options - {"on_failure"}


def test_json_has_every_digit(command):
    status, out, _ = command("bound --examples 1e6 --class-size 2^1000 --mistakes 7 --format json")
    expected = vs.bound(examples=10**6, class_size=2**1000, mistakes=7).table["upper"]
    assert status == 0
    assert [row["upper"] for row in json.loads(out)["rows"]] == pytest.approx(list(expected), 1e-14)


def test_printed_limits_are_rounded_outward(command):
    _, out, _ = command("bound --examples 100 --mistakes 10 --test-set")
    assert "0.1637177 " in out  # 0.16371762...
    _, out, _ = command("bound --examples 100 --mistakes 10 --test-set --two-sided")
    assert "0.04900468 " in out  # 0.049004689...


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("bound --examples 2 --vc-dim 5", "unsupported"),
        ("bound --examples 2:1e12:9:log --features 5", "1*"),
        ("bound --examples 5,100 --mistakes 2.5 --kl 1 --two-sided", " to "),
        ("sample-size --target-error 0.05 --vc-dim 10 --growth power", "452957"),
        ("sample-size --target-error 0.1 --train-error 0.05 --compression-size 9", "mistakes"),
    ],
)
def test_tables_fit_a_terminal_and_have_a_plot(command, tmp_path, line, shown):
    status, _, _ = command(
        f"{line} --details --output {tmp_path}/out.txt --plot {tmp_path}/out.svg"
    )
    text = (tmp_path / "out.txt").read_text()
    assert status == 0
    assert shown in text
    assert max(map(len, text.splitlines())) <= 80
    assert "<svg" in (tmp_path / "out.svg").read_text()


def test_the_plot_has_a_curve_for_each_bound():
    result = vs.bound(examples="10:1e6:12:log", vc_dim=4)
    curves = {line.get_label(): line for line in vs.plot(result, ax=Figure().add_subplot()).lines}
    assert len(curves) == 11
    for name, rows in result.table.groupby("name"):
        assert list(curves[name].get_ydata()) == list(rows["upper"])


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("bound --examples 10 --mistakes 11 --test-set", "--mistakes"),
        ("bound --examples 10 --test-set --delta 5", "give 0.05"),
        ("bound --examples 10", "--vc-dim"),
        ("bound --examples 10 --kl 1 --features 2", "only one"),
        ("sample-size --target-error 0.1 --train-error 0.1 --test-set", "above the training"),
    ],
)
def test_bad_input_ends_with_status_2(command, line, remedy):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert remedy in err
