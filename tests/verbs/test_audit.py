import io
import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

import versionspace as vs
from tests.auditing.tables import clinic, figures, gaussian, quick_audit, subjects, warnings_of
from versionspace.auditing import geometry

EXAMPLES = Path(__file__).parents[2] / "examples"
RESAMPLED = {
    *("shuffled-train-error", "worst-gap"),
    *("holdout-error", "holdout-bound"),
    *("auc", "auc-p", "sensitivity", "specificity", "error", "balanced-error"),
}


def names_with(result, status):
    return set(result.table.loc[result.table["status"] == status, "name"])


def test_breast_cancer_table():
    values, labels = load_breast_cancer(return_X_y=True)
    result = quick_audit(values, labels)
    found = figures(result)
    assert found[["rows", "features", "rank", "separable"]].tolist() == [569, 30, 30, 1]
    # From a separate implementation, to the digits that it gave.
    expected = {"majority-error": 0.373, "train-error": 0.012}
    assert found[list(expected)].tolist() == pytest.approx(list(expected.values()), abs=5e-4)
    assert found["vc-bound"] == pytest.approx(1.42, abs=0.005)
    assert found["hypergeometric-bound"] == pytest.approx(0.33, abs=0.005)
    assert found["shuffled-train-error"] == pytest.approx(0.36, abs=0.01)
    assert found["error"] == pytest.approx(0.022, abs=0.01)
    assert found["auc-p"] == 1 / 20
    assert result.table.loc[result.table["vacuous"].fillna(False), "name"].tolist() == ["vc-bound"]

    *weights, intercept = result.details["plane"]["weight"]
    distances = (values @ weights + intercept) * np.where(labels == 0, 1, -1)
    assert distances.min() == pytest.approx(found["margin"], rel=1e-6)


def test_three_points():
    result = vs.audit([[1.5, 2.5], [2.5, 1.5], [2.5, 2.5]], ["a", "a", "b"])
    assert figures(result)["separable"] == 1
    assert figures(result)["margin"] == pytest.approx(0.3535533906, abs=1e-10)
    assert names_with(result, "unsupported") == RESAMPLED
    assert "too few rows" in result.table.set_index("name").loc["error", "description"]


def test_counts_and_bounds_agree_with_the_other_verbs():
    values, labels = gaussian(60, 4)
    found = figures(quick_audit(np.column_stack([values, 2 * values[:, 0]]), labels, delta=0.1))
    assert found["cover-probability"] == vs.separable_probability(60, 4)
    shuffled = vs.cover_count(60, 4) / math.comb(60, labels.sum())
    assert found["shuffled-separable-bound"] == pytest.approx(shuffled, rel=1e-6, abs=0)

    def upper(name, examples, error, **options):
        options |= {"examples": examples, "mistakes": round(error * examples), "delta": 0.1}
        return vs.bound(name=name, **options).table["upper"].item()

    error = found["train-error"]
    assert found["vc-bound"] == upper("vapnik-chervonenkis", 60, error, features=5)
    assert found["hypergeometric-bound"] == upper("hypergeometric", 60, error, features=5)
    assert found["holdout-bound"] == upper("binomial", 18, found["holdout-error"], test_set=True)


def test_overlapping_classes_come_with_a_common_point():
    values, labels = gaussian(60, 3)
    result = quick_audit(values, labels)
    assert figures(result)["separable"] == 0
    assert names_with(result, "empty") == {"margin"}
    first, second = (
        rows["weight"].to_numpy() @ values[rows["row"].astype(int) - 1]
        for _, rows in result.details["common_point"].groupby("class")
    )
    assert first == pytest.approx(second, abs=1e-10)


def test_wide_noise_fits_perfectly_and_is_said_to_mean_nothing():
    result = quick_audit(*gaussian(30, 200, noise=1000))
    found = figures(result)
    ones = ["separable", "cover-probability", "shuffled-separable-bound", "worst-gap"]
    assert found[ones].tolist() == [1, 1, 1, 1]
    assert found[["train-error", "shuffled-train-error"]].tolist() == [0, 0]
    text = " ".join(result.details["summary"]["text"])
    assert "means nothing" in text
    assert "No evidence of a signal" in text


def test_groups_raise_the_error_and_withhold_bounds_that_need_independent_rows():
    values, labels, groups = subjects(30, 3, 25)
    grouped = quick_audit(values, labels, groups=groups)
    assert (
        figures(grouped)["error"]
        > figures(quick_audit(values, labels, independent=True))["error"] + 0.2
    )
    assert names_with(grouped, "unsupported") == {"vc-bound", "hypergeometric-bound"}
    assert " of 9" in grouped.table.set_index("name").loc["holdout-error", "description"]


def test_a_class_in_one_group_cannot_be_resampled():
    values, _, groups = subjects(6, 6, 2)
    assert names_with(quick_audit(values, groups == 0, groups=groups), "unsupported") > RESAMPLED


def test_results_depend_on_the_seed_but_not_on_spelling_or_units():
    table = clinic()
    first = figures(quick_audit(table, label="status"))
    other = table[["a", "b", "c"]] * [1e200, 1, 1e-200], np.where(table["status"] == "ill", 9, 1)
    assert figures(quick_audit(*other)).drop("worst-gap").equals(first.drop("worst-gap"))
    assert not figures(quick_audit(table, label="status", seed=1)).equals(first)


