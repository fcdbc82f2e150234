"""`read_table`: a user's file as a DataFrame, with an account of how it was read."""

from dataclasses import dataclass
from typing import Annotated, BinaryIO

import pandas as pd

from versionspace.files import PathLike
from versionspace.options import Option
from versionspace.tables.options import Reading, ReadingOptions
from versionspace.tables.reading import load
from versionspace.verbs.request import VerbRequest, function_of


@dataclass(frozen=True)
class ReadTableRequest(ReadingOptions, VerbRequest):
    """Read a table as people save it, with a row for each sample.

    The content decides the format: text in columns, a workbook, a GEO series matrix, LIBSVM,
    ARFF, Orange, Stata, or (with the extra ``formats``) SPSS, SAS or Parquet, also inside gzip or
    ZIP. A column is given by its name, or by its number from 1. `audit` obeys the options given
    here.

    Returns
    -------
    pandas.DataFrame
        Numbers are float64, words are strings, and declared categories are categorical. The index
        is each sample's ``line`` or ``column`` in the file, or its ``row`` from 1. ``attrs`` has
        plain data: ``reading``, sentences on how the file was read and what was left out, and
        ``notes``, which ranks them;
        ``unparsed`` and ``censored``, as {column: {line: text}}, the cells taken as missing and
        those beyond a limit; ``substitutes``, as {column: {text: value}}; ``roles``, what the file
        or an option says a column is; ``file``, its ``name`` and ``sha256``; and the ``options``
        given.

    Raises
    ------
    InputError
        If the file is damaged or too large, or could mean two things. The message then names the
        option that settles it.

    Examples
    --------
    >>> import io
    >>> saved = b"sample,S1,S2,S3,S4\\ngroup,ill,ill,well,well\\nurea,7.5,6.1,<1,2.2\\n"
    >>> table = vs.read_table(io.BytesIO(saved), label="group")
    >>> table["urea"].tolist()
    [7.5, 6.1, 0.5, 2.2]
    """

    verb = "read-table"

    source: Annotated[
        PathLike | BinaryIO, Option('A path or a binary file; "-" is standard input.')
    ]

    def run(self) -> pd.DataFrame:
        return load(self.source, Reading(**self.given(ReadingOptions)))


read_table = function_of(ReadTableRequest)
