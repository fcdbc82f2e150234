from typing import NamedTuple

import pytest

from versionspace.cli.app import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder, at 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(line.split() if isinstance(line, str) else [str(word) for word in line])
        return Run(ended.value.code, *capsys.readouterr())

    return run
