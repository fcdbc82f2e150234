"""Rules with an intercept on a teacher's unequal classes, and rules without a penalty."""

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, special

import versionspace as vs
from versionspace.model.problem import problem_from
from versionspace.theory.records import Request
from versionspace.theory.spherical.convex_saddle import Batch, ConvexProblem
from versionspace.theory.spherical.losses import NAMED_LOSSES, HardMargin
from versionspace.theory.spherical.tuning import penalty_to_simulate

MACHINE = vs.SphericalPerceptron()
BIASED = "logit:strength=4,offset=-3"
ROW = np.arange(1)


def landmarks(**options):
    return vs.landmarks(MACHINE, **options).table.set_index("name")["value"]


def agree(students, dimension=60, trials=16, **options):
    theory = vs.curve(MACHINE, students, **options).table
    runs = vs.simulate(MACHINE, students, dimension=dimension, trials=trials, **options).table
    for name in ("error", "test_error", "train_error", "overlap"):
        allowed = 3 * runs[f"{name}_se"] + 0.3 / dimension
        assert ((runs[name] - theory[name]).abs() <= allowed).all(), name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("students", "options"),
    [
        ("pseudoinverse,max-margin,ridge,logistic,hinge", {"channel": "threshold:1", "alpha": 5}),
        ("logistic:best,hinge:0.1", {"channel": BIASED, "patterns": "gaussian:visible=0.9"}),
        ("ridge:best", {"channel": lambda u: 0.05 + 0.9 * (u < 0.6), "patterns": "binary"}),
        ("logistic:best,ridge:best,hinge:10", {"channel": "flips:0.1", "patterns": "clusters:3"}),
    ],
)
def test_simulation_agrees_with_the_theory(students, options):
    agree(students, **{"alpha": 3} | options)


@pytest.mark.parametrize("examples", [10, 80])
def test_the_intercept_is_that_of_scikit_learn(examples):
    from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
    from sklearn.svm import SVC

    theirs = [
        LinearRegression(),
        Ridge(alpha=12),
        LogisticRegression(C=1 / 12, tol=1e-10),
        SVC(kernel="linear", C=1 / 12, tol=1e-9),
        SVC(kernel="linear", C=1e6, tol=1e-9),
    ]
    ours = ["pseudoinverse", "ridge", "logistic", "hinge", "max-margin"]
    options = {"channel": "threshold:0.4", "alpha": examples / 12, "dimension": 12, "trials": 2}
    errors = vs.simulate(MACHINE, [*ours, *theirs], **options).table["error"].to_numpy()
    np.testing.assert_allclose(*errors.reshape(2, -1), atol=1e-5, equal_nan=False)


@pytest.mark.parametrize(
    "loss", ["ridge", "logistic", "hinge", lambda z: np.maximum(1 - z, 0) ** 2]
)
def test_the_unpenalised_fit(loss):
    options = {"channel": BIASED, "alpha": 12}
    table = vs.curve(MACHINE, [vs.Penalized(loss, each) for each in (0, 1e-6)], **options).table
    assert table["error"][0] == pytest.approx(table["error"][1], rel=1e-5)
    agree(vs.Penalized(loss, 0), dimension=30, trials=6, **options)


@pytest.mark.parametrize("verb", [vs.curve, vs.simulate])
def test_without_a_penalty_separable_examples_have_no_logistic_fit(verb):
    options = {"dimension": 10, "trials": 2} if verb is vs.simulate else {}
    table = verb(MACHINE, "logistic:0,hinge:0,max-margin", alpha=3, **options).table
    assert table["status"].tolist() == ["empty", "ok", "ok"]
    assert table["error"][1] == table["error"][2]


def hinge_past_capacity(excess):
    """Margin and training error on random labels at alpha 2 (1 + excess), from 50 digits."""
    with mpmath.workdps(50):
        alpha, Phi, phi = 2 * (1 + mpmath.mpf(excess)), mpmath.ncdf, mpmath.npdf

        def shortfall(u):
            return (1 + u * u) * Phi(u) + u * phi(u)

        def misfit(t):
            """The fields between -t and u, in units of their spread, end on the margin."""
            u = mpmath.sqrt(2) * mpmath.erfinv(2 * (1 / alpha + Phi(-t)) - 1)
            capped = shortfall(-t) + 2 * (t + u) * (phi(t) - t * Phi(-t))
            return (alpha * (shortfall(u) - capped) - 1) / excess, u

        t = mpmath.mpf(optimize.brentq(lambda t: float(misfit(mpmath.mpf(t))[0]), 3, 7))
        u = misfit(t)[1]
        return float(u), float(Phi(-t - u))


