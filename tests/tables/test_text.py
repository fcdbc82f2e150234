import io
import math
import random

import pytest

import versionspace as vs
from versionspace.tables import sizes

NAN = pytest.approx(math.nan, nan_ok=True)
CLEAN = "x,y,label\n1.5,20,a\n-2.25,31,b\n0.5,12,a\n4,25,b\n3.5,18,a\n1,22,b\n"
BODY = CLEAN.partition("\n")[2]


def read(text, **options):
    return vs.read_table(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def account(table):
    return " ".join(table.attrs["reading"])


def column(cells, **options):
    lines = "".join(f"{cell};{'ab'[row % 2]}\n" for row, cell in enumerate(cells))
    return read(f"x;label\n{lines}", **options)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"Trial 7, wave 2\n\n{CLEAN}", "Left out line 1 above the data: 'Trial 7 wave 2'"),
        (f"Trial,,\n,,\n{CLEAN},,\n,,\n", "the names in line 3"),
        (f"Rows,6\nBy:,lab\n\n{CLEAN}", "lines 1 and 2 above"),
        (f"size,size,outcome\n{CLEAN}", "line 1 above"),
        (f"x,y,label\n(mm),(kg),-\n{BODY}", "line 2 above"),
        (f"x,y,label\nmm,,\n{BODY}", "line 2 above"),
        (f"x,y,label\n,-,-\n{BODY}", "line 2 above"),
        (f"{CLEAN}Total,128,\n", "line 8 as it holds the sums of the columns: 'Total 128'"),
        (f"{CLEAN}\nSource: the lab, 2020\n", "line 9 below"),
        (f"```csv\n{CLEAN}```\n", "line 9 below"),
        (CLEAN.replace("\n4,", "\n# second day\n4,"), "line 5 as comments"),
        (CLEAN.replace("\n", ",,\n"), "3 columns"),
        (CLEAN.replace("12,a", "12,a,"), "3 columns"),
        ("sep=:\n" + CLEAN.replace(",", ":"), "separated by ':'"),
        (CLEAN.replace(",", ", "), "separated by commas"),
        (CLEAN.replace(",", ";").replace(".", ","), "commas as decimal marks in 'x'"),
        (CLEAN.replace(",", " ").replace(".", ","), "separated by spaces"),
        ("x\ty\tlabel\n" + BODY.replace(",", "\t\t"), "by spaces"),
        (CLEAN.replace(",", "\t").replace("\t31", "\t\t\t31"), "by spaces"),
        (CLEAN.replace(",", " ").replace(" a", "\ta").replace(" b", "\tb"), "by spaces"),
        ("# made today\n# " + CLEAN.replace(",", " "), "the names in line 2"),
        (
            "|x|y|label|\n|---|--:|---|\n|" + BODY.replace(",", "|").replace("\n", "|\n|")[:-1],
            "bars",
        ),
        (CLEAN.replace("-", "\N{MINUS SIGN}"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (f"{CLEAN}-----\n\x1a", "lines 8 and 9 below"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(text, said):
    table = read(text)
    assert table.to_dict("list") == read(CLEAN).to_dict("list")
    assert said in account(table)


def test_the_index_counts_lines_as_an_editor_does():
    table = read('Title\n\nx,note\n1,"two\nlines"\n\n2,b\n')
    assert (table.index.name, list(table.index)) == ("line", [4, 7])
    assert table["note"][4] == "two\nlines"


def test_repeated_tabs_stay_empty_cells_where_that_fits():
    assert list(read("x\ty\tlabel\n1\t\ta\n2\t3\tb\n\t4\ta\n")["y"]) == [NAN, 3, 4]


def test_a_header_without_the_row_names_of_r():
    table = read('"x" "label"\n"1" 1.5 "a"\n"2" 2.5 "b"\n"3" 1 "a"\n')
    assert table.iloc[0].to_dict() == {"row": 1, "x": 1.5, "label": "a"}


def test_names_are_made_unique():
    assert list(read("x,x,,x (column 2)\n1,2,3,4\n")) == [
        "x",
        "x (column 2)'",
        "column 3",
        "x (column 2)",
    ]


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("2.5,2.5,b\n1.5,2.5,a\n2.5,1.5,a\n", ["1", "2", "3"], 3),
        (f"oops,21,a\n{BODY}", ["1", "2", "3"], 7),
        (f",,b\n{BODY}", ["1", "2", "3"], 7),
        (f"x,y,label\nn.d.,<5,b\n{BODY}", ["x", "y", "label"], 7),
        (f"{CLEAN}\n".replace("\n1,22,b", "\n1,22,rare"), ["x", "y", "label"], 6),
        ("400,402,404,class\n" + BODY.replace(",a", ",7,0").replace(",b", ",9,1"), None, 6),
        ("colour,fit\nred,y\nblue,n\nred,n\nblue,y\n", ["colour", "fit"], 4),
        ("red,big,y\nblue,small,n\nred,small,y\nblue,big,n\n", ["1", "2", "3"], 4),
        ("state,x,y,won\nNY,50.1,31,0\nOH,40,20,1\nSD,54.1,37,1\n", ["state", "x", "y", "won"], 3),
        (f"{CLEAN}Total,99,b\n", ["x", "y", "label"], 7),
        ("who,x,ill\nAda,1,0\nBo,2,1\nMax,3,1\n", ["who", "x", "ill"], 3),
        ("Smith, J;1;2\nDoe, A;3;4\nRoe, B;5;6\n", ["1", "2", "3"], 3),
        ("grade 1\t1\t2\ngrade 2\t3\t4\ngrade 1\t5\t6\n", ["1", "2", "3"], 3),
        ("x\tg\n1,5\ta\n2,25\tb\n3\ta\n", ["x", "g"], 3),
        ("My own data\n\n" + BODY.replace(",", "\t"), ["1", "2", "3"], 6),
        ("a, b\n1, 2\n3, 4\n", ["a", "b"], 2),
    ],
)
def test_no_row_of_data_is_lost_to_the_header(text, names, count):
    table = read(text)
    assert (list(table), len(table)) == (names or ["400", "402", "404", "class"], count)


@pytest.mark.parametrize(
    ("text", "cause", "option", "shape"),
    [
        (f"2019,2020,label\n{BODY}", "`header`", {"header": True}, (6, 3)),
        (f"2019,2020,label\n{BODY}", "`header`", {"header": False}, (7, 3)),
        ("0,1,2\n" + "3,1,0\n1,2,4\n" * 3, "`header`", {"header": True}, (6, 3)),
        (",0,1,2\n0,0.5,1.5,1\n1,2.5,0.5,0\n", "`header`", {"header": True}, (2, 4)),
        ("7.5,3.5,ill\n" + "6.5,4.5,0\n8.5,2.5,1\n" * 3, "`header`", {"header": True}, (6, 3)),
        (CLEAN.encode("utf-16-le"), "`encoding`.*utf-16-le", {"encoding": "utf-16-le"}, (6, 3)),
        ("ab,cd\nef,gh\nij,kl\n", "`header`", {"header": True}, (2, 2)),
        ("My own data\n" + CLEAN.replace(",", " "), "`skip_rows` 1", {"skip_rows": 1}, (6, 3)),
        ("x;y\n1,234;a\n2,345;b\n", "'x' has '2,345'.*`decimal`", {"decimal": ","}, (2, 2)),
        ("x;y\n1,5;a\n2.5;b\n3,5;a\n4.5;b\n", "both decimal marks", {"decimal": "."}, (4, 2)),
        ("x;y\n1.234;a\n2.345;b\n1,5;a\n", "`decimal`", {"decimal": "point"}, (3, 2)),
        ("weight\n1,5\n2,25\n3\n4,75\n", "`decimal`", {"decimal": ","}, (4, 1)),
        ("Counts\n1,5\n2,25\n3,1\n4,75\n", "`delimiter`", {"delimiter": ","}, (4, 2)),
        ("a,b;c\nd,e;f\ng,h;i\n", "`delimiter`", {"delimiter": ";", "header": False}, (3, 2)),
        ("x;y\n914;a\n2.287;b\n744;a\n", "'2.287'.*`decimal`", {"decimal": ","}, (3, 2)),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(text, cause, option, shape):
    with pytest.raises(vs.InputError, match=cause):
        read(text)
    assert read(text, **option).shape == shape


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12,345", "7"], [1234.5, 12345, 7]),
        (["1.234,5", "12.345", "7", "0,5"], [1234.5, 12345, 7, 0.5]),
        (["1\xa0234,5", "1 000", "-,5"], [1234.5, 1000, -0.5]),
        (["1'234.5", "(2.5)", "3-", "+1e3"], [1234.5, -2.5, -3, 1000]),
        (["1.000.025", "2.345"], [1000025, 2345]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["0,125", "2,345"], [0.125, 2.345]),
        (["12%", "7.5 %", "NA"], [12, 7.5, NAN]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["1,5 kg", "2 kg", "3kg"], [1.5, 2, 3]),
        (["1", "inf", "-Inf", "1e999"], [1, math.inf, -math.inf, math.inf]),
        (["1", "2", "3", "1_0", "?", "-", "None"], [1, 2, 3, NAN, NAN, NAN, NAN]),
        (["1", "2", "10\N{SUPERSCRIPT TWO}"], [1, 2, NAN]),
        (["0.5", "1.5", "2.5", "3,5"], [0.5, 1.5, 2.5, NAN]),
    ],
)
def test_numbers_as_they_are_written(cells, numbers):
    assert list(column(cells)["x"]) == numbers


def test_a_stray_word_is_reported_with_its_line_and_kept():
    table = column(["1", "2", "other", "1", "NA", ""])
    assert table["x"].dtype == float
    assert table.attrs["unparsed"] == {"x": {4: "other", 6: "NA"}}
    assert "'other' in line 4" in account(table)
    assert "'NA' (1) and 1 empty cell" in account(table)


def test_measurements_below_a_limit_do_not_retype_their_column():
    table = column([*(f"{value}.5" for value in range(12)), *["<0.5"] * 20])
    assert list(table["x"])[11:] == [11.5, *[0.25] * 20]


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "mild", "None", "none"],
        ["+", "-", "+", "-"],
        ["1", "2", "other", "other", "other"],
        ["12345678901234567891", "12345678901234567892"],
        ["31.01.2024", "01.02.2024"],
        ["1/2/2024", "2/2/2024", "3/2/2024"],
        ["9:00", "10:00"],
        ["1a", "2a", "2b"],
        ["1,5 kg", "2 kg", "3 kg", "4 g"],
        ["1st", "2nd", "3rd"],
    ],
)
def test_classes_and_codes_stay_words(cells):
    assert list(column(cells, header=True)["x"]) == cells


