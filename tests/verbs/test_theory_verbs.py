import math

import numpy as np
import pytest

import versionspace as vs
from tests.faults import break_gibbs_at
from versionspace.theory.records import Point

SPHERICAL = vs.SphericalPerceptron()


def values(result):
    return result.table.set_index("series")["value"]


def test_the_main_comparison():
    result = vs.compare(SPHERICAL, alpha=5, rsb=1)
    rate = 2 * math.log(10) - 1.8 * math.log(9)
    expected = {"vc-bound": math.sqrt(rate), "vc-bound-consistent": rate / math.log(2)}
    expected |= {"gibbs-bound": 0.4, "worst-gap": 0.4024368}  # from a separate implementation
    assert dict(values(result)[list(expected)]) == pytest.approx(expected, rel=1e-6)
    assert any("unstable" in note for note in result.notes)


def test_a_vacuous_bound_keeps_its_value():
    table = vs.compare(SPHERICAL, alpha=0.5).table.set_index("series")
    assert table.loc["gibbs-bound", "value"] == 4
    assert set(table.index[table["vacuous"]]) == {"vc-bound", "vc-bound-consistent", "gibbs-bound"}


def test_a_smaller_vc_ratio_rescales_the_bounds_and_is_flagged():
    result = vs.compare(SPHERICAL, alpha=2, vc_ratio=0.25)
    assert values(result)["vc-bound"] == values(vs.compare(SPHERICAL, alpha=8))["vc-bound"]
    assert any("not guaranteed" in note for note in result.notes)


def test_the_parity_bound_is_kept_apart_from_its_floor():
    result = vs.compare(vs.ParityMachine(3), alpha=10)
    assert values(result)["gibbs-bound"] == pytest.approx(2 * 5.420894 / 10, rel=1e-6)
    assert values(result)["gibbs-bound-floor"] == pytest.approx(4.974516 / 10, abs=1e-5)
    kinds = result.details["series"].set_index("series")["kind"]
    assert (kinds["gibbs-bound"], kinds["gibbs-bound-floor"]) == ("theorem", "replica")


def test_noise_is_never_ignored():
    noisy = vs.SphericalPerceptron(label_noise=0.1)
    status = vs.compare(noisy, alpha=20).table.set_index("series")["status"]
    assert status[["gibbs-bound", "gibbs", "bayes"]].tolist() == ["unsupported", "empty", "ok"]
    for verb, options in ((vs.curve, {"alpha": 4}), (vs.profile, {"alpha": 4}), (vs.landmarks, {})):
        tree = verb(vs.ParityMachine(3), channel="flips:0.1", **options)
        assert tree.table["status"][0] == "unsupported"
        assert "only with clean labels" in " ".join(repr(tree).split())
    assert "gibbs-limit" not in set(vs.landmarks(noisy).table["name"])


def test_added_rules_with_one_name_stay_apart():
    rules = [vs.Penalized("ridge", 0.1), vs.Penalized("ridge", 1), "gibbs"]
    added = values(vs.compare(SPHERICAL, alpha=1, student=rules))
    assert added.index.is_unique
    # GCMProject (IdePHICS)
    assert added[["ridge(0.1)", "ridge(1)"]].tolist() == pytest.approx(
        [0.2753825, 0.2586947], abs=2e-6
    )


def test_a_dimension_adds_the_simulation_and_the_finite_bounds():
    machine = vs.IsingPerceptron()
    table = vs.compare(machine, alpha=[1, 8], dimension=[9, 13], trials=3, delta=0.01).table
    finite = table[table["dimension"] == 13].set_index(["series", "alpha"])
    simulated = vs.simulate(machine, "worst", alpha=8, dimension=13, trials=3).table.iloc[0]
    assert finite.loc[("worst-gap", 8), "value"] == simulated["gap"]
    assert finite.loc[("worst-gap", 8), "value_se"] == simulated["gap_se"]
    bounds = vs.bound(examples=104, vc_dim=13, delta=0.01).table.set_index("name")["upper"]
    assert finite.loc[("vc-bound", 8), "value"] == bounds["parrondo-van-den-broeck"]
    assert finite.loc[("vc-bound-consistent", 8), "value"] == bounds["engel-fink"]


@pytest.mark.parametrize("point", [None, Point("ok", "RS"), Point("ok", "RS", error=1.5)])
def test_a_failed_row_raises_with_the_partial_result(monkeypatch, point):
    break_gibbs_at(monkeypatch, 2, point)
    with pytest.raises(vs.ConvergenceError) as raised:
        vs.curve(SPHERICAL, "gibbs", alpha=[1, 2])
    flagged = vs.curve(SPHERICAL, "gibbs", alpha=[1, 2], on_failure="flag")
    for result in (raised.value.result, flagged):
        assert result.table["status"].tolist() == ["ok", "failed"]
        assert np.isnan(result.table["error"][1])


