"""What becomes of counters, identifiers, dates, codes and values beyond a limit."""

import datetime
import io
import math

import numpy as np
import pandas as pd
import pytest

import versionspace as vs
from tests.auditing.tables import clinic, figures
from versionspace.auditing.dataset import prepare

RNG = np.random.default_rng(0)
TABLE = clinic().sort_values("status", ignore_index=True)
ILL = (TABLE["status"] == "ill").to_numpy()
DAYS = pd.Timestamp("2024-03-04") + pd.to_timedelta(np.arange(40) // 5 + 20 * ~ILL, "D")


def both_ways(table, **options):
    """A DataFrame and its file must fare alike."""
    saved = vs.read_table(io.BytesIO(table.to_csv(index=False).encode()))
    direct, read = (prepare(each, label="status", **options) for each in (table, saved))
    np.testing.assert_allclose(direct.values, read.values, rtol=1e-14)
    assert (direct.roles, direct.features.doubtful) == (read.roles, read.features.doubtful)
    return direct


def said(data):
    return " ".join(note.text for note in data.notes)


def first_column(data):
    return np.ldexp(data.values, data.exponents)[:, 0]


def with_first(name, values):
    return pd.concat([pd.DataFrame({name: values}), TABLE], axis=1)


@pytest.mark.parametrize(
    ("name", "values", "fate"),
    [
        ("No", np.arange(1, 41), "row numbers"),
        ("anything", np.arange(40), "row numbers"),
        ("#", np.r_[1:21, 1:21], "row numbers"),
        ("S.No", np.delete(np.arange(1, 44), [3, 9, 30]), "row numbers"),
        ("run order", RNG.permutation(40), "row numbers"),
        ("PatientID", np.arange(40) % 10, "identifiers"),
        ("mouse", RNG.integers(100, 9999, 40), "doubtful"),
        ("age", np.arange(20, 60), "doubtful"),
        ("dose (mg)", np.arange(5, 205, 5), "doubtful"),
        ("q", np.cumsum(RNG.integers(1, 9, 40)), "doubtful"),
        ("q", RNG.integers(10**6, 10**7, 40), "doubtful"),
        ("q", 45355 + np.arange(40) // 5, "doubtful"),
        ("ID", np.arange(40) // 2 + np.tile([0.1, 0.2], 20), "doubtful"),
        ("index", np.arange(40) * 37 % 200, "doubtful"),
        ("line", np.arange(2, 42), "row numbers"),
        ("patient age", RNG.integers(20, 90, 40), "measured"),
        ("age", np.sort(RNG.integers(20, 50, 40)), "measured"),
        ("NO", RNG.integers(5, 400, 40), "measured"),
        ("ID2", RNG.integers(5, 400, 40), "measured"),
        ("income", np.r_[300, RNG.integers(300, 54_000, 39)], "measured"),
        (
            "ID2 inhibitor of DNA binding 2",
            np.r_[900, 2000:9800:200][::-1].reshape(8, 5).T.ravel(),
            "measured",
        ),
        ("q", np.linspace(0, 1, 40), "measured"),
    ],
)
def test_whole_numbers(name, values, fate):
    data = both_ways(with_first(name, values))
    is_kept = fate in ("doubtful", "measured")
    assert data.roles[0][1] == ("numbers" if is_kept else f"left out: {fate}")
    assert list(data.features.doubtful) == ([0] if fate == "doubtful" else [])
    kept = prepare(with_first(name, values), label="status", keep=name)
    assert (kept.features.count, kept.features.doubtful) == (4, {})


def test_no_gene_among_many_counts_is_suspected():
    counts = pd.DataFrame(RNG.poisson(RNG.uniform(5, 50_000, 3000), (10, 3000))).add_prefix("g")
    counts.iloc[:, [0, 1, 2, -3, -2, -1]] = RNG.poisson(3, (10, 6))
    data = prepare(counts, np.arange(10) % 2)
    assert (data.features.count, data.features.doubtful) == (3000, {})
    counts.insert(9, "PatientID", [17, 14, 19, 13, 18, 11, 10, 12, 15, 21])
    assert prepare(counts, np.arange(10) % 2).features.count == 3000


def test_row_numbers_do_not_turn_noise_into_a_signal():
    table = with_first("No", np.arange(1, 41)).assign(a=RNG.normal(size=40))
    options = {"label": "status", "permutations": 99, "repeats": 1}
    assert figures(vs.audit(table, **options))["auc-p"] > 0.05
    assert figures(vs.audit(table, keep="No", **options))["auc-p"] == 0.01


@pytest.mark.parametrize(
    "values",
    [
        DAYS,
        DAYS.date,
        DAYS.strftime("%d.%m.%Y"),
        DAYS.strftime("%m/%d/%y 09:30"),
        DAYS.strftime("%d-%b-%Y"),
        DAYS.strftime("%B %d, %Y"),
        DAYS.strftime("%Y%m%d").astype(int),
        (DAYS - datetime.datetime(1899, 12, 30)).days,
    ],
)
def test_a_date_is_no_feature_and_is_named_if_it_gives_the_class_away(values):
    data = both_ways(with_first("visit", values))
    assert data.roles[0][1] == "left out: dates or times"
    assert "date in column 'visit' gives the class away" in said(data)
    shuffled = with_first("visit", np.asarray(values)[RNG.permutation(40)])
    assert "gives the class away" not in said(prepare(shuffled, label="status"))


@pytest.mark.parametrize("odd", [["9999-12-31", "2024-03-04"], ["1-Jan", "2-Feb"]])
def test_dates_beyond_the_years_of_nanoseconds(odd):
    assert both_ways(with_first("q", odd * 20)).roles[0][1] == "left out: dates or times"


def test_a_kept_date_is_a_number_of_days():
    data = both_ways(with_first("visit", DAYS.strftime("%d/%m/%Y")), keep="visit")
    assert list(first_column(data)) == list((DAYS - pd.Timestamp(0)).days)
    with pytest.raises(vs.InputError, match="day or the month"):
        prepare(with_first("visit", ["01/02/2024", "03/02/2024"] * 20), label="status", keep=1)


@pytest.mark.parametrize("words", [["1:40", "1:10"], ["<50", ">=50"], ["may", "march"]])
def test_titres_and_bands_stay_categories(words):
    assert both_ways(with_first("q", words * 20)).roles[0][1] == "categories"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (None, [0.5, 100, 0.5, math.nan]),
        ("half", [0.5, 100, 0.5, 0.5]),
        ("sqrt2", [0.5**0.5, 100, 0.5**0.5, 0.5**0.5]),
        ("limit", [1, 100, 1, 1]),
        ("zero", [0, 100, 0, 0]),
        ("missing", [math.nan] * 4),
    ],
)
def test_the_rules_for_a_limit(rule, expected):
    table = with_first("marker", ["<1.0", "> 100", "<LOD", None, *np.linspace(2, 90, 36)])
    data = both_ways(table, below_limit=rule)
    np.testing.assert_allclose(first_column(data)[:4], expected)
    saved = vs.read_table(io.BytesIO(table.to_csv(index=False).encode()), below_limit=rule)
    np.testing.assert_allclose(saved["marker"][:4], expected)
    np.testing.assert_allclose(first_column(prepare(saved, label="status"))[:4], expected)
    assert said(data).count("2 cells below a limit") == 1


def test_a_marker_that_is_mostly_below_its_limit_is_found():
    marker = np.where(ILL, RNG.uniform(5, 9, 40).round(2).astype(str), "<1.0")
    table = pd.DataFrame({"marker": marker, "status": TABLE["status"]})
    assert figures(vs.audit(table, label="status", permutations=0, repeats=1))["error"] == 0


def test_limits_with_commas_units_and_a_log_scale():
    text = "x;y;z\n<0,5 mg;<-2;a\n1,5 mg;1;b\n2,5 mg;-1;a\n\u22640,2 mg;>-0,5;b\n"
    table = vs.read_table(io.BytesIO(text.encode()))
    assert (list(table["x"]), list(table["y"])) == ([0.25, 1.5, 2.5, 0.1], [-2, 1, -1, -0.5])


def test_a_substitute_is_not_put_back_into_a_column_that_the_user_changed():
    table = vs.read_table(io.BytesIO(b"x,g\n<8,a\n16,b\n32,a\n64,b\n"))
    table["x"] = np.log2(table["x"])
    assert list(first_column(prepare(table, label="g", below_limit="zero"))) == [2, 4, 5, 6]


def test_a_class_such_as_above_2_keeps_its_name():
    table = vs.read_table(io.BytesIO(b"x,g\n" + b"1.5,1\n2.5,>2\n3,>2\n" * 3))
    assert prepare(table, label="g").classes.names == [">2", "1"]


def test_codes_are_hinted_at_and_encoded_on_request():
    zigzag = np.where(ILL, 2, 1 + 2 * (np.arange(40) % 2))
    assert "`categorical` q" in said(both_ways(with_first("q", zigzag)))
    assert "`categorical` site" in said(both_ways(with_first("site", np.arange(40) % 4)))
    assert "categorical" not in said(both_ways(with_first("q", np.arange(40) // 10)))
    data = both_ways(with_first("q", zigzag), categorical="q")
    assert sorted(data.features.names[3:]) == ["q = 1", "q = 2", "q = 3"]
    assert "categorical" not in said(data)


def test_subjects_are_taken_from_the_identifiers():
    table = with_first("tube", [f"P{row // 4}_{row % 4}" for row in range(40)])
    saved = vs.read_table(io.BytesIO(table.to_csv(index=False).encode()), groups_from="P[0-9]+")
    for data in (
        both_ways(table, groups_from="(.*)_"),
        prepare(table.set_index("tube"), label="status", groups_from="(.*)_"),
        prepare(saved, label="status"),
    ):
        assert list(data.design.groups) == [row // 4 for row in range(40)]
        assert data.features.count == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups_from": "("}, "not a regular expression"),
        ({"groups_from": "(.*)-"}, "finds nothing in 'P0'"),
        ({"groups_from": "P", "groups": np.arange(40)}, "Give one"),
        ({"keep": "nothing"}, "no such column"),
        ({"below_limit": "third"}, "Choose from: half"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(vs.InputError, match=message):
        prepare(with_first("id", [f"P{row}" for row in range(40)]), label="status", **options)
