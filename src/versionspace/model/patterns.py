"""What the inputs look like. A new kind is one class, and its entry in `PATTERNS`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np
from scipy.special import erf

from versionspace.checks import one_of, quoted, real, switch
from versionspace.errors import InputError
from versionspace.model.values import (
    Number,
    Value,
    fingerprint,
    function_name,
    number,
    sampled,
    value_from,
)

if TYPE_CHECKING:
    from versionspace.numerics.arrays import Floats

# What a route claims. "covariance" shows the student all of the teacher's field, "partial" less.
Family = Literal["isotropic", "binary", "covariance", "partial", "random-features", "clusters"]

MOST_EIGENVALUES = 10_000
MOST_CONDITION = 1e12

# Each covariance, with its keys and their defaults.
COVARIANCES: dict[str, dict[str, Any]] = {
    "isotropic": {},
    "two-level": {"ratio": 10.0, "share": 0.1},
    "power-law": {"exponent": 1.0, "levels": 100},
    "ar1": {"correlation": 0.5},
    "eigenvalues": {"eigenvalues": None, "shares": None},
}
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda u: np.maximum(u, 0),
    "tanh": np.tanh,
    "erf": erf,
    "sign": np.sign,
}
ACTIVATIONS = tuple(_FUNCTIONS)


@dataclass(frozen=True)
class Patterns(Value):
    @property
    def family(self) -> Family:
        raise NotImplementedError

    @property
    def is_structured(self) -> bool:
        return self.family not in ("isotropic", "binary")

    @property
    def has_intercept(self) -> bool:
        """Whether these patterns give every student but hebb one, besides its N weights."""
        return False

    @property
    def weights_per_input(self) -> float | None:
        """N/D, if the teacher has another number of inputs D than the student has weights."""
        return None


def _key(declared: Number) -> Any:
    return number(declared, None, kw_only=True)


@dataclass(frozen=True, repr=False)
class Correlated(Patterns):
    """Patterns with a covariance, whose eigenvalues are rescaled to a mean of 1."""

    covariance: Any = field(default="isotropic", kw_only=True)
    ratio: float | None = _key(
        Number("the ratio of the two variances", 1e-6, 1e6, usual=(1, 100), is_logarithmic=True)
    )
    share: float | None = _key(
        Number("the share of directions with the first variance", 1e-4, 1, "[)", (0.01, 0.99))
    )
    exponent: float | None = _key(Number("the decay of the eigenvalues", 0, 3))
    levels: int | None = _key(
        Number("the number of eigenvalues", 1, MOST_EIGENVALUES, usual=(1, 300), is_whole=True)
    )
    correlation: float | None = _key(
        Number("the correlation of neighbouring inputs", -0.9999, 0.9999, usual=(0, 0.99))
    )
    eigenvalues: Any = field(default=None, kw_only=True)
    shares: Any = field(default=None, kw_only=True)
    alignment: float | None = _key(
        Number("the power of the variance that the signal follows", -3, 3, usual=(-1, 1))
    )

    # Not fields, so records leave them out. Of a user's own matrix they hold the eigenvalues.
    matrix = cast("Floats | None", None)
    has_chosen_levels = False  # whether ``levels`` was given, and not filled in

    def __post_init__(self) -> None:
        if not isinstance(self.covariance, str):
            matrix, eigenvalues = _read_covariance(self.covariance)
            self._settle("matrix", matrix)
            self._settle("eigenvalues", eigenvalues)
            self._settle("covariance", "eigenvalues")
        elif self.covariance == "isotropic" and self.eigenvalues is not None:
            self._settle("covariance", "eigenvalues")
        self._settle("has_chosen_levels", self.levels is not None)
        own = COVARIANCES[one_of("covariance", self.covariance, COVARIANCES)]
        for owner, keys in COVARIANCES.items():
            for key in keys:
                if key in own and getattr(self, key) is None:
                    self._settle(key, own[key])
                elif key not in own and getattr(self, key) is not None:
                    raise InputError(
                        f"The {self.covariance} covariance has no key {key}. "
                        f"Leave it out, or add covariance={owner}."
                    )
        if self.alignment is None and own:
            self._settle("alignment", 0.0)
        super().__post_init__()
        if not own:
            self._settle("alignment", None)  # with one eigenvalue, it changes nothing
        if "eigenvalues" in own:
            self._settle_lists()

    def _settle_lists(self) -> None:
        eigenvalues = _positive_list("eigenvalues", self.eigenvalues)
        _check_condition(min(eigenvalues), max(eigenvalues))
        self._settle("eigenvalues", eigenvalues)
        if self.shares is not None:
            self._settle("shares", _positive_list("shares", self.shares))
            if len(self.shares) != len(eigenvalues):
                raise InputError(
                    f"There are {len(eigenvalues)} eigenvalues and {len(self.shares)} shares. "
                    "Give one share for each, or none for equal shares."
                )

    @cached_property
    def eigensystem(self) -> tuple[Floats, Floats]:
        """The eigenvalues of `matrix`, and its eigenvectors as columns."""
        assert self.matrix is not None
        return np.linalg.eigh(self.matrix)

    def having(self, key: str, value: object) -> Self:
        changed = super().having(key, value)
        changed._settle("matrix", self.matrix)
        return changed

    def spectrum(self) -> tuple[Floats, Floats] | None:
        """The eigenvalues and their shares of the directions. None for ar1: see `ar1_at`."""
        if self.correlation is not None:
            return None
        eigenvalues, shares = self.eigenvalues or (1.0,), self.shares
        if self.ratio is not None and self.share is not None:
            eigenvalues, shares = (self.ratio, 1.0), (self.share, 1 - self.share)
        if self.exponent is not None and self.levels is not None:
            eigenvalues = np.arange(1.0, self.levels + 1) ** -self.exponent
        values = np.array(eigenvalues, dtype=float)
        weights = np.array(shares or np.ones(len(values)), dtype=float)
        weights /= weights.sum()
        return values / (weights @ values), weights

    def ar1_at(self, angle: Floats) -> Floats:
        """The eigenvalues of C_ij = correlation^|i - j|, for an angle uniform on (0, pi)."""
        assert self.correlation is not None
        r = abs(self.correlation)  # its sign only reverses their order
        return np.asarray((1 - r * r) / ((1 - r) ** 2 + 4 * r * np.sin(angle / 2) ** 2))

    def _covariance_words(self) -> list[str]:
        keys = [key for key in COVARIANCES[self.covariance] if key in self.numbers()]
        words = [f"{key} {getattr(self, key):g}" for key in keys]
        if self.eigenvalues:
            words = [f"{len(self.eigenvalues)} given eigenvalues"]
        elif words:
            words.insert(0, f"{self.covariance} covariance")
        return [*words, f"alignment {self.alignment:g}"] if self.alignment else words

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {quoted(self.record())}>"


@dataclass(frozen=True, repr=False)
class GaussianPatterns(Correlated):
    """Gaussian inputs. Written "gaussian", or "gaussian:covariance=ar1,correlation=0.8".

    Every parameter is a keyword. The eigenvalues are rescaled to a mean of 1.

    Parameters
    ----------
    covariance : str or array
        "isotropic" (the default), "two-level", "power-law", "ar1", "eigenvalues", or your own
        positive definite matrix. A simulation draws from it if its size divides ``dimension``.
    ratio, share : float
        For "two-level": a ``share`` (0.1) of the directions has ``ratio`` (10) times the variance.
    exponent, levels : float, int
        For "power-law": the eigenvalues are k^-exponent (1), for k from 1 to ``levels`` (100).
    correlation : float
        For "ar1": inputs i and j have the correlation correlation^abs(i - j). By default 0.5.
    eigenvalues, shares : sequence of float
        Your own eigenvalues, and their shares of the directions, which are equal by default.
    alignment : float
        Along each direction the teacher's weight has the variance eigenvalue^alignment. At 0, the
        default, the teacher is uniformly random.
    visible : float
        The share of the variance of the teacher's field that the student's inputs carry: 1 by
        default.

    Examples
    --------
    >>> vs.GaussianPatterns(covariance="ar1", correlation=0.8).correlation
    0.8
    """

    visible: float = number(
        Number("the share of the teacher's inputs that the student sees", 1e-4, 1, usual=(0.05, 1)),
        1.0,
        kw_only=True,
    )
    name: ClassVar[str] = "gaussian"

    @property
    def family(self) -> Family:
        if self.visible < 1:
            return "partial"
        return "isotropic" if self.covariance == "isotropic" else "covariance"

    @property
    def weights_per_input(self) -> float:
        return self.visible

    def record(self) -> str:
        return super().record() if self.is_structured else self.name

    def words(self) -> str:
        visible = [f"visible share {self.visible:g}"] if self.visible < 1 else []
        return ", ".join(self._covariance_words() + visible) or "Gaussian patterns"


@dataclass(frozen=True)
class BinaryPatterns(Patterns):
    """Independent inputs, each +1 or -1. Written "binary".

    Examples
    --------
    >>> vs.BinaryPatterns()
    BinaryPatterns()
    """

    name: ClassVar[str] = "binary"
    family: ClassVar[Family] = "binary"

    def words(self) -> str:
        return "binary patterns"


@dataclass(frozen=True)
class RandomFeatures(Patterns):
    """The student sees fixed random features of the teacher's D Gaussian inputs.

    Written "random-features:width=2,activation=tanh". Each feature is the activation of a
    projection on a random unit vector, centred and scaled to variance 1.

    Parameters
    ----------
    width : float
        Features per teacher input, N/D: from 1e-3 to 1e4. By default 1.
    activation : str or callable
        "relu" (the default), "tanh", "erf", "sign", or your own function of an array.

    Examples
    --------
    >>> vs.RandomFeatures(2, "tanh")
    RandomFeatures(width=2.0, activation='tanh')
    """

    width: float = number(
        Number("features per teacher input", 1e-3, 1e4, usual=(0.1, 30), is_logarithmic=True), 1.0
    )
    activation: str | Callable[[Any], Any] = "relu"
    name: ClassVar[str] = "random-features"
    family: ClassVar[Family] = "random-features"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.activation):
            one_of("activation", self.activation, ACTIVATIONS)
        elif not (values := self._samples()).max() > values.min():
            raise InputError("The activation is constant. Give one that depends on its argument.")

    def activate(self, u: Floats) -> Floats:
        """The activation itself, neither centred nor scaled."""
        if isinstance(self.activation, str):
            return _FUNCTIONS[self.activation](u)
        subject = f"The activation {function_name(self.activation)!r}"
        values: Floats = sampled(self.activation, u, subject)
        if not (finite := np.isfinite(values)).all():
            raise InputError(
                f"{subject} returns {values[~finite].flat[0]} at {u[~finite].flat[0]:.3g}. "
                "Give a function that is finite from -12 to 12."
            )
        return values

    @property
    def weights_per_input(self) -> float:
        return self.width

    def words(self) -> str:
        name = function_name(self.activation) if callable(self.activation) else self.activation
        return f"{name} random features of width {self.width:g}"

    def _samples(self) -> Floats:
        return self.activate(np.linspace(-12, 12, 2048))

    def _text_of(self, key: str) -> str:
        if key == "activation" and callable(self.activation):
            values = self._samples()
            return f"custom-{fingerprint(values / abs(values).max())}"
        return super()._text_of(key)


@dataclass(frozen=True, repr=False)
class Clusters(Correlated):
    """Two Gaussian clusters, one for each class. Written "clusters:separation=3,positive=0.2".

    It also takes the keywords of `GaussianPatterns`, but for ``visible``.

    Parameters
    ----------
    separation : float
        The distance between the centres, in standard deviations: from 0.01 to 20. By default 2.
    positive : float
        The share of the positive class, from 0.001 to 0.999. By default 1/2.
    fit_intercept : bool, optional
        Whether the students have an intercept, which is not penalised. By default they have one
        if the classes are unequal.

    Examples
    --------
    >>> vs.Clusters(3, positive=0.2).separation
    3.0
    """

    separation: float = number(
        Number("the distance between the centres", 0.01, 20, usual=(0.5, 6)), 2.0
    )
    positive: float = number(
        Number("the share of the positive class", 1e-3, 0.999, usual=(0.05, 0.95)), 0.5
    )
    fit_intercept: bool | None = None
    name: ClassVar[str] = "clusters"
    family: ClassVar[Family] = "clusters"

    def __post_init__(self) -> None:
        super().__post_init__()
        given: object = self.fit_intercept
        if isinstance(given, str):
            words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
            given = words.get(given.lower(), given)
        if given is not None:
            self._settle("fit_intercept", switch("fit_intercept", given))

    @property
    def has_intercept(self) -> bool:
        return self.positive != 0.5 if self.fit_intercept is None else self.fit_intercept

    def record(self) -> str:
        return Value.record(replace(self, fit_intercept=self.has_intercept))

    def __eq__(self, other: object) -> bool:
        """An intercept by default is the same as one that was asked for."""
        return isinstance(other, Clusters) and self.record() == other.record()

    def __hash__(self) -> int:
        return hash((self.separation, self.positive, self.covariance))

    def words(self) -> str:
        words = [f"clusters at separation {self.separation:g}", f"positive share {self.positive:g}"]
        is_usual = self.has_intercept == (self.positive != 0.5)
        intercept = [] if is_usual else ["an intercept" if self.has_intercept else "no intercept"]
        return ", ".join(words + self._covariance_words() + intercept)


PATTERNS: dict[str, type[Patterns]] = {
    kind.name: kind for kind in (GaussianPatterns, BinaryPatterns, RandomFeatures, Clusters)
}

PatternsLike = str | Patterns


def patterns_from(value: object) -> Patterns:
    return value_from("patterns", value, Patterns, PATTERNS)


def _positive_list(name: str, value: Any) -> tuple[float, ...]:
    if isinstance(value, str):
        value = value.strip("[]()").split(",")
    items = list(value) if isinstance(value, Iterable) else []
    if not 0 < len(items) <= MOST_EIGENVALUES:
        raise InputError(
            f"`{name}` is {quoted(value)}. Give a list of 1 to {MOST_EIGENVALUES:,} positive "
            f"numbers, as in {name}=4,2,1."
        )
    return tuple(real(name, item, 1e-100, 1e100) for item in items)


def _read_covariance(covariance: Any) -> tuple[Floats | None, list[float]]:
    """The matrix, if it is one and not a list, and the eigenvalues."""
    try:
        matrix = np.array(covariance, dtype=float)
    except (TypeError, ValueError):
        matrix = np.array(math.nan)
    if matrix.ndim == 1:
        return None, matrix.tolist()
    is_square = matrix.ndim == 2 and 0 < len(matrix) == matrix.shape[1] <= MOST_EIGENVALUES
    if not (is_square and np.isfinite(matrix).all()):
        raise InputError(
            f"`covariance` is {quoted(covariance)}. Give a square matrix of finite numbers with "
            f"up to {MOST_EIGENVALUES:,} rows, its eigenvalues, or one of {', '.join(COVARIANCES)}."
        )
    if np.abs(matrix - matrix.T).max() > 1e-8 * np.abs(matrix).max():
        raise InputError(
            "`covariance` is not symmetric. Give a covariance matrix, such as np.cov's."
        )
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1]
    _check_condition(eigenvalues[-1], eigenvalues[0])
    # Their last digits differ between processors, and would reach the seeds.
    return matrix, [float(f"{value:.9g}") for value in eigenvalues]


def _check_condition(least: float, largest: float) -> None:
    if not least * MOST_CONDITION > largest > 0:
        raise InputError(
            f"The covariance is not positive definite: its eigenvalues run from {least:.3g} to "
            f"{largest:.3g}, and the least must exceed {1 / MOST_CONDITION:g} of the largest. Drop "
            "the directions without variance, or add a small multiple of the identity."
        )
