"""The subcommands that take a table: `audit` and `measure`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from versionspace.cli import output, reading
from versionspace.cli.options import Command, Given, flags, take

if TYPE_CHECKING:
    from versionspace.verbs.table_request import TableRequest

_SHOWN = (*output.OUTPUT, *output.PLOT, *output.REPORT)


def audit() -> Command:
    """Do my table's features predict its label, and can that be trusted?

    \b
    Example:
      versionspace audit patients.csv --label diagnosis --report audit.html
    """
    from versionspace.verbs.audit import AuditRequest

    return _command(AuditRequest)


def measure() -> Command:
    """What is my model's dimension, and how loose is the VC bound for it?

    \b
    Example:
      versionspace measure patients.csv --label diagnosis --model mlp --plot measure.png
    """
    from versionspace.verbs.measure import MeasureRequest

    return _command(MeasureRequest)


def _command(kind: type[TableRequest]) -> Command:
    def run(given: Given) -> None:
        shown, inputs = take(given, _SHOWN), reading.inputs(given)
        output.run(
            lambda: kind(reading.read(given), **given).run(),
            shown,
            inputs=inputs,
            expected=output.Expected(kind.verb),
        )

    read = {each.name: each for each in reading.READING}
    own = [each for each in flags(kind) if each.name not in read]
    classes = [read.pop(name) for name in ("label", "labels", "label_from")]
    return Command(run, (reading.FILE, *classes, *own, *read.values(), *_SHOWN), "file")
