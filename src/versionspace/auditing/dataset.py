"""From a user's table to the rows that are audited, with an account of every choice made."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from versionspace.auditing import leakage
from versionspace.auditing.labels import (
    Batches,
    RowValues,
    ask_for_label,
    batches_of,
    by_size,
    classes_of,
    positive_class,
    predicted_classes,
    row_values,
    scores_of,
)
from versionspace.auditing.replicates import Replicates, find_replicates
from versionspace.auditing.scaling import fill_gaps, floor_zeros, unit_columns
from versionspace.auditing.splits import Design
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
from versionspace.text import counted, joined, listed

_CAN_BE_KEPT = (kinds.COUNTER, kinds.IDENTIFIERS, kinds.DATES, ANNOTATIONS)


@dataclass(frozen=True)
class Dataset:
    """The rows to study. The features' entries are ``values * 2**exponents``, with NaN for gaps."""

    features: Features
    values: Floats
    exponents: NDArray[np.int32]
    given: Any  # the user's own table, whose form a raw classifier gets
    roles: list[tuple[str, str]]  # each column's name, and what became of it
    classes: Levels
    positive: int | None  # more than two classes have none, unless the user names one
    label_words: str
    design: Design
    batches: Batches | None
    predictions: Indices | None
    scores: Floats | None
    unlabelled_rows: int
    notes: list[Note]
    duplicate_rows: int = 0
    replicates: Replicates | None = None  # if the groups were found in the table, and not given

    @cached_property
    def row_names(self) -> list[str]:
        """Each row's place in the file. A result pairs names with classes only if `id` is given."""
        table, rows = self.features.table, self.features.rows
        if "id" in table.options and (identifiers := table.having("id")):
            return list(map(text_of, table.column(identifiers[0]).iloc[rows]))
        return [str(name) for name in table.cells.index[rows]]

    def points(self) -> Floats:
        """The rows with their gaps filled from all rows, for what needs no split."""
        values = floor_zeros(self.values, self.values)
        return fill_gaps(values, values)

    def raw(self, constant: Iterable[int] = ()) -> Any:
        """The features in the user's own form. The columns at ``constant`` hold only their mean.

        An array's columns are known by their place, so those that were left out stay, as zeros.
        """
        features, given = self.features, self.given
        unused = [] if isinstance(given, pd.DataFrame) else list(features.left_out)
        places = sorted([*features.numeric, *features.categories, *unused])
        frame = features.table.cells.iloc[features.rows, places].copy()
        for place in constant:
            frame[place] = frame[place].mean()
        if not isinstance(given, pd.DataFrame):
            frame[unused] = 0.0
            return frame.to_numpy()
        is_same = list(map(str, given.columns)) == features.table.names
        names = given.columns if is_same else pd.Index(features.table.names)
        return frame.set_axis(names[places], axis="columns")

    def with_logarithms(self) -> "Dataset":
        """With the logarithm of each number. That of 0 is left at -inf."""
        count = len(self.features.numeric)
        if len(negative := np.flatnonzero((self.features.numbers < 0).any(axis=0))):
            names = listed([self.features.names[column] for column in negative], 5)
            raise InputError(
                f"`transform` is log, but there are negative values in {names}. Leave out "
                "`transform` if the values are logarithms already, or else `ignore` those columns."
            )
        values = np.ldexp(self.values, self.exponents)
        with np.errstate(divide="ignore"):
            np.log(values[:, :count], out=values[:, :count])
        return replace(self, values=values, exponents=np.zeros_like(self.exponents))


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
    raw: bool = False,
    needs_label: bool = True,
    **reading: Any,
) -> Dataset:
    """The rows and columns that the options pick. Without a label, all rows are of one class.

    ``reading`` has the options of `TableOptions`.
    """
    options = Reading(**reading, groups=groups)
    table, target = _table_and_label(features, labels, options, needs_label=needs_label)
    if (groups is None and not independent) or options.groups_from is not None:
        groups = next((table.names[place] for place in table.having("groups")), None)
    asked = {"groups": groups, "batch": batch, "predictions": predictions, "scores": scores}
    sources = {o: row_values(table, o, given) for o, given in asked.items() if given is not None}
    roles = _named_roles(table, target, sources, ignore)

    notes: list[Note] = []
    levels, chosen = _chosen_classes(table, target, classes, options, notes)
    rows = np.flatnonzero(np.isin(levels.codes, chosen))
    rows, members = _grouped(table, sources.get("groups"), rows, notes)
    studied, batches, answers, given_scores = by_size(levels, chosen, rows), None, None, None
    if batch is not None:
        batches = batches_of(sources["batch"], rows, studied)
    if predictions is not None:
        answers = predicted_classes(table, sources["predictions"], rows, studied)
    if scores is not None:
        given_scores = scores_of(table, sources["scores"], rows)

    found = features_of(table, [p for p in range(len(table.names)) if p not in roles], rows)
    values, exponents = unit_columns(found.matrix())
    constant = np.fmax.reduce(values) == np.fmin.reduce(values)
    notes = [*account(table), *found.notes, *notes, *_left_out_notes(found, roles)]
    is_fitted = predictions is None and scores is None
    if is_fitted and not raw:
        notes += _encoding_notes(found, constant)
    if is_fitted and constant.all():
        raise InputError(
            " ".join(["No column is usable as a feature.", *(note.text for note in notes)])
            + " An audit needs a column of numbers or categories that varies, besides the label."
        )
    roles |= found.roles()
    data = Dataset(
        features=found,
        values=values,
        exponents=exponents,
        given=features,
        roles=[(name, roles[place]) for place, name in enumerate(table.names)],
        classes=studied,
        positive=positive_class(positive, studied),
        label_words="the labels" if target.place is None else target.words,
        design=Design(studied.codes, members),
        batches=batches,
        predictions=answers,
        scores=given_scores,
        unlabelled_rows=int((levels.codes < 0).sum()),
        notes=notes,
    )
    return _checked(data, may_group=groups is None and not independent)


