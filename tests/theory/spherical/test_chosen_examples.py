"""The theory of training on the hardest or the easiest share of a pool."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import versionspace as vs
from versionspace.model.selections import EasyExamples, HardExamples
from versionspace.numerics.quadrature import panels
from versionspace.theory.field_law import FieldLaw
from versionspace.theory.spherical.isotropic_saddle import IsotropicProblem
from versionspace.theory.spherical.kept_examples import KeptExamples
from versionspace.theory.spherical.losses import NAMED_LOSSES, HardMargin

pytestmark = pytest.mark.slow

SPHERE = vs.SphericalPerceptron()
RULES = ["hebb", "pseudoinverse", "max-margin", "ridge", "logistic", "hinge"]

# From a separate solver. Every plane passes through the origin.
REFERENCE = [
    ("max-margin", "hard:0.5", None, 1, "error", 0.32104793),
    ("max-margin", "hard:0.5", None, 1, "margin", 0.56500471),
    ("max-margin", "hard:0.2", None, 3, "error", 0.034721278),
    ("max-margin", "hard:0.2", None, 3, "margin", 0.067130913),
    ("max-margin", "easy:0.2", None, 1, "error", 0.13458998),
    ("max-margin", "easy:0.2", None, 1, "margin", 1.6658318),
    ("max-margin", "easy:0.5", None, 100, "error", 0.0031248362),
    ("max-margin", "hard:keep=0.2,angle=10", None, 2, "error", 0.30230882),
    ("max-margin", "hard:keep=0.2,angle=10", None, 2, "margin", 0.21955516),
    ("max-margin", "easy:keep=0.5,angle=20", None, 3, "error", 0.14772664),
    ("max-margin", "easy:keep=0.5,angle=20", None, 3, "margin", 0.79322926),
    ("max-margin", "easy:keep=0.5,angle=20", "flips:0.1", 1.5, "error", 0.33020464),
    ("max-margin", "easy:keep=0.5,angle=20", "flips:0.1", 1.5, "margin", 0.51043868),
    ("logistic:0.1", "hard:keep=0.3,angle=10", None, 3, "overlap", 0.71367994),
    ("logistic:0.1", "hard:keep=0.3,angle=10", None, 3, "train_error", 0.1159272),
    ("logistic:0.5", "easy:keep=0.3,angle=30", "threshold:0.5", 3, "overlap", 0.88069046),
    ("logistic:0.5", "easy:keep=0.3,angle=30", "threshold:0.5", 3, "train_error", 0.032559232),
    ("hinge:0.5", "hard:keep=0.5,angle=20", "flips:0.1", 3, "overlap", 0.6978589),
    ("hinge:0.5", "hard:keep=0.5,angle=20", "flips:0.1", 3, "train_error", 0.15263421),
    ("hinge:0.5", "easy:0.5", "wedge:0.8", 3, "overlap", 0.82959904),
    ("hinge:0.5", "easy:0.5", "wedge:0.8", 3, "train_error", 0.085807533),
    ("ridge:0.5", "easy:keep=0.3,angle=60", None, 3, "overlap", 0.86354402),
    ("ridge:0.5", "easy:keep=0.3,angle=60", None, 3, "train_error", 0.023514308),
    ("gibbs", "hard:0.5", None, 2, "error", 0.18768816),
    ("gibbs", "hard:0.5", None, 2, "q", 0.86848449),
    ("gibbs", "easy:0.3", None, 2, "error", 0.26473902),
    ("gibbs", "easy:0.3", None, 2, "q", 0.49809762),
    ("gibbs", "hard:keep=0.3,angle=20", None, 3, "q", 0.92465568),
    ("bayes", "hard:0.5", None, 0.7, "error", 0.36403644),
    ("bayes", "hard:0.5", None, 1.5, "error", 0.092726715),
    ("bayes", "hard:0.2", None, 20, "error", 0.0022451558),
    ("bayes", "hard:0.5", "flips:0.1", 3, "error", 0.059132889),
    ("worst-consistent", "hard:0.3", None, 1, "error", 0.86953143),
    ("worst-consistent", "hard:0.3", None, 1, "kept_error", 0.66423719),
    ("worst-consistent", "hard:0.2", None, 5, "error", 0.063251937),
    ("worst-consistent", "hard:0.2", None, 5, "kept_error", 0.27860915),
    ("worst-consistent", "easy:0.3", None, 1, "error", 0.59191787),
    ("worst-consistent", "easy:0.3", None, 1, "kept_error", 0.67634191),
    ("worst-consistent", "easy:0.5", None, 20, "error", 0.23653628),
    ("worst-consistent", "easy:0.5", None, 20, "kept_error", 0.10825844),
]


def values(student, selection, alpha, column="error", **options):
    table = vs.curve(SPHERE, student, selection=selection, alpha=alpha, **options).table
    return table[column].to_numpy(float)


@cache
def through_the_origin(student, selection, channel, alpha):
    options = {"channel": channel} | ({"fit_intercept": False} if ":" in student else {})
    return vs.curve(SPHERE, student, selection=selection, alpha=alpha, **options).table


def landmarks(selection, **options):
    return vs.landmarks(SPHERE, selection=selection, **options).table.set_index("name")["value"]


@pytest.mark.parametrize(("student", "selection", "channel", "alpha", "column", "value"), REFERENCE)
def test_a_value_of_a_separate_solver(student, selection, channel, alpha, column, value):
    found = through_the_origin(student, selection, channel, alpha)[column].tolist()
    assert found == pytest.approx([value], rel=1e-6)


@pytest.mark.parametrize(
    ("selection", "channel", "name", "value"),
    [
        ("hard:0.5", "flips:0.1", "separability", 3.1900264),
        ("easy:keep=0.5,angle=20", "probit:0.5", "separability", 8.8345637),
        ("hard:0.5", None, "hard-overtakes-easy", 2.5240578),
        ("easy:keep=0.2,angle=20", None, "hard-overtakes-easy", 4.3556767),
    ],
)
def test_a_landmark_of_a_separate_solver(selection, channel, name, value):
    assert landmarks(selection, channel=channel)[name] == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("channel", [None, "probit:0.5", "threshold:0.5"])
def test_keeping_everything_or_nearly_changes_nothing(channel):
    plain = values([*RULES, "gibbs", "bayes"], None, 1.5, channel=channel)
    assert np.isfinite(plain).all()
    assert (values([*RULES, "gibbs", "bayes"], "hard:1", 1.5, channel=channel) == plain).all()
    nearly = values([*RULES, "gibbs", "bayes"], "easy:0.99999999", 1.5, channel=channel)
    assert nearly == pytest.approx(plain, rel=1e-5)


def test_a_probe_at_a_tiny_angle_is_the_teacher():
    """With this channel the two take different quadratures."""
    aligned, tilted = (
        values("logistic", f"hard:keep=0.3,angle={angle}", [1, 1000], channel="logit:3")
        for angle in (0, 1e-3)
    )
    assert aligned == pytest.approx(tilted, rel=1e-6)


@pytest.mark.parametrize(
    "selection", ["hard:0.3", "hard:keep=0.5,angle=20", "easy:0.5", "easy:keep=0.7,angle=20"]
)
def test_each_limit_is_that_of_its_curve(selection):
    limits = landmarks(selection).filter(like="-limit")
    students = [name.removesuffix("-limit") for name in limits.index]
    assert len(students) >= 2
    assert 1e5 * values(students, selection, 1e5) == pytest.approx(limits.to_numpy(), rel=1e-2)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_no_penalty_beats_the_best_and_a_row_does_not_depend_on_its_neighbours(loss):
    alphas = [1, 2.5, 2.7, 60]
    best = values(f"{loss}:best", "hard:0.2", alphas)
    others = values([f"{loss}:{10.0**k}" for k in range(-5, 3)], "hard:0.2", alphas).reshape(-1, 4)
    assert (best <= others * (1 + 1e-7)).all()
    assert values(f"{loss}:best", "hard:0.2", 2.5) == pytest.approx(best[1], rel=1e-7)


@pytest.mark.parametrize(
    ("student", "limit"), [("logistic", "max-margin"), ("l1-logistic", "l1-hinge:1e-6")]
)
def test_the_best_penalty_may_be_the_limit_of_none(student, limit):
    options = {"selection": "hard:0.2", "alpha": 1}
    table = vs.curve(SPHERE, [f"{student}:best", limit, f"{student}:1e-9"], **options).table
    assert table["penalty"][0] == 0
    assert table["error"][0] == table["error"][1] < table["error"][2]
    runs = vs.simulate(SPHERE, f"{student}:best", dimension=10, trials=2, **options).table
    assert runs[["status", "penalty"]].iloc[0].tolist() == ["ok", 1e-6]


def test_a_dip_just_below_the_separability_is_found_among_many_alphas():
    alphas, options = np.geomspace(0.1, 100, 100)[38:47], {"channel": "probit:0.5"}
    best = values("logistic:best", "hard:0.2", alphas, **options)
    others = values("logistic:1e-8,logistic:5e-6", "hard:0.2", alphas, **options).reshape(2, -1)
    assert (best <= others * (1 + 1e-7)).all()


def test_max_margin_feels_the_1e_minus_13_of_the_examples_that_the_probe_gets_wrong():
    """The student is nearly the probe g. Its equations are integrated over g and the rest w."""
    alpha, keep, angle = 5e5, 0.1588, 11.267
    examples = KeptExamples(FieldLaw(vs.Flips(0)), EasyExamples(keep, angle))
    problem = IsotropicProblem(examples, HardMargin())
    m, n, s, _ = np.ravel(problem.student(problem.solve(np.array([alpha]), np.ones(1)).found)[0])
    c, o = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    along, across = c * m + o * n, o * m - c * n

    g, dg = panels(stats.norm.isf(keep / 2) + np.append(0, np.geomspace(1e-5, 1, 30)), 12)
    g, dg = np.append(g, -g)[:, None], np.append(dg, dg)[:, None]
    w, dw = panels(np.linspace(0, 22, 45), 12)
    w = w - c * g / o  # where the label is +1
    mass = 2 * alpha / keep * stats.norm.pdf(g) * stats.norm.pdf(w) * dg * dw
    u = (1 - along * g - across * w) / s
    held, edge = stats.norm.cdf(u), stats.norm.pdf(u)
    d, K = s * (u * held + edge), np.sum(mass * held)
    found = [np.sum(mass * each) for each in (g * d, w * d, s * (u * d + s * held))]
    assert found == pytest.approx([along * (1 - K), across * (1 - K), s * s], rel=1e-4)

    chosen = f"easy:keep={keep},angle={angle}"
    error = values("max-margin", chosen, alpha, fit_intercept=True)
    assert error == pytest.approx(np.arctan2(np.hypot(n, s), m) / np.pi, rel=1e-7)


@pytest.mark.parametrize("angle", [1, 0.8])
def test_the_separability_is_set_by_the_very_few_examples_beyond_a_wedge(angle):
    """The last student's shortfall is integrated over the teacher's field v and the probe's g."""
    c, o, k = np.cos(np.radians(angle)), np.sin(np.radians(angle)), stats.norm.ppf(0.75)
    near, dv = panels(np.append(0, np.geomspace(1e-9, 1e-3, 19)), 12)
    e, de = panels(np.linspace(-8, 8, 9), 12)
    far, dfar = panels(np.linspace(0.8, 0.86, 7), 12)
    g, dg = panels(np.linspace(k - 0.06, k, 7), 12)
    # The wedge reverses the labels of the first examples. All of them are kept.
    v = np.append(-near.repeat(len(e)), far.repeat(len(g)))
    e = np.append(np.tile(e, len(near)), (g - c * far[:, None]) / o)
    area = np.append(np.outer(dv, de), np.outer(dfar, dg) / o)
    mass = 4 * stats.norm.pdf(v) * stats.norm.pdf(e) * area

    def shortfall(x):
        u = np.exp(x[0]) * v - x[1] * e
        return np.log(mass @ ((1 + u * u) * stats.norm.cdf(u) + u * stats.norm.pdf(u)))

    least = optimize.minimize(shortfall, [11 / angle**2, 0.1], method="Nelder-Mead", tol=1e-5).fun
    chosen = f"hard:keep=0.5,angle={angle}"
    end = landmarks(chosen, channel="wedge:0.8")["separability"]
    assert end == pytest.approx(np.exp(-least), rel=1e-7)
    for student in ("max-margin", "gibbs"):
        assert np.isfinite(values(student, chosen, [1, 1e5], channel="wedge:0.8")).all()


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_thin_band_of_noisy_labels_is_learned_from_a_million_examples(loss):
    """The equations are integrated over the teacher's field v and the rest z of the student's."""
    alphas, keep = np.array([1e4, 1e5, 1e6]), 0.002
    examples = KeptExamples(FieldLaw(vs.Probit(2)), HardExamples(keep))
    problem = IsotropicProblem(examples, NAMED_LOSSES[loss])
    student, responses = problem.student(problem.solve(alphas, np.ones(3)).found)
    v, dv = panels(stats.norm.ppf(0.5 + keep / 2) * np.array([-1, 0, 1]), 8)
    density = 2 * stats.norm.cdf(v / 2) * stats.norm.pdf(v) * dv
    for alpha, m, s, V in zip(alphas, student.m, student.s, responses, strict=True):
        kinks = ((np.array([1 - V, 1]) - m * v[:, None]) / s).clip(-9, 9)
        rules = [panels(np.sort([*range(-9, 10, 2), *each]), 12) for each in kinks]
        z, dz = np.swapaxes(rules, 0, 1)
        h, mass = m * v[:, None] + s * z, density[:, None] * stats.norm.pdf(z) * dz
        d = np.clip(1 - h, 0, V)
        for _ in range(6 * (loss == "logistic")):
            d = V * special.expit(-h - d)
        found = [alpha / keep * np.sum(mass * d * each) for each in (v[:, None], d, z)]
        assert found == pytest.approx([V * m, s * s, s * (V - 1)], rel=1e-7, abs=0)


