"""The version space as a cone: one wall for each distinct example, nearest to the teacher first.

At large alpha the cone is narrow, and only a few times N of the walls come near it.
"""

import numpy as np
from numpy.typing import NDArray

from versionspace.numerics.arrays import Floats
from versionspace.simulation.sources import unit

_ROWS_AT_ONCE = 128


class Walls:
    """Gives unit normals on demand, so that the patterns are never copied as a whole.

    They are ordered by their distance from ``inside``: the teacher if that is consistent, and else
    any student that is.
    """

    def __init__(self, patterns: Floats, labels: Floats, inside: Floats) -> None:
        self.teacher, self._patterns = unit(inside), patterns
        self._scales = labels / np.sqrt(np.vecdot(patterns, patterns))
        clearances = np.vecdot(patterns, self.teacher) * self._scales
        self._order = order = np.argsort(clearances, kind="stable")
        # Binary patterns repeat at small N; copies would crowd out the other near walls.
        tied = 1 + np.flatnonzero(np.diff(clearances[order]) == 0)
        copies = tied[(self.normals(tied) == self.normals(tied - 1)).all(axis=1)]
        self._order = np.delete(order, copies)
        self.clearances: Floats = clearances[self._order]

    def __len__(self) -> int:
        return len(self._order)

    def normals(self, ranks: slice | NDArray[np.intp]) -> Floats:
        """The inward unit normals of the walls at these places in the order."""
        rows = self._order[ranks]
        normals = self._patterns[rows]
        normals *= self._scales[rows, None]
        return normals

    def cleared(self, points: Floats, first: int) -> NDArray[np.bool_]:
        """Which of these unit vectors lie strictly inside every wall from place ``first`` on?"""
        inside = np.ones(len(points), dtype=bool)
        if first < len(self):
            # No margin differs from the teacher's by more than the distance to the teacher.
            reach = np.linalg.norm(points - self.teacher, axis=1).max()
            last = int(np.searchsorted(self.clearances, reach, side="right"))
            for start in range(first, last, _ROWS_AT_ONCE):
                ranks = slice(start, min(start + _ROWS_AT_ONCE, last))
                inside &= (self.normals(ranks) @ points.T).min(axis=0) > 0
        return inside