def _checked(data: Dataset, *, may_group: bool) -> Dataset:
    """With the warnings of leaks and copies. Replicates become the groups, or else a warning."""
    features, values = data.features, data.values
    classes, groups = data.design.labels, data.design.groups
    notes = [*data.notes, *leakage.column_checks(features, classes)]
    is_constant = (np.fmax.reduce(values) == np.fmin.reduce(values)).all()
    firsts = np.arange(len(values)) if is_constant else leakage.first_alike(values)
    measured = values if data.scores is None else np.column_stack([values, data.scores])
    replicates = find_replicates(features, measured, classes)
    if replicates and replicates.is_decisive and may_group:
        groups = replicates.groups
        data = replace(data, design=Design(classes, groups), replicates=replicates)
    elif replicates:
        notes += replicates.parted_by(groups, features, firsts)
    notes += leakage.duplicates(features, firsts, classes, groups)
    duplicates = len(firsts) - len(np.unique(firsts))
    return replace(data, duplicate_rows=duplicates, notes=list(dict.fromkeys(notes)))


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
    for option, source in {"label": target, **sources}.items():  # a Series may be one of them
        for place in table.named(source.values.name):
            if table.cells[place].array.equals(source.values.array):
                roles.setdefault(place, option)
    return roles


def _chosen_classes(
    table: Table, target: RowValues, classes: Any, options: Reading, notes: list[Note]
) -> tuple[Levels, list[int]]:
    """The label's values, and those of them that are studied."""
    if not target.words:
        return levels_of(target.values), [0]
    if classes is None and options.missing is None:
        check_class_named_na(target.values, target.words)
    levels, chosen = classes_of(target, classes)
    if merges := levels.merges_text():
        notes.append(Note(f"Took these labels as one: {merges}."))
    others = (levels.codes >= 0) & ~np.isin(levels.codes, chosen)
    notes += _rows_left_out(table, np.flatnonzero(levels.codes < 0), "without a label")
    notes += _rows_left_out(table, np.flatnonzero(others), "of other classes")
    return levels, chosen


def _grouped(
    table: Table, subjects: RowValues | None, rows: Indices, notes: list[Note]
) -> tuple[Indices, Indices]:
    """The rows that have a group, and their groups."""
    if subjects is None:
        return rows, np.arange(len(rows))
    levels = levels_of(subjects.values.iloc[rows])
    if len(levels.keys) < 2:
        raise InputError(
            f"The groups{subjects.aside} number {len(levels.keys)}, so nothing can be held "
            "out. Give `groups` a column that names each row's subject, or leave it out."
        )
    known = levels.codes >= 0
    notes += _rows_left_out(table, rows[~known], "without a group")
    if merges := levels.merges_text():
        notes.append(Note(f"Took these groups as one: {merges}."))
    if len(levels.keys) == known.sum():
        text = (
            f"No two rows share a value of {subjects.words}, so `groups` changes "
            "nothing. It should name the subject, not the row."
        )
        notes.append(Note(text, "warning"))
    return rows[known], levels.codes[known]


def _rows_left_out(table: Table, rows: Indices, why: str) -> Iterator[Note]:
    if len(rows):
        yield Note(f"Left out {counted(len(rows), 'row')} {why}: {table.rows_text(rows)}.")


def _left_out_notes(found: Features, roles: dict[int, str]) -> Iterator[Note]:
    table = found.table
    if ignored := sorted(place for place, role in roles.items() if role == "ignored"):
        yield Note(f"Left out {table.columns_text(ignored)}, as asked.")
    for why in dict.fromkeys(found.left_out.values()):
        places = sorted(place for place in found.left_out if found.left_out[place] == why)
        remedy = " `keep` makes such a column a feature." if why in _CAN_BE_KEPT else ""
        yield Note(f"Left out {table.columns_text(places)}, holding {why}.{remedy}")


def _encoding_notes(found: Features, constant: Flags) -> Iterator[Note]:
    """What was filled in; and, as details, what was encoded or never varies."""
    table, numeric = found.table, np.array(found.numeric, dtype=int)
    if (gaps := np.isnan(found.numbers)).any():
        yield Note(
            f"{counted(int(gaps.sum()), 'missing value')} in "
            f"{table.columns_text(numeric[gaps.any(axis=0)])}: each was set to its column's mean "
            "over the training rows."
        )
    if found.categories:
        sizes = [
            f"{table.columns_text([place])} ({len(levels.keys)})"
            for place, levels in found.categories.items()
        ]
        yield Note(
            f"Encoded the categories of {joined(sizes, 8)}. A missing value is a category of its "
            "own, and k categories count as k - 1 features.",
            "detail",
        )
    if len(flat := numeric[constant[: len(numeric)]]):
        yield Note(f"Nothing varies in {table.columns_text(flat)}, which adds no rank.", "detail")
