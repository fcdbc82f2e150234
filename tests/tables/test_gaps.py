"""Codes for a gap, limits near a column's values, and a class that is spelt like a gap."""

import io

import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from versionspace.auditing.dataset import prepare

NEAR_100 = np.linspace(70, 140, 30).round(1)


def saved(values, group=None, **options):
    table = pd.DataFrame({"x": values, "group": group or (["a", "b"] * 99)[: len(values)]})
    return vs.read_table(io.BytesIO(table.to_csv(index=False).encode()), **options)


def said(table):
    return " ".join(table.attrs["reading"])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (NEAR_100, [-9999] * 6),
        (NEAR_100, [-9]),
        (NEAR_100, [-99, 999, 999]),
        (NEAR_100, [-999.9]),
        ([1, 2, 3, 4, 5] * 4, [98, 99, 99]),
        ([0, 1] * 10, [-9, -9]),
    ],
)
def test_a_code_far_outside_its_column_is_a_gap_and_is_named(values, codes):
    table = saved([*values, *codes])
    np.testing.assert_array_equal(table["x"], [*values, *[np.nan] * len(codes)])
    assert f"{max(codes)} in 'x' ({len(codes)})" in said(table)
    frame = pd.DataFrame({"x": [*values, *codes], "group": table["group"].to_numpy()})
    assert np.isnan(prepare(frame, label="group").values).sum() == len(codes)
    assert not saved([*values, *codes], keep="x")["x"].isna().any()
    assert not np.isnan(prepare(table, label="group", keep="x").values).any()


@pytest.mark.parametrize(
    "values",
    [
        [*range(-20, 21)],
        [*range(-8, 21), -9],
        [*range(20, 80, 2), 99],
        [*np.geomspace(1, 400, 30).round(), 999],
        [0, 1, 2] * 9 + [-1],
        [0, 99] * 10,
    ],
)
def test_a_code_among_its_neighbours_is_a_number(values):
    assert list(saved(values)["x"]) == values


def test_long_tails_of_many_counts_are_no_codes():
    counts = np.random.default_rng(0).negative_binomial(0.05, 0.005, (30, 3000))
    assert (counts.max(axis=0) == 99).any()
    assert not np.isnan(prepare(counts, np.arange(30) % 2).values).any()


def test_a_class_that_looks_like_a_code_stays_a_class():
    data = prepare(saved(NEAR_100, [1, 2, 99] * 10), label="group", classes="1,99")
    assert data.classes.names == ["1", "99"]


def test_declared_codes_are_gaps_among_numbers_words_and_labels():
    values = ["0", "unknown", "Unknown", "unknown", "4", "5"]
    table = saved(values, ["a", "b", "a", "unknown", "b", "a"], missing="0,unknown")
    np.testing.assert_array_equal(table["x"], [np.nan] * 4 + [4, 5])
    assert prepare(table, label="group").unlabelled_rows == 1
    assert "Took 5 cells with '0' and 'unknown' as missing" in said(table)
    assert "Warning" not in said(saved([*NEAR_100, "n.d."], missing=["n.d.", -1]))


@pytest.mark.parametrize(("cell", "value"), [(">99", 99), ("<90", 90)])
def test_a_limit_does_not_become_an_outlier(cell, value):
    table = saved([*np.linspace(92, 98, 13), cell])
    assert table["x"].iloc[-1] == value
    assert "a limit as the limit" in said(table)


def test_a_common_na_in_the_label_is_a_doubt():
    regions = ["EU", "NA", "Asia"] * 10
    table = saved(NEAR_100, regions)
    with pytest.raises(vs.InputError, match=r"10 of 30 rows have 'NA'.*`classes`.*`missing`"):
        prepare(table, label="group")
    assert prepare(table, label="group", classes="EU,NA").classes.names == ["EU", "NA"]
    assert prepare(table, label="group", missing="NA").unlabelled_rows == 10
    assert prepare(saved(NEAR_100, regions, missing="NA"), label="group").unlabelled_rows == 10
    assert (
        prepare(saved(NEAR_100, ["a", "b"] * 14 + ["NA"] * 2), label="group").unlabelled_rows == 2
    )


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [("-9999", {"keep": "x"}, -9999), ("<90", {"below_limit": "zero"}, 0)],
)
def test_a_later_option_finds_the_files_cells_or_says_that_it_cannot(cell, options, value):
    table = saved([cell, *NEAR_100[1:]], ["a", "b"] * 15)
    found = prepare(table[::-1], label="group", **options).features.numbers[::-1, 0]
    assert found.tolist() == [value, *table["x"].iloc[1:]]
    with pytest.raises(vs.InputError, match="to read_table instead"):
        prepare(table.reset_index(drop=True), label="group", **options)


def test_a_later_rule_finds_the_limits_whichever_rows_are_left():
    table = saved(["<LOD", *NEAR_100[1:-1], 1.0])
    data = prepare(table[:-1], label="group", below_limit="zero")  # without the least value
    assert data.features.numbers[0, 0] == 0
    assert "1 cell below a limit as zero" in data.notes[-1].text
    renumbered = prepare(table.reset_index(drop=True), label="group")
    assert "1 cell below a limit as half the limit" in renumbered.notes[-1].text


def test_a_rule_finds_the_limits_of_rows_that_share_a_name():
    halves = [pd.DataFrame({"x": [cell, *NEAR_100[:9]]}) for cell in ("<2", "<4")]
    data = prepare(pd.concat(halves), [0, 1] * 10, below_limit="zero")
    assert data.features.numbers[[0, 10], 0].tolist() == [0, 0]


def test_a_later_rule_takes_back_what_the_first_put_into_gaps():
    table = saved([None, *NEAR_100[1:]], below_limit="zero")
    assert np.isnan(prepare(table, label="group", below_limit="missing").values[0, 0])
