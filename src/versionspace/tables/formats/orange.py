"""Orange's table: lines of names, types and flags, or one line of names such as "cD#class"."""

import io
import itertools
import re
from dataclasses import replace
from typing import NamedTuple

from versionspace.tables.formats.delimited import read_text, split_line
from versionspace.tables.formats.format import File, Format
from versionspace.tables.roles import as_categories
from versionspace.tables.table import Table

_TYPE = re.compile(r"[cdnst]|continuous|discrete|string|text|time|numeric|categorical")
_FLAG = re.compile(r"class|meta|ignore|weight|[cmiw]|.+=.*")
_FLAGGED_NAME = re.compile(r"([cmiw]?[CDNST]?|[CDNST][cmiw])(?<=.)#(.+)")
_ASIDE = {"meta", "m", "ignore", "i", "weight", "w", "s", "string", "text", "t", "time"}


class _Declarations(NamedTuple):
    mark: str
    names: list[str]
    flags: list[set[str]]  # of each column, with its type
    lines: int


def _header(file: File) -> _Declarations | None:
    lines = [line.decode().rstrip("\n") for line in itertools.islice(io.BytesIO(file.utf8), 3)]
    if len(lines) < 3 or file.options.skip_rows is not None:
        return None
    mark = "\t" if "\t" in lines[0] else ","
    return _in_one_line(lines[0], mark) or _in_three_lines(lines, mark)


def _in_one_line(line: str, mark: str) -> _Declarations | None:
    cells = split_line(line, mark) if "#" in line else []
    found = [_FLAGGED_NAME.fullmatch(cell) for cell in cells]
    names = [each[2] if each else cell for each, cell in zip(found, cells, strict=True)]
    # A flag's "c" is the class and a type's "C" is continuous, so only the flag is kept.
    flags = [set(each[1].replace("C", "").lower() if each else "") for each in found]
    return _Declarations(mark, names, flags, 1) if any(found) else None


def _in_three_lines(lines: list[str], mark: str) -> _Declarations | None:
    if re.search(rf"(^|{mark})-?[\d.]+({mark}|$)", lines[1][:1000]):  # a number is no type
        return None
    names, types, lists = (split_line(line, mark) for line in lines)
    words = [set(re.split(r"(?<!\\) +", cell)) - {""} for cell in lists]
    words += [set()] * (len(names) - len(words))
    types += [""] * (len(names) - len(types))
    # A type may also be left out, or be the list of a category's values.
    has_types = all(_TYPE.fullmatch(cell) or not cell or " " in cell for cell in types)
    has_flags = all(_FLAG.fullmatch(word) for own in words for word in own)
    is_typed = any(map(_TYPE.fullmatch, types)) or (any(words) and not any(types))
    if not (has_types and has_flags and is_typed and len(words) == len(types) == len(names) > 1):
        return None
    kinds = [{"d"} if " " in kind else {kind} - {"c"} for kind in types]
    return _Declarations(mark, names, list(map(set.union, words, kinds)), 3)


def _read(file: File) -> Table:
    header = _header(file)
    assert header is not None
    mark, names, flags, count = header
    first = mark.join('"' + name.replace('"', '""') + '"' for name in names)
    options = replace(file.options, delimiter=mark, header=True, skip_rows=0, transpose=False)
    body = re.sub(rf"(?<![^{mark}\n])~(?![^{mark}\n])", "?", "\n".join(file.lines[count:]))
    data = (first + "\n" * count + body).encode()
    table = read_text(file, data, options, "text with Orange's header")

    def having(*wanted: str) -> list[int]:
        return [place for place, own in enumerate(flags[: len(table.names)]) if own & set(wanted)]

    table = as_categories(table, having("d", "discrete", "categorical"))
    classes = having("class", "c")
    table = table.giving("annotation", having(*_ASIDE))
    return table.giving("label" if len(classes) == 1 else "annotation", classes)


ORANGE = Format(
    "an Orange table", lambda file: _header(file) is not None, _read, ("encoding", "decimal")
)
