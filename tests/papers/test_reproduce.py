import doctest
import html
import math

import pandas as pd
import pytest

import versionspace as vs
from docs.outputs import ROOT, script_of, shown_outputs
from versionspace.display.figure import Axis
from versionspace.papers.claims import Claim
from versionspace.papers.reproduce import ReproduceRequest
from versionspace.papers.sheet import Sheet, alpha_axis


@pytest.mark.parametrize(
    ("printed", "computed", "options", "verdict"),
    [
        ("1.70", 1.697, {}, "agrees"),
        ("1.70", 1.708, {}, "last-digit"),
        ("1.70", 1.72, {}, "disagrees"),
        ("1.7", 1.72, {}, "agrees"),
        ("4.5e3", 4557, {}, "last-digit"),
        ("3/2", 1.477, {"exact": 1.5}, "disagrees"),
        ("1", 0.6, {"relation": "at most"}, "agrees"),
        ("1", 0.6, {"relation": "at least"}, "disagrees"),
    ],
)
def test_the_verdict_follows_the_printed_precision(printed, computed, options, verdict):
    assert Claim("eq 1", "a claim", printed, computed, **options).verdict == verdict


def test_a_number_that_failed_gets_no_verdict():
    row = Claim("eq 1", "a claim", "1", math.nan).row("paper")
    assert (row["status"], row.get("verdict")) == ("failed", None)


# Where, the start of the claim, and the cause.
KNOWN_ERRORS = [
    ("eq 5", "the factor c", "paper"),
    ("eq 50", "the VC bound for dimension N/2", "scan"),
    ("eq 36", "(1 - q0) log(alpha)", "paper"),
    ("eq 36", "the worst student's overlap", "paper"),
    ("eq 37", "the 1RSB gap", "paper"),
    ("sec 5", "the smallest overlap between students", "paper"),
    ("sec 6, 8", "alpha times the worst consistent error, 1RSB", "paper"),
    ("sec 6", "the alpha at which 1RSB shifts R_min most", "paper"),
    ("sec 7", "the least error with a spherical teacher", "scan"),
    ("after eq 51", "the gap's difference between the teachers", "paper"),
    ("sec 7", "the Ising F", "scan"),
    ("sec 7, 8", "sqrt(alpha) times the Ising gap", "paper"),
    ("sec 7, 8", "sqrt(alpha) times the spherical gap", "paper"),
    ("after eq 6", "error past the transition, K = 2", "scan"),
    ("after eq 9", "exact transition, K = 3", "paper"),
    ("after eq 9", "exact transition, K = 6", "paper"),
    ("figure 2", "capacity with one step, K = 2", "paper"),
    ("after figure 2", "transition over capacity", "paper"),
]


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce") / "new" / "papers"
    return vs.reproduce(folder=folder), folder


@pytest.mark.slow
@pytest.mark.xdist_group("reproduce")
def test_the_papers_known_errors_and_no_others(reproduced):
    table = reproduced[0].table
    wrong = table[table["verdict"] == "disagrees"]
    assert (table["verdict"] == "agrees").sum() >= 20
    assert Claim.reason not in wrong["reason"].tolist()
    for row, (where, claim, cause) in zip(wrong.itertuples(), KNOWN_ERRORS, strict=True):
        assert (row.where, row.claim[: len(claim)], row.cause) == (where, claim, cause)


@pytest.mark.slow
@pytest.mark.xdist_group("reproduce")
def test_the_worst_gap_hardly_depends_on_the_teacher(reproduced):
    result, folder = reproduced
    gaps = pd.read_csv(folder / "any-teacher.csv").query("quantity == 'gap' and alpha == 20")
    gaps = gaps.set_index("line")["value"]
    assert (len(gaps), gaps.idxmin(), gaps.idxmax()) == (6, "random labels", "clean labels")
    captions = result.details["figures"].set_index("name")["caption"]
    assert "from 0.2232 to 0.2245" in captions["any-teacher"]  # from a separate implementation


def test_a_line_breaks_at_a_jump_within_its_range():
    sheet = Sheet("name", "title", "caption", alpha_axis(5), Axis("error"))
    for alphas in ([3, 4], [1, 3]):
        sheet.add(vs.curve(vs.ParityMachine(3), alpha=alphas), "error", [str(alphas)])
    broken, whole = sheet.figure().panels[0].layers
    assert broken.jumps[0] == pytest.approx((3.18902, 0.5, 0.280976), abs=1e-6)
    assert not whole.jumps
    assert sheet.data()["value"].tolist() == [*broken.y, *whole.y]


def test_a_folder_that_cannot_be_made_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(vs.InputError, match="Choose another `folder`"):
        vs.reproduce(folder=tmp_path / "file")


@pytest.mark.slow
@pytest.mark.xdist_group("reproduce")
def test_every_figure_comes_with_its_data_and_is_in_the_report(reproduced):
    result, folder = reproduced
    names = [f"engel-fink-{number:02}" for number in (2, 3, 4, 5, 6, 8, 9, 10)]
    names += ["full-rsb", "any-teacher", "opper-01", "opper-02", "worst-tree"]
    assert result.details["figures"]["name"].tolist() == names
    for name in names:
        assert (folder / f"{name}.png").stat().st_size > 10_000
        data = pd.read_csv(folder / f"{name}.csv")
        assert data["line"].nunique() >= 3
        assert set(data["status"]) == {"ok"} | ({"approximate"} if name == "worst-tree" else set())
        assert data["value"].notna().all()
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == len(names)
    assert [claim for claim in result.table["claim"] if claim not in html.unescape(page)] == []
    assert str(folder.parent) not in page


@pytest.mark.slow
@pytest.mark.xdist_group("reproduce")
def test_the_page_and_the_docstring_show_what_it_finds(reproduced, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(ReproduceRequest, "run", lambda _: reproduced[0])
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "papers.md"
    exec(script_of(page), {})
    ((_, shown),) = shown_outputs(page.read_text(encoding="utf-8"))
    assert capsys.readouterr().out.lstrip("\f").startswith(shown.removesuffix("...\n"))
    (example,) = doctest.DocTestFinder().find(vs.reproduce, globs={"vs": vs})
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 2)  # failed and attempted
