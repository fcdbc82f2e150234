"""A footnote to a result, with how much it matters."""

from typing import Literal, NamedTuple

# A "warning" and a "note" stand on the first screen. A "detail" is printed on request.
NoteLevel = Literal["warning", "note", "detail"]


class Note(NamedTuple):
    """A note whose words change with the problem has a ``topic``, by which a sweep groups it."""

    text: str
    level: NoteLevel = "note"
    topic: str | None = None
