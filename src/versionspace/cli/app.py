"""The `versionspace` command: how it starts, and how a run ends."""

import inspect
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from versionspace._version import __version__
from versionspace.cli.commands import COMMANDS
from versionspace.cli.messages import learn_flags, tell
from versionspace.cli.options import Command
from versionspace.errors import ConvergenceError, InputError, NotedWarning


def name_of(command: Callable[[], Command]) -> str:
    return command.__name__.replace("_", "-")


def application(arguments: Sequence[str]) -> typer.Typer:
    """The command. Only a subcommand that these arguments name is loaded, so it starts quickly."""
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_start)
    is_completing = "_VERSIONSPACE_COMPLETE" in os.environ
    first = next((word for word in arguments if not word.startswith("-")), None)
    for make in COMMANDS:
        command = make() if is_completing or name_of(make) == first else Command(print, ())
        learn_flags([option.name for option in command.options])
        text = inspect.cleandoc(make.__doc__ or "")
        summary = text.partition("\n")[0]
        register = app.command(name_of(make), help=text, short_help=summary, epilog=command.epilog)
        register(command.callback())
    return app


def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """How well does a learner generalize from p examples?

    What VC theory guarantees, what the worst and the typical student do, and what happens at
    finite size. Start with: versionspace compare
    """
    if version or context.invoked_subcommand is None:
        typer.echo(f"versionspace {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0; 1 if some row failed; 2 for bad input; 130 after Ctrl-C."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal without Unicode
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            warnings.simplefilter("ignore", NotedWarning)
            application(arguments)(arguments, prog_name="versionspace")
    except InputError as error:
        _end(2, f"Error: {error}")
    except ConvergenceError as error:
        _end(1, f"Error: {error}")
    except MemoryError:
        _end(1, "Error: Out of memory. Ask for less at once, or use a larger machine.")
    except KeyboardInterrupt:
        _end(130, "Interrupted.")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(f"Warning: {message}")


def _end(status: int, message: str) -> None:
    tell(message)
    sys.exit(status)
