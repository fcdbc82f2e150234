"""The options that `bound` and `sample_size` share: the class, delta and the bounds wanted."""

import math
import numbers
import re
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Annotated, Any, Literal

from versionspace.bounds.growth import FORMS, Growth
from versionspace.bounds.records import Family, Premises, Theorem
from versionspace.bounds.sizes import MOST_EXAMPLES
from versionspace.bounds.table import THEOREMS
from versionspace.checks import one_of, quoted, switch, unused, whole
from versionspace.display.text import limit_text
from versionspace.errors import InputError, NotedWarning
from versionspace.model.values import Number
from versionspace.notes import Note
from versionspace.options import Choice, Option, Switch, Text
from versionspace.verbs.request import Delta, OnFailureOption, VerbRequest

MOST_DIMENSION = 10**9
MOST_GHOSTS = 100 * MOST_EXAMPLES
MOST_BITS = 1e12  # of a class size; also the largest divergence

_LOST_CARET = re.compile(r"'(2|10)([1-9]\d*)'")

_FAMILIES: dict[str, Family] = {
    "vc_dim": "growth",
    "features": "growth",
    "class_size": "finite",
    "test_set": "test-set",
    "compression_size": "compression",
    "kl": "pac-bayes",
}

_CLASS_OPTIONS = (
    "`test_set` for examples held out from training, `features` for a linear rule, `vc_dim`, "
    "`class_size`, `compression_size` or `kl`"
)


def _count(meaning: str, low: int, high: int) -> Number:
    return Number(meaning, low, high, is_whole=True)


@dataclass(frozen=True, kw_only=True)
class ClassRequest(VerbRequest):
    """How the rule was chosen, with what confidence, and by which bounds."""

    delta: Delta = 0.05
    test_set: Annotated[
        bool, Option("Class: one rule, fixed before these examples were seen.", Switch())
    ] = False
    features: Annotated[
        int | None,
        Option(
            "Class: linear rules in this many features, with an intercept.",
            _count("the features", 1, MOST_DIMENSION),
        ),
    ] = None
    vc_dim: Annotated[
        int | None,
        Option("Class: any of this VC dimension.", _count("the dimension", 1, MOST_DIMENSION)),
    ] = None
    growth: Annotated[
        str | None,
        Option("With `vc_dim`: Sauer's sum, (en/d)^d or n^d.", Choice(FORMS), default="sauer"),
    ] = None
    class_size: Annotated[
        float | str | None,
        Option(
            "Class: this many rules, as 59049 or 2**1000 (2^1000 too, but not in cmd.exe).",
            Text("COUNT"),
        ),
    ] = None
    compression_size: Annotated[
        int | None,
        Option(
            "Class: a rule rebuilt from this many of the examples. Mistakes count on the others.",
            _count("the examples kept", 0, MOST_EXAMPLES - 1),
        ),
    ] = None
    kl: Annotated[
        float | None,
        Option(
            "Class: a PAC-Bayes posterior at this divergence from its prior, in nats. Mistakes "
            "are then a mean, and need not be whole.",
            Number("the divergence", 0, MOST_BITS),
        ),
    ] = None
    two_sided: Annotated[
        bool, Option("Give intervals. Bounds with one side only are left out.", Switch())
    ] = False
    ghost_size: Annotated[
        int | None,
        Option(
            "The hypergeometric bound's ghost sample. By default four times the examples.",
            _count("the ghost sample", 1, MOST_GHOSTS),
        ),
    ] = None
    name: Annotated[
        str | Iterable[str] | None,
        Option("The bounds wanted, with commas. By default all that apply.", Text("NAMES")),
    ] = None
    on_failure: OnFailureOption = "raise"

    def check(self) -> None:
        if self.growth is not None and self._class_option != "vc_dim":
            raise unused("growth", "`vc_dim`")
        names = [theorem.name for theorem in self.theorems]
        if self.ghost_size is not None and "hypergeometric" not in names:
            raise unused("ghost_size", "the hypergeometric bound, of `vc_dim` or `features`")
        if self.delta > 0.5:
            warnings.warn(self.class_notes[0].text, NotedWarning, stacklevel=2)

    @property
    def is_consistent(self) -> bool:
        """Whether the rule makes no mistakes."""
        raise NotImplementedError

    @cached_property
    def _class_option(self) -> str:
        values = {option: getattr(self, option) for option in _FAMILIES}
        values["test_set"] = self.test_set or None
        given = [option for option, value in values.items() if value is not None]
        if not given:
            raise InputError(f"A bound depends on how the rule was chosen. Give {_CLASS_OPTIONS}.")
        if len(given) > 1:
            names = " and ".join(f"`{option}`" for option in given)
            raise InputError(f"{names} each describe the class of rules. Give only one of them.")
        return given[0]

    @cached_property
    def premises(self) -> Premises:
        option = self._class_option
        own: dict[str, Any] = {}
        if option == "vc_dim":
            own = {"growth": vc_growth(self.vc_dim, self.growth)}
        elif option == "features":
            own = {"growth": linear_growth(self.features, intercept=True)}
        elif option == "class_size":
            own = {"log_class_size": _class_size(self.class_size)[0]}
        elif option != "test_set":
            own = {option: getattr(self, option)}
        log_delta = math.log(self.delta)
        return Premises(
            _FAMILIES[option], log_delta, self.two_sided, ghost_size=self.ghost_size, **own
        )

    @cached_property
    def theorems(self) -> list[Theorem]:
        return _theorems(self.premises.family, self.name, self.is_consistent, self.two_sided)

    @property
    def class_parameters(self) -> dict[str, Any]:
        """These options as a result records them."""
        option = self._class_option
        found = {
            "delta": self.delta,
            option: getattr(self, option),
            "growth": self.value_of("growth") if self.vc_dim else None,
            "ghost_size": self.ghost_size,
            "two_sided": self.two_sided,
            "name": None if self.name is None else [theorem.name for theorem in self.theorems],
        }
        if option == "class_size":
            found[option] = _class_size(self.class_size)[1]
        return {key: value for key, value in found.items() if value is not None}

    @property
    def class_notes(self) -> list[Note]:
        """Notes on options that were probably meant otherwise."""
        notes = []
        if self.delta > 0.5:
            text = (
                f"With `delta` = {self.delta:.12g}, a bound may be wrong more often than right. "
                f"For {100 * self.delta:.12g}% confidence, give `delta` as {1 - self.delta:.3g}."
            )
            notes.append(Note(text, "warning"))
        if sys.platform == "win32" and (lost := _LOST_CARET.fullmatch(quoted(self.class_size))):
            text = (
                f"`class_size` is {lost[1]}{lost[2]}. cmd.exe drops a caret: if you typed "
                f"{lost[1]}^{lost[2]}, write {lost[1]}**{lost[2]}."
            )
            notes.append(Note(text))
        return notes

    @property
    def confidence(self) -> str:
        """The confidence in words, such as "95% confidence"."""
        if self.delta < 1e-6:
            return f"confidence 1 - {self.delta:.12g}"
        return f"{100 * (1 - self.delta):.12g}% confidence"

    def theorem_columns(self, theorem: Theorem) -> dict[str, Any]:
        """The columns that say what a theorem is."""
        return {
            "name": theorem.name,
            "sides": theorem.side_count(self.premises),
            "conditions": theorem.conditions,
            "source": theorem.source,
        }


