"""Values as text, and a DataFrame as the cells of a page."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any, Literal

import pandas as pd

from versionspace.text import printable

Cells = dict[str, list[str]]


def groups(rows: pd.DataFrame, columns: Sequence[str]) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The rows that agree in those columns, with their values, in the order of the table."""
    if columns:
        yield from rows.groupby(list(columns), sort=False, dropna=False)
    elif len(rows):
        yield (), rows


def break_heading(name: str) -> str:
    """A long heading that may break at its last hyphen or underscore."""
    cut = max(name.rfind("-"), name.rfind("_")) + 1
    return f"{name[:cut]}\n{name[cut:]}" if cut and len(name) > 7 else name


def cell_text(value: Any, digits: int = 6) -> str:
    """One cell: empty if missing, and never rounded onto 1 or -1 from beside it."""
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return printable(str(value))
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    while (text := f"{value:.{digits}g}") in ("1", "-1"):
        digits += 1
    return text


def limit_text(value: Any, side: Literal["upper", "lower"], digits: int) -> str:
    """A bound, rounded outward so that what is printed still holds."""
    if pd.isna(value) or math.isinf(value):
        return cell_text(value)
    context = Context(digits, ROUND_CEILING if side == "upper" else ROUND_FLOOR)
    return cell_text(float(context.plus(Decimal(repr(float(value))))), digits)


def with_error(mean: float, error: float, digits: int = 2) -> str:
    """The mean, as far as that many digits of its standard error: 0.123(45)."""
    if not (1e-12 < error < math.inf and math.isfinite(mean)):
        return cell_text(mean, digits + 2)
    decimals = max(digits - 1 - math.floor(math.log10(float(f"{error:.{digits}g}"))), 0)
    shown = f"{error:.{decimals}f}" if error >= 1 else f"{error * 10**decimals:.0f}"
    return f"{mean:.{decimals}f}({shown})"


def key_texts(values: Sequence[Any], digits: int = 4) -> list[str]:
    """The values as text, with as many digits as it takes to tell them apart."""
    distinct = set(values)
    while len({cell_text(value, digits) for value in distinct}) < len(distinct) and digits < 17:
        digits += 2
    return [cell_text(value, digits) for value in values]


def texts(table: pd.DataFrame, digits: int = 6) -> Cells:
    """Each column that is not empty, as text."""
    filled = table.dropna(axis="columns", how="all")
    return {
        printable(str(name)): [cell_text(value, digits) for value in filled[name].tolist()]
        for name in filled.columns
    }


def or_status(table: pd.DataFrame, cells: list[str]) -> list[str]:
    """The cells, each marked with its status unless that is ok."""

    def marked_cell(cell: str, status: str) -> str:
        if status == "ok":
            return cell
        return f"{cell} ({cell_text(status)})" if cell else cell_text(status)

    return list(map(marked_cell, cells, table["status"]))


def pop_shared(columns: Cells, names: Sequence[str]) -> str:
    """Take out those of the named columns that have one value, and give them as a line."""
    shared = [name for name in dict.fromkeys(names) if len(set(columns.get(name, ()))) == 1]
    return ", ".join(f"{name}: {columns.pop(name)[0]}" for name in shared)


def differ(first: pd.Series, second: pd.Series) -> bool:
    """Whether the second has a number that the first does not show."""
    return bool((second.notna() & ~((first - second).abs() <= 1e-9 * second.abs())).any())
