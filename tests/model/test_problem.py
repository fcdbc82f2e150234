"""Channels and patterns record, describe and parse themselves, and a route denies the rest."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.special import expit, ndtr

import versionspace as vs
from versionspace.model.channels import CHANNELS, channel_from
from versionspace.model.patterns import PATTERNS, patterns_from
from versionspace.model.problem import problem_from
from versionspace.model.routes import Support
from versionspace.model.students import Named, student_named
from versionspace.model.titles import recorded_words
from versionspace.model.values import example_of

SPHERICAL = vs.SphericalPerceptron()
FIELDS = np.linspace(-4, 4, 101) + 1e-3

DEFINITIONS = {
    "flips:0.1": lambda u: 0.1 + 0.8 * (u > 0),
    "probit:0.5": lambda u: ndtr(2 * u),
    "logit:3": lambda u: expit(3 * u),
    "logit:strength=2,offset=1": lambda u: expit(1 + 2 * u),
    "threshold:0.5": lambda u: 1.0 * (u > 0.5),
    "wedge:0.8": lambda u: 1.0 if (u - 0.8) * u * (u + 0.8) > 0 else 0.0,
    "random": lambda u: 0.5,
}
VALUES = [
    *(example_of(kind) for kind in (*CHANNELS.values(), *PATTERNS.values())),
    *(vs.GaussianPatterns(covariance=name) for name in ("two-level", "power-law", "ar1")),
    vs.Clusters(3, 0.2, False, eigenvalues=[4, 2, 1], shares=[1, 1, 2]),
]


@pytest.mark.parametrize("text", DEFINITIONS)
def test_a_channel_is_its_definition_and_a_user_s_copy_has_its_jumps_and_clean_label(text):
    built_in, own = channel_from(text), vs.Channel(DEFINITIONS[text])
    assert built_in.record() == text
    np.testing.assert_allclose(built_in(FIELDS), own(FIELDS), atol=1e-15, equal_nan=False)
    assert own.discontinuities == built_in.discontinuities
    assert own.clean == built_in.clean
    assert built_in.clean(FIELDS).tolist() == ((1 + np.sign(own(FIELDS) - 0.5)) / 2).tolist()


@given(st.sampled_from(VALUES), st.data())
def test_a_value_reads_back_from_its_record(value, data):
    for key, number in value.numbers().items():
        low, high = number.usual or (number.low, number.high)
        drawn = (st.integers if number.is_whole else st.floats)(low, high)
        value = value.having(key, data.draw(drawn))
    read = channel_from if value.name in CHANNELS else patterns_from
    assert read(value.record()) == value == pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("gaussian:ar1", vs.GaussianPatterns(covariance="ar1", correlation=0.5)),
        (
            "gaussian:eigenvalues=4,1,alignment=1",
            vs.GaussianPatterns(covariance=[4, 1], alignment=1),
        ),
        ("random-features:2", vs.RandomFeatures(2)),
        ("random-features:tanh,width=2", vs.RandomFeatures(2, "tanh")),
        ("clusters:3, fit-intercept=False", vs.Clusters(3, fit_intercept=False)),
    ],
)
def test_short_forms(text, value):
    assert patterns_from(text) == value


def test_seeds_and_keys_are_made_of_these_records():
    def record(*arguments):
        return problem_from(*arguments).record()

    noisy = {"machine": "spherical", "teacher": "spherical", "channel": "flips:0.1"}
    noisy |= {"patterns": "gaussian", "selection": None, "per": "weight"}
    assert record(vs.SphericalPerceptron(0.1)) == record(SPHERICAL, "flips:0.1") == noisy
    assert record(vs.IsingPerceptron(), "random")["channel"] == "random"
    assert [value.record() for value in VALUES[-8:]] == [
        "gaussian",
        "binary",
        "random-features:width=1,activation=relu",
        "clusters:covariance=isotropic,separation=2,positive=0.5,fit_intercept=false",
        "gaussian:covariance=two-level,ratio=10,share=0.1,alignment=0,visible=1",
        "gaussian:covariance=power-law,exponent=1,levels=100,alignment=0,visible=1",
        "gaussian:covariance=ar1,correlation=0.5,alignment=0,visible=1",
        "clusters:covariance=eigenvalues,eigenvalues=4,2,1,shares=1,1,2,alignment=0,"
        "separation=3,positive=0.2,fit_intercept=false",
    ]


def test_a_user_s_channel_is_known_by_its_values_and_not_by_their_last_bits():
    assert vs.Channel(ndtr).record() == vs.Channel(lambda u: 1 - ndtr(-u)).record()
    assert vs.Channel(ndtr).record() != vs.Channel(lambda u: ndtr(1.0001 * u)).record()


def test_ar1_has_the_eigenvalues_of_its_matrix():
    own = vs.GaussianPatterns(covariance=toeplitz(0.6 ** np.arange(400))).spectrum()[0]
    angles = np.pi * (np.arange(400) + 0.5) / 400
    limit = vs.GaussianPatterns(covariance="ar1", correlation=0.6).ar1_at(angles)
    np.testing.assert_allclose(own, limit, rtol=0.01, equal_nan=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channel": "probot:1"}, "Did you mean 'probit'.*flips, probit, logit, threshold, wedge"),
        ({"channel": "probit"}, "needs its sigma.*Write probit:0.5"),
        ({"channel": "flips:0.5"}, r"out of range.*\[0, 0.5\)"),
        ({"channel": "random:1"}, "Write random alone"),
        ({"channel": lambda u: u}, "returns -12 at the field -12.*from 0 to 1"),
        ({"channel": lambda u: math.nan}, "returns nan"),
        ({"channel": lambda u: "yes"}, "one number"),
        ({"channel": lambda u: np.sin(50 * u) > 0}, "the limit is 32"),
        ({"channel": 3}, "Give text such as"),
        ({"channel": "logit:1", "machine": vs.SphericalPerceptron(0.1)}, "both say how"),
        ({"channel": "logit:1", "patterns": "clusters"}, "no teacher's field"),
        ({"patterns": "clusters:size=2"}, "no key 'size'. Its keys are: separation, positive"),
        ({"patterns": "clusters:positive=0.1,positive=0.2"}, "positive twice"),
        ({"patterns": "gaussian:correlation=0.5"}, "add covariance=ar1"),
        ({"patterns": "gaussian:eigenvalues=1,2,shares=1"}, "2 eigenvalues and 1 shares"),
        ({"patterns": "gaussian:eigenvalues=1,0"}, "out of range"),
        ({"patterns": "binary", "per": "input"}, "Nothing requested uses `per`"),
    ],
)
def test_a_bad_problem_gets_its_cause(options, cause):
    with pytest.raises(vs.InputError, match=cause):
        problem_from(**{"machine": SPHERICAL, **options})


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [2, 1]], "not positive definite.*from -1 to 3"),
        (np.ones((3, 3)), "not positive definite"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        (np.ones((2, 3)), "square matrix"),
    ],
)
def test_a_bad_matrix_gets_its_cause(matrix, cause):
    with pytest.raises(vs.InputError, match=cause):
        vs.GaussianPatterns(covariance=matrix)


def test_an_exception_in_a_user_s_channel_stays_theirs():
    with pytest.raises(KeyError, match="mine"):
        vs.Channel(lambda u: {}["mine"])


def test_a_route_denies_what_it_does_not_name():
    assert not Support().unmet(problem_from(SPHERICAL), Named("gibbs"))
    sparse = vs.SphericalPerceptron(teacher="sparse:0.1")
    news = problem_from(sparse, "wedge:1", "gaussian:ar1", selection="hard:keep=0.5,angle=10")
    assert len(Support("flips").unmet(news, Named("gibbs", 1))) == 5
    wide = Support(
        "any", ("isotropic", "covariance"), "any", teachers=("sparse",), selections="any"
    )
    (need,) = wide.unmet(news, Named("gibbs", 1))
    assert "if there is a `selection`" in need
    isotropic = problem_from(sparse, "wedge:1", selection="hard:keep=0.5,angle=10")
    assert not wide.unmet(isotropic, Named("gibbs", 1))


def test_a_record_has_the_words_of_its_problem():
    problem = problem_from(SPHERICAL, "logit:3", "random-features:2")
    assert recorded_words(problem.record()) == problem.words()
    assert problem.words().endswith("strength 3, relu random features of width 2")


def test_an_online_rule_on_unequal_clusters_is_said_to_have_no_intercept():
    problem = problem_from("spherical", patterns="clusters:positive=0.1")
    (note,) = problem.intercept_notes(map(student_named, ["online-logistic", "logistic", "gibbs"]))
    assert note.text.endswith("than a constant answer: online-logistic.")
