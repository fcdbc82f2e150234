"""Values beyond a limit of detection, such as <1.0: small or large ones, not missing ones.

A substitute depends on its column alone, never on the label, so it cannot invent a signal.
"""

import math
from collections.abc import Mapping

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.tables.cells import number

# What a lower limit is multiplied by, and the words for that.
RULES = {
    "half": (0.5, "half the limit"),
    "sqrt2": (math.sqrt(0.5), "the limit over sqrt(2)"),
    "limit": (1.0, "the limit"),
    "zero": (0.0, "zero"),
    "missing": (math.nan, "missing"),
}
_FEWEST_VALUES = 5  # to tell how far a column's values spread


def substituted(values: Floats, limits: Mapping[int, str], rule: str | None) -> Floats:
    """A copy of ``values`` with a number at each place of ``limits``.

    Its texts are such as "<0.5" and ">100". Where one states no limit, as "<LOD" and "" do, the
    column's most extreme value or limit serves. A value above a limit is the limit.
    """
    factor, _ = RULES[rule or _usual_rule(values, limits)]
    stated = np.array([number(text[1:], ".") for text in limits.values()], float)
    is_above = np.array([text.startswith(">") for text in limits.values()], bool)
    result = np.array(values, float)
    result[list(limits)] = stated
    extreme = np.where(is_above, np.fmax.reduce(result), np.fmin.reduce(result))
    limit = np.where(np.isnan(stated), extreme, stated)
    # Half of a negative limit, as on a log scale, would lie on its wrong side.
    below = np.minimum(limit, factor * limit)
    result[list(limits)] = below if rule == "missing" else np.where(is_above, limit, below)
    return result


def rule_behind(substitutes: Mapping[str, float | None]) -> str:
    """Which of the two usual rules put these values for these texts."""
    stated = {t: number(t[1:], ".") or 0 for t in substitutes if t.startswith("<")}
    return "limit" if any(0 < stated[t] == substitutes[t] for t in stated) else "half"


def _usual_rule(values: Floats, limits: Mapping[int, str]) -> str:
    """Half the limit, unless that lies far outside the column, as 45 does for "<90" among 96s."""
    measured = np.delete(values, list(limits))
    measured = np.unique(measured[np.isfinite(measured)])
    stated = [number(text[1:], ".") or 0 for text in limits.values() if text.startswith("<")]
    if len(measured) < _FEWEST_VALUES or not stated:
        return "half"
    return "limit" if max(stated) / 2 > measured[-1] - min(measured[0], *stated) else "half"


def with_gaps(values: Floats, stated: dict[int, str], rule: str) -> dict[int, str]:
    """The stated limits, and the empty cells too, except in a column of yes and no."""
    gaps = np.isnan(values)
    if rule == "missing" or (len(np.unique(values[~gaps])) <= 2 and not stated):
        return stated
    return dict.fromkeys(np.flatnonzero(gaps).tolist(), "") | stated
