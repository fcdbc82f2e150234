import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.auditing.tables import gaussian, quick_audit
from versionspace.auditing import learners, logistic
from versionspace.auditing.dataset import prepare
from versionspace.auditing.learners import Learner
from versionspace.auditing.scaling import standardize


def converged():
    return LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=1000)


def tables():
    values, labels = load_breast_cancer(return_X_y=True)
    yield values, labels == 1
    yield gaussian(200, 60)
    yield gaussian(60, 2000)
    values = np.exp(3 * gaussian(120, 8)[0])
    yield values, values[:, 0] > np.quantile(values[:, 0], 0.9)


def scores_of(learner, values, labelings, test):
    split = np.flatnonzero(~test), np.flatnonzero(test)
    labelings = np.array(labelings, dtype=np.int8)
    return learner.predict(values, np.arange(len(values)), labelings, split, set())


@pytest.mark.parametrize(("values", "labels"), list(tables()))
def test_scores_and_predictions_are_those_of_scikit_learn(values, labels):
    rng = np.random.default_rng(0)
    test = np.arange(len(values)) % 4 == 0
    labelings = [labels, *(rng.permutation(labels) for _ in range(150))]
    classes, scores = scores_of(Learner(), values, labelings, test)
    for index in (0, 1, 150):
        peer = make_pipeline(StandardScaler(), converged())
        expected = peer.fit(values[~test], labelings[index][~test]).decision_function(values[test])
        alone = scores_of(Learner(), values, [labelings[index]], test).scores
        assert alone.ravel() == pytest.approx(expected, rel=1e-4, abs=1e-4)
        # Many labelings are solved only as far as their signs and ranks need.
        assert scores[index].ravel() == pytest.approx(expected, abs=0.01)
        assert (classes[index] == (expected > 0)).all()


def test_a_large_table_in_single_precision_scores_as_in_double(monkeypatch):
    values, labels = gaussian(30, 1500)
    values = np.vstack([values + values[:, :1], values[:2] + values[:2, :1]])  # with two copies
    labels, test = np.append(labels, ~labels[:2]), np.arange(32) % 4 == 3
    double = scores_of(Learner(), values, [labels], test).scores
    monkeypatch.setattr(learners, "_STACK_CELLS", 100)
    single = scores_of(Learner(), values, [labels], test).scores
    assert 0 < np.abs(single - double).max() < 1e-3


def test_selection_among_three_classes_is_that_of_scikit_learn():
    values, rng = gaussian(45, 80)[0], np.random.default_rng(1)
    test, labelings = np.arange(45) >= 36, [rng.permutation(45) % 3 for _ in range(3)]
    found = scores_of(Learner(3, select=7), values, labelings, test)
    for labels, scores in zip(labelings, found.scores, strict=True):
        peer = make_pipeline(StandardScaler(), SelectKBest(k=7), OneVsRestClassifier(converged()))
        expected = peer.fit(values[~test], labels[~test]).predict_proba(values[test])
        assert np.exp(scores) == pytest.approx(expected, abs=1e-5)


def test_filling_encoding_and_scaling_learn_from_the_training_rows_alone():
    values, labels = gaussian(80, 3)
    values[60:] += 5
    values[::7, 1] = np.nan
    sites = ["north", "south", "east"] * 20 + ["west", "north"] * 10
    frame = pd.DataFrame(values, columns=list("abc")).assign(site=sites)
    data = prepare(frame, labels, label=None, classes=None, groups=None, ignore=None)
    peer = make_pipeline(
        make_column_transformer(
            (SimpleImputer(), list("abc")),
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["site"]),
        ),
        StandardScaler(),
    ).fit(frame[:60])
    _, test = standardize(data.values[:60], data.values[60:])
    expected = peer.transform(frame[60:])
    assert test[:, [0, 1, 2, 5, 3, 4]] == pytest.approx(expected)
    assert not test[:, 6].any()


def test_rows_of_one_class_or_with_no_variation_predict_the_commoner_class():
    labelings = [[1, 1, 1, 0], [0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]]
    values = np.array([[0.1, 0.1]] * 3 + [[1, 1]])
    classes, _ = scores_of(Learner(), values, labelings, np.arange(4) == 3)
    assert classes.ravel().tolist() == [1, 0, 1, 0]


def test_a_fit_that_runs_out_of_steps_raises(monkeypatch):
    monkeypatch.setattr(logistic, "_NEWTON_STEPS", 2)
    values, labels = gaussian(50, 5)
    with pytest.raises(logistic.NoFit, match="did not converge"):
        scores_of(Learner(), values, [labels], np.arange(50) < 5)


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 2])
def test_pls_da_takes_folds_in_which_the_classes_have_one_mean(copies):
    column = np.tile([1.0, -1.0], 8)[:, None]
    labels = np.tile([0, 0, 1, 1], 4)
    result = quick_audit(column * np.arange(1, copies + 1), labels, model="pls-da")
    assert result.table.set_index("name")["value"]["auc-p"] > 0.05
