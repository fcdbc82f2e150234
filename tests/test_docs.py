"""The manual's examples run, and its generated pages are current."""

import doctest
import os
import re

import nbformat
import pytest
from nbclient import NotebookClient

import versionspace as vs
from docs.generate import PAGES
from docs.outputs import ROOT, renewed, run_in, script_of, shown_outputs

# Another processor rounds differently, and a long chain or search magnifies that.
DRAWS = re.compile(r"simulate|measure|--dimension")
# `reproduce` takes half a minute, so tests/papers holds its page and its example to one run.
MANUAL = sorted({*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")} - {ROOT / "docs/papers.md"})


def gist(command, output):
    """The output, or only its words if its numbers come from chains or searches."""
    return re.findall(r"[a-z]{3,}", output) if DRAWS.search(command) else output


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(script_of, MANUAL)], ids=lambda page: page.name)
def test_a_page_s_examples_run_and_print_what_it_shows(page, tmp_path):
    shown = shown_outputs(page.read_text(encoding="utf-8"))
    printed = shown_outputs(renewed(page, tmp_path))
    remedy = f"run: python -m docs.outputs {page.relative_to(ROOT)}"
    assert [gist(*block) for block in shown] == [gist(*block) for block in printed], remedy


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs_from_another_folder_and_writes_there(example, tmp_path):
    run_in(tmp_path, example)
    assert len(list(tmp_path.iterdir())) > 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning:(jupyter|traitlets|zmq)")
@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_draws(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute(env={name: os.environ[name] for name in os.environ.keys() - {"MPLBACKEND"}})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("name", sorted(set(vs.__all__) - {"__version__", "reproduce"}))
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    from matplotlib import pyplot

    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestFinder().find(getattr(vs, name), name, globs={"vs": vs})
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcomes = [runner.run(example) for example in examples]
    pyplot.close("all")
    assert sum(outcome.attempted for outcome in outcomes)
    assert not sum(outcome.failed for outcome in outcomes)


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert text == PAGES[name](), "run: python docs/generate.py"
