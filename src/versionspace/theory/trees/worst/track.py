"""Starts for Newton's method, from saddle points on a lattice that grows as it is needed.

The lattice is fixed, so that a result does not depend on which others were asked for.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.theory.trees.worst.saddle import Saddle, within_ansatz

Solver = Callable[[float, Floats], Saddle]

_MOST_HALVINGS = 2


class Track:
    """One branch of saddle points, at the places ``index * step``, followed from ``anchor``."""

    def __init__(self, solve: Solver, step: float, anchor: int, start: Floats) -> None:
        self.solve, self.step, self.anchor = solve, step, anchor
        self._nodes: dict[int, Saddle | None] = {anchor: solve(anchor * step, start)}

    def __getitem__(self, index: int) -> Saddle | None:
        """None past the end of the branch."""
        if index not in self._nodes:
            back = -1 if index > self.anchor else 1
            last, earlier = self[index + back], None
            if last and index + back != self.anchor:
                earlier = self[index + 2 * back]
            self._nodes[index] = last and self._follow(
                (index + back) * self.step, last.x, index * self.step, earlier and earlier.x
            )
        return self._nodes[index]

    def at(self, place: float) -> Saddle | None:
        """The saddle point between two nodes."""
        index = math.floor(place / self.step)
        low, high = self[index], self[index + 1]
        if low and high:
            return self.solve(place, self.between(index, place / self.step - index).x)
        last = low or high
        return last and self._follow((index if low else index + 1) * self.step, last.x, place)

    def between(self, index: int, share: float) -> Saddle:
        """A guess from this node, the next, and up to two more that were passed on the way."""
        first = max(index - 2, self.anchor) if index >= self.anchor else index
        indices = range(first, max(index + 1, min(index + 3, self.anchor)) + 1)
        nodes = [node for each in indices if (node := self[each])]
        weights = lagrange_weights(indices, index + share)
        x = weights @ [node.x for node in nodes]
        return Saddle(within_ansatz(x), float(weights @ [node.value for node in nodes]), math.nan)

    def _follow(
        self, place: float, x: Floats, goal: float, earlier: Floats | None = None, halvings: int = 0
    ) -> Saddle | None:
        try:
            return self.solve(goal, x if earlier is None else within_ansatz(2 * x - earlier))
        except ArithmeticError:
            if halvings == _MOST_HALVINGS:
                return None
        middle = (place + goal) / 2
        halfway = self._follow(place, x, middle, None, halvings + 1)
        return halfway and self._follow(middle, halfway.x, goal, x, halvings + 1)


def lagrange_weights(nodes: Sequence[float], place: float) -> Floats:
    """The share of each node's value in the polynomial through them all."""
    return np.array([math.prod((place - b) / (a - b) for b in nodes if b != a) for a in nodes])
