"""Write the pages that come from the code: `python docs/generate.py`. A test keeps them current."""

import inspect
from collections import defaultdict
from pathlib import Path

from versionspace.cli.app import name_of
from versionspace.cli.commands import COMMANDS
from versionspace.cli.messages import as_flags, learn_flags
from versionspace.cli.options import help_text, metavar
from versionspace.model.machines import MACHINES
from versionspace.model.routes import EVERY_FAMILY, routes_for
from versionspace.model.students import KINDS
from versionspace.simulation.routes import ROUTES
from versionspace.text import as_flag
from versionspace.theory.routes import CURVES
from versionspace.verbs.problem_request import subjects

_MADE = "<!-- Written by docs/generate.py. -->"
_GENERATED = "<!-- generated: docs/generate.py -->\n"
_TABLE = ("| Option | Default | Meaning |", "|---|---|---|")
_DOCS = Path(__file__).parent
_CHANNELS = ("clean", "flips", "any")


def commands_page():
    lines = [
        _MADE,
        "# Commands\n",
        "Each subcommand but `show` is the [function](api.md) of the same name. Data goes to",
        "standard output, and messages and progress to standard error. The exit status is 0; 1 if",
        "some row failed, after all rows are written; 2 for bad input; 130 after Ctrl-C.\n",
        "`versionspace --install-completion` sets up completion for your shell.",
    ]
    commands = {make: make() for make in COMMANDS}
    learn_flags([option.name for each in commands.values() for option in each.options])
    rows = {make: _option_rows(command) for make, command in commands.items()}
    # An option stands once, under the names of all the subcommands that have it.
    users = defaultdict(list)
    for make, own in rows.items():
        for row in own:
            users[row].append(name_of(make))
    groups = defaultdict(list)
    for row, names in users.items():
        groups[tuple(names)].append(row)
    for make in commands:
        text, _, example = inspect.cleandoc(make.__doc__).partition("\b")
        lines += [f"\n## {name_of(make)}\n", text.strip()]
        lines += ["\n```text", inspect.cleandoc(example.split(":\n", 1)[1].join("\n\n")), "```"]
        if own := groups.pop((name_of(make),), None):
            lines += ["", *_TABLE, *own]
    lines.append("\n## Options that several share")
    for names, own in sorted(groups.items(), key=lambda pair: -len(pair[0])):
        lines += [f"\nFor {', '.join(f'`{name}`' for name in names)}:\n", *_TABLE, *own]
    return "\n".join(lines) + "\n"


def _option_rows(command):
    rows = []
    for each in command.options:
        flag = None if each.name == command.argument else as_flag(each.name)
        usage = " ".join(filter(None, [flag, metavar(each.option)]))
        has_default = (
            not each.is_required and each.default is not None and each.default is not False
        )
        default = f"`{each.default}`" if has_default else ""
        text = as_flags(help_text(each))
        if each.name == "student":  # the help lists them all, as that page does
            text = text.partition(" Spherical:")[0] + " See [the students](model.md)."
        rows.append(f"| `{usage}` | {default} | {text} |")
    return rows


def model_page():
    head, marker, rest = (_DOCS / "model.md").read_text(encoding="utf-8").partition(_GENERATED)
    lines = []
    for machine in MACHINES:
        lines += [f"| `{machine}` | Theory | Simulation |", "|---|---|---|"]
        alike = defaultdict(list)
        for name in subjects((*CURVES, *ROUTES), machine):
            supports = (
                [r.supports for r in routes_for(t, machine, name)] for t in (CURVES, ROUTES)
            )
            cells = tuple(_reach(each, KINDS[name], MACHINES[machine]) for each in supports)
            alike[cells].append(f"`{name}`" if KINDS[name].is_named else KINDS[name].meaning)
        lines += [f"| {', '.join(names)} | {' | '.join(cells)} |" for cells, names in alike.items()]
        lines.append("")
    return head + marker + "\n".join(lines) + rest[rest.index("<!-- end -->") :]


def _reach(supports, kind, machine):
    """The most that any of these routes supports, in each respect."""
    if not supports:
        return "No"
    channels = max(_CHANNELS.index(each.channels) for each in supports)
    words = [("Clean labels", "Flips", "Any channel")[channels]]
    own = [family for family in EVERY_FAMILY if any(family in each.patterns for each in supports)]
    if len(own) == len(EVERY_FAMILY):
        words.append("any patterns")
    elif own != ["isotropic", "binary"]:
        words.append(", ".join(own))
    if "temperature" in kind.keys and any(each.temperature == "any" for each in supports):
        words.append("any temperature")
    teachers = [t for t in machine.teachers if any(t in each.teachers for each in supports)]
    if len(teachers) > 1:
        words.append(f"{', '.join(teachers[1:])} teacher too")
    if any(each.selections != "none" for each in supports):
        words.append("selections")
    return "; ".join(words)


PAGES = {"commands.md": commands_page, "model.md": model_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (_DOCS / name).write_text(page(), encoding="utf-8")
