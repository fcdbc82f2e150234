"""Checks for a signal that is not the one sought: that of batches, of gaps or of a drift."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from versionspace.auditing.findings import Findings
from versionspace.auditing.labels import Batches
from versionspace.auditing.learners import between_classes
from versionspace.auditing.permutation import p_value
from versionspace.auditing.scaling import standardized
from versionspace.auditing.splits import Labelings, chunks
from versionspace.auditing.study import Study
from versionspace.auditing.verdict import LEVEL
from versionspace.auditing.wording import p_text, percent
from versionspace.checks import quoted
from versionspace.numerics.arrays import Floats, Indices
from versionspace.text import joined

_SHUFFLES = 999
_FEWER_SHUFFLES = 399  # for a long table
_RARE = 0.005  # the level of a test that nobody asked for
_CHUNK_CELLS = 2**21


def check_confounders(study: Study, found: Findings, rng: Generator) -> None:
    """Warn, with the evidence, of each thing besides the features that tells the label."""
    for_labels, for_order = rng.spawn(2)
    count = _SHUFFLES if len(study.design.labels) <= 5000 else _FEWER_SHUFFLES
    labelings = study.design.shuffles().draw(count, for_labels)
    if study.data.batches:
        _check_batches(study, found, labelings, study.data.batches)
    if not study.is_fitted_elsewhere:
        _check_gaps(study, found, labelings)
        _check_row_order(study, found, labelings, for_order)


def _check_batches(study: Study, found: Findings, labelings: Labelings, batches: Batches) -> None:
    """Set Pearson's chi-squared of batch against class against that of shuffled labels."""
    shape = len(batches.names), len(study.design.class_sizes)

    def table(labels: Labelings) -> Indices:
        cells = batches.codes * shape[1] + labels
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def chi_squared(counts: Indices) -> float:
        return float((counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum())

    p = p_value(np.array([chi_squared(table(labels)) for labels in labelings]))
    found.add("batch-p", p, "permutation test", f": {batches.source.words}")
    if p > LEVEL:
        return
    counts = table(labelings[0])
    shares = counts[:, -1] / counts.sum(axis=1)
    ends = [
        f"{percent(shares[batch])} of {quoted(batches.names[batch])}"
        for batch in (shares.argmin(), shares.argmax())
    ]
    found.warn(
        f"The batch{batches.source.aside} predicts the label ({p_text(p)}): "
        f"{study.class_words(-1)} makes up {joined(ends)}. Whatever differs between batches will "
        "pass for a signal, and raise every figure but the test within batches."
    )


def _check_gaps(study: Study, found: Findings, labelings: Labelings) -> None:
    """Warn if the gaps in one column, or the count of a row's gaps, follow the label."""
    gaps = np.isnan(study.data.values)
    columns = np.flatnonzero(gaps.any(axis=0))
    if not len(columns):
        return
    gaps = gaps[:, columns]
    totals = gaps.sum(axis=1, keepdims=True).astype(float)
    largest, real = np.zeros(len(labelings)), []
    for block in _scaled_chunks(gaps):
        explained = between_classes(block, labelings)
        largest = np.maximum(largest, explained.max(axis=1))
        real.append(explained[0])
    by_total = between_classes(standardized(totals), labelings)[:, 0]
    p_column, p_total = p_value(largest), p_value(by_total)
    if min(p_column, p_total) > _RARE:
        return
    worst = int(np.concatenate(real).argmax())
    is_column = p_column <= _RARE
    shares = gaps[:, worst] if is_column else gaps.mean(axis=1)
    means = np.bincount(study.design.labels, shares) / study.design.class_sizes
    where = quoted(study.data.features.names[columns[worst]]) if is_column else "a column with gaps"
    ends = [
        f"{percent(means[c])} of {study.class_words(int(c))}"
        for c in (means.argmax(), means.argmin())
    ]
    found.warn(
        f"The pattern of missing values predicts the label ({p_text(min(p_column, p_total))}): "
        f"{where} is missing in {joined(ends)}. A classifier may learn which rows were filled in. "
        "If the gaps are values too low to measure, give `below_limit`; if they come from how "
        "the classes were handled, `ignore` such columns."
    )


def _check_row_order(study: Study, found: Findings, labelings: Labelings, rng: Generator) -> None:
    """Warn if rows are sorted by class, and features also drift within a class."""
    design, features = study.design, study.data.features
    places = np.arange(len(design.labels), dtype=float)[:, None]
    trend = between_classes(standardized(places), labelings)[:, 0]
    runs = (labelings[:, 1:] == labelings[:, :-1]).sum(axis=1)
    p_label = min(p_value(trend), p_value(runs.astype(float)))
    if p_label > 2 * _RARE or not features.numeric:
        return
    # One row of each group: a subject's rows are alike and adjacent without any drift.
    rows = np.sort(design.one_of_each(rng))
    labels = design.labels[rows]
    orders = np.zeros((len(labelings), len(rows)), dtype=np.float32)
    classes = [labels == code for code in np.unique(labels)]
    for inside in classes:
        orders[:, inside] = rows[inside] - rows[inside].mean()
        orders[1:, inside] = rng.permuted(orders[1:, inside], axis=1)
    if not orders[0].any():
        return
    orders /= np.linalg.norm(orders[0])
    largest, total, real = np.zeros(len(orders)), np.zeros(len(orders)), []
    for block in _scaled_chunks(study.data.points()[rows, : len(features.numeric)]):
        for inside in classes:
            block[inside] -= block[inside].mean(axis=0)
        lengths = np.linalg.norm(block, axis=0)
        block *= (lengths > 1e-6) / np.maximum(lengths, 1e-6)
        correlations = orders @ block.astype(np.float32)
        largest = np.maximum(largest, np.abs(correlations).max(axis=1))
        total += np.vecdot(correlations, correlations)
        real.append(correlations[0])
    p = min(p_value(largest), p_value(total))
    if p > _RARE / 2:
        return
    drifts = np.concatenate(real)
    worst = int(np.abs(drifts).argmax())
    found.warn(
        f"The row order predicts the label ({p_text(p_label)}), and within a class the features "
        f"drift along it ({p_text(p)}; most of all {quoted(features.names[worst])}, with "
        f"a correlation of {drifts[worst]:.2f}). If the rows are in the order of measurement, "
        "drift will pass for a signal: give the runs as `batch`, or subjects as `groups`."
    )


def _scaled_chunks(columns: np.ndarray) -> Iterator[Floats]:
    width = _CHUNK_CELLS // max(len(columns), _SHUFFLES)
    return (standardized(block.T.astype(float)) for block in chunks(columns.T, width))
