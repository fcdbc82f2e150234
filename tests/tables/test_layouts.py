"""One table in the layouts that instruments write, each of which must give the same rows."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from versionspace.auditing.dataset import prepare

NAMES = [f"S{number:02}" for number in range(1, 13)]
MATRIX = pd.DataFrame(
    np.random.default_rng(0).normal(9, 1, (3, 12)).round(2),
    pd.Index(["g1", "g2", "g3"], name="probe"),
    NAMES,
)
SHEET = pd.DataFrame({"sample": NAMES, "group": ["control", "case"] * 6})
LONG = MATRIX.reset_index().melt("probe", var_name="sample", value_name="area")


def file(frame, **options):
    return io.BytesIO(frame.to_csv(**options).encode())


def check(table, **options):
    data = prepare(table, **options)
    assert data.features.names == list(MATRIX.index)
    np.testing.assert_array_equal(np.ldexp(data.values, data.exponents), MATRIX.T)
    assert [data.classes.names[code] for code in data.classes.codes] == list(SHEET["group"])
    return data


def test_a_flag_beside_each_sample_is_left_out():
    flagged = MATRIX.copy()
    for place in range(12, 0, -1):
        flagged.insert(place, "call", ["P", "A", "P"], allow_duplicates=True)
    table = vs.read_table(file(flagged), labels=SHEET)
    check(table)
    assert "Left out 'call', which are words and no samples." in table.attrs["reading"]


@pytest.mark.parametrize("identifiers", [NAMES, range(101, 113)])
def test_identifiers_are_matched_under_any_name(identifiers):
    table = MATRIX.T.set_axis(pd.Index(identifiers, name="Proband"))
    sheet = SHEET.assign(Run=identifiers)[["group", "Run"]][::-1]
    check(vs.read_table(file(table), labels=file(sheet, index=False), label="group"))


def test_the_sample_sheet_may_be_in_the_same_workbook(tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        MATRIX.to_excel(book, sheet_name="values")
        SHEET.to_excel(book, sheet_name="samples", index=False)
    with pytest.raises(vs.InputError, match="`labels_sheet`"):
        vs.read_table(path, label="group")
    check(vs.read_table(path, labels_sheet="samples"))
    check(vs.read_table(path, labels=path, label="group"))
    check(MATRIX, labels=path, labels_sheet=2)
    with pytest.raises(vs.InputError, match="no `labels_sheet` 'third'"):
        vs.read_table(path, labels_sheet="third")


def test_a_long_table():
    with pytest.raises(vs.InputError, match=r"long form.*`long`.*'probe,area'"):
        vs.read_table(file(LONG, index=False), labels=SHEET)
    check(vs.read_table(file(LONG, index=False), labels=SHEET, long="probe,area"))
    described = LONG.merge(SHEET)
    assert "long form" in vs.read_table(file(described, index=False)).attrs["reading"][-1]
    check(described.assign(time=np.arange(36) / 7), long=["probe", "area"], label="group")
    with pytest.raises(vs.InputError, match=r"line 38.*repeat an earlier pair"):
        vs.read_table(file(pd.concat([LONG, LONG[:1]]), index=False), long="probe,area")
    with pytest.raises(vs.InputError, match="Give two columns"):
        vs.read_table(file(LONG, index=False), long="area")


def test_the_class_in_each_name():
    named = MATRIX.set_axis(SHEET["group"] + "_" + SHEET["sample"], axis="columns")
    with pytest.raises(vs.InputError, match="`label_from`"):
        vs.read_table(file(named), label="group")
    for each in (named, named.T):
        check(vs.read_table(file(each), label_from="(.*)_"))
        check(each, label_from="(.*)_", label="group")
    with pytest.raises(vs.InputError, match="`label_from` is '-', which finds nothing"):
        vs.read_table(file(named.T), label_from="-")


def test_no_account_pairs_a_name_with_its_class():
    table = vs.read_table(file(MATRIX), labels=SHEET)
    data = check(table)
    assert "S01" not in json.dumps([table.attrs, data.row_names, data.notes])
