"""Small pieces of the sentences in messages and notes."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

from versionspace.checks import quoted

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A user's text is quoted as repr quotes it. An apostrophe within a word opens no quotation.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_QUOTED_OR_OPTION = re.compile(_QUOTED + r"|`([a-z_]+)(=False)?`")


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


def as_flag(name: str, is_on: bool = True) -> str:
    """The flag of an option, or the one that switches it off."""
    return ("--" if is_on else "--no-") + name.replace("_", "-")


def respelt(text: str, spell: Callable[[str, bool], str | None]) -> str:
    """The text with `name` as ``spell(name, True)``, and `name=False` as ``spell(name, False)``.

    Quoted text stays, and so does a name for which that gives None.
    """
    return _QUOTED_OR_OPTION.sub(
        lambda match: (match[1] and spell(match[1], not match[2])) or match[0], text
    )


def listed(items: Iterable[object], most: int = 20) -> str:
    return joined([quoted(item) for item in items], most)


def joined(words: Sequence[str], most: int = 20) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spelt(number: float) -> str:
    """A number to four digits for a sentence, such as 2.504 or 10,000."""
    return f"{float(f'{number:.4g}'):,.10g}"


def plus_minus(value: float, error: float) -> str:
    """A mean to the second digit of its standard error."""
    if not error > 1e-12:
        return f"{value:.3g}"
    digits = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{digits}f} +/- {error:.{digits}f}"
