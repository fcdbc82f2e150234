"""From a user's text or values to a list of students, and what a result calls them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from versionspace.checks import one_of, quoted, unused
from versionspace.errors import InputError
from versionspace.model.rules import rule_from
from versionspace.model.students import KINDS, Student, student_named
from versionspace.model.values import NEXT_VALUE, text_of
from versionspace.text import joined

StudentLike = str | Student | Callable[..., Any] | Any  # the last is a scikit-learn estimator
Students = StudentLike | Iterable[StudentLike]

_NAMES = {
    name: kind.name
    for kind in KINDS.values()
    if kind.is_named
    for name in (kind.name, *kind.other_names)
}


def student_items(value: Students) -> list[Any]:
    """The option `student` as a list, with one item for each student."""
    if isinstance(value, str):
        return NEXT_VALUE.split(value)
    # An ensemble of scikit-learn's is iterable too.
    return list(value) if isinstance(value, Iterable) and not rule_from(value) else [value]


def student_list(
    value: Students, settings: Mapping[str, Any], names: Sequence[str]
) -> list[Student]:
    """The students in the order asked, once each.

    ``settings``, such as a penalty, go to each student that has that key and has not set it.
    ``names`` are offered after a mistake.
    """
    items = student_items(value)
    if not items:
        raise InputError(f"`student` is empty. Choose from: {', '.join(names)}.")

    students: list[Student] = []
    used: set[str] = set()
    for item in items:
        student, fixed = _student_from(item, names)
        for key in settings.keys() & set(student.keys) - fixed:
            student = student.having(key, settings[key])
        used |= {key for key, value in student.settings().items() if settings.get(key) == value}
        if student not in students:
            students.append(student)
    for key in settings.keys() - used:
        users = [name for name, kind in KINDS.items() if kind.is_named and key in kind.keys]
        raise unused(key, f"the students named {joined(users)}")
    return students


def student_labels(students: Sequence[Student]) -> list[str]:
    """Each student's label. Where labels would clash, what differs is added, or else the place."""
    labels = []
    for student in students:
        namesakes = [other.settings() for other in students if other.label == student.label]
        differing = [
            _short(value) if key == student.keys[0] else f"{key}={_short(value)}"
            for key, value in student.settings().items()
            if value is not None and any(other.get(key) != value for other in namesakes)
        ]
        labels.append(f"{student.label}({','.join(differing)})" if differing else student.label)
    counts = Counter(labels)
    return [f"{label}#{i + 1}" if counts[label] > 1 else label for i, label in enumerate(labels)]


def students_record(students: Sequence[Student]) -> dict[str, Any]:
    """The `settings_record` of these students."""
    settings = (each.settings() for each in students)
    return settings_record(dict(zip(student_labels(students), settings, strict=True)))


def settings_record(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The labels, and each setting that some student has: a list only where its values differ."""
    record: dict[str, Any] = {"student": [*settings]}
    for key in dict.fromkeys(("penalty", *(key for each in settings.values() for key in each))):
        values = [each[key] for each in settings.values() if key in each]
        record[key] = values if len(set(values)) > 1 else next(iter(values), None)
    return record


def meaning_of(student: Student) -> str:
    """Which student it is, in words."""
    if student.temperature:
        return f"{student.kind.words} at temperature {text_of(student.temperature)}"
    return student.kind.meaning if student.kind.is_named else f"the rule {student.label}"


def _student_from(item: Any, names: Sequence[str]) -> tuple[Student, set[str]]:
    """The student, and the keys that the item itself has set."""
    student = item if isinstance(item, Student) else rule_from(item)
    if student is not None:
        return student, {key for key, value in student.settings().items() if value is not None}
    name, colon, rest = item.strip().partition(":") if isinstance(item, str) else ("", "", "")
    student = student_named(_NAMES.get(name) or one_of("student", name or item, names))
    fixed = set()
    for setting in rest.split(",") if colon else ():
        key, _, value = (part.strip() for part in setting.rpartition("="))
        key = key.replace("-", "_") or next(iter(student.keys), "")
        if key not in student.keys:
            keys = f" Its keys are: {', '.join(student.keys)}." if student.keys else ""
            raise InputError(
                f"The student {name} has no {quoted(key) if key else 'penalty or other setting'}. "
                f"Leave out {quoted(setting)}.{keys}"
            )
        student = student.having(key, {"true": True, "false": False}.get(value.lower(), value))
        fixed.add(key)
    return student, fixed


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else text_of(value)
