import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from benchmarks.bench_replicates import MARKS, ORDINARY, is_grouped, ordinary, replicated
from tests.auditing.tables import figures, gaussian, quick_audit, subjects, verdict, warnings_of
from versionspace.auditing.dataset import prepare


def groups_of(table, labels, **options):
    return prepare(table, labels, **options).design.groups.tolist()


@pytest.mark.parametrize("mark", MARKS)
def test_noise_with_replicates_is_no_signal_and_the_other_reading_stands_beside(mark):
    result = quick_audit(replicated(mark, 1), label="label")
    found = figures(result)
    assert verdict(result).startswith("No evidence of a signal")
    assert found[["groups", "auc-p-independent"]].tolist() == [16, 0.05]
    assert f"`independent`: AUC {found['auc-independent']:.2f}" in verdict(result)


def test_independent_overrules_and_the_doubt_becomes_a_warning():
    table = replicated("stems", 1)
    result = quick_audit(table, label="label", independent=True)
    assert verdict(result).startswith("The features carry a signal")
    assert "groups" not in figures(result)
    assert "the names in column 'name' share stems" in warnings_of(result)
    with pytest.raises(vs.InputError, match="`independent`"):
        quick_audit(table, label="label", independent=True, groups="name")


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_tables_are_not_grouped(kind):
    assert not any(is_grouped(ordinary(kind, seed)) for seed in range(6))


@pytest.mark.parametrize(
    "name",
    [
        lambda subject, visit: f"{400 + subject}{'B' * (subject == 3)}_{visit}",
        lambda subject, visit: f"S{subject}{'abcd'[visit]}",
        lambda subject, visit: f"mouse {subject} day{visit // 2} run{visit % 2}.raw",
        lambda subject, visit: f"donor{subject}",
        lambda subject, visit: subject,
    ],
)
def test_any_naming_gives_the_subjects_themselves(name):
    values, labels, groups = subjects(12, 4, 6)
    values += 0.7 * gaussian(48, 6, seed=5)[0]
    table = pd.DataFrame(values).assign(who=[name(*divmod(row, 4)) for row in range(48)])
    order = np.random.default_rng(0).permutation(48)
    assert groups_of(table.iloc[order], labels[order]) == pd.factorize(groups[order])[0].tolist()


def test_a_counter_may_skip_a_step_in_the_first_subject():
    values, labels, groups = subjects(12, 4, 6)
    values += 0.8 * gaussian(48, 6, seed=5)[0]
    table = pd.DataFrame(values).assign(take=np.arange(48) % 4 + 1).drop(index=2)
    assert groups_of(table, labels[table.index]) == groups[table.index].tolist()


def test_one_strong_feature_among_few_makes_no_subjects():
    labels, grouped = np.arange(24) % 2, 0
    for seed in range(60):
        values = np.random.default_rng(seed).uniform(2, 6, (24, 5))
        values[:, 1] += 5 * labels
        grouped += prepare(values, labels).replicates is not None
    assert grouped <= 1


def test_a_paired_study_is_kept_together_by_its_index():
    values, _, groups = subjects(10, 2, 6)
    table = pd.DataFrame(values, [f"P{row // 2}-{'TN'[row % 2]}" for row in range(20)])
    assert groups_of(table, np.arange(20) % 2) == groups.tolist()


def test_given_groups_rule_and_those_that_part_replicates_get_a_warning():
    values, labels, groups = subjects(12, 4, 20)
    assert not prepare(values, labels, groups=groups).notes
    halves = prepare(values, labels, groups=np.arange(48) // 2)
    assert (halves.design.groups.max(), halves.replicates) == (23, None)
    assert "look like replicates" in halves.notes[0].text


def test_rows_that_share_only_zeros_or_gaps_are_no_near_duplicates():
    rng = np.random.default_rng(0)
    counts = rng.lognormal(6, 1, (36, 40)).round()
    for filler in 0, np.nan:
        counts[:18, 3:] = filler
        notes = prepare(counts, np.arange(36) < 18).notes
        assert "replicates" not in " ".join(note.text for note in notes)
        assert groups_of(counts, np.arange(36) < 18) == list(range(36))


def test_a_model_from_elsewhere_is_judged_on_whole_subjects():
    values, labels, groups = subjects(20, 5, 1)
    table = pd.DataFrame({"scan": [f"{g}_{row % 5}" for row, g in enumerate(groups)]})
    found = figures(vs.audit(table, labels, scores=values[:, 0], permutations=19))
    assert found["groups"] == 20
    assert "auc-independent" in found


def test_a_result_pairs_names_with_classes_only_on_request():
    values, labels = gaussian(12, 3)
    names = [f"name{row}" for row in range(12)]
    matrix = pd.DataFrame(values.T, columns=names).assign(gene=list("abc")).set_index("gene")
    sheet = pd.DataFrame({"sample": names, "ill": labels})
    unasked = quick_audit(matrix.reset_index(), sheet, label="ill", permutations=0)
    assert not set(unasked.details["predictions"]["row"]) & set(names)
    asked = quick_audit(matrix.reset_index(), sheet, label="ill", permutations=0, id="sample")
    assert asked.details["predictions"]["row"].tolist() == names
