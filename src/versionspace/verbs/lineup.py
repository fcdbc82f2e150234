"""Which series a comparison has, in what order, and what to know of its bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from versionspace.bounds.series import BOUNDS, own_vc_ratio
from versionspace.errors import InputError
from versionspace.model.problem import Problem
from versionspace.notes import Note
from versionspace.theory.records import Request
from versionspace.verbs.series import BoundSeries, Series, StudentSeries


def usual_names(problem: Problem, asked_bounds: Sequence[str]) -> tuple[str, ...]:
    """The series shown unasked. Beside a bound for sparse planes, no dense student is."""
    if any(BOUNDS[name].as_sparse_as == "teacher" for name in asked_bounds):
        return ("vc-bound", "vc-bound-consistent")
    usual = problem.machine.usual_series
    return (*usual, "vc-bound-kept") if problem.keeps_a_share else usual


def line_up(
    question: Request,
    usual: Sequence[str],
    asked_bounds: Sequence[str],
    students: Sequence[StudentSeries],
    vc_ratio: float | None,
) -> list[Series]:
    """The ``usual`` series in their order, then the bounds and the students asked for."""
    machine = question.machine

    def bound(name: str) -> BoundSeries:
        kind = BOUNDS[name].for_machine(machine, vc_ratio)
        covered = [each for each in students if each.student.kind.name == kind.covers]
        refusals = (kind.refusal(question.problem, each.student) for each in covered)
        refusal = next(filter(None, refusals), None) if covered else kind.refusal(question.problem)
        if kind.as_sparse_as == "teacher" and students and not refusal:
            refusal = (
                f"{name} holds only for planes as sparse as the teacher, so ask for it with no "
                "`student`. An L1 rule has the bound for its own sparsity."
            )
        ratio, labels = vc_ratio or own_vc_ratio(machine), [each.label for each in covered]
        return BoundSeries(kind, question, ratio, name in asked_bounds, refusal, labels)

    series: list[Series] = []
    for name in dict.fromkeys((*usual, *asked_bounds)):
        if name in BOUNDS:
            series.append(bound(name))
        else:
            series += [each for each in students if each.student.kind.name == name]
    for student in (each for each in students if each not in series):
        own = f"{student.student.kind.name}-bound"
        if usual and own in BOUNDS and all(own != each.name for each in series):
            series.append(bound(own))
        series.append(student)
    if any(each.kind.is_on_kept for each in _holding(series)):
        series += [replace(each, is_on_kept=True) for each in students if each.fits_all]

    names = [each.name for each in series]
    if not names:
        raise InputError("With `only`, nothing is left to compare. Name a `student` or a `series`.")
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two series are called {clash}. Give your rule another name.")
    return series


def bound_notes(problem: Problem, series: Sequence[Series]) -> Iterator[Note]:
    """What the bounds among these series are not about."""
    bounds = _holding(series)
    if not bounds:
        return
    is_sparse = problem.teacher.family == "sparse" and not problem.keeps_a_share
    if is_sparse and not any(each.kind.as_sparse_as for each in bounds):
        yield Note(
            "These bounds are for dense planes. An L1 `student` brings the bound for its own "
            "sparsity, and the `series` vc-bound-sparse is that for the teacher's."
        )
    if (ratio := bounds[0].vc_ratio) < (own := own_vc_ratio(problem.machine)):
        yield Note(
            f"This machine's VC dimension per weight is known only to be at most {own:.6g}. "
            f"The bounds for `vc_ratio` {ratio:g} are not guaranteed for it.",
            "warning",
            topic="vc_ratio",
        )
    if problem.channel.flip_rate != 0:
        yield Note(
            "The bounds and the gap are about test_error, against labels like those of the "
            "examples. In the table a student's value is its error against the clean label.",
            "detail",
        )


def _holding(series: Sequence[Series]) -> list[BoundSeries]:
    return [each for each in series if isinstance(each, BoundSeries) and not each.refusal]
