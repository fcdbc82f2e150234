"""What a comparison found, in sentences: each bound beside its student, at the largest alpha.

Errors here are test errors, which are what the bounds are about. A statement is a sentence without
its capital and its full stop, so that it can follow the opening words.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from versionspace.bounds.series import own_vc_ratio
from versionspace.display.text import limit_text
from versionspace.model.problem import Problem
from versionspace.text import joined, spelt
from versionspace.theory import solve
from versionspace.theory.records import Request, Rsb
from versionspace.verbs.series import BoundSeries, Series, StudentSeries
from versionspace.verbs.summaries import SOLVED, Record, value_text


def conclusion(
    problem: Problem, series: Sequence[Series], rows: Sequence[Record], rsb: Rsb | None = None
) -> list[str]:
    """The sentences that `compare` opens with."""
    theory = [row for row in rows if row.get("dimension") is None]
    alpha = max(row["alpha"] for row in theory or rows)
    last = {row["series"]: row for row in theory if row["alpha"] == alpha}
    found = {name: row for name, row in last.items() if row["status"] in SOLVED}
    error = "error" if problem.channel.flip_rate == 0 else "test error"
    students = [each for each in series if isinstance(each, StudentSeries)]
    bounds = {each.name: each for each in series if isinstance(each, BoundSeries)}

    thermal = {each.name for each in students if each.student.temperature}
    cold = {name: row for name, row in found.items() if name not in thermal}
    gaps = [*_gap_statements(found, bounds)]
    errors = [*_consistent_statement(last, cold, error)]
    asked = [each for each in students if each.is_asked and not each.is_on_kept]
    others = asked if asked or gaps or errors else [s for s in students if not s.is_on_kept]
    told = {"worst-consistent", "gibbs"} & cold.keys() if errors and _can_fit(last) else set()
    own = [*_students_statement([s for s in others if s.name not in told], found, error)]
    narrower = [*_sparse_statement(found, bounds, error), *_kept_statement(found, students)]
    if own and errors:  # room for three
        gaps = gaps[:1]

    opening = []
    if 1 < problem.machine.units < math.inf and "worst-consistent" in found and not own:
        opening = _tree_sentences(Request(problem, rsb=rsb))
    elif statements := [*own, *(narrower or gaps), *errors]:
        first, *rest = statements
        opening = [f"At alpha = {spelt(alpha)}, {first}.", *map(_sentence, rest)]
    unsolved = [each for each in others if each.name not in found]
    sentences = [*_simulated_sentence(unsolved, rows, error), *opening]
    return sentences or [_bounds_sentence(series, found, alpha)]


def _sentence(statement: str) -> str:
    return f"{statement[0].upper()}{statement[1:]}."


def _tree_sentences(request: Request) -> list[str]:
    """What a tree's VC dimension decides, and what the number of its weights does."""
    values = {each.name: each.value for each in solve.landmarks(request)}
    growth = "grows with K" + (", but stays finite" if request.machine.name == "committee" else "")
    return [
        "By replica theory, the VC dimension decides when the worst consistent student starts to "
        f"learn: its error passes 1/2 at the capacity, alpha = {values['capacity']:.4g}.",
        "The number of weights decides how fast: the error falls as "
        f"{values['worst-consistent-limit']:.4g}/alpha for every K.",
        f"The worst gap, {values['worst-gap-limit']:.4g}/sqrt(alpha) at large alpha, {growth}.",
    ]


def _students_statement(
    students: Sequence[StudentSeries], found: Mapping[str, Record], error: str
) -> Iterator[str]:
    """Each student's error, and the worst gap if no bound stands beside it."""
    solved = [each for each in students if each.name in found]
    told = [
        f"{value_text(found[each.name], 'test_error')} for {each.name}"
        for each in solved
        if each.quantity == "error"
    ]
    clauses = [f"the {error} is {joined(told, 4)}"] if told else []
    worst = next((found[each.name] for each in solved if each.quantity == "gap"), None)
    if worst and "vc-bound" not in found:
        clauses.append(f"the worst student's gap is {_extreme(worst, 'value')}")
    if clauses:
        yield "; ".join(clauses)


def _simulated_sentence(
    students: Sequence[StudentSeries], rows: Sequence[Record], error: str
) -> Iterator[str]:
    """The errors of the students that have no theory, at the largest size and alpha."""
    names = {each.name for each in students if each.quantity == "error"}
    ran = [r for r in rows if r["series"] in names and r.get("dimension") and r["status"] == "ok"]
    if ran:
        size, alpha = max((row["dimension"], row["alpha"]) for row in ran)
        last = [row for row in ran if (row["dimension"], row["alpha"]) == (size, alpha)]
        told = joined([f"{_simulated_error(row)} for {row['series']}" for row in last], 4)
        yield f"In simulation at N = {size} and alpha = {spelt(alpha)}, the {error} is {told}."