def logistic_past_capacity(excess):
    """The same for logistic, from two identities in the trained field z in which nothing cancels.

    They are E z d = 0 and E (z^2 - max(h, 0)^2) = excess E d^2, for the field h = z - d.
    """
    z = np.linspace(-40, 60, 20_001)
    z = np.concatenate([-np.geomspace(1e14, 40, 20_001)[:-1], z])

    def misfit(logs):
        s, V = np.exp([logs[0], logs.sum()])
        d = V * special.expit(-z)
        weight = np.exp(-(((z - d) / s) ** 2) / 2) * (1 + d * special.expit(z))
        spill = np.where(z > d, d * (2 * z - d), z * z)
        parts = [z * d * (z > 0), -z * d * (z < 0), spill, excess * d * d]
        return np.diff(np.log(integrate.simpson(weight * parts, x=z)))[::2]

    logs = optimize.root(misfit, [-np.log(15 * excess), 1.7], tol=1e-10).x
    return np.exp(-logs[0]), special.ndtr(-np.exp(logs[1]) / 2)


@pytest.mark.slow
@pytest.mark.parametrize(("excess", "tolerance"), [(1e-6, 1e-4), (1e-9, 1e-3), (6.3e-11, 0.03)])
@pytest.mark.parametrize(
    ("loss", "expected"), [("hinge", hinge_past_capacity), ("logistic", logistic_past_capacity)]
)
def test_the_unpenalised_fit_just_past_the_separability(loss, expected, excess, tolerance):
    row = vs.curve(MACHINE, f"{loss}:0", channel="random", alpha=2 + 2 * excess).table.iloc[0]
    found = [row["margin"], row["train_error"]]
    assert found == pytest.approx(expected(excess), rel=tolerance, abs=0)
    assert row["gap"] == pytest.approx(0.5 - row["train_error"], abs=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"channel": "flips:1e-4"},
        {"channel": "flips:0.3", "patterns": "gaussian:ar1"},
    ],
)
def test_the_unpenalised_fit_begins_as_the_last_consistent_student(options):
    end = landmarks(**options)["separability"]
    last = vs.curve(MACHINE, "max-margin", alpha=end, **options).table["error"][0]
    alphas = end * (1 + np.array([1e-14, 1e-7]))
    table = vs.curve(MACHINE, "hinge:0,logistic:0", alpha=alphas, **options).table
    assert table["error"].tolist() == pytest.approx([last] * 4, rel=1e-5)


def test_the_intercept_can_be_overruled():
    options = {"channel": "threshold:1", "alpha": 1e3, "fit_intercept": False}
    assert vs.curve(MACHINE, "logistic", **options).table["error"][0] == pytest.approx(
        0.341, abs=1e-3
    )


def test_each_class_has_the_error_of_the_plane_that_the_row_describes():
    row = vs.curve(MACHINE, "logistic:0.1", channel="threshold:1", alpha=4).table.iloc[0]
    u, z = np.random.default_rng(0).normal(size=(2, 400_000))
    field = row["overlap"] * u + np.sqrt(1 - row["overlap"] ** 2) * z
    says_yes = field / row["margin"] + row["intercept"] > 0
    counted = [1 - says_yes[u > 1].mean(), says_yes[u < 1].mean()]
    assert [row["error_positive"], row["error_negative"]] == pytest.approx(counted, rel=0.03)


def test_a_biased_teacher_is_learnt():
    table = vs.curve(MACHINE, "logistic,max-margin", channel="threshold:1", alpha=[1e3, 1e6]).table
    assert (table["error"] < [1e-2, 1e-3, 1e-3, 1e-6]).all()


def test_logistic_regression_recovers_the_logistic_model():
    student = vs.Penalized("logistic", 0)
    row = vs.curve(MACHINE, student, channel=BIASED, alpha=1e6).table.iloc[0]
    assert [1 / row["margin"], row["intercept"]] == pytest.approx([4, -3], rel=1e-4)


@pytest.mark.parametrize("response", [*NAMED_LOSSES.values(), HardMargin()])
def test_jacobian_along_the_balanced_intercept(response):
    batch = Batch([problem_from(MACHINE, BIASED, "gaussian:covariance=ar1")], True, 1.0)
    problem = ConvexProblem(response, batch)

    def balanced(change):
        x = np.array([[0.8, -0.3, -1.2, 0.0]]) + np.append(change, 0)
        jets = problem.equations(x, np.array([3.0]), np.array([0.5]), ROW)[0]
        return jets, x, batch.examples.loss_of(x, ROW)

    jets, _, (_, gradient) = balanced(np.zeros(3))
    for change in 1e-5 * np.eye(3):
        (high, after, rises), (low, before, falls) = balanced(change), balanced(-change)
        step = (after - before)[0]
        assert jets[:, 1:5] @ step == pytest.approx((high - low)[:, 0], abs=2e-11)
        assert gradient @ step == pytest.approx(rises[0] - falls[0], abs=2e-11)


@pytest.mark.slow
def test_the_hinge_collapses_on_a_weak_teacher_where_the_landmark_says():
    channel = "logit:strength=0.6,offset=1.2"
    end = landmarks(channel=channel)["hinge-collapse"]
    table = vs.curve(
        MACHINE, "hinge", channel=channel, alpha=end * np.array([0.9, 0.999, 1.1])
    ).table
    assert 50 * table["margin"][0] < table["margin"][1] < table["margin"][2] == np.inf
    runs = vs.simulate(
        MACHINE, "hinge", channel=channel, alpha=[end / 2, 2 * end], dimension=40, trials=2
    ).table
    assert (runs["overlap"].abs() > 1e-9).tolist() == [True, False]


