import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from tests.faults import break_gibbs_at

SPHERICAL = vs.SphericalPerceptron()


def assert_rows(swept, alone):
    assert len(alone.table)
    rows = swept[alone.table.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(rows, alone.table, rtol=1e-7)


def test_each_setting_has_the_rows_of_the_verb_alone():
    over = {"label-noise": [0, 0.2], "penalty": "0.1,3"}
    result = vs.sweep(vs.curve, SPHERICAL, "logistic", alpha=[1, 4], over=over)
    assert (result.kind, result.parameters["verb"]) == ("sweep", "curve")
    assert result.table.columns[:3].tolist() == ["label_noise", "penalty", "student"]
    groups = result.table.groupby(["label_noise", "penalty"])
    assert len(groups) == 4
    for (noise, penalty), rows in groups:
        machine = vs.SphericalPerceptron(noise)
        assert_rows(rows, vs.curve(machine, "logistic", alpha=[1, 4], penalty=penalty))


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (vs.compare, {"alpha": 4}),
        (vs.profile, {"alpha": 4, "overlap": 0.5}),
        (vs.landmarks, {}),
        (vs.simulate, {"alpha": 1, "dimension": 6, "trials": 2}),
    ],
)
def test_every_verb_with_a_machine_can_be_swept(verb, options):
    table = vs.sweep(verb, vs.ParityMachine(1), over={"hidden": [2, 3]}, **options).table
    assert table["hidden"].dtype == "Int64"
    assert_rows(table[table["hidden"] == 3], verb(vs.ParityMachine(3), **options))


def test_a_swept_number_need_not_be_given_too():
    result = vs.sweep(vs.curve, SPHERICAL, "hebb", alpha=2, channel="probit", over={"sigma": [1]})
    assert_rows(result.table, vs.curve(SPHERICAL, "hebb", alpha=2, channel="probit:1"))


@pytest.mark.slow
def test_workers_change_no_row():
    options = {"alpha": 2, "over": {"label_noise": "0:0.4:9"}}
    shared = vs.sweep(vs.curve, SPHERICAL, "hinge", workers=2, **options)
    assert_rows(shared.table, vs.sweep(vs.curve, SPHERICAL, "hinge", **options))


def test_a_map_has_its_boundaries():
    over = {"alpha": [1, 9], "label_noise": [0.1, 0.3]}
    lines = vs.sweep(vs.curve, SPHERICAL, "hebb", over=over).details["boundaries"]
    marks = vs.landmarks(vs.SphericalPerceptron(0.3)).table.set_index("name")["value"]
    assert lines["name"].tolist() == ["separability"] * 2
    assert lines["alpha"][1] == pytest.approx(marks["noisy-capacity"])


def test_one_failed_point_does_not_lose_the_others(monkeypatch):
    break_gibbs_at(monkeypatch, 2)
    with pytest.raises(vs.ConvergenceError) as raised:
        vs.sweep(vs.curve, vs.ParityMachine(1), alpha=[1, 2], over={"hidden": [1, 2]})
    assert raised.value.result.table["status"].tolist() == ["ok", "failed"] * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"over": {"sigma": [1]}}, "belongs to the `channel` probit.*can sweep: label_noise"),
        ({"over": {"penalty": [1]}}, "belongs to the `student` ridge"),
        ({"over": {"label_noise": [0.5]}}, "`label_noise` is 0.5, out of range"),
        ({"over": {}}, "one or two names"),
        ({"over": {"a": 1, "b": 1, "c": 1}}, "got 3 names"),
        ({"over": {"temperature": [1]}, "temperature": 2}, "both given and swept"),
        ({"over": {"label_noise": "0:0.4:101", "temperature": "0:1:100"}}, "limit is 10,000"),
        ({"over": {"label_noise": "0:0.4:3000"}}, "120,000 points; the limit is 100,000"),
        ({"over": {"label_noise": [0]}, "trials": 3}, "curve has no option 'trials'"),
    ],
)
def test_a_bad_sweep_gets_its_cause(options, cause):
    with pytest.raises(vs.InputError, match=cause):
        vs.sweep(vs.curve, SPHERICAL, **options)


def test_only_the_verbs_with_a_machine_can_be_swept():
    with pytest.raises(vs.InputError, match="'bound' cannot be swept"):
        vs.sweep(vs.bound, SPHERICAL, over={"penalty": [1]})


