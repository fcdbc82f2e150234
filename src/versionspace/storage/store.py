"""Finished trials, kept in SQLite so that a run can be resumed, extended and watched."""

import functools
import math
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from versionspace.model.rules import Rule
from versionspace.notes import Note
from versionspace.simulation.plan import Task
from versionspace.simulation.run import Finished, TrialLog, agree, run_once
from versionspace.storage import migrate
from versionspace.storage.store_file import transaction
from versionspace.storage.store_format import (
    TRIALS,
    Damaged,
    StoredRun,
    StoredSetting,
    StoredTrial,
    read_run,
    read_trial,
    write_run,
    write_trial,
)
from versionspace.text import joined

# Such a trial is run again: the cause may be gone, or a later release may offer it.
_UNSETTLED = ("failed", "unsupported")
# The error is flat at its minimum, so another processor may place that a few percent away.
_SAME_PENALTY = 0.05


class Store:
    """A store's file. A run calls `resume`, then `record`, then `save` as its trials end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._variants: dict[str, str] = {}  # of this run, for the keys that have any
        self._constants: dict[str, str] = {}

    def runs(self) -> list[StoredRun]:
        """The runs from the oldest, once the file's structure is found sound."""
        with transaction(self.path, write=False) as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise Damaged("SQLite's check of it fails")
            found = connection.execute("SELECT request, checksum FROM runs ORDER BY id")
            return [read_run(*each) for each in found]

    def trials(self) -> Iterator[StoredTrial]:
        """All trials: by setting from the oldest, and then by index."""
        with transaction(self.path, write=False) as connection:
            yield from map(read_trial, connection.execute(f"{TRIALS} ORDER BY setting, trial"))

    def resume(self, tasks: Sequence[Task], log: TrialLog) -> tuple[list[Task], list[Note]]:
        """The tasks as they are to go on, and any note. Their stored trials enter ``log``."""
        runs = self.runs()  # refuses a damaged file
        wanted = {task.key: task for task in tasks}
        continued, changed = self._choose_variants([*filter(_has_variants, tasks)], runs)
        wanted |= continued
        for each in self.trials():
            if each.key in wanted and each.variant == self._variants.get(each.key, ""):
                _enter(each, wanted[each.key], log)
        note = Note(
            f"The stored trials of {joined(changed)} were not used: your function has changed, or "
            "it draws random numbers from something other than its parameter rng."
        )
        return list(wanted.values()), [note] if changed else []

    def record(self, settings: Iterable[StoredSetting]) -> None:
        """Note what is asked, so that the store can be shown as that request's table."""
        with transaction(self.path, write=True) as connection:
            run = StoredRun(list(settings), self._variants, constants=self._constants)
            write_run(connection, run)

    def save(self, finished: Finished) -> None:
        """Add trials. One that is there stays, unless it is unsettled or lacks their weights."""
        with transaction(self.path, write=True) as connection:
            for (key, index), outcome in finished.items():
                name = (key, self._variants.get(key, ""), index)
                found = connection.execute(
                    f"{TRIALS} WHERE key = ? AND variant = ? AND trial = ?", name
                ).fetchone()
                old = read_trial(found).outcome if found else None
                if (
                    old is None
                    or old.status in _UNSETTLED
                    or (old.teacher is None and outcome.teacher is not None)
                ):
                    write_trial(connection, StoredTrial(*name, outcome))

    def _choose_variants(
        self, tasks: Sequence[Task], runs: Sequence[StoredRun]
    ) -> tuple[dict[str, Task], list[str]]:
        """The tasks that take up a stored variant, by key, and the students that have changed.

        A user's function may have changed under its name, and so may the theory's best penalty.
        A change that leaves one trial alone may alter the next, so a variant is taken up only if
        the student repeats its first trial in every setting.
        """
        firsts = self._first_trials({task.key for task in tasks})
        self._constants = {task.key: _constants(task) for task in tasks}
        outdated = {
            run.variants[key]
            for run in runs
            for key, constants in run.constants.items()
            if constants != self._constants.get(key, constants)
        }

        @functools.cache
        def is_unchanged(label: str, variant: str) -> bool:
            pairs = ((t, firsts[t.key].get(variant)) for t in tasks if t.row.label == label)
            return variant not in outdated and all(
                _repeats(t, first) for t, first in pairs if first
            )

        taken: dict[str, tuple[Task, str]] = {}
        refused: dict[str, tuple[str, str]] = {}  # the label and the latest variant, by key
        for task in tasks:
            for variant, first in reversed(firsts[task.key].items()):
                if not (same := _with_stored_penalty(task, first)):
                    continue
                if not task.row.may_change or is_unchanged(task.row.label, variant):
                    taken[task.key] = same, variant
                    break
                refused.setdefault(task.key, (task.row.label, variant))
        changes = dict.fromkeys(change for key, change in refused.items() if key not in taken)

        new = {task.row.label: secrets.token_hex(8) for task in tasks}
        self._variants = {task.key: new[task.row.label] for task in tasks}
        continued = {}
        for key, (task, variant) in taken.items():
            # Trials of another run may be the former function's too, unless they replaced its own.
            if all(old in firsts[key] for label, old in changes if label == task.row.label):
                continued[key], self._variants[key] = task, variant
        return continued, [*dict.fromkeys(label for label, _ in changes)]

    def _first_trials(self, keys: set[str]) -> dict[str, dict[str, StoredTrial]]:
        """By key and variant, the first trial that has a student, or else one that is settled."""
        found: dict[str, dict[str, StoredTrial]] = {key: {} for key in keys}
        for each in self.trials() if keys else ():
            if each.key in keys and each.outcome.status not in _UNSETTLED:
                first = found[each.key].setdefault(each.variant, each)
                if first.outcome.status == "empty":
                    found[each.key][each.variant] = each
        return found


def _has_variants(task: Task) -> bool:
    return task.row.may_change or task.row.student.has_best_penalty


def _constants(task: Task) -> str:
    """A rule's plain parameters. A limit on steps or depth, say, decides only some trials."""
    student = task.setting.student
    return repr(sorted(student.constants().items())) if isinstance(student, Rule) else ""


def _with_stored_penalty(task: Task, first: StoredTrial) -> Task | None:
    """The task with the stored trial's best penalty; None if the theory now has another."""
    if not task.row.student.has_best_penalty:
        return task
    student, penalty = task.setting.student, first.outcome.extras.get("penalty", math.nan)
    if not math.isclose(penalty, student.settings()["penalty"], rel_tol=_SAME_PENALTY):
        return None
    return replace(task, setting=replace(task.setting, student=student.tuned_to(penalty)))


def _repeats(task: Task, first: StoredTrial) -> bool:
    """Whether the task gives that stored trial again."""
    task = _with_stored_penalty(task, first) or task
    if first.origin:
        return agree(first.outcome, migrate.repeat_trial(task.setting, first))
    return agree(first.outcome, run_once(task, first.index))


def _enter(stored: StoredTrial, task: Task, log: TrialLog) -> None:
    """Put a stored trial in the log, unless the task does not want it or needs more of it."""
    outcome = stored.outcome
    if stored.index >= task.trials or outcome.status in _UNSETTLED:
        return
    if not task.keep_weights:
        log.add(task.key, stored.index, outcome.without_arrays())
    elif outcome.teacher is not None or outcome.status == "empty":
        log.add(task.key, stored.index, outcome)
