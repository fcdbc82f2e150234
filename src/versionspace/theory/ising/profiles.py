"""The Ising students at each overlap: their ground state, and their state at a temperature.

The overlaps must not exceed the machine's `largest_overlap` in size.
"""

import math
from dataclasses import replace

from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NoRootError
from versionspace.theory.ising.points import frozen, lone, symmetric
from versionspace.theory.ising.saddle import consistent_at, frozen_at, saddle_at
from versionspace.theory.ising.weights import LARGEST_OVERLAP, teacher_of, weights_at
from versionspace.theory.pointwise import noted, one_by_one
from versionspace.theory.records import Point, Request, Rsb

_NO_FIELD = 1e-100  # stands in for F = 0
_OUTSIDE = Note(
    "A negative entropy means that no student at that overlap is consistent. It is RS's value and "
    "no count, so its peaks are no states."
)


def ground_state(request: Request, alpha: float, overlaps: Floats) -> list[Point]:
    """The RS entropy s_0 at beta = infinity, and nu_min by eqs 48 and 49 of Engel & Fink."""
    teacher = teacher_of(request.machine)
    return one_by_one(lambda overlap: _ground_state(teacher, alpha, overlap), overlaps)


def thermal(request: Request, alpha: float, overlaps: Floats) -> list[Point]:
    """The RS solution of eq 47 or 51, and past beta_g the frozen one, unless `rsb` is 0."""
    teacher, beta = teacher_of(request.machine), request.beta
    assert beta is not None
    return one_by_one(lambda R: _thermal(teacher, alpha, R, beta, request.rsb), overlaps)


def _ground_state(teacher: str, alpha: float, overlap: float) -> Point:
    if alpha == 0:
        return replace(_unconstrained(teacher, alpha, overlap), free_energy=0.0)
    if abs(overlap) == LARGEST_OVERLAP[teacher]:
        point = lone(overlap, "exact")
        if overlap < 1:
            point = noted(replace(point, entropy=-math.inf), _OUTSIDE)
        return replace(point, free_energy=point.train_error)
    consistent = consistent_at(teacher, alpha, overlap)
    if consistent and (point := symmetric(consistent)).entropy >= 0:
        return replace(_at(point, overlap), free_energy=0.0)
    entropy = consistent.entropy if consistent else -math.inf
    try:
        point = _at(frozen(frozen_at(teacher, alpha, overlap)), overlap)
    except NoRootError:
        if not consistent or entropy < -1e-12:
            raise
        # On the version space's edge, rounding alone made the entropy negative.
        edge = replace(symmetric(consistent), entropy=0.0, free_energy=0.0)
        if consistent.at_ratio < 1:
            edge = replace(edge, status="ok", stable=True, note=None)
        return _at(edge, overlap)
    return noted(replace(point, entropy=entropy), _OUTSIDE)


def _thermal(teacher: str, alpha: float, overlap: float, beta: float, rsb: Rsb | None) -> Point:
    if alpha == 0 or beta == 0 or abs(overlap) == LARGEST_OVERLAP[teacher]:
        point = _unconstrained(teacher, alpha, overlap)
    else:
        point = _at(symmetric(saddle_at(teacher, alpha, overlap, beta / alpha)), overlap)
        if rsb == 0:
            point = replace(point, status="ok", note=None)
        elif point.entropy < 0:
            point = _at(frozen(frozen_at(teacher, alpha, overlap)), overlap)
    if not point.entropy:
        return replace(point, free_energy=point.train_error)
    free_energy = point.train_error - point.entropy / beta if beta else -math.inf
    return replace(point, free_energy=free_energy)


def _unconstrained(teacher: str, alpha: float, overlap: float) -> Point:
    """All the students at an overlap, where the examples prefer none of them."""
    point = lone(overlap, "exact")
    if abs(overlap) < LARGEST_OVERLAP[teacher]:
        free = weights_at(teacher, overlap, _NO_FIELD)
        q = free.q if teacher == "spherical" and overlap else overlap**2
        point = replace(point, entropy=free.entropy, order={"q": q})
    return point if alpha else replace(point, train_error=0.0)


def _at(point: Point, overlap: float) -> Point:
    """The point with the overlap as it was asked for, free of the solver's rounding."""
    return replace(point, overlap=overlap, error=math.acos(overlap) / math.pi)