def test_the_landmarks_of_rules_with_an_intercept():
    found = landmarks(channel=BIASED)
    end = found["separability-with-intercept"]
    table = vs.curve(MACHINE, "max-margin", channel=BIASED, alpha=[0.999 * end, 1.001 * end]).table
    assert table["status"].tolist() == ["ok", "empty"]
    assert found["separability"] < end
    assert found["error-floor-with-intercept"] == 0 < found["error-floor"]


def test_the_floor_with_an_intercept_and_hidden_inputs():
    def missed(u):
        chance = special.ndtr((0.8 * u - 1) / 0.6)
        return np.minimum(chance, 1 - chance) * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)

    u = np.linspace(-9, 9, 72_001)
    found = landmarks(channel="threshold:1", patterns="gaussian:visible=0.64")
    assert found["error-floor-with-intercept"] == pytest.approx(
        np.trapezoid(missed(u), u), abs=1e-8
    )


def test_best_keeps_the_intercept_in_check_at_the_size_simulated():
    patterns = "clusters:separation=3,fit_intercept=true"
    request = Request(problem_from(MACHINE, "flips:0.1", patterns), vs.Penalized("ridge", "best"))
    small, large = (penalty_to_simulate(request, 2, size) for size in (100, 10**6))
    assert 1 < small < large < 1e6


@pytest.mark.parametrize("positive", [0.5, 0.45])
def test_best_works_at_the_size_simulated_on_an_odd_number_of_examples(positive):
    patterns = f"clusters:separation=3,positive={positive}"
    agree("ridge:best,logistic:best", dimension=61, patterns=patterns, alpha=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("channel", "patterns"),
    [(None, None), ("threshold:1", "gaussian:ar1"), (None, "clusters:separation=8,positive=0.3")],
)
def test_best_is_never_worse_than_its_own_limit(channel, patterns):
    students = "logistic:best,max-margin,ridge:best,pseudoinverse"
    table = vs.curve(MACHINE, students, channel=channel, patterns=patterns, alpha=[30, 1e4]).table
    best, limit = table["error"].fillna(1).to_numpy().reshape(2, 2, 2).transpose(1, 0, 2)
    assert (best <= limit * (1 + 1e-9)).all()
    assert best.max() < 0.1


def test_a_theory_that_no_run_approaches_is_approximate():
    options = {"alpha": 2, "channel": "flips:0.1"}
    students = "hinge:0.1,hinge:10,logistic:1e6"
    forced = vs.curve(
        MACHINE, students, patterns="clusters:separation=3,fit_intercept=true", **options
    )
    assert forced.table["status"].tolist() == ["ok", "approximate", "approximate"]
    assert set(vs.curve(MACHINE, students, patterns="clusters:3", **options).table["status"]) == {
        "ok"
    }


@pytest.mark.parametrize(
    ("channel", "patterns"),
    [
        (None, "clusters:separation=20,covariance=power-law,exponent=3,levels=10,alignment=3"),
        ("threshold:1", "gaussian:covariance=two-level,ratio=1e6,share=0.01,alignment=1"),
    ],
)
def test_gibbs_is_solved_where_few_examples_teach_much(channel, patterns):
    table = vs.curve(MACHINE, "gibbs", channel=channel, patterns=patterns, alpha=[0.1, 1]).table
    assert set(table["status"]) == {"ok"}


def test_the_vote_fits_the_labels_of_a_wedge():
    row = vs.curve(MACHINE, "bayes", channel="wedge:0.8", alpha=3).table.iloc[0]
    assert [row["train_error"], row["gap"]] == pytest.approx([0, 0.425], abs=5e-4)


@pytest.mark.parametrize("visible", [1, 0.7])
def test_the_training_error_of_the_vote_by_plain_sums(visible):
    patterns = f"gaussian:visible={visible}"
    row = vs.curve(MACHINE, "bayes", channel=BIASED, patterns=patterns, alpha=2).table.iloc[0]
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    weights /= weights.sum()

    def chances(t):
        seen = np.sqrt(row["q"]) * t + np.sqrt(visible - row["q"]) * z
        p = special.expit(4 * np.add.outer(seen, np.sqrt(1 - visible) * z) - 3) @ weights
        return p @ weights, (p * p) @ weights

    low = optimize.brentq(lambda t: np.dot([-1, 2], chances(t)), -3, 3)
    high = optimize.brentq(lambda t: np.dot([3, -2], chances(t)) - 1, -3, 3)
    missed = 0.0
    for start, stop, label in [(-8, low, 1), (high, 8, -1)]:
        t = start + (stop - start) * (np.polynomial.legendre.leggauss(40)[0] + 1) / 2
        shares = [(1 - label) / 2 + label * chances(each)[0] for each in t] * np.exp(-t * t / 2)
        missed += (stop - start) / 2 * shares @ np.polynomial.legendre.leggauss(40)[1]
    assert row["train_error"] == pytest.approx(missed / np.sqrt(2 * np.pi), abs=1e-5)
