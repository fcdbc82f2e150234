"""The students: the catalogue of their kinds, and each one as an immutable, validated value."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, Self, cast

import numpy as np

from versionspace.checks import one_of, quoted, switch
from versionspace.errors import InputError
from versionspace.model.values import Number, Parametrized, function_name, number, sampled

LOSSES = ("ridge", "logistic", "hinge")
L1_LOSSES = ("logistic", "hinge", "squared")
ONLINE_RULES = ("hebb", "perceptron", "adatron", "logistic", "hinge", "squared", "optimal")
STARTS = ("zero", "random")

PENALTY_RANGE = (1e-6, 1e6)
LEAST_PENALTY = 1e-12  # above 0; further down, the quadrature of the logistic loss fails
PENALTY = Number(
    "the penalty", 0, PENALTY_RANGE[1], usual=(1e-4, 100), is_logarithmic=True, words=("best",)
)
TEMPERATURE = Number("the temperature", 0, 1e3, usual=(0, 3))
RATE = Number("the learning rate", 1e-6, 1e3, usual=(0.05, 3), is_logarithmic=True)
ANNEAL = Number(
    "the alpha at which the rate has halved", 1e-3, 1e9, usual=(1, 100), is_logarithmic=True
)
DECAY = Number("the weight decay", 0, 1e3, usual=(0, 1))


@dataclass(frozen=True)
class StudentKind:
    """All that is known of a student outside the engines. Their routes say who has it."""

    name: str
    words: str  # for a legend
    meaning: str
    _: KW_ONLY
    keys: tuple[str, ...] = ()  # the fields of its value that a user may set
    make: "Callable[[str], Student] | None" = None  # from the name, if it is no plain `Named`
    quantity: Literal["error", "gap"] = "error"  # what `compare` shows of it
    # What a search for it bounds, and from which side.
    search_gives: tuple[str, Literal["lower bound", "upper bound"]] | None = None
    overlap_without_examples: float = 0.0
    is_named: bool = True  # or else only a value brings it in
    other_names: tuple[str, ...] = ()


def _penalized(name: str, words: str, meaning: str, *other_names: str) -> StudentKind:
    def make(name: str) -> "Student":
        return L1Penalized(name[3:]) if name.startswith("l1-") else Penalized(name)

    keys = ("penalty", "fit_intercept")
    return StudentKind(name, words, meaning, keys=keys, make=make, other_names=other_names)


def _online(rule: str, words: str) -> StudentKind:
    return StudentKind(
        f"online-{rule}",
        f"on-line {words}",
        f"one pass of the {words}",
        keys=() if rule == "optimal" else ("rate", "anneal", "decay", "start"),
        make=lambda _: Online(rule),
    )


KINDS: dict[str, StudentKind] = {
    kind.name: kind
    for kind in (
        StudentKind(
            "worst",
            "worst student",
            "the student with the largest gap between test and training error",
            quantity="gap",
            search_gives=("gap", "lower bound"),
            overlap_without_examples=-1.0,
        ),
        StudentKind(
            "worst-consistent",
            "worst consistent student",
            "the student with the largest error among those with no training error",
            search_gives=("error", "lower bound"),
            overlap_without_examples=-1.0,
        ),
        StudentKind(
            "best-consistent",
            "best consistent student",
            "the student with the least error among those with no training error",
            search_gives=("error", "upper bound"),
            overlap_without_examples=1.0,
        ),
        StudentKind(
            "gibbs",
            "typical student (Gibbs)",
            "a student drawn at random among those with no training error",
            keys=("temperature",),
            other_names=("typical", "boltzmann"),
        ),
        StudentKind(
            "bayes",
            "optimal prediction (Bayes)",
            "the optimal prediction: the vote of all teachers that could have given the labels",
            other_names=("bayes-optimal",),
        ),
        StudentKind(
            "least-error",
            "fewest training errors",
            "the student with the fewest training errors",
            search_gives=("train_error", "upper bound"),
        ),
        StudentKind(
            "annealed",
            "annealed approximation",
            "the annealed approximation to the typical student",
            keys=("temperature",),
        ),
        StudentKind(
            "amp",
            "message passing (AMP)",
            "approximate message passing, started with no knowledge of the teacher",
            other_names=("gamp", "tap"),
        ),
        StudentKind(
            "hebb",
            "Hebb rule",
            "the Hebb rule: the sum of the labelled patterns",
            other_names=("hebbian",),
        ),
        StudentKind(
            "pseudoinverse",
            "pseudoinverse",
            "least squares, with the least norm",
            keys=("fit_intercept",),
            other_names=("adaline", "least-squares"),
        ),
        StudentKind(
            "max-margin",
            "widest margin",
            "the separating plane with the widest margin",
            keys=("fit_intercept",),
            other_names=("adatron", "svm", "minover", "optimal-stability"),
        ),
        StudentKind(
            "perceptron",
            "perceptron rule",
            "Rosenblatt's rule, run until it fits",
            keys=("fit_intercept",),
        ),
        _penalized("ridge", "ridge regression", "penalised least squares"),
        _penalized("logistic", "logistic regression", "penalised logistic regression"),
        _penalized(
            "hinge", "soft margin (hinge)", "the soft-margin support vector machine", "soft-svm"
        ),
        _penalized(
            "l1-logistic", "L1 logistic regression", "logistic regression with an L1 penalty"
        ),
        _penalized("l1-hinge", "L1 soft margin", "the hinge loss with an L1 penalty"),
        _penalized("l1-squared", "lasso", "least squares with an L1 penalty", "lasso"),
        _online("hebb", "Hebb rule"),
        _online("perceptron", "perceptron rule"),
        _online("adatron", "AdaTron rule"),
        _online("logistic", "gradient descent on the logistic loss"),
        _online("hinge", "gradient descent on the hinge loss"),
        _online("squared", "gradient descent on the squared loss"),
        _online("optimal", "optimal rule"),
        replace(_penalized("penalized", "own loss", "your own loss"), is_named=False),
        StudentKind("rule", "own rule", "your own rule", is_named=False),
    )
}


@dataclass(frozen=True)
class Student(Parametrized):
    """A learner, with its own numbers."""

    # Not fields here: they hold for the students that have no such setting.
    temperature = 0.0  # a training error costs the factor exp(-1/temperature)
    fit_intercept = cast(bool | None, None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fit_intercept is not None:
            self._settle("fit_intercept", switch("fit_intercept", self.fit_intercept))

    @property
    def kind(self) -> StudentKind:
        """Its ``name`` is the subject of the routes."""
        raise NotImplementedError

    @property
    def label(self) -> str:
        """What the ``student`` column calls it."""
        return self.kind.name

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of what a user may set. A bare value, as in "logistic:0.1", is the first."""
        return self.kind.keys

    def check(self) -> None:
        """Refuse settings that do not go together, once all of them are known."""
        penalty = self.settings().get("penalty")
        if isinstance(penalty, float) and 0 < penalty < LEAST_PENALTY:
            raise InputError(
                f"The `penalty` {penalty:g} is too small to resolve. Give 0, or at least "
                f"{LEAST_PENALTY:g}."
            )

    def settings(self) -> dict[str, Any]:
        """Its `keys`, with their values."""
        return {key: getattr(self, key) for key in self.keys}

    def numbers(self) -> dict[str, Number]:
        """What a sweep may vary."""
        declared = {each.name: each.metadata.get("number") for each in fields(self)}
        return {key: found for key in self.keys if (found := declared.get(key))}

    def having(self, key: str, value: object) -> Self:
        """The same student with that setting changed, if it has one."""
        return super().having(key, value) if key in self.keys else self

    def tuned_to(self, penalty: float) -> Self:
        """With the penalty that "best" stands for, which may be smaller than a user can give."""
        tuned = copy.copy(self)
        object.__setattr__(tuned, "penalty", penalty)
        return tuned


