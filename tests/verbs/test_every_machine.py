"""The checks that each machine, channel, kind of patterns and student inherits from its entry."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import versionspace as vs
from tests.comparisons import pairs_in_order
from versionspace.bounds.series import BOUNDS
from versionspace.model.channels import CHANNELS, LabelChannel, Step, Steps
from versionspace.model.machines import MACHINES
from versionspace.model.patterns import PATTERNS
from versionspace.model.problem import problem_from
from versionspace.model.students import KINDS, student_named
from versionspace.model.values import example_of
from versionspace.theory import solve
from versionspace.theory.routes import CURVES
from versionspace.verbs.problem_request import subjects

SPHERICAL = vs.SphericalPerceptron()
PLAIN = [
    problem_from(machine)
    for machine in (
        SPHERICAL,
        vs.SphericalPerceptron(label_noise=0.1),
        vs.IsingPerceptron(),
        vs.IsingPerceptron(teacher="spherical"),
        *(vs.ParityMachine(hidden) for hidden in (1, 2, 3, 17, 10**6, math.inf)),
        *(vs.CommitteeMachine(hidden) for hidden in (1, 3, 5, math.inf)),
    )
]
FURTHER = [
    *(
        problem_from(SPHERICAL, example_of(kind))
        for name, kind in CHANNELS.items()
        if name != "flips"
    ),
    *(problem_from(SPHERICAL, None, example_of(k)) for n, k in PATTERNS.items() if n != "gaussian"),
    problem_from(SPHERICAL, None, "gaussian:ar1"),
]
ALPHAS = [1e-3, 0.02, 0.3, 0.9, 1.2, 1.3, 2.1, 3.1, 3.3, 7, 30, 1e3, 1e6]
FEWER_ALPHAS = [0.02, 1.2, 7, 1e3]
SLACK = 1e-9

plain = pytest.mark.parametrize("problem", PLAIN, ids=lambda each: each.words())
every_problem = pytest.mark.parametrize("problem", PLAIN + FURTHER, ids=lambda p: p.words())


def is_wide(problem):
    """A wide tree's worst students take seconds, so their own slow tests hold them."""
    return problem.machine.units > 3


def students(problem):
    if is_wide(problem):
        return ["gibbs", "bayes"]
    return [name for name in subjects(CURVES, problem.machine.name) if KINDS[name].is_named]


def ask(verb, problem, **options):
    options.setdefault("alpha", ALPHAS if problem in PLAIN else FEWER_ALPHAS)
    return verb(problem.machine, channel=problem.channel, patterns=problem.patterns, **options)


@cache
def solved_once(request, alphas, solver=solve.curves):
    return solver([(request, alphas)])[0]


def sharing_curves():
    """Within this, a comparison takes the curves that `curve` has solved."""
    return patch.object(solve, "curves", lambda jobs: [solved_once(r, (*a,)) for r, a in jobs])


@cache
def curves(problem):
    with sharing_curves():
        return ask(vs.curve, problem, student=students(problem)).table


def solved(problem):
    return curves(problem).query("status == 'ok'")


def by_student(problem, column):
    return solved(problem).pivot(index="alpha", columns="student", values=column)


def test_no_kind_of_machine_is_left_out():
    assert {type(problem.machine) for problem in PLAIN} == set(MACHINES.values())


def test_the_catalogue_has_the_students_of_the_routes():
    assert {route.subject for route in CURVES} <= KINDS.keys()


@every_problem
def test_rows_follow_the_vocabulary(problem):
    rows, noise = solved(problem), problem.channel.flip_rate
    assert len(rows)
    assert rows[["error", "test_error"]].stack().between(0, 1).sum() == 2 * len(rows)
    assert rows["overlap"].between(-1, 1).all()
    assert rows["method"].notna().all()
    is_online = rows["student"].str.startswith("online-")  # these keep no examples
    assert rows[is_online][["train_error", "gap"]].isna().all(axis=None)
    trained, close = rows[~is_online], {"atol": 1e-12, "equal_nan": False}
    assert trained["train_error"].between(0, 1).all()
    gaps = trained["test_error"] - trained["train_error"]
    np.testing.assert_allclose(trained["gap"], gaps, **close)
    if noise is not None:
        np.testing.assert_allclose(
            rows["test_error"], noise + (1 - 2 * noise) * rows["error"], **close
        )
    if problem in PLAIN and problem.machine.name == "spherical":
        np.testing.assert_allclose(np.cos(np.pi * rows["error"]), rows["overlap"], **close)
    assert curves(problem).query("status not in ['ok', 'approximate']")["error"].isna().all()


@plain
def test_limits_of_few_and_of_many_examples(problem):
    machine, errors = problem.machine, by_student(problem, "error")
    first = errors.loc[1e-3].dropna()  # an L1 penalty leaves no weight there
    without = ask(vs.curve, problem, student=[*first.index], alpha=0).table.set_index("student")
    assert dict(without["error"]) == pytest.approx(dict(first), abs=0.06)
    typical = "bayes" if "bayes" in errors else "least-error"
    least = math.acos(machine.largest_overlap) / math.pi
    if machine == vs.ParityMachine(math.inf):
        least = 0.5
    assert errors[typical][1e6] == pytest.approx(least, abs=1e-4)


