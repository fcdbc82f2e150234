"""What only a real process shows: its imports, its pipes, its terminal and its signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty")

COMMAND = [sys.executable, "-m", "versionspace"]
IMPATIENT = (  # the command, whose bar does not wait
    "from versionspace import __main__, progress; progress._QUIET_SECONDS = 0.1; __main__.main()"
)
LONG_WORK = ["curve", "--student", "worst", "--rsb", "full", "--alpha", "1:1e6:20000:log"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], text=True, stderr=subprocess.PIPE, **options)


def loaded_by(*lines):
    """The modules that one process has loaded after it has run these command lines."""
    code = (
        "import sys\n"
        "from versionspace.cli.app import main\n"
        "for line in sys.argv[1:]:\n"
        "    try: main(line.split())\n"
        "    except SystemExit as ended: assert not ended.code\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code, *lines], capture_output=True, text=True)
    assert done.returncode == 0
    return set(done.stderr.split())


def test_the_list_of_subcommands_loads_no_numerical_library():
    assert not loaded_by("--help") & {"numpy", "pandas", "scipy"}


def test_theory_and_help_load_no_heavy_library():
    lines = "compare --alpha 5 --student hinge", "simulate --help", "audit --help"
    heavy = {"numba", "sklearn", "dask", "distributed", "matplotlib", "scipy.stats"}
    assert not loaded_by(*lines) & heavy


def test_a_closed_pipe_ends_quietly_and_the_plot_is_still_written(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("curve", "--plot", "curve.pgf", stdout=writer, cwd=tmp_path)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "Wrote curve.pgf\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_a_message():
    with Path("/dev/full").open("w") as full:
        done = run("curve", "--alpha", "1", stdout=full)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Cannot write to standard output")
    assert done.stderr.count("\n") == 1


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path):
    import resource

    (tmp_path / "out.json").write_text("precious")
    done = run(
        *("curve", "--output", "out.json"),
        cwd=tmp_path,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert done.returncode == 2
    assert "Cannot write out.json" in done.stderr
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.json", "precious")]


def test_long_work_shows_a_bar_on_a_terminal_and_ctrl_c_ends_it_cleanly(tmp_path):
    (tmp_path / "out.csv").write_text("precious")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", IMPATIENT, *LONG_WORK, "--output", "out.csv"],
        stderr=terminal,
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "80"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        try:
            while b"left" not in shown:
                shown += os.read(screen, 4096)
        finally:
            process.send_signal(signal.SIGINT)
        try:
            while chunk := os.read(screen, 4096):
                shown += chunk
        except OSError:  # how Linux says that the terminal's other end has closed
            pass
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert (tmp_path / "out.csv").read_text() == "precious"


def test_ctrl_c_while_the_command_loads_is_quiet():
    code = (
        "import sys\n"
        "class Interrupt:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'dataclasses' or name == 'typer': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupt())\n"
        "from versionspace.__main__ import main\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_the_shell_completes_subcommands_and_students():
    def completions(words):
        settings = {"_VERSIONSPACE_COMPLETE": "complete_bash", "COMP_WORDS": words}
        settings["COMP_CWORD"] = str(words.count(" "))
        return run(stdout=subprocess.PIPE, env=os.environ | settings).stdout.split()

    assert completions("versionspace sam") == ["sample-size"]
    assert completions("versionspace curve --student wor") == ["worst", "worst-consistent"]
