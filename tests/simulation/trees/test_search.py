"""The trees' searches against exact enumeration, which shares no code with them."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import versionspace as vs
from tests.simulation.kernels import trial
from versionspace.simulation.trees import measure, search
from versionspace.simulation.trees.dynamics import error_slopes

PARITY_2, PARITY_3, COMMITTEE_3 = vs.ParityMachine(2), vs.ParityMachine(3), vs.CommitteeMachine(3)


def extreme_units(rows, teacher):
    """The angle and votes of each unit that is nearest or farthest on a face. 0 votes freely."""
    found = [teacher[None]]
    for size in range(1, teacher.size):
        faces = rows[list(map(list, itertools.combinations(range(len(rows)), size)))]
        found.append(teacher - (np.linalg.pinv(faces) @ faces) @ teacher)
    units = np.concatenate(found + [-each for each in found])
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    angles = np.arccos(np.clip(units @ teacher / np.linalg.norm(teacher), -1, 1))
    return angles, np.sign((units @ rows.T).round(9)).astype(np.int8)


def exact_optima(machine, instance):
    """The largest gap and the largest consistent error. The error is linear in each angle."""
    rows = np.split(instance.patterns, machine.hidden, axis=1)
    units = list(map(extreme_units, rows, np.split(instance.teacher, machine.hidden)))
    picks = np.indices([len(angles) for angles, _ in units]).reshape(machine.hidden, -1)
    angles, votes = (np.stack([u[i][pick] for u, pick in zip(units, picks)]) for i in (0, 1))  # noqa: B905
    labels = instance.labels.astype(np.int8)
    if machine.name == "parity":
        errors, wrong = measure.parity_error(angles.T), votes.prod(axis=0) * labels < 0
    else:
        errors = measure.committee_error(angles.T)
        wrong = (votes * labels < 0).sum(axis=0) > machine.hidden / 2
    return (errors - wrong.mean(axis=1)).max(), errors[~wrong.any(axis=1)].max()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "dimension", "examples"),
    [(PARITY_2, 6, 9), (PARITY_2, 6, 24), (PARITY_3, 6, 20), (COMMITTEE_3, 6, 20)],
)
def test_the_searches_meet_enumeration_and_never_pass_it(machine, dimension, examples):
    shortfalls = []
    for index in range(5):
        arguments = trial(dimension, examples, index, machine=machine)
        worst, consistent = search.worst(*arguments), search.worst_consistent(*arguments)
        found = worst.error - worst.train_error, consistent.error
        shortfalls.append(np.subtract(exact_optima(machine, arguments[1]), found))
    assert np.min(shortfalls) > -1e-7
    assert np.all(np.median(shortfalls, axis=0) < 1e-7)
    assert np.all(np.mean(shortfalls, axis=0) < 0.01)


@pytest.mark.parametrize("machine", [vs.ParityMachine(4), vs.CommitteeMachine(5)])
def test_the_kernel_s_slopes_are_those_of_the_error(machine):
    own, angles = measure.MEASURES[machine.name], np.linspace(0.2, 2.5, machine.hidden)
    slopes = (own.error(angles + 1e-6 * np.eye(machine.hidden)) - own.error(angles)) / 1e-6
    assert error_slopes(own.mistakes(machine.hidden), angles) == pytest.approx(slopes, abs=1e-8)


@pytest.mark.slow
@settings(max_examples=8)
@given(
    st.sampled_from([vs.ParityMachine(1), PARITY_2, PARITY_3, COMMITTEE_3]),
    st.integers(1, 5),
    st.integers(1, 200),
)
@example(COMMITTEE_3, 1, 4)  # a start's random step is then as long as the teacher's unit
def test_the_figures_are_those_of_the_weights(machine, inputs, examples):
    arguments = trial(machine.hidden * inputs, examples, machine=machine, effort=0.1)
    instance, shape = arguments[1], (machine.hidden, inputs)
    teacher = instance.teacher.reshape(shape)
    for find in (search.worst, search.worst_consistent):
        outcome = find(*arguments)
        student = outcome.weights.reshape(shape)
        votes = np.sign(np.vecdot(instance.patterns.reshape(-1, *shape), student))
        angles = np.arccos(np.clip(np.vecdot(student, teacher) / inputs, -1, 1))
        assert outcome.train_error == np.mean(machine.output(votes) != instance.labels)
        assert outcome.error == pytest.approx(
            measure.MEASURES[machine.name].error(angles), abs=1e-6
        )
        assert outcome.error >= outcome.train_error
    assert outcome.train_error == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "alpha", "share"),
    [(PARITY_2, 10, 0.78), (PARITY_3, 2, 0.9), (COMMITTEE_3, 4, 0.77)],
)
def test_the_searches_come_near_the_theory_from_below(machine, alpha, share):
    options = {"student": "worst,worst-consistent", "alpha": alpha}
    found = vs.simulate(machine, dimension=60, trials=4, effort=0.25, workers=1, **options).table
    theory = vs.curve(machine, **options).table
    assert set(found["method"]) == {"search"}
    assert np.all(found["gap"] > share * theory["gap"])
    assert np.all(found["gap"] < theory["gap"] + 3 * found["gap_se"])
    assert math.copysign(1, found["overlap"][1]) == math.copysign(1, theory["overlap"][1])


@pytest.mark.slow
def test_below_the_capacity_a_consistent_student_is_nearly_as_bad_as_a_guess():
    """The theory gives 0.527. Chains that slide back to the teacher's side reach about 0.42."""
    runs = (trial(60, 240, index, machine=PARITY_3) for index in range(2))
    assert np.mean([search.worst_consistent(*run).error for run in runs]) > 0.46


@pytest.mark.parametrize("options", [{"patterns": "binary"}, {"channel": "flips:0.1"}])
def test_no_search_runs_where_the_angles_do_not_give_the_error(options):
    result = vs.simulate(PARITY_2, "worst", alpha=2, dimension=8, trials=1, **options)
    assert result.table["status"].tolist() == ["unsupported"]
