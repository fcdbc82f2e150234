"""The public names change only on purpose. `python -m tests.test_interface` records them anew.

A name that leaves the record needs its upgrade step in CHANGELOG.md.
"""

import inspect
import json
from pathlib import Path

import pytest

import versionspace as vs
from tests.interface_samples import samples
from versionspace.cli.app import name_of
from versionspace.cli.commands import COMMANDS
from versionspace.text import as_flag

RECORD = Path(__file__).with_name("interface.json")


def names():
    """By the place where they stand: keywords, flags, details, columns and named rows."""
    found = {"python": sorted(vs.__all__)}
    for name in vs.__all__:
        thing = getattr(vs, name)
        if inspect.isfunction(thing) or hasattr(thing, "__dataclass_fields__"):
            found[f"python {name}"] = [*inspect.signature(thing).parameters]
    for make in COMMANDS:
        found[f"command {name_of(make)}"] = [as_flag(each.name) for each in make().options]
    for name, result in samples().items():
        found[f"result {name}"] = [*result.table, *(f"details.{key}" for key in result.details)]
        for column in {"name", "series"} & set(result.table):
            found[f"result {name} rows"] = [*result.table[column].unique()]
    return {place: " ".join(sorted(each)) for place, each in found.items()}


@pytest.mark.slow
def test_the_record_has_the_public_names():
    assert names() == json.loads(RECORD.read_text()), "run: python -m tests.test_interface"


@pytest.mark.parametrize("make", COMMANDS, ids=name_of)
def test_a_subcommand_has_an_example_and_help_for_each_option(make):
    assert f"versionspace {name_of(make)} " in make.__doc__
    assert all(each.option.help for each in make().options)


def test_a_function_shows_its_request_s_options_to_the_reader():
    assert [*inspect.signature(vs.curve).parameters][:2] == ["machine", "student"]
    assert "rsb : 0 to 8, or full, optional" in vs.curve.__doc__
    assert vs.curve.__name__ == "curve"


if __name__ == "__main__":
    RECORD.write_text(json.dumps(names(), indent=1) + "\n")
