"""What a result's problem, columns and series are called, and what is known of each series."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from versionspace.bounds.series import BOUNDS, CONSISTENT, BoundKind
from versionspace.display.text import cell_text, differ
from versionspace.model.channels import CHANNELS
from versionspace.model.patterns import PATTERNS
from versionspace.model.priors import PRIORS
from versionspace.model.selections import SELECTIONS, selection_from
from versionspace.model.students import KINDS, StudentKind, student_named
from versionspace.model.titles import recorded_words
from versionspace.result_data import KEY_COLUMNS, QUANTITY_WORDS, ResultData
from versionspace.text import printable

ALPHA, BETA = "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}"

_AXES = {
    "alpha": f"examples per weight, {ALPHA}",
    "beta": f"inverse temperature, {BETA}",
    **QUANTITY_WORDS,
    "error": "generalization error",
    "overlap": "overlap with the teacher, R",
    "entropy": "entropy per weight",
    "free_energy": "free energy per weight",
    "dimension": "inverse size, 1/N",
    "hidden": "hidden units, K",
    "error_positive": "error on the positive class",
    "error_negative": "error on the negative class",
    "separable_share": "share of separable trials",
    "examples": "examples, p",
    "kept_error": "error on examples like the kept ones",
    "rademacher": "Rademacher complexity",
}
_SYMBOLS = {"alpha": ALPHA, "beta": BETA, "overlap": "R", "hidden": "K", "dimension": "N"}
RIGOUR_WORDS = {  # for what is no theorem
    "conjecture": "conjecture",
    "replica": "replica result",
    "proved": "replica result, since proved",
}


def verb_of(result: ResultData) -> str:
    return str(result.parameters["verb"]) if result.kind == "sweep" else result.kind


def swept_keys(result: ResultData) -> list[str]:
    """The columns that a sweep put in front of its verb's."""
    return [name for name in result.parameters.get("over") or () if name != "alpha"]


def name_column(result: ResultData) -> str | None:
    """The key that names a row's student, bound or landmark, if the verb has one."""
    return next((n for n, kind in KEY_COLUMNS[verb_of(result)].items() if kind is str), None)


def number_keys(result: ResultData) -> list[str]:
    """The numbers that tell the rows of one name apart: those swept, then the verb's own."""
    own = [name for name, kind in KEY_COLUMNS[verb_of(result)].items() if kind is not str]
    return [*swept_keys(result), *own]


def problem_words(result: ResultData) -> str:
    """The problem, such as "parity machine, K = 3", less what a sweep varies; or nothing."""
    over = {name: result.parameters["over"][name] for name in swept_keys(result)}
    varied = [name for name, values in over.items() if len(values) > 1]
    first = {name: values[0] for name, values in over.items()}
    if "selection" in varied:
        first["selection"] = None
    return printable(recorded_words(result.parameters | first, varied))


def title(result: ResultData) -> str:
    over = f" over {' and '.join(result.parameters['over'])}" if result.kind == "sweep" else ""
    asked = ", ".join(filter(None, [problem_words(result), *condition_words(result)]))
    return ": ".join(filter(None, [printable(verb_of(result) + over), asked]))


def condition_words(result: ResultData) -> list[str]:
    """A temperature or a margin above 0 that all rows share, since no column shows it."""
    values = {name: result.parameters.get(name) for name in ("temperature", "margin")}
    return [setting_words(k, v) for k, v in values.items() if isinstance(v, float | int) and v]


def axis_words(result: ResultData, column: str) -> str:
    if column == "alpha" and result.parameters.get("per") == "input":
        return f"examples per input, {ALPHA}"
    is_shell = verb_of(result) == "profile" and result.parameters["machine"] == "spherical"
    if column == "entropy" and is_shell:
        return "entropy per weight, relative to all students at R"
    if column in _AXES:
        return _AXES[column]
    meanings = {
        each.metadata["number"].meaning
        for kind in (CHANNELS | PATTERNS | PRIORS | SELECTIONS).values()
        for each in fields(kind)
        if each.name == column and "number" in each.metadata
    }
    if len(meanings) == 1 and column in swept_keys(result):
        return f"{column}: {meanings.pop().removeprefix('the ')}"
    return column.replace("_", " ")


def setting_words(column: str, value: Any) -> str:
    """A value with its name, such as "K = 3" or "label noise 0.1"."""
    if column == "selection":
        return selection_from(value).words()
    name = f"{_SYMBOLS[column]} =" if column in _SYMBOLS else column.replace("_", " ")
    return f"{name} {cell_text(value, 4)}"


