"""The theory of a sparse teacher: its posterior, and the rules with an L1 penalty."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import versionspace as vs

L1_RULES = ["l1-logistic", "l1-hinge", "l1-squared"]
L1_COLUMNS = ["overlap", "train_error", "true_positive_rate", "false_positive_rate"]

# Both from a separate solver. Every plane passes through the origin.
L1_REFERENCE = [
    ("l1-logistic:0.5", 0.2, "logit:3", 2, 0.87316903, 0.10102745, 0.6960072, 0.24896647),
    ("l1-logistic:0.3", 0.1, "threshold:0.5", 2, 0.90921713, 0.061312976, 0.84388517, 0.38718483),
    ("l1-squared:0.9", 0.1, None, 1, 0.90877297, 0.038259287, 0.67688665, 0.1195201),
    ("l1-hinge:0.75", 0.1, None, 1, 0.8976002, 0.026580452, 0.74489507, 0.22705458),
    ("l1-hinge:1", 0.1, "flips:0.1", 1.5, 0.85135567, 0.11047942, 0.72814344, 0.26769095),
]
REFERENCE = [
    ("bayes", 0.1, None, 0.5, "error", 0.19271667),
    ("bayes", 0.1, None, 0.5, "true_positive_rate", 0.30741039),
    ("bayes", 0.1, None, 0.5, "false_positive_rate", 0.0065359106),
    ("bayes", 0.1, None, 20, "error", 0.002444333),
    ("bayes", 0.5, None, 1, "error", 0.23849113),
    ("bayes", 0.02, None, 0.3, "error", 0.072117782),
    ("bayes", 0.1, "probit:0.5", 1, "error", 0.15969671),
    ("bayes", 0.1, "threshold:0.5", 1, "error", 0.092481583),
    ("bayes", 0.1, "wedge:0.8", 1, "error", 0.070063811),
    ("amp", 0.1, "wedge:0.8", 2, "error", 0.02956247),
]


def sparse(density):
    return vs.SphericalPerceptron(teacher=f"sparse:{density}")


def curve(student, density, alpha, **options):
    return vs.curve(sparse(density), student, alpha=alpha, **options).table


@pytest.mark.parametrize("row", L1_REFERENCE)
def test_an_l1_rule_has_the_values_of_a_separate_solver(row):
    student, density, channel, alpha, *expected = row
    table = curve(student, density, alpha, channel=channel, fit_intercept=False)
    assert table[L1_COLUMNS].iloc[0].tolist() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("student", "density", "channel", "alpha", "column", "value"), REFERENCE)
def test_a_value_of_a_separate_solver(student, density, channel, alpha, column, value):
    found = curve(student, density, alpha, channel=channel)[column][0]
    assert found == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("offset", [4.43, -5])
def test_an_l1_rule_solves_its_equations_on_a_class_of_one_in_a_million(offset):
    penalty = 7e-4
    row = curve(f"l1-logistic:{penalty}", 1, 1, channel=f"threshold:{offset}").iloc[0]
    r, norm, b = row["overlap"], 1 / row["margin"], row["intercept"]
    t, y = np.linspace(-9, 9, 1801), np.array([[1], [-1]])
    spread, h = np.sqrt(1 - r * r), y * (norm * t + b)
    beyond, normal = (r * t - offset) / spread, 0.01 * stats.norm.pdf(t)
    mass = normal * special.ndtr(y * beyond)

    def shifts(log_V):
        """The proximal map, by bisection in ln d."""
        low, high = np.full_like(h, -90), np.full_like(h, log_V)
        for _ in range(50):
            middle = (low + high) / 2
            is_low = middle < log_V + special.log_expit(-h - np.exp(middle))
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        return np.exp(low)

    log_V = optimize.brentq(lambda log_V: np.sum(mass * y * shifts(log_V)), -5, 20)
    d = shifts(log_V)
    stiffness = d * special.expit(h + d)
    K, M = np.sum(mass * stiffness / (1 + stiffness)), np.sum(normal * stats.norm.pdf(beyond) * d)
    M, variance = M / spread, np.sum(mass * d * d) + (M / spread) ** 2
    x = penalty * np.exp(log_V) / np.sqrt(variance)
    share = 2 * stats.norm.sf(x)
    square = variance * ((1 + x * x) * share - 2 * x * stats.norm.pdf(x)) / share**2
    expected = [row["nonzero_share"], row["nonzero_share"], r * norm, norm**2]
    assert [K, share, M, square] == pytest.approx(expected, rel=1e-4)


def test_beside_a_rare_class_the_hinge_has_weights_up_to_a_penalty_and_then_none():
    table = curve("l1-hinge:2e-3", 1, [0.01, 0.0464, 0.06, 1], channel="threshold:4.43")
    assert table["status"].tolist() == ["unsupported", "unsupported", "ok", "ok"]


def test_the_best_penalties_are_those_of_a_separate_solver():
    table = curve(L1_RULES, 0.1, 1, penalty="best")
    assert table["penalty"].tolist() == pytest.approx([0.260186, 0.755564, 0.893230], rel=1e-3)
    assert table["error"][[0, 2]].tolist() == pytest.approx([0.11981108, 0.13701724], rel=1e-6)


def test_the_best_penalty_of_the_hinge_is_found_in_its_narrow_dip():
    """Here it lies near 2.4/alpha, below both the wide dip and the plateau."""
    alphas = [57, 61, 100]
    best = curve("l1-hinge:best", 0.1, alphas)["error"].to_numpy()
    others = curve([f"l1-hinge:{penalty}" for penalty in (1e-4, 0.025, 0.04, 4)], 0.1, alphas)
    assert (best <= others.groupby("alpha")["error"].min().to_numpy()).all()


def test_a_dip_that_opens_between_two_scans_is_found():
    alphas, options = np.geomspace(0.1, 100, 40)[25:30], {"selection": "hard:0.2"}
    best = curve("l1-logistic:best", 0.1, alphas, **options)["error"].to_numpy()
    others = curve("l1-logistic:0.0307,l1-logistic:0.35", 0.1, alphas, **options)
    assert (best <= others.groupby("alpha")["error"].min().to_numpy()).all()


@pytest.mark.parametrize(
    ("density", "start", "end"), [(0.3, 1.8522439, 3.1200037), (0.1, 0.80541675, 1.5337380)]
)
def test_amp_lags_behind_bayes_in_the_hard_phase_alone(density, start, end):
    marks = vs.landmarks(sparse(density), channel="wedge:0.8").table.set_index("name")["value"]
    found = marks[["hard-phase-start", "hard-phase-end"]].tolist()
    assert found == pytest.approx([start, end], rel=1e-6)
    alphas = [0.99 * start, 1.01 * start, 0.99 * end, 1.01 * end]
    bayes, amp = (curve(s, density, alphas, channel="wedge:0.8")["error"] for s in ("bayes", "amp"))
    assert (amp / bayes > 2).tolist() == [False, True, True, False]


@pytest.mark.parametrize("channel", [None, "flips:0.1", "threshold:0.5", "wedge:0.8"])
def test_a_density_of_one_gives_the_spherical_teacher(channel):
    options = {"alpha": [0.5, 6], "channel": channel}
    plain = vs.curve(vs.SphericalPerceptron(), ["bayes", "logistic"], **options).table["error"]
    assert plain.notna().all()
    assert curve(["bayes", "logistic"], 1, **options)["error"].tolist() == plain.tolist()
    nearly = curve(["bayes", "logistic"], 1 - 1e-9, **options)["error"]
    assert nearly.tolist() == pytest.approx(plain.tolist(), rel=1e-6)


def test_the_limit_of_bayes_is_in_proportion_to_the_density():
    limit = vs.landmarks(sparse(0.1)).table.set_index("name")["value"]["bayes-limit"]
    assert limit == pytest.approx(0.04417, rel=1e-4)
    assert 1e5 * curve("bayes", 0.1, 1e5)["error"][0] == pytest.approx(limit, rel=1e-3)


@settings(max_examples=15)
@given(st.sampled_from(L1_RULES), st.floats(0.01, 0.9), st.floats(0.2, 30), st.floats(0.02, 1))
def test_an_l1_rule_is_no_better_than_bayes_and_keeps_fewer_weights_than_examples(
    student, density, alpha, strength
):
    table = curve([student, "bayes"], density, alpha, penalty=strength * np.sqrt(alpha))
    rule = table.iloc[0]
    assert table["error"][1] < rule["error"] < 0.5
    assert rule["false_positive_rate"] < rule["nonzero_share"] < rule["true_positive_rate"]
    assert rule["nonzero_share"] <= alpha


def test_a_penalty_that_leaves_no_weight_says_so():
    result = vs.curve(sparse(0.1), "l1-logistic", alpha=1, penalty=100)
    assert result.table["status"].tolist() == ["unsupported"]
    assert "leaves no weight" in " ".join(result.notes)
