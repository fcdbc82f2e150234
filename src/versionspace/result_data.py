"""What a result holds, and how its tables are typed and keyed. The display reads only this."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from versionspace._version import __version__
from versionspace.errors import InputError

Columns = Mapping[str, type]  # name -> float, int, bool or str

_DTYPES: dict[type, Any] = {
    float: np.dtype(float),
    int: pd.Int64Dtype(),
    bool: pd.BooleanDtype(),
    str: pd.StringDtype(),
}

# The columns that tell each verb's rows apart, and of them the one along which its curves run.
KEY_COLUMNS: dict[str, Columns] = {
    "compare": {"alpha": float, "series": str, "dimension": int},
    "curve": {"student": str, "alpha": float},
    "simulate": {"student": str, "dimension": int, "alpha": float},
    "profile": {"alpha": float, "overlap": float, "beta": float},
    "landmarks": {"name": str},
    "bound": {"name": str, "examples": int},
}
ALONG = {
    **dict.fromkeys(("compare", "curve", "simulate"), "alpha"),
    "profile": "overlap",
    "bound": "examples",
}
QUANTITY_WORDS = {
    "error": "error",
    "test_error": "test error",
    "train_error": "training error",
    "gap": "gap between test and training error",
}
# Those of the detail "methods": how far each name can be trusted, and keys of the bibliography.
METHOD_COLUMNS: Columns = {"name": str, "rigour": str, "references": str}


@dataclass(frozen=True, eq=False, repr=False)
class ResultData:
    """The fields of a `Result`, without the methods that show it."""

    kind: str
    parameters: dict[str, Any]
    table: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    version: str = field(default_factory=lambda: __version__)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", plain(self.parameters))

    @property
    def notes(self) -> list[str]:
        """The footnotes: what to know before quoting a number."""
        return sentences(self, "notes")


def sentences(result: ResultData, detail: str) -> list[str]:
    """The text of a detail such as "notes" or "summary"; none if the result lacks it."""
    return list(result.details[detail]["text"].dropna()) if detail in result.details else []


def check_result(result: object) -> None:
    """Refuse anything but a result."""
    if not isinstance(result, ResultData):
        raise InputError(
            f"Got a {type(result).__name__}, not a result. Pass what a verb such as compare() "
            "returns, not its table."
        )


def frame(rows: Iterable[Mapping[str, Any]], columns: Columns) -> pd.DataFrame:
    """A table with exactly these columns and types. A key left out of a row is a missing value."""
    records = list(rows)
    if stray := {key for row in records for key in row} - columns.keys():
        raise KeyError(f"undeclared columns: {sorted(stray)}")
    return pd.DataFrame(
        {
            name: pd.array([row.get(name) for row in records], dtype=_DTYPES[kind])
            for name, kind in columns.items()
        },
        copy=False,
    )


@dataclass(frozen=True)
class Rows:
    """A table not yet built. A sweep joins thousands, and a DataFrame each would take seconds."""

    columns: Columns
    records: Sequence[Mapping[str, Any]]


Part = Rows | pd.DataFrame


def as_frame(part: Part) -> pd.DataFrame:
    """The part as a DataFrame, which it may be already."""
    return frame(part.records, part.columns) if isinstance(part, Rows) else part


def stack_parts(keys: Columns, parts: Sequence[tuple[Mapping[str, Any], Part]]) -> Part:
    """The parts one below the other, each row marked with its part's values of the ``keys``.

    A key may be a column already, as the penalty is. It then holds those values.
    """
    first = parts[0][1]
    if isinstance(first, Rows):
        records = [
            {**record, **setting}
            for setting, part in parts
            if isinstance(part, Rows)
            for record in part.records
        ]
        return Rows({**keys, **first.columns, **keys}, records)
    frames = [as_frame(part).assign(**setting) for setting, part in parts]
    table = pd.concat(frames, ignore_index=True)
    kinds = {name: _DTYPES[kind] for name, kind in keys.items()}
    return table[[*keys, *table.columns.drop(list(keys))]].astype(kinds)


def column_types(table: pd.DataFrame) -> dict[str, type]:
    """The inverse of `frame`: which of the four types each column has."""
    kinds: dict[str, type] = {"f": float, "i": int, "u": int, "b": bool}
    return {str(name): kinds.get(dtype.kind, str) for name, dtype in table.dtypes.items()}


def plain(value: Any) -> Any:
    """The value in strict JSON's terms: None if missing, "inf" or "-inf" if infinite."""
    if value is None or value is pd.NA:
        return None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        number = float(value)
        if math.isnan(number):
            return None
        return number if math.isfinite(number) else str(number)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
