"""Finding rows that repeat one subject, from the table alone.

A column proposes groups: by the stems of its identifiers, by a counter that starts again, or by
its values. The features must then confirm that those rows are alike. Where no column does, the
rows may still come in equal runs, or lie in tight clumps.
benchmarks/bench_replicates.py measures both kinds of error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.special import fdtrc, ndtri

from versionspace.auditing.clumps import find_clumps
from versionspace.auditing.splits import Design
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats, Indices
from versionspace.tables.cells import text_of
from versionspace.tables.features import Features
from versionspace.tables.kinds import DATES

_LEVEL = 0.005  # the chance that any column's proposal is confirmed in error
_END_COLUMNS = 20  # a column that numbers subjects or their rows stands this near an end
_MOST_COLUMNS = 2000
_MOST_CELLS = 4_000_000
_OF_ONE_CLASS = 0.6  # the agreement in class, beyond chance, of rows that repeat a subject
_LEAST_REPEATED = 0.05  # a smaller share of repeated rows cannot sway a verdict
_MANY_SUBJECTS = 10
_LONGEST_RUN = 30
_TOKEN = re.compile(r"[^\W\d_]+|\d+")


@dataclass(frozen=True)
class _GroupColumn:
    """A column that may tell which rows belong together."""

    words: str  # how a message names it
    codes: Indices  # of each row, or -1: numbers by size, and text in order of appearance
    identifiers: Sequence[str] = ()  # the text of each code, if the column names the rows
    features: Sequence[int] = ()  # the columns of the features that were made from it


@dataclass(frozen=True)
class Replicates:
    """Each row's group, and the ``evidence`` as a clause. Too few repeats are not ``decisive``."""

    groups: Indices
    evidence: str
    column: _GroupColumn | None = None  # the column that proposed them

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def is_decisive(self) -> bool:
        return len(self.groups) - self.count >= max(2, _LEAST_REPEATED * len(self.groups))

    def parted_by(self, groups: Indices, features: Features, firsts: Indices) -> Iterator[Note]:
        """A warning if these groups part them. Exact copies, of ``firsts``, have their own."""
        first_rows = np.unique(self.groups, return_index=True)[1][self.groups]
        parted = np.flatnonzero((groups != groups[first_rows]) & (firsts != firsts[first_rows]))
        if len(parted):
            example = features.table.rows_text(features.rows[self.groups == self.groups[parted[0]]])
            yield Note(
                f"Some rows look like replicates, such as {example}: {self.evidence}. They were "
                "not kept together. If they repeat one subject, errors look too low: join them "
                "with `groups`.",
                "warning",
            )


def find_replicates(features: Features, values: Floats, classes: Indices) -> Replicates | None:
    """The coarsest groups of rows that the table shows to be repeats, or None."""
    if not classes.any():
        return None
    telling = _telling_columns(values, len(np.unique(classes)))
    scores = _normal_scores(values[:, telling])
    suggested = [each for column in _candidates(features) for each in _proposals(column, classes)]
    proposals = {p.groups.tobytes(): p for p in reversed([*suggested, *_runs(scores, classes)])}
    found, groups = None, np.arange(len(classes))
    for proposal in sorted(proposals.values(), key=lambda each: -each.groups.max()):
        if not _is_coarser(proposal.groups, groups):
            continue
        others = scores[:, ~np.isin(telling, proposal.column.features if proposal.column else ())]
        is_alike = _likeness_p(others, classes, groups, proposal.groups) <= _LEVEL / len(proposals)
        if is_alike or (found is None and _is_plain_from_names(proposal, classes)):
            found, groups = proposal, proposal.groups
    if found is not None and found.is_decisive:
        return found
    return _from_clumps(scores, classes) or found


