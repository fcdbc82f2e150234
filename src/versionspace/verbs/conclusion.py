"""What a comparison found, in sentences: each bound beside its student, at the largest alpha.

Errors here are test errors, which are what the bounds are about. A statement is a sentence without
its capital and its full stop, so that it can follow the opening words.
"""

import math
from collections.abc import Iterator, Sequence

from versionspace.bounds.series import own_vc_ratio
from versionspace.display.text import limit_text
from versionspace.model.students import Named
from versionspace.text import joined, spelt
from versionspace.theory import solve
from versionspace.theory.records import Request
from versionspace.verbs.replica import SOLVED, Record, value_text
from versionspace.verbs.series import BoundSeries, Series, StudentSeries

# The students with no training error, as a statement introduces their errors.
_CONSISTENT = {"worst-consistent": "the worst has", "gibbs": "a typical one has"}


class Conclusion:
    """What the ``rows`` of these ``series`` say."""

    def __init__(self, question: Request, series: Sequence[Series], rows: Sequence[Record]) -> None:
        self.question, self.series, self.rows = question, series, rows
        self.students = [each for each in series if isinstance(each, StudentSeries)]
        self.bounds = {each.name: each for each in series if isinstance(each, BoundSeries)}
        self.error = "error" if question.problem.channel.flip_rate == 0 else "test error"

        theory = [row for row in rows if row.get("dimension") is None]
        self.alpha = max(row["alpha"] for row in theory or rows)
        last = {row["series"]: row for row in theory if row["alpha"] == self.alpha}
        # By series, the theory's solved rows at that alpha, and those of them at temperature 0.
        self.found = {name: row for name, row in last.items() if row["status"] in SOLVED}
        thermal = {each.name for each in self.students if each.student.temperature}
        self.cold = {name: row for name, row in self.found.items() if name not in thermal}
        fitting = [s.name for s in self.students if s.student.kind.name in _CONSISTENT]
        self.can_fit = all(last[name]["status"] != "empty" for name in fitting if name in last)

    def sentences(self) -> list[str]:
        """The sentences that `compare` opens with."""
        gaps, errors = [*self._gap_statements()], [*self._consistent_statement()]
        students = [each for each in self.students if not each.is_on_kept]
        asked = [each for each in students if each.is_asked]
        named = asked if asked or gaps or errors else students
        told = _CONSISTENT.keys() & self.cold if errors and self.can_fit else set()
        own = [*self._students_statement([each for each in named if each.name not in told])]
        narrower = [*self._sparse_statement(), *self._kept_statement()]
        if own and errors:  # room for three
            gaps = gaps[:1]

        sentences = [*self._simulated_sentence([s for s in named if s.name not in self.found])]
        is_tree = 1 < self.question.machine.units < math.inf
        if is_tree and "worst-consistent" in self.found and not own:
            sentences += self._tree_sentences()
        elif statements := [*own, *(narrower or gaps), *errors]:
            sentences.append(f"At alpha = {spelt(self.alpha)}, {statements[0]}.")
            sentences += [f"{each[0].upper()}{each[1:]}." for each in statements[1:]]
        return sentences or [self._bounds_sentence()]

    def _gap_statements(self) -> Iterator[str]:
        """How far the VC bound is from the worst student, and then how far it is right."""
        if not {"vc-bound", "worst-gap"} <= self.found.keys():
            return
        bound, worst = self.found["vc-bound"]["value"], self.found["worst-gap"]
        guarantee = f"VC theory bounds the gap between test and training error by {_upper(bound)}"
        if worst["value"] > bound:
            yield (
                f"{guarantee}. The {worst['method']} gap of {worst['value']:.3g} exceeds it, so "
                "the ansatz or the VC dimension is wrong"
            )
            return
        ratio = _times(bound, worst["value"]) if bound < 1 else ""
        yield f"{guarantee}; the worst student's is {value_text(worst, 'value')}{ratio}"
        series = self.bounds["vc-bound"]
        if series.vc_ratio == own_vc_ratio(self.question.machine) < math.inf:
            yield (
                "as alpha grows the bound is tight up to a logarithm, but it says nothing below "
                f"alpha = {spelt(series.vacuous_until)}"
            )

    def _consistent_statement(self) -> Iterator[str]:
        """The guarantee for students with no training error, then the worst and the typical one."""
        found, error = self.cold, self.error
        if not self.can_fit:
            best = found.get("bayes") or found.get("least-error")
            whose = "optimal prediction" if "bayes" in found else "student with the fewest mistakes"
            rest = f"; the {whose} has the {error} {value_text(best, 'test_error')}" if best else ""
            yield f"no {self._unfit_students()} fits all the examples{rest}"
            return
        told = [
            f"{words} {value_text(found[name], 'test_error')}"
            for name, words in _CONSISTENT.items()
            if name in found
        ]
        bound, what = "gibbs-bound", f"the mean {error}"
        if "worst-consistent" in found:
            bound, what = "vc-bound-consistent", f"the {error}"
        if told and bound in found:
            yield (
                f"for students with no training error, {what} is bounded by "
                f"{_upper(found[bound]['value'])}; {joined(told)}"
            )

    def _unfit_students(self) -> str:
        """Those of the version space. A rule that has an intercept besides may still fit."""
        has_intercept = self.question.problem.fits_intercept
        rules = [Named("max-margin"), *(each.student for each in self.students)]
        is_narrower = any(map(has_intercept, rules)) and not has_intercept(Named("gibbs"))
        return "plane through the origin" if is_narrower else "student"

    def _students_statement(self, students: Sequence[StudentSeries]) -> Iterator[str]:
        """Each student's error, and the worst gap if no bound stands beside it."""
        solved = [each for each in students if each.name in self.found]
        told = [
            f"{value_text(self.found[each.name], 'test_error')} for {each.name}"
            for each in solved
            if each.quantity == "error"
        ]
        clauses = [f"the {self.error} is {joined(told, 4)}"] if told else []
        worst = next((self.found[each.name] for each in solved if each.quantity == "gap"), None)
        if worst and "vc-bound" not in self.found:
            clauses.append(f"the worst student's gap is {value_text(worst, 'value')}")
        if clauses:
            yield "; ".join(clauses)

    def _sparse_statement(self) -> Iterator[str]:
        """The guarantee for each L1 rule."""
        told = [
            f"by {_upper(self.found[name]['value'])} for {each.kind.covers}"
            for name, each in self.bounds.items()
            if each.kind.as_sparse_as == "student" and name in self.found
        ]
        if told:
            yield f"VC theory for planes that sparse bounds the {self.error} {joined(told)}"

    def _kept_statement(self) -> Iterator[str]:
        """The guarantee under a selection, where a student fits all the examples."""
        told = [
            f"{value_text(self.found[each.name], 'value')} for {each.label}"
            for each in self.students
            if each.is_on_kept and each.name in self.found
        ]
        if told and (bound := self.found.get("vc-bound-kept")):
            yield (
                "VC theory covers only examples like the kept ones. There it bounds the test error "
                f"of students with no training error by {_upper(bound['value'])}; it is "
                f"{joined(told, 4)}"
            )

    def _simulated_sentence(self, students: Sequence[StudentSeries]) -> Iterator[str]:
        """The errors of the students that have no theory, at the largest size and alpha."""
        names = {each.name for each in students if each.quantity == "error"}
        simulated = (row for row in self.rows if row.get("dimension") and row["status"] in SOLVED)
        if ran := [row for row in simulated if row["series"] in names]:
            size, alpha = max((row["dimension"], row["alpha"]) for row in ran)
            last = [row for row in ran if (row["dimension"], row["alpha"]) == (size, alpha)]
            told = joined([f"{_simulated_error(row)} for {row['series']}" for row in last], 4)
            place = f"N = {size} and alpha = {spelt(alpha)}"
            yield f"In simulation at {place}, the {self.error} is {told}."

    def _tree_sentences(self) -> list[str]:
        """What a tree's VC dimension decides, and what the number of its weights does."""
        values = {each.name: each.value for each in solve.landmarks(self.question)}
        limit = ", but stays finite" if self.question.machine.name == "committee" else ""
        return [
            "By replica theory, the VC dimension decides when the worst consistent student starts "
            f"to learn: its error passes 1/2 at the capacity, alpha = {values['capacity']:.4g}.",
            "The number of weights decides how fast: the error falls as "
            f"{values['worst-consistent-limit']:.4g}/alpha for every K.",
            f"The worst gap, {values['worst-gap-limit']:.4g}/sqrt(alpha) at large alpha, grows "
            f"with K{limit}.",
        ]

    def _bounds_sentence(self) -> str:
        """The value of each series, for when there is nothing to compare."""
        names = [each.name for each in self.series if each.name in self.found]
        told = [f"{name} is {_rounded_up(self.found[name]['value'])}" for name in names]
        place = f"alpha = {spelt(self.alpha)}"
        if not told:
            return f"Nothing asked for has a value at {place}; the notes say why."
        return f"At {place}, {joined(told)}."


def _simulated_error(row: Record) -> str:
    """A search finds real students, so it bounds the error of an extreme one from one side."""
    sides = {"worst-consistent": "at least ", "best-consistent": "at most "}
    side = sides.get(row["series"], "") if row["method"] == "search" else ""
    return side + value_text(row, "test_error")


def _rounded_up(bound: float) -> str:
    return limit_text(bound, "upper", 3)


def _upper(bound: float) -> str:
    return _rounded_up(bound) + (", which says nothing" if bound >= 1 else "")


def _times(larger: float, smaller: float) -> str:
    ratio = larger / smaller if smaller > 0 else 0.0
    return f", {ratio:.{1 if ratio < 10 else 0}f} times less" if ratio >= 1.05 else ""
