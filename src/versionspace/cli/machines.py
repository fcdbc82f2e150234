"""The five subcommands that take a machine. Each loads its verb only when it is called."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from versionspace.checks import quoted, unused
from versionspace.cli import output
from versionspace.cli.messages import tell
from versionspace.cli.options import Command, Given, flag, flags, take
from versionspace.errors import InputError
from versionspace.options import Option, Text, options_of

if TYPE_CHECKING:
    from versionspace.result import Result
    from versionspace.verbs.problem_request import ProblemRequest

_SHOWN = (*output.OUTPUT, *output.PLOT, *output.CURVES)
_SWEEP = Option(
    "Repeat over a number of the problem or the student, as in penalty=1e-3:10:30:log. "
    "Or over selection=hard:0.2,easy:0.2. May be given twice.",
    Text("NAME=LIST", is_repeated=True),
)


def compare() -> Command:
    """How far is the bound from the worst and the typical student?

    \b
    Example:
      versionspace compare --alpha 1,10,100 --student logistic --plot compare.png
    """
    from versionspace.verbs.compare import CompareRequest

    return _command(CompareRequest)


def curve() -> Command:
    """How does a student do as alpha grows?

    \b
    Example:
      versionspace curve --machine parity --hidden 3 --alpha 1:8:15
    """
    from versionspace.verbs.curve import CurveRequest

    return _command(CurveRequest)


def profile() -> Command:
    """What do the students at each overlap look like?

    \b
    Example:
      versionspace profile --alpha 5 --overlap -1:1:11 --plot profile.png --y gap
    """
    from versionspace.verbs.profile import ProfileRequest

    return _command(ProfileRequest)


def landmarks() -> Command:
    """Where are the transitions, the capacity and the asymptotes?

    \b
    Example:
      versionspace landmarks --machine ising
    """
    from versionspace.verbs.landmarks import LandmarksRequest

    return _command(LandmarksRequest)


def simulate() -> Command:
    """What happens at finite size?

    \b
    Example:
      versionspace simulate --student gibbs,max-margin --alpha 1,2,4 --dimension 50
    """
    from versionspace.verbs.simulate import SimulateRequest

    return _command(SimulateRequest)


def _command(kind: type[ProblemRequest]) -> Command:
    from versionspace.verbs.problem_request import TrialOptions

    workers = [] if "workers" in options_of(kind) else [options_of(TrialOptions)["workers"]]
    leading = ("machine", "student", "alpha", *kind.__annotations__)  # what most calls give
    own = sorted(flags(kind), key=lambda each: (*leading, each.name).index(each.name))
    return Command(partial(_run, kind), (*own, flag("sweep", _SWEEP), *workers, *_SHOWN))


def _run(kind: type[ProblemRequest], given: Given) -> None:
    shown, store = take(given, _SHOWN), given.get("store")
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
