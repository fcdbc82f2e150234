"""Formats, layouts and archives: what each declares, and how each is refused."""

import gzip
import hashlib
import io
import json
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import versionspace as vs
from tests.auditing.tables import clinic
from tests.tables.writers import WRITERS, by_readstat, named, zipped
from versionspace.auditing.dataset import prepare
from versionspace.tables import sizes

TABLE = clinic(12).round(3).rename(columns={"status": "group"})
CSV = TABLE.to_csv(index=False).encode()
MATRIX = "gene,S1,S2,S3,S4\ng1,1.5,2,3,4\ng2,5,6.5,7,8\n"


def read(data, **options):
    if isinstance(options.get("labels"), str):
        options["labels"] = io.BytesIO(options["labels"].encode())
    return vs.read_table(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


def account(table):
    return " ".join(table.attrs["reading"])


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_audit_the_same_rows(kind):
    data, options = WRITERS[kind](TABLE)
    table = read(data, **options)
    found, clean = prepare(table, label=1 if kind == "libsvm" else "group"), prepare(TABLE, label=4)
    np.testing.assert_allclose(found.values, clean.values, rtol=1e-14)
    assert (found.classes.codes == clean.classes.codes).all()
    assert found.features.table.file["sha256"] == hashlib.sha256(data).hexdigest()
    assert not [note for note in found.notes if note.level == "warning"]
    json.dumps(table.attrs)


@pytest.mark.parametrize("kind", ["geo", "stata", "old stata", "spss", "parquet", "sas", "arff"])
def test_a_file_that_was_cut_off_is_refused(kind):
    data, _ = WRITERS[kind](TABLE)
    with pytest.raises(vs.InputError, match="cut off"):
        read(data[: -101 if kind != "arff" else -9])


def test_a_heavy_reader_names_its_extra(monkeypatch):
    data, _ = WRITERS["spss"](TABLE)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(vs.InputError, match=r'pip install "\.\[formats\]"'):
        read(data)


def test_sparse_libsvm_has_zeros_and_its_label_in_column_1():
    table = read("# made today\n+1 qid:7 1:0.5 3:2\n-1 qid:7\n-1 qid:8 2:1e-3 # a remark\n")
    assert table.to_numpy().tolist() == [[1, 0.5, 0, 2, 7], [-1, 0, 0, 0, 7], [-1, 0, 1e-3, 0, 8]]
    assert prepare(table).features.names == ["x1", "x2", "x3"]
    assert read("1 3:1\n-1 2:1\n1 1:1\n").shape == (3, 4)
    assert list(read("1 9:05\n2 10:30\n3 11:15\n")["2"]) == ["9:05", "10:30", "11:15"]


def test_arff_keeps_declared_codes_strings_and_dates():
    table = read(
        "@relation r\n@attribute who string\n@attribute day date 'yyyy-MM-dd'\n"
        "@attribute site {1,2,3}\n@attribute n integer\n@data\n"
        "'Zoë B',2024-03-04,3,1.5\n{0 Al,1 2024-03-05}\nCy,?,1,?\n"
    )
    assert table.iloc[0].tolist() == ["Zoë B", "2024-03-04", "3", 1.5]
    roles = [role for _, role in prepare(table, needs_label=False).roles]
    assert roles[1:] == ["left out: dates or times", "categories", "numbers"]
    assert table.iloc[1].tolist()[2:] == ["1", 0]


def test_orange_declares_the_class_codes_and_what_is_no_feature():
    rows = "".join(f"{row % 3}\t{row}.5\t{row * row}.25\t{row % 2}\n" for row in range(12))
    data = prepare(read(f"site\tx\tnote\ty\nd\tc\tc\t0 1\n\t\tmeta\tclass\n{rows}"))
    assert [role for _, role in data.roles] == [
        "categories",
        "numbers",
        "left out: annotations",
        "label",
    ]


def test_value_labels_make_categories_but_not_of_a_measurement():
    table = pd.DataFrame({"site": [1.0, 2, 3] * 2, "age": [20.0, 31, 99, 45, 52, 60]})
    labels = {"site": {1: "north", 2: "south"}, "age": {99: "refused"}}
    found = read(by_readstat(pyreadstat.write_sav, table, variable_value_labels=labels)[0])
    assert list(found["site"])[:3] == ["north", "south", "3"]
    assert found["age"].dtype == float
    assert "99 means 'refused'" in account(found)


def test_a_series_without_values_serves_as_a_sample_sheet():
    full = WRITERS["geo"](TABLE)[0].decode()
    empty = full[: full.index("\na\t") + 1] + "!series_matrix_table_end\n"
    with pytest.raises(vs.InputError, match="give this file as `labels`"):
        read(empty)
    table = read(WRITERS["matrix"](TABLE)[0], labels=empty)
    assert list(table["group"]) == list(TABLE["group"])
    assert prepare(table, label="group", keep="age").features.names == ["a", "b", "c", "age"]


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("Run 7\n\n" + MATRIX + "Source: the lab\n", {}, ["sample", "g1", "g2"]),
        (MATRIX.removeprefix("gene,"), {}, ["sample", "g1", "g2"]),
        (MATRIX.replace("S", "10"), {}, ["sample", "g1", "g2"]),
        (MATRIX.replace("gene,S1,S2,S3,S4", "group,a,a,b,b"), {}, ["group", "g1", "g2"]),
        (MATRIX + "group,0,0,1,1\n", {"label": "group"}, ["sample", "g1", "g2", "group"]),
        ("0,0,1,1\n1.5,2,3,4\n5,6.5,7,8\n", {}, ["1", "2", "3"]),
    ],
)
def test_samples_in_columns(text, options, names):
    table = read(text, **options or {"transpose": True})
    assert list(table) == names
    assert list(table.iloc[:, 2]) == [5, 6.5, 7, 8]


