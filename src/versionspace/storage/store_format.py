"""What a store's tables hold, and how runs and trials are written into them and read back."""

import json
import math
import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from versionspace._version import __version__
from versionspace.errors import InputError
from versionspace.model.machines import machine_from
from versionspace.model.problem import Problem, problem_from
from versionspace.result_data import plain
from versionspace.simulation.plan import PlannedRow, StudentKey
from versionspace.simulation.records import Outcome

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"VSPC", "big")

_SCHEMA = (
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, request TEXT NOT NULL UNIQUE, "
    "checksum INTEGER NOT NULL)",
    "CREATE TABLE settings (id INTEGER PRIMARY KEY, key TEXT NOT NULL, variant TEXT NOT NULL, "
    "UNIQUE (key, variant))",
    "CREATE TABLE trials (setting INTEGER NOT NULL REFERENCES settings, trial INTEGER NOT NULL, "
    "outcome TEXT NOT NULL, teacher BLOB, weights BLOB, counts BLOB, origin TEXT, "
    "checksum INTEGER NOT NULL, PRIMARY KEY (setting, trial))",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
TRIALS = (
    "SELECT key, variant, trial, outcome, teacher, weights, counts, origin, checksum "
    "FROM trials LEFT JOIN settings ON setting = settings.id"
)
PROBLEM_KEYS = ("machine", "teacher", "hidden", "channel", "patterns", "matrix", "selection")
_FIGURES = ("error", "train_error", "overlap", "test_error")


class Damaged(Exception):
    """The file's content is not what was written."""


@dataclass(frozen=True)
class StoredSetting:
    """One experiment of a run: a result's parameters, what a sweep could vary, and its rows.

    ``warning`` says why its sizes are too small for the theory, if they are.
    """

    parameters: Mapping[str, Any]
    numbers: Mapping[str, Any]
    rows: Sequence[PlannedRow]
    warning: str | None = None


@dataclass(frozen=True)
class StoredRun:
    """What a run asked: one setting, or those of a sweep.

    By key, ``variants`` has those used, and ``constants`` the plain parameters of a user's rule.
    """

    settings: Sequence[StoredSetting]
    variants: Mapping[str, str]
    version: str = __version__
    constants: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredTrial:
    """A trial in the store. ``origin`` is for `migrate`, to repeat a trial that it brought in.

    One key has several variants if a user's function, or the best penalty, has changed.
    """

    key: str
    variant: str
    index: int
    outcome: Outcome
    origin: str | None = None


def recorded_problem(parameters: Mapping[str, Any]) -> Problem | None:
    """The problem that was recorded; None if it had a user's function, which cannot be restored."""
    try:
        machine = machine_from(*map(parameters.get, ("machine", "teacher", "hidden")))
        parts = map(parameters.get, ("channel", "patterns", "per", "selection"))
        return problem_from(machine, *parts)
    except InputError:
        return None


def create_tables(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def write_run(connection: sqlite3.Connection, run: StoredRun) -> None:
    """Add the run as the latest. An equal one moves to the end."""

    def row_fields(row: PlannedRow) -> dict[str, Any]:
        verdict = row.verdict and _outcome_fields(row.verdict)
        return vars(row) | {"student": vars(row.student), "verdict": verdict}

    settings = [vars(each) | {"rows": [*map(row_fields, each.rows)]} for each in run.settings]
    text = json.dumps(plain(vars(run) | {"settings": settings}))
    connection.execute(
        "INSERT OR REPLACE INTO runs VALUES ((SELECT max(id) + 1 FROM runs), ?, ?)",
        (text, checksum(text)),
    )


def read_run(text: str, stored_checksum: int) -> StoredRun:
    def row_from(fields: dict[str, Any]) -> PlannedRow:
        verdict = fields["verdict"] and outcome_from(fields["verdict"])
        fields |= {"student": StudentKey(**fields["student"]), "verdict": verdict}
        return PlannedRow(**fields)

    if checksum(text) != stored_checksum:
        raise Damaged("a run's checksum is wrong")
    run = json.loads(text)
    settings = [
        StoredSetting(**each | {"rows": [*map(row_from, each["rows"])]}) for each in run["settings"]
    ]
    return StoredRun(**run | {"settings": settings})


def write_trial(connection: sqlite3.Connection, stored: StoredTrial) -> None:
    """Add the trial, in place of any of the same key, variant and index."""
    name, outcome = (stored.key, stored.variant), stored.outcome
    connection.execute("INSERT OR IGNORE INTO settings (key, variant) VALUES (?, ?)", name)
    arrays = (outcome.teacher, outcome.weights, outcome.counts)
    blobs = [None if each is None else np.asarray(each, "<f8").tobytes() for each in arrays]
    fields = (stored.index, json.dumps(_outcome_fields(outcome)), *blobs, stored.origin)
    connection.execute(
        "INSERT OR REPLACE INTO trials VALUES "
        "((SELECT id FROM settings WHERE key = ? AND variant = ?), ?, ?, ?, ?, ?, ?, ?)",
        (*name, *fields, checksum(*name, *fields)),
    )


def read_trial(fields: Sequence[Any]) -> StoredTrial:
    """The trial in a row of the query `TRIALS`."""
    if checksum(*fields[:-1]) != fields[-1]:
        raise Damaged("a trial's checksum is wrong")
    key, variant, index, text, *blobs, origin, _ = fields
    return StoredTrial(key, variant, index, trial_from(text, blobs), origin)


def trial_from(outcome: str, blobs: Sequence[bytes | None]) -> Outcome:
    teacher, weights, counts = (b if b is None else np.frombuffer(b, "<f8") for b in blobs)
    cells = None if counts is None else counts.reshape(-1, 3)
    return replace(
        outcome_from(json.loads(outcome)), weights=weights, counts=cells, teacher=teacher
    )


def outcome_from(fields: Mapping[str, Any]) -> Outcome:
    def number(value: Any) -> float:
        return math.nan if value is None else float(value)

    figures: dict[str, Any] = {name: number(fields.get(name)) for name in _FIGURES}
    extras = {name: number(value) for name, value in fields["extras"].items()}
    return Outcome(
        fields["status"], fields["method"], extras=extras, note=fields["note"], **figures
    )


def _outcome_fields(outcome: Outcome) -> dict[str, Any]:
    names = ("status", "method", *_FIGURES, "extras", "note")
    return {name: plain(getattr(outcome, name)) for name in names}


def checksum(*fields: object) -> int:
    """CRC-32 of the fields that are not None. SQLite checks its structure, but not its content."""
    parts = (
        each if isinstance(each, bytes) else str(each).encode()
        for each in fields
        if each is not None
    )
    return zlib.crc32(b"".join(parts))
