"""From a user's table to the rows that are audited, with an account of every choice made."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from versionspace.auditing import leakage
from versionspace.auditing.labels import (
    RowValues,
    ask_for_label,
    classes_of,
    positive_class,
    predicted_classes,
    row_values,
    rows_left_out,
    scores_of,
)
from versionspace.auditing.replicates import GroupColumn, Replicates, find_replicates
from versionspace.auditing.scaling import unit_columns
from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.numerics.arrays import Flags, Floats, Indices
from versionspace.tables import kinds
from versionspace.tables.cells import text_of
from versionspace.tables.features import ANNOTATIONS, Features, features_of
from versionspace.tables.gaps import account
from versionspace.tables.levels import Levels, check_class_named_na, levels_of
from versionspace.tables.options import Reading
from versionspace.tables.reading import arranged, as_table
from versionspace.tables.table import Table
from versionspace.text import counted, joined

_END_COLUMNS = 20  # a column that numbers subjects or their rows stands this near an end
_CAN_BE_KEPT = (kinds.COUNTER, kinds.IDENTIFIERS, kinds.DATES, ANNOTATIONS)


@dataclass(frozen=True)
class Dataset:
    """The rows to study. The table's entries are ``values * 2**exponents``, with NaN for gaps.

    Classes are numbered by falling size, so that no result depends on how labels are spelt.
    """

    values: Floats
    exponents: NDArray[np.int32]
    numeric: int  # so many columns of ``values`` are numbers; the rest indicate categories
    features: int  # k categories count as k - 1
    feature_names: list[str]  # of the columns of ``values``
    possible_leaks: dict[str, int]  # columns of ``values`` that may be no measurements, by name
    raw: Callable[[], Any]  # the features' columns, neither encoded nor scaled
    row_names: list[str]

    codes: Indices  # each row's class
    class_names: tuple[str, ...]
    class_values: tuple[Any, ...]  # as the user gave them
    positive: int | None  # more than two classes have none, unless the user names one
    label_words: str
    groups: Indices  # numbered from 0; a row on its own is a group of one
    replicates: Replicates | None  # if the groups were found in the table, and not given
    batch: Indices | None
    batch_names: tuple[str, ...]
    batch_words: str
    predictions: Indices | None
    scores: Floats | None

    file_name: str | None
    checksum: str | None  # SHA-256 of the file's bytes
    options: dict[str, Any]  # the reading options that were given
    roles: list[tuple[str, str]]  # each column's name, and what became of it
    unlabelled_rows: int
    duplicate_rows: int
    notes: list[Note]


def prepare(
    features: Any,
    labels: Any = None,
    *,
    classes: Any = None,
    groups: Any = None,
    ignore: Any = None,
    positive: Any = None,
    batch: Any = None,
    predictions: Any = None,
    scores: Any = None,
    independent: bool = False,
    needs_label: bool = True,
    **reading: Any,
) -> Dataset:
    """The rows and columns that the options pick. Without a label, all rows are of one class.

    ``reading`` has the options of `TableOptions`.
    """
    options = Reading(**reading, groups=groups)
    table, target = _table_and_label(features, labels, options, needs_label=needs_label)
    if groups is None or options.groups_from is not None:
        groups = next((table.names[place] for place in table.having("groups")), None)
    asked = {"groups": groups, "batch": batch, "predictions": predictions, "scores": scores}
    sources = {o: row_values(table, o, given) for o, given in asked.items() if given is not None}
    roles = _named_roles(table, target, sources, ignore)

    levels, chosen = _chosen_classes(target, classes, options)
    notes = _label_notes(table, levels, chosen)
    rows = np.flatnonzero(np.isin(levels.codes, chosen))
    rows, members = _grouped(table, sources.get("groups"), rows, notes)
    order, codes = _by_size(levels, chosen, rows)
    keys, names = [levels.keys[c] for c in order], tuple(levels.names[c] for c in order)
    batches, batch_names = _batches(sources.get("batch"), rows)
    answers = None
    if "predictions" in sources:
        answers = predicted_classes(table, sources["predictions"], rows, keys, names)

    places = [place for place in range(len(table.names)) if place not in roles]
    found = features_of(table, places, rows)
    values, exponents = unit_columns(found.matrix())
    constant = np.fmax.reduce(values) == np.fmin.reduce(values)
    notes = [*account(table), *found.notes, *notes]
    notes += _column_notes(table, found, roles, constant)
    is_fitted = predictions is None and scores is None
    if is_fitted and constant.all():
        raise InputError(
            " ".join(["No column is usable as a feature.", *(note.text for note in notes)])
            + " An audit needs a column of numbers or categories that varies, besides the label."
        )
    roles |= found.roles()
    firsts = np.arange(len(rows)) if constant.all() else leakage.first_alike(values)
    given_scores = None if scores is None else scores_of(table, sources["scores"], rows)
    replicates, warnings = None, []
    if len(names) > 1:
        measured = values if given_scores is None else np.column_stack([values, given_scores])
        replicates = find_replicates(measured, codes, _group_columns(table, found, rows))
        if replicates and replicates.is_decisive and not independent and groups is None:
            members = replicates.groups
        elif replicates:
            warnings += _replicate_warnings(table, rows, replicates, members, firsts)
            replicates = None
    notes += leakage.column_checks(table, found, rows, codes)
    warnings += leakage.duplicate_warnings(table, rows, firsts, codes, members)
    notes += [Note(text, "warning") for text in warnings]
    return Dataset(
        values=values,
        exponents=exponents,
        numeric=len(found.numeric),
        features=found.count,
        feature_names=found.names(table),
        possible_leaks={
            table.columns_text([place]): found.numeric.index(place)
            for place in found.doubtful
            if place not in found.left_out
        },
        raw=lambda: _raw(features, table, found, rows),
        row_names=_row_names(table, rows, is_asked="id" in table.options),
        codes=codes,
        class_names=names,
        class_values=tuple(levels.values[code] for code in order),
        positive=positive_class(positive, keys, names),
        label_words="the labels" if target.place is None else target.words,
        groups=members,
        replicates=replicates,
        batch=batches,
        batch_names=batch_names,
        batch_words=sources["batch"].words if "batch" in sources else "",
        predictions=answers,
        scores=given_scores,
        file_name=table.file.get("name"),
        checksum=table.file.get("sha256"),
        options=table.options,
        roles=[(name, roles[place]) for place, name in enumerate(table.names)],
        unlabelled_rows=int((levels.codes < 0).sum()),
        duplicate_rows=len(rows) - len(np.unique(firsts)),
        notes=list(dict.fromkeys(notes)),
    )


def _chosen_classes(target: RowValues, classes: Any, options: Reading) -> tuple[Levels, list[int]]:
    """The label's values, and those of them that are studied."""
    if not target.words:
        return levels_of(target.values), [0]
    if classes is None and options.missing is None:
        check_class_named_na(target.values, target.words)
    return classes_of(target, classes)