def _candidates(features: Features) -> Iterator[_GroupColumn]:
    """The columns, and the index, that might name the subjects or count their rows."""
    table = features.table
    made: dict[int, Sequence[int]] = {
        place: () for place, why in features.left_out.items() if why != DATES
    }
    for index, place in enumerate(features.numeric):
        is_outer = min(index, len(features.numeric) - 1 - index) < _END_COLUMNS
        if is_outer and not np.nansum(features.numbers[:, index] % 1):
            made[place] = [index]
    start = len(features.numeric)
    for place, levels in features.categories.items():
        made[place] = range(start, start := start + len(np.unique(levels.codes)))
    columns = [(table.columns_text([p]), table.cells[p], made[p]) for p in sorted(made)]
    for words, column, own in [*columns, ("the index", table.cells.index.to_series(), ())]:
        cells, is_text = column.iloc[features.rows], column.dtype.kind == "O"
        cells = cells.map(text_of, na_action="ignore") if is_text else cells
        codes, values = pd.factorize(cells, sort=not is_text)
        names = list(values) if is_text and len(values) ** 2 >= len(cells) else []
        yield _GroupColumn(words, codes, names, own)


def _telling_columns(values: Floats, class_count: int) -> Indices:
    """A spread of the columns that vary, but for those by which the rows are sorted."""
    most = min(_MOST_COLUMNS, _MOST_CELLS // len(values))
    columns = np.arange(0, values.shape[1], 1 + values.shape[1] // (most + 1))
    steps = np.diff(values[:, columns], axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.asarray(columns[np.minimum(rises, falls) >= class_count])


def _normal_scores(values: Floats) -> Floats:
    """Each column's ranks as standard normal values.

    Ties are broken and gaps filled at random, so that sharing zeros or gaps makes no rows close.
    """
    rng = np.random.default_rng(0)
    scores = rng.normal(size=values.shape[::-1])
    for score, column in zip(scores, values.T, strict=True):
        known = rng.permutation(np.flatnonzero(~np.isnan(column)))
        shares = (np.arange(len(known)) + 0.5) / len(known)
        score[known[np.argsort(column[known], kind="stable")]] = ndtri(shares)
    return scores.T


def _proposals(column: _GroupColumn, classes: Indices) -> Iterator[Replicates]:
    """The groups that a column suggests, if they could be subjects."""
    codes, words = column.codes, column.words
    suggested = [(codes, f"rows share a value of {words}")]
    steps = np.diff(codes)
    if np.mean((steps == 1) | ((steps < 0) & (codes[1:] == 0))) >= 0.8:
        suggested.append((np.append(0, np.cumsum(steps <= 0)), f"{words} counts up and restarts"))
    for stems in _stems(column.identifiers):
        suggested.append((np.append(stems, -1)[codes], f"the names in {words} share stems"))
    for keys, evidence in suggested:
        design = Design(classes, _numbered(keys))
        if not design.is_grouped or design.fewest_groups < (2 if column.identifiers else 3):
            continue
        is_paired_study = bool(column.identifiers) and _has_small_groups(design)
        # A feature that merely predicts the class also has values of mostly one class.
        least = 1 if column.features and keys is codes else _OF_ONE_CLASS
        if is_paired_study or _agreement(design) >= least:
            yield Replicates(design.groups, evidence, column)


def _runs(scores: Floats, classes: Indices) -> Iterator[Replicates]:
    """Runs of equally many rows of one class, between which the features jump. A drift does not."""
    steps = np.linalg.norm(np.diff(scores, axis=0), axis=1)
    is_within_class = np.diff(classes) == 0
    for length in range(2, min(_LONGEST_RUN, len(classes) // 8) + 1):
        is_inside = np.arange(1, len(classes)) % length > 0
        if len(classes) % length or not is_within_class[is_inside].all():
            continue
        # A change of class is a jump that needs no subjects, so it counts only if all are such.
        is_edge = ~is_inside & is_within_class
        jumps, inside = steps[is_edge if is_edge.sum() > 1 else ~is_inside], steps[is_inside]
        error = inside.std() * np.sqrt(1 / len(jumps) + 1 / len(inside))
        if jumps.mean() - inside.mean() > 3 * error:
            evidence = f"the rows come in runs of {length} that are alike and of one class"
            yield Replicates(np.arange(len(classes)) // length, evidence)


def _stems(identifiers: Sequence[str]) -> Iterator[Indices]:
    """For each way to cut the names in two: each name's stem as a number, or -1.

    A stem counts if its endings recur with other stems, as in P01_a and P02_a. The PIF of PIF_178
    does not.
    """
    if not identifiers:
        return
    tokens = [tuple(_TOKEN.findall(name.casefold())) for name in identifiers]
    for cut in range(1, min(max(map(len, tokens)), 6)):
        for stem, rest in (slice(-cut), slice(-cut, None)), (slice(cut, None), slice(cut)):
            stems, endings = (
                pd.factorize(np.array([" ".join(name[part]) for name in tokens], object))[0]
                for part in (stem, rest)
            )
            recurs = np.bincount(endings)[endings] > 1
            is_stem = (np.bincount(stems, recurs) >= np.bincount(stems) / 2)[stems]
            yield np.where(is_stem & [len(name) > cut for name in tokens], stems, -1)


def _numbered(keys: Indices) -> Indices:
    """Groups numbered in order of appearance. A row whose key is -1 is a group of its own."""
    return np.asarray(pd.factorize(np.where(keys < 0, -1 - np.arange(len(keys)), keys))[0])


def _is_coarser(groups: Indices, finer: Indices) -> bool:
    pairs = np.unique(finer * len(groups) + groups)
    return bool(groups.max() < finer.max() == len(pairs) - 1)


def _has_small_groups(design: Design) -> bool:
    return bool(design.sizes[design.groups].mean() <= len(design.sizes) / 2)


def _agreement(design: Design) -> float:
    """Cohen's kappa for two rows of a group having one class: 0 by chance, and 1 if always."""
    same = (design.counts * (design.counts - 1)).sum() / (design.sizes @ (design.sizes - 1))
    chance = ((design.class_sizes / len(design.labels)) ** 2).sum()
    return float((same - chance) / (1 - chance))


def _is_plain_from_names(proposal: Replicates, classes: Indices) -> bool:
    """Whether identifiers name so many small groups of one class that no feature need agree."""
    design = Design(classes, proposal.groups)
    is_many = (design.sizes > 1).sum() >= _MANY_SUBJECTS and _has_small_groups(design)
    is_named = proposal.column is not None and len(proposal.column.identifiers) > 0
    return bool(is_named and is_many and not design.is_mixed.any())


def _likeness_p(scores: Floats, classes: Indices, units: Indices, groups: Indices) -> float:
    """The p-value of the ``units`` of a group being no more alike than others of their class.

    An F test summed over the columns. Their correlation lowers its degrees of freedom by the
    factor of Box (1954).
    """
    firsts = np.unique(units, return_index=True)[1]
    design = Design(classes[firsts], groups[firsts])
    residuals = _means(scores - _means(scores, classes)[classes], units)
    present = design.class_sizes > 0
    explained = design.counts[:, present] ** 2 / np.outer(design.sizes, design.class_sizes[present])
    free, between_free = len(firsts) - present.sum(), len(design.sizes) - explained.sum()
    total = float(np.vdot(residuals, residuals))
    if min(between_free, free - between_free) < 0.5 or not total:
        return 1.0
    between = design.sizes @ (_means(residuals, design.groups) ** 2).sum(axis=1)
    gram = residuals.T @ residuals if len(firsts) > scores.shape[1] else residuals @ residuals.T
    squares = max(np.vdot(gram, gram) - total**2 / free, total**2 / scores.shape[1])
    ratio = between / between_free / (max(total - between, 1e-12) / (free - between_free))
    columns = total**2 / squares
    return float(fdtrc(columns * between_free, columns * (free - between_free), ratio))


def _means(scores: Floats, groups: Indices) -> Floats:
    shares = 1 / np.bincount(groups)[groups]
    return np.asarray(coo_array((shares, (groups, np.arange(len(groups))))) @ scores)


def _from_clumps(scores: Floats, classes: Indices) -> Replicates | None:
    """The clumps, unless they are so few and large that they are kinds of subject."""
    design = Design(classes, _numbered(find_clumps(scores, classes)))
    count, size = len(design.sizes), design.sizes[design.groups].mean()
    if not design.is_grouped or design.fewest_groups < 3 or _MANY_SUBJECTS > count < size:
        return None
    return Replicates(design.groups, "near-duplicate rows lie in clumps of one class")
