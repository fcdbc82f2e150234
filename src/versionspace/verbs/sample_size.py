"""`sample_size`: how many examples certify this error?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

from versionspace import progress
from versionspace.answer import Answer
from versionspace.bounds.power import at_most, study_size
from versionspace.bounds.records import Theorem
from versionspace.bounds.sizes import MOST_EXAMPLES, least_examples
from versionspace.checks import unused
from versionspace.errors import InputError
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.options import Option
from versionspace.result import Result
from versionspace.result_data import Columns, Rows
from versionspace.text import counted
from versionspace.verbs.bound_options import ClassRequest, percent
from versionspace.verbs.request import function_of

COLUMNS: Columns = {
    "name": str,
    "examples": int,
    "mistakes": int,
    "upper": float,
    "sides": int,
    "conditions": str,
    "source": str,
    "status": str,
    "examples_stable": int,
    "power": float,
}
_THEOREM = Note(
    "Each size is the least at which that theorem meets the target, for independent examples "
    "from one distribution. Choose the bound before seeing the data."
)
_UNSTEADY_POWER = Note(
    "Mistakes are whole, so the power does not rise steadily: examples is the first size that "
    "has it, and every size from examples_stable on does.",
    "detail",
)
_TOO_CLOSE = Note(
    "An unsupported bound needs too many examples to search: `true_error` is very close to "
    "`target_error`, or both are very small."
)


@dataclass(frozen=True, kw_only=True)
class SampleSizeRequest(ClassRequest):
    """Find the least number of examples at which each bound meets a target error.

    Describe how the rule is chosen by exactly one of the options marked "Class".

    Returns
    -------
    Result
        A row for each bound, fewest examples first. Columns ``name``, ``examples``, the
        ``mistakes`` allowed, the ``upper`` bound reached, ``sides``, ``conditions``, ``source``
        and ``status``, which is "unsupported" past 1e12 examples. With `true_error`, ``examples``
        is the first size with the power, ``power`` is what it reaches, and every size from
        ``examples_stable`` on has it. Details ``summary``.

    See Also
    --------
    bound : The error that a given sample certifies.

    Examples
    --------
    >>> result = vs.sample_size(target_error=0.2, true_error=0.15, power=0.8, test_set=True)
    >>> result.table.loc[0, ["examples", "examples_stable"]].astype(int).tolist()
    [365, 398]
    """

    verb = "sample-size"

    target_error: Annotated[
        float, Option("The error to certify.", Number("the target", 0, 1, ends="()"))
    ]
    train_error: Annotated[
        float,
        Option(
            "The share of mistakes to allow for. Plan a test set with `true_error` instead.",
            Number("the training error", 0, 1),
        ),
    ] = 0
    true_error: Annotated[
        float | None,
        Option(
            "With `test_set`: the error that the rule is believed to have.",
            Number("the true error", 0, 1),
        ),
    ] = None
    power: Annotated[
        float | None,
        Option(
            "With `true_error`: the chance that the study certifies the target.",
            Number("the power", 0.5, 1, ends="[)"),
            default=0.8,
        ),
    ] = None

    def check(self) -> None:
        if self.target_error <= self.train_error:
            raise InputError(
                f"No sample certifies a `target_error` of {self.target_error:.12g} when the "
                f"`train_error` is {self.train_error:.12g}. Give a target above the training error."
            )
        super().check()
        if self.true_error is None and self.power is None:
            return
        if not self.test_set:
            option = "power" if self.true_error is None else "true_error"
            raise unused(option, "`test_set`, where the mistakes are a binomial count")
        if self.true_error is None:
            raise InputError("`power` needs the error that the rule really has. Give `true_error`.")
        if self.true_error >= self.target_error:
            raise InputError(
                f"No test set is likely to certify a `target_error` of {self.target_error:.12g} "
                f"when the `true_error` is {self.true_error:.12g}. Give a target above the true "
                "error."
            )
        if self.train_error not in (0, self.true_error):
            raise InputError(
                "With `true_error` the mistakes are left to chance. Leave out `train_error`."
            )

    @property
    def is_consistent(self) -> bool:
        return not self.train_error

    def run(self) -> Result:
        rows, notes = [], []
        with progress.task("sample sizes", len(self.theorems)):
            for theorem in self.theorems:
                try:
                    row, note = self._row(theorem)
                except ArithmeticError as error:
                    row, note = {"status": "failed"}, Note(f"{theorem.name} failed: {error}.")
                rows.append(self.theorem_columns(theorem) | row)
                if note:
                    notes.append(note)
                progress.advance()
        rows.sort(key=lambda row: row.get("examples", math.inf))
        asked = {"train_error": self.train_error}
        if self.true_error is not None:
            asked = {"true_error": self.true_error, "power": self.value_of("power")}
        parameters = {"target_error": self.target_error, **asked, **self.class_parameters}
        if rows[0]["status"] == "ok":
            notes = [*self._power_note(rows[0]), _THEOREM, *notes]
        notes = [*self.class_notes, *notes]
        answer = Answer(parameters, Rows(COLUMNS, rows), {}, notes, [*self._summary(rows[0])])
        return answer.result(self.verb, self.on_failure)

    def _study_row(self, theorem: Theorem, true_error: float) -> tuple[dict[str, Any], Note]:
        """A row with the power, and its note."""
        power = self.value_of("power")
        size = study_size(theorem, self.premises, true_error, self.target_error, power)
        if size is None:
            return {"status": "unsupported"}, _TOO_CLOSE
        return {**vars(size), "status": "ok"}, _UNSTEADY_POWER

    def _row(self, theorem: Theorem) -> tuple[dict[str, Any], Note | None]:
        """A row, and its note."""
        if self.true_error is not None:
            return self._study_row(theorem, self.true_error)
        # As decimals, so that a training error of 0.3 allows 3 mistakes in 10.
        rate, target = Fraction(repr(self.train_error)), Fraction(repr(self.target_error))
        size = least_examples(theorem, self.premises, rate, target)
        if size is None:
            text = f"An unsupported bound needs more than {MOST_EXAMPLES:,} examples, the limit."
            if theorem.name == "hypergeometric" and self.ghost_size:
                text = (
                    "No size was found for hypergeometric with this `ghost_size`. Try a larger one."
                )
            return {"status": "unsupported"}, Note(text)
        row = {"examples": size.examples, "mistakes": size.mistakes, "upper": size.upper}
        note = None
        if size.at_least < size.examples:
            note = Note(
                f"{theorem.name} moves in too many steps to try them all. The size shown meets the "
                f"target and one fewer does not; the very least may be as low as {size.at_least:,}."
            )
        elif theorem.discrete and (rate > 0 or theorem.name == "hypergeometric"):
            note = Note(
                f"{theorem.name} counts whole mistakes, so it does not fall steadily. The size "
                "shown is the first that meets the target; a slightly larger one can miss it."
            )
        return {**row, "status": "ok"}, note

    def _summary(self, best: dict[str, Any]) -> Iterator[str]:
        """What the bound that needs the fewest examples asks for."""
        target = f"an error of at most {percent(self.target_error)} with {self.confidence}"
        if best["status"] != "ok":
            yield f"No size was found that certifies {target}."
            return
        mistakes = f"at most {counted(best['mistakes'], 'mistake')}"
        yield (
            f"It takes {counted(best['examples'], 'example')} to certify {target}, if the rule "
            f"makes {mistakes if best['mistakes'] else 'no mistake'} on them "
            f"({best['name']} bound)."
        )
        if self.true_error is None:
            yield f"It holds for {best['conditions']}."
        else:
            yield (
                f"A rule whose true error is {percent(self.true_error)} does so with a chance of "
                f"{percent(best['power'], 'lower')}. Every size from {best['examples_stable']:,} "
                f"on has a power of {percent(self.value_of('power'))} or more."
            )

    def _power_note(self, best: dict[str, Any]) -> Iterator[Note]:
        """How often a test set that was planned without a power has so few mistakes."""
        if self.test_set and self.true_error is None:
            error = self.train_error or self.target_error / 2
            power = float(at_most(best["mistakes"], best["examples"], error))
            yield Note(
                f"A rule whose true error is {error:.12g} makes at most {best['mistakes']:,} in "
                f"{best['examples']:,} with probability {power:.0%}, the study's power. To plan "
                "for a power, give `true_error` and `power`."
            )


sample_size = function_of(SampleSizeRequest)