def _group_columns(table: Table, found: Features, rows: Indices) -> list[GroupColumn]:
    """The columns, and the index, that might name the subjects or count their rows."""
    made: dict[int, Sequence[int]] = {
        place: () for place, why in found.left_out.items() if why != kinds.DATES
    }
    for index, place in enumerate(found.numeric):
        is_outer = min(index, len(found.numeric) - 1 - index) < _END_COLUMNS
        if is_outer and not np.nansum(found.numbers[:, index] % 1):
            made[place] = [index]
    start = len(found.numeric)
    for place, levels in found.categories.items():
        made[place] = range(start, start := start + len(np.unique(levels.codes)))
    columns = [(table.columns_text([p]), table.cells[p], made[p]) for p in sorted(made)]
    candidates = []
    for words, column, features in [*columns, ("the index", table.cells.index.to_series(), ())]:
        cells, is_text = column.iloc[rows], column.dtype.kind == "O"
        cells = cells.map(text_of, na_action="ignore") if is_text else cells
        codes, values = pd.factorize(cells, sort=not is_text)
        names = list(values) if is_text and len(values) ** 2 >= len(rows) else []
        candidates.append(GroupColumn(words, codes, names, features))
    return candidates


def _replicate_warnings(
    table: Table, rows: Indices, replicates: Replicates, groups: Indices, firsts: Indices
) -> list[str]:
    """A warning of replicates that the groups part. Exact copies have a warning of their own."""
    first_rows = np.unique(replicates.groups, return_index=True)[1][replicates.groups]
    parted = np.flatnonzero((groups != groups[first_rows]) & (firsts != firsts[first_rows]))
    if not len(parted):
        return []
    example = table.rows_text(rows[replicates.groups == replicates.groups[parted[0]]])
    return [
        f"Some rows look like replicates, such as {example}: {replicates.evidence}. They were not "
        "kept together. If they repeat one subject, errors look too low: join them with `groups`."
    ]


