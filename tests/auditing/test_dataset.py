import io

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import versionspace as vs
from tests.auditing.tables import clinic, gaussian
from versionspace.auditing.dataset import prepare


def dataset(table, labels=None, **options):
    label = "status" if labels is None else None
    defaults = {"label": label, "classes": None, "groups": None, "ignore": None}
    return prepare(table, labels, **defaults | options)


def said(data):
    return " ".join(note.text for note in data.notes)


def test_a_clean_table_draws_no_remark():
    data = dataset(clinic())
    assert (data.features.count, said(data)) == (3, "")


@pytest.mark.parametrize("label", ["status", " Status", 4, "4", np.int64(4)])
def test_label_by_name_or_number(label):
    assert dataset(clinic(), label=label).label_words == "column 'status'"


def test_a_name_wins_over_a_number_and_the_place_is_told():
    table = clinic().set_axis(range(4), axis="columns")
    assert dataset(table, label=3).label_words == "column '3' (number 4)"


def test_labels_that_differ_in_case_or_spaces_are_one_and_missing_ones_are_counted():
    table = clinic()
    clean = dataset(table.drop([5, 6, 7]))
    table.loc[0, "status"] = f" {table.loc[0, 'status'].upper()} "
    table.loc[[5, 6, 7], "status"] = [None, "?", " "]
    data = dataset(table)
    assert (data.classes.codes == clean.classes.codes).all()
    assert (data.classes.names, data.unlabelled_rows) == (clean.classes.names, 3)
    assert "Left out 3 rows without a label: rows 5, 6 and 7." in said(data)
    assert "Took these labels as one" in said(data)


@pytest.mark.parametrize("classes", ["4,2", "2.0, 4", [2, 4], ("2", 4.0)])
def test_two_classes_are_picked_out_of_more(classes):
    data = dataset(clinic(30).assign(status=[2.0, 3.0, 4.0] * 10), classes=classes)
    assert (data.classes.names, len(data.values)) == (["2", "4"], 20)
    assert "Left out 10 rows of other classes" in said(data)


def test_a_class_that_looks_missing_can_be_asked_for():
    data = dataset(clinic().assign(status=["NA", "EU"] * 20), classes="NA,EU")
    assert data.classes.names == ["NA", "EU"]


def test_a_word_that_the_reader_dropped_from_the_label_is_not_lost():
    table = clinic().assign(status=[0.0, 1.0] * 19 + [1.0, np.nan])
    table.attrs["unparsed"] = {"status": {39: "maybe"}}
    with pytest.raises(vs.InputError, match=r"3 classes.*'maybe' \(1\)"):
        dataset(table)


def test_identifiers_go_and_categories_are_encoded():
    sites = ["north", "South", "south ", None] * 10
    data = dataset(clinic().assign(code=[f"p{k}" for k in range(40)], site=sites))
    assert dict(data.roles)["code"] == "left out: identifiers"
    assert data.features.names[3:] == ["site = missing", "site = north", "site = South"]
    assert data.features.count == 5


def test_a_stray_word_is_reported_and_does_not_retype_its_column():
    table = clinic().astype({"b": object})
    table.loc[[3, 4], "b"] = ["oops", "?"]
    data = dataset(table)
    assert (data.features.count, np.isnan(data.values).sum()) == (3, 2)
    assert "'oops' in row 3" in said(data)
    assert "2 missing values in column 'b'" in said(data)


@pytest.mark.parametrize("kind", ["words", "flags", "score"])
def test_a_column_that_gives_the_label_away_is_named(kind):
    table = clinic()
    ill = table["status"] == "ill"
    copies = {"words": np.where(ill, "y", "n"), "flags": ill, "score": 10 * ill + table["b"]}
    assert "read off column 'outcome'" in said(dataset(table.assign(outcome=copies[kind])))


def test_a_column_that_separates_by_chance_is_not():
    assert not dataset(gaussian(10, 2000)[0], np.arange(10) < 5).notes


def test_duplicate_rows_are_counted():
    table = clinic()
    data = dataset(pd.concat([table, table[:2]], ignore_index=True))
    assert data.duplicate_rows == 2
    assert "2 duplicate rows" in said(data)


@pytest.mark.parametrize("ignore", ["a,b", ["a", 2], ["A, 2"], '"a",b'])
def test_ignore(ignore):
    assert dataset(clinic(), ignore=ignore).features.names == ["c"]


def test_ignore_takes_a_name_that_holds_a_comma():
    table = clinic().rename(columns={"a": "1,6-sugar"})
    assert dataset(table, ignore="1,6-sugar").features.names == ["b", "c"]


