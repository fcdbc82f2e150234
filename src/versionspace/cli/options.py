"""A subcommand, whose flags are made from groups of options.

Numbers are taken as text and passed on, so that the library's checks word every complaint.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from versionspace.cli.messages import as_flags
from versionspace.model.values import Number
from versionspace.options import (
    Choice,
    NumberList,
    Option,
    OptionField,
    Options,
    Switch,
    Text,
    options_of,
)
from versionspace.text import as_flag

Given = dict[str, Any]

_LISTS = "A list is 2, or 0.5,1,2, or 0.1:5:50 (50 points), or 0.1:1e4:50:log."


@dataclass(frozen=True)
class Command:
    """A subcommand. ``run`` gets only the options that the user set, by their Python names.

    It gets them in two groups: its ``own``, and those of the ``output``. The option named
    ``argument`` is given with no flag.
    """

    run: Callable[[Given, Given], None]
    own: Sequence[OptionField]
    output: Sequence[OptionField] = ()
    argument: str | None = None

    @property
    def options(self) -> list[OptionField]:
        return [*self.own, *self.output]

    @property
    def epilog(self) -> str | None:
        has_list = any(isinstance(each.option.accepts, NumberList) for each in self.options)
        return _LISTS if has_list else None

    def callback(self) -> Callable[..., None]:
        """The function from whose signature Typer builds the subcommand."""

        def call(context: typer.Context, **values: Any) -> None:
            sources = {name: context.get_parameter_source(name) for name in values}
            given = {n: values[n] for n, s in sources.items() if s and s.name != "DEFAULT"}
            shown = {each.name: given.pop(each.name) for each in self.output if each.name in given}
            self.run(given, shown)

        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter("context", keyword, annotation=typer.Context)]
        parameters += [_parameter(each, each.name == self.argument) for each in self.options]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in parameters}
        return call


def flags(group: type[Options]) -> list[OptionField]:
    """The group's options that the command has."""
    return [each for each in options_of(group).values() if not each.option.is_python_only]


def flag(name: str, option: Option, default: Any = None) -> OptionField:
    """An option that only the command has."""
    return OptionField(name, option, default, str)


def metavar(option: Option) -> str | None:
    """What stands for the value in `--help`; None for a switch."""
    match option.accepts:
        case Text() as text:
            return text.metavar
        case Number() as number:
            return "COUNT" if number.is_whole else "X"
        case NumberList():
            return "LIST"
        case Choice():
            return "NAME"
    return None


def help_text(declared: OptionField) -> str:
    """Its help, followed by the words that it takes."""
    accepts = declared.option.accepts
    has_words = isinstance(accepts, Choice) or (isinstance(accepts, Number) and accepts.words)
    return f"{declared.option.help} Takes {declared.span}." if has_words else declared.option.help


def _parameter(declared: OptionField, is_argument: bool) -> inspect.Parameter:
    accepts, text = declared.option.accepts, as_flags(help_text(declared))
    name = as_flag(declared.name)
    kind: Any = str
    if isinstance(accepts, Text) and accepts.is_repeated:
        kind = list[str]
    elif isinstance(accepts, Text) and accepts.is_path:
        kind = Path
    default = None if declared.default is None else str(declared.default)
    parameter: Any
    if is_argument:
        parameter = typer.Argument(help=text, metavar=metavar(declared.option))
    elif isinstance(accepts, Switch):
        names = name if declared.default is False else f"{name}/{as_flag(declared.name, False)}"
        parameter, kind, default = typer.Option(names, help=text, show_default=False), bool, None
    else:
        words = accepts.suggestions if isinstance(accepts, Text) else getattr(accepts, "words", ())
        complete = (lambda: list(words)) if words else None
        parameter = typer.Option(
            name, help=text, metavar=metavar(declared.option), autocompletion=complete
        )
    is_required = is_argument or declared.is_required
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else default,
        annotation=Annotated[kind if is_required else kind | None, parameter],
    )
