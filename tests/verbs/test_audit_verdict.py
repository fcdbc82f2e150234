"""What an audit concludes, on tables whose truth is known."""

import hashlib
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import versionspace as vs
from tests.auditing.tables import clinic, figures, gaussian, subjects, verdict, warnings_of
from tests.auditing.tables import quick_audit as audit
from versionspace.auditing.classifiers import checked_copy


def shifted(larger, smaller, features, shift, seed=0):
    labels = np.arange(larger + smaller) >= larger
    values = np.random.default_rng(seed).normal(size=(len(labels), features))
    values[labels, :50] += shift
    return values, labels


def test_a_classifier_that_always_answers_the_larger_class_still_shows_its_signal():
    result = audit(*shifted(48, 12, 2000, 1))
    found = figures(result)
    assert verdict(result).startswith("The features carry a signal")
    assert found["auc-p"] == 0.05
    assert found[["auc", "sensitivity", "specificity"]].min() > 0.7
    assert "always answers 'False'" in " ".join(result.details["summary"]["text"])


@pytest.mark.parametrize(
    ("size", "p", "words"), [(3, 2 / 20, "none can reach 0.05"), (4, 2 / 70, "little to go on")]
)
def test_tiny_tables_get_the_exact_test_and_a_word_on_its_worth(size, p, words):
    result = audit(*shifted(size, size, 3, 9))
    assert figures(result)[["auc", "auc-p", "error"]].tolist() == [1, p, 0]
    assert words in verdict(result)


def test_no_permutations_leave_the_estimates_and_no_verdict():
    tested, untested = (audit(*gaussian(30, 3), permutations=count) for count in (9, 0))
    assert verdict(tested).startswith("Too few permutations")
    assert verdict(untested).startswith("No test was run")
    assert figures(untested)["auc"] == figures(tested)["auc"]
    assert figures(untested)[["auc-p"]].isna().all()


def test_selecting_inside_the_folds_finds_nothing_in_noise():
    values, labels = shifted(15, 15, 500, 0)
    best = np.argsort(-np.abs(values[labels].mean(axis=0) - values[~labels].mean(axis=0)))[:10]
    before, inside = audit(values[:, best], labels), audit(values, labels, select=10)
    assert figures(before)["auc"] > 0.9
    assert "picked by looking at these labels" in " ".join(before.details["summary"]["text"])
    assert "does not show that there is none" in verdict(inside)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        *[("cachexic", "Control"), (1, 0), ("HIV+", "HIV-"), ("ER+", "ER-"), ("dead", "alive")],
        *[("cancer", "non-cancer"), ("ckd", "notckd"), ("disease", "notdisease"), ("Y", "N")],
        *[("unhealthy", "healthy"), ("abnormal", "normal"), ("tumour", "healthy control")],
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_a_control_or_a_negation_is_never_the_positive_class(positive, negative, count):
    result = vs.audit([[0.5], [1.5], [2.5], [0.1]], [positive] * count + [negative] * (4 - count))
    assert result.parameters["positive"] == str(positive)


def test_sentences_name_the_classes():
    result = audit(clinic(), label="status", positive="well")
    text, found = result.details["summary"]["text"][2], figures(result)
    assert re.search(rf"{found['sensitivity']:.0%} \([^)]*\) of 'well' \(sensitivity\)", text)
    assert re.search(rf"{found['specificity']:.0%} \([^)]*\) of 'ill' \(specificity\)", text)


def test_giving_the_default_repeats_changes_nothing():
    usual, given = (audit(clinic(12), label="status", repeats=count) for count in (None, 10))
    pd.testing.assert_frame_equal(usual.table, given.table)


def test_rates_confusion_predictions_and_curve_tell_one_story():
    ill, well = (audit(clinic(), label="status", positive=n, repeats=3) for n in ("ill", "well"))
    rows, found = ill.details["predictions"], figures(ill)
    counts = ill.details["confusion"].set_index(["class", "predicted"])["rows"]
    assert counts.to_dict() == rows.value_counts(["class", "predicted"]).to_dict()
    assert found["sensitivity"] == counts["ill", "ill"] / counts["ill"].sum()
    assert found["sensitivity"] == figures(well)["specificity"]
    curve = ill.details["roc"]
    area = np.trapezoid(curve["sensitivity"], 1 - curve["specificity"])
    assert area == pytest.approx(roc_auc_score(rows["class"] == "ill", rows["score"]))
    assert area == pytest.approx(found["auc"], abs=0.1)
    limited = ill.table.dropna(subset="lower")
    assert len(limited) == 6
    assert ((limited["lower"] <= limited["value"]) & (limited["value"] <= limited["upper"])).all()


