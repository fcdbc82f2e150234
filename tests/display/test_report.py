import re
from html import unescape

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

import versionspace as vs
from tests.auditing.tables import clinic, figures, quick_audit
from versionspace.display.audit import FIGURES

MARKUP = "<script>document.title='run'</script>"


@pytest.fixture(scope="module")
def result():
    table = clinic().assign(**{"<img src=x> id": range(40)})
    table["status"] = table["status"].replace({"ill": MARKUP, "well": r"$\bad$ {{ 7*7 }}"})
    return quick_audit(table, label="status")


def page_of(result, folder):
    vs.report(result, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_page_holds_everything_and_needs_nothing(result, tmp_path):
    settings = dict(mpl.rcParams)
    page = page_of(result, tmp_path)
    assert dict(mpl.rcParams) == settings
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith("data:") for address in addresses)
    assert page.count("<img") == len(FIGURES)
    assert "<script" not in page
    text = unescape(re.sub(r"</?code>", "`", page))
    notes = [note.removeprefix("Warning: ") for note in result.notes]
    for expected in *result.details["summary"]["text"], *notes, *result.table["name"]:
        assert expected in text


def test_audit_too_small_to_resample_still_reports_and_plots(tmp_path):
    tiny = vs.audit([[0], [1], [2]], [0, 0, 1])
    page = page_of(tiny, tmp_path)
    assert "<img" not in page
    assert "unsupported" in page
    assert "no roc" in vs.plot(tiny, ax=Figure().add_subplot()).texts[0].get_text()


def test_any_other_result_gets_a_page(tmp_path):
    page = page_of(vs.curve(vs.SphericalPerceptron(), "gibbs", alpha=[1, 2]), tmp_path)
    assert "versionspace curve: spherical perceptron" in page
    assert (page.count("<img"), page.count("<tr>")) == (1, 3)


def test_bad_arguments_are_refused(result, tmp_path):
    with pytest.raises(vs.InputError, match="does not exist"):
        vs.report(result, tmp_path / "absent" / "report.html")
    with pytest.raises(vs.InputError):
        vs.report(result.table, tmp_path / "report.html")


def test_plots_draw_the_details(result):
    ax = vs.plot(result, "learning_curve", Figure().add_subplot())
    curve = result.details["learning_curve"][["examples", "cv_error"]].to_numpy()
    assert (ax.lines[0].get_xydata() == curve).all()
    ax = vs.plot(result, "permutations", Figure().add_subplot())
    assert sum(bar.get_height() for bar in ax.patches) == 19
    assert ax.lines[0].get_xdata()[0] == figures(result)["auc-statistic"]
