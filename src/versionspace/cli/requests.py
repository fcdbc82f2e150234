"""How a verb's request becomes a subcommand: the order of its flags, and what a run does."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import versionspace as vs
from versionspace.checks import quoted, unused
from versionspace.cli import output
from versionspace.cli.messages import tell
from versionspace.cli.options import Command, Given, flag, flags
from versionspace.errors import InputError
from versionspace.options import Option, Text, options_of

if TYPE_CHECKING:
    from versionspace.papers.reproduce import ReproduceRequest
    from versionspace.result import Result
    from versionspace.verbs.bound_options import ClassRequest
    from versionspace.verbs.problem_request import ProblemRequest
    from versionspace.verbs.table_request import TableRequest

_SWEEP = Option(
    "Repeat over a number of the problem or the student, as in penalty=1e-3:10:30:log. "
    "Or over selection=hard:0.2,easy:0.2. May be given twice.",
    Text("NAME=LIST", is_repeated=True),
)
_TABLE = Option(
    "Text in columns, a workbook, or a file of GEO, LIBSVM, Weka, Orange, Stata, SPSS, SAS or "
    "Parquet; it may be compressed. - is standard input.",
    Text("FILE"),
)


def plain_command(kind: type[ReproduceRequest]) -> Command:
    """The subcommand of a verb that has no plot."""

    def run(given: Given, shown: Given) -> None:
        output.run(kind(**given).run, shown)

    return Command(run, flags(kind), output.OUTPUT)


def bound_command(kind: type[ClassRequest]) -> Command:
    """That of a finite-sample bound. Its own flags come before those of the class of rules."""
    from versionspace.verbs.bound_options import ClassRequest

    def run(given: Given, shown: Given) -> None:
        output.run(kind(**given).run, shown, expected=output.Expected(kind.verb))

    own = sorted(flags(kind), key=lambda each: each in flags(ClassRequest))
    return Command(run, own, (*output.OUTPUT, *output.PLOT))


def table_command(kind: type[TableRequest]) -> Command:
    """That of a verb that takes a table, with the options that say how its file is read."""
    from versionspace.tables.options import ReadingOptions
    from versionspace.verbs.table_request import split_options

    reading = {each.name: each for each in flags(ReadingOptions)}
    own = [each for each in flags(kind) if each.name not in reading]
    classes = [reading.pop(name) for name in ("label", "labels", "label_from")]

    def run(given: Given, shown: Given) -> None:
        names = [str(given[option]) for option in ("file", "labels") if option in given]
        inputs = [Path("/dev/stdin" if name == "-" else name) for name in names]
        file, (for_reader, for_verb) = given.pop("file"), split_options(given)
        output.run(
            lambda: kind(vs.read_table(file, **for_reader), **for_verb).run(),
            shown,
            inputs=inputs,
            expected=output.Expected(kind.verb),
        )

    options = (flag("file", _TABLE), *classes, *own, *reading.values())
    return Command(run, options, (*output.OUTPUT, *output.PLOT, *output.REPORT), "file")


def machine_command(kind: type[ProblemRequest]) -> Command:
    """That of a verb that takes a machine, and so can be swept."""
    from versionspace.verbs.problem_request import TrialOptions

    workers = [] if "workers" in options_of(kind) else [options_of(TrialOptions)["workers"]]
    leading = ("machine", "student", "alpha", *kind.__annotations__)  # what most calls give
    own = sorted(flags(kind), key=lambda each: (*leading, each.name).index(each.name))
    options = (*own, flag("sweep", _SWEEP), *workers)
    return Command(partial(_run_on_machine, kind), options, (*output.OUTPUT, *output.CURVE_PLOT))


def _run_on_machine(kind: type[ProblemRequest], given: Given, shown: Given) -> None:
    store = given.get("store")
    if over := _parse_sweeps(given.pop("sweep", [])):
        from versionspace.verbs.sweep import sweep_request

        sweep = sweep_request(kind, given, over)
        request, run, columns, lists = sweep.base, sweep.run, sweep.columns, sweep.over
    else:
        if "workers" in given.keys() - options_of(kind).keys():
            raise unused("workers", "a simulation, or a `sweep`")
        request = kind(**given)
        run, columns, lists = request.run, request.columns, {}

    def compute() -> Result:
        try:
            return run()
        except KeyboardInterrupt:
            if store:
                tell(f"The finished trials are in {store}; the same command resumes.")
            elif "dimension" in request.parameters:
                tell("With `store`, a run that is interrupted keeps its finished trials.")
            raise

    expected = output.Expected(kind.verb, lists, columns, request.series_names)
    output.run(compute, shown, inputs=[store], expected=expected)


def _parse_sweeps(items: list[str]) -> dict[str, str]:
    over: dict[str, str] = {}
    for item in items:
        name, equals, numbers = item.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in over:
            raise InputError(
                f"`sweep` is {quoted(item)}. Write each name once, with its values, as in "
                "penalty=1e-3:10:30:log."
            )
        over[name] = numbers
    return over
