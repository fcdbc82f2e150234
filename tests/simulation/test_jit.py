import importlib
import subprocess
import sys

import pytest
from numba.core import caching, config

from versionspace.simulation import jit

CALLER = """
from scratch_kernels import callee
from scratch_kernels.constants import OFFSET
from versionspace.simulation.jit import jit

@jit
def answer(x):
    return callee.scaled(x) + OFFSET
"""
CALLEE = """
from versionspace.simulation.jit import jit

@jit(inner=True)
def scaled(x):
    return {} * x
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "scratch_kernels"
    folder.mkdir()
    files = {"__init__": "", "caller": CALLER, "callee": CALLEE.format(2), "constants": "OFFSET=0"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setattr(jit._announcer, "_has_spoken", False)
    return folder


def run():
    """The answer and the number of cache hits, as a new process would find them."""
    jit._digest_with_imports.cache_clear()
    jit._announcer._has_spoken = False
    try:
        kernel = importlib.import_module("scratch_kernels.caller").answer
        return kernel(21), sum(kernel.stats.cache_hits.values())
    finally:
        for name in [name for name in sys.modules if name.startswith("scratch_kernels")]:
            del sys.modules[name]


def test_only_a_compilation_is_announced_and_a_damaged_cache_is_rebuilt(package, capsys):
    assert run() == (42, 0)
    assert capsys.readouterr() == (
        "",
        "Compiling this simulation's kernels, for some seconds. Later runs reuse them.\n",
    )
    assert (run(), capsys.readouterr().err) == ((42, 1), "")
    for index in package.glob("__pycache__/*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert [run(), run()] == [(42, 0), (42, 1)]


def test_a_change_in_another_file_is_seen(package):
    assert run() == (42, 0)
    (package / "callee.py").write_text(CALLEE.format(3))
    assert run() == (63, 0)
    (package / "constants.py").write_text("OFFSET=1")
    assert [run(), run()] == [(64, 0), (64, 1)]


def test_a_kernel_runs_where_no_cache_folder_can_be_made(package, monkeypatch, capsys):
    # A file in the folder's place stops even the superuser, whom permissions would not.
    (blocked := package / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(blocked))
    assert [run(), run()] == [(42, 0), (42, 0)]
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_a_numba_with_other_private_classes_costs_only_the_cache(package, monkeypatch):
    monkeypatch.setattr(caching, "FunctionCache", lambda kernel: object())
    assert [run(), run()] == [(42, 0), (42, 0)]


def test_forecasts_need_no_numba():
    code = "import sys, versionspace.simulation.routes; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
