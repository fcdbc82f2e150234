"""`bound`: what error do k mistakes on m examples certify?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from versionspace import progress
from versionspace.answer import Answer
from versionspace.bounds.binomial import p_value
from versionspace.bounds.records import Theorem
from versionspace.bounds.sizes import MOST_EXAMPLES
from versionspace.bounds.table import choose_in_advance
from versionspace.checks import unused, whole
from versionspace.display.text import limit_text
from versionspace.errors import InputError
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.number_lists import Numbers
from versionspace.options import NumberList, Option
from versionspace.result import Result
from versionspace.result_data import KEY_COLUMNS, Columns, Rows
from versionspace.text import counted, joined
from versionspace.verbs.bound_options import ClassRequest, percent
from versionspace.verbs.request import function_of

MOST_SIZES = 1000
MOST_CLOSED_FORM_ROWS = 20_000

COLUMNS: Columns = {
    **KEY_COLUMNS["bound"],
    "upper": float,
    "lower": float,
    "vacuous": bool,
    "sides": int,
    "conditions": str,
    "source": str,
    "status": str,
    "p_value": float,
}


@dataclass(frozen=True, kw_only=True)
class BoundRequest(ClassRequest):
    """Bound the true error of a rule from its mistakes on independent examples.

    Describe how the rule was chosen by exactly one of the options marked "Class".

    Returns
    -------
    Result
        A row for each size and bound, tightest first within a size. Columns ``name``,
        ``examples``, ``upper`` (rounded upward), ``lower`` (downward), ``vacuous`` (1 or more),
        ``sides``, ``conditions``, ``source``, ``status``, and in the binomial row ``p_value``: the
        exact probability that a rule whose error is `chance` makes so few mistakes.
        Details ``summary``.

    See Also
    --------
    sample_size : The examples that a target error needs.

    Examples
    --------
    >>> table = vs.bound(examples=20, mistakes=5, test_set=True, chance=0.5).table
    >>> table.loc[0, ["upper", "p_value"]].astype(float).round(4).tolist()
    [0.4556, 0.0207]
    """

    verb = "bound"

    examples: Annotated[
        Numbers,
        Option(
            "The sample size m: 1000, 100,1e4 or 10:1e6:50:log.",
            NumberList(Number("the examples", 1, MOST_EXAMPLES, is_whole=True)),
        ),
    ]
    mistakes: Annotated[
        float,
        Option("How many of them the rule got wrong.", Number("the mistakes", 0, MOST_EXAMPLES)),
    ] = 0
    train_error: Annotated[
        float | None,
        Option(
            "Their share, in place of `mistakes`. It is rounded up to a whole mistake.",
            Number("the training error", 0, 1),
        ),
    ] = None
    chance: Annotated[
        float | None,
        Option(
            "With `test_set`: the error of guessing. Adds the exact p-value.",
            Number("the error of guessing", 0, 1, ends="()"),
        ),
    ] = None

    def check(self) -> None:
        if self.train_error is not None and self._count:
            raise InputError(
                "Both `mistakes` and `train_error` are given. Give the count or the share."
            )
        super().check()
        self._check_sample()
        if self.chance is not None and all(each.name != "binomial" for each in self.theorems):
            raise unused("chance", "the binomial bound of a `test_set`")

    def _check_sample(self) -> None:
        sizes, mistakes, kept = self.sizes, self._count, self.premises.compression_size
        if mistakes > min(sizes):
            raise InputError(
                f"There are more `mistakes` ({mistakes:,}) than `examples` ({min(sizes):,}). "
                "Give the number of examples that the rule got wrong."
            )
        if kept >= max(sizes) or mistakes > max(sizes) - kept:
            raise InputError(
                f"A `compression_size` of {kept:,} leaves too few of the {max(sizes):,} examples "
                f"to count {mistakes:,} mistakes on. Give more `examples`, or a smaller size."
            )
        searches = self.premises.family == "pac-bayes" or any(t.discrete for t in self.theorems)
        most = MOST_SIZES if searches else MOST_CLOSED_FORM_ROWS // len(self.theorems)
        if len(sizes) > most:
            raise InputError(
                f"`examples` has {len(sizes):,} sizes; the limit for these bounds is {most:,}. "
                "Ask for fewer, as in 10:1e6:200:log."
            )

    @property
    def sizes(self) -> list[int]:
        sizes: list[int] = self.value_of("examples")
        return sizes

    @property
    def is_consistent(self) -> bool:
        return not (self.mistakes or self.train_error)

    @cached_property
    def _count(self) -> float:
        """The mistakes as given. Only a posterior's need not be whole."""
        is_mean = self.kl is not None
        return self.mistakes if is_mean else whole("mistakes", self.mistakes, 0, MOST_EXAMPLES)

    def _mistakes(self, examples: int) -> float:
        rate = self.train_error
        return self._count if rate is None else self.premises.mistakes_at(rate, examples)

    def run(self) -> Result:
        rows: list[dict[str, Any]] = []
        with progress.task("bounds", len(self.sizes)):
            for size in self.sizes:
                found = [self._row(theorem, size) for theorem in self.theorems]
                rows += sorted(found, key=lambda row: row.get("upper", math.inf))
                progress.advance()
        rate = self.train_error
        parameters = {
            "examples": self.sizes,
            **({"mistakes": self._count} if rate is None else {"train_error": rate}),
            **({} if self.chance is None else {"chance": self.chance}),
            **self.class_parameters,
        }
        notes = [*self.class_notes, *self._notes(rows)]
        answer = Answer(parameters, Rows(COLUMNS, rows), {}, notes, [*self._summary(rows)])
        return answer.result(self.verb, self.on_failure)

    def _row(self, theorem: Theorem, examples: int) -> dict[str, Any]:
        row, premises = self.theorem_columns(theorem) | {"examples": examples}, self.premises
        mistakes = self._mistakes(examples)
        if self.chance is not None and theorem.name == "binomial":
            row["p_value"] = p_value(examples, int(mistakes), self.chance)
        if (
            not theorem.applies(premises, examples)
            or mistakes > examples - premises.compression_size
        ):
            return {**row, "status": "unsupported"}
        try:
            limits = theorem.limits(premises, examples, mistakes)
        except ArithmeticError:
            return {**row, "status": "failed"}
        return {**row, **vars(limits), "vacuous": limits.upper >= 1, "status": "ok"}

    def _summary(self, rows: list[dict[str, Any]]) -> Iterator[str]:
        """What the largest sample certifies, by a bound that its mistakes did not choose."""
        size = max(self.sizes)
        theorem = choose_in_advance(self.theorems, self.premises, size)
        row = next(r for r in rows if (r["name"], r["examples"]) == (theorem.name, size))
        mistakes = self._mistakes(size)
        noun = "mistake" if mistakes == 1 else "mistakes"
        sample = f"{mistakes:,.12g} {noun} on {counted(size, 'example')}"
        if row["status"] != "ok":
            yield f"The {theorem.name} bound gives no number for {sample}."
        elif row["vacuous"] and not (self.two_sided and row["lower"]):
            yield f"For {sample}, the {theorem.name} bound certifies nothing: it is 1 or more."
        else:
            upper = percent(min(row["upper"], 1), "upper")
            span = f"at most {upper}"
            if self.two_sided:
                span = f"between {percent(row['lower'], 'lower')} and {upper}"
            yield f"With {self.confidence}, the error is {span}."
            yield f"That is the {theorem.name} bound for {sample}."
            yield f"It holds for {theorem.conditions}."
        if self.chance is not None and "p_value" in row:
            yield (
                f"Guessing, with an error of {percent(self.chance)}, would do as well with "
                f"probability {limit_text(row['p_value'], 'upper', 3)} (exact, one-sided)."
            )

    def _notes(self, rows: list[dict[str, Any]]) -> Iterator[Note]:
        count, premises = len(self.theorems), self.premises
        if all(row["status"] == "unsupported" for row in rows):
            names = joined([theorem.name for theorem in self.theorems])
            yield Note(f"The examples are too few for {names}. Give more `examples`.")
            return
        yield Note(
            "Each bound is a theorem for independent examples from one distribution, and fails "
            f"with probability at most {self.delta:.12g}."
        )
        if count > 1:
            yield Note(
                "Choose the bound before seeing the data. Picking the best of these "
                f"{count} afterwards costs a share of delta: divide `delta` by {count}.",
                "note" if premises.family == "growth" else "detail",  # else the exact one is best
            )
        if any(row.get("vacuous") for row in rows):
            yield Note("A bound of 1 or more is vacuous: true, but no error exceeds 1.", "detail")
        growth = premises.growth
        if growth.form == "exponential" and min(self.sizes) < growth.dimension:
            yield Note(
                "The form (en/d)^d needs n >= d points; below that, 2^n stands in.", "detail"
            )
        if growth.form == "power" and growth.dimension == 1:
            yield Note("At VC dimension 1 the form n^d is too small; n + 1 stands in.", "detail")
        if premises.family == "pac-bayes":
            yield Note("The posterior's majority vote has at most twice the error bounded here.")
        elif self.train_error:
            size = self.sizes[-1]
            yield Note(
                "The mistakes are `train_error` times the examples, rounded up: "
                f"{self._mistakes(size):,} of {size - premises.compression_size:,}.",
                "detail",
            )
        for row in rows:
            if row["status"] == "unsupported":
                text = f"{row['name']} is unsupported where the examples are too few for it."
                yield Note(text, "detail")
            elif row["status"] == "failed":
                yield Note(f"{row['name']} failed where inverting its tail did not converge.")


bound = function_of(BoundRequest)
