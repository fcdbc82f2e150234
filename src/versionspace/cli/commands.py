"""The subcommands. A function's docstring is its help, and it loads its verb only when called."""

import versionspace as vs
from versionspace.cli import output
from versionspace.cli.options import Command, Given, flag
from versionspace.cli.requests import bound_command, machine_command, plain_command, table_command
from versionspace.options import FILE, Option, Switch, Text


def compare() -> Command:
    """How far is the bound from the worst and the typical student?

    \b
    Example:
      versionspace compare --alpha 1,10,100 --student logistic --plot compare.png
    """
    from versionspace.verbs.compare import CompareRequest

    return machine_command(CompareRequest)


def curve() -> Command:
    """How does a student do as alpha grows?

    \b
    Example:
      versionspace curve --machine parity --hidden 3 --alpha 1:8:15
    """
    from versionspace.verbs.curve import CurveRequest

    return machine_command(CurveRequest)


def profile() -> Command:
    """What do the students at each overlap look like?

    \b
    Example:
      versionspace profile --alpha 5 --overlap -1:1:11 --plot profile.png --y gap
    """
    from versionspace.verbs.profile import ProfileRequest

    return machine_command(ProfileRequest)


def landmarks() -> Command:
    """Where are the transitions, the capacity and the asymptotes?

    \b
    Example:
      versionspace landmarks --machine ising
    """
    from versionspace.verbs.landmarks import LandmarksRequest

    return machine_command(LandmarksRequest)


def simulate() -> Command:
    """What happens at finite size?

    \b
    Example:
      versionspace simulate --student gibbs,max-margin --alpha 1,2,4 --dimension 50
    """
    from versionspace.verbs.simulate import SimulateRequest

    return machine_command(SimulateRequest)


def bound() -> Command:
    """What error do k mistakes on m examples certify?

    Give exactly one of the options marked "Class".

    \b
    Examples:
      versionspace bound --examples 100 --mistakes 10 --test-set
      versionspace bound --examples 100:1e6:40:log --vc-dim 10 --plot bounds.png
    """
    from versionspace.verbs.bound import BoundRequest

    return bound_command(BoundRequest)


def sample_size() -> Command:
    """How many examples certify this error?

    Give exactly one of the options marked "Class".

    \b
    Examples:
      versionspace sample-size --target-error 0.2 --true-error 0.15 --test-set
      versionspace sample-size --target-error 0.05 --vc-dim 10 --growth power
    """
    from versionspace.verbs.sample_size import SampleSizeRequest

    return bound_command(SampleSizeRequest)


def audit() -> Command:
    """Do my table's features predict its label, and can that be trusted?

    \b
    Example:
      versionspace audit patients.csv --label diagnosis --report audit.html
    """
    from versionspace.verbs.audit import AuditRequest

    return table_command(AuditRequest)


def measure() -> Command:
    """What is my model's dimension, and how loose is the VC bound for it?

    \b
    Example:
      versionspace measure patients.csv --label diagnosis --model mlp --plot measure.png
    """
    from versionspace.verbs.measure import MeasureRequest

    return table_command(MeasureRequest)


def reproduce() -> Command:
    """Do the papers' figures and numbers hold?

    \b
    Example:
      versionspace reproduce --folder papers
    """
    from versionspace.papers.reproduce import ReproduceRequest

    return plain_command(ReproduceRequest)


def show() -> Command:
    """Print or plot a saved result, or the trials in a store so far.

    \b
    Example:
      versionspace compare --output saved.json
      versionspace show saved.json --plot compare.pdf
    """
    file = flag("file", Option("A JSON result, or a store.", FILE))
    shown = (*output.OUTPUT, *output.CURVE_PLOT, *output.REPORT)
    return Command(_show, [file], shown, "file")


def _show(given: Given, shown: Given) -> None:
    from versionspace.display.kinds import explaining_missing_parts

    file = given["file"]
    with explaining_missing_parts(str(file)):
        output.run(lambda: vs.load(file), shown, inputs=[file])


def explore() -> Command:
    """Try all of it in a browser: curves, bounds, your table and your model.

    \b
    Example:
      versionspace explore --no-browser --port 8000
    """
    options = (
        flag("port", Option("The port on this machine. By default a free one.", Text("NUMBER"))),
        flag(
            "browser", Option("Whether to open the page, besides printing its address.", Switch())
        ),
    )
    return Command(lambda given, _: vs.explore(**given), options)


COMMANDS = (
    *(compare, curve, profile, landmarks, simulate),
    *(bound, sample_size, audit, measure, reproduce, show, explore),
)
