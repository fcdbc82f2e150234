"""Making points: many, so that none takes others down with it and the progress keeps moving."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from versionspace import progress
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.theory.field_law import FieldLaw
from versionspace.theory.records import Point


def in_batches(
    solve: Callable[[Floats], Iterable[Point]], places: ArrayLike, size: int = 256
) -> list[Point]:
    """``solve`` on every place, in batches that bound the memory. A lost point has a NaN error."""
    values = np.asarray(places, dtype=float)
    points: list[Point] = []
    for start in range(0, len(values), size):
        for point in solve(values[start : start + size]):
            points.append(point)
            progress.advance()
    return points


def one_by_one(solve: Callable[[float], Point], places: ArrayLike) -> list[Point]:
    """``solve`` at every place. Only `NotConverged` and floating-point errors fail a point."""

    def attempt(place: float) -> Point:
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise", under="ignore"):
                return solve(place)
        except ArithmeticError as error:
            return failed(error)

    return in_batches(lambda batch: map(attempt, batch.tolist()), places, size=1)


def alike(point: Point, places: Floats) -> list[Point]:
    """The same point at every place."""
    return in_batches(lambda batch: [point] * len(batch), places)


def at_overlap(law: FieldLaw, overlap: float, sine: float | None, train_error: float) -> Point:
    """The errors and the gap of a perceptron. ``sine`` is the law's ``spread``."""
    error, test_error = law.error(overlap, sine), law.test_error(overlap, sine)
    point = Point(error=error, test_error=test_error, train_error=train_error, overlap=overlap)
    return replace(point, gap=test_error - train_error)


def noted(point: Point, *notes: Note | None) -> Point:
    """The point with those further notes that are given."""
    return replace(point, notes=(*point.notes, *filter(None, notes))) if any(notes) else point


def failed(cause: object = "") -> Point:
    reason = f": {cause}" if str(cause) else ""
    return Point("failed", note=f"The saddle-point equations did not converge{reason}.")
