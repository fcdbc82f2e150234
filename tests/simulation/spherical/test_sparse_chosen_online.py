"""Simulated sparse teachers, chosen examples and on-line rules, against the theory."""

import numpy as np
import pytest
from scipy import optimize

import versionspace as vs

SPHERE, SPARSE = vs.SphericalPerceptron(), vs.SphericalPerceptron(teacher="sparse:0.2")
DENSER = vs.SphericalPerceptron(teacher="sparse:0.35")
COLUMNS = ["error", "test_error", "train_error", "kept_error", "norm", "nonzero_share"]
COLUMNS += ["true_positive_rate", "false_positive_rate"]

RULES = ["hebb", "pseudoinverse", "max-margin", "ridge:0.3", "logistic:0.1", "hinge:0.3"]
L1_RULES = ["l1-logistic:0.3", "l1-hinge:0.7", "l1-squared:0.8"]
ONLINE_RULES = [
    "online-hebb:decay=0.2,start=random",
    "online-perceptron:anneal=2",
    "online-adatron",
    "online-logistic:rate=2,decay=0.02",
    "online-hinge:0.5",
    "online-squared:0.3",
    "online-optimal",
]


def misses(theory, simulated):
    """For each row, whether a figure is beyond four standard errors plus a shift of order 1/N."""
    names = [n for n in COLUMNS if n in theory and n in simulated and theory[n].notna().any()]
    expected = theory[names].to_numpy(float)
    distance = np.abs(expected - simulated[names].to_numpy(float))
    allowed = 4 * simulated[[f"{name}_se" for name in names]].to_numpy(float)
    assert (np.isfinite(distance + allowed) == np.isfinite(expected)).all()
    return (distance > allowed + 1 / simulated["dimension"][0]).any(axis=1)


def case(machine, students, dimension, options, wrong, *, is_slow=True):
    marks = [pytest.mark.slow] * is_slow
    name = "-".join(map(str, [students[0].partition(":")[0], *options.values()]))
    return pytest.param(machine, students, dimension, options, wrong, marks=marks, id=name)


@pytest.mark.parametrize(
    ("machine", "students", "dimension", "options", "wrong"),
    [
        case(SPHERE, RULES, 100, {"selection": "hard:0.4"}, {"selection": None}, is_slow=False),
        case(
            SPHERE,
            RULES,
            100,
            {"selection": "easy:keep=0.4,angle=30", "channel": "threshold:0.3"},
            {"selection": "easy:0.4"},
        ),
        case(SPHERE, ["gibbs", "bayes"], 20, {"selection": "easy:0.5"}, {"selection": "hard:0.9"}),
        case(
            SPHERE,
            ["gibbs"],
            40,
            {"selection": "hard:keep=0.4,angle=20"},
            {"selection": "easy:0.4"},
        ),
        case(SPARSE, L1_RULES, 120, {}, {"alpha": 1}, is_slow=False),
        case(SPARSE, L1_RULES, 120, {"channel": "threshold:0.5"}, {"alpha": 1}),
        case(SPARSE, L1_RULES, 120, {"selection": "easy:keep=0.5,angle=20"}, {"selection": None}),
        case(SPARSE, ["amp"], 400, {"channel": "probit:0.5"}, {"channel": "probit:1"}),
        case(SPARSE, ["amp"], 400, {"selection": "easy:0.5"}, {"alpha": 0.5}),
        case(DENSER, ["bayes"], 30, {"channel": "flips:0.1"}, {"alpha": 0.7}),
        case(SPHERE, ONLINE_RULES, 1000, {"alpha": 5}, {"alpha": 2}, is_slow=False),
        case(SPHERE, ONLINE_RULES, 1000, {"channel": "threshold:0.5"}, {"alpha": 1}),
        case(
            SPHERE, ONLINE_RULES, 300, {"patterns": "binary", "channel": "flips:0.1"}, {"alpha": 1}
        ),
    ],
)
def test_each_student_agrees_with_its_theory_and_not_with_another(
    machine, students, dimension, options, wrong
):
    options = {"alpha": 2} | options
    size = {"dimension": dimension, "trials": 16, "workers": 1}
    simulated = vs.simulate(machine, students, **size, **options).table
    assert not misses(vs.curve(machine, students, **options).table, simulated).any()
    assert misses(vs.curve(machine, students, **options | wrong).table, simulated).all()


@pytest.mark.parametrize(
    ("student", "loss"),
    [("l1-logistic", lambda z: np.logaddexp(0, -z)), ("l1-squared", lambda z: (1 - z) ** 2 / 2)],
)
def test_an_l1_rule_finds_the_minimum_that_a_general_solver_does(student, loss):
    def general(patterns, labels):
        rows, size = labels[:, None] * patterns / np.sqrt(patterns.shape[1]), patterns.shape[1]
        found = optimize.minimize(
            lambda u: loss(rows @ (u[:size] - u[size:])).sum() + 0.5 * u.sum(),
            np.zeros(2 * size),
            bounds=[(0, None)] * 2 * size,
            tol=1e-14,
        )
        return found.x[:size] - found.x[size:]

    size = {"alpha": 2, "dimension": 20, "trials": 3, "workers": 1}
    own, other = vs.simulate(SPHERE, [f"{student}:0.5", general], **size).table["error"]
    assert own == pytest.approx(other, abs=1e-5)


def test_rosenblatt_s_rule_is_the_plain_loop():
    def plain(patterns, labels):
        rows, weights = labels[:, None] * patterns, np.zeros(patterns.shape[1])
        while (rows @ weights <= 0).any():
            for row in rows:
                weights += row * (row @ weights <= 0)
        return weights

    size = {"alpha": 3, "dimension": 15, "trials": 4, "workers": 1}
    table = vs.simulate(SPHERE, ["perceptron", plain], **size).table
    assert table["error"][0] == pytest.approx(table["error"][1], rel=1e-9)
    assert table["train_error"].tolist() == [0, 0]
    noisy = vs.simulate(SPHERE, "perceptron", channel="random", **size | {"alpha": 6}).table
    assert noisy["status"].tolist() == ["empty"]


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
def test_a_trajectory_does_not_depend_on_the_alphas_that_it_is_read_at(patterns):
    options = {"patterns": patterns, "dimension": 30, "trials": 2, "workers": 1}
    alone, among = (
        vs.simulate(SPHERE, "online-perceptron", alpha=alpha, **options).table["error"].iloc[-1]
        for alpha in (400, [1, 33, 400])
    )
    assert alone == pytest.approx(among, rel=1e-12)


@pytest.mark.parametrize(
    ("teacher", "selection", "remedy"),
    [
        ("sparse:0", None, "density"),
        ("sparse:1.5", None, "density"),
        ("spherical", "hard:0", "keep"),
        ("spherical", "easy:1.2", "keep"),
        ("spherical", "hard:keep=0.5,angle=91", "angle"),
        ("spherical", "hard:1e-7", "pool"),
    ],
)
def test_a_share_or_a_pool_out_of_range_is_refused(teacher, selection, remedy):
    options = {"selection": selection, "alpha": 5, "dimension": 100}
    with pytest.raises(vs.InputError, match=remedy):
        vs.simulate(vs.SphericalPerceptron(teacher=teacher), "hebb", **options)
