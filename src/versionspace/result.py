"""The one kind of answer that every verb returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from versionspace.result_data import ResultData

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Result(ResultData):
    """What a verb found. It prints as the command does, in a terminal and in a notebook.

    Attributes
    ----------
    kind : str
        The verb's name, or "sweep".
    parameters : dict
        What was asked, with the defaults filled in.
    table : pandas.DataFrame
        Tidy, with a ``status`` for each row.
    details : dict of pandas.DataFrame
        Further tables by name. Each verb lists its own.
    version : str
        That of the versionspace that computed it.

    Examples
    --------
    >>> result = vs.curve(vs.SphericalPerceptron(), "hebb", alpha=[1, 5])
    >>> result.kind, len(result.table)
    ('curve', 2)
    """

    def plot(self, y: str | None = None, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw it and return one Axes. The options are those of `versionspace.plot`.

        Examples
        --------
        >>> vs.curve(vs.SphericalPerceptron(), "hebb").plot("overlap").get_xscale()
        'log'
        """
        from versionspace.display.plot import plot

        return plot(self, y, ax, **options)

    def bibtex(self) -> str:
        """The BibTeX entries of the methods and bounds that it used, and of this program.

        Examples
        --------
        >>> "@article{engel1993," in vs.compare(vs.SphericalPerceptron(), alpha=5).bibtex()
        True
        """
        from versionspace.display.bibliography import bibtex

        return bibtex(self)

    def to_text(self, *, details: bool = False) -> str:
        """What the command prints. With ``details``, every row, order parameter and note.

        Examples
        --------
        >>> "q" in vs.curve(vs.SphericalPerceptron(), alpha=5).to_text(details=True).split()
        True
        """
        from versionspace.display.kinds import any_page_of
        from versionspace.display.terminal import page_text

        return page_text(any_page_of(self, details).respelt(_in_python)).rstrip()

    def __repr__(self) -> str:
        return f"versionspace {self.to_text()}"

    def _repr_html_(self) -> str:
        from versionspace.display.kinds import any_page_of
        from versionspace.display.report import notebook_html

        return notebook_html(any_page_of(self).respelt(_in_python))


def _in_python(sentence: str) -> str:
    """The sentence, with the option `details` as Python spells it."""
    return sentence.replace("`details`", "to_text(details=True)")