def test_a_class_called_na_can_be_recovered():
    table = column(["EU", "NA", "EU", "NA"], header=True)
    assert table.attrs["unparsed"] == {"x": {3: "NA", 5: "NA"}}


@pytest.mark.parametrize("name", ["Größe €", "µg/m³ à 20°C", "Müller Peña Sørensen", "þyngd hæð"])
@pytest.mark.parametrize(
    ("encoding", "said"),
    [("cp1252", "Windows-1252"), ("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16")],
)
def test_unicode_and_western_text_need_no_option(name, encoding, said):
    table = read(CLEAN.replace("x", name).encode(encoding))
    assert table.columns[0] == name
    assert f"from {said} text" in account(table)


@pytest.mark.parametrize("word", ["\u22122.5", "≥65", "ΔF508", "ÄÖ"])
def test_signs_do_not_make_utf_8_pass_for_another_encoding(word):
    assert "from UTF-8 text" in account(column([word] * 60))


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "возраст"), ("cp932", "患者の年齢")])
def test_other_code_pages_are_named_by_the_user(encoding, name):
    assert read(CLEAN.replace("x", name).encode(encoding), encoding=encoding).columns[0] == name


def test_paths_standard_input_and_streams(tmp_path, monkeypatch):
    path = tmp_path / "table.data"
    path.write_text(CLEAN)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    for each in (path, str(path), "-", io.StringIO(CLEAN)):
        assert vs.read_table(each).equals(read(CLEAN))
    for each, message in ((tmp_path, "folder"), (tmp_path / "no", "Cannot read"), (5, "file name")):
        with pytest.raises(vs.InputError, match=message):
            vs.read_table(each)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "no rows"),
        ("x,y,label\n", {}, "no rows"),
        (CLEAN, {"skip_rows": 9}, "no rows"),
        (random.Random(0).randbytes(2000), {}, "binary"),
        (b"\x1f\x8b\x08", {}, "compressed"),
        ("<html><table>", {}, "HTML"),
        ('[{"x": 1}]', {}, "JSON"),
        ("^SERIES = GSE1\n!Series_title = A\n", {}, "SOFT format, and no plain table. Give a"),
        ("#METABOLOMICS WORKBENCH\nVERSION\t1\n", {}, "mwTab format"),
        (b"\xc1" * 40 + b"ASCII SPSS PORT FILE", {}, "SPSS portable"),
        ("".join(f"key{n}\t" * (1 + n % 5) + "v\n" for n in range(30)), {}, "no plain table"),
        (CLEAN.replace("0.5", "0,5"), {}, "Line 4 has 4 cells"),
        (CLEAN.replace("\n", ",\n").replace("0.5", "0,5"), {}, "Line 4 has 5 cells"),
        (CLEAN[:-3], {}, "Line 7 has 2 cells"),
        (f"1,2\n{BODY}", {}, "Line 1 holds numbers, but does not fit"),
        (CLEAN.replace("x,", "dose, mg,"), {}, "Line 1 has 4 names"),
        (CLEAN.replace("x,", ""), {}, "Line 1 has 2 names"),
        (CLEAN.replace(",", " ").replace(" 31", ""), {}, "Line 3 has 2 cells"),
        (CLEAN.replace("12,a", '12,"a'), {}, "quotation mark in line 4"),
        (CLEAN.replace("20,a", '20,"a').replace("25,b", '25,b"'), {}, "quotation mark in line 2"),
        (CLEAN + "\nw,x,y,z\n" + "1,2,3,4\n" * 9, {}, "keep one table"),
        (CLEAN.replace("a\n", "a" * 140_000 + "\n", 1), {}, "Shorten its longest cell"),
        (CLEAN, {"sheet": 1}, "uses `sheet`"),
        (CLEAN, {"delimiter": ";;"}, "one character"),
        (CLEAN, {"decimal": ";"}, "`decimal`"),
        (CLEAN, {"header": 0}, "True or False"),
        (CLEAN, {"encoding": "rot13"}, "`encoding` 'rot13'"),
        (CLEAN, {"skip_rows": -1}, "out of range"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input(text, options, message):
    with pytest.raises(vs.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("limit", "most", "message"),
    [
        ("MOST_BYTES", len(CLEAN) - 1, "MB, which is the limit"),
        ("MOST_ROWS", 5, "5 rows"),
        ("MOST_COLUMNS", 2, "2 columns"),
        ("MOST_CELLS", 20, "20 cells"),
        ("MOST_TEXT_CELLS", 5, "5 cells that are no plain numbers"),
    ],
)
def test_limits(monkeypatch, limit, most, message):
    monkeypatch.setattr(sizes, limit, most)
    with pytest.raises(vs.InputError, match=message):
        read(CLEAN)
