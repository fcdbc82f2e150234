"""From a file, or a table in memory, to a table with a row for each sample."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from versionspace.checks import quoted, unused
from versionspace.errors import InputError
from versionspace.notes import Note
from versionspace.tables.cells import with_lists_as_text
from versionspace.tables.formats.arff import ARFF
from versionspace.tables.formats.delimited import DELIMITED
from versionspace.tables.formats.format import File
from versionspace.tables.formats.geo import GEO
from versionspace.tables.formats.libsvm import LIBSVM
from versionspace.tables.formats.orange import ORANGE
from versionspace.tables.formats.statistical import PARQUET, SAS, SPSS, STATA
from versionspace.tables.formats.workbook import WORKBOOK
from versionspace.tables.gaps import (
    account,
    with_kept_codes,
    with_rule,
    without_declared,
    without_far_codes,
)
from versionspace.tables.grid import Grid, typed_columns, values_of, with_texts
from versionspace.tables.layout import turned_if_needed
from versionspace.tables.long_form import long_form_hint, pivoted
from versionspace.tables.options import FileOptions, Reading, ReadingOptions, as_list
from versionspace.tables.roles import declared
from versionspace.tables.sample_sheet import identifiers, with_sheet
from versionspace.tables.sizes import check_size
from versionspace.tables.source import name_of, read_bytes, unpacked
from versionspace.tables.table import Table
from versionspace.text import counted

# The first that recognises a file reads it. Binary formats come before those that decode it.
FORMATS = (WORKBOOK, PARQUET, STATA, SPSS, SAS, GEO, ARFF, LIBSVM, ORANGE, DELIMITED)

# The fields of a table that a DataFrame carries along.
_ATTRS = ("unparsed", "censored", "substitutes", "roles", "file", "options")


def load(source: Any, options: Reading) -> pd.DataFrame:
    """The table in a file, arranged as the options say, with its account in ``attrs``."""
    data, name = read_bytes(source), name_of(source)
    sheet = None
    if options.labels is not None or options.labels_sheet is not None:
        sheet = _sample_sheet(options, data, name)
        is_same_file = sheet.file.get("sha256") == hashlib.sha256(data).hexdigest()
        taken = sheet.options.get("sheet") if is_same_file else None
        options = replace(options, samples=identifiers(sheet, options.id), taken_sheet=taken)
    table = _read(data, name, options)
    del data
    table = _finished(replace(table, options={}), sheet, options, is_typed=options.missing is None)
    frame = table.cells.set_axis(table.names, axis="columns")
    said = [f"{'Warning: ' * (note.level == 'warning')}{note.text}" for note in account(table)]
    frame.attrs = {name: getattr(table, name) for name in _ATTRS}
    frame.attrs |= {"reading": said, "notes": [[each.text, each.level] for each in table.notes]}
    return frame


def as_table(features: Any) -> Table:
    """The table in a DataFrame or an array, with the account that `load` may have left there."""
    frame = _as_frame(features)
    if frame.empty:
        raise InputError("The table has no rows or no columns. Pass one row for each example.")
    cells = frame.copy(deep=False)
    cells.columns = pd.RangeIndex(frame.shape[1])
    cells.attrs = {}  # pandas would copy them at every step
    for place in np.flatnonzero(cells.dtypes == "object").tolist():
        column = cells[place]
        if (texts := with_lists_as_text(column)) is not column:  # each write slows a wide frame
            cells[place] = texts
    own = _ATTRS if "reading" in frame.attrs else ("unparsed",)  # others may use the same words
    known = {name: frame.attrs[name] for name in own if name in frame.attrs}
    notes = [Note(*each) for each in frame.attrs.get("notes", ())] if "file" in known else []
    return Table(cells, list(map(str, frame.columns)), notes, **known, is_indexed=frame is features)


def arranged(table: Table, options: Reading) -> Table:
    """A table from `as_table`, arranged as the options say."""
    if table.censored and options.below_limit not in (None, table.options.get("below_limit")):
        table.check_index("below_limit")
    sheet = None
    if options.labels is not None:
        sheet = _sample_sheet(options)
        options = replace(options, samples=identifiers(sheet, options.id))
    elif options.labels_sheet is not None:
        raise unused("labels_sheet", "a workbook that is given as `labels`")
    return _finished(turned_if_needed(table, options), sheet, options, is_typed=False)


def _finished(table: Table, sheet: Table | None, options: Reading, is_typed: bool) -> Table:
    if options.long is not None:
        table = pivoted(table, options)
    if sheet is not None:
        table = with_sheet(table, sheet, options.id)
    elif options.long is None and len(table.numeric()) == 1 and (hint := long_form_hint(table)):
        table = table.noting(Note(hint, "warning"))
    if options.missing is not None and options.id is not None and table.named(options.id):
        table = table.giving("id", table.named(options.id)[:1])
    if options.missing is not None:
        table = without_declared(table, options.missing)
    is_joined = sheet is not None or options.long is not None
    table = declared(table, replace(options, id=None) if is_joined else options)
    table = table if is_typed else _with_numbers_read(table, options)
    table = without_far_codes(with_kept_codes(table))
    if options.below_limit is not None:
        table = with_rule(table, options.below_limit)
    given = options.given(ReadingOptions) | {"label": None}  # which is recorded as a role
    if isinstance(options.labels, str | os.PathLike):
        given["labels"] = name_of(options.labels)
    recorded = {name: _plain(value) for name, value in given.items() if value is not None}
    return replace(table, options=table.options | recorded)


def _read(data: bytes, name: str | None, options: Reading) -> Table:
    notes: list[Note] = []
    file = File(unpacked(data, notes), options, notes)
    kind = next(each for each in FORMATS if each.recognises(file))
    for option, value in options.given(FileOptions).items():
        if value is not None and option not in kind.options:
            raise unused(option, f"other kinds of file, and this one is {kind.words}")
    if options.skip_rows:
        notes.append(Note(f"Skipped {counted(options.skip_rows, 'line')}, as asked.", "detail"))
    table = kind.read(file)
    if "transpose" not in kind.options:
        table = turned_if_needed(table, options)
    return replace(table, file={"name": name, "sha256": hashlib.sha256(data).hexdigest()})


def _sample_sheet(options: Reading, data: bytes = b"", name: str | None = None) -> Table:
    """The table of `labels`; without that, a sheet of the workbook ``data`` itself."""
    if isinstance(options.labels, pd.DataFrame):
        return as_table(options.labels)
    own = Reading(
        sheet=options.labels_sheet, label=options.label, transpose=False, is_sample_sheet=True
    )
    try:
        if options.labels is not None:
            data, name = read_bytes(options.labels), name_of(options.labels)
        return _read(data, name, own)
    except InputError as error:
        raise InputError(
            f"The sample sheet cannot be read. {str(error).replace('`sheet`', '`labels_sheet`')} "
            "(The other options for reading apply to the table alone: if the sample sheet needs "
            "one, save it as plain CSV.)"
        ) from error


def _as_frame(features: Any) -> pd.DataFrame:
    """Any table in memory as a DataFrame. An array's rows and columns are numbered from 1."""
    from scipy.sparse import issparse

    if isinstance(features, pd.DataFrame):
        return features
    if isinstance(features, str | bytes | os.PathLike):
        raise InputError(
            f"`features` is {quoted(features)}, not a table. Read a file with read_table first."
        )
    is_sparse = bool(issparse(features))
    if is_sparse or (isinstance(features, np.ndarray) and features.ndim == 2):
        check_size(features.shape[0], features.shape[-1])  # before anything copies it
    try:
        has_fields = isinstance(features, np.ndarray) and features.dtype.names
        if isinstance(features, Mapping | pd.Series) or has_fields:
            return pd.DataFrame(features)
        array = np.asanyarray(features.toarray() if is_sparse else features)
        if array.ndim not in (1, 2):
            raise ValueError(f"it has {array.ndim} dimensions")
        frame = pd.DataFrame(array if isinstance(array, np.ma.MaskedArray) else np.asarray(array))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`features` is no table ({quoted(error)}). Pass a DataFrame, or an array with one "
            "row for each example."
        ) from error
    frame.index, frame.columns = frame.index + 1, pd.RangeIndex(1, frame.shape[1] + 1)
    return frame


def _with_numbers_read(table: Table, options: Reading) -> Table:
    """With each column of text typed as a file's would be, if it may be a feature."""
    places = [
        place
        for place, dtype in enumerate(table.cells.dtypes)
        if dtype.kind in "OSU"
        and not isinstance(dtype, pd.CategoricalDtype)
        and table.may_be_feature(place)
    ]
    grid, names = Grid.of(table.cells.iloc[:, places]), [table.names[place] for place in places]
    typed = typed_columns(grid, names, options.decimal)
    columns = {places[at]: own for at, own in typed.items() if own.is_numeric}
    values = {place: grid.numbers[:, at] for at, place in enumerate(places) if at not in typed}
    values |= {p: values_of(own, table.options.get("below_limit")) for p, own in columns.items()}
    words = {places[at]: replace(own, unparsed={}) for at, own in typed.items()}  # as they were
    return with_texts(table.replacing(values), words | columns)


def _plain(value: Any) -> Any:
    """An option as plain data, for a result's parameters."""
    if pd.api.types.is_scalar(value):
        return value.item() if isinstance(value, np.generic) else value
    is_list = not isinstance(value, pd.DataFrame) and not hasattr(value, "read")
    return [_plain(item) for item in as_list(value)] if is_list else "given as a table"