def test_three_classes_get_their_own_figures():
    labels = np.arange(45) % 3
    values = gaussian(45, 3)[0] + 6 * np.outer(labels == 2, [1, 0, 0])
    result = audit(values, np.array(list("abc"))[labels])
    aucs = result.details["classes"].set_index("class")["auc"]
    assert aucs["c"] == 1 > aucs["a"]
    assert figures(result)[["auc", "auc-p"]].tolist() == pytest.approx([aucs.mean(), 0.05])
    assert "`classes`" in result.table.set_index("name").loc["separable", "description"]


@pytest.mark.parametrize(
    "model", ["lasso", "svm", "pls-da", "tree", pytest.param("forest", marks=pytest.mark.slow)]
)
def test_each_model_ranks_the_right_way(model):
    labels = np.arange(9) % 3
    values = gaussian(9, 3)[0] + 9 * np.eye(3)[labels]
    assert figures(audit(values, labels, model=model, permutations=0))["auc"] == 1


def test_the_logarithm_is_that_of_the_users_own_numbers():
    values, labels = gaussian(30, 4)
    plain, logged = audit(values, labels), audit(np.exp(values), labels, transform="log")
    pd.testing.assert_frame_equal(*(r.details["predictions"] for r in (plain, logged)), atol=1e-6)
    with_zeros = np.exp(values) * (values > -1)
    assert figures(audit(with_zeros, labels, transform="log"))["auc"] > 0.6


def test_rank_of_whole_numbers_ignores_their_offset():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        values = rng.integers(0, 3, (12, 3)).astype(float)
        values = np.column_stack([values, values.sum(axis=1)])
        found = audit(values + 4e15, np.arange(12) < 2, keep=[1, 2, 3, 4], permutations=0)
        assert figures(found)["rank"] == 3


def test_equal_classes_are_not_called_unequal():
    # Cover's chance is just under 0.05 here, and the bound for shuffles above it.
    text = " ".join(audit(*shifted(30, 30, 22, 2)).details["summary"]["text"])
    assert "For shuffles of these labels" in text
    assert "unequal" not in text


def test_a_signal_that_is_only_the_batch_is_called_so():
    batches = np.repeat(["north", "south"], 30)
    labels = np.arange(60) % 30 < np.where(batches == "north", 26, 4)
    values = gaussian(60, 3)[0] + 4 * (batches == "north")[:, None]
    result = audit(values, labels, batch=batches)
    assert "may be only the batch" in verdict(result)
    assert "13% of" in warnings_of(result)
    real = audit(values + 3 * labels[:, None], labels, batch=batches)
    assert "holds within batches" in verdict(real)
    nested = audit(values, np.arange(60) < 30, batch=np.arange(60) // 10)
    assert "cannot tell class from batch" in verdict(nested)


def test_each_confounder_is_named_and_sorted_rows_alone_are_none():
    values, labels = shifted(30, 30, 12, 1)
    gappy, drifting, repeated = values.copy(), values.copy(), values.copy()
    gappy[35:55, 2] = np.nan
    drifting[:, 4] += np.linspace(0, 8, 60)
    repeated[7] = repeated[3] + 0.01 * values[7]
    clean, *found = (
        warnings_of(audit(each, labels, permutations=0))
        for each in (values, gappy, drifting, repeated)
    )
    assert not clean
    assert "missing in 67% of 'True' and 0% of 'False'" in found[0]
    assert "drift along it" in found[1]
    assert "such as rows 4 and 8: near-duplicate" in found[2]
    joined = np.where(np.arange(60) == 7, 3, np.arange(60))
    assert not warnings_of(audit(repeated, labels, groups=joined, permutations=0))


def test_a_model_from_elsewhere_gets_exact_intervals_and_the_test_set_bound():
    values, labels = gaussian(80, 1)
    table = pd.DataFrame(
        {"truth": labels * 1, "risk": values[:, 0], "said": (values[:, 0] > 0) * 1}
    )
    result = vs.audit(table, label="truth", predictions="said", scores="risk")
    rows, mistakes = result.table.set_index("name"), int((table["said"] != labels).sum())
    exact = binomtest(mistakes, 80).proportion_ci()
    assert rows.loc["error", ["lower", "upper"]].tolist() == pytest.approx(list(exact))
    bound = vs.bound(examples=80, mistakes=mistakes, test_set=True, name="binomial")
    assert rows.loc["holdout-bound", "value"] == bound.table["upper"].item()
    assert rows.loc["auc", "value"] == pytest.approx(roc_auc_score(labels, table["risk"]))
    assert "`positive`" in warnings_of(vs.audit(table, label="truth", scores="risk", positive=0))
    assert "balanced accuracy" in verdict(vs.audit(table, label="truth", predictions="said"))
    swapped = vs.audit(table, label="truth", predictions=1 - table["said"])
    assert "codes the classes as the label does" in warnings_of(swapped)


@pytest.mark.parametrize("heavy", [0, 1])
def test_class_weights_land_on_the_users_classes(heavy):
    values, labels = shifted(8, 16, 2, 0)
    weighted = LogisticRegression(class_weight={heavy: 1000, 1 - heavy: 1})
    result = audit(values, labels * 1, classifier=weighted, permutations=0)
    assert f"always answers '{heavy}'" in " ".join(result.details["summary"]["text"])


def test_a_search_gets_the_seed_and_the_groups():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=KFold(2, shuffle=True))
    assert checked_copy(make_pipeline(search), 7)[0].cv.random_state == 7
    assert search.cv.random_state is None
    values, _, groups = subjects(6, 4, 2)
    search = make_pipeline(search.set_params(cv=GroupKFold(2)))
    result = audit(values, np.arange(24) % 2, groups=groups, classifier=search, permutations=0)
    assert "failed" not in set(result.table["status"])


