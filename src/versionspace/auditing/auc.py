"""The area under the ROC curve: the share of pairs, one row from each side, ranked rightly."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from versionspace.auditing.learners import scored_classes
from versionspace.auditing.splits import Design, Labelings, rows_by
from versionspace.numerics.arrays import Flags, Floats, Indices

Tested = tuple[Indices, Floats]  # rows that may be ranked against each other, and their scores


@dataclass(frozen=True)
class Comparisons:
    """For each scored class and row: pairs with a row on the other side, and those ranked right."""

    wins: Floats
    pairs: Floats

    @property
    def aucs(self) -> Floats:
        return _share(self.wins.sum(axis=1), self.pairs.sum(axis=1))


def compare(design: Design, tested: Iterable[Tested]) -> Comparisons:
    """Rank rows only against rows of other groups that the same fit scored.

    Scores pooled over folds give an AUC that is too low in small tables: a fold that holds more
    of a class was scored by a fit that saw less of it (Forman and Scholz 2010).
    """
    scored = scored_classes(len(design.class_sizes))
    wins, pairs = np.zeros((2, len(scored), len(design.labels)))
    for test, given in tested:
        mixed = np.flatnonzero(design.is_mixed[design.groups[test]])
        groups = [(-1, mixed[alike]) for alike in rows_by(design.groups[test[mixed]])]
        for sign, places in [(1, np.arange(len(test))), *groups]:
            rows = test[places]
            for index, code in enumerate(scored):
                won, met = _placements(given[places, index], design.labels[rows] == code)
                wins[index, rows] += sign * won
                pairs[index, rows] += sign * met
    return Comparisons(wins, pairs)


def aucs_of_labelings(labelings: Labelings, tested: Iterable[Tested], batches: Indices) -> Floats:
    """Each labeling's AUC, by rank sums within batches. The scores are by labeling, or for all."""
    scored = scored_classes(int(labelings.max()) + 1)[:, None, None]
    wins = pairs = np.zeros((1, 1))
    for test, scores in tested:
        for batch in rows_by(batches[test]):
            ranks = midranks(np.moveaxis(scores[:, batch], 2, 0))
            inside = labelings[:, test[batch]] == scored
            count = inside.sum(axis=2)
            wins = wins + np.vecdot(ranks, inside) - count * (count + 1) / 2
            pairs = pairs + count * (len(batch) - count)
    return np.asarray(_share(wins, pairs).mean(axis=0))


def midranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis, with ties given their mean. SciPy's are slow to load."""
    rows = pd.DataFrame(values.reshape(-1, values.shape[-1]), copy=False)
    return rows.rank(axis="columns").to_numpy().reshape(values.shape)


def _placements(scores: Floats, inside: Flags) -> tuple[Floats, Indices]:
    """For each row: the rows of the other side that it is ranked rightly against, and all those."""
    won = np.zeros(len(scores))
    for side, signed in (inside, scores), (~inside, -scores):
        others, own = np.sort(signed[~side]), signed[side]
        won[side] = (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / 2
    return won, np.where(inside, (~inside).sum(), inside.sum())


def _share(wins: Floats, pairs: Floats) -> Floats:
    return np.where(pairs > 0, wins / np.maximum(pairs, 1), 0.5)