def _is_sample_sheet(table: Table, labels: Any, options: Reading) -> bool:
    """Whether ``labels`` is a table, and not the classes themselves or their column's name."""
    if isinstance(labels, pd.DataFrame):
        return labels.shape[1] > 1 or options.label is not None or options.id is not None
    if isinstance(labels, str):
        return not table.named(labels) and (Path(labels).suffix != "" or options.label is not None)
    return isinstance(labels, os.PathLike) or hasattr(labels, "read")


def _table_and_label(
    features: Any, labels: Any, options: Reading, *, needs_label: bool
) -> tuple[Table, RowValues]:
    """The arranged table and its label. One that is not needed nor given has no words."""
    table = as_table(features)
    if _is_sample_sheet(table, labels, options):
        options, labels = replace(options, labels=labels), None
    if labels is not None and options.label is not None:
        raise InputError("Both `labels` and `label` are given. Give the values, or their column.")
    table = arranged(table, options)
    if labels is not None:
        return table, row_values(table, "labels", labels)
    if options.label is not None and options.label_from is None:
        return table, row_values(table, "label", options.label)
    if places := table.having("label"):
        return table, row_values(table, "label", table.names[places[0]])
    if needs_label:
        raise ask_for_label(table)
    return table, RowValues(pd.Series(np.zeros(len(table.cells))), None, "")


def _raw(given: Any, table: Table, found: Features, rows: Indices) -> Any:
    """The features in the user's own form, with numbers as read and categories as words."""
    is_same = isinstance(given, pd.DataFrame) and list(map(str, given.columns)) == table.names
    places = sorted([*found.numeric, *found.categories])
    frame = table.cells.iloc[rows, places]
    is_read = [dtype.kind not in "fiub" for dtype in frame[found.numeric].dtypes]
    if read := np.flatnonzero(is_read).tolist():
        numbers = pd.DataFrame(found.numbers[:, read], frame.index, np.take(found.numeric, read))
        frame = pd.concat([frame.drop(columns=numbers.columns), numbers], axis="columns")[places]
    if not isinstance(given, pd.DataFrame):
        return frame.to_numpy()
    names = given.columns if is_same else pd.Index(table.names)
    return frame.set_axis(names[places], axis="columns")


def _row_names(table: Table, rows: Indices, *, is_asked: bool) -> list[str]:
    """Each row's place in the file. A result pairs names with classes only if `id` was given."""
    if is_asked and (identifiers := table.having("id")):
        return list(map(text_of, table.column(identifiers[0]).iloc[rows]))
    return [str(name) for name in table.cells.index[rows]]


def _named_roles(
    table: Table, target: RowValues, sources: dict[str, RowValues], ignore: Any
) -> dict[int, str]:
    """The columns that an option takes out of the features."""
    roles = dict.fromkeys(() if ignore is None else table.find_all("ignore", ignore), "ignored")
    # One column may be both the batch and the groups; it is then listed as the groups.
    roles |= {s.place: option for option, s in reversed(sources.items()) if s.place is not None}
    if target.place is not None:
        if target.place in roles:
            option = "ignore" if roles[target.place] == "ignored" else roles[target.place]
            raise InputError(f"`{option}` names the label, {target.words}. Name another column.")
        roles[target.place] = "label"
    return roles