def test_a_search_by_group_needs_no_support_from_its_estimator():
    values, _, groups = subjects(4, 6, 2)
    options = {"groups": groups, "permutations": 0, "labels": np.arange(24) % 2}
    search = GridSearchCV(AdaBoostClassifier(n_estimators=1), {}, cv=GroupKFold(2))
    assert (
        figures(audit(values + 9 * options["labels"][:, None], classifier=search, **options))["auc"]
        == 1
    )
    stack = StackingClassifier([("only", LogisticRegression())], cv=GroupKFold(2))
    with pytest.raises(vs.InputError, match="cannot hand the groups"):
        audit(values, classifier=stack, **options)


def test_scores_for_pairs_of_three_classes_are_not_taken_for_those_of_the_classes():
    labels = np.arange(12) % 3
    values = gaussian(12, 3)[0] + 9 * np.eye(3)[labels]
    paired = SVC(decision_function_shape="ovo")
    assert figures(audit(values, labels, classifier=paired, permutations=0))["auc"] == 1


def test_a_frozen_classifier_is_refused_and_a_frozen_step_named():
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator
    values, labels = gaussian(12, 3)
    tree, axes = DecisionTreeClassifier().fit(values, labels), PCA(2).fit(values)
    with pytest.raises(vs.InputError, match=r"frozen.*`predictions`"):
        audit(values, labels, classifier=frozen(tree))
    steps = make_pipeline(frozen(axes), LogisticRegression())
    assert "frozen step PCA" in warnings_of(audit(values, labels, classifier=steps, permutations=0))
    assert (tree.random_state, axes.random_state) == (None, None)


def test_a_librarys_notice_of_a_change_is_no_warning_about_the_table():
    def announce(rows):
        warnings.warn("a default will change", FutureWarning, stacklevel=1)
        return rows

    steps = make_pipeline(FunctionTransformer(announce), LogisticRegression())
    assert not warnings_of(audit(*gaussian(12, 3), classifier=steps, permutations=0))