def percent(share: float, side: Literal["upper", "lower"] | None = None) -> str:
    """A share as a percentage. A limit on that ``side`` is rounded outward, to three digits."""
    return f"{100 * (float(limit_text(share, side, 3)) if side else share):.12g}%"


def vc_growth(vc_dim: Any, growth: str | None) -> Growth:
    """The growth function that these options describe."""
    form = one_of("growth", "sauer" if growth is None else growth, FORMS)
    return Growth(form, whole("vc_dim", vc_dim, 1, MOST_DIMENSION))


def linear_growth(features: Any, intercept: object) -> Growth:
    """The growth function of linear rules in that many features."""
    weights = whole("features", features, 1, MOST_DIMENSION) + switch("intercept", intercept)
    return Growth("cover", weights)


def _class_size(value: Any) -> tuple[float, int | str]:
    """The logarithm of the size, and the size as JSON can hold it."""
    if isinstance(value, numbers.Integral) and int(value) > 10**15:
        return math.log(int(value)), f"2^{math.log2(int(value)):.17g}"
    text = quoted(value) if isinstance(value, int) else str(value).strip()
    base, caret, exponent = text.replace("**", "^").partition("^")
    try:
        size, power = Decimal(base), float(exponent) if caret else 1.0
        is_count = size >= 1 and size == size.to_integral_value() and power >= 0
        log_size = power * float(size.ln()) if is_count else math.nan
    except (InvalidOperation, ValueError):
        log_size = math.nan
    if not log_size <= MOST_BITS * math.log(2):
        raise InputError(
            f"`class_size` is {quoted(value)}. Give the number of rules, from 1 to 2^1e12, "
            "written as 59049, 1e6, 2^1000 or 2**1000. For an infinite class, give `vc_dim`."
        )
    return log_size, text if caret or size > 10**15 else int(size)


def _theorems(family: Family, name: Any, consistent: bool, two_sided: bool) -> list[Theorem]:
    """The theorems that apply, or those named. Naming one that does not apply is an error."""
    offered = {theorem.name: theorem for theorem in THEOREMS if theorem.family == family}

    def objection(theorem: Theorem) -> str | None:
        if theorem.consistent_only and not consistent:
            return "holds only for a rule with no mistakes. Choose another `name`."
        if two_sided and theorem.sides == "one":
            return "has one side only. Leave out `two_sided`, or choose another `name`."
        return None

    if name is None:
        return [theorem for theorem in offered.values() if objection(theorem) is None]
    if isinstance(name, str):
        name = [item.strip() for item in name.split(",")]
    wanted = list(name) if isinstance(name, Iterable) else [name]
    if not wanted:
        raise InputError(f"`name` is empty. Choose from: {', '.join(offered)}.")
    theorems = [offered[key] for key in dict.fromkeys(one_of("name", n, offered) for n in wanted)]
    for theorem in theorems:
        if reason := objection(theorem):
            raise InputError(f"The bound {theorem.name} {reason}")
    return theorems
