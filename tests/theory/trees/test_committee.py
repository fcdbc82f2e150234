import itertools
import math
from functools import reduce

import numpy as np
import pytest
from scipy import special
from scipy.stats import qmc

from tests.theory.curves import column, rule, solve
from versionspace.model.machines import CommitteeMachine
from versionspace.model.problem import problem_from
from versionspace.numerics.quadrature import panels
from versionspace.theory.records import Request
from versionspace.theory.trees import committee, majority
from versionspace.theory.trees.committee import Committee, SampledCommittee

ALPHAS = np.geomspace(1e-3, 1e6, 28)
NINE = pytest.param(9, marks=pytest.mark.slow)

# From a separate implementation: K, alpha, Gibbs error, entropy.
REFERENCE = [
    (3, 0.1, 0.488862448434, -0.068749502163),
    (3, 3, 0.224414146323, -1.56642831532),
    (3, 20, 0.0319025385206, -3.55270395533),
    (3, 1000000.0, 6.24658459438e-07, -14.3933696198),
    (5, 0.1, 0.490213421661, -0.0688184305865),
    (5, 3, 0.257725570862, -1.65091786801),
    (5, 20, 0.032381705503, -3.76196789737),
    (5, 1000000.0, 6.24658619818e-07, -14.6165129178),
    ("inf", 0.1, 0.491974267936, -0.0689082323741),
    ("inf", 3, 0.323076870063, -1.75900219692),
    ("inf", 20, 0.0626675759482, -5.34378992214),
    ("inf", 1000000.0, 1.24931638428e-06, -26.9845063915),
]


def points(hidden, alphas, student="gibbs"):
    return solve(CommitteeMachine(hidden), student, alphas).points


@pytest.mark.parametrize(("hidden", "alpha", "error", "entropy"), REFERENCE)
def test_reference_values(hidden, alpha, error, entropy):
    (point,) = points(hidden, alpha)
    assert [point.error, point.entropy] == pytest.approx([error, entropy], rel=2e-8, abs=0)


def test_wide_bayes_reference_values():
    errors = column(points(math.inf, [0.1, 1e6], "bayes"))
    assert errors == pytest.approx([0.449244125193, 8.83400087172e-07], rel=1e-10, abs=0)


@pytest.mark.parametrize("student", ["gibbs", "bayes"])
def test_one_unit_is_the_perceptron(student):
    assert set(points(1, 2, student)[0].order) == {"q", "unit_error"}
    assert column(points(1, ALPHAS, student)) == pytest.approx(
        column(rule(student, ALPHAS)), 1e-11, 0
    )


@pytest.mark.parametrize("g", [0.05, 1, 3, 1000])
def test_the_filtered_kink_gives_the_exact_bayes_error_of_one_unit(g):
    error = majority.vote_error(1, g, nodes=5, finer=40)
    assert error == pytest.approx(math.atan(1 / g) / math.pi, 1e-7)


@pytest.mark.parametrize("g", [0.3, 1.2, 4])
def test_bayes_error_of_three_units_by_a_fourier_integral(g):
    """With m = 2H - 1 for each unit, 2P - 1 = Im prod(1 + i m)/2, so its sign is that of a sum."""
    x, dx = panels(np.linspace(0, 8, 600) * min(g, 1), 12)
    mass = 2 * dx * np.exp(-((x / g) ** 2) / 2) / (g * math.sqrt(2 * math.pi))
    m, mass = np.append(special.erf(x / math.sqrt(2)), 1), np.append(mass, 1 - mass.sum())
    # The sum of the angles stays within 3 pi/4, so its sign is a square wave of period 2 pi.
    odd = np.arange(1, 600, 2)
    phases = np.outer(odd, np.arctan(m))
    cosines, sines = np.cos(phases) @ mass, np.sin(phases) @ (m * mass)
    terms = 4 / (math.pi * odd) * (3 * sines * cosines**2 + sines**3) / 2
    # Saturated units leave atoms, whose slow terms a smooth cut-off sums.
    agreement = terms @ special.erfc((odd - 300) / 50) / 2
    error = Committee(3).error(np.array([g]), vote=True)[0]
    assert error == pytest.approx((1 - agreement) / 2, rel=1e-7)