def test_landmarks_that_join_bounds_and_theory():
    marks = vs.landmarks(SPHERICAL, margin=5).table.set_index("name")["value"]
    expected = {  # from a separate implementation
        "rs-crosses-vc-bound": 4556.99782495757,
        "vc-bound-vacuous-until": 2.50363148549863,
        "vc-bound-consistent-vacuous-until": 4.54430341397849,
        "gibbs-bound-vacuous-until": 2,
        "capacity": 0.0384615384902,
    }
    assert marks.index.is_unique
    assert dict(marks[list(expected)]) == pytest.approx(expected, rel=1e-9)


def test_a_profile_keeps_the_order_asked_and_has_the_version_space_s_entropy():
    table = vs.profile(SPHERICAL, alpha=[1, 0], overlap=[0.5, -0.9, 0.5]).table
    assert table["overlap"].tolist() == [0.5, -0.9, 0.5] * 2
    assert -1 < table["entropy"][0] < 0
    assert table["entropy"].tolist()[1:] == [-math.inf, table["entropy"][0], 0, 0, 0]


def test_the_order_parameter_function_of_one_step_is_the_row_s_own():
    result = vs.curve(SPHERICAL, "worst", alpha=5, rsb=1)
    steps = result.details["order_parameter_function"]
    assert steps[["q", "y"]].to_numpy().tolist() == result.table[["q0", "y"]].to_numpy().tolist()


def summary(*arguments, **options):
    return " ".join(vs.compare(*arguments, **options).details["summary"]["text"])


def test_a_comparison_says_what_it_found():
    assert summary(SPHERICAL, alpha=[1, 100]) == (
        "At alpha = 100, VC theory bounds the gap between test and training error by 0.251; the "
        "worst student's is 0.105, 2.4 times less. As alpha grows the bound is tight up to a "
        "logarithm, but it says nothing below alpha = 2.504. For students with no training error, "
        "the error is bounded by 0.0909; the worst has 0.0148 and a typical one has 0.00625."
    )
    assert "below alpha = 2.504" in summary(SPHERICAL, alpha=[0.5, 5])


@pytest.mark.parametrize("only", [False, True])
def test_a_first_screen_s_sentence_and_table_show_the_same_error(only):
    result = vs.compare(SPHERICAL, student="logistic", only=only, alpha=10, channel="flips:0.1")
    test_error = result.table.set_index("series")["test_error"]["logistic"]
    text = result.to_text()
    assert text.count(f"{test_error:.3g}") == 2
    assert "Test errors" in text


def test_with_noise_a_comparison_speaks_of_test_errors():
    bayes = vs.curve(SPHERICAL, "bayes", alpha=100, channel="flips:0.1").table["test_error"][0]
    assert f"has the test error {bayes:.3g}" in summary(SPHERICAL, alpha=100, channel="flips:0.1")


@pytest.mark.parametrize(
    ("verb", "options", "sentence"),
    [
        (vs.curve, {"student": "gibbs,hebb", "alpha": [1, 5]}, "is 0.118 for gibbs and 0.163 for"),
        (vs.curve, {"alpha": [1, 9], "channel": "flips:0.2"}, "At alpha = 9 there is no gibbs"),
        (vs.profile, {"alpha": 5, "overlap": [0, 0.9]}, "largest at 0, where it is 0.391"),
        (vs.landmarks, {"machine": "ising"}, "phase transition at alpha = 1.245"),
    ],
)
def test_each_verb_opens_with_its_answer(verb, options, sentence):
    assert sentence in " ".join(verb(**options).details["summary"]["text"])


def test_the_symmetry_is_fully_broken_unless_an_ansatz_is_chosen():
    default = vs.curve(SPHERICAL, "worst", alpha=1e4)
    full = vs.curve(SPHERICAL, "worst", alpha=1e4, rsb="full").table["gap"][0]
    assert default.table["gap"][0] == full == pytest.approx(1.0907 / 100, rel=5e-3)
    assert values(vs.compare(SPHERICAL, alpha=1e4))["worst-gap"] == full
    assert not any("`rsb`" in note for note in default.notes)


def test_the_ising_comparison_shows_theorems_and_no_refuted_conjecture():
    kinds = vs.compare("ising", alpha=1).details["series"].set_index("series")["kind"]
    assert "conjecture" not in set(kinds)
    assert {"entropy-bound", "bayes"} <= set(kinds.index)


def test_no_bound_stands_beside_a_rule_that_is_no_perceptron():
    def nearest(patterns, labels):
        return lambda fresh: labels[(fresh @ patterns.T).argmax(axis=1)]

    options = {"alpha": 2, "dimension": 5, "trials": 2, "effort": 0.01}
    result = vs.compare(SPHERICAL, student=nearest, **options)
    assert not result.table["series"].str.contains("bound").any()
    assert "No bound on this machine covers nearest" in " ".join(result.details["summary"]["text"])
    plane = vs.compare(SPHERICAL, student=lambda patterns, labels: labels @ patterns, **options)
    assert "vc-bound" in set(plane.table["series"])