@dataclass(frozen=True)
class Named(Student):
    """A student of the catalogue that has no loss."""

    name: str
    temperature: float = number(TEMPERATURE, 0.0)
    fit_intercept: bool | None = field(default=None, kw_only=True)

    @property
    def kind(self) -> StudentKind:
        return KINDS[self.name]


@dataclass(frozen=True)
class Online(Student):
    """A rule that sees each example once, at the rate ``rate``/(1 + alpha/``anneal``).

    With no ``start`` it begins at zero, or at random if it could never leave zero.
    """

    rule: str
    rate: float = number(RATE, 1.0)
    anneal: float | None = number(ANNEAL, None)
    decay: float = number(DECAY, 0.0)
    start: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start is not None:
            one_of("start", self.start, STARTS)

    @property
    def kind(self) -> StudentKind:
        return KINDS[f"online-{self.rule}"]

    @property
    def starts_at_random(self) -> bool:
        """Whether it begins with random weights of mean square 1, and not with w = 0."""
        return self.start == "random" if self.start else self.rule == "adatron"

    def check(self) -> None:
        if self.rule == "adatron" and self.start == "zero":
            raise InputError(
                "online-adatron never leaves the `start` zero, since its steps are in proportion "
                "to its weights. Give random."
            )
        most = {"adatron": 3.0, "squared": 2 * (1 + self.decay)}.get(self.rule)
        if most and self.rate >= most:
            raise InputError(
                f"{self.label} diverges at the `rate` {self.rate:g}: its steps overshoot, and its "
                f"weights grow without end. Give a rate below {most:g}."
            )


