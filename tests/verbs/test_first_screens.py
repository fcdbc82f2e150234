"""Opening sentences and first screens where two features meet."""

import re

import pytest

import versionspace as vs
from versionspace.display.exports import wide_table
from versionspace.display.machine_plots import figure

POWER_LAW = "gaussian:covariance=power-law"


def opening(result):
    return " ".join(result.details["summary"]["text"])


def screen(result):
    return " ".join(result.to_text().split())


@pytest.mark.parametrize(("temperature", "beta"), [(0, None), (0.5, 10)])
def test_a_profile_finds_most_students_where_gibbs_is(temperature, beta):
    typical = vs.curve(alpha=5, temperature=temperature).table["overlap"][0]
    overlaps = [typical - 0.02, typical, typical + 0.02, 1]
    result = vs.profile(alpha=5, beta=beta, overlap=overlaps, rsb=0)
    assert f"most students lie at {typical:.3g}, with the error" in opening(result)


def test_a_tree_s_profile_claims_no_gap_and_no_peak_at_the_grid_s_end():
    result = vs.profile("parity", hidden=2, alpha=100, overlap=[0, 0.9])
    assert opening(result).endswith("computed, most students lie at 0.9 or above.")


def test_a_metastable_state_and_its_temperature_are_named():
    asked = {"branch": "metastable", "temperature": 0.5, "alpha": [1.6, 2]}
    text = screen(vs.curve("ising", **asked))
    assert "temperature 0.5 At alpha = 1.6, the error is 0.269 for metastable gibbs" in text
    assert "At alpha = 2 there is no metastable gibbs" in text
    assert "branch: metastable" in text


def test_a_curve_gives_an_unstable_extreme_from_one_side():
    assert "is at most 0.0781 for worst" in opening(vs.curve(student="worst", alpha=1e3, rsb=0))


@pytest.mark.parametrize(
    ("student", "channel"), [("logistic:0", None), ("gibbs,max-margin", "threshold:1")]
)
def test_the_consistent_bound_stays_while_some_student_fits(student, channel):
    asked = {"series": "vc-bound-consistent", "only": True, "alpha": 100}
    assert "consistent 0.0909" in screen(vs.compare(student=student, channel=channel, **asked))


def test_a_threshold_defeats_only_the_planes_through_the_origin():
    result = vs.compare(channel="threshold:1", alpha=100, rsb=0)
    assert "No plane through the origin fits" in opening(result)


@pytest.mark.parametrize("students", ["gibbs:0,gibbs:2", "gibbs:2,gibbs:0"])
def test_the_bound_on_gibbs_never_stands_beside_a_warm_one(students):
    table = vs.compare(student=students, series="gibbs-bound", only=True, alpha=10).table
    assert table.set_index("series")["status"]["gibbs-bound"] == "unsupported"


def test_a_swept_comparison_tells_the_error_that_its_table_shows():
    asked = {"only": True, "alpha": 2, "over": {"label_noise": [0, 0.3]}}
    result = vs.sweep(vs.compare, student="hebb", **asked)
    low, high = result.table["test_error"]
    assert re.search(f"test error of hebb runs from {low:.3g} .* to {high:.3g} ", opening(result))


def test_a_swept_scaling_law_is_told_and_drawn_at_equal_examples():
    asked = {"patterns": POWER_LAW, "examples": 100, "over": {"levels": [200, 400]}}
    result = vs.sweep(vs.curve, student="ridge", **asked)
    assert opening(result).startswith("At p = 100, the error of ridge runs from")
    (panel,) = figure(result, None, None).panels
    assert (panel.title, [list(each.x) for each in panel.layers]) == ("examples 100", [[200, 400]])


def test_a_sweep_counts_a_landmark_that_is_never_reached():
    result = vs.sweep(vs.landmarks, over={"label_noise": [0, 0.1]}, patterns=POWER_LAW)
    assert "separability runs from 2.99 (at label_noise = 0.1) to inf" in opening(result)


def test_a_note_whose_figure_moves_along_a_sweep_stands_once_with_its_setting():
    result = vs.sweep(vs.curve, alpha=5, over={"label_noise": [0.1, 0.2]})
    assert screen(result).count("version space is empty") == 1
    assert "At label_noise = 0.1: Past alpha = 2.99" in screen(result)
    assert any("At label_noise = 0.2: Past alpha = 2.39" in note for note in result.notes)


def test_a_simulated_sentence_has_its_standard_error_and_its_few_trials():
    asked = {"alpha": 4, "dimension": 10, "trials": 8}
    swept = vs.sweep(vs.simulate, student="hebb", over={"label_noise": [0, 0.01]}, **asked)
    assert opening(swept).count("+/-") == 2
    result = vs.compare(student="max-margin", only=True, label_noise=0.15, **asked)
    empty = result.details["simulation"]["empty_trials"][0]
    assert f"up to {empty} of a row's 8" in screen(result)


def test_a_map_of_a_rule_with_an_intercept_has_the_line_at_which_that_rule_ends():
    asked = {"channel": "logit:strength=2", "over": {"offset": [2], "alpha": [1, 9]}}
    lines = vs.sweep(vs.curve, student="max-margin", **asked).details
    alpha = lines["boundaries"].set_index("name")["alpha"]["separability-with-intercept"]
    assert alpha == pytest.approx(lines["jumps"]["alpha"][0])


def test_a_wide_comparison_has_the_test_error_that_the_bounds_are_about():
    asked = {"student": "hebb", "series": "vc-bound", "only": True, "alpha": 2}
    noisy = vs.compare(label_noise=0.1, **asked)
    assert wide_table(noisy)["hebb_test_error"][0] == noisy.table["test_error"].max()
    assert list(wide_table(vs.compare(**asked))) == ["alpha", "vc-bound", "hebb"]


def test_a_tree_s_profile_does_not_say_that_students_of_any_overlap_fit():
    row = vs.profile("parity:2", alpha=100, overlap=0).table.iloc[0]
    assert row[["train_error", "gap"]].isna().all()
    assert (row["status"], row["error"]) == ("ok", 0.5)
