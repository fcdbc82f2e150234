"""A user's own learning rule, as a student."""

import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.students import KINDS, Student, StudentKind, own_label
from versionspace.model.values import Number, function_name

_SUPPLIED = ("rng", "teacher")
_EMPTY = inspect.Parameter.empty
# A sweep's own options and columns. A rule's number of such a name is swept as rule_alpha, say.
_TAKEN = {
    *("alpha", "dimension", "examples", "trials", "trial", "seed", "effort", "student"),
    *("error", "gap", "overlap", "margin", "entropy", "norm", "method", "status", "weight"),
    *("hidden", "selection"),
}


@dataclass(frozen=True)
class Rule(Student):
    """Your own learning rule, for `simulate`, and for `compare` with a ``dimension``.

    A plain function or an estimator may also be given as the student, with no `Rule` around it.

    Parameters
    ----------
    fit : callable or scikit-learn estimator
        ``fit(patterns, labels)``, with a row for each example and labels +1 or -1. A parameter
        named ``rng`` gets a NumPy generator that follows the seed, and one named ``teacher`` the
        teacher's weights. Other numeric parameters can be swept. It returns the N weights of a
        perceptron, which an intercept may follow; on a tree, a row of weights for each hidden
        unit may stand in their place. Or it returns a function, or an object with ``predict``,
        that gives one number for each row of new patterns, whose signs are counted.
    name : str, optional
        What tables and legends call it. By default the name of the function or the estimator.
    revision : str, optional
        A store tells whether the rule has changed by running a stored trial again. With a
        revision it does not, and reuses trials until you change the revision.

    Examples
    --------
    >>> clipped = vs.Rule(lambda patterns, labels: (labels @ patterns > 0) - 0.5, name="clipped")
    >>> result = vs.simulate(vs.SphericalPerceptron(), clipped, alpha=2, dimension=50)
    >>> result.table[["student", "method", "status"]].values.tolist()
    [['clipped', 'exact', 'ok']]
    """

    fit: Callable[..., Any] | Any
    _: KW_ONLY
    name: str | None = None
    revision: str | int | None = None
    swept: tuple[tuple[str, float], ...] = field(default=(), init=False)  # set by `having`

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.fit, type):
            raise InputError(
                f"The rule is the class {self.fit.__name__}. Give an instance of it, as in "
                f"{self.fit.__name__}()."
            )
        if not (self.is_estimator or callable(self.fit)):
            raise InputError(
                f"`fit` is {quoted(self.fit)}. Give a function of patterns and labels, or a "
                "scikit-learn estimator."
            )
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise InputError(f"`name` is {quoted(self.name)}. Give some text, or leave it out.")
        if not isinstance(self.revision, str | int | None):
            raise InputError(f"`revision` is {quoted(self.revision)}. Give text, such as '2'.")
        if self._signature is not None:
            try:
                self._signature.bind_partial("patterns", "labels")
            except TypeError:
                raise InputError(
                    f"The rule {quoted(self.label)} takes {quoted(str(self._signature))}. Give a "
                    "function of (patterns, labels). A loss goes inside Penalized."
                ) from None

    @property
    def kind(self) -> StudentKind:
        return KINDS["rule"]

    @property
    def label(self) -> str:
        own = type(self.fit).__name__ if self.is_estimator else None
        return own_label(self.name or own or function_name(getattr(self.fit, "func", self.fit)))

    @property
    def is_estimator(self) -> bool:
        return callable(getattr(self.fit, "fit", None))

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for key, _ in self.swept)

    def settings(self) -> dict[str, Any]:
        return dict(self.swept)

    def numbers(self) -> dict[str, Number]:
        """The parameters whose default is a number or None, or that have no default."""
        return {
            _key_of(name): Number(f"the rule's {name}", -1e300, 1e300)
            for name, default in self._defaults.items()
            if _is_number(default) or default is None or default is _EMPTY
        }

    def having(self, key: str, value: object) -> Self:
        if key not in self.numbers():
            return self
        changed = replace(self)
        changed._settle("swept", tuple((self.settings() | {key: value}).items()))
        return changed

    def parameters(self) -> dict[str, Any]:
        """The swept values by the rule's own names: ints if whole, unless a float is replaced."""
        swept, found = self.settings(), {}
        for name, default in self._defaults.items():
            if (value := swept.get(_key_of(name))) is not None:
                is_count = float(value).is_integer() and not isinstance(default, float)
                found[name] = int(value) if is_count else value
        return found

    def constants(self) -> dict[str, Any]:
        """The parameters whose default is a number, text or None."""
        plain = numbers.Number | str | None
        return {name: value for name, value in self._defaults.items() if isinstance(value, plain)}

    def check_parameters(self) -> None:
        """Refuse a function that needs a value which nothing gives it."""
        given = self.parameters()
        for name, default in self._defaults.items():
            if default is _EMPTY and name not in given:
                raise InputError(
                    f"The rule {quoted(self.label)} needs a value for {quoted(name)}. Give that "
                    "parameter a default, or sweep it. For a random generator name it rng, and "
                    "for the teacher's weights, teacher."
                )

    def call(self, patterns: Any, labels: Any, supplied: Mapping[str, Any]) -> Any:
        """What the function returns, given those of ``supplied`` that it asks for by name."""
        if self._signature is None:
            return self.fit(patterns, labels)
        bound = self._signature.bind_partial(patterns, labels)
        for name in supplied.keys() & self._signature.parameters.keys() - bound.arguments.keys():
            default = self._signature.parameters[name].default
            if name == "rng" or default is _EMPTY or default is None:  # or it has its own teacher
                bound.arguments[name] = supplied[name]
        bound.arguments.update(self.parameters())
        bound.apply_defaults()
        return self.fit(*bound.args, **bound.kwargs)

    @property
    def _signature(self) -> inspect.Signature | None:
        try:
            return None if self.is_estimator else inspect.signature(self.fit)
        except (TypeError, ValueError):  # compiled code need not have one
            return None

    @property
    def _defaults(self) -> dict[str, Any]:
        """The parameters that a trial does not supply, with their present values."""
        if self._signature is None:
            return dict(getattr(self.fit, "get_params", dict)())
        examples = self._signature.bind_partial("patterns", "labels").arguments
        return {
            name: each.default
            for name, each in self._signature.parameters.items()
            if name not in (*examples, *_SUPPLIED)
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }


def _key_of(name: str) -> str:
    return f"rule_{name}" if name in _TAKEN else name


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def rule_from(value: object) -> Rule | None:
    """The rule that a plain function or an estimator stands for; None if it is neither."""
    return Rule(value) if callable(value) or callable(getattr(value, "fit", None)) else None
