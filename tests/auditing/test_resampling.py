import itertools

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.bench_calibration import Tables, covers
from tests.auditing.tables import gaussian, subjects
from versionspace.auditing import intervals, permutation, training
from versionspace.auditing.auc import compare, midranks
from versionspace.auditing.dataset import prepare
from versionspace.auditing.estimates import cross_validate
from versionspace.auditing.findings import Findings
from versionspace.auditing.learners import Learner
from versionspace.auditing.resampling import Resampler
from versionspace.auditing.splits import Design
from versionspace.auditing.study import Study

PEER = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))


def resampler_of(values, labels, groups=None, **options):
    groups = np.arange(len(values)) if groups is None else groups
    return Resampler(values, Design(labels.astype(int), groups), Learner(**options))


def p_value(values, labels, groups, seed, **options):
    rng, resampler = np.random.default_rng(seed), resampler_of(values, labels, groups, **options)
    return permutation.cross_validated_test(resampler, resampler.design.folds(rng), 19, rng).p


def noise(rows, features, positives):
    def table(seed):
        rng = np.random.default_rng([1, seed])
        return rng.normal(size=(rows, features)), np.arange(rows) < positives, np.arange(rows)

    return table


def uneven_subjects(seed):
    return subjects(24, np.random.default_rng([2, seed]).integers(1, 7, 24), 6, seed=seed)


def sites(seed):
    """Each site has its own features and its own prevalence, and the two are unrelated."""
    values, _, groups = uneven_subjects(seed)
    rng = np.random.default_rng([3, seed])
    return values, rng.random(len(groups)) < rng.beta(1, 1.5, 24)[groups], groups


def test_cross_validated_figures_are_those_of_scikit_learn():
    values, labels = gaussian(90, 12)
    rng, resampler = np.random.default_rng(0), resampler_of(values, labels)
    folds = resampler.design.folds(rng)
    test = permutation.cross_validated_test(resampler, folds, 3, rng)
    cv = PredefinedSplit(folds)
    scores = cross_val_predict(PEER, values, labels, cv=cv, method="decision_function")
    assert test.aucs[0] == pytest.approx(roc_auc_score(labels, scores))
    found = cross_validate(resampler, [folds], rng)
    assert found.guesses.scores.ravel() == pytest.approx(scores, abs=1e-5)
    within = [roc_auc_score(labels[folds == k], scores[folds == k]) for k in range(10)]
    pairs = np.bincount(folds, labels) * np.bincount(folds, ~labels)
    assert found.comparisons.aucs[0] == pytest.approx(np.average(within, weights=pairs))


def test_ties_get_half_and_a_subject_is_not_ranked_against_itself():
    rng = np.random.default_rng(0)
    scores, labels, groups = (rng.integers(0, top, 40) for top in (5, 2, 8))
    assert midranks(scores).tolist() == rankdata(scores).tolist()
    pairs = (labels[:, None] > labels) & (groups[:, None] != groups)
    expected = (np.sign(scores[:, None] - scores)[pairs].mean() + 1) / 2
    found = compare(Design(labels, groups), [(np.arange(40), scores[:, None])])
    assert found.aucs[0] == pytest.approx(expected)


def test_a_tiny_table_is_tested_on_every_labeling_by_leaving_out_pairs():
    values, labels = gaussian(6, 2)[0], np.arange(6) < 3
    folds, rng = np.zeros(6, int), np.random.default_rng(0)
    test = permutation.cross_validated_test(resampler_of(values, labels), folds, 999, rng)
    wins = []
    for pair in itertools.product(range(3), range(3, 6)):
        fitted = PEER.fit(np.delete(values, pair, axis=0), np.delete(labels, pair))
        wins.append(np.subtract(*fitted.decision_function(values[list(pair)])) > 0)
    assert test.aucs[0] == pytest.approx(np.mean(wins))
    assert (len(test.aucs), test.is_complete, test.least_p) == (20, True, 0.1)


@pytest.mark.slow
def test_small_tables_of_noise_err_half_the_time():
    # A vote over the repeats gives 0.535 here, and leaving out one row at a time more still.
    errors = []
    for seed in range(100):
        values, labels, _ = noise(18, 40, 9)(seed)
        resampler, rng = resampler_of(values, labels), np.random.default_rng(seed)
        found = cross_validate(resampler, [resampler.design.folds(rng) for _ in range(5)], None)
        errors.append([np.mean(each != labels) for each in (found.guesses.classes, found.own)])
    reported, unbiased = np.mean(errors, axis=0)
    assert reported == pytest.approx(unbiased, abs=0.008)
    assert reported == pytest.approx(0.5, abs=0.035)


