"""The law of a network's weights. A new prior is one class, and its entry in `PRIORS`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.random import Generator

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.values import Number, Value, function_name, number, value_from

if TYPE_CHECKING:
    from versionspace.numerics.arrays import Floats


@dataclass(frozen=True)
class Prior(Value):
    """The definition only: each engine derives its own formulas from it."""

    @property
    def family(self) -> str:
        """What a route names in `Support.teachers`."""
        return self.name

    @property
    def nonzero_share(self) -> float:
        """The share of the weights that are not 0, as far as it is known."""
        return 1.0

    def weights(self, dimension: int, rng: Generator) -> Floats:
        """One draw, of any length."""
        raise NotImplementedError


@dataclass(frozen=True)
class SphericalWeights(Prior):
    """Uniform on the sphere."""

    name: ClassVar[str] = "spherical"

    def weights(self, dimension: int, rng: Generator) -> Floats:
        return rng.standard_normal(dimension)

    def words(self) -> str:
        return "spherical teacher"


@dataclass(frozen=True)
class IsingWeights(Prior):
    """Each weight is +1 or -1."""

    name: ClassVar[str] = "ising"

    def weights(self, dimension: int, rng: Generator) -> Floats:
        return 2.0 * rng.integers(0, 2, dimension, dtype="int8") - 1

    def words(self) -> str:
        return "Ising teacher"


@dataclass(frozen=True)
class SparseWeights(Prior):
    """Each weight is 0, or with probability ``density`` normal with variance 1/density."""

    density: float = number(
        Number("the share of weights that are not 0", 1e-5, 1, usual=(0.01, 1), is_logarithmic=True)
    )
    name: ClassVar[str] = "sparse"

    @property
    def family(self) -> str:
        return "spherical" if self.density == 1 else self.name

    @property
    def nonzero_share(self) -> float:
        return self.density

    def weights(self, dimension: int, rng: Generator) -> Floats:
        """Exactly their share of the weights are not 0, and at least one."""
        weights = rng.standard_normal(dimension)
        if self.density < 1:
            weights[rng.permutation(dimension)[max(round(self.density * dimension), 1) :]] = 0
        return weights

    def words(self) -> str:
        return f"sparse teacher of density {self.density:g}"


@dataclass(frozen=True)
class OwnWeights(Prior):
    """A user's function ``draw(dimension, rng)``, which returns the teacher's weights.

    As in a rule, a parameter named ``rng`` gets the generator wherever it stands.
    """

    draw: Callable[..., Any]
    name: ClassVar[str] = "custom"

    def weights(self, dimension: int, rng: Generator) -> Floats:
        """What the function draws, checked, as a new array whose largest entry has the size 1."""
        arguments, keywords = self._arguments(dimension, rng)
        drawn = self.draw(*arguments, **keywords)
        try:
            weights = np.array(drawn, dtype=float)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape != (dimension,) or not np.isfinite(weights).all() or not weights.any():
            raise InputError(
                f"The `teacher` {function_name(self.draw)!r} returns {quoted(drawn)}. Give a "
                f"function that returns {dimension:,} finite numbers here, not all of them 0."
            )
        return np.asarray(weights / np.abs(weights).max())

    def _arguments(self, dimension: int, rng: object) -> tuple[tuple[Any, ...], dict[str, Any]]:
        try:
            names = list(inspect.signature(self.draw).parameters)
        except ValueError:  # a compiled function need not show its signature
            names = []
        if names[:1] == ["rng"]:
            return (rng, dimension), {}
        return ((dimension,), {"rng": rng}) if "rng" in names else ((dimension, rng), {})

    def __post_init__(self) -> None:
        arguments, keywords = self._arguments(2, None)
        try:
            inspect.signature(self.draw).bind(*arguments, **keywords)
        except TypeError:
            raise InputError(
                f"The `teacher` {function_name(self.draw)!r} cannot be called as "
                "draw(dimension, rng). Give a function of those two that returns the weights."
            ) from None
        except ValueError:
            pass

    def record(self) -> str:
        return f"custom:{function_name(self.draw)}"

    def words(self) -> str:
        return f"teacher {function_name(self.draw)}"


PRIORS: dict[str, type[Prior]] = {
    kind.name: kind for kind in (SphericalWeights, IsingWeights, SparseWeights)
}

PriorLike = str | Prior | Callable[..., Any]


def prior_from(value: object) -> Prior:
    return value_from("teacher", value, Prior, PRIORS, OwnWeights, "draws the weights")
