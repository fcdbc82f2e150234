"""What the values of the model share: declared numbers, and a text form that reads back.

A value is written `name`, `name:first` or `name:key=value,key=value`.
The options use this module, so it loads NumPy only on demand: `--help` must start at once.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeVar

from versionspace.checks import one_of, quoted, real, whole
from versionspace.errors import InputError

# In a list of values a comma begins the next, unless a further key=value of this one follows it.
NEXT_VALUE = re.compile(r",(?![^,:]*=)")


@dataclass(frozen=True)
class Number:
    """A number of a value: checks, sweeps, sliders and axis labels all read this."""

    meaning: str
    low: float
    high: float
    ends: str = "[]"
    usual: tuple[float, float] | None = None  # the span worth a look, if not all of it
    is_whole: bool = False
    is_logarithmic: bool = False
    words: tuple[str, ...] = ()  # that may stand in its place, such as "best"

    def checked(self, name: str, value: object) -> Any:
        """The number, or one of the ``words``."""
        if isinstance(value, str) and value in self.words:
            return value
        try:
            if self.is_whole:
                return whole(name, value, int(self.low), int(self.high))
            return real(name, value, self.low, self.high, ends=self.ends) + 0.0  # never -0.0
        except InputError as error:
            others = "".join(f", or {each}" for each in self.words)
            raise InputError(f"{str(error).removesuffix('.')}{others}.") from None

    def span(self) -> str:
        """The values that it takes, in words."""
        low, high = (re.sub(r"e\+?(-?)0*", r"e\1", f"{end:g}") for end in (self.low, self.high))
        low, high = "above " * (self.ends[0] == "(") + low, "below " * (self.ends[1] == ")") + high
        return ", or ".join([f"{low} to {high}", *self.words])


def number(declared: Number, default: Any = MISSING, **options: Any) -> Any:
    """A dataclass field that holds such a number."""
    return field(default=default, metadata={"number": declared}, **options)


@dataclass(frozen=True)
class Parametrized:
    """A frozen value whose declared numbers are checked as it is made."""

    def __post_init__(self) -> None:
        for key, declared in Parametrized.numbers(self).items():  # also those that no sweep has
            self._settle(key, declared.checked(key, getattr(self, key)))

    def numbers(self) -> dict[str, Number]:
        """The numbers that this value uses. One that is None does not apply to it."""
        return {
            each.name: each.metadata["number"]
            for each in fields(self)
            if "number" in each.metadata
            and (getattr(self, each.name) is not None or each.default is not None)
        }

    def having(self, key: str, value: object) -> Self:
        """The same value with one field changed."""
        return replace(self, **{key: value})

    def _settle(self, key: str, value: object) -> None:
        object.__setattr__(self, key, value)


@dataclass(frozen=True)
class Value(Parametrized):
    """A part of the problem, which describes itself in words and in text that reads back."""

    name: ClassVar[str]

    def words(self) -> str:
        """For titles and legends."""
        raise NotImplementedError

    def record(self) -> str:
        """The text that names this value in results, seeds and store keys. None is left out."""
        settings = [
            f"{each.name}={self._text_of(each.name)}"
            for each in fields(self)
            if getattr(self, each.name) is not None
        ]
        if len(settings) == 1 and settings[0].startswith(f"{fields(self)[0].name}="):
            settings = [settings[0].partition("=")[2]]
        return f"{self.name}:{','.join(settings)}" if settings else self.name

    def _text_of(self, key: str) -> str:
        return text_of(getattr(self, key))


V = TypeVar("V", bound=Value)


def text_of(value: object) -> str:
    """The shortest text that reads back as the same value."""
    if isinstance(value, tuple):
        return ",".join(map(text_of, value))
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def parse(option: str, text: str, kinds: Mapping[str, type[V]], swept: Collection[str] = ()) -> V:
    """The value that ``text`` names. A list runs on to the next key: eigenvalues=4,2,1.

    A number that is to be ``swept`` may be left out.
    """
    name, colon, rest = text.strip().partition(":")
    kind = kinds[one_of(option, name.strip(), kinds)]
    keys = {each.name: each for each in sorted(fields(kind), key=lambda each: each.kw_only is True)}
    remedy = f"Its keys are: {', '.join(keys)}." if keys else f"Write {kind.name} alone."
    settings: dict[str, str] = {}
    for item in re.split(r",(?=[^,]*=)", rest) if colon else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            key, value = _first_key(keys, key), key
        key = key.replace("-", "_")
        if key not in keys or key in settings:
            fault = f"{key} twice" if key in settings else f"no key {quoted(key or value)}"
            raise InputError(f"The `{option}` {kind.name} has {fault}. {remedy}")
        settings[key] = value
    for key, each in keys.items():
        if each.default is MISSING and key not in settings:
            declared: Number = each.metadata["number"]
            if key in swept:
                settings[key] = text_of(_typical(declared))
                continue
            raise InputError(
                f"The `{option}` {kind.name} needs its {key}, {declared.meaning}. "
                f"Write {example_of(kind).record()}, say."
            )
    try:
        return kind(**settings)
    except InputError as error:  # a key in backticks would be taken for an option of that name
        text = re.sub(f"`({'|'.join(keys)})`", r"\1", str(error))
        raise InputError(f"In the `{option}` {kind.name}: {text}") from None


def value_from(
    option: str,
    given: object,
    base: type[V],
    kinds: Mapping[str, type[V]],
    of_function: Callable[[Any], V] | None = None,
    function_words: str = "",
) -> V:
    """The value of these kinds that a user's value, text or function stands for."""
    if isinstance(given, base):
        return given
    if isinstance(given, str):
        return parse(option, given, kinds)
    if of_function and callable(given) and not isinstance(given, type | Value):
        return of_function(given)
    examples = ", ".join(repr(example_of(kind).record()) for kind in kinds.values())
    function = f"; or a function that {function_words}" if of_function else ""
    raise InputError(f"`{option}` is {quoted(given)}. Give text such as {examples}{function}.")


