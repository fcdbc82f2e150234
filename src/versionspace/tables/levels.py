"""A column as a few distinct values: classes, groups or categories."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.numerics.arrays import Indices
from versionspace.tables.cells import is_missing, text_of
from versionspace.tables.table import folded
from versionspace.text import joined

_NUMBER = re.compile(r"[+-]?[0-9]{1,40}(\.[0-9]{0,40})?")


@dataclass(frozen=True)
class Levels:
    """``codes`` number each row's level in order of first appearance; -1 is a missing value."""

    codes: Indices
    keys: list[str]
    spellings: list[Counter[str]]
    values: list[Any]  # each level as the user first gave it

    @cached_property
    def names(self) -> list[str]:
        """The commonest spelling of each level."""
        return [each.most_common(1)[0][0] for each in self.spellings]

    def taking(self, order: list[int], rows: Indices) -> "Levels":
        """These levels in this order, for rows that have no others."""
        places = np.zeros(len(self.keys), np.intp)
        places[order] = np.arange(len(order))
        return Levels(
            places[self.codes[rows]],
            [self.keys[code] for code in order],
            [self.spellings[code] for code in order],
            [self.values[code] for code in order],
        )

    def counts_text(self) -> str:
        """Such as "'a' (12 rows) and 'b' (9)", commonest first."""
        counts = Counter(dict(zip(self.names, map(Counter.total, self.spellings), strict=True)))
        words = [f"{quoted(name)} ({count:,})" for name, count in counts.most_common()]
        return joined(words, 20)

    def merges_text(self) -> str:
        """Which spellings were taken as one; empty if none were."""
        merged = [" = ".join(map(quoted, each)) for each in self.spellings if len(each) > 1]
        return joined(merged, 5)


def levels_of(column: "pd.Series[Any]", never_missing: Collection[str] = ()) -> Levels:
    """A column's values. Letter case, spaces, a final stop and a number's form do not count."""
    raw_codes, values = pd.factorize(column)
    counts = np.bincount(raw_codes[raw_codes >= 0], minlength=len(values))
    places: dict[str, int] = {}
    spellings: list[Counter[str]] = []
    firsts = []
    codes = np.full(len(values) + 1, -1)
    for raw, value in enumerate(values):
        text, key = text_of(value), key_of(value)
        if is_missing(text) and key not in never_missing:
            continue
        if key not in places:
            places[key] = len(spellings)
            spellings.append(Counter())
            firsts.append(value.item() if isinstance(value, np.generic) else value)
        codes[raw] = places[key]
        spellings[places[key]][text] += int(counts[raw])
    return Levels(codes[raw_codes], list(places), spellings, firsts)


def check_class_named_na(column: "pd.Series[Any]", words: str) -> None:
    """Refuse a label in which "NA" is as common as a class, since it may be one."""
    count, levels = int(column.astype(object).isin(["NA", "Na"]).sum()), levels_of(column)
    is_worded = not any(map(_NUMBER.fullmatch, levels.names))
    if is_worded and count >= max(3, len(column) / (2 * len(levels.keys) + 2)):
        raise InputError(
            f"{count:,} of {len(column):,} rows have 'NA' in {words}, which may be a class or a "
            f"gap. If it is a class, name it in `classes`, as in "
            f"{quoted(','.join([*levels.names[:3], 'NA']))}. If it is a gap, give `missing` NA."
        )


def key_of(value: object) -> str:
    """What two spellings of one value have in common."""
    text = text_of(value)
    if not _NUMBER.fullmatch(text):
        return folded(text).rstrip(".") or text
    return str(Decimal(text).as_integer_ratio())
