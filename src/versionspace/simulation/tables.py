"""A simulation's tables, built from its trials, whether they are fresh or from a store."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr

from versionspace.errors import InputError
from versionspace.model.channels import RandomLabels
from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import Problem
from versionspace.model.routes import routes_for
from versionspace.model.students import KINDS, Student
from versionspace.notes import Note
from versionspace.result_data import METHOD_COLUMNS, Columns, Part, Rows, frame
from versionspace.simulation import routes, wording
from versionspace.simulation.plan import PlannedRow
from versionspace.simulation.records import Outcome, TrialRoute
from versionspace.simulation.run import MODEST_ROWS, CappedArrays, TrialLog
from versionspace.simulation.spherical.routes import GAUSSIAN
from versionspace.simulation.summary import (
    AVERAGED,
    METHOD_ORDER,
    extrapolate,
    summarize,
    trial_figures,
)

Record = dict[str, Any]
# A quantity of a student at an alpha as N grows, or NaN. The caller brings it from the theory.
Theory = Callable[[Problem, Student, float, str], float]

_NAMES: Columns = {"student": str, "dimension": int, "alpha": float}
_DIAGNOSTICS: Columns = dict.fromkeys(("penalty", "effective_samples", "r_hat"), float)
_VERDICT: Columns = {"method": str, "status": str}
_MEANS = (*AVERAGED, "separable_share", "rademacher")
COLUMNS: Columns = {
    **_NAMES,
    **dict.fromkeys(("examples", "trials", "empty_trials", "unmixed_trials"), int),
    **{column: float for name in _MEANS for column in (name, f"{name}_se")},
    "cover_probability": float,
    **_DIAGNOSTICS,
    **_VERDICT,
}
_TRIAL_COLUMNS: Columns = {
    **_NAMES,
    "examples": int,
    "trial": int,
    **dict.fromkeys([*AVERAGED, "separable"], float),
    **_DIAGNOSTICS,
    **_VERDICT,
}
_EXTRAPOLATION_COLUMNS: Columns = {
    "student": str,
    "alpha": float,
    "quantity": str,
    **dict.fromkeys(("power", "value", "value_se", "slope"), float),
    "dimensions": int,
    **dict.fromkeys(("chi_square", "theory", "distance"), float),
    **_VERDICT,
}
_FEWEST_SIZES = 3  # for an extrapolation


@dataclass(frozen=True)
class Simulated:
    """What was simulated. A store cannot bring back a user's function, so parts may be missing."""

    parameters: Mapping[str, Any]
    rows: Sequence[PlannedRow]
    problem: Problem | None
    students: Mapping[str, Student]  # by their labels

    def route(self, row: PlannedRow) -> TrialRoute:
        if self.problem and row.label in self.students:
            found = routes.trial_route(self.problem, self.students[row.label])
            if isinstance(found, TrialRoute):
                return found
        return routes_for(routes.ROUTES, self.parameters["machine"], row.student.kind)[0]


class TrialTables(NamedTuple):
    """The parts of an answer, in its order. ``summary`` has the sentences that it opens with."""

    table: Rows
    details: dict[str, Part]
    notes: list[Note]
    summary: list[str]


def check_swept_names(names: Iterable[str], dimensions: Sequence[int]) -> None:
    """Refuse a rule's number whose column would replace one of the extrapolation's."""
    taken = [name for name in names if name in _EXTRAPOLATION_COLUMNS]
    if taken and len(dimensions) >= _FEWEST_SIZES:
        raise InputError(
            f"The extrapolation to infinite N has a column {taken[0]} of its own. To sweep your "
            "rule's parameter at several dimensions, give it another name."
        )


def tabulate(simulated: Simulated, log: TrialLog, theory: Theory) -> TrialTables:
    """The tables of rows that each have a verdict or at least one trial."""
    rows = simulated.rows
    finished = [sorted(log.outcomes[row.key].items()) if row.key else [] for row in rows]
    records, notes = [], []
    for row, trials in zip(rows, finished, strict=True):
        outcomes = [outcome for _, outcome in trials] or [row.verdict or Outcome("failed", None)]
        record = {**_names(row), "examples": row.examples, **summarize(outcomes)}
        if simulated.parameters["channel"] == RandomLabels.name:
            record |= _storage_figures(simulated, row, record)
        records.append(record | {"trials": len(trials)})
        notes += wording.trial_notes(outcomes)

    each_trial = (
        _names(row) | {"examples": row.examples, "trial": index} | trial_figures(outcome)
        for row, trials in zip(rows, finished, strict=True)
        for index, outcome in trials
    )
    details: dict[str, Part] = {"trials": _long_frame(each_trial, _TRIAL_COLUMNS)}
    for name, kept, columns, whole in (
        ("weights", log.weights, ("input", "weight", "teacher"), "input"),
        ("counts", log.counts, ("overlap", "train_errors", "students"), "train_errors"),
    ):
        if (table := _array_table(rows, log, kept, columns)) is not None:
            details[name] = table.astype({whole: "Int64"})
        elif kept.overflowed:
            notes.append(wording.overflow_note(name, MODEST_ROWS))
    solved = [pair for pair in zip(rows, records, strict=True) if "error" in pair[1]]
    if limits := list(_extrapolation(simulated, solved, theory)):
        details["extrapolation"] = Rows(_EXTRAPOLATION_COLUMNS, limits)
    kinds = {row.label: row.student.kind for row in rows}
    series = [{"series": label, "student": kind} for label, kind in kinds.items()]
    details["series"] = Rows({"series": str, "student": str}, series)
    methods = _methods(simulated, solved)
    details["methods"] = Rows(METHOD_COLUMNS, methods)

    notes += wording.table_notes(simulated.parameters, rows, records, limits)
    if simulated.problem:
        known = [
            simulated.students[row.label] for row, _ in solved if row.label in simulated.students
        ]
        notes += simulated.problem.intercept_notes(known)
    summary = wording.summary(kinds, records, limits)
    return TrialTables(Rows(COLUMNS, records), details, notes, summary)


