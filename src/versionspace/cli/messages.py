"""Messages on standard error, with the library's option names respelt as flags."""

import sys
from contextlib import suppress

from versionspace.text import as_flag, printable, respelt

_flags: set[str] = set()


def learn_flags(names: list[str]) -> None:
    _flags.update(names)


def as_flags(text: str) -> str:
    """The text with `vc_ratio` as --vc-ratio. Other words in backticks, and quoted text, stay."""
    return respelt(text, lambda name, is_on: as_flag(name, is_on) if name in _flags else None)


def tell(text: str) -> None:
    if sys.stderr is None:  # closed; print would fall back on standard output, among the data
        return
    with suppress(OSError):
        print(*(as_flags(printable(line)) for line in text.split("\n")), sep="\n", file=sys.stderr)
