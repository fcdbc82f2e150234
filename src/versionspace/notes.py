"""A footnote to a result, with how much it matters."""

from typing import Literal, NamedTuple

# A "warning" and a "note" stand on the first screen. A "detail" is printed on request.
NoteLevel = Literal["warning", "note", "detail"]


class Note(NamedTuple):
    """Of the notes on one ``topic``, a sweep keeps only the first."""

    text: str
    level: NoteLevel = "note"
    topic: str | None = None
