"""What a verb's run answers, and the last step: build the Result, and fail loudly if a row did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from versionspace.errors import ConvergenceError
from versionspace.notes import Note
from versionspace.result import Result
from versionspace.result_data import (
    METHOD_COLUMNS,
    Columns,
    Part,
    Rows,
    as_frame,
    frame,
    stack_parts,
)
from versionspace.text import spelt

OnFailure = Literal["raise", "flag"]

_WEAKEST_FIRST = ("approximation", "replica", "proved")


@dataclass(frozen=True)
class Answer:
    """A result not yet built. ``summary`` has the sentences that it opens with."""

    parameters: Mapping[str, Any]
    table: Part
    details: Mapping[str, Part] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    summary: Sequence[str] = ()

    def result(self, kind: str, on_failure: OnFailure) -> Result:
        """The result, with each sentence and each note once."""
        table = as_frame(self.table)
        details = {name: as_frame(part) for name, part in self.details.items()}
        if self.summary:
            sentences = [{"text": text} for text in dict.fromkeys(self.summary)]
            details = {"summary": frame(sentences, {"text": str}), **details}
        details["notes"] = frame(self._note_rows(), {"text": str, "level": str})
        result = Result(kind, dict(self.parameters), table, details)
        failed = int((table["status"] == "failed").sum())
        if failed and on_failure == "raise":
            raise ConvergenceError(
                f"{failed} of {len(table)} rows have no trustworthy number and are marked failed. "
                "The other rows stand, and the notes give the reasons.",
                result,
            )
        return result

    def _note_rows(self) -> list[dict[str, str]]:
        """A row for each text. It is a detail only if it is one wherever it occurs."""
        levels: dict[str, str] = {}
        for note in self.notes:
            if levels.get(note.text, "detail") == "detail":
                levels[note.text] = note.level
        return [{"text": text, "level": level} for text, level in levels.items()]


def swept_answer(
    verb: str,
    over: Mapping[str, Sequence[Any]],
    keys: Columns,
    answers: Sequence[tuple[Mapping[str, Any], Answer]],
) -> Answer:
    """The answers one below the other, each row marked with its setting's values of the ``keys``.

    Of the summaries it keeps the first.
    """
    details: dict[str, Part] = {}
    for name in dict.fromkeys(name for _, each in answers for name in each.details):
        parts = [(setting, each.details[name]) for setting, each in answers if name in each.details]
        details[name] = stack_parts(keys, parts)
    if "series" in details:  # this and the methods describe names, and not settings
        series = as_frame(details["series"]).drop(columns=[*keys])
        details["series"] = series.drop_duplicates("series", ignore_index=True)
    if "methods" in details:
        methods = _weakest_methods(as_frame(details["methods"]).to_dict("records"))
        details["methods"] = Rows(METHOD_COLUMNS, methods)

    first = answers[0][1]
    parameters = {**first.parameters, "verb": verb, "over": over}
    parameters |= {name: over[name] for name in keys.keys() & parameters.keys()}
    table = as_frame(stack_parts(keys, [(setting, each.table) for setting, each in answers]))
    return Answer(parameters, table, details, _swept_notes(answers), first.summary)


def setting_text(setting: Mapping[str, Any]) -> str:
    """A sweep's setting, such as "hard:0.2, penalty = 0.1". A value that is text stands alone."""
    return ", ".join(
        value if isinstance(value, str) else f"{key} = {spelt(value)}"
        for key, value in setting.items()
    )


def _swept_notes(answers: Sequence[tuple[Mapping[str, Any], Answer]]) -> list[Note]:
    """Each note once. Those that change on one topic name their setting, and the first is shown."""
    by_topic: defaultdict[object, dict[int, list[Note]]] = defaultdict(dict)
    for at, (_, answer) in enumerate(answers):
        for note in dict.fromkeys(answer.notes):
            by_topic[note.topic or note].setdefault(at, []).append(note)
    notes: list[Note] = []
    for found in by_topic.values():
        first, *_ = found.values()
        if all(each == first for each in found.values()):
            notes += first
            continue
        for at, own in found.items():
            place = setting_text(answers[at][0])
            for text, level, topic in own:
                notes.append(
                    Note(f"At {place}: {text}", level if own is first else "detail", topic)
                )
    return notes


def _weakest_methods(methods: Iterable[Mapping[Any, Any]]) -> list[dict[str, str]]:
    """One row a name, from those of several problems: its least rigour, and all its references."""
    by_name = defaultdict(list)
    for row in methods:
        by_name[row["name"]].append(row)
    merged = []
    for name, rows in by_name.items():
        rigours = [row["rigour"] for row in rows]
        rigour = next((each for each in _WEAKEST_FIRST if each in rigours), rigours[0])
        cited = dict.fromkeys(key for row in rows for key in row["references"].split(",") if key)
        merged.append({"name": name, "rigour": rigour, "references": ",".join(cited)})
    return merged