@pytest.mark.parametrize("hidden", [5, 7, NINE])
def test_averages_against_quasi_monte_carlo(hidden):
    g = np.array([1.5])
    votes = special.ndtr(g * special.ndtri(qmc.Sobol(hidden, rng=0).random(2**17)))
    counts = np.eye(hidden + 1)[:, :1]
    for p in votes.T:
        counts = counts * (1 - p) + np.roll(counts, 1, axis=0) * p
    p, other = counts[hidden // 2 + 1 :].sum(axis=0), counts[: hidden // 2 + 1].sum(axis=0)
    tree = Committee(hidden)
    found = [tree.label_entropy(g), tree.error(g, vote=False), tree.error(g, vote=True)]
    sampled = [special.entr(p) + special.entr(other), 2 * p * other, np.minimum(p, other)]
    assert np.ravel(found) == pytest.approx(np.mean(sampled, axis=1), abs=3e-4)


@pytest.mark.parametrize(
    ("hidden", "g"),
    [*itertools.product([3, 5], [0.02, 2, 300]), (7, 5), pytest.param(9, 8, marks=NINE.marks)],
)
def test_the_table_against_a_finer_rule(hidden, g):
    tree, place = Committee(hidden), np.array([g])
    found = [tree.label_entropy(place)[0], tree.error(place, vote=True)[0]]
    nodes = {3: 16, 5: 12, 7: 9, 9: 7}[hidden]
    finer = majority.label_entropy(hidden, g, nodes + 5), majority.vote_error(hidden, g, nodes, 16)
    assert found == pytest.approx(finer, rel=1e-7)


@pytest.mark.parametrize("hidden", [3, 5, 7, NINE, math.inf])
def test_curves_are_smooth_and_reach_their_limits(hidden):
    draw, vote = column(points(hidden, ALPHAS)), column(points(hidden, ALPHAS, "bayes"))
    assert (np.diff(draw) < 0).all()
    assert (vote < draw).all()
    assert (draw > column(rule("gibbs", ALPHAS))).all()
    limits = np.array([0.6246582, 0.4417000]) * (2 if math.isinf(hidden) else 1)
    assert [1e6 * draw[-1], 1e6 * vote[-1]] == pytest.approx(limits, rel=2e-6)


@pytest.mark.parametrize("hidden", [3, math.inf])
def test_the_profile_peaks_at_the_gibbs_overlap(hidden):
    (state,) = points(hidden, 3)
    overlaps = np.array([-0.1, 0, state.overlap - 1e-4, state.overlap, state.overlap + 1e-4, 1])
    negative, *rows = committee.profile(
        Request(problem_from(CommitteeMachine(hidden))), 3, overlaps
    )
    assert negative.status == "unsupported"
    assert column(rows, "entropy").argmax() == 2
    assert (rows[0].entropy, rows[0].error) == pytest.approx((-3 * math.log(2), 0.5), rel=1e-9)
    assert rows[2].entropy == pytest.approx(state.entropy)


@pytest.mark.slow
def test_the_sampled_averages_give_the_exact_curves_within_their_uncertainty():
    alphas = np.geomspace(0.01, 1e4, 40)
    trees = [
        (tree, tree.solve(alphas, 1e-3, (3 + alphas) ** 2))
        for tree in (Committee(9), SampledCommittee(9))
    ]
    for vote in (False, True):
        exact, sampled = (list(tree.points(g, alphas, vote=vote)) for tree, g in trees)
        assert (abs(column(sampled) - column(exact)) < column(sampled, "uncertainty")).all()


@pytest.mark.parametrize("hidden", [5, 301])
def test_the_chance_of_a_majority_against_a_convolution(hidden):
    means = np.array([-8, -3.5, -0.4, 0.1, 1, 4, 9])
    mixes = [[1, 1, 1, 1, 1, 1, 1], [30, 1, 0, 1, 0, 1, 30], [9, 1, 0, 0, 0, 0, 9]]
    rng = np.random.default_rng(0)
    counts = np.vstack([rng.multinomial(hidden, mix / np.sum(mix), 20) for mix in mixes])
    votes = special.ndtr(np.outer(means, [-1, 1]))
    expected = [
        reduce(np.convolve, votes.repeat(row, axis=0))[hidden // 2 + 1 :].sum() for row in counts
    ]
    assert majority.chance(hidden, counts, means) == pytest.approx(expected, abs=2e-9)
