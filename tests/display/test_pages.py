import math
import re
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import versionspace as vs
from versionspace.display.kinds import page_of
from versionspace.display.page import TextTable
from versionspace.display.text import limit_text, with_error
from versionspace.result_data import column_types, frame

SPHERICAL = vs.SphericalPerceptron()


def tables(result, details=True):
    return [block for block in page_of(result, details).blocks if isinstance(block, TextTable)]


def words(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("mean", "error", "text"),
    [
        (0.18462, 0.00866, "0.1846(87)"),
        (-0.5, 0.00997, "-0.500(10)"),
        (12.345, 1.5, "12.3(1.5)"),
        (140.2, 23.4, "140(23)"),
        (0.0, 0.0, "0"),
        (0.27754, math.nan, "0.2775"),
        (math.nan, math.nan, ""),
    ],
)
def test_a_mean_with_its_error(mean, error, text):
    assert with_error(mean, error) == text


@given(st.floats(1e-300, 1e12), st.integers(2, 8))
def test_a_printed_limit_still_holds(value, digits):
    low, high = (Decimal(limit_text(value, side, digits)) for side in ("lower", "upper"))
    assert low <= Decimal(repr(value)) <= high


def test_every_renderer_rounds_a_bound_up(tmp_path):
    result = vs.bound(examples=1000, mistakes=10, test_set=True)  # 0.016903175...
    for ending in ("html", "tex"):
        (vs.report if ending == "html" else vs.save)(result, tmp_path / f"bound.{ending}")
    written = [path.read_text() for path in tmp_path.iterdir()]
    for text in (repr(result), result._repr_html_(), *written):
        assert re.search(r"0\.01690318\b", text)
    (bounds, *_) = tables(vs.compare(SPHERICAL, alpha=1, only=True, series="vc-bound"))
    assert list(bounds.columns.values())[1] == ["1.178*"]  # 1.17741...


@pytest.mark.parametrize("machine", [SPHERICAL, vs.SphericalPerceptron(0.1), vs.ParityMachine(3)])
def test_the_default_comparison_is_one_screen_that_begins_with_what_was_found(machine):
    result = vs.compare(machine)
    lines = repr(result).splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 80
    assert " ".join(lines[1:]).startswith(result.details["summary"]["text"][0])
    bayes = result.table.query("series == 'bayes'")["test_error"].iloc[-1]
    assert any(line.split()[:1] == ["bayes"] and f"{bayes:.3g}" in line for line in lines)


@pytest.mark.parametrize(
    "compute",
    [
        lambda: vs.curve(SPHERICAL, "gibbs,hebb,bayes"),
        lambda: vs.profile(vs.IsingPerceptron(), alpha=[1, 2], overlap="0:0.9:9"),
        lambda: vs.landmarks(vs.IsingPerceptron()),
        lambda: vs.simulate(SPHERICAL, "hebb", alpha="1:9:9", dimension=[5, 9], trials=2),
        lambda: vs.sweep(vs.curve, SPHERICAL, "hebb", over={"label_noise": "0:0.4:9"}),
        lambda: vs.bound(examples="10:1e6:20:log", vc_dim=5),
        lambda: vs.sample_size(target_error=0.1, vc_dim=2),
    ],
)
def test_a_first_screen_opens_with_the_answer_and_the_details_have_each_note_once(compute):
    result = compute()
    lines = repr(result).splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 80
    assert " ".join(lines[1:]).startswith(result.details["summary"]["text"][0])
    everything = " ".join(result.to_text(details=True).split())
    for text, level in result.details["notes"][["text", "level"]].to_numpy():
        assert everything.count(text) == 1
        assert (text in words(result)) is (level != "detail")


def test_a_long_heading_leaves_the_meanings_their_room():
    asked = {"series": "vc-bound-consistent,counting-bound-consistent", "student": "gibbs"}
    text = repr(vs.compare(vs.ParityMachine(3), alpha=[1, 10, 100], only=True, **asked))
    assert re.search(r"Errors +alpha = 1 ", text)
    assert " VC bound, consistent students\n" in text


def test_a_notebook_spells_details_as_python_does_in_every_sentence():
    page = vs.audit([[0], [1], [2]], [0, 0, 1])._repr_html_()
    assert "to_text(details=True) and the report" in page


def test_order_parameters_are_details():
    result = vs.curve(SPHERICAL, alpha=2)
    assert "q" not in tables(result, details=False)[0].columns
    assert "q" in tables(result)[0].columns


def test_a_rule_named_as_a_bound_is_shown_as_a_student():
    result = vs.compare(SPHERICAL, only=True, student="hebb", alpha=2, dimension=9, trials=2)
    series = result.details["series"].assign(series="vc-bound", student="rule")
    table = result.table.assign(series="vc-bound")
    named = replace(result, table=table, details={**result.details, "series": series})
    assert "Simulated at N = 9" in named.to_text(details=True)
    assert "Bounds at" not in named.to_text(details=True)


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"test_set": True}, "With 95% confidence, the error is at most 16.4%."),  # 0.16372
        ({"test_set": True, "two_sided": True}, "the error is between 4.9% and 17.7%."),
        ({"test_set": True, "delta": 1e-20}, "With confidence 1 - 1e-20, the error"),
        ({"vc_dim": 90}, "the hypergeometric bound certifies nothing"),
    ],
)
def test_a_bound_answers_in_words_and_rounds_outward(options, answer):
    assert answer in vs.bound(examples=100, mistakes=10, **options).details["summary"]["text"][0]


