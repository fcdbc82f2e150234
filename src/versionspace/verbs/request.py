"""A verb's request, and the public function that is made from it."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, ParamSpec, Protocol, TypeVar

from versionspace.answer import OnFailure
from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.values import Number
from versionspace.options import Choice, Option, OptionField, Options, Switch, options_of

P = ParamSpec("P")
T_co = TypeVar("T_co", covariant=True)

_USUAL_ERRORS = """
Raises
------
InputError
    For a request that cannot be met as given.
ConvergenceError
    If some row failed. Its ``result`` holds all rows.

"""


class _FailureProbability(Number):
    """A delta. One that looks like a percentage is told what to give instead."""

    def checked(self, name: str, value: object) -> Any:
        try:
            return super().checked(name, value)
        except InputError as error:
            written = re.fullmatch(r"([1-9]\d?(?:\.\d+)?) ?%?", quoted(value).strip("'"))
            if written is None:
                raise
            share = float(written[1]) / 100
            meant = f"{written[1]}% confidence" if share > 0.5 else f"{written[1]}%"
            raise InputError(
                f"{error} It is the probability that the bound fails: "
                f"for {meant}, give {min(share, 1 - share):.6g}."
            ) from None


# Options that verbs of different kinds share.
DELTA = _FailureProbability("the chance that a bound fails", 1e-300, 1, "[)", usual=(0.001, 0.2))
Delta = Annotated[float, Option("The chance that a bound fails: 0.05 is 95% confidence.", DELTA)]
SEED = Number("the seed", 0, 2**63 - 1, is_whole=True)
WORKERS = Number("the number of processes", 1, 1024, is_whole=True, words=("all",))
Seed = Annotated[int | None, Option("The same seed gives the same draws.", SEED, default=0)]
OnFailureOption = Annotated[
    OnFailure,
    Option(
        "Whether a failed row raises ConvergenceError, or is only marked.",
        Choice(("raise", "flag")),
        is_python_only=True,
    ),
]


@dataclass(frozen=True)
class VerbRequest(Options):
    """A verb's checked options. Its docstring is the function's, less the parameters."""

    verb: ClassVar[str]  # the subcommand's name, and the result's kind

    def run(self) -> Any:
        raise NotImplementedError


class _Runnable(Protocol[T_co]):
    def run(self) -> T_co: ...


def function_of(request: Callable[P, _Runnable[T_co]]) -> Callable[P, T_co]:
    """The public function that makes this request and runs it."""
    kind: Any = request

    def function(*args: P.args, **kwargs: P.kwargs) -> T_co:
        return request(*args, **kwargs).run()

    declared = options_of(kind)
    signature = inspect.signature(kind)
    parameters = [
        each.replace(annotation=declared[name].annotation)
        for name, each in signature.parameters.items()
    ]
    returns = inspect.signature(kind.run).return_annotation
    function.__signature__ = inspect.Signature(parameters, return_annotation=returns)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = kind.verb.replace("-", "_")
    function.__module__ = kind.__module__
    function.__doc__ = _docstring(kind)
    function.request = kind  # type: ignore[attr-defined]
    return function


def request_of(function: object) -> type[VerbRequest] | None:
    """The request that this function makes, if it is a verb and no wrapper around one."""
    return None if hasattr(function, "__wrapped__") else getattr(function, "request", None)


def _docstring(request: type[VerbRequest]) -> str:
    """The request's docstring with its parameters, and the usual errors if it names no others."""
    text = inspect.cleandoc(request.__doc__ or "")
    if "\nRaises\n" not in text:
        text = re.sub("\n(?=See Also\n|Examples\n)", _USUAL_ERRORS, text, count=1)
    head, returns, tail = text.partition("Returns\n---")
    entries = map(_entry, options_of(request).values())
    return f"{head.rstrip()}\n\nParameters\n----------\n{''.join(entries)}\n{returns}{tail}"


def _entry(declared: OptionField) -> str:
    kind = "bool" if isinstance(declared.option.accepts, Switch) else declared.span
    default = "optional" if declared.default is None else f"default {declared.default!r}"
    qualities = ", ".join(filter(None, [kind, "required" if declared.is_required else default]))
    text = textwrap.fill(declared.option.help, 96, initial_indent="    ", subsequent_indent="    ")
    return f"{declared.name} : {qualities}\n{text}\n"