def _by_size(levels: Levels, chosen: list[int], rows: Indices) -> tuple[list[int], Indices]:
    """The chosen levels, largest first, and each row's place among them."""
    sizes = np.bincount(levels.codes[rows], minlength=len(levels.keys))
    order = sorted(chosen, key=lambda code: -sizes[code])
    if not sizes[order[-1]]:
        raise InputError(
            f"No row of the class {quoted(levels.names[order[-1]])} has a group. Fill in `groups`."
        )
    places = np.zeros(len(sizes), np.intp)
    places[order] = np.arange(len(order))
    return order, places[levels.codes[rows]]


def _batches(source: RowValues | None, rows: Indices) -> tuple[Indices | None, tuple[str, ...]]:
    """Each row's batch, and their names. Rows with none form one of their own."""
    if source is None:
        return None, ()
    levels = levels_of(source.values.iloc[rows])
    if (levels.codes >= 0).all():
        return levels.codes, tuple(levels.names)
    return levels.codes % (len(levels.keys) + 1), (*levels.names, "missing")


def _label_notes(table: Table, levels: Levels, chosen: list[int]) -> list[Note]:
    merges = levels.merges_text()
    others = (levels.codes >= 0) & ~np.isin(levels.codes, chosen)
    return [
        *([Note(f"Took these labels as one: {merges}.")] if merges else []),
        *rows_left_out(table, np.flatnonzero(levels.codes < 0), "without a label"),
        *rows_left_out(table, np.flatnonzero(others), "of other classes"),
    ]


def _grouped(
    table: Table, subjects: RowValues | None, rows: Indices, notes: list[Note]
) -> tuple[Indices, Indices]:
    """The rows that have a group, and their groups."""
    if subjects is None:
        return rows, np.arange(len(rows))
    levels = levels_of(subjects.values.iloc[rows])
    if len(levels.keys) < 2:
        raise InputError(
            f"The groups, {subjects.words}, number {len(levels.keys)}, so nothing can be held "
            "out. Give `groups` a column that names each row's subject, or leave it out."
        )
    known = levels.codes >= 0
    notes += rows_left_out(table, rows[~known], "without a group")
    if merges := levels.merges_text():
        notes.append(Note(f"Took these groups as one: {merges}."))
    if len(levels.keys) == known.sum():
        text = (
            f"No two rows share a value of {subjects.words}, so `groups` changes "
            "nothing. It should name the subject, not the row."
        )
        notes.append(Note(text, "warning"))
    return rows[known], levels.codes[known]


def _column_notes(
    table: Table, found: Features, roles: dict[int, str], constant: Flags
) -> list[Note]:
    """What was left out or filled in; and, as details, what was encoded or never varies."""
    notes, details = [], []
    if ignored := sorted(place for place, role in roles.items() if role == "ignored"):
        notes.append(f"Left out {table.columns_text(ignored)}, as asked.")
    for why in dict.fromkeys(found.left_out.values()):
        places = sorted(place for place in found.left_out if found.left_out[place] == why)
        remedy = " `keep` makes such a column a feature." if why in _CAN_BE_KEPT else ""
        notes.append(f"Left out {table.columns_text(places)}, holding {why}.{remedy}")
    if found.categories:
        sizes = [
            f"{table.columns_text([place])} ({len(levels.keys)})"
            for place, levels in found.categories.items()
        ]
        details.append(
            f"Encoded the categories of {joined(sizes, 8)}. A missing value is a category of its "
            "own, and k categories count as k - 1 features."
        )
    numeric = np.array(found.numeric, dtype=int)
    if len(flat := numeric[constant[: len(numeric)]]):
        details.append(f"Nothing varies in {table.columns_text(flat)}, which adds no rank.")
    if (gaps := np.isnan(found.numbers)).any():
        notes.append(
            f"{counted(int(gaps.sum()), 'missing value')} in "
            f"{table.columns_text(numeric[gaps.any(axis=0)])}: each was set to its column's mean "
            "over the training rows."
        )
    return [*map(Note, notes), *(Note(text, "detail") for text in details)]
