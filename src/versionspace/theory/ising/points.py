"""Saddle points as rows, each with what is known of its validity."""

import math
from dataclasses import replace

from versionspace.notes import Note
from versionspace.theory.ising.saddle import IsingSaddle
from versionspace.theory.records import Point

_NEGATIVE = (
    "In the approximate rows the RS entropy is negative, so it counts no students: the true state "
    "is frozen, with a higher training error."
)
_UNSTABLE = (
    "In the approximate rows replica symmetry is unstable, and no further breaking is offered. "
    "The true entropy is lower."
)
_MELTED = (
    "In the approximate rows the frozen one-step solution is unstable, and no further breaking is "
    "offered. The true training error is higher, and the gap smaller."
)
_FROZEN = Note(
    "The Ising 1RSB rows use the frozen solution. It is locally stable; that it is exact is a "
    "conjecture.",
    "detail",
)
_ROUNDING = 1e-11  # of the entropy, relative to either of the two terms that make it


def symmetric(found: IsingSaddle) -> Point:
    """An RS row. It is approximate if its entropy is negative or it fails the AT test."""
    negative = found.entropy < -_ROUNDING * found.weights.entropy
    note = _NEGATIVE if negative else _UNSTABLE if found.at_ratio > 1 else None
    return Point(
        status="approximate" if note else "ok",
        method="RS",
        stable=note is None,
        error=found.weights.error,
        train_error=found.examples.train_error,
        overlap=found.weights.overlap,
        entropy=found.entropy if negative else max(found.entropy, 0.0),
        order={"q": found.weights.q, "at_ratio": found.at_ratio},
        note=note,
    )


def frozen(found: IsingSaddle) -> Point:
    """The ground state by eq 49 of Engel & Fink: the RS values at beta_g."""
    point, is_stable = symmetric(found), found.at_ratio < 1
    return replace(
        point,
        status="ok" if is_stable else "approximate",
        method="1RSB",
        stable=None if is_stable else False,
        entropy=0.0,
        free_energy=point.train_error,
        order={**point.order, "beta_g": found.alpha * found.cost},
        note=None if is_stable else _MELTED,
        notes=(_FROZEN,) if is_stable else (),
    )


def lone(overlap: float, method: str) -> Point:
    """The only student at an extreme overlap. Chosen without the examples, it has no gap."""
    error = math.acos(overlap) / math.pi
    return Point(
        method=method,
        stable=True,
        error=error,
        train_error=error,
        overlap=overlap,
        entropy=0.0,
        order={"q": 1.0},
    )