@settings(max_examples=10)
@given(st.sampled_from(["hard", "easy"]), st.floats(0.05, 0.95), st.floats(0.1, 100))
def test_bayes_beats_each_student_and_the_worst_keeps_its_guarantee(kind, keep, alpha):
    students = ["bayes", "max-margin", "gibbs", "worst-consistent"]
    table = vs.curve(SPHERE, students, selection=f"{kind}:{keep}", alpha=alpha).table
    bayes, margin, gibbs, worst = table["error"]
    assert bayes < min(margin, gibbs) <= max(margin, gibbs) < worst
    assert table["status"].iloc[-1] == ("approximate" if alpha > 2 else "ok")
    bound = vs.compare(SPHERE, series="vc-bound-consistent", only=True, alpha=alpha).table["value"]
    assert (table["kept_error"] < bound[0]).all()


@pytest.mark.parametrize(
    ("student", "options", "reason"),
    [
        ("bayes", {"selection": "hard:keep=0.5,angle=10"}, "probe at angle 0"),
        ("worst-consistent", {"selection": "hard:keep=0.5,angle=10"}, "probe at angle 0"),
        ("worst-consistent", {"selection": "hard:0.5", "rsb": 1}, "no broken symmetry"),
        ("worst", {"selection": "hard:0.5"}, "not been worked out"),
        ("online-hebb", {"selection": "hard:0.5"}, "not been worked out"),
        ("max-margin", {"selection": "hard:1e-4"}, "a share of at least 0.001"),
        ("logistic", {"selection": "hard:0.2", "channel": "threshold:1"}, "the same label"),
    ],
)
def test_what_is_not_derived_is_unsupported_with_the_reason(student, options, reason):
    result = vs.curve(SPHERE, student, alpha=1, **options)
    assert result.table["status"].tolist() == ["unsupported"]
    assert reason in " ".join(result.notes)