@every_problem
def test_more_examples_never_hurt(problem):
    steady = ["bayes", "worst"]
    if problem in PLAIN:
        steady += ["gibbs", "worst-consistent", "hebb", "max-margin"]
    compared = 0
    for student, rows in solved(problem).groupby("student"):
        if student in steady:
            steps = np.diff(rows["gap" if student == "worst" else "test_error"])
            assert (steps <= SLACK).all(), student
            compared += len(steps)
    assert compared >= 3


@every_problem
def test_students_keep_their_order(problem):
    errors, gaps = by_student(problem, "test_error"), by_student(problem, "gap")
    mistakes = by_student(problem, "train_error")
    # The annealed student is an approximation, and a vote is no perceptron.
    perceptrons = errors.columns.difference(["annealed", "bayes", "amp"])
    compared = pairs_in_order(errors, "gibbs", "worst-consistent", atol=SLACK)
    compared += pairs_in_order(errors, "best-consistent", "gibbs", atol=SLACK)
    for student in perceptrons:
        if student != "best-consistent":  # it is picked by a look at the teacher
            compared += pairs_in_order(errors, "bayes", student)
        # On random labels least-error is the worst student, and each is an extrapolation.
        is_worst = student == "least-error" and problem.channel.name == "random"
        compared += pairs_in_order(gaps, student, "worst", atol=1e-7 if is_worst else SLACK)
        if not problem.fits_intercept(student_named(student)):  # which least-error lacks
            compared += pairs_in_order(mistakes, "least-error", student, atol=SLACK)
    assert compared >= len(errors)


@every_problem
def test_no_student_breaks_its_bound(problem):
    typical = {"only": True, "student": "gibbs", "series": "gibbs-bound"}
    with sharing_curves():
        result = ask(vs.compare, problem, **(typical if is_wide(problem) else {}))
    rows = result.table  # the bounds on errors are about the test error
    is_kept = (rows["series"] == "worst-gap") | rows["test_error"].isna()
    rows = rows.assign(value=rows["value"].where(is_kept, rows["test_error"]))
    values = rows.pivot(index="alpha", columns="series", values="value")
    compared = sum(
        pairs_in_order(values, series, bound, rtol=SLACK)
        for series, student in result.details["series"][["series", "student"]].dropna().to_numpy()
        for bound, kind in BOUNDS.items()
        if kind.covers == student and kind.rigour == "theorem"
    )
    has_extremes = problem.patterns.family in ("isotropic", "covariance") or problem in PLAIN
    assert compared >= len(values) * has_extremes


@plain
@settings(max_examples=2)
@given(st.lists(st.sampled_from(ALPHAS), min_size=1, max_size=3))
def test_a_row_does_not_depend_on_the_other_rows_or_their_order(problem, alphas):
    table = ask(vs.curve, problem, student=students(problem), alpha=alphas).table
    asked = [(student, alpha) for student in students(problem) for alpha in alphas]
    expected = curves(problem).set_index(["student", "alpha"]).loc[asked].reset_index()
    columns = ["student", "alpha", "gap", "method", "status"]
    pd.testing.assert_frame_equal(table[columns], expected[columns], rtol=0, atol=SLACK)


def test_an_extrapolated_row_does_not_depend_on_its_start():
    curve = partial(vs.curve, SPHERICAL, "least-error", label_noise=0.05)
    among_others = curve(alpha=[3.1, 3.3, 7, 30]).table["gap"][2:]
    alone = [curve(alpha=alpha).table["gap"][0] for alpha in (7, 30)]
    np.testing.assert_allclose(among_others, alone, rtol=0, atol=SLACK / 10, equal_nan=False)


@dataclass(frozen=True)
class Abstaining(LabelChannel):
    name: ClassVar[str] = "abstaining"

    @property
    def steps(self):
        return Steps(0.0, (Step(0.5, -0.4), Step(0.5, 0.4)))

    def words(self):
        return "coin flips near the plane"


def test_a_new_channel_is_one_class_and_its_entry(monkeypatch):
    monkeypatch.setitem(CHANNELS, "abstaining", Abstaining)
    options = {"student": "ridge", "alpha": 3, "channel": "abstaining"}
    theory = vs.curve(SPHERICAL, **options).table.iloc[0]
    finite = vs.simulate(SPHERICAL, dimension=200, trials=20, **options).table.iloc[0]
    for column in ("error", "test_error", "train_error"):
        assert abs(theory[column] - finite[column]) < 4 * finite[f"{column}_se"]
    worst = vs.compare(SPHERICAL, alpha=3, channel="abstaining")
    assert "coin flips near the plane" in repr(worst)
    assert worst.table.set_index("series")["status"]["worst-gap"] == "ok"
    assert (
        vs.curve(vs.ParityMachine(3), alpha=3, channel="abstaining").table["status"][0]
        == "unsupported"
    )
