"""Write a table in a random dialect, layout and format, and read the same table back."""

import contextlib
import io
import math
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import versionspace as vs
from tests.tables.writers import PACKERS, WRITERS
from versionspace.tables.formats import delimited
from versionspace.tables.options import Reading
from versionspace.tables.reading import arranged, as_table

NAMES = ["age", "Größe", "dose, mg", 'say "a"', "x;y", "Na", "p (%)", "2nd try", "café", "a|b"]
CLASSES = [("M", "R"), ("yes", "no"), ("None", "mild"), ("+", "-"), ("très, bien", "type 2")]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
TITLES = [[], [], [["Results"]], [["Trial 7, wave 2; final"], []], [["By:", "lab"], [], []]]


def random_table(rng, rows=None):
    """Columns of measurements, counts and identifiers, with gaps, and a label somewhere."""
    rows = rows or rng.randrange(8, 40)
    makers = [
        lambda: round(rng.gauss(0, 1) * 10 ** rng.randrange(-2, 4), 4) + 0.0625,
        lambda: rng.gauss(0, 1) * 10 ** rng.randrange(-9, 20),
        lambda: float(rng.randrange(1, 11)),
    ]
    columns = [[make() for _ in range(rows)] for make in rng.choices(makers, k=rng.randrange(2, 7))]
    for _ in range(rng.randrange(3)):
        rng.choice(columns)[rng.randrange(rows)] = math.nan
    classes = rng.choice([*CLASSES, (0.0, 1.0)])
    labels = [*classes] * 4 + rng.choices(classes, k=rows - 8)
    rng.shuffle(labels)
    columns.insert(rng.choice([0, len(columns), 1]), labels)
    if rng.random() < 0.4:
        columns.insert(0, [f"P{row:03}" for row in range(rows)])
    return rng.sample(NAMES, len(columns)), [list(row) for row in zip(*columns, strict=True)]


def as_text(rng, names, rows):
    """The file's bytes, and the line that each row went to."""
    delimiter = rng.choice([",", ";", "\t", "|", " "])
    decimal = rng.choice(".,")
    gap = rng.choice(["?", "NA", "nan", "n/a", *([""] * 2 * (delimiter != " "))])
    quotes_all, padding = rng.random() < 0.2, "" if delimiter == " " else rng.choice(["", "", " "])
    trailing = "" if delimiter == " " else delimiter * rng.choice([0, 0, 1, 3])

    def cell(value):
        if not isinstance(value, str):
            number = repr(value).removesuffix(".0").replace(".", decimal)
            value = gap if math.isnan(value) else number
        is_quoted = quotes_all or delimiter in value or '"' in value
        return '"' + value.replace('"', '""') + '"' if is_quoted else value

    def line(values):
        repeats = rng.randrange(1, 4) if delimiter == " " else 1
        return (delimiter * repeats + padding).join(map(cell, values)) + trailing

    lines = [line(title) for title in rng.choice(TITLES)] + ([line(names)] if names else [])
    places = []
    for row in rows:
        lines += [rng.choice(["", trailing])] * (rng.random() < 0.1)
        lines.append(line(row))
        places.append(len(lines))
    end = rng.choice(["\n", "\r\n", "\r"])
    return (end.join(lines) + end * rng.randrange(3)).encode(rng.choice(ENCODINGS)), places


def as_workbook(rng, names, rows):
    cells = [*rng.choice(TITLES), *([names] if names else []), *rows]
    top, file = rng.randrange(3), io.BytesIO()
    with pd.ExcelWriter(file, engine=rng.choice(["openpyxl", "odf"])) as book:
        pd.DataFrame([row + [None] * (len(rows[0]) - len(row)) for row in cells]).to_excel(
            book, header=False, index=False, startrow=top, startcol=rng.randrange(3)
        )
    return file.getvalue(), list(range(top + len(cells) - len(rows) + 1, top + len(cells) + 1))


def check_round_trip(seed, write):
    rng = random.Random(seed)
    names, rows = random_table(rng)
    has_header = rng.random() < 0.6
    data, lines = write(rng, names if has_header else None, rows)
    names = names if has_header else [str(number + 1) for number in range(len(names))]
    expected = pd.DataFrame(rows, pd.Index(lines, name="line"), names)
    expected = expected.astype({name: "string" for name in names if expected[name].dtype != float})
    found = vs.read_table(io.BytesIO(data))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-15, atol=0)