def _simulated_error(row: Record) -> str:
    """A search finds real students, so the worst one errs at least as much."""
    is_searched = (row["series"], row["method"]) == ("worst-consistent", "search")
    return f"{'at least ' if is_searched else ''}{row['test_error']:.3g}"


def _bounds_sentence(series: Sequence[Series], found: Mapping[str, Record], alpha: float) -> str:
    """The value of each series, for when there is nothing to compare."""
    told = [f"{s.name} is {_rounded_up(found[s.name]['value'])}" for s in series if s.name in found]
    if not told:
        return f"Nothing asked for has a value at alpha = {spelt(alpha)}; the notes say why."
    return f"At alpha = {spelt(alpha)}, {joined(told)}."


def _gap_statements(
    found: Mapping[str, Record], bounds: Mapping[str, BoundSeries]
) -> Iterator[str]:
    """How far the VC bound is from the worst student, and then how far it is right."""
    if not {"vc-bound", "worst-gap"} <= found.keys():
        return
    bound, worst, series = found["vc-bound"]["value"], found["worst-gap"], bounds["vc-bound"]
    guarantee = f"VC theory bounds the gap between test and training error by {_upper(bound)}"
    if worst["value"] > bound:
        yield (
            f"{guarantee}. The {worst['method']} gap of {worst['value']:.3g} exceeds it, so the "
            "ansatz or the VC dimension is wrong"
        )
        return
    ratio = _times(bound, worst["value"]) if bound < 1 else ""
    yield f"{guarantee}; the worst student's is {_extreme(worst, 'value')}{ratio}"
    if series.vc_ratio == own_vc_ratio(series.problem.machine):
        yield (
            "as alpha grows the bound is tight up to a logarithm, but it says nothing below "
            f"alpha = {spelt(series.vacuous_until)}"
        )


def _can_fit(last: Mapping[str, Record]) -> bool:
    """Whether some student fits all the examples, as far as these rows know."""
    return all(last.get(n, {}).get("status") != "empty" for n in ("worst-consistent", "gibbs"))


def _consistent_statement(
    last: Mapping[str, Record], found: Mapping[str, Record], error: str
) -> Iterator[str]:
    """The guarantee for students with no training error, then the worst and the typical one."""
    if not _can_fit(last):
        best = found.get("bayes") or found.get("least-error")
        whose = "optimal prediction" if "bayes" in found else "student with the fewest mistakes"
        rest = f"; the {whose} has the {error} {_extreme(best, 'test_error')}" if best else ""
        yield f"no student fits all the examples{rest}"
        return
    chain = [
        (words, found[name])
        for name, words in (("worst-consistent", "the worst has"), ("gibbs", "a typical one has"))
        if name in found
    ]
    name = "vc-bound-consistent" if "worst-consistent" in found else "gibbs-bound"
    if not chain or name not in found:
        return
    what = f"the {error}" if "worst-consistent" in found else f"the mean {error}"
    told = " and ".join(f"{words} {_extreme(row, 'test_error')}" for words, row in chain)
    yield (
        f"for students with no training error, {what} is bounded by "
        f"{_upper(found[name]['value'])}; {told}"
    )


def _sparse_statement(
    found: Mapping[str, Record], bounds: Mapping[str, BoundSeries], error: str
) -> Iterator[str]:
    """The guarantee for each L1 rule."""
    told = [
        f"by {_upper(found[name]['value'])} for {each.kind.covers}"
        for name, each in bounds.items()
        if each.kind.as_sparse_as == "student" and name in found
    ]
    if told:
        yield f"VC theory for planes that sparse bounds the {error} {joined(told)}"


def _kept_statement(
    found: Mapping[str, Record], students: Sequence[StudentSeries]
) -> Iterator[str]:
    """The guarantee under a selection, where a student fits all the examples."""
    told = [
        f"{_extreme(found[each.name], 'value')} for {each.label}"
        for each in students
        if each.is_on_kept and each.name in found
    ]
    if told and "vc-bound-kept" in found:
        yield (
            "VC theory covers only examples like the kept ones. There it bounds the test error of "
            f"students with no training error by {_upper(found['vc-bound-kept']['value'])}; it is "
            f"{joined(told, 4)}"
        )


def _extreme(row: Record, column: str) -> str:
    """A row's value. An unstable ansatz overstates an extreme, and so gives "at most"."""
    is_rough = row["stable"] is False and not row["uncertainty"] < 1e-3 * row[column]
    is_worst = row["series"] in ("worst-gap", "worst-consistent")
    if is_rough and is_worst:
        return f"at most {_rounded_up(row[column])}"
    return value_text(row, column)


def _rounded_up(bound: float) -> str:
    return limit_text(bound, "upper", 3)


def _upper(bound: float) -> str:
    return _rounded_up(bound) + (", which says nothing" if bound >= 1 else "")


def _times(larger: float, smaller: float) -> str:
    ratio = larger / smaller if smaller > 0 else 0.0
    return f", {ratio:.{1 if ratio < 10 else 0}f} times less" if ratio >= 1.05 else ""
