"""The sentences that a sweep opens with: how far each value moves, and where it is least."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from versionspace.answer import Answer, setting_text
from versionspace.display.text import differ, limit_text
from versionspace.model.students import KINDS
from versionspace.result_data import as_frame
from versionspace.text import joined, spelt
from versionspace.verbs.replica import NO_VALUE, SOLVED, value_text


def sweep_summary(answer: Answer, keys: Sequence[str], usual: Sequence[str]) -> list[str]:
    """How far each value moves along a sweep over those keys, at the largest alpha and size.

    In a comparison, the students that were added come before the ``usual`` ones.
    """
    verb, rows = answer.parameters["verb"], _subject_rows(answer, usual)
    place = []
    for column in ("beta", "overlap") if verb == "profile" else ("dimension",):
        if column in rows and rows[column].notna().any():
            place.append(f"{column} = {spelt(rows[column].max())}")
            rows = rows[rows[column] == rows[column].max()]
    if rows.empty:
        return [NO_VALUE]
    first_rows = rows
    along, symbol = ("examples", "p") if "examples" in answer.parameters else ("alpha", "alpha")
    if along in rows:
        place.insert(0, f"{symbol} = {spelt(rows[along].max())}")
        first_rows = rows[rows[along] == rows[along].min()]
        rows = rows[rows[along] == rows[along].max()]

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
                first = spelt(early[along].iloc[0])
                turns.append(f"At {symbol} = {first}, {subject} is least at {early_best}.")
    told = [*moving, *fixed][:3] if verb in ("curve", "simulate") else (moving or fixed)[:2]
    opening = f"At {joined(place)}" if place else "Along the sweep"
    return [f"{opening}, {'; '.join(told)}.", *(turns if len(told) == 1 else ())]


def _has_a_clear_least(rows: pd.DataFrame) -> bool:
    """Whether the least value lies two standard errors, if it has any, below the next."""
    two = rows.nsmallest(2, "value")
    error = (
        math.hypot(*two["value_se"])
        if "dimension" in two and two["dimension"].notna().any()
        else 0.0
    )
    return bool(two["value"].max() - two["value"].min() > 2 * error)


def _subject_rows(answer: Answer, usual: Sequence[str]) -> pd.DataFrame:
    """The rows to speak of, with a ``subject``, a ``value`` and, if simulated, a ``value_se``."""
    verb, table = answer.parameters["verb"], as_frame(answer.table)
    rows = table[table["status"].isin(SOLVED)]
    if verb == "profile" and "hidden" in answer.parameters:  # a tree's rows have no other
        return rows.assign(subject="the entropy", value=rows["entropy"])
    if verb == "profile":
        return rows.assign(subject="the training error", value=rows["train_error"])
    if verb == "landmarks":
        return rows.assign(subject=rows["name"])[rows["is_main"]]
    series = as_frame(answer.details["series"])
    kinds = series.dropna(subset="student").set_index("series")["student"]
    if verb == "compare":
        errors = series[series["quantity"].eq("error")]
        added = errors["series"][~errors["student"].isin(usual)]
        return _compared_rows(rows, kinds, errors["series"], added)
    is_gap = rows["student"].map(lambda name: KINDS[kinds[name]].quantity).eq("gap")
    values = {
        f"value{ending}": rows[f"gap{ending}"].where(is_gap, rows[f"error{ending}"])
        for ending in (("", "_se") if verb == "simulate" else ("",))
    }
    error = "clean-label error" if differ(rows["error"], rows["test_error"]) else "error"
    return rows.assign(subject=_subjects(rows, "student", kinds, error), **values)


def _compared_rows(
    rows: pd.DataFrame, kinds: pd.Series, errors: pd.Series, added: pd.Series
) -> pd.DataFrame:
    """The students' rows, or else the bounds': in theory, unless an ``added`` one has none.

    As in the table, the ``errors`` are test errors.
    """
    students = rows[rows["series"].isin(kinds.index)]
    if students.empty:
        rows = rows[rows["dimension"].isna()]
        bounds = [float(limit_text(value, "upper", 3)) for value in rows["value"]]
        return rows.assign(subject=rows["series"], value=bounds)
    rows = students[students["dimension"].isna()]
    if rows.empty or (added.isin(students["series"]) & ~added.isin(rows["series"])).any():
        rows = students[students["dimension"].notna()]
    rows = rows.sort_values("series", key=lambda names: ~names.isin(added), kind="stable")
    is_error = rows["series"].isin(errors) & rows["test_error"].notna()
    error = (
        "test error" if differ(rows["value"][is_error], rows["test_error"][is_error]) else "error"
    )
    tested = {
        f"value{ending}": rows[f"test_error{ending}"].where(is_error, rows[f"value{ending}"])
        for ending in ("", "_se")
    }
    return rows.assign(subject=_subjects(rows, "series", kinds, error), **tested)


def _subjects(rows: pd.DataFrame, column: str, kinds: pd.Series, error: str) -> list[str]:
    """What each student's value is. A search gives that of an extreme one from one side only."""
    searched, words = set(rows[column][rows["method"].isin(["search"])]), {}
    for name in rows[column].unique():
        kind = KINDS[kinds[name]]
        words[name] = (
            f"the gap of {kind.name}" if kind.quantity == "gap" else f"the {error} of {name}"
        )
        if name in searched and kind.search_gives and kind.search_gives[0] == kind.quantity:
            words[name] = f"the {kind.search_gives[1]} on {words[name]}"
    return [words[name] for name in rows[column]]


def _ends(rows: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The least and then the largest value, each with the setting that has it."""
    for at in (rows["value"].argmin(), rows["value"].argmax()):
        row = {str(key): value for key, value in rows.iloc[[int(at)]].to_dict("records")[0].items()}
        branch = " (metastable)" if row.get("branch") == "metastable" else ""
        yield value_text(row, "value") + branch, setting_text({key: row[key] for key in keys})