def test_a_sweep_over_selections_says_which_wins_at_either_end():
    over = {"selection": "hard:1,easy:0.2,hard:keep=0.2,angle=0"}
    result = vs.sweep(vs.curve, SPHERICAL, "max-margin", alpha=[1, 20], over=over)
    alone = vs.curve(SPHERICAL, "max-margin", alpha=[1, 20], selection="easy:0.2")
    assert_rows(result.table[result.table["selection"] == "easy:0.2"], alone)
    assert result.details["summary"]["text"].tolist() == [
        "At alpha = 20, the error of max-margin runs from 0.005 (at hard:0.2) to 0.0249 "
        "(at hard:1).",
        "At alpha = 1, the error of max-margin is least at easy:0.2.",
    ]
    # Only the theory of all the examples is proved.
    assert result.details["methods"]["rigour"].tolist() == ["replica"]
    assert not any("proved" in note for note in result.notes)
    with pytest.raises(vs.InputError, match="Sweep one of the two"):
        vs.sweep(vs.curve, SPHERICAL, alpha=1, over=over | {"keep": [0.1, 0.2]})


def test_a_sweep_of_bounds_alone_opens_with_their_values():
    options = {"series": "vc-bound", "only": True, "alpha": 50}
    result = vs.sweep(vs.compare, over={"label_noise": [0, 0.1]}, **options)
    assert "vc-bound is 0.335" in result.details["summary"]["text"][0]


def test_a_difference_within_the_standard_errors_names_no_winner():
    options = {"decay": 0.1, "alpha": [1, 10], "dimension": 50, "trials": 5}
    over = {"rate": [0.5, 2]}
    result = vs.sweep(vs.simulate, SPHERICAL, "online-perceptron", over=over, **options)
    first, second = result.table.query("alpha == 1").to_dict("records")
    assert 0 < first["error"] - second["error"] < first["error_se"]
    assert "least at" not in " ".join(result.details["summary"]["text"])


def test_a_swept_comparison_opens_with_the_student_added():
    options = {"student": "hebb", "selection": "hard:0.5", "alpha": 1}
    result = vs.sweep(vs.compare, SPHERICAL, over={"keep": [0.2, 0.5]}, **options)
    assert result.details["summary"]["text"][0].startswith("At alpha = 1, the error of hebb runs")


def test_a_swept_comparison_opens_with_a_rule_that_has_no_theory():
    def powered(patterns, labels, power=1.0):
        return np.sign(labels @ patterns) * abs(labels @ patterns) ** power

    options = {"alpha": [1, 5], "dimension": 10, "trials": 3, "over": {"power": [1, 1.1]}}
    for students in (powered, [powered, "hebb"], ["hebb", powered]):
        result = vs.sweep(vs.compare, SPHERICAL, students, only=True, **options)
        (sentence,) = result.details["summary"]["text"]  # the standard errors allow no winner
        assert "dimension = 10, the error of powered runs from" in sentence


def test_a_map_s_transition_is_at_the_temperature_of_its_student():
    def lines(student, **options):
        over = {"alpha": [1, 2], "label_noise": [0.02]}
        found = vs.sweep(vs.curve, "ising", student, over=over, **options).details["boundaries"]
        return dict(zip(found["name"], found["alpha"], strict=True))

    jumps = vs.curve("ising", "gibbs:0.3", alpha=1, label_noise=0.02).details["jumps"]
    assert lines("gibbs:0.3") == lines("gibbs", temperature=0.3)
    assert lines("gibbs:0.3")["transition"] == pytest.approx(jumps["alpha"].iloc[-1])
    assert lines("gibbs:0.3,gibbs:0.1").keys() == {"separability"}


def test_a_student_keeps_its_own_temperature_along_a_sweep():
    options = {"student": "gibbs:0,annealed", "temperature": 0.5, "alpha": 1}
    result = vs.sweep(vs.curve, "ising", over={"label_noise": [0]}, **options)
    assert_rows(result.table, vs.curve("ising", **options))


def test_a_swept_search_opens_as_a_bound():
    options = {"alpha": 6, "dimension": 12, "trials": 2, "effort": 0.01}
    result = vs.sweep(vs.simulate, SPHERICAL, "worst", over={"label_noise": [0, 0.3]}, **options)
    assert set(result.table["method"]) == {"search"}
    assert "the lower bound on the gap of worst runs" in result.details["summary"]["text"][0]