def test_the_bound_that_is_quoted_does_not_depend_on_the_mistakes():
    for mistakes in (0, 500):  # the tightest is first one and then the other
        asked = {"vc_dim": 3, "name": "relative-deviation,vapnik-1998", "mistakes": mistakes}
        result = vs.bound(examples=1000, **asked)
        assert (result.table["name"][0] == "vapnik-1998") is bool(mistakes)
        assert "vapnik-1998" in result.details["summary"]["text"][1]


def test_the_details_have_every_alpha():
    result = vs.compare(SPHERICAL, alpha="0.1:100:40:log", only=True, student="hebb")
    assert len(tables(result)[0].rows) == 40


@pytest.mark.parametrize(
    ("series", "cell"),
    [("worst-gap", "0.281(24)>"), ("best-consistent", "0.281(24)<"), ("least-error", "0.281(24)")],
)
def test_a_search_is_marked_only_with_the_side_from_which_it_bounds_that_value(series, cell):
    result = vs.compare(vs.IsingPerceptron("spherical"), alpha=1)
    row = {"alpha": 1, "series": series, "value": 0.281, "value_se": 0.024, "dimension": 41}
    row |= {"method": "search", "status": "ok"}
    found = replace(result, table=frame([row], column_types(result.table)))
    assert tables(found)[0].rows == [("1", cell)]


def test_unsupported_series_are_one_line_and_test_error_shows_where_it_differs():
    noisy = vs.compare(
        vs.SphericalPerceptron(0.1), alpha=5, only=True, series="gibbs-bound", student="hebb"
    )
    assert list(tables(noisy)[0].columns) == ["alpha", "hebb", "hebb\ntest_error"]
    assert "Unsupported here: gibbs-bound." in words(noisy)
    for noise, is_shown in ((0, False), (0.1, True)):
        (table,) = tables(vs.curve(vs.SphericalPerceptron(noise), "hebb", alpha=2))
        assert ("test_error" in table.columns) is is_shown
        assert "penalty" not in table.columns


@pytest.mark.parametrize(
    ("verb", "options", "column"),
    [
        (vs.compare, {"alpha": 2, "only": True, "student": "hebb"}, "value"),
        (vs.curve, {"alpha": 2, "student": "hebb"}, "error"),
        (vs.profile, {"alpha": 5, "overlap": [0.2, 0.5], "rsb": 0}, "train_error"),
        (vs.simulate, {"alpha": 2, "student": "hebb", "dimension": 9, "trials": 1}, "error"),
    ],
)
def test_a_sweep_prints_every_setting_under_a_title_that_holds_for_all(verb, options, column):
    result = vs.sweep(verb, SPHERICAL, channel="probit", over={"sigma": [0.25, 0.75]}, **options)
    assert (
        page_of(result).title == f"{verb.__name__} over sigma: spherical perceptron, probit channel"
    )
    numbers = [float(text) for text in re.findall(r"\d\.\d+", result.to_text(details=True))]
    for value in (0.25, 0.75, *result.table[column]):
        assert any(number == pytest.approx(value, rel=1e-3) for number in numbers)


def test_swept_landmarks_that_move_get_a_column():
    moving, listed = tables(vs.sweep(vs.landmarks, vs.ParityMachine(2), over={"hidden": [2, 3]}))
    assert moving.columns["transition"] == ["1.2337006", "3.1890196"]
    assert moving.columns["spinodal"] == ["", "2.9066111"]
    assert ("gibbs-limit", "0.62465819") in [row[:2] for row in listed.rows]


def test_a_long_or_cut_down_result_prints_briefly():
    result = vs.curve(SPHERICAL, "hebb", alpha="1:2:500")
    assert "12 of 500 rows; to_text(details=True) has all." in repr(result)
    assert result._repr_html_().count("<tr>") == 13
    assert len(result.to_text(details=True).splitlines()) > 500
    assert "0.285634" in repr(vs.Result("curve", {}, result.table[["error", "status"]]))


@pytest.mark.slow
def test_the_main_job_prints_at_most_thirty_lines_and_two_notes():
    result = vs.compare(SPHERICAL, dimension=50, trials=2)
    lines = result.to_text().splitlines()
    assert len(lines) <= 30
    assert (result.details["notes"]["level"] != "detail").sum() <= 2


def test_a_profile_marks_only_what_is_inexact():
    result = vs.profile(SPHERICAL, alpha=5, overlap=[0.7, 0.9])
    assert list(result.table["status"]) == ["approximate", "ok"]
    columns = tables(result, details=False)[0].columns
    assert [name for name, cells in columns.items() if "~" in "".join(cells)] == ["entropy"]
