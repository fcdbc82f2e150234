"""The sentences that the theory's verbs open with, from the rows of their tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from versionspace.display.text import limit_text
from versionspace.model.problem import Problem
from versionspace.model.students import KINDS, Student
from versionspace.result_data import QUANTITY_WORDS
from versionspace.text import joined, spelt

Record = Mapping[str, Any]

SOLVED = ("ok", "approximate")
_NO_VALUE = "Nothing asked for has a value here; the statuses and notes say why."
_MOST_STUDENTS = 4  # named in one sentence

_LANDMARKS = {
    "hard-overtakes-easy": "For max-margin, hard examples beat easy ones from alpha = {:.4g} on.",
    "capacity": "Random labels can be stored up to {:.4g} examples per weight.",
    "transition": "Learning has a phase transition at alpha = {:.4g}.",
    "separability": "Above alpha = {:.4g}, no student fits all the examples.",
    "worst-gap-limit": "At large alpha, the worst student's gap falls as {:.4g}/sqrt(alpha).",
    "gibbs-limit": "At large alpha, the typical student's error falls as {:.4g}/alpha.",
}
_SPARSE_LANDMARKS = {
    "hard-phase-start": "The error of bayes jumps at alpha = {:.4g}.",
    "hard-phase-end": "Message passing (amp) catches up with it only at alpha = {:.4g}.",
    "bayes-limit": "The error of bayes, which knows the sparse prior, falls as {:.4g}/alpha.",
}


def value_text(row: Record, column: str) -> str:
    """A row's value to three digits, marked if it is only approximate."""
    text = f"{row[column]:.3g}"
    return f"about {text}" if row["status"] == "approximate" else text


def curve_summary(
    problem: Problem, students: Mapping[str, Student], rows: Sequence[Record]
) -> list[str]:
    """Each student's error, or the worst one's gap, at the largest alpha at which it has one."""
    own = {label: [row for row in rows if row["student"] == label] for label in students}
    solved = {
        label: [row for row in each if row["status"] in SOLVED] for label, each in own.items()
    }
    last = {
        label: max(each, key=lambda row: row["alpha"]) for label, each in solved.items() if each
    }
    alpha = max((row["alpha"] for row in last.values()), default=math.nan)
    error = "error" if problem.channel.flip_rate == 0 else "error against the clean label"
    clauses: dict[str, list[str]] = {}
    for label, row in last.items():
        if row["alpha"] == alpha:
            quantity = students[label].kind.quantity
            clauses.setdefault(quantity, []).append(f"{value_text(row, quantity)} for {label}")
    words = QUANTITY_WORDS | {"error": error}
    told = [f"the {words[key]} is {joined(each, _MOST_STUDENTS)}" for key, each in clauses.items()]
    sentences = [f"At alpha = {spelt(alpha)}, {'; '.join(told)}."] if told else []
    empty = [row for row in rows if row["status"] == "empty"]
    if empty:
        first = min(row["alpha"] for row in empty)
        names = joined([*dict.fromkeys(row["student"] for row in empty if row["alpha"] == first)])
        sentences.append(f"At alpha = {spelt(first)} there is no {names}; a note says why.")
    return sentences or [_NO_VALUE]


def profile_summary(rows: Sequence[Record]) -> list[str]:
    """Where the students at the largest alpha and beta fit, dominate, and have the largest gap."""
    solved = [row for row in rows if row["status"] in SOLVED]
    if not solved:
        return [_NO_VALUE]
    alpha, beta = max((row["alpha"], row["beta"] or 0) for row in solved)
    rows = [row for row in solved if (row["alpha"], row["beta"] or 0) == (alpha, beta)]
    is_thermal = rows[0]["beta"] is not None
    place = f"At alpha = {spelt(alpha)}" + (f" and beta = {spelt(beta)}" if is_thermal else "")
    if len(rows) == 1:
        row = rows[0]
        least = "" if is_thermal else "least "
        return [
            f"{place}, the students at overlap {row['overlap']:.3g} have the error "
            f"{row['error']:.3g} and the {least}training error "
            f"{value_text(row, 'train_error')}."
        ]
    return [
        f"{place}, among the overlaps computed, {'; '.join(_profile_clauses(rows, is_thermal))}."
    ]


def _profile_clauses(rows: Sequence[Record], is_thermal: bool) -> Iterator[str]:
    fitting = [row["overlap"] for row in rows if row["train_error"] == 0]
    if not is_thermal and not fitting:
        yield "no student fits the examples"
    elif not is_thermal and len(fitting) < len(rows):
        yield f"students fit the examples down to the overlap {min(fitting):.3g}"
    column, sign = ("free_energy", -1) if is_thermal and rows[0]["beta"] else ("entropy", 1)
    weighed = [row for row in rows if math.isfinite(row[column])]
    if weighed and (is_thermal or len(fitting) == len(rows)):
        typical = max(weighed, key=lambda row: sign * row[column])
        error = value_text(typical, "error")
        yield f"most students lie at {typical['overlap']:.3g}, with the error {error}"
    worst = max(rows, key=lambda row: row["gap"])
    yield (
        f"the gap between test and training error is largest at {worst['overlap']:.3g}, where it "
        f"is {value_text(worst, 'gap')}"
    )


