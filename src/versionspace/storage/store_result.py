"""A store as a result: the tables of the trials that it holds so far."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from versionspace.answer import Answer, swept_answer
from versionspace.errors import InputError
from versionspace.model.problem import Problem
from versionspace.model.selections import Selection, selection_from
from versionspace.model.student_lists import settings_record
from versionspace.model.students import KINDS, Student, student_named
from versionspace.model.values import keys_of
from versionspace.notes import Note
from versionspace.result import Result
from versionspace.simulation.plan import PlannedRow, StudentKey, revision_of
from versionspace.simulation.run import TrialLog
from versionspace.simulation.tables import Simulated, tabulate
from versionspace.storage.store import Store
from versionspace.storage.store_format import (
    PROBLEM_KEYS,
    StoredRun,
    StoredSetting,
    recorded_problem,
)
from versionspace.text import counted, joined

# Runs that agree in these are shown in one table.
_SHARED = (*PROBLEM_KEYS, "per", "seed")


def store_result(path: Path) -> Result:
    """The latest run's result, as far as it has come."""
    store = Store(path)
    runs = store.runs()
    if not runs:
        raise InputError(f"The store {path} holds no run yet. Start one with `store`.")
    latest = runs[-1]
    settings = latest.settings if len(latest.settings) > 1 else [_with_earlier_rows(runs)]
    parameters = settings[0].parameters
    variants = {key: variant for run in runs for key, variant in run.variants.items()}
    shown = {row.key for each in settings for row in each.rows}
    running = {row.key for each in latest.settings for row in each.rows if row.key}

    log, done, others = TrialLog(keep_weights=parameters["keep_weights"]), 0, 0
    for each in store.trials():
        if each.key in shown and each.variant == variants.get(each.key, ""):
            log.add(each.key, each.index, each.outcome)
            done += each.key in running and each.index < parameters["trials"]
        else:
            others += 1

    notes = []
    if done < (planned := parameters["trials"] * len(running)):
        text = f"Unfinished: the latest run has {done:,} of its {planned:,} trials."
        notes.append(Note(text, "warning"))
    if others:
        text = (
            f"The store also holds {others:,} trials from other parameters or another revision "
            "of an algorithm, which are not shown. Repeat their command to see them."
        )
        notes.append(Note(text))
    answers = [_answer(each, log) for each in settings]
    kind, answer = "simulate", answers[0]
    if len(answers) > 1:
        kind, answer = "sweep", _sweep(settings, answers)
    result = replace(answer, notes=[*notes, *answer.notes]).result(kind, "flag")
    return replace(result, version=latest.version)


def theory_value(problem: Problem, student: Student, alpha: float, quantity: str) -> float:
    """What an extrapolation is set beside: the theory's value of that quantity, or NaN."""
    from versionspace.theory import solve  # most simulations never need it
    from versionspace.theory.records import Request

    point = solve.point_at(Request(problem, student), alpha)
    return float(getattr(point, quantity)) if point.status == "ok" else math.nan


def _with_earlier_rows(runs: Sequence[StoredRun]) -> StoredSetting:
    """The latest run's one setting, followed by the earlier rows that can stand in its table.

    Those of a user's function cannot, since it may have been another.
    """
    latest = runs[-1].settings[0]
    students: dict[str, StudentKey] = {}
    asked: dict[str, dict[str, Any]] = {}
    rows: dict[tuple[str, int, float], PlannedRow] = {}
    for each in (setting for run in reversed(runs) for setting in run.settings):
        if all(each.parameters.get(name) == latest.parameters.get(name) for name in _SHARED):
            for row in each.rows:
                is_known = each is latest or not row.may_change
                if is_known and students.setdefault(row.label, row.student) == row.student:
                    rows.setdefault((row.label, row.dimension, row.alpha), row)
                    asked.setdefault(row.label, _as_asked(row.student, each.parameters))
    parameters = {**latest.parameters, **settings_record(asked)}
    return replace(latest, parameters=parameters, rows=list(rows.values()))


def _as_asked(student: StudentKey, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A student's settings as its run recorded them, or its own where the students differed."""
    return {
        key: own if isinstance(parameters.get(key), list) else parameters.get(key)
        for key, own in student.settings.items()
    }


def _answer(setting: StoredSetting, log: TrialLog) -> Answer:
    rows = [row for row in setting.rows if row.key is None or log.outcomes[row.key]]
    students = {
        row.label: _student(row.student) for row in rows if KINDS[row.student.kind].is_named
    }
    simulated = Simulated(setting.parameters, rows, recorded_problem(setting.parameters), students)
    answer = Answer(setting.parameters, *tabulate(simulated, log, theory_value))
    corrected = dict.fromkeys(
        row.label
        for row in rows
        if row.key and simulated.problem
        if row.student.revision != revision_of(simulated.route(row))
    )
    notes = [Note(setting.warning, "warning", "too small")] if setting.warning else []
    for label in corrected:
        text = (
            f"The simulation of {label} has been corrected since its trials were stored. Repeat "
            "their command before you quote them."
        )
        notes.append(Note(text, "warning"))
    return replace(answer, notes=[*notes, *answer.notes])


def _student(known: StudentKey) -> Student:
    student = student_named(known.kind)
    for key, value in known.settings.items():
        student = student.having(key, value)
    return student


def _sweep(settings: Sequence[StoredSetting], answers: Sequence[Answer]) -> Answer:
    """The answers one below the other, with a column for each number that varies among them."""
    numbers = _sweepable_values(settings)
    over = _varied_values(numbers)
    keys = {name: _column_type(values) for name, values in over.items()}
    marks = [{name: each[name] for name in over} for each in numbers]
    answer = swept_answer("simulate", over, keys, list(zip(marks, answers, strict=True)))
    told = f"The store holds a sweep over {joined([*over])}, with {counted(len(marks), 'setting')}."
    return replace(answer, summary=[told])


def _sweepable_values(settings: Sequence[StoredSetting]) -> list[Mapping[str, Any]]:
    """Each setting's numbers. Selections of different kinds stand in place of their own."""
    texts = [each.parameters["selection"] for each in settings]
    selections = [selection_from(text) for text in texts if text]
    if len({each.name for each in selections}) < 2:
        return [each.numbers for each in settings]
    own = keys_of(Selection)
    return [
        {name: value for name, value in each.numbers.items() if name not in own}
        | {"selection": selection.text()}
        for each, selection in zip(settings, selections, strict=True)
    ]


def _column_type(values: Sequence[Any]) -> type:
    return next((kind for kind in (str, int) if all(isinstance(v, kind) for v in values)), float)


def _varied_values(numbers: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The values of each number that varies, from the slowest to the fastest."""
    columns = {name: [each.get(name) for each in numbers] for name in numbers[0]}
    first_change = {
        name: next(index for index, value in enumerate(column) if value != column[0])
        for name, column in columns.items()
        if len(set(column)) > 1
    }
    names = sorted(first_change, key=lambda name: -first_change[name])
    return {name: list(dict.fromkeys(columns[name])) for name in names}