def _names(row: PlannedRow) -> Record:
    return {"student": row.label, "dimension": row.dimension, "alpha": row.alpha}


def _storage_figures(simulated: Simulated, row: PlannedRow, record: Record) -> Record:
    """Cover's probability, and the Rademacher complexity with values +-1, for random labels."""
    figures, problem = {}, simulated.problem
    # Cover's count needs real weights, and patterns in general position.
    is_real = simulated.parameters["machine"] == SphericalPerceptron.name
    if row.key and is_real and problem and problem.patterns.family in GAUSSIAN:
        free = row.weights + bool(row.student.settings.get("fit_intercept"))
        figures["cover_probability"] = bdtr(min(free, row.examples) - 1, row.examples - 1, 0.5)
    is_least = KINDS[row.student.kind].search_gives == ("train_error", "upper bound")
    if is_least and "train_error" in record:
        figures["rademacher"] = 1 - 2 * record["train_error"]
        figures["rademacher_se"] = 2 * record["train_error_se"]
    return figures


def _long_frame(records: Iterable[Mapping[str, Any]], columns: Columns) -> pd.DataFrame:
    """The table of many records, built in blocks, since a record takes ten rows' memory."""
    remaining = iter(records)
    blocks = [frame(itertools.islice(remaining, 10_000), columns)]
    while block := list(itertools.islice(remaining, 10_000)):
        blocks.append(frame(block, columns))
    return pd.concat(blocks, ignore_index=True)


def _array_table(
    rows: Sequence[PlannedRow], log: TrialLog, kept: CappedArrays, columns: Sequence[str]
) -> pd.DataFrame | None:
    """The rows' arrays one below the other, each line marked with its row and trial."""
    found = [
        (row, index, kept.arrays[row.key, index])
        for row in rows
        if row.key
        for index in sorted(log.outcomes[row.key])
        if (row.key, index) in kept.arrays
    ]
    if not found:
        return None
    marks = ({**_names(row), "trial": index} for row, index, _ in found)
    owners = np.repeat(np.arange(len(found)), [len(array) for *_, array in found])
    table = _long_frame(marks, {**_NAMES, "trial": int}).iloc[owners].reset_index(drop=True)
    values = np.concatenate([array for *_, array in found], dtype=float)
    return table.assign(**dict(zip(columns, values.T, strict=True)))


def _weakest_method(summaries: Iterable[Record]) -> str:
    return min((str(summary["method"]) for summary in summaries), key=METHOD_ORDER.index)


def _methods(simulated: Simulated, solved: Sequence[tuple[PlannedRow, Record]]) -> list[Record]:
    return [
        {
            "name": label,
            "rigour": "simulation: "
            + _weakest_method(record for other, record in solved if other.label == label),
            "references": ",".join(simulated.route(row).references),
        }
        for label, row in {row.label: row for row, _ in solved}.items()
    ]


def _extrapolation(
    simulated: Simulated, solved: Sequence[tuple[PlannedRow, Record]], theory: Theory
) -> Iterator[Record]:
    """The limit of infinite N for each student and alpha that has enough sizes.

    A search falls further short as N grows, and past the capacity the few trials that have a
    student have no limit. So those rows take no part.
    """
    groups: defaultdict[tuple[str, float], list[tuple[PlannedRow, Record]]] = defaultdict(list)
    for row, record in solved:
        is_typical = 2 * record["empty_trials"] < record["trials"]
        if is_typical and math.isfinite(record["error_se"]) and record["method"] != "search":
            groups[row.label, row.alpha].append((row, record))
    for (label, alpha), group in groups.items():
        if len({row.dimension for row, _ in group}) < _FEWEST_SIZES:
            continue
        (row, *_), records = zip(*group, strict=True)
        kind = KINDS[row.student.kind]
        quantity = kind.search_gives[0] if kind.search_gives else kind.quantity
        columns = ("dimension", quantity, f"{quantity}_se")
        points = np.array([[record[name] for record in records] for name in columns], float)
        is_regular = kind.search_gives is None and not simulated.route(row).counts
        fit = extrapolate(*points, is_power_known=is_regular)
        limit = math.nan
        if simulated.problem and label in simulated.students:
            limit = theory(simulated.problem, simulated.students[label], alpha, quantity)
        yield {
            "student": label,
            "alpha": alpha,
            "quantity": quantity,
            **fit,
            "dimensions": len(group),
            "theory": limit,
            "distance": (fit["value"] - limit) / fit["value_se"] if fit["value_se"] else math.nan,
            "method": _weakest_method(records),
            "status": "ok" if all(each["status"] == "ok" for each in records) else "unmixed",
        }