def test_rows_without_a_group_are_left_out():
    data = dataset(clinic(), groups=[None, None, *np.arange(38) // 2])
    assert len(set(data.design.groups)) == 19
    assert "2 rows without a group" in said(data)


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, pd.DataFrame, csr_array, np.ma.masked_invalid, lambda x: x.astype(str)],
)
def test_every_form_of_a_table_gives_the_same_numbers(form):
    values, labels = gaussian(20, 3)
    assert (dataset(form(values), labels).values == dataset(values, labels).values).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"label": None}, "Two values occur in column 'status'"),
        ({}, {"label": "state"}, "one of: 'a', 'b', 'c' and 'status'"),
        ({}, {"label": 0}, "number from 1 to 4"),
        ({}, {"label": "a"}, "is continuous"),
        ({"status": "ill"}, {}, "only one class"),
        ({"status": np.nan}, {}, "has no values"),
        ({"status": list("wxy") * 13 + ["z"]}, {}, r"4 classes.*'z' \(1\).*`classes`"),
        ({}, {"classes": "ill,dead"}, "'dead', which column 'status' does not hold"),
        ({}, {"classes": "ill,ILL"}, "two different classes"),
        ({}, {"ignore": "a,b,c"}, "No column is usable"),
        ({"a": 1.0, "b": np.nan, "c": "same"}, {}, "No column is usable"),
        ({"b": [0.5] * 39 + [-np.inf]}, {}, "1 infinite value, first in column 'b', row 39"),
        ({"b": 1j}, {}, "complex"),
        ({}, {"ignore": "status"}, "`ignore` names the label"),
        ({}, {"groups": "status"}, "`groups` names the label"),
        ({}, {"groups": [1] * 40}, "nothing can be held out"),
        ({}, {"groups": [1, 2]}, "2 values, and the table 40 rows"),
    ],
)
def test_bad_tables_are_refused_with_a_remedy(change, options, message):
    with pytest.raises(vs.InputError, match=message):
        dataset(clinic().assign(**change), **options)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        ("table.csv", [0, 1], "read_table"),
        ([[1, 2], [3]], [0, 1], "no table"),
        (np.zeros((2, 2, 2)), [0, 1], "3 dimensions"),
        (np.zeros((0, 2)), [], "no rows"),
        (np.eye(2), np.eye(2), "not a flat list"),
        (clinic()[::-1], clinic()["status"], "in another order"),
        (csr_array((10**5, 10**5)), [0, 1], "at most"),
        (np.zeros((200_002, 1)), [0, 1] * 100_001, "at most 200,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_refused(table, labels, message):
    with pytest.raises(vs.InputError, match=message):
        dataset(table, labels)


NAMED = clinic().assign(tube=[f"T{row}" for row in range(40)], subject=np.arange(40) // 2)
SHEET = NAMED[["tube", "status", "subject"]].sample(frac=1, random_state=0, ignore_index=True)
VALUES, BY_TUBE = NAMED[["a", "b", "c", "tube"]], SHEET.set_index("tube")["status"]


@pytest.mark.parametrize(
    ("table", "labels", "options"),
    [
        (VALUES, BY_TUBE, {}),
        (VALUES, BY_TUBE.to_frame(), {}),
        (VALUES.set_index("tube").T, BY_TUBE, {"transpose": True}),
        (VALUES.set_index("tube")[:38], BY_TUBE[:38], {}),
        (VALUES.drop(3), NAMED["status"].drop(30), {}),
        (VALUES, SHEET, {"label": "status", "groups": SHEET["subject"]}),
    ],
)
def test_a_series_of_other_rows_is_not_paired_by_position(table, labels, options):
    with pytest.raises(vs.InputError, match="in another order"):
        prepare(table, labels, **options)


def test_a_series_that_agrees_or_names_no_rows_is_paired_by_position():
    picked = NAMED.sample(30, random_state=0)
    table, labels = picked[["a", "tube"]], picked["status"]
    for pair in (
        (table, labels),
        (table, labels.reset_index(drop=True)),
        (table.reset_index(drop=True), labels),
        (table, labels.set_axis(picked["tube"])),
        (table.set_axis(pd.Index(picked.index + 2, name="line")), labels),
    ):
        classes = prepare(*pair).classes
        assert [classes.names[code] for code in classes.codes] == labels.tolist()


def test_independent_overrules_the_groups_that_the_reader_took():
    saved = clinic().assign(tube=[f"P{row // 2}_{row % 2}" for row in range(40)]).to_csv()
    table = vs.read_table(io.BytesIO(saved.encode()), groups_from="(.*)_")
    assert dataset(table).design.is_grouped
    assert not dataset(table, independent=True).design.is_grouped


def test_a_raw_array_keeps_its_columns_in_place_and_is_not_said_to_be_filled():
    values, labels = gaussian(20, 2)
    values[3, 1] = np.nan
    table = np.column_stack([np.arange(20), values])
    data = prepare(table, labels, raw=True)
    np.testing.assert_array_equal(data.raw(), np.column_stack([np.zeros(20), values]))
    assert "column's mean" in said(prepare(table, labels))
    assert "column's mean" not in said(data) + said(prepare(table, labels, predictions=labels))


@pytest.mark.parametrize("ignore", [None, "status"])
def test_a_table_s_own_column_given_as_a_series_is_no_feature(ignore):
    table = NAMED[["a", "b", "status", "subject"]]
    data = prepare(table, table["status"], groups=table["subject"], ignore=ignore)
    assert data.features.names == ["a", "b"]


def test_labels_that_were_only_derived_from_a_column_leave_it_a_feature():
    assert prepare(NAMED[["a", "b"]], NAMED["a"] > NAMED["a"].median()).features.names == ["a", "b"]