def test_a_workbook_with_samples_in_columns():
    file = io.BytesIO()
    named(TABLE).T.to_excel(file, startrow=2, startcol=1)
    found = read(file.getvalue(), label="group")
    assert found.drop(columns="sample").to_numpy().tolist() == TABLE.to_numpy().tolist()


def test_a_label_in_the_first_column_does_not_turn_the_table():
    assert read(
        "group,x,x,y,y\na,1,2,3,4\nb,5,6,7,8\na,1,3,5,7\nb,2,4,6,8\n", label="group"
    ).shape == (4, 5)


def test_a_dataframe_is_turned_and_joined_as_a_file_is():
    table, clean = named(TABLE), prepare(TABLE, label="group")
    matrix, sheet = table.drop(columns="group").T, table[["group"]][::-1]
    for data in (
        prepare(matrix, TABLE["group"].to_numpy(), transpose=True),
        prepare(matrix, sheet, label="group"),
        prepare(matrix.T, sheet.reset_index(names="who"), id="who"),
        prepare(table.T, label="group"),
    ):
        assert (data.values == clean.values).all()
        assert (data.classes.codes == clean.classes.codes).all()


def test_samples_that_only_one_file_has_are_listed():
    fewer = read(MATRIX, labels="id,group\nS4,b\ns1,a\nS2,a\n")
    assert list(fewer["group"]) == ["a", "a", "b"]
    assert "Warning: Left out 1 sample that the sample sheet does not have: 'S3'" in account(fewer)
    more = read(MATRIX, labels="id,group\nS4,b\nS1,a\nS2,a\nS3,b\nS9,b\n")
    assert "lacks 1 sample of the sample sheet: 'S9'" in account(more)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (MATRIX, {"labels": "id,group\nS1,a\nS2,a\nS3,b\nS_4,b\n"}, "has 'S4'.*has 'S_4'"),
        (MATRIX, {"labels": "id,group\nT1,a\nT2,a\nT3,b\nT4,b\n"}, "'T1'.*No identifier is in"),
        (MATRIX, {"labels": "id,group\nS1,a\nS2,a\nS3,b\nS3,b\n"}, r"sheet: 'S3' \(2 times\)"),
        (MATRIX.replace("S4", "S1"), {"labels": "id,g\nS1,a\nS2,a\nS3,b\n"}, "table: 'S1'"),
        (",x\n1,2.5\n2,3.5\n3,1.5\n", {"labels": ",g\n1,a\n2,a\n3,b\n"}, "never paired"),
        (MATRIX, {"labels": "\n"}, "sample sheet cannot be read"),
        (MATRIX[:-3], {"transpose": True}, "Line 3 has 4 cells"),
        (MATRIX, {"label": "g2"}, "names a row, give `transpose`"),
        (zipped(CSV, CSV), {}, "several files: 'table.txt' and 'other.txt'"),
        (CSV, {"id": "group"}, "Identifiers repeat.*`groups`"),
        (zipped(), {}, "holds no table"),
        (zipped(CSV)[:-30], {}, "cut off"),
        (gzip.compress(CSV)[:-30], {}, "cut off"),
        (gzip.compress(gzip.compress(CSV)), {}, "must be unpacked first"),
        (b"7z\xbc\xaf\x27\x1c", {}, "must be unpacked first"),
        ("1 1:1 2:1\n0 2000000000:1\n", {}, "index of 2,000,000,000"),
        ("1 1:1 2:1\n0 99999999999999:1\n", {}, "sparse file"),
        ("1 1:1 2:1\n0 1:3 2:\n", {}, "cut off"),
        ("1 1:1 2:1\n0 1:3\n", {"decimal": ","}, "uses `decimal`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input(data, options, message):
    with pytest.raises(vs.InputError, match=message):
        read(data, **options)


def test_an_archive_past_the_limit_is_refused_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(sizes, "MOST_BYTES", 30_000_000)
    streams = gzip.compress(b"0,1\n" * 250_000) * 40
    tracemalloc.start()
    with pytest.raises(vs.InputError, match="more than 30 MB"):
        read(streams)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert read(gzip.compress(CSV)).equals(read(CSV))
    monkeypatch.setattr(sizes, "MOST_BYTES", 1000)
    with pytest.raises(vs.InputError, match="which is the limit"):
        read(zipped(bytes(2000)))


ORANGE_ROWS = (
    "".join(f"{row}.5\t{row * row}.25\t{'ab'[row % 2]}\n" for row in range(11)) + "~\t1\t~\n"
)


@pytest.mark.parametrize(
    "header",
    [
        "C#x\tmC#leak\tcD#y",
        "x\ti#leak\tcD#y",
        "x\tleak\ty\nn\tn\td\ntissue=whole\\ blood\tmeta\tclass",
        "x\tleak\ty\n\t\t\n\tm\tc",
        'x\t"leak, or not"\ty\nc\tc\td\n\ti\tc',
    ],
)
def test_each_of_the_headers_of_orange_keeps_the_roles(header):
    data = prepare(read(f"{header}\n{ORANGE_ROWS}"))
    assert (data.features.names, data.classes.names, data.unlabelled_rows) == (["x"], ["a", "b"], 1)


def test_orange_with_commas_and_a_comma_in_a_name():
    rows = ORANGE_ROWS.replace("\t", ",").replace("\n", ",7\n")
    data = prepare(read(f'"x, mg",leak,y,z\nc,c,d,c\n,m,c,m\n{rows}'))
    assert (data.features.names, data.classes.names) == (["x, mg"], ["a", "b"])


def test_an_absent_string_in_a_sparse_row_is_missing():
    head = "@relation r\n@attribute who string\n@attribute x real\n@data\n"
    assert read(head + "{0 Al,1 2}\n{1 3}\n")["who"].isna().tolist() == [False, True]


def test_an_archive_with_a_password_is_not_called_damaged():
    data = bytearray(zipped(CSV))
    data[data.rindex(b"PK\x01\x02") + 8] |= 1  # the flag of an encrypted member
    with pytest.raises(vs.InputError, match="protected by a password"):
        read(bytes(data))


def test_arff_with_tabs_comments_weights_and_quotes():
    head = "@relation r\n@attribute 'Ann\\'s' real\n@attribute c { 'x' , 'y %' } % two\n@data\n"
    table = read(f"{head}1\tx % first\n2,'y %', {{5}}\n")
    assert table.to_dict("list") == {"Ann's": [1, 2], "c": ["x", "y %"]}
    with pytest.raises(vs.InputError, match="relational"):
        read("@relation r\n@attribute bag relational\n@attribute x real\n@end bag\n@data\n")


def test_a_series_keeps_every_description():
    lines = [
        '!Sample_geo_accession\t"A"\t"B"',
        '!Sample_source_name_ch2\t"tumour"\t"normal"',
        '!Sample_description\t"early"\t"late"',
        '!Sample_submission_date\t"Jan 05 2020"\t"Mar 09 2021"',
        '!Sample_characteristics_ch1\t"height: 5\'10""\t"height: 6\'"',
        *(f'!Sample_characteristics_ch1\t"drug: {drug}"\t"drug: none"' for drug in "xyz"),
        "!series_matrix_table_begin\nID_REF\tA\tB\ng\t1\t2\n!series_matrix_table_end",
    ]
    table = read("\n".join(lines))
    assert table.iloc[0].tolist() == ["A", 1, "tumour", "early", "Jan 05 2020", "5'10\"", *"xyz"]


def test_stata_may_give_two_codes_one_label():
    file, labels = io.BytesIO(), {"site": {1: "north", 2: "north", 3: ""}}
    pd.DataFrame({"site": [1, 2, 3]}).to_stata(file, write_index=False, value_labels=labels)
    assert list(read(file.getvalue())["site"]) == ["north", "north", "3"]


def test_a_duration_keeps_its_days():
    table = pd.DataFrame({"stay": [20 * 3600.0, 30 * 3600.0]})
    data, _ = by_readstat(pyreadstat.write_sav, table, variable_format={"stay": "TIME8"})
    assert list(read(data)["stay"]) == list(table["stay"])


def test_what_holds_more_than_one_table_or_label_is_named():
    one = WRITERS["sas"](TABLE)[0]
    with pytest.raises(vs.InputError, match="holds 2 data sets"):
        read(one + one[240:])
    with pytest.raises(vs.InputError, match="several labels"):
        read("1,2 1:1 2:1\n0 1:3 2:1\n")
    nested = read(TABLE.assign(embedding=[[1.0, 2.0]] * 12).to_parquet())
    assert "Left out 'embedding', with a list in each cell" in account(nested)