def keys_of(kind: type[Value]) -> list[str]:
    return [each.name for each in fields(kind)]


def example_of(kind: type[V]) -> V:
    """A typical value of a class, for help texts, controls and tests."""
    needed = {f.name: f.metadata["number"] for f in fields(kind) if f.default is MISSING}
    return kind(**{key: _typical(declared) for key, declared in needed.items()})


def sampled(function: Callable[[Any], Any], places: Any, subject: str) -> Any:
    """A user's function on an array, whether it was written for arrays or for one number.

    An exception of its own reaches the user as it is.
    """
    import numpy as np

    places = np.asarray(places, dtype=float)
    with np.errstate(all="ignore"):
        try:
            values = np.asarray(function(places.copy()), dtype=float)
        except (TypeError, ValueError):  # written for one number; a real fault recurs below
            values = None
        if values is not None and values.shape == places.shape:
            return values
        answers = [function(place) for place in places.ravel().tolist()]
    try:
        return np.array(answers, dtype=float).reshape(places.shape)
    except (TypeError, ValueError):
        raise InputError(
            f"{subject} returns {quoted(answers[0])}. Give a function that returns one number "
            "for each number that it is given."
        ) from None


def fingerprint(values: Any) -> str:
    """A hash of computed numbers, rounded so that another processor gives the same."""
    import numpy as np

    return hashlib.sha256((np.round(values, 8) + 0.0).astype("<f8").tobytes()).hexdigest()[:16]


def function_name(function: object) -> str:
    name = getattr(function, "__name__", "")
    return name if isinstance(name, str) and name.isidentifier() else "custom"


def _first_key(keys: Mapping[str, Field[Any]], value: str) -> str:
    """A bare number belongs to the first number, and a bare word to the first word."""
    is_number = bool(re.match(r"[-+.\d]|inf|nan", value))
    fitting = (key for key, each in keys.items() if ("number" in each.metadata) == is_number)
    return next(fitting, next(iter(keys), ""))


def _typical(declared: Number) -> float:
    low, high = declared.usual or (declared.low, declared.high)
    typical = (low * high) ** 0.5 if declared.is_logarithmic else low + (high - low) / 4
    return float(f"{typical:.1g}")