@settings(max_examples=60)
@given(st.integers(0, 10**9))
def test_text(seed):
    check_round_trip(seed, as_text)


@settings(max_examples=4)
@given(st.integers(0, 10**9))
def test_workbooks(seed):
    check_round_trip(seed, as_workbook)


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10**9))
def test_every_layout_and_format(kind, seed):
    rng = random.Random(seed)
    rows, width = rng.randrange(6, 30), rng.randrange(2, 70)
    numbers = [[round(rng.gauss(0, 9), 4) for _ in range(width)] for _ in range(rows)]
    table = pd.DataFrame(numbers).add_prefix("m")
    if kind != "libsvm":
        table.iloc[rng.randrange(rows), rng.randrange(width)] = math.nan
    labels = rng.sample(["ill", "well"] * rows, rows - 4) + ["ill", "well"] * 2
    data, options = WRITERS[kind](table.assign(group=labels))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK", rng.choice([200, 10**9]))
        found = vs.read_table(io.BytesIO(rng.choice(PACKERS)(data)), **options)
    if kind == "libsvm":
        found = found.set_axis(["group", *table], axis=1).replace({"group": {1: "ill", -1: "well"}})
    assert list(found["group"]) == labels
    pd.testing.assert_frame_equal(
        found[list(table)].reset_index(drop=True), table, atol=0, rtol=1e-14
    )


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize("odd", [" 2 ", "", "nan", "-inf", "True", "1_0", "0x1A", "1e", "<2", "?"])
def test_a_cell_means_the_same_in_text_in_a_workbook_and_in_a_frame(odd, decimal):
    cells = [f"{row}.25".replace(".", decimal) for row in range(3, 15)]
    frame = pd.DataFrame({"x": [*cells[:5], odd, *cells[5:]], "group": [*"ab" * 6, "a"]})
    book = io.BytesIO()
    frame.to_excel(book, index=False)
    files = frame.to_csv(sep=";", index=False).encode(), book.getvalue()
    text, sheet = (vs.read_table(io.BytesIO(data)) for data in files)
    assert (text["x"][2], text.attrs["unparsed"]) == (3.25, sheet.attrs["unparsed"])
    np.testing.assert_array_equal(text["x"], sheet["x"])
    np.testing.assert_array_equal(text["x"], arranged(as_table(frame), Reading()).cells[0])


@pytest.mark.parametrize("transpose", [False, True])
def test_a_plain_table_is_not_read_cell_by_cell(monkeypatch, transpose):
    rng = random.Random(0)
    table = pd.DataFrame([[rng.gauss(0, 1) for _ in range(110)] for _ in range(110)])
    table = table.add_prefix("m").add_prefix("s", axis=0)
    table.iloc[50, 3] = math.nan
    data = (table.T if transpose else table).to_csv(sep=";", decimal=",").encode()
    monkeypatch.setattr("versionspace.tables.sizes.MOST_TEXT_CELLS", 1000)
    found = vs.read_table(io.BytesIO(data), transpose=transpose)
    assert found.iloc[:, 1:].set_axis(table.index).equals(table)
    assert "Took as missing: 1 empty cell." in found.attrs["reading"]


@pytest.mark.slow
def test_many_more_texts():
    for seed in range(100):
        check_round_trip(seed, as_text)


@settings(max_examples=120)
@given(
    st.binary(max_size=60)
    | st.lists(
        st.sampled_from([*',;\t |"#\n\n\n\r.-', "1", "2.5", "1,234", "a", "NA", "---", "total"]),
        max_size=40,
    ).map(lambda parts: "".join(parts).encode()),
    st.sampled_from([None, True, False]),
    st.sampled_from([None, None, 0, 2]),
)
def test_any_bytes_give_a_table_or_a_message(data, header, skip_rows):
    with contextlib.suppress(vs.InputError):
        table = vs.read_table(io.BytesIO(data), header=header, skip_rows=skip_rows)
        assert not table.empty
        assert table.columns.is_unique
        assert table.index.is_monotonic_increasing
        assert set(map(str, table.dtypes)) <= {"float64", "string"}