@dataclass(frozen=True)
class Series:
    """One name in a result's table: a student, a bound, or neither."""

    words: str
    owner: str = ""  # the words of the student whose colour it has
    student: StudentKind | None = None
    bound: BoundKind | None = None
    is_on_kept: bool = False  # a student's error on examples like the kept ones

    @property
    def quantity(self) -> str:
        if self.is_on_kept:
            return "kept_error"
        kind = self.bound or self.student
        return kind.quantity if kind else "error"

    def search_gives(self, column: str) -> str | None:
        """From which side a search bounds that column, if it does."""
        gives = self.student.search_gives if self.student else None
        quantity = "error" if column == "kept_error" else column
        return gives[1] if gives and gives[0] == quantity else None

    def caveat(self, result: ResultData, rows: pd.DataFrame) -> str:
        """How far to trust these rows of the theory, such as "RS to 1RSB, partly unstable"."""
        if "stable" not in rows:
            return ""
        solved = rows[rows["stable"].notna() | rows["status"].eq("approximate")]
        inexact = is_inexact(result, solved)
        words = [RIGOUR_WORDS.get(self.bound.rigour, "")] if self.bound else []
        is_extreme = self.student.search_gives if self.student else not self.bound
        if (is_extreme and _has_chosen_steps(result)) or inexact.any():
            methods = list(solved["method"].dropna().unique())
            words.append(" to ".join(dict.fromkeys(methods[:1] + methods[-1:])))
        if inexact.any():
            flaw = "approximate" if solved["status"].eq("approximate").any() else "unstable"
            words.append(flaw if inexact.all() else f"partly {flaw}")
        if "branch" in rows and rows["branch"].eq("metastable").any():
            words.append("metastable")
        return printable(", ".join(filter(None, words)))


def is_inexact(result: ResultData, rows: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows come from an ansatz known to be wrong, whether or not the user chose it.

    Under full RSB an unstable level is ``ok`` only where further steps change nothing visible.
    """
    found = rows["status"].eq("approximate")
    if "stable" in rows and _has_chosen_steps(result):
        found |= rows["stable"].eq(False) & rows["status"].eq("ok")
    return found.fillna(False).astype(bool)


def _has_chosen_steps(result: ResultData) -> bool:
    return isinstance(result.parameters.get("rsb"), int)


def series_of(result: ResultData) -> dict[str, Series]:
    """Each name of the table, as the detail "series" describes it."""
    column, table = name_column(result), result.table
    if column is None:
        return {"": Series("")}
    if verb_of(result) == "landmarks":
        return {name: Series(printable(name), name) for name in table[column].unique()}
    found: dict[str, Series] = {}
    for row in result.details["series"].to_dict("records"):
        name = row["series"]
        if pd.isna(row["student"]):
            bound = BOUNDS[name]
            covered = table[table[column] == bound.covers]
            owner = _student_series(result, name, KINDS[bound.covers], covered)
            series = Series(bound.words, owner.words, bound=bound)
        else:
            series = _student_series(
                result, name, KINDS[row["student"]], table[table[column] == name]
            )
        found[name] = replace(series, is_on_kept=row.get("quantity") == "kept_error")
    counts = Counter((each.words, each.quantity) for each in found.values())
    for name, each in found.items():
        if counts[each.words, each.quantity] > 1:  # only their labels tell them apart
            found[name] = replace(each, words=printable(name), owner=name)
    return found


def _student_series(
    result: ResultData, label: str, kind: StudentKind, rows: pd.DataFrame
) -> Series:
    words = printable(label)
    if kind.is_named:
        words = ", ".join([kind.words, *_setting_labels(result, kind, rows)])
    return Series(words, words, kind)


def _setting_labels(result: ResultData, kind: StudentKind, rows: pd.DataFrame) -> Iterator[str]:
    """The words for the student's first number, and for any setting that is not its default."""
    for key, default in student_named(kind.name).settings().items():
        value = result.parameters.get(key)
        if isinstance(value, list):  # the students differ in it, so only the rows can say
            used = rows[key].dropna().unique() if key in rows else []
            value = "best" if len(used) > 1 else next(iter(used), None)
        is_telling = value != default or (default and key == kind.keys[0])
        if value is not None and is_telling and key not in swept_keys(result):
            yield f"{value} {key}" if isinstance(value, str) else setting_words(key, value)


def comparable_rows(
    result: ResultData, rows: pd.DataFrame, *, tested: bool = False
) -> tuple[pd.DataFrame, str]:
    """Rows of a comparison as they may stand side by side, and the column of their errors.

    Bounds are on the test error, so beside one, or if ``tested``, every error is a test error. A
    bound for students that fit all the examples is empty where there is none.
    """
    table, series = result.table, series_of(result)
    is_error = rows["series"].map({n: each.quantity == "error" for n, each in series.items()})
    is_bound = rows["series"].map({n: each.bound is not None for n, each in series.items()})
    places = [table[key] for key in number_keys(result) if key != "dimension"]
    kinds = table["series"].map({n: s.student and s.student.name for n, s in series.items()})
    fitting = kinds.isin(CONSISTENT) & table["dimension"].isna()
    # With an intercept one may fit where the others cannot. A gibbs with a value may be warm.
    is_found = fitting & kinds.ne("gibbs") & table["value"].notna()
    is_empty = fitting & table["status"].eq("empty")
    any_empty, any_found = (each.groupby(places).transform("any") for each in (is_empty, is_found))
    has_none = (any_empty & ~any_found)[rows.index]
    needs_fit = {n: bool(s.bound and s.bound.covers in CONSISTENT) for n, s in series.items()}
    uncovered = rows["series"].map(needs_fit) & has_none & rows["value"].notna()
    rows = rows.assign(
        value=rows["value"].mask(uncovered),
        vacuous=rows["vacuous"].mask(uncovered),
        status=rows["status"].mask(uncovered, "empty"),
    )
    students = rows[is_error & ~is_bound]
    has_bound = rows["value"][is_error & is_bound].notna().any()
    if not ((tested or has_bound) and differ(students["value"], students["test_error"])):
        return rows, "error"
    for suffix in ("", "_se"):
        rows.loc[students.index, f"value{suffix}"] = students[f"test_error{suffix}"]
    return rows, "test_error"