def landmarks_summary(problem: Problem, rows: Sequence[Record]) -> list[str]:
    """The three landmarks that say most of the problem."""
    values = {row["name"]: row["value"] for row in rows if row["status"] == "ok"}
    sentences = _SPARSE_LANDMARKS | _LANDMARKS if problem.teacher.family == "sparse" else _LANDMARKS
    if "separability-with-intercept" in values:  # the rules fit one, and so may go on fitting
        through_origin = "Above alpha = {:.4g}, no plane through the origin fits all the examples."
        sentences = sentences | {"separability": through_origin}
    told = [
        sentence.format(values[name])
        for name, sentence in sentences.items()
        if math.isfinite(values.get(name, math.nan))
    ]
    return told[:3] or ["The theory has no capacity or transition for this problem."]


def sweep_summary(
    verb: str,
    keys: Sequence[str],
    table: pd.DataFrame,
    series: pd.DataFrame | None,
    usual: Sequence[str],
) -> list[str]:
    """How far each value moves along a sweep over those keys, at the largest alpha and size.

    In a comparison, the students that were added come before the ``usual`` ones.
    """
    rows = _subject_rows(verb, table[table["status"].isin(SOLVED)], series)
    if verb == "compare" and series is not None:
        added = series["series"][~series["student"].isin(usual) & series["quantity"].eq("error")]
        rows = rows.sort_values("series", key=lambda names: ~names.isin(added), kind="stable")
    place = []
    for column in ("beta", "overlap") if verb == "profile" else ("dimension",):
        if column in rows and rows[column].notna().any():
            place.append(f"{column} = {spelt(rows[column].max())}")
            rows = rows[rows[column] == rows[column].max()]
    if rows.empty:
        return [_NO_VALUE]
    first_rows = rows
    if "alpha" in rows:
        place.insert(0, f"alpha = {spelt(rows['alpha'].max())}")
        first_rows = rows[rows["alpha"] == rows["alpha"].min()]
        rows = rows[rows["alpha"] == rows["alpha"].max()]

    moving, fixed, turns = [], [], []
    for subject, own in rows.groupby("subject", sort=False):
        (low, best), (high, worst) = _ends(own, keys)
        if low == high:
            fixed.append(f"{subject} is {low} wherever it has a value")
            continue
        moving.append(f"{subject} runs from {low} (at {best}) to {high} (at {worst})")
        if verb != "profile" and len(early := first_rows[first_rows["subject"] == subject]):
            (low, early_best), (high, _) = _ends(early, keys)
            if early_best != best and low != high and all(map(_has_a_clear_least, (early, own))):
                alpha = spelt(early["alpha"].iloc[0])
                turns.append(f"At alpha = {alpha}, {subject} is least at {early_best}.")
    told = [*moving, *fixed][:3] if verb in ("curve", "simulate") else (moving or fixed)[:2]
    opening = f"At {joined(place)}" if place else "Along the sweep"
    return [f"{opening}, {'; '.join(told)}.", *(turns if len(told) == 1 else ())]


def _has_a_clear_least(rows: pd.DataFrame) -> bool:
    """Whether the least value lies two standard errors, if it has any, below the next."""
    two = rows.nsmallest(2, "value")
    error = math.hypot(*two["error_se"]) if "error_se" in two else 0.0
    return bool(two["value"].max() - two["value"].min() > 2 * error)


def _subject_rows(verb: str, rows: pd.DataFrame, series: pd.DataFrame | None) -> pd.DataFrame:
    """The rows that a summary speaks of, each with a ``value`` and its ``subject``."""
    if verb == "profile":
        return rows.assign(subject="the training error", value=rows["train_error"])
    if verb == "landmarks":
        return rows.assign(subject=rows["name"])[rows["is_main"] & rows["value"].abs().lt(math.inf)]
    assert series is not None
    students = series.dropna(subset="student")
    kinds = dict(zip(students["series"], students["student"], strict=True))
    if verb == "compare":
        is_student = rows["series"].isin(kinds)
        rows = rows[is_student] if is_student.any() else rows
        if rows["dimension"].isna().any():  # the theory, if there is any
            rows = rows[rows["dimension"].isna()]
        if not is_student.any():
            bounds = [float(limit_text(value, "upper", 3)) for value in rows["value"]]
            return rows.assign(subject=rows["series"], value=bounds)
    names = rows["series" if verb == "compare" else "student"]
    quantities = [KINDS[kinds[name]].quantity for name in names]
    subjects = [f"the {each} of {name}" for each, name in zip(quantities, names, strict=True)]
    if verb != "compare":
        rows = rows.assign(value=rows["gap"].where(np.isin(quantities, "gap"), rows["error"]))
    return rows.assign(subject=subjects)


def _ends(rows: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The least and then the largest value, each with the setting that has it."""
    for at in (rows["value"].argmin(), rows["value"].argmax()):
        row = dict(rows.iloc[int(at)])
        words = (row[k] if isinstance(row[k], str) else f"{k} = {row[k]:.3g}" for k in keys)
        yield value_text(row, "value"), ", ".join(words)