def test_intervals_match_printed_ones_and_count_a_subjects_copies_once():
    # Newcombe 1998, Statistics in Medicine 17, 857, table II: 81 of 263.
    outcomes = np.arange(263) < 81
    wilson, exact = intervals.share(outcomes, np.arange(263), 1), intervals.exact_share(81, 263)
    assert [wilson.lower, wilson.upper] == pytest.approx([0.2553, 0.3662], abs=5e-5)
    assert [exact.lower, exact.upper] == pytest.approx([0.2527, 0.3676], abs=5e-5)
    copied = intervals.share(np.repeat(outcomes, 4), np.repeat(np.arange(263), 4), 1)
    assert copied.upper == pytest.approx(wilson.upper)


def test_shuffling_rows_finds_a_false_signal_where_shuffling_subjects_does_not():
    tables = [subjects(24, 4, 20, seed=seed) for seed in range(10)]
    by_row = [p_value(values, labels, np.arange(96), 0) for values, labels, _ in tables]
    by_subject = [p_value(*table, 0) for table in tables]
    assert max(by_row) <= 0.05
    assert np.median(by_subject) > 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "select"),
    [(noise(50, 80, 12), 3), (noise(7, 4, 3), None), (uneven_subjects, None), (sites, None)],
)
def test_noise_is_called_significant_no_more_often_than_the_level(table, select):
    p_values = np.array([p_value(*table(seed), seed, select=select) for seed in range(150)])
    for level in 0.05, 0.2:
        assert np.mean(p_values <= level) <= level + 2.5 * np.sqrt(level * (1 - level) / 150)
    assert np.mean(p_values <= 0.5) > 0.3  # nor is the test idle


@pytest.mark.slow
def test_a_batch_effect_passes_the_plain_test_but_not_that_within_batches():
    batches = np.repeat([0, 1], 20)
    labels = np.arange(40) % 20 < np.where(batches, 16, 4)
    plain, within = [], []
    for seed in range(60):
        values, rng = (
            gaussian(40, 4, seed=seed)[0] + 3 * batches[:, None],
            np.random.default_rng(seed),
        )
        plain.append(p_value(values, labels, None, seed))
        within.append(
            permutation.within_batches_test(resampler_of(values, labels), batches, 19, rng).p
        )
    assert np.mean(np.array(plain) <= 0.05) > 0.6
    assert np.mean(within) == pytest.approx(0.525, abs=0.1)


@pytest.mark.slow
def test_intervals_cover_the_truth():
    covered = [covers(Tables(8, 8, 10), seed % 3, seed) for seed in range(40)]
    assert np.mean(covered) >= 0.9


@pytest.mark.slow
def test_hold_out_bound_covers_the_error_of_the_rule_that_it_tested():
    misses = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        labels = rng.random(200) < 0.5
        values = rng.normal(size=(200, 8))
        values[:, 0] += np.where(labels, 1, -1)
        data = prepare(values, labels, independent=True)
        study, found = Study(data, Learner(), 0, 0.3), Findings()
        resampler = Resampler(data.values, data.design, study.learner)
        training.hold_out(study, found, resampler, np.random.default_rng(seed))
        train, _ = study.design.hold_out(np.random.default_rng(seed))
        offset, *ends = PEER.fit(values[train], labels[train]).decision_function(np.eye(9, 8, -1))
        weights = np.array(ends) - offset
        error = ndtr((np.array([offset, -offset]) - weights[0]) / np.linalg.norm(weights)).mean()
        misses += found.rows["holdout-bound"]["value"] < error
    assert 0.1 < misses / 150 <= 0.3 + 2 * np.sqrt(0.3 * 0.7 / 150)


@pytest.mark.parametrize(
    ("sizes", "shares"), [([100, 100, 100, 12], [0.98, 0.98, 0.98, 0.85]), ([10] * 10, [0.95] * 10)]
)
def test_a_balanced_share_is_covered_with_one_small_class_and_with_many(sizes, shares):
    labels, rng = np.repeat(range(len(sizes)), sizes), np.random.default_rng(0)
    design, covered = Design(labels, np.arange(len(labels))), 0
    for _ in range(400):
        found = intervals.balanced_share(
            rng.random(len(labels)) < np.take(shares, labels), design, 1
        )
        covered += found.lower <= np.mean(shares) <= found.upper
    assert 0.93 < covered / 400 < 0.995
