"""What `curve` adds when it is asked for numbers of examples on a power-law covariance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from versionspace.checks import real, unused
from versionspace.model.patterns import MOST_EIGENVALUES, GaussianPatterns
from versionspace.model.problem import Problem
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.options import NumberList
from versionspace.result_data import Columns
from versionspace.text import joined
from versionspace.theory.records import ALPHA_RANGE
from versionspace.theory.scaling import exponent_between
from versionspace.verbs.replica import SOLVED, Record

EXAMPLES = NumberList(Number("the examples", 1, 1e10, usual=(10, 1000), is_logarithmic=True))
COLUMNS: Columns = {"examples": float, "scaling_exponent": float}

_FEW = 0.1  # examples per level, up to which the spectrum's end hardly matters
_STEADY = 0.25  # the range of the local exponent, as a share of it, that passes for a power law


def with_levels(problem: Problem) -> Problem:
    """The problem with the longest spectrum, unless the user has chosen its levels."""
    patterns = problem.patterns
    if not (isinstance(patterns, GaussianPatterns) and patterns.levels):
        raise unused("examples", "the `patterns` gaussian:covariance=power-law")
    if patterns.has_chosen_levels:
        return problem
    return replace(problem, patterns=patterns.having("levels", MOST_EIGENVALUES))


def alphas_of(problem: Problem, examples: Sequence[float]) -> list[float]:
    """The alpha of each number of examples. There is one weight for each level."""
    low, high = (end * _levels(problem) for end in ALPHA_RANGE)
    unit = problem.weights_per_unit / _levels(problem)
    return [real("examples", each, low, high) * unit for each in examples]


def sentences(rows: Sequence[Record], error: str) -> Iterator[str]:
    """The exponent of each student that has an error at both ends of the range."""
    ends = min(row["examples"] for row in rows), max(row["examples"] for row in rows)
    solved = {(row["student"], row["examples"]): row for row in rows if row["status"] in SOLVED}
    told, drifting = [], []
    for name in dict.fromkeys(row["student"] for row in rows):
        if (first := solved.get((name, ends[0]))) and (last := solved.get((name, ends[1]))):
            exponent = first["scaling_exponent"]
            if ends[0] < ends[1]:
                exponent = exponent_between((ends[0], first["error"]), (ends[1], last["error"]))
            told.append(f"p^{-exponent:.2f} for {name}")
            local = [row["scaling_exponent"] for key, row in solved.items() if key[0] == name]
            local.append(exponent)  # the mean, which a peak between two rows can take elsewhere
            if max(local) - min(local) > _STEADY * abs(exponent):
                drifting.append(f"from {min(local):.2f} to {max(local):.2f} for {name}")
    span = f"From p = {ends[0]:,.0f} to" if ends[0] < ends[1] else "At p ="
    if told:
        yield f"{span} {ends[1]:,.0f} examples, the {error} goes as {joined(told, 4)}."
    if drifting:
        yield f"That is a mean, and no power law: the local exponent ranges {joined(drifting, 4)}."


def notes(problem: Problem, examples: Sequence[float]) -> Iterator[Note]:
    yield Note(
        "scaling_exponent is -d ln error/d ln p. There is one weight for each level, so a few "
        "directions carry the signal, and the theory of many is only approximate for the errors."
    )
    if max(examples) > _FEW * _levels(problem):
        yield Note(
            f"Past {_FEW * _levels(problem):,.0f} examples the spectrum runs out, and the exponent "
            "is no longer that of an endless power law.",
            topic="end of the spectrum",
        )


def _levels(problem: Problem) -> int:
    assert isinstance(problem.patterns, GaussianPatterns)
    return problem.patterns.levels or 1
