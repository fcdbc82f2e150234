"""Machines and students are validated when they are made."""

import dataclasses
import math

import numpy as np
import pytest

import versionspace as vs
from versionspace.model.machines import machine_from
from versionspace.model.student_lists import student_labels, student_list
from versionspace.model.students import Online


def test_machines_are_immutable_values():
    assert vs.ParityMachine(3.0) == vs.ParityMachine("3") == vs.ParityMachine(np.int64(3))
    assert vs.ParityMachine("inf").hidden == vs.CommitteeMachine(math.inf).hidden == math.inf
    assert vs.ParityMachine(3) != vs.CommitteeMachine(3)
    with pytest.raises(dataclasses.FrozenInstanceError):
        vs.SphericalPerceptron().label_noise = 0.1


@pytest.mark.parametrize("hidden", [0, -3, 2.5, True, None, math.nan, -math.inf, 10**6 + 1, "many"])
def test_hidden_units_are_a_positive_whole_number(hidden):
    with pytest.raises(vs.InputError, match="1 to 1,000,000, or inf"):
        vs.ParityMachine(hidden)


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        (lambda z: 1 / (1 + np.exp(z)), "not convex"),
        (lambda z: 1.0 * (z < 0), "not convex"),
        (lambda z: np.minimum(np.maximum(1 - z, 0), 20), "not convex"),
        (lambda z: -np.log(z), "NaN"),
        (lambda z: "high", "returns 'high'. Give a function that returns one number"),
        ("logistik", "Did you mean 'logistic'"),
    ],
)
def test_a_bad_loss_is_named_as_the_cause(loss, cause):
    with pytest.raises(vs.InputError, match=cause):
        vs.Penalized(loss)


@pytest.mark.parametrize(
    "loss", [lambda z: max(0, 1 - z), lambda z: math.exp(-z), lambda z: np.logaddexp(0, -z)]
)
def test_a_convex_loss_may_take_numbers_or_arrays(loss):
    assert vs.Penalized(loss, "1e-3").penalty == 0.001


def test_the_field_s_other_names_are_known():
    asked = vs.curve(vs.SphericalPerceptron(), "adatron,adaline,svm,logistic:0.5", alpha=2)
    assert asked.table["student"].tolist() == ["max-margin", "pseudoinverse", "logistic"]
    assert asked.parameters["penalty"] == 0.5
    assert machine_from("binary") == vs.IsingPerceptron()


def test_an_even_committee_is_sent_to_the_nearest_valid_request():
    with pytest.raises(vs.InputError, match=r"such as 3, or inf\. The parity machine takes 2"):
        vs.CommitteeMachine(2)


def test_a_machine_may_be_named_and_changed_by_options():
    by_value = vs.curve(vs.ParityMachine(3), alpha=5).parameters
    assert vs.curve("parity:3", alpha=5).parameters == by_value
    assert vs.curve("parity", hidden=3, alpha=5).parameters == by_value
    assert vs.curve("ising", label_noise=0.1, alpha=1).parameters["channel"] == "flips:0.1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"machine": "ising", "teacher": "sparse:0.1"}, "cannot have the `teacher` sparse"),
        ({"machine": "parity:3", "teacher": "ising"}, "no option `teacher`"),
        ({"machine": "parity"}, "needs its number of units"),
        ({"hidden": 3}, "no option `hidden`"),
        ({"teacher": "sparse:0"}, "density is 0, out of range"),
        ({"selection": "hard:1.5"}, "keep is 1.5, out of range"),
        ({"student": "hebb:1"}, "has no penalty or other setting"),
        ({"student": "logistic:rate=1"}, "no 'rate'.*keys are: penalty, fit_intercept"),
        ({"student": "hebb", "fit_intercept": True}, "Nothing requested uses `fit_intercept`"),
        ({"student": "logistic:1", "penalty": 2}, "Nothing requested uses `penalty`"),
    ],
)
def test_a_part_that_does_not_fit_is_named(options, cause):
    with pytest.raises(vs.InputError, match=cause):
        vs.curve(**options)


def test_a_student_carries_its_own_settings_and_its_label_tells_what_differs():
    text = "online-hinge:rate=0.5,anneal=10,online-hinge:2,hinge,hinge:fit-intercept=true"
    students = student_list(text, {"penalty": 3, "decay": 0.1}, [])
    assert students[0] == Online("hinge", 0.5, 10, 0.1)
    assert students[3] == vs.Penalized("hinge", 3, fit_intercept=True)
    assert student_labels(students) == [
        "online-hinge(0.5,anneal=10)",
        "online-hinge(2)",
        "hinge",
        "hinge(fit_intercept=true)",
    ]