@dataclass(frozen=True)
class L1Penalized(Student):
    """The weights w that minimise the sum of the losses plus ``penalty`` times the sum of |w|."""

    loss: str
    penalty: float | Literal["best"] = number(PENALTY, 1.0)
    fit_intercept: bool | None = field(default=None, kw_only=True)

    @property
    def kind(self) -> StudentKind:
        return KINDS[f"l1-{self.loss}"]


@dataclass(frozen=True)
class Penalized(Student):
    """The weights w that minimise the sum of ``loss(y w.x)`` plus ``penalty`` times w.w / 2.

    Inputs have variance 1/N.

    Parameters
    ----------
    loss : str or callable
        "ridge" (half the square), "logistic", "hinge", or your own convex function of the margin
        y w.x, which takes a NumPy array or a number.
    penalty : float or "best"
        0, or from 1e-12 to 1e6. "best" picks the one with the least error.
    fit_intercept : bool, optional
        Whether to fit an intercept, which is not penalised. By default, if the classes are unequal.

    Examples
    --------
    >>> squared_hinge = vs.Penalized(lambda margin: max(1 - margin, 0) ** 2, penalty=0.5)
    >>> vs.curve(vs.SphericalPerceptron(), squared_hinge, alpha=2).table["status"][0]
    'ok'
    """

    loss: str | Callable[[Any], Any]
    penalty: float | Literal["best"] = number(PENALTY, 1.0)
    fit_intercept: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if callable(self.loss):
            _check_convex(self.loss)
        else:
            one_of("loss", self.loss, LOSSES)

    @property
    def kind(self) -> StudentKind:
        return KINDS[self.loss if isinstance(self.loss, str) else "penalized"]

    @property
    def label(self) -> str:
        return self.loss if isinstance(self.loss, str) else _loss_name(self.loss)


def student_named(name: str) -> Student:
    """The catalogue's student of this name, with its default settings."""
    return (KINDS[name].make or Named)(name)


def loss_values(loss: Callable[[Any], Any], margins: Any) -> Any:
    """A user's loss on an array of margins. Overflow to +inf is let through; NaN is not."""
    subject = f"The loss {_loss_name(loss)!r}"

    def guarded(margin: Any) -> Any:
        try:
            return loss(margin)
        except OverflowError:
            return np.inf
        except Exception as error:
            raise InputError(
                f"{subject} failed at margin {quoted(margin)}: {quoted(error)}. Give a function "
                "that returns one number for each margin."
            ) from error

    margins = np.asarray(margins, dtype=float)
    values = sampled(guarded, margins, subject)
    bad = np.isnan(values) | np.isneginf(values)
    if bad.any():
        raise InputError(
            f"{subject} returns {'NaN' if np.isnan(values).any() else '-inf'} at margin "
            f"{margins[bad].flat[0]:g}. Give a loss that is defined for every margin."
        )
    return values


def own_label(name: str) -> str:
    """The label of a user's function of that name, which never passes for one of the catalogue."""
    return f"custom-{name}" if name in KINDS and KINDS[name].is_named else name


def _loss_name(loss: Callable[[Any], Any]) -> str:
    return own_label(function_name(loss))


def _check_convex(loss: Callable[[Any], Any]) -> None:
    """Slopes must never fall, on a fine grid near 0 and on coarser ones further out."""
    for reach in (4.0, 30.0, 600.0):
        margins = np.linspace(-reach, reach, 1601)
        values = loss_values(loss, margins)
        if reach == 4.0 and not np.isfinite(values).all():
            raise InputError(
                f"The loss {_loss_name(loss)!r} is infinite at margin "
                f"{margins[~np.isfinite(values)][0]:g}. Give a finite, convex loss."
            )
        with np.errstate(all="ignore"):
            dips = np.diff(values, 2) < -1e-11 * (1 + np.abs(values[1:-1]))
        dips &= np.isfinite(values[1:-1])
        if dips.any():
            raise InputError(
                f"The loss {_loss_name(loss)!r} is not convex: its slope falls near margin "
                f"{margins[1:-1][dips][0]:.3g}. Give a convex function of the margin."
            )
