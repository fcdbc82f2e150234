"""What can go wrong.

A message gives the cause and the remedy. It names an option by its Python keyword in backticks,
such as `vc_ratio`; the command line respells that as a flag.
"""

from typing import Any


class InputError(ValueError):
    """A request that cannot be met as given. The message names the cause and the remedy.

    Examples
    --------
    >>> vs.ParityMachine(hidden=0)
    Traceback (most recent call last):
    versionspace.errors.InputError: `hidden` is 0, out of range. Give a whole number from 1 ...
    """


class ConvergenceError(RuntimeError):
    """Some row has no trustworthy number. ``result`` holds every row, with those marked failed.

    Examples
    --------
    >>> try:
    ...     result = vs.curve(vs.SphericalPerceptron(), "hinge", alpha=[1, 2])
    ... except vs.ConvergenceError as error:
    ...     result = error.result
    >>> len(result.table)
    2
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class VersionspaceWarning(UserWarning):
    """The result stands, but something about it needs a look, such as chains that disagree.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=vs.VersionspaceWarning):
    ...     vs.bound(examples=100, test_set=True, delta=0.95)
    Traceback (most recent call last):
    versionspace.errors.NotedWarning: With `delta` = 0.95, a bound may be wrong ...
    """


class NotedWarning(VersionspaceWarning):
    """One that is also among the result's notes. The command prints those, and so not this."""
