"""What the theory's verbs share: their options, and a solver's points as rows, notes and words."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any

from versionspace.checks import real, unused
from versionspace.display.text import limit_text
from versionspace.model.problem import Problem
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.number_lists import Numbers
from versionspace.options import NumberList, Option
from versionspace.result_data import Columns, Rows
from versionspace.text import joined, plus_minus
from versionspace.theory.records import (
    ALPHA_RANGE,
    MOST_RSB_STEPS,
    Point,
    Request,
    Rsb,
    TheoryRoute,
)
from versionspace.theory.routes import further_columns

Record = Mapping[str, Any]

SOLVED = ("ok", "approximate", "unmixed")  # the statuses of a row with a number
NO_VALUE = "Nothing asked for has a value here; the statuses and notes say why."

ALPHAS = NumberList(Number("alpha", 0, 1e10, usual=(0.1, 100), is_logarithmic=True))
ALPHA_HELP = "Examples per weight: 0, or from 1e-3 to 1e6."

Alpha = Annotated[Numbers | None, Option(ALPHA_HELP, ALPHAS, default="0.1:100:40:log")]
RsbOption = Annotated[
    Rsb | None,
    Option(
        "Steps of replica symmetry breaking. By default the most that the theory has.",
        Number("the steps", 0, MOST_RSB_STEPS, is_whole=True, words=("full",)),
    ),
]


_RIGOUR = {
    "replica": "Replica results, not theorems",
    "proved": "Replica results, since proved",
    "exact": "Exact, with no replicas",
    "approximation": "An approximation that is known to be off",
}
_UNSTABLE = Note(
    "The ansatz that `rsb` asks for is unstable in some rows, so it overstates how well a student "
    "can fit the examples. Without `rsb` you get the best there is."
)


def checked_alphas(problem: Problem, alphas: Iterable[float]) -> list[float]:
    """The alphas, each 0 or in the solvers' range once it is counted per weight."""
    low, high = (end * problem.weights_per_unit for end in ALPHA_RANGE)
    return [alpha and real("alpha", alpha, low, high) for alpha in alphas]


def check_used(option: str, asked: Iterable[TheoryRoute], table: Sequence[TheoryRoute]) -> None:
    """Refuse an option that none of the routes for what was ``asked`` reads. Name those that do."""
    if any(option in route.options for route in asked):
        return
    users = defaultdict(list)
    for route in table:
        if option in route.options:
            users[route.machine].append(route.subject)
    places = [f"{joined([*dict.fromkeys(s)])} of the {name} machine" for name, s in users.items()]
    raise unused(option, "; ".join(places))


def table_columns(leading: Columns, table: Sequence[TheoryRoute], machine: str) -> Columns:
    """The ``leading`` columns, the machine's own, the status, and then the order parameters."""
    own, order = (dict.fromkeys(names, float) for names in further_columns(table, machine))
    return {**leading, **own, "method": str, "stable": bool, "status": str, **order}


def point_row(point: Point, columns: Container[str]) -> dict[str, Any]:
    """The point's values for those columns that it has."""
    fields = {name: getattr(point, name) for name in Point.__slots__ if name in columns}
    return fields | dict(point.order)


def value_text(row: Record, column: str) -> str:
    """A row's value for a sentence, with its standard error or whatever doubt the table marks.

    An unstable ansatz overstates an extreme, and so gives "at most" for the worst students.
    """
    value, name = row[column], row.get("series") or row.get("student")
    is_rough = row.get("stable") is False and not row["uncertainty"] < 1e-3 * value
    if is_rough and name in ("worst", "worst-gap", "worst-consistent"):
        return f"at most {limit_text(value, 'upper', 3)}"
    text = plus_minus(value, row.get(f"{column}_se") or 0.0)
    if row["status"] == "unmixed":
        return f"{text} (unmixed, so perhaps biased)"
    return f"about {text}" if is_rough or row["status"] == "approximate" else text


def order_parameter_function(
    points: Iterable[tuple[Mapping[str, Any], Point]], keys: Columns
) -> Rows:
    """The steps of each broken solution: y = beta m / alpha holds from this q up to the next."""
    rows = [
        {**key, "step": step, "q": q, "y": y}
        for key, point in points
        if point.q_and_y
        for step, (q, y) in enumerate(zip(*point.q_and_y, strict=True), start=1)
    ]
    return Rows({**keys, "step": int, "q": float, "y": float}, rows)


def method_rows(routes: Mapping[str, TheoryRoute | str]) -> list[dict[str, str]]:
    """The rows of the detail "methods", for each name that has a route."""
    return [
        {"name": name, "rigour": route.rigour, "references": ",".join(route.references)}
        for name, route in routes.items()
        if not isinstance(route, str)
    ]


def rigour_notes(methods: Sequence[Mapping[Any, str]]) -> list[Note]:
    """One note that says which of the ``methods`` are theorems."""
    named = {
        words: [row["name"] for row in methods if row["rigour"] == rigour]
        for rigour, words in _RIGOUR.items()
    }
    sentences = [f"{words}: {joined(names)}." for words, names in named.items() if names]
    text = " ".join(["Theory is for infinite N.", *sentences])
    return [Note(text, topic="rigour")] if methods else []


def point_notes(
    request: Request, route: TheoryRoute | str, points: Iterable[Point]
) -> Iterator[Note]:
    """Each point's own notes, and one on an ansatz that is known not to hold."""
    takes_rsb = not isinstance(route, str) and "rsb" in route.options
    for point in points:
        topic = f"where {request.student.kind.name} ends" if point.status == "empty" else None
        yield from (Note(line, topic=topic) for line in (point.note or "").splitlines())
        yield from point.notes
        if point.stable is False and point.status == "ok" and takes_rsb:
            yield _UNSTABLE
            if request.rsb == 0 and request.student.kind.quantity == "gap":
                yield Note("At large alpha the RS gap even breaks the VC bound.")
