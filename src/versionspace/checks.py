"""Checks of single values. Each returns the clean value or raises InputError."""

import difflib
import math
import numbers
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from versionspace.errors import InputError


def quoted(value: object) -> str:
    """A user's value as it appears in a message: escaped, and cut if long."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a number of more than 38 digits"
    text = repr(value) if isinstance(value, str) else " ".join(str(value).split())
    return text if len(text) <= 60 else f"{text[:57]}..."


def real(name: str, value: Any, low: float, high: float, *, ends: str = "[]") -> float:
    """A number, or its text, between ``low`` and ``high``; ``ends`` says which are included."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    except OverflowError:
        number = math.inf
    span = f"{ends[0]}{low:.10g}, {high:.10g}{ends[1]}"
    if math.isnan(number):
        raise InputError(f"`{name}` is {quoted(value)}, not a number. Give a number in {span}.")
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        raise InputError(f"`{name}` is {number:.12g}, out of range. Give a number in {span}.")
    return number


def whole(name: str, value: Any, low: int, high: int) -> int:
    """A whole number from ``low`` to ``high``. Takes 1e6 and "1e6" too."""
    remedy = f"Give a whole number from {low:,} to {high:,}."
    try:
        is_integer = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        number = Decimal(int(value) if is_integer else str(value))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or number != number.to_integral_value():
        raise InputError(f"`{name}` is {quoted(value)}, not a whole number. {remedy}")
    if not low <= number <= high:
        raise InputError(f"`{name}` is {quoted(value)}, out of range. {remedy}")
    return int(number)


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """One of ``choices``; the message suggests the nearest."""
    known = list(choices)
    if isinstance(value, str) and value in known:
        return value
    nearest = difflib.get_close_matches(quoted(value).strip("'").lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"Unknown `{name}` {quoted(value)}.{hint} Choose from: {', '.join(known)}.")


def switch(name: str, value: object) -> bool:
    """True or False, also as NumPy has them."""
    is_numpy = getattr(value, "dtype", None) == "bool" and getattr(value, "ndim", 1) == 0
    if not (isinstance(value, bool) or is_numpy):
        raise InputError(f"`{name}` is {quoted(value)}. Give True or False.")
    return bool(value)


def unused(option: str, users: str) -> InputError:
    return InputError(f"Nothing requested uses `{option}`: it applies to {users}. Leave it out.")