def test_more_permutations_move_no_split():
    few, more = (
        figures(quick_audit(*gaussian(40, 5), permutations=count, repeats=2)) for count in (1, 30)
    )
    assert few[["error", "holdout-bound"]].equals(more[["error", "holdout-bound"]])


@pytest.mark.slow
def test_workers_change_nothing():
    classifier = ExtraTreeClassifier()
    one, two = (quick_audit(*gaussian(60, 8), classifier=classifier, workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.table, two.table, check_exact=True)
    for name, detail in one.details.items():
        pd.testing.assert_frame_equal(detail, two.details[name], check_exact=True)


def test_a_classifier_drops_the_linear_rows_and_repeats_the_rest():
    table = gaussian(40, 4)
    own = figures(quick_audit(*table, permutations=3))
    peer = figures(quick_audit(*table, permutations=3, classifier=LogisticRegression(tol=1e-9)))
    assert peer.equals(own[peer.index])
    assert set(own.index) - set(peer.index) == {
        *("separable", "margin", "cover-probability", "shuffled-separable-bound", "worst-gap"),
        *("vc-bound", "hypergeometric-bound"),
    }


def test_a_classifiers_warnings_become_notes():
    result = quick_audit(
        *gaussian(30, 4), permutations=0, classifier=LogisticRegression(max_iter=1)
    )
    assert warnings_of(result).startswith("LogisticRegression reports")


def test_sizes_too_small_for_a_classifier_are_left_off_the_curve():
    result = vs.audit(
        *gaussian(30, 4), permutations=0, repeats=1, classifier=KNeighborsClassifier(12)
    )
    assert result.details["learning_curve"]["examples"].min() >= 12
    assert not names_with(result, "failed")


def test_a_classifier_that_cannot_fit_fails_its_rows():
    with pytest.raises(vs.ConvergenceError) as caught:
        vs.audit(*gaussian(30, 4), permutations=0, repeats=1, classifier=KNeighborsClassifier(29))
    assert "error" in names_with(caught.value.result, "failed")
    assert "n_neighbors" in " ".join(caught.value.result.notes)


def test_separability_without_evidence_is_failed_not_guessed(monkeypatch):
    monkeypatch.setattr(geometry, "separate", lambda *_: None)
    result = quick_audit(*gaussian(30, 4), on_failure="flag")
    assert names_with(result, "failed") == {"separable", "margin"}


@pytest.mark.parametrize(
    "options",
    [
        {"permutations": -1},
        {"permutations": 10**6},
        {"seed": -1},
        {"delta": 1},
        {"workers": 0},
        {"classifier": LinearRegression()},
        {"classifier": LogisticRegression},
        {"classifier": "forest"},
        {"on_failure": "ignore"},
        {"label": 1},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(vs.InputError, match=f"`{next(iter(options))}`"):
        vs.audit(*gaussian(20, 2), **options)


@pytest.mark.parametrize("role", ["ignore", "groups", "batch", None])
def test_cells_that_are_lists_count_as_their_text(role):
    lists = [[row // 4] for row in range(40)]
    table = pd.DataFrame({"size": np.sin(np.arange(40)), "tags": lists, "class": ["a", "b"] * 20})
    options = {"label": "class", "permutations": 0} | ({role: "tags"} if role else {})
    as_text = table.assign(tags=list(map(str, lists)))
    pd.testing.assert_frame_equal(
        quick_audit(table, **options).table, quick_audit(as_text, **options).table
    )


def test_lists_count_as_their_text_beside_the_table_too():
    sizes, labels = np.sin(np.arange(40)), pd.Series([[0], [1]] * 20)
    groups, options = pd.Series([[row // 4] for row in range(40)]), {"permutations": 0}
    found = quick_audit(sizes, labels, groups=groups, **options)
    as_text = quick_audit(sizes, labels.map(str), groups=groups.map(str), **options)
    pd.testing.assert_frame_equal(found.table, as_text.table)


def test_result_survives_saving(tmp_path):
    result = quick_audit(clinic(), label="status")
    vs.save(result, tmp_path / "audit.json")
    loaded = vs.load(tmp_path / "audit.json")
    assert repr(loaded) == repr(result)
    for name, detail in result.details.items():
        pd.testing.assert_frame_equal(detail, loaded.details[name])


def test_the_example_table_is_what_its_script_makes():
    made = runpy.run_path(str(EXAMPLES / "make_table.py"))["make_table"]()
    pd.testing.assert_frame_equal(made, pd.read_csv(EXAMPLES / "patients.csv"))


def test_the_methods_paragraph_says_what_became_of_values_below_a_limit():
    values, labels = gaussian(30, 2)
    cells = ["<0.1", "<0.1", *map(str, abs(values[2:, 0]) + 0.1)]
    text = pd.DataFrame({"a": cells, "b": values[:, 1], "y": labels}).to_csv(index=False)
    result = quick_audit(vs.read_table(io.BytesIO(text.encode())), "y")
    assert "took 2 cells below a limit as half" in result.details["methods_paragraph"]["text"][0]