def test_a_pipeline_sees_the_raw_columns_on_request():
    table = clinic(12).assign(status=["ill", "well"] * 6, b=[1007.5, 1003.5] * 6)
    cut = make_pipeline(FunctionTransformer(lambda x: x[["b"]] > 1005), LogisticRegression())
    found = figures(audit(table, label="status", classifier=cut, raw=True, permutations=0))
    assert found["error"] == 0


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, rows, labels):
        raise ValueError("my bug")


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_users_exception_reaches_the_user(workers):
    with pytest.raises(ValueError, match=r"^my bug") as caught:
        audit(*gaussian(20, 2), classifier=Broken(), workers=workers)
    assert caught.type is ValueError


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"transform": "log"}, "negative values in 'a', 'b' and 'c'"),
        ({"select": 4}, "only 3 features"),
        ({"batch": (clinic()["status"] == "ill").to_numpy()}, "is the label itself"),
        ({"batch": ["one"] * 40}, "one value"),
        ({"predictions": ["sick"] * 40}, "'sick'"),
        ({"scores": "a", "model": "svm"}, "Nothing requested uses `model`"),
        ({"model": "forrest"}, "Did you mean 'forest'"),
        ({"raw": True}, "Nothing requested uses `raw`"),
        ({"repeats": 0}, "`repeats`"),
    ],
)
def test_bad_requests_say_why(options, words):
    with pytest.raises(vs.InputError, match=words):
        vs.audit(clinic(), label="status", **options)


def test_the_report_runs_from_the_verdict_and_the_file_to_the_methods(tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    result = audit(vs.read_table(tmp_path / "clinic.csv"), label="status", select=2)
    vs.report(result, tmp_path / "audit.html")
    text = (tmp_path / "audit.html").read_text(encoding="utf-8")
    checksum = hashlib.sha256((tmp_path / "clinic.csv").read_bytes()).hexdigest()
    parts = [
        "carry a signal",
        f"clinic.csv. SHA-256: {checksum}",
        "ROC curve",
        "largest F statistic",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_a_doubtful_column_is_judged_both_ways():
    values, labels = shifted(15, 15, 3, 0, seed=1)
    doses = np.sort(np.random.default_rng(0).choice(900, 30, replace=False))
    table = pd.DataFrame(values, columns=list("abc")).assign(dose=doses)
    both, without = audit(table, labels), audit(table, labels, ignore="dose")
    assert figures(both)["auc-without-doubtful"] == figures(without)["auc"]
    assert "may be only column 'dose'" in verdict(both)
    raw = audit(table, labels, classifier=DecisionTreeClassifier(), raw=True, permutations=0)
    assert figures(raw)["auc"] > 0.9 > 0.7 > figures(raw)["auc-without-doubtful"]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_raw_pipeline_is_judged_without_the_doubtful_column_and_no_other(form):
    values, labels = shifted(15, 15, 1, 0, seed=1)
    doses = np.sort(np.random.default_rng(0).choice(900, 30, replace=False))
    table = pd.DataFrame({"sex": ["f", "m"] * 15, "dose": doses, "size": values[:, 0]})
    last_two = FunctionTransformer(lambda rows: np.asarray(rows)[:, -2:].astype(float))
    steps = make_pipeline(last_two, DecisionTreeClassifier())
    found = figures(audit(form(table), labels, classifier=steps, raw=True, permutations=0))
    assert found["auc"] > 0.9 > 0.7 > found["auc-without-doubtful"]


def test_nothing_is_said_of_a_test_or_a_column_that_was_not_used():
    table = clinic().assign(status=["ill"] * 2 + ["well"] * 18 + ["other"] * 20)
    table["dose"] = np.append([np.nan] * 20, 5 * np.arange(20))
    result = audit(table, label="status", classes="ill,well", batch=np.arange(40) % 2)
    assert "test was repeated" not in result.details["methods_paragraph"]["text"].item()
    assert "was kept" not in warnings_of(result)


@pytest.mark.parametrize("count", [2, 3, 12, 20])
def test_a_paired_study_of_few_subjects_has_its_auc(count):
    labels, groups = np.arange(4 * count) % 2, np.arange(4 * count) // 4
    features = np.random.default_rng(0).normal(size=(4 * count, 2)) + 6 * labels[:, None]
    result = audit(features, labels, groups=groups, permutations=39)
    values, methods = result.table.set_index("name"), result.details["methods_paragraph"]
    assert ("on pairs of groups left out in turn, and" in methods.iloc[0, 0]) == (2 < count < 20)
    assert values["value"]["auc"] == 1
    assert values["value"]["auc-p"] <= 0.06


def test_the_paragraph_claims_no_test_within_batches_of_one_class():
    labels = np.arange(24) >= 12
    result = audit(
        labels[:, None], labels, predictions=labels, batch=np.arange(24) // 6, repeats=None
    )
    text = result.details["methods_paragraph"]["text"][0]
    assert "may be only the batch: " in verdict(result)
    assert "repeated within" not in text
    assert text.endswith("within batches, no test is possible.")
    assert "balanced accuracy has a score interval" in text