def test_two_spellings_of_one_list_simulate_the_same_points():
    options = {"student": "hebb", "only": True, "dimension": 10, "trials": 1}
    first, second = (
        vs.compare(SPHERICAL, alpha=text, **options).parameters["simulated_alpha"]
        for text in ("0.1:100:40:log", "0.1:1e2:40:log")
    )
    assert first == second


def test_a_refused_bound_is_refused_at_finite_size_too():
    options = {"series": "vc-bound", "student": "gibbs", "only": True, "trials": 1}
    table = vs.compare(SPHERICAL, alpha=2, dimension=6, selection="hard:0.5", **options).table
    assert table.query("series == 'vc-bound'")["status"].tolist() == ["unsupported"] * 2


def test_a_rule_named_as_a_bound_stays_a_student():
    rule = vs.Rule(lambda patterns, labels: labels @ patterns, name="vc-bound")
    result = vs.compare(SPHERICAL, student=rule, only=True, alpha=2, dimension=10, trials=2)
    assert result.details["series"]["student"].tolist() == ["rule"]
    assert "delta" not in repr(result)


def test_a_conclusion_never_outruns_its_numbers():
    assert "times" not in summary(SPHERICAL, alpha=1).partition(";")[2].partition(". ")[0]
    assert "exceeds it, so the ansatz" in summary(SPHERICAL, alpha=1e5, rsb=0)
    assert "No student fits all" in summary(vs.SphericalPerceptron(0.1), alpha=50)
    hebb = summary(SPHERICAL, alpha=5, student="hebb", only=True)
    assert hebb == "At alpha = 5, the error is 0.163 for hebb."
    assert "tight" not in summary(SPHERICAL, alpha=5, vc_ratio=30)


@pytest.mark.parametrize("machine", [SPHERICAL, vs.IsingPerceptron()], ids=repr)
def test_the_rademacher_bound_is_twice_the_worst_gap_at_large_alpha(machine):
    found = values(vs.compare(machine, alpha=1e5, series="rademacher-bound"))
    assert found["rademacher-bound"] == pytest.approx(2 * found["worst-gap"], rel=1e-3)


def test_a_bound_whose_conditions_fail_is_unsupported_with_the_reason():
    result = vs.compare(vs.IsingPerceptron("spherical"), alpha=1, series="entropy-bound", only=True)
    assert result.table["status"].tolist() == ["unsupported"]
    assert result.notes == ["entropy-bound holds only with the `teacher` ising."]


def test_an_unused_option_is_refused_with_those_who_use_it():
    with pytest.raises(vs.InputError, match=r"applies to worst\b.* of the spherical machine"):
        vs.curve(vs.IsingPerceptron(), "worst", rsb=1)


@pytest.mark.parametrize("value", ["x", 0.01])
def test_a_bad_simulated_alpha_is_named_as_such(value):
    with pytest.raises(vs.InputError, match="`simulated_alpha`"):
        vs.compare(SPHERICAL, alpha=1, dimension=10, simulated_alpha=value)


def test_alpha_per_input_is_alpha_per_weight_times_the_width():
    options = {"patterns": "random-features:4", "student": "ridge", "only": True}
    per_input = vs.compare(SPHERICAL, alpha=8, per="input", series="vc-bound", **options)
    per_weight = vs.compare(SPHERICAL, alpha=2, series="vc-bound", **options)
    assert values(per_input).notna().all()
    assert values(per_input).tolist() == values(per_weight).tolist()


def test_separability_is_said_to_be_through_the_origin_where_an_intercept_fits_more():
    machine, channel = vs.SphericalPerceptron(), "threshold:0.5"
    assert "no plane through the origin fits" in " ".join(
        vs.landmarks(machine, channel=channel).details["summary"]["text"]
    )
    widest = vs.curve(machine, "max-margin", channel=channel, alpha=50)
    assert widest.table["train_error"][0] == 0


def test_a_bound_that_is_vacuous_at_every_alpha_is_not_called_tight():
    told = summary(vs.ParityMachine(math.inf), alpha=10)
    assert "which says nothing" in told
    assert "tight" not in told


def test_a_comparison_checks_a_student_with_all_its_settings():
    options = {"student": "online-squared:2.5", "decay": 1, "alpha": 1}
    compared = vs.compare(SPHERICAL, only=True, **options).table["value"]
    assert compared.tolist() == vs.curve(SPHERICAL, **options).table["error"].tolist()


def test_a_capacity_at_a_margin_is_not_told_as_the_capacity():
    opening = vs.landmarks("spherical", margin=0.5).details["summary"]["text"][0]
    assert opening.startswith("With a margin of 0.5, random labels can be stored up to 0.9612 ")
